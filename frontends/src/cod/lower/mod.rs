//! From a specification to automata in [`Lockstep`].
//!
//! The first component chooses the events, their messages and the data of the next phase. Each other one
//! is a phase event automaton, which only says what it allows. So leaving one out can only add runs.

mod channels;
mod data;
mod declarations;
mod expressions;
mod observer;
mod powerset;
mod process;
mod traces;

use ahash::AHashMap;
use polytick_ir::{
    Automaton, Check, Checked, Claim, Component, Dynamics, Flow, Kind, Law, Leaves, Lockstep, Owner,
    Participant, Property, Rendezvous, Rewriter, Role, Span, System, Term, Transition, Type, Update, VarId,
    Variable, unknown_name,
};

use self::channels::{Channel, Event};
use self::declarations::{Domain, Meaning};
use self::expressions::Scope;
use super::syntax::{Class, Expr, Instantiation, Name, Requirement, Specification};
use crate::diagnostics::fail;
use crate::{Outcome, limits};

/// What the caller asks besides the text.
#[derive(Default)]
pub(super) struct Asked {
    /// Constants, each with its value or with none.
    pub overrides: Vec<(String, Option<Expr>)>,
    pub invariants: Vec<Expr>,
}

/// A term with its type in the language.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Value {
    term: Term,
    ty: Type,
}

struct Instance<'a> {
    name: &'a str,
    class: &'a Class,
    names: AHashMap<String, Meaning>,
    state: Vec<(Term, Domain)>,
    channels: Vec<Channel<'a>>,
}

struct Lowering<'a> {
    specification: &'a Specification,
    asked: &'a Asked,
    system: &'a mut System,
    globals: AHashMap<String, Meaning>,
    instances: Vec<Instance<'a>>,
    has_one_instance: bool,
    events: Vec<Event>,
    /// What the first component chooses in each step.
    shared: Vec<Term>,
    internal: Vec<VarId>,
    tests: Vec<usize>,
    /// Those of the expression that is being lowered.
    checks: Vec<Check>,
    work: usize,
}

pub(super) fn lower(specification: &Specification, asked: &Asked, system: &mut System) -> Outcome<()> {
    system.components.push(Component::default());
    let whole_class = |class: &Class| Instantiation {
        name: class.name.clone(),
        class: class.name.clone(),
        arguments: Vec::new(),
    };
    let implied: Vec<_> = specification.classes.iter().map(whole_class).collect();
    let instances = if specification.instances.is_empty() { &implied } else { &specification.instances };
    let mut lowering = Lowering {
        specification,
        asked,
        system,
        globals: AHashMap::new(),
        instances: Vec::new(),
        has_one_instance: instances.len() == 1,
        events: Vec::new(),
        shared: Vec::new(),
        internal: Vec::new(),
        tests: Vec::new(),
        checks: Vec::new(),
        work: 0,
    };
    distinct(specification.classes.iter().map(|class| &class.name))?;
    distinct(instances.iter().map(|instance| &instance.name))?;
    specification.definitions.iter().try_for_each(|definition| lowering.define(definition, None))?;
    instances.iter().try_for_each(|instance| lowering.instantiate(instance))?;
    lowering.require_known_overrides()?;
    lowering.connect_channels()?;
    for instance in 0..instances.len() {
        lowering.process_automaton(instance)?;
        lowering.data_automaton(instance)?;
        for (trace, number) in lowering.instances[instance].class.forbidden.iter().zip(1..) {
            lowering.timing_automaton(instance, trace, &format!("never{number}"))?;
        }
    }
    lowering.requirements()?;
    lowering.defer_faults();
    lowering.step_together();
    Ok(())
}

impl Lowering<'_> {
    fn requirements(&mut self) -> Outcome<()> {
        let written = &self.specification.requirements;
        distinct(written.iter().map(|(name, _)| name))?;
        let always = |condition| Claim::Always { condition, premise: None };
        for (position, candidate) in self.asked.invariants.iter().enumerate() {
            let claim = always(self.condition(candidate, &Scope::over_state(None))?);
            self.system.properties.push(Property {
                name: crate::candidate_name(position),
                claim,
                span: candidate.span,
            });
        }
        for (name, requirement) in written.iter().filter(|_| self.asked.invariants.is_empty()) {
            if Property::built_in().iter().any(|built_in| built_in.name == name.text) {
                return fail(name.span, format!("`{}` is the name of a built-in property", name.text));
            }
            let claim = always(match requirement {
                Requirement::Always(condition) => self.condition(condition, &Scope::over_state(None))?,
                Requirement::Never(trace) => (!self.test_automaton(name, trace)?).into(),
            });
            self.system.properties.push(Property { name: name.text.clone(), claim, span: name.span });
        }
        Ok(())
    }

    /// A fault in an edge counts only in a step that all automata allow. So the edge raises a flag in its
    /// place, which an invariant finds on arrival.
    fn defer_faults(&mut self) {
        let mut components = std::mem::take(&mut self.system.components);
        for Component { name, transitions, dynamics, .. } in &mut components {
            for transition in transitions {
                let Checked { term, checks } = transition.relation.clone();
                let mut relation = Check::all(&checks).implies(term);
                for check in checks {
                    let flag = self.internal(
                        name,
                        &format!("fault{}", dynamics.invariants.len()),
                        Type::bool(),
                        Some(Term::bool(false)),
                    );
                    relation = relation & next(flag).equals(!check.condition);
                    transition.chosen.push(flag.into());
                    dynamics.invariants.push(Checked {
                        term: Term::bool(true),
                        checks: vec![Check { condition: !flag, ..check }],
                    });
                }
                transition.relation = relation.into();
            }
        }
        self.system.components = components;
    }

    fn step_together(self) {
        let (system, span) = (self.system, Span::default());
        let chosen = self.shared.iter().map(|variable| (*variable).into()).collect();
        system.components[0]
            .transitions
            .push(Transition { chosen, ..edge("step", None, Term::bool(true).into(), span) });
        let participant =
            |component| Participant { component, member: None, label: 0, arguments: Vec::new(), weak: false };
        let participants = (0..system.components.len()).map(participant).collect();
        system.labels.push("step".into());
        system.rendezvous.push(Rendezvous { name: "step".into(), binders: Vec::new(), participants, span });
        system.positive_dwell = true;
        system.lockstep = Some(Lockstep {
            events: self.events.iter().map(Event::signal).collect(),
            tests: self.tests,
            internal: self.internal,
        });
    }

    /// A variable that only the automata need, as part of an instance or of a requirement.
    fn internal(&mut self, owner: &str, name: &str, ty: Type, initial: Option<Term>) -> Term {
        let owner = Some(Owner::Process(owner.into()));
        self.internal.push(VarId(self.system.variables.len() as u32));
        self.system.declare(Variable { owner, ..Variable::new(name, ty, Role::State, initial) })
    }

    /// A real that starts at 0 and grows wherever a condition holds.
    fn stopwatch(&mut self, owner: &str, name: &str, runs: &Checked, dynamics: &mut Dynamics) -> Term {
        let place = self.internal(owner, name, Type::real(), Some(Term::int(0)));
        let rate =
            Checked { term: Term::ite(runs.term, Term::int(1), Term::int(0)), checks: runs.checks.clone() };
        let law = Law::Rate { place, low: rate.clone(), high: rate };
        dynamics.flows.push(Flow { binders: Vec::new(), law, span: Span::default() });
        place
    }

    /// Adds an automaton with these phases and their invariants, and gives the variable of its phase.
    fn add_automaton(
        &mut self,
        owner: &str,
        name: &str,
        phases: Vec<(String, Vec<Checked>)>,
        parts: Component,
    ) -> Term {
        let (names, invariants): (Vec<_>, Vec<_>) = phases.into_iter().unzip();
        let full_name = format!("{owner}.{name}");
        let variable = Variable::new(name, Type::enumeration(&full_name, names), Role::State, None);
        let phase = self.system.declare(Variable { owner: Some(Owner::Process(owner.into())), ..variable });
        let locations =
            invariants.into_iter().map(|invariants| Dynamics { invariants, ..Dynamics::default() }).collect();
        let automaton = Some(Automaton { variable: id(phase), locations });
        self.system.components.push(Component { name: full_name, automaton, ..parts });
        phase
    }

    /// Lets an automaton start in each phase where its condition holds.
    fn start(&mut self, phase: Term, starts: &[(usize, Term)]) {
        let is_there =
            |(position, condition): &(usize, Term)| phase.equals(Term::int(*position as i64)) & *condition;
        match starts {
            [(only, condition)] if condition.is_true() => {
                self.system.variables[id(phase).index()].initial = Some(Term::int(*only as i64).into())
            }
            _ => self.system.initial.push(Term::any(starts.iter().map(is_there)).into()),
        }
    }

    fn spend(&mut self, work: usize, span: Span) -> Outcome<()> {
        self.work += work;
        if self.work > limits::BASE_WORK {
            fail(span, "this grows past the limit on the size of the automata")
        } else {
            Ok(())
        }
    }

    fn require_known_overrides(&self) -> Outcome<()> {
        let constants = self.system.variables.iter().filter(|variable| variable.role == Role::Constant);
        let known: Vec<_> =
            constants.flat_map(|constant| [constant.name.clone(), constant.full_name()]).collect();
        match self.asked.overrides.iter().find(|(name, _)| !known.contains(name)) {
            Some((name, _)) => {
                fail(Span::default(), unknown_name("constant", name, known.iter().map(String::as_str)))
            }
            None => Ok(()),
        }
    }
}

/// A step of an automaton. None is missed if it is never taken, since most only wait.
fn edge(name: &str, phases: Option<(usize, usize)>, relation: Checked, span: Span) -> Transition {
    let edge = phases.map(|(source, target)| (source as u32, target as u32));
    Transition { edge, label: Some(0), relation, is_implied: true, ..Transition::new(name, span) }
}

fn reset(clock: Term) -> Update {
    Update { when: Term::bool(true), place: clock.into(), value: Term::int(0).into(), span: Span::default() }
}

fn id(variable: Term) -> VarId {
    variable.as_var().expect("the term is a variable")
}

/// A variable after the step; a literal stays as it is.
fn next(variable: Term) -> Term {
    variable.as_var().map_or(variable, |id| Term::next(id, variable.ty()))
}

/// A condition on the state, said of the state after the step.
fn primed(system: &System, condition: Term) -> Term {
    let moved = |term: Term| {
        term.as_var().filter(|id| system.variable(*id).role != Role::Constant).map(|_| next(term))
    };
    Rewriter::new(Leaves::VAR, moved).apply(condition)
}

/// What a condition on a step says of the start of a run, where the data are as they are and no event occurs.
fn at_the_start(events: &[Event], condition: Term) -> Term {
    let current = |term: Term| match term.kind() {
        Kind::Next(..) if events.iter().any(|event| next(event.occurs) == term) => Some(Term::bool(false)),
        Kind::Next(id, ty) => Some(Term::var(*id, *ty)),
        _ => None,
    };
    Rewriter::new(Leaves::NEXT, current).apply(condition)
}

fn distinct<'n>(names: impl IntoIterator<Item = &'n Name>) -> Outcome<()> {
    let mut seen = ahash::AHashSet::new();
    let again = names.into_iter().find(|name| !seen.insert(&name.text));
    again.map_or(Ok(()), |name| fail(name.span, format!("`{}` is declared twice", name.text)))
}
