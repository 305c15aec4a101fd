//! Side-by-side runs of polytick and other tools on the same questions.
//!
//! A tool to compare with is one module that implements [`Peer`]. [`Spacer`] is a contest under
//! a time limit, and has a table of its own.

#![forbid(unsafe_code)]

mod measure;
mod peer;
mod phaverlite;
mod polytick;
mod spacer;
mod spin;
mod table;
mod tchecker;

pub use measure::Measurement;
pub use peer::{Answer, Case, Peer, PeerRun};
pub use phaverlite::PhaverLite;
pub use polytick::Polytick;
pub use spacer::Spacer;
pub use spin::Spin;
pub use table::{Row, THREADS, header, summary};
pub use tchecker::TChecker;

/// The root of the workspace.
fn root() -> &'static std::path::Path {
    std::path::Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}
