//! Large and damaged inputs.

use polytick_frontends::cafe::spec::Form;
use polytick_frontends::limits;

use super::{SAMPLE, flattened, parse, try_read};

const SIGNATURE: &str = "mod M { pr(INT) [S] op a : -> S op f : S -> S op __ : S S -> S {assoc}
    op _#_ : S S -> S op _;_ : S S -> S {l-assoc} }";

#[test]
fn long_chains_and_deep_terms_are_read() {
    let module = flattened(SIGNATURE, "M");
    for (operand, joint) in
        [("not 1 + 2 < 3", " and "), ("true and a = a", " or "), ("f(a)", " "), ("s(2) * 3", " + ")]
    {
        let term = parse(&module, &[operand; 15_000].join(joint)).unwrap();
        assert!(matches!(term.form(), Form::Apply(_, operands) if operands.len() == 15_000));
    }
    let deep = format!("{}a{}", "f(".repeat(limits::NESTING), ")".repeat(limits::NESTING));
    assert_eq!(module.print(&parse(&module, &deep).unwrap()), deep);
}

#[test]
fn what_grows_too_large_is_refused() {
    let term = |text: String| format!("{SIGNATURE} red in M : {text} .");
    let doubling =
        (1..40).map(|n| format!("mod M{n}(X :: TRIV) {{ pr(M{0}(X) + M{0}(X{{sort Elt -> Elt}})) }}", n - 1));
    let sorts: Vec<_> = (0..=limits::SORTS).map(|n| format!("S{n}")).collect();
    let alternating = (0..2000).map(|n| format!("op c{n} : -> S red c{n} . "));
    let cases = [
        (term(format!("{}a{}", "f(".repeat(2000), ")".repeat(2000))), "nested deeper"),
        (term(format!("{}a{}", "(".repeat(100_000), ")".repeat(100_000))), "in a row"),
        (term(format!("{}true", "not ".repeat(100_000))), "in a row"),
        (term(["a"; 50_000].join(" ; ")), "nested deeper"),
        (term(["a"; 1000].join(" # ")), "too many ways"),
        (format!("mod M {{ {}", "axioms { ".repeat(100_000)), "nested deeper"),
        (format!("open {}", "(".repeat(100_000)), "nested deeper"),
        (format!("mod M {{ [{}] }}", sorts.join(" ")), "500 sorts"),
        (format!("mod M0(X :: TRIV) {{}} {}", doubling.collect::<String>()), "limit of work"),
        (format!("{SIGNATURE} open M . {}", alternating.collect::<String>()), "limit of work"),
        (format!("mod {} {{}}", "M".repeat(2000)), "longer than"),
    ];
    for (text, expected) in cases {
        let error = try_read(&text).map(drop).unwrap_err();
        assert!(error.contains(expected), "{expected}: {error:.200}");
    }
}

#[test]
fn no_mutant_panics() {
    let spaced = ["(", ")", "{", "}", ",", "\n"]
        .iter()
        .fold(SAMPLE.to_owned(), |text, mark| text.replace(mark, &format!(" {mark} ")));
    let words: Vec<_> = spaced.split(' ').filter(|word| !word.is_empty()).collect();
    let strange = ["é", "\"", "_", "__", "1/0", "()", ":", "in", "ops", "*", "#|", "TRIV", "Bool", "_=_"];
    let mut random = fastrand::Rng::with_seed(5);
    let mut accepted = 0;
    for _ in 0..5000 {
        let mut mutant = words.clone();
        for _ in 0..random.usize(1..=2) {
            let (at, other) = (random.usize(..mutant.len()), words[random.usize(..words.len())]);
            match random.u8(..8) {
                0 => drop(mutant.remove(at)),
                1 => mutant.insert(at, other),
                2 => mutant[at] = strange[random.usize(..strange.len())],
                3 => mutant.truncate(at + 1),
                _ => mutant[at] = other,
            }
        }
        let Ok(specification) = try_read(&mutant.join(" ")) else { continue };
        accepted += 1;
        for definition in specification.modules() {
            let module = specification.flatten(&[&definition.name]).unwrap();
            assert!(module.equations.iter().all(|equation| !module.print(&equation.right).is_empty()));
        }
    }
    assert!(accepted > 100);
}
