//! Putting terms in the place of bound names, without capture.

use std::cell::Cell;

use polytick_ir::{Binder, Kind, Leaves, Local, Rewriter, Term, Type};

/// Ids of locals that nothing uses yet.
pub(crate) struct Fresh(Cell<u32>);

impl Fresh {
    pub(crate) fn from(first: u32) -> Fresh {
        Fresh(Cell::new(first))
    }

    pub(crate) fn next_id(&self) -> u32 {
        self.0.get()
    }

    pub(crate) fn local(&self, ty: Type) -> Local {
        Local { id: self.0.replace(self.0.get() + 1), ty }
    }

    /// The body with a value for a local.
    pub(crate) fn instantiate(&self, body: Term, local: Local, value: Term) -> Term {
        let in_value = locals(value);
        let replace = |term: Term| match term.kind() {
            Kind::Local(own) if own.id == local.id => Some(value),
            Kind::Bind(binder, own, inner)
                if own.id == local.id || in_value.iter().any(|free| free.id == own.id) =>
            {
                let renamed = self.local(own.ty);
                let apart = Term::bind(*binder, renamed, self.instantiate(*inner, *own, renamed.into()));
                Some(self.instantiate(apart, local, value))
            }
            _ => None,
        };
        Rewriter::new(Leaves::LOCAL, replace).apply(body)
    }
}

/// The locals that occur in a term, by rising id.
pub(crate) fn locals(term: Term) -> Vec<Local> {
    let mut found = Vec::new();
    Term::walk([term], Leaves::LOCAL, |part| {
        if let Kind::Local(local) = part.kind() {
            found.push(*local);
        }
    });
    found.sort_by_key(|local| local.id);
    found.dedup_by_key(|local| local.id);
    found
}

/// The body, for all values of the locals.
pub(crate) fn for_all(locals: impl DoubleEndedIterator<Item = Local>, body: Term) -> Term {
    locals.rev().fold(body, |inner, local| Term::forall(local, inner))
}

/// The conjuncts of a condition, also those under universal quantifiers, each under its own.
pub(crate) fn clauses(condition: Term) -> Vec<Term> {
    let split = |part: Term| match part.kind() {
        Kind::Bind(Binder::Forall, local, body) => {
            clauses(*body).into_iter().map(|clause| Term::forall(*local, clause)).collect()
        }
        _ => vec![part],
    };
    condition.conjuncts().flat_map(split).collect()
}

/// That a scalar lies within the bounds of a type, those of an enum included.
pub(crate) fn within(ty: Type, value: Term) -> Term {
    let (low, high) = ty.bounds();
    Type::number(false, low, high).contains(value)
}

/// The values of a type that has at most `limit`, and literal bounds.
pub(crate) fn literal_values(ty: Type, limit: i64) -> Option<Vec<Term>> {
    if ty.is_bool() {
        return Some(vec![Term::bool(false), Term::bool(true)]);
    }
    let (low, high) = ty.bounds();
    let (low, high) = (low?.as_number()?.to_i64()?, high?.as_number()?.to_i64()?);
    (ty.is_integer() && high.saturating_sub(low) < limit).then(|| (low..=high).map(Term::int).collect())
}

pub(crate) fn has_binder(term: Term) -> bool {
    let mut found = false;
    Term::walk([term], Leaves::LOCAL, |part| found |= matches!(part.kind(), Kind::Bind(..)));
    found
}
