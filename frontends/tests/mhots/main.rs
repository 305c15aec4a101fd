//! The `.mhots` language, through the public interface and the reference interpreter.

mod errors;
mod examples;
mod expressions;
mod files;
mod requests;
mod robustness;
mod steps;
mod support;
