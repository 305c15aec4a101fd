//! Values at rest: in machine words where they fit, whichever integers computed them.

use std::any::Any;
use std::borrow::Cow;
use std::fmt::Debug;

use rug::Integer;

use crate::integer::{Exact, Int};

/// A container of integers, named by its instance over machine words.
pub(crate) trait Shape {
    type Over<Z: Int>: Clone + Debug + 'static;

    /// A copy over other integers, with no spare capacity.
    fn convert<From: Int, To: Int>(value: &Self::Over<From>) -> Exact<Self::Over<To>>;
}

#[derive(Clone, Debug)]
pub(crate) enum Stored<S: Shape> {
    Narrow(S::Over<i64>),
    Wide(S::Over<Integer>),
}

impl<S: Shape> Stored<S> {
    pub fn new<Z: Int>(value: &S::Over<Z>) -> Self {
        let narrow = S::convert::<Z, i64>(value).map(Stored::Narrow);
        narrow.or_else(|_| S::convert::<Z, Integer>(value).map(Stored::Wide)).expect("`Integer` has no limit")
    }

    /// The value over `Z`, copied only if it is stored over other integers.
    #[inline]
    pub fn view<Z: Int>(&self) -> Exact<Cow<'_, S::Over<Z>>> {
        match self {
            Stored::Narrow(value) => Self::view_of::<i64, Z>(value),
            Stored::Wide(value) => Self::view_of::<Integer, Z>(value),
        }
    }

    #[inline]
    fn view_of<From: Int, To: Int>(value: &S::Over<From>) -> Exact<Cow<'_, S::Over<To>>> {
        match (value as &dyn Any).downcast_ref() {
            Some(same) => Ok(Cow::Borrowed(same)),
            None => S::convert::<From, To>(value).map(Cow::Owned),
        }
    }
}
