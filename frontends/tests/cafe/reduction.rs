//! `red` commands, against CafeOBJ itself.

use std::fs;
use std::process::Command;

use fastrand::Rng;
use polytick_frontends::cafe::{Reduction, reductions};
use tempfile::TempDir;

const DATA: &str = "
mod! DATA {
  pr(RAT)
  [Item < Row] [Coin < Purse] [Tree]
  ops a b c : -> Item
  op nil : -> Row
  op __ : Row Row -> Row {assoc id: nil}
  ops mirror squeeze : Row -> Row
  op length : Row -> Nat
  pred _has_ : Row Item
  ops dime cent euro : -> Coin
  op none : -> Purse
  op _;_ : Purse Purse -> Purse {assoc comm id: none}
  op _minus_ : Purse Purse -> Purse
  op worth : Purse -> Rat
  op leaf : -> Tree
  op _^_ : Tree Tree -> Tree {comm}
  op height : Tree -> Nat
  op larger : Rat Rat -> Rat
  op larger : Nat Nat -> Nat
  op x : -> Rat
  op n : -> Nat
  ops u v w : -> Bool
  vars I J : Item  vars R R' R'' : Row  var C : Coin  vars P Q : Purse  vars S T : Tree  vars X Y : Rat
  eq mirror(nil) = nil .
  eq mirror(I R) = mirror(R) I .
  ceq squeeze(R) = R if not (R has a) .
  eq squeeze(R a R') = squeeze(R R') .
  eq length(nil) = 0 .
  eq length(I R) = s length(R) .
  eq nil has I = false .
  eq (J R) has I = (I == J) or-else (R has I) .
  eq b c b = b .
  eq dime ; dime ; dime = euro .
  eq (C ; P) minus (C ; Q) = P minus Q .
  eq worth(none) = 0 .
  eq worth(cent ; P) = 1/30 + worth(P) .
  eq worth(dime ; P) = 1/3 + worth(P) .
  eq worth(euro ; P) = 1 + worth(P) .
  eq height(leaf) = 0 .
  ceq height(S ^ T) = 1 + height(S) if height(T) <= height(S) .
  eq larger(X,Y) = if X < Y then Y else X fi .
}
";

/// The forms of each sort, the constants first. A word in angle brackets is a term of that sort.
const GRAMMAR: [(&str, &[&str]); 9] = [
    ("item", &["a", "b", "c"]),
    ("row", &["nil", "a", "b", "c", "<row> <row>", "<row> <item>", "mirror(<row>)", "squeeze(<row>)"]),
    ("purse", &["none", "dime", "cent", "euro", "<purse> ; <purse>", "dime ; <purse>"]),
    ("left", &["none", "<purse> minus <purse>"]),
    ("tree", &["leaf", "<tree> ^ <tree>"]),
    (
        "int",
        &[
            "0",
            "1",
            "-7",
            "12",
            "<int> - <int>",
            "<int> quo 5",
            "<int> rem -3",
            "length(<row>)",
            "height(<tree>)",
        ],
    ),
    (
        "rat",
        &[
            "0",
            "1",
            "-3/2",
            "<int>",
            "<rat> + <rat>",
            "<rat> * <rat>",
            "<rat> / 4",
            "worth(<purse>)",
            "larger(<rat>,<rat>)",
        ],
    ),
    ("open", &["x", "n", "2", "-1/2", "1", "<open> + <open>", "<open> * <open>", "<open> - <open>"]),
    (
        "bool",
        &[
            "u",
            "v",
            "w",
            "true",
            "false",
            "not <bool>",
            "<bool> and <bool>",
            "<bool> or <bool>",
            "<bool> implies <bool>",
            "<bool> iff <bool>",
            "<bool> xor <bool>",
            "<rat> < <rat>",
            "<int> >= <int>",
            "0 <= <open>",
            "<row> has <item>",
            "<row> == <row>",
            "<purse> =/= <purse>",
            "<tree> = <tree>",
        ],
    ),
];

fn term(sort: &str, depth: usize, rng: &mut Rng) -> String {
    let is_compound = |form: &str| GRAMMAR.iter().any(|(sort, _)| form.contains(&format!("<{sort}>")));
    let forms = GRAMMAR.iter().find(|(name, _)| *name == sort).unwrap().1;
    let constants = forms.iter().filter(|form| !is_compound(form)).count();
    let stops = depth == 0 || constants == forms.len() || rng.u8(..6) == 0;
    let mut text =
        forms[if stops { rng.usize(..constants) } else { rng.usize(constants..forms.len()) }].to_owned();
    for (sort, _) in GRAMMAR {
        while text.contains(&format!("<{sort}>")) {
            text = text.replacen(&format!("<{sort}>"), &format!("({})", term(sort, depth - 1, rng)), 1);
        }
    }
    text
}

fn reduce(text: &str) -> Result<Vec<Reduction>, String> {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("test.cafe");
    fs::write(&path, text).unwrap();
    reductions(&path).map(|reductions| reductions.results).map_err(|errors| errors.to_string())
}

fn commands(module: &str, terms: &[String]) -> String {
    format!(
        "open {module} .\n{}close\n",
        terms.iter().map(|term| format!("red {term} .\n")).collect::<String>()
    )
}

/// Each result of CafeOBJ, as a term and its sort.
fn by_cafeobj(text: &str) -> Vec<(String, String)> {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("test.cafe"), text).unwrap();
    let output = Command::new("cafeobj").args(["-batch", "test.cafe"]).current_dir(&folder).output().unwrap();
    let output = String::from_utf8(output.stdout).unwrap();
    let result = |report: &str| {
        let result = report[report.find("\n(").unwrap()..report.find("sec for parse").unwrap()]
            .rsplit_once('\n')
            .unwrap()
            .0;
        let (term, sort) = result.rsplit_once(':').unwrap();
        (term.replace('\n', " "), sort.trim().to_owned())
    };
    output.split("-- reduce in").skip(1).map(result).collect()
}

/// The results are the same modulo attributes if they print alike as terms to reduce and reduce alike.
fn agrees(specification: &str, module: &str, terms: &[String]) {
    let text = format!("{specification}{}", commands(module, terms));
    let (ours, theirs) = (reduce(&text).unwrap(), by_cafeobj(&text));
    assert_eq!((ours.len(), theirs.len()), (terms.len(), terms.len()));
    // Without equations nothing is rewritten, so `==` compares the two results as they are.
    let signature: Vec<_> = specification
        .lines()
        .filter(|line| !["eq", "ceq", "bceq"].contains(&line.split_whitespace().next().unwrap_or("")))
        .collect();
    let pairs: Vec<_> =
        ours.iter().zip(&theirs).map(|(our, (their, _))| format!("({}) == {their}", our.value)).collect();
    let compared = reduce(&format!("{}\n{}", signature.join("\n"), commands(module, &pairs))).unwrap();
    for ((our, (their, sort)), same) in ours.iter().zip(&theirs).zip(compared) {
        assert_eq!((&*same.value, &our.sort), ("true", sort), "{our:?} against {their}");
    }
}

#[test]
fn random_terms_over_data_reduce_as_in_cafeobj() {
    let mut rng = Rng::with_seed(1);
    let terms: Vec<_> = (0..450).map(|at| term(GRAMMAR[at % GRAMMAR.len()].0, 3, &mut rng)).collect();
    agrees(DATA, "DATA", &terms);
}

#[test]
fn random_runs_of_a_lock_reduce_as_in_cafeobj() {
    let clients = "mod THREE { pr(QUEUE-LOCK) ops c0 c1 c2 : -> Client\neq (c0 = c1) = false .\neq (c0 = c2) = false .\neq (c1 = c2) = false .\n}\n";
    let mut rng = Rng::with_seed(2);
    let mut observation = |at: usize| {
        let step =
            |state, _| format!("{}({state},c{})", ["join", "serve", "leave"][rng.usize(..3)], rng.u8(..3));
        let state = (0..at % 7).fold("join(opening,c0)".to_owned(), step);
        if at.is_multiple_of(2) { format!("line({state})") } else { format!("stage({state},c{})", at % 3) }
    };
    let terms: Vec<_> = (0..60).map(&mut observation).collect();
    agrees(&format!("{}{clients}", include_str!("../../../datasets/queue-lock.cafe")), "THREE", &terms);
}

#[test]
fn the_order_of_equations_and_arguments_is_that_of_cafeobj() {
    let specification = "
mod! A { pr(NAT) [E < L] ops a b loop : -> E  op nil : -> L  op __ : L L -> L {assoc idr: nil}
  ops f g : E -> Nat  op first : E E -> E  op head : L -> E  ops u v : -> Bool
  eq f(X:E) = 1 .
  eq f(a) = 2 .
  ceq g(X:E) = 1 if X == a .
  eq g(X:E) = 2 .
  eq first(X:E,Y:E) = X .
  eq loop = first(loop,a) .
  eq head(X:E R:L) = X .
}
mod! B { pr(A)
  eq f(b) = 3 .
}
";
    let terms = [
        "f(a)",
        "f(b)",
        "g(a)",
        "g(b)",
        "first(a,loop)",
        "if true then a else loop fi",
        "head(a)",
        "head(a nil)",
        "head(a nil b)",
        "if u then f(a) else 2 fi",
        "false and-also (loop == a)",
        "u or-else v",
        "f(b) :is NzNat",
    ];
    agrees(specification, "B", &terms.map(String::from));
}

#[test]
fn equality_is_decided_on_numbers() {
    let values = reduce("red in NAT : 1 + 1 = 2 .\nred in NAT : 1 = 2 .").unwrap();
    assert_eq!(values.iter().map(|it| &*it.value).collect::<Vec<_>>(), ["true", "false"]);
}

#[test]
fn a_long_run_is_reduced_once() {
    let text = format!(
        "{}open SPIN-LOCK . op t : -> Thread . op run : Nat -> Lock .\n\
         eq run(0) = start . eq run(N:NzNat) = release(t,acquire(t,request(t,run(p N)))) .\n\
         red place(t,request(t,run(500))) . close",
        include_str!("../../../datasets/tas-lock.cafe").replace("pr(THREAD", "pr(NAT + THREAD")
    );
    assert_eq!(reduce(&text).unwrap()[0].value, "spinning");
}

#[test]
fn a_reduction_that_does_not_end_is_refused() {
    for (equation, cause) in [
        ("f(N) = f(N)", "has not ended after 2000000 steps; the last equation that it tried is at"),
        ("f(N) = 1 + f(N + 1)", "nests more than 20000 deep"),
        ("f(N:NzNat) = f(N * N)", "a number of more than 100000 bits"),
        (
            "f(N) = g(N,N) . eq g(N,N) = if N < 40 then h(f(N + 1),f(N + 1)) else 0 fi",
            "more than 20000 symbols",
        ),
    ] {
        let declared = if equation.contains("N:") { "" } else { "var N : Nat" };
        let text = format!(
            "mod M {{ pr(NAT) op f : Nat -> Nat ops g h : Nat Nat -> Nat {declared}\neq {equation} . }}\nred in M : f(2) ."
        );
        let error = reduce(&text).unwrap_err();
        assert!(error.contains(cause) && error.contains("test.cafe:3"), "{error}");
    }
}
