//! Comparing two campaigns, and their tables for other tools.

use polytick::campaign::{Ending, JobSettings, PropertyResult, Record, write_csv, write_junit};
use serde_json::json;

use crate::run::{Scratch, polytick};

fn record(model: &str, repeat: u32, verdict: &str, wall_seconds: f64) -> Record {
    let id = format!("{}{repeat}", model.len());
    let job = JobSettings {
        id,
        name: model.into(),
        command: "check".into(),
        model: model.into(),
        repeat,
        ..Default::default()
    };
    let results =
        vec![PropertyResult { property: "safe".into(), verdict: verdict.into(), ..Default::default() }];
    let report = json!({ "schema": 1 }).as_object().unwrap().clone();
    Record { job, results, wall_seconds, report, ..Default::default() }
}

fn folder(records: &[Record]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(
        "results.jsonl",
        records.iter().map(|record| json!(record).to_string() + "\n").collect::<String>(),
    );
    scratch
}

#[test]
fn changed_verdicts_and_slow_downs_are_listed_and_noise_is_not() {
    let repeats = |times: [f64; 3]| {
        (0..).zip(times).map(|(repeat, time)| record("ccc", repeat, "proved", time)).collect()
    };
    let [steady, noisy]: [Vec<_>; 2] = [repeats([1.0, 1.0, 1.0]), repeats([1.0, 9.0, 1.1])];
    let crashed = Record { ending: Ending::Crashed, results: Vec::new(), ..record("a", 0, "", 0.1) };
    let old = folder(
        &[
            vec![
                record("a", 0, "proved", 1.0),
                record("bb", 0, "proved", 1.0),
                record("dddd", 0, "proved", 0.001),
            ],
            steady,
        ]
        .concat(),
    );
    let new = folder(
        &[
            vec![
                crashed,
                record("bb", 0, "proved", 3.0),
                record("dddd", 0, "proved", 0.004),
                record("eeeee", 0, "proved", 1.0),
            ],
            noisy,
        ]
        .concat(),
    );
    let [old, new] = [&old, &new].map(|scratch| scratch.path().display());
    let found = polytick(&format!("compare {old} {new} --json")).exits(1).json();
    assert_eq!(
        found["changed"],
        json!([{ "job": "check a", "property": "safe", "old": "proved", "new": "crashed" }])
    );
    assert_eq!(found["slower"], json!([{ "job": "check bb", "old_seconds": 1.0, "new_seconds": 3.0 }]));
    assert_eq!((&found["faster"], &found["only_new"]), (&json!([]), &json!(["check eeeee"])));
    polytick(&format!("compare {old} {new}")).exits(1).prints("3.00x  1.000 s -> 3.000 s  check bb");
    polytick(&format!("compare {old} {old}")).exits(0).prints("changed verdicts: 0, slower: 0");
    polytick(&format!("compare {old} nowhere")).exits(2).notes("nowhere");
}

#[test]
fn names_stay_text_in_csv_and_junit() {
    let name = "=HYPERLINK(\"x\"),<b>&\u{1}";
    let mut expecting = record(name, 0, "bounded", 1.0);
    expecting.job.expect.insert("safe".into(), "proved".into());
    expecting.job.sweep.insert("step".into(), "1/2".into());
    let refused = Record { ending: Ending::Refused, results: Vec::new(), ..record("b", 0, "", 0.0) };
    let records = [expecting, refused, record("c", 0, "unknown", 1.0), record("d", 0, "proved", 1.0)];

    let (mut table, mut xml) = (Vec::new(), Vec::new());
    write_csv(&records, &mut table).unwrap();
    let rows: Vec<_> = csv::Reader::from_reader(&table[..]).into_records().map(Result::unwrap).collect();
    assert_eq!(
        (rows.len(), &rows[0][1], &rows[0][5], &rows[1][8]),
        (4, &*format!("'{name}"), "0.5", "refused")
    );

    write_junit(&records, &mut xml).unwrap();
    let xml = String::from_utf8(xml).unwrap();
    let document = roxmltree::Document::parse(&xml).unwrap();
    let tagged = |tag: &'static str| document.descendants().filter(move |node| node.has_tag_name(tag));
    assert_eq!(tagged("testsuite").next().unwrap().attribute("name"), name.strip_suffix('\u{1}'));
    assert_eq!(["testcase", "failure", "error", "skipped"].map(|tag| tagged(tag).count()), [4, 1, 1, 1]);
    assert_eq!(tagged("failure").next().unwrap().attribute("message"), Some("bounded, expected proved"));
}
