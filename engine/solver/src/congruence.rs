//! Functions, by Ackermann's lemmas on demand.
//!
//! Applications are independent variables until a solution gives two of them equal indices and
//! different values. Obligations have few applications, so this costs less than a congruence closure.

use ahash::AHashMap;
use polytick_checker::{Step, boxed, congruence};
use polytick_ir::{Num, Term, Value};

use crate::model::Table;
use crate::solver::Solver;

pub(crate) struct Application {
    pub term: Term,
    pub function: Term,
    pub indices: Vec<Term>,
}

impl Solver {
    pub(crate) fn add_application(&mut self, term: Term, function: Term, indices: Vec<Term>) {
        for factor in indices.iter().flat_map(|index| index.monomials()).flat_map(|(m, _)| m.factors()) {
            self.quantity(boxed(factor));
        }
        self.applications.push(Application { term, function, indices });
    }

    /// The function and indices of an application, and its value unless that is undecided.
    /// `number` gives the values of the variables of the simplex.
    pub(crate) fn entry(
        &self,
        application: &Application,
        number: &dyn Fn(u32) -> Num,
    ) -> Option<((Term, Vec<Num>), Value)> {
        let value = match self.monomials.get(&application.term) {
            Some(x) => Value::Number(number(*x)),
            None => Value::Bool(self.literals.get(&application.term).and_then(|lit| self.sat.value(*lit))?),
        };
        let product =
            |monomial: Term| monomial.factors().map(|f| number(self.monomials[&boxed(f)])).product::<Num>();
        let index =
            |index: &Term| index.monomials().map(|(m, k)| product(m) * k).sum::<Num>() + index.constant();
        Some(((application.function, application.indices.iter().map(index).collect()), value))
    }

    /// The functions of the current solution, unless it breaks new lemmas, which are then added.
    pub(crate) fn enforce_congruence(&mut self, delta: &Num) -> Option<Table> {
        let (mut table, mut clashes) = (AHashMap::new(), Vec::new());
        for application in &self.applications {
            if let Some((key, value)) = self.entry(application, &|x| self.simplex.value(x).at(delta)) {
                let (first, expected) = table.entry(key).or_insert_with(|| (application.term, value.clone()));
                if *expected != value {
                    clashes.push((*first, application.term));
                }
            }
        }
        clashes.retain(|pair| self.congruent.insert(*pair));
        for &(a, b) in &clashes {
            self.backtrack(0);
            self.log(|_| Step::Congruence(a, b));
            self.require(congruence(a, b).expect("they apply one function"));
        }
        clashes.is_empty().then(|| table.into_iter().map(|(key, (_, value))| (key, value)).collect())
    }
}
