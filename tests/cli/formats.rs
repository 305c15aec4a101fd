//! The formats of other tools, and the dense-time traces of regions, through every command.

use crate::replay::replay;
use crate::run::{Scratch, last, polytick};

const QUERIES: [(&str, &str); 2] = [
    (
        "../tests/models/drift.pha",
        "bad = tank.{filling & level >= 7/2}; all = tank.reachable; bad.intersection_assign(all); bad.is_empty;",
    ),
    (
        "../tests/models/drift.xml",
        "system = tank\ninitially = \"level == 0 & t == 0\"\nforbidden = \"level >= 3.5\"",
    ),
];

#[test]
fn a_trace_with_chosen_rates_replays_under_its_recorded_configuration() {
    for (model, query) in QUERIES {
        let scratch = Scratch::new();
        let config = scratch.write("query.cfg", query);
        let run = polytick(&format!("check {model} --config {config} --json")).exits(1);
        let result = &run.json()["results"][0];
        assert_eq!([&result["property"], &result["engine"]], ["forbidden", "regions"]);
        assert!(last(&result["trace"])["rates"]["level"].is_string(), "{result}");
        let file = scratch.write("result.json", result.to_string());
        let replayed = polytick(&format!("replay {model} {file} --json")).exits(1).json();
        assert_eq!(replayed["results"][0]["trace"], result["trace"]);
    }
}

#[test]
fn a_simulation_replays() {
    let scratch = Scratch::new();
    let kettle =
        include_str!("../models/kettle.hy").to_owned() + "reached := reach forward from start endreach;";
    let others = QUERIES.map(|(model, query)| (model.into(), Some(query)));
    for (model, query) in others.into_iter().chain([(scratch.write("kettle.hy", kettle), None)]) {
        let config = query.map(|query| format!("--config {}", scratch.write("query.cfg", query)));
        let call =
            format!("simulate {model} {} --invariant 't >= 0' --steps 20 --json", config.unwrap_or_default());
        let run = polytick(&call).exits(0);
        assert!(run.json()["trace"].as_array().unwrap().len() > 2, "{call}: {run:?}");
        replay(&model, run.stdout).exits(0);
    }
}

#[test]
fn a_trace_that_ends_inside_a_time_step_replays_with_its_completion() {
    let scratch = Scratch::new();
    let text = "model leap\nvar x: real = 0\nflow x' in [1, 2]\ntick to x >= 2\nlemma never_one: x != 1";
    let model = scratch.write("leap.mhots", text);
    let run = polytick(&format!("check {model} --engine regions --json")).exits(1);
    let trace = &run.json()["results"][0]["trace"];
    assert!(last(trace)["ends"] == false && last(trace)["completion"][0]["ends"] == true, "{trace}");
    let file = scratch.write("result.json", &run.stdout);
    assert_eq!(
        polytick(&format!("replay {model} {file} --json")).exits(1).json()["results"][0]["trace"],
        *trace
    );
}

#[test]
fn a_simulation_starts_where_there_are_too_many_initial_states_to_sample() {
    let scratch = Scratch::new();
    let free: String = (0..30).map(|i| format!("var x{i}: real\ninit 0 < x{i} < 1\n")).collect();
    let model = scratch.write("wide.mhots", format!("model wide\n{free}flow x0' = 1"));
    replay(&model, polytick(&format!("simulate {model} --steps 3 --json")).exits(0).stdout).exits(0);
}
