//! RSL, from its text to a system or an error.

#[path = "../common/mod.rs"]
mod common;
mod errors;
mod meaning;
mod robustness;

use polytick_frontends::{Diagnostics, Model, Request, load};

/// Loads the first of these modules.
fn load_files(files: &[(&str, &str)], request: &Request) -> Result<Model, Diagnostics> {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(format!("{name}.rsl"));
    files.iter().for_each(|(name, text)| std::fs::write(path(name), text).unwrap());
    load(&path(files[0].0), request)
}

fn load_text(text: &str) -> Result<Model, Diagnostics> {
    load_files(&[("M", text)], &Request::default())
}

/// The errors of these declarations beside a small system, or else their warnings.
fn remarks(declarations: &str) -> String {
    let system = "transition_system [S] local on : Bool := false in true ==> on' = ~on end";
    match load_text(&format!("scheme M = class {declarations} {system} end")) {
        Ok(Model { warnings, .. }) if !warnings.is_empty() => format!("warning: {}", warnings[0].message),
        loaded => common::errors(loaded),
    }
}
