//! Answers, against z3 and against fresh solvers.

use std::io::{Seek, Write};
use std::process::Command;
use std::time::{Duration, Instant};

use polytick_ir::{Term, Type, VarId};
use polytick_search::Exhausted;
use polytick_solver::{Answer, Doubt, External, Solver, Theory, Uncertified, certify, script};

use crate::formulas::{Formulas, LINEAR, Logic};
use crate::{BUDGET, decide, integer, real};

/// One answer for each problem, from one process.
fn z3(problems: &[Vec<Term>]) -> Vec<String> {
    let mut file = tempfile::tempfile().unwrap();
    for problem in problems {
        let hypotheses: Vec<_> = problem.iter().map(|term| ("a\nhypothesis".to_owned(), *term)).collect();
        let script = script(&hypotheses, &|_| "a|clash".into()).replace("(set-logic ALL)", "");
        writeln!(file, "(push)\n{script}(pop)").unwrap();
    }
    file.rewind().unwrap();
    let output =
        Command::new("z3").args(["-in", "-t:200", "-T:60"]).stdin(file).output().expect("the tests need z3");
    let answers: Vec<_> = String::from_utf8(output.stdout).unwrap().lines().map(String::from).collect();
    assert_eq!(answers.len(), problems.len(), "{answers:?}");
    answers
}

fn agrees_with_z3(logic: Logic, most_unknown: usize) {
    let problems: Vec<_> = (0..300).map(|seed| Formulas::new(logic, seed).several(6..24)).collect();
    let (mut counts, mut undecided) = ([0; 3], 0);
    for (problem, theirs) in problems.iter().zip(z3(&problems)) {
        let (at, opposite) = match decide(problem) {
            Answer::Sat => (0, "unsat"),
            Answer::Unsat => (1, "sat"),
            Answer::Unknown(_) => (2, ""),
        };
        assert_ne!(theirs, opposite, "{problem:?}");
        counts[at] += 1;
        undecided += usize::from(theirs == "unknown");
    }
    assert!(undecided < problems.len() / 4, "z3 left {undecided} open");
    assert!(counts[0] > 20 && counts[1] > 20 && counts[2] <= most_unknown, "{counts:?}");
}

#[test]
fn reals() {
    agrees_with_z3(Logic::Reals, 0);
}

#[test]
fn integers() {
    agrees_with_z3(Logic::Integers, 0);
}

#[test]
fn reals_with_integers() {
    agrees_with_z3(Logic::Mixed, 3);
}

#[test]
fn functions() {
    agrees_with_z3(Logic::Functions, 3);
}

/// z3 can overrun its own limits on products, so each is put to a process that has our deadline.
#[test]
fn products() {
    let (mut solved, mut refuted) = (0, 0);
    for problem in (0..200).map(|seed| Formulas::new(Logic::Products, seed).several(3..12)) {
        let answer = decide(&problem);
        if answer == Answer::Unsat {
            let theirs = External::new("z3").refute(&problem, &BUDGET.within(Duration::from_millis(300)));
            assert_ne!(theirs.unwrap(), Answer::Sat, "{problem:?}");
            refuted += 1;
        }
        solved += usize::from(answer == Answer::Sat);
    }
    assert!(solved > 90 && refuted > 30, "{solved} {refuted}");
}

#[test]
fn incremental_calls_agree_with_fresh_ones() {
    for (logic, seed) in LINEAR.into_iter().flat_map(|logic| (0..15).map(move |seed| (logic, seed))) {
        let (mut formulas, mut solver, mut asserted) =
            (Formulas::new(logic, seed), Solver::new(&BUDGET), Vec::new());
        for round in 0..30 {
            if round % 4 == 0 {
                asserted.push(formulas.formula(2));
                solver.assert(asserted[asserted.len() - 1]);
            }
            let (assumptions, clause) = (formulas.several(0..9), formulas.several(0..3));
            let (answer, extra) = match round % 2 {
                0 => (solver.check(&assumptions), Term::bool(true)),
                _ => (solver.check_with_clause(&assumptions, &clause), Term::any(clause)),
            };
            let whole = |assumptions: &[Term]| [&asserted[..], assumptions, &[extra]].concat();
            match answer {
                Answer::Sat => {
                    assert!(solver.model().holds(Term::all(whole(&assumptions))), "{logic:?} {seed}")
                }
                Answer::Unsat => {
                    assert!(solver.core().iter().all(|term| assumptions.contains(term)));
                    assert_ne!(decide(&whole(&solver.core())), Answer::Sat, "{logic:?} {seed}");
                }
                Answer::Unknown(doubt) => assert_eq!(doubt, Doubt::Integers),
            }
        }
    }
}

/// More pigeons than holes, which takes many conflicts to refute.
fn pigeons(holes: u32) -> Vec<Term> {
    let sits = |pigeon, hole| Term::var(VarId(pigeon * holes + hole), Type::bool());
    let mut rules: Vec<_> =
        (0..=holes).map(|pigeon| Term::any((0..holes).map(|hole| sits(pigeon, hole)))).collect();
    for (a, b) in (0..=holes).flat_map(|a| (0..a).map(move |b| (a, b))) {
        rules.extend((0..holes).map(|hole| !(sits(a, hole) & sits(b, hole))));
    }
    rules
}

#[test]
fn a_long_proof_is_confirmed() {
    assert_eq!(certify(&pigeons(8), &BUDGET).unwrap().theory, Theory::Propositional);
}

#[test]
fn limits_end_a_call_and_leave_the_solver_usable() {
    let mut solver = Solver::new(&BUDGET);
    solver.set_conflict_limit(Some(5));
    assert_eq!(solver.check(&pigeons(6)), Answer::Unknown(Doubt::Limit));
    solver.set_conflict_limit(None);
    assert_eq!(std::thread::spawn(move || solver.check(&pigeons(6))).join().unwrap(), Answer::Unsat);
    let late = Doubt::Exhausted(Exhausted::Time);
    assert_eq!(
        certify(&pigeons(14), &BUDGET.within(Duration::from_millis(20))),
        Err(Uncertified::Unknown(late))
    );
}

#[test]
fn many_temporary_clauses_leave_nothing_behind() {
    let (mut solver, x) = (Solver::new(&BUDGET), integer(0));
    for round in 0..2500 {
        let [a, b, c] = [0, 1, 2].map(|step| x.equals(Term::int(round % 7 + step)));
        assert_eq!(solver.check_with_clause(&[!a], &[a, b]), Answer::Sat);
        assert!(solver.model().holds(b));
        assert_eq!(solver.check_with_clause(&[c], &[a, b]), Answer::Unsat);
    }
}

#[test]
fn parity_is_refuted_without_bounds() {
    let [x, y, z] = [0, 1, 2].map(integer);
    assert_eq!(decide(&[x.equals(y + y), x.equals(z + z + Term::int(1))]), Answer::Unsat);
}

#[test]
fn a_long_sum_of_choices_is_not_split_into_cases() {
    let flags: Vec<_> = (0..40).map(|id| Term::var(VarId(id), Type::bool())).collect();
    let count: Term = flags.iter().map(|flag| Term::ite(*flag, Term::int(1), Term::int(0))).sum();
    assert_eq!(decide(&[count.equals(Term::int(39))]), Answer::Sat);
    assert_eq!(decide(&[count.ge(Term::int(39)), !flags[3], !flags[5]]), Answer::Unsat);
}

#[test]
fn a_term_outside_the_language_is_never_satisfied() {
    let array = Term::var(VarId(0), Type::array(Type::int(), Type::int()));
    let stored = array.store(integer(1), Term::int(1)).select(integer(1));
    assert_eq!(decide(&[stored.equals(Term::int(2))]), Answer::Unknown(Doubt::Limit));
    assert!(External::new("z3").refute(&[stored.equals(Term::int(2))], &BUDGET).is_err());
}

#[test]
fn an_outside_solver_answers_or_is_stopped() {
    let (z3, x) = (External::new("z3"), real(0));
    assert_eq!(z3.refute(&[(x * x).lt(Term::int(0))], &BUDGET), Ok(Answer::Unsat));
    assert_eq!(z3.refute(&[(x * x).equals(Term::int(2))], &BUDGET), Ok(Answer::Sat));
    let started = Instant::now();
    let answer = z3.refute(&pigeons(14), &BUDGET.within(Duration::from_millis(100)));
    assert_eq!(answer, Ok(Answer::Unknown(Doubt::Exhausted(Exhausted::Time))));
    assert!(started.elapsed() < Duration::from_secs(5));
    assert!(External::new("no-such-solver").refute(&[], &BUDGET).unwrap_err().contains("no-such-solver"));
}
