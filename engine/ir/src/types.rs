//! Types. Their bounds are terms, so that a family's size can stay symbolic.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use crate::intern::{Interner, fingerprint};
use crate::{Local, Term};

/// An interned type.
#[derive(Clone, Copy)]
pub struct Type(&'static Node);

struct Node {
    kind: TypeKind,
    fingerprint: u64,
}

/// What a [`Type`] is made of.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    /// `true` and `false`.
    Bool,
    /// Integers or rationals, between bounds that are included.
    Number {
        /// Whether only integers belong.
        integer: bool,
        /// The least value, if there is one.
        low: Option<Term>,
        /// The greatest value, if there is one.
        high: Option<Term>,
    },
    /// Named values, which terms and states hold as the integers from 0.
    Enum {
        /// The name of the type.
        name: String,
        /// The names of its values.
        values: Vec<String>,
    },
    /// Values that can only be told equal or not, such as process identifiers. An instance holds
    /// them as the integers from 0 below `size`.
    Opaque {
        /// The name of the type.
        name: String,
        /// Traces call its values by this and a number from 1, as in `p1`.
        stem: String,
        /// How many values there are: usually a constant that is left open.
        size: Term,
    },
    /// A total function from an integer, enum or opaque type. A set is an array of Booleans, and a
    /// partial map is an array of options.
    Array {
        /// The type of the positions.
        index: Type,
        /// The type of what they hold.
        element: Type,
    },
    /// A sequence, counted from 0.
    Seq {
        /// The type of the items.
        element: Type,
        /// The greatest length, if the model states one.
        limit: Option<Term>,
    },
    /// A record if there is one constructor; otherwise a variant, of which an option is one.
    Data {
        /// The name of the type.
        name: String,
        /// The forms that a value can take.
        constructors: Vec<Constructor>,
    },
}

/// One form of a record or a variant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constructor {
    /// What the model calls it.
    pub name: String,
    /// The names and types of its parts.
    pub fields: Vec<(String, Type)>,
}

static TYPES: LazyLock<Interner<TypeKind, Node>> = LazyLock::new(Interner::new);

impl Type {
    /// The constructor `none` of [`Type::option`].
    pub const NONE: u32 = 0;
    /// The constructor `some` of [`Type::option`].
    pub const SOME: u32 = 1;

    /// The type of this kind.
    pub fn new(kind: TypeKind) -> Type {
        Type(TYPES.intern(kind, |kind| Node { fingerprint: fingerprint(&kind), kind }))
    }

    /// What the type is made of.
    pub fn kind(self) -> &'static TypeKind {
        &self.0.kind
    }

    /// `true` and `false`.
    pub fn bool() -> Type {
        static BOOL: LazyLock<Type> = LazyLock::new(|| Type::new(TypeKind::Bool));
        *BOOL
    }

    /// All integers.
    pub fn int() -> Type {
        static INT: LazyLock<Type> = LazyLock::new(|| Type::number(true, None, None));
        *INT
    }

    /// All rationals.
    pub fn real() -> Type {
        static REAL: LazyLock<Type> = LazyLock::new(|| Type::number(false, None, None));
        *REAL
    }

    /// Integers or rationals between optional bounds, which are included.
    pub fn number(integer: bool, low: Option<Term>, high: Option<Term>) -> Type {
        Type::new(TypeKind::Number { integer, low, high })
    }

    /// The integers from `low` to `high`, both included.
    pub fn range(low: Term, high: Term) -> Type {
        Type::number(true, Some(low), Some(high))
    }

    /// An enum with these values.
    pub fn enumeration(name: impl Into<String>, values: Vec<String>) -> Type {
        Type::new(TypeKind::Enum { name: name.into(), values })
    }

    /// One `element` for each value of `index`.
    pub fn array(index: Type, element: Type) -> Type {
        Type::new(TypeKind::Array { index, element })
    }

    /// Sequences of at most `limit` items.
    pub fn seq(element: Type, limit: Option<Term>) -> Type {
        Type::new(TypeKind::Seq { element, limit })
    }

    /// A record with these fields.
    pub fn record(name: impl Into<String>, fields: Vec<(String, Type)>) -> Type {
        let name = name.into();
        Type::new(TypeKind::Data { constructors: vec![Constructor { name: name.clone(), fields }], name })
    }

    /// `none`, or `some` of a value.
    pub fn option(value: Type) -> Type {
        let none = Constructor { name: "none".into(), fields: Vec::new() };
        let some = Constructor { name: "some".into(), fields: vec![("value".into(), value)] };
        Type::new(TypeKind::Data { name: "option".into(), constructors: vec![none, some] })
    }

    /// Whether the type is `bool`.
    pub fn is_bool(self) -> bool {
        matches!(self.kind(), TypeKind::Bool)
    }

    /// Whether terms of the type are numbers, as those of enums and opaque types also are.
    pub fn is_numeric(self) -> bool {
        matches!(self.kind(), TypeKind::Number { .. } | TypeKind::Enum { .. } | TypeKind::Opaque { .. })
    }

    /// Whether terms of the type are integers.
    pub fn is_integer(self) -> bool {
        self.is_numeric() && !matches!(self.kind(), TypeKind::Number { integer: false, .. })
    }

    /// Whether a value is one Boolean or one number.
    pub fn is_scalar(self) -> bool {
        self.is_bool() || self.is_numeric()
    }

    /// The least and the greatest value of a numeric type, where it has them.
    pub fn bounds(self) -> (Option<Term>, Option<Term>) {
        match self.kind() {
            TypeKind::Number { low, high, .. } => (*low, *high),
            TypeKind::Enum { values, .. } => (Some(Term::int(0)), Some(Term::int(values.len() as i64 - 1))),
            TypeKind::Opaque { size, .. } => (Some(Term::int(0)), Some(*size - Term::int(1))),
            _ => (None, None),
        }
    }

    /// The type of the items of an array or a sequence.
    pub fn element(self) -> Option<Type> {
        match self.kind() {
            TypeKind::Array { element, .. } | TypeKind::Seq { element, .. } => Some(*element),
            _ => None,
        }
    }

    /// The constructors of a record or a variant; none for other types.
    pub fn constructors(self) -> &'static [Constructor] {
        match self.kind() {
            TypeKind::Data { constructors, .. } => constructors,
            _ => &[],
        }
    }

    /// The condition that a term of this type's shape is also within its bounds, all the way down.
    pub fn contains(self, value: Term) -> Term {
        match self.kind() {
            TypeKind::Bool | TypeKind::Enum { .. } | TypeKind::Opaque { .. } => Term::bool(true),
            TypeKind::Number { low, high, .. } => {
                Term::all(low.map(|low| low.le(value)).into_iter().chain(high.map(|high| value.le(high))))
            }
            TypeKind::Array { index, element } => {
                let position = Local::not_in(value, *index);
                Term::forall(position, element.contains(value.select(position.into())))
            }
            TypeKind::Seq { element, limit } => {
                let position = Local::not_in(value, value.positions());
                let items = Term::forall(position, element.contains(value.select(position.into())));
                Term::all(limit.map(|limit| value.length().le(limit)).into_iter().chain([items]))
            }
            TypeKind::Data { constructors, .. } => {
                Term::all(constructors.iter().zip(0..).map(|(form, tag)| {
                    let fields =
                        form.fields.iter().zip(0..).map(|((_, ty), at)| ty.contains(value.field(tag, at)));
                    value.is(tag).implies(Term::all(fields))
                }))
            }
        }
    }

    /// The same type with each term in its bounds replaced.
    pub fn map_terms(self, replace: &mut dyn FnMut(Term) -> Term) -> Type {
        let kind = match self.kind() {
            TypeKind::Bool | TypeKind::Enum { .. } | TypeKind::Number { low: None, high: None, .. } => {
                return self;
            }
            TypeKind::Number { integer, low, high } => {
                TypeKind::Number { integer: *integer, low: low.map(&mut *replace), high: high.map(replace) }
            }
            TypeKind::Opaque { name, stem, size } => {
                TypeKind::Opaque { name: name.clone(), stem: stem.clone(), size: replace(*size) }
            }
            TypeKind::Array { index, element } => {
                TypeKind::Array { index: index.map_terms(replace), element: element.map_terms(replace) }
            }
            TypeKind::Seq { element, limit } => {
                TypeKind::Seq { element: element.map_terms(replace), limit: limit.map(replace) }
            }
            TypeKind::Data { name, constructors } => {
                let mut constructors = constructors.clone();
                for (_, field) in constructors.iter_mut().flat_map(|form| &mut form.fields) {
                    *field = field.map_terms(replace);
                }
                TypeKind::Data { name: name.clone(), constructors }
            }
        };
        if kind == *self.kind() { self } else { Type::new(kind) }
    }

    /// Calls `visit` on each term in the type's bounds.
    pub fn for_each_term(self, visit: &mut dyn FnMut(Term)) {
        self.map_terms(&mut |term| {
            visit(term);
            term
        });
    }
}

impl AsRef<TypeKind> for Node {
    fn as_ref(&self) -> &TypeKind {
        &self.kind
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Type) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Type {}

impl Hash for Type {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.fingerprint);
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.kind().fmt(f)
    }
}
