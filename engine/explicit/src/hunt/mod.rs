//! Randomised searches in fixed memory, for traces in models that are too large to exhaust.
//!
//! Each thread runs one [`trial`] after another, every one in another [`style`]. They share only the machine
//! code. A find stops them all until its run is [shortened](shorten) and replayed. No reduction is used.

mod shorten;
mod style;
mod trial;

use std::ops::ControlFlow;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use polytick_ir::{InstanceError, Interpreter, Num, Remark, System, Trace, Value};
use polytick_search::{Budget, Exhausted};

use self::trial::{Hunter, Path, Stopped};
use crate::compile::Machine;
use crate::layout::Layout;
use crate::pass::GRACE;
use crate::program::Program;
use crate::search::{FIRST_ROOM, Listener, MAX_ROOM, more_room};
use crate::stepper::{Obstacle, Runner};
use crate::worker::{Orders, Pause};
use crate::{Ending, Goal, Job};

/// A hunt ends once this many trials have run out of states. One may miss some, where hashes collide.
const ENOUGH_SWEEPS: u64 = 8;

/// A field that overflows gets room for this many times its value, since compiling again stops all trials.
const GROWTH: i64 = 64;

/// The least free memory for each thread, whose buffers do not shrink with its share.
const THREAD_MEMORY: u64 = 8 << 20;

/// What a hunt found.
#[derive(Clone, Debug, Default)]
pub struct Haul {
    /// For each property of the system.
    pub goals: Vec<Goal>,
    /// Why it ended. It is complete if it seems to have met every state, which proves nothing.
    pub ending: Ending,
    /// The searches that were started.
    pub searches: u64,
    /// The states expanded, each as often as a search met it.
    pub states: u64,
    /// The steps followed.
    pub transitions: u64,
}

#[derive(Default)]
struct Tally {
    trials: AtomicU64,
    /// The trials that ran out of states.
    sweeps: AtomicU64,
    states: AtomicU64,
    transitions: AtomicU64,
}

/// What the trials share.
struct Ground<'a> {
    runner: &'a Runner<'a>,
    orders: &'a Orders,
    before: Option<&'a Num>,
    seed: u64,
    /// The words that one thread may take for its filter, and again for its stack.
    share: usize,
    tally: &'a Tally,
    stopping: AtomicBool,
}

/// Hunts for one trace for each property until `allowance` runs out; the job's budget is for what follows a
/// find. With one thread, the seed decides the result. An error is one in the model.
pub fn hunt(
    system: &System,
    job: &Job,
    seed: u64,
    allowance: &Budget,
    listener: &mut Listener,
) -> Result<Haul, Remark> {
    let mut goals = vec![Goal::default(); system.properties.len()];
    let mut orders =
        Orders { open: vec![true; goals.len()], solutions: 1, has_history: true, ..Orders::of(system) };
    let (tally, mut room) = (Tally::default(), FIRST_ROOM);
    let ending = loop {
        orders.pause_if_outgrown = room < MAX_ROOM;
        let program = match Program::new(system, &job.step, room, allowance) {
            Ok(program) => program,
            Err(InstanceError::Invalid(remark)) => return Err(remark),
            Err(InstanceError::Unsupported(remark)) => break Ending::Unsupported(remark),
            Err(InstanceError::Stopped) => break Ending::Exhausted(allowance.reason_to_stop()),
        };
        let runner =
            Runner { program: &program, layout: Layout::new(&program), machine: None, budget: allowance };
        let mut found = |goal: usize, traced| match traced {
            Ok(trace) => {
                goals[goal].traces.push(trace);
                listener(goal, &goals[goal].traces);
            }
            Err(doubt) => goals[goal].doubt = Some(doubt),
        };
        match rounds(runner, job, seed, &mut orders, &tally, &mut found) {
            Some(ending) => break ending,
            None => room = more_room(room),
        }
    };
    let [searches, states, transitions] =
        [tally.trials, tally.states, tally.transitions].map(AtomicU64::into_inner);
    Ok(Haul { goals, ending, searches, states, transitions })
}

/// Runs trials, and deals with whatever stops them; `None` if a sequence needs more room.
fn rounds<'a>(
    mut runner: Runner<'a>,
    job: &Job<'a>,
    seed: u64,
    orders: &mut Orders,
    tally: &Tally,
    found: &mut dyn FnMut(usize, Result<Trace, Remark>),
) -> Option<Ending> {
    let (program, allowance) = (runner.program, runner.budget);
    widen(&mut runner, &program.initial);
    loop {
        let is_minor = |goal| Some(goal) == orders.well_defined && !job.insist_on_well_defined;
        if orders.open.iter().enumerate().all(|(goal, open)| !open || is_minor(goal)) {
            return Some(Ending::Answered);
        }
        // A quarter each for filters and stacks leaves half for buffers and traces.
        let free = allowance.memory_limit().saturating_sub(allowance.progress().memory);
        let threads = (free / THREAD_MEMORY).clamp(1, job.crew.threads() as u64) as usize;
        let share = usize::try_from(free / 4 / 8).unwrap_or(usize::MAX) / threads;
        let ground = Ground {
            runner: &runner,
            orders,
            before: job.before.as_ref(),
            seed,
            share,
            tally,
            stopping: false.into(),
        };
        let stopped = job.crew.run(&mut vec![(); threads], &mut vec![(); 4 * threads], |(), (), _| {
            let mut hunter = Hunter::new(&ground);
            let stopped = loop {
                if let Err(stopped) = hunter.trial() {
                    break Some(stopped);
                } else if tally.sweeps.load(Relaxed) >= ENOUGH_SWEEPS {
                    break None;
                }
            };
            ground.stopping.store(true, Relaxed);
            match stopped {
                Some(Stopped::ByAnother) => ControlFlow::Continue(()),
                stopped => ControlFlow::Break(stopped),
            }
        });
        match stopped.break_value().flatten() {
            Some(Stopped::Found(goal, path)) => {
                runner.budget = job.budget;
                found(goal, trace(&runner, orders, job.before.as_ref(), goal, path));
                (orders.open[goal], runner.budget) = (false, allowance);
                tally.sweeps.store(0, Relaxed);
            }
            Some(Stopped::Paused(Pause::Outgrown)) => return None,
            Some(Stopped::Paused(Pause::Obstacle(obstacle))) => match obstacle {
                Obstacle::TooWide(values) => widen(&mut runner, &[values]),
                Obstacle::Unsupported(remark) => return Some(Ending::Unsupported(remark)),
                Obstacle::Exhausted(exhausted) => return Some(Ending::Exhausted(exhausted)),
            },
            _ => return Some(Ending::Complete),
        }
    }
}

/// Compiles for a layout with room for these states, and for much larger values.
fn widen(runner: &mut Runner, states: &[Vec<Value>]) {
    let larger = |value: &Value| match value.as_number() {
        Some(number) if number.bits() < 32 => {
            let margin = Num::int(if *number < Num::ZERO { -GROWTH } else { GROWTH });
            (number * Num::int(GROWTH) + margin).into()
        }
        _ => value.clone(),
    };
    let more = states.iter().flat_map(|state| [state.clone(), state.iter().map(larger).collect()]);
    runner.layout = runner.layout.refit(&[], &more.collect::<Vec<_>>());
    runner.machine = Machine::new(runner.program, &runner.layout, runner.budget);
}

fn trace(
    runner: &Runner,
    orders: &Orders,
    before: Option<&Num>,
    goal: usize,
    path: Path,
) -> Result<Trace, Remark> {
    let Runner { program, layout, budget, .. } = runner;
    let (property, path) =
        (&program.system.properties[goal], shorten::shorten(runner, orders, before, goal, path));
    let grace = LazyLock::new(|| Budget::new(Some(GRACE), Some(u64::MAX)));
    let keep_going = || match budget.check() {
        Err(Exhausted::Time | Exhausted::Interrupted) => grace.check().is_ok(),
        checked => checked.is_ok(),
    };
    let states = path.states.chunks_exact(layout.width).map(|state| layout.decode(state));
    let timed: Vec<_> = path.times.iter().cloned().zip(states).take_while(|_| keep_going()).collect();
    if timed.len() < path.times.len() {
        let message = format!(
            "a run of {} steps answers it, but the budget ran out before its trace",
            path.times.len() - 1
        );
        return Err(Remark::new(property.span, message));
    }
    program.trace(&timed, property, Interpreter::new(program.system).only_while(&keep_going))
}
