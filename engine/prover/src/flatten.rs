//! Pushes every access to a structured value down to a variable, so that only scalars are left.

use ahash::AHashMap;
use polytick_ir::{Binder, Kind, Leaves, Term, Type, TypeKind, descend};

use crate::binders::{Fresh, literal_values};

/// A sum over more values than this, or with more subterms once it is written out, is left as it is.
const MAX_SUMMANDS: i64 = 256;
const MAX_SUM_SIZE: i64 = 1 << 15;

pub(crate) struct Flattener<'a> {
    pub(crate) fresh: &'a Fresh,
    done: AHashMap<Term, Term>,
}

impl<'a> Flattener<'a> {
    pub(crate) fn new(fresh: &'a Fresh) -> Flattener<'a> {
        Flattener { fresh, done: AHashMap::new() }
    }

    pub(crate) fn flatten(&mut self, term: Term) -> Term {
        if term.depth() == 0 {
            return term;
        }
        if let Some(known) = self.done.get(&term) {
            return *known;
        }
        let flat = descend(|| {
            let rebuilt = term.map_children(&mut |child| self.flatten(child));
            self.reduce(rebuilt).map_or(rebuilt, |reduced| self.flatten(reduced))
        });
        self.done.insert(term, flat);
        flat
    }

    /// One step towards scalars, for a term whose operands are flat.
    fn reduce(&mut self, term: Term) -> Option<Term> {
        let one = Term::int(1);
        let whole = match term.kind() {
            Kind::Select(whole, _) | Kind::Length(whole) | Kind::Tag(whole) | Kind::Field(whole, ..) => {
                *whole
            }
            Kind::Equal(a, b) if !a.ty().is_bool() => return Some(self.part_by_part(*a, *b)),
            Kind::Bind(Binder::Sum, local, body) => {
                let mut size = 1;
                Term::walk([*body], Leaves::ANY, |_| size += 1);
                return Some(
                    literal_values(local.ty, MAX_SUMMANDS.min(MAX_SUM_SIZE / size))?
                        .into_iter()
                        .map(|value| self.fresh.instantiate(*body, *local, value))
                        .sum(),
                );
            }
            _ => return None,
        };
        // The same item is then the same term, also inside a product.
        if let Kind::Select(_, at) = term.kind()
            && let Kind::Ite(condition, a, b) = at.kind()
        {
            return Some(Term::ite(*condition, whole.select(*a), whole.select(*b)));
        }
        let of = |other: &Term| match term.kind() {
            Kind::Select(_, at) => other.select(*at),
            Kind::Field(_, tag, at) => other.field(*tag, *at),
            Kind::Length(_) => other.length(),
            _ => other.tag(),
        };
        Some(match (term.kind(), whole.kind()) {
            (_, Kind::Ite(condition, a, b)) => Term::ite(*condition, of(a), of(b)),
            (Kind::Select(_, at), Kind::Store(old, position, item)) => {
                Term::ite(at.equals(*position), *item, of(old))
            }
            (Kind::Select(_, at), Kind::Insert(old, position, item)) => Term::ite(
                at.lt(*position),
                of(old),
                Term::ite(at.equals(*position), *item, old.select(*at - one)),
            ),
            (Kind::Select(_, at), Kind::Remove(old, position)) => {
                Term::ite(at.lt(*position), of(old), old.select(*at + one))
            }
            (Kind::Select(_, at), Kind::Bind(Binder::Array, local, body)) => {
                self.fresh.instantiate(*body, *local, *at)
            }
            (Kind::Select(_, at), Kind::List(_, items)) => {
                let offset = *at - whole.positions().bounds().0?;
                let Some((last, others)) = items.split_last() else { return Some(self.any_value(term.ty())) };
                others.iter().enumerate().rfold(*last, |later, (k, item)| {
                    Term::ite(offset.equals(Term::int(k as i64)), *item, later)
                })
            }
            (Kind::Length(_), Kind::Store(old, ..)) => old.length(),
            (Kind::Length(_), Kind::Insert(old, ..)) => old.length() + one,
            (Kind::Length(_), Kind::Remove(old, _)) => old.length() - one,
            (Kind::Field(..), Kind::Construct(..)) => self.any_value(term.ty()),
            _ => return None,
        })
    }

    fn part_by_part(&self, a: Term, b: Term) -> Term {
        if a.ty().element().is_some() {
            let at = self.fresh.local(a.positions());
            let is_seq = matches!(a.ty().kind(), TypeKind::Seq { .. });
            let items = Term::forall(at, a.select(at.into()).equals(b.select(at.into())));
            return if is_seq { a.length().equals(b.length()) & items } else { items };
        }
        let forms = a.ty().constructors().iter().zip(0..).map(|(form, tag)| {
            a.is(tag).implies(Term::all(
                (0..form.fields.len() as u32).map(|at| a.field(tag, at).equals(b.field(tag, at))),
            ))
        });
        a.tag().equals(b.tag()) & Term::all(forms)
    }

    /// For what no defined expression reads.
    fn any_value(&self, ty: Type) -> Term {
        match ty.kind() {
            TypeKind::Bool => Term::bool(false),
            TypeKind::Seq { .. } => Term::list(ty, []),
            TypeKind::Array { index, element } => {
                Term::bind(Binder::Array, self.fresh.local(*index), self.any_value(*element))
            }
            TypeKind::Data { constructors, .. } => {
                Term::construct(ty, 0, constructors[0].fields.iter().map(|(_, field)| self.any_value(*field)))
            }
            _ => Term::int(0),
        }
    }
}
