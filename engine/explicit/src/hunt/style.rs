//! How one trial differs from the others: its size, its breadth, and which successors it tries first.

use fastrand::Rng;
use polytick_ir::Term;
use polytick_search::hash;

use super::Ground;
use crate::layout::Field;
use crate::pass::batch_size;
use crate::program::Purpose;

/// The states of the smallest trial.
const LEAST_QUOTA: usize = 1 << 12;

/// The counters of [`Taste::Novelty`].
const COUNTER_BITS: u32 = 16;

/// The most fields that a slope weighs, since each costs time for every successor.
const MOST_WEIGHTS: usize = 16;

pub(super) struct Style {
    /// The most states to expand.
    pub(super) quota: usize,
    /// How many states take each step together: from a single walk to a beam.
    pub(super) breadth: usize,
    pub(super) max_depth: usize,
    /// How many successors of a step are kept, to come back to.
    pub(super) kept: usize,
    /// How often time passes first, where it can.
    pub(super) haste: f32,
    taste: Taste,
}

enum Taste {
    Indifferent,
    /// Prefers values of some fields, under a mask, that the trial has seldom been through.
    Novelty {
        mask: Vec<u64>,
        counts: Vec<u16>,
        part: Vec<u64>,
    },
    /// Prefers a small weighted sum of some fields.
    Slope(Vec<(Field, i64)>),
}

/// Luby's sequence 1, 1, 2, 1, 1, 2, 4, …, which gives every size the same share of the work.
fn luby(mut position: u64) -> usize {
    while !(position + 1).is_power_of_two() {
        position -= (1 << position.ilog2()) - 1;
    }
    position.div_ceil(2) as usize
}

impl Style {
    /// That of the trial with this number.
    pub(super) fn draw(ground: &Ground, number: u64, random: &mut Rng) -> Style {
        let (program, layout) = (ground.runner.program, &ground.runner.layout);
        let breadth = (1 << random.u32(0..=8)).min(batch_size(program, layout));
        let is_open = |purpose: &Purpose| matches!(purpose, Purpose::Goal(goal) if ground.orders.open[*goal]);
        let goals = program.rules.iter().filter(|rule| is_open(&rule.purpose));
        let mut fields: Vec<_> = match random.choice(goals.collect::<Vec<_>>()).filter(|_| random.bool()) {
            Some(goal) => Term::variables([goal.guard]).iter().map(|id| layout.fields[id.index()]).collect(),
            None => layout.fields.clone(),
        };
        random.shuffle(&mut fields);
        fields.truncate(1 << random.u32(0..=fields.len().next_power_of_two().ilog2()));
        let taste = match random.u32(..4) {
            0 => Taste::Indifferent,
            1 => {
                // Counters that rise together are common, so the signs often agree.
                let upward = [0.0, 0.5, 1.0, 1.0][random.usize(..4)];
                let mut weight = || random.i64(1..=4) * if random.f32() < upward { -1 } else { 1 };
                Taste::Slope(fields.into_iter().take(MOST_WEIGHTS).map(|field| (field, weight())).collect())
            }
            _ => {
                let mut mask = vec![0; layout.width];
                fields.iter().for_each(|field| mask[field.word] |= field.mask() << field.shift);
                Taste::Novelty { mask, counts: vec![0; 1 << COUNTER_BITS], part: Vec::new() }
            }
        };
        Style {
            // A narrow trial is slow for each state, and a broad one needs more of them to get as deep.
            quota: luby(number + 1).saturating_mul(LEAST_QUOTA * breadth.isqrt()),
            breadth,
            max_depth: if random.u32(..3) == 0 { 1 << random.u32(3..=10) } else { usize::MAX },
            kept: if random.bool() { 4 * breadth } else { usize::MAX },
            haste: [0.05, 0.2, 0.5, 0.9][random.usize(..4)],
            taste,
        }
    }

    /// Successors are tried in the order of their costs, and at random where those are equal.
    #[inline]
    pub(super) fn cost(&mut self, state: &[u64]) -> i64 {
        match &self.taste {
            Taste::Slope(weights) => weights.iter().fold(0, |sum, (field, weight)| {
                sum.saturating_add((field.read(state) as i64).saturating_mul(*weight))
            }),
            _ => self.counter(state).map_or(0, |count| (*count).into()),
        }
    }

    /// Notes that the trial goes through a state.
    #[inline]
    pub(super) fn visit(&mut self, state: &[u64]) {
        if let Some(count) = self.counter(state) {
            *count = count.saturating_add(1);
        }
    }

    #[inline]
    fn counter(&mut self, state: &[u64]) -> Option<&mut u16> {
        let Taste::Novelty { mask, counts, part } = &mut self.taste else { return None };
        part.clear();
        part.extend(state.iter().zip(mask).map(|(word, mask)| word & *mask));
        Some(&mut counts[(hash(part) >> (u64::BITS - COUNTER_BITS)) as usize])
    }
}
