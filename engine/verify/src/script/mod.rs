//! Region scripts: runs them, and lets their searches answer what else is asked of the model.

mod answers;
mod evaluate;
mod prepare;
mod print;
mod set;
mod witness;

use std::time::{Duration, Instant};

use polytick_ir::script::Script;
use polytick_ir::{Remark, Span, Syntax, System, Trace};
use polytick_search::Crew;
use polytick_symbolic::{Failure, Keep, Reached, Space};

use self::evaluate::Evaluator;
use self::prepare::Prepared;
use self::witness::Witnesses;
use crate::allowance::{self, Allowance};
use crate::{Outcome, Report, Settings};

/// A script leaves part of a time-out to the other questions, which may be easier.
const ALLOWANCE: Allowance = Allowance { usual: Duration::from_secs(60), share: 0.7 };

/// Something that a script prints.
#[derive(Clone, Debug)]
pub enum Printed {
    /// A line of text.
    Line(String),
    /// A replayed run, from where the script said.
    Trace(Box<Trace>),
}

/// What a script printed.
#[derive(Clone, Debug, Default)]
pub struct Transcript {
    /// In order.
    pub output: Vec<Printed>,
    /// Why and where it stopped before its end, if it did.
    pub stopped: Option<Remark>,
}

/// The reachable set of the system, which a script happened to compute.
pub(crate) struct Whole<'a> {
    pub(crate) space: &'a Space<'a>,
    pub(crate) reached: Reached,
    witnesses: Witnesses<'a>,
}

/// Runs the script of a model, and then does what [`check`](crate::check) does. If the script has
/// computed the reachable set, the properties are read off that.
pub fn check_with_script(
    system: &System,
    script: &Script,
    syntax: Syntax,
    settings: &Settings,
    on_outcome: &mut dyn FnMut(&Outcome),
) -> Result<(Report, Transcript), Remark> {
    let started = Instant::now();
    crate::validate(system, settings)?;
    let asked = crate::selected(system, &settings.properties)?;
    let (transcript, report) =
        run(system, script, syntax, settings, |whole| answers::read_off(whole, &asked, syntax, settings))?;
    let mut report = match report.flatten() {
        Some(report) => {
            report.outcomes.iter().filter(|outcome| !outcome.traces.is_empty()).for_each(on_outcome);
            report
        }
        None => crate::check(system, settings, on_outcome)?,
    };
    report.stats.seconds = started.elapsed().as_secs_f64();
    Ok((report, transcript))
}

/// Runs a script, and hands the reachable set to `reuse` if the script has computed it.
pub(crate) fn run<T>(
    system: &System,
    script: &Script,
    syntax: Syntax,
    settings: &Settings,
    reuse: impl FnOnce(Whole) -> T,
) -> Result<(Transcript, Option<T>), Remark> {
    let (budget, crew) = (ALLOWANCE.of(&settings.budget), Crew::new(settings.threads.get()));
    let stopped = |failure, place: Span| match failure {
        Failure::Invalid(remark) if remark.span == Span::default() => Err(Remark { span: place, ..remark }),
        Failure::Invalid(remark) => Err(remark),
        other => {
            let why = allowance::explain(other, &ALLOWANCE, &settings.budget);
            let span = if why.span == Span::default() { place } else { why.span };
            Ok(Remark::new(span, format!("the script did not finish: {why}")))
        }
    };
    let prepared = Prepared::new(system, script);
    let space = match Space::new(&prepared.system, &Keep::All, &budget) {
        Ok(space) => space,
        Err(failure) => {
            let stopped = Some(stopped(failure, Span::default())?);
            return Ok((Transcript { output: Vec::new(), stopped }, None));
        }
    };
    let witnesses = Witnesses::new(system, &space, &crew, &budget);
    let mut evaluator = Evaluator::new(script, &prepared, &space, witnesses, syntax);
    let failure = evaluator.block(&script.statements).err();
    let Evaluator { output, place, whole, witnesses, .. } = evaluator;
    let transcript =
        Transcript { output, stopped: failure.map(|failure| stopped(failure, place)).transpose()? };
    Ok((transcript, whole.map(|reached| reuse(Whole { space: &space, reached, witnesses }))))
}
