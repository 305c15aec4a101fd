//! TChecker's models and the zone engine, end to end.

use crate::run::{Run, Scratch, polytick};

const CROSSING: &str = include_str!("../../datasets/level-crossing.tck");
const HEAD: &str = "system:s\nevent:a\nevent:b\nclock:1:x\nclock:1:y\nint:1:-9:9:0:i\nint:3:0:9:1:v\n\
    process:P\nlocation:P:p{initial:}\nlocation:P:q\nlocation:P:end{labels:done}\n\
    process:Q\nlocation:Q:p{initial:}\nlocation:Q:q\n";

fn run(verb: &str, text: &str, options: &str) -> Run {
    let scratch = Scratch::new();
    polytick(&format!("{verb} {} {options}", scratch.write("m.tck", text)))
}

/// Whether `P` gets from `q` to its end under this guard.
fn reaches(body: &str, guard: &str) -> bool {
    let text = format!("{HEAD}{}\nedge:P:q:end:b{{provided:{guard}}}", body.replace('|', "\n"));
    let run = run("check", &text, "--labels done --json");
    let report = run.json();
    assert!(matches!(run.status, Some(0 | 1)) && report["results"].as_array().unwrap().len() == 1, "{run:?}");
    run.status == Some(1)
}

#[test]
fn statements_give_their_values_and_no_others() {
    for (statements, after) in [
        ("i = -7 / 2; v[0] = -(-7 % 2) + 7 % -4", "i == -3 && v[0] == 4"),
        ("i = 2; v[i] = 5; v[v[0]] = v[i] + 1; nop;", "v[0] == 1 && v[1] == 6 && v[2] == 5"),
        ("if i == 0 && v[1] then i = 3 else i = 4 end; if !i then i = 5 end", "i == 3"),
        ("local k = 0; while k < 3 do i = i + v[k]; k = k + 1 end", "i == 3"),
        ("while i < 4 do i = i + 3 end", "i == 6"),
        ("while v[2] < 4 do v[2] = v[2] + 2 end", "v[2] == 5"),
        ("local t[2]; t[v[0]] = 8; i = (if t[0] < t[1] then t[1] else 0)", "i == 8"),
    ] {
        let edge = format!("edge:P:p:q:a{{do:{statements}}}");
        assert!(reaches(&edge, after) && !reaches(&edge, &format!("!({after})")), "{statements}");
    }
}

#[test]
fn a_sync_reads_the_state_before_and_writes_in_turn() {
    let edges = "edge:P:p:q:a{provided:i==0 : do:i=i+1}|edge:Q:p:q:a{provided:i==0 : do:i=3*i}|edge:Q:p:p:a{do:i=i-5}";
    for (sync, values) in [("P@a:Q@a", [3, -4]), ("Q@a:P@a", [1, -4])] {
        for value in [-5, -4, 0, 1, 3] {
            assert_eq!(
                reaches(&format!("{edges}|sync:{sync}"), &format!("i=={value}")),
                values.contains(&value)
            );
        }
    }
}

#[test]
fn a_weak_participant_joins_whenever_it_can() {
    let body = "edge:P:p:q:a{do:i=i+1}|edge:Q:p:q:a{do:i=4}|sync:Q@a?:P@a";
    assert!(reaches(body, "i==5") && !reaches(body, "i==1"));
    assert!(reaches(&format!("{body}|edge:Q:p:q:b"), "i==1"));
}

#[test]
fn committed_locations_go_first_and_urgent_ones_only_stop_time() {
    for (kind, may_interleave) in [("committed", false), ("urgent", true)] {
        let body = format!(
            "location:Q:c{{{kind}:}}|edge:Q:p:c:a{{do:i=1;x=0}}|edge:Q:c:q:a{{do:i=0}}|edge:P:p:q:b{{provided:i==1}}"
        );
        assert_eq!(reaches(&body, "1"), may_interleave);
        assert!(!reaches(&body, "i==1 && x>0"));
    }
}

#[test]
fn differences_of_clocks_go_to_polyhedra() {
    let body = "edge:P:p:q:a{provided:1<x<3 : do:y=x+2;x=0}";
    assert!(reaches(body, "y-x>4") && !reaches(body, "y-x>=5"));
}

#[test]
fn faults_have_traces() {
    for (attribute, fault) in [
        ("provided:x>2 && 1/i==0", "division by zero"),
        ("do:v[i-1]=0", "the index of `v` is not between 0 and 2"),
        ("do:i=10;i=0", "`i` would not be between -9 and 9"),
        ("do:x=i-1", "clock `x` would be negative"),
    ] {
        run("check", &format!("{HEAD}edge:P:p:q:a{{{attribute}}}"), "").exits(1).prints(fault);
    }
}

#[test]
fn errors_name_their_line_and_cause() {
    let deep = format!("edge:P:p:q:a{{provided:{}1}}", "(".repeat(5_000));
    for (line, error) in [
        ("edge:P:p:q:a{provide:i==1}", "unknown attribute `provide`; did you mean `provided`?"),
        ("edge:P:p:ned:a", "unknown location `ned`; did you mean `end`?"),
        ("edge:P:p:q:a{provided:i==1 || i==2}", "the format has no `||`"),
        ("edge:P:p:q:a{do:i=x}", "expected an integer, found a clock"),
        ("edge:P:p:q:a{do:if x<1 then i=1 end}", "only a guard or an invariant can test a clock"),
        ("edge:P:p:q:a{do:v=1}", "`v` is an array"),
        ("edge:P:p:q:a{do:while 1 do nop end}", "cannot show that this loop ends"),
        ("edge:P:p:q:a{provided:i}\nsync:P@a?:Q@a", "cannot have a guard"),
        ("sync:P@a:P@b", "`P` is named twice"),
        ("int:1:0:3:4:j", "the initial value is not between 0 and 3"),
        ("clock:0:z", "a size must be a constant from 1"),
        ("clock:1:i", "variable `i` is declared twice"),
        ("process:R", "`R` has no location with `initial:`"),
        ("location:P:r{initial}", "expected `:`"),
        (&deep, "nested deeper"),
    ] {
        run("check", &format!("{HEAD}{line}"), "").exits(2).notes(error).notes("m.tck:15:");
    }
    run("check", HEAD, "--labels don").exits(2).notes("unknown label `don`; did you mean `done`?");
    polytick("check platoon.mhots --labels a").exits(2).notes("`--labels` needs a .tck model");
}

#[test]
fn no_mutant_panics() {
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(9), 0);
    let pieces = Vec::from_iter(CROSSING.split_inclusive(|c: char| !c.is_alphanumeric()));
    for _ in 0..3_000 {
        let mut mutant = pieces.clone();
        let others = [
            "",
            "é",
            "\0",
            "-",
            "99999999999999999999",
            "[",
            "}",
            "if ",
            pieces[random.usize(..pieces.len())],
        ];
        mutant[random.usize(..pieces.len())] = others[random.usize(..others.len())];
        match polytick::frontends::load_tck("m.tck", &mutant.concat(), &Default::default()) {
            Ok(model) => {
                accepted += usize::from(polytick::ir::Instance::new(&model.system, 0, &|| true).is_ok())
            }
            Err(errors) => assert!(!errors.to_string().is_empty()),
        }
    }
    assert!(accepted > 100);
}

#[test]
fn zones_decide_and_count_what_polyhedra_certify_and_project() {
    let saved = format!("\u{feff}{}", CROSSING.replace('\n', "\r\n"));
    let report = run("check", &saved, "--labels crossing,open --json").exits(0).json();
    assert_eq!([&report["results"][0]["engine"], &report["warnings"].to_string().into()], ["zones", "[]"]);
    let count = |options| run("reach", CROSSING, options).exits(0).json()["stats"]["discrete_states"].clone();
    assert_eq!(count("--json"), count("--json --onto trains"));
    let scratch = Scratch::new();
    let options = format!("--labels crossing,open --json --certificate {}", scratch.path().display());
    assert_ne!(run("check", CROSSING, &options).exits(0).json()["results"][0]["engine"], "zones");
}

#[test]
fn like_processes_are_sorted_with_their_clocks() {
    let process = |n| {
        format!(
            "process:P{n}\nclock:1:x{n}\nlocation:P{n}:a{{initial:}}\nlocation:P{n}:b{{labels:in{n}}}\n\
             edge:P{n}:a:b:e{{provided:x{n}>1 : do:x{n}=0}}\n"
        )
    };
    let text = format!("system:s\nevent:e\n{}", String::from_iter((1..=5).map(process)));
    run("check", &text, "").exits(0).prints("6 discrete states (reduced by symmetry)");
    run("check", &text, "--labels in1,in2").exits(1).prints("reduced by symmetry");
    run("reach", &text, "").exits(0).prints("32 discrete states");
}
