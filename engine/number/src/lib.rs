//! Exact numbers for polytick: rationals that stay in machine words until they outgrow them,
//! and polynomials in one variable with exactly located real roots.

#![forbid(unsafe_code)]

mod arithmetic;
mod num;
mod polynomial;
mod root;
mod sum;
mod text;

pub use num::Num;
pub use polynomial::Polynomial;
pub use root::Root;
pub use sum::normalise_sum;
pub use text::ParseNumError;
