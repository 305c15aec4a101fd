//! z3 confirms the certificates, and rejects them once they are wrong.

use std::fs;
use std::process::Command;
use std::sync::Arc;

use polytick::frontends::load_mhots;
use polytick::ir::{Instance, System};
use polytick::verify::{self, Engine, Invariant, Settings};

use crate::run::{Scratch, polytick};

/// Whether every obligation is `unsat`. The others must be `sat`.
#[track_caller]
fn is_valid(script: &str) -> bool {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, script).unwrap();
    let output = Command::new("z3").args(["-smt2", "-T:120"]).arg(file.path()).output();
    let output = String::from_utf8(output.expect("z3 is needed; scripts/test installs it").stdout).unwrap();
    let answers: Vec<_> = output.lines().collect();
    assert!(answers.iter().all(|answer| ["sat", "unsat"].contains(answer)), "{output}");
    assert_eq!(answers.len(), script.matches("(check-sat)").count());
    !answers.contains(&"sat")
}

/// The certificates that `check` writes.
#[track_caller]
fn certify(arguments: &str) -> Vec<String> {
    written_by(&format!("check {arguments}"))
}

#[track_caller]
fn written_by(call: &str) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let report = polytick(&format!("{call} --json --certificate '{}/new'", folder.path().display())).json();
    let paths = report["certificates"].as_object().filter(|paths| !paths.is_empty());
    let paths = paths.unwrap_or_else(|| panic!("{report}")).values();
    paths.map(|path| fs::read_to_string(path.as_str().unwrap()).unwrap()).collect()
}

#[test]
fn z3_confirms_the_proofs_of_the_examples() {
    let calls = [
        "fischer.mhots",
        "two-tanks.mhots",
        "two-reservoirs.mhots",
        "reservoirs.mhots",
        "message-queue.mhots",
        "../tests/models/stairs.mhots --property well_defined",
        "../tests/models/drift.pha --invariant 'level <= 4'",
    ];
    for call in calls {
        assert!(certify(call).iter().all(|script| is_valid(script)), "{call}");
    }
}

/// The script without the assertions that follow this comment.
fn without(script: &str, comment: &str) -> String {
    let lines: Vec<_> = script.lines().collect();
    let kept = lines.windows(2).filter(|pair| pair[0] != comment).map(|pair| pair[1]);
    kept.collect::<Vec<_>>().join("\n")
}

#[test]
fn z3_confirms_induction_and_needs_each_lemma() {
    for model in ["platoon", "fischer"] {
        let script = written_by(&format!("prove {model}.mhots --any N")).remove(0);
        assert!(is_valid(&script), "{model}");
        for lemma in ["found1", "found2"] {
            assert!(
                script.contains(&format!("; {lemma}: base")) || script.contains(&format!("; {lemma}: tick"))
            );
            // One at a time, since z3 need not decide every polynomial case that has become false.
            let comment = format!("; lemma {lemma}");
            let mut leaning = script.split("(reset)").filter(|case| case.contains(&comment));
            assert!(leaning.any(|case| !is_valid(&without(case, &comment))), "{model} without {lemma}");
        }
    }
}

#[test]
fn z3_confirms_cegar_and_needs_its_lemmas() {
    let script = certify("fischer.mhots --set N=2 --engine cegar").remove(0);
    assert!(is_valid(&script));
    // Its first assertion is that the lemmas hold before the step.
    let step = script.split("(reset)").find(|part| part.contains("; every step keeps the lemmas")).unwrap();
    assert!(!is_valid(&step.replacen("\n(assert ", "\n; ", 1)));
}

#[test]
fn z3_rejects_an_invariant_that_is_too_weak_or_too_strong() {
    let script = certify("two-tanks.mhots --property a_keeps_a_reserve").remove(0);
    let body = script.lines().skip_while(|line| !line.starts_with("(define-fun invariant")).nth(1).unwrap();
    let old = body.strip_suffix(')').unwrap();
    let changed = |new: String| script.replacen(body, &format!("{new})"), 1);
    assert!(is_valid(&changed(format!("(and {old} true)"))));
    for wrong in [
        "true".into(),
        "false".into(),
        format!("(or {old} (= |pre level_a| 1.0))"),
        format!("(and {old} (>= |pre level_a| 3.0))"),
        format!("(and {old} (= |pre valve| 0))"),
        format!("(and {old} (= |pre valve| 1))"),
    ] {
        assert!(!is_valid(&changed(wrong.clone())), "{wrong}");
    }
}

/// Models whose lemma holds, each with a change to its text that makes it false or ill defined.
const NEAR_MISSES: [(&str, &str, &str); 15] = [
    ("var x: real = 0\nflow x' = 1\ninvariant x < 1 || x > 1\nlemma l: x < 3", "x < 1 ||", "x <= 1 ||"),
    ("var x: real = 0\nflow x' = 1\ninvariant abs(x - 2) >= 1\nlemma l: x < 3", ">= 1", ">= 0"),
    ("var x: real = 0\nflow x' = 1\nurgent when x == 2\nlemma l: x <= 2", "x == 2", "x == 3"),
    ("var x: real = 0\nflow x' = 1\nurgent when x >= 2\nlemma l: x <= 2", "x >= 2", "x >= 3"),
    ("var x: real = 0\nvar t: real = 0\nflow x' in [1, 2]\nflow t' = 1\nlemma l: x <= 2*t", "1, 2]", "1, 3]"),
    ("var x: real = 0\nvar v: real = 1\nflow x' = v\ntransition go { v := 2 }\nlemma l: x >= 0", ":= 2", ":= -2"),
    ("var x: real = 0\nflow x' = 1\ntick from x > 0\nlemma l: x == 0", "x > 0", "x >= 0"),
    ("var x: real = 0\nflow x' = 1\ninvariant x <= 5\ntick to x >= 6\nlemma l: x != 1", "x >= 6", "x >= 5"),
    ("var x: real = 0\nflow x' = 1\ntick to x == 2\nlemma l: x != 3", "x == 2", "x == 2 || x == 4"),
    (
        "var on: bool = false\nvar x: real = 0\nflow x' = 1\nurgent when on && x >= 1\ntick to x == 2
         invariant x <= 4\nlemma l: x <= 3",
        "x == 2",
        "x == 4",
    ),
    ("var x: real = 0\ntransition go(d: real) when 0 <= d <= 1 { x := d }\nlemma l: x <= 1", "d <= 1", "d <= 2"),
    ("var n: int in 0..=3 = 0\ntransition go { n := any where n' <= 2 }\nlemma l: n < 3", "<= 2", "<= 3"),
    ("var n: int in 0..=3 = 0\ntransition go when n < 3 { n := n + 1 }\nlemma l: n >= 0", "n < 3", "n < 4"),
    (
        "var n: int in 0..=2 = 0\nprocess A { transition one on go { n := 1 }\ntransition two on go when n == 2 { n := 2 } }
         process B { transition one on go { n := 1 } }\nlemma l: n < 2",
        "n == 2",
        "n == 1",
    ),
    (
        "process A { var a: bool = false\ntransition go { a := true } }
         process B { var b: bool = false\ntransition go when !b { b := true } }
         sync both: A.go, weak B.go\nlemma l: A.a == B.b",
        "when !b",
        "when b",
    ),
];

/// The certificate that the invariant of one model gives for another with the same variables.
fn certificate_for(proved: &System, other: &System) -> String {
    let settings = Settings { engine: Engine::Regions, certify: true, ..Settings::default() };
    let mut outcome = verify::check(proved, &settings, &mut |_| {}).unwrap().outcomes.remove(0);
    let condition = outcome.invariant.as_ref().unwrap_or_else(|| panic!("{outcome:?}")).condition;
    let instance = Instance::new(other, 1, &|| true).unwrap();
    outcome.invariant = Some(Arc::new(Invariant { instance, condition }));
    verify::certificate(other, &outcome).unwrap().unwrap()
}

#[test]
fn a_certificate_holds_for_its_model_and_not_for_a_near_miss() {
    for (text, right, wrong) in NEAR_MISSES {
        for positive_dwell in [false, true] {
            let [good, bad] = [text.into(), text.replacen(right, wrong, 1)].map(|text| {
                let model = load_mhots("near.mhots", &format!("model near\n{text}"), &Default::default());
                System { positive_dwell, ..model.unwrap_or_else(|errors| panic!("{errors}")).system }
            });
            assert!(is_valid(&certificate_for(&good, &good)), "{text}, dwell {positive_dwell}");
            assert!(!is_valid(&certificate_for(&good, &bad)), "{text} with {wrong}, dwell {positive_dwell}");
        }
    }
}

#[test]
fn names_cannot_break_a_script_or_collide_as_files() {
    let scratch = Scratch::new();
    let text = "model names\nvar größe: real = 0\nvar inside: bool = false\nflow größe' = 1
        lemma größe_ok: größe >= 0\nlemma grüße_ok: !inside\nreachable GRÖßE_OK: inside";
    let scripts = certify(&scratch.write("names.mhots", text));
    assert_eq!(scripts.len(), 3);
    assert!(scripts[0] != scripts[1] && scripts.iter().all(|script| script.is_ascii() && is_valid(script)));
}

#[test]
fn a_proof_without_a_certificate_says_so() {
    let scratch = Scratch::new();
    let folder = tempfile::tempdir().unwrap();
    let check = |model: &str| polytick(&format!("check {model} --certificate '{}'", folder.path().display()));
    check("filter-lock.mhots --engine explicit")
        .exits(0)
        .notes("`mutex` has no certificate: the explicit engine");
    let text = "model gap\nvar x: real = 0\nflow x' = 1\ninvariant x <= 1 || x >= 2\ntick to x >= 1\nlemma low: x < 2";
    check(&scratch.write("gap.mhots", text)).exits(0).notes("not plainly convex");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}
