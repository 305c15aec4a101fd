//! Conditions as cases, each a test of the discrete state and some bounds on single clocks.

use ahash::AHashMap;
use polytick_ir::{Kind, Num, Ranges, Relation, Term, descend};
use polytick_search::Budget;

use super::clocks::Clocks;
use crate::expression::{Code, Expression};
use crate::matrix::{Limits, MAX_CONSTANT};
use crate::{Fit, Unfit};

/// The most cases and atoms in one condition.
const MAX_SIZE: usize = 20_000;

/// One of the alternatives that make up a condition.
pub(crate) struct Case {
    pub(crate) test: Expression,
    pub(crate) atoms: Vec<Atom>,
}

/// A bound on a clock.
pub(crate) struct Atom {
    /// Elsewhere the atom says nothing.
    pub(crate) when: Expression,
    pub(crate) clock: u32,
    pub(crate) is_upper: bool,
    pub(crate) is_strict: bool,
    /// In units of time.
    pub(crate) value: Expression,
    pub(crate) limits: Limits,
}

#[derive(Clone)]
struct Draft {
    test: Term,
    atoms: Vec<DraftAtom>,
}

#[derive(Clone, Copy)]
struct DraftAtom {
    when: Term,
    clock: u32,
    is_upper: bool,
    is_strict: bool,
    value: Term,
}

pub(super) struct Compiler<'a> {
    pub(super) clocks: &'a Clocks,
    budget: &'a Budget,
    code: Code,
    /// What is compiled is right only if this is `common`.
    unit: Num,
    /// The greatest common divisor of the times so far.
    common: Num,
    greatest: i32,
    drafts: AHashMap<Term, Vec<Draft>>,
}

impl<'a> Compiler<'a> {
    pub(super) fn new(clocks: &'a Clocks, unit: Option<Num>, budget: &'a Budget) -> Compiler<'a> {
        let (code, drafts) = Default::default();
        Compiler {
            clocks,
            budget,
            code,
            unit: unit.unwrap_or(Num::ONE),
            common: Num::ZERO,
            greatest: 0,
            drafts,
        }
    }

    /// The code, the unit that it should have had, and the greatest time in it.
    pub(super) fn finish(self) -> (Code, Num, i32) {
        (self.code, if self.common.is_zero() { Num::ONE } else { self.common }, self.greatest)
    }

    pub(super) fn poll(&self) -> Fit<()> {
        self.budget.check().map_err(|_| Unfit("the budget ran out"))
    }

    pub(super) fn discrete(&mut self, term: Term) -> Fit<Expression> {
        self.code.compile(term)
    }

    /// A discrete term that a clock is compared with or set to, in units, and its greatest value.
    pub(super) fn time(&mut self, term: Term) -> Fit<(Expression, i32)> {
        if term.monomials().any(|(monomial, _)| !monomial.ty().is_integer()) {
            return Err(Unfit("a clock is compared with another, set to another, or meets a quotient"));
        }
        self.common =
            term.monomials().fold(self.common.gcd(&term.constant()), |common, (_, k)| common.gcd(&k));
        let scaled = term.scale(Num::ONE / &self.unit);
        let high = Ranges::default().of(scaled).high.ok_or(Unfit("a clock meets an unbounded value"))?;
        let high = high.ceil().clamp(Num::ZERO, Num::int(MAX_CONSTANT + 1)).to_i64().unwrap_or(0) as i32;
        self.greatest = self.greatest.max(high);
        Ok((self.code.compile(scaled)?, high))
    }

    pub(super) fn cases(&mut self, condition: Term) -> Fit<Vec<Case>> {
        let mut cases = Vec::new();
        for Draft { test, atoms } in self.split(condition)? {
            let atoms = atoms.into_iter().map(|atom| self.atom(atom)).collect::<Fit<_>>()?;
            cases.push(Case { test: self.discrete(test)?, atoms });
        }
        Ok(cases)
    }

    fn atom(&mut self, DraftAtom { when, clock, is_upper, is_strict, value }: DraftAtom) -> Fit<Atom> {
        let (value, high) = self.time(value)?;
        let limits = if is_upper {
            Limits { upper: high, ..Limits::DEAD }
        } else {
            Limits { lower: high, ..Limits::DEAD }
        };
        Ok(Atom { when: self.discrete(when)?, clock, is_upper, is_strict, value, limits })
    }

    fn split(&mut self, condition: Term) -> Fit<Vec<Draft>> {
        if let Some(known) = self.drafts.get(&condition) {
            return Ok(known.clone());
        }
        self.poll()?;
        let mut drafts = descend(|| self.split_afresh(condition))?;
        drafts.retain(|draft| !draft.test.is_false());
        check_size(size(&drafts))?;
        self.drafts.insert(condition, drafts.clone());
        Ok(drafts)
    }

    fn split_afresh(&mut self, condition: Term) -> Fit<Vec<Draft>> {
        if !self.clocks.occur_in(condition) {
            return Ok(vec![Draft { test: condition, atoms: Vec::new() }]);
        }
        match condition.kind() {
            Kind::And(parts) => self.conjunction(parts),
            Kind::Or(parts) => self.disjunction(parts),
            Kind::Ite(test, a, b) => self.split(test.implies(*a) & (*test | *b)),
            Kind::Equal(a, b) => self.split(a.implies(*b) & b.implies(*a)),
            Kind::Compare(relation, polynomial) => self.comparison(*relation, *polynomial),
            Kind::Not(opposite) => self.split(match opposite.kind() {
                Kind::And(parts) => Term::any(parts.iter().map(|part| !*part)),
                Kind::Or(parts) => Term::all(parts.iter().map(|part| !*part)),
                Kind::Ite(test, a, b) => test.implies(!*a) & (*test | !*b),
                Kind::Equal(a, b) => a.implies(!*b) & (*a | *b),
                Kind::Compare(Relation::Equal, it) => it.lt(Term::int(0)) | it.gt(Term::int(0)),
                _ => return Err(NO_BOUND),
            }),
            _ => Err(NO_BOUND),
        }
    }

    fn conjunction(&mut self, parts: &[Term]) -> Fit<Vec<Draft>> {
        let (timed, discrete): (Vec<Term>, Vec<Term>) =
            parts.iter().partition(|it| self.clocks.occur_in(**it));
        let mut drafts = vec![Draft { test: Term::all(discrete), atoms: Vec::new() }];
        for part in timed {
            let others = self.split(part)?;
            check_size(size(&drafts) * others.len() + size(&others) * drafts.len())?;
            let both = |a: &Draft, b: &Draft| Draft {
                test: a.test & b.test,
                atoms: [&a.atoms[..], &b.atoms].concat(),
            };
            drafts = drafts.iter().flat_map(|a| others.iter().map(move |b| both(a, b))).collect();
            drafts.retain(|draft| !draft.test.is_false());
        }
        Ok(drafts)
    }

    /// A discrete alternative does not add a case to a single one, so an implication stays convex.
    fn disjunction(&mut self, parts: &[Term]) -> Fit<Vec<Draft>> {
        let (timed, discrete): (Vec<Term>, Vec<Term>) =
            parts.iter().partition(|it| self.clocks.occur_in(**it));
        let (escape, mut drafts) = (Term::any(discrete), Vec::new());
        for part in timed {
            drafts.extend(self.split(part)?);
            check_size(drafts.len())?;
        }
        if let [only] = &mut drafts[..] {
            only.test = only.test | escape;
            only.atoms.iter_mut().for_each(|atom| atom.when = atom.when & !escape);
        } else {
            drafts.push(Draft { test: escape, atoms: Vec::new() });
        }
        Ok(drafts)
    }

    fn comparison(&mut self, relation: Relation, polynomial: Term) -> Fit<Vec<Draft>> {
        for (monomial, factor) in polynomial.monomials() {
            if let Kind::Ite(test, a, b) = *monomial.kind()
                && (!monomial.ty().is_integer() || self.clocks.occur_in(test))
            {
                let with = |value: Term| {
                    Term::compare(relation, polynomial + (value - monomial).scale(factor.clone()))
                };
                return self.split(test.implies(with(a)) & (test | with(b)));
            }
        }
        let mut clocks =
            polynomial.monomials().filter_map(|(it, factor)| Some((self.clocks.number(it)?, it, factor)));
        let (clock, term, factor) = clocks.next().ok_or(NO_BOUND)?;
        let value = term - polynomial.scale(Num::ONE / &factor);
        let is_strict = relation == Relation::Below;
        let sides = [factor.is_positive()]
            .into_iter()
            .chain((relation == Relation::Equal).then(|| factor.is_negative()));
        let atoms =
            sides.map(|is_upper| DraftAtom { when: Term::bool(true), clock, is_upper, is_strict, value });
        Ok(vec![Draft { test: Term::bool(true), atoms: atoms.collect() }])
    }
}

const NO_BOUND: Unfit = Unfit("a condition on clocks is no bound on one clock");

fn size(drafts: &[Draft]) -> usize {
    drafts.iter().map(|draft| 1 + draft.atoms.len()).sum()
}

fn check_size(size: usize) -> Fit<()> {
    if size > MAX_SIZE { Err(Unfit("a condition on clocks has too many cases")) } else { Ok(()) }
}
