//! `export --to dot`, as Graphviz reads it.

use std::process::Command;

use crate::run::{Scratch, polytick};

/// The drawing in one of Graphviz's formats.
fn drawn(model: &str, format: &str) -> String {
    let scratch = Scratch::new();
    scratch.write("model.dot", polytick(&format!("export {model} --to dot")).exits(0).stdout);
    let output =
        Command::new("dot").args([format, "model.dot"]).current_dir(scratch.path()).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{model}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_process_is_drawn_by_its_mode() {
    let plain = drawn("fischer.mhots", "-Tplain").replace("\\\n", "");
    let edge = |line: &str| {
        let words: Vec<_> = line.strip_prefix("edge ")?.split(' ').collect();
        let name = line.split('"').nth(1)?.split('\\').next()?;
        Some(format!("{} {name} {}", words[0].rsplit('_').next()?, words[1].rsplit('_').next()?))
    };
    let mut edges: Vec<_> = plain.lines().filter_map(edge).collect();
    edges.sort();
    assert_eq!(edges, ["0 try 1", "1 claim 2", "2 enter 3", "2 retry 0", "3 leave 0"]);
}

#[test]
fn every_example_can_be_drawn() {
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/datasets")).unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        if !name.ends_with(".tsv") && !name.ends_with(".toml") {
            assert!(drawn(&name, "-Tplain").contains("\nedge "), "{name}");
        }
    }
}

#[test]
fn a_location_s_name_stays_text() {
    let scratch = Scratch::new();
    let model = r#"<sspaceex><component id="c"><param name="x" type="real" dynamics="any"/>
        <location id="1" name="a&quot;];\N&amp;lt;&lt;b&gt;"><flow>x' == 1</flow></location>
        <transition source="1" target="1"><guard>x &gt;= 1</guard></transition></component></sspaceex>"#;
    scratch.write("model.cfg", "system = c\ninitially = \"x == 0\"\nforbidden = \"x < 0\"");
    let svg = drawn(
        &format!(
            "{} --config {}",
            scratch.write("model.xml", model),
            scratch.path().join("model.cfg").display()
        ),
        "-Tsvg",
    );
    assert!(svg.contains(r">a&quot;];\N&amp;lt;&lt;b&gt;<"), "{svg}");
}
