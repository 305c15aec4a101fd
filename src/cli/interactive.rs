//! Stepping by hand. The dialogue is on standard error, which leaves standard output to the report.

use std::io::{self, BufRead};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use polytick::ir::{Action, Property, Remark, Span};
use polytick::record::{Fields, changes};
use polytick::simulation::{Simulation, Stop};
use polytick::verify::{Budget, Exhausted, findings};

use super::subject::Subject;
use super::{console, text};

const HELP: &str = "Type the number of a step, or steps as in a script; an empty line takes a random step.
:state shows the whole state, :undo takes a step back, and :quit ends the run.";

/// How often the budget is asked while no line comes.
const POLL: Duration = Duration::from_millis(50);

pub fn run(
    simulation: &mut Simulation,
    subject: &Subject,
    properties: &[Property],
    budget: &Budget,
) -> Result<Stop, Remark> {
    console::note(HELP);
    let lines = typed_lines();
    let mut shown = None;
    loop {
        show_position(simulation, subject, properties, &mut shown)?;
        let choices = if simulation.trace().fault.is_some() { Vec::new() } else { simulation.choices()? };
        for (number, action) in (1..).zip(&choices) {
            let command = subject.notation().show_command(simulation.trace().last_state(), action);
            console::note(format!("{number:>4}  {command}"));
        }
        console::prompt("> ");
        let line = match next_line(&lines, budget) {
            Ok(line) => line.unwrap_or_else(|| ":quit".into()),
            Err(limit) => return Ok(Stop::Exhausted(limit)),
        };
        match line.trim() {
            ":quit" | ":q" => {
                return Ok(if simulation.trace().fault.is_some() { Stop::Fault } else { Stop::Done });
            }
            ":state" => shown = None,
            ":undo" if simulation.undo() => {}
            ":undo" => console::note("there is no step to take back"),
            line if line.starts_with([':', '?']) => console::note(HELP),
            line => match step(simulation, line, choices) {
                Ok(Stop::Done) => {}
                Ok(stop) => console::note(stop),
                Err(why) => console::note(subject.error(why)),
            },
        }
    }
}

fn step(simulation: &mut Simulation, line: &str, choices: Vec<Action>) -> Result<Stop, Remark> {
    match line.parse::<usize>() {
        Ok(number) => {
            let action = number.checked_sub(1).and_then(|position| choices.into_iter().nth(position));
            let unlisted = || Remark::new(Span::default(), format!("no step has the number {number}"));
            simulation.take(vec![action.ok_or_else(unlisted)?])
        }
        Err(_) if line.is_empty() => simulation.wander(1),
        Err(_) => simulation.follow(line),
    }
}

/// What has changed since `shown`, and what the run violates so far.
fn show_position(
    simulation: &Simulation,
    subject: &Subject,
    properties: &[Property],
    shown: &mut Option<Fields>,
) -> Result<(), Remark> {
    let trace = simulation.trace();
    let state = subject.notation().show_state(trace.last_state());
    console::note(format!("\nstep {}, time {}", trace.steps.len(), trace.last_state().time));
    changes(shown.as_ref(), &state).iter().for_each(|change| console::note(format!("  {change}")));
    *shown = Some(state);
    console::prompt(text::verdicts(subject, &findings(&subject.system, trace, properties, "simulate")?));
    Ok(())
}

/// Another thread does the blocking reads, so that Ctrl-C and the time limit end the wait.
fn typed_lines() -> Receiver<String> {
    let (sender, lines) = mpsc::sync_channel(0);
    thread::spawn(move || {
        let mut lines = io::stdin().lock().split(b'\n').map_while(Result::ok);
        lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into_owned()))
    });
    lines
}

/// `None` at the end of the input.
fn next_line(lines: &Receiver<String>, budget: &Budget) -> Result<Option<String>, Exhausted> {
    loop {
        budget.check()?;
        match lines.recv_timeout(POLL) {
            Err(RecvTimeoutError::Timeout) => {}
            received => return Ok(received.ok()),
        }
    }
}
