//! What the tests of all languages share.

use polytick_frontends::{Diagnostics, Model};

/// Each error as `message @ the text that it points at`, one to a line.
pub fn errors(loaded: Result<Model, Diagnostics>) -> String {
    let Err(Diagnostics { sources, errors }) = loaded else { return "accepted".into() };
    let lines = errors.iter().map(|error| match sources.get(error.span) {
        Some(source) => {
            format!(
                "{} @ {}",
                error.message,
                &source.text[error.span.start as usize..error.span.end as usize]
            )
        }
        None => error.message.clone(),
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// Runs a table whose rows are `input ==> expected`, and shows every row that differs. In a row, `⏎`
/// stands for a line break.
pub fn table(rows: &str, run: impl Fn(&str) -> String) {
    let mut failures = String::new();
    for row in rows.lines().map(str::trim_ascii).filter(|row| !row.is_empty()) {
        let (input, expected) = row.split_once(" ==> ").expect("a row has two sides");
        let found = run(&input.replace('⏎', "\n")).replace('\n', "⏎");
        if found != expected {
            failures += &format!("{input}\n  expected {expected}\n     found {found}\n");
        }
    }
    assert!(failures.is_empty(), "\n{failures}");
}
