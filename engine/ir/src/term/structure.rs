//! Arrays, sequences, records and variants.

use super::{Binder, Kind, Local, Term};
use crate::{Type, TypeKind};

impl Term {
    /// An array or a sequence of this type. An array needs one item for each position.
    pub fn list(ty: Type, items: impl IntoIterator<Item = Term>) -> Term {
        Term::intern(Kind::List(ty, items.into_iter().collect()))
    }

    /// The type of the valid positions of this array or sequence.
    pub fn positions(self) -> Type {
        match self.ty().kind() {
            TypeKind::Array { index, .. } => *index,
            _ => Type::range(Term::int(0), self.length() - Term::int(1)),
        }
    }

    /// The item of this array or sequence at a position.
    pub fn select(self, position: Term) -> Term {
        Term::intern(Kind::Select(self, position))
    }

    /// This array or sequence with the item at a position replaced.
    pub fn store(self, position: Term, item: Term) -> Term {
        Term::intern(Kind::Store(self, position, item))
    }

    /// The length of this sequence.
    pub fn length(self) -> Term {
        match self.kind() {
            Kind::List(_, items) => Term::int(items.len() as i64),
            _ => Term::intern(Kind::Length(self)),
        }
    }

    /// This sequence with an item put in at a position from 0 to its length.
    pub fn insert(self, position: Term, item: Term) -> Term {
        Term::intern(Kind::Insert(self, position, item))
    }

    /// This sequence without the item at a position.
    pub fn remove(self, position: Term) -> Term {
        Term::intern(Kind::Remove(self, position))
    }

    /// `first`, passed through `step` for each value of `index` from the greatest down. The step
    /// reads the value so far in `so_far`, whose type is that of the result.
    pub fn fold(so_far: Local, first: Term, index: Local, step: Term) -> Term {
        Term::intern(Kind::Fold(so_far, first, Term::bind(Binder::Array, index, step)))
    }

    /// The index and the step in the last operand of a [`Kind::Fold`].
    pub fn fold_step(self) -> (Local, Term) {
        match self.kind() {
            Kind::Bind(Binder::Array, index, step) => (*index, *step),
            _ => unreachable!("a fold ends in an array binder"),
        }
    }

    /// A record or a variant, by the position of its constructor in the type.
    pub fn construct(ty: Type, constructor: u32, fields: impl IntoIterator<Item = Term>) -> Term {
        Term::intern(Kind::Construct(ty, constructor, fields.into_iter().collect()))
    }

    /// The position of this variant's constructor.
    pub fn tag(self) -> Term {
        match self.kind() {
            Kind::Construct(_, constructor, _) => Term::int((*constructor).into()),
            _ if self.ty().constructors().len() == 1 => Term::int(0),
            _ => Term::intern(Kind::Tag(self)),
        }
    }

    /// Whether this variant has that constructor.
    pub fn is(self, constructor: u32) -> Term {
        self.tag().equals(Term::int(constructor.into()))
    }

    /// A field of this record or variant, by constructor and position.
    pub fn field(self, constructor: u32, position: u32) -> Term {
        match self.kind() {
            Kind::Construct(_, own, fields) if *own == constructor => fields[position as usize],
            _ => Term::intern(Kind::Field(self, constructor, position)),
        }
    }
}
