//! Reachable states of small instances, which refute most wrong candidates at once.

use ahash::AHashSet;
use polytick_explicit::{Sampler, StepSize};
use polytick_ir::{Action, Evaluator, Interpreter, Local, Num, State, System, Term, Value};
use polytick_search::Budget;

const WALKS: usize = 6;
const WALK_LENGTH: usize = 60;

/// Once the budget has run out, they satisfy nothing and have no rows.
pub(crate) struct Samples {
    pub(crate) states: Vec<State>,
    seen: AHashSet<Vec<Value>>,
    budget: Budget,
}

impl Samples {
    /// Seeded random walks through each instance, at several steps.
    pub(crate) fn of(instances: &[System], budget: &Budget) -> Samples {
        let mut samples = Samples { states: Vec::new(), seen: AHashSet::new(), budget: budget.clone() };
        let mut random = fastrand::Rng::with_seed(0);
        for system in instances {
            for step in [StepSize::Fixed(Num::ONE), StepSize::Max, StepSize::Fixed(Num::ratio(1, 2))] {
                let Ok(mut sampler) = Sampler::new(system, &step, budget) else { continue };
                let initial = sampler.initial_states().unwrap_or_default();
                for walk in 0..WALKS {
                    let mut state = random.choice(&initial).cloned();
                    for _ in 0..WALK_LENGTH {
                        let Some(here) = state.take().filter(|_| budget.check().is_ok()) else { break };
                        let actions = sampler.actions(&here).unwrap_or_default();
                        let (ticks, firings): (Vec<_>, Vec<_>) =
                            actions.iter().partition(|action| matches!(action, Action::Tick(_)));
                        // Some walks mostly wait, and some mostly act.
                        let waits =
                            firings.is_empty() || (!ticks.is_empty() && random.usize(..WALKS + 2) <= walk);
                        state = random
                            .choice(if waits { ticks } else { firings })
                            .and_then(|action| Interpreter::new(system).step(&here, action).ok());
                        samples.add(here);
                    }
                }
            }
        }
        samples
    }

    pub(crate) fn add(&mut self, state: State) {
        if self.seen.insert(state.values.clone()) {
            self.states.push(state);
        }
    }

    pub(crate) fn satisfy(&self, condition: Term) -> bool {
        self.states
            .iter()
            .all(|state| self.budget.check().is_ok() && Evaluator::of(state).holds(condition) == Ok(true))
    }

    /// Calls `visit` for each state from position `first` on, and each value of the locals in it.
    pub(crate) fn for_each_row(&self, first: usize, locals: &[Local], visit: &mut dyn FnMut(&mut Evaluator)) {
        self.states[first..].iter().for_each(|state| self.bind(&mut Evaluator::of(state), locals, visit));
    }

    fn bind(&self, evaluator: &mut Evaluator, locals: &[Local], visit: &mut dyn FnMut(&mut Evaluator)) {
        if self.budget.check().is_err() {
            return;
        }
        let Some((local, rest)) = locals.split_first() else { return visit(evaluator) };
        for value in evaluator.domain(local.ty).unwrap_or_default() {
            evaluator.with([(*local, value)], |inner| self.bind(inner, rest, visit));
        }
    }
}
