//! Safety and reachability games, by the controllable predecessor.
//!
//! The controller waits or takes a controllable transition. The environment chooses the rates, may take
//! any other transition at any instant, and wins ties. It must take one only where time cannot go on.

use std::sync::Arc;

use polytick_ir::{Edge, Term};
use polytick_polyhedra::{Affine, Constraint, Union};

use crate::flow::Reached;
use crate::jumps::Branch;
use crate::{Direction, Failure, Region, Space};

/// What the controller wants, as a condition over the instance.
#[derive(Clone, Copy, Debug)]
pub enum Objective {
    /// That it always holds.
    Keep(Term),
    /// That it comes to hold.
    Attain(Term),
}

/// Where the controller wins, and how.
pub struct Solution<'a> {
    /// The winning states.
    pub winning: Region,
    /// To keep a condition, take any of these where it applies, and one at the latest before time would
    /// leave the winning states. To attain it, take one as soon as it applies.
    pub strategy: Vec<Rule<'a>>,
}

/// A controllable transition, and where to take it.
pub struct Rule<'a> {
    /// The transition, with its arguments.
    pub edge: &'a Edge,
    /// Where it applies.
    pub region: Region,
}

/// Solves a game within a universe.
pub fn solve_game<'a>(
    space: &'a Space,
    universe: &'a Region,
    objective: Objective,
) -> Result<Solution<'a>, Failure> {
    let has_tick_conditions =
        |dynamics: &polytick_ir::Dynamics| !(dynamics.tick_from.is_empty() && dynamics.tick_to.is_empty());
    if space.instance.all_dynamics().any(|(_, dynamics)| has_tick_conditions(dynamics)) {
        return Err(Failure::unsupported(
            "a game needs invariants or urgency in place of `tick from` and `tick to`",
        ));
    }
    let game = Game { space, universe };
    let rule = |edge| Rule { edge, region: Region::default() };
    let mut strategy: Vec<_> =
        space.instance.edges().filter(|edge| game.is_controllable(edge)).map(rule).collect();
    let winning = space.guarded(|| match objective {
        Objective::Keep(condition) => game.keep(space.restrict(universe, condition)?, &mut strategy),
        Objective::Attain(condition) => game.attain(space.restrict(universe, condition)?, &mut strategy),
    })?;
    strategy.retain(|rule| !rule.region.is_empty());
    Ok(Solution { winning, strategy })
}

struct Game<'a> {
    space: &'a Space<'a>,
    universe: &'a Region,
}

impl Game<'_> {
    fn keep(&self, mut safe: Region, strategy: &mut [Rule]) -> Result<Region, Failure> {
        loop {
            let outside = self.universe.diff(&safe);
            let lost = outside.or(&self.by_player(false, &outside)?);
            let rest = safe.diff(&self.may_reach(&lost, &self.by_player(true, &safe)?)?).simplified();
            if rest.includes(&safe) {
                return self.add_rules(strategy, &safe, &safe).map(|()| safe);
            }
            safe = rest;
        }
    }

    fn attain(&self, mut won: Region, strategy: &mut [Rule]) -> Result<Region, Failure> {
        let can_be_moved = self.by_player(false, self.universe)?;
        loop {
            let spoilt = self.by_player(false, &self.universe.diff(&won))?.diff(&won);
            let good = won.or(&self.by_player(true, &won)?.diff(&spoilt));
            let stuck = self.universe.diff(&self.may_reach(&good.or(&can_be_moved), &Region::default())?);
            let lost = spoilt.or(&stuck).or(&self.can_stay_for_ever(&self.universe.diff(&good))?);
            let fresh = self.universe.diff(&self.may_reach(&lost, &good)?).diff(&won);
            if fresh.is_empty() {
                return self.require_time_to_pass(self.universe.diff(&won)).map(|()| won);
            }
            self.add_rules(strategy, &fresh, &won)?;
            won = won.or(&fresh).simplified();
        }
    }

    /// Fails if the environment may owe a win to taking transitions for ever in no time, which does not count.
    fn require_time_to_pass(&self, lost: Region) -> Result<(), Failure> {
        // Delays that shrink for ever end in a cycle of no time on the boundary.
        let mut lost = lost.closure();
        while self.space.instance.timed && !lost.is_empty() {
            let endless = self.by_player(false, &lost)?.closure().and(&lost);
            if endless.includes(&lost) {
                return Err(Failure::unsupported(
                    "the environment can take transitions for ever while no time passes; give it a least delay",
                ));
            }
            lost = endless;
        }
        Ok(())
    }

    fn add_rules(&self, strategy: &mut [Rule], from: &Region, into: &Region) -> Result<(), Failure> {
        for Rule { edge, region } in strategy {
            let takes_it =
                |branch: &Branch| self.space.edges_of(&branch.cause).1.any(|own| std::ptr::eq(own, *edge));
            *region = region
                .or(&self.space.after_jump_by(into, Direction::Backward, &takes_it)?.and(from))
                .simplified();
        }
        Ok(())
    }

    fn is_controllable(&self, edge: &Edge) -> bool {
        self.space.system.components[edge.component].transitions[edge.transition].is_controllable
    }

    /// Where a transition of the controller, or else of the environment, leads into a region.
    fn by_player(&self, is_controller: bool, into: &Region) -> Result<Region, Failure> {
        let is_theirs = |branch: &Branch| {
            self.space.edges_of(&branch.cause).1.any(|edge| self.is_controllable(edge)) == is_controller
        };
        Ok(self.space.after_jump_by(into, Direction::Backward, &is_theirs)?.and(self.universe))
    }

    /// Where time can lead into the target, at once or later, without touching the other region before.
    fn may_reach(&self, target: &Region, avoided: &Region) -> Result<Region, Failure> {
        self.space.budget.check()?;
        let (open, mut found) = (self.universe.diff(avoided).or(target).simplified(), target.clone());
        for ((discrete, ends), (_, open)) in
            target.parts().zip(open.parts().filter(|(discrete, _)| target.part(discrete).is_some()))
        {
            let mode = Arc::new(self.space.mode(discrete)?.within(open));
            let ends = ends.pieces().iter().cloned().map(Reached::new).collect();
            for start in self.space.legs(&mode, ends, Direction::Backward)? {
                found.insert(discrete.clone(), start.set.clone());
            }
        }
        Ok(found)
    }

    /// The convex pieces of a region that time need never leave. With bounded rates, a trajectory that stays
    /// in the region for ever meets one: its mean rate is a direction in which some piece is unbounded.
    fn can_stay_for_ever(&self, region: &Region) -> Result<Region, Failure> {
        let mut found = Region::default();
        for (discrete, sets) in region.parts() {
            let mode = self.space.mode(discrete)?;
            let Some(time) = &mode.time else { continue };
            if !time.velocity.rates(Direction::Forward).is_compact() {
                return Err(Failure::unsupported(
                    "a game of reachability needs rates in closed, bounded ranges",
                ));
            }
            let calm: Union = sets
                .pieces()
                .iter()
                .flat_map(|set| mode.passages().iter().filter_map(|passage| set.meet(passage)))
                .collect();
            for piece in calm.pieces() {
                let direction = |side: &Constraint| {
                    Constraint::new(
                        &Affine::new(side.form().terms().iter().cloned(), Default::default()),
                        side.relation(),
                    )
                    .closure()
                };
                if time.velocity.allowed.meets(&Vec::from_iter(piece.constraints().iter().map(direction))) {
                    found.insert(discrete.clone(), piece.clone());
                }
            }
        }
        Ok(found)
    }
}
