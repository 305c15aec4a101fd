//! Which sort is the state, and which operators start, change and observe it. Only sorts and the
//! shapes of equations decide this, never names.

use ahash::{AHashMap, AHashSet};
use polytick_ir::Span;

use super::spec::{Equation, Expr, Module, OpId, SortId};
use crate::Outcome;
use crate::diagnostics::fail;

/// The parts of an observational transition system.
#[derive(Clone, Debug)]
pub struct Roles {
    /// The sort of states.
    pub state: SortId,
    /// The initial state.
    pub init: OpId,
    /// What builds a state from a state, the passing of time included.
    pub transitions: Vec<OpId>,
    /// What equations define across transitions. Derived observers are not among them.
    pub observers: Vec<OpId>,
}

impl Roles {
    pub(super) fn of(module: &Module) -> Outcome<Roles> {
        let state = state_sort(module)?;
        let observed: Vec<_> = observations(module, state).collect();
        let is_step = |subject: &OpId| module.position_of(*subject, state).is_some();
        let is_observer = |op: &OpId| {
            let is_bare = module.operator(*op).ranks.iter().any(|rank| rank.behavioural)
                && module.equations.iter().all(|equation| equation.head() != Some(*op));
            module.position_of(*op, state).is_some()
                && !module.yields(*op, state)
                && (is_bare || observed.iter().any(|(own, subject)| own == op && is_step(subject)))
        };
        let mut observers: Vec<_> = module.operator_ids().filter(is_observer).collect();
        let init = initial_state(module, state, &observed)?;
        // One that has a first value and nothing else is an observer that lacks its equations.
        let is_derived = |op: OpId| {
            let on_any_state = |equation: &Equation| {
                let subject = module.position_of(op, state).map(|at| &equation.left.operands()[at]);
                subject.is_some_and(|subject| subject.head().is_none())
            };
            module.equations.iter().filter(|equation| equation.head() == Some(op)).any(on_any_state)
        };
        observers
            .extend(observed.iter().filter(|(op, at)| *at == init && !is_derived(*op)).map(|(op, _)| op));
        observers.sort();
        observers.dedup();

        let mut transitions = Vec::new();
        for op in module.operator_ids().filter(|op| module.yields(*op, state) && module.arity(*op) > 0) {
            let is_observed = observed.iter().any(|(_, subject)| *subject == op);
            let is_abbreviation =
                |equation: &Equation| equation.head() == Some(op) && equation.condition.is_none();
            if !is_observed && module.equations.iter().any(is_abbreviation) {
                continue;
            }
            if module.position_of(op, state).is_none() {
                let name = &module.operator(op).name;
                return fail(
                    module.declaration(op),
                    format!("`{name}` builds a state, but not from exactly one state"),
                );
            }
            transitions.push(op);
        }
        Ok(Roles { state, init, transitions, observers })
    }

    /// Whether an equation speaks of a state constant of a proof, such as `s` or `s'`.
    pub(super) fn is_scaffolding(&self, module: &Module, equation: &Equation) -> bool {
        equation
            .sides()
            .flat_map(Expr::subterms)
            .filter_map(Expr::head)
            .any(|op| self.is_stand_in(module, op))
    }

    pub(super) fn is_stand_in(&self, module: &Module, op: OpId) -> bool {
        op != self.init && module.arity(op) == 0 && module.yields(op, self.state)
    }

    /// The sorts that an operator takes beside the state.
    pub(super) fn indices(&self, module: &Module, op: OpId) -> Vec<SortId> {
        module.arguments(op).iter().copied().filter(|sort| !module.connected(*sort, self.state)).collect()
    }
}

/// For each equation `o(…, t(…), …) = …` in which `t` gives a state and `o` does not: `o` and `t`.
fn observations(module: &Module, state: SortId) -> impl Iterator<Item = (OpId, OpId)> {
    module.equations.iter().filter(|equation| !equation.inert).filter_map(move |equation| {
        let observer = equation.head().filter(|op| !module.yields(*op, state))?;
        let subject = &equation.left.operands()[module.position_of(observer, state)?];
        Some((observer, subject.head()?))
    })
}

/// A list is built and observed much as a state is, but then the state yields it or takes it.
fn state_sort(module: &Module) -> Outcome<SortId> {
    let kinds =
        (0..).map(SortId).zip(&module.sorts).filter(|(id, sort)| sort.kind == *id && sort.builtin.is_none());
    let is_stepped = |kind: &SortId| {
        observations(module, *kind).any(|(_, step)| module.position_of(step, *kind).is_some())
    };
    let is_hidden = |kind: SortId| module.sorts.iter().any(|sort| sort.kind == kind && sort.hidden);
    let candidates: Vec<_> = kinds.map(|(id, _)| id).filter(is_stepped).collect();
    let is_data_of = |data: SortId, state: SortId| {
        let holds = |(observer, step): (OpId, OpId)| {
            module.yields(observer, data)
                || module.arguments(step).iter().any(|sort| module.connected(*sort, data))
        };
        data != state && observations(module, state).any(holds)
    };
    let merit = |kind: &SortId| (is_hidden(*kind), !candidates.iter().any(|other| is_data_of(*kind, *other)));
    match candidates.iter().copied().max_by_key(merit) {
        Some(state) => Ok(state),
        None => fail(
            Span::default(),
            "there is no transition system: no equation gives the value of an observer after a transition",
        ),
    }
}

/// The state constant that the most observers are defined on.
fn initial_state(module: &Module, state: SortId, observed: &[(OpId, OpId)]) -> Outcome<OpId> {
    let mut covered: AHashMap<OpId, AHashSet<OpId>> = AHashMap::new();
    for (observer, subject) in observed {
        covered.entry(*subject).or_default().insert(*observer);
    }
    let merit = |op: &OpId| {
        (
            module.operator(*op).ranks.iter().any(|rank| rank.constructor),
            covered.get(op).map_or(0, |all| all.len()),
        )
    };
    let mut constants: Vec<_> =
        module.operator_ids().filter(|op| module.arity(*op) == 0 && module.yields(*op, state)).collect();
    constants.sort_by_key(|op| std::cmp::Reverse(merit(op)));
    let name = |op: OpId| &module.operator(op).name;
    match constants[..] {
        [] => fail(
            module.sort(state).span,
            format!("no constant of sort `{}` is the initial state", module.sort(state).name),
        ),
        [first, second, ..] if merit(&first) == merit(&second) || merit(&second).0 => fail(
            module.declaration(second),
            format!(
                "both `{}` and `{}` could be the initial state; there must be one",
                name(first),
                name(second)
            ),
        ),
        [first, ..] => Ok(first),
    }
}
