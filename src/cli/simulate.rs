//! `polytick simulate`.

use std::fs::File;
use std::time::Instant;

use polytick::frontends::Diagnostics;
use polytick::ir::{Num, Property, Remark, Span};
use polytick::record::{Entry, table, write_csv};
use polytick::simulation::{Plan, Simulation, Stop};
use polytick::verify::{Report, Stats, StepSize, findings, selected, single_start};
use serde::Serialize;

use super::arguments::Simulate;
use super::report::{marked_run, of_runs};
use super::subject::Subject;
use super::{Context, UNDECIDED, console, interactive, json, reductions, text, unwritable};

const USUAL_STEPS: u64 = 100;
/// A time bound usually ends the run first, but time need not pass.
const STEPS_UNDER_TIME_BOUND: u64 = 10_000;

#[derive(Serialize)]
struct Run {
    /// A string, since many readers of JSON round large numbers.
    seed: String,
    stop: String,
    trace: Vec<Entry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    term: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    passage: Option<String>,
}

pub fn run(options: Simulate, context: &Context) -> Result<u8, Diagnostics> {
    if reductions::run(&options, context)? {
        return Ok(0);
    }
    let started = Instant::now();
    let mut subject = Subject::load(&options.model)?;
    if let Some(narrowed) = single_start(&subject.system, &context.budget) {
        subject.system = narrowed;
    }
    let error = |why| subject.error(why);
    let properties = selected(&subject.system, &options.model.properties).map_err(error)?;
    let plan = Plan {
        step: options.sampling.step.clone().unwrap_or(StepSize::Fixed(Num::ONE)),
        before: options.sampling.before.clone(),
        seed: options.seed,
        budget: context.budget.clone(),
    };
    let sampled = polytick::verify::with_atoms(&subject.system);
    let mut simulation = Simulation::new(&sampled, plan).map_err(error)?;
    // Opened first, so that a bad path does not cost a session of steps by hand.
    let csv = options
        .csv
        .as_deref()
        .map(|path| Ok((path, File::create(path).map_err(|why| unwritable(path, why))?)));
    let csv = csv.transpose()?;
    options.report.probe()?;
    let stop = drive(&mut simulation, &subject, &properties, &options, context);

    let trace = simulation.trace();
    let entries = subject.notation().record(trace);
    let outcomes = findings(&subject.system, trace, &properties, "simulate").map_err(error)?;
    if let Some((path, file)) = csv {
        write_csv(&entries, file).map_err(|why| unwritable(path, why))?;
    }
    if !context.json {
        console::print(&table(&subject.notation().outline(trace), &text::landmarks(&outcomes)))?;
    }
    let stop = stop.map_err(error)?;
    let ending = format!("the run ends {}: {stop}", text::end_of(&subject, trace));
    let steps = trace.steps.len() as u64;
    let report = Report {
        score: Vec::new(),
        outcomes,
        warnings: (stop == Stop::Stuck).then(|| Remark::new(Span::default(), &ending)).into_iter().collect(),
        stats: Stats {
            states: steps + 1,
            transitions: steps,
            seconds: started.elapsed().as_secs_f64(),
            ..Stats::default()
        },
    };
    let (term, passage) = subject.witness(trace, None).map(|witness| (witness.term, witness.passage)).unzip();
    if context.json {
        json::print(
            &subject,
            &report,
            Run { seed: options.seed.to_string(), stop: stop.to_string(), trace: entries, term, passage },
        )?;
    } else {
        let verdicts = text::verdicts(&subject, &report.outcomes);
        let term = term.map(|term| format!("In CafeOBJ: {term}\n")).unwrap_or_default();
        console::print(&format!("\n{term}{verdicts}{ending} (seed {})\n", options.seed))?;
    }
    options.report.write(|| {
        let title =
            format!("Simulation with seed {}{}", options.seed, text::scope(&subject.scope_within(&[])));
        of_runs(&subject, &report, ending, vec![marked_run(&subject, trace, title, &report.outcomes)])
    })?;
    Ok(match (report.exit_status(), stop) {
        (0, Stop::Exhausted(_)) => UNDECIDED,
        (status, _) => status,
    })
}

/// The script, then the random steps, then the steps by hand.
fn drive(
    simulation: &mut Simulation,
    subject: &Subject,
    properties: &[Property],
    options: &Simulate,
    context: &Context,
) -> Result<Stop, Remark> {
    let usual_steps = match options.sampling.before {
        _ if options.script.is_some() || options.interactive => 0,
        Some(_) => STEPS_UNDER_TIME_BOUND,
        None => USUAL_STEPS,
    };
    let mut stop = simulation.follow(options.script.as_deref().unwrap_or_default())?;
    if stop == Stop::Done {
        stop = simulation.wander(options.steps.unwrap_or(usual_steps))?;
    }
    if options.interactive {
        interactive::run(simulation, subject, properties, &context.budget)
    } else {
        Ok(stop)
    }
}
