//! OTS/CafeOBJ specifications.

mod found;
mod inspect;
mod load;
mod lower;
mod notation;
mod ots;
mod print;
pub mod read;
mod rewrite;
mod roles;
pub mod score;
mod signature;
pub mod spec;
mod vocabulary;
mod witness;

pub use load::load_cafe;
pub use ots::{Lemma, Ots};
pub use rewrite::{Reduction, Reductions, reductions};
pub use roles::Roles;
pub use witness::Witness;
