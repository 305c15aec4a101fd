//! The files that `--certificate` writes.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use polytick::frontends::Diagnostics;
use polytick::ir::{Remark, System};
use polytick::record::Fields;
use polytick::verify::{Report, certificate};

use super::unwritable;

/// Well within the limit that file systems set on a name.
const LONGEST_STEM: usize = 100;

/// Done before the search, so that a bad path does not cost one.
pub fn make_folder(folder: &Path) -> Result<(), Diagnostics> {
    fs::create_dir_all(folder).map_err(|why| unwritable(folder, why))
}

/// Writes the certificate of each proof, and warns of those that have none. Gives the paths by property.
pub fn write(folder: &Path, system: &System, report: &mut Report) -> Result<Fields, Diagnostics> {
    let (mut paths, mut taken) = (Fields::new(), HashSet::new());
    for outcome in &report.outcomes {
        match certificate(system, outcome) {
            None => {}
            Some(Ok(script)) => {
                let path = folder.join(file_name(&outcome.property, &mut taken));
                fs::write(&path, script).map_err(|why| unwritable(&path, why))?;
                paths.insert(outcome.property.clone(), path.display().to_string());
            }
            Some(Err(why)) => {
                let message = format!("`{}` has no certificate: {why}", outcome.property);
                report.warnings.push(Remark::new(why.span, message));
            }
        }
    }
    Ok(paths)
}

/// A plain name that differs from the earlier ones even where case does not count.
fn file_name(property: &str, taken: &mut HashSet<String>) -> String {
    let plain = property.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' });
    let stem: String = plain.take(LONGEST_STEM).collect();
    let numbered = (2..).map(|number| format!("{stem}-{number}.smt2"));
    let mut names = [format!("{stem}.smt2")].into_iter().chain(numbered);
    names.find(|name| taken.insert(name.to_ascii_lowercase())).expect("the numbers do not run out")
}
