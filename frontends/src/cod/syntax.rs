//! The syntax tree.

use polytick_ir::{Num, Span};

#[derive(Clone)]
pub(super) struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Default)]
pub(super) struct Specification {
    pub definitions: Vec<Definition>,
    pub classes: Vec<Class>,
    /// Without a `system`, none.
    pub instances: Vec<Instantiation>,
    pub requirements: Vec<(Name, Requirement)>,
    /// The process terms of all classes, which refer to each other by position.
    pub processes: Vec<Process>,
}

pub(super) enum Definition {
    Type(Name, TypeExpr),
    Constants(Declaration),
}

/// `names : type = value where condition`
pub(super) struct Declaration {
    pub names: Vec<Name>,
    pub ty: TypeExpr,
    pub value: Option<Expr>,
    pub condition: Option<Expr>,
}

#[derive(Clone)]
pub(super) enum TypeExpr {
    Named(Name),
    Range(Expr, Expr),
    Set(Vec<Expr>, Span),
}

pub(super) type Parameters = Vec<(Name, TypeExpr)>;

pub(super) struct Class {
    pub name: Name,
    pub parameters: Parameters,
    pub definitions: Vec<Definition>,
    pub channels: Vec<Channel>,
    pub state: Vec<Declaration>,
    pub initial: Vec<Expr>,
    pub operations: Vec<Operation>,
    pub equations: Vec<Equation>,
    pub forbidden: Vec<Trace>,
}

pub(super) struct Channel {
    pub name: Name,
    pub is_local: bool,
    pub fields: Parameters,
}

pub(super) struct Operation {
    pub channel: Name,
    pub changes: Vec<Name>,
    pub condition: Option<Expr>,
}

pub(super) struct Equation {
    pub name: Name,
    pub parameters: Parameters,
    pub body: usize,
}

pub(super) struct Process {
    pub kind: ProcessKind,
    pub span: Span,
}

pub(super) enum ProcessKind {
    Call(Name, Vec<Expr>),
    Prefix(Pattern, usize),
    /// With no alternative, `STOP`.
    Choice(Vec<usize>),
    Conditional(Expr, usize, usize),
    Interleaving(Vec<usize>),
}

/// A channel, and what its first fields are.
pub(super) struct Pattern {
    pub channel: Name,
    pub fields: Vec<Field>,
}

pub(super) enum Field {
    Given(Expr),
    Taken(Name),
}

pub(super) struct Instantiation {
    pub name: Name,
    pub class: Name,
    pub arguments: Vec<Expr>,
}

pub(super) enum Requirement {
    Always(Expr),
    Never(Trace),
}

pub(super) struct Trace {
    pub parts: Vec<Part>,
    pub span: Span,
}

pub(super) enum Part {
    /// One of these occurs.
    Event(Vec<Pattern>),
    /// A conjunction; with no conjunct, `true`.
    Phase(Vec<Conjunct>),
}

pub(super) enum Conjunct {
    Throughout(Expr),
    Without(Pattern),
    /// A comparison of lengths and durations.
    Measure(Expr),
}

#[derive(Clone)]
pub(super) struct Expr {
    pub kind: Box<ExprKind>,
    pub span: Span,
}

#[derive(Clone)]
pub(super) enum ExprKind {
    Bool(bool),
    Number(Num),
    /// Perhaps qualified, as in `Train.speed`.
    Name(String),
    Primed(String),
    /// A field of the message, as in `pos?` and `pos!`.
    Port(String),
    Length,
    Duration(Expr),
    Not(Expr),
    Negate(Expr),
    /// Operators of one level, kept flat so that a long chain is not a deep one.
    Chain(Expr, Vec<(&'static str, Expr)>),
    Member(Expr, TypeExpr),
    Conditional(Expr, Expr, Expr),
}
