//! Finite choices in place of unknowns: open parameters, values after a step, and rates.
//!
//! The constraint on an unknown stays in the guard, so the bounds read from it here only have to
//! be wide enough: for integers that keeps the search complete, and for reals any grid is sound.

use polytick_ir::{Bounds, Num, Term, Type, take_tightest};

use super::{Builder, Choice};

impl Builder<'_> {
    /// A term for each unknown, over the state and new choices. Ranges of reals are cut into `grid` parts.
    pub(super) fn sample_all(
        &mut self,
        mut unknowns: Vec<Term>,
        mut constraint: Term,
        grid: i64,
    ) -> (Vec<(Term, Term)>, Vec<Choice>) {
        let (mut values, mut choices): (Vec<(Term, Term)>, _) = (Vec::new(), Vec::new());
        while let Some((unknown, bounds)) = take_tightest(&mut unknowns, constraint) {
            let (value, choice) = self.sample(unknown, &bounds, grid);
            // A declared bound may read an unknown that was replaced earlier.
            let value = values
                .iter()
                .fold(value, |value, (earlier, its_value)| value.substitute(*earlier, *its_value));
            constraint = constraint.substitute(unknown, value);
            values.push((unknown, value));
            choices.extend(choice);
        }
        (values, choices)
    }

    pub(super) fn sample(&mut self, unknown: Term, bounds: &Bounds, grid: i64) -> (Term, Option<Choice>) {
        let is_integer = unknown.ty().is_integer();
        if let Some(value) = bounds.exact {
            return (if is_integer { value.floor() } else { value }, None);
        }
        if unknown.ty().is_bool() {
            let (pick, choice) = self.choice(2);
            return (pick.equals(Term::int(1)), choice);
        }
        if let Some((first, count)) = bounds.integers().filter(|_| is_integer) {
            let (pick, choice) = self.choice(count);
            return (first + pick, choice);
        }
        self.on_grid = true;
        let (low, high) = bounds.ends(grid);
        let (pick, choice) = self.choice(if low == high { 1 } else { grid as usize + 1 });
        let value = low + (high - low) * pick.scale(Num::ratio(1, grid));
        (if is_integer { value.floor() } else { value }, choice)
    }

    /// A term that takes the values from 0 below `count`.
    pub(super) fn choice(&mut self, count: usize) -> (Term, Option<Choice>) {
        if count == 1 {
            return (Term::int(0), None);
        }
        let local = self.fresh_local(Type::range(Term::int(0), Num::from(count.saturating_sub(1)).into()));
        (local.into(), Some(Choice { local, count }))
    }
}
