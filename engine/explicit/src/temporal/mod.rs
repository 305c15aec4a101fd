//! The search for a run that breaks a formula of LTL, in the product of a program and an automaton.

mod hunt;
mod lasso;
mod product;
mod saturation;
mod unfolder;
mod watch;

use polytick_ir::{Checked, Claim, InstanceError, Property, Remark, Span};
use polytick_temporal::Task;

use self::hunt::Hunt;
use self::product::{Product, Reader};
use self::watch::Watched;
use crate::pass::COSTLY_SEARCH;
use crate::program::Program;
use crate::search::{FIRST_ROOM, MAX_ROOM, more_room};
use crate::{Ending, Findings, Goal, Job};

/// How many states, beyond twice those of the product, are searched for a run that counts.
const DIVERGENCE_STATES: usize = 200_000;

/// The answer to a [`Task`].
#[derive(Clone, Debug, Default)]
pub struct Refutation {
    /// Its one goal is the formula. Of an unfinished search, the time and the depth are those up to which
    /// no lasso was found.
    pub findings: Findings,
    /// Whether no step and no atom is ill defined within the scope, so that no other search need ask.
    pub is_well_defined: bool,
}

/// Searches for a run that the task accepts. `defined` has the checks of the formula's atoms. An error is
/// one in the model.
pub fn refute(task: &Task, defined: &Checked, job: &Job) -> Result<Refutation, Remark> {
    let mut system = task.system.clone();
    let claim = Claim::Reachable(defined.clone());
    system.properties.push(Property { name: "(atoms)".into(), claim, span: Span::default() });
    let (mut room, mut kept_short) = (FIRST_ROOM, None);
    loop {
        let unstarted = |ending| Refutation {
            findings: Findings { ending, goals: vec![Goal::default()], ..Findings::default() },
            is_well_defined: false,
        };
        let program = Program::new(&system, &job.step, room, job.budget);
        let found = match program.and_then(|program| Watched::new(program.reduced(job))) {
            Ok(watched) => refute_within(task, &watched, job, room),
            Err(InstanceError::Invalid(remark)) => return Err(remark),
            Err(InstanceError::Unsupported(remark)) => unstarted(Ending::Unsupported(remark)),
            Err(InstanceError::Stopped) => unstarted(Ending::Exhausted(job.budget.reason_to_stop())),
        };
        let Findings { ending, sequence_length, states, .. } = &found.findings;
        match ending {
            Ending::Complete if sequence_length.is_some() && room < MAX_ROOM && *states < COSTLY_SEARCH => {
                (room, kept_short) = (more_room(room), Some(found));
            }
            Ending::Exhausted(_) => return Ok(kept_short.unwrap_or(found)),
            _ => return Ok(found),
        }
    }
}

fn refute_within(task: &Task, watched: &Watched, job: &Job, room: usize) -> Refutation {
    let product = Product::new(watched, Reader::of(&task.automaton));
    let (mut found, passed_bound) = Hunt::run(&product, Some(task), job, usize::MAX, room);
    let Findings { ending, goals, states, sequence_length, .. } = &mut found.findings;
    let is_whole = *ending == Ending::Complete && !passed_bound && sequence_length.is_none();
    // A finite untimed model always has a fair run, and a safety formula needs none.
    if is_whole && watched.program.instance.timed && task.may_hold_vacuously() {
        let any_run = Product::new(watched, Reader::of_every_word());
        let (other, passed_bound) =
            Hunt::run(&any_run, None, job, 2 * *states as usize + DIVERGENCE_STATES, room);
        if other.findings.ending == Ending::Complete
            && !passed_bound
            && other.findings.sequence_length.is_none()
        {
            let fair = if watched.duties.is_empty() { "" } else { "fair " };
            let message = format!(
                "no {fair}run lets time diverge at step {}, so the formula speaks of no run",
                job.step
            );
            goals[0].doubt.get_or_insert(Remark::new(Span::default(), message));
        }
    }
    found
}
