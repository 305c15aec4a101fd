//! A hash table that finds the row of a system that has a given direction.

use crate::integer::Int;
use crate::system::{Row, System, Term};

/// The terms of a row, or their opposite, as something to look up or to maximise.
pub(crate) struct Direction<'a, Z> {
    pub terms: &'a [Term<Z>],
    pub is_reversed: bool,
    key: u32,
}

impl<'a, Z: Int> Direction<'a, Z> {
    #[inline]
    pub fn new(system: &'a System<Z>, row: &Row<Z>, is_reversed: bool) -> Self {
        let key = if is_reversed { row.key.wrapping_neg() } else { row.key };
        Direction { terms: system.terms(row), is_reversed, key }
    }

    #[inline]
    pub fn sign(&self) -> Z {
        Z::from(if self.is_reversed { -1 } else { 1 })
    }

    #[inline]
    fn matches(&self, terms: &[Term<Z>]) -> bool {
        let are_opposite = |(a, b): (&Term<Z>, &Term<Z>)| {
            a.dimension == b.dimension && a.coefficient.negated().is_ok_and(|value| value == b.coefficient)
        };
        if self.is_reversed {
            self.terms.len() == terms.len() && self.terms.iter().zip(terms).all(are_opposite)
        } else {
            self.terms == terms
        }
    }
}

const VACANT: u32 = u32::MAX;

/// Open addressing over the positions of rows.
#[derive(Clone, Debug, Default)]
pub(crate) struct DirectionIndex {
    slots: Vec<u32>,
}

impl DirectionIndex {
    /// Empties the table and makes room for some rows.
    pub fn reset(&mut self, rows: usize) {
        self.slots.clear();
        self.slots.resize((4 * rows).next_power_of_two().max(16), VACANT);
    }

    pub fn has_room_for(&self, rows: usize) -> bool {
        2 * rows <= self.slots.len()
    }

    #[inline]
    fn slot<Z: Int>(&self, system: &System<Z>, direction: &Direction<Z>) -> usize {
        let mask = self.slots.len() - 1;
        let mut slot = (u64::from(direction.key).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize & mask;
        while let Some(row) = system.rows.get(self.slots[slot] as usize) {
            if row.key == direction.key && direction.matches(system.terms(row)) {
                break;
            }
            slot = (slot + 1) & mask;
        }
        slot
    }

    #[inline]
    pub fn find<Z: Int>(&self, system: &System<Z>, direction: &Direction<Z>) -> Option<usize> {
        let position = self.slots[self.slot(system, direction)];
        (position != VACANT).then_some(position as usize)
    }

    /// Enters a row, and gives the one with the same direction that it replaces.
    #[inline]
    pub fn insert<Z: Int>(&mut self, system: &System<Z>, position: usize) -> Option<usize> {
        let slot = self.slot(system, &Direction::new(system, &system.rows[position], false));
        let replaced = std::mem::replace(&mut self.slots[slot], position as u32);
        (replaced != VACANT).then_some(replaced as usize)
    }
}
