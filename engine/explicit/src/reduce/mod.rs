//! Reductions that rewrite the rules, so that each successor is one chosen state of its class.
//!
//! The states of a class take the same actions into the same classes, and agree on every property. So a path
//! of the reduced rules gives actions that the interpreter can take from the real initial state.

mod collapse;
mod forget;
mod lump;
mod order;
mod progress;
mod reason;
mod symmetry;

use polytick_ir::{Claim, Term, VarId};
use polytick_search::{Reduction, Reductions};

pub(crate) use collapse::Free;
pub(crate) use symmetry::{Sorting, SortingSpace};

use crate::program::{Program, Purpose, Rule};
use crate::{Job, StepSize};

impl Program<'_> {
    /// The program with those of the job's reductions that apply.
    pub(crate) fn reduced(mut self, job: &Job) -> Self {
        let allowed = job.reductions;
        let is_ageless = job.before.is_some() && self.instance.timed && self.instance.now.is_none();
        self.reductions = Reductions::default()
            .with(Reduction::TimeDominance, is_ageless && allowed.has(Reduction::TimeDominance));
        if !self.can_be_rewritten(job) {
            return self;
        }
        self.rules.iter_mut().for_each(|rule| rule.updates.sort_by_key(|(id, _)| *id));
        let lumped = self.lump(allowed, job.budget);
        let symmetry = if allowed.has(Reduction::Symmetry) {
            self.find_symmetry(job.budget)
        } else {
            Default::default()
        };
        if allowed.has(Reduction::DeadVariables) {
            self.forget_dead_variables(&symmetry, job.budget);
        }
        // The steps that it hides would make a trace of an untimed model longer than it need be.
        if allowed.has(Reduction::ZeroTime) && self.instance.timed {
            self.collapse(job.budget);
        }
        self.sort_states(symmetry, &lumped);
        self
    }

    fn can_be_rewritten(&self, job: &Job) -> bool {
        let mut transitions = self.system.components.iter().flat_map(|component| &component.transitions);
        let mut claims = self.system.properties.iter().map(|property| &property.claim);
        // A maximal step ends wherever any guard changes. The interpreter judges a lock in dense time, which can
        // tell more states apart than samples do.
        let needs_all_values = self.instance.timed
            && (job.step == StepSize::Max
                || claims.any(|it| matches!(it, Claim::DeadlockFree | Claim::TimelockFree)));
        // A trace takes freely chosen values from the state after the step.
        !needs_all_values && transitions.all(|one| one.chosen.is_empty()) && !self.initial.is_empty()
    }

    /// The value of a variable in the first initial state, which so stands for its own class.
    fn blank(&self, id: VarId) -> Term {
        self.initial[0][id.index()].to_term(self.variables[id.index()].ty())
    }

    fn note(&mut self, reduction: Reduction) {
        self.reductions = self.reductions.with(reduction, true);
    }
}

/// The values of a Boolean or of a short range of integers, in order.
fn few_values(variable: Term) -> Option<Vec<Term>> {
    const MOST_VALUES: i64 = 64;
    if variable.ty().is_bool() {
        return Some([false, true].map(Term::bool).to_vec());
    }
    let [low, high] = <[_; 2]>::from(variable.ty().bounds()).map(|end| end?.as_number()?.to_i64());
    (variable.ty().is_integer() && high?.checked_sub(low?)? < MOST_VALUES)
        .then_some(low?..=high?)
        .map(|all| all.map(Term::int).collect())
}

impl Rule {
    /// What decides whether it applies, and how.
    fn conditions(&self) -> [Term; 3] {
        [self.guard, self.fault, self.outgrows]
    }

    fn terms(&mut self) -> Vec<Term> {
        let mut terms: Vec<_> = self.labels().into_iter().map(|term| *term).collect();
        terms.extend(self.updates.iter().map(|(_, value)| *value).chain(self.conditions()));
        terms
    }

    /// The terms that say which action it is.
    fn labels(&mut self) -> Vec<&mut Term> {
        match &mut self.purpose {
            Purpose::Fire { moves, .. } => moves
                .iter_mut()
                .flat_map(|one| one.arguments.iter_mut().chain([&mut one.condition]))
                .collect(),
            Purpose::Tick { rates } => rates.iter_mut().map(|(_, rate)| rate).collect(),
            _ => Vec::new(),
        }
    }

    fn update_of(&self, id: VarId) -> Option<Term> {
        self.updates.binary_search_by_key(&id, |(written, _)| *written).ok().map(|at| self.updates[at].1)
    }

    fn set_update(&mut self, id: VarId, value: Term) {
        self.updates.retain(|(written, _)| *written != id);
        if value.as_var() != Some(id) {
            self.updates.insert(self.updates.partition_point(|(written, _)| *written < id), (id, value));
        }
    }
}
