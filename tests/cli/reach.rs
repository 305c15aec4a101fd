//! The reachable set: its size, its projections, and the parameters under which a lemma fails.

use polytick::frontends::load_mhots;
use polytick::verify::{Engine, Picture, Settings, Shape, picture};
use serde_json::json;

use crate::browser::browse;
use crate::run::{Scratch, polytick};

const FISCHER: &str = "fischer.mhots --any WRITE --any WAIT";
const UNSAFE: &str = "0 <= WRITE && 9*WAIT <= 11*WRITE";

#[test]
fn check_and_reach_give_the_exact_unsafe_parameters() {
    let line = format!("violated exactly when {UNSAFE}\n");
    polytick(&format!("check {FISCHER}")).exits(1).prints(&line);
    polytick(&format!("reach {FISCHER}")).exits(0).prints(&line);
    assert_eq!(polytick(&format!("check {FISCHER} --json")).json()["results"][0]["parameters"], UNSAFE);
    assert_eq!(polytick(&format!("reach {FISCHER} --json")).json()["parameters"]["mutex"], UNSAFE);
    polytick(&format!("reach {FISCHER} --invariant true")).exits(0).prints("violated for no values");
}

#[test]
fn a_projection_is_a_union_of_convex_conditions() {
    let report = polytick("reach two-tanks.mhots --onto level_b,level_a --json").exits(0).json();
    assert_eq!((&report["complete"], &report["engine"]), (&json!(true), &json!("regions")));
    assert_eq!(report["stats"]["discrete_states"], 2);
    assert_eq!(report["projection"].as_array().unwrap().len(), 1);
    polytick("reach two-tanks.mhots --onto valve,level_a")
        .exits(0)
        .prints("valve == open && 2 <= level_a && level_a <= 10\n");
    polytick("reach ../tests/models/drift.pha --onto level").exits(0).prints("0 <= level & level <= 4\n");
    polytick("reach ../tests/models/stairs.mhots --onto floor_number").exits(0).prints("floor_number == -3");
}

#[test]
fn finite_and_sampled_sets_are_counted() {
    for (call, states) in [("filter-lock.mhots", 2415), ("platoon.mhots --before 10", 171729)] {
        let report = polytick(&format!("reach {call} --no-reduce --json")).exits(0).json();
        assert_eq!((&report["engine"], &report["stats"]["states"]), (&json!("explicit"), &json!(states)));
    }
    let by_regions = polytick("reach filter-lock.mhots --engine regions --no-reduce --json").exits(0).json();
    assert_eq!(by_regions["stats"]["discrete_states"], 2415);
}

#[test]
fn anything_less_than_the_whole_set_exits_3() {
    polytick("reach two-tanks.mhots --engine explicit").exits(3).prints("only samples");
    polytick("reach platoon.mhots --onto 'Car[0].x'").exits(3).prints("the flow of `Car[0].x`");
    polytick("reach platoon.mhots --timeout 0.5").exits(3).notes("the flow of `Car[0].x`");
    let scratch = Scratch::new();
    let text = "model laps\nvar x: real = 0\nvar laps: real = 0\nflow x' = 1
        transition lap when x == 1 { x := 0; laps := laps + 1 }";
    let call = format!("reach {} --onto laps --timeout 1 --json", scratch.write("laps.mhots", text));
    let report = polytick(&call).exits(3).json();
    assert!(report["reason"].as_str().unwrap().contains("time limit reached"), "{report}");
    assert_eq!((&report["complete"], report.get("projection")), (&json!(false), None));
}

#[test]
fn a_reachable_fault_is_reported_with_its_trace() {
    for engine in ["auto", "regions"] {
        let run =
            polytick(&format!("reach ../tests/models/overflow.mhots --engine {engine} --json")).exits(1);
        assert_eq!(run.json()["results"][0]["property"], "well_defined");
        crate::replay::replay("../tests/models/overflow.mhots", run.stdout).exits(1);
    }
    let scratch = Scratch::new();
    let text = "model stalled\nvar n: int in 0..=1 = 1\nvar x: real = 0\nflow x' = 1 / n\ntransition stall { n := 0 }";
    polytick(&format!("reach {}", scratch.write("stalled.mhots", text))).exits(1).prints("well_defined");
}

/// The triangle `0 <= y <= x <= 4`, in which `z` is always `x`.
const WEDGE: &str = "model wedge\nvar x: real = 0\nvar y: real = 0\nvar z: real = 0\nvar on: bool = false
    flow x' = 1\nflow z' = 1\nflow y' = if on { 1 } else { 0 }\ninvariant x <= 4
    transition start when !on { on := true }
    lemma low: y <= 3\nlemma together: z <= x";

fn picture_of(text: &str, settings: &Settings) -> Picture {
    let system = load_mhots("model.mhots", text, &Default::default()).unwrap().system;
    picture(&system, &["x".into(), "y".into()], settings).unwrap()
}

fn corners(shapes: &[Shape]) -> Vec<[f64; 2]> {
    let mut corners = shapes.concat();
    corners.sort_by(|a, b| a.partial_cmp(b).unwrap());
    corners
}

#[test]
fn a_picture_tells_a_bad_set_from_its_reachable_part() {
    let Picture { reachable, targets, is_whole, .. } = picture_of(WEDGE, &Settings::default());
    assert!(is_whole);
    assert_eq!(corners(&reachable[0].1), [[0.0, 0.0], [4.0, 0.0]]);
    assert_eq!(corners(&reachable[1].1), [[0.0, 0.0], [4.0, 0.0], [4.0, 4.0]]);
    assert_eq!(corners(&targets[0].reached), [[3.0, 3.0], [4.0, 3.0], [4.0, 4.0]]);
    assert_eq!(corners(&targets[1].anywhere), [[-0.4, -0.4], [-0.4, 4.4], [4.4, -0.4], [4.4, 4.4]]);
    assert!(targets[1].reached.is_empty());
}

#[test]
fn an_unbounded_set_is_clipped_and_samples_are_points() {
    let open = picture_of(&WEDGE.replace("invariant x <= 4", ""), &Settings::default());
    assert!(open.notes.concat().contains("unbounded"));
    assert_eq!(corners(&open.reachable[0].1), [[0.0, 0.0], [open.window[0][1], 0.0]]);

    let sampled = picture_of(WEDGE, &Settings { engine: Engine::Explicit, ..Settings::default() });
    assert_eq!((sampled.is_whole, sampled.reachable[1].1.len()), (false, 15));
    assert_eq!(sampled.targets[0].reached, [[[4.0, 4.0]]]);
}

#[test]
fn a_report_is_a_page_or_a_plot() {
    let scratch = Scratch::new();
    let model = scratch.write("<i>&.mhots", WEDGE);
    let report = |options: &str, file: &str| {
        polytick(&format!("reach {model} {options} --report {}", scratch.path().join(file).display()))
    };
    report("", "a.html").exits(0).prints("the whole reachable set");
    let seen =
        browse(&scratch.path().join("a.html"), "return [texts('h1'), texts('.badge'), all('svg').length]");
    let findings = ["a bad state is reachable", "no bad state is reachable"];
    assert_eq!(seen, json!([["<i>&.mhots: y against x"], findings, 3]));

    report("--onto z,y --step 1", "a.svg").exits(0);
    let text = scratch.read("a.svg");
    let plot = roxmltree::Document::parse(&text).unwrap();
    assert_eq!(plot.root_element().attribute("aria-label"), Some("Sampled states of <i>&.mhots"));

    report("--onto x", "b.svg").exits(2).notes("two variables, not 1");
    report("--onto x,w", "b.svg").exits(2).notes("`w`");
    report("", "b.png").exits(2).notes(".html or .svg");
    report("", "absent/b.svg").exits(2).notes("absent");
}

#[test]
fn enums_give_colours_and_relaxed_integers_give_no_certainty() {
    let text = "model m\nenum Mode { up, down }\nvar mode: Mode = up\nvar x: real = 0\nvar y: real = 0
        flow x' = 1\ntransition turn { mode := down }";
    let names: Vec<_> =
        picture_of(text, &Settings::default()).reachable.into_iter().map(|part| part.0).collect();
    assert_eq!(names, ["mode == up", "mode == down"]);

    let scratch = Scratch::new();
    let model =
        scratch.write("m.mhots", format!("{text}\nconst K: int = 1\nlemma whole: x != 0.5 || x != K"));
    polytick(&format!("reach {model} --any K --report {}", scratch.path().join("a.html").display()));
    assert!(scratch.read("a.html").contains("a bad state may be reachable"));
}
