//! Small changes to the example models, on which no two engines may disagree.

use fastrand::Rng;
use polytick_frontends::{Request, load_mhots};
use polytick_ir::System;

use crate::engines::{Said, agreed, cegar, induction, regions, sampling, with_well_defined};

const MUTANTS_OF_EACH: usize = 4;

const FLIPS: [(&str, &str); 8] = [
    (" < ", " > "),
    (" < ", " <= "),
    (" <= ", " >= "),
    (" <= ", " < "),
    (" >= ", " <= "),
    (" > ", " < "),
    (" == ", " != "),
    (" != ", " == "),
];

/// The texts with a comparison flipped, those with a conjunct dropped, and those with a number nudged.
fn mutants(text: &str) -> [Vec<String>; 3] {
    let put = |start: usize, end: usize, new: &str| format!("{}{new}{}", &text[..start], &text[end..]);
    let flipped = FLIPS
        .iter()
        .flat_map(|(old, new)| text.match_indices(old).map(|(at, _)| put(at, at + old.len(), new)));
    let dropped = text.match_indices(" && ").filter_map(|(at, and)| {
        let rest = &text[at + and.len()..];
        let length = [" && ", " implies ", " {", "\n"].iter().filter_map(|end| rest.find(end)).min()?;
        Some(put(at, at + and.len() + length, ""))
    });
    let nudged = text.match_indices("= ").flat_map(|(at, equals)| {
        let start = at + equals.len();
        let digits = text[start..].bytes().take_while(u8::is_ascii_digit).count();
        let number = text[start..start + digits].parse::<i64>().ok();
        number
            .into_iter()
            .flat_map(move |number| [-1, 1].map(|by| put(start, start + digits, &(number + by).to_string())))
    });
    [flipped.collect(), dropped.collect(), nudged.collect()]
}

fn load(text: &str, request: &Request) -> Option<System> {
    Some(with_well_defined(load_mhots("mutant.mhots", text, request).ok()?.system))
}

/// Also fails if few mutants were proved or few refuted, since agreement would then say little.
fn compare(models: &[&str]) {
    let (mut rng, mut verdicts) = (Rng::with_seed(0), Vec::new());
    for name in models {
        let path = format!("{}/../../datasets/{name}.mhots", env!("CARGO_MANIFEST_DIR"));
        let source = std::fs::read_to_string(path).unwrap();
        let lines = source.lines().filter(|line| !line.starts_with("ltl "));
        let text: String = lines.map(|line| format!("{}\n", line.split("//").next().unwrap())).collect();
        let sizes = Vec::from_iter(text.contains("const N:").then(|| "N".to_string()));
        let small = Request {
            set: sizes.iter().map(|size| (size.clone(), "2".into())).collect(),
            ..Request::default()
        };
        let open = Request { any: sizes, ..Request::default() };
        let kinds: Vec<_> = mutants(&text).into_iter().filter(|kind| !kind.is_empty()).collect();
        for kind in kinds.iter().cycle().take(MUTANTS_OF_EACH) {
            let mutant = rng.choice(kind).unwrap();
            let Some(system) = load(mutant, &small) else { continue };
            let mut answers = vec![
                induction(&system, 250),
                cegar(&system, 100),
                regions(&system, 100),
                sampling(&system, 60),
            ];
            let any_size = load(mutant, &open).filter(|_| !open.any.is_empty());
            answers.extend(any_size.map(|system| induction(&system, 250)));
            verdicts.push(agreed(&answers, mutant)[0]);
        }
    }
    for wanted in [Said::Never, Said::Reached] {
        let count = verdicts.iter().filter(|verdict| **verdict == wanted).count();
        assert!(count >= models.len() * MUTANTS_OF_EACH / 10, "{wanted:?} is rare in {verdicts:?}");
    }
}

#[test]
fn vehicles() {
    compare(&[
        "platoon",
        "platoon-entering",
        "platoon-sensor",
        "platoon-friction",
        "highway-merge",
        "intersection",
        "cruise-control",
        "railroad",
    ]);
}

#[test]
fn protocols_and_plants() {
    compare(&[
        "fischer",
        "filter-lock",
        "message-queue",
        "reactor",
        "two-tanks",
        "reservoirs",
        "thermostat",
        "water-monitor",
    ]);
}
