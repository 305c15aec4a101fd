//! What infinite runs owe to fair transitions.

use indexmap::IndexMap;
use polytick_ir::{
    Edge, Effect, Fairness, Firing, Instance, Leaves, Num, Remark, Rewriter, System, Term, combinations,
};

/// A fair transition of one process, whatever its arguments.
#[derive(Clone, Debug)]
pub struct Duty {
    /// A weak duty is met by a cycle that takes it or has a position where it is not enabled; a strong
    /// one, by a cycle that takes it or has no position where it is.
    pub is_strong: bool,
    /// Over the instance's variables: it could be taken, were no time step under way or owed.
    pub enabled: Term,
    /// The position of the component.
    pub component: usize,
    /// The index of the process in its family.
    pub member: Option<Num>,
    /// The position of the transition in the component.
    pub transition: usize,
}

impl Duty {
    /// Whether an edge of the instance takes it.
    pub fn is_met_by_edge(&self, edge: &Edge) -> bool {
        (edge.component, &edge.member, edge.transition) == (self.component, &self.member, self.transition)
    }

    /// Whether a step takes it.
    pub fn is_met_by(&self, firing: &Firing) -> bool {
        let own = (self.component, &self.member, self.transition);
        firing.moves.iter().any(|one| (one.component, &one.member, one.transition) == own)
    }
}

/// The duties of an instance of a system. They read the same variables in the instance of any system that
/// only adds variables and components after these, and reads `now` alike.
pub fn duties(system: &System, instance: &Instance) -> Result<Vec<Duty>, Remark> {
    let source = |edge: &Edge| &system.components[edge.component].transitions[edge.transition];
    let is_fair = |edge: &&Edge| source(edge).fairness != Fairness::None;
    let invariants =
        Term::all(instance.clauses(|dynamics| dynamics.invariants.clone()).iter().map(|it| it.term));
    let mut duties = IndexMap::new();
    let mut add = |edges: &[&Edge], effect: &Effect| {
        for edge in edges.iter().copied().filter(is_fair) {
            let Some(enabled) = enabled(edges, effect, invariants) else {
                return Err(Remark::new(
                    source(edge).span,
                    "a fair transition needs parameters with few values, and no `where` on a choice",
                ));
            };
            let duty = duties.entry((edge.component, edge.member.clone(), edge.transition)).or_insert(Duty {
                is_strong: source(edge).fairness == Fairness::Strong,
                enabled: Term::bool(false),
                component: edge.component,
                member: edge.member.clone(),
                transition: edge.transition,
            });
            duty.enabled = duty.enabled | enabled;
        }
        Ok(())
    };
    for edge in instance.processes.iter().flat_map(|process| &process.edges) {
        add(&[edge], &edge.effect)?;
    }
    for meeting in &instance.meetings {
        let Some(fair) = meeting.seats.iter().flat_map(|seat| &seat.edges).find(is_fair) else { continue };
        let absences: Vec<_> = meeting.seats.iter().map(|seat| seat.weak.then(|| seat.absence())).collect();
        let per_seat = meeting.seats.iter().zip(&absences).map(|(seat, absence)| {
            let edges = seat.edges.iter().map(|edge| (Some(edge), &edge.effect));
            edges.chain(absence.iter().map(|effect| (None, effect))).collect::<Vec<_>>()
        });
        let too_many = || Remark::new(source(fair).span, "this fair transition has too many partners");
        for parts in combinations(&Vec::from_iter(per_seat)).ok_or_else(too_many)? {
            let (edges, effects): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
            add(&Vec::from_iter(edges.into_iter().flatten()), &Effect::together(&effects))?;
        }
    }
    Ok(duties.into_values().collect())
}

/// When a step can be taken, unless that depends on values that it leaves open.
fn enabled(edges: &[&Edge], effect: &Effect, invariants: Term) -> Option<Term> {
    let meaning = effect.meaning(edges.iter().flat_map(|edge| edge.parameters.iter().copied()));
    let new_value = |term: Term| Some(meaning.updates.iter().find(|(id, _)| Some(*id) == term.as_var())?.1);
    let lands = Rewriter::new(Leaves::VAR, new_value).apply(invariants);
    let is_open = |term: Term| term.mentions(Leaves::LOCAL.and(Leaves::NEXT));
    // A range between two numbers has a value, so it says nothing of the state.
    let is_fixed = |range: &Term| !range.mentions(Leaves::VAR);
    let ranges = Term::all(meaning.unknowns.iter().map(|unknown| unknown.within_type()).filter(is_fixed));
    let all = (meaning.stages.passed | meaning.outgrows) & lands;
    let needed = Term::all(all.conjuncts().filter(|part| ranges.conjuncts().all(|range| range != *part)));
    (!is_open(needed)).then_some(needed)
}
