//! `check --hunt`.

use crate::run::{Scratch, last, polytick};

const VAULT: &str = "../tests/models/vault.mhots --set DIGITS=60";

#[test]
fn a_deep_violation_is_found_shortened_and_replayed() {
    for options in ["--threads 1", "--threads 8 --seed 5 --memory 96MiB"] {
        let run = polytick(&format!("check {VAULT} --hunt {options} --json")).exits(1);
        let result = &run.json()["results"][0];
        assert_eq!([&result["verdict"], &result["engine"]], ["violated", "hunt"]);
        let steps = result["trace"].as_array().unwrap().len() - 1;
        assert!((140..200).contains(&steps), "{steps} steps, where the shortest run has 140");
        let scratch = Scratch::new();
        polytick(&format!("replay {VAULT} {}", scratch.write("trace.json", &run.stdout))).exits(1);
    }
}

#[test]
fn on_one_thread_the_seed_decides() {
    let hunt = |seed: u64| {
        let found = polytick(&format!("check {VAULT} --hunt --threads 1 --seed {seed} --json")).json();
        (found["results"].clone(), found["stats"]["states"].clone())
    };
    assert_eq!(hunt(1), hunt(1));
    assert_ne!(hunt(1), hunt(2));
}

#[test]
fn what_holds_stays_unknown() {
    let found = polytick("check filter-lock.mhots --hunt --json").exits(3).json();
    for (result, reason) in [(&found["results"][0], "small enough"), (&found["results"][1], "temporal")] {
        assert_eq!(result["verdict"], "unknown");
        assert!(result["reason"].as_str().unwrap().contains(reason), "{result}");
    }
    polytick("check filter-lock.mhots --hunt --property well_defined").exits(3).prints("unknown");
    polytick("check ../tests/models/endless.mhots --hunt --timeout 1 --memory 64MiB")
        .exits(3)
        .prints("time limit");
}

#[test]
fn time_is_sampled_within_its_bound() {
    for sampling in ["--before 20", "--step 1/2"] {
        polytick(&format!("check platoon.mhots --set GAP=7 --hunt {sampling}")).exits(1);
    }
    polytick("check platoon.mhots --set GAP=7 --hunt --before 3").exits(3).prints("small enough");
}

#[test]
fn faults_deadlocks_and_fine_fractions_are_found() {
    let scratch = Scratch::new();
    let hunt = |text: &str, options: &str| {
        let found = polytick(&format!("check {} --hunt {options} --json", scratch.write("m.mhots", text)));
        last(&found.exits(1).json()["results"]).clone()
    };
    let fault = hunt("var n: int in 0..500 = 0  transition up { n := n + 1 }  lemma natural: n >= 0", "");
    assert_eq!(fault["property"], "well_defined");
    assert_eq!(last(&fault["trace"])["state"]["n"], "499");
    let stuck =
        hunt("var n: int = 1  transition up when n < 10000000 { n := 3 * n }", "--property deadlock_free");
    assert_eq!(last(&stuck["trace"])["state"]["n"], "14348907");
    let fine = hunt("var x: real = 1  transition halve { x := x / 2 }  lemma large: x > 1 / 1000000", "");
    assert_eq!(last(&fine["trace"])["state"]["x"], "1/1048576");
}

#[test]
fn options_that_do_not_fit_are_refused() {
    polytick("check fischer.mhots --hunt --engine regions").exits(2).notes("only the explicit engine");
    polytick("check fischer.mhots --hunt --solutions 2").exits(2).notes("cannot be used with");
    polytick("check fischer.mhots --seed 3").exits(2).notes("--hunt");
}
