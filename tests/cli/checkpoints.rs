//! A search that is killed, or runs out of something, goes on from its checkpoint.

use std::path::Path;
use std::time::Duration;
use std::{fs, thread};

use serde_json::Value;

use crate::run::{Run, Scratch, finish, polytick, start};

const ENDLESS: &str = "check ../tests/models/endless.mhots --no-reduce";

/// Ten words wide, with fields that outgrow their room, an early and a late violation, and a dead transition.
const WIDE: &str = "
    process P[i in 0..7] {
      var n: int in 0..6 = 0
      var trail: [int; 5] = [0; 5]
      transition up when n < 5 { n := n + 1; trail[n] := 3000 * (n + 1) + i }
      transition never when trail[0] < 0 { n := 0 }
    }
    lemma early: P[1].n + P[2].n < 7
    lemma late: (sum i in 0..7: P[i].n) < 30
    lemma holds: forall i in 0..7: P[i].trail[4] >= 0";

/// Its numbers have no common denominator, so they are kept in a table.
const HALVING: &str = "
    process P[i in 0..4] {
      var x: real = 1
      transition halve when x > 1 / 4000 { x := x / 2 }
    }
    lemma large: P[0].x + P[1].x + P[2].x + P[3].x > 1 / 1000";

fn with_checkpoint(command: &str, file: &Path) -> String {
    format!("{command} --checkpoint {}", shlex::try_quote(file.to_str().unwrap()).unwrap())
}

/// All that must not depend on breaks. Of equally short traces any may be given.
fn essence(run: &Run) -> (Option<i32>, Value) {
    let mut report = run.json();
    report["stats"]["seconds"].take();
    for result in report["results"].as_array_mut().unwrap() {
        let ends = result["trace"]
            .as_array()
            .map(|trace| (trace.len(), trace.last().cloned().unwrap()["state"].take()));
        result["trace"] = serde_json::json!(ends);
    }
    (run.status, report)
}

/// Kills the command at seeded moments after it has written a checkpoint, until it gets to its end.
fn survives_kills(command: &str, seed: u64) {
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(seed));
    let file = scratch.path().join("search.checkpoint");
    let unbroken = polytick(&format!("{command} --engine explicit --json"));
    let command = with_checkpoint(&format!("{command} --json --checkpoint-every 0.01"), &file);
    let stamp = || fs::metadata(&file).and_then(|it| it.modified()).ok();
    let mut resumed = 0;
    let last = loop {
        let (earlier, mut child) = (stamp(), start(&format!("{command} --threads {}", random.usize(1..=4))));
        resumed += usize::from(earlier.is_some());
        if resumed < 6 {
            while stamp() == earlier && child.try_wait().unwrap().is_none() {
                thread::sleep(Duration::from_millis(1));
            }
            thread::sleep(Duration::from_millis(random.u64(..60)));
            child.kill().unwrap();
        }
        let run = finish(child);
        if run.status.is_some() {
            break run;
        }
    };
    assert!(resumed > 0, "it ended before its first checkpoint");
    assert_eq!(essence(&last), essence(&unbroken), "{}", last.stderr);
    assert!(!file.exists());
}

#[test]
fn a_killed_search_gives_the_same_results() {
    let scratch = Scratch::new();
    survives_kills(&format!("check {} --no-reduce", scratch.write("wide.mhots", WIDE)), 1);
    survives_kills(&format!("check {} --solutions 2", scratch.write("halving.mhots", HALVING)), 2);
    survives_kills("check platoon.mhots --before 22 --no-reduce", 3);
    survives_kills("check platoon.mhots --set N=3 --before 11", 5);
    survives_kills("reach filter-lock.mhots --set N=5", 4);
}

#[test]
fn a_search_goes_on_after_its_memory_limit() {
    let scratch = Scratch::new();
    let command = "check platoon.mhots --before 36 --no-reduce --json";
    let resumable = with_checkpoint(command, &scratch.path().join("c"));
    polytick(&format!("{resumable} --memory 32MiB")).exits(3).notes("the same command goes on");
    assert_eq!(essence(&polytick(&resumable).notes("going on from")), essence(&polytick(command)));
}

/// The command, which has left a checkpoint in the file.
fn stopped(file: &Path) -> String {
    let command = with_checkpoint(ENDLESS, file);
    polytick(&format!("{command} --memory 40MiB")).exits(3).notes("saved");
    command
}

#[test]
fn a_checkpoint_that_does_not_fit_is_refused_and_kept() {
    let scratch = Scratch::new();
    let file = scratch.path().join("c");
    let command = stopped(&file);
    let whole = fs::read(&file).unwrap();
    let refuses = |command: &str, bytes: &[u8], cause: &str| {
        fs::write(&file, bytes).unwrap();
        polytick(&format!("{command} --timeout 20")).exits(2).notes("cannot go on from").notes(cause);
        assert!(fs::read(&file).unwrap() == bytes);
    };
    refuses(&with_checkpoint("check fischer.mhots", &file), &whole, "another model");
    refuses(&format!("{command} --init 'Counter[0].n == 3'"), &whole, "has changed");
    refuses(&format!("{command} --solutions 2"), &whole, "solutions: 1; now 2");
    refuses(&command.replace("--no-reduce", ""), &whole, "reductions: none; now");
    refuses(&command.replace("check ", "reach "), &whole, "properties");
    refuses(&command, b"my notes", "not a checkpoint");
    refuses(&command, &whole[..whole.len() / 2], "damaged");
    refuses(&command, &whole[..24], "damaged");
    let flipped = |at: usize| [&whole[..at], &[whole[at] ^ 4], &whole[at + 1..]].concat();
    refuses(&command, &flipped(20), "format 5");
    for at in [28, 200, whole.len() / 3, whole.len() - 1] {
        refuses(&command, &flipped(at), "damaged");
    }
    // Nor is it lost to a run that has too little memory to read it.
    fs::write(&file, &whole).unwrap();
    polytick(&format!("{command} --memory 18MiB")).exits(3).prints("memory limit");
    assert!(fs::read(&file).unwrap() == whole);
}

#[test]
fn what_cannot_be_saved_is_refused_at_once() {
    let scratch = Scratch::new();
    let (file, nowhere) = (scratch.path().join("c"), scratch.path().join("missing/c"));
    polytick(&with_checkpoint(ENDLESS, &nowhere)).exits(2).notes("cannot write the checkpoint");
    polytick(&with_checkpoint("check fischer.mhots --engine cegar", &file)).exits(2).notes("explicit engine");
    polytick(&with_checkpoint("check filter-lock.mhots", &file)).exits(2).notes("`served` is temporal");
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_leaves_the_earlier_checkpoint() {
    let scratch = Scratch::new();
    let file = scratch.path().join("c");
    let command = stopped(&file);
    let whole = fs::read(&file).unwrap();
    // A limit on the size of files fails a write as a full disk does.
    let script = format!(
        "trap '' XFSZ; ulimit -f 100; exec \"$0\" {command} --memory 100MiB --checkpoint-every 0.001"
    );
    let mut shell = std::process::Command::new("sh");
    shell.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/datasets"));
    let output = shell.args(["-c", &script, env!("CARGO_BIN_EXE_polytick")]).output().unwrap();
    let notes = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(3), "{notes}");
    assert!(notes.matches("the earlier one is kept").count() > 1 && !notes.contains("saved"), "{notes}");
    assert!(fs::read(&file).unwrap() == whole);
    assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 1);
}
