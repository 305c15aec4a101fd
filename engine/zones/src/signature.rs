//! What a zone comes to for subsumption.
//!
//! Herbreteau, Srivathsan and Walukiewicz test whether each point of a zone is LU-simulated by one of
//! another zone, by a comparison for each pair of clocks. A signature holds the least entries that the
//! other zone must have to pass. Signatures are ordered entry by entry exactly as their zones subsume each
//! other, so a zone that has been expanded is kept as its signature alone. Their entries lie within the
//! limits of the clocks, so they are few, and often fit in a byte.

use crate::matrix::{Bound, Limits, Matrix, bound};

/// Signatures are padded to whole blocks, which are compared as vectors.
const BLOCK: usize = 16;

/// An integer that holds the entries of signatures.
pub(crate) trait Cell: Copy + Ord + Send + Sync + 'static {
    /// The greatest limit of a clock that it has room for.
    const MAX_LIMIT: i32;

    /// Keeps the order, and takes `Bound::MIN` to the least cell.
    fn narrow(bound: Bound) -> Self;
}

macro_rules! cell {
    ($($integer:ty),*) => {$(
        impl Cell for $integer {
            const MAX_LIMIT: i32 = <$integer>::MAX as i32 / 2 - 1;

            #[inline]
            fn narrow(bound: Bound) -> Self {
                bound.max(<$integer>::MIN as Bound) as $integer
            }
        }
    )*};
}
cell!(i8, i16, i32);

/// Writes signatures.
pub(crate) struct Signer<C> {
    /// The clocks that have an upper limit, each with what is added to a lower limit to give its entries.
    columns: Vec<(usize, Bound)>,
    signature: Vec<C>,
}

impl<C: Cell> Signer<C> {
    pub(crate) fn new() -> Signer<C> {
        Signer { columns: Vec::new(), signature: Vec::new() }
    }

    /// The length depends on the limits alone.
    pub(crate) fn sign(&mut self, zone: &Matrix, limits: &[Limits]) -> &[C] {
        self.columns.clear();
        for (at, (&least, limit)) in zone.row(0).iter().zip(limits).enumerate() {
            if limit.upper != Limits::NEVER {
                let matters = least >= bound(-limit.upper, false);
                self.columns.push((at, if matters { least + (least & 1) } else { Bound::MIN }));
            }
        }
        self.signature.clear();
        for (at, limit) in limits.iter().enumerate().filter(|(_, limit)| limit.lower != Limits::NEVER) {
            let row = zone.row(at);
            self.signature.extend(self.columns.iter().map(|&(column, base)| {
                C::narrow(if base == Bound::MIN { base } else { row[column].min(base + 2 * limit.lower) })
            }));
        }
        self.signature.resize(self.signature.len().next_multiple_of(BLOCK), C::narrow(0));
        &self.signature
    }
}

/// Whether the first is subsumed by the second, and whether it subsumes it.
#[inline]
pub(crate) fn compare<C: Cell>(first: &[C], second: &[C]) -> (bool, bool) {
    let (mut exceeds, mut falls_short) = (false, false);
    for (a, b) in first.as_chunks::<BLOCK>().0.iter().zip(second.as_chunks::<BLOCK>().0) {
        exceeds |= a.iter().zip(b).fold(false, |any, (a, b)| any | (a > b));
        falls_short |= a.iter().zip(b).fold(false, |any, (a, b)| any | (a < b));
        if exceeds && falls_short {
            break;
        }
    }
    (!exceeds, !falls_short)
}
