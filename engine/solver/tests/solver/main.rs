//! The solver against z3, against itself, and on the arithmetic of braking.

mod formulas;
mod oracle;
mod polynomials;
mod projection;

use std::sync::LazyLock;

use polytick_ir::{Term, Type, VarId};
use polytick_search::Budget;
use polytick_solver::{Answer, Solver, certify};

static BUDGET: LazyLock<Budget> = LazyLock::new(Budget::default);

fn real(id: u32) -> Term {
    Term::var(VarId(id), Type::real())
}

fn integer(id: u32) -> Term {
    Term::var(VarId(id), Type::int())
}

/// The answer of a fresh solver, whose model is evaluated and whose refutation is certified.
fn decide(hypotheses: &[Term]) -> Answer {
    let mut solver = Solver::new(&BUDGET);
    hypotheses.iter().for_each(|hypothesis| solver.assert(*hypothesis));
    let answer = solver.check(&[]);
    match answer {
        Answer::Sat => {
            let model = solver.model();
            assert!(hypotheses.iter().all(|hypothesis| model.holds(*hypothesis)), "{hypotheses:?}");
        }
        Answer::Unsat => {
            let certified =
                certify(hypotheses, &BUDGET).unwrap_or_else(|fault| panic!("{fault:?}: {hypotheses:?}"));
            let used: Vec<_> = certified.used.iter().map(|at| hypotheses[*at]).collect();
            assert_ne!(Solver::new(&BUDGET).check(&used), Answer::Sat, "{hypotheses:?}");
        }
        Answer::Unknown(_) => {}
    }
    answer
}
