//! The command line: arguments in, reports out.

mod arguments;
mod campaign;
mod certificates;
mod check;
mod compare;
mod console;
mod export;
mod interactive;
mod json;
mod progress;
mod proof_score;
mod reach;
mod reductions;
mod replay;
mod report;
mod score;
mod setup;
mod simulate;
mod subject;
mod text;

use std::fmt::Display;
use std::path::Path;

use clap::Parser;
use polytick::frontends::Diagnostics;
use polytick::verify::{Budget, Settings};

use arguments::{Arguments, Command};

/// The exit status for an error in the input or the call.
const BAD_INPUT: u8 = 2;
/// The exit status for an answer that is left open.
const UNDECIDED: u8 = 3;
/// What shells report for a process that Ctrl-C ended.
const ABORTED: i32 = 130;

/// What every command is given besides its own options.
struct Context {
    budget: Budget,
    json: bool,
}

/// Runs the command that the process was called with, and gives its exit status.
pub fn run() -> u8 {
    let Arguments { command, json, timeout, memory, as_job } = Arguments::parse();
    let context = Context { budget: Budget::new(timeout, memory), json };
    // An interrupted job must leave no report, or its campaign would keep that.
    let _supervised = as_job.then(polytick::campaign::Supervised::start);
    if !as_job {
        interrupt_on_signal(context.budget.clone());
    }
    let status = match command {
        Command::Check(options) => check::run(options, &context),
        Command::Prove(options) => check::prove(options, &context),
        Command::Reach(options) => reach::run(options, &context),
        Command::Simulate(options) => simulate::run(options, &context),
        Command::Replay(options) => replay::run(options, &context),
        Command::Export(options) => export::run(options, &context),
        Command::Campaign(options) => campaign::run(options, &context),
        Command::CampaignTask { array, index } => campaign::task(&array, index, &context),
        Command::Compare(options) => compare::run(options, &context),
        Command::Examples { folder } => setup::examples(&folder),
        Command::Completions { shell } => setup::completions(shell),
        Command::Man { folder } => setup::man_pages(&folder),
    };
    status.unwrap_or_else(|errors: Diagnostics| {
        console::note(errors);
        BAD_INPUT
    })
}

fn unwritable(path: &Path, why: impl Display) -> Diagnostics {
    Diagnostics::unplaced(format!("cannot write `{}`: {why}", path.display()))
}

/// For when the results are out: until then, a killed run still needs its checkpoint.
fn remove_spent_checkpoint(settings: &Settings) {
    if let Some(checkpoint) = &settings.checkpoint
        && let Err(why) = checkpoint.remove_if_spent()
    {
        console::warn(format!("cannot remove `{}`: {why}", checkpoint.path().display()));
    }
}

/// The first signal ends the run with what it knows; the second ends the process.
fn interrupt_on_signal(budget: Budget) {
    let mut was_signalled = false;
    let installed = ctrlc::set_handler(move || {
        if std::mem::replace(&mut was_signalled, true) {
            std::process::exit(ABORTED);
        }
        budget.interrupt();
    });
    if let Err(error) = installed {
        console::warn(format!("Ctrl-C will end the run without a report: {error}"));
    }
}
