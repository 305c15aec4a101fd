//! CafeOBJ specifications.

mod reduction;
