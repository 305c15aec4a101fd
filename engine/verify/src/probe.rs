//! Single runs that regions find, for others to print or to start from.

use polytick_ir::{Claim, Property, Remark, Span, System, Term, Trace, start_from};
use polytick_search::{Budget, Crew};
use polytick_symbolic::{Answer, Failure, Job, Keep, Space, decide};

/// A grid over more free reals than this takes too long to list.
const MOST_FREE_REALS: usize = 6;

/// The question whether a condition is reachable.
pub(crate) fn query(condition: Term) -> Property {
    Property { name: "target".into(), claim: Claim::Reachable(condition.into()), span: Span::default() }
}

/// A replayed run that ends where a condition holds. To have none is a failure.
pub(crate) fn run_into(system: System, target: Term, crew: &Crew, budget: &Budget) -> Result<Trace, Failure> {
    let system = System { properties: vec![query(target)], ..system };
    let space = Space::new(&system, &Keep::Needed(Vec::new()), budget)?;
    let job = Job { crew, insist_on_well_defined: false, certify: false };
    match decide(&space, &job, &mut |_, _| {})?.answers.pop() {
        Some(Answer::Reached(trace)) => Ok(*trace),
        Some(Answer::Open(why)) => Err(Failure::Unsupported(why)),
        _ => Err(Failure::Unsupported(Remark::new(Span::default(), "no run leads into the region"))),
    }
}

/// The system with just one of its initial states, if it has too many to sample and regions find one.
pub fn single_start(system: &System, budget: &Budget) -> Option<System> {
    let mut free =
        system.variables.iter().filter(|v| v.initial.is_none() && v.ty.is_numeric() && !v.ty.is_integer());
    free.nth(MOST_FREE_REALS)?;
    let run = run_into(system.clone(), Term::bool(true), &Crew::new(1), budget).ok()?;
    Some(start_from(system, &run.initial))
}
