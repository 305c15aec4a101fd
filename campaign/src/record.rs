//! One line of `results.jsonl`.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// What `--json` printed for a job, and how that job was run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// What was asked.
    pub job: JobSettings,
    /// How the process ended.
    pub ending: Ending,
    /// Its exit status, unless a signal ended it or it was skipped.
    pub exit_status: Option<i32>,
    /// What it wrote to standard error, if it gave no report.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The version of polytick that ran it.
    pub version: String,
    /// A digest of that executable.
    pub build: String,
    /// Each file that it read or looked for, with a digest of the content.
    pub files: IndexMap<String, String>,
    /// Where it ran.
    pub machine: Machine,
    /// From the start of the process to its end.
    pub wall_seconds: f64,
    /// User and system time, over all threads.
    pub cpu_seconds: f64,
    /// The peak resident size.
    pub peak_bytes: u64,
    /// The report's results; none if there is no report.
    #[serde(default)]
    pub results: Vec<PropertyResult>,
    /// The other fields of the report, such as `schema`, `stats` and `warnings`.
    #[serde(flatten)]
    pub report: serde_json::Map<String, serde_json::Value>,
}

/// One point of one `[[job]]`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct JobSettings {
    /// The same for the same command, model path, options and repeat, whatever the limits and the
    /// position in the file. It is safe as the name of a file.
    pub id: String,
    /// The `name` of its `[[job]]`, or else its model. With `model`, it tells one sweep from another.
    pub name: String,
    /// `check` or `prove`.
    pub command: String,
    /// Relative to the campaign file.
    pub model: String,
    /// The options, those of the sweep included and the limits left out.
    pub arguments: Vec<String>,
    /// The value of each swept constant or option, in the order of the sweep.
    pub sweep: IndexMap<String, String>,
    /// Counted from 0.
    pub repeat: u32,
    /// The cores that it takes.
    pub threads: usize,
    /// Its time limit.
    pub timeout_seconds: Option<f64>,
    /// Its memory limit.
    pub memory_bytes: Option<u64>,
    /// The verdict that each of these properties should have.
    pub expect: IndexMap<String, String>,
}

/// How the process of a job ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// With a report, and within its limits.
    #[default]
    Finished,
    /// At its time limit, with a report of what it knew or killed without one.
    Timeout,
    /// Likewise, at its memory limit.
    Memory,
    /// By a signal or a panic.
    Crashed,
    /// It refused its input.
    Refused,
    /// It was not run, since a smaller size of its sweep ran out of time or memory.
    Skipped,
}

/// The machine that ran a job.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Machine {
    /// Its host name.
    pub host: String,
    /// The model of its processor.
    pub processor: String,
    /// The cores that the campaign could use.
    pub cores: usize,
    /// The memory that it could use.
    pub memory_bytes: u64,
}

/// One element of a report's `results`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PropertyResult {
    /// The name of the property.
    pub property: String,
    /// `proved`, `violated`, `bounded` or `unknown`.
    pub verdict: String,
    /// The other fields, such as `engine`, `scope`, `reason` and `trace`.
    #[serde(flatten)]
    pub details: serde_json::Map<String, serde_json::Value>,
}

impl Record {
    /// Whether more time or memory could give a better answer.
    pub fn is_undecided(&self) -> bool {
        !matches!(self.ending, Ending::Finished | Ending::Refused)
            || self.exit_status == Some(3)
            || self.results.iter().any(|result| result.verdict == "unknown")
    }

    /// Each expected verdict that the job did not give: the property, what was expected, and what
    /// it got, if anything.
    pub fn unmet(&self) -> impl Iterator<Item = (&str, &str, Option<&str>)> {
        self.job.expect.iter().filter_map(|(property, expected)| {
            let result = self.results.iter().find(|result| result.property == *property);
            let verdict = result.map(|result| result.verdict.as_str());
            (verdict != Some(expected)).then_some((property.as_str(), expected.as_str(), verdict))
        })
    }
}

impl JobSettings {
    /// The command line without its limits, which tells it from all jobs but its repeats.
    pub fn call(&self) -> String {
        let words = [&self.command, &self.model].into_iter().chain(&self.arguments);
        words.map(String::as_str).collect::<Vec<_>>().join(" ")
    }

    /// The name with the model, if that is another, and the point of the sweep.
    pub fn title(&self) -> String {
        let model = (self.name != self.model).then(|| format!(" {}", self.model));
        let point = self.sweep.iter().map(|(name, value)| format!(" {name}={value}"));
        self.name.clone() + &model.into_iter().chain(point).collect::<String>()
    }
}

impl PropertyResult {
    /// One of the other fields, if it is a string.
    pub fn detail(&self, name: &str) -> Option<&str> {
        self.details.get(name)?.as_str()
    }
}

impl std::fmt::Display for Ending {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// The exit status of a campaign with these results.
pub fn exit_status(records: &[Record], has_expectations: bool) -> u8 {
    let of_job = |record: &Record| match (has_expectations, record.ending) {
        (true, _) if record.unmet().next().is_some() => 1,
        (false, _) if record.exit_status == Some(1) => 1,
        (_, Ending::Refused) => 2,
        (_, Ending::Crashed) => 3,
        (false, _) if record.is_undecided() => 3,
        _ => 0,
    };
    records.iter().map(of_job).filter(|status| *status != 0).min().unwrap_or(0)
}

/// The middle of some measurements, if there are any.
pub fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    Some(values.get(values.len() / 2)?.midpoint(values[(values.len() - 1) / 2]))
}
