//! Assignments in branches, as the IR's conditional updates.

use ahash::AHashMap;
use polytick_ir::{Kind, Span, Term, Update};

/// `place := value`, where a condition holds.
#[derive(Clone, Copy)]
pub(crate) struct Write {
    pub condition: Term,
    pub place: Term,
    pub value: Term,
    pub span: Span,
}

/// From a structured value to one of its parts.
#[derive(Clone, Copy)]
pub(crate) enum Step {
    Item(Term),
    Field(u32),
}

/// The variable that a place is a part of, and the way from there to the place.
pub(crate) fn split(mut place: Term) -> (Term, Vec<Step>) {
    let mut steps = Vec::new();
    loop {
        let (whole, step) = match place.kind() {
            Kind::Select(whole, position) => (*whole, Step::Item(*position)),
            Kind::Field(whole, _, position) => (*whole, Step::Field(*position)),
            _ => break,
        };
        steps.push(step);
        place = whole;
    }
    steps.reverse();
    (place, steps)
}

/// The part of a value that the steps lead to.
pub(crate) fn follow(whole: Term, steps: &[Step]) -> Term {
    steps.iter().fold(whole, |whole, step| match *step {
        Step::Item(position) => whole.select(position),
        Step::Field(position) => whole.field(0, position),
    })
}

/// The condition that one of two places is, or is a part of, the other.
pub(crate) fn overlap(a: Term, b: Term) -> Term {
    let ((a, to_a), (b, to_b)) = (split(a), split(b));
    if a != b {
        return Term::bool(false);
    }
    Term::all(to_a.iter().zip(&to_b).map(|steps| match steps {
        (Step::Item(a), Step::Item(b)) => a.equals(*b),
        (Step::Field(a), Step::Field(b)) => Term::bool(a == b),
        _ => Term::bool(false),
    }))
}

/// The writes of the first branch whose condition holds, or else of the last. Halving keeps the
/// conditions of a long chain short.
pub(crate) fn first_of(branches: &[(Term, Vec<Write>)]) -> Vec<Write> {
    if branches.len() <= 1 {
        return branches.iter().flat_map(|(_, writes)| writes.clone()).collect();
    }
    let (earlier, later) = branches.split_at(branches.len() / 2);
    let is_earlier = Term::any(earlier.iter().map(|(condition, _)| *condition));
    either(is_earlier, first_of(earlier), first_of(later))
}

/// The writes of `if condition { then } else { otherwise }`, with those to one place made one.
fn either(condition: Term, then: Vec<Write>, otherwise: Vec<Write>) -> Vec<Write> {
    let mut unmatched: AHashMap<Term, usize> = then.iter().map(|write| write.place).zip(0..).collect();
    let mut writes: Vec<_> =
        then.iter().map(|write| Write { condition: condition & write.condition, ..*write }).collect();
    for other in otherwise {
        match unmatched.remove(&other.place) {
            Some(at) => {
                writes[at].condition = Term::ite(condition, then[at].condition, other.condition);
                writes[at].value = Term::ite(condition, then[at].value, other.value);
            }
            None => writes.push(Write { condition: !condition & other.condition, ..other }),
        }
    }
    writes
}

impl From<Write> for Update {
    fn from(Write { condition, place, value, span }: Write) -> Update {
        Update { when: condition, place: place.into(), value: value.into(), span }
    }
}
