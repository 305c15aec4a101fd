//! The command line, end to end.

mod check;
mod datasets;
mod errors;
mod limits;
mod replay;
mod run;
mod simulate;
