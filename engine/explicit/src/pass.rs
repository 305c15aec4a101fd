//! One pass over the states that decides all properties, and traces those that it answers.

mod saving;
mod tracing;

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use polytick_ir::{Remark, Value};
use polytick_search::{Exhausted, Explorer, Plan, Reduction, Stop};

pub(crate) use saving::Saving;
pub(crate) use tracing::GRACE;

use crate::compile::Machine;
use crate::layout::Layout;
use crate::program::{Program, Purpose};
use crate::search::{Listener, MAX_ROOM};
use crate::stepper::{Obstacle, Runner};
use crate::vacuity::{Coverage, lock_warning};
use crate::worker::{Notes, Orders, Pause, Worker};
use crate::{Ending, Findings, Goal, Job, StepSize};

/// A search of fewer states than this is given up at once for one with more room for sequences.
const CHEAP_SEARCH: u64 = 100_000;

/// After a complete search of more states than this, sequences get no more room.
pub(crate) const COSTLY_SEARCH: u64 = 5_000_000;

/// How many more states are searched for `well_defined` alone, where it is not worth the whole search.
const WELL_DEFINED_STATES: u64 = 200_000;

/// The most states to expand at once, and the most words that their successors may take.
const MAX_BATCH: usize = 256;
const MAX_BATCH_WORDS: usize = 1 << 18;

/// How many states to expand at once.
pub(crate) fn batch_size(program: &Program, layout: &Layout) -> usize {
    let fan_out: usize =
        program.rules.iter().filter(|rule| rule.has_successor()).map(|rule| rule.ways()).sum();
    (MAX_BATCH_WORDS / (fan_out * layout.width).max(1)).clamp(1, MAX_BATCH)
}

/// Why the exploration of levels ended early.
enum Break {
    End(Ending),
    NeedsHistory,
    Outgrown,
}

impl From<Exhausted> for Break {
    fn from(exhausted: Exhausted) -> Break {
        Break::End(Ending::Exhausted(exhausted))
    }
}

/// A state that answers a property and has no trace yet.
#[derive(Clone)]
struct Answer {
    goal: usize,
    level: usize,
    values: Vec<Value>,
}

/// The numbers of states at which a pass changes course.
#[derive(Default)]
struct Schedule {
    /// Until then the history is kept, whatever its size.
    keep_history_until: u64,
    /// When answers were last traced.
    traced_at: u64,
    /// When the search for `well_defined` alone ends.
    give_up_at: Option<u64>,
}

pub(crate) struct Pass<'a, 'l> {
    job: &'a Job<'a>,
    runner: Runner<'a>,
    plan: Plan,
    orders: Orders,
    notes: Vec<Notes>,
    goals: Vec<Goal>,
    untraced: Vec<Answer>,
    schedule: Schedule,
    saving: Saving,
    gives_way: &'a dyn Fn(u64) -> bool,
    listener: &'a mut Listener<'l>,
}

impl<'a, 'l> Pass<'a, 'l> {
    pub(crate) fn new(
        program: &'a Program<'a>,
        job: &'a Job<'a>,
        mut goals: Vec<Goal>,
        saving: Saving,
        listener: &'a mut Listener<'l>,
    ) -> Self {
        let runner = Runner { program, layout: Layout::new(program), machine: None, budget: job.budget };
        goals
            .iter_mut()
            .filter(|goal| goal.traces.len() < job.solutions)
            .for_each(|goal| *goal = Goal::default());
        let orders = Orders {
            open: goals
                .iter()
                .enumerate()
                .map(|(at, goal)| goal.traces.is_empty() && job.answered.get(at) != Some(&true))
                .collect(),
            solutions: job.solutions,
            warm_up: Some(job.warm_up),
            pause_at: job.checkpoint.and_then(|checkpoint| checkpoint.due(Duration::ZERO)),
            ..Orders::of(program.system)
        };
        let ticks_branch =
            program.rules.iter().any(|rule| matches!(rule.purpose, Purpose::Tick { .. }) && rule.ways() > 1);
        let plan = Plan {
            start: program.system.start_time.clone(),
            before: job.before.clone(),
            layers_differ: (job.before.is_some() && !program.reductions.has(Reduction::TimeDominance))
                || program.instance.now.is_some(),
            merge_after: if let (StepSize::Fixed(step), true) = (&job.step, ticks_branch) {
                Some(step.clone())
            } else {
                None
            },
            batch: batch_size(program, &runner.layout),
        };
        let notes = (0..job.crew.threads()).map(|_| Notes::new(&runner)).collect();
        let keep_history_until = if job.solutions > 1 { u64::MAX } else { 0 };
        let schedule = Schedule { keep_history_until, ..Schedule::default() };
        Pass {
            job,
            runner,
            plan,
            orders,
            notes,
            goals,
            untraced: Vec::new(),
            schedule,
            saving,
            gives_way: &|_| false,
            listener,
        }
    }

    /// The same pass, which ends after a level once `gives_way` says so of the number of states.
    pub(crate) fn until(self, gives_way: &'a dyn Fn(u64) -> bool) -> Self {
        Pass { gives_way, ..self }
    }

    /// Also says whether to search again with more room for sequences.
    pub(crate) fn run(mut self, room: usize) -> (Findings, bool) {
        let (job, program) = (self.job, self.runner.program);
        let may_fault = program.may_fault();
        let mut findings = Findings {
            on_grid: program.on_grid,
            may_fault,
            reductions: program.reductions,
            ..Findings::default()
        };
        let mut stuck = false;
        let outcome = loop {
            let mut initial = Vec::new();
            assert!(
                program.initial.iter().all(|state| self.runner.layout.encode(state, &mut initial)),
                "a layout has room for the initial states"
            );
            let mut explorer = match Explorer::new(
                self.plan.clone(),
                self.runner.layout.width,
                &initial,
                job.crew,
                job.budget,
            ) {
                Ok(explorer) => explorer,
                Err(exhausted) => break Err(exhausted.into()),
            };
            let outcome = match self.resume(&mut explorer) {
                Ok(is_in_level) => self.explore(&mut explorer, is_in_level, room, may_fault),
                Err(unread) => {
                    // Memory that ran out here is no reason to search without dominance.
                    findings.reductions = Default::default();
                    break Err(unread);
                }
            };
            if let Err(Break::NeedsHistory) = outcome {
                self.schedule = Schedule { keep_history_until: u64::MAX, ..Schedule::default() };
                continue;
            }
            self.trace(&explorer);
            (findings.time, findings.depth) = (explorer.time().clone(), explorer.depth());
            (findings.states, findings.transitions) = (explorer.states(), explorer.transitions());
            let is_dominated = program.reductions.has(Reduction::TimeDominance);
            findings.is_closed = is_dominated && outcome.is_ok() && !explorer.passed_bound();
            stuck = program.instance.timed && self.plan.layers_differ && !explorer.passed_bound();
            break outcome;
        };
        let outgrown = self.notes.iter().any(|notes| notes.outgrown);
        let wants_room = matches!(outcome, Err(Break::Outgrown))
            || (outcome.is_ok() && outgrown && room < MAX_ROOM && findings.states < COSTLY_SEARCH);
        findings.ending = match outcome {
            Ok(()) => Ending::Complete,
            Err(Break::End(ending)) => ending,
            Err(Break::Outgrown | Break::NeedsHistory) => Ending::Answered,
        };
        let has_held = |rule: usize| self.notes.iter().any(|notes| notes.stepper.has_held[rule]);
        let coverage = Coverage { program, has_held: &has_held };
        let any = |seen: fn(&Notes) -> bool| self.notes.iter().any(seen);
        let lock =
            lock_warning(program, any(|notes| notes.deadlock.found), any(|notes| notes.timelock.found));
        findings
            .warnings
            .extend(lock.filter(|_| self.orders.deadlock_free.or(self.orders.timelock_free).is_none()));
        if findings.ending == Ending::Complete && !outgrown {
            let is_faulty = self
                .orders
                .well_defined
                .is_some_and(|goal| !self.orders.open[goal] || !self.goals[goal].traces.is_empty());
            findings
                .warnings
                .extend(coverage.never(stuck.then_some(&findings.time)).into_iter().filter(|_| !is_faulty));
        }
        (findings.moved, findings.compiled) = (coverage.moved(), self.runner.machine.is_some());
        findings.sequence_length = outgrown.then_some(room);
        findings.warnings.extend(self.saving.failure.take());
        if let (Some(checkpoint), Ending::Complete | Ending::Answered) = (job.checkpoint, &findings.ending) {
            checkpoint.set_spent(self.saving.stage.is_some() && !wants_room);
        }
        self.settle_doubts();
        (Findings { goals: self.goals, ..findings }, wants_room)
    }

    fn settle_doubts(&mut self) {
        let properties = &self.runner.program.system.properties;
        let suspicions = [
            (self.orders.deadlock_free, self.notes.iter().any(|notes| notes.deadlock.suspected)),
            (self.orders.timelock_free, self.notes.iter().any(|notes| notes.timelock.suspected)),
        ];
        for goal in suspicions.into_iter().filter_map(|(goal, suspected)| goal.filter(|_| suspected)) {
            let message = "sampling cannot leave some state, but a choice that it does not try might";
            self.goals[goal].doubt.get_or_insert(Remark::new(properties[goal].span, message));
        }
    }

    fn explore(
        &mut self,
        explorer: &mut Explorer,
        mut is_in_level: bool,
        room: usize,
        may_fault: bool,
    ) -> Result<(), Break> {
        let timed = self.runner.program.instance.timed;
        while is_in_level || explorer.advance().inspect_err(|_| self.save_last(explorer))? {
            match timed {
                true => self.job.budget.report_depth(format_args!("time {}", explorer.time())),
                false => self.job.budget.report_depth(format_args!("depth {}", explorer.depth())),
            }
            self.orders.has_history = explorer.history().is_some();
            if !std::mem::take(&mut is_in_level) {
                self.orders.pause_if_outgrown = room < MAX_ROOM && explorer.states() < CHEAP_SEARCH;
            }
            let finished = self.finish_level(explorer);
            if let Err(Break::End(Ending::Exhausted(_))) = finished {
                self.save_last(explorer);
            }
            self.collect_answers(explorer);
            finished?;
            let states = explorer.states();
            // Tracing costs as much as the search so far, so it waits until that has doubled.
            if !self.untraced.is_empty() && states >= 2 * self.schedule.traced_at {
                self.trace(explorer);
                self.schedule.traced_at = states;
            }
            if explorer.history().is_some_and(|history| history.bytes() > self.job.spare_history)
                && states > self.schedule.keep_history_until
            {
                self.trace(explorer);
                explorer.drop_history();
            }
            if self.is_answered() {
                let wants_faults =
                    may_fault && self.orders.well_defined.is_some_and(|goal| self.orders.open[goal]);
                let limit = *self.schedule.give_up_at.get_or_insert(2 * states + WELL_DEFINED_STATES);
                if !wants_faults || (states > limit && !self.job.insist_on_well_defined) {
                    return Err(Break::End(Ending::Answered));
                }
            }
            if (self.gives_way)(states) {
                return Err(Break::End(Ending::Answered));
            }
        }
        Ok(())
    }

    /// Whether some property is answered, and none but `well_defined` is still open.
    fn is_answered(&self) -> bool {
        let Orders { open, well_defined, .. } = &self.orders;
        open.contains(&false)
            && open.iter().enumerate().all(|(goal, open)| !open || Some(goal) == *well_defined)
    }

    fn finish_level(&mut self, explorer: &mut Explorer) -> Result<(), Break> {
        loop {
            let (runner, orders) = (&self.runner, Some(&self.orders));
            let mut workers: Vec<_> =
                self.notes.iter_mut().map(|notes| Worker { runner, orders, notes }).collect();
            match explorer.finish_level(&mut workers) {
                Ok(()) => return Ok(()),
                Err(Stop::Paused(Pause::WarmedUp)) => {
                    self.orders.warm_up = None;
                    self.refit(explorer, &[])?;
                }
                Err(Stop::Paused(Pause::Obstacle(Obstacle::TooWide(values)))) => {
                    self.refit(explorer, &[values])?
                }
                Err(Stop::Paused(Pause::Obstacle(Obstacle::Unsupported(remark)))) => {
                    return Err(Break::End(Ending::Unsupported(remark)));
                }
                Err(
                    Stop::Paused(Pause::Obstacle(Obstacle::Exhausted(exhausted)))
                    | Stop::Exhausted(exhausted),
                ) => return Err(exhausted.into()),
                Err(Stop::Paused(Pause::Due)) => self.save(explorer),
                Err(Stop::Paused(Pause::NeedsHistory)) => return Err(Break::NeedsHistory),
                Err(Stop::Paused(Pause::Outgrown)) => return Err(Break::Outgrown),
            }
        }
    }

    /// Packs every stored state anew, with room for more, and compiles for that layout.
    fn refit(&mut self, explorer: &mut Explorer, more: &[Vec<Value>]) -> Result<(), Exhausted> {
        let old = &self.runner.layout;
        let nothing = vec![(u64::MAX, 0); old.fields.len()];
        let extremes = Mutex::new(nothing.clone());
        explorer.for_each_run(&|states| {
            let mut own = nothing.clone();
            old.survey(states, &mut own);
            for (all, own) in extremes.lock().unwrap_or_else(PoisonError::into_inner).iter_mut().zip(own) {
                *all = (all.0.min(own.0), all.1.max(own.1));
            }
        });
        let new = old.refit(&extremes.into_inner().unwrap_or_else(PoisonError::into_inner), more);
        explorer.recode(new.width, &|states, words| old.convert(states, &new, words))?;
        self.runner.layout = new;
        self.compile();
        Ok(())
    }

    fn compile(&mut self) {
        let Runner { program, layout, machine, budget } = &mut self.runner;
        *machine = self.orders.warm_up.is_none().then(|| Machine::new(program, layout, budget)).flatten();
    }

    fn collect_answers(&mut self, explorer: &Explorer) {
        let Some(level) = explorer.history().map(|history| history.last_level()) else { return };
        for goal in 0..self.goals.len() {
            if self.notes.iter().all(|notes| notes.answers[goal].is_empty()) {
                continue;
            }
            let mut least: Vec<_> =
                self.notes.iter_mut().flat_map(|notes| std::mem::take(&mut notes.answers[goal])).collect();
            least.sort();
            least.dedup();
            let missing = self.job.solutions
                - self.goals[goal].traces.len()
                - self.untraced.iter().filter(|a| a.goal == goal).count();
            self.orders.open[goal] = least.len() < missing;
            self.untraced.extend(least.into_iter().take(missing).map(|values| Answer {
                goal,
                level,
                values,
            }));
            if self.job.solutions == 1 {
                self.schedule.keep_history_until = 4 * explorer.states();
            }
        }
    }
}
