//! An assertion as a clause. Its negation must be a conjunction under existential quantifiers, so
//! that `=>`, `or` and `not` forms of one clause are all read alike.

use ahash::{AHashMap, AHashSet};
use polytick_ir::{Binder, Kind, Leaves, Span, Term, descend};

use super::formula::{Atom, Context};
use crate::Outcome;
use crate::diagnostics::fail;

/// `body && constraint implies head`, for all values of its locals.
pub(super) struct Clause {
    pub(super) body: Option<Atom>,
    pub(super) constraint: Term,
    /// A query has none.
    pub(super) head: Option<Atom>,
    pub(super) span: Span,
}

impl Clause {
    pub(super) fn new(assertion: Term, context: &Context, span: Span) -> Outcome<Clause> {
        let (mut bodies, mut heads, mut constraints) = (Vec::new(), Vec::new(), Vec::new());
        let mut open = vec![without_witnesses(!assertion, true, &mut AHashMap::new())];
        let mut seen = AHashSet::new();
        while let Some(part) = open.pop() {
            match (part.kind(), (!part).kind()) {
                _ if !seen.insert(part) => {}
                (Kind::And(parts), _) => open.extend(parts),
                (_, Kind::Or(parts)) => open.extend(parts.iter().map(|part| !*part)),
                _ => match (context.atoms.get(&part), context.atoms.get(&!part)) {
                    (Some(atom), _) => bodies.push(atom.clone()),
                    (_, Some(atom)) => heads.push(atom.clone()),
                    _ => constraints.push(part),
                },
            }
        }
        let name = |atom: &Atom| context.predicates[atom.predicate].name;
        if let [a, b, ..] = &bodies[..] {
            let (a, b) = (name(a), name(b));
            return fail(span, format!("`{a}` and `{b}` are in one body; only linear clauses are supported"));
        }
        if let [a, b, ..] = &heads[..] {
            return fail(
                span,
                format!("this is not a Horn clause: it concludes `{}` or `{}`", name(a), name(b)),
            );
        }
        let constraint = Term::all(constraints);
        let arguments = bodies.iter().chain(&heads).flat_map(|atom| atom.arguments.iter().copied());
        let mut fault = None;
        Term::walk(arguments.chain([constraint]), Leaves::LOCAL, |term| {
            if let Some(atom) = context.atoms.get(&term) {
                fault = Some(format!("`{}` must be the head, or a conjunct of the body", name(atom)));
            } else if matches!(term.kind(), Kind::Bind(..)) {
                fault =
                    Some("of quantifiers in a body, only `exists` under `and` and `or` is supported".into());
            }
        });
        fault.map_or(Ok(Clause { body: bodies.pop(), constraint, head: heads.pop(), span }), |why| {
            fail(span, why)
        })
    }
}

/// Drops the quantifiers that ask for a witness, whose variables then belong to the clause.
fn without_witnesses(term: Term, positive: bool, done: &mut AHashMap<(Term, bool), Term>) -> Term {
    if let Some(known) = done.get(&(term, positive)) {
        return *known;
    }
    let result = descend(|| match term.kind() {
        Kind::Bind(binder, _, body) if (*binder == Binder::Exists) == positive => {
            without_witnesses(*body, positive, done)
        }
        Kind::Not(inner) => !without_witnesses(*inner, !positive, done),
        Kind::And(_) | Kind::Or(_) => term.map_children(&mut |part| without_witnesses(part, positive, done)),
        Kind::Ite(condition, a, b) => Term::ite(
            *condition,
            without_witnesses(*a, positive, done),
            without_witnesses(*b, positive, done),
        ),
        _ => term,
    });
    done.insert((term, positive), result);
    result
}
