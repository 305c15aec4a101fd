//! CafeOBJ specifications.

mod reading;
mod reduction;
