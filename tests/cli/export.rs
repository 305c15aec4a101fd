//! Exported Horn clauses have the model's verdict, for z3 and for polytick itself.

use std::process::Command;

use crate::run::{Scratch, polytick};

const COUNTER: &str = "
    const TOP: int = 3
    var n: int in 0..=4 = 0
    var größe: bool = false
    transition up when n < TOP { n := n + 1; größe := !größe }
    lemma small: n <= 3
    lemma parity: größe == (n == 1 || n == 3)
    reachable two: n == 2";

fn z3(clauses: &str) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, clauses).unwrap();
    let output = Command::new("z3").args(["-smt2", "-T:120"]).arg(file.path()).output();
    String::from_utf8(output.expect("z3 is needed; scripts/test installs it").stdout).unwrap()
}

#[test]
fn the_clauses_have_the_verdict_of_the_model() {
    let scratch = Scratch::new();
    let counter = scratch.write("counter.mhots", COUNTER);
    let calls = [
        (counter.clone(), true),
        (format!("{counter} --set TOP=4"), false),
        (format!("{counter} --set TOP=5 --property well_defined"), false),
        (format!("{counter} --property two"), false),
        (format!("{counter} --property two --set TOP=1"), true),
        ("fischer.mhots --set N=2".into(), true),
        ("fischer.mhots --set N=2 --set WAIT=8".into(), false),
        ("intersection.mhots --set N=2 --set ALL_RED=2".into(), false),
    ];
    for (call, holds) in calls {
        let clauses = polytick(&format!("export {call} --to chc")).exits(0).stdout;
        assert_eq!(z3(&clauses).trim(), if holds { "sat" } else { "unsat" }, "{call}");
        let file = scratch.write("clauses.smt2", clauses);
        let report = polytick(&format!("check {file} --json --timeout 60")).json();
        assert_eq!(report["results"][0]["verdict"], if holds { "proved" } else { "violated" }, "{call}");
    }
}

#[test]
fn names_stay_text() {
    let scratch = Scratch::new();
    let source = "(declare-fun P (Int) Bool) (assert (P 0))
        (assert (forall ((|a\n(assert false) ;\\| Int)) (=> (P |a\n(assert false) ;\\|) (>= |a\n(assert false) ;\\| 0))))";
    let (model, output) = (scratch.write("odd.smt2", source), scratch.write("out.smt2", ""));
    polytick(&format!("export {model} --to chc -o {output}")).exits(0);
    assert_eq!(z3(&scratch.read("out.smt2")).trim(), "sat");
}

#[test]
fn what_is_not_exported_is_named() {
    let scratch = Scratch::new();
    let counter = scratch.write("counter.mhots", COUNTER);
    polytick(&format!("export {counter} --to chc")).exits(0).notes("`two` is left out");
    polytick(&format!("export {counter} --to chc --property deadlock_free"))
        .exits(2)
        .notes("`deadlock_free`");
    polytick(&format!("export {counter} --to chc -o missing/out.smt2")).exits(2).notes("cannot write");
}
