//! When a pass uses partial-order reduction, and how its traces stay the shortest.

use std::cell::OnceCell;

use polytick_ir::{Claim, System, Trace};
use polytick_search::Reduction;

use crate::pass::{Pass, Saving};
use crate::program::Program;
use crate::{Findings, Goal, Job, Listener, search};

/// As [`Pass::run`]. Finding leads can cost more than a small search, so it waits until the search is large.
pub(crate) fn pass(
    program: &Program,
    job: &Job,
    goals: Vec<Goal>,
    saving: Saving,
    room: usize,
    listener: &mut Listener,
) -> (Findings, bool) {
    if program.reductions.has(Reduction::PartialOrder) {
        return pass_with_leads(program, job, goals, saving, room, listener);
    }
    let (with_leads, may_change) = (OnceCell::new(), saving.stage.is_none());
    let gives_way = |states| {
        may_change
            && states > job.plain_states
            && with_leads.get_or_init(|| program.with_leads(job)).is_some()
    };
    let (findings, wants_room) = Pass::new(program, job, goals, saving, listener).until(&gives_way).run(room);
    match with_leads.get() {
        Some(Some(program)) => {
            let unsaved = Saving { stage: None, saved: None, failure: None };
            pass_with_leads(program, job, findings.goals, unsaved, room, listener)
        }
        _ => (findings, wants_room),
    }
}

/// Leads can lengthen runs, so each trace is sought again without them, and no depth counts as covered.
fn pass_with_leads(
    program: &Program,
    job: &Job,
    goals: Vec<Goal>,
    saving: Saving,
    room: usize,
    listener: &mut Listener,
) -> (Findings, bool) {
    let mut shortened = Vec::new();
    let mut shorten = |goal: usize, traces: &[Trace]| {
        let traces = shortest(program.system, job, goal).unwrap_or_else(|| traces.to_vec());
        listener(goal, &traces);
        shortened.push((goal, traces));
    };
    let (mut findings, wants_room) = Pass::new(program, job, goals, saving, &mut shorten).run(room);
    shortened.into_iter().for_each(|(goal, traces)| findings.goals[goal].traces = traces);
    (Findings { depth: 0, ..findings }, wants_room)
}

/// The shortest traces for a property that is known to have some, if half of the time left finds them.
fn shortest(system: &System, job: &Job, goal: usize) -> Option<Vec<Trace>> {
    let budget = job.budget.remaining().map_or(job.budget.clone(), |time| job.budget.within(time / 2));
    let job = Job {
        answered: (0..system.properties.len()).map(|other| other != goal).collect(),
        insist_on_well_defined: matches!(system.properties[goal].claim, Claim::WellDefined),
        reductions: job.reductions.with(Reduction::PartialOrder, false),
        checkpoint: None,
        budget: &budget,
        ..job.clone()
    };
    let traces = search(system, &job, &mut |_, _| {}).ok()?.goals.swap_remove(goal).traces;
    (traces.len() == job.solutions).then_some(traces)
}
