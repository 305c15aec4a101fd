//! From invariants and a depth of induction to a confirmed proof.
//!
//! The obligations are built from the transition system alone, so a mistake in a search can cost a
//! proof but cannot make one.

use std::sync::atomic::Ordering::Relaxed;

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

/// The lemmas are inductive, and exclude the goal after `depth` steps outside it.
pub(crate) fn conclude(task: &Task, lemmas: Vec<Term>, depth: usize) -> Result<Answer, Stop> {
    let _alone = lock(&task.question.confirming);
    let obligations = obligations(task.machine(), Term::all(lemmas.iter().copied()), depth);
    for (name, conjuncts) in &obligations {
        task.go_on()?;
        if let Err(why) = confirm(task.job, conjuncts) {
            task.go_on()?;
            return Err(Stop::Stuck(format!("a proof was found, but not confirmed that {name}: {why}")));
        }
    }
    task.question.is_closed.store(true, Relaxed);
    Ok(Answer::Never(Proof { lemmas, induction_depth: depth.max(1), obligations }))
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

fn obligations(machine: &Machine, lemmas: Term, depth: usize) -> Vec<(String, Vec<Term>)> {
    let (mut all, onward) = (Vec::new(), machine.onward());
    if !lemmas.is_true() {
        all.push(("the lemmas hold initially".into(), vec![machine.initial, !lemmas]));
        all.push(("every step keeps the lemmas".into(), vec![lemmas, onward, !primed(lemmas)]));
    }
    if depth == 0 {
        all.push(("the lemmas imply the property".into(), vec![lemmas, machine.constraint, machine.goal]));
        return all;
    }
    let mut path = Unrolling::default();
    let steps: Vec<_> = (0..depth).map(|position| path.at(lemmas & onward, position)).collect();
    for length in 0..depth {
        let ends = [path.at(machine.initial, 0), path.at(machine.goal, length)];
        all.push((format!("the property holds after {length} steps"), [&steps[..length], &ends].concat()));
    }
    let end = path.at(lemmas & machine.goal, depth);
    all.push((format!("the property is {depth}-inductive"), [&steps[..], &[end]].concat()));
    all
}
