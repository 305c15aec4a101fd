//! What the declared bounds of variables say about terms, by interval arithmetic.

use ahash::AHashMap;
use polytick_number::Num;

use crate::{Kind, Relation, Term, descend};

/// How many connectives one question may look at before the answer is "maybe".
const EFFORT: u32 = 400;

/// The numbers between two optional bounds, which are included.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Interval {
    /// No number of the interval is smaller.
    pub low: Option<Num>,
    /// No number of the interval is greater.
    pub high: Option<Num>,
}

impl Interval {
    /// The numbers from `low` to `high`.
    pub fn new(low: Num, high: Num) -> Interval {
        Interval { low: Some(low), high: Some(high) }
    }

    /// Both bounds, if there are both.
    pub fn ends(&self) -> Option<(&Num, &Num)> {
        self.low.as_ref().zip(self.high.as_ref())
    }

    fn each(&self, other: &Interval, low: fn(Num, Num) -> Num, high: fn(Num, Num) -> Num) -> Interval {
        let both = |a: &Option<Num>, b: &Option<Num>, combine: fn(Num, Num) -> Num| {
            Some(combine(a.clone()?, b.clone()?))
        };
        Interval { low: both(&self.low, &other.low, low), high: both(&self.high, &other.high, high) }
    }

    /// The sums of a number of each.
    pub fn plus(&self, other: &Interval) -> Interval {
        self.each(other, |a, b| a + b, |a, b| a + b)
    }

    /// The least interval around both.
    pub fn hull(&self, other: &Interval) -> Interval {
        self.each(other, Num::min, Num::max)
    }

    /// The multiples by a factor.
    pub fn scale(&self, factor: &Num) -> Interval {
        let [low, high] = [&self.low, &self.high].map(|end| end.as_ref().map(|end| end * factor));
        if factor.is_negative() { Interval { low: high, high: low } } else { Interval { low, high } }
    }

    /// An interval around the products of a number of each.
    pub fn times(&self, other: &Interval) -> Interval {
        other.ends().map_or_else(Interval::default, |(low, high)| self.scale(low).hull(&self.scale(high)))
    }

    /// An interval around the inverses of the numbers, or only of the integers. That of 0 is 0.
    fn inverses(&self, of_integers: bool) -> Interval {
        let invert =
            |end: &Option<Num>| end.as_ref().and_then(|end| Num::ONE.checked_div(end)).unwrap_or_default();
        let (low, high) = (self.low.as_ref(), self.high.as_ref());
        if low.is_some_and(Num::is_positive) || high.is_some_and(Num::is_negative) {
            return Interval::new(invert(&self.high), invert(&self.low));
        }
        let beyond = |end: Option<&Num>, unit| match end {
            Some(end) if *end == Num::ZERO => Some(Num::ZERO),
            _ => of_integers.then(|| Num::int(unit)),
        };
        Interval { low: beyond(low, -1), high: beyond(high, 1) }
    }

    fn meet(&self, other: &Interval) -> Interval {
        let high = [&self.high, &other.high].into_iter().flatten().min().cloned();
        Interval { low: self.low.clone().max(other.low.clone()), high }
    }
}

/// Bounds on terms, from the types of their variables and locals and from what is assumed.
#[derive(Clone, Debug, Default)]
pub struct Ranges {
    assumed: Vec<(Term, Interval)>,
    known: AHashMap<Term, Interval>,
}

impl Ranges {
    /// Bounds within the plain bounds that the conjuncts of a condition give.
    pub fn assuming(condition: Term) -> Ranges {
        Ranges { assumed: condition.conjuncts().filter_map(bound_in).collect(), known: AHashMap::new() }
    }

    /// An interval that holds every value of a numeric term.
    pub fn of(&mut self, term: Term) -> Interval {
        if let Some(known) = self.known.get(&term) {
            return known.clone();
        }
        let point = |value: &Num| Interval::new(value.clone(), value.clone());
        let plain = descend(|| match term.kind() {
            Kind::Number(value) => point(value),
            Kind::Var(..) | Kind::Next(..) | Kind::Local(_) => {
                let (low, high) = term.ty().bounds();
                Interval {
                    low: low.and_then(|low| self.of(low).low),
                    high: high.and_then(|high| self.of(high).high),
                }
            }
            Kind::Sum(constant, monomials) => {
                monomials.iter().fold(point(constant), |sum, (m, k)| sum.plus(&self.of(*m).scale(k)))
            }
            Kind::Product(factors) => {
                factors.iter().fold(point(&Num::ONE), |product, f| product.times(&self.of(*f)))
            }
            Kind::Ite(_, a, b) => self.of(*a).hull(&self.of(*b)),
            Kind::Inverse(a) => self.of(*a).inverses(a.ty().is_integer()),
            Kind::Floor(a) => {
                let Interval { low, high } = self.of(*a);
                Interval { low: low.map(|low| low.floor()), high: high.map(|high| high.floor()) }
            }
            _ => Interval::default(),
        });
        let assumed = self.assumed.iter().filter(|(subject, _)| *subject == term);
        let interval = assumed.fold(plain, |interval, (_, bounds)| interval.meet(bounds));
        self.known.insert(term, interval.clone());
        interval
    }

    /// False only if the condition holds nowhere within the bounds.
    pub fn may_hold(condition: Term) -> bool {
        Ranges::default().may_be(true, condition, &mut { EFFORT })
    }

    fn may_be(&mut self, wanted: bool, condition: Term, effort: &mut u32) -> bool {
        *effort = effort.saturating_sub(1);
        match (condition.kind(), wanted) {
            (Kind::Bool(value), _) => *value == wanted,
            _ if *effort == 0 => true,
            (Kind::Not(opposite), _) => self.may_be(!wanted, *opposite, effort),
            (Kind::Or(parts), true) | (Kind::And(parts), false) => {
                parts.iter().any(|part| self.may_be(wanted, *part, effort))
            }
            (Kind::And(parts), true) | (Kind::Or(parts), false) => {
                let mut narrower = Ranges { assumed: self.assumed.clone(), known: AHashMap::new() };
                let atoms = parts
                    .iter()
                    .take(EFFORT as usize)
                    .filter(|part| matches!(part.kind(), Kind::Compare(..) | Kind::Not(_)));
                narrower
                    .assumed
                    .extend(atoms.filter_map(|atom| bound_in(if wanted { *atom } else { !*atom })));
                parts.iter().all(|part| narrower.may_be(wanted, *part, effort))
            }
            (Kind::Compare(relation, polynomial), _) => {
                let Interval { low, high } = self.of(*polynomial);
                if low.as_ref().zip(high.as_ref()).is_some_and(|(low, high)| low > high) {
                    return false;
                }
                let lowest = low.map_or(std::cmp::Ordering::Less, |low| low.sign());
                let highest = high.map_or(std::cmp::Ordering::Greater, |high| high.sign());
                let signs = [-1, 0, 1].map(|sign: i32| sign.cmp(&0));
                signs
                    .into_iter()
                    .any(|sign| lowest <= sign && sign <= highest && relation.admits(sign) == wanted)
            }
            _ => true,
        }
    }
}

/// The bounds that an atom puts on its only monomial.
fn bound_in(atom: Term) -> Option<(Term, Interval)> {
    let Kind::Compare(relation, polynomial) = atom.kind() else { return None };
    let mut monomials = polynomial.monomials();
    let ((subject, k), None) = (monomials.next()?, monomials.next()) else { return None };
    let limit = Some(-polynomial.constant());
    let multiple = Interval { low: limit.clone().filter(|_| *relation == Relation::Equal), high: limit };
    Some((subject, multiple.scale(&(Num::ONE / k))))
}
