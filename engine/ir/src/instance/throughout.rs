//! "At every instant of the time step", without the quantifier where that can be done.
//!
//! No step may break an invariant on the way, and machine code and solvers can only test
//! a condition on the state at the start.

use crate::{Kind, Leaves, Local, Relation, Rewriter, Term, in_powers_of};

/// Testing every root against every atom is quadratic; past this many, the sweep does better.
const MAX_ATOMS: usize = 12;

/// That a condition on [`Term::elapsed`] holds for every value of `instant`, which ranges from 0
/// to the positive duration.
pub fn throughout(condition: Term, instant: Local) -> Term {
    if !condition.mentions(Leaves::ELAPSED) {
        return condition;
    }
    let duration = instant.ty.bounds().1.expect("an instant has a range");
    let negated = |parts: &'static [Term]| parts.iter().map(|part| !*part);
    let eliminated = match condition.kind() {
        Kind::And(parts) => Some(Term::all(parts.iter().map(|part| throughout(*part, instant)))),
        Kind::Or(parts) if parts.iter().any(|part| !part.mentions(Leaves::ELAPSED)) => {
            let (moving, steady): (Vec<_>, Vec<_>) =
                parts.iter().partition(|part| part.mentions(Leaves::ELAPSED));
            Some(Term::any(steady) | throughout(Term::any(moving), instant))
        }
        Kind::Not(opposite) => match opposite.kind() {
            Kind::And(parts) => Some(throughout(Term::any(negated(parts)), instant)),
            Kind::Or(parts) => Some(throughout(Term::all(negated(parts)), instant)),
            _ => None,
        },
        Kind::Compare(relation, polynomial) => one_atom(*relation, *polynomial, duration),
        _ => None,
    };
    eliminated
        .or_else(|| linear_atoms(condition, duration))
        .unwrap_or_else(|| Term::forall(instant, condition.substitute(Term::elapsed(), instant.into())))
}

/// A line is judged at its ends, and a parabola at its top too.
fn one_atom(relation: Relation, polynomial: Term, duration: Term) -> Option<Term> {
    let at = |instant| Term::compare(relation, polynomial.substitute(Term::elapsed(), instant));
    let zero = Term::int(0);
    let inside = match in_powers_of(Term::elapsed(), polynomial)?[..] {
        [_] | [_, _] => Term::bool(true),
        [_, _, a] if relation == Relation::Equal => a.equals(zero),
        [c, b, a] => {
            let peaks_inside = b.gt(zero) & (b + Term::int(2) * a * duration).lt(zero);
            peaks_inside.implies(Term::compare(relation, b * b - Term::int(4) * a * c))
        }
        _ => return None,
    };
    Some(at(zero) & at(duration) & inside)
}

/// Where every atom is linear in time, the condition can only change at their roots, so it is
/// enough to test the start, each root, and the moments just after them.
fn linear_atoms(condition: Term, duration: Term) -> Option<Term> {
    let mut lines = Vec::new();
    Term::walk([condition], Leaves::ELAPSED, |term| {
        if let Kind::Compare(relation, polynomial) = term.kind() {
            lines.push(match in_powers_of(Term::elapsed(), *polynomial).as_deref() {
                Some(&[start]) => Some((term, *relation, start, Term::int(0))),
                Some(&[start, slope]) => Some((term, *relation, start, slope)),
                _ => None,
            });
        }
    });
    let lines: Vec<_> =
        lines.into_iter().collect::<Option<Vec<_>>>().filter(|lines| lines.len() <= MAX_ATOMS)?;
    let zero = Term::int(0);
    // An instant is `time / scale`, where the scale is a square, so that no sign changes.
    let roots = lines.iter().map(|&(_, _, start, slope)| (-start * slope, slope * slope));
    let tests = [(zero, Term::int(1))].into_iter().chain(roots).flat_map(|(time, scale)| {
        [false, true].map(|just_after| {
            let atom_then = |term| {
                let &(_, relation, start, slope) = lines.iter().find(|line| line.0 == term)?;
                let value = start * scale + slope * time;
                let now = Term::compare(relation, value);
                Some(if just_after {
                    Term::ite(value.equals(zero), Term::compare(relation, slope), now)
                } else {
                    now
                })
            };
            let in_time = if just_after { time.lt(duration * scale) } else { time.le(duration * scale) };
            (scale.gt(zero) & time.ge(zero) & in_time)
                .implies(Rewriter::new(Leaves::ELAPSED, atom_then).apply(condition))
        })
    });
    Some(Term::all(tests))
}
