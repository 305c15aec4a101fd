//! The files that hold a campaign's results.

use std::fs;
use std::path::Path;

use crate::Record;

/// The results in a campaign's folder. A last line that an interruption cut short is left out.
pub fn read_results(folder: &Path) -> Result<Vec<Record>, String> {
    let path = folder.join("results.jsonl");
    let bytes = fs::read(&path).map_err(|why| format!("cannot read `{}`: {why}", path.display()))?;
    let lines = bytes.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n"));
    let record = |(line, number)| {
        serde_json::from_slice(line).map_err(|why| format!("{}:{number}: {why}", path.display()))
    };
    lines.zip(1..).map(record).collect()
}
