//! The passing of time as formulas without quantifiers.
//!
//! A time step is a chain of straight legs. A leg is stated by its duration and its two ends, and
//! a bound on a rate becomes one on the displacement, so nothing is multiplied by an unknown rate.

use ahash::{AHashMap, AHashSet};
use polytick_ir::{
    Checked, Dynamics, Instance, Kind, Law, Leaves, Num, Remark, Rewriter, Role, Term, descend, in_powers_of,
};

use crate::refusal;
use crate::shape::Shape;

/// The clauses of all processes. One that has no value forbids nothing, so that its fault is reached.
#[derive(Clone, Copy, Debug)]
pub struct Clauses {
    /// The invariants hold.
    pub admissible: Term,
    /// Nothing is urgent.
    pub calm: Term,
    /// A time step may start.
    pub from: Term,
    /// A time step may end.
    pub to: Term,
    /// The clauses that are evaluated along a time step have values.
    pub defined_on_the_way: Term,
    /// So do those that are evaluated at its start.
    pub defined_at_the_start: Term,
}

impl Clauses {
    /// Those of an instance, each holding trivially where it is not in force.
    pub fn of(instance: &Instance) -> Clauses {
        let all = |kind: fn(&Dynamics) -> Vec<Checked>| {
            let clauses = instance.clauses(kind);
            let holds = Term::all(clauses.iter().map(|clause| clause.defined().implies(clause.term)));
            (holds, Term::all(clauses.iter().map(Checked::defined)))
        };
        let (admissible, invariants_defined) = all(|dynamics| dynamics.invariants.clone());
        let (calm, urgency_defined) = all(|dynamics| {
            dynamics.urgency.iter().map(|clause| Checked { term: !clause.term, ..clause.clone() }).collect()
        });
        let (from, from_defined) = all(|dynamics| dynamics.tick_from.clone());
        let (to, to_defined) = all(|dynamics| dynamics.tick_to.clone());
        let (_, flows_defined) = all(|dynamics| {
            let values = dynamics.flows.iter().flat_map(|flow| match &flow.law {
                Law::Rate { low, high, .. } => vec![low, high],
                Law::Evolution { value, .. } => vec![value],
                Law::Constraint(_) => Vec::new(),
            });
            values.map(|value| Checked { term: Term::bool(true), checks: value.checks.clone() }).collect()
        });
        Clauses {
            admissible,
            calm,
            from,
            to,
            defined_on_the_way: invariants_defined & urgency_defined & to_defined,
            defined_at_the_start: from_defined & flows_defined,
        }
    }

    /// Whether a time step cannot start or end just anywhere.
    pub fn has_tick_conditions(&self) -> bool {
        !(self.from & self.to).is_true()
    }
}

/// The variables that time can change.
pub fn moving(instance: &Instance) -> Vec<Term> {
    let laws = instance.all_dynamics().flat_map(|(_, dynamics)| &dynamics.flows).map(|flow| &flow.law);
    let named: AHashSet<_> = laws.filter_map(place_of).collect();
    let variables = instance.variables.iter();
    variables.filter(|v| v.role == Role::Analog || named.contains(&v.term)).map(|v| v.term).collect()
}

fn place_of(law: &Law) -> Option<Term> {
    match law {
        Law::Rate { place, .. } | Law::Evolution { place, .. } => Some(*place),
        Law::Constraint(_) => None,
    }
}

/// The value of a moving variable at the end of a leg.
pub(crate) fn end_of(variable: Term) -> Term {
    Term::next(variable.as_var().expect("only variables move"), variable.ty())
}

/// A leg from the variables to their [`Term::next`], where the model's invariants hold at both ends.
///
/// Where time passes within a convex set, every chain of legs has the ends of one leg. Elsewhere the
/// formula is for the legs that cross no boundary of a clause, which the midpoint then speaks for;
/// every leg is a finite chain of those, but a tick condition would have to see the whole chain.
pub fn leg(instance: &Instance, clauses: &Clauses, moving: &[Term], duration: Term) -> Result<Term, Remark> {
    let mut shape = Shape::new(moving.iter().copied());
    let laws = rate_laws(instance, moving, &mut shape)?;
    let is_moving: AHashSet<_> = moving.iter().copied().collect();
    let at = |point: fn(Term) -> Term| {
        let is_moving = &is_moving;
        Rewriter::new(Leaves::VAR, move |term| is_moving.contains(&term).then(|| point(term)))
    };
    let (mut end, mut middle) = (at(end_of), at(|x| (x + end_of(x)).scale(Num::ratio(1, 2))));
    let has_convex_rates = Shape::new(moving.iter().map(|x| x.rate())).convex_closure(laws, true).is_some();
    let passage = clauses.admissible & clauses.calm;
    let convex = shape.convex_closure(clauses.admissible, true).and(shape.convex_closure(clauses.calm, true));
    let on_the_way = match convex {
        _ if clauses.has_tick_conditions() && !(convex.is_some() && has_convex_rates) => {
            return Err(refusal(
                "the model has a tick condition, and its invariants, urgency or rates are not plainly convex",
            ));
        }
        // Time may run up to an urgent point.
        Some(almost_calm) => end.apply(almost_calm),
        None => {
            let zero = Term::int(0);
            let crosses = |(a, b): (Term, Term)| (a.lt(zero) & b.gt(zero)) | (a.gt(zero) & b.lt(zero));
            let ends = shape.boundaries(passage).into_iter().map(|boundary| (boundary, end.apply(boundary)));
            !Term::any(ends.map(crosses)) & middle.apply(passage)
        }
    };
    let displacement = Displacement { is_moving: &is_moving, duration, done: AHashMap::new() }.of(laws)?;
    Ok(duration.gt(Term::int(0)) & displacement & clauses.calm & on_the_way)
}

/// All flows as one condition on rates. A variable that is not analog rests unless a flow names it.
fn rate_laws(instance: &Instance, moving: &[Term], shape: &mut Shape) -> Result<Term, Remark> {
    let (mut laws, mut named) = (Vec::new(), AHashMap::<Term, Vec<Term>>::new());
    let mut without_rates =
        Rewriter::new(Leaves::RATE, |term| matches!(term.kind(), Kind::Rate(_)).then(Term::elapsed));
    for (active, dynamics) in instance.all_dynamics() {
        for flow in &dynamics.flows {
            let refuse = |why: &str| Err(Remark::new(flow.span, why));
            let (law, bounds) = match &flow.law {
                Law::Constraint(law) => {
                    (*law, law.conjuncts().map(|part| without_rates.apply(part)).collect())
                }
                Law::Rate { place, low, high } => {
                    (low.term.le(place.rate()) & place.rate().le(high.term), vec![low.term, high.term])
                }
                Law::Evolution { place, value } => match in_powers_of(Term::elapsed(), value.term).as_deref()
                {
                    Some([start]) if start == place => (place.rate().equals(Term::int(0)), Vec::new()),
                    Some([start, slope]) if start == place => (place.rate().equals(*slope), vec![*slope]),
                    _ => return refuse("a flow is not linear in time"),
                },
            };
            if bounds.into_iter().any(|bound| shape.varies(bound)) {
                return refuse("a rate depends on a variable that moves");
            }
            laws.push(active.implies(law));
            place_of(&flow.law).into_iter().for_each(|place| named.entry(place).or_default().push(active));
        }
    }
    let is_analog = |x: &Term| x.as_var().is_some_and(|id| instance.variable(id).role == Role::Analog);
    let rests = |x: &Term| Term::any(named.remove(x).unwrap_or_default()) | x.rate().equals(Term::int(0));
    Ok(Term::all(laws.into_iter().chain(moving.iter().filter(|x| !is_analog(x)).map(rests))))
}

/// Multiplies both sides of each comparison of rates by the positive duration.
struct Displacement<'a> {
    is_moving: &'a AHashSet<Term>,
    duration: Term,
    done: AHashMap<Term, Term>,
}

impl Displacement<'_> {
    /// A condition that says the same, or a number times the duration.
    fn of(&mut self, term: Term) -> Result<Term, Remark> {
        if term.ty().is_bool() && !term.mentions(Leaves::RATE) {
            return Ok(term);
        }
        if let Some(known) = self.done.get(&term) {
            return Ok(*known);
        }
        let result = descend(|| self.convert(term))?;
        self.done.insert(term, result);
        Ok(result)
    }

    fn convert(&mut self, term: Term) -> Result<Term, Remark> {
        let has_rate = |part: &Term| part.mentions(Leaves::RATE);
        match term.kind() {
            Kind::Rate(x) => Ok(if self.is_moving.contains(x) { end_of(*x) - *x } else { Term::int(0) }),
            Kind::Sum(constant, monomials) => {
                let parts = monomials.iter().map(|(monomial, k)| Ok(self.of(*monomial)?.scale(k.clone())));
                Ok(parts.sum::<Result<Term, Remark>>()? + self.duration.scale(constant.clone()))
            }
            Kind::Product(factors) if factors.iter().copied().filter(has_rate).count() == 1 => {
                factors.iter().try_fold(Term::int(1), |product, factor| {
                    Ok(product * if has_rate(factor) { self.of(*factor)? } else { *factor })
                })
            }
            kind if term.ty().is_bool() || matches!(kind, Kind::Ite(..)) => {
                let mut failure = None;
                let converted = term.map_children(&mut |child| {
                    self.of(child).unwrap_or_else(|why| {
                        failure = Some(why);
                        child
                    })
                });
                failure.map_or(Ok(converted), Err)
            }
            _ if has_rate(&term) => Err(refusal("a flow is not linear in its rates")),
            _ => Ok(term * self.duration),
        }
    }
}
