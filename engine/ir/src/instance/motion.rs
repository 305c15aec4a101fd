//! The polynomial solution of an instance's flows.

use std::collections::BTreeMap;

use ahash::{AHashMap, AHashSet};
use polytick_number::Num;

use super::{Instance, InstanceError};
use crate::{Check, Flow, Kind, Law, Leaves, Remark, Rewriter, Role, Span, Term, VarId, descend};

/// How the variables of an instance move while time passes.
#[derive(Clone, Debug)]
pub struct Motion {
    /// Each variable that can move, as a term in [`Term::elapsed`], the state at the start, and
    /// the [`Term::rate`]s of `free`.
    pub curves: BTreeMap<VarId, Term>,
    /// The rates that are chosen for each time step.
    pub free: Vec<FreeRate>,
    /// What those rates must satisfy.
    pub allowed: Term,
    /// When the flows are defined.
    pub checks: Vec<Check>,
}

/// A derivative that the flows leave open.
#[derive(Clone, Debug)]
pub struct FreeRate {
    /// Whose it is.
    pub variable: VarId,
    /// Its least and greatest value, unless only [`Motion::allowed`] bounds it.
    pub range: Option<(Term, Term)>,
}

/// The coefficients of a term as a polynomial in a leaf, the constant first; `None` if it is none.
pub fn in_powers_of(leaf: Term, term: Term) -> Option<Vec<Term>> {
    expand(leaf, term, &mut AHashMap::new())
}

/// The integral from 0 of a polynomial in [`Term::elapsed`]; `None` if the term is none.
pub fn integral(rate: Term) -> Option<Term> {
    let powers = in_powers_of(Term::elapsed(), rate)?;
    Some(powers.iter().enumerate().rev().fold(Term::int(0), |higher, (power, coefficient)| {
        (higher + coefficient.scale(Num::ratio(1, power as i64 + 1))) * Term::elapsed()
    }))
}

fn expand(leaf: Term, term: Term, done: &mut AHashMap<Term, Vec<Term>>) -> Option<Vec<Term>> {
    if let Some(known) = done.get(&term) {
        return Some(known.clone());
    }
    let at = |powers: &[Term], power: usize| powers.get(power).copied().unwrap_or(Term::int(0));
    let mut powers = descend(|| match term.kind() {
        _ if term == leaf => Some(vec![Term::int(0), Term::int(1)]),
        Kind::Sum(constant, monomials) => {
            let parts: Vec<_> =
                monomials.iter().map(|(m, k)| Some((expand(leaf, *m, done)?, k))).collect::<Option<_>>()?;
            let coefficient = |power| {
                let constant = if power == 0 { constant.clone() } else { Num::ZERO };
                Term::linear(constant, parts.iter().map(|(powers, k)| (at(powers, power), (*k).clone())))
            };
            Some((0..parts.iter().map(|(powers, _)| powers.len()).max()?).map(coefficient).collect())
        }
        Kind::Product(factors) => factors.iter().try_fold(vec![Term::int(1)], |a, factor| {
            let b = expand(leaf, *factor, done)?;
            Some(
                (0..a.len() + b.len() - 1)
                    .map(|power| (0..=power).map(|i| at(&a, i) * at(&b, power - i)).sum())
                    .collect(),
            )
        }),
        Kind::Ite(condition, a, b) if !condition.contains(leaf) => {
            let (a, b) = (expand(leaf, *a, done)?, expand(leaf, *b, done)?);
            Some(
                (0..a.len().max(b.len()))
                    .map(|power| Term::ite(*condition, at(&a, power), at(&b, power)))
                    .collect(),
            )
        }
        _ => (!term.contains(leaf)).then(|| vec![term]),
    })?;
    while powers.len() > 1 && powers.last() == Some(&Term::int(0)) {
        powers.pop();
    }
    done.insert(term, powers.clone());
    Some(powers)
}

impl Motion {
    /// Solves the flows, in whichever locations they are in force.
    pub fn of(instance: &Instance) -> Result<Motion, InstanceError> {
        let mut motion = Motion {
            curves: BTreeMap::new(),
            free: Vec::new(),
            allowed: Term::bool(true),
            checks: Vec::new(),
        };
        let mut allowed = Vec::new();
        let mut laws: BTreeMap<VarId, Vec<(Term, &Flow)>> = BTreeMap::new();
        for (active, dynamics) in instance.all_dynamics() {
            for flow in &dynamics.flows {
                match &flow.law {
                    Law::Constraint(constraint) => allowed.push(active.implies(*constraint)),
                    Law::Rate { place, .. } | Law::Evolution { place, .. } => {
                        laws.entry(place.as_var().expect("an instance's flows name variables"))
                            .or_default()
                            .push((active, flow));
                    }
                }
            }
        }
        let mut rates = BTreeMap::new();
        for (id, variable) in instance.declared().filter(|(_, variable)| variable.role == Role::Analog) {
            motion.free.push(FreeRate { variable: id, range: None });
            rates.insert(id, (variable.term.rate(), variable.span));
        }
        let mut must_not_move: Vec<(Term, Span)> =
            allowed.iter().map(|term| (*term, Span::default())).collect();
        for (id, laws) in laws {
            let variable = instance.variable(id).term;
            let (mut rate, mut range, mut governed) = (Term::int(0), None, AHashSet::new());
            let automaton = Term::variables([laws[0].0]);
            for (active, flow) in &laws {
                // Only different locations of one automaton exclude each other.
                if !governed.insert(*active) || Term::variables([*active]) != automaton {
                    let message = format!("`{}` has two flows", instance.variable(id).name);
                    return Err(InstanceError::Invalid(Remark::new(flow.span, message)));
                }
                let mut note = |checks: &[Check]| {
                    motion.checks.extend(checks.iter().map(|c| c.map(|t| active.implies(t))))
                };
                match &flow.law {
                    Law::Evolution { value, .. } => {
                        note(&value.checks);
                        let elsewhere = motion.curves.get(&id).copied().unwrap_or(variable);
                        motion.curves.insert(id, Term::ite(*active, value.term, elsewhere));
                    }
                    Law::Rate { low, high, .. } => {
                        note(&low.checks);
                        note(&high.checks);
                        let is_free = low.term != high.term;
                        rate = Term::ite(*active, if is_free { variable.rate() } else { low.term }, rate);
                        if is_free {
                            let (least, greatest) = range.unwrap_or((Term::int(0), Term::int(0)));
                            range = Some((
                                Term::ite(*active, low.term, least),
                                Term::ite(*active, high.term, greatest),
                            ));
                            must_not_move.extend([(low.term, flow.span), (high.term, flow.span)]);
                        }
                    }
                    Law::Constraint(_) => {}
                }
            }
            if let Some((low, high)) = range {
                allowed.push(low.le(variable.rate()) & variable.rate().le(high));
                motion.free.push(FreeRate { variable: id, range });
            }
            if rate != Term::int(0) {
                rates.insert(id, (rate, laws[0].1.span));
            }
        }
        while let Some(&id) = rates.keys().next() {
            motion.integrate(instance, id, &mut rates, &mut Vec::new())?;
        }
        if let Some((_, span)) =
            must_not_move.into_iter().find(|(term, _)| motion.after(*term, Term::elapsed()) != *term)
        {
            return Err(InstanceError::unsupported(span, "the bounds of this flow change while time passes"));
        }
        motion.allowed = Term::all(allowed);
        Ok(motion)
    }

    /// Solves one flow, after those that it reads.
    fn integrate(
        &mut self,
        instance: &Instance,
        id: VarId,
        unsolved: &mut BTreeMap<VarId, (Term, Span)>,
        waiting: &mut Vec<VarId>,
    ) -> Result<(), InstanceError> {
        let Some(&(rate, span)) = unsolved.get(&id) else { return Ok(()) };
        let variable = instance.variable(id);
        let refuse =
            |why| Err(InstanceError::unsupported(span, format!("the flow of `{}` {why}", variable.name)));
        if waiting.contains(&id) {
            return refuse("depends on its own value, so its solution is not a polynomial");
        }
        waiting.push(id);
        let without_rates =
            Rewriter::new(Leaves::RATE, |t| matches!(t.kind(), Kind::Rate(_)).then(Term::now)).apply(rate);
        for read in Term::variables([without_rates]) {
            descend(|| self.integrate(instance, read, unsolved, waiting))?;
        }
        waiting.pop();
        let Some(integral) = integral(self.after(rate, Term::elapsed())) else {
            return refuse("tests, rounds or divides by a value that moves");
        };
        // In the locations that give the variable an evolution, its rate is zero.
        let curve = self.curves.entry(id).or_insert(variable.term);
        *curve = *curve + integral;
        unsolved.remove(&id);
        Ok(())
    }

    /// What a term is worth once `elapsed` has passed, in terms of the state at the start.
    pub fn after(&self, term: Term, elapsed: Term) -> Term {
        let moved = |term: Term| match term.kind() {
            Kind::Rate(_) => Some(term),
            _ => self.curves.get(&term.as_var()?).map(|curve| curve.substitute(Term::elapsed(), elapsed)),
        };
        Rewriter::new(Leaves::VAR, moved).apply(term)
    }
}
