//! The bounds that a constraint puts on its unknowns, for those who sample them.

use ahash::AHashSet;

use crate::{Kind, Leaves, Num, Ranges, Relation, Term};

/// The kinds of leaves that can be unknown.
pub const UNKNOWN: Leaves = Leaves::LOCAL.and(Leaves::NEXT).and(Leaves::RATE).and(Leaves::VAR);

/// A bound on an unknown, in force where a condition holds.
#[derive(Clone, Copy)]
struct Bound {
    when: Term,
    value: Term,
}

/// What a constraint says about the range of one unknown.
#[derive(Default)]
pub struct Bounds {
    low: Vec<Bound>,
    high: Vec<Bound>,
    /// The one value that it can have, if an equation gives that.
    pub exact: Option<Term>,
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

    /// Where there is a lower bound, and where there is an upper one.
    pub fn in_force(&self) -> [Term; 2] {
        [&self.low, &self.high].map(|bounds| Term::any(bounds.iter().map(|bound| bound.when)))
    }

    /// The ends of a grid of this many parts. Where a bound is missing, the grid takes unit steps
    /// from the other end, or around zero.
    pub fn ends(&self, grid: i64) -> (Term, Term) {
        let ((has_low, low), (has_high, high)) =
            (tightest(&self.low, Term::max), tightest(&self.high, Term::min));
        let width = Term::int(grid);
        let low = Term::ite(has_low, low, Term::ite(has_high, high - width, Term::int(-grid / 2)));
        (low, Term::ite(has_high, high, low + width))
    }

    /// The first value and the count of the fewest consecutive integers that include all solutions.
    pub fn integers(&self) -> Option<(Term, usize)> {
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
pub fn take_tightest(unknowns: &mut Vec<Term>, constraint: Term) -> Option<(Term, Bounds)> {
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
