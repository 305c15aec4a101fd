//! The clauses of each step, and the verdict on a whole proof.

use ahash::AHashMap;
use polytick_ir::{Kind, Relation, Term};

use crate::arithmetic::refute;
use crate::clauses::{Clauses, Literal};
use crate::proof::{Step, Theory, cases, congruence, meaning, with_boxes};

/// What a confirmed refutation rests on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Confirmed {
    /// The positions of hypotheses that suffice, in order.
    pub used: Vec<usize>,
    /// The strongest reasoning among the steps that it needs.
    pub theory: Theory,
}

/// Confirms that the steps refute the conjunction of the hypotheses, or says which one is at fault.
/// `may_go_on` is asked now and then, and the check fails once it says no.
pub fn check(hypotheses: &[Term], proof: &[Step], may_go_on: &dyn Fn() -> bool) -> Result<Confirmed, String> {
    let mut checker = Checker::default();
    checker.suppose(Term::bool(true));
    let supposed: Vec<_> = hypotheses.iter().map(|hypothesis| checker.suppose(*hypothesis)).collect();
    for (at, step) in proof.iter().enumerate() {
        if checker.clauses.refutation.is_some() {
            break;
        }
        if at % 64 == 63 && !may_go_on() {
            return Err("the check was stopped".into());
        }
        checker.take(step).map_err(|fault| format!("step {}: {fault}", at + 1))?;
    }
    let is_needed =
        checker.clauses.ancestors(checker.clauses.refutation.ok_or("the steps reach no contradiction")?);
    let theories = checker.lemmas.iter().filter(|(id, _)| is_needed[*id]).map(|(_, theory)| *theory);
    Ok(Confirmed {
        used: (0..hypotheses.len()).filter(|at| is_needed[supposed[*at]]).collect(),
        theory: theories.max().unwrap_or(Theory::Propositional),
    })
}

#[derive(Default)]
struct Checker {
    clauses: Clauses,
    literals: AHashMap<Term, Literal>,
    /// The numbers of the arithmetic clauses.
    lemmas: Vec<(usize, Theory)>,
}

impl Checker {
    /// A term and its negation share a variable.
    fn literal(&mut self, term: Term) -> Literal {
        if let Some(known) = self.literals.get(&term) {
            return *known;
        }
        let literal = self.clauses.add_variable();
        self.literals.extend([(term, literal), (!term, literal ^ 1)]);
        literal
    }

    fn suppose(&mut self, formula: Term) -> usize {
        let literal = self.literal(formula);
        self.clauses.add(vec![literal], Vec::new())
    }

    fn take(&mut self, step: &Step) -> Result<(), &'static str> {
        let misfit = "the rule does not apply to the term";
        match step {
            Step::Define(term) => match term.kind() {
                Kind::And(parts) => self.junction(*term, parts, 0),
                Kind::Or(parts) => self.junction(*term, parts, 1),
                Kind::Ite(condition, a, b) if a.ty().is_bool() => self.choice(*term, [*condition, *a, *b]),
                Kind::Equal(a, b) if a.ty().is_bool() => self.choice(*term, [*a, *b, !*b]),
                Kind::Compare(Relation::Equal, polynomial) => {
                    let halves =
                        [*polynomial, -*polynomial].map(|half| Term::compare(Relation::AtMost, half));
                    self.junction(*term, &halves, 0);
                }
                _ => return Err(misfit),
            },
            Step::Cases(term, choice) => self.choice(*term, cases(*term, *choice).ok_or(misfit)?),
            Step::Boxes(term) => self.junction(*term, &[with_boxes(*term).ok_or(misfit)?], 0),
            Step::Meaning(term) => _ = self.suppose(meaning(*term).ok_or(misfit)?),
            Step::Congruence(a, b) => _ = self.suppose(congruence(*a, *b).ok_or(misfit)?),
            Step::Arithmetic(combination) => {
                let theory = refute(combination)?;
                let clause = combination.premises.iter().map(|premise| self.literal(*premise) ^ 1).collect();
                self.lemmas.push((self.clauses.add(clause, Vec::new()), theory));
            }
            Step::Follows(clause) => {
                let clause = clause.iter().map(|term| self.literal(*term)).collect();
                if !self.clauses.derive(clause) {
                    return Err("the clause does not follow by unit propagation");
                }
            }
        }
        Ok(())
    }

    /// A conjunction if `flip` is 0. If it is 1, all is negated, which makes a disjunction.
    fn junction(&mut self, term: Term, parts: &[Term], flip: usize) {
        let whole = self.literal(term) ^ flip;
        let mut converse = vec![whole];
        for part in parts {
            let part = self.literal(*part) ^ flip;
            self.clauses.add(vec![whole ^ 1, part], Vec::new());
            converse.push(part ^ 1);
        }
        self.clauses.add(converse, Vec::new());
    }

    fn choice(&mut self, term: Term, operands: [Term; 3]) {
        let (whole, [condition, a, b]) = (self.literal(term), operands.map(|operand| self.literal(operand)));
        for (otherwise, branch) in [(condition ^ 1, a), (condition, b)] {
            self.clauses.add(vec![otherwise, whole ^ 1, branch], Vec::new());
            self.clauses.add(vec![otherwise, whole, branch ^ 1], Vec::new());
        }
    }
}
