//! Random terms over random precedences, parsed here and by CafeOBJ itself.

use std::fmt::Write;
use std::process::{Command, Stdio};

use fastrand::Rng;
use polytick_frontends::cafe::spec::{Expr, Form, Module};

use super::{SAMPLE, flattened, parse, try_read};

/// For each kind, its constants and the forms of its terms, in which a capital stands for a kind.
const KINDS: [(&str, &[&str], &[&str]); 3] = [
    (
        "B",
        &["true", "b"],
        &[
            "B and B",
            "B or B",
            "B xor B",
            "B implies B",
            "B iff B",
            "not B",
            "N < N",
            "N = N",
            "B = B",
            "L == L",
            "L sub L",
        ],
    ),
    (
        "N",
        &["x", "n", "2", "-1", "1/2"],
        &[
            "N + N",
            "N - N",
            "N * N",
            "N / 2",
            "N rem 3",
            "- N",
            "len ( L )",
            "if B then N else N fi",
            "L [ N ]",
        ],
    ),
    (
        "L",
        &["e", "nil"],
        &["L L", "e | L", "L # L", "L , L", "rev L", "L !", "< L ; N >", "cut ( N , L )", "let N be L"],
    ),
];

fn module(random: &mut Rng) -> String {
    let mut text =
        "mod M { pr(RAT) [E < L] op e : -> E op nil : -> L op b : -> Bool op x : -> Rat op n : -> Nat
        op len : L -> Nat op cut : Rat L -> L op <_;_> : L Rat -> L\n"
            .to_owned();
    let free: &[_] = &["", "l-assoc", "r-assoc"];
    let declarations = [
        ("__ : L L -> L", &["assoc"][..]),
        ("_,_ : L L -> L", &["assoc", "l-assoc"]),
        ("_|_ : E L -> L", free),
        ("_#_ : L L -> L", free),
        ("_sub_ : L L -> Bool", free),
        ("rev_ : L -> L", &[""]),
        ("_! : L -> L", &[""]),
        ("_[_] : L Rat -> Rat", &[""]),
        ("let_be_ : Rat L -> L", &[""]),
    ];
    for (declaration, groupings) in declarations {
        let precedence = random.choice(["", "", "prec: 15", "prec: 33", "prec: 40", "prec: 51"]).unwrap();
        writeln!(text, "op {declaration} {{ memo {precedence} {} }}", random.choice(groupings).unwrap())
            .unwrap();
    }
    text + "}\n"
}

fn term(random: &mut Rng, kind: &str, depth: usize) -> String {
    let Some((_, constants, forms)) = KINDS.iter().find(|(name, ..)| *name == kind) else {
        return kind.into();
    };
    if depth == 0 || random.u8(..4) == 0 {
        return random.choice(*constants).unwrap().to_string();
    }
    let form = random.choice(*forms).unwrap();
    let words: Vec<_> = form.split(' ').map(|word| term(random, word, depth - 1)).collect();
    if random.u8(..3) == 0 { format!("({})", words.join(" ")) } else { words.join(" ") }
}

/// What CafeOBJ parses each term to in the module `name`, if anything, with all its parentheses.
fn parsed_by_cafeobj(specification: &str, name: &str, terms: &[String]) -> Vec<Option<String>> {
    let commands: String =
        terms.iter().map(|term| format!("parse in {name} : {term} .\n--> next\n")).collect();
    let file = tempfile::Builder::new().suffix(".cafe").tempfile().unwrap();
    std::fs::write(&file, format!("{specification}\n--> next\n{commands}")).unwrap();
    let output = Command::new("cafeobj").arg("-batch").arg(file.path()).stdin(Stdio::null()).output();
    let output = String::from_utf8(output.expect("`cafeobj` is installed").stdout).unwrap();
    let answers: Vec<_> = output.split("--> next").collect();
    assert!(answers.len() == terms.len() + 2 && !answers[0].contains("[Error]"), "{output}");
    let answers = answers[1..=terms.len()].iter();
    answers
        .map(|answer| (!answer.contains("[Error]")).then(|| answer.rsplit_once(':').unwrap().0.into()))
        .collect()
}

/// Whether reading a term tells the user that it has another grouping.
fn is_doubted(specification: &str, term: &str) -> bool {
    match try_read(&format!("{specification} red in M : {term} .")) {
        Ok(read) => read.warnings.iter().any(|warning| warning.message.contains("against the sorts")),
        Err(error) => error.contains("ambiguous"),
    }
}

/// The structure of a term, whatever the order of the operands of a `comm` operator.
fn shape(module: &Module, term: &Expr) -> String {
    let Form::Apply(op, arguments) = term.form() else { return module.print(term) };
    let mut arguments: Vec<_> = arguments.iter().map(|argument| shape(module, argument)).collect();
    if module.operator(*op).comm {
        arguments.sort();
    }
    format!("{}({})", module.operator(*op).name, arguments.join(" "))
}

#[test]
fn terms_are_grouped_and_printed_as_cafeobj_reads_them() {
    let (mut agreed, mut refused, mut failures) = (0, 0, String::new());
    for seed in 0..3 {
        let mut random = Rng::with_seed(seed);
        let specification = module(&mut random);
        let module = flattened(&specification, "M");
        let cases = (0..150).flat_map(|at| {
            let written = term(&mut random, KINDS[at % 3].0, 3);
            let printed = parse(&module, &written).map(|term| {
                let printed = module.print(&term);
                assert_eq!(parse(&module, &printed), Ok(term), "{printed}");
                printed
            });
            [written].into_iter().chain(printed)
        });
        let cases: Vec<_> = cases.collect();
        let read = |text: &str| parse(&module, text).ok().map(|term| shape(&module, &term));
        for (text, theirs) in cases.iter().zip(parsed_by_cafeobj(&specification, "M", &cases)) {
            match (read(text), &theirs) {
                (Some(ours), Some(theirs)) if read(theirs).as_ref() == Some(&ours) => agreed += 1,
                (None, None) => refused += 1,
                // CafeOBJ sometimes takes a reading that is not well sorted.
                (_, Some(_)) if is_doubted(&specification, text) => {}
                (ours, _) => writeln!(failures, "seed {seed}: {text}\n  {ours:?}\n  {theirs:?}").unwrap(),
            }
        }
    }
    assert!(failures.is_empty(), "\n{failures}");
    assert!(agreed > 700 && refused > 30, "{agreed} agreed, {refused} refused");
}

#[test]
fn cafeobj_reads_the_sample_and_its_printed_terms() {
    let module = flattened(SAMPLE, "LIFT");
    let sides = module.equations.iter().flat_map(|e| [&e.left, &e.right].into_iter().chain(&e.condition));
    let printed: Vec<_> = sides.map(|side| module.print(side)).collect();
    let theirs = parsed_by_cafeobj(SAMPLE, "LIFT", &printed);
    assert!(theirs.iter().all(Option::is_some), "{printed:?} {theirs:?}");
}
