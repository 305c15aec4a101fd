//! Random `.mhots` expressions.

use fastrand::Rng;

/// Writes expressions over the atoms that it is given.
pub(crate) struct Expressions {
    pub(crate) rng: Rng,
    pub(crate) integers: Vec<String>,
    /// They may move with time, so they are compared and never rounded.
    pub(crate) reals: Vec<String>,
    pub(crate) conditions: Vec<String>,
    /// Whether a divisor may be zero.
    pub(crate) may_fault: bool,
}

impl Expressions {
    pub(crate) fn pick(&mut self, options: &[&str]) -> String {
        options[self.rng.usize(..options.len())].into()
    }

    pub(crate) fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    pub(crate) fn integer(&mut self, depth: u32) -> String {
        if depth == 0 {
            return match self.one_in(4) {
                true => format!("({})", self.rng.i32(-3..=4)),
                false => self.integers[self.rng.usize(..self.integers.len())].clone(),
            };
        }
        let (a, b) = (self.integer(depth - 1), self.integer(0));
        match self.rng.u32(..9) {
            0..=3 => format!("({a} {} {b})", self.pick(&["+", "+", "-", "*"])),
            4 => format!("({a} {} {})", self.pick(&["div", "%"]), self.pick(&["2", "3", "(-2)", "(-3)"])),
            5 => {
                let divisor = if self.may_fault { b } else { format!("(2 * {b} + 1)") };
                format!("({a} {} {divisor})", self.pick(&["div", "%"]))
            }
            6 => format!("{}({a}, {b})", self.pick(&["min", "max"])),
            7 => format!("{}({a} / 2)", self.pick(&["floor", "ceil"])),
            _ => format!("(if {} > {b} {{ {a} }} else {{ abs({b}) }})", self.integer(0)),
        }
    }

    pub(crate) fn condition(&mut self, depth: u32) -> String {
        if depth > 0 {
            let (a, b) = (self.condition(depth - 1), self.condition(0));
            return format!(
                "{}({a} {} {b})",
                self.pick(&["", "", "!"]),
                self.pick(&["&&", "||", "||", "implies", "=="])
            );
        }
        let relation = self.pick(&["<", "<=", "==", "!=", ">=", ">"]);
        match self.rng.u32(..4) {
            0 => self.conditions[self.rng.usize(..self.conditions.len())].clone(),
            1 | 2 if !self.reals.is_empty() => {
                let real = self.reals[self.rng.usize(..self.reals.len())].clone();
                format!("({real} {relation} {})", self.pick(&["0", "1/2", "1", "3/2", "2", "7/3", "-1"]))
            }
            _ => format!("({} {relation} {})", self.integer(1), self.integer(0)),
        }
    }
}
