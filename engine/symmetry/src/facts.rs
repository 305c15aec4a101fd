//! An instance as a set of facts, which a permutation is a symmetry if it maps into itself.
//!
//! A fact is a step, a clause about time, or a part of a property. One that uses an identifier as a number, to
//! index an array for example, is first split into a case for each of that identifier's values.

use ahash::AHashMap;
use polytick_ir::{
    Check, Checked, Claim, Edge, Instance, Kind, Law, Leaves, Local, Num, Ranges, Rewriter, Term, Type, VarId,
};

use crate::rename::Renamer;
use crate::{Group, TransitionId};

/// The most cases that one clause is split into.
const MOST_CASES: usize = 1024;

/// What the terms of a clause say.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Topic {
    Step,
    Invariant,
    Urgency,
    TickFrom,
    TickTo,
    Rate,
    Evolution,
    Constraint,
    Property(usize),
    Defined(usize),
    Premise(usize),
}

#[derive(Clone)]
struct Clause {
    topic: Topic,
    /// Once one of these is false, nothing after it matters.
    gates: Vec<Term>,
    terms: Vec<Term>,
    /// Each variable with the condition and the value of a write to it.
    writes: Vec<(Term, Term, Option<Term>)>,
    origin: Option<TransitionId>,
}

/// For each seat of a step, whether it is weak, and the clauses that it chooses from.
struct Fact {
    seats: Vec<(bool, Vec<Clause>)>,
    variables: Vec<VarId>,
}

/// Terms are interned, so their orders tell them apart.
type Key = (u64, usize);
type ClauseForm = (Topic, Vec<Key>, Vec<(Key, Key, Option<Key>)>);
type Form = Vec<(bool, Vec<ClauseForm>)>;

pub(crate) struct Facts<'a> {
    instance: &'a Instance,
    group: &'a Group,
    facts: Vec<Fact>,
    /// For each fact of a form, the transitions of its clauses.
    forms: AHashMap<Form, Vec<Vec<TransitionId>>>,
    keep_going: &'a dyn Fn() -> bool,
}

impl<'a> Facts<'a> {
    /// `None` if the guess uses names in a way that cannot be followed.
    pub(crate) fn new(
        instance: &'a Instance,
        group: &'a Group,
        keep_going: &'a dyn Fn() -> bool,
    ) -> Option<Facts<'a>> {
        let mut same = Renamer::new(instance, group, &[]);
        let mut facts = Vec::new();
        let alone = instance.processes.iter().flat_map(|process| &process.edges).map(Clause::of);
        for clause in alone.chain(conditions(instance)) {
            keep_going().then_some(())?;
            facts.extend(clause.cases(&mut same)?.into_iter().map(|it| Fact::new(vec![(false, vec![it])])));
        }
        for meeting in &instance.meetings {
            keep_going().then_some(())?;
            let seats = meeting.seats.iter().map(|seat| {
                let cases = seat.edges.iter().map(|edge| Clause::of(edge).cases(&mut same));
                Some((seat.weak, cases.collect::<Option<Vec<_>>>()?.concat()))
            });
            facts.push(Fact::new(seats.collect::<Option<_>>()?));
        }
        let mut forms: AHashMap<_, Vec<_>> = AHashMap::new();
        for (form, origins) in facts.iter().map(|fact| fact.form(&mut same)) {
            forms.entry(form).or_default().push(origins);
        }
        Some(Facts { instance, group, facts, forms, keep_going })
    }

    /// If moving members to these places is a symmetry, the transitions that it turns into others.
    pub(crate) fn twins_under(&self, moves: &[(usize, usize)]) -> Option<Vec<(TransitionId, TransitionId)>> {
        let mut renamer = Renamer::new(self.instance, self.group, moves);
        let mut twins = Vec::new();
        for fact in &self.facts {
            if fact.variables.iter().any(|id| renamer.touches(*id)) {
                (self.keep_going)().then_some(())?;
                let (form, origins) = fact.form(&mut renamer);
                let images = self.forms.get(&form)?;
                if !images.contains(&origins) {
                    twins.extend(origins.into_iter().zip(images[0].iter().copied()));
                }
            }
        }
        Some(twins)
    }
}

impl Fact {
    fn new(seats: Vec<(bool, Vec<Clause>)>) -> Fact {
        let mut variables = Vec::new();
        let terms = seats.iter().flat_map(|(_, clauses)| clauses).flat_map(|clause| {
            let writes =
                clause.writes.iter().flat_map(|(to, when, value)| [to, when].into_iter().chain(value));
            clause.gates.iter().chain(&clause.terms).chain(writes).copied()
        });
        Term::walk(terms, Leaves::VAR.and(Leaves::NEXT), |term| {
            if let Kind::Var(id, _) | Kind::Next(id, _) = term.kind() {
                variables.push(*id);
            }
        });
        Fact { seats, variables }
    }

    /// The renamed fact with its parts in order, and their transitions in that order.
    fn form(&self, renamer: &mut Renamer) -> (Form, Vec<TransitionId>) {
        let seats = self.seats.iter().map(|(weak, clauses)| {
            let mut clauses: Vec<_> = clauses.iter().map(|it| (it.form(renamer), it.origin)).collect();
            clauses.sort();
            let (forms, origins): (Vec<_>, Vec<_>) = clauses.into_iter().unzip();
            ((*weak, forms), origins)
        });
        let mut seats: Vec<_> = seats.collect();
        seats.sort();
        let (form, origins): (Vec<_>, Vec<_>) = seats.into_iter().unzip();
        (form, origins.into_iter().flatten().flatten().collect())
    }
}

impl Clause {
    fn new(topic: Topic, gates: Vec<Term>, terms: Vec<Term>) -> Clause {
        Clause { topic, gates, terms, writes: Vec::new(), origin: None }
    }

    fn of(edge: &Edge) -> Clause {
        let effect = &edge.effect;
        let gates =
            vec![effect.applies, effect.guard.defined(), effect.guard.term, Check::all(&effect.checks)];
        let terms = vec![
            effect.relation.defined(),
            effect.relation.term,
            Check::all(&effect.bounds),
            effect.outgrows,
        ];
        let clause = Clause {
            writes: effect.assignments.iter().map(|it| (it.variable, it.when, it.value)).collect(),
            origin: Some((edge.component, edge.transition)),
            ..Clause::new(Topic::Step, gates, terms)
        };
        // Parameters are numbered from 0 in each edge. Their bounds are in `applies`.
        clause.rewritten(Leaves::LOCAL, |term| {
            let at = edge.parameters.iter().position(|local| Term::from(*local) == term)?;
            let ty = if term.ty().is_bool() {
                term.ty()
            } else {
                Type::number(term.ty().is_integer(), None, None)
            };
            Some(Local { id: at as u32, ty }.into())
        })
    }

    fn rewritten(&self, leaves: Leaves, rule: impl FnMut(Term) -> Option<Term>) -> Clause {
        let mut rewriter = Rewriter::new(leaves, rule);
        let mut clause = Clause { origin: self.origin, ..Clause::new(self.topic, Vec::new(), Vec::new()) };
        for gate in self.gates.iter().map(|gate| rewriter.apply(*gate)) {
            clause.gates.push(gate);
            if gate.is_false() {
                return clause;
            }
        }
        clause.terms.extend(self.terms.iter().map(|term| rewriter.apply(*term)));
        for (variable, when, value) in &self.writes {
            clause.writes.push((*variable, rewriter.apply(*when), value.map(|it| rewriter.apply(it))));
        }
        clause.writes.retain(|(_, when, _)| !when.is_false());
        clause
    }

    fn form(&self, renamer: &mut Renamer) -> ClauseForm {
        let terms = self.gates.iter().chain(&self.terms).map(|term| renamer.term(*term).order()).collect();
        let writes = self.writes.iter().map(|&(variable, when, value)| {
            let is_name = renamer.is_name(variable);
            let value = value.map(|it| if is_name { renamer.name(it) } else { renamer.term(it) });
            (renamer.leaf(variable).order(), renamer.term(when).order(), value.map(Term::order))
        });
        let mut writes: Vec<_> = writes.collect();
        writes.sort_unstable();
        (self.topic, terms, writes)
    }

    /// Clauses that say the same, and use no identifier as a number.
    fn cases(self, same: &mut Renamer) -> Option<Vec<Clause>> {
        let mut misuses = |clause: &Clause| {
            clause.form(same);
            (std::mem::take(&mut same.as_numbers), std::mem::take(&mut same.computes_a_name))
        };
        let (mut numbers, computes_a_name) = misuses(&self);
        if numbers.is_empty() {
            return (!computes_a_name).then(|| vec![self]);
        }
        numbers.sort_unstable_by_key(|variable| variable.order());
        numbers.dedup();
        let mut cases = vec![(Term::bool(true), self)];
        for variable in numbers {
            let range = Ranges::default().of(variable);
            let (low, high) = range.ends().filter(|_| variable.as_var().is_some())?;
            let count = (high - low + Num::ONE).to_usize()?;
            (count.checked_mul(cases.len())? <= MOST_CASES).then_some(())?;
            let values = (0..count).map(|step| Term::from(low + Num::from(step)));
            let split = values.flat_map(|value| {
                cases.iter().map(move |(case, clause)| {
                    let clause = clause.rewritten(Leaves::VAR, |it| (it == variable).then_some(value));
                    (*case & variable.equals(value), clause)
                })
            });
            cases = split.collect();
        }
        let guarded = cases.into_iter().map(|(case, mut clause)| {
            clause.gates[0] = clause.gates[0] & case;
            (misuses(&clause) == (Vec::new(), false)).then_some(clause)
        });
        guarded.collect()
    }
}

/// The clauses about time, and the parts of the properties.
fn conditions(instance: &Instance) -> Vec<Clause> {
    let mut all = Vec::new();
    for (active, dynamics) in instance.all_dynamics() {
        let kinds = [
            (Topic::Invariant, &dynamics.invariants),
            (Topic::Urgency, &dynamics.urgency),
            (Topic::TickFrom, &dynamics.tick_from),
            (Topic::TickTo, &dynamics.tick_to),
        ];
        for (topic, clauses) in kinds {
            all.extend(
                clauses.iter().map(|it| Clause::new(topic, vec![active, it.defined()], vec![it.term])),
            );
        }
        all.extend(dynamics.flows.iter().map(|flow| {
            let law = |topic, place: &Term, parts: &[&Checked]| {
                let defined = Term::all(parts.iter().map(|part| part.defined()));
                let terms = parts.iter().map(|part| part.term).chain([*place]);
                Clause::new(topic, vec![active, defined], terms.collect())
            };
            match &flow.law {
                Law::Rate { place, low, high } => law(Topic::Rate, place, &[low, high]),
                Law::Evolution { place, value } => law(Topic::Evolution, place, &[value]),
                Law::Constraint(constraint) => law(Topic::Constraint, constraint, &[]),
            }
        }));
    }
    for (goal, property) in instance.properties.iter().enumerate() {
        let mut add = |topic, parts: Vec<Term>| {
            all.extend(parts.into_iter().map(|it| Clause::new(topic, vec![Term::bool(true)], vec![it])))
        };
        match &property.claim {
            Claim::Always { condition, premise } => {
                add(Topic::Property(goal), condition.term.conjuncts().collect());
                add(Topic::Premise(goal), premise.iter().flat_map(|it| it.disjuncts()).collect());
            }
            Claim::Reachable(condition) => add(Topic::Property(goal), condition.term.disjuncts().collect()),
            _ => {}
        }
        add(
            Topic::Defined(goal),
            property.condition().iter().flat_map(|it| it.defined().conjuncts()).collect(),
        );
    }
    all
}
