//! A campaign's page and plots.

use std::collections::HashSet;

use polytick::campaign::{Ending, JobSettings, Record, html_report, plots};
use serde_json::{Value, from_value, json};

use crate::browser::browse;
use crate::run::Scratch;

fn record(name: &str, sweep: &[(&str, &str)], verdict: &str, seconds: f64) -> Record {
    let job = JobSettings {
        name: name.into(),
        command: "check".into(),
        model: "lock.mhots".into(),
        arguments: sweep.iter().map(|(name, value)| format!("--set={name}={value}")).collect(),
        sweep: sweep.iter().map(|&(name, value)| (name.into(), value.into())).collect(),
        expect: [("mutex".into(), "proved".into())].into(),
        ..Default::default()
    };
    let step = |n: u32| json!({"action": "enter", "time": "0", "state": {"n": n.to_string(), "m": "0"}});
    let trace: Vec<_> = (0..if verdict == "violated" { 150 } else { 0 }).map(step).collect();
    Record {
        job,
        wall_seconds: seconds,
        peak_bytes: 5 << 20,
        results: from_value(json!([{"property": "mutex", "verdict": verdict, "trace": trace}])).unwrap(),
        report: from_value(json!({"stats": {"states": (seconds * 100.0) as u64}})).unwrap(),
        ..Default::default()
    }
}

fn sizes() -> Vec<Record> {
    vec![
        record("sizes", &[("N", "10")], "violated", 100.0),
        record("sizes", &[("N", "2")], "proved", 9.0),
        record("sizes", &[("N", "2")], "proved", 1.0),
        record("sizes", &[("N", "2")], "proved", 2.0),
        Record { ending: Ending::Timeout, ..record("sizes", &[("N", "100")], "unknown", 600.0) },
    ]
}

fn on_page(title: &str, records: &[Record], script: &str) -> Value {
    let scratch = Scratch::new();
    scratch.write("report.html", html_report(title, records));
    browse(&scratch.path().join("report.html"), script)
}

#[test]
fn the_table_sorts_and_filters() {
    let script = "const order = () => texts('#rows td:first-child').join(''), seen = [one('section').id];
        for (const column of [6, 6, 2]) { await click(`#jobs th:nth-child(${column}) button`); seen.push(order()) }
        for (const word of ['unmet', 'n=10', 'met']) { await type('#filter', word); seen.push(order()) }
        return seen";
    assert_eq!(on_page("t", &sizes(), script), json!(["unmet", "34215", "51243", "24315", "15", "1", "243"]));
}

#[test]
fn cells_and_points_open_their_jobs() {
    let script = "const seen = [texts('.cell title'), texts('#cactus a title')];
        for (const link of ['#cactus a', all('.cell')[1], all('.cell')[1]]) {
            await click(link);
            seen.push([location.hash, one('#job').open, all('#job td:first-child').length]);
            one('#job').close();
            await settle();
        }
        return [...seen, texts('#job td').slice(-4)]";
    let expected = json!([
        ["N=2: proved", "N=10: violated, not as expected", "N=100: timeout, not as expected"],
        ["sizes lock.mhots N=2: 2 seconds, median of 3", "sizes lock.mhots N=10: 100 seconds"],
        ["#job-4", true, 0],
        ["#job-1", true, 100],
        ["#job-1", true, 100],
        ["149", "0", "enter", "n = 149"],
    ]);
    assert_eq!(on_page("t", &sizes(), script), expected);
}

#[test]
fn markup_stays_text() {
    let name = "../</script><!--<img src=x>\"&amp;";
    let mut records = [name, "2"].map(|value| record(name, &[(name, value)], "proved", 1.0));
    records[0].message = Some(name.into());
    records[0].results[0].property = name.into();
    let script = "await click('#rows a'); return [all('img').length, texts('h1'), texts('#job dd')[2]]";
    assert_eq!(on_page(name, &records, script), json!([0, [name], name]));
    for (stem, text) in plots(&records) {
        assert!(stem.chars().all(|c| c.is_ascii_alphanumeric() || c == '-'), "{stem}");
        assert!(!roxmltree::Document::parse(&text).unwrap().descendants().any(|n| n.has_tag_name("img")));
    }
}

#[test]
fn ten_thousand_jobs_are_shown_a_page_at_a_time() {
    let point = |n: u32| {
        let (a, b) = ((n / 100).to_string(), (n % 100).to_string());
        record(
            "grid",
            &[("A", &a), ("B", &b)],
            if n % 100 < n / 100 { "bounded" } else { "proved" },
            n.into(),
        )
    };
    let records: Vec<_> = (0..10_000).map(point).collect();
    let script =
        "await click('#next'); return [all('.cell').length, all('#rows tr').length, texts('#shown')]";
    assert_eq!(on_page("t", &records, script), json!([10_000, 100, ["101–200 of 10000"]]));
}

#[test]
fn plots_have_distinct_names_and_show_disagreeing_repeats() {
    let mut records = sizes();
    records.extend(["proved", "violated"].map(|verdict| record("Sizes", &[("N", "1")], verdict, 1.0)));
    let plots = plots(&records);
    assert_eq!(plots.iter().map(|plot| &plot.0).collect::<HashSet<_>>().len(), 6);
    assert!(plots[2].1.contains("stopped at a limit") && plots[5].1.contains("N=1: mixed"));
    assert!(html_report("nothing", &[]).contains("Jobs: 0"));
}
