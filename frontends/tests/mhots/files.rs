//! Files: imports, encodings and line ends.

use polytick_frontends::{Request, limits, load};

use crate::support::{datasets, errors, result, successors, system};

/// Writes files, and loads the first.
fn load_files(files: &[(&str, &[u8])]) -> String {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    match load(&folder.path().join(files[0].0), &Request::default()) {
        Ok(model) => format!("{} {}", model.system.name, result(&model.system)),
        refused => errors(refused).replace(&format!("{}/", folder.path().display()), ""),
    }
}

#[test]
fn imports_are_relative_and_read_once() {
    let loaded = load_files(&[
        ("main.mhots", br#"import "lib/a.mhots" import "b.mhots" var result: int = A + B"#),
        ("lib/a.mhots", br#"model a import "../b.mhots" const A: int = 2 * B"#),
        ("b.mhots", b"const B: int = 5"),
    ]);
    assert_eq!(loaded, "main 15");
}

#[test]
fn broken_imports_are_reported() {
    let cycle = load_files(&[("a.mhots", br#"import "b.mhots""#), ("b.mhots", br#"import "a.mhots""#)]);
    assert_eq!(cycle, r#"the imports form a cycle: a.mhots -> b.mhots -> a.mhots @ import "a.mhots""#);
    let missing = load_files(&[("a.mhots", br#"import "gone.mhots""#)]);
    assert!(missing.starts_with("cannot read `gone.mhots`: "), "{missing}");
}

#[test]
fn unreadable_files_name_the_cause() {
    let advice = "if the file is UTF-16 or Latin-1, save it as UTF-8";
    let cases: [(&str, &[u8], String); 6] = [
        ("m.mhots", b"// empty", "`m.mhots` declares nothing".into()),
        ("m.mhots", b"model m\n// caf\xe9", format!("cannot read `m.mhots`: line 2 is not UTF-8; {advice}")),
        ("m.mhots", b"\xff\xfem\0", format!("cannot read `m.mhots`: line 1 is not UTF-8; {advice}")),
        ("m.mhots", b"\0m", "found a NUL byte; if the file is UTF-16, save it as UTF-8 @ \0m".into()),
        ("m.txt", b"", "cannot tell the language of `m.txt`: the name of a model ends in `.mhots`, `.cafe`, `.rsl`, `.cod`, `.tck`, `.pha`, `.xml`, `.hy` or `.smt2`".into()),
        (
            "m.mhots",
            &vec![b' '; limits::FILE_BYTES + 1],
            "cannot read `m.mhots`: it is larger than the limit of 16 MiB".into(),
        ),
    ];
    for (name, bytes, expected) in cases {
        assert_eq!(load_files(&[(name, bytes)]), expected);
    }
}

#[test]
fn line_ends_tabs_and_a_byte_order_mark_change_nothing() {
    for text in datasets() {
        let expected = successors(&system(&text));
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        for variant in [windows, text.replace('\n', "\r"), text.replace(' ', "\t"), text.trim_end().into()] {
            assert_eq!(successors(&system(&variant)), expected);
        }
    }
}
