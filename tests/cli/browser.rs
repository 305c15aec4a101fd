//! The one helper through which the tests open a page in Chromium.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::run::Scratch;

const FLAGS: [&str; 10] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1400,1000",
    "--virtual-time-budget=60000",
    "--dump-dom",
];

/// Turns each request into an event that `browser.js` sees, and keeps it from being sent.
const POLICY: &str = "<meta charset=\"utf-8\"><meta http-equiv=\"Content-Security-Policy\" \
    content=\"default-src 'unsafe-inline' data: blob:\">";

/// Opens a copy of `page`, runs `script` as the body of an async function, and gives what that returns.
/// The script may call `one`, `all`, `texts`, `click`, `press`, `type` and `settle` of `browser.js`.
/// Panics on any script error, and on any request for another file.
#[track_caller]
pub fn browse(page: &Path, script: &str) -> Value {
    let outcome = outcome(&fs::read_to_string(page).unwrap(), script);
    assert_eq!(outcome["faults"], json!([]), "in {}", page.display());
    outcome["value"].clone()
}

fn outcome(page: &str, script: &str) -> Value {
    let (scratch, driver) = (Scratch::new(), include_str!("browser.js"));
    // Encoded, since markup in the test's script could end the element.
    let script = json!(format!("drive(async () => {{ {script}\n}})")).to_string().replace('<', "\\u003c");
    let added = format!("<head>{POLICY}<script>{driver}</script><script>inject({script})</script>");
    assert!(page.contains("<head>"), "the page has no head");
    scratch.write("page.html", page.replacen("<head>", &added, 1));
    let is_root = scratch.path().metadata().unwrap().uid() == 0;
    let output = Command::new("chromium")
        .args(FLAGS)
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", scratch.path().join("profile").display()))
        .arg(scratch.path().join("page.html"))
        .output()
        .expect("chromium is on the PATH");
    let [dom, log] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    let text = dom.split_once("<output id=\"outcome\">").and_then(|(_, rest)| rest.split_once("</output>"));
    serde_json::from_str(text.unwrap_or_else(|| panic!("the script did not end:\n{log}")).0).unwrap()
}

#[test]
fn a_script_acts_on_the_page() {
    let scratch = Scratch::new();
    scratch.write("a.html", "<head></head><button onclick='this.append(`é&lt;`)'>b</button>");
    let text = browse(&scratch.path().join("a.html"), "await click('button'); return texts('button')");
    assert_eq!(text, json!(["bé<"]));
}

#[test]
fn errors_and_requests_are_faults() {
    let page = "<head></head><script>missing()</script><img src='absent.png'>";
    let faults = outcome(page, "one('#nothing')")["faults"].to_string();
    for fault in ["missing is not defined", "request", "#nothing"] {
        assert!(faults.contains(fault), "`{fault}` is not in {faults}");
    }
}
