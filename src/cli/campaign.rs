//! `polytick campaign`.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;

use clap::CommandFactory;
use indicatif::{ProgressBar, ProgressStyle};
use polytick::campaign::slurm::{self, Spool};
use polytick::campaign::{self, Ending, Job, Journal, Plan, Program, Record, Runner, replace_file};
use polytick::frontends::Diagnostics;
use polytick::record::SCHEMA;
use serde_json::json;

use super::arguments::{Arguments, Campaign, on_threads};
use super::{Context, UNDECIDED, console, json};

pub fn run(options: Campaign, context: &Context) -> Result<u8, Diagnostics> {
    let plan = Plan::read(&options.file, Arguments::command())?;
    let program = this_program()?;
    let (false, Some(out)) = (options.dry_run, &options.out) else {
        return list(&options, &plan, &program, context);
    };
    let (records, reused) =
        complete(&options, out, &plan, &program, context).map_err(Diagnostics::unplaced)?;
    let title = options.file.file_stem().unwrap_or_default().to_string_lossy();
    write_outputs(out, &title, &records).map_err(Diagnostics::unplaced)?;
    let missing = plan.jobs.len() - records.len();
    summarise(&records, reused, missing, out, context)?;
    Ok(match campaign::exit_status(&records, plan.jobs.iter().any(|job| !job.settings.expect.is_empty())) {
        0 if missing > 0 => UNDECIDED,
        status => status,
    })
}

pub fn task(array: &Path, index: usize, context: &Context) -> Result<u8, Diagnostics> {
    slurm::run_task(array, index, &this_program()?, &context.budget)
        .map(|()| 0)
        .map_err(Diagnostics::unplaced)
}

fn this_program() -> Result<Program, Diagnostics> {
    let path = std::env::current_exe();
    path.map(Program::at).map_err(|why| Diagnostics::unplaced(format!("cannot find this program: {why}")))
}

/// The jobs that have no result, and the endings of the others.
fn divide<'a>(plan: &'a Plan, standing: &[Option<Record>]) -> (Vec<&'a Job>, HashMap<&'a str, Ending>) {
    let pairs = || plan.jobs.iter().zip(standing);
    let open = pairs().filter(|(_, record)| record.is_none()).map(|(job, _)| job);
    let ended = pairs().filter_map(|(job, record)| Some((job.settings.id.as_str(), record.as_ref()?.ending)));
    (open.collect(), ended.collect())
}

fn list(options: &Campaign, plan: &Plan, program: &Program, context: &Context) -> Result<u8, Diagnostics> {
    let standing = options.out.as_ref().map(|out| Journal::standing(out, plan, program)).transpose();
    let standing = standing.map_err(Diagnostics::unplaced)?.unwrap_or_else(|| vec![None; plan.jobs.len()]);
    let (open, earlier) = divide(plan, &standing);
    if context.json {
        let jobs: Vec<_> = plan.jobs.iter().map(|job| &job.settings).collect();
        return json::print_value(&json!({ "schema": SCHEMA, "jobs": jobs, "to_run": open.len() }))
            .map(|()| 0);
    }
    let mut text = String::new();
    for (Job { settings, .. }, record) in plan.jobs.iter().zip(&standing) {
        text += &format!(
            "{}  {}  {}\n",
            if record.is_some() { "done" } else { "run " },
            settings.id,
            settings.call()
        );
    }
    if options.slurm {
        let spool =
            Spool::of(options.out.as_deref().unwrap_or(Path::new("."))).map_err(Diagnostics::unplaced)?;
        text.extend(
            spool
                .arrays(program, &plan.folder, &open, &earlier)
                .iter()
                .map(|array| format!("\n{}", array.script)),
        );
    }
    console::print(&text)?;
    console::note(format!("jobs: {}, to run: {}", plan.jobs.len(), open.len()));
    Ok(0)
}

/// Runs what is missing. Gives all results in the order of the plan, and how many were there before.
fn complete(
    options: &Campaign,
    out: &Path,
    plan: &Plan,
    program: &Program,
    context: &Context,
) -> Result<(Vec<Record>, usize), String> {
    let (mut journal, spool, budget) = (Journal::open(out)?, Spool::of(out)?, &context.budget);
    if let numbers @ [_, ..] = &spool.submitted()?[..] {
        console::note(format!("waiting for Slurm jobs {}", numbers.join(", ")));
    }
    let is_spool_empty = spool.collect(budget, &mut |record| journal.add(&record))?;
    let mut records = Journal::standing(out, plan, program)?;
    journal.restart_with(&records.iter().flatten().collect::<Vec<_>>())?;
    let (open, earlier) = divide(plan, &records);
    let positions: HashMap<_, _> =
        plan.jobs.iter().enumerate().map(|(at, job)| (&job.settings.id, at)).collect();
    let style = ProgressStyle::with_template("{elapsed} {pos}/{len} {wide_msg}")
        .expect("the template is well formed");
    let progress = ProgressBar::new(open.len() as u64).with_style(style);
    let mut keep = |record: Record| {
        journal.add(&record).map_err(|why| format!("{why}; the same command goes on from here"))?;
        progress.set_message(record.job.title());
        progress.inc(1);
        if let Some(&position) = positions.get(&record.job.id) {
            records[position] = Some(record);
        }
        Ok(())
    };
    if is_spool_empty && options.slurm {
        for array in spool.arrays(program, &plan.folder, &open, &earlier) {
            console::note(format!("submitted Slurm job {}", spool.submit(&array, &options.sbatch)?));
        }
        spool.collect(budget, &mut keep)?;
    } else if is_spool_empty {
        let cores = on_threads(options.threads, budget).threads.get();
        Runner { program, folder: &plan.folder, cores, budget }.run(&open, &earlier, &mut keep)?;
    }
    progress.finish_and_clear();
    Ok((records.into_iter().flatten().collect(), earlier.len()))
}

fn write_outputs(out: &Path, title: &str, records: &[Record]) -> Result<(), String> {
    replace_file(&out.join("results.csv"), |file| campaign::write_csv(records, file))?;
    replace_file(&out.join("junit.xml"), |file| campaign::write_junit(records, file))?;
    replace_file(&out.join("report.html"), |file| {
        file.write_all(campaign::html_report(title, records).as_bytes())
    })?;
    let folder = out.join("plots");
    let unwritable = |why| format!("cannot write `{}`: {why}", folder.display());
    fs::create_dir_all(&folder).map_err(unwritable)?;
    campaign::plots(records)
        .iter()
        .try_for_each(|(stem, svg)| fs::write(folder.join(format!("{stem}.svg")), svg).map_err(unwritable))
}

fn summarise(
    records: &[Record],
    reused: usize,
    missing: usize,
    out: &Path,
    context: &Context,
) -> Result<(), Diagnostics> {
    let mut problems = Vec::new();
    for record in records {
        let title = record.job.title();
        if matches!(record.ending, Ending::Crashed | Ending::Refused) {
            let cause = record.message.as_deref().and_then(|message| message.lines().next());
            problems.push(format!("{}  {title}: {}", record.ending, cause.unwrap_or_default()));
        }
        problems.extend(record.unmet().map(|(property, expected, verdict)| {
            format!(
                "unmet  {title}: {property} should be {expected}, and is {}",
                verdict.unwrap_or("without a verdict")
            )
        }));
    }
    let endings = tally(records.iter().map(|record| record.ending.to_string()));
    let verdicts =
        tally(records.iter().flat_map(|record| &record.results).map(|result| result.verdict.clone()));
    let jobs = records.len() + missing;
    if context.json {
        return json::print_value(&json!({
            "schema": SCHEMA, "jobs": jobs, "reused": reused, "missing": missing,
            "endings": endings, "verdicts": verdicts, "problems": problems,
        }));
    }
    let counts = |counts: &BTreeMap<String, usize>| {
        counts.iter().map(|(name, count)| format!("{count} {name}")).collect::<Vec<_>>().join(", ")
    };
    let mut lines = problems;
    lines.push(format!("jobs: {jobs} ({reused} kept from before): {}", counts(&endings)));
    lines.extend((!verdicts.is_empty()).then(|| format!("verdicts: {}", counts(&verdicts))));
    lines.extend(
        (missing > 0).then(|| format!("without a result: {missing}; the same command goes on with them")),
    );
    console::print(&format!("{}\nreport: {}\n", lines.join("\n"), out.join("report.html").display()))
}

fn tally(names: impl Iterator<Item = String>) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    counts
}
