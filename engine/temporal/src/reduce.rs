//! Makes an automaton smaller: no dead ends, no promise that says nothing, no two states alike.

use indexmap::IndexSet;

use crate::{Automaton, Edge, components};

/// Of sorted lists.
pub(crate) fn is_subset<T: Ord>(small: &[T], large: &[T]) -> bool {
    small.len() <= large.len() && small.iter().all(|item| large.binary_search(item).is_ok())
}

pub(crate) fn reduced(mut states: Vec<Vec<Edge>>, sink: Option<usize>) -> Automaton {
    let (component, accepts) = analyse(&states);
    let mut is_useful = accepts.clone();
    let mut in_order = Vec::from_iter(0..states.len());
    in_order.sort_by_key(|state| component[*state]);
    for state in in_order {
        is_useful[component[state]] |= states[state].iter().any(|edge| is_useful[component[edge.to]]);
    }
    // A run stays in one component, so each can number its own promises from 0.
    let mut numbers = vec![IndexSet::new(); accepts.len()];
    for (state, edges) in states.iter_mut().enumerate() {
        let own = component[state];
        edges.retain(|edge| is_useful[component[edge.to]]);
        for edge in edges {
            edge.postpones = match (component[edge.to] == own, accepts[own]) {
                (true, true) => {
                    edge.postpones.iter().map(|promise| numbers[own].insert_full(*promise).0).collect()
                }
                (true, false) => vec![0],
                (false, _) => Vec::new(),
            };
            edge.postpones.sort_unstable();
        }
    }
    let (states, sink) = quotient(&states, sink);
    let (component, accepts) = analyse(&states);
    let accepting =
        |state: usize| (accepts[component[state]] && Some(state) != sink).then_some(component[state]);
    Automaton {
        promises: states
            .iter()
            .flatten()
            .filter_map(|edge| edge.postpones.last())
            .max()
            .map_or(0, |last| last + 1),
        accepting_component: (0..states.len()).map(accepting).collect(),
        states,
        sink,
    }
}

/// The component of each state, and for each component whether a run can stay in it and be accepted.
fn analyse(states: &[Vec<Edge>]) -> (Vec<usize>, Vec<bool>) {
    let successors: Vec<_> = states.iter().map(|edges| edges.iter().map(|edge| edge.to).collect()).collect();
    let component = components(&successors);
    let mut never_kept: Vec<Option<Vec<usize>>> = vec![None; states.len()];
    for (state, edges) in states.iter().enumerate() {
        for edge in edges.iter().filter(|edge| component[edge.to] == component[state]) {
            let promises = never_kept[component[state]].get_or_insert_with(|| edge.postpones.clone());
            promises.retain(|promise| edge.postpones.contains(promise));
        }
    }
    (component, never_kept.iter().map(|promises| promises.as_ref().is_some_and(Vec::is_empty)).collect())
}

/// Merges bisimilar states, and drops those that the first does not reach. The sink stays alone.
fn quotient(states: &[Vec<Edge>], sink: Option<usize>) -> (Vec<Vec<Edge>>, Option<usize>) {
    let mut class: Vec<_> = (0..states.len()).map(|state| usize::from(Some(state) == sink)).collect();
    let towards = |class: &[usize], state: usize| {
        simplest(states[state].iter().map(|edge| Edge { to: class[edge.to], ..edge.clone() }))
    };
    let mut count = 0;
    loop {
        let mut signatures = IndexSet::new();
        class = (0..states.len())
            .map(|state| signatures.insert_full((class[state], towards(&class, state))).0)
            .collect();
        if std::mem::replace(&mut count, signatures.len()) == count {
            break;
        }
    }
    let mut member = vec![0; count];
    class.iter().enumerate().for_each(|(state, class)| member[*class] = state);
    let (mut reached, mut merged) = (IndexSet::from([class[0]]), Vec::new());
    while let Some(&next) = reached.get_index(merged.len()) {
        let edges = towards(&class, member[next]).into_iter();
        merged.push(edges.map(|edge| Edge { to: reached.insert_full(edge.to).0, ..edge }).collect());
    }
    (merged, sink.and_then(|sink| reached.get_index_of(&class[sink])))
}

/// The edges without those that another makes needless, and without literals that decide nothing.
fn simplest(edges: impl Iterator<Item = Edge>) -> Vec<Edge> {
    let mut edges = Vec::from_iter(edges);
    edges.sort();
    edges.dedup();
    let mut kept = Vec::new();
    for alike in edges.chunk_by_mut(|a, b| a.to == b.to) {
        let covers =
            |a: &Edge, b: &Edge| is_subset(&a.guard, &b.guard) && is_subset(&a.postpones, &b.postpones);
        for position in 0..alike.len() {
            for literal in (0..alike[position].guard.len()).rev() {
                let mut opposite = alike[position].clone();
                opposite.guard[literal].1 ^= true;
                if alike.iter().any(|other| covers(other, &opposite)) {
                    alike[position].guard.remove(literal);
                }
            }
        }
        let is_needed = |edge: &&Edge| !alike.iter().any(|other| other != *edge && covers(other, edge));
        kept.extend(alike.iter().filter(is_needed).cloned());
    }
    kept.sort();
    kept.dedup();
    kept
}
