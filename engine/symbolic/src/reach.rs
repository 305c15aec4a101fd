//! Whole reachable sets, and the parameters under which a property fails.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::{Duration, Instant};

use polytick_ir::{Role, VarId};
use polytick_polyhedra::{Polyhedron, Union};
use polytick_search::Crew;

use crate::jumps::Branch;
use crate::search::{Effort, Observer, Precision, Search};
use crate::trail::Trail;
use crate::{Direction, Failure, Region, Space};

/// How long the forward and the backward search for parameters run before the other has a turn.
const TURN: Duration = Duration::from_millis(50);

/// A set of states that a search has reached.
#[derive(Clone, Debug)]
pub struct Reached {
    /// The states. Forward, those inside time steps are among them.
    pub region: Region,
    /// Why there may be more, if there may.
    pub incomplete: Option<Failure>,
    /// Whether a step from one of the states is ill defined.
    pub has_fault: bool,
    /// The work done.
    pub effort: Effort,
}

/// Gathers what a search does not store itself.
struct Gatherer<'a> {
    space: &'a Space<'a>,
    direction: Direction,
    found: Mutex<(Region, bool)>,
}

/// The parts of a set that a forward search has found that are states of a run.
fn on_runs(
    space: &Space,
    trail: &Trail,
    set: &Polyhedron,
    is_settled: bool,
) -> Result<Vec<Polyhedron>, Failure> {
    if is_settled { Ok(vec![set.clone()]) } else { space.finishable(&trail.mode, set) }
}

impl Observer for Gatherer<'_> {
    fn found(
        &self,
        trail: &Arc<Trail>,
        set: &Polyhedron,
        is_settled: bool,
    ) -> Result<ControlFlow<()>, Failure> {
        if (!is_settled || self.space.instance.positive_dwell) && self.direction == Direction::Forward {
            for part in on_runs(self.space, trail, set, is_settled)? {
                self.found
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .0
                    .insert(trail.mode.discrete.clone(), part);
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn fault(&self, _: &Arc<Trail>, _: &Arc<Branch>) -> Result<ControlFlow<()>, Failure> {
        self.found.lock().unwrap_or_else(PoisonError::into_inner).1 = true;
        Ok(ControlFlow::Continue(()))
    }
}

/// The states that any number of steps join to a region, exactly. Of a search that the budget ends,
/// only the effort is reported.
pub fn reach(space: &Space, from: &Region, direction: Direction, crew: &Crew) -> Result<Reached, Failure> {
    let mut search = Search::new(space, direction, Precision::Exact, space.admissible(from)?.sets(), crew);
    let gatherer = Gatherer { space, direction, found: Mutex::default() };
    let incomplete = search.run(&gatherer, crew, None).err();
    let (passing, has_fault) = gatherer.found.into_inner().unwrap_or_else(PoisonError::into_inner);
    // An operation that was cut short may have stored anything.
    let region = space.guarded(|| Ok(search.region().or(&passing))).unwrap_or_default();
    Ok(Reached { region, incomplete, has_fault, effort: search.effort() })
}

/// Collects values of the parameters, and prunes the sets that could only give the same again.
struct Collector<'a> {
    space: &'a Space<'a>,
    goal: usize,
    /// The initial states, for a backward search.
    initial: Option<&'a Region>,
    /// The dimensions that are not parameters.
    others: &'a [usize],
    /// A region in which every discrete variable but the parameters is 0.
    found: &'a RwLock<Region>,
    can_prune: bool,
}

impl Observer for Collector<'_> {
    fn found(
        &self,
        trail: &Arc<Trail>,
        set: &Polyhedron,
        is_settled: bool,
    ) -> Result<ControlFlow<()>, Failure> {
        let discrete = &trail.mode.discrete;
        let hits: Vec<Polyhedron> = match self.initial {
            Some(initial) if is_settled => initial
                .and(&Region::of([(discrete.clone(), Union::from(set.clone()))]))
                .sets()
                .map(|(_, hit)| hit)
                .collect(),
            Some(_) => Vec::new(),
            None => match &trail.mode.answers(self.space)?[self.goal][..] {
                [] => Vec::new(),
                cases => on_runs(self.space, trail, set, is_settled)?
                    .iter()
                    .flat_map(|part| cases.iter().filter_map(|case| part.meet(case)))
                    .collect(),
            },
        };
        let keep = |(variable, value): (&polytick_ir::Term, &polytick_ir::Num)| {
            if is_parameter(self.space, variable.as_var()) { value.clone() } else { Default::default() }
        };
        for hit in hits {
            let (key, values) = (
                self.space.slots.discrete.iter().zip(discrete.iter()).map(keep).collect(),
                hit.forget(self.others),
            );
            self.found.write().unwrap_or_else(PoisonError::into_inner).insert(key, values);
        }
        Ok(ControlFlow::Continue(()))
    }

    fn ignores(&self, set: &Polyhedron) -> bool {
        let known = self
            .found
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .parts()
            .next()
            .map(|(_, sets)| sets.clone());
        self.can_prune && known.is_some_and(|known| known.covers(&set.forget(self.others)))
    }
}

fn is_parameter(space: &Space, variable: Option<VarId>) -> bool {
    variable.is_some_and(|id| space.instance.variable(id).role == Role::Constant)
}

/// Exactly the values of the symbolic parameters for which some run refutes a property, or
/// witnesses a `reachable` query. The space must keep the parameters.
pub fn parameters_answering(space: &Space, goal: usize, crew: &Crew) -> Result<crate::Projection, Failure> {
    let parameters: Vec<_> =
        space.instance.declared().map(|(id, _)| id).filter(|id| is_parameter(space, Some(*id))).collect();
    let others: Vec<_> = (0..space.slots.dimensions.len())
        .filter(|at| !is_parameter(space, space.slots.dimensions[*at].as_var()))
        .collect();
    let (initial, found) = (space.initial()?, RwLock::default());
    let can_prune = parameters.iter().all(|id| space.is_dimension(*id));
    let collector = |initial| Collector { space, goal, initial, others: &others, found: &found, can_prune };
    let mut forward = Search::new(space, Direction::Forward, Precision::Exact, initial.sets(), crew);
    let mut backward = None;
    while !forward.run(&collector(None), crew, Some(Instant::now() + TURN))? {
        let start = || {
            space
                .guarded(|| space.about_to_answer(goal, polytick_ir::MAX_DOMAIN))
                .map(|seeds| Search::new(space, Direction::Backward, Precision::Exact, seeds, crew))
        };
        let Ok(search) = backward.get_or_insert_with(start) else { continue };
        match search.run(&collector(Some(&initial)), crew, Some(Instant::now() + TURN)) {
            Ok(true) => break,
            Ok(false) => {}
            Err(failure) => backward = Some(Err(failure)),
        }
    }
    space.project(&found.read().unwrap_or_else(PoisonError::into_inner), &parameters)
}
