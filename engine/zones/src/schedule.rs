//! The delays of a run along a path.
//!
//! A bound on a clock is a bound on the difference between two instants: when it is read, and when it was
//! set. The earliest instants that satisfy all of them are longest paths, in which a strict bound adds an
//! infinitesimal.

use polytick_ir::Num;
use polytick_search::Budget;

use crate::matrix::Constraint;
use crate::steps::Arrival;

/// Units of time, and infinitesimals.
type Time = (i64, i64);

pub(crate) struct Schedule {
    /// The instant that is being described, counted from 0.
    now: usize,
    /// For each clock, when it was set and to what.
    origins: Vec<(usize, i64)>,
    /// The second instant is at least this much after the first.
    gaps: Vec<(usize, usize, Time)>,
}

impl Schedule {
    pub(crate) fn new(clocks: usize) -> Schedule {
        Schedule { now: 0, origins: vec![(0, 0); clocks], gaps: Vec::new() }
    }

    pub(crate) fn require(&mut self, constraints: &[Constraint]) {
        for &Constraint { clock, is_upper, bound } in constraints {
            let (origin, value) = self.origins[clock as usize];
            let (constant, strictness) = (i64::from(bound >> 1), i64::from(bound & 1 == 0));
            self.gaps.push(match is_upper {
                true => (self.now, origin, (value - constant, strictness)),
                false => (origin, self.now, (-value - constant, strictness)),
            });
        }
    }

    /// Enters a state, and waits there until the next instant.
    pub(crate) fn stay(&mut self, arrival: &Arrival) {
        for &(clock, value) in &arrival.resets {
            self.origins[clock as usize] = (self.now, value.into());
        }
        self.require(&arrival.invariant);
        self.gaps.push((self.now, self.now + 1, (0, 0)));
        self.gaps.extend((!arrival.lets_time_pass).then_some((self.now + 1, self.now, (0, 0))));
        self.now += 1;
        self.require(&arrival.invariant);
    }

    /// From here on, each clock is the one that `sources` names in its place.
    pub(crate) fn rename(&mut self, sources: &[u32]) {
        self.origins = sources.iter().map(|source| self.origins[*source as usize]).collect();
    }

    /// The delay before each instant but the first, in units.
    pub(crate) fn solve(&self, budget: &Budget) -> Option<Vec<Num>> {
        let mut times: Vec<Time> = vec![(0, 0); self.now + 1];
        for _ in 0..=times.len() {
            budget.check().ok()?;
            let mut has_changed = false;
            for &(from, to, gap) in self.gaps.iter().chain(self.gaps.iter().rev()) {
                let earliest = (times[from].0 + gap.0, times[from].1 + gap.1);
                has_changed |= earliest > times[to];
                times[to] = times[to].max(earliest);
            }
            if !has_changed {
                let parts = 1 + times.iter().map(|time| time.1).max().unwrap_or(0);
                let delay = |[a, b]: &[Time; 2]| Num::int(b.0 - a.0) + Num::ratio(b.1 - a.1, parts);
                return Some(times.array_windows().map(delay).collect());
            }
        }
        None
    }
}
