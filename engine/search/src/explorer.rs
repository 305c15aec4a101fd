//! Exploration in order of time, and within one time in order of steps.
//!
//! States of one time form a layer, and a layer is explored level by level. While a [`History`] is
//! kept, a level holds exactly the states that many steps into the layer, so traces are earliest
//! and shortest. Without one, a thread runs a few steps ahead of the level, while the table lines
//! that those steps probe are still in its cache.

mod saving;

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use crossbeam_utils::CachePadded;
use polytick_number::Num;

use crate::flat::Convert;
use crate::{Budget, Crew, Exhausted, History, Prober, Visited};

/// How many steps a thread may run ahead. The limit keeps an infinite branch from hiding the rest.
const RUN_AHEAD: u32 = 16;

/// One thread's means of computing successors.
pub trait Expander: Send {
    /// A reason to hand control back to the caller.
    type Pause: Send;

    /// Appends the successors of the states. After a pause the same states are offered again.
    fn expand(&mut self, states: &[u64], successors: &mut Successors) -> Result<(), Self::Pause>;
}

/// The successors of some states.
#[derive(Debug, Default)]
pub struct Successors {
    /// Those of the same time.
    pub now: Vec<u64>,
    /// Those of later times, each run with its positive delay.
    pub later: Vec<(Num, Vec<u64>)>,
}

impl Successors {
    /// Where to append the successors that come after this delay.
    pub fn after(&mut self, delay: &Num) -> &mut Vec<u64> {
        let known = self.later.iter().position(|(known, _)| known == delay);
        let position = known.or_else(|| self.later.iter().position(|(_, states)| states.is_empty()));
        let position = position.unwrap_or_else(|| {
            self.later.push(Default::default());
            self.later.len() - 1
        });
        self.later[position].0 = delay.clone();
        &mut self.later[position].1
    }

    /// Forgets the states and keeps the buffers.
    pub fn clear(&mut self) {
        self.now.clear();
        self.later.iter_mut().for_each(|(_, states)| states.clear());
    }
}

/// How to explore.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The time of the initial states.
    pub start: Num,
    /// States of this time and later are left out.
    pub before: Option<Num>,
    /// Whether equal words at different times are different states, so that a finished layer can go.
    pub layers_differ: bool,
    /// Successors after this delay are merged as they are found, and not only when their layer
    /// starts: for when a state has many, and none after any other delay.
    pub merge_after: Option<Num>,
    /// The most states to expand in one call.
    pub batch: usize,
}

/// Why a level was not finished.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop<Pause> {
    /// An expander asked.
    Paused(Pause),
    /// The budget ran out.
    Exhausted(Exhausted),
}

impl<Pause> From<Exhausted> for Stop<Pause> {
    fn from(exhausted: Exhausted) -> Self {
        Stop::Exhausted(exhausted)
    }
}

#[derive(Clone, Copy)]
enum Table {
    Current,
    /// The next layer's states, under [`Plan::merge_after`].
    Upcoming,
}

enum Job {
    /// New states, this many steps ahead of the level.
    Expand(u32),
    /// States that may be known already.
    Admit(Table),
}

struct Task {
    job: Job,
    states: Vec<u64>,
}

/// States in runs of at most a batch.
#[derive(Default)]
struct Runs(Vec<Vec<u64>>);

impl Runs {
    fn extend(&mut self, mut words: &[u64], run: usize) {
        while !words.is_empty() {
            match self.0.last_mut().filter(|last| last.len() < run) {
                Some(last) => last.extend_from_slice(
                    words.split_off(..words.len().min(run - last.len())).unwrap_or_default(),
                ),
                // Only a list that has filled one run is likely to fill another.
                None => self.0.push(Vec::with_capacity(if self.0.is_empty() { 0 } else { run })),
            }
        }
    }
}

/// What one thread has produced, and its scratch space.
#[derive(Default)]
struct Lane {
    successors: Successors,
    fresh: Vec<u64>,
    probers: [Prober; 2],
    next_level: Runs,
    later: BTreeMap<Num, Runs>,
    states: u64,
    transitions: u64,
    passed_bound: bool,
}

enum Halt<Pause> {
    Full(Table),
    Stop(Stop<Pause>),
}

/// A search in progress over states that are runs of `width` words, each with [`MARK`](crate::MARK).
pub struct Explorer<'a> {
    crew: &'a Crew,
    budget: &'a Budget,
    plan: Plan,
    width: usize,
    tables: [Visited; 2],
    lanes: Vec<CachePadded<Lane>>,
    tasks: Vec<Task>,
    later: BTreeMap<Num, Runs>,
    time: Num,
    depth: u64,
    history: Option<History>,
}

/// What the threads share while a level is explored.
struct Level<'a> {
    tables: &'a [Visited; 2],
    plan: &'a Plan,
    time: &'a Num,
    width: usize,
    run_ahead: u32,
}

impl<'a> Explorer<'a> {
    /// A search from these states, which keeps a history until told otherwise.
    pub fn new(
        plan: Plan,
        width: usize,
        initial: &[u64],
        crew: &'a Crew,
        budget: &'a Budget,
    ) -> Result<Self, Exhausted> {
        let mut first = Runs::default();
        first.extend(initial, plan.batch * width);
        Ok(Explorer {
            crew,
            budget,
            width,
            tables: [Visited::new(width, budget)?, Visited::new(width, budget)?],
            lanes: (0..crew.threads()).map(|_| CachePadded::default()).collect(),
            tasks: Vec::new(),
            later: BTreeMap::from([(plan.start.clone(), first)]),
            time: plan.start.clone(),
            depth: 0,
            history: Some(History::new(width)),
            plan,
        })
    }

    /// The distinct states found so far.
    pub fn states(&self) -> u64 {
        self.lanes.iter().map(|lane| lane.states).sum()
    }

    /// The steps followed so far.
    pub fn transitions(&self) -> u64 {
        self.lanes.iter().map(|lane| lane.transitions).sum()
    }

    /// The time of the current layer. Every state of an earlier time has been expanded.
    pub fn time(&self) -> &Num {
        &self.time
    }

    /// Every state that is fewer steps than this into the current layer has been expanded.
    pub fn depth(&self) -> u64 {
        self.depth.saturating_sub(1)
    }

    /// Whether some step has led to [`Plan::before`] or past it.
    pub fn passed_bound(&self) -> bool {
        self.lanes.iter().any(|lane| lane.passed_bound)
    }

    /// The levels so far, the current one last, unless they were dropped.
    pub fn history(&self) -> Option<&History> {
        self.history.as_ref()
    }

    /// Gives up traces for memory and speed.
    pub fn drop_history(&mut self) {
        self.history = None;
    }

    /// Moves on from a finished level to the next, and says whether there is one.
    pub fn advance(&mut self) -> Result<bool, Exhausted> {
        for lane in &mut self.lanes {
            self.tasks.extend(lane.next_level.0.drain(..).map(|states| Task { job: Job::Expand(0), states }));
        }
        if !self.tasks.is_empty() {
            self.depth += 1;
            if let Some(history) = &mut self.history {
                history.push(&self.time, self.tasks.iter().map(|task| &task.states[..]));
            }
            return Ok(true);
        }
        for lane in &mut self.lanes {
            for (time, mut runs) in std::mem::take(&mut lane.later) {
                self.later.entry(time).or_default().0.append(&mut runs.0);
            }
        }
        let Some(layer) = self.later.first_entry().filter(|layer| self.plan.includes(layer.key())) else {
            return Ok(false);
        };
        self.tables[Table::Upcoming as usize].clear(self.crew, self.budget)?;
        if self.plan.layers_differ {
            self.tables[Table::Current as usize].clear(self.crew, self.budget)?;
        }
        let (time, seeds) = layer.remove_entry();
        (self.time, self.depth) = (time, 0);
        self.tasks.extend(seeds.0.into_iter().map(|states| Task { job: Job::Admit(Table::Current), states }));
        Ok(true)
    }

    /// Expands what is left of the current level, with one expander for each thread.
    pub fn finish_level<E: Expander>(&mut self, expanders: &mut [E]) -> Result<(), Stop<E::Pause>> {
        loop {
            let run_ahead = if self.history.is_some() { 0 } else { RUN_AHEAD };
            let level = Level {
                tables: &self.tables,
                plan: &self.plan,
                time: &self.time,
                width: self.width,
                run_ahead,
            };
            let (budget, forgotten) = (self.budget, self.states() - self.tables[0].count() as u64);
            let mut workers: Vec<_> = self.lanes.iter_mut().zip(expanders.iter_mut()).enumerate().collect();
            let halt =
                self.crew.run(&mut workers, &mut self.tasks, |(position, (lane, expander)), task, tasks| {
                    level.work(lane, *expander, task, tasks)?;
                    if *position == 0 {
                        budget.report_states(forgotten + level.tables[0].count() as u64);
                    }
                    budget.check().map_or_else(
                        |exhausted| ControlFlow::Break(Halt::Stop(exhausted.into())),
                        ControlFlow::Continue,
                    )
                });
            for lane in &mut self.lanes {
                self.tables.iter().zip(&mut lane.probers).for_each(|(table, prober)| table.release(prober));
            }
            match halt {
                ControlFlow::Continue(()) => return Ok(()),
                ControlFlow::Break(Halt::Full(table)) => {
                    self.tables[table as usize].grow(self.crew, self.budget)?
                }
                ControlFlow::Break(Halt::Stop(stop)) => return Err(stop),
            }
        }
    }

    fn lists(&mut self) -> impl Iterator<Item = &mut Vec<u64>> {
        let of_lanes = self.lanes.iter_mut().flat_map(|lane| {
            let Lane { next_level, later, .. } = &mut **lane;
            later.values_mut().chain([next_level])
        });
        let runs = self.later.values_mut().chain(of_lanes).flat_map(|runs| &mut runs.0);
        runs.chain(self.tasks.iter_mut().map(|task| &mut task.states))
            .chain(self.history.iter_mut().map(|h| &mut h.words))
    }

    /// Calls `visit` on runs of states that together include every state that the search holds.
    pub fn for_each_run(&mut self, visit: &(dyn Fn(&[u64]) + Sync)) {
        let crew = self.crew;
        self.tables.iter().for_each(|table| table.for_each_run(crew, visit));
        crew.for_each(self.lists(), |states| visit(states));
    }

    /// Replaces every state that the search holds by the one of `width` words that `convert`
    /// appends for it. Distinct states must stay distinct. An error changes nothing.
    pub fn recode(&mut self, width: usize, convert: &Convert) -> Result<(), Exhausted> {
        let (crew, budget) = (self.crew, self.budget);
        let [current, upcoming] = &self.tables;
        let recoded = |table: &Visited| table.recoded(width, crew, budget, convert);
        self.tables = [recoded(current)?, recoded(upcoming)?];
        crew.for_each(self.lists(), |states| convert(&std::mem::take(states), states));
        self.width = width;
        self.history.iter_mut().for_each(|history| history.width = width);
        Ok(())
    }
}

impl Plan {
    pub(crate) fn includes(&self, time: &Num) -> bool {
        self.before.as_ref().is_none_or(|before| time < before)
    }
}

impl Level<'_> {
    fn work<E: Expander>(
        &self,
        lane: &mut Lane,
        expander: &mut E,
        task: Task,
        tasks: &mut Vec<Task>,
    ) -> ControlFlow<Halt<E::Pause>> {
        let ahead = match task.job {
            Job::Admit(table) => {
                return self.admit(lane, table, &task.states, 0, tasks).map_break(Halt::Full);
            }
            Job::Expand(ahead) => ahead,
        };
        let mut successors = std::mem::take(&mut lane.successors);
        successors.clear();
        if let Err(pause) = expander.expand(&task.states, &mut successors) {
            tasks.push(task);
            return ControlFlow::Break(Halt::Stop(Stop::Paused(pause)));
        }
        lane.transitions += (successors.now.len() / self.width) as u64;
        let mut full = self.admit(lane, Table::Current, &successors.now, ahead, tasks).break_value();
        for (delay, states) in successors.later.iter().filter(|(_, states)| !states.is_empty()) {
            let time = self.time + delay;
            if !self.plan.includes(&time) {
                lane.passed_bound = true;
                continue;
            }
            lane.transitions += (states.len() / self.width) as u64;
            if self.plan.merge_after.is_none() {
                lane.later.entry(time).or_default().extend(states, self.plan.batch * self.width);
            } else if let Some(table) = self.admit(lane, Table::Upcoming, states, 0, tasks).break_value() {
                full = Some(table);
            }
        }
        lane.successors = successors;
        full.map_or(ControlFlow::Continue(()), |table| ControlFlow::Break(Halt::Full(table)))
    }

    /// Queues those of the states that are new, or all of them again if the table is full.
    fn admit(
        &self,
        lane: &mut Lane,
        table: Table,
        states: &[u64],
        ahead: u32,
        tasks: &mut Vec<Task>,
    ) -> ControlFlow<Table> {
        let run = self.plan.batch * self.width;
        lane.fresh.clear();
        if !self.tables[table as usize].insert(states, &mut lane.fresh, &mut lane.probers[table as usize]) {
            tasks.extend(
                states.chunks(run).map(|states| Task { job: Job::Admit(table), states: states.to_vec() }),
            );
            return ControlFlow::Break(table);
        }
        if let (Table::Upcoming, Some(delay)) = (table, &self.plan.merge_after) {
            lane.later.entry(self.time + delay).or_default().extend(&lane.fresh, run);
            return ControlFlow::Continue(());
        }
        lane.states += (lane.fresh.len() / self.width) as u64;
        for states in lane.fresh.chunks(run) {
            // Short runs wait for the next level, where they are merged into full ones.
            if ahead < self.run_ahead && states.len() * 8 >= run {
                tasks.push(Task { job: Job::Expand(ahead + 1), states: states.to_vec() });
            } else {
                lane.next_level.extend(states, run);
            }
        }
        ControlFlow::Continue(())
    }
}
