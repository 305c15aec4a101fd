//! What is known on the path that an evaluation has taken. It prunes cases; knowing less is safe.

use std::cmp::Ordering;

use polytick_ir::{Interval, Kind, Num, Relation, Term};

#[derive(Clone, Default)]
pub(super) struct Facts(Vec<Term>);

/// The values that a sum of monomials can still take.
struct Room {
    /// Each with whether it is left out.
    low: Option<(Num, bool)>,
    high: Option<(Num, bool)>,
    gaps: Vec<Num>,
}

impl Facts {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn truncate(&mut self, len: usize) {
        self.0.truncate(len);
    }

    /// What has been assumed since there were `len` facts.
    pub(super) fn since(&self, len: usize) -> Term {
        Term::all(self.0.iter().skip(len).copied())
    }

    pub(super) fn assume(&mut self, fact: Term) {
        self.0.push(fact);
        match fact.kind() {
            Kind::And(parts) => parts.iter().for_each(|part| self.assume(*part)),
            Kind::Not(opposite) if let Kind::Or(parts) = opposite.kind() => {
                parts.iter().for_each(|part| self.assume(!*part))
            }
            _ => {}
        }
    }

    /// The condition, or its truth value where the facts settle it.
    pub(super) fn settle(&self, condition: Term) -> Term {
        self.decide(condition).map_or(condition, Term::bool)
    }

    pub(super) fn decide(&self, condition: Term) -> Option<bool> {
        if let Some(holds) =
            [true, false].into_iter().find(|holds| self.0.contains(&signed(condition, *holds)))
        {
            return Some(holds);
        }
        match condition.kind() {
            Kind::Bool(value) => Some(*value),
            Kind::Not(opposite) => self.decide(*opposite).map(|holds| !holds),
            Kind::And(parts) | Kind::Or(parts) => {
                let absorbing = matches!(condition.kind(), Kind::Or(_));
                let mut is_open = false;
                for part in parts {
                    match self.decide(*part) {
                        Some(holds) if holds == absorbing => return Some(absorbing),
                        known => is_open |= known.is_none(),
                    }
                }
                (!is_open).then_some(!absorbing)
            }
            Kind::Compare(relation, polynomial) => {
                let (subject, edge, rises) = against_edge(*polynomial);
                let room = self.room(subject);
                let sides = [Ordering::Less, Ordering::Equal, Ordering::Greater].into_iter();
                let mut truths = sides
                    .filter(|side| room.reaches(&edge, *side))
                    .map(|side| relation.admits(if rises { side } else { side.reverse() }));
                let first = truths.next().unwrap_or(true);
                truths.all(|holds| holds == first).then_some(first)
            }
            _ => None,
        }
    }

    fn room(&self, subject: Term) -> Room {
        let declared = subject.monomials().fold(Interval::new(Num::ZERO, Num::ZERO), |sum, (monomial, k)| {
            sum.plus(&declared_range(monomial).scale(&k))
        });
        let closed = |end: Option<Num>| end.map(|end| (end, false));
        let mut room = Room { low: closed(declared.low), high: closed(declared.high), gaps: Vec::new() };
        for fact in &self.0 {
            let (atom, holds) =
                if let Kind::Not(atom) = fact.kind() { (*atom, false) } else { (*fact, true) };
            let Kind::Compare(relation, polynomial) = atom.kind() else { continue };
            if polynomial.monomials().next().map(|(first, _)| first)
                != subject.monomials().next().map(|(first, _)| first)
            {
                continue;
            }
            let (own, edge, rises) = against_edge(*polynomial);
            if own == subject && !holds {
                room.gaps.push(edge);
            } else if own == subject {
                let end = (edge, *relation == Relation::Below);
                if *relation == Relation::Equal || !rises {
                    room.low = room.low.take().max(Some(end.clone()));
                }
                let is_tighter = |high: &(Num, bool)| (&end.0, !end.1) < (&high.0, !high.1);
                if (*relation == Relation::Equal || rises) && room.high.as_ref().is_none_or(is_tighter) {
                    room.high = Some(end);
                }
            }
        }
        if subject.ty().is_integer() {
            for (end, step) in [(&mut room.low, Num::ONE), (&mut room.high, -Num::ONE)] {
                while let Some((end, _)) = end.as_mut().filter(|(end, _)| room.gaps.contains(end)) {
                    *end = &*end + &step;
                }
            }
        }
        room
    }
}

impl Room {
    /// Whether a value may lie on this side of an edge.
    fn reaches(&self, edge: &Num, side: Ordering) -> bool {
        let passes = |end: &Option<(Num, bool)>, inwards: Ordering| {
            end.as_ref().is_none_or(|(end, is_open)| {
                edge.cmp(end) == inwards || (edge == end && side.is_eq() && !is_open)
            })
        };
        let (above_low, below_high) =
            (passes(&self.low, Ordering::Greater), passes(&self.high, Ordering::Less));
        match side {
            Ordering::Less => above_low,
            Ordering::Equal => above_low && below_high && !self.gaps.contains(edge),
            Ordering::Greater => below_high,
        }
    }
}

pub(super) fn signed(condition: Term, holds: bool) -> Term {
    if holds { condition } else { !condition }
}

/// A polynomial as `k * (subject - edge)`, where the subject starts with coefficient 1; and whether
/// `k` is positive.
fn against_edge(polynomial: Term) -> (Term, Num, bool) {
    let leading = polynomial.monomials().next().map_or(Num::ONE, |(_, k)| k);
    let subject =
        Term::linear(Num::ZERO, polynomial.monomials().map(|(monomial, k)| (monomial, k / &leading)));
    (subject, -(polynomial.constant() / &leading), leading.is_positive())
}

fn declared_range(monomial: Term) -> Interval {
    let literal = |end: Option<Term>| end?.as_number().cloned();
    match monomial.kind() {
        Kind::Length(_) => Interval { low: Some(Num::ZERO), high: None },
        Kind::Tag(whole) => Interval::new(Num::ZERO, Num::from(whole.ty().constructors().len() - 1)),
        Kind::Var(..) | Kind::Local(_) | Kind::Select(..) | Kind::Field(..) => {
            let (low, high) = monomial.ty().bounds();
            Interval { low: literal(low), high: literal(high) }
        }
        _ => Interval::default(),
    }
}
