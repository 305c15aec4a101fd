//! Sparse sums: lists of keys with their coefficients.

use crate::Num;

/// Sorts a sum, joins like parts and drops zeros.
pub fn normalise_sum<Key: Copy + Ord>(sum: &mut Vec<(Key, Num)>) {
    sum.sort_unstable_by_key(|entry| entry.0);
    sum.dedup_by(|later, earlier| {
        let same = later.0 == earlier.0;
        if same {
            earlier.1 += &later.1;
        }
        same
    });
    sum.retain(|entry| !entry.1.is_zero());
}
