//! The same obligations in SMT-LIB, for a second opinion or for what the embedded solver leaves open.

use std::io::{Write, read_to_string};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use ahash::{AHashMap, AHashSet};
use polytick_certificate::{escaped, formulas, sort};
use polytick_checker::application;
use polytick_ir::{Kind, Leaves, Term, VarId};
use polytick_search::Budget;

use crate::encode::is_leaf;
use crate::{Answer, Doubt};

/// How often the budget is looked at while the other solver runs.
const POLL: Duration = Duration::from_millis(5);

/// A solver that runs as a subprocess.
#[derive(Clone, Debug)]
pub struct External {
    program: String,
}

impl External {
    /// `z3` or `cvc5`, or a path to one of them.
    pub fn new(program: &str) -> External {
        External { program: program.into() }
    }

    /// Whether the hypotheses have a common solution. The process is killed when the budget ends.
    pub fn refute(&self, hypotheses: &[Term], budget: &Budget) -> Result<Answer, String> {
        let program = &self.program;
        let hypotheses: Vec<_> = hypotheses.iter().map(|hypothesis| (String::new(), *hypothesis)).collect();
        let (script, true) = write(&hypotheses, &|id| id.0.to_string()) else {
            return Err(format!("an obligation has a term that cannot be written for {program}"));
        };
        let is_z3 = Path::new(program).file_stem().is_some_and(|name| name == "z3");
        let mut child = Command::new(program)
            .arg(if is_z3 { "-in" } else { "--lang=smt2" })
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .map_err(|error| format!("cannot run {program}: {error}"))?;
        let (mut input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let (sender, receiver) = channel();
        // Either pipe can block, and both end with the process.
        thread::spawn(move || input.write_all(script.as_bytes()));
        thread::spawn(move || sender.send(read_to_string(output)));
        let answer = loop {
            match (receiver.recv_timeout(POLL), budget.check()) {
                (Ok(Ok(text)), _) => match text.trim() {
                    "sat" => break Ok(Answer::Sat),
                    "unsat" => break Ok(Answer::Unsat),
                    "unknown" => break Ok(Answer::Unknown(Doubt::Limit)),
                    "" => break Err(format!("{program} ended without an answer")),
                    other => break Err(format!("{program} answered: {other}")),
                },
                (Err(RecvTimeoutError::Timeout), Ok(())) => {}
                (_, Err(reason)) => break Ok(Answer::Unknown(Doubt::Exhausted(reason))),
                _ => break Err(format!("cannot read the answer of {program}")),
            }
        };
        // These fail only if it has ended already.
        _ = child.kill();
        _ = child.wait();
        answer
    }
}

/// A self-contained script that asserts each hypothesis under its comment, and asks `check-sat`.
/// One outside the solver's language is left out with a note, so `unsat` is still a refutation.
pub fn script(hypotheses: &[(String, Term)], name: &dyn Fn(VarId) -> String) -> String {
    write(hypotheses, name).0
}

/// The script, and whether it has every hypothesis.
fn write(hypotheses: &[(String, Term)], name: &dyn Fn(VarId) -> String) -> (String, bool) {
    let terms: Vec<_> = hypotheses.iter().map(|(_, term)| *term).collect();
    let (mut taken, mut symbols, mut leaves) = (AHashSet::new(), AHashMap::new(), AHashMap::new());
    let mut text = String::from("(set-logic ALL)\n");
    Term::walk(terms.iter().copied(), Leaves::ANY, |leaf| {
        if is_leaf(leaf) && leaf.ty().is_scalar() {
            let (function, indices) = application(leaf);
            let symbol = symbols.entry(function).or_insert_with(|| {
                // The prefix keeps the model's names apart from those of SMT-LIB.
                let mut symbol = format!("|${}|", escaped(&describe(function, name)));
                if !taken.insert(symbol.clone()) {
                    symbol.insert_str(symbol.len() - 1, &format!("#{}", text.len()));
                }
                let domain: Vec<_> = indices.iter().map(|_| "Int").collect();
                text += &format!("(declare-fun {symbol} ({}) {})\n", domain.join(" "), sort(leaf));
                symbol
            });
            leaves.insert(leaf, (symbol.clone(), indices));
        }
    });
    let mut is_whole = true;
    for ((comment, _), formula) in hypotheses.iter().zip(formulas(&terms, leaves)) {
        text.extend(comment.lines().map(|line| format!("; {}\n", line.replace(char::is_control, " "))));
        is_whole &= formula.is_ok();
        text += &formula.map_or_else(
            |_| "; left out: not arithmetic\n".into(),
            |formula| format!("(assert {formula})\n"),
        );
    }
    (text + "(check-sat)\n", is_whole)
}

fn describe(function: Term, name: &dyn Fn(VarId) -> String) -> String {
    match function.kind() {
        Kind::Var(id, _) => name(*id),
        Kind::Next(id, _) => format!("next {}", name(*id)),
        Kind::Local(local) => format!("local {}", local.id),
        Kind::Select(whole, _) => describe(*whole, name),
        Kind::Field(whole, tag, at) => {
            let (field, _) = &whole.ty().constructors()[*tag as usize].fields[*at as usize];
            format!("{}.{field}", describe(*whole, name))
        }
        Kind::Length(whole) => format!("length of {}", describe(*whole, name)),
        Kind::Tag(whole) => format!("tag of {}", describe(*whole, name)),
        Kind::Rate(place) => format!("rate of {}", describe(*place, name)),
        Kind::Now => "now".into(),
        _ => "elapsed".into(),
    }
}
