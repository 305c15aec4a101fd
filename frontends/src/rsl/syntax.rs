//! RSL as it is written.

use std::rc::Rc;

use polytick_ir::{Num, Span};

#[derive(Clone)]
pub(super) struct Name {
    pub text: String,
    pub span: Span,
}

/// A name, behind the objects that qualify it.
#[derive(Clone)]
pub(super) struct Qualified {
    pub objects: Vec<Name>,
    pub name: Name,
}

/// One file.
pub(super) struct Module {
    /// The files that it needs, without their extension.
    pub context: Vec<Name>,
    pub declarations: Vec<Declaration>,
}

pub(super) struct Scheme {
    pub name: Name,
    pub parameters: Vec<(Name, Class)>,
    pub body: Class,
}

pub(super) enum Class {
    Basic(Vec<Declaration>),
    Extend(Box<Class>, Box<Class>),
    Hide(Vec<Name>, Box<Class>),
    /// Each new name with the old one.
    Rename(Vec<(Name, Name)>, Box<Class>),
    With(Vec<Qualified>, Box<Class>),
    Instance(Qualified, Vec<Qualified>),
}

pub(super) enum Declaration {
    Scheme(Scheme),
    Object(Name, Class),
    Abbreviation(Name, TypeExpr),
    /// A record has one form, and a sort has none.
    Data(Name, Vec<Form>),
    Value(ValueDefinition),
    Axiom(Expr),
    TestCases(Span),
    System(TransitionSystem),
    Assertion {
        name: Option<Name>,
        system: Qualified,
        formula: Expr,
    },
}

pub(super) struct Form {
    pub constructor: Name,
    pub fields: Vec<Field>,
}

pub(super) struct Field {
    pub destructor: Option<Name>,
    pub ty: TypeExpr,
    pub reconstructor: Option<Name>,
}

pub(super) struct ValueDefinition {
    pub name: Name,
    pub indices: Vec<Typing>,
    pub ty: Rc<TypeExpr>,
    pub parameter: Option<Pattern>,
    pub body: Option<Expr>,
    pub precondition: Option<Expr>,
}

pub(super) struct TypeExpr {
    pub kind: Box<TypeKind>,
    pub span: Span,
}

pub(super) enum TypeKind {
    Bool,
    Int,
    Nat,
    Named(Qualified),
    Product(Vec<TypeExpr>),
    Set(TypeExpr),
    Map(TypeExpr, TypeExpr),
    Array(TypeExpr, TypeExpr),
    Function(TypeExpr, TypeExpr),
    Subtype(Typing, Expr),
}

pub(super) struct Typing {
    pub pattern: Pattern,
    pub ty: Rc<TypeExpr>,
}

#[derive(Clone)]
pub(super) enum Pattern {
    Wildcard,
    Binding(Name),
    Equal(Rc<Expr>),
    Product(Vec<Pattern>, Span),
    Record(Qualified, Vec<Pattern>),
}

pub(super) struct Expr {
    pub kind: Box<ExprKind>,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quantifier {
    All,
    Exists,
    Unique,
}

/// The item of a set, or the key and the value of a map.
pub(super) type Entry = (Expr, Option<Expr>);

pub(super) enum ExprKind {
    Bool(bool),
    Number(Num),
    Name(Qualified),
    Product(Vec<Expr>),
    Apply(Expr, Expr),
    Index(Expr, Expr),
    Prefix(&'static str, Expr),
    Infix(&'static str, Expr, Expr),
    /// A conjunction if true, and a disjunction if false.
    Junction(bool, Vec<Expr>),
    Typed(Expr, TypeExpr),
    If(Expr, Expr, Expr),
    Case(Expr, Vec<(Pattern, Expr)>),
    Let(Pattern, Expr, Expr),
    /// The one value of a typing that has a property.
    The(Typing, Expr),
    Quantified(Quantifier, Vec<Typing>, Expr),
    Range(Expr, Expr),
    Enumerated {
        is_map: bool,
        entries: Vec<Entry>,
    },
    Comprehended(Entry, Vec<Typing>, Expr),
    Array(Vec<Expr>),
}

pub(super) struct TransitionSystem {
    pub name: Name,
    pub variables: Vec<Variable>,
    pub constraint: Option<Expr>,
    pub rules: Rule,
    /// Whether it has `transition_rules`, as in RSL*.
    pub is_star: bool,
    pub named_rules: Vec<(Name, Rule)>,
}

pub(super) struct Variable {
    pub name: Name,
    pub indices: Vec<Typing>,
    pub ty: Rc<TypeExpr>,
    pub initial: Option<Expr>,
    pub is_input: bool,
}

pub(super) enum Rule {
    /// Without a guard, it is the `else`.
    Command {
        name: Option<Name>,
        guard: Option<Expr>,
        updates: Vec<Update>,
        span: Span,
    },
    Choice(Vec<Rule>),
    /// Each applies only where no earlier one does.
    Priority(Vec<Rule>),
    Each(Vec<Typing>, Box<Rule>),
    Named(Name),
}

pub(super) enum Update {
    Assign(Name, Vec<Expr>, Expr),
    Each(Vec<Typing>, Vec<Update>),
}

impl Expr {
    pub(super) fn new(kind: ExprKind, span: Span) -> Expr {
        Expr { kind: Box::new(kind), span }
    }

    /// The product, or the only item itself.
    pub(super) fn product(mut items: Vec<Expr>, span: Span) -> Expr {
        if items.len() == 1 { items.remove(0) } else { Expr::new(ExprKind::Product(items), span) }
    }
}
