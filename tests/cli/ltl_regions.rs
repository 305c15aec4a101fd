//! LTL in dense time, on models whose verdicts are known.

use crate::run::{Scratch, polytick};

const CLOCK: &str = "var x: real = 0 var b: bool = false flow x' = 1";

/// Each row is more items for the model, a formula, and its verdict.
fn assert_verdicts(model: &str, rows: &[(&str, &str, &str)]) {
    let scratch = Scratch::new();
    let wrong = rows.iter().filter_map(|(items, formula, verdict)| {
        let file = scratch.write("m.mhots", format!("model m\n{model}\n{items}"));
        let run = polytick(&format!("check {file} --engine regions --timeout 60 --json --ltl '{formula}'"));
        let found = run.json()["results"][0].take();
        (found["verdict"] != *verdict)
            .then(|| format!("{items} {formula}: {} {}", found["verdict"], found["reason"]))
    });
    let wrong = Vec::from_iter(wrong);
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn time_is_cut_where_an_atom_changes() {
    assert_verdicts(
        CLOCK,
        &[
            ("", "F x == 7/2", "proved"),
            ("", "x <= 3 U x > 3", "proved"),
            ("", "x < 3 U x > 3", "violated"),
            ("", "GF x < 100", "violated"),
            ("tick from x == 0 || x >= 5", "F x == 2", "proved"),
            ("tick from x == 0 || x >= 5", "F x == 2 && G (x == 2 implies G x < 4)", "violated"),
            ("tick to x >= 5 transition set when x < 5 && x > 0 { b := true }", "!b W x < 0", "proved"),
            ("tick to x >= 5", "x < 2 W b", "violated"),
            // No time step that passes 2 can be finished.
            ("tick to x <= 1", "x < 2 W b", "proved"),
        ],
    );
}

#[test]
fn only_runs_in_which_time_diverges_count() {
    assert_verdicts(
        CLOCK,
        &[
            ("transition idle {}", "F x > 1", "proved"),
            ("invariant b || x < 1 transition set { b := true }", "F b", "proved"),
            (
                "var y: real = 0 flow y' = 1 invariant y <= 1 transition t when y > 0 { y := 0 }",
                "F x > 9",
                "proved",
            ),
            ("param D: real invariant b || x <= D transition set { b := true }", "F b", "proved"),
            ("invariant x <= 1", "F b", "unknown"),
            ("invariant x <= 1", "F[<= 2] b", "unknown"),
            ("invariant x <= 1", "x < 1 U b", "violated"),
        ],
    );
    let file = Scratch::new();
    polytick(&format!(
        "check {} --ltl 'F b'",
        file.write("m.mhots", format!("model m {CLOCK} invariant x < 1"))
    ))
    .prints("unknown")
    .prints("no fair run in which time diverges");
}

#[test]
fn fairness_is_weak_or_strong() {
    assert_verdicts(
        &format!("{CLOCK} invariant x <= 2 transition back when x == 2 {{ x := 0 }}"),
        &[
            ("transition set { b := true }", "F b", "violated"),
            ("fair transition set { b := true }", "F b", "proved"),
            ("fair transition set when x != 1 { b := true }", "F b", "violated"),
            ("strongly fair transition set when x == 1 { b := true }", "F b", "proved"),
            (
                "strongly fair transition set when x == 1 { b := true } transition t { x := 0 }",
                "F b",
                "violated",
            ),
        ],
    );
}

#[test]
fn a_deadlock_of_an_untimed_model_repeats() {
    assert_verdicts(
        "var r: real init 0 <= r <= 1 transition up when r < 2 { r := r + 1 }",
        &[("", "FG r >= 2", "proved"), ("", "GF r == 2", "violated"), ("", "XXX r < 3", "proved")],
    );
}

#[test]
fn deadlines_are_met_exactly() {
    let closed = "invariant b || x <= 3 transition set when !b && x >= 2 { b := true }";
    let again = "invariant x <= 3 transition flip when x >= 2 { b := !b; x := 0 }";
    assert_verdicts(
        CLOCK,
        &[
            (closed, "F[<= 3] b", "proved"),
            (closed, "F[<= 299/100] b", "violated"),
            (closed, "G[<= 2] !b", "violated"),
            (closed, "G[<= 199/100] !b", "proved"),
            (closed, "!b U[<= 3] b", "proved"),
            (closed, "!b U[<= 2] b", "violated"),
            (again, "G (b implies F[<= 3] !b)", "proved"),
            (again, "G (b implies F[<= 299/100] !b)", "violated"),
            (again, "G F[<= 6] G[<= 1] b", "proved"),
            (again, "G F[<= 6] G[<= 2] b", "violated"),
            ("", "F[<= 2] x > 2", "violated"),
            ("", "G (x > 1 implies F[<= 2] x > 3)", "proved"),
            ("", "G (x >= 1 implies F[<= 2] x > 3)", "violated"),
            ("", "F (x <= 1 && F[<= 2] x > 3)", "violated"),
            ("", "F (x <= 1 && F[<= 2] x >= 3)", "proved"),
            ("", "F (x >= 1 && G[<= 2] x <= 3)", "proved"),
            ("", "F (x > 1 && G[<= 2] x <= 3)", "violated"),
            ("", "!(x <= 3 U (x > 3 && F[<= 2] x > 5))", "violated"),
        ],
    );
}

#[test]
fn unbounded_clocks_converge() {
    let check = |goal: &str| {
        let formula = format!("G (P[1].phase == request implies {goal})");
        polytick(&format!("check fischer.mhots --set N=3 --engine regions --ltl '{formula}'"))
    };
    check("F P[1].phase == waiting").exits(0).prints("proved");
    check("F P[1].phase == critical").exits(1).prints("loop");
}
