//! Refutations that do not rest on the search: it logs a proof, and the checker confirms that.

use polytick_checker::{Theory, check};
use polytick_ir::Term;
use polytick_search::Budget;

use crate::{Answer, Doubt, Solver};

/// A refutation that the checker has confirmed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Certified {
    /// The positions of hypotheses that suffice, in order.
    pub used: Vec<usize>,
    /// The strongest reasoning that it needs.
    pub theory: Theory,
}

/// Why there is no confirmed refutation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Uncertified {
    /// The hypotheses have a solution.
    Satisfiable,
    /// The solver could not tell.
    Unknown(Doubt),
    /// The checker found this fault in the solver's proof.
    Rejected(String),
}

/// Refutes the conjunction of the hypotheses, and has the proof checked.
pub fn certify(hypotheses: &[Term], budget: &Budget) -> Result<Certified, Uncertified> {
    let mut solver = Solver::new(budget);
    solver.proof = Some(Vec::new());
    hypotheses.iter().for_each(|hypothesis| solver.assert(*hypothesis));
    match solver.check(&[]) {
        Answer::Sat => Err(Uncertified::Satisfiable),
        Answer::Unknown(doubt) => Err(Uncertified::Unknown(doubt)),
        Answer::Unsat => {
            match check(hypotheses, &solver.proof.unwrap_or_default(), &|| budget.check().is_ok()) {
                Ok(confirmed) => Ok(Certified { used: confirmed.used, theory: confirmed.theory }),
                Err(fault) => Err(match budget.check() {
                    Ok(()) => Uncertified::Rejected(fault),
                    Err(reason) => Uncertified::Unknown(Doubt::Exhausted(reason)),
                }),
            }
        }
    }
}
