//! Terms and names in the syntax of SMT-LIB.

use ahash::{AHashMap, AHashSet};
use polytick_ir::{Instance, Kind, Num, Relation, Remark, Term, descend};

use crate::refusal;

/// A shallower term is written out wherever it occurs, which reads better than a name.
const LEAST_SHARED_DEPTH: u32 = 3;

/// The symbols of the leaves of terms.
pub(crate) struct Symbols {
    /// By variable, distinct, and fit to stand between bars.
    variables: Vec<String>,
    /// For the locals that have a better name than their number.
    locals: AHashMap<Term, String>,
    /// For the leaves that are applications: the function and its arguments.
    applied: Applied,
}

type Applied = AHashMap<Term, (String, Vec<Term>)>;

/// Formulas in SMT-LIB, given the symbol and the integer arguments of each of their leaves.
pub fn formulas(terms: &[Term], leaves: Applied) -> Vec<Result<String, Remark>> {
    let symbols = Symbols { variables: Vec::new(), locals: AHashMap::new(), applied: leaves };
    terms.iter().map(|term| symbols.show(*term, false)).collect()
}

/// The text in printable ASCII that can end neither a quoted symbol nor a comment.
pub fn escaped(text: &str) -> String {
    let is_plain = |byte: u8| (b' '..=b'~').contains(&byte) && !b"|\\%#".contains(&byte);
    text.bytes()
        .map(|byte| if is_plain(byte) { char::from(byte).into() } else { format!("%{byte:02X}") })
        .collect()
}

/// The sort of a scalar term.
pub fn sort(term: Term) -> &'static str {
    match term.ty() {
        ty if ty.is_bool() => "Bool",
        ty if ty.is_integer() => "Int",
        _ => "Real",
    }
}

/// An application; a function of no arguments takes no brackets.
pub(crate) fn apply(function: &str, arguments: &[String]) -> String {
    if arguments.is_empty() { function.into() } else { format!("({function} {})", arguments.join(" ")) }
}

/// The conjunction of some formulas.
pub(crate) fn all(parts: impl IntoIterator<Item = String>) -> String {
    let mut parts: Vec<_> = parts.into_iter().filter(|part| part != "true").collect();
    if parts.len() > 1 { apply("and", &parts) } else { parts.pop().unwrap_or_else(|| "true".into()) }
}

impl Symbols {
    pub(crate) fn new(instance: &Instance) -> Symbols {
        let mut taken = AHashSet::new();
        let variables = instance.declared().map(|(id, variable)| {
            let name = escaped(&variable.name);
            if taken.insert(name.clone()) { name } else { format!("{name}#{}", id.0) }
        });
        Symbols { variables: variables.collect(), locals: AHashMap::new(), applied: Applied::new() }
    }

    /// Names a local after its purpose, and after the variable that it is a copy of.
    pub(crate) fn name(&mut self, local: Term, purpose: &str, original: Option<Term>) {
        let suffix = original.and_then(Term::as_var).map(|id| format!(" {}", self.variables[id.index()]));
        self.locals.insert(local, format!("|{purpose}{}|", suffix.unwrap_or_default()));
    }

    /// Prefixes keep the model's names apart from those of SMT-LIB, which bars alone do not.
    pub(crate) fn of(&self, leaf: Term) -> Option<String> {
        match leaf.kind() {
            Kind::Var(id, _) => Some(format!("|pre {}|", self.variables[id.index()])),
            Kind::Next(id, _) => Some(format!("|post {}|", self.variables[id.index()])),
            Kind::Local(local) => {
                Some(self.locals.get(&leaf).cloned().unwrap_or_else(|| format!("|choice {}|", local.id)))
            }
            _ => None,
        }
    }

    /// A term, as a real if `as_real` is set, with a `let` for each deep part that occurs twice.
    pub(crate) fn show(&self, term: Term, as_real: bool) -> Result<String, Remark> {
        let (mut uses, mut open) = (AHashMap::<Term, usize>::new(), vec![term]);
        while let Some(part) = open.pop() {
            if part.depth() >= LEAST_SHARED_DEPTH && part.ty().is_scalar() {
                let count = uses.entry(part).or_default();
                *count += 1;
                if *count == 1 {
                    part.kind().for_each_child(&mut |child| open.push(child));
                }
            }
        }
        let mut shared: Vec<_> =
            uses.into_iter().filter(|(_, count)| *count > 1).map(|(part, _)| part).collect();
        shared.sort_unstable_by_key(|part| (part.depth(), part.order()));
        let mut printer = Printer { symbols: self, bound: AHashMap::new(), text: String::new() };
        for (number, part) in shared.iter().enumerate() {
            printer.text += &format!("(let ((t{number} ");
            printer.term(*part, false)?;
            printer.text += ")) ";
            printer.bound.insert(*part, number);
        }
        printer.term(term, as_real)?;
        Ok(printer.text + &")".repeat(shared.len()))
    }
}

struct Printer<'a> {
    symbols: &'a Symbols,
    bound: AHashMap<Term, usize>,
    text: String,
}

fn literal(value: &Num, as_real: bool) -> String {
    let (above, below) = (value.numerator().abs(), value.denominator());
    let magnitude = match (value.is_integer(), as_real) {
        (true, false) => above.to_string(),
        (true, true) => format!("{above}.0"),
        (false, _) => format!("(/ {above}.0 {below}.0)"),
    };
    if value.is_negative() { format!("(- {magnitude})") } else { magnitude }
}

impl Printer<'_> {
    fn term(&mut self, term: Term, as_real: bool) -> Result<(), Remark> {
        if let Some(value) = term.as_number() {
            self.text += &literal(value, as_real);
        } else if as_real && term.ty().is_integer() {
            self.apply("to_real", &[term], false)?;
        } else if let Some(number) = self.bound.get(&term) {
            self.text += &format!("t{number}");
        } else if let Some((symbol, arguments)) = self.symbols.applied.get(&term) {
            match arguments.is_empty() {
                true => self.text += symbol,
                false => descend(|| self.apply(symbol, arguments, false))?,
            }
        } else if let Some(symbol) = self.symbols.of(term) {
            self.text += &symbol;
        } else {
            descend(|| self.compound(term))?;
        }
        Ok(())
    }

    fn apply(&mut self, function: &str, arguments: &[Term], as_real: bool) -> Result<(), Remark> {
        self.text += "(";
        self.text += function;
        for argument in arguments {
            self.text += " ";
            self.term(*argument, as_real)?;
        }
        self.text += ")";
        Ok(())
    }

    fn compound(&mut self, term: Term) -> Result<(), Remark> {
        let is_real = sort(term) == "Real";
        match term.kind() {
            Kind::Bool(value) => self.text += &value.to_string(),
            Kind::Sum(constant, monomials) => {
                let has_several = monomials.len() > 1 || !constant.is_zero();
                self.text += if has_several { "(+" } else { "" };
                for (monomial, k) in monomials {
                    self.text += if has_several { " " } else { "" };
                    match k.is_one() {
                        true => self.term(*monomial, is_real)?,
                        false => self.apply("*", &[k.clone().into(), *monomial], is_real)?,
                    }
                }
                if !constant.is_zero() {
                    self.text += &format!(" {}", literal(constant, is_real));
                }
                self.text += if has_several { ")" } else { "" };
            }
            Kind::Product(factors) => self.apply("*", factors, is_real)?,
            // SMT-LIB leaves a division by zero open, and a term has the value 0 there.
            Kind::Inverse(divisor) => {
                self.text += "(let ((divisor ";
                self.term(*divisor, true)?;
                self.text += ")) (ite (= divisor 0.0) 0.0 (/ 1.0 divisor)))";
            }
            Kind::Floor(value) => self.apply("to_int", &[*value], true)?,
            Kind::Compare(relation, polynomial) => {
                let operator = match relation {
                    Relation::Equal => "=",
                    Relation::AtMost => "<=",
                    Relation::Below => "<",
                };
                let sides =
                    [Term::linear(Num::ZERO, polynomial.monomials()), (-polynomial.constant()).into()];
                self.apply(operator, &sides, !polynomial.ty().is_integer())?;
            }
            Kind::Equal(a, b) => self.apply("=", &[*a, *b], false)?,
            Kind::Not(a) => self.apply("not", &[*a], false)?,
            Kind::And(parts) => self.apply("and", parts, false)?,
            Kind::Or(parts) => self.apply("or", parts, false)?,
            Kind::Ite(condition, a, b) => self.apply("ite", &[*condition, *a, *b], is_real)?,
            _ => return Err(refusal("the model has a term that is neither Boolean nor arithmetic")),
        }
        Ok(())
    }
}
