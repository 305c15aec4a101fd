//! How the values of a state are packed into words.

mod placing;
mod saving;

use std::sync::Arc;

use dashmap::DashMap;
use polytick_ir::{Num, Ranges, Value};
use polytick_search::MARK;

use self::placing::{by_writer, share_out};
use crate::program::Program;
use crate::scale::scales;

/// One bit of each word is the [`MARK`].
const WORD_BITS: u32 = 63;

/// Leaves the sum of a field and its offset inside a signed word.
const MAX_FIELD_BITS: u32 = 61;

/// Spare bits widen no field past this, so that a product of two fields needs no overflow test.
const GENEROUS_BITS: u32 = 28;

/// The least room to grow that a field of no declared range gets.
const HEADROOM_BITS: u32 = 1;

const INTERNED_BITS: u32 = 40;

/// What the bits of a field stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Coding {
    Bool,
    /// `(bits + low) / scale`.
    Scaled {
        scale: i64,
        low: i64,
    },
    /// The position of a number in a table that all layouts of a search share.
    Interned,
}

/// The bits of one variable.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Field {
    pub(crate) coding: Coding,
    pub(crate) word: usize,
    pub(crate) shift: u32,
    pub(crate) bits: u32,
    /// Whether the field holds all that the variable's type allows.
    pub(crate) is_complete: bool,
}

/// What is known of the values of one variable, all multiplied by its scale.
#[derive(Clone, Debug)]
enum Need {
    Bool,
    Declared { scale: i64, low: i64, high: i64 },
    Seen { scale: i64, range: Option<(i64, i64)> },
    Interned,
}

#[derive(Default)]
struct Numbers {
    positions: DashMap<Num, usize, ahash::RandomState>,
    values: boxcar::Vec<Num>,
}

#[derive(Clone)]
pub(crate) struct Layout {
    pub(crate) fields: Vec<Field>,
    /// In words.
    pub(crate) width: usize,
    needs: Vec<Need>,
    /// The variables, with those that change together next to each other.
    order: Arc<[usize]>,
    numbers: Arc<Numbers>,
}

fn bits_for(low: i64, high: i64) -> u32 {
    u64::BITS - high.abs_diff(low).leading_zeros()
}

fn scaled(value: &Num, scale: i64) -> Option<i64> {
    (value * Num::int(scale)).to_i64().filter(|value| value.unsigned_abs() < 1 << (MAX_FIELD_BITS - 2))
}

impl Field {
    #[inline]
    pub(crate) fn mask(&self) -> u64 {
        (1 << self.bits) - 1
    }

    #[inline]
    pub(crate) fn read(&self, state: &[u64]) -> u64 {
        (state[self.word] >> self.shift) & self.mask()
    }
}

impl Need {
    fn include(&mut self, value: i64) {
        if let Need::Seen { range, .. } = self {
            *range = Some(range.map_or((value, value), |(low, high)| (low.min(value), high.max(value))));
        }
    }

    fn bits(&self) -> u32 {
        match *self {
            Need::Bool => 1,
            Need::Declared { low, high, .. } => bits_for(low, high),
            Need::Seen { range, .. } => range.map_or(0, |(low, high)| bits_for(low, high)) + HEADROOM_BITS,
            Need::Interned => INTERNED_BITS,
        }
    }

    /// Spare room goes to both sides, but not below zero for a value that has never been there.
    fn coding(&self, bits: u32) -> Coding {
        match *self {
            Need::Bool => Coding::Bool,
            Need::Declared { scale, low, .. } => Coding::Scaled { scale, low },
            Need::Seen { scale, range } => {
                let (low, high) = range.unwrap_or_default();
                let centred = low - ((1 << bits) - 1 - (high - low)) / 2;
                Coding::Scaled { scale, low: if low >= 0 { centred.max(0) } else { centred } }
            }
            Need::Interned => Coding::Interned,
        }
    }
}

impl Layout {
    /// A layout for the program's initial states.
    pub(crate) fn new(program: &Program) -> Layout {
        let mut ranges = Ranges::default();
        let needs = program.variables.iter().zip(scales(program)).map(|(variable, scale)| {
            let Some(scale) = scale.and_then(|scale| scale.to_i64()) else { return Need::Interned };
            if variable.ty().is_bool() {
                return Need::Bool;
            }
            let declared = ranges.of(*variable).scale(&Num::int(scale));
            match declared.ends().and_then(|(low, high)| scaled(&low.ceil(), 1).zip(scaled(&high.floor(), 1)))
            {
                // A wide declared range is seldom used up, so it is packed by what is seen.
                Some((low, high)) if bits_for(low, high) <= 12 => {
                    Need::Declared { scale, low, high: high.max(low) }
                }
                _ => Need::Seen { scale, range: None },
            }
        });
        Layout::pack(including(needs.collect(), program.initial.iter()), by_writer(program), Arc::default())
    }

    /// The least and the greatest bits that each field holds in these states, merged into `extremes`.
    pub(crate) fn survey(&self, states: &[u64], extremes: &mut [(u64, u64)]) {
        for ((field, need), (least, greatest)) in self.fields.iter().zip(&self.needs).zip(extremes) {
            if let Need::Seen { .. } = need {
                for bits in states.chunks_exact(self.width).map(|state| field.read(state)) {
                    (*least, *greatest) = (bits.min(*least), bits.max(*greatest));
                }
            }
        }
    }

    /// A layout with room to spare for what a [survey](Layout::survey) found and for more states.
    pub(crate) fn refit(&self, extremes: &[(u64, u64)], more: &[Vec<Value>]) -> Layout {
        let mut needs = self.needs.clone();
        for ((need, field), &(least, greatest)) in needs.iter_mut().zip(&self.fields).zip(extremes) {
            if let (Coding::Scaled { low, .. }, true) = (field.coding, least <= greatest) {
                need.include(low + least as i64);
                need.include(low + greatest as i64);
            }
        }
        Layout::pack(including(needs, more.iter()), self.order.clone(), self.numbers.clone())
    }

    fn pack(mut needs: Vec<Need>, order: Arc<[usize]>, numbers: Arc<Numbers>) -> Layout {
        needs.iter_mut().filter(|need| need.bits() > MAX_FIELD_BITS).for_each(|need| *need = Need::Interned);
        let mut bits: Vec<u32> = needs.iter().map(Need::bits).collect();
        let grows = |variable: &usize| matches!(needs[*variable], Need::Seen { .. });
        let words = share_out(&bits, &order);
        let width = words.len();
        let mut fields =
            vec![Field { coding: Coding::Bool, word: 0, shift: 0, bits: 0, is_complete: true }; needs.len()];
        for (word, variables) in words.iter().enumerate() {
            let spare = WORD_BITS - variables.iter().map(|variable| bits[*variable]).sum::<u32>();
            for &variable in variables.iter().filter(|v| grows(v)).cycle().take(spare as usize) {
                bits[variable] += u32::from(bits[variable] < GENEROUS_BITS);
            }
            let mut shift = 0;
            for &variable in variables {
                let bits = bits[variable];
                fields[variable] = Field {
                    coding: needs[variable].coding(bits),
                    word,
                    shift,
                    bits,
                    is_complete: !grows(&variable),
                };
                shift += bits;
            }
        }
        Layout { fields, width, needs, order, numbers }
    }

    /// Appends the words of a state, or says false and appends nothing if a value does not fit.
    #[must_use]
    pub(crate) fn encode(&self, values: &[Value], words: &mut Vec<u64>) -> bool {
        let start = words.len();
        words.resize(start + self.width, MARK);
        for (field, value) in self.fields.iter().zip(values) {
            match self.bits_of(field, value).filter(|bits| *bits <= field.mask()) {
                Some(bits) => words[start + field.word] |= bits << field.shift,
                None => {
                    words.truncate(start);
                    return false;
                }
            }
        }
        true
    }

    fn bits_of(&self, field: &Field, value: &Value) -> Option<u64> {
        Some(match field.coding {
            Coding::Bool => u64::from(*value == Value::Bool(true)),
            Coding::Scaled { scale, low } => {
                (value.as_number()? * Num::int(scale)).to_i64()?.checked_sub(low)?.try_into().ok()?
            }
            Coding::Interned => {
                let (number, Numbers { positions, values }) = (value.as_number()?, &*self.numbers);
                let known = positions.get(number).map(|position| *position);
                known.unwrap_or_else(|| {
                    *positions.entry(number.clone()).or_insert_with(|| values.push(number.clone()))
                }) as u64
            }
        })
    }

    fn value_of(&self, field: &Field, bits: u64) -> Value {
        match field.coding {
            Coding::Bool => Value::Bool(bits == 1),
            Coding::Scaled { scale, low } => Num::ratio(bits as i64 + low, scale).into(),
            Coding::Interned => self.numbers.values[bits as usize].clone().into(),
        }
    }

    pub(crate) fn decode(&self, state: &[u64]) -> Vec<Value> {
        self.fields.iter().map(|field| self.value_of(field, field.read(state))).collect()
    }

    /// Appends the same states as laid out by `wider`, a [refit](Layout::refit) that has seen them.
    pub(crate) fn convert(&self, states: &[u64], wider: &Layout, words: &mut Vec<u64>) {
        let start = words.len();
        words.resize(start + states.len() / self.width * wider.width, MARK);
        for (old, new) in self.fields.iter().zip(&wider.fields) {
            for (from, to) in
                states.chunks_exact(self.width).zip(words[start..].chunks_exact_mut(wider.width))
            {
                let bits = match (old.coding, new.coding) {
                    (Coding::Scaled { low, .. }, Coding::Scaled { low: new_low, .. }) => {
                        old.read(from).wrapping_add_signed(low - new_low)
                    }
                    (Coding::Scaled { .. }, _) => wider
                        .bits_of(new, &self.value_of(old, old.read(from)))
                        .expect("any number can be interned"),
                    _ => old.read(from),
                };
                to[new.word] |= bits << new.shift;
            }
        }
    }
}

fn including<'a>(mut needs: Vec<Need>, states: impl Iterator<Item = &'a Vec<Value>>) -> Vec<Need> {
    for state in states {
        for (need, value) in needs.iter_mut().zip(state) {
            if let (Need::Seen { scale, .. }, Some(number)) = (&*need, value.as_number()) {
                match scaled(number, *scale) {
                    Some(value) => need.include(value),
                    None => *need = Need::Interned,
                }
            }
        }
    }
    needs
}
