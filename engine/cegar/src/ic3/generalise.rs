//! Widening a blocked cube into a lemma that is worth having.
//!
//! A cube from projection describes one way to the goal, with the numbers of that way in it, and
//! blocking such cubes one by one need never end. Literals are dropped while the cube stays blocked,
//! the model's own atoms last; then bounds are replaced by the combinations of them that the
//! refutation really uses, in which the accidental numbers tend to cancel.

use polytick_ir::{Kind, Leaves, Term};
use polytick_solver::{interpolant, project};

use super::Ic3;
use super::cube::{self, Cube};
use super::frames::Entry;
use crate::machine::{primed, unprimed};
use crate::task::Stop;

fn is_bound(literal: &Term) -> bool {
    matches!(literal.kind(), Kind::Compare(..))
}

impl Ic3<'_> {
    /// Adds a lemma that excludes a cube, which is blocked in a frame. Gives its last frame.
    pub(super) fn learn(&mut self, cube: Cube, mut level: usize) -> Result<usize, Stop> {
        let mut cube = self.drop_literals(cube, level)?;
        if cube.iter().filter(|literal| is_bound(literal)).count() > 1
            && !cube.iter().all(|literal| self.predicates.contains(*literal))
            && let Some(wider) = self.interpolate(&cube, level)?
        {
            cube = wider;
        }
        while level < self.frames.top()
            && let Entry::Blocked(core) = self.frames.entry(&cube, level + 1)?
        {
            (cube, level) = (core, level + 1);
        }
        self.frames.add(cube, level);
        Ok(level)
    }

    fn drop_literals(&mut self, mut cube: Cube, level: usize) -> Result<Cube, Stop> {
        let mut order = cube.clone();
        order.sort_by_key(|literal| self.predicates.contains(*literal));
        for literal in order {
            let rest: Cube = cube.iter().copied().filter(|other| *other != literal).collect();
            if rest.len() < cube.len()
                && let Entry::Blocked(core) = self.frames.entry(&rest, level)?
            {
                cube = core;
            }
        }
        Ok(cube)
    }

    /// A blocked cube of consequences of this one, with a bound for each way into it that the
    /// bounds so far leave open. It is given up once it has more bounds than this one.
    fn interpolate(&mut self, cube: &[Term], level: usize) -> Result<Option<Cube>, Stop> {
        let (bounds, mut wider): (Cube, Cube) = cube.iter().partition(|literal| is_bound(literal));
        let after: Cube = bounds.iter().map(|bound| primed(*bound)).collect();
        for _ in 0..=bounds.len() {
            if let Entry::Blocked(core) = self.frames.entry(&wider, level)? {
                return Ok(Some(core));
            }
            let model = self.frames.model();
            let outside = !Term::all(wider.iter().copied());
            let premises = self.frames.premises(&model, level);
            let premises = if premises.mentions(Leaves::VAR) { premises & outside } else { premises };
            let way = project(&model, premises, &|_| false);
            let Some(separator) = interpolant(&way, &after, self.task.job.budget) else { return Ok(None) };
            if separator.mentions(Leaves::VAR.and(Leaves::LOCAL)) {
                return Ok(None);
            }
            wider = cube::normal(wider.into_iter().chain([!unprimed(separator)]));
        }
        Ok(None)
    }
}
