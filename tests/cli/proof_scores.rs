//! `red` commands and proof scores, which CafeOBJ itself checks.

use std::process::Command;

use serde_json::{Value, json};

use crate::run::{Scratch, polytick};

const TAS_LOCK: &str = include_str!("../../datasets/tas-lock.cafe");

const PURSE: &str = "
mod* PURSE {
  pr(INT)
  *[Purse]*
  op empty : -> Purse
  bops cash pledged : Purse -> Int
  bops earn pledge pay : Int Purse -> Purse
  var S : Purse
  var N : Int
  eq cash(empty) = 0 .
  eq pledged(empty) = 0 .
  ceq cash(earn(N,S)) = cash(S) + N if 0 < N .
  eq pledged(earn(N,S)) = pledged(S) .
  bceq earn(N,S) = S if not 0 < N .
  eq cash(pledge(N,S)) = cash(S) .
  ceq pledged(pledge(N,S)) = pledged(S) + N if 0 < N and pledged(S) + N <= cash(S) .
  bceq pledge(N,S) = S if not (0 < N and pledged(S) + N <= cash(S)) .
  ceq cash(pay(N,S)) = cash(S) - N if N <= pledged(S) .
  ceq pledged(pay(N,S)) = pledged(S) - N if N <= pledged(S) .
  bceq pay(N,S) = S if not N <= pledged(S) .
  pred solvent : Purse
  eq solvent(S) = pledged(S) <= cash(S) .
}
";

/// A written score, with what CafeOBJ makes of it.
struct Checked {
    summary: Value,
    text: String,
    /// For each passage, whether it reduces to `true`.
    results: Vec<bool>,
}

fn check(scratch: &Scratch, arguments: &str, status: i32) -> Checked {
    let file = scratch.write("score.cafe", "");
    let summary = polytick(&format!("prove {arguments} --proof-score {file} --json")).exits(status).json()["proof_score"].take();
    let output =
        Command::new("cafeobj").args(["-batch", "score.cafe"]).current_dir(scratch.path()).output().unwrap();
    let output = String::from_utf8(output.stdout).unwrap();
    assert!(!output.contains("[Error]") && !output.contains("[Warning]"), "{output}");
    let results: Vec<_> =
        output.split("-- reduce in").skip(1).map(|it| it.contains("\n(true):Bool\n")).collect();
    assert_eq!(summary["passages"], results.len(), "{output}");
    Checked { summary, text: scratch.read("score.cafe"), results }
}

impl Checked {
    #[track_caller]
    fn reduces_to_true(self) -> Checked {
        assert!(
            !self.results.is_empty() && self.results.iter().all(|is_true| *is_true),
            "{:?}\n{}",
            self.results,
            self.text
        );
        assert_eq!((&self.summary["open"], &self.summary["omitted"]), (&json!([]), &json!([])));
        self
    }
}

#[test]
fn every_passage_for_the_locks_reduces_to_true() {
    for (model, steps) in
        [("tas-lock", ["request", "acquire", "release"]), ("queue-lock", ["join", "serve", "leave"])]
    {
        let Checked { text, summary, .. } =
            check(&Scratch::new(), &format!("{model}.cafe"), 0).reduces_to_true();
        assert_eq!(summary["arithmetic_facts"], 0);
        let found =
            text.lines().find_map(|line| line.strip_prefix("  op found")).expect("a lemma is defined");
        for invariant in ["mutex".to_owned(), format!("found{}", found.split(' ').next().unwrap())] {
            assert!(text.contains(&format!("-- {invariant}, base case\n")), "{text}");
            assert!(
                steps.iter().all(|step| text.contains(&format!("-- {invariant}, step {step}\n"))),
                "{text}"
            );
        }
    }
}

#[test]
fn arithmetic_facts_are_marked_and_certified() {
    let scratch = Scratch::new();
    let folder = shlex::try_quote(scratch.path().to_str().unwrap()).unwrap();
    let arguments = format!("{} --certificate {folder}", scratch.write("purse.cafe", PURSE));
    let Checked { summary, text, .. } = check(&scratch, &arguments, 0).reduces_to_true();
    let facts = summary["arithmetic_facts"].as_u64().unwrap() as usize;
    assert!(
        facts >= 2 && (1..=facts).all(|number| text.contains(&format!(" . -- arithmetic fact {number}\n"))),
        "{text}"
    );
    let answers = Command::new("z3").arg(summary["certificate"].as_str().unwrap()).output().unwrap().stdout;
    assert_eq!(String::from_utf8(answers).unwrap(), "unsat\n".repeat(facts));
}

#[test]
fn a_property_that_is_not_proved_has_no_passages() {
    let scratch = Scratch::new();
    let model = scratch.write("broken.cafe", TAS_LOCK.replace(" and not taken(L)", ""));
    assert_eq!(check(&scratch, &model, 1).summary["omitted"], json!(["mutex"]));
}

#[test]
fn a_passage_that_does_not_close_is_marked() {
    // Arithmetic facts take a remainder for any number.
    let scratch = Scratch::new();
    let property = "eq solvent(S) = pledged(S) <= cash(S) and 0 <= cash(S) rem 2 + 1 .";
    let model =
        scratch.write("purse.cafe", PURSE.replace("eq solvent(S) = pledged(S) <= cash(S) .", property));
    let Checked { summary, text, results } = check(&scratch, &model, 0);
    let passages = text.split("\n\n").filter(|paragraph| paragraph.contains("\nopen "));
    let closed: Vec<_> = passages.map(|passage| !passage.starts_with("-- OPEN: ")).collect();
    assert_eq!(closed, results);
    assert_eq!(summary["open"][0], "solvent, step earn");
    polytick(&format!("prove {model} --proof-score {}", scratch.write("again.cafe", "")))
        .prints("the proof score is open at: solvent, step earn");
}

#[test]
fn a_score_needs_a_cafeobj_model_and_a_file_of_its_own() {
    let scratch = Scratch::new();
    let (model, score) = (scratch.write("lock.cafe", TAS_LOCK), scratch.write("score.cafe", ""));
    polytick(&format!("prove fischer.mhots --proof-score {score}"))
        .exits(2)
        .notes("needs a model in CafeOBJ");
    polytick(&format!("prove {model} --proof-score {model}")).exits(2).notes("it is part of the model");
    assert_eq!(scratch.read("lock.cafe"), TAS_LOCK);
    let spaced = scratch.write("a lock.cafe", TAS_LOCK);
    polytick(&format!("prove {spaced} --proof-score {score}")).exits(2).notes("has a space");
    polytick(&format!("prove {model} --proof-score missing/score.cafe")).exits(2).notes("cannot write");
}

#[test]
fn simulate_evaluates_red_commands_unless_a_run_is_asked_for() {
    let commands = "open SPIN-LOCK . op t : -> Thread . red place(t,request(t,start)) . close";
    let scratch = Scratch::new();
    let model = scratch.write("runs.cafe", format!("{TAS_LOCK}{commands}"));
    assert_eq!(
        polytick(&format!("simulate {model}")).exits(0).stdout,
        "place(t,request(t,start)) = spinning : Place\n"
    );
    assert_eq!(
        polytick(&format!("simulate {model} --json")).json()["reductions"],
        json!([{ "term": "place(t,request(t,start))", "value": "spinning", "sort": "Place" }])
    );
    polytick(&format!("simulate {model} --processes 2")).prints("the run ends");
}
