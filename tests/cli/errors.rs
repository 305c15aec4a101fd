//! A bad input or call exits 2 with its cause on standard error, and prints no report.

use crate::run::{Scratch, polytick};

#[test]
fn bad_calls_name_their_cause() {
    let cases = [
        ("check missing.mhots", "missing.mhots"),
        ("check expected.tsv", ".mhots"),
        ("check platoon.mhots --property no_colision", "did you mean `no_collision`"),
        ("check platoon.mhots --set GAPP=7", "did you mean `GAP`"),
        ("check platoon.mhots --set GAP", "NAME=VALUE"),
        ("check platoon.mhots --invariant 'Car[0].y > 0'", "Car[0].y > 0"),
        ("check platoon.mhots --lemmas missing.mhots", "missing.mhots"),
        ("check platoon.mhots --from missing.json", "missing.json"),
        ("check platoon.mhots --init false", "initial state"),
        ("check platoon.mhots --step 0", "above zero"),
        ("check platoon.mhots --step 1/0", "divides by zero"),
        ("check platoon.mhots --before -1", "above zero"),
        ("check platoon.mhots --timeout soon", "not a number"),
        ("check platoon.mhots --memory lots", "512MiB"),
        ("check platoon.mhots --threads 0", "--threads"),
        ("check platoon.mhots --solutions 0", "--solutions"),
        ("check platoon.mhots --engine magic", "explicit"),
        ("check two-tanks.mhots --engine regions --step 1", "dense time"),
        ("check two-tanks.mhots --certificate expected.tsv/proofs", "cannot write `expected.tsv/proofs`"),
        ("check ../tests/models/drift.pha --config missing.cfg", "missing.cfg"),
        ("reach two-tanks.mhots --onto level_c", "did you mean `level_"),
        ("reach two-tanks.mhots --onto level_a,", "the name of a variable"),
        ("reach two-tanks.mhots --onto level_a --step 1", "a projection needs regions"),
        ("simulate platoon.mhots --property no_colision", "did you mean `no_collision`"),
        ("simulate platoon.mhots --csv missing/run.csv", "cannot write `missing/run.csv`"),
        ("replay platoon.mhots platoon.mhots", "line 1 column 1"),
    ];
    for (call, cause) in cases {
        assert_eq!(polytick(&format!("{call} --json")).exits(2).notes(cause).stdout, "", "{call}");
    }
}

#[test]
fn an_error_in_the_model_shows_its_line() {
    let scratch = Scratch::new();
    let model = scratch.write("typo.mhots", "model typo\nvar level: int = 0\nlemma low: levle < 3\n");
    polytick(&format!("check {model}")).exits(2).notes("lemma low: levle < 3").notes("did you mean `level`");
}
