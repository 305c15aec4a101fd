//! Dense time as one step: a leg of any positive duration.
//!
//! A time step of the model is a chain of legs, as it is for the interpreter. Where flows are linear
//! a leg bounds displacements, and so multiplies nothing by an unknown rate. Polynomial flows go
//! through their solution; what cannot be said of every instant without a quantifier is said of some,
//! which admits more runs and so is sound for proofs.

use polytick_certificate::{Clauses, leg, moving};
use polytick_ir::{
    Instance, InstanceError, Kind, Leaves, Local, Motion, Num, Rewriter, Term, Type, throughout,
};

use crate::steps::{Cause, Step, flag, fresh, is_quantified, next};

/// How time passes in an instance. A flag that is not needed is `false`.
pub(crate) struct Time {
    pub(crate) clauses: Clauses,
    /// None in an untimed model.
    pub(crate) leg: Option<Step>,
    /// Time must pass before the next discrete step.
    pub(crate) dwelling: Term,
    /// A time step has begun and not ended, so the state counts only if it can end.
    pub(crate) inside: Term,
    /// The time step has passed a state that answers the property.
    pub(crate) seen: Term,
}

pub(crate) fn encode(instance: &mut Instance) -> Result<Time, InstanceError> {
    let clauses = Clauses::of(instance);
    if clauses.defined_at_the_start.mentions(Leaves::ELAPSED) {
        let message = "whether a time step is defined depends on its length";
        return Err(InstanceError::unsupported(Default::default(), message));
    }
    let has_phases = instance.timed && clauses.has_tick_conditions() && !instance.judges_duration();
    let must_dwell = instance.positive_dwell;
    let dwelling = flag(instance, "time must pass", must_dwell, true);
    let inside = flag(instance, "inside a time step", has_phases, false);
    let seen = flag(instance, "answered inside the time step", has_phases, false);
    if !instance.timed {
        return Ok(Time { clauses, leg: None, dwelling, inside, seen });
    }
    let (motion, moving, duration) = (Motion::of(instance)?, moving(instance), fresh(instance, Type::real()));
    let free: Vec<_> = motion.free.iter().map(|free| instance.variable(free.variable).term).collect();
    let anywhere = Clauses { from: Term::bool(true), to: Term::bool(true), ..clauses };
    let (passage, rates) = match leg(instance, &anywhere, &moving, duration) {
        Ok(straight) => (straight, free.iter().map(|x| (next(*x) - *x) / duration).collect()),
        Err(_) => {
            let rates: Vec<_> = free.iter().map(|_| fresh(instance, Type::real())).collect();
            let chosen = |term: Term| match term.kind() {
                Kind::Rate(x) => {
                    Some(free.iter().position(|own| own == x).map_or(Term::int(0), |at| rates[at]))
                }
                _ => None,
            };
            let curve = curved(instance, &motion, &clauses, &moving, duration);
            (Rewriter::new(Leaves::RATE, chosen).apply(curve), rates)
        }
    };
    let ends = if has_phases { !next(inside) } else { Term::bool(true) };
    let may_end = Rewriter::new(Leaves::VAR, |x| moving.contains(&x).then(|| next(x))).apply(clauses.to);
    let places = free.iter().map(|x| instance.variable(x.as_var()?).place.clone());
    let rates = places.zip(rates).filter_map(|(place, rate)| Some((place?, rate))).collect();
    let step = Step {
        condition: (inside | clauses.from.substitute(Term::elapsed(), duration))
            & passage
            & ends.implies(may_end),
        updates: moving.iter().map(|x| (*x, next(*x))).collect(),
        cause: Cause::Tick { duration, rates, ends },
    };
    let leg = Some(step.setting(dwelling, Term::bool(false)).setting(inside, !ends));
    Ok(Time { clauses, leg, dwelling, inside, seen })
}

/// A leg along the solution of the flows, over their free [`Term::rate`]s.
fn curved(instance: &Instance, motion: &Motion, clauses: &Clauses, moving: &[Term], duration: Term) -> Term {
    let (zero, halfway) = (Term::int(0), duration.scale(Num::ratio(1, 2)));
    let instant = Local { id: instance.local_count, ty: Type::number(false, Some(zero), Some(duration)) };
    let all_along = clauses.admissible.conjuncts().map(|invariant| {
        let exact = throughout(motion.after(invariant, Term::elapsed()), instant);
        if is_quantified([exact]) { motion.after(invariant, halfway) } else { exact }
    });
    let arrives = moving.iter().map(|x| next(*x).equals(motion.after(*x, duration)));
    let calm = clauses.calm & motion.after(clauses.calm, halfway);
    duration.gt(zero) & motion.allowed & calm & Term::all(all_along) & Term::all(arrives)
}
