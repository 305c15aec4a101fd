//! Verdicts and traces for people.

use indicatif::HumanCount;
use polytick::ir::{Claim, Trace};
use polytick::record::table;
use polytick::verify::{Outcome, Stats, Verdict};

use super::subject::Subject;

/// A line for each outcome, in aligned columns.
pub fn verdicts(subject: &Subject, outcomes: &[Outcome]) -> String {
    let width = outcomes.iter().map(|outcome| outcome.property.chars().count()).max().unwrap_or(0);
    let line = |outcome: &Outcome| {
        let scope: Vec<_> =
            subject.scope_of(outcome).iter().map(|(name, value)| format!("{name} = {value}")).collect();
        let scope = if scope.is_empty() { String::new() } else { format!(" ({})", scope.join(", ")) };
        let values = parameters(subject, outcome).map(|line| format!("{:8}  {:width$}  {line}\n", "", ""));
        let (verdict, meaning) = (outcome.verdict, meaning(subject, outcome));
        format!("{verdict:8}  {:width$}  {meaning}{scope}\n{}", outcome.property, values.unwrap_or_default())
    };
    outcomes.iter().map(line).collect()
}

fn meaning(subject: &Subject, outcome: &Outcome) -> String {
    let found = outcome.traces.first().map(|trace| end_of(subject, trace));
    let claim = match (outcome.verdict, is_query(subject, outcome), found) {
        (Verdict::Unknown, ..) => None,
        (_, true, Some(end)) => Some(format!("reached {end}")),
        (_, false, Some(end)) => Some(end),
        (Verdict::Proved, ..) => Some("holds on every run".into()),
        (Verdict::Violated, ..) => Some("no run reaches it".into()),
        (Verdict::Bounded, true, None) => Some("no witness within the scope; one may lie beyond it".into()),
        (Verdict::Bounded, false, None) => Some("no violation within the scope; not a proof".into()),
    };
    let reason = outcome.reason.as_ref().map(|reason| subject.describe(reason));
    claim.into_iter().chain(reason).collect::<Vec<_>>().join(": ")
}

fn parameters(subject: &Subject, outcome: &Outcome) -> Option<String> {
    let answered = if is_query(subject, outcome) { "reached" } else { "violated" };
    Some(match outcome.parameters.as_ref()? {
        Ok(condition) => format!("{answered} exactly when {condition}"),
        Err(why) => format!(
            "the exact set of parameters for which it is {answered} is unknown: {}",
            subject.describe(why)
        ),
    })
}

fn is_query(subject: &Subject, outcome: &Outcome) -> bool {
    let mut properties = subject.system.properties.iter();
    properties
        .any(|property| property.name == outcome.property && matches!(property.claim, Claim::Reachable(_)))
}

/// `after 14 steps, at time 9`.
pub fn end_of(subject: &Subject, trace: &Trace) -> String {
    let steps = match trace.steps.len() {
        0 => "in the initial state".into(),
        count => format!("after {}", counted(count as u64, "step")),
    };
    let has_time = !trace.steps.is_empty() && subject.system.is_timed();
    if has_time { format!("{steps}, at time {}", trace.last_state().time) } else { steps }
}

/// One of the traces of an outcome, under a heading.
pub fn evidence(subject: &Subject, outcome: &Outcome, position: usize) -> String {
    let (kind, preposition) =
        if is_query(subject, outcome) { ("Witness", "of") } else { ("Counterexample", "to") };
    let number = if position > 0 { format!(" {}", position + 1) } else { String::new() };
    let table = table(&subject.notation().record(&outcome.traces[position]), &[]);
    format!("{kind}{number} {preposition} {}:\n{table}\n", outcome.property)
}

/// The steps after which the traces of these outcomes end.
pub fn landmarks(outcomes: &[Outcome]) -> Vec<usize> {
    outcomes.iter().flat_map(|outcome| &outcome.traces).map(|trace| trace.steps.len()).collect()
}

pub fn work(stats: &Stats) -> String {
    format!("{}, {}, {:.3} s\n", size(stats), counted(stats.transitions, "transition"), stats.seconds)
}

/// `12 states`, or `30 polyhedra in 12 discrete states`.
pub fn size(stats: &Stats) -> String {
    let polyhedra = if stats.states == 1 { "polyhedron" } else { "polyhedra" };
    match stats.discrete_states {
        Some(discrete) => {
            format!("{} {polyhedra} in {}", HumanCount(stats.states), counted(discrete, "discrete state"))
        }
        None => counted(stats.states, "state"),
    }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}
