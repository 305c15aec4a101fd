//! How long a search may run that need not end.

use std::time::Duration;

use polytick_ir::{Remark, Span};
use polytick_search::{Budget, Exhausted};
use polytick_symbolic::Failure;

pub(crate) struct Allowance {
    /// The time without a time-out.
    pub(crate) usual: Duration,
    /// The part of what remains of a time-out.
    pub(crate) share: f64,
}

impl Allowance {
    pub(crate) fn of(&self, budget: &Budget) -> Budget {
        budget.within(budget.remaining().map_or(self.usual, |timeout| timeout.mul_f64(self.share)))
    }
}

/// The reason for a failure, which names a limit that the user did not set.
pub(crate) fn explain(failure: Failure, allowance: &Allowance, budget: &Budget) -> Remark {
    if failure == Failure::Exhausted(Exhausted::Time) && budget.remaining().is_none() {
        let seconds = allowance.usual.as_secs();
        return Remark::new(Span::default(), format!("{failure} ({seconds} s, unless a time-out is given)"));
    }
    failure.into_remark()
}
