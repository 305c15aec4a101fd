//! The transition system of one property: initial states, a step relation and a goal.
//!
//! Variables that can influence neither the goal nor which steps are possible are sliced away. The
//! steps are joined in a balanced tree, where each half says that it keeps what only the other half
//! writes, so that frames cost the writes times a logarithm and not steps times variables.

use ahash::{AHashMap, AHashSet};
use polytick_ir::{Checked, Claim, Kind, Leaves, Property, Rewriter, Term};

use crate::steps::{Step, Steps, next};

/// Every run of the model is a path from `initial` along `step`.
pub(crate) struct Machine {
    /// What is left after slicing.
    pub(crate) variables: Vec<Term>,
    pub(crate) initial: Term,
    /// Over the variables, their next values and locals.
    pub(crate) step: Term,
    /// The ranges and the model's invariants, which `initial` and `step` establish.
    pub(crate) constraint: Term,
    /// Some run answers the property only if a path reaches this.
    pub(crate) goal: Term,
    /// The states that answer it, whether or not their time step can end.
    pub(crate) answering: Term,
    /// The disjuncts of `step`, without their frames.
    pub(crate) steps: Vec<Step>,
}

/// A condition on the state, said of the state after the step.
pub(crate) fn primed(condition: Term) -> Term {
    Rewriter::new(Leaves::VAR, |term| term.as_var().map(|_| next(term))).apply(condition)
}

/// The reverse of [`primed`].
pub(crate) fn unprimed(condition: Term) -> Term {
    Rewriter::new(Leaves::NEXT, current).apply(condition)
}

fn current(term: Term) -> Option<Term> {
    match term.kind() {
        Kind::Next(id, ty) => Some(Term::var(*id, *ty)),
        _ => None,
    }
}

impl Machine {
    /// None for a property that is not about reaching a state.
    pub(crate) fn new(shared: &Steps, property: &Property) -> Option<Machine> {
        let Steps { instance, time, .. } = shared;
        let (never, mut steps) = (Term::bool(false), shared.discrete.clone());
        let admissible = time.clauses.admissible;
        let valid = admissible & shared.invariants_defined();
        let (answering, faulty, failed, admissible) = match &property.claim {
            Claim::Always { condition, .. } => (condition.defined() & !condition.term, never, never, valid),
            Claim::Reachable(condition) => (condition.defined() & condition.term, never, never, valid),
            Claim::WellDefined => {
                steps.extend(shared.faults.iter().cloned());
                let asked = instance.properties.iter().filter_map(Property::condition);
                let timely = time.clauses.defined_at_the_start & time.clauses.defined_on_the_way;
                (!Term::all(asked.map(Checked::defined)), shared.failed | !timely, shared.failed, admissible)
            }
            Claim::DeadlockFree | Claim::TimelockFree | Claim::Temporal(_) => return None,
        };
        let seen = if answering.is_false() { never } else { time.seen };
        steps.extend(time.leg.clone().map(|leg| leg.setting(seen, time.inside & (seen | answering))));
        let goal = faulty | (!time.inside & (answering | seen));

        let cone = cone_of_influence(&steps, [goal, admissible]);
        steps.iter_mut().for_each(|step| step.updates.retain(|(variable, _)| cone.contains(variable)));
        let variables: Vec<_> =
            instance.variables.iter().map(|v| v.term).filter(|v| cone.contains(v)).collect();
        let constraint = Term::all(variables.iter().map(|v| v.within_type())) & (failed | admissible);
        let (any_step, written) = join(&steps);
        let step = any_step & keeps(variables.iter().filter(|v| !written.contains(v))) & primed(constraint);
        let initial = shared.start() & instance.initial.term & constraint;
        Some(Machine { variables, initial, step, constraint, goal, answering, steps })
    }

    /// The steps of a shortest path to the goal, which leaves no goal state.
    pub(crate) fn onward(&self) -> Term {
        self.constraint & !self.goal & self.step
    }
}

fn cone_of_influence(steps: &[Step], roots: [Term; 2]) -> AHashSet<Term> {
    let mut sources: AHashMap<Term, Vec<Term>> = AHashMap::new();
    for (variable, value) in steps.iter().flat_map(|step| &step.updates) {
        sources.entry(*variable).or_default().push(*value);
    }
    let mut cone = AHashSet::new();
    let mut open: Vec<_> = steps.iter().map(|step| step.condition).chain(roots).collect();
    while !open.is_empty() {
        Term::walk(std::mem::take(&mut open), Leaves::VAR.and(Leaves::NEXT), |term| {
            let variable = current(term).unwrap_or(term);
            if variable.as_var().is_some() && cone.insert(variable) {
                open.extend(sources.remove(&variable).into_iter().flatten().chain([variable.within_type()]));
            }
        });
    }
    cone
}

fn keeps<'a>(variables: impl Iterator<Item = &'a Term>) -> Term {
    Term::all(variables.map(|variable| next(*variable).equals(*variable)))
}

/// That one of the steps is taken, as far as the variables go that any of them writes; and those.
fn join(steps: &[Step]) -> (Term, AHashSet<Term>) {
    match steps {
        [] => (Term::bool(false), AHashSet::new()),
        [step] => (step.relation(), step.updates.iter().map(|(variable, _)| *variable).collect()),
        _ => {
            let (left, right) = steps.split_at(steps.len() / 2);
            let ((a, by_a), (b, by_b)) = (join(left), join(right));
            ((a & keeps(by_b.difference(&by_a))) | (b & keeps(by_a.difference(&by_b))), &by_a | &by_b)
        }
    }
}

impl Step {
    /// The condition and the updates, with nothing said of the other variables.
    pub(crate) fn relation(&self) -> Term {
        self.condition
            & Term::all(self.updates.iter().map(|(variable, value)| next(*variable).equals(*value)))
    }
}
