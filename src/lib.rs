//! A model checker for concurrent systems with discrete and continuous behaviour.
//!
//! [`frontends`] reads a model into a [`System`](ir::System), [`verify`] decides its properties,
//! [`simulation`] follows one run of it, and [`record`] writes and reads runs in the model's names.
//!
//! ```
//! use polytick::verify::{Settings, Verdict};
//! use polytick::{frontends, record, verify};
//!
//! let text = "model counter
//!     var n: int in 0..=3 = 0
//!     transition count when n < 3 { n := n + 1 }
//!     lemma small: n < 2";
//! let system = frontends::load_mhots("counter.mhots", text, &Default::default())?.system;
//!
//! let report = verify::check(&system, &Settings::default(), &mut |_| {})?;
//! let outcome = &report.outcomes[0];
//! assert_eq!(outcome.verdict, Verdict::Violated);
//!
//! let entries = record::Notation::new(&system).record(&outcome.traces[0]);
//! assert_eq!(entries[2].action, "count");
//! assert_eq!(entries[2].state["n"], "2");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

pub mod dot;
pub mod picture;
pub mod simulation;

pub use polytick_campaign as campaign;
pub use polytick_frontends as frontends;
pub use polytick_ir as ir;
pub use polytick_maude as maude;
pub use polytick_record as record;
pub use polytick_report as report;
pub use polytick_symbolic as symbolic;
pub use polytick_verify as verify;
