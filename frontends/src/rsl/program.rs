//! A specification once it is type checked: no modules, no overloading, and locals in numbered slots.

use std::rc::Rc;

use polytick_ir::{Remark, Span, Term, descend};

use super::syntax::{Name, Quantifier};

#[derive(Default)]
pub(super) struct Program {
    pub name: String,
    pub data: Vec<Data>,
    pub functions: Vec<Function>,
    pub axioms: Vec<Expr>,
    pub variables: Vec<Variable>,
    pub systems: Vec<TransitionSystem>,
    pub assertions: Vec<Assertion>,
    pub init: Option<Expr>,
    pub warnings: Vec<Remark>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Ty {
    /// The items of `{}` and `[]`.
    Any,
    Bool,
    Int,
    Nat,
    Data(usize),
    /// The values of a type for which a function is true.
    Sub(Rc<Ty>, usize),
    Product(Rc<[Ty]>),
    Set(Rc<Ty>),
    Map(Rc<Ty>, Rc<Ty>),
    /// A map that is total.
    Array(Rc<Ty>, Rc<Ty>),
}

/// A variant, a record, or a sort, which has no forms.
pub(super) struct Data {
    pub name: String,
    pub forms: Vec<(String, Vec<(String, Ty)>)>,
}

/// A function of one argument, which may be a product. A constant takes the empty product.
pub(super) struct Function {
    pub name: Name,
    pub is_constant: bool,
    pub parameter: Ty,
    pub result: Ty,
    pub body: Body,
}

pub(super) enum Body {
    Explicit {
        parameter: Pattern,
        value: Expr,
        precondition: Option<Expr>,
    },
    /// Whatever equations among the axioms say.
    Axiomatic,
    /// By data type and form.
    Constructor(usize, usize),
    /// The forms that have the field, each with its position there.
    Destructor(Vec<(usize, usize)>),
    Reconstructor(Vec<(usize, usize)>),
}

pub(super) enum Pattern {
    Wildcard,
    Slot(usize),
    Equal(Expr),
    /// A form and its fields. A product has the form 0.
    Parts(usize, Vec<Pattern>),
}

pub(super) struct Binder {
    pub pattern: Pattern,
    pub ty: Ty,
    pub span: Span,
}

pub(super) struct Expr {
    pub kind: Box<Kind>,
    pub ty: Ty,
    pub span: Span,
    /// Whether a temporal operator occurs in it.
    pub is_temporal: bool,
}

pub(super) type Entry = (Expr, Option<Expr>);

pub(super) enum Kind {
    Literal(Term),
    Slot(usize),
    Variable(usize),
    /// A variable after the step, or an item of it.
    Next(usize, Vec<Expr>),
    Product(Vec<Expr>),
    Call(usize, Expr),
    Lookup(Expr, Expr),
    /// The same value, which must belong to the type of this expression.
    Narrow(Expr),
    Prefix(&'static str, Expr),
    Infix(&'static str, Expr, Expr),
    /// A conjunction if true, and a disjunction if false.
    Junction(bool, Vec<Expr>),
    If(Expr, Expr, Expr),
    Case(Expr, Vec<(Pattern, Expr)>),
    The(Binder, Expr),
    Quantified(Quantifier, Vec<Binder>, Expr),
    Range(Expr, Expr),
    Enumerated(Vec<Entry>),
    Comprehended(Entry, Vec<Binder>, Expr),
    Array(Ty, Vec<Expr>),
    /// By its letter.
    Temporal(char, Vec<Expr>),
}

pub(super) struct Variable {
    pub name: Name,
    pub system: usize,
    pub ty: Ty,
    pub initial: Option<Expr>,
    pub is_input: bool,
}

pub(super) struct TransitionSystem {
    pub name: String,
    pub constraint: Option<Expr>,
    pub rules: Rule,
    /// Whether it is written in RSL*.
    pub is_star: bool,
}

pub(super) enum Rule {
    Command { name: Name, guard: Option<Expr>, updates: Vec<Update> },
    Choice(Vec<Rule>),
    Priority(Vec<Rule>),
    Each(Vec<Binder>, Box<Rule>),
}

pub(super) enum Update {
    Assign(usize, Vec<Expr>, Expr),
    Each(Vec<Binder>, Vec<Update>),
}

pub(super) struct Assertion {
    pub name: Name,
    pub system: usize,
    pub formula: Expr,
}

impl Ty {
    pub(super) fn unit() -> Ty {
        Ty::Product(Rc::new([]))
    }

    /// The product, or the only factor itself.
    pub(super) fn product(mut factors: Vec<Ty>) -> Ty {
        if factors.len() == 1 { factors.remove(0) } else { Ty::Product(factors.into()) }
    }

    /// Without the restrictions on the outside.
    pub(super) fn base(&self) -> &Ty {
        let mut ty = self;
        while let Ty::Sub(inner, _) = ty {
            ty = inner;
        }
        if *ty == Ty::Nat { &Ty::Int } else { ty }
    }

    /// Without any restriction.
    pub(super) fn maximal(&self) -> Ty {
        descend(|| match self.base() {
            Ty::Product(factors) => Ty::Product(factors.iter().map(Ty::maximal).collect()),
            Ty::Set(item) => Ty::Set(item.maximal().into()),
            Ty::Map(key, value) => Ty::Map(key.maximal().into(), value.maximal().into()),
            Ty::Array(key, value) => Ty::Array(key.clone(), value.maximal().into()),
            other => other.clone(),
        })
    }

    /// A type that has the values of both, if they are compatible.
    pub(super) fn join(&self, other: &Ty) -> Option<Ty> {
        descend(|| {
            Some(match (self.base(), other.base()) {
                _ if self == other => self.clone(),
                (Ty::Any, _) => other.clone(),
                (_, Ty::Any) => self.clone(),
                (Ty::Product(a), Ty::Product(b)) if a.len() == b.len() => {
                    Ty::Product(a.iter().zip(b.iter()).map(|(a, b)| a.join(b)).collect::<Option<_>>()?)
                }
                (Ty::Set(a), Ty::Set(b)) => Ty::Set(a.join(b)?.into()),
                (Ty::Map(a, x), Ty::Map(b, y)) => Ty::Map(a.join(b)?.into(), x.join(y)?.into()),
                (Ty::Array(a, x), Ty::Array(b, y)) => Ty::Array(a.join(b)?.into(), x.join(y)?.into()),
                (a, b) if a == b => a.clone(),
                _ => return None,
            })
        })
    }

    /// How many parts it has, written out.
    pub(super) fn size(&self) -> usize {
        1 + descend(|| match self {
            Ty::Sub(inner, _) | Ty::Set(inner) => inner.size(),
            Ty::Product(factors) => factors.iter().map(Ty::size).sum(),
            Ty::Map(key, value) | Ty::Array(key, value) => key.size() + value.size(),
            _ => 0,
        })
    }
}

impl Data {
    pub(super) fn is_enumeration(&self) -> bool {
        self.forms.iter().all(|(_, fields)| fields.is_empty())
    }
}

impl Program {
    /// A type as RSL writes it.
    pub(super) fn show(&self, ty: &Ty) -> String {
        let inner = |ty: &Ty| match ty {
            Ty::Product(_) | Ty::Map(..) | Ty::Array(..) => format!("({})", self.show(ty)),
            _ => self.show(ty),
        };
        descend(|| match ty {
            Ty::Any => "_".into(),
            Ty::Bool => "Bool".into(),
            Ty::Int => "Int".into(),
            Ty::Nat => "Nat".into(),
            Ty::Data(id) => self.data[*id].name.clone(),
            Ty::Sub(_, predicate) => self.functions[*predicate].name.text.clone(),
            Ty::Product(factors) if factors.is_empty() => "Unit".into(),
            Ty::Product(factors) => factors.iter().map(inner).collect::<Vec<_>>().join(" >< "),
            Ty::Set(item) => format!("{}-set", inner(item)),
            Ty::Map(key, value) => format!("{} -m-> {}", inner(key), inner(value)),
            Ty::Array(key, value) => format!("array {} of {}", inner(key), inner(value)),
        })
    }
}
