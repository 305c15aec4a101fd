//! Rationals with an infinitesimal part, which let the simplex treat `x < c` as `x <= c - δ`.

use polytick_ir::Num;

/// `real + small * δ`, for every small enough positive δ.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Delta {
    pub real: Num,
    pub small: Num,
}

impl Delta {
    pub fn new(real: Num, small: i64) -> Delta {
        Delta { real, small: Num::int(small) }
    }

    #[inline]
    pub fn add_times(&mut self, other: &Delta, factor: &Num) {
        if !other.real.is_zero() {
            self.real += &other.real * factor;
        }
        if !other.small.is_zero() {
            self.small += &other.small * factor;
        }
    }

    pub fn minus(&self, other: &Delta) -> Delta {
        Delta { real: &self.real - &other.real, small: &self.small - &other.small }
    }

    pub fn over(&self, divisor: &Num) -> Delta {
        Delta { real: &self.real / divisor, small: &self.small / divisor }
    }

    pub fn at(&self, delta: &Num) -> Num {
        if self.small.is_zero() { self.real.clone() } else { &self.small * delta + &self.real }
    }
}
