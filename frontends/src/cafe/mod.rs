//! OTS/CafeOBJ specifications.

mod notation;
mod print;
pub mod read;
mod signature;
pub mod spec;
