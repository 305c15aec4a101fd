//! Loading models, and telling what they do as text.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use polytick_frontends::{Diagnostics, Model, Request, load_mhots};
use polytick_ir::{Action, Interpreter, Num, Refusal, State, System, Tick, Value};

pub use crate::common::{errors, table};

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// The text of each dataset, in the order of their names.
pub fn datasets() -> Vec<String> {
    let entries = std::fs::read_dir(repository().join("datasets")).unwrap();
    let paths: BTreeSet<_> = entries.map(|entry| entry.unwrap().path()).collect();
    let models = paths.iter().filter(|path| path.extension().is_some_and(|extension| extension == "mhots"));
    models.map(|path| std::fs::read_to_string(path).unwrap()).collect()
}

pub fn try_load(text: &str) -> Result<Model, Diagnostics> {
    load_mhots("m.mhots", text, &Request::default())
}

pub fn system(text: &str) -> System {
    try_load(text).unwrap_or_else(|errors| panic!("{errors}")).system
}

pub fn show(value: &Value) -> String {
    let parts = value.parts().iter().map(show).collect::<Vec<_>>().join(", ");
    match value {
        Value::Bool(value) => value.to_string(),
        Value::Number(value) => value.to_string(),
        Value::Data(tag, _) => format!("#{tag}({parts})"),
        _ => format!("[{parts}]"),
    }
}

/// The initial value of the variable `result`, or the fault of starting.
pub fn result(system: &System) -> String {
    let position = system.variables.iter().position(|variable| variable.name == "result").unwrap();
    match Interpreter::new(system).initial(|_, _| None) {
        Ok(state) => show(&state.values[position]),
        Err(refusal) => format!("fault: {refusal}"),
    }
}

/// What can follow the initial state: each distinct change or fault, a tick of 1 included.
pub fn successors(system: &System) -> String {
    let interpreter = Interpreter::new(system);
    let start = match interpreter.initial(|_, _| None) {
        Ok(state) => state,
        Err(refusal) => return format!("no start: {refusal}"),
    };
    let firings = interpreter.firings(&start).unwrap().found.into_iter().map(Action::Fire);
    let rates = interpreter.extreme_rates(&start).unwrap().found.into_iter().filter(|_| system.is_timed());
    let ticks = rates.map(|rates| Action::Tick(Tick { duration: Num::ONE, rates, ends: true }));
    let outcomes = firings.chain(ticks).filter_map(|action| match interpreter.step(&start, &action) {
        Ok(after) => Some(changes(system, &start, &after)),
        Err(Refusal::Disabled(_)) => None,
        Err(refusal) => Some(format!("fault: {refusal}")),
    });
    let outcomes: Vec<_> = outcomes.collect::<BTreeSet<_>>().into_iter().collect();
    if outcomes.is_empty() { "stuck".into() } else { outcomes.join(" | ") }
}

fn changes(system: &System, before: &State, after: &State) -> String {
    let changed = system.declared().filter(|(id, _)| before.values[id.index()] != after.values[id.index()]);
    let changed =
        changed.map(|(id, variable)| format!("{}={}", variable.full_name(), show(&after.values[id.index()])));
    let words: Vec<_> =
        (before.time != after.time).then(|| "tick".into()).into_iter().chain(changed).collect();
    if words.is_empty() { "same".into() } else { words.join(" ") }
}
