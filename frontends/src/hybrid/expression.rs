//! The parser of linear expressions and conditions. It lowers as it reads, and builds no tree.

use polytick_ir::{Kind, Num, Relation, Role, Span, Term, VarId, descend};

use super::linear::{Linear, Symbol};
use super::network::Network;
use super::scanner::{Name, Scanner};
use crate::diagnostics::fail;
use crate::{Outcome, limits};

/// What a condition speaks of, which decides what a prime means in it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Clause {
    State,
    Flow,
    Jump,
}

/// What a name in an expression stands for.
#[derive(Clone)]
pub(super) enum Meaning {
    Variable(VarId),
    Value(Linear),
}

/// What conditions are lowered to.
pub(super) trait Logic: Sized {
    fn predicate(term: Term, span: Span) -> Self;
    fn junction(is_and: bool, parts: Vec<Self>, span: Span) -> Self;
    fn negation(self, span: Span) -> Self;
}

impl Logic for Term {
    fn predicate(term: Term, _: Span) -> Term {
        term
    }

    fn junction(is_and: bool, parts: Vec<Term>, _: Span) -> Term {
        if is_and { Term::all(parts) } else { Term::any(parts) }
    }

    fn negation(self, _: Span) -> Term {
        !self
    }
}

/// The names of a format, and the conditions that it alone has.
pub(super) trait Scope: Sized {
    type Truth: Logic;

    fn meaning(&self, name: Name, clause: Clause) -> Outcome<Meaning>;

    /// Reads a condition of the format's own, if one comes next.
    fn own_condition(_parser: &mut Parser<Self>) -> Outcome<Option<Self::Truth>> {
        Ok(None)
    }
}

/// A bracket may hold either, and only what follows it tells which was meant.
enum Parsed<Truth> {
    Quantity(Linear),
    Truth(Truth),
}

#[derive(Clone, Copy)]
enum Comparison {
    Is(Relation),
    Reversed(Relation),
    Differs,
}

const COMPARISONS: [(&str, Comparison); 7] = [
    ("==", Comparison::Is(Relation::Equal)),
    ("<=", Comparison::Is(Relation::AtMost)),
    (">=", Comparison::Reversed(Relation::AtMost)),
    ("<", Comparison::Is(Relation::Below)),
    (">", Comparison::Reversed(Relation::Below)),
    ("=", Comparison::Is(Relation::Equal)),
    ("!=", Comparison::Differs),
];

pub(super) struct Parser<'p, 't, S> {
    pub scanner: &'p mut Scanner<'t>,
    pub network: &'p mut Network,
    pub scope: &'p mut S,
    pub clause: Clause,
    /// The variables read with a prime, also where they cancel: `x' == x'` leaves `x` free.
    pub primed: Vec<VarId>,
}

impl<'p, 't, S: Scope> Parser<'p, 't, S> {
    pub fn new(
        scanner: &'p mut Scanner<'t>,
        network: &'p mut Network,
        scope: &'p mut S,
        clause: Clause,
    ) -> Self {
        Parser { scanner, network, scope, clause, primed: Vec::new() }
    }

    pub fn condition(&mut self) -> Outcome<S::Truth> {
        let parsed = self.nested(Self::disjunction)?;
        self.truth(parsed)
    }

    /// Reads a sum, which need not be linear.
    pub fn quantity(&mut self) -> Outcome<Linear> {
        self.operand(Self::sum)
    }

    /// Reads a linear sum.
    pub fn linear(&mut self) -> Outcome<Linear> {
        let start = self.scanner.position();
        let value = self.quantity()?;
        self.require_linear(&value, start)?;
        Ok(value)
    }

    /// Runs a rule one level deeper.
    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        self.scanner.enter()?;
        let parsed = descend(|| rule(self))?;
        self.scanner.leave(1);
        Ok(parsed)
    }

    /// Compares a tidy form with zero, for the text that was read since `start`.
    pub fn atom(&mut self, relation: Relation, difference: Linear, start: usize) -> Outcome<Term> {
        self.require_linear(&difference, start)?;
        if self.clause == Clause::Flow
            && let Some(Symbol::Value(id)) = difference.symbols().next()
        {
            let variable = self.network.system.variable(id);
            let kind = if variable.role == Role::Constant { "symbolic constant" } else { "variable" };
            let name = variable.full_name();
            return self.refuse(
                start,
                &format!("is affine: it reads the {kind} `{name}`, and rates need constant bounds"),
            );
        }
        Ok(self.network.atom(relation, difference))
    }

    /// The value of a name, or with a prime its rate or its next value.
    pub fn resolve(&mut self, name: Name, is_primed: bool) -> Outcome<Linear> {
        if is_primed && self.clause == Clause::State {
            return fail(name.span, format!("`{}'` can stand only in a flow or an assignment", name.text));
        }
        let value = match self.scope.meaning(name, self.clause)? {
            Meaning::Variable(id) if is_primed && self.network.system.variable(id).role != Role::Constant => {
                self.primed.push(id);
                return Ok(
                    if self.clause == Clause::Flow { Symbol::Rate(id) } else { Symbol::Next(id) }.into()
                );
            }
            Meaning::Variable(id) if self.clause == Clause::Flow => {
                let set = self.network.overrides.of(self.network.system.variable(id)).flatten();
                set.map_or_else(|| self.network.value_of(id), Linear::from)
            }
            Meaning::Variable(id) => self.network.value_of(id),
            Meaning::Value(value) => value,
        };
        Ok(if is_primed && self.clause == Clause::Flow { Linear::default() } else { value })
    }

    fn require_linear(&self, form: &Linear, start: usize) -> Outcome<()> {
        if form.is_nonlinear { self.refuse(start, "is not linear") } else { Ok(()) }
    }

    fn refuse<T>(&self, start: usize, why: &str) -> Outcome<T> {
        let noun = match self.clause {
            Clause::State => "expression",
            Clause::Flow => "flow",
            Clause::Jump => "assignment",
        };
        let words: Vec<_> = self.scanner.text_from(start).split_whitespace().collect();
        fail(self.scanner.span_from(start), format!("the {noun} `{}` {why}", words.join(" ")))
    }

    fn truth(&self, parsed: Parsed<S::Truth>) -> Outcome<S::Truth> {
        match parsed {
            Parsed::Truth(truth) => Ok(truth),
            Parsed::Quantity(_) => self.scanner.expected("a comparison"),
        }
    }

    fn operand(&mut self, rule: fn(&mut Self) -> Outcome<Parsed<S::Truth>>) -> Outcome<Linear> {
        let start = self.scanner.position();
        match rule(self)? {
            Parsed::Quantity(value) => Ok(value),
            Parsed::Truth(_) => fail(self.scanner.span_from(start), "expected a number, found a condition"),
        }
    }

    fn disjunction(&mut self) -> Outcome<Parsed<S::Truth>> {
        let start = self.scanner.position();
        let mut parsed = self.conjunction()?;
        if self.scanner.dialect.and_binds_tighter {
            return self.chain(parsed, start, false, Self::conjunction);
        }
        let mut turns = 0;
        while let Some(operator @ (b'&' | b'|')) = self.scanner.peek() {
            self.scanner.enter()?;
            turns += 1;
            parsed = self.chain(parsed, start, operator == b'&', Self::negation)?;
        }
        self.scanner.leave(turns);
        Ok(parsed)
    }

    fn conjunction(&mut self) -> Outcome<Parsed<S::Truth>> {
        let start = self.scanner.position();
        let first = self.negation()?;
        self.chain(first, start, true, Self::negation)
    }

    /// Joins to a first operand all that follow it after `&`, or after `|`.
    fn chain(
        &mut self,
        first: Parsed<S::Truth>,
        start: usize,
        is_and: bool,
        rule: fn(&mut Self) -> Outcome<Parsed<S::Truth>>,
    ) -> Outcome<Parsed<S::Truth>> {
        let (double, single) = if is_and { ("&&", "&") } else { ("||", "|") };
        if !self.scanner.rest().starts_with(single) {
            return Ok(first);
        }
        let mut parts = vec![self.truth(first)?];
        while self.scanner.eat(double) || self.scanner.eat(single) {
            // Generators leave a last `&` at the end of a text.
            if is_and && self.scanner.peek().is_none() {
                break;
            }
            let part = rule(self)?;
            parts.push(self.truth(part)?);
        }
        Ok(Parsed::Truth(Logic::junction(is_and, parts, self.scanner.span_from(start))))
    }

    fn negation(&mut self) -> Outcome<Parsed<S::Truth>> {
        let start = self.scanner.position();
        if self.scanner.eat("!") || self.scanner.eat("~") {
            let inner = self.nested(Self::negation)?;
            return Ok(Parsed::Truth(self.truth(inner)?.negation(self.scanner.span_from(start))));
        }
        match S::own_condition(self)? {
            Some(truth) => Ok(Parsed::Truth(truth)),
            None => self.comparisons(),
        }
    }

    fn comparison_sign(&mut self) -> Option<Comparison> {
        self.scanner.peek().filter(|byte| b"<=>!".contains(byte))?;
        COMPARISONS.iter().find(|(sign, _)| self.scanner.eat(sign)).map(|(_, comparison)| *comparison)
    }

    fn comparisons(&mut self) -> Outcome<Parsed<S::Truth>> {
        let start = self.scanner.position();
        let mut left = match self.sum()? {
            Parsed::Quantity(left) => left,
            truth => return Ok(truth),
        };
        let mut links = Vec::new();
        while let Some(comparison) = self.comparison_sign() {
            let right = self.quantity()?;
            links.push(match comparison {
                Comparison::Is(relation) => self.atom(relation, left.minus(&right), start)?,
                Comparison::Reversed(relation) => self.atom(relation, right.clone().minus(&left), start)?,
                Comparison::Differs => !self.atom(Relation::Equal, left.minus(&right), start)?,
            });
            left = right;
        }
        let term = match links[..] {
            [] => return Ok(Parsed::Quantity(left)),
            [only] => only,
            _ => Term::all(links),
        };
        Ok(Parsed::Truth(Logic::predicate(term, self.scanner.span_from(start))))
    }

    fn sum(&mut self) -> Outcome<Parsed<S::Truth>> {
        let start = self.scanner.position();
        let mut sum = match self.product()? {
            Parsed::Quantity(first) => first,
            truth => return Ok(truth),
        };
        while let Some(sign) = self.sign() {
            sum.add(&self.operand(Self::product)?, &sign);
            self.limit_size(sum.constant_bits(), start)?;
        }
        Ok(Parsed::Quantity(sum.tidied()))
    }

    fn sign(&mut self) -> Option<Num> {
        if self.scanner.eat("-") { Some(Num::int(-1)) } else { self.scanner.eat("+").then_some(Num::ONE) }
    }

    fn product(&mut self) -> Outcome<Parsed<S::Truth>> {
        let start = self.scanner.position();
        let mut factor_start = start;
        let mut product = match self.factor()? {
            Parsed::Quantity(first) => first,
            truth => return Ok(truth),
        };
        loop {
            let divides = !self.scanner.rest().starts_with("/*") && self.scanner.eat("/");
            if !(divides || self.scanner.eat("*") || self.is_juxtaposed(factor_start)) {
                return Ok(Parsed::Quantity(product));
            }
            factor_start = self.scanner.position();
            let factor = self.operand(Self::factor)?;
            product = match (product.as_number(), factor.as_number()) {
                (_, Some(divisor)) if divides => match Num::ONE.checked_div(divisor) {
                    Some(inverse) => product.scaled(&inverse),
                    None => return self.refuse(start, "divides by zero"),
                },
                (_, Some(number)) => product.scaled(number),
                (Some(number), _) if !divides => factor.scaled(number),
                _ => Linear::nonlinear(),
            }
            .tidied();
            self.limit_size(product.bits(), start)?;
        }
    }

    /// Whether a name follows the number that was read since a position, as in `2eps`.
    fn is_juxtaposed(&self, factor_start: usize) -> bool {
        let is_numeral =
            |text: &str| text.trim_start_matches(['-', '+', ' ']).starts_with(|c: char| c.is_ascii_digit());
        self.scanner.dialect.juxtaposition.is_some_and(|keywords| {
            let word = self.scanner.word();
            is_numeral(self.scanner.text_from(factor_start))
                && !(word.is_empty() || is_numeral(word) || keywords.contains(&word))
        })
    }

    fn factor(&mut self) -> Outcome<Parsed<S::Truth>> {
        let start = self.scanner.position();
        if let Some(sign) = self.sign() {
            return Ok(Parsed::Quantity(self.nested(|parser| parser.operand(Self::factor))?.scaled(&sign)));
        }
        match self.primary()? {
            Parsed::Quantity(base) if self.scanner.eat("^") => {
                let exponent = self.nested(|parser| parser.operand(Self::factor))?;
                let (Some(base), Some(exponent)) =
                    (base.as_number(), exponent.as_number().and_then(Num::to_usize))
                else {
                    return Ok(Parsed::Quantity(Linear::nonlinear()));
                };
                self.limit_size(base.bits().max(1).saturating_mul(exponent as u64), start)?;
                Ok(Parsed::Quantity(std::iter::repeat_n(base.clone(), exponent).product::<Num>().into()))
            }
            parsed => Ok(parsed),
        }
    }

    fn primary(&mut self) -> Outcome<Parsed<S::Truth>> {
        if let [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] = self.scanner.rest().as_bytes() {
            return Ok(Parsed::Quantity(self.scanner.number()?.into()));
        }
        if self.scanner.eat("(") {
            let inner = self.nested(Self::disjunction)?;
            self.scanner.expect(")")?;
            return Ok(inner);
        }
        let name = self.scanner.name("an expression")?;
        Ok(match name.text {
            "true" | "True" => Parsed::Truth(Logic::predicate(Term::bool(true), name.span)),
            "false" | "False" => Parsed::Truth(Logic::predicate(Term::bool(false), name.span)),
            "sin" | "cos" | "tan" | "exp" | "ln" | "log" | "sqrt" | "abs"
                if self.scanner.peek() == Some(b'(') =>
            {
                self.primary()?;
                Parsed::Quantity(Linear::nonlinear())
            }
            _ => {
                let is_primed = self.scanner.eat("'");
                Parsed::Quantity(self.resolve(name, is_primed)?)
            }
        })
    }

    fn limit_size(&self, bits: u64, start: usize) -> Outcome<()> {
        if bits > limits::NUMBER_BITS {
            let message = format!("this number is larger than the limit of {} bits", limits::NUMBER_BITS);
            return fail(self.scanner.span_from(start), message);
        }
        Ok(())
    }
}

impl<S: Scope<Truth = Term>> Parser<'_, '_, S> {
    /// Reads a condition on rates, which must be convex.
    pub fn flow(&mut self) -> Outcome<Term> {
        let start = self.scanner.position();
        let flow = self.condition()?;
        if flow.conjuncts().all(|part| matches!(part.kind(), Kind::Compare(..) | Kind::Bool(_))) {
            return Ok(flow);
        }
        self.refuse(start, "is not a conjunction of linear constraints")
    }
}
