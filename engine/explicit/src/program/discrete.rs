//! Rules for transitions and rendezvous.

use std::collections::BTreeMap;

use ahash::AHashMap;
use polytick_ir::{
    Checked, Edge, Effect, GRID, InstanceError, Leaves, MAX_DOMAIN, Meaning, Ranges, Rewriter, Seat, Span,
    Term, UNKNOWN, Value, VarId, combinations,
};

use super::{Builder, MoveIf, Purpose, Rule};

/// A rendezvous with more combinations of edges than this picks them by location as it runs.
const MAX_SPELLED_OUT: usize = 64;

/// One way for a process to take part in a step.
#[derive(Clone)]
struct Part<'a> {
    effect: Effect,
    /// Each with the condition that it is the one taken.
    edges: Vec<(Term, &'a Edge)>,
}

/// The conjuncts of the invariants, and which of them read each variable.
struct Invariants {
    clauses: Vec<Checked>,
    readers: AHashMap<VarId, Vec<usize>>,
}

impl<'a> Part<'a> {
    fn of(edge: &'a Edge) -> Part<'a> {
        Part { effect: edge.effect.clone(), edges: vec![(Term::bool(true), edge)] }
    }

    /// Whichever of these edges applies; they leave different locations.
    fn one_of(edges: &[&'a Edge]) -> Part<'a> {
        let cases: Vec<_> = edges.iter().map(|edge| edge.effect.only_if(edge.effect.applies)).collect();
        let applies = Term::any(edges.iter().map(|edge| edge.effect.applies));
        Part {
            effect: Effect { applies, ..Effect::together(&cases.iter().collect::<Vec<_>>()) },
            edges: edges.iter().map(|edge| (edge.effect.applies, *edge)).collect(),
        }
    }

    fn all_for(seat: &'a Seat, by_location: bool) -> Vec<Part<'a>> {
        let mut from: BTreeMap<Option<u32>, Vec<&Edge>> = BTreeMap::new();
        for edge in &seat.edges {
            from.entry(edge.locations.map(|(source, _)| source)).or_default().push(edge);
        }
        let mut parts: Vec<_> = if by_location && from.len() > 1 {
            let nth = |n: usize| {
                Part::one_of(&from.values().filter_map(|edges| edges.get(n).copied()).collect::<Vec<_>>())
            };
            (0..from.values().map(Vec::len).max().unwrap_or(0)).map(nth).collect()
        } else {
            seat.edges.iter().map(Part::of).collect()
        };
        parts.extend(seat.weak.then(|| Part { effect: seat.absence(), edges: Vec::new() }));
        parts
    }
}

impl Builder<'_> {
    pub(super) fn discrete_rules(&mut self) -> Result<Vec<Rule>, InstanceError> {
        let instance = self.instance;
        let clauses = instance.clauses(|dynamics| dynamics.invariants.clone());
        let mut readers: AHashMap<_, Vec<_>> = AHashMap::new();
        for (position, clause) in clauses.iter().enumerate() {
            Term::variables(clause.terms())
                .into_iter()
                .for_each(|id| readers.entry(id).or_default().push(position));
        }
        let invariants = Invariants { clauses, readers };
        let mut rules = Vec::new();
        for edge in instance.processes.iter().flat_map(|process| &process.edges) {
            self.keep_going()?;
            rules.extend(self.rule(None, &[&Part::of(edge)], &invariants));
        }
        for meeting in &instance.meetings {
            let spelled_out =
                meeting.seats.iter().fold(1usize, |count, seat| count.saturating_mul(seat.edges.len()));
            let parts: Vec<_> =
                meeting.seats.iter().map(|seat| Part::all_for(seat, spelled_out > MAX_SPELLED_OUT)).collect();
            let too_many = || {
                InstanceError::unsupported(
                    Span::default(),
                    format!("a rendezvous has over {MAX_DOMAIN} forms"),
                )
            };
            for parts in combinations(&parts.iter().map(|parts| parts.iter().collect()).collect::<Vec<_>>())
                .ok_or_else(too_many)?
            {
                self.keep_going()?;
                rules.extend(self.rule(Some(meeting.rendezvous.clone()), &parts, &invariants));
            }
        }
        Ok(rules)
    }

    /// `None` if the parts can never be taken together.
    fn rule(
        &mut self,
        rendezvous: Option<(usize, Vec<Value>)>,
        parts: &[&Part],
        invariants: &Invariants,
    ) -> Option<Rule> {
        let edges: Vec<_> = parts.iter().flat_map(|part| &part.edges).collect();
        if edges.is_empty() {
            return None;
        }
        let mut effect = Effect::together(&parts.iter().map(|part| &part.effect).collect::<Vec<_>>());
        effect.applies = effect.applies & Term::all(self.has_dwelt);
        let Meaning { unknowns, bounds, mut stages, outgrows, mut updates } =
            effect.meaning(edges.iter().flat_map(|(_, edge)| &edge.parameters).copied());
        let landing = invariants.after(&updates);
        stages.check(Term::all(landing.iter().map(Checked::defined)));
        stages.require(Term::all(landing.iter().map(|clause| clause.term)));
        if stages.faults.is_empty() && !Ranges::may_hold(stages.passed | outgrows) {
            return None;
        }

        let (values, choices) = self.sample_all(unknowns, bounds, GRID);
        let values: AHashMap<_, _> = values.into_iter().collect();
        let leaves = if values.is_empty() { Leaves::default() } else { UNKNOWN };
        let mut sampled = Rewriter::new(leaves, |term| values.get(&term).copied());
        updates.iter_mut().for_each(|(_, value)| *value = sampled.apply(*value));
        updates.extend(self.has_dwelt.and_then(Term::as_var).map(|id| (id, Term::bool(false))));
        let moves = edges.iter().map(|(condition, edge)| MoveIf {
            condition: sampled.apply(*condition),
            component: edge.component,
            member: edge.member.clone(),
            transition: edge.transition,
            arguments: edge.arguments.iter().map(|argument| sampled.apply(*argument)).collect(),
        });
        Some(Rule {
            purpose: Purpose::Fire { rendezvous, moves: moves.collect() },
            choices,
            guard: sampled.apply(stages.passed),
            updates,
            fault: sampled.apply(Term::any(stages.faults)),
            outgrows: sampled.apply(outgrows),
        })
    }
}

impl Invariants {
    /// The clauses that the updates can change, as they read afterwards.
    fn after(&self, updates: &[(VarId, Term)]) -> Vec<Checked> {
        let mut touched: Vec<usize> =
            updates.iter().filter_map(|(id, _)| self.readers.get(id)).flatten().copied().collect();
        touched.sort_unstable();
        touched.dedup();
        let new_value =
            |term: Term| Some(updates[updates.binary_search_by_key(&term.as_var()?, |(id, _)| *id).ok()?].1);
        let mut updated = Rewriter::new(Leaves::VAR, new_value);
        touched.into_iter().map(|position| self.clauses[position].map(|term| updated.apply(term))).collect()
    }
}
