//! Limits, signals and closed pipes end a run cleanly.

use crate::run::{Run, finish, polytick, start};

const ENDLESS: &str = "check ../tests/models/endless.mhots --engine explicit --no-reduce --json";

#[track_caller]
fn assert_unknown(run: Run, reason: &str) {
    let result = &run.exits(3).json()["results"][0];
    assert_eq!(result["verdict"], "unknown");
    assert!(result["reason"].as_str().unwrap().contains(reason), "{result}");
}

#[test]
fn the_time_limit_leaves_the_verdict_unknown() {
    assert_unknown(polytick(&format!("{ENDLESS} --timeout 1/4")), "time limit");
}

#[test]
fn the_memory_limit_leaves_the_verdict_unknown() {
    assert_unknown(polytick(&format!("{ENDLESS} --memory 48MiB")), "memory limit");
}

#[test]
fn the_time_limit_ends_a_simulation() {
    let run =
        polytick("simulate two-tanks.mhots --invariant true --step 1e-9 --steps 1000000000 --timeout 0.05");
    run.exits(3).prints("time limit reached");
}

#[test]
fn a_closed_pipe_keeps_the_exit_status() {
    let mut child = start("simulate two-tanks.mhots --interactive");
    drop(child.stdout.take());
    drop(child.stderr.take());
    finish(child).exits(0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_ends_the_run_with_a_report() {
    use std::process::Command;
    use std::{fs, thread, time::Duration};

    for signal in ["INT", "TERM"] {
        let child = start(&format!("{ENDLESS} --timeout 60"));
        // The handler is in place once the process has a second thread.
        while fs::read_dir(format!("/proc/{}/task", child.id())).unwrap().count() < 2 {
            thread::sleep(Duration::from_millis(10));
        }
        let kill = format!("kill -{signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_unknown(finish(child), "interrupted");
    }
}
