//! A model as every front end delivers it: families symbolic, components uncomposed.

use polytick_number::Num;

use crate::{Checked, Leaves, Local, Lockstep, Property, Sources, Span, Term, Type, VarId};

/// A system of concurrent components over shared variables.
#[derive(Clone, Debug, Default)]
pub struct System {
    /// What the model calls itself.
    pub name: String,
    /// The texts that the spans point into.
    pub sources: Sources,
    /// Constants and state. The type and the initial value of each read only earlier ones.
    pub variables: Vec<Variable>,
    /// What is given about the constants that have no value.
    pub assumptions: Vec<Checked>,
    /// What initial states satisfy besides the initial values and the invariants.
    pub initial: Vec<Checked>,
    /// The time of the initial states.
    pub start_time: Num,
    /// The processes, process families and automata.
    pub components: Vec<Component>,
    /// The names that labelled transitions and [`Participant`]s refer to by position.
    pub labels: Vec<String>,
    /// The ways in which labelled transitions are taken together.
    pub rendezvous: Vec<Rendezvous>,
    /// Whether time must pass before each discrete step.
    pub positive_dwell: bool,
    /// Set if the components are automata that all take part in every step.
    pub lockstep: Option<Lockstep>,
    /// The questions, in source order.
    pub properties: Vec<Property>,
    /// How many locals [`System::fresh_local`] has given out.
    pub local_count: u32,
}

/// A constant or an observer.
#[derive(Clone, Debug)]
pub struct Variable {
    /// The name, without that of its owner.
    pub name: String,
    /// The process that it belongs to. The variable of a family is an array over the members.
    pub owner: Option<Owner>,
    /// A value outside the bounds of this type violates `well_defined`.
    pub ty: Type,
    /// How it may change.
    pub role: Role,
    /// Without one, a constant is a symbolic parameter, and a variable starts arbitrary.
    pub initial: Option<Checked>,
    /// The declaration.
    pub span: Span,
}

/// The process that a variable belongs to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Owner {
    /// Shown as `Gate.x`.
    Process(String),
    /// Shown as `Car[0].x`.
    Family(String),
}

/// How a variable may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Never.
    Constant,
    /// By updates, and by the [`Law::Rate`] or [`Law::Evolution`] that names it, if one does.
    State,
    /// By updates, and at any rate that the [`Law::Constraint`]s in force allow. It is a real.
    Analog,
}

/// A process, a family of processes, or an automaton.
#[derive(Clone, Debug, Default)]
pub struct Component {
    /// Empty for the part of a model that is outside all processes.
    pub name: String,
    /// The index of a family, which has one member for each value. All its terms may read it.
    pub member: Option<Local>,
    /// The control graph of an automaton. A family has none, and keeps its mode in a variable.
    pub automaton: Option<Automaton>,
    /// What governs time in every location.
    pub dynamics: Dynamics,
    /// The discrete steps.
    pub transitions: Vec<Transition>,
}

/// The locations of a component.
#[derive(Clone, Debug)]
pub struct Automaton {
    /// The enum variable that holds the current location. Only `source` and `target` change it.
    pub variable: VarId,
    /// What else governs time in each location, by the values of that enum.
    pub locations: Vec<Dynamics>,
}

/// What governs the passing of time. Every clause is evaluated, whatever the others give.
#[derive(Clone, Debug, Default)]
pub struct Dynamics {
    /// Hold at every instant: time cannot pass through a state that breaks one, and no transition
    /// can land in one.
    pub invariants: Vec<Checked>,
    /// How variables move.
    pub flows: Vec<Flow>,
    /// Time cannot pass beyond an instant at which one of these holds.
    pub urgency: Vec<Checked>,
    /// Hold at the start of a time step. One that reads [`Term::elapsed`] finds the length of the
    /// whole step there, and a step that it judges has no states inside.
    pub tick_from: Vec<Checked>,
    /// Hold at the end of a time step.
    pub tick_to: Vec<Checked>,
}

/// A law of motion.
#[derive(Clone, Debug)]
pub struct Flow {
    /// The law is in force for each value of these.
    pub binders: Vec<Local>,
    /// The law.
    pub law: Law,
    /// The declaration.
    pub span: Span,
}

/// How variables move while time passes. A place that a law names is a real, and its position in
/// its variable does not depend on the state.
#[derive(Clone, Debug)]
pub enum Law {
    /// The derivative of a place lies between two terms, which are the same term for an equation.
    /// An equation may read other moving places, in a chain without a cycle.
    Rate {
        /// What moves.
        place: Term,
        /// The least derivative.
        low: Checked,
        /// The greatest derivative.
        high: Checked,
    },
    /// The value of a place is a polynomial in [`Term::elapsed`] over the state at the start of the
    /// time step.
    Evolution {
        /// What moves.
        place: Term,
        /// Where it is.
        value: Checked,
    },
    /// A constraint on the [`Term::rate`]s of [`Role::Analog`] variables.
    Constraint(Term),
}

/// A discrete step of one component.
#[derive(Clone, Debug)]
pub struct Transition {
    /// What traces call it. Several transitions of an automaton may share a name.
    pub name: String,
    /// Chosen freely within their types, subject to the guard.
    pub parameters: Vec<Local>,
    /// The locations that it leaves and enters, in an automaton.
    pub edge: Option<(u32, u32)>,
    /// With a label, the transition is only ever taken in a [`Rendezvous`].
    pub label: Option<usize>,
    /// When it may be taken.
    pub guard: Checked,
    /// Simultaneous. Two that give one place different values violate `well_defined`.
    pub updates: Vec<Update>,
    /// Places that take any value of their type that the relation allows.
    pub chosen: Vec<Checked>,
    /// Holds between the state before and the state after, which it reads with [`Term::next`].
    pub relation: Checked,
    /// What infinite runs owe it.
    pub fairness: Fairness,
    /// Whether the controller of a game chooses it, and not the environment.
    pub is_controllable: bool,
    /// Whether the front end added it, so that nobody need be told if it never fires.
    pub is_implied: bool,
    /// The declaration.
    pub span: Span,
}

/// `place := value`, both read in the state before the step.
#[derive(Clone, Debug)]
pub struct Update {
    /// The write happens only where this holds. The checks of the place and the value always count.
    pub when: Term,
    /// A variable, or an item or a record's field of a place.
    pub place: Checked,
    /// What it becomes.
    pub value: Checked,
    /// The assignment.
    pub span: Span,
}

/// What an infinite run owes a transition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fairness {
    /// Nothing.
    #[default]
    None,
    /// It is taken if it stays enabled.
    Weak,
    /// It is taken if it is enabled again and again.
    Strong,
}

/// One way for components to step together. Their guards all read the state before.
#[derive(Clone, Debug)]
pub struct Rendezvous {
    /// What traces call it.
    pub name: String,
    /// There is one such step for each value of these, whose bounds read only constants.
    pub binders: Vec<Local>,
    /// Who takes part; no member twice.
    pub participants: Vec<Participant>,
    /// The declaration.
    pub span: Span,
}

/// A component's part in a [`Rendezvous`].
#[derive(Clone, Debug)]
pub struct Participant {
    /// The position of the component.
    pub component: usize,
    /// Which member of a family, by constants and the binders; without one, each member.
    pub member: Option<Term>,
    /// It takes one of its transitions with this label.
    pub label: usize,
    /// The values of that transition's first parameters, by constants and the binders.
    pub arguments: Vec<Term>,
    /// A weak participant joins if one of its guards holds, and is left out otherwise. Its
    /// transitions have no parameters beyond the arguments.
    pub weak: bool,
}

impl System {
    /// Declares a variable, and gives its value as a term.
    pub fn declare(&mut self, variable: Variable) -> Term {
        self.variables.push(variable);
        self.term(VarId(self.variables.len() as u32 - 1))
    }

    /// The declaration of a variable.
    pub fn variable(&self, id: VarId) -> &Variable {
        &self.variables[id.index()]
    }

    /// The value of a variable.
    pub fn term(&self, id: VarId) -> Term {
        Term::var(id, self.variable(id).ty)
    }

    /// Every variable with its id.
    pub fn declared(&self) -> impl Iterator<Item = (VarId, &Variable)> {
        (0..).map(VarId).zip(&self.variables)
    }

    /// A local that differs from all others of this system.
    pub fn fresh_local(&mut self, ty: Type) -> Local {
        self.local_count += 1;
        Local { id: self.local_count - 1, ty }
    }

    /// Whether anything reads the time since the start of the run.
    pub fn reads_now(&self) -> bool {
        let initial = self.variables.iter().flat_map(|variable| &variable.initial).chain(&self.initial);
        let asked = self.properties.iter().flat_map(Property::atoms);
        let mut terms = initial
            .chain(asked)
            .flat_map(Checked::terms)
            .chain(self.components.iter().flat_map(Component::terms));
        terms.any(|term| term.mentions(Leaves::NOW))
    }

    /// Whether time can matter. An untimed system has no tick.
    pub fn is_timed(&self) -> bool {
        let governs_time = |dynamics: &Dynamics| {
            !(dynamics.flows.is_empty() && dynamics.tick_from.is_empty() && dynamics.tick_to.is_empty())
        };
        self.components.iter().flat_map(Component::all_dynamics).any(governs_time)
            || self.variables.iter().any(|variable| variable.role == Role::Analog)
            || self.positive_dwell
            || self.reads_now()
    }
}

impl Variable {
    /// A variable outside all processes.
    pub fn new(name: impl Into<String>, ty: Type, role: Role, initial: Option<Term>) -> Variable {
        let initial = initial.map(Checked::from);
        Variable { name: name.into(), owner: None, ty, role, initial, span: Span::default() }
    }

    /// The name with that of its owner, as in `Gate.x` and, for a whole family, `Car.x`.
    pub fn full_name(&self) -> String {
        match &self.owner {
            Some(Owner::Process(owner) | Owner::Family(owner)) => format!("{owner}.{}", self.name),
            None => self.name.clone(),
        }
    }
}

impl Component {
    /// The dynamics of the component and of each of its locations.
    pub fn all_dynamics(&self) -> impl Iterator<Item = &Dynamics> {
        [&self.dynamics].into_iter().chain(self.automaton.iter().flat_map(|automaton| &automaton.locations))
    }

    /// Every term of its dynamics and transitions.
    pub fn terms(&self) -> impl Iterator<Item = Term> + '_ {
        self.all_dynamics()
            .flat_map(Dynamics::terms)
            .chain(self.transitions.iter().flat_map(Transition::terms))
    }
}

impl Dynamics {
    /// Whether a condition reads the length of a time step, which then has no states inside.
    pub fn judges_duration(&self) -> bool {
        self.tick_from.iter().flat_map(Checked::terms).any(|term| term.mentions(Leaves::ELAPSED))
    }

    /// Every term of its clauses.
    pub fn terms(&self) -> impl Iterator<Item = Term> + '_ {
        let conditions =
            [&self.invariants, &self.urgency, &self.tick_from, &self.tick_to].into_iter().flatten();
        conditions.flat_map(Checked::terms).chain(self.flows.iter().flat_map(|flow| flow.law.terms()))
    }
}

impl Law {
    /// Every term of the law.
    pub fn terms(&self) -> Vec<Term> {
        match self {
            Law::Rate { place, low, high } => low.terms().chain(high.terms()).chain([*place]).collect(),
            Law::Evolution { place, value } => value.terms().chain([*place]).collect(),
            Law::Constraint(constraint) => vec![*constraint],
        }
    }
}

impl Transition {
    /// A transition that is always enabled and changes nothing.
    pub fn new(name: impl Into<String>, span: Span) -> Transition {
        Transition {
            name: name.into(),
            parameters: Vec::new(),
            edge: None,
            label: None,
            guard: Term::bool(true).into(),
            updates: Vec::new(),
            chosen: Vec::new(),
            relation: Term::bool(true).into(),
            fairness: Fairness::None,
            is_controllable: false,
            is_implied: false,
            span,
        }
    }

    /// Every term of the transition, the bounds of its parameters included.
    pub fn terms(&self) -> impl Iterator<Item = Term> + '_ {
        let bounds =
            self.parameters.iter().flat_map(|parameter| <[_; 2]>::from(parameter.ty.bounds())).flatten();
        let updates = self.updates.iter().flat_map(|update| [&update.place, &update.value]);
        [&self.guard, &self.relation]
            .into_iter()
            .chain(updates)
            .chain(&self.chosen)
            .flat_map(Checked::terms)
            .chain(self.updates.iter().map(|update| update.when))
            .chain(bounds)
    }
}
