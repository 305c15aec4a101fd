//! CafeOBJ specifications as models, with CafeOBJ itself as the oracle.

use std::process::Command;

use serde_json::Value;

use crate::run::{Scratch, polytick};

const TAS_LOCK: &str = include_str!("../../datasets/tas-lock.cafe");
const QUEUE_LOCK: &str = include_str!("../../datasets/queue-lock.cafe");
const PLATOON: &str = include_str!("../../datasets/platoon.cafe");
const COLLECTIONS: &str = include_str!("specifications/collections.cafe");

const OVEN: &str = "
mod* OVEN {
  pr(RAT)
  *[Oven]*
  op cold : -> Oven
  bop heat : Oven -> Rat
  bop wait : Oven Rat -> Oven
  op least : -> Rat
  var S : Oven
  var T : Rat
  eq 2 <= least = true .
  eq heat(cold) = 0 .
  ceq heat(wait(S,T)) = heat(S) + T if 0 <= T and least <= heat(S) + T .
  bceq wait(S,T) = S if not (0 <= T and least <= heat(S) + T) .
  pred skips-one : Oven
  eq skips-one(S) = not (heat(S) = 1) .
}";

const BOARD: &str = "
mod* BOARD {
  [Writer] [Note] [Board]
  op blank : -> Board {constr}
  op post : Board Writer -> Board {constr}
  op shown : Board -> Note
  op draft : Board Writer -> Note
  op idea : Board Writer -> Note
  var S : Board
  vars V W : Writer
  eq shown(post(S,W)) = draft(S,W) .
  eq draft(post(S,W),V) = (if V = W then idea(S,W) else draft(S,V) fi) .
  eq draft(blank,V) = shown(blank) .
  pred agreed : Board Writer
  eq agreed(S,W) = (draft(S,W) = shown(S)) .
}";

#[track_caller]
fn edited(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "`{old}` is not in the specification");
    text.replace(old, new)
}

/// The value that CafeOBJ gives for each `red` of some passages.
pub fn reduced(specification: &str, passages: &str) -> Vec<String> {
    let scratch = Scratch::new();
    scratch.write("all.cafe", format!("{specification}\n{passages}"));
    let output =
        Command::new("cafeobj").args(["-batch", "all.cafe"]).current_dir(scratch.path()).output().unwrap();
    let output = String::from_utf8(output.stdout).unwrap();
    assert!(!output.contains("[Error]"), "{passages}\n{output}");
    let value = |line: &str| Some(line.strip_prefix('(')?.rsplit_once("):")?.0.to_owned());
    let lines: Vec<_> = output.lines().collect();
    lines
        .windows(2)
        .filter(|pair| pair[1].contains(" sec for parse"))
        .filter_map(|pair| value(pair[0]))
        .collect()
}

fn result(specification: &str, call: &str, status: i32) -> Value {
    let scratch = Scratch::new();
    let file = scratch.write("model.cafe", specification);
    polytick(&format!("{call} {file} --json")).exits(status).json()["results"][0].take()
}

#[track_caller]
fn refused(specification: &str, call: &str, line: &str, cause: &str) {
    let scratch = Scratch::new();
    let number = specification.lines().position(|own| own.contains(line)).unwrap() + 1;
    let file = scratch.write("model.cafe", specification);
    polytick(&format!("{call} {file}")).exits(2).notes(cause).notes(&format!("model.cafe:{number}:"));
}

#[test]
fn cafeobj_reduces_the_invariant_to_false_on_each_counterexample() {
    let cases = [
        (edited(TAS_LOCK, " and not taken(L)", ""), "prove"),
        (edited(QUEUE_LOCK, "= D | append(L,C)", "= C | D | L"), "check --processes 3"),
        (edited(PLATOON, "gap = 8", "gap = 7"), "check --processes 2 --step 1 --before 20 --property inv1"),
        (
            PLATOON.into(),
            "check --processes 2 --step 1 --before 9 --invariant '(P Q PS) sub ps(S) implies v(Q,S) < 3'",
        ),
        (OVEN.into(), "check --invariant 'heat(S) < least + 1'"),
        (edited(BOARD, "eq draft(blank,V) = shown(blank) .", ""), "prove"),
    ];
    for (specification, call) in cases {
        let found = result(&specification, call, 1);
        let passage = found["passage"].as_str().unwrap_or_else(|| panic!("{found}"));
        assert!(passage.contains(found["term"].as_str().unwrap()));
        assert_eq!(reduced(&specification, passage), ["false"], "{passage}");
    }
}

#[test]
fn random_runs_give_the_observer_values_of_cafeobj() {
    for (specification, steps, seeds) in
        [(QUEUE_LOCK, 7, 4), (TAS_LOCK, 7, 2), (PLATOON, 12, 4), (COLLECTIONS, 9, 12)]
    {
        let scratch = Scratch::new();
        let file = scratch.write("model.cafe", specification);
        let mut passages = String::new();
        for seed in 0..seeds {
            let run =
                polytick(&format!("simulate {file} --processes 3 --steps {steps} --seed {seed} --json"));
            for line in run.exits(0).json()["passage"].as_str().unwrap().lines() {
                passages += &match line.strip_prefix("  red ").and_then(|line| line.split_once(" . -- ")) {
                    Some((observation, value)) => format!("red ({observation}) == ({value}) .\n"),
                    None => format!("{line}\n"),
                };
            }
        }
        let (values, asked) = (reduced(specification, &passages), passages.matches("red ").count());
        assert!(asked >= 3 * seeds, "{passages}");
        assert_eq!(values.len(), asked);
        for (value, command) in values.iter().zip(passages.lines().filter(|line| line.starts_with("red "))) {
            assert_eq!(value, "true", "{command}");
        }
    }
}

#[test]
fn the_platoon_has_the_states_of_its_mhots_twin() {
    let states = |model: &str| {
        let run = polytick(&format!("check {model} --step 1 --before 9 --no-reduce --json"));
        run.exits(0).json()["stats"]["states"].take()
    };
    assert_eq!(states("platoon.cafe --processes 2"), states("platoon-entering.mhots"));
}

#[test]
fn found_lemmas_are_inductive_when_pasted_back() {
    for (model, module, goal) in [("queue-lock.cafe", "QUEUE-LOCK", "mutex"), ("platoon.cafe", "INV", "inv1")]
    {
        let output = polytick(&format!("prove {model} --property {goal}")).exits(0).stdout;
        let found = output.split_once("Lemmas that were found:\n").unwrap().1.split_once("\n\n").unwrap().0;
        let text =
            std::fs::read_to_string(format!("{}/datasets/{model}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let pasted = format!("{text}\nmod FOUND {{\npr({module})\n{found}\n}}\n");
        assert_eq!(reduced(&pasted, "red in FOUND : true ."), ["true"]);
        let names = found.lines().filter_map(|line| line.strip_prefix("op found")?.split(' ').next());
        let asked: String = names.map(|number| format!(" --property found{number}")).collect();
        assert_eq!(
            result(&pasted, &format!("prove --no-infer --property {goal}{asked}"), 0)["verdict"],
            "proved"
        );
        assert_eq!(result(&pasted, &format!("prove --no-infer --property {goal}"), 3)["verdict"], "unknown");
    }
}

#[test]
fn properties_are_the_predicates_that_only_proofs_use() {
    let scratch = Scratch::new();
    let proof = "mod STEP { pr(SPIN-LOCK) ops s s' : -> Lock  op t : -> Thread  pred step : Thread Thread
        eq step(T:Thread,U:Thread) = mutex(T,U,s) implies mutex(T,U,s') .  eq taken(s) = true . }";
    let file = scratch.write("model.cafe", format!("{TAS_LOCK}{proof}"));
    let report = polytick(&format!("check {file} --processes 2 --no-reduce --json")).exits(0).json();
    assert_eq!(report["results"].as_array().unwrap().len(), 1);
    assert_eq!((&report["results"][0]["property"], &report["stats"]["states"]), (&"mutex".into(), &8.into()));
    polytick(&format!("check {file} --property c-request")).exits(1);
    polytick(&format!("check {file} --property mutx")).exits(2).notes("did you mean `mutex`");
    let lemmas = "mod MORE { pr(SPIN-LOCK) pred free : Lock  eq free(L:Lock) = not taken(L) . }";
    let lemmas = scratch.write("more.cafe", format!("in model.cafe\n{lemmas}"));
    let report = polytick(&format!("check {file} --lemmas {lemmas} --json")).exits(1).json();
    assert_eq!(report["results"][0]["term"], "acquire(t1,request(t1,start))");
}

#[test]
fn a_false_lemma_among_the_equations_is_not_assumed() {
    let lemma = "eq front(none) = nobody .\n  eq front(append(L,C)) = C .";
    assert_eq!(
        result(&edited(QUEUE_LOCK, "eq front(none) = nobody .", lemma), "prove", 0)["verdict"],
        "proved"
    );
}

#[test]
fn an_invariant_speaks_only_of_the_states_between_ticks() {
    let proved = result(OVEN, "check", 0);
    assert_eq!((&proved["verdict"], &proved["scope"]["least"]), (&"proved".into(), &"any".into()));
    let unconstrained = edited(OVEN, "eq 2 <= least = true .", "");
    assert_eq!(result(&unconstrained, "check --set least=1", 1)["term"], "wait(cold,1)");
}

#[test]
fn time_that_may_run_backwards_does() {
    let scratch = Scratch::new();
    let file =
        scratch.write("model.cafe", edited(&edited(OVEN, "0 <= T and ", ""), "2 <= least", "least <= -5"));
    polytick(&format!("check {file} --invariant '0 <= heat(S)'")).exits(1).notes("must say `0 <= T`");
}

#[test]
fn a_list_that_keeps_growing_leaves_the_verdict_bounded() {
    let rejoining = edited(QUEUE_LOCK, "= rest(line(S)) if", "= line(S) if");
    let found = result(&rejoining, "check --processes 1 --engine explicit", 3);
    assert_eq!((&found["verdict"], &found["scope"]["length"]), (&"bounded".into(), &"256".into()));
}

#[test]
fn missing_and_contradictory_equations_are_reported() {
    let unframed = edited(TAS_LOCK, "eq taken(request(T,L)) = taken(L) .", "");
    refused(&unframed, "check", "bops request", "no equation gives `taken` after `request`");

    let partial = edited(QUEUE_LOCK, "eq rest(C | L) = L .", "eq rest(C | none) = none .");
    let fault = |specification: &str| {
        let scratch = Scratch::new();
        let file = scratch.write("model.cafe", specification);
        polytick(&format!("check {file} --processes 2")).exits(1).prints("violated  well_defined")
    };
    fault(&partial).prints("no equation gives a value to `rest`");
    let rival = "eq taken(request(T,L)) = taken(L) .\n  eq taken(request(T,L)) = false .";
    fault(&edited(TAS_LOCK, "eq taken(request(T,L)) = taken(L) .", rival))
        .prints("for `taken` contradicts the one at");
}

#[test]
fn what_has_no_rule_for_any_number_names_its_equation() {
    let removal = "op less : Line Client -> Line  eq less(none,D) = none .
  eq less(C | L,D) = (if C = D then L else C | less(L,D) fi) .
  eq rest(none) = none .";
    let leaving =
        edited(&edited(QUEUE_LOCK, "eq rest(none) = none .", removal), "rest(line(S))", "less(line(S),C)");
    refused(&leaving, "prove", "eq less(C | L,D)", "`--processes N`");
    assert_eq!(result(&leaving, "check --processes 3", 0)["verdict"], "proved");
    let coarse = edited(QUEUE_LOCK, "eq (nobody = C) = false .", "eq (C | L = D | L) = true .");
    refused(&coarse, "check", "eq (C | L = D | L)", "makes `=` differ");
}

#[test]
fn regions_follow_a_deadline_that_may_have_no_value() {
    let timer = "
mod* TIMER {
  pr(RAT)
  *[Timer]*
  op set : -> Timer
  bops now due : Timer -> Rat
  bop tick : Rat Timer -> Timer
  op limit : Rat -> Rat
  var S : Timer
  var T : Rat
  ceq limit(T) = T if 0 < T .
  eq now(set) = 0 .
  eq due(set) = 3 .
  eq due(tick(T,S)) = due(S) .
  ceq now(tick(T,S)) = now(S) + T if 0 <= T and now(S) + T <= limit(due(S)) .
  bceq tick(T,S) = S if not (0 <= T and now(S) + T <= limit(due(S))) .
}";
    assert_eq!(result(timer, "check --engine regions --invariant 'now(S) <= 3'", 0)["verdict"], "proved");
    assert_eq!(result(timer, "check --engine regions --invariant 'now(S) < 3'", 1)["term"], "tick(3,set)");
}
