//! Takes the detours out of a random run, by delta debugging.
//!
//! The run becomes a list of moves. Some are left out, the rest are taken where they are enabled, and the
//! result is kept if it still gets to a state that answers the property. First all the moves of one rule are
//! left out, then equally many of two rules that may undo each other, and then ever shorter stretches.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

use polytick_ir::Num;
use polytick_search::{Budget, Expander, Successors};

use super::trial::Path;
use crate::StepSize;
use crate::compile::trouble;
use crate::exact::Outcome;
use crate::pass::batch_size;
use crate::program::Purpose;
use crate::stepper::{Obstacle, Runner, bits};
use crate::worker::{Notes, Orders, Worker};

/// The most moves to take in all, in machine code: a few seconds.
const EFFORT: usize = 20_000_000;

/// A move on exact numbers costs this many in machine code.
const EXACT_COST: usize = 30;

/// A rule and one of its ways. On exact numbers only the ways that are enabled are counted.
type Move = (usize, usize);

struct Shortener<'a> {
    runner: &'a Runner<'a>,
    orders: Orders,
    before: Option<&'a Num>,
    goal: usize,
    notes: Notes,
    successors: Successors,
    scratch: Vec<u64>,
    choices: Vec<u64>,
    effort: usize,
    /// Leaves half of the time for the replay.
    budget: Budget,
}

/// A run that answers the same property, in as many steps or fewer.
pub(super) fn shorten(
    runner: &Runner,
    orders: &Orders,
    before: Option<&Num>,
    goal: usize,
    path: Path,
) -> Path {
    let open = (0..orders.open.len()).map(|other| other == goal).collect();
    let mut shortener = Shortener {
        runner,
        orders: Orders { open, pause_if_outgrown: false, ..orders.clone() },
        before,
        goal,
        notes: Notes::new(runner),
        successors: Successors::default(),
        scratch: Vec::new(),
        choices: Vec::new(),
        effort: 0,
        budget: runner.budget.within(runner.budget.remaining().map_or(Duration::MAX, |time| time / 2)),
    };
    let Some(moves) = shortener.moves_of(&path) else { return path };
    let mut best = (path, moves);
    shortener.effort = 0;
    loop {
        let length = best.1.len();
        let rules: BTreeSet<_> = best.1.iter().map(|(rule, _)| *rule).collect();
        for &rule in &rules {
            if let Some(first) = best.1.iter().position(|one| one.0 == rule) {
                shortener.leave_out(&mut best, first, |_, one| one.0 == rule);
            }
        }
        let written = |rule: usize| runner.program.rules[rule].updates.iter().map(|(id, _)| *id);
        for &rule in &rules {
            for &other in rules.range(rule + 1..).filter(|other| written(**other).eq(written(rule))) {
                shortener.cancel(&mut best, [rule, other]);
            }
        }
        let mut size = best.1.len() / 2;
        while size > 0 {
            // From the end, where a try is cheap.
            let mut end = best.1.len();
            while end > 0 && !shortener.is_spent() {
                let first = end.saturating_sub(size);
                shortener.leave_out(&mut best, first, |position, _| position < end);
                end = first.min(best.1.len());
            }
            size /= 2;
        }
        if best.1.len() == length || shortener.is_spent() {
            return best.0;
        }
    }
}

impl Shortener<'_> {
    fn is_spent(&self) -> bool {
        self.effort > EFFORT || self.budget.check().is_err()
    }

    /// Reports the delay and the successor of each move in a state, among some rules and some of their ways.
    fn each_move(
        &mut self,
        state: &[u64],
        rules: Range<usize>,
        ways: Range<usize>,
        mut report: impl FnMut(Move, &Num, &[u64]),
    ) {
        let Runner { program, layout, machine, .. } = self.runner;
        let is_wanted = |rule: usize| rules.contains(&rule) && program.rules[rule].has_successor();
        let Some(machine) = machine else {
            self.effort += EXACT_COST;
            let mut last = (usize::MAX, 0);
            let applied = program.apply(
                &layout.decode(state),
                is_wanted,
                || Ok::<_, Obstacle>(()),
                |found| {
                    last = (found.rule, if last.0 == found.rule { last.1 + 1 } else { 0 });
                    self.scratch.clear();
                    if let Outcome::Holds(next) = found.outcome
                        && ways.contains(&last.1)
                        && layout.encode(&next, &mut self.scratch)
                    {
                        report(last, &found.delay.unwrap_or_default(), &self.scratch);
                    }
                    Ok(())
                },
            );
            // A move that cannot be computed is one that is not taken.
            return applied.unwrap_or(());
        };
        let skipped = machine.groups.partition_point(|group| group.rules.end <= rules.start);
        for (position, group) in machine.groups.iter().enumerate().skip(skipped) {
            let first = &program.rules[group.rules.start];
            let delay = match (&first.purpose, &program.step) {
                _ if group.rules.start >= rules.end => break,
                (Purpose::Tick { .. }, StepSize::Fixed(delay)) => delay.clone(),
                (Purpose::Fire { .. }, _) => Num::ZERO,
                _ => continue,
            };
            for way in ways.start..ways.end.min(first.ways()) {
                self.effort += group.rules.len().div_ceil(16);
                self.choices.clear();
                self.choices.extend(first.choose(way).map(|pick| pick as u64));
                self.scratch.clear();
                let mut mask = [0];
                if machine.run(position, state, &self.choices, &mut self.scratch, &mut mask)
                    & trouble::OVERFLOW
                    == 0
                {
                    let enabled = bits(mask[0]).map(|bit| group.rules.start + bit);
                    for (rule, next) in enabled.zip(self.scratch.chunks_exact(layout.width)) {
                        if is_wanted(rule) {
                            report((rule, way), &delay, next);
                        }
                    }
                }
            }
        }
    }

    fn moves_of(&mut self, path: &Path) -> Option<Vec<Move>> {
        let states: Vec<_> = path.states.chunks_exact(self.runner.layout.width).collect();
        let step = |(states, times): (&[&[u64]], &[Num])| {
            self.budget.check().ok()?;
            let mut found = None;
            self.each_move(states[0], 0..usize::MAX, 0..usize::MAX, |one, delay, next| {
                found = found.or((next == states[1] && &times[0] + delay == times[1]).then_some(one));
            });
            found
        };
        states.windows(2).zip(path.times.windows(2)).map(step).collect()
    }

    /// Leaves out the last moves of two rules, equally many of each, and as many as it can.
    fn cancel(&mut self, best: &mut (Path, Vec<Move>), rules: [usize; 2]) {
        let mut count = usize::MAX;
        while !self.is_spent() {
            self.effort += best.1.len() / 16;
            let uses = rules.map(|rule| Vec::from_iter((0..best.1.len()).filter(|at| best.1[*at].0 == rule)));
            count = (count / 2).min(uses[0].len()).min(uses[1].len());
            if count == 0 {
                return;
            }
            let first = uses.map(|uses| uses[uses.len() - count]);
            let is_chosen = |at, one: Move| (0..2).any(|side| one.0 == rules[side] && at >= first[side]);
            self.leave_out(best, first[0].min(first[1]), is_chosen);
        }
    }

    /// Leaves out the chosen moves from `first` on, if the run then still answers the property.
    fn leave_out(
        &mut self,
        best: &mut (Path, Vec<Move>),
        first: usize,
        is_chosen: impl Fn(usize, Move) -> bool,
    ) {
        if self.is_spent() {
            return;
        }
        let ((path, moves), width, before) = (best, self.runner.layout.width, self.before);
        let (mut state, mut time) =
            (path.states[first * width..][..width].to_vec(), path.times[first].clone());
        let (mut tail, mut taken) = (Path::default(), Vec::new());
        for (_, &(rule, way)) in
            moves.iter().enumerate().skip(first).filter(|(at, one)| !is_chosen(*at, **one))
        {
            self.each_move(&state, rule..rule + 1, way..way + 1, |one, delay, next| {
                let later = &time + delay;
                if before.is_none_or(|before| later < *before) {
                    time = later.clone();
                    tail.times.push(later);
                    tail.states.extend_from_slice(next);
                    taken.push(one);
                }
            });
            if let Some(last) = tail.states.rchunks_exact(width).next() {
                state.copy_from_slice(last);
            }
        }
        if let Some(count) = self.first_answer(&tail.states).map(|position| position + 1) {
            path.states.splice((first + 1) * width.., tail.states.drain(..count * width));
            path.times.splice(first + 1.., tail.times.drain(..count));
            moves.splice(first.., taken.drain(..count));
        }
    }

    /// The position of the first of these states that answers the property.
    fn first_answer(&mut self, states: &[u64]) -> Option<usize> {
        let Runner { program, layout, .. } = self.runner;
        let batch = batch_size(program, layout);
        let mut answers = |states: &[u64]| {
            let cost = if self.runner.machine.is_some() { 1 } else { EXACT_COST };
            self.effort += states.len() / layout.width * cost * program.rules.len().div_ceil(32);
            let mut worker =
                Worker { runner: self.runner, orders: Some(&self.orders), notes: &mut self.notes };
            let expanded = worker.expand(states, &mut self.successors);
            !std::mem::take(&mut self.notes.answers[self.goal]).is_empty() && expanded.is_ok()
        };
        let (run, states) = states.chunks(batch * layout.width).enumerate().find(|(_, run)| answers(run))?;
        Some(run * batch + states.chunks_exact(layout.width).position(answers)?)
    }
}
