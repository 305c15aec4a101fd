//! The state space of a system, with what has been worked out about it so far.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ahash::RandomState;
use dashmap::DashMap;
use polytick_ir::{Claim, Instance, InstanceError, Law, Remark, Span, System, Term, VarId};
use polytick_polyhedra::{Constraint, Relation, interruptible};
use polytick_search::{Budget, Exhausted};

use crate::jumps::Composer;
use crate::linear::Cases;
use crate::liveness::Liveness;
use crate::mode::{Mode, Velocity};
use crate::search::Sorting;
use crate::slots::{Discrete, Slots};

/// The items that a sequence with no stated limit has room for.
pub(crate) const SEQUENCE_ROOM: usize = 8;

/// Why an operation on regions gave no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// The model is in error.
    #[error("{0}")]
    Invalid(Remark),
    /// The model is not a linear hybrid system, or passes a stated limit.
    #[error("{0}")]
    Unsupported(Remark),
    /// The budget ran out.
    #[error("{0}")]
    Exhausted(#[from] Exhausted),
}

impl Failure {
    pub(crate) fn unsupported(message: impl Into<String>) -> Failure {
        Failure::Unsupported(Remark::new(Span::default(), message))
    }

    /// The reason, with its place if it has one.
    pub fn into_remark(self) -> Remark {
        match self {
            Failure::Invalid(remark) | Failure::Unsupported(remark) => remark,
            Failure::Exhausted(exhausted) => Remark::new(Span::default(), exhausted.to_string()),
        }
    }
}

/// A step would make a sequence longer than it has room for.
pub(crate) fn outgrown() -> Failure {
    Failure::unsupported(format!("a sequence may grow past {SEQUENCE_ROOM} items; give it a greatest length"))
}

/// Along runs, or against them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// To successors.
    Forward,
    /// To predecessors.
    Backward,
}

/// Which values regions keep track of.
#[derive(Clone, Debug)]
pub enum Keep {
    /// Every value.
    All,
    /// A real is forgotten wherever it is written before anything reads it, unless a property reads
    /// it or it has one of these names.
    Needed(Vec<String>),
}

/// The constraints on the rates, and the dimensions that are dead.
type VelocityKey = (Vec<Constraint>, Vec<usize>);

/// The states of one instance of a system. It can be shared between threads.
pub struct Space<'a> {
    pub(crate) system: &'a System,
    pub(crate) instance: Instance,
    pub(crate) slots: Slots,
    pub(crate) budget: Budget,
    pub(crate) liveness: Liveness,
    pub(crate) composer: Composer,
    pub(crate) sorting: Option<Sorting>,
    /// Comparisons that read only dimensions, by the truth value that is wanted of them.
    pub(crate) atoms: DashMap<(Term, bool), Cases, RandomState>,
    pub(crate) velocities: DashMap<VelocityKey, Option<Arc<Velocity>>, RandomState>,
    modes: DashMap<Discrete, Arc<Mode>, RandomState>,
    should_stop: Arc<dyn Fn() -> bool + Send + Sync>,
    /// An operation was cut short, so what was cached since may be wrong.
    spoilt: Arc<AtomicBool>,
}

impl<'a> Space<'a> {
    /// The space of a system. Every operation on it gives up once the budget runs out.
    pub fn new(system: &'a System, keep: &Keep, budget: &Budget) -> Result<Space<'a>, Failure> {
        let instance =
            Instance::new(system, SEQUENCE_ROOM, &|| budget.check().is_ok()).map_err(
                |error| match error {
                    InstanceError::Invalid(remark) => Failure::Invalid(remark),
                    InstanceError::Unsupported(remark) => Failure::Unsupported(remark),
                    InstanceError::Stopped => budget.reason_to_stop().into(),
                },
            )?;
        let slots = Slots::new(&instance);
        refuse_unsupported_time(&instance, &slots)?;
        let liveness = match keep {
            Keep::All => Liveness::default(),
            Keep::Needed(names) => {
                let named = names
                    .iter()
                    .map(|name| variable_named(&instance, name))
                    .collect::<Result<Vec<_>, _>>()?;
                let asked = instance.properties.iter().flat_map(|property| {
                    let premise =
                        if let Claim::Always { premise, .. } = property.claim { premise } else { None };
                    property.condition().into_iter().flat_map(|condition| condition.terms()).chain(premise)
                });
                Liveness::new(&instance, &slots, &[named.concat(), Term::variables(asked)].concat())
            }
        };
        let (watched, spoilt) = (budget.clone(), Arc::new(AtomicBool::new(false)));
        let flag = spoilt.clone();
        Ok(Space {
            system,
            composer: Composer::new(&instance, &slots),
            instance,
            slots,
            budget: budget.clone(),
            liveness,
            sorting: None,
            atoms: DashMap::default(),
            velocities: DashMap::default(),
            modes: DashMap::default(),
            should_stop: Arc::new(move || {
                watched.check().inspect_err(|_| flag.store(true, Ordering::SeqCst)).is_err()
            }),
            spoilt,
        })
    }

    /// The instance that terms of this space are written over.
    pub fn instance(&self) -> &Instance {
        &self.instance
    }

    /// The variables of the instance that a name stands for: one scalar, or all parts of a variable.
    pub fn variables_named(&self, name: &str) -> Result<Vec<VarId>, Failure> {
        variable_named(&self.instance, name)
    }

    /// Whether a variable of the instance is a dimension of the polyhedra.
    pub fn is_dimension(&self, variable: VarId) -> bool {
        self.slots.dimension(variable).is_some()
    }

    /// Does work on polyhedra within the budget. No result leaves it once any was cut short.
    pub fn guarded<T>(&self, work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
        let result = interruptible(&self.should_stop, work).filter(|_| !self.spoilt.load(Ordering::SeqCst));
        result.unwrap_or_else(|| Err(self.budget.reason_to_stop().into()))
    }

    pub(crate) fn mode(&self, discrete: &[polytick_ir::Num]) -> Result<Arc<Mode>, Failure> {
        if let Some(known) = self.modes.get(discrete) {
            return Ok(known.clone());
        }
        let mode = Arc::new(Mode::new(self, discrete.into())?);
        Ok(self.modes.entry(mode.discrete.clone()).or_insert(mode).clone())
    }

    /// A constraint as a term over the instance.
    pub(crate) fn term_of(&self, constraint: &Constraint) -> Term {
        let form = constraint.form();
        let polynomial = Term::linear(
            form.constant().clone(),
            form.terms().iter().map(|(d, k)| (self.slots.dimensions[*d], k.clone())),
        );
        let relation = match constraint.relation() {
            Relation::Equal => polytick_ir::Relation::Equal,
            Relation::AtMost => polytick_ir::Relation::AtMost,
            Relation::Below => polytick_ir::Relation::Below,
        };
        Term::compare(relation, polynomial)
    }
}

/// The variable of this name, or all its parts.
pub fn variable_named(instance: &Instance, name: &str) -> Result<Vec<VarId>, Failure> {
    let is_part = |own: &str| {
        own.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with(['[', '.']))
    };
    let found: Vec<_> =
        instance.declared().filter(|(_, variable)| is_part(&variable.name)).map(|(id, _)| id).collect();
    let unknown = || {
        polytick_ir::unknown_name(
            "variable",
            name,
            instance.variables.iter().map(|variable| variable.name.as_str()),
        )
    };
    if found.is_empty() { Err(Failure::Invalid(Remark::new(Span::default(), unknown()))) } else { Ok(found) }
}

/// Names a flow that regions cannot follow before any search starts, whether or not it is reached.
fn refuse_unsupported_time(instance: &Instance, slots: &Slots) -> Result<(), Failure> {
    if instance.judges_duration() {
        let message = "regions cannot follow a condition on the length of a time step";
        return Err(Failure::Unsupported(Remark::new(Default::default(), message)));
    }
    for flow in instance.all_dynamics().flat_map(|(_, dynamics)| &dynamics.flows) {
        let Law::Rate { place, low, high } = &flow.law else { continue };
        if let Some(read) =
            Term::variables([low.term, high.term]).into_iter().find(|read| slots.dimension(*read).is_some())
        {
            let (moving, read) = (instance.show(*place), &instance.variable(read).name);
            let message = format!(
                "the flow of `{moving}` depends on `{read}`; regions need rates that only the discrete state bounds"
            );
            return Err(Failure::Unsupported(Remark::new(flow.span, message)));
        }
    }
    Ok(())
}
