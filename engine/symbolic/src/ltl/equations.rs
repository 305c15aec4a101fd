//! An automaton as a formula of the guarded mu-calculus, evaluated on regions of the system alone.
//!
//! There is a variable for each state `q` of the automaton. With `g` the guard of an edge to `r`,
//!
//! ```text
//! Z[q]    =ν  Y[q, 0]
//! Y[q, k] =μ  ⋁ g ∧ Pre(Y[r, k])  ∨  ⋁ g ∧ Pre_k(Y[r, k + 1])        Y[q, marks] = Z[q]
//! X[q]    =μ  ⋁ g ∧ Pre(X[r])  ∨  Z[q]
//! ```
//!
//! where `Pre_k` is over the edges and steps that have mark `k`. The automaton accepts a run from `X[0]`.

use polytick_ir::Num;
use polytick_polyhedra::Constraint;
use polytick_temporal::{Automaton, Edge};

use super::backward::{Entering, entering};
use super::graph::{Graph, Mark, Sets, add, at_least, at_start, includes, map, pieces, simplified};
use crate::Failure;

/// The formula has a disjunct for each set of strongly fair transitions.
const MOST_STRONG_DUTIES: usize = 16;

/// A region for each state of the automaton.
type Values = Vec<Sets>;

struct Equations<'a> {
    system: &'a Graph<'a>,
    automaton: &'a Automaton,
}

/// Whether an automaton accepts a run of a system, given as its product with one that accepts all.
pub(super) fn accepts(system: &Graph, automaton: &Automaton) -> Result<bool, Failure> {
    let (equations, links) = (Equations { system, automaton }, 0..system.links.len());
    let strong =
        Vec::from_iter((0..system.cut.duties.len()).filter(|duty| system.cut.duties[*duty].is_strong));
    if strong.len() > MOST_STRONG_DUTIES {
        return Err(Failure::unsupported(format!("over {MOST_STRONG_DUTIES} transitions are strongly fair")));
    }
    let mut goal = vec![Sets::new(); automaton.states.len()];
    for choice in 0..1_usize << strong.len() {
        let chosen =
            |bit| strong.iter().enumerate().filter(move |(at, _)| choice >> at & 1 == bit).map(|it| *it.1);
        let marks = [system.marks(automaton.promises), chosen(1).map(Mark::Duty).collect()].concat();
        let is_allowed =
            |link: &usize| chosen(0).all(|duty| !system.nodes[system.links[*link].from].place.enables(duty));
        let cycling = equations.greatest(&entering(system, links.clone().filter(is_allowed)), &marks)?;
        for (all, more) in goal.iter_mut().zip(&cycling) {
            pieces(more).for_each(|(node, set)| _ = add(all, node, set));
        }
    }
    if let Some(sink) = automaton.sink {
        // The sink reads any letter, so the time step under way is finished in it.
        goal[sink] =
            system.hulls((0..system.nodes.len()).filter(|node| !system.nodes[*node].place.is_inside_tick()));
    }
    let accepted = equations.least(&entering(system, links), goal, &[], true)?;
    let is_accepted = |(node, initial): &(usize, _)| {
        accepted[0].get(node).is_some_and(|union| union.pieces().iter().any(|set| set.intersects(initial)))
    };
    Ok(system.initial.iter().any(is_accepted))
}

impl Equations<'_> {
    /// `Z`
    fn greatest(&self, steps: &Entering, marks: &[Mark]) -> Result<Values, Failure> {
        let system = self.system;
        let whole =
            |component: &Option<usize>| system.hulls((0..system.nodes.len()).filter(|_| component.is_some()));
        let mut values = Values::from_iter(self.automaton.accepting_component.iter().map(whole));
        let mut laps = system.laps(system.links.iter());
        loop {
            let mut next = values.clone();
            if let Some((stopwatch, lap)) = system.cut.stopwatch.zip(laps.next()) {
                let late = next.iter().map(|sets| map(sets, |set| set.meet(&[at_least(stopwatch, &lap)])));
                let waiting = self.least(steps, late.collect(), &[at_least(stopwatch, &Num::ZERO)], false)?;
                next = waiting.iter().map(|sets| at_start(sets, stopwatch)).collect();
            }
            for mark in marks {
                let marked = self.pre(steps, &next, Some(*mark), false)?;
                next = self.least(steps, marked, &[], false)?.iter().map(simplified).collect();
            }
            if next.iter().zip(&values).all(|(next, last)| includes(next, last)) {
                return Ok(values);
            }
            values = next;
        }
    }

    /// `X` for a stem, which may change the component of the automaton; otherwise `Y`.
    fn least(
        &self,
        steps: &Entering,
        goal: Values,
        within: &[Constraint],
        is_stem: bool,
    ) -> Result<Values, Failure> {
        let (mut values, mut fresh) = (goal.clone(), goal);
        while fresh.iter().any(|sets| !sets.is_empty()) {
            let earlier = self.pre(steps, &fresh, None, is_stem)?;
            for (state, sets) in earlier.iter().enumerate() {
                fresh[state].clear();
                for (node, set) in pieces(&map(sets, |set| set.meet(within))) {
                    if add(&mut values[state], node, set) {
                        add(&mut fresh[state], node, set);
                    }
                }
            }
        }
        Ok(values)
    }

    /// For each state, the disjunction of `g ∧ Pre(values[r])` over its edges.
    fn pre(
        &self,
        steps: &Entering,
        values: &Values,
        mark: Option<Mark>,
        is_stem: bool,
    ) -> Result<Values, Failure> {
        let (system, automaton) = (self.system, self.automaton);
        let mut result = vec![Sets::new(); values.len()];
        for (state, edges) in automaton.states.iter().enumerate() {
            let counts = |edge: &&Edge| {
                (is_stem || automaton.accepting_component[state] == automaton.accepting_component[edge.to])
                    && !matches!(mark, Some(Mark::Promise(promise)) if edge.postpones.contains(&promise))
            };
            for edge in edges.iter().filter(counts) {
                let holds = |node: usize| system.cut.admits(edge, &system.nodes[node].place);
                let may_reread =
                    is_stem && (system.cut.space.instance.timed || Some(edge.to) == automaton.sink);
                for (node, set) in pieces(&values[edge.to]) {
                    if may_reread && holds(node) {
                        add(&mut result[state], node, set);
                    }
                    let links = steps.get(&node).into_iter().flatten().map(|link| &system.links[*link]);
                    for link in
                        links.filter(|link| holds(link.from) && mark.is_none_or(|it| system.has(link, it)))
                    {
                        if let Some(set) = system.pre(link, set, mark == Some(Mark::Progress))? {
                            add(&mut result[state], link.from, &set);
                        }
                    }
                }
            }
        }
        Ok(result)
    }
}
