//! What an installed polytick writes out for itself: examples, shell completions and man pages.

use std::fs;
use std::path::Path;

use clap::CommandFactory;
use clap_complete::Shell;
use include_dir::{Dir, include_dir};
use polytick::frontends::Diagnostics;

use super::arguments::Arguments;
use super::{console, unwritable};

static EXAMPLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/datasets");

/// Writes the examples into a folder. A file that is there and differs is the user's, and stays.
pub fn examples(folder: &Path) -> Result<u8, Diagnostics> {
    fs::create_dir_all(folder).map_err(|why| unwritable(folder, why))?;
    for example in EXAMPLES.files() {
        let path = folder.join(example.path());
        match fs::read(&path) {
            Ok(there) if there == example.contents() => {}
            _ if path.symlink_metadata().is_ok() => {
                console::warn(format!("`{}` differs, and is kept", path.display()))
            }
            _ => fs::write(&path, example.contents()).map_err(|why| unwritable(&path, why))?,
        }
    }
    let (shown, first) = (folder.display(), folder.join("platoon.mhots"));
    let try_this = format!("polytick check {} --set GAP=7 --step 1 --before 20", first.display());
    console::print(&format!(
        "The examples are in `{shown}`, and their verdicts in `expected.tsv` there. Try:\n  {try_this}\n"
    ))?;
    Ok(0)
}

pub fn completions(shell: Shell) -> Result<u8, Diagnostics> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "polytick", &mut script);
    console::print(&String::from_utf8_lossy(&script)).map(|()| 0)
}

/// Writes `polytick.1`, and a page for each command.
pub fn man_pages(folder: &Path) -> Result<u8, Diagnostics> {
    let written =
        fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(Arguments::command(), folder));
    written.map(|()| 0).map_err(|why| unwritable(folder, why))
}
