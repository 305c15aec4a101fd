//! Seeded tests of the operators: against points, against their laws, and against z3.

mod examples;
mod laws;
mod oracle;
mod random;
