//! Which types go together, and how messages name them. Bounds play no part: they are checked in runs.

use polytick_ir::{Span, Term, Type, TypeKind};

use super::Lowering;
use super::structures::optional;
use crate::diagnostics::fail;
use crate::{Outcome, limits};

/// Deeper terms are left out of messages.
const SHOWN_DEPTH: u32 = 3;

/// Whether the type is `int` or `real`, as an enum is not.
pub(super) fn is_number(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::Number { .. })
}

/// Whether a value of one type can stand where another is wanted.
pub(super) fn coerces(from: Type, to: Type) -> bool {
    match (from.kind(), to.kind()) {
        (TypeKind::Number { integer: from, .. }, TypeKind::Number { integer: to, .. }) => *from || !to,
        (TypeKind::Array { index, element: from }, TypeKind::Array { index: other, element: to }) => {
            index == other && coerces(*from, *to)
        }
        (TypeKind::Seq { element: from, .. }, TypeKind::Seq { element: to, .. }) => coerces(*from, *to),
        _ => from == to || optional(from).zip(optional(to)).is_some_and(|(from, to)| coerces(from, to)),
    }
}

impl Lowering<'_> {
    pub(super) fn mismatch<T>(&self, span: Span, expected: &str, found: Type) -> Outcome<T> {
        let advice = match found.kind() {
            TypeKind::Number { integer: false, .. } if expected == "`int`" => {
                "; `floor` and `div` give integers"
            }
            _ if optional(found).is_some() && !expected.contains("option") => "; `unwrap` or `match` it",
            _ => "",
        };
        fail(span, format!("expected {expected}, found {}{advice}", self.show(found)))
    }

    /// The type that holds the values of both.
    pub(super) fn common_type(&self, earlier: Type, later: Type, span: Span) -> Outcome<Type> {
        match (coerces(later, earlier), coerces(earlier, later)) {
            (true, _) => Ok(earlier),
            (_, true) => Ok(later),
            _ => self.mismatch(span, &self.show(earlier), later),
        }
    }

    /// Refuses a type too large to walk, which a few nested records can be.
    pub(super) fn measure(&mut self, ty: Type, span: Span) -> Outcome<Type> {
        let (mut open, mut parts) = (vec![ty], 0);
        while let Some(part) = open.pop() {
            parts += 1;
            if parts > limits::TYPE_PARTS {
                return fail(
                    span,
                    format!("this type has more parts than the limit of {}", limits::TYPE_PARTS),
                );
            }
            open.extend(part.element());
            open.extend(part.constructors().iter().flat_map(|form| &form.fields).map(|(_, field)| *field));
        }
        self.spend(parts / 16, span).map(|()| ty)
    }

    /// A type in backquotes, without the bounds of its numbers.
    pub(super) fn show(&self, ty: Type) -> String {
        format!("`{}`", self.spell(ty))
    }

    fn spell(&self, ty: Type) -> String {
        let inner = |ty| polytick_ir::descend(|| self.spell(ty));
        match ty.kind() {
            TypeKind::Bool => "bool".into(),
            TypeKind::Number { integer, .. } => if *integer { "int" } else { "real" }.into(),
            TypeKind::Array { index, element } => {
                let positions = match index.bounds() {
                    (Some(low), Some(high)) if is_number(*index) && low == Term::int(0) => {
                        self.show_term(high + Term::int(1))
                    }
                    (Some(low), Some(high)) if is_number(*index) => {
                        format!("{}..={}", self.show_term(low), self.show_term(high))
                    }
                    _ => inner(*index),
                };
                format!("[{}; {positions}]", inner(*element))
            }
            TypeKind::Seq { element, .. } => format!("seq<{}>", inner(*element)),
            TypeKind::Enum { name, .. } | TypeKind::Opaque { name, .. } | TypeKind::Data { name, .. } => {
                optional(ty).map_or_else(|| name.clone(), |value| format!("option<{}>", inner(value)))
            }
        }
    }

    pub(super) fn show_term(&self, term: Term) -> String {
        if term.depth() > SHOWN_DEPTH {
            return "...".into();
        }
        term.named(&|id| self.system.variable(id).full_name()).to_string()
    }
}
