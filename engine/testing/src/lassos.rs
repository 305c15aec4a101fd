//! LTL on an untimed system with nothing but the reference interpreter, an automaton and a plain fixpoint.

use std::collections::{BTreeSet, HashMap};

use polytick_ir::{Action, Evaluator, Fairness, Interpreter, Num, Property, System};
use polytick_temporal::{Task, Time};

use crate::reference::initial_states;

/// A component, a member of its family and a transition.
type Duty = (usize, Option<Num>, usize);

struct Step {
    from: usize,
    to: usize,
    postpones: Vec<usize>,
    takes: BTreeSet<Duty>,
}

/// Whether every fair run satisfies a formula; `None` if there is no initial state, a step has a fault, or
/// the product has more than `limit` nodes.
pub fn satisfies(system: &System, property: &Property, limit: usize) -> Option<bool> {
    let Task { atoms, automaton, .. } = Task::new(system, property, Time::Sampled, &|| true).ok()?;
    let interpreter = Interpreter::new(system);
    let fairness = |duty: &Duty| system.components[duty.0].transitions[duty.2].fairness;
    let mut nodes = Vec::from_iter(initial_states(system).into_iter().map(|state| (state, 0)));
    let mut numbers: HashMap<_, _> =
        nodes.iter().enumerate().map(|(number, (state, _))| ((state.values.clone(), 0), number)).collect();
    let (mut steps, mut enabled) = (Vec::new(), Vec::<BTreeSet<Duty>>::new());
    while let Some((state, reader)) = nodes.get(enabled.len()).cloned() {
        let mut successors = Vec::new();
        for firing in interpreter.firings(&state).ok()?.found {
            let takes = firing.moves.iter().map(|one| (one.component, one.member.clone(), one.transition));
            let takes = BTreeSet::from_iter(takes.filter(|duty| fairness(duty) != Fairness::None));
            match interpreter.step(&state, &Action::Fire(firing)) {
                Ok(next) => successors.push((next, takes)),
                Err(polytick_ir::Refusal::Disabled(_)) => {}
                Err(_) => return None,
            }
        }
        successors.extend(successors.is_empty().then(|| (state.clone(), BTreeSet::new())));
        let truth = |atom: usize| Evaluator::of(&state).holds(atoms[atom]) == Ok(true);
        for edge in automaton.states[reader].iter().filter(|edge| edge.admits(truth)) {
            for (next, takes) in successors.iter().cloned() {
                let to = *numbers.entry((next.values.clone(), edge.to)).or_insert_with(|| {
                    nodes.push((next, edge.to));
                    nodes.len() - 1
                });
                steps.push(Step { from: enabled.len(), to, postpones: edge.postpones.clone(), takes });
            }
        }
        enabled.push(successors.into_iter().flat_map(|(_, takes)| takes).collect());
        (nodes.len() <= limit).then_some(())?;
    }
    // Emerson and Lei: drop each step after which something that is owed can no longer happen.
    let duties = BTreeSet::from_iter(enabled.iter().flatten());
    loop {
        let before = steps.len();
        let mut leads_on = vec![false; nodes.len()];
        steps.iter().for_each(|step| leads_on[step.from] = true);
        steps.retain(|step| leads_on[step.to]);
        for promise in 0..automaton.promises {
            let can = reaching(&steps, nodes.len(), |step| !step.postpones.contains(&promise));
            steps.retain(|step| can[step.to]);
        }
        for &duty in &duties {
            let is_weak = fairness(duty) == Fairness::Weak;
            let is_off = |step: &Step| !enabled[step.from].contains(duty);
            let can =
                reaching(&steps, nodes.len(), |step| step.takes.contains(duty) || (is_weak && is_off(step)));
            steps.retain(|step| can[step.to] || (!is_weak && is_off(step)));
        }
        if steps.len() == before {
            return (!nodes.is_empty()).then_some(steps.is_empty());
        }
    }
}

/// For each node, whether the steps lead from it to a wanted one.
fn reaching(steps: &[Step], nodes: usize, is_wanted: impl Fn(&Step) -> bool) -> Vec<bool> {
    let mut can = vec![false; nodes];
    steps.iter().filter(|step| is_wanted(step)).for_each(|step| can[step.from] = true);
    let mut grew = true;
    while std::mem::take(&mut grew) {
        for step in steps.iter().rev() {
            grew |= can[step.to] && !std::mem::replace(&mut can[step.from], true);
        }
    }
    can
}
