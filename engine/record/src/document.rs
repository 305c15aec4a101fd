//! The JSON documents that hold traces: a whole report, one result of it, or one bare trace.

use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Entry, Fields};

/// The version of the stored form. It changes only when a field changes its meaning or goes away.
pub const SCHEMA: u64 = 1;

/// What besides the model's text decides which runs there are and what the properties mean.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object of inputs")]
pub struct Inputs {
    /// The file that holds the query, relative to the folder of the model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config: Option<PathBuf>,
    /// The labels that make up the target of a TChecker model.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
    /// The constants that were overridden.
    #[serde(skip_serializing_if = "Fields::is_empty")]
    pub set: Fields,
    /// The constants that were left open.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub any: Vec<String>,
    /// The candidate invariants.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub invariants: Vec<String>,
    /// The candidate formulas of LTL.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ltl: Vec<String>,
    /// The file of candidate lemmas, relative to the folder of the model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lemmas: Option<PathBuf>,
    /// The condition that replaced the initial states.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub init: Option<String>,
    /// The state that replaced the initial states.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<Snapshot>,
}

/// A state on its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `time` and `state`")]
pub struct Snapshot {
    /// The time since the start of the run.
    pub time: String,
    /// The variables and symbolic parameters.
    pub state: Fields,
}

/// The traces of a document.
#[derive(Clone, Debug)]
pub struct Recording {
    /// What they were made with.
    pub inputs: Inputs,
    /// At least one, in the order of the document.
    pub runs: Vec<StoredRun>,
}

/// One trace of a document.
#[derive(Clone, Debug)]
pub struct StoredRun {
    /// The property that it is a counterexample or a witness of, if the document says.
    pub property: Option<String>,
    /// At least one.
    pub entries: Vec<Entry>,
}

/// A report and a result in it have these fields in common; their others do not bear on a replay.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "a report, a result or a trace")]
struct Holder {
    inputs: Inputs,
    property: Option<String>,
    trace: Option<Vec<Entry>>,
    more_traces: Vec<Vec<Entry>>,
    results: Vec<Holder>,
}

#[derive(Deserialize)]
#[serde(expecting = "a report, a result or a trace")]
struct Version {
    schema: Option<u64>,
}

impl Recording {
    /// Reads a report, one result, or a bare trace. An error names the field and the line.
    pub fn parse(json: &str) -> Result<Recording, String> {
        let mut holder = if json.trim_start().starts_with('[') {
            Holder { trace: Some(parse(json)?), ..Holder::default() }
        } else {
            match parse::<Version>(json)?.schema {
                None | Some(SCHEMA) => parse(json)?,
                Some(other) => {
                    return Err(format!("it has schema {other}, and this polytick reads schema {SCHEMA}"));
                }
            }
        };
        let (inputs, results) = (std::mem::take(&mut holder.inputs), std::mem::take(&mut holder.results));
        let mut runs = Vec::new();
        for Holder { property, trace, more_traces, .. } in [holder].into_iter().chain(results) {
            let traces = trace.into_iter().chain(more_traces);
            runs.extend(traces.map(|entries| StoredRun { property: property.clone(), entries }));
        }
        if runs.is_empty() {
            return Err("it holds no trace".into());
        }
        if runs.iter().any(|run| run.entries.is_empty()) {
            return Err("it holds an empty trace, and a trace starts with `init`".into());
        }
        Ok(Recording { inputs, runs })
    }
}

fn parse<T: DeserializeOwned>(json: &str) -> Result<T, String> {
    let mut reader = serde_json::Deserializer::from_str(json);
    let value = serde_path_to_error::deserialize(&mut reader).map_err(|error| error.to_string())?;
    reader.end().map_err(|error| error.to_string())?;
    Ok(value)
}
