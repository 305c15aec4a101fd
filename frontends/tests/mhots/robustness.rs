//! Large input is accepted or refused by a stated limit, and no input is a panic.

use polytick_frontends::limits;
use polytick_ir::Interpreter;

use crate::support::{datasets, errors, result, successors, system, try_load};

fn joined(count: usize, separator: &str, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect::<Vec<_>>().join(separator)
}

/// `f0` up to `f60`, each defined by the one before, which the body calls `g`; `#` is the level.
fn tower(body: &str) -> String {
    let level = |k| {
        format!(
            "fn f{}(k: real) -> real = {}",
            k + 1,
            body.replace('g', &format!("f{k}")).replace('#', &format!("{k}"))
        )
    };
    format!(
        "var x: real = 1  fn f0(k: real) -> real = 1 / k\n{}\nvar result: real = f60(x)",
        joined(60, "\n", level)
    )
}

#[test]
fn long_flat_models_load() {
    const COUNT: usize = 10_000;
    let prelude = format!("const N: int = {COUNT}  var x: int = 7  var a: seq<int> = [1, 2, 3]\n");
    let variables = joined(COUNT, "\n", |k| format!("var v{k}: int = 1  transition t{k} {{ v{k} := x }}"));
    let cases = [
        (format!("int = {}\n{variables}", joined(COUNT, " + ", |k| format!("v{k}"))), "10000"),
        (format!("bool = {}", joined(COUNT, " && ", |k| format!("1 / (x + {k}) > 0"))), "true"),
        (format!("bool = {}", joined(COUNT, " || ", |k| format!("a[x - 7 + {k}] == 3"))), "true"),
        (
            format!("int = {} {{ 0 }}", joined(COUNT, " ", |k| format!("if x == {k} {{ a[{k} - 5] }} else"))),
            "3",
        ),
        (format!("int = match x {{ {}, _ => 0 }}", joined(COUNT, ", ", |k| format!("{k} => {k} * x"))), "49"),
        (format!("int = let t: [int; {COUNT}] = [{}]; t[x]", joined(COUNT, ", ", |k| k.to_string())), "7"),
        (format!("int = {}x{}", "(".repeat(900), ")".repeat(900)), "7"),
    ];
    for (declared, expected) in cases {
        assert_eq!(result(&system(&format!("{prelude}var result: {declared}"))), expected);
    }
}

#[test]
fn a_long_match_of_statements_loads() {
    let variables = joined(2_000, "\n", |k| format!("var v{k}: int = 0"));
    let arms = joined(2_000, "\n", |k| format!("{k} => {{ v{k} := 1; x := {k} + 1 }}"));
    let model = format!("var x: int = 777 {variables} transition t {{ match x {{ {arms} _ => {{}} }} }}");
    assert_eq!(successors(&system(&model)), "x=778 v777=1");
}

#[test]
fn repeated_calls_are_inlined_once() {
    assert_eq!(result(&system(&tower("g(k) + g(k)"))), (1u64 << 60).to_string());
}

#[test]
fn explosions_are_refused() {
    let variables = joined(60, "\n", |k| format!("var v{k}: real"));
    let records = joined(40, "\n", |k| format!("record R{} {{ a: R{k}, b: R{k} }}", k + 1));
    let constants = joined(30_000, "\n", |k| format!("const C{k}: int = C{}", k + 1));
    let cases = [
        (format!("lemma a: {}", "(".repeat(100_000)), "nested deeper than the limit of 1000"),
        (format!("lemma a: {}true", "!".repeat(100_000)), "nested deeper than the limit of 1000"),
        (format!("lemma a: x{}", "[0]".repeat(100_000)), "nested deeper than the limit of 1000"),
        (format!("var a: {}", "[".repeat(100_000)), "nested deeper than the limit of 1000"),
        (format!("transition t {}", "{ if true ".repeat(100_000)), "nested deeper than the limit of 1000"),
        (format!("var {}: int", "x".repeat(100_000)), "longer than the limit of 1000 bytes"),
        (format!("{constants} const C30000: int = 0"), "deeper than the limit of 20000"),
        (tower("g(k + 1) + g(2 * k)"), "past the limit on a model's size"),
        (tower("if k > # { g(k) } else { 0 } + if now > # { g(k) } else { 0 }"), "past the limit"),
        (tower("g(k) * g(k)"), "degree of this product is above the limit of 64"),
        (format!("lemma a: let n = 3; {} n > 0", "let n = n * n;".repeat(60)), "more bits than the limit"),
        (
            format!(
                "{variables} lemma a: let s = {}; s * s * s * s > 0",
                joined(60, "+", |k| format!("v{k}"))
            ),
            "more terms",
        ),
        (format!("type R0 = int\n{records}"), "more parts than the limit of 2000"),
    ];
    for (text, expected) in cases {
        let found = errors(try_load(&text));
        assert!(found.contains(expected), "expected `{expected}` in: {found:.300}");
    }
}

#[test]
fn errors_do_not_flood() {
    let padding = "1 + ".repeat(100_000);
    let shown = try_load(&format!("lemma a: {padding} oops + {padding} 1 > 0")).unwrap_err().to_string();
    assert!(
        shown.len() < 600 && shown.contains("m.mhots:1:400011") && shown.contains("+  oops +"),
        "{shown:.2000}"
    );
    let shown = try_load(&format!("lemma a: {padding} 1")).unwrap_err().to_string();
    assert!(shown.len() < 600, "{shown:.2000}");
    let many = try_load(&"lemma :\n".repeat(10_000)).unwrap_err();
    assert_eq!(many.errors.len(), limits::ERRORS);
    assert!(many.to_string().ends_with("stopped after 30 errors"));
}

#[test]
fn mutated_datasets_never_panic() {
    let datasets = datasets();
    let split = |text| -> Vec<&str> { str::split_inclusive(text, |c: char| !c.is_alphanumeric()).collect() };
    let mut vocabulary: Vec<_> = datasets.iter().flat_map(|text| split(text)).collect();
    vocabulary.extend(["é", "\u{a0}", "\"", "'", "any ", "none ", "[]", "/*", "\r", "1e999 ", "weak ", "_ "]);
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let mut pieces = split(&datasets[random.usize(..datasets.len())]);
        for _ in 0..random.usize(1..=3) {
            let [at, other] = [0; 2].map(|_| random.usize(..pieces.len()));
            match random.u8(..4) {
                0 => drop(pieces.remove(at)),
                1 => pieces.insert(at, vocabulary[random.usize(..vocabulary.len())]),
                2 => pieces[at] = pieces[other],
                _ => pieces.swap(at, other),
            }
        }
        match try_load(&pieces.concat()) {
            Ok(model) => drop(Interpreter::new(&model.system).initial(|_, _| None)),
            Err(errors) => assert!(errors.to_string().starts_with("error: ")),
        }
    }
}
