//! Stored traces are confirmed if they are runs of the model, and refused if they are not.

use serde_json::{Value, json};

use crate::check::COLLISION;
use crate::run::{Run, Scratch, polytick};

pub fn replay(call: &str, contents: impl AsRef<[u8]>) -> Run {
    let scratch = Scratch::new();
    polytick(&format!("replay {call} {}", scratch.write("trace.json", contents)))
}

fn collision() -> Value {
    polytick(&format!("{COLLISION} --json")).json()
}

#[test]
fn a_report_a_result_and_a_trace_all_replay() {
    let report = collision();
    replay("platoon.mhots", report.to_string()).exits(1).prints("violated  no_collision");
    replay("platoon.mhots", report["results"][0].to_string()).exits(1);
    let trace = report["results"][0]["trace"].to_string();
    replay("platoon.mhots --set GAP=7", &trace).exits(1).prints("violated  no_collision");
    replay("platoon.mhots", &trace).exits(2).notes("`tick to`");
}

#[test]
fn options_override_what_is_recorded() {
    let report = collision().to_string();
    replay("platoon.mhots --set GAP=8", &report).exits(2);
    replay("platoon.mhots --invariant 'Car[1].v <= 4'", &report).exits(0).prints("nothing is violated");
}

#[test]
fn candidates_starts_faults_and_locks_need_no_options() {
    let scratch = Scratch::new();
    let lemmas = scratch.write("lemmas.mhots", "lemma full: level_a > 5");
    let cases = [
        ("two-tanks.mhots", format!("--before 9 --lemmas {lemmas}"), "full"),
        ("two-tanks.mhots", "--before 9 --invariant 'level_a > 5' --solutions 2".into(), "invariant"),
        ("two-tanks.mhots", "--before 9 --init 'level_a == 9'".into(), "conserved"),
        ("../tests/models/overflow.mhots", String::new(), "well_defined"),
        ("../tests/models/stairs.mhots", "--property deadlock_free".into(), "deadlock_free"),
    ];
    for (model, options, property) in cases {
        let report = polytick(&format!("check {model} {options} --json")).exits(1).stdout;
        replay(model, report).exits(1).prints(&format!("violated  {property}"));
    }
}

#[test]
fn a_run_that_violates_nothing_exits_0() {
    replay("fischer.mhots", polytick("simulate fischer.mhots --json").stdout).exits(0);
    let stairs = "../tests/models/stairs.mhots";
    replay(stairs, polytick(&format!("check {stairs} --json")).stdout)
        .exits(0)
        .prints("reached after 2 steps");
    let mut report = collision();
    report["results"][0]["trace"].as_array_mut().unwrap().pop();
    replay("platoon.mhots", report.to_string()).exits(0).notes("no longer decides `no_collision`");
}

#[test]
fn a_tampered_trace_is_refused_by_step_and_field() {
    let run = polytick("simulate platoon.mhots --script 'tick(2); press(1, brake); tick' --json").json();
    let cases = [
        (0, "action", json!("tick"), "step 0, `action`"),
        (0, "Car[0].x", json!("10"), "step 0, `state`: `Car[0].x` is recorded as 10, but the model gives 9"),
        (1, "Car[1].x", json!("3"), "step 1, `state`: `Car[1].x` is recorded as 3, but the model gives 2"),
        (1, "Car[2].x", json!("3"), "unknown variable `Car[2].x`"),
        (1, "Car[1].x", json!(2), "trace[1].state.Car[1].x"),
        (1, "Car[1].pedal", json!("break"), "`Car[1].pedal`: unknown `Pedal` value `break`"),
        (1, "time", json!("3"), "step 1, `time`"),
        (1, "duration", json!("-2"), "positive duration"),
        (1, "duration", json!("two"), "step 1, `duration`"),
        (1, "rates", json!({ "Car[7].x": "1" }), "step 1, `rates`"),
        (1, "durration", json!("2"), "unknown field `durration`"),
        (2, "action", json!("Car[0].press(accel)"), "guard that does not hold"),
        (2, "action", json!("Car[9].press(brake)"), "outside its range"),
        (2, "action", json!("Car[0].press"), "takes 1 argument"),
        (2, "action", json!("Car[0].pres(brake)"), "did you mean `Car[0].press`"),
        (2, "moves", json!(["Car[0].press(brake)"]), "no rendezvous"),
        (3, "fault", json!("made up"), "step 3, `fault`"),
        (3, "ends", json!(false), "never finished"),
    ];
    for (step, key, value, cause) in cases {
        let mut run = run.clone();
        let entry = &mut run["trace"][step];
        *(if key.starts_with("Car") { &mut entry["state"][key] } else { &mut entry[key] }) = value;
        replay("platoon.mhots", run.to_string()).exits(2).notes(cause);
    }
}

#[test]
fn a_file_without_a_usable_trace_is_refused() {
    for (contents, cause) in [
        ("", "EOF"),
        ("[]", "empty trace"),
        ("7", "expected a report, a result or a trace"),
        (r#"{ "schema": 1, "results": [] }"#, "no trace"),
        (r#"{ "schema": 2, "results": 0 }"#, "schema 2"),
    ] {
        replay("platoon.mhots", contents).exits(2).notes(cause);
    }
}

#[test]
fn a_byte_order_mark_names_the_encoding() {
    let text = format!("\u{feff}{}", collision());
    replay("platoon.mhots", &text).exits(1);
    replay("platoon.mhots", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).exits(1);
}
