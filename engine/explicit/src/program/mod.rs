//! An instance as a flat list of guarded rules, with every choice a finite one.

mod discrete;
mod initial;
mod sampling;
mod tick;

use polytick_ir::{Claim, Instance, InstanceError, Local, Num, Place, System, Term, Type, Value, VarId};
use polytick_search::{Budget, Reductions};

use crate::StepSize;
use crate::reduce::{Free, Sorting};

/// The most ways in which one rule can be taken.
const MAX_WAYS: usize = 1 << 22;

#[derive(Clone)]
pub(crate) struct Program<'a> {
    pub(crate) system: &'a System,
    pub(crate) instance: Instance,
    /// The instance's variables, then one for whether a dwell is over, if the system asks for that.
    pub(crate) variables: Vec<Term>,
    pub(crate) initial: Vec<Vec<Value>>,
    pub(crate) rules: Vec<Rule>,
    pub(crate) step: StepSize,
    /// Each variable that can move, in the elapsed time and the choices of the tick rule.
    pub(crate) curves: Vec<(VarId, Term)>,
    /// Only under [`StepSize::Max`].
    pub(crate) events: Option<Events>,
    /// Whether a grid stands in for some infinite choice other than a rate.
    pub(crate) on_grid: bool,
    /// Those that are in force, so that a state may stand for others.
    pub(crate) reductions: Reductions,
    /// The variables whose values the rules choose.
    pub(crate) free: Vec<Free>,
    /// Puts the processes of each successor in order.
    pub(crate) sorting: Option<Sorting>,
    /// How many locals are in use.
    pub(crate) local_count: u32,
}

/// For each value of the choices: where the guard holds, the updates give a successor.
#[derive(Clone)]
pub(crate) struct Rule {
    pub(crate) purpose: Purpose,
    pub(crate) choices: Vec<Choice>,
    /// Excludes `fault` and `outgrows`.
    pub(crate) guard: Term,
    pub(crate) updates: Vec<(VarId, Term)>,
    /// The step would be ill defined.
    pub(crate) fault: Term,
    /// The step would need more room for a sequence.
    pub(crate) outgrows: Term,
}

/// A local that takes the values from 0 below `count`.
#[derive(Clone, Copy)]
pub(crate) struct Choice {
    pub(crate) local: Local,
    pub(crate) count: usize,
}

#[derive(Clone)]
pub(crate) enum Purpose {
    Fire {
        rendezvous: Option<(usize, Vec<Value>)>,
        moves: Vec<MoveIf>,
    },
    Tick {
        rates: Vec<(Place, Term)>,
    },
    /// The guard holds in the states that answer this property. No successor.
    Goal(usize),
    /// The guard is the premise of this property. No successor.
    Premise(usize),
    /// The guard says that a time step changes something. No successor.
    Movement,
    /// The guard holds where an atom of a formula may change during a time step. No successor.
    Crossing,
    /// Where the guard holds, and that of no earlier lead, only these rules give successors. None itself.
    Lead(Vec<usize>),
}

/// A transition that a rule takes where the condition holds.
#[derive(Clone)]
pub(crate) struct MoveIf {
    pub(crate) condition: Term,
    pub(crate) component: usize,
    pub(crate) member: Option<Num>,
    pub(crate) transition: usize,
    pub(crate) arguments: Vec<Term>,
}

/// What decides the length of a maximal time step.
#[derive(Clone)]
pub(crate) struct Events {
    /// The local for the duration in the tick rule.
    pub(crate) duration: Local,
    /// Guards and tick conditions, in the elapsed time and the tick rule's choices.
    pub(crate) conditions: Vec<Term>,
    /// Likewise, that the invariants hold and nothing is urgent.
    pub(crate) may_continue: Term,
}

impl Rule {
    pub(crate) fn watching(purpose: Purpose, guard: Term) -> Rule {
        Rule {
            purpose,
            choices: Vec::new(),
            guard,
            updates: Vec::new(),
            fault: Term::bool(false),
            outgrows: Term::bool(false),
        }
    }

    pub(crate) fn has_successor(&self) -> bool {
        matches!(self.purpose, Purpose::Fire { .. } | Purpose::Tick { .. })
    }

    pub(crate) fn ways(&self) -> usize {
        self.choices.iter().fold(1, |ways, choice| ways.saturating_mul(choice.count))
    }

    /// The values of the choices in one of the [`Rule::ways`].
    pub(crate) fn choose(&self, mut way: usize) -> impl Iterator<Item = usize> {
        self.choices.iter().map(move |choice| {
            let value = way % choice.count;
            way /= choice.count;
            value
        })
    }
}

/// What the parts of a program share while it is built.
struct Builder<'a> {
    instance: &'a Instance,
    budget: &'a Budget,
    /// Whether time has passed since the last discrete step.
    has_dwelt: Option<Term>,
    local_count: u32,
    on_grid: bool,
}

impl Builder<'_> {
    fn fresh_local(&mut self, ty: Type) -> Local {
        self.local_count += 1;
        Local { id: self.local_count - 1, ty }
    }

    fn keep_going(&self) -> Result<(), InstanceError> {
        self.budget.check().map_err(|_| InstanceError::Stopped)
    }
}

impl<'a> Program<'a> {
    /// Whether some step or property could be ill defined. The ranges that rule faults out say
    /// nothing about sequences longer than there is room for.
    pub(crate) fn may_fault(&self) -> bool {
        self.rules.iter().any(|rule| !rule.fault.is_false() || !rule.outgrows.is_false())
    }

    /// `room` is the number of items for sequences with no stated limit.
    pub(crate) fn new(
        system: &'a System,
        step: &StepSize,
        room: usize,
        budget: &Budget,
    ) -> Result<Program<'a>, InstanceError> {
        let instance = Instance::new(system, room, &|| budget.check().is_ok())?;
        let mut variables: Vec<_> = instance.variables.iter().map(|variable| variable.term).collect();
        let has_dwelt =
            instance.positive_dwell.then(|| Term::var(VarId(variables.len() as u32), Type::bool()));
        variables.extend(has_dwelt);
        let mut builder = Builder {
            instance: &instance,
            budget,
            has_dwelt,
            local_count: instance.local_count,
            on_grid: false,
        };
        let initial = builder.initial_states()?;
        let mut rules = builder.discrete_rules()?;
        let on_grid = builder.on_grid;
        let (mut events, mut curves) = (None, Vec::new());
        if instance.timed {
            let timing = builder.time_rules(step, &rules)?;
            rules.extend([timing.tick, timing.movement]);
            (events, curves) = (timing.events, timing.curves);
        }
        if rules.iter().any(|rule| rule.ways() > MAX_WAYS) {
            return Err(InstanceError::unsupported(
                Default::default(),
                format!("a step can be taken in over {MAX_WAYS} ways"),
            ));
        }
        let (mut premises, local_count) = (Vec::new(), builder.local_count);
        for (position, property) in instance.properties.iter().enumerate() {
            let (condition, answer) = match &property.claim {
                Claim::Always { condition, premise } => {
                    premises
                        .extend(premise.map(|premise| Rule::watching(Purpose::Premise(position), premise)));
                    (condition, !condition.term)
                }
                Claim::Reachable(condition) => (condition, condition.term),
                _ => continue,
            };
            let defined = condition.defined();
            rules.push(Rule { fault: !defined, ..Rule::watching(Purpose::Goal(position), defined & answer) });
        }
        rules.append(&mut premises);
        Ok(Program {
            system,
            instance,
            variables,
            initial,
            rules,
            step: step.clone(),
            curves,
            events,
            on_grid,
            reductions: Reductions::default(),
            free: Vec::new(),
            sorting: None,
            local_count,
        })
    }
}
