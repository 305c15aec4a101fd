//! A system as the premises of induction: how it starts, and what each kind of step does.

use std::collections::BTreeMap;

use polytick_ir::{Checked, Dynamics, Kind, Leaves, Remark, Rewriter, Role, System, Term, Type, VarId};

use crate::binders::{Fresh, for_all};

/// New values for variables, and for the time.
#[derive(Clone, Default)]
pub(crate) struct Change {
    pub(crate) variables: BTreeMap<VarId, Term>,
    pub(crate) now: Option<Term>,
}

/// The start, a transition, a rendezvous or the passing of time. Its free locals are arbitrary.
#[derive(Clone)]
pub(crate) struct Step {
    pub(crate) name: String,
    /// What holds whenever the step is taken.
    pub(crate) facts: Term,
    pub(crate) change: Change,
    /// Holds wherever the step would be ill defined.
    pub(crate) fault: Term,
}

pub(crate) struct Family<'a> {
    pub(crate) system: &'a System,
    /// The constants that have a value.
    constants: Change,
    /// What is given about the others.
    pub(crate) assumptions: Term,
    pub(crate) invariants: Checked,
    pub(crate) start: Step,
    pub(crate) steps: Vec<Step>,
    pub(crate) passage: Option<crate::time::Passage>,
    /// No local with this id or a later one is in use.
    pub(crate) first_free_local: u32,
}

impl Change {
    /// What a term is worth after the change, in terms of the state before.
    pub(crate) fn apply(&self, term: Term) -> Term {
        let replace = |leaf: Term| match leaf.kind() {
            Kind::Var(id, _) => self.variables.get(id).copied(),
            Kind::Now => self.now,
            _ => None,
        };
        Rewriter::new(Leaves::VAR.and(Leaves::NOW), replace).apply(term)
    }

    pub(crate) fn map(&self, mut change: impl FnMut(Term) -> Term) -> Change {
        Change {
            variables: self.variables.iter().map(|(id, value)| (*id, change(*value))).collect(),
            now: self.now.map(change),
        }
    }
}

impl<'a> Family<'a> {
    /// An error names what induction cannot follow.
    pub(crate) fn new(system: &'a System) -> Result<Family<'a>, Remark> {
        let mut constants = Change::default();
        let mut initial = Change { now: Some(system.start_time.clone().into()), ..Change::default() };
        let mut defined = Vec::new();
        for (id, variable) in system.declared() {
            let Some(value) = &variable.initial else { continue };
            defined.push(initial.apply(constants.apply(value.defined() & variable.ty.contains(value.term))));
            let value = initial.apply(constants.apply(value.term));
            if variable.role == Role::Constant { &mut constants } else { &mut initial }
                .variables
                .insert(id, value);
        }
        let all = |conditions: &[Checked], part: fn(&Checked) -> Term| {
            constants.apply(Term::all(conditions.iter().map(part)))
        };
        let (assumptions, starts) = (all(&system.assumptions, |c| c.term), all(&system.initial, |c| c.term));
        let conditions_defined = all(&system.initial, Checked::defined);
        defined.push(all(&system.assumptions, Checked::defined));
        let start =
            Step { name: "base".into(), facts: Term::bool(true), change: initial, fault: Term::bool(false) };
        let mut family = Family {
            system,
            constants,
            assumptions,
            invariants: Term::bool(true).into(),
            start,
            steps: Vec::new(),
            passage: None,
            first_free_local: 0,
        };
        family.invariants = family.in_force(|dynamics| dynamics.invariants.clone());
        let (change, invariants) = (&family.start.change, &family.invariants);
        let fault =
            !Term::all(defined) | change.apply(!conditions_defined | (starts & !invariants.defined()));
        (family.start.facts, family.start.fault) = (change.apply(starts & invariants.term), fault);

        let fresh = Fresh::from(system.local_count);
        family.steps = family.discrete_steps(&fresh)?;
        family.passage = system.is_timed().then(|| family.passage(&fresh)).transpose()?;
        family.steps.extend(family.passage.as_ref().map(|passage| passage.step.clone()));
        family.first_free_local = fresh.next_id();
        Ok(family)
    }

    /// A term of the system, with the values of the constants put in.
    pub(crate) fn fixed(&self, term: Term) -> Term {
        self.constants.apply(term)
    }

    pub(crate) fn fixed_type(&self, ty: Type) -> Type {
        ty.map_terms(&mut |term| self.fixed(term))
    }

    /// One kind of clause, for all members and in whichever location it is in force.
    pub(crate) fn in_force(&self, kind: impl Fn(&Dynamics) -> Vec<Checked>) -> Checked {
        let mut all = Vec::new();
        for component in &self.system.components {
            let local = component.automaton.iter().flat_map(|automaton| {
                automaton.locations.iter().zip(0..).map(|(dynamics, at)| {
                    (self.system.term(automaton.variable).equals(Term::int(at)), dynamics)
                })
            });
            for (active, dynamics) in [(Term::bool(true), &component.dynamics)].into_iter().chain(local) {
                all.extend(kind(dynamics).iter().map(|clause| {
                    clause.map(|term| self.fixed(for_all(component.member.into_iter(), active.implies(term))))
                }));
            }
        }
        Checked {
            term: Term::all(all.iter().map(|clause| clause.term)),
            checks: all.into_iter().flat_map(|clause| clause.checks).collect(),
        }
    }
}
