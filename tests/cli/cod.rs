//! CSP-OZ-DC specifications, end to end.

use std::process::Command;

use serde_json::{Value, json};

use crate::browser::browse;
use crate::run::{Scratch, polytick};

const ELEVATOR: &str = include_str!("../../datasets/elevator.cod");

fn verdicts(text: &str) -> Vec<Value> {
    let scratch = Scratch::new();
    let report = polytick(&format!("check {} --json", scratch.write("m.cod", text))).json();
    report["results"].as_array().unwrap().iter().map(|result| result["verdict"].clone()).collect()
}

#[test]
fn the_elevator_needs_both_rules_and_its_counterexamples_replay() {
    for rule in ELEVATOR.lines().filter(|line| line.contains("never")) {
        let scratch = Scratch::new();
        let (model, page) =
            (scratch.write("m.cod", ELEVATOR.replace(rule, "")), scratch.path().join("r.html"));
        let run = polytick(&format!("check {model} --json --report {}", page.display())).exits(1);
        let trace = &run.json()["results"][0]["trace"];
        assert_eq!([&trace[2]["action"], &trace[4]["action"]], ["newgoal", "start"]);
        assert!(trace[0]["state"]["Min"].is_string() && trace[1]["duration"].is_string());
        polytick(&format!("replay {model} {}", scratch.write("t.json", &run.stdout)))
            .exits(1)
            .prints("Elevator.process = Moving");
        let renamed =
            scratch.write("t.json", run.stdout.replace("\"action\": \"start\"", "\"action\": \"stop\""));
        polytick(&format!("replay {model} {renamed}")).exits(2).notes("the step is `start`");
        let lanes = browse(&page, "return texts('svg text').join(' ')").to_string();
        assert!(lanes.contains("event passed") && !lanes.contains("clock"), "{lanes}");
    }
}

#[test]
fn mathematical_symbols_and_windows_files_mean_the_same() {
    let mut text = format!("\u{feff}{ELEVATOR}").replace('\n', "\r\n").replace("changes goal", "Δ(goal)");
    text = text.replace("never event passed ; len <= 3 ; event passed", "¬◇(↕passed ; ℓ ≤ 3 ; ↕passed)");
    for (ascii, symbol) in [
        ("[]", "□"),
        ("[", "⌈"),
        ("]", "⌉"),
        ("->", "→"),
        ("/=", "≠"),
        ("<=", "≤"),
        (" and ", "\t∧ "),
        ("no stop", "⊟stop"),
        ("Int", "ℤ"),
        ("'", "′"),
    ] {
        text = text.replace(ascii, symbol);
    }
    assert_eq!(verdicts(&text), ["proved"]);
}

#[test]
fn a_proof_uses_only_the_automata_that_it_needs_and_z3_confirms_it() {
    let scratch = Scratch::new();
    let report = polytick(&format!("check etcs.cod --json --certificate {}", scratch.path().display()))
        .exits(0)
        .json();
    for (result, needed, needless) in [(0, "RBC.never1", "Rear.data"), (1, "Rear.never2", "Driver1.process")]
    {
        let (result, name) =
            (&report["results"][result], report["results"][result]["property"].as_str().unwrap());
        let used = result["components"].as_array().unwrap();
        assert!(used.contains(&json!(needed)) && !used.contains(&json!(needless)), "{used:?}");
        let output = Command::new("z3").arg(report["certificates"][name].as_str().unwrap()).output().unwrap();
        let answers = String::from_utf8(output.stdout).unwrap();
        assert!(answers.lines().count() >= 3 && answers.lines().all(|line| line == "unsat"), "{answers}");
    }
}

#[test]
fn processes_carry_data_branch_and_interleave() {
    let buffer = "class B chan put, get : [v : Int] chan big
          main = Cell(0) ||| Cell(10)
          Cell(base : Int) = put?x -> (if x > 5 then big -> Out(x + base) else Out(x))
          Out(y : Int) = get!y -> STOP
        end
        class Source chan put : [v! : 1..7] end\n";
    for (requirement, verdict) in [
        ("event get.17", "violated"),
        ("event get.13", "proved"),
        ("event get.8", "proved"),
        ("event put ; true ; event put ; len > 0 ; event get.3", "violated"),
        ("event get ; len > 0 ; event get ; len > 0 ; event get", "proved"),
        ("event put.6 ; event big", "proved"),
    ] {
        assert_eq!(verdicts(&format!("{buffer} require r: never {requirement}")), [verdict], "{requirement}");
    }
}

#[test]
fn events_of_different_instances_may_coincide() {
    let model =
        "class A(ID : Int) chan go : [id : {ID}] never no go and len > 1 end system P = A(1) || Q = A(2)
        require together: never event go.1 ; event go.2  require late: never no go.2 and len > 1";
    assert_eq!(verdicts(model), ["violated", "proved"]);
}

#[test]
fn durations_accumulate() {
    let model = |share: &str| {
        format!(
            "class Train chan slow, resume state speed : Real = 80
               main = slow -> resume -> main
               com slow changes speed: 0 <= speed' < 80
               com resume changes speed: speed' = 80
               never [speed < 80] and len > 1
               never event resume ; len < 19 ; event slow
             end
             require available: never 20 <= len <= 40 and dur(speed >= 80) < {share} * len"
        )
    };
    // The worst window has two slow seconds in 21.
    assert_eq!(verdicts(&model("0.9")), ["proved"]);
    assert_eq!(verdicts(&model("0.91")), ["violated"]);
}

#[test]
fn a_fault_counts_only_if_all_automata_allow_it() {
    let model = |process: &str| {
        format!(
            "class C chan a, b state n : Int = 0 state x : Real = 1 main = {process}
        com a changes n: n' = 1  com b changes x: x' = 1 / n end require r: always n >= 0"
        )
    };
    assert_eq!(verdicts(&model("a -> b -> main")), ["proved"]);
    assert_eq!(verdicts(&model("a -> main [] b -> main")), ["unknown", "violated"]);
    assert_eq!(
        verdicts(
            "class C chan a state n : Int = 1 where n > 0 com a changes n never [1 / n > 2] end require r: always n > 0"
        ),
        ["proved"]
    );
}

#[test]
fn the_automata_are_drawn_and_exported() {
    polytick("export elevator.cod --to dot").exits(0).prints("Elevator.never2").prints("timing2");
    let scratch = Scratch::new();
    let clauses = scratch.write("e.smt2", polytick("export elevator.cod --to chc").exits(0).stdout);
    polytick(&format!("check {clauses}")).exits(0).prints("proved");
}

#[test]
fn mistakes_are_named_with_their_line() {
    for (inside, cause) in [
        ("main = b -> main", "unknown channel `b`"),
        ("main = a -> mian", "did you mean `main`"),
        ("main = main [] a -> main", "calls itself"),
        ("main = a -> (main ||| STOP)", "ever more processes"),
        ("com a changes m: true", "unknown state variable"),
        ("com a: n != 1", "`/=`"),
        ("init n' = 1", "has a prime"),
        ("init n = true", "expected `Int`, found `Bool`"),
        ("never len = 1", "at most one bound"),
        ("never event a ; len < 0", "must be positive"),
        ("never true", "forbids every run"),
        ("never len > n", "only constants"),
        (&format!("init {}", "(".repeat(5000)), "nested deeper"),
    ] {
        let scratch = Scratch::new();
        let model = scratch.write("m.cod", format!("class C chan a state n : Int\n{inside}\nend"));
        polytick(&format!("check {model}")).exits(2).notes(cause).notes("m.cod:2");
    }
    polytick("check elevator.cod --set Mni=1").exits(2).notes("did you mean `Min`");
}

#[test]
fn automata_that_a_proof_leaves_out_still_decide_the_start_and_the_faults() {
    let scratch = Scratch::new();
    let stillborn =
        "class C state n : Int = 0 where n > 0 end class D state m : Int = 0 end require r: always m = 0";
    polytick(&format!("check {}", scratch.write("m.cod", stillborn))).exits(2).notes("no initial state");
    let late_fault = "class C chan up state n : Int = 0 com up changes n: n' = n + 1 end require r: always 10 / (3000 - n) > 100";
    assert_eq!(verdicts(late_fault).len(), 2, "`well_defined` is listed unless it is proved");
}
