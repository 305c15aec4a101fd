//! The `.mhots` language, through the public interface and the reference interpreter.

#[path = "../common/mod.rs"]
mod common;
mod errors;
mod examples;
mod expressions;
mod files;
mod printing;
mod requests;
mod robustness;
mod steps;
mod support;
