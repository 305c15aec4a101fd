//! From invariants and a depth of induction to a confirmed proof.
//!
//! The obligations are built from the transition system alone, so a mistake in a search can cost a
//! proof but cannot make one.

use polytick_ir::Term;
use polytick_solver::{self as solver, Uncertified, certify};

use crate::machine::{Machine, primed};
use crate::task::{Stop, Task, explain};
use crate::turns::lock;
use crate::unroll::Unrolling;
use crate::{Answer, Job};

/// Why no run answers a property.
#[derive(Clone, Debug)]
pub struct Proof {
    /// Conditions on the variables of [`Decision::instance`](crate::Decision::instance). Together
    /// with the property and the declared ranges and invariants, they are k-inductive.
    pub lemmas: Vec<Term>,
    /// That k, which is at least 1.
    pub induction_depth: usize,
    /// Named conjunctions, each confirmed to be unsatisfiable.
    pub obligations: Vec<(String, Vec<Term>)>,
}

/// The invariants are inductive. Given them, the lemmas and the property hold after `depth` steps
/// from states in which they do.
pub(crate) fn conclude(
    task: &Task,
    invariants: Vec<Term>,
    lemmas: Vec<Term>,
    depth: usize,
) -> Result<Answer, Stop> {
    let _alone = lock(&task.question.confirming);
    let [inductive, supporting] = [&invariants, &lemmas].map(|all| Term::all(all.iter().copied()));
    let obligations = obligations(task.machine(), inductive, supporting, depth);
    for (name, conjuncts) in &obligations {
        task.go_on()?;
        if let Err(why) = confirm(task.job, conjuncts) {
            task.go_on()?;
            return Err(Stop::Stuck(format!("a proof was found, but not confirmed that {name}: {why}")));
        }
    }
    task.question.is_closed.store(true, std::sync::atomic::Ordering::Relaxed);
    Ok(Answer::Never(Proof {
        lemmas: [invariants, lemmas].concat(),
        induction_depth: depth.max(1),
        obligations,
    }))
}

fn confirm(job: &Job, conjuncts: &[Term]) -> Result<(), String> {
    let answer = match job.external {
        Some(external) => external.refute(conjuncts, job.budget)?,
        None => match certify(conjuncts, job.budget) {
            Ok(_) => solver::Answer::Unsat,
            Err(Uncertified::Satisfiable) => solver::Answer::Sat,
            Err(Uncertified::Unknown(doubt)) => solver::Answer::Unknown(doubt),
            Err(Uncertified::Rejected(fault)) => return Err(fault),
        },
    };
    match answer {
        solver::Answer::Unsat => Ok(()),
        solver::Answer::Sat => Err("it has a counterexample".into()),
        solver::Answer::Unknown(doubt) => Err(explain(doubt)),
    }
}

fn obligations(machine: &Machine, invariants: Term, lemmas: Term, depth: usize) -> Vec<(String, Vec<Term>)> {
    let (mut all, onward, bad) = (Vec::new(), machine.onward(), machine.goal | !lemmas);
    if !invariants.is_true() {
        all.push(("the invariants hold initially".into(), vec![machine.initial, !invariants]));
        all.push(("every step keeps the invariants".into(), vec![invariants, onward, !primed(invariants)]));
    }
    if depth == 0 {
        all.push(("the invariants imply the property".into(), vec![invariants, machine.constraint, bad]));
        return all;
    }
    let mut path = Unrolling::default();
    let steps: Vec<_> = (0..depth).map(|position| path.at(invariants & lemmas & onward, position)).collect();
    for length in 0..depth {
        let ends = [path.at(machine.initial, 0), path.at(bad, length)];
        all.push((
            format!("the property and lemmas hold after {length} steps"),
            [&steps[..length], &ends].concat(),
        ));
    }
    let end = path.at(invariants & bad, depth);
    all.push((format!("the property and lemmas are {depth}-inductive"), [&steps[..], &[end]].concat()));
    all
}
