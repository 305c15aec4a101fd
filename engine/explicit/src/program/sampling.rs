//! Finite choices in place of unknowns: open parameters, values after a step, and rates.
//!
//! The constraint on an unknown stays in the guard, so the bounds read from it here only have to
//! be wide enough: for integers that keeps the search complete, and for reals any grid is sound.

use ahash::AHashSet;
use polytick_ir::{Kind, Leaves, Num, Ranges, Relation, Term, Type};

use super::{Builder, Choice};

/// The kinds of leaves that can be unknown.
pub(super) const UNKNOWN: Leaves = Leaves::LOCAL.and(Leaves::NEXT).and(Leaves::RATE).and(Leaves::VAR);

/// A bound on an unknown, in force where a condition holds.
#[derive(Clone, Copy)]
struct Bound {
    when: Term,
    value: Term,
}

#[derive(Default)]
pub(super) struct Bounds {
    low: Vec<Bound>,
    high: Vec<Bound>,
    exact: Option<Term>,
}

impl Bounds {
    /// The bounds on one unknown that read none of the others.
    fn of(unknown: Term, others: &AHashSet<Term>, constraint: Term) -> Bounds {
        let mut bounds = Bounds::default();
        let (low, high) = unknown.ty().bounds();
        let always = |value| Bound { when: Term::bool(true), value };
        bounds.low.extend(low.filter(|low| is_known(*low, others)).map(always));
        bounds.high.extend(high.filter(|high| is_known(*high, others)).map(always));
        bounds.gather(unknown, others, constraint, Term::bool(true));
        bounds
    }

    fn gather(&mut self, unknown: Term, others: &AHashSet<Term>, constraint: Term, when: Term) {
        for part in constraint.conjuncts() {
            match part.kind() {
                Kind::Compare(relation, polynomial) => {
                    let Some((_, k)) = polynomial.monomials().find(|(monomial, _)| *monomial == unknown)
                    else {
                        continue;
                    };
                    let value = unknown - polynomial.scale(Num::ONE / &k);
                    if is_known(value, others) {
                        let is_equation = *relation == Relation::Equal;
                        self.low.extend((is_equation || k.is_negative()).then_some(Bound { when, value }));
                        self.high.extend((is_equation || k.is_positive()).then_some(Bound { when, value }));
                        self.exact = self.exact.or((is_equation && when.is_true()).then_some(value));
                    }
                }
                Kind::Or(cases) => {
                    let (known, open): (Vec<_>, Vec<_>) =
                        cases.iter().partition(|case| is_known(**case, others));
                    if let [only] = open[..] {
                        self.gather(unknown, others, only, when & !Term::any(known));
                    }
                }
                _ if part == unknown || part == !unknown && unknown.ty().is_bool() => {
                    self.exact = self.exact.or(when.is_true().then_some(Term::bool(part == unknown)));
                }
                _ => {}
            }
        }
    }

    /// Lower is better: an unknown that is fixed, then one that is bounded on both sides.
    fn looseness(&self) -> usize {
        if self.exact.is_some() {
            0
        } else {
            1 + usize::from(self.low.is_empty()) + usize::from(self.high.is_empty())
        }
    }

    /// The first value and the count of the fewest consecutive integers that include all solutions.
    fn integers(&self) -> Option<(Term, usize)> {
        let mut ranges = Ranges::default();
        let mut ends = |bounds: &[Bound], is_low: bool| -> Vec<Term> {
            let certain = bounds.iter().filter(|bound| bound.when.is_true()).map(|bound| bound.value);
            let with_literal = |value: Term| {
                let range = ranges.of(value);
                [Some(value), if is_low { range.low } else { range.high }.map(Term::from)]
            };
            certain.flat_map(with_literal).flatten().collect()
        };
        let (lows, highs) = (ends(&self.low, true), ends(&self.high, false));
        let pairs = lows.iter().flat_map(|low| highs.iter().map(move |high| (*low, *high)));
        let counted = pairs.filter_map(|(low, high)| {
            let count = (ranges.of(high - low).high?.floor() + Num::ONE).max(Num::ZERO);
            Some((-(-low).floor(), count.to_usize().unwrap_or(usize::MAX)))
        });
        counted.min_by_key(|(first, count)| (*count, first.depth()))
    }
}

fn is_known(term: Term, unknowns: &AHashSet<Term>) -> bool {
    let mut known = true;
    Term::walk([term], UNKNOWN, |part| known &= !unknowns.contains(&part));
    known
}

/// Whether any of the bounds is in force, and the tightest that is.
fn tightest(bounds: &[Bound], tighter: fn(Term, Term) -> Term) -> (Term, Term) {
    let Some((first, rest)) = bounds.split_first() else { return (Term::bool(false), Term::int(0)) };
    rest.iter().fold((first.when, first.value), |(any, so_far), bound| {
        let with = if Ranges::may_hold(any & bound.when) {
            Term::ite(any, tighter(so_far, bound.value), bound.value)
        } else {
            bound.value
        };
        (any | bound.when, Term::ite(bound.when, with, so_far))
    })
}

/// Takes out the unknown that is best pinned down, with its bounds.
pub(super) fn take_tightest(unknowns: &mut Vec<Term>, constraint: Term) -> Option<(Term, Bounds)> {
    let all = unknowns.iter().copied().collect();
    let mut best: Option<(usize, Bounds)> = None;
    for (position, unknown) in unknowns.iter().enumerate() {
        let bounds = Bounds::of(*unknown, &all, constraint);
        if best.as_ref().is_none_or(|(_, best)| bounds.looseness() < best.looseness()) {
            best = Some((position, bounds));
        }
        if best.as_ref().is_some_and(|(_, best)| best.exact.is_some()) {
            break;
        }
    }
    best.map(|(position, bounds)| (unknowns.remove(position), bounds))
}

impl Builder<'_> {
    /// A term for each unknown, over the state and new choices. Ranges of reals are cut into `grid` parts.
    pub(super) fn sample_all(
        &mut self,
        mut unknowns: Vec<Term>,
        mut constraint: Term,
        grid: i64,
    ) -> (Vec<(Term, Term)>, Vec<Choice>) {
        let (mut values, mut choices): (Vec<(Term, Term)>, _) = (Vec::new(), Vec::new());
        while let Some((unknown, bounds)) = take_tightest(&mut unknowns, constraint) {
            let (value, choice) = self.sample(unknown, &bounds, grid);
            // A declared bound may read an unknown that was replaced earlier.
            let value = values
                .iter()
                .fold(value, |value, (earlier, its_value)| value.substitute(*earlier, *its_value));
            constraint = constraint.substitute(unknown, value);
            values.push((unknown, value));
            choices.extend(choice);
        }
        (values, choices)
    }

    pub(super) fn sample(&mut self, unknown: Term, bounds: &Bounds, grid: i64) -> (Term, Option<Choice>) {
        let is_integer = unknown.ty().is_integer();
        if let Some(value) = bounds.exact {
            return (if is_integer { value.floor() } else { value }, None);
        }
        if unknown.ty().is_bool() {
            let (pick, choice) = self.choice(2);
            return (pick.equals(Term::int(1)), choice);
        }
        if let Some((first, count)) = bounds.integers().filter(|_| is_integer) {
            let (pick, choice) = self.choice(count);
            return (first + pick, choice);
        }
        self.on_grid = true;
        let ((has_low, low), (has_high, high)) =
            (tightest(&bounds.low, Term::max), tightest(&bounds.high, Term::min));
        // Where an end is missing, the grid takes unit steps from the other end, or around zero.
        let width = Term::int(grid);
        let low = Term::ite(has_low, low, Term::ite(has_high, high - width, Term::int(-grid / 2)));
        let high = Term::ite(has_high, high, low + width);
        let (pick, choice) = self.choice(if low == high { 1 } else { grid as usize + 1 });
        let value = low + (high - low) * pick.scale(Num::ratio(1, grid));
        (if is_integer { value.floor() } else { value }, choice)
    }

    /// A term that takes the values from 0 below `count`.
    pub(super) fn choice(&mut self, count: usize) -> (Term, Option<Choice>) {
        if count == 1 {
            return (Term::int(0), None);
        }
        let local = self.fresh_local(Type::range(Term::int(0), Num::from(count.saturating_sub(1)).into()));
        (local.into(), Some(Choice { local, count }))
    }
}
