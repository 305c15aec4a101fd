//! Any spelling of a file means the same, limits are stated, and no input is a panic.

use polytick_frontends::{Diagnostics, Model, Request};

use crate::common::errors;
use crate::support::{load_files, play};
use crate::{hytech, phaver, spaceex};

/// Each sample as its files, the model first.
fn samples() -> [Vec<(&'static str, String)>; 3] {
    [
        vec![("m.pha", phaver::PLANT.into()), ("m.cfg", phaver::QUERY.into())],
        vec![("m.xml", spaceex::LAMPS.into()), ("m.cfg", spaceex::CONFIG.into())],
        vec![("m.hy", format!("{}{}", hytech::OVEN, hytech::SCRIPT))],
    ]
}

fn load(files: &[(&str, String)]) -> Result<Model, Diagnostics> {
    let bytes: Vec<_> = files.iter().map(|(name, text)| (*name, text.as_bytes())).collect();
    load_files(&bytes, &Request::default())
}

#[test]
fn marks_line_ends_and_tabs_change_nothing() {
    let spellings: [fn(&str) -> String; 4] = [
        |text| format!("\u{feff}{text}"),
        |text| text.replace('\n', "\r\n"),
        |text| text.replace('\n', "\r"),
        |text| text.replace(' ', "\t").replace("<?xml\t", "<?xml "),
    ];
    for files in samples() {
        for respell in spellings {
            let respelt: Vec<_> = files.iter().map(|(name, text)| (*name, respell(text))).collect();
            assert_eq!(play(&load(&respelt), "e=1"), play(&load(&files), "e=1"));
        }
    }
}

#[test]
fn names_may_have_accents_and_a_stray_character_is_named() {
    assert!(play(&load(&[("m.pha", phaver::PLANT.replace("fill", "füllen"))]), "").contains("@füllen"));
    let pasted = load(&[("m.hy", hytech::OVEN.replace("h >= 4", "h >=\u{a0}4"))]);
    assert_eq!(errors(pasted), "expected an expression, found the character U+00A0 @ \u{a0}");
}

/// Components that each bind the one before, `width` times.
fn tower(levels: usize, width: usize) -> Vec<(&'static str, String)> {
    let level = |k: usize| {
        let binds: String = (0..width).map(|at| format!(r#"<bind component="c{k}" as="i{at}"/>"#)).collect();
        format!(r#"<component id="c{}">{binds}</component>"#, k + 1)
    };
    let upper: String = (0..levels).map(level).collect();
    let xml =
        format!(r#"<sspaceex><component id="c0"><location id="1" name="l"/></component>{upper}</sspaceex>"#);
    vec![("m.xml", xml), ("m.cfg", format!("system = c{levels}"))]
}

#[test]
fn what_is_too_large_is_refused_by_a_limit() {
    let guard = |text: String| vec![("m.pha", phaver::PLANT.replace("x >= half", &text))];
    let script = |text: String| vec![("m.hy", format!("{}{text}", hytech::OVEN))];
    let doubling: String = (0..60).map(|k| format!("define(m{}, m{k} m{k})", k + 1)).collect();
    let cases = [
        guard("(".repeat(100_000)),
        guard("!".repeat(100_000)),
        guard("-+".repeat(100_000)),
        guard("x > 0 | x > 1 & ".repeat(10_000)),
        guard("9".repeat(100_000)),
        guard("9^9^9^9".into()),
        guard("1e300 * ".repeat(10_000)),
        vec![("m.pha", format!("{}{}", phaver::PLANT, "copy = plant;".repeat(10_000)))],
        script("if empty(all) then ".repeat(2_000)),
        script(format!("all := {}", "pre(".repeat(100_000))),
        script(format!("if {}", "not ".repeat(100_000))),
        script("print all;".repeat(10_000)),
        script("define(again, again) again".into()),
        script(format!("define(m0, {}) {doubling} m60", "x".repeat(900))),
        vec![("m.xml", "<a b='/>'><!-- </a> -->".repeat(100_000))],
        tower(40, 2),
        tower(5_000, 1),
    ];
    for files in cases {
        let message = errors(load(&files));
        assert!(message.contains("the limit of"), "{message:.200}");
    }
}

#[test]
fn what_is_large_and_within_the_limits_loads() {
    let bracketed = format!("{}x{} >= half", "(".repeat(900), ")".repeat(900));
    let long = format!("{} x >= half", "x + n + x - n >= 0 & ".repeat(20_000));
    for guard in [bracketed, long] {
        assert_eq!(errors(load(&[("m.pha", phaver::PLANT.replace("x >= half", &guard))])), "accepted");
    }
    assert_eq!(load(&tower(10, 2)).unwrap().system.components.len(), 1024);
}

#[test]
fn mutated_files_load_or_are_refused() {
    let mut random = fastrand::Rng::with_seed(7);
    for files in samples() {
        for _ in 0..1_500 {
            let mut files = files.clone();
            let text = &mut random.choice(&mut files).unwrap().1;
            for _ in 0..random.usize(1..4) {
                let mut stretch = || {
                    let start = text.floor_char_boundary(random.usize(..=text.len()));
                    start..text.floor_char_boundary(start + random.usize(..12))
                };
                let (removed, copied) = (stretch(), stretch());
                let pieces =
                    [&text[copied], "", "é", "(", "'", "\"", "&", "0", "$", "\r\n", "<![CDATA[é&]]>"];
                let inserted = pieces[random.usize(..pieces.len() + 6).saturating_sub(6)].to_owned();
                text.replace_range(removed, &inserted);
            }
            match load(&files) {
                Ok(model) => drop(play(&Ok(model), "")),
                Err(refusal) => assert!(refusal.to_string().starts_with("error")),
            }
        }
    }
}
