//! Terms as text, in the notation of a modelling language.

use std::fmt;

use polytick_number::Num;

use super::{Binder, Kind, Relation, Term, VarId};
use crate::{Instance, TypeKind, descend};

/// The language whose operators a term is written with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Syntax {
    /// `0 <= x && 2*x == y`
    #[default]
    Mhots,
    /// `0 <= x & 2*x == y`
    Phaver,
    /// As PHAVer, with `loc(a) == idle`.
    SpaceEx,
    /// `x >= 0 & 2x = y & loc[a] = idle`
    HyTech,
}

impl Syntax {
    /// The sign of a disjunction.
    pub fn or(self) -> &'static str {
        if self == Syntax::Mhots { "||" } else { "|" }
    }

    fn and(self) -> &'static str {
        if self == Syntax::Mhots { "&&" } else { "&" }
    }
}

impl Instance {
    /// A term in the names of the model, and in the syntax of its language.
    pub fn show_in(&self, term: Term, syntax: Syntax) -> String {
        let name = |id| {
            let name = &self.variable(id).name;
            let is_location = |_: &&str| self.processes.iter().any(|process| process.location == Some(id));
            match (syntax, name.strip_suffix(".loc").filter(is_location)) {
                (Syntax::HyTech, Some(automaton)) => format!("loc[{automaton}]"),
                (Syntax::SpaceEx, Some(automaton)) => format!("loc({automaton})"),
                _ => name.clone(),
            }
        };
        Named { syntax, ..term.named(&name) }.to_string()
    }
}

/// A term that displays with its variables' names.
#[derive(Clone, Copy)]
pub struct Named<'a> {
    term: Term,
    name: &'a dyn Fn(VarId) -> String,
    syntax: Syntax,
    /// The loosest operator that needs no brackets here.
    context: Level,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Binder,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Atom,
}

impl Term {
    /// The term, ready to display with these names for its variables.
    pub fn named(self, name: &dyn Fn(VarId) -> String) -> Named<'_> {
        Named { term: self, name, syntax: Syntax::Mhots, context: Level::Binder }
    }

    fn level(self) -> Level {
        match self.kind() {
            Kind::Bind(Binder::Forall | Binder::Exists | Binder::Sum, ..) | Kind::Ite(..) => Level::Binder,
            Kind::Or(_) => Level::Or,
            Kind::And(_) => Level::And,
            Kind::Compare(..) | Kind::Equal(..) => Level::Comparison,
            Kind::Not(inner) if matches!(inner.kind(), Kind::Compare(..)) => Level::Comparison,
            Kind::Sum(..) => Level::Sum,
            Kind::Product(_) | Kind::Inverse(_) => Level::Product,
            _ => Level::Atom,
        }
    }
}

impl<'a> Named<'a> {
    fn part(self, term: Term, context: Level) -> Named<'a> {
        Named { term, context, ..self }
    }

    fn join(self, f: &mut fmt::Formatter, parts: &[Term], separator: &str, context: Level) -> fmt::Result {
        parts.iter().enumerate().try_for_each(|(i, part)| {
            write!(f, "{}{}", if i == 0 { "" } else { separator }, self.part(*part, context))
        })
    }

    /// Simple operands come first: fewer variables, then earlier ones, then lower bounds.
    fn junction(self, f: &mut fmt::Formatter, parts: &[Term], sign: &str, context: Level) -> fmt::Result {
        let mut parts = parts.to_vec();
        parts.sort_by_cached_key(|part| {
            let variables = Term::variables([*part]);
            let is_upper_bound = matches!(part.kind(), Kind::Compare(_, polynomial)
                if polynomial.monomials().next().is_some_and(|(_, k)| k.is_positive()));
            (variables.len(), variables, is_upper_bound)
        });
        self.join(f, &parts, &format!(" {sign} "), context)
    }

    fn call(self, f: &mut fmt::Formatter, function: &str, arguments: &[Term]) -> fmt::Result {
        write!(f, "{function}(")?;
        self.join(f, arguments, ", ", Level::Binder)?;
        f.write_str(")")
    }

    fn sum(self, f: &mut fmt::Formatter, constant: &Num, monomials: &[(Term, Num)]) -> fmt::Result {
        for (i, (monomial, k)) in monomials.iter().enumerate() {
            let sign = [["", "-"], [" + ", " - "]][usize::from(i > 0)][usize::from(k.is_negative())];
            let times = if self.syntax == Syntax::HyTech { "" } else { "*" };
            let factor = if k.abs().is_one() { String::new() } else { format!("{}{times}", k.abs()) };
            write!(f, "{sign}{factor}{}", self.part(*monomial, Level::Product))?;
        }
        match constant.sign() {
            std::cmp::Ordering::Less => write!(f, " - {}", constant.abs()),
            std::cmp::Ordering::Equal => Ok(()),
            std::cmp::Ordering::Greater => write!(f, " + {constant}"),
        }
    }

    /// Moves what is negative to the right, so that `x - y + 2 <= 0` reads `x + 2 <= y`.
    fn comparison(self, f: &mut fmt::Formatter, operator: &str, polynomial: Term) -> fmt::Result {
        let mut left = Term::linear(Num::ZERO, polynomial.monomials().filter(|(_, k)| k.is_positive()));
        let is_one_sided = left + polynomial.constant().into() == polynomial;
        if left.as_number().is_some() || (polynomial.constant().is_positive() && !is_one_sided) {
            left = left + polynomial.constant().into();
        }
        let right = left - polynomial;
        let (left, operator, right) = match (self.syntax, operator, left.as_number()) {
            (Syntax::HyTech, "==", _) => (left, "=", right),
            (Syntax::HyTech, "<=", Some(_)) => (right, ">=", left),
            (Syntax::HyTech, "<", Some(_)) => (right, ">", left),
            _ => (left, operator, right),
        };
        write!(f, "{} {operator} ", self.part(left, Level::Sum))?;
        match (left.ty().kind(), right.as_number().and_then(Num::to_usize)) {
            (TypeKind::Enum { values, .. }, Some(at)) if at < values.len() => f.write_str(&values[at]),
            _ => write!(f, "{}", self.part(right, Level::Sum)),
        }
    }

    fn bare(self, f: &mut fmt::Formatter) -> fmt::Result {
        let atom = |term: &Term| self.part(*term, Level::Atom);
        let whole = |term: &Term| self.part(*term, Level::Binder);
        match self.term.kind() {
            Kind::Bool(value) if self.syntax == Syntax::HyTech => {
                f.write_str(if *value { "True" } else { "False" })
            }
            Kind::Bool(value) => write!(f, "{value}"),
            Kind::Number(value) => write!(f, "{value}"),
            Kind::Var(id, _) => f.write_str(&(self.name)(*id)),
            Kind::Next(id, _) => write!(f, "{}'", (self.name)(*id)),
            Kind::Local(local) => write!(f, "_{}", local.id),
            Kind::Now => f.write_str("now"),
            Kind::Elapsed => f.write_str("elapsed"),
            Kind::Rate(place) => write!(f, "{}'", atom(place)),
            Kind::Sum(constant, monomials) => self.sum(f, constant, monomials),
            Kind::Product(factors) => self.join(f, factors, "*", Level::Atom),
            Kind::Inverse(a) => write!(f, "1/{}", atom(a)),
            Kind::Floor(a) => self.call(f, "floor", &[*a]),
            Kind::Compare(Relation::Equal, polynomial) => self.comparison(f, "==", *polynomial),
            Kind::Compare(Relation::AtMost, polynomial) => self.comparison(f, "<=", *polynomial),
            Kind::Compare(Relation::Below, polynomial) => self.comparison(f, "<", *polynomial),
            Kind::Equal(a, b) => write!(f, "{} == {}", atom(a), atom(b)),
            Kind::Not(a) => match a.kind() {
                Kind::Compare(Relation::Equal, polynomial) => self.comparison(f, "!=", *polynomial),
                _ => write!(f, "!{}", atom(a)),
            },
            Kind::And(parts) => self.junction(f, parts, self.syntax.and(), Level::Comparison),
            Kind::Or(parts) => self.junction(f, parts, self.syntax.or(), Level::And),
            Kind::Ite(c, a, b) => write!(f, "if {} {{ {} }} else {{ {} }}", whole(c), whole(a), whole(b)),
            Kind::Bind(binder, local, body) => {
                let (low, high) = local.ty.bounds();
                let [low, high] =
                    [low, high].map(|end| end.map_or(String::new(), |end| atom(&end).to_string()));
                let (id, body) = (local.id, whole(body));
                match binder {
                    Binder::Forall => write!(f, "forall _{id} in {low}..={high}: {body}"),
                    Binder::Exists => write!(f, "exists _{id} in {low}..={high}: {body}"),
                    Binder::Sum => write!(f, "sum _{id} in {low}..={high}: {body}"),
                    Binder::Array => write!(f, "[{body} for _{id} in {low}..={high}]"),
                }
            }
            Kind::Fold(so_far, first, steps) => self.call(f, "fold", &[(*so_far).into(), *first, *steps]),
            Kind::List(_, items) => {
                f.write_str("[")?;
                self.join(f, items, ", ", Level::Binder)?;
                f.write_str("]")
            }
            Kind::Select(a, at) => write!(f, "{}[{}]", atom(a), whole(at)),
            Kind::Store(a, at, item) => self.call(f, "replace", &[*a, *at, *item]),
            Kind::Length(a) => self.call(f, "len", &[*a]),
            Kind::Insert(a, at, item) => self.call(f, "insert", &[*a, *at, *item]),
            Kind::Remove(a, at) => self.call(f, "remove", &[*a, *at]),
            Kind::Construct(ty, tag, fields) => self.call(f, &ty.constructors()[*tag as usize].name, fields),
            Kind::Tag(a) => self.call(f, "tag", &[*a]),
            Kind::Field(a, tag, at) => {
                write!(f, "{}.{}", atom(a), a.ty().constructors()[*tag as usize].fields[*at as usize].0)
            }
        }
    }
}

impl fmt::Display for Named<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.term.level() < self.context {
            return write!(f, "({})", self.part(self.term, Level::Binder));
        }
        descend(|| self.bare(f))
    }
}

impl fmt::Debug for Term {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.named(&|id| format!("v{}", id.0)))
    }
}
