//! A specification beside the system that it was lowered to, for speaking of one in the other's terms.

use ahash::AHashMap;
use polytick_ir::{Local, Term};

use super::lower::{Open, Representation};
use super::roles::Roles;
use super::spec::{Expr, Module, OpId, SortId};
use super::vocabulary::ListWords;

/// An observational transition system.
#[derive(Debug)]
pub struct Ots {
    /// The sum of the specification's modules, with the [`Ots::vocabulary`] of found lemmas.
    pub module: Module,
    /// Its state sort, initial state, transitions and observers.
    pub roles: Roles,
    pub(super) meanings: Meanings,
    /// By the constructor of the list.
    pub(super) list_words: AHashMap<OpId, ListWords>,
    /// The modules that a passage opens, as a sum.
    pub(super) opened: String,
}

/// A claim about every reachable state, for all values of its other variables.
#[derive(Clone, Debug)]
pub struct Lemma {
    /// What results call it.
    pub name: String,
    /// One of them is the state.
    pub variables: Vec<Expr>,
    /// The claim.
    pub body: Expr,
    /// The predicate that states it, which takes the variables in their order.
    pub declared: Option<OpId>,
}

/// What the parts of the system stand for.
#[derive(Debug)]
pub(super) struct Meanings {
    pub(super) representations: AHashMap<SortId, std::sync::Arc<Representation>>,
    pub(super) opens: Vec<(Open, Term)>,
    pub(super) observers: Vec<(OpId, Term)>,
    /// For each transition of the system.
    pub(super) steps: Vec<Application>,
    pub(super) tick: Option<OpId>,
    pub(super) properties: Vec<Instances>,
}

/// The operator behind a transition.
#[derive(Debug)]
pub(super) struct Application {
    pub(super) op: OpId,
    pub(super) parameters: Vec<Local>,
    /// Those of the operator but the state, and then the value of each input, over the parameters.
    pub(super) arguments: Vec<Term>,
    /// The functions of the state that have no equations, with their other arguments.
    pub(super) inputs: Vec<(OpId, Vec<Term>)>,
}

/// A property before it is quantified.
#[derive(Debug)]
pub(super) struct Instances {
    pub(super) lemma: Lemma,
    pub(super) locals: Vec<Local>,
    /// The value of each variable but the state, over the locals.
    pub(super) arguments: Vec<Option<Term>>,
    pub(super) holds: Term,
}

impl Ots {
    /// The property with this name.
    pub fn property(&self, name: &str) -> Option<Lemma> {
        self.instances(name).map(|instances| instances.lemma.clone())
    }

    pub(super) fn instances(&self, name: &str) -> Option<&Instances> {
        self.meanings.properties.iter().find(|instances| instances.lemma.name == name)
    }

    /// The sorts that an operator takes beside the state.
    pub(super) fn indices(&self, op: OpId) -> Vec<SortId> {
        self.roles.indices(&self.module, op)
    }

    /// An operator on a state and its other arguments.
    pub(super) fn on_state(&self, op: OpId, mut arguments: Vec<Expr>, state: &Expr) -> Expr {
        if let Some(at) = self.module.position_of(op, self.roles.state) {
            arguments.insert(at, state.clone());
        }
        self.module.apply(op, arguments, Default::default())
    }
}
