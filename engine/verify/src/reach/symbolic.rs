//! The reachable set as a region.

use polytick_ir::{Dynamics, Instance, Law, Remark, Syntax, System, VarId};
use polytick_search::Crew;
use polytick_symbolic::{Direction, Failure, Keep, Projection, Reached, Region, Space, reach};

use super::{ALLOWANCE, Query, Reach, parameter_names};
use crate::allowance::explain;
use crate::{Engine, Report, Settings, Stats, Verdict};

const ENGINE: &str = "regions";

/// The only property is `well_defined`. `None` if enumeration is allowed and nothing is symbolic.
pub(super) fn search(
    system: &System,
    query: &Query,
    settings: &Settings,
    may_enumerate: bool,
) -> Result<Option<Reach>, Failure> {
    let parameters = parameter_names(system);
    let is_plain = !system.is_timed() && parameters.is_empty();
    let keep =
        if settings.reduce { Keep::Needed([&query.onto[..], &parameters].concat()) } else { Keep::All };
    let budget = ALLOWANCE.of(&settings.budget);
    let space = Space::new(system, &keep, &budget)?;
    if may_enumerate && is_plain && space.instance().declared().all(|(id, _)| !space.is_dimension(id)) {
        return Ok(None);
    }
    query.onto.iter().try_for_each(|name| space.variables_named(name).map(drop))?;
    let reached = reach(&space, &space.initial()?, Direction::Forward, &Crew::new(settings.threads.get()))?;
    match &reached.incomplete {
        Some(refusal @ Failure::Unsupported(_)) if may_enumerate => Err(refusal.clone()),
        _ => describe(system, &space, &reached, query, settings).map(Some).map_err(Failure::Invalid),
    }
}

/// The answer when no search could start.
pub(super) fn nothing(failure: Failure, settings: &Settings) -> Reach {
    let report =
        Report { stats: Stats { discrete_states: Some(0), ..Stats::default() }, ..Report::default() };
    Reach {
        report,
        engine: ENGINE,
        incomplete: Some(explain(failure, &ALLOWANCE, &settings.budget)),
        ..Reach::default()
    }
}

/// What a forward search from the initial states has found. The only property is `well_defined`.
pub(super) fn describe(
    system: &System,
    space: &Space,
    reached: &Reached,
    query: &Query,
    settings: &Settings,
) -> Result<Reach, Remark> {
    let mut found = Reach { engine: ENGINE, ..Reach::default() };
    found.report.stats = size_of(reached);
    let projection = reached.incomplete.clone().map_or_else(|| project(space, reached, query), Err);
    match projection {
        Ok(projection) => found.projection = projection,
        Err(Failure::Invalid(remark)) => return Err(remark),
        Err(failure) => {
            let mut why = explain(failure, &ALLOWANCE, &settings.budget);
            if reached.effort.depth > 0 {
                why.message +=
                    &format!("; it covers the runs of fewer than {} transitions", reached.effort.depth);
            }
            found.incomplete = Some(why);
        }
    }
    if may_fault(space.instance(), reached) {
        let budget = ALLOWANCE.of(&settings.budget);
        let settings =
            Settings { properties: Vec::new(), engine: Engine::Regions, budget, ..settings.clone() };
        let mut outcomes =
            crate::check(&System { properties: Vec::new(), ..system.clone() }, &settings, &mut |_| {})?
                .outcomes;
        outcomes.retain(|outcome| outcome.verdict != Verdict::Proved);
        found.report.outcomes = outcomes;
    }
    Ok(found)
}

fn project(space: &Space, reached: &Reached, query: &Query) -> Result<Option<Vec<String>>, Failure> {
    let mut onto =
        query.onto.iter().map(|name| space.variables_named(name)).collect::<Result<Vec<_>, _>>()?.concat();
    onto.sort_unstable();
    onto.dedup();
    if onto.is_empty() {
        // A search that the budget ended at the last moment has lost its region.
        return if reached.region.is_empty() { space.guarded(|| Ok(None)) } else { Ok(None) };
    }
    lines(space, &reached.region, &onto, query.syntax).map(Some)
}

/// What a region says about some variables, as one condition for each convex piece.
pub(crate) fn lines(
    space: &Space,
    region: &Region,
    onto: &[VarId],
    syntax: Syntax,
) -> Result<Vec<String>, Failure> {
    let instance = space.instance();
    let mut lines = Vec::new();
    for (values, pieces) in space.project(region, onto)?.rows {
        let alone = |piece| Projection { rows: vec![(values.clone(), vec![piece])] }.condition(instance);
        lines.extend(pieces.into_iter().map(|piece| instance.show_in(alone(piece), syntax)));
    }
    Ok(lines)
}

/// The size of a set, or of what was stored before its search was cut short.
pub(crate) fn size_of(Reached { region, effort, incomplete, .. }: &Reached) -> Stats {
    let (states, discrete_states) = match incomplete {
        None => (region.polyhedra() as u64, region.discrete_states() as u64),
        Some(_) => (effort.regions, effort.discrete_states),
    };
    Stats { states, discrete_states: Some(discrete_states), transitions: effort.steps, ..Stats::default() }
}

/// A search sees the faults of transitions, but not those of the clauses about time.
pub(crate) fn may_fault(instance: &Instance, reached: &Reached) -> bool {
    reached.has_fault || instance.all_dynamics().any(|(_, dynamics)| has_checks(dynamics))
}

fn has_checks(dynamics: &Dynamics) -> bool {
    let clauses = [&dynamics.invariants, &dynamics.urgency, &dynamics.tick_from, &dynamics.tick_to];
    let is_checked = |law: &Law| match law {
        Law::Rate { low, high, .. } => !(low.checks.is_empty() && high.checks.is_empty()),
        Law::Evolution { value, .. } => !value.checks.is_empty(),
        Law::Constraint(_) => false,
    };
    clauses.into_iter().flatten().any(|clause| !clause.checks.is_empty())
        || dynamics.flows.iter().any(|flow| is_checked(&flow.law))
}
