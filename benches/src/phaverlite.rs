//! PHAVerLite on the instances of its ARCH-COMP 2022 package, with its author's choice of polyhedra.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::{Answer, Case, Measurement, Peer, PeerRun};

/// The folder, the model and the query of each instance, the quickest first.
const INSTANCES: [(&str, &str, &str); 31] = [
    ("NAV", "NAV2", "NAV2-UB2"),
    ("DISC", "DISC02", "DISC02-UB02"),
    ("ACC", "ACCU05", "ACCU05-UB05"),
    ("ACC", "ACCS05", "ACCS05-UB05"),
    ("FISC", "FISCS04", "FISCS04-UB04"),
    ("FISC", "FISCU04", "FISCU04-UB04"),
    ("DRNW", "DRNW03-UB", "DRNW03-UB02"),
    ("DRNW", "DRNW03", "DRNW03-BD02"),
    ("DRNW", "DRNW03-UB", "DRNW03-UB03"),
    ("ACC", "ACCU06", "ACCU06-UB06"),
    ("DRNW", "DRNW03", "DRNW03-BD03"),
    ("DISC", "DISC03", "DISC03-UB03"),
    ("ACC", "ACCS06", "ACCS06-UB06"),
    ("NAV", "NAV4", "NAV4-UB4"),
    ("NAV", "NAV3", "NAV3-UB3"),
    ("DRNW", "DRNW03", "DRNW03-BD04"),
    ("DRNW", "DRNW03", "DRNW03-BD01"),
    ("TTE", "TTES05", "TTES05-UB05"),
    ("FISC", "FISCU05", "FISCU05-UB05"),
    ("ACC", "ACCU07", "ACCU07-UB07"),
    ("FISC", "FISCS05", "FISCS05-UB05"),
    ("TTE", "TTES07", "TTES07-UB07"),
    ("DISC", "DISC04", "DISC04-UB04"),
    ("ACC", "ACCS07", "ACCS07-UB07"),
    ("FISC", "FISCU06", "FISCU06-UB06"),
    ("ACC", "ACCU08", "ACCU08-UB08"),
    ("TTE", "TTES09", "TTES09-UB09"),
    ("DRNW", "DRNW03-UB-approx", "DRNW03-UB01"),
    ("FISC", "FISCS06", "FISCS06-UB06"),
    ("DISC", "DISC05", "DISC05-UB05"),
    ("ACC", "ACCS08", "ACCS08-UB08"),
];

/// The folders whose models run on polyhedra that are kept as products.
const FACTORED: [&str; 2] = ["DISC", "TTE"];

/// PHAVerLite, and the folder of its package.
pub struct PhaverLite {
    executable: PathBuf,
    corpus: PathBuf,
}

impl PhaverLite {
    /// Finds it on `PATH`.
    pub fn find(corpus: &Path) -> Result<PhaverLite> {
        let executable = which::which("phaverlite").context("`phaverlite` is not on PATH")?;
        let corpus = corpus.canonicalize().with_context(|| format!("cannot find `{}`", corpus.display()))?;
        Ok(PhaverLite { executable, corpus })
    }

    /// The model and the query.
    fn files(&self, position: usize) -> [PathBuf; 2] {
        let (folder, model, query) = INSTANCES[position];
        [format!("{model}.pha"), format!("{query}.cfg")].map(|file| self.corpus.join(folder).join(file))
    }
}

impl Peer for PhaverLite {
    fn name(&self) -> &'static str {
        "PHAVerLite"
    }

    fn cases(&self) -> Vec<Case> {
        let case = |position: usize| {
            let [model, query] = self.files(position).map(PathBuf::into_os_string);
            Case {
                name: INSTANCES[position].2,
                arguments: vec!["check".into(), model, "--config".into(), query],
            }
        };
        (0..INSTANCES.len()).map(case).collect()
    }

    fn run(&mut self, position: usize) -> Result<PeerRun> {
        let files = self.files(position);
        for file in &files {
            ensure!(file.is_file(), "cannot find `{}`", file.display());
        }
        let options = if FACTORED.contains(&INSTANCES[position].0) { "-p=F_Poly" } else { "-p=Poly" };
        // A query may write files.
        let folder = tempfile::tempdir()?;
        let mut command = Command::new(&self.executable);
        command.current_dir(&folder).arg(options).args(files);
        let measurement = Measurement::of(&mut command)?.best_with_repeats(&mut command, 0)?;
        Ok(PeerRun { answer: answer(&measurement.output)?, measurement, options: options.into() })
    }
}

/// Each query ends by asking whether the reachable forbidden states are none.
fn answer(output: &str) -> Result<Answer> {
    let says = |words| output.lines().any(|line| line.starts_with(words));
    match (says("empty"), says("not empty")) {
        (true, false) => Ok(Answer::Proved),
        (false, true) => Ok(Answer::Violated),
        _ => bail!("PHAVerLite did not give one verdict:\n{output}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_output_has_exactly_one_verdict() {
        assert_eq!(answer("Is it empty?\nempty\n").unwrap(), Answer::Proved);
        assert_eq!(answer("Is it empty?\nnot empty\n").unwrap(), Answer::Violated);
        assert!(answer("Is it empty?\n").is_err() && answer("empty\nnot empty\n").is_err());
    }
}
