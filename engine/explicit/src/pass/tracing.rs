//! From the states that answer properties to their traces.

use std::sync::LazyLock;
use std::time::Duration;

use polytick_ir::{Interpreter, Remark};
use polytick_search::{Budget, Explorer, History, Visit};

use super::{Answer, Pass};
use crate::stepper::Runner;
use crate::worker::Worker;

/// The time allowed, past the budget, for tracing what has been found already.
pub(crate) const GRACE: Duration = Duration::from_millis(500);

impl Pass<'_, '_> {
    pub(super) fn trace(&mut self, explorer: &Explorer) {
        let (Some(history), false) = (explorer.history(), self.untraced.is_empty()) else { return };
        let answers = self.untraced.clone();
        let (program, layout) = (self.runner.program, self.runner.layout.clone());
        let (budget, grace) = (self.job.budget, LazyLock::new(|| Budget::new(Some(GRACE), Some(u64::MAX))));
        let keep_going = || budget.check().is_ok() || grace.check().is_ok();
        let interpreter = Interpreter::new(program.system).only_while(&keep_going);
        let paths = self.paths(history, &answers, budget).or_else(|| self.paths(history, &answers, &grace));
        let trace = |(position, answer): (usize, &Answer)| {
            let property = &program.system.properties[answer.goal];
            let traced = paths.as_ref().ok_or_else(|| {
                Remark::new(
                    property.span,
                    "a state that answers it was found, but the budget ran out before its trace",
                )
            });
            let timed = |visit: &Visit| (history.time(visit.level).clone(), layout.decode(&visit.state));
            traced.and_then(|paths| {
                program.trace(&paths[position].iter().map(timed).collect::<Vec<_>>(), property, interpreter)
            })
        };
        let traces: Vec<_> = answers.iter().enumerate().map(trace).collect();
        if paths.is_none() || (traces.iter().any(Result::is_err) && budget.check().is_err()) {
            self.save_last(explorer);
        }
        for (answer, traced) in std::mem::take(&mut self.untraced).into_iter().zip(traces) {
            let goal = &mut self.goals[answer.goal];
            match traced {
                Ok(trace) => goal.traces.push(trace),
                Err(doubt) => goal.doubt = Some(doubt),
            }
            if goal.traces.len() == self.job.solutions {
                (self.listener)(answer.goal, &goal.traces);
            }
        }
    }

    /// A path to each answer, unless the budget runs out.
    fn paths(&mut self, history: &History, answers: &[Answer], budget: &Budget) -> Option<Vec<Vec<Visit>>> {
        let Runner { program, layout, machine, .. } = &mut self.runner;
        let runner = Runner { budget, program, layout: layout.clone(), machine: machine.take() };
        let targets = answers.iter().map(|answer| {
            let mut state = Vec::new();
            assert!(
                layout.encode(&answer.values, &mut state),
                "a layout has room for the states that were found"
            );
            Visit { level: answer.level, state }
        });
        let mut workers: Vec<_> =
            self.notes.iter_mut().map(|notes| Worker { runner: &runner, orders: None, notes }).collect();
        let paths = history.paths(targets.collect(), self.plan.batch, &mut workers, self.job.crew, budget);
        *machine = runner.machine;
        paths.ok()
    }
}
