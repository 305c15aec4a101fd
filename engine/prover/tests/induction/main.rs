//! Induction never proves what another engine refutes.

mod corners;
mod engines;
mod mutants;
mod random;
