//! Benchmarks of polytick.
