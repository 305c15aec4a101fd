//! Seeded random formulas.

use fastrand::Rng;
use polytick_ir::{Num, Term, Type, VarId};

use crate::{integer, real};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logic {
    Reals,
    Integers,
    /// Both, with floors.
    Mixed,
    Functions,
    /// Reals and some integers, with functions and inverses.
    Products,
}

pub const LINEAR: [Logic; 4] = [Logic::Reals, Logic::Integers, Logic::Mixed, Logic::Functions];

pub struct Formulas {
    pub rng: Rng,
    logic: Logic,
}

impl Formulas {
    pub fn new(logic: Logic, seed: u64) -> Formulas {
        Formulas { rng: Rng::with_seed(seed), logic }
    }

    fn applied(&mut self, id: u32, element: Type) -> Term {
        let index = match self.rng.u32(..8) {
            0 => self.applied(20, Type::int()),
            1 => Term::ite(self.flag(), integer(10), Term::int(1)),
            _ => integer(self.rng.u32(10..13)) + Term::int(self.rng.i64(0..4) / 3),
        };
        Term::var(VarId(id), Type::array(Type::int(), element)).select(index)
    }

    fn flag(&mut self) -> Term {
        Term::var(VarId(self.rng.u32(30..33)), Type::bool())
    }

    fn leaf(&mut self) -> Term {
        let (x, n) = (real(self.rng.u32(..4)), integer(self.rng.u32(10..14)));
        match (self.logic, self.rng.u32(..12)) {
            (Logic::Mixed, 0) => (x / Term::int(2)).floor(),
            (Logic::Functions, 0..4) => self.applied(20, Type::int()),
            (Logic::Functions, 4..7) | (Logic::Products, 0) => {
                self.applied(21, Type::record("car", vec![("x".into(), Type::real())])).field(0, 0)
            }
            (Logic::Products, 1) if self.rng.bool() => x.inverse(),
            (Logic::Integers | Logic::Functions, _) | (Logic::Mixed, ..7) | (Logic::Products, 2) => n,
            _ => x,
        }
    }

    fn number(&mut self, depth: u32) -> Term {
        let mut sum = Term::from(Num::ratio(self.rng.i64(-4..=4), self.rng.i64(1..=2)));
        for _ in 0..self.rng.u32(1..=2) {
            let mut part = match depth > 0 && self.rng.u32(..4) == 0 {
                true => Term::ite(self.formula(0), self.number(depth - 1), self.number(depth - 1)),
                false => self.leaf(),
            };
            if self.logic == Logic::Products && self.rng.u32(..3) == 0 {
                part = part * self.leaf();
            }
            sum = sum + part * Term::int([1, 1, 1, -1, -1, 2, -3][self.rng.usize(..7)]);
        }
        sum
    }

    pub fn comparison(&mut self, depth: u32) -> Term {
        let (a, b) = (
            self.number(depth),
            if self.rng.bool() { self.leaf() } else { self.number(depth) * Term::int(depth.into()) },
        );
        [a.le(b), a.lt(b), a.ge(b), a.equals(b), !a.equals(b)][self.rng.usize(..5)]
    }

    pub fn formula(&mut self, depth: u32) -> Term {
        if depth == 0 {
            return match self.rng.u32(..8) {
                0 => self.flag(),
                1 if self.logic == Logic::Functions => self.applied(22, Type::bool()),
                _ => self.comparison(0),
            };
        }
        let [a, b, c] = [(); 3].map(|()| self.formula(depth - 1));
        match self.rng.u32(..8) {
            0 => a & b,
            1 | 2 => a | b,
            3 => !(a | b),
            4 => Term::ite(a, b, c),
            5 => a.equals(b),
            6 => self.comparison(depth + 1),
            _ => a,
        }
    }

    pub fn several(&mut self, count: std::ops::Range<u32>) -> Vec<Term> {
        let depths: Vec<_> = (0..self.rng.u32(count)).map(|_| self.rng.u32(..3)).collect();
        depths.into_iter().map(|depth| self.formula(depth)).collect()
    }
}
