//! Verdicts and traces for people.

use indicatif::HumanCount;
use polytick::ir::{Claim, Logic, Remark, Trace};
use polytick::record::{Fields, table};
use polytick::verify::{Outcome, Printed, Satisfaction, Stats, Transcript, Verdict};

use super::subject::Subject;

/// A line for each outcome, in aligned columns.
pub fn verdicts(subject: &Subject, outcomes: &[Outcome]) -> String {
    let width = outcomes.iter().map(|outcome| outcome.property.chars().count()).max().unwrap_or(0);
    let line = |outcome: &Outcome| {
        let scope = scope(&subject.scope_within(&outcome.scope));
        let values = outcome.parameters.as_ref().map(|values| parameters(subject, &outcome.property, values));
        let used = outcome.components.as_ref().filter(|_| outcome.verdict == Verdict::Proved);
        let values = values
            .or(used.map(|(used, all)| format!("by {} of {all} automata: {}", used.len(), used.join(", "))));
        let values = values.map(|line| format!("{:8}  {:width$}  {line}\n", "", ""));
        let (verdict, meaning) = (outcome.verdict, meaning(subject, outcome));
        format!("{verdict:8}  {:width$}  {meaning}{scope}\n{}", outcome.property, values.unwrap_or_default())
    };
    outcomes.iter().map(line).collect()
}

/// What a verdict means for its property, and its reason.
pub fn meaning(subject: &Subject, outcome: &Outcome) -> String {
    let found = outcome.traces.first().map(|trace| end_of(subject, trace));
    let claim = match (outcome.verdict, is_query(subject, &outcome.property), found) {
        (Verdict::Unknown, ..) => None,
        (verdict, ..) if outcome.satisfaction.is_some() => {
            (verdict == Verdict::Proved).then(|| "holds in every initial state".into())
        }
        (_, true, Some(end)) => Some(format!("reached {end}")),
        (_, false, Some(end)) => Some(end),
        (Verdict::Proved, ..) if outcome.scope.iter().any(|(limit, _)| limit == "assuming") => {
            Some("holds if what is assumed does".into())
        }
        (Verdict::Proved, ..) => Some("holds on every run".into()),
        (Verdict::Violated, ..) => Some("no run reaches it".into()),
        (Verdict::Bounded, ..) if outcome.holds_for_all_time => {
            Some("no violation at any time with this step, as the search closed; not a proof".into())
        }
        (Verdict::Bounded, true, None) => Some("no witness within the scope; one may lie beyond it".into()),
        (Verdict::Bounded, false, None) => Some("no violation within the scope; not a proof".into()),
    };
    let reason = outcome.reason.as_ref().map(|reason| subject.describe(reason));
    claim.into_iter().chain(reason).collect::<Vec<_>>().join(": ")
}

/// ` (N = 3, step = 1)`, or nothing.
pub fn scope(scope: &Fields) -> String {
    if scope.is_empty() { String::new() } else { format!(" ({})", limits(scope)) }
}

/// `N = 3, step = 1`.
pub fn limits(scope: &Fields) -> String {
    scope.iter().map(|(name, value)| format!("{name} = {value}")).collect::<Vec<_>>().join(", ")
}

/// `violated exactly when WAIT <= 11`.
pub fn parameters(subject: &Subject, property: &str, values: &Result<String, Remark>) -> String {
    let answered = if is_query(subject, property) { "reached" } else { "violated" };
    match values {
        Ok(condition) if condition.eq_ignore_ascii_case("false") => {
            format!("{answered} for no values of the parameters")
        }
        Ok(condition) if condition.eq_ignore_ascii_case("true") => {
            format!("{answered} for all values of the parameters")
        }
        Ok(condition) => format!("{answered} exactly when {condition}"),
        Err(why) => format!("the values for which it is {answered} are unknown: {}", subject.describe(why)),
    }
}

fn is_query(subject: &Subject, name: &str) -> bool {
    let mut properties = subject.system.properties.iter();
    properties.any(|property| property.name == name && matches!(property.claim, Claim::Reachable(_)))
}

/// What a script printed, with its traces as tables.
pub fn script_lines(subject: &Subject, transcript: &Transcript) -> Vec<String> {
    let lines = |printed: &Printed| match printed {
        Printed::Line(line) => vec![line.clone()],
        Printed::Trace(trace) => {
            table(&subject.notation().record(trace), &[]).lines().map(String::from).collect()
        }
    };
    transcript.output.iter().flat_map(lines).collect()
}

/// The lines and an empty one, or nothing.
pub fn paragraph(lines: &[String]) -> String {
    if lines.is_empty() { String::new() } else { lines.join("\n") + "\n\n" }
}

/// `after 14 steps, at time 9`.
pub fn end_of(subject: &Subject, trace: &Trace) -> String {
    if let Some(start) = trace.loop_start {
        let stem = counted(start as u64, "step");
        return match trace.steps.len() - start {
            0 => format!("by a deadlock after {stem}"),
            length => format!("by a loop of {} after {stem}", counted(length as u64, "step")),
        };
    }
    let steps = match trace.steps.len() {
        0 => "in the initial state".into(),
        count => format!("after {}", counted(count as u64, "step")),
    };
    let has_time = !trace.steps.is_empty() && subject.system.is_timed();
    if has_time { format!("{steps}, at time {}", trace.last_state().time) } else { steps }
}

/// `Counterexample 2 to mutex`.
pub fn evidence_title(subject: &Subject, outcome: &Outcome, position: usize) -> String {
    let (kind, preposition) =
        if is_query(subject, &outcome.property) { ("Witness", "of") } else { ("Counterexample", "to") };
    let number = if position > 0 { format!(" {}", position + 1) } else { String::new() };
    format!("{kind}{number} {preposition} {}", outcome.property)
}

/// One of the traces of an outcome, under a heading.
pub fn evidence(subject: &Subject, outcome: &Outcome, position: usize) -> String {
    let table = table(&subject.notation().outline(&outcome.traces[position]), &[]);
    let witness = subject.witness(&outcome.traces[position], Some(&outcome.property));
    let passage = witness.map(|witness| format!("In CafeOBJ:\n{}\n", witness.passage)).unwrap_or_default();
    format!("{}:\n{table}\n{passage}", evidence_title(subject, outcome, position))
}

/// Where a `mu` or `control` property holds, and the strategy.
pub fn satisfaction(subject: &Subject, outcome: &Outcome) -> String {
    let Some(Satisfaction { region, strategy }) = &outcome.satisfaction else { return String::new() };
    let states = |pieces: &[String], indent: &str| match pieces {
        [] => format!("{indent}false\n"),
        _ => pieces.iter().map(|piece| format!("{indent}{piece}\n")).collect(),
    };
    let property = subject.system.properties.iter().find(|property| property.name == outcome.property);
    let (heading, advice) = match property.map(|property| &property.claim) {
        Some(Claim::Temporal(it)) if matches!(it.logic, Logic::Keep(_)) => {
            ("Winning region", "wait or choose, but act before time leaves that region")
        }
        Some(Claim::Temporal(it)) if matches!(it.logic, Logic::Attain(_)) => {
            ("Winning region", "wait until a rule applies")
        }
        _ => ("Region", ""),
    };
    let mut text = format!("{heading} of {}:\n{}", outcome.property, states(region, "  "));
    text.extend((!strategy.is_empty()).then(|| format!("Strategy: {advice}.\n")));
    text.extend(
        strategy.iter().map(|(action, pieces)| format!("  take {action} where\n{}", states(pieces, "    "))),
    );
    text + "\n"
}

/// The steps after which the traces of these outcomes end.
pub fn landmarks(outcomes: &[Outcome]) -> Vec<usize> {
    outcomes.iter().flat_map(|outcome| &outcome.traces).map(|trace| trace.steps.len()).collect()
}

pub fn work(stats: &Stats) -> String {
    let on_solver = stats
        .proof_cases
        .map(|cases| counted(cases, "proof case"))
        .or(stats.solver_queries.map(|calls| counted(calls, "solver call")));
    if let Some(work) = on_solver {
        return format!("{work}, {:.3} s\n", stats.seconds);
    }
    let names = stats.reductions.names();
    let reduced =
        if names.is_empty() { String::new() } else { format!(" (reduced by {})", names.join(", ")) };
    format!(
        "{}{reduced}, {}, {:.3} s\n",
        size(stats),
        counted(stats.transitions, "transition"),
        stats.seconds
    )
}

/// `12 states`, or `30 polyhedra in 12 discrete states`.
fn size(stats: &Stats) -> String {
    let polyhedra = if stats.states == 1 { "polyhedron" } else { "polyhedra" };
    match stats.discrete_states {
        Some(discrete) if stats.counts_zones => {
            format!("{} in {}", counted(stats.states, "zone"), counted(discrete, "discrete state"))
        }
        Some(discrete) => {
            format!("{} {polyhedra} in {}", HumanCount(stats.states), counted(discrete, "discrete state"))
        }
        None => counted(stats.states, "state"),
    }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}
