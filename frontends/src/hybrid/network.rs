//! A network of automata while it is being read.

use ahash::{AHashMap, AHashSet};
use polytick_ir::{Num, Owner, Relation, Role, Span, System, Term, Type, VarId, Variable, unknown_name};

use super::linear::{Linear, Symbol};
use super::overrides::Overrides;
use super::scanner::Name;
use super::step::{Solutions, Step};
use crate::diagnostics::fail;
use crate::{Outcome, limits};

#[derive(Default)]
pub(super) struct Network {
    /// The sources and the variables. The rest is filled in at the end.
    pub system: System,
    pub machines: Vec<Machine>,
    pub labels: Numbering,
    /// The variables whose rate is always 1.
    pub clocks: Vec<VarId>,
    /// The variables that no automaton controls, which any transition may change.
    pub inputs: Vec<VarId>,
    pub overrides: Overrides,
    pub solutions: Solutions,
    atoms: AHashMap<(Relation, Linear), Term>,
}

/// An instance of an automaton.
#[derive(Default)]
pub(super) struct Machine {
    pub name: String,
    pub span: Span,
    pub location_names: Numbering,
    pub locations: Vec<Location>,
    /// The labels that it synchronises on, by their numbers in the network.
    pub labels: AHashSet<usize>,
    /// Edges that differ only in their ends share a step.
    pub steps: Vec<Step>,
    pub edges: Vec<Edge>,
    /// Holds the current location, once the machine is in a network.
    variable: Option<Term>,
}

pub(super) struct Location {
    pub invariant: Term,
    pub flow: Term,
    pub flow_span: Span,
}

pub(super) struct Edge {
    pub source: usize,
    pub target: usize,
    pub step: usize,
    pub span: Span,
}

/// Distinct names, numbered in the order of their first mention.
#[derive(Default)]
pub(super) struct Numbering {
    pub names: Vec<String>,
    numbers: AHashMap<String, usize>,
}

impl Numbering {
    /// The number of a name, which is added if it is new.
    pub fn number(&mut self, name: &str) -> usize {
        self.get(name).unwrap_or_else(|| {
            self.numbers.insert(name.into(), self.names.len());
            self.names.push(name.into());
            self.names.len() - 1
        })
    }

    /// Adds a name that must be new.
    pub fn declare(&mut self, kind: &str, name: Name) -> Outcome<usize> {
        if self.get(name.text).is_some() {
            return declared_twice(kind, name);
        }
        Ok(self.number(name.text))
    }

    pub fn get(&self, name: &str) -> Option<usize> {
        self.numbers.get(name).copied()
    }

    pub fn find(&self, kind: &str, name: Name) -> Outcome<usize> {
        self.get(name.text).map_or_else(|| unknown(kind, name, &self.names), Ok)
    }
}

/// Fails with the known name that is nearest to this one.
pub(super) fn unknown<'k, T>(
    kind: &str,
    name: Name,
    known: impl IntoIterator<Item = &'k (impl AsRef<str> + 'k + ?Sized)>,
) -> Outcome<T> {
    fail(name.span, unknown_name(kind, name.text, known.into_iter().map(AsRef::as_ref)))
}

pub(super) fn declared_twice<T>(kind: &str, name: Name) -> Outcome<T> {
    fail(name.span, format!("the {kind} `{}` is declared twice", name.text))
}

impl Machine {
    pub fn new(name: Name) -> Machine {
        Machine { name: name.text.into(), span: name.span, ..Machine::default() }
    }

    pub fn add_location(&mut self, name: Name, location: Location) -> Outcome<usize> {
        self.locations.push(location);
        self.location_names.declare("location", name)
    }

    pub fn add_step(&mut self, step: Step) -> usize {
        self.steps.push(step);
        self.steps.len() - 1
    }

    /// Sets the target of each edge, now that all locations are known.
    pub fn aim_edges(&mut self, targets: &[Name]) -> Outcome<()> {
        for (edge, target) in self.edges.iter_mut().zip(targets) {
            edge.target = self.location_names.find("location", *target)?;
        }
        Ok(())
    }

    /// The number of a label that the machine declares.
    pub fn label(&self, labels: &Numbering, name: Name) -> Outcome<usize> {
        let declared = labels.get(name.text).filter(|label| self.labels.contains(label));
        declared.map_or_else(|| unknown("label", name, self.labels.iter().map(|at| &labels.names[*at])), Ok)
    }

    pub fn variable(&self) -> Term {
        self.variable.expect("the machine is in a network")
    }

    /// The condition that the machine is in one of these distinct locations.
    pub fn is_in(&self, locations: &[usize]) -> Term {
        if locations.len() == self.locations.len() {
            return Term::bool(true);
        }
        Term::any(locations.iter().map(|location| self.variable().equals(Num::from(*location).into())))
    }

    /// The condition that the machine is in the location of this name.
    pub fn is_at(&self, name: Name) -> Outcome<Term> {
        Ok(self.is_in(&[self.location_names.find("location", name)?]))
    }
}

impl Network {
    /// A network with the same sources and overrides, and nothing declared.
    pub fn blank(&self) -> Network {
        let system = System { sources: self.system.sources.clone(), ..System::default() };
        Network { system, overrides: self.overrides.clone(), ..Network::default() }
    }

    /// Declares a real.
    pub fn declare(&mut self, name: Name, owner: Option<&str>, role: Role) -> VarId {
        let owner = owner.map(|owner| Owner::Process(owner.into()));
        self.system.declare(Variable {
            owner,
            span: name.span,
            ..Variable::new(name.text, Type::real(), role, None)
        });
        VarId(self.system.variables.len() as u32 - 1)
    }

    /// Adds a machine whose locations are all known, and gives its position.
    pub fn add(&mut self, mut machine: Machine) -> Outcome<usize> {
        if machine.locations.is_empty() {
            return fail(machine.span, format!("the automaton `{}` has no location", machine.name));
        }
        if self.machines.len() == limits::AUTOMATA {
            return fail(
                machine.span,
                format!("there are more automata than the limit of {}", limits::AUTOMATA),
            );
        }
        let ty = Type::enumeration(format!("{}.loc", machine.name), machine.location_names.names.clone());
        let owner = Some(Owner::Process(machine.name.clone()));
        let variable = Variable { owner, span: machine.span, ..Variable::new("loc", ty, Role::State, None) };
        machine.variable = Some(self.system.declare(variable));
        self.machines.push(machine);
        Ok(self.machines.len() - 1)
    }

    /// A variable as a linear form, or the number that a constant is known to be.
    pub fn value_of(&self, id: VarId) -> Linear {
        let variable = self.system.variable(id);
        match variable.initial.as_ref().and_then(|value| value.term.as_number()) {
            Some(number) if variable.role == Role::Constant => number.clone().into(),
            _ => Symbol::Value(id).into(),
        }
    }

    /// A tidy form against zero. Large models repeat few comparisons, so each is built once.
    pub fn atom(&mut self, relation: Relation, form: Linear) -> Term {
        *self
            .atoms
            .entry((relation, form))
            .or_insert_with_key(|(_, form)| Term::compare(relation, form.term()))
    }
}
