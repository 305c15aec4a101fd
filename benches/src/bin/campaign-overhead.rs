//! Measures what a campaign of many small jobs costs beyond the jobs themselves.

use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use polytick_benches::Polytick;
use serde_json::Value;

/// Measures what a campaign of many small jobs costs beyond the jobs themselves.
#[derive(Parser)]
struct Arguments {
    /// How many jobs
    #[arg(long, default_value_t = 1000)]
    jobs: usize,
    /// The executable to time [default: a fresh release build]
    #[arg(long, value_name = "PATH")]
    polytick: Option<PathBuf>,
}

fn main() -> Result<()> {
    let Arguments { jobs, polytick } = Arguments::parse();
    let polytick = polytick.as_deref().map_or_else(Polytick::build, Polytick::at)?;
    let (scratch, cores) = (tempfile::tempdir()?, std::thread::available_parallelism()?.get());
    let [model, plan, out] = ["m.mhots", "plan.toml", "out"].map(|name| scratch.path().join(name));
    fs::write(
        model,
        "model m const K: int = 0 var b: bool = false transition flip { b := !b } lemma l: b || K > 0",
    )?;
    fs::write(&plan, format!("[[job]]\nmodel = 'm.mhots'\nsweep = {{ K = '1..={jobs}' }}"))?;

    let started = Instant::now();
    let output = polytick
        .command(&["campaign".into(), plan.into(), "--out".into(), out.clone().into()], cores)
        .output()?;
    let core_seconds = started.elapsed().as_secs_f64() * cores as f64;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let mut own = 0.0;
    for line in fs::read_to_string(out.join("results.jsonl"))?.lines() {
        own += serde_json::from_str::<Value>(line)?["wall_seconds"].as_f64().context("no time")?;
    }
    let each = |seconds: f64| 1000.0 * seconds / jobs as f64;
    println!("{jobs} jobs on {cores} cores: {:.2} ms each in their own process", each(own));
    println!(
        "{:.2} ms each beyond that; a job ran {:.0}% of the time",
        each(core_seconds - own),
        100.0 * own / core_seconds
    );
    Ok(())
}
