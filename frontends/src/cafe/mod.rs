//! OTS/CafeOBJ specifications.

mod notation;
mod print;
pub mod read;
mod rewrite;
mod signature;
pub mod spec;

pub use rewrite::{Reduction, Reductions, reductions};
