//! Clauses as a system. A state is a derived atom: a location for its predicate, and variables for
//! its arguments, which predicates share by sort. Facts and queries are conditions on states where
//! they can be, and steps from a start location or to an error location where they cannot.

use ahash::{AHashMap, AHashSet};
use polytick_ir::{
    Automaton, Claim, Component, Dynamics, Kind, Leaves, Local, Property, Role, System, Term, Transition,
    Type, Update, VarId, Variable,
};

use super::clause::Clause;
use super::equations::{definitions, eliminate_locals, locals, replace};
use super::formula::{Atom, fits};
use super::script::Problem;

struct Lowering<'a> {
    problem: &'a Problem<'a>,
    system: &'a mut System,
    /// The variables that hold the arguments of each predicate.
    slots: Vec<Vec<Term>>,
    /// The variables that stand for Boolean parameters, each of which would double the edges.
    inputs: Vec<Term>,
    taken: Names,
}

#[derive(Default)]
struct Names(AHashSet<String>);

impl Names {
    fn fresh(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while !self.0.insert(name.clone()) {
            name = format!("{name}_{}", self.0.len());
        }
        name
    }
}

pub(super) fn lower(problem: &Problem, system: &mut System) {
    let mut lowering =
        Lowering { problem, system, slots: Vec::new(), inputs: Vec::new(), taken: Names::default() };
    lowering.declare_slots();
    lowering.build();
}

fn primed(slot: Term) -> Term {
    slot.as_var().map_or(slot, |id| Term::next(id, slot.ty()))
}

fn as_local(term: Term) -> Option<Local> {
    if let Kind::Local(local) = term.kind() { Some(*local) } else { None }
}

impl Lowering<'_> {
    fn declare(&mut self, name: &str, ty: Type, initial: Option<Term>) -> Term {
        self.system.declare(Variable::new(self.taken.fresh(name), ty, Role::State, initial))
    }

    /// A slot has the name that all bodies give it, or else one by its position.
    fn declare_slots(&mut self) {
        let mut pools: AHashMap<Type, Vec<Term>> = AHashMap::new();
        for predicate in &self.problem.predicates {
            let mut used: AHashMap<Type, usize> = AHashMap::new();
            let slots = predicate.sorts.iter().map(|sort| {
                let (pool, used) = (pools.entry(*sort).or_default(), used.entry(*sort).or_default());
                if pool.len() == *used {
                    pool.push(self.system.declare(Variable::new("", *sort, Role::State, None)));
                }
                *used += 1;
                pool[*used - 1]
            });
            self.slots.push(slots.collect());
        }
        let mut agreed: AHashMap<Term, Option<&str>> = AHashMap::new();
        for atom in self.problem.clauses.iter().flat_map(|clause| &clause.body) {
            for (slot, argument) in self.slots[atom.predicate].iter().zip(&atom.arguments) {
                if let Some(local) = as_local(*argument) {
                    let name = Some(self.problem.names[local.id as usize]);
                    let known = agreed.entry(*slot).or_insert(name);
                    *known = known.filter(|_| *known == name);
                }
            }
        }
        for at in 0..self.system.variables.len() {
            let name = agreed.get(&self.system.term(VarId(at as u32))).copied().flatten();
            let name = name.map_or_else(|| format!("arg{}", at + 1), str::to_owned);
            self.system.variables[at].name = self.taken.fresh(&name);
        }
    }

    /// When a clause applies, over the slots of its body, and `after` of those of its head.
    fn condition(&self, clause: &Clause, after: fn(Term) -> Term) -> Term {
        let pairs = |atom: &Option<Atom>| -> Vec<(Term, Term)> {
            let pair =
                |atom: &Atom| self.slots[atom.predicate].clone().into_iter().zip(atom.arguments.clone());
            atom.iter().flat_map(pair).collect()
        };
        let head = pairs(&clause.head).into_iter().map(|(slot, argument)| (after(slot), argument));
        let (mut values, mut parts) = (AHashMap::new(), vec![clause.constraint]);
        for (slot, argument) in pairs(&clause.body).into_iter().chain(head) {
            if as_local(argument).is_some() && fits(slot, argument.ty()) && !values.contains_key(&argument) {
                values.insert(argument, slot);
            } else {
                parts.push(slot.equals(argument));
            }
        }
        eliminate_locals(replace(Term::all(parts), &values))
    }

    /// The same for a fact or a query, if it is a condition on one state.
    fn on_one_state(&self, clause: &Clause) -> Option<(usize, Term)> {
        let ((Some(atom), None) | (None, Some(atom))) = (&clause.body, &clause.head) else { return None };
        let condition = self.condition(clause, |slot| slot);
        (!condition.mentions(Leaves::LOCAL)).then_some((atom.predicate, condition))
    }

    fn build(&mut self) {
        let clauses = &self.problem.clauses;
        let facts = clauses.iter().filter(|clause| clause.body.is_none());
        let facts: Option<Vec<_>> = facts.map(|clause| self.on_one_state(clause)).collect();
        // A system needs an initial state, even if nothing can be derived.
        let facts = facts.filter(|facts| facts.iter().any(|(_, condition)| !condition.is_false()));
        let (mut queries, mut steps) = (Vec::new(), Vec::new());
        for (clause, number) in clauses.iter().zip(1..) {
            match (&clause.body, &clause.head) {
                (None, _) if facts.is_some() => {}
                (Some(_), None) if let Some(query) = self.on_one_state(clause) => queries.push(query),
                _ => steps.push((clause, number)),
            }
        }

        let mut names = Names::default();
        let mut locations: Vec<_> = self.problem.predicates.iter().map(|p| names.fresh(p.name)).collect();
        let mut add = |name| {
            locations.push(names.fresh(name));
            locations.len() - 1
        };
        let start = facts.is_none().then(|| add("start"));
        let error = steps.iter().any(|(clause, _)| clause.head.is_none()).then(|| add("error"));
        let count = locations.len();
        let location =
            (count > 1).then(|| self.declare("predicate", Type::enumeration("Predicate", locations), None));
        let at = |place: usize| location.map_or(Term::bool(true), |now| now.equals(Term::int(place as i64)));
        let anywhere =
            |cases: Vec<(usize, Term)>| Term::any(cases.into_iter().map(|(place, c)| at(place) & c));

        let unset = self.slots.iter().flatten().map(|slot| slot.equals(blank(slot.ty())));
        let initial = facts.unwrap_or_else(|| Vec::from_iter(start.zip(Some(Term::all(unset)))));
        self.start_in(anywhere(initial));
        queries.extend(error.zip(Some(Term::bool(true))));
        let claim = Claim::Always { condition: (!anywhere(queries)).into(), premise: None };
        let span = clauses.iter().find(|clause| clause.head.is_none()).map(|clause| clause.span);
        self.system.properties.push(Property { name: "query".into(), claim, span: span.unwrap_or_default() });

        let variable = location.and_then(Term::as_var);
        let automaton =
            variable.map(|variable| Automaton { variable, locations: vec![Dynamics::default(); count] });
        let mut component = Component { automaton, ..Component::default() };
        for (clause, number) in steps {
            let place = |atom: &Option<Atom>, otherwise: Option<usize>| {
                atom.as_ref().map(|atom| atom.predicate).or(otherwise).map(|place| place as u32)
            };
            let edge = location.and(place(&clause.body, start).zip(place(&clause.head, error)));
            component.transitions.push(Transition { edge, ..self.transition(clause, number) });
        }
        self.system.components.push(component);
    }

    /// What fixes a variable becomes its initial value.
    fn start_in(&mut self, initial: Term) {
        for part in initial.conjuncts() {
            let fixed = definitions(part, Leaves::VAR).find(|(_, value)| !value.mentions(Leaves::ANY));
            match fixed.and_then(|(slot, value)| slot.as_var().zip(Some(value))) {
                Some((id, value)) if self.system.variable(id).initial.is_none() => {
                    self.system.variables[id.index()].initial = Some(value.into());
                }
                _ => self.system.initial.push(part.into()),
            }
        }
    }

    fn transition(&mut self, clause: &Clause, number: usize) -> Transition {
        let mut transition = Transition::new(format!("clause{number}"), clause.span);
        let condition = self.condition(clause, primed);
        let mut unknowns: Vec<_> = locals(condition).into_iter().filter_map(as_local).collect();
        unknowns.sort_unstable_by_key(|local| local.id);
        let mut renamed = AHashMap::new();
        for local in unknowns {
            let value = if local.ty.is_bool() {
                let input = self.input(transition.chosen.len());
                transition.chosen.push(input.into());
                primed(input)
            } else {
                let parameter = self.system.fresh_local(local.ty);
                transition.parameters.push(parameter);
                parameter.into()
            };
            renamed.insert(Term::from(local), value);
        }
        let condition = replace(condition, &renamed);

        let mut values = AHashMap::new();
        for conjunct in condition.conjuncts() {
            let mut found = definitions(conjunct, Leaves::NEXT);
            if let Some((next, value)) = found.find(|(_, value)| !value.mentions(Leaves::NEXT)) {
                values.entry(next).or_insert(value);
            }
        }
        for &slot in clause.head.iter().flat_map(|atom| &self.slots[atom.predicate]) {
            match values.get(&primed(slot)) {
                None => transition.chosen.push(slot.into()),
                Some(value) if *value == slot => {}
                Some(&value) => transition.updates.push(Update {
                    when: Term::bool(true),
                    place: slot.into(),
                    value: value.into(),
                    span: clause.span,
                }),
            }
        }
        let (relation, guard): (Vec<_>, Vec<_>) =
            replace(condition, &values).conjuncts().partition(|part| part.mentions(Leaves::NEXT));
        Transition { guard: Term::all(guard).into(), relation: Term::all(relation).into(), ..transition }
    }

    fn input(&mut self, position: usize) -> Term {
        if position == self.inputs.len() {
            let input =
                self.declare(&format!("input{}", position + 1), Type::bool(), Some(Term::bool(false)));
            self.inputs.push(input);
        }
        self.inputs[position]
    }
}

/// What a slot holds before anything is derived.
fn blank(ty: Type) -> Term {
    if ty.is_bool() { Term::bool(false) } else { Term::int(0) }
}
