//! The syntax tree. Chains of one operator are flat, so that a long one is not a deep one.

use polytick_ir::{Fairness, Num, Span};

pub(super) struct Name {
    pub text: String,
    pub span: Span,
}

pub(super) struct Item {
    pub kind: ItemKind,
    pub span: Span,
}

pub(super) enum ItemKind {
    Model(Name),
    Import(String),
    Type(TypeDeclaration),
    Variable(Variable),
    Function(Function),
    Process(Process),
    Transition(Transition),
    Flow(Flow),
    Condition(ConditionKind, Expr),
    Sync(Sync),
    Property(Property),
}

pub(super) struct TypeDeclaration {
    pub name: Name,
    pub definition: TypeDefinition,
}

pub(super) enum TypeDefinition {
    Alias(TypeExpr),
    Enum(Vec<Name>),
    Record(Vec<(Name, TypeExpr)>),
}

/// A `const`, a `param` or a `var`.
pub(super) struct Variable {
    pub name: Name,
    pub is_constant: bool,
    pub ty: TypeExpr,
    pub value: Option<Expr>,
    pub assumption: Option<Expr>,
}

pub(super) struct Function {
    pub name: Name,
    pub parameters: Vec<(Name, TypeExpr)>,
    pub result: TypeExpr,
    pub body: Expr,
}

pub(super) struct Process {
    pub name: Name,
    pub member: Option<Binding>,
    pub items: Vec<Item>,
}

pub(super) struct Transition {
    pub name: Name,
    pub is_urgent: bool,
    pub is_controllable: bool,
    pub fairness: Fairness,
    pub parameters: Vec<Parameter>,
    pub label: Option<Name>,
    pub guard: Option<Expr>,
    pub body: Block,
}

pub(super) enum Parameter {
    Typed(Name, TypeExpr),
    Ranging(Binding),
}

pub(super) struct Flow {
    pub bindings: Vec<Binding>,
    pub place: Expr,
    /// The rate, or the least rate if there is a greatest.
    pub low: Expr,
    pub high: Option<Expr>,
}

#[derive(Clone, Copy)]
pub(super) enum ConditionKind {
    Init,
    Invariant,
    TickFrom,
    TickTo,
    Urgent,
}

pub(super) struct Sync {
    pub name: Name,
    pub bindings: Vec<Binding>,
    pub participants: Vec<Participant>,
}

pub(super) struct Participant {
    pub is_weak: bool,
    /// Such as `Train[i].approach` or `Gate.sense(i)`.
    pub action: Expr,
}

pub(super) struct Property {
    pub name: Name,
    pub kind: PropertyKind,
    pub condition: Expr,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PropertyKind {
    Lemma,
    Reachable,
    Ltl,
    Mu,
    Control,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Modality {
    Always,
    Eventually,
    Next,
    Until,
    Release,
    WeakUntil,
    SomeNext,
    AllNext,
}

pub(super) struct TypeExpr {
    pub kind: TypeExprKind,
    pub span: Span,
}

pub(super) enum TypeExprKind {
    Named(String),
    IntRange(Box<Range>),
    RealInterval(Box<(Expr, Expr)>),
    Array(Box<TypeExpr>, Box<Domain>),
    Seq(Box<TypeExpr>, Option<Box<Expr>>),
    Option(Box<TypeExpr>),
}

pub(super) struct Range {
    pub low: Expr,
    pub high: Expr,
    pub is_inclusive: bool,
}

/// What follows `in`, or the `;` of an array.
pub(super) enum Domain {
    Range(Range),
    /// The name of a type or a family, a collection, or a size.
    Other(Expr),
}

impl Domain {
    pub(super) fn span(&self) -> Span {
        match self {
            Domain::Range(range) => range.low.span.to(range.high.span),
            Domain::Other(expr) => expr.span,
        }
    }
}

/// `name in domain`
pub(super) struct Binding {
    pub name: Name,
    pub domain: Domain,
}

/// `let name: type = value`
pub(super) struct Let {
    pub name: Name,
    pub ty: Option<TypeExpr>,
    pub value: Expr,
}

pub(super) type Block = Vec<Statement>;

pub(super) enum Statement {
    Let(Let),
    Assign { place: Expr, value: Expr },
    Choose { place: Expr, relation: Option<Expr> },
    Choice(Choice<Block>, Span),
}

/// An `if` or a `match`, over expressions or over blocks.
pub(super) enum Choice<Body> {
    If(Vec<(Expr, Body)>, Body),
    Match(Expr, Vec<(Vec<Pattern>, Body)>),
}

pub(super) enum Pattern {
    Wildcard(Span),
    Some(Name),
    Value(Expr),
}

pub(super) struct Expr {
    pub kind: Box<ExprKind>,
    pub span: Span,
}

pub(super) enum ExprKind {
    Bool(bool),
    Number(Num),
    Name(String),
    Not(Expr),
    Negate(Expr),
    Logic(Connective, Vec<Expr>),
    Compare(Expr, Vec<(Comparison, Expr)>),
    In(Expr, Domain),
    Sum(Expr, Vec<(Sign, Expr)>),
    Product(Expr, Vec<(Scaling, Expr)>),
    Index(Expr, Expr),
    Field(Expr, Name),
    Prime(Expr),
    Call(Expr, Vec<Expr>),
    List(Vec<Expr>),
    Repeat(Expr, Domain),
    Comprehension(Expr, Binding),
    Record(Name, Vec<(Name, Expr)>),
    Let(Vec<Let>, Expr),
    Choice(Choice<Expr>),
    Quantified(Quantifier, Vec<Binding>, Expr),
    /// With its deadline, and one or two operands.
    Temporal(Modality, Option<Expr>, Vec<Expr>),
    Fixpoint {
        is_least: bool,
        name: Name,
        body: Expr,
    },
}

impl Expr {
    pub(super) fn as_name(&self) -> Option<&str> {
        match &*self.kind {
            ExprKind::Name(name) => Some(name),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Connective {
    And,
    Or,
    Implies,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Comparison {
    Equal,
    Unequal,
    Below,
    AtMost,
    Above,
    AtLeast,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sign {
    Plus,
    Minus,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scaling {
    Times,
    Over,
    Div,
    Modulo,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quantifier {
    Forall,
    Exists,
    Sum,
    Count,
}
