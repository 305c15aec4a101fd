//! States, the steps between them, and runs.

use polytick_number::Num;

use crate::{Place, Remark, Value};

/// An instant of a run of a [`System`](crate::System).
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct State {
    /// The time since the start of the run.
    pub time: Num,
    /// The value of each variable, constants included.
    pub values: Vec<Value>,
    /// What may come next.
    pub phase: Phase,
}

/// What may follow a state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Phase {
    /// Any step.
    #[default]
    Free,
    /// A time step, since the system demands a positive dwell.
    Dwelling,
    /// The rest of the time step that the state lies inside.
    InsideTick,
}

/// A step, with every choice in it made.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// A discrete step.
    Fire(Firing),
    /// The passing of time.
    Tick(Tick),
}

/// One transition, or several in a rendezvous.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Firing {
    /// The position of the rendezvous, and the values of its binders.
    pub rendezvous: Option<(usize, Vec<Value>)>,
    /// The transitions, in the order of the participants.
    pub moves: Vec<Move>,
    /// The values given to the places that the transitions leave open.
    pub chosen: Vec<(Place, Value)>,
}

/// One component's transition.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Move {
    /// The position of the component.
    pub component: usize,
    /// The index of the member, in a family.
    pub member: Option<Num>,
    /// The position of the transition in the component.
    pub transition: usize,
    /// The values of its parameters.
    pub arguments: Vec<Value>,
}

/// A stretch of time over which every rate that can be chosen stays the same.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tick {
    /// Positive.
    pub duration: Num,
    /// The derivative of each place whose flow leaves a choice.
    pub rates: Vec<(Place, Num)>,
    /// Whether the time step ends here, so that its `tick to` conditions are judged.
    pub ends: bool,
}

/// A step and the state that it leads to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// The step.
    pub action: Action,
    /// The state after it; for a step that fails, the state before it.
    pub state: State,
}

/// A finite run, or an infinite one as a lasso. [`Interpreter::run`](crate::Interpreter::run) makes one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    /// Where it starts.
    pub initial: State,
    /// What happens.
    pub steps: Vec<Step>,
    /// The fault of the last step, if that step is not well defined.
    pub fault: Option<Remark>,
    /// If the run ends inside a time step, ticks that show that the time step can be finished.
    pub completion: Vec<Tick>,
    /// If the run is infinite, how many steps come before those that repeat; all, if a deadlock does.
    pub loop_start: Option<usize>,
}

impl Trace {
    /// The run of no steps.
    pub fn at(initial: State) -> Trace {
        Trace { initial, steps: Vec::new(), fault: None, completion: Vec::new(), loop_start: None }
    }

    /// Where the run ends.
    pub fn last_state(&self) -> &State {
        self.steps.last().map_or(&self.initial, |step| &step.state)
    }

    /// Every state, the initial one first.
    pub fn states(&self) -> impl Iterator<Item = &State> {
        [&self.initial].into_iter().chain(self.steps.iter().map(|step| &step.state))
    }
}
