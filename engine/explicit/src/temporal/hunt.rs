//! Unfolds a product, and looks in it for bad prefixes and, at growing intervals, for lassos.

use polytick_ir::{Num, Remark, Trace};
use polytick_search::{Cycles, Exhausted, Graph, Marks, Plan, Stop};
use polytick_temporal::{Candidate, Task};

use super::Refutation;
use super::lasso::Run;
use super::product::Product;
use super::unfolder::{Scout, Worker};
use crate::compile::{Machine, trouble};
use crate::layout::Layout;
use crate::pass::batch_size;
use crate::stepper::{Obstacle, Runner};
use crate::vacuity::{Coverage, lock_warning};
use crate::{Ending, Findings, Goal, Job};

/// Cycles are first sought among this many nodes, and again whenever the nodes have grown by the factor.
const FIRST_CHECK: usize = 256;
const GROWTH: usize = 4;

/// The most prefixes that go to the judge in all, and the most lassos at one check.
const PREFIXES: usize = 16;
const LASSOS: usize = 8;

/// The paths that one check examines for loops that drift, the most steps in one, and the most such loops
/// that go to the judge in all. It may follow one for long before it rejects it.
const DRIFT_PATHS: usize = 16;
const DRIFT_STEPS: usize = 2_000;
const DRIFTS: usize = 3;

/// Why a hunt ends before the graph does.
enum Halt {
    /// With its trace, unless any accepting cycle was wanted.
    Found(Option<Box<Trace>>),
    Obstacle(Obstacle),
}

impl From<Obstacle> for Halt {
    fn from(obstacle: Obstacle) -> Halt {
        Halt::Obstacle(obstacle)
    }
}

impl From<Exhausted> for Halt {
    fn from(exhausted: Exhausted) -> Halt {
        Halt::Obstacle(Obstacle::Exhausted(exhausted))
    }
}

pub(super) struct Hunt<'a> {
    product: &'a Product<'a>,
    task: Option<&'a Task>,
    job: &'a Job<'a>,
    runner: Runner<'a>,
    scouts: Vec<Scout>,
    /// Why the judge rejected a run that the automaton accepts.
    doubt: Option<Remark>,
    /// The frontier at the last check.
    checked: (Num, u64),
    prefixes_left: usize,
    drifts_left: usize,
}

impl<'a> Hunt<'a> {
    /// Searches up to `most` nodes, and also says whether the time bound left any out. With no task, any
    /// accepting cycle is an answer.
    pub(super) fn run(
        product: &'a Product<'a>,
        task: Option<&'a Task>,
        job: &'a Job<'a>,
        most: usize,
        room: usize,
    ) -> (Refutation, bool) {
        let program = &product.program;
        let mut widest = program.initial[0].clone();
        widest[program.variables.len() - 1] = Num::from(product.automaton.states.len() - 1).into();
        let (layout, mut initial) = (Layout::new(program).refit(&[], &[widest]), Vec::new());
        let fits = program.initial.iter().all(|state| layout.encode(state, &mut initial));
        assert!(fits, "a layout has room for the initial states");
        let plan = Plan {
            start: program.system.start_time.clone(),
            before: job.before.clone(),
            layers_differ: false,
            merge_after: None,
            batch: batch_size(program, &layout),
        };
        let mut graph = Graph::new(plan, layout.width, initial, job.crew, job.budget);
        let mut hunt = Hunt {
            product,
            task,
            job,
            runner: Runner { program, layout, machine: None, budget: job.budget },
            scouts: (0..job.crew.threads()).map(|_| Scout::new(product)).collect(),
            doubt: None,
            checked: (program.system.start_time.clone(), 0),
            prefixes_left: PREFIXES,
            drifts_left: DRIFTS,
        };
        let halt = graph
            .as_mut()
            .map_err(|exhausted| Halt::from(*exhausted))
            .and_then(|graph| hunt.explore(graph, most));
        let mut found = hunt.conclude(halt.err(), room);
        let Ok(graph) = graph else { return (found, false) };
        (found.findings.states, found.findings.transitions) = (graph.states() as u64, graph.transitions());
        (found, graph.passed_bound())
    }

    fn conclude(self, halt: Option<Halt>, room: usize) -> Refutation {
        let (ending, traces) = match halt {
            None => (Ending::Complete, Vec::new()),
            Some(Halt::Found(trace)) => (Ending::Answered, Vec::from_iter(trace.map(|trace| *trace))),
            Some(Halt::Obstacle(Obstacle::Exhausted(exhausted))) => {
                (Ending::Exhausted(exhausted), Vec::new())
            }
            Some(Halt::Obstacle(Obstacle::Unsupported(remark))) => (Ending::Unsupported(remark), Vec::new()),
            Some(Halt::Obstacle(Obstacle::TooWide(_))) => unreachable!("a wider layout was made"),
        };
        let (program, any) = (self.runner.program, |seen: fn(&Scout) -> bool| self.scouts.iter().any(seen));
        let outgrown = any(|scout| scout.troubles & trouble::OUTGROWS != 0);
        let is_faultless = ending == Ending::Complete
            && !any(|scout| scout.was_diverted || scout.troubles & trouble::FAULT != 0);
        let has_held = |rule: usize| self.scouts.iter().any(|scout| scout.has_held[rule]);
        let (coverage, mut warnings) = (Coverage { program, has_held: &has_held }, Vec::new());
        if is_faultless && !outgrown {
            let is_stuck = any(|scout| scout.saw_deadlock) && !program.on_grid;
            warnings.extend(lock_warning(program, is_stuck, false).into_iter().chain(coverage.never(None)));
        }
        let findings = Findings {
            goals: vec![Goal { doubt: self.doubt.clone().filter(|_| traces.is_empty()), traces }],
            ending,
            time: self.checked.0.clone(),
            depth: self.checked.1,
            on_grid: program.on_grid,
            sequence_length: outgrown.then_some(room),
            may_fault: program.may_fault(),
            compiled: self.runner.machine.is_some(),
            moved: coverage.moved(),
            warnings,
            ..Findings::default()
        };
        Refutation { is_well_defined: is_faultless || !findings.may_fault, findings }
    }

    fn explore(&mut self, graph: &mut Graph, most: usize) -> Result<(), Halt> {
        let (mut warm_up, mut check_at) = (Some(self.job.warm_up as usize), FIRST_CHECK);
        loop {
            if warm_up.take_if(|limit| graph.expanded() >= *limit).is_some() {
                self.refit(graph, &[], true)?;
            }
            let (product, runner) = (self.product, &self.runner);
            let mut workers =
                Vec::from_iter(self.scouts.iter_mut().map(|scout| Worker { product, runner, scout }));
            match graph.grow(&mut workers, warm_up.map_or(usize::MAX, |limit| limit - graph.expanded())) {
                Ok(Some(ends)) => self.try_prefixes(graph, &ends)?,
                Ok(None) => return self.check(graph, graph.passed_bound()),
                Err(Stop::Paused(Obstacle::TooWide(values))) => {
                    self.refit(graph, &[values], warm_up.is_none())?
                }
                Err(Stop::Paused(obstacle)) => return Err(obstacle.into()),
                Err(Stop::Exhausted(exhausted)) => return Err(exhausted.into()),
            }
            match graph.frontier() {
                (time, _) if product.program.instance.timed => {
                    self.job.budget.report_depth(format_args!("time {time}"))
                }
                (_, depth) => self.job.budget.report_depth(format_args!("depth {depth}")),
            }
            if graph.expanded() >= check_at {
                self.check(graph, true)?;
                check_at = GROWTH * graph.expanded();
            }
            if graph.states() > most {
                return Err(Exhausted::Memory.into());
            }
        }
    }

    /// Packs every node anew, with room for more.
    fn refit(
        &mut self,
        graph: &mut Graph,
        more: &[Vec<polytick_ir::Value>],
        compiles: bool,
    ) -> Result<(), Exhausted> {
        let old = &self.runner.layout;
        let mut extremes = vec![(u64::MAX, 0); old.fields.len()];
        graph.runs().for_each(|states| old.survey(states, &mut extremes));
        let new = old.refit(&extremes, more);
        graph.recode(new.width, &|states, words| old.convert(states, &new, words))?;
        self.runner.machine =
            compiles.then(|| Machine::new(self.runner.program, &new, self.job.budget)).flatten();
        self.runner.layout = new;
        Ok(())
    }

    /// The run through nodes, each with the marks of the edge into it where they matter.
    fn retrace(
        &self,
        graph: &Graph,
        path: impl Iterator<Item = (u32, Option<Marks>)>,
    ) -> Result<Run, Obstacle> {
        let stops = path.map(|(node, marks)| (self.runner.layout.decode(graph.state(node)), marks));
        self.product.retrace(stops, self.job.budget)
    }

    /// Halts if the judge confirms a candidate, and else gives its reason.
    fn judge(&self, candidate: &Candidate) -> Result<Remark, Halt> {
        let keep_going = || self.job.budget.check().is_ok();
        match self.task.map(|task| task.confirm_while(candidate, &keep_going)).transpose() {
            Ok(trace) => Err(Halt::Found(trace.map(Box::new))),
            Err(why) => self.job.budget.check().map(|()| why).map_err(Halt::from),
        }
    }

    fn try_prefixes(&mut self, graph: &Graph, ends: &[u32]) -> Result<(), Halt> {
        for end in ends.iter().take(self.prefixes_left) {
            self.prefixes_left -= 1;
            let run = self.retrace(graph, graph.path_to(*end).into_iter().map(|node| (node, None)))?;
            let why = self.judge(&run.candidate(None))?;
            self.doubt.get_or_insert(why);
        }
        Ok(())
    }

    /// Looks for lassos among the expanded nodes, and if the graph goes on, for loops that drift.
    fn check(&mut self, graph: &Graph, goes_on: bool) -> Result<(), Halt> {
        let labels = self.product.labels();
        let cycles = Cycles { graph, labels: &labels, acceptance: &self.product.acceptance };
        for knot in cycles.knots(LASSOS)? {
            if self.task.is_none() {
                return Err(Halt::Found(None));
            }
            let stem = graph.path_to(knot.entry);
            let cycle = cycles.cycle(&knot)?.into_iter();
            let cycle = cycle.map(|arrow| (arrow.target, Some(labels[arrow.label as usize].clone())));
            let (cycle, mut path) =
                (Vec::from_iter(cycle), Vec::from_iter(stem.iter().map(|node| (*node, None))));
            // A forgotten variable may come to repeat only after one lap.
            for _ in 0..=usize::from(
                self.product.program.reductions.has(polytick_search::Reduction::DeadVariables),
            ) {
                let loop_start = path.len() - 1;
                path.extend_from_slice(&cycle);
                let run = self.retrace(graph, path.iter().cloned())?;
                self.doubt = Some(self.judge(&run.candidate(Some(loop_start)))?);
            }
        }
        if goes_on && self.task.is_some() && !self.runner.layout.fields.iter().all(|field| field.is_complete)
        {
            self.try_drifts(graph)?;
        }
        self.checked = graph.frontier();
        Ok(())
    }

    fn try_drifts(&mut self, graph: &Graph) -> Result<(), Halt> {
        let field = self.runner.layout.fields[self.runner.layout.fields.len() - 1];
        let may_loop = |node: &u32| {
            let state = field.read(graph.state(*node)) as usize;
            self.product.may_loop(state, state)
        };
        let latest = Vec::from_iter((0..graph.states() as u32).rev().take(FIRST_CHECK).filter(may_loop));
        for node in latest.iter().step_by(latest.len().div_ceil(DRIFT_PATHS).max(1)) {
            let path = graph.path_to(*node);
            if self.drifts_left == 0 || path.len() > DRIFT_STEPS {
                break;
            }
            let run = self.retrace(graph, path.into_iter().map(|node| (node, None)))?;
            if let Some(candidate) = run.drifting(self.product) {
                self.drifts_left -= 1;
                // It was only a guess, so its rejection casts no doubt. A later check sees further.
                return self.judge(&candidate).map(drop);
            }
        }
        Ok(())
    }
}
