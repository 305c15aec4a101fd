//! Files that read other files, and the ways that a file may be saved.

use std::fs;

use polytick_frontends::cafe::read::read;
use polytick_ir::Sources;

use super::{SAMPLE, equations, flattened};

/// The names of the modules that a text defines among some files, or the error.
fn among(files: &[(&str, &str)], text: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("data")).unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let mut sources = Sources::default();
    match read("main.cafe", text, Some(folder.path()), &mut sources) {
        Ok(specification) => specification.modules().iter().map(|module| module.name.as_str()).collect(),
        Err(error) => {
            sources.describe(error.span, &error.message).replace(folder.path().to_str().unwrap(), "")
        }
    }
}

#[test]
fn files_are_found_beside_the_one_that_names_them() {
    let files = [("data/a.cafe", "mod A {}"), ("data/b.cafe", "load a -- first\nmod B { pr(A) }\neof\n)")];
    assert_eq!(among(&files, "in data/b.cafe\ninput data/a\nmod C { pr(B) }"), "ABC");
}

#[test]
fn a_bad_file_is_named() {
    let files = [("a.cafe", "in b"), ("b.cafe", "\nin a"), ("c.cafe", "\n\nmod C { pr(FLOAT) }")];
    assert_eq!(among(&files, "in a"), "/b.cafe:2:4: `a` is read from itself, directly or not");
    assert_eq!(among(&files, "in c"), "/c.cafe:3:12: the built-in module `FLOAT` is not supported");
    assert!(among(&files, "in d.cafe").starts_with("main.cafe:1:4: cannot read `/d.cafe`: "));
}

#[test]
fn line_ends_tabs_and_a_byte_order_mark_change_nothing() {
    let clean = equations(&flattened(SAMPLE, "LIFT"));
    let marked = format!("\u{feff}{SAMPLE}");
    for text in [SAMPLE.replace('\n', "\r\n"), SAMPLE.replace('\n', "\r"), SAMPLE.replace(' ', "\t"), marked]
    {
        assert_eq!(equations(&flattened(&text, "LIFT")), clean);
    }
    assert_eq!(equations(&flattened(&SAMPLE.replace("head", "tête"), "LIFT"))[3], "tête(none) = 0");
}
