//! A module with everything that it imports, renamed and instantiated: sorts, operators, equations.

use std::sync::Arc;

use ahash::AHashMap;
use polytick_ir::{Num, Span};

use super::notation::{Lexicon, Notation};

/// The position of a sort in its [`Module`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SortId(pub u32);

/// The position of an operator in its [`Module`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct OpId(pub u32);

/// A flattened module.
#[derive(Clone, Debug, Default)]
pub struct Module {
    pub name: String,
    pub sorts: Vec<Sort>,
    pub operators: Vec<Operator>,
    /// Imported ones first, each once, in the order of the text. Built-in modules add none.
    pub equations: Vec<Equation>,
    /// The variables that a term may use without giving their sorts.
    pub variables: AHashMap<Arc<str>, SortId>,
    pub(super) lexicon: Lexicon,
}

#[derive(Clone, Debug)]
pub struct Sort {
    pub name: String,
    /// The module or parameter that declares it, as in `Elt.E`.
    pub home: String,
    /// Declared as `*[Sys]*`.
    pub hidden: bool,
    /// Declared in a `mod!`, so it has no values but those that its operators build.
    pub tight: bool,
    /// A module declares `_=_` on it, which CafeOBJ keeps apart from the `_=_` on its supersorts.
    pub has_own_equality: bool,
    /// Every sort above it, directly or not.
    pub above: Vec<SortId>,
    /// The same for all sorts that the subsort order connects.
    pub kind: SortId,
    pub builtin: Option<BuiltinSort>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuiltinSort {
    Bool,
    Zero,
    NzNat,
    Nat,
    NzInt,
    Int,
    NzRat,
    Rat,
}

/// All declarations of one name whose arguments and results are of the same kinds. So a user's
/// `_<_` on a supersort of `Rat` is one more rank of the built-in operator, and a user's `_=_` on
/// any sort is the one built-in `_=_`.
#[derive(Clone, Debug)]
pub struct Operator {
    /// With its underscores, as in `_in_`; juxtaposition is `__`.
    pub name: String,
    /// Empty for the built-in operators that take any sort.
    pub ranks: Vec<Rank>,
    pub assoc: bool,
    pub comm: bool,
    pub idempotent: bool,
    pub identity: Option<Identity>,
    pub builtin: Option<Builtin>,
    pub(super) notation: Notation,
}

/// One declaration of an operator.
#[derive(Clone, Debug)]
pub struct Rank {
    pub arguments: Vec<SortId>,
    pub result: SortId,
    /// Marked `constr`.
    pub constructor: bool,
    /// Declared with `bop` or `bpred`.
    pub behavioural: bool,
    /// No place at all for a built-in declaration.
    pub span: Span,
}

/// The two-sided identity of an operator.
#[derive(Clone, Debug)]
pub struct Identity {
    pub element: Expr,
    /// `id:` takes part in matching, and `idr:` does not.
    pub matches: bool,
}

/// What the built-in modules compute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    True,
    False,
    Not,
    And,
    Or,
    Xor,
    Implies,
    Iff,
    AndAlso,
    OrElse,
    If,
    /// `_=_`, which stays unreduced between terms that no equation tells apart.
    Equal,
    /// `_==_`, which compares normal forms.
    Identical,
    /// `_=/=_`
    Different,
    Add,
    Subtract,
    Negate,
    Multiply,
    Divide,
    Quotient,
    Remainder,
    Divides,
    /// `sd`
    Distance,
    Successor,
    Predecessor,
    Less,
    AtMost,
    Greater,
    AtLeast,
    /// `_:is S`: whether the least sort of a normal form is within `S`. There is one such operator for
    /// each sort that is tested, and that sort is the argument of its one rank.
    Is,
}

/// A term with its least sort. Equality and hashing ignore spans.
#[derive(Clone, Debug)]
pub struct Expr(Arc<Node>);

#[derive(Debug)]
struct Node {
    form: Form,
    sort: SortId,
    span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    Variable(Arc<str>),
    Number(Num),
    /// An `assoc` operator has all its operands side by side, two or more of them.
    Apply(OpId, Vec<Expr>),
}

/// An `eq` or a `ceq`, behavioural or not.
#[derive(Clone, Debug)]
pub struct Equation {
    pub left: Expr,
    pub right: Expr,
    pub condition: Option<Expr>,
    /// Marked `:nonexec`, or unfit for rewriting by its variables, so reduction never uses it.
    pub inert: bool,
    /// The position of the module that states it. Reduction tries those of later modules first.
    pub layer: usize,
    pub span: Span,
}

impl Module {
    pub fn sort(&self, id: SortId) -> &Sort {
        &self.sorts[id.0 as usize]
    }

    pub fn operator(&self, id: OpId) -> &Operator {
        &self.operators[id.0 as usize]
    }

    /// Whether every value of `lower` is one of `upper`.
    pub fn within(&self, lower: SortId, upper: SortId) -> bool {
        lower == upper || self.sort(lower).above.contains(&upper)
    }
}

impl Expr {
    pub fn new(form: Form, sort: SortId, span: Span) -> Expr {
        Expr(Arc::new(Node { form, sort, span }))
    }

    pub fn form(&self) -> &Form {
        &self.0.form
    }

    /// Where an argument is above what every rank takes, this is the result of the greatest rank.
    pub fn sort(&self) -> SortId {
        self.0.sort
    }

    pub fn span(&self) -> Span {
        self.0.span
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Expr) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || (self.sort() == other.sort() && self.form() == other.form())
    }
}

impl Eq for Expr {}

impl std::hash::Hash for Expr {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.form().hash(state);
    }
}
