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
    /// The names of the modules that it is the sum of.
    pub name: String,
    /// `Bool` is the first.
    pub sorts: Vec<Sort>,
    /// The built-in ones included.
    pub operators: Vec<Operator>,
    /// Imported ones first, each once, in the order of the text. Built-in modules add none.
    pub equations: Vec<Equation>,
    /// The variables that a term may use without giving their sorts.
    pub variables: AHashMap<Arc<str>, SortId>,
    pub(super) lexicon: Lexicon,
}

/// A sort, with its place in the subsort order.
#[derive(Clone, Debug)]
pub struct Sort {
    /// Sorts of different modules may share it.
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
    /// Which built-in sort it is, if any.
    pub builtin: Option<BuiltinSort>,
    /// Its first declaration.
    pub span: Span,
}

/// The sorts of the built-in modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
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
    /// Whether some rank is marked `assoc`.
    pub assoc: bool,
    /// Whether some rank is marked `comm`.
    pub comm: bool,
    /// Whether some rank is marked `idem`.
    pub idempotent: bool,
    /// From `id:` or `idr:`.
    pub identity: Option<Identity>,
    /// What it computes, if it is built in.
    pub builtin: Option<Builtin>,
    pub(super) notation: Notation,
}

/// One declaration of an operator.
#[derive(Clone, Debug)]
pub struct Rank {
    /// The sorts that it takes.
    pub arguments: Vec<SortId>,
    /// The sort that it gives.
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
    /// A term without variables.
    pub element: Expr,
    /// `id:` takes part in matching, and `idr:` does not.
    pub matches: bool,
}

/// What the built-in modules compute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it")]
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

/// The top of a term.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// A variable, by its name.
    Variable(Arc<str>),
    /// A built-in number.
    Number(Num),
    /// An `assoc` operator has all its operands side by side, two or more of them.
    Apply(OpId, Vec<Expr>),
}

/// An `eq` or a `ceq`, behavioural or not.
#[derive(Clone, Debug)]
pub struct Equation {
    /// The pattern.
    pub left: Expr,
    /// What replaces it.
    pub right: Expr,
    /// What follows `if`.
    pub condition: Option<Expr>,
    /// Marked `:nonexec`, or unfit for rewriting by its variables, so reduction never uses it.
    pub inert: bool,
    /// A `beq` or a `bceq`.
    pub behavioural: bool,
    /// The position of the module that states it. Reduction tries those of later modules first.
    pub layer: usize,
    /// The whole declaration.
    pub span: Span,
}

impl Module {
    /// A sort by its position.
    pub fn sort(&self, id: SortId) -> &Sort {
        &self.sorts[id.0 as usize]
    }

    /// An operator by its position.
    pub fn operator(&self, id: OpId) -> &Operator {
        &self.operators[id.0 as usize]
    }

    /// Whether every value of `lower` is one of `upper`.
    pub fn within(&self, lower: SortId, upper: SortId) -> bool {
        lower == upper || self.sort(lower).above.contains(&upper)
    }
}

impl Expr {
    /// A term whose sort the caller has worked out.
    pub fn new(form: Form, sort: SortId, span: Span) -> Expr {
        Expr(Arc::new(Node { form, sort, span }))
    }

    /// Its top.
    pub fn form(&self) -> &Form {
        &self.0.form
    }

    /// Where an argument is above what every rank takes, this is the result of the greatest rank.
    pub fn sort(&self) -> SortId {
        self.0.sort
    }

    /// Its place in the text.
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
