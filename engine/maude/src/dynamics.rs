//! The clauses that govern time, as conditions on one state.

use polytick_ir::{
    Binder, Checked, Dynamics, Kind, Leaves, Local, Rewriter, Term, Type, descend, in_powers_of, throughout,
};

use crate::discrete::conjunction;
use crate::model::Model;

/// Dynamics, with when they are in force and the member index that they read.
pub(crate) struct InForce<'a> {
    pub(crate) active: Term,
    pub(crate) member: Option<Local>,
    pub(crate) dynamics: &'a Dynamics,
}

impl Model<'_> {
    pub(crate) fn in_force(&self) -> impl Iterator<Item = InForce<'_>> {
        self.system.components.iter().flat_map(|component| {
            let located = component.automaton.iter().flat_map(|automaton| {
                let location = self.system.term(automaton.variable);
                automaton
                    .locations
                    .iter()
                    .zip(0..)
                    .map(move |(own, at)| (location.equals(Term::int(at)), own))
            });
            let all = [(Term::bool(true), &component.dynamics)].into_iter().chain(located);
            all.map(|(active, dynamics)| InForce { active, member: component.member, dynamics })
        })
    }

    /// That all clauses of one kind are defined, and that they hold.
    pub(crate) fn clauses(&self, kind: impl Fn(&Dynamics) -> Vec<Checked>) -> [Term; 2] {
        let each = self.in_force().map(|InForce { active, member, dynamics }| {
            let own = conjunction(&kind(dynamics));
            own.map(|term| for_all(member.as_slice(), active.implies(term)))
        });
        let (defined, holds): (Vec<_>, Vec<_>) = each.map(<(_, _)>::from).unzip();
        [Term::all(defined), Term::all(holds)]
    }

    /// That a condition on [`Term::elapsed`] holds at every instant of a time step, perhaps but for
    /// the last. In the result, the elapsed time is the length of the step.
    pub(crate) fn always(&self, condition: Term, at_the_end: bool) -> Term {
        let elapsed = Term::elapsed();
        let moves = |term: &Term| term.mentions(Leaves::ELAPSED);
        let is_steady = |ty: Type| !<[_; 2]>::from(ty.bounds()).iter().flatten().any(moves);
        descend(|| match negation_inwards(condition).kind() {
            _ if !moves(&condition) => condition,
            Kind::And(parts) => Term::all(parts.iter().map(|part| self.always(*part, at_the_end))),
            Kind::Or(parts) if !parts.iter().all(moves) => {
                let (moving, steady): (Vec<_>, Vec<_>) = parts.iter().copied().partition(moves);
                Term::any(steady) | self.always(Term::any(moving), at_the_end)
            }
            Kind::Bind(Binder::Forall, local, body) if is_steady(local.ty) => {
                Term::forall(*local, self.always(*body, at_the_end))
            }
            kind => {
                let instant = self.fresh(Type::number(false, Some(Term::int(0)), Some(elapsed)));
                let is_plain = is_plain(elapsed, condition);
                if is_plain && at_the_end && matches!(kind, Kind::Compare(..)) {
                    return throughout(condition, instant);
                }
                let plain = if is_plain { condition } else { cases_outwards(self.unrolled(condition)) };
                let is_excused = Term::bool(!at_the_end) & Term::from(instant).equals(elapsed);
                Term::forall(instant, plain.substitute(elapsed, instant.into()) | is_excused)
            }
        })
    }
}

/// The values of a real at which a condition can change, if it is linear in it.
pub(crate) fn turning_points(real: Term, condition: Term) -> Option<Vec<Term>> {
    let mut polynomials = Vec::new();
    Term::walk([condition], Leaves::LOCAL, |term| match term.kind() {
        Kind::Compare(_, polynomial) if term.contains(real) => polynomials.push(*polynomial),
        _ => {}
    });
    let root = |polynomial| match in_powers_of(real, polynomial)?[..] {
        [_] => Some(Term::int(0)),
        [start, slope] => Some(-start / slope),
        _ => None,
    };
    is_plain(real, condition).then(|| polynomials.into_iter().map(root).collect())?
}

pub(crate) fn for_all(locals: &[Local], body: Term) -> Term {
    locals.iter().rev().fold(body, |body, local| Term::forall(*local, body))
}

fn negation_inwards(condition: Term) -> Term {
    let Kind::Not(opposite) = condition.kind() else { return condition };
    match opposite.kind() {
        Kind::And(parts) => Term::any(parts.iter().map(|part| !*part)),
        Kind::Or(parts) => Term::all(parts.iter().map(|part| !*part)),
        Kind::Bind(Binder::Exists, local, body) => Term::forall(*local, !*body),
        _ => condition,
    }
}

/// Whether a leaf occurs only in polynomials that are compared, and outside all binders.
fn is_plain(leaf: Term, condition: Term) -> bool {
    let mut plain = true;
    Term::walk([condition], Leaves::ELAPSED.and(Leaves::LOCAL), |term| {
        plain &= match term.kind() {
            Kind::Ite(test, ..) => term.ty().is_bool() || !test.contains(leaf),
            Kind::Equal(a, _) if a.ty().is_bool() => true,
            Kind::Sum(..)
            | Kind::Product(_)
            | Kind::Compare(..)
            | Kind::Not(_)
            | Kind::And(_)
            | Kind::Or(_) => true,
            _ => term == leaf || !term.contains(leaf),
        };
    });
    plain
}

/// Takes the choices that time decides, such as that of `abs`, out of the comparisons.
fn cases_outwards(condition: Term) -> Term {
    let split = |atom: Term| {
        let Kind::Compare(_, polynomial) = atom.kind() else { return None };
        let mut moving = None;
        Term::walk([*polynomial], Leaves::ELAPSED, |term| match term.kind() {
            Kind::Ite(test, ..) if test.mentions(Leaves::ELAPSED) => moving = Some(*test),
            _ => {}
        });
        let test = moving?;
        let [a, b] = [true, false].map(|truth| {
            let decided =
                Rewriter::new(Leaves::ELAPSED, |term| (term == test).then(|| Term::bool(truth))).apply(atom);
            descend(|| cases_outwards(decided))
        });
        Some(Term::ite(cases_outwards(test), a, b))
    };
    Rewriter::new(Leaves::ELAPSED, split).apply(condition)
}
