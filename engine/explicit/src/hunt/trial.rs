//! One randomised search: depth first, a few states at each step, with a few bits for each state seen.
//!
//! The stack holds the states that were expanded on the way down, and the successors still to be tried.
//! A run is found in it backwards, by expanding each step's states again one by one.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use fastrand::Rng;
use polytick_ir::Num;
use polytick_search::{Expander, Successors, hash};

use super::Ground;
use super::style::Style;
use crate::checkpoint::digest;
use crate::stepper::Obstacle;
use crate::worker::{Notes, Pause, Worker};

/// With 32 bits for each state and three set, under one state in 300 is taken for seen.
const STATES_PER_WORD: usize = 2;

/// How many steps are taken between looks at the budget, once the rules are compiled.
const STEPS_PER_CHECK: usize = 16;

/// A run, as packed states with their times.
#[derive(Clone, Default)]
pub(super) struct Path {
    pub(super) states: Vec<u64>,
    pub(super) times: Vec<Num>,
}

/// Why a trial did not get to its end.
pub(super) enum Stopped {
    /// This run answers that property.
    Found(usize, Path),
    Paused(Pause),
    ByAnother,
}

impl From<Pause> for Stopped {
    fn from(pause: Pause) -> Stopped {
        Stopped::Paused(pause)
    }
}

/// States of one time on the stack: first those still to be tried, best last, then those being followed.
struct Frame {
    time: Num,
    depth: usize,
    untried: Range<usize>,
    followed: Range<usize>,
}

/// Remembers states by three bits of one word, so it may take a new state for seen.
#[derive(Default)]
struct Filter(Vec<u64>);

impl Filter {
    #[inline]
    fn bits(&mut self, state: &[u64], salt: u64) -> (&mut u64, u64) {
        let hash = hash(&[hash(state) ^ salt]);
        let at = ((u128::from(hash) * self.0.len() as u128) >> 64) as usize;
        (&mut self.0[at], [8, 14, 20].iter().fold(0, |bits, shift| bits | 1 << (hash >> shift & 63)))
    }
}

/// One thread, and the buffers that it keeps from trial to trial.
pub(super) struct Hunter<'a> {
    ground: &'a Ground<'a>,
    notes: Notes,
    successors: Successors,
    filter: Filter,
    stack: Vec<u64>,
    frames: Vec<Frame>,
    /// The cost, a random rank and the position of each successor.
    ranked: Vec<(i64, u32, u32)>,
    random: Rng,
    salt: u64,
    /// Whether the trial has left out some state that it had not seen.
    has_skipped: bool,
}

impl<'a> Hunter<'a> {
    pub(super) fn new(ground: &'a Ground<'a>) -> Hunter<'a> {
        Hunter {
            ground,
            notes: Notes::new(ground.runner),
            successors: Successors::default(),
            filter: Filter::default(),
            stack: Vec::new(),
            frames: Vec::new(),
            ranked: Vec::new(),
            random: Rng::with_seed(0),
            salt: 0,
            has_skipped: false,
        }
    }

    /// Runs the next trial of the hunt.
    pub(super) fn trial(&mut self) -> Result<(), Stopped> {
        let Ground { runner, tally, share, .. } = self.ground;
        let number = tally.trials.fetch_add(1, Relaxed);
        self.random.seed(hash(&[self.ground.seed, number]));
        let mut style = Style::draw(self.ground, number, &mut self.random);
        style.quota = style.quota.min(share.saturating_mul(STATES_PER_WORD)).max(STATES_PER_WORD);
        self.filter.0.clear();
        self.filter.0.resize(style.quota / STATES_PER_WORD, 0);
        (self.salt, self.has_skipped) = (self.random.u64(..), false);
        self.stack.clear();
        self.frames.clear();

        let mut initial = Vec::new();
        assert!(
            runner.program.initial.iter().all(|state| runner.layout.encode(state, &mut initial)),
            "a layout has room for the initial states"
        );
        self.push(&initial, runner.program.system.start_time.clone(), 0, &mut style);
        let (mut states, mut transitions) = (0, 0);
        let outcome = self.descend(&mut style, &mut states, &mut transitions);
        tally.transitions.fetch_add(transitions as u64, Relaxed);
        runner.budget.report_states(tally.states.fetch_add(states as u64, Relaxed) + states as u64);
        runner.budget.report_depth(format_args!("search {}", number + 1));
        tally.sweeps.fetch_add(u64::from(self.frames.is_empty() && !self.has_skipped), Relaxed);
        outcome
    }

    fn descend(
        &mut self,
        style: &mut Style,
        states: &mut usize,
        transitions: &mut usize,
    ) -> Result<(), Stopped> {
        let Ground { runner, orders, stopping, before, .. } = self.ground;
        let width = runner.layout.width;
        for step in 0usize.. {
            if stopping.load(Relaxed) {
                return Err(Stopped::ByAnother);
            } else if step.is_multiple_of(STEPS_PER_CHECK) {
                runner.budget.check().map_err(|exhausted| Pause::Obstacle(Obstacle::Exhausted(exhausted)))?;
            }
            if *states >= style.quota || !self.follow_next(style) {
                break;
            }
            let Frame { time, depth, followed, .. } = &self.frames[self.frames.len() - 1];
            let (time, depth, batch) = (time.clone(), *depth, &self.stack[followed.clone()]);
            *states += batch.len() / width;
            let mut successors = std::mem::take(&mut self.successors);
            Worker { runner, orders: Some(orders), notes: &mut self.notes }.expand(batch, &mut successors)?;
            if let Some(goal) = self.notes.answers.iter().position(|answers| !answers.is_empty()) {
                return Err(Stopped::Found(goal, self.path_to_answer(goal)?));
            }
            let later = successors.later.iter().map(|(delay, states)| (&time + delay, states));
            let later = later.filter(|(time, _)| before.is_none_or(|before| time < before));
            let mut groups: Vec<_> = [(time.clone(), &successors.now)].into_iter().chain(later).collect();
            // The last group is tried first.
            self.random.shuffle(&mut groups[1..]);
            if self.random.f32() >= style.haste {
                groups.reverse();
            }
            for (time, states) in groups {
                *transitions += states.len() / width;
                self.push(states, time, depth + 1, style);
            }
            self.successors = successors;
        }
        Ok(())
    }

    /// Under a bound on time, equal words at different times are different states.
    fn salt_at(&self, time: &Num) -> u64 {
        match self.ground.before {
            Some(_) => self.salt ^ time.to_i64().map_or_else(|| digest(time), |whole| whole as u64),
            None => self.salt,
        }
    }

    /// Puts the best of the states that seem new on the stack.
    fn push(&mut self, states: &[u64], time: Num, depth: usize, style: &mut Style) {
        let (width, salt) = (self.ground.runner.layout.width, self.salt_at(&time));
        self.ranked.clear();
        for (position, state) in (0..).zip(states.chunks_exact(width)) {
            let (word, bits) = self.filter.bits(state, salt);
            if *word & bits != bits {
                self.ranked.push((style.cost(state), self.random.u32(..), position));
            }
        }
        let used = self.stack.len() + self.frames.len() * size_of::<Frame>() / size_of::<u64>();
        let room = if depth > style.max_depth { 0 } else { self.ground.share.saturating_sub(used) / width };
        let kept = style.kept.min(room);
        if self.ranked.len() > kept {
            self.has_skipped = true;
            self.ranked.select_nth_unstable(kept);
            self.ranked.truncate(kept);
        }
        // Only the first to be tried need their order.
        let first = (4 * style.breadth).min(self.ranked.len());
        if first < self.ranked.len() {
            self.ranked.select_nth_unstable(first);
        }
        self.ranked[..first].sort_unstable();
        let start = self.stack.len();
        for (.., position) in self.ranked.iter().rev() {
            self.stack.extend_from_slice(&states[*position as usize * width..][..width]);
        }
        if self.stack.len() > start {
            self.frames.push(Frame { time, depth, untried: start..self.stack.len(), followed: 0..0 });
        }
    }

    /// Makes the top frame one that follows states which were not seen before, unless there are none left.
    fn follow_next(&mut self, style: &mut Style) -> bool {
        let width = self.ground.runner.layout.width;
        while let Some(mut frame) = self.frames.pop() {
            let (salt, end) = (self.salt_at(&frame.time), frame.untried.end);
            let mut start = end;
            while !frame.untried.is_empty() && end - start < style.breadth * width {
                frame.untried.end -= width;
                let at = frame.untried.end;
                let (word, bits) = self.filter.bits(&self.stack[at..at + width], salt);
                if *word & bits != bits {
                    *word |= bits;
                    style.visit(&self.stack[at..at + width]);
                    start -= width;
                    self.stack.copy_within(at..at + width, start);
                }
            }
            if start < end {
                self.stack.truncate(end);
                self.frames.push(Frame { followed: start..end, ..frame });
                return true;
            }
        }
        false
    }

    fn path_to_answer(&mut self, goal: usize) -> Result<Path, Pause> {
        let runner = &self.ground.runner;
        let (width, mut last) = (runner.layout.width, Vec::new());
        let answer = self.notes.answers[goal].first().expect("there is an answer");
        assert!(runner.layout.encode(answer, &mut last), "a layout has room for the states that were found");
        // The frames that are not on the way down have not been started.
        let mut way = self.frames.iter().rev().filter(|frame| !frame.followed.is_empty());
        let (mut child, mut states) = (&last[..], vec![&last[..]]);
        let mut times = Vec::from_iter(way.next().map(|frame| frame.time.clone()));
        let mut worker = Worker { runner, orders: None, notes: &mut self.notes };
        for frame in way {
            let delay = &times[times.len() - 1] - &frame.time;
            let mut parents = self.stack[frame.followed.clone()].chunks_exact(width);
            child = loop {
                let parent = parents.next().expect("every state but an initial one has a predecessor");
                worker.expand(parent, &mut self.successors)?;
                let next =
                    if delay.is_zero() { &self.successors.now } else { &*self.successors.after(&delay) };
                if next.chunks_exact(width).any(|state| state == child) {
                    break parent;
                }
            };
            states.push(child);
            times.push(frame.time.clone());
        }
        states.reverse();
        times.reverse();
        Ok(Path { states: states.concat(), times })
    }
}
