//! The search of a system: passes over its states, with more room for sequences each time.

use std::io::{self, Read};

use polytick_ir::{InstanceError, Remark, Span, System, Trace};
use polytick_search::{Exhausted, Reduction};

use crate::checkpoint::{Identity, Stage, Stored};
use crate::pass::Saving;
use crate::program::Program;
use crate::{Checkpoint, Ending, Findings, Goal, Job, reordered};

/// The items that a sequence with no stated limit starts with room for, and the most it gets.
pub(crate) const FIRST_ROOM: usize = 4;
pub(crate) const MAX_ROOM: usize = 256;

pub(crate) fn more_room(room: usize) -> usize {
    (room + room / 2).min(MAX_ROOM)
}

/// Called with the position of a property and its traces, as soon as it has all that it will get.
pub type Listener<'a> = dyn FnMut(usize, &[Trace]) + 'a;

/// A checkpoint that is read up to the state of its pass.
type Saved = (Stage, Box<dyn Read>);

/// Searches for traces that answer the system's properties. An error is one in the model, or a checkpoint
/// that cannot be used.
pub fn search(system: &System, job: &Job, listener: &mut Listener) -> Result<Findings, Remark> {
    let identity = job.checkpoint.map(|_| Identity::of(system, job));
    let mut saved = None;
    if let Some((checkpoint, identity)) = job.checkpoint.zip(identity.as_ref()) {
        checkpoint.probe().map_err(|why| Remark::new(Span::default(), why))?;
        match open(checkpoint, identity, job).map_err(io::Error::downcast) {
            Ok(found) => saved = found,
            Err(Ok(exhausted)) => {
                let goals = vec![Goal::default(); system.properties.len()];
                return Ok(Findings { goals, ending: Ending::Exhausted(exhausted), ..Findings::default() });
            }
            Err(Err(why)) => return Err(Remark::new(Span::default(), checkpoint.refusal(why))),
        }
    }
    if saved.as_ref().is_none_or(|(stage, _)| stage.may_dominate) {
        let findings = search_once(system, job, identity.as_ref(), saved.take(), listener)?;
        // Dominance keeps the states of all times, where a search without it needs only those of one.
        if findings.ending != Ending::Exhausted(Exhausted::Memory)
            || !findings.reductions.has(Reduction::TimeDominance)
            || findings.goals.iter().any(|goal| !goal.traces.is_empty())
        {
            return Ok(findings);
        }
    }
    let job = Job { reductions: job.reductions.with(Reduction::TimeDominance, false), ..job.clone() };
    search_once(system, &job, identity.as_ref(), saved, listener)
}

fn open(checkpoint: &Checkpoint, identity: &Identity, job: &Job) -> io::Result<Option<Saved>> {
    let Some(mut input) = checkpoint.read(job.budget)? else { return Ok(None) };
    let stage = Stage::get(&mut input)?;
    identity.admits(&stage.identity)?;
    Ok(Some((stage, Box::new(input))))
}

fn search_once(
    system: &System,
    job: &Job,
    identity: Option<&Identity>,
    mut saved: Option<Saved>,
    listener: &mut Listener,
) -> Result<Findings, Remark> {
    let (mut goals, mut room) = match &saved {
        Some((stage, _)) => (stage.goals.clone(), stage.room),
        None => (vec![Goal::default(); system.properties.len()], FIRST_ROOM),
    };
    let mut kept_short: Option<Findings> = None;
    let findings = loop {
        let unstarted = |ending| (Findings { ending, ..Findings::default() }, false);
        let program = Program::new(system, &job.step, room, job.budget).and_then(|program| {
            let mut program = program.reduced(job);
            // A saved search must be of one program from its start.
            if identity.is_some() || job.plain_states == 0 {
                program = program.with_leads(job).unwrap_or(program);
            }
            // Reductions that were cut short give a program that no other run has.
            if identity.is_some() && job.budget.check().is_err() {
                Err(InstanceError::Stopped)
            } else {
                Ok(program)
            }
        });
        let (mut findings, wants_room) = match program {
            Ok(program) => {
                let stage = identity.map(|identity| Stage {
                    identity: identity.clone(),
                    may_dominate: job.reductions.has(Reduction::TimeDominance),
                    room,
                    goals: goals.clone(),
                    program: program.digest(),
                });
                if let (Some(checkpoint), Some(now), Some((then, _))) = (job.checkpoint, &stage, &saved)
                    && now.program != then.program
                {
                    let why =
                        "it has other constants or initial states, or another build of polytick wrote it";
                    return Err(Remark::new(Span::default(), checkpoint.refusal(why)));
                }
                let saving = Saving { stage, saved: saved.take().map(|(_, input)| input), failure: None };
                reordered::pass(&program, job, goals.clone(), saving, room, listener)
            }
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
