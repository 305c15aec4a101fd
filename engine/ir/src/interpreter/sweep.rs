//! Following conditions through dense time.
//!
//! While numbers move along polynomials, a condition can change its truth only at a root of a
//! polynomial that it compares with zero. So time falls into finitely many instants and open
//! stretches, and one evaluation speaks for each.

use std::cmp::Ordering;

use polytick_number::{Num, Polynomial, Root};

use super::{Evaluator, Refusal};
use crate::{Local, Term, Value};

/// An instant, or the moments just after it, and the polynomials that were compared there.
#[derive(Clone)]
pub(super) struct Probe {
    at: Root,
    just_after: bool,
    compared: Vec<Polynomial>,
}

impl Probe {
    pub(super) fn sign(&mut self, curve: &Polynomial) -> Ordering {
        if !self.just_after {
            return self.at.sign_of(curve);
        }
        self.compared.push(curve.clone());
        self.at.sign_after(curve)
    }
}

/// A part of elapsed time over which the conditions of a sweep do not change.
#[derive(Clone, Debug)]
pub enum Piece {
    /// One instant.
    Instant(Root),
    /// The instants strictly between two; with no end, all after the first.
    Stretch(Root, Option<Root>),
}

impl Piece {
    /// Whether some of the piece is earlier than `limit`.
    pub fn starts_before(&self, limit: &Num) -> bool {
        let (Piece::Instant(start) | Piece::Stretch(start, _)) = self;
        start.compare(&limit.clone().into()).is_lt()
    }

    /// Whether some of the piece is no later than `limit`.
    pub fn starts_by(&self, limit: &Num) -> bool {
        self.starts_before(limit) || matches!(self, Piece::Instant(at) if at.rational() == Some(limit))
    }

    /// A rational instant in the piece, which an irrational instant does not have.
    pub fn sample(&self) -> Option<Num> {
        match self {
            Piece::Instant(at) => at.rational().cloned(),
            Piece::Stretch(start, end) => Some(start.rational_before(end.as_ref())),
        }
    }
}

/// The elapsed time, as a value that moves.
pub(super) fn clock(start: Num) -> Value {
    Polynomial::new(vec![start, Num::ONE]).into()
}

impl<'a> Evaluator<'a> {
    /// Lets [`Term::elapsed`] move, for a sweep over terms that are written in it.
    pub fn with_running_clock(mut self) -> Evaluator<'a> {
        self.elapsed = clock(Num::ZERO);
        self
    }

    /// The pieces of time from 0 on, in order, each with what `observe` gives there.
    pub fn sweep<'s, T>(
        &'s self,
        mut observe: impl FnMut(&mut Evaluator<'a>) -> T + 's,
    ) -> impl Iterator<Item = (Piece, T)> + 's {
        let mut upcoming = Some((Root::from(Num::ZERO), false));
        std::iter::from_fn(move || {
            let (at, just_after) = upcoming.take()?;
            let mut evaluator = self.probing(Probe { at: at.clone(), just_after, compared: Vec::new() });
            let observed = observe(&mut evaluator);
            if !just_after {
                upcoming = Some((at.clone(), true));
                return Some((Piece::Instant(at), observed));
            }
            let roots = evaluator.probe.iter().flat_map(|probe| &probe.compared).flat_map(Polynomial::roots);
            let end = roots.filter(|root| root.compare(&at).is_gt()).min_by(Root::compare);
            upcoming = end.clone().map(|end| (end, false));
            Some((Piece::Stretch(at, end), observed))
        })
    }

    /// Whether the body holds for every real value of a local that has both its bounds.
    pub(super) fn holds_on_interval(&mut self, local: Local, body: Term) -> Result<bool, Refusal> {
        let ((Some(low), Some(high)), None) = (local.ty.bounds(), &self.probe) else {
            return Err(Refusal::unsupported("a quantifier ranges over the reals"));
        };
        let low = self.number(low)?;
        let length = self.number(high)? - &low;
        self.with([(local, clock(low))], |inner| {
            let mut pieces =
                inner.sweep(|at| at.holds(body)).take_while(|(piece, _)| piece.starts_by(&length));
            pieces.find(|(_, holds)| *holds != Ok(true)).map_or(Ok(true), |(_, holds)| holds)
        })
    }
}
