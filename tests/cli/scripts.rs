//! Region scripts, under `check` and `reach`.

use serde_json::json;

use crate::run::{Run, Scratch, polytick};

const KETTLE: &str = include_str!("../models/kettle.hy");
const FORWARD: &str = "reached := reach forward from start endreach;";
const LIMITS: &str = "print omit all locations hide non_parameters in reached & bad endhide;";

fn run(command: &str, script: &str) -> Run {
    let scratch = Scratch::new();
    polytick(&format!("{command} {}", scratch.write("kettle.hy", format!("{KETTLE}{script}"))))
}

#[test]
fn check_and_reach_print_what_the_script_prints() {
    let script =
        format!("{FORWARD} prints \"boils if\"; print hide non_parameters in reached & bad endhide;");
    let output = json!(["boils if", "Location: boiled", "     3limit >= 10"]);
    let checked = run("check --json", &script).exits(1).json();
    assert_eq!((&checked["output"], &checked["results"][0]["parameters"]), (&output, &json!("3limit >= 10")));
    let reached = run("reach --json --onto limit", &script).exits(0).json();
    assert_eq!((&reached["output"], &reached["projection"]), (&output, &json!(["True"])));
    run("check", &script).exits(1).prints("boils if\nLocation: boiled\n     3limit >= 10\n");
    run("check --set limit=3", &script).exits(0).prints("boils if\n     False\n").prints("proved");
}

#[test]
fn every_way_to_a_fixed_point_gives_the_same_parameters() {
    let ways = [
        FORWARD,
        "reached := iterate reached from start using { reached := post(reached); };",
        "reached := start; other := start;
         while not empty(other) do other := diff(post(other), reached); reached := reached | other; endwhile;",
        "reached := start; other := start;
         while not empty(other) do other := weakdiff(post(other), reached); reached := reached | other; endwhile;",
        "reached := reach backward from bad endreach; bad := start;",
        "reached := iterate other from bad using { other := pre(other); }; bad := start;",
    ];
    for way in ways {
        assert_eq!(
            run("reach --json", &format!("{way} {LIMITS}")).json()["output"],
            json!(["     3limit >= 10"]),
            "{way}"
        );
    }
}

#[test]
fn conditions_and_regions_mix_as_sets() {
    let truths = [
        "reached <= (reached | bad)",
        "not (reached | heat < 0) <= reached",
        "empty(reached & ~reached)",
        "(~reached | reached) = True",
        "~(~reached | bad) = diff(reached, bad)",
        "((~reached | bad) & (reached | heat < 0)) = ((reached & bad) | heat < 0)",
        "reached < hull(reached | (loc[kettle] = off & heat = 1))",
    ];
    for truth in truths {
        let script =
            format!("{FORWARD} printsize bad; if {truth} then prints \"yes\"; else prints \"no\"; endif;");
        let output = json!(["Number of locations: 1", "Number of convex predicates: 1", "yes"]);
        assert_eq!(run("reach --json", &script).exits(0).json()["output"], output, "{truth}");
    }
}

#[test]
fn a_trace_follows_the_search_in_either_direction() {
    let searches = [
        format!("{FORWARD} print trace to bad using reached;"),
        "reached := reach backward from bad endreach; print trace to start using reached;".into(),
    ];
    for search in searches {
        run("reach", &format!("{search} printsize bad;")).exits(0).prints("kettle.loc = boiled");
    }
    run("reach", &format!("{FORWARD} printsize bad; print trace to heat < 0 using reached;"))
        .prints("No path");
    run("reach", "print trace to bad using start;").exits(2).notes("`start` does not hold the result");
}

#[test]
fn a_script_that_does_not_end_keeps_its_output_and_exits_3() {
    let script = "prints \"begun\"; printsize bad; while not empty(bad) do endwhile;";
    for command in ["check", "reach"] {
        let run = run(&format!("{command} --timeout 2"), script);
        run.exits(3).prints("begun").notes("the script did not finish: time limit reached");
    }
}
