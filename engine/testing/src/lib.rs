//! What the tests of all engines share: seeded random models, and an explorer to compare with.

#![forbid(unsafe_code)]

mod analog;
mod automata;
mod expressions;
mod families;
mod lassos;
mod linear;
mod models;
mod reference;

pub use analog::random_analog_automata;
pub use automata::random_automata;
pub use families::random_family;
pub use lassos::satisfies;
pub use linear::random_linear_model;
pub use models::random_model;
use polytick_frontends::{Request, load_mhots};
use polytick_ir::System;
pub use reference::{Distance, Reference};

/// The system of a `.mhots` text. Panics with the errors, if it has any.
pub fn system(text: &str) -> System {
    load_mhots("test.mhots", text, &Request::default())
        .unwrap_or_else(|errors| panic!("{errors}\n{text}"))
        .system
}
