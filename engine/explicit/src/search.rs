//! The search of a system: passes over its states, with more room for sequences each time.

use polytick_ir::{InstanceError, Remark, System, Trace};
use polytick_search::{Exhausted, Reduction};

use crate::pass::Pass;
use crate::program::Program;
use crate::{Ending, Findings, Goal, Job};

/// The items that a sequence with no stated limit starts with room for, and the most it gets.
pub(crate) const FIRST_ROOM: usize = 4;
pub(crate) const MAX_ROOM: usize = 256;

pub(crate) fn more_room(room: usize) -> usize {
    (room + room / 2).min(MAX_ROOM)
}

/// Called with the position of a property and its traces, as soon as it has all that it will get.
pub type Listener<'a> = dyn FnMut(usize, &[Trace]) + 'a;

/// Searches for traces that answer the system's properties. An error is one in the model.
pub fn search(system: &System, job: &Job, listener: &mut Listener) -> Result<Findings, Remark> {
    let findings = search_once(system, job, listener)?;
    let has_traces = findings.goals.iter().any(|goal| !goal.traces.is_empty());
    // Dominance keeps the states of all times, where a search without it needs only those of one.
    if findings.ending == Ending::Exhausted(Exhausted::Memory)
        && findings.reductions.has(Reduction::TimeDominance)
        && !has_traces
    {
        return search_once(
            system,
            &Job { reductions: job.reductions.with(Reduction::TimeDominance, false), ..job.clone() },
            listener,
        );
    }
    Ok(findings)
}

fn search_once(system: &System, job: &Job, listener: &mut Listener) -> Result<Findings, Remark> {
    let mut goals = vec![Goal::default(); system.properties.len()];
    let mut kept_short: Option<Findings> = None;
    let mut room = FIRST_ROOM;
    let findings = loop {
        let unstarted = |ending| (Findings { ending, ..Findings::default() }, false);
        let (mut findings, wants_room) = match Program::new(system, &job.step, room, job.budget) {
            Ok(program) => Pass::new(&program.reduced(job), job, goals.clone(), listener).run(room),
            Err(InstanceError::Invalid(remark)) => return Err(remark),
            Err(InstanceError::Unsupported(remark)) => unstarted(Ending::Unsupported(remark)),
            Err(InstanceError::Stopped) => unstarted(Ending::Exhausted(job.budget.reason_to_stop())),
        };
        // A pass that ends early may not get to what an earlier one found.
        let is_complete = findings.ending == Ending::Complete;
        for (goal, latest) in goals.iter_mut().zip(std::mem::take(&mut findings.goals)) {
            if latest.traces.len() >= goal.traces.len() {
                goal.traces = latest.traces;
            }
            goal.doubt = latest.doubt.or(goal.doubt.take().filter(|_| !is_complete));
        }
        if !wants_room {
            break kept_short.filter(|_| matches!(findings.ending, Ending::Exhausted(_))).unwrap_or(findings);
        }
        kept_short = is_complete.then_some(findings).or(kept_short);
        room = more_room(room);
    };
    for (position, goal) in goals.iter().enumerate() {
        if (1..job.solutions).contains(&goal.traces.len()) {
            listener(position, &goal.traces);
        }
    }
    Ok(Findings { goals, ..findings })
}
