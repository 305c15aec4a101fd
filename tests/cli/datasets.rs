//! Every call in `datasets/expected.tsv` gives what the table expects, and its traces replay.

use serde_json::Value;

use crate::run::{Run, Scratch, last, polytick};

const TABLE: &str = include_str!("../../datasets/expected.tsv");

/// What a run shows for one key of an expectation about these properties.
fn observe(key: &str, properties: &[&str], run: &Run, report: &Value) -> Vec<String> {
    let all = report["results"].as_array().into_iter().flatten();
    let results = all.filter(|result| properties.iter().any(|name| result["property"] == *name));
    let first_trace = results.clone().filter_map(|result| result.get("trace")).take(1);
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    match (key, key.strip_prefix("scope.")) {
        ("exit", _) => run.status.iter().map(i32::to_string).collect(),
        ("states" | "discrete_states", _) => vec![text(&report["stats"][key])],
        ("time", _) => first_trace.map(|trace| text(&last(trace)["time"])).collect(),
        ("steps", _) => first_trace.map(|trace| (trace.as_array().unwrap().len() - 1).to_string()).collect(),
        (_, Some(name)) => results.map(|result| text(&result["scope"][name])).collect(),
        _ => results
            .filter(|result| result["property"] == key)
            .map(|result| text(&result["verdict"]))
            .collect(),
    }
}

#[test]
fn every_case_gives_what_is_expected() {
    let mut misses = Vec::new();
    for line in TABLE.lines().skip(1) {
        let (arguments, expect) = line.split_once('\t').expect("two columns");
        let run = polytick(&format!("{arguments} --json"));
        let report = run.json();
        let wanted: Vec<_> = expect.split_whitespace().map(|item| item.split_once('=').unwrap()).collect();
        let keys: Vec<_> = wanted.iter().map(|(key, _)| *key).collect();
        for (key, allowed) in wanted {
            let seen = observe(key, &keys, &run, &report);
            if seen.is_empty() || !seen.iter().all(|seen| allowed.split('|').any(|allowed| allowed == seen)) {
                misses.push(format!("{arguments}: wanted {key}={allowed}, got {seen:?}"));
            }
        }
        let traced =
            report["results"].as_array().unwrap().iter().filter(|result| result.get("trace").is_some());
        for result in traced {
            let scratch = Scratch::new();
            let (model, file) = (&report["model"], scratch.write("result.json", result.to_string()));
            let replayed = &polytick(&format!("replay {model} {file} --json")).json()["results"][0];
            assert_eq!(replayed["verdict"], result["verdict"], "{arguments}");
            assert_eq!(replayed["trace"], result["trace"], "{arguments}");
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn every_model_has_a_case() {
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/datasets")).unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        assert!(
            ["expected.tsv", "campaign.toml"].contains(&&*name) || TABLE.contains(&format!(" {name}")),
            "{name} has no case"
        );
    }
}
