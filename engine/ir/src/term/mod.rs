//! Terms: interned once and simplified on construction, so that equal forms are one pointer.
//!
//! Every term has a value in every state. Division by zero gives 0, and a bad index or a field of
//! the wrong constructor gives an arbitrary value of the right type. When an expression is
//! defined is stated apart, by a [`Check`](crate::Check), which simplification cannot hide.

mod arithmetic;
mod display;
mod logic;
mod rewrite;
mod structure;

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use polytick_number::Num;

pub use display::{Named, Syntax};
pub use rewrite::Rewriter;

use crate::intern::{Interner, fingerprint};
use crate::{Type, TypeKind};

/// An interned expression.
#[derive(Clone, Copy)]
pub struct Term(&'static Node);

/// The position of a variable in its system or instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VarId(pub u32);

impl VarId {
    /// The position, for indexing.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A bound name: a process index, a parameter of a transition, or a quantified variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Local {
    /// Tells it from the other locals in scope.
    pub id: u32,
    /// The values that it ranges over. The bounds may read the state and outer locals.
    pub ty: Type,
}

impl Local {
    /// Ids from here up are for binders that are built around existing terms.
    const FIRST_SYNTHETIC: u32 = 1 << 31;

    /// A local that can be bound around `body` and captures nothing in it.
    pub fn not_in(body: Term, ty: Type) -> Local {
        Local { id: Local::FIRST_SYNTHETIC + body.depth(), ty }
    }
}

/// How a polynomial compares with zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    /// `== 0`
    Equal,
    /// `<= 0`
    AtMost,
    /// `< 0`
    Below,
}

impl Relation {
    /// Whether a number with this sign is so related to zero.
    pub fn admits(self, sign: Ordering) -> bool {
        match self {
            Relation::Equal => sign.is_eq(),
            Relation::AtMost => sign.is_le(),
            Relation::Below => sign.is_lt(),
        }
    }
}

/// What a binder makes of the values of its body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binder {
    /// Whether all are true.
    Forall,
    /// Whether one is true.
    Exists,
    /// Their sum.
    Sum,
    /// The array of them.
    Array,
}

/// The outermost form of a [`Term`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// `true` or `false`.
    Bool(bool),
    /// A number, or a value of an enum.
    Number(Num),
    /// The value of a variable or a constant.
    Var(VarId, Type),
    /// The value of a variable after the step, in a transition's relation.
    Next(VarId, Type),
    /// A bound name.
    Local(Local),
    /// The time since the start of the run.
    Now,
    /// The time since the start of the time step, in a flow's evolution.
    Elapsed,
    /// The derivative of a place, in a flow's constraint.
    Rate(Term),
    /// A constant plus multiples of distinct monomials, in order and none of them zero.
    Sum(Num, Box<[(Term, Num)]>),
    /// Two or more factors in order, none of them a number, sum or product.
    Product(Box<[Term]>),
    /// One over a term that is not a number; 0 where that term is 0.
    Inverse(Term),
    /// The greatest integer that is not above the term.
    Floor(Term),
    /// A polynomial with coprime integer coefficients, against zero.
    Compare(Relation, Term),
    /// The equality of two Booleans or two structured values.
    Equal(Term, Term),
    /// A negation.
    Not(Term),
    /// Two or more conjuncts, in order.
    And(Box<[Term]>),
    /// Two or more disjuncts, in order.
    Or(Box<[Term]>),
    /// If, then, else.
    Ite(Term, Term, Term),
    /// A quantifier, a sum or an array, over the values of a local.
    Bind(Binder, Local, Term),
    /// A value that starts as the first term, and passes through the second for each value of an
    /// integer local, from the greatest down. The second term is an array binder over that integer,
    /// whose body reads the value so far in the local given here.
    Fold(Local, Term, Term),
    /// An array or a sequence of this type, by its items.
    List(Type, Box<[Term]>),
    /// The item of an array or a sequence at a position.
    Select(Term, Term),
    /// An array or a sequence with the item at a position replaced.
    Store(Term, Term, Term),
    /// The length of a sequence.
    Length(Term),
    /// A sequence with an item put in at a position.
    Insert(Term, Term, Term),
    /// A sequence without the item at a position.
    Remove(Term, Term),
    /// A record or a variant of this type, by its constructor and fields.
    Construct(Type, u32, Box<[Term]>),
    /// The constructor of a variant, as an integer.
    Tag(Term),
    /// A field of a record or a variant, by constructor and position.
    Field(Term, u32, u32),
}

/// The kinds of leaves that occur in a term.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Leaves(u8);

impl Leaves {
    /// Variables and constants.
    pub const VAR: Leaves = Leaves(1);
    /// Values after the step.
    pub const NEXT: Leaves = Leaves(2);
    /// Bound names, whether bound inside the term or outside.
    pub const LOCAL: Leaves = Leaves(4);
    /// The time since the start of the run.
    pub const NOW: Leaves = Leaves(8);
    /// The time since the start of the time step.
    pub const ELAPSED: Leaves = Leaves(16);
    /// Derivatives.
    pub const RATE: Leaves = Leaves(32);
    /// Any leaf but a literal.
    pub const ANY: Leaves = Leaves(63);

    /// The kinds in either set.
    pub const fn and(self, other: Leaves) -> Leaves {
        Leaves(self.0 | other.0)
    }
}

struct Node {
    kind: Kind,
    ty: Type,
    /// Variables in the order of their declaration, then all else by fingerprint.
    rank: u64,
    depth: u32,
    leaves: Leaves,
}

static TERMS: LazyLock<Interner<Kind, Node>> = LazyLock::new(Interner::new);

impl Term {
    /// The kind must be in normal form.
    fn intern(kind: Kind) -> Term {
        Term(TERMS.intern(kind, |kind| {
            let mut leaves = match kind {
                Kind::Var(..) => Leaves::VAR,
                Kind::Next(..) => Leaves::NEXT,
                Kind::Local(_) | Kind::Bind(..) => Leaves::LOCAL,
                Kind::Now => Leaves::NOW,
                Kind::Elapsed => Leaves::ELAPSED,
                Kind::Rate(_) => Leaves::RATE,
                _ => Leaves::default(),
            };
            let mut depth = 0;
            kind.for_each_child(&mut |child| {
                leaves = leaves.and(child.0.leaves);
                depth = depth.max(child.depth() + 1);
            });
            let rank = match kind {
                Kind::Var(id, _) => (u64::from(id.0) << 31) | (fingerprint(&kind) >> 33),
                _ => fingerprint(&kind) | (1 << 63),
            };
            Node { ty: kind.result_type(), rank, depth, leaves, kind }
        }))
    }

    /// The value of a variable of this type.
    pub fn var(id: VarId, ty: Type) -> Term {
        Term::intern(Kind::Var(id, ty))
    }

    /// The value after the step of a variable of this type.
    pub fn next(id: VarId, ty: Type) -> Term {
        Term::intern(Kind::Next(id, ty))
    }

    /// The time since the start of the run.
    pub fn now() -> Term {
        Term::intern(Kind::Now)
    }

    /// The time since the start of the time step.
    pub fn elapsed() -> Term {
        Term::intern(Kind::Elapsed)
    }

    /// The derivative of this place.
    pub fn rate(self) -> Term {
        Term::intern(Kind::Rate(self))
    }

    /// The outermost form.
    #[inline]
    pub fn kind(self) -> &'static Kind {
        &self.0.kind
    }

    /// The shape of the term's values. Bounds in it are a promise only for variables, their parts
    /// and locals; a value of an enum may have lost its name and be a plain integer.
    #[inline]
    pub fn ty(self) -> Type {
        self.0.ty
    }

    /// The length of the longest path to a leaf.
    #[inline]
    pub fn depth(self) -> u32 {
        self.0.depth
    }

    /// Whether a leaf of one of these kinds occurs.
    #[inline]
    pub fn mentions(self, leaves: Leaves) -> bool {
        self.0.leaves.0 & leaves.0 != 0
    }

    /// The variable, if the term is one.
    pub fn as_var(self) -> Option<VarId> {
        match self.kind() {
            Kind::Var(id, _) => Some(*id),
            _ => None,
        }
    }

    /// The variable that this term is a part of, if it is a place: a variable, or an item or a
    /// field of a place.
    pub fn root(self) -> Option<VarId> {
        match self.kind() {
            Kind::Select(whole, _) | Kind::Field(whole, ..) => whole.root(),
            _ => self.as_var(),
        }
    }
}

impl Kind {
    /// Calls `visit` on each operand, the bounds of a binder's range included.
    pub fn for_each_child(&self, visit: &mut dyn FnMut(Term)) {
        match self {
            Kind::Bool(_) | Kind::Number(_) | Kind::Now | Kind::Elapsed => {}
            Kind::Var(..) | Kind::Next(..) | Kind::Local(_) => {}
            Kind::Rate(a) | Kind::Inverse(a) | Kind::Floor(a) | Kind::Compare(_, a) | Kind::Not(a) => {
                visit(*a)
            }
            Kind::Length(a) | Kind::Tag(a) | Kind::Field(a, ..) => visit(*a),
            Kind::Equal(a, b) | Kind::Select(a, b) | Kind::Remove(a, b) | Kind::Fold(_, a, b) => {
                [*a, *b].into_iter().for_each(visit)
            }
            Kind::Ite(a, b, c) | Kind::Store(a, b, c) | Kind::Insert(a, b, c) => {
                [*a, *b, *c].into_iter().for_each(visit);
            }
            Kind::Sum(_, monomials) => monomials.iter().for_each(|(monomial, _)| visit(*monomial)),
            Kind::Product(parts) | Kind::And(parts) | Kind::Or(parts) => {
                parts.iter().copied().for_each(visit)
            }
            Kind::List(_, parts) | Kind::Construct(_, _, parts) => parts.iter().copied().for_each(visit),
            Kind::Bind(_, local, body) => {
                local.ty.for_each_term(visit);
                visit(*body);
            }
        }
    }

    fn result_type(&self) -> Type {
        let number = |integer| if integer { Type::int() } else { Type::real() };
        match self {
            Kind::Bool(_) | Kind::Compare(..) | Kind::Equal(..) | Kind::Not(_) => Type::bool(),
            Kind::And(_) | Kind::Or(_) | Kind::Bind(Binder::Forall | Binder::Exists, ..) => Type::bool(),
            Kind::Number(value) => number(value.is_integer()),
            Kind::Var(_, ty) | Kind::Next(_, ty) | Kind::List(ty, _) | Kind::Construct(ty, ..) => *ty,
            Kind::Local(local) | Kind::Fold(local, ..) => local.ty,
            Kind::Now | Kind::Elapsed | Kind::Rate(_) | Kind::Inverse(_) => Type::real(),
            Kind::Floor(_) | Kind::Length(_) | Kind::Tag(_) => Type::int(),
            Kind::Sum(constant, monomials) => number(
                constant.is_integer() && monomials.iter().all(|(m, k)| k.is_integer() && m.ty().is_integer()),
            ),
            Kind::Product(factors) => number(factors.iter().all(|factor| factor.ty().is_integer())),
            Kind::Ite(_, a, b) => join(a.ty(), b.ty()),
            Kind::Bind(Binder::Sum, _, body) => number(body.ty().is_integer()),
            Kind::Bind(Binder::Array, local, body) => Type::array(local.ty, body.ty()),
            Kind::Select(whole, _) => whole.ty().element().expect("only arrays and sequences have items"),
            Kind::Store(whole, _, item) | Kind::Insert(whole, _, item) => with_element(whole.ty(), item.ty()),
            Kind::Remove(whole, _) => whole.ty(),
            Kind::Field(whole, tag, at) => whole.ty().constructors()[*tag as usize].fields[*at as usize].1,
        }
    }
}

/// A type for the values of both of two types of one shape: integers only where both have them.
fn join(a: Type, b: Type) -> Type {
    match (a.kind(), b.kind()) {
        _ if a == b => a,
        _ if a.is_integer() && b.is_integer() => Type::int(),
        _ if a.is_numeric() => Type::real(),
        (TypeKind::Data { name, constructors }, TypeKind::Data { constructors: others, .. }) => {
            let mut constructors = constructors.clone();
            let fields = constructors.iter_mut().flat_map(|form| &mut form.fields);
            for ((_, field), (_, other)) in fields.zip(others.iter().flat_map(|form| &form.fields)) {
                *field = join(*field, *other);
            }
            Type::new(TypeKind::Data { name: name.clone(), constructors })
        }
        _ => b.element().map_or(a, |element| with_element(a, element)),
    }
}

/// An array or sequence type that has room for items of another type too.
fn with_element(whole: Type, item: Type) -> Type {
    match whole.kind() {
        TypeKind::Array { index, element } => Type::array(*index, join(*element, item)),
        TypeKind::Seq { element, limit } => Type::seq(join(*element, item), *limit),
        _ => whole,
    }
}

impl From<Local> for Term {
    fn from(local: Local) -> Term {
        Term::intern(Kind::Local(local))
    }
}

impl AsRef<Kind> for Node {
    fn as_ref(&self) -> &Kind {
        &self.kind
    }
}

impl PartialEq for Term {
    #[inline]
    fn eq(&self, other: &Term) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Term {}

impl Hash for Term {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.rank);
    }
}

impl Term {
    /// The order of operands in normal forms. `Term` has no `Ord`, since `lt` and `le` build terms.
    pub fn order(self) -> (u64, usize) {
        (self.0.rank, std::ptr::from_ref(self.0).addr())
    }
}
