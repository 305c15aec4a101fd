//! Times polytick and a peer on the same cases, and prints a Markdown table.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::{Parser, ValueEnum};
use polytick_benches::{Peer, PhaverLite, Polytick, Row, Spacer, Spin, TChecker, THREADS, header, summary};

/// Times polytick and a peer on the same cases, and prints a Markdown table.
#[derive(Parser)]
struct Arguments {
    /// The tool to compare with, which must be on PATH
    peer: PeerName,
    /// Only the cases whose names hold this text (repeatable)
    #[arg(long, value_name = "TEXT")]
    only: Vec<String>,
    /// The folder of PHAVerLite's ARCH-COMP 2022 package, which holds ACC, DISC and the others; or
    /// for Spacer, a folder of `.smt2` files (repeatable)
    #[arg(long, value_name = "DIR")]
    corpus: Vec<PathBuf>,
    /// For TChecker, the table of cases
    #[arg(long, value_name = "TABLE.tsv")]
    cases: Option<PathBuf>,
    /// The executable to time [default: a fresh release build]
    #[arg(long, value_name = "PATH")]
    polytick: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum PeerName {
    Spin,
    SpinLtl,
    Phaverlite,
    Spacer,
    Tchecker,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let is_picked =
        |name: &str| arguments.only.is_empty() || arguments.only.iter().any(|text| name.contains(text));
    let polytick = || arguments.polytick.as_deref().map_or_else(Polytick::build, Polytick::at);
    let mut peer: Box<dyn Peer> = match (arguments.peer, &arguments.corpus[..]) {
        (PeerName::Spin, _) => Box::new(Spin::find()?),
        (PeerName::SpinLtl, _) => Box::new(Spin::find()?.on_liveness()),
        (PeerName::Phaverlite, [corpus]) => Box::new(PhaverLite::find(corpus)?),
        (PeerName::Phaverlite, _) => bail!("phaverlite needs one `--corpus DIR`"),
        (PeerName::Tchecker, _) => Box::new(TChecker::find(
            arguments.cases.as_deref().context("tchecker needs `--cases TABLE.tsv`")?,
        )?),
        (PeerName::Spacer, []) => bail!("spacer needs `--corpus DIR`"),
        (PeerName::Spacer, folders) => {
            return Spacer::find(folders, &is_picked)?.compare(&polytick()?, &mut std::io::stdout());
        }
    };
    let cases = peer.cases();
    let names: Vec<_> = cases.iter().map(|case| case.name).collect();
    for text in &arguments.only {
        ensure!(
            names.iter().any(|name| name.contains(text)),
            "no case matches `{text}`: {}",
            names.join(", ")
        );
    }
    let polytick = polytick()?;
    let mut rows = Vec::new();
    print!("{}", header(peer.name(), peer.with_reductions(0).is_some()));
    for (position, case) in cases.iter().enumerate().filter(|(_, case)| is_picked(case.name)) {
        let run = peer.run(position)?;
        let [one, two] = THREADS.map(|threads| polytick.run(case, threads, run.answer));
        let reduced =
            peer.with_reductions(position).map(|(case, answer)| polytick.run(&case, THREADS[1], answer));
        let row = Row { case: case.name, peer: run, polytick: [one?, two?], reduced: reduced.transpose()? };
        print!("{}", row.line());
        rows.push(row);
    }
    print!("{}", summary(&rows));
    Ok(())
}
