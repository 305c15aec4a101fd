//! Corners of what a CafeOBJ specification means.

use serde_json::Value;

use crate::cafe::reduced;
use crate::run::{Scratch, polytick};

const THREADS: &str = "mod* THREAD { [Thread] }\n";

/// A system with the observer `seen`, the transition `step` and the property `inv`.
struct System<'a> {
    /// The body of a loose module.
    data: &'a str,
    sort: &'a str,
    first: &'a str,
    /// In terms of the state `S` and the thread `T` that takes the step.
    next: &'a str,
    /// In terms of `S` and any thread `T`.
    invariant: &'a str,
}

impl System<'_> {
    fn text(&self) -> String {
        let System { data, sort, first, next, invariant } = self;
        format!(
            "{THREADS}mod* DATA {{ pr(THREAD + RAT)\n{data}\n}}
            mod* SYSTEM {{
              pr(DATA)
              *[Sys]*
              op init : -> Sys
              bop seen : Sys -> {sort}
              bop step : Sys Thread -> Sys
              pred inv : Sys Thread
              var S : Sys
              var T : Thread
              eq seen(init) = {first} .
              eq seen(step(S,T)) = {next} .
              eq inv(S,T) = ({invariant}) .
            }}"
        )
    }

    #[track_caller]
    fn holds(&self) {
        for call in ["prove", "check --processes 3"] {
            assert_eq!(results(&self.text(), call, 0)[0]["verdict"], "proved");
        }
    }

    /// CafeOBJ agrees that the property holds at first and after a step.
    #[track_caller]
    fn holds_in_cafeobj_too(&self) {
        self.holds();
        let passage = "open SYSTEM .\nop t : -> Thread .\nred inv(init,t) and inv(step(init,t),t) .\nclose\n";
        assert_eq!(reduced(&self.text(), passage), ["true"]);
    }

    #[track_caller]
    fn fails(&self) {
        let found = results(&self.text(), "prove", 1);
        assert_eq!(reduced(&self.text(), found[0]["passage"].as_str().unwrap()), ["false"]);
    }
}

#[track_caller]
fn results(specification: &str, call: &str, status: i32) -> Value {
    let scratch = Scratch::new();
    let file = scratch.write("model.cafe", specification);
    polytick(&format!("{call} {file} --json")).exits(status).json()["results"].take()
}

#[track_caller]
fn refused(specification: &str, cause: &str) {
    let scratch = Scratch::new();
    let file = scratch.write("model.cafe", specification);
    polytick(&format!("check {file} --processes 2")).exits(2).notes(cause);
}

#[test]
fn the_labels_of_a_loose_module_differ() {
    let labels = "[Label] ops a b c : -> Label";
    let some_matched = format!("{labels}\npred odd : Label\neq odd(a) = true .\neq odd(b) = false .");
    for data in [labels, &some_matched] {
        let system = System { data, sort: "Label", first: "a", next: "b", invariant: "seen(S) =/= c" };
        system.holds_in_cafeobj_too();
        System { next: "c", invariant: "seen(S) == a or seen(S) == b", ..system }.fails();
    }
}

#[test]
fn what_a_loose_module_builds_differently_is_not_identical() {
    let data = "[Thread < Owner] op nobody : -> Owner";
    System { data, sort: "Owner", first: "nobody", next: "T", invariant: "T =/= nobody" }
        .holds_in_cafeobj_too();
    let data = "[Note] ops ask reply : Thread -> Note\nop blank : -> Note";
    System { data, sort: "Note", first: "blank", next: "ask(T)", invariant: "seen(S) =/= reply(T)" }
        .holds_in_cafeobj_too();
}

#[test]
fn named_processes_differ_unless_only_an_open_equality_compares_them() {
    let system =
        System { data: "", sort: "Thread", first: "root", next: "root", invariant: "not (seen(S) == guest)" };
    let text = system.text().replace("[Thread]", "[Thread] ops root guest : -> Thread");
    assert_eq!(results(&text, "prove", 0)[0]["verdict"], "proved");
    results(&text.replace("==", "="), "prove", 1);
    System { data: "ops root guest : -> Thread", ..system }.holds_in_cafeobj_too();
}

#[test]
fn a_call_that_does_not_reduce_is_identical_to_no_value() {
    let data = "[Line] op nil : -> Line {constr}\nop _|_ : Thread Line -> Line {constr}
        op top : Line -> Thread\neq top(X:Thread | L:Line) = X .";
    let invariant = "if top(seen(S)) == T then seen(S) =/= nil else true fi";
    let system = System { data, sort: "Line", first: "nil", next: "T | nil", invariant };
    system.holds_in_cafeobj_too();
    System { invariant: "top(seen(S)) == T or seen(S) =/= nil", ..system }.fails();
    let open = System { invariant: "top(seen(S)) = T", ..system };
    assert_eq!(results(&open.text(), "prove", 1)[1]["property"], "well_defined");
}

#[test]
fn what_is_said_of_an_open_function_is_assumed() {
    let data = "op cost : Thread -> Int\neq 0 <= cost(X:Thread) = true .";
    let system = System { data, sort: "Int", first: "0", next: "cost(T)", invariant: "0 <= seen(S)" };
    system.holds_in_cafeobj_too();
    System { first: "1", invariant: "0 < seen(S)", ..system }.fails();
    let data = "pred near : Thread Thread {comm}\nop hub : -> Thread";
    let next = "near(T,hub) iff near(hub,T)";
    System { data, sort: "Bool", first: "true", next, invariant: "seen(S)" }.holds_in_cafeobj_too();
    let data = "op rate : -> NzRat";
    System { data, sort: "Rat", first: "1", next: "rate", invariant: "seen(S) =/= 0" }.holds_in_cafeobj_too();
}

#[test]
fn an_equation_on_the_constructor_of_a_list_is_not_ignored() {
    let data = "[Line] op nil : -> Line {constr}\nop _;_ : Thread Line -> Line {constr}
        eq X:Thread ; X ; L:Line = X ; L .";
    let system = System { data, sort: "Line", first: "nil", next: "T ; seen(S)", invariant: "true" };
    refused(&system.text(), "rewrites a constructor of `Line`");
}

#[test]
fn an_equation_on_two_steps_is_not_ignored() {
    let text = System { data: "", sort: "Nat", first: "0", next: "1", invariant: "seen(S) < 2" }.text();
    for equation in ["eq seen(step(step(S,T),T)) = 2 .", "eq step(step(S,T),T) = S ."] {
        refused(&text.replace("eq inv", &format!("{equation}\neq inv")), "which step led to a state");
    }
}

#[test]
fn an_equation_for_any_set_does_not_hide_one_for_a_member() {
    let data = "[Thread < Crowd] op none : -> Crowd {constr}
        op __ : Crowd Crowd -> Crowd {constr assoc comm id: none}
        pred has : Crowd Thread\nvar X : Thread\nvar C : Crowd
        eq has(X C,X) = true .\neq has(C,X) = false .\nops one two : -> Thread";
    let invariant = "one = two or not has(seen(S),two)";
    let system = System { data, sort: "Crowd", first: "one two", next: "seen(S)", invariant };
    let found = results(&system.text(), "check --processes 2", 1);
    assert!(found.as_array().unwrap().iter().all(|result| result["verdict"] != "proved"), "{found}");
}
