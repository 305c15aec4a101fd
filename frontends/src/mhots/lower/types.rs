//! Types as they are written, to the IR's types.

use polytick_ir::{Kind, Leaves, Span, Term, Type, TypeKind, unknown_name};

use super::Lowering;
use super::names::{BUILT_IN_TYPES, GLOBAL, distinct};
use crate::Outcome;
use crate::diagnostics::fail;
use crate::mhots::syntax::{Domain, Range, TypeDeclaration, TypeDefinition, TypeExpr, TypeExprKind};

impl<'a> Lowering<'a> {
    /// A type whose bounds may read whatever is in sight.
    pub(super) fn type_of(&mut self, written: &'a TypeExpr) -> Outcome<Type> {
        let ty = self.deeper(written.span, |this| {
            Ok(match &written.kind {
                TypeExprKind::Named(name) => this.named_type(name, written.span)?,
                TypeExprKind::IntRange(range) => this.range(range)?,
                TypeExprKind::RealInterval(ends) => {
                    let (low, high) =
                        (this.expect(&ends.0, Type::real())?, this.expect(&ends.1, Type::real())?);
                    Type::number(false, Some(low), Some(high))
                }
                TypeExprKind::Array(element, index) => {
                    Type::array(this.array_index(index)?, this.type_of(element)?)
                }
                TypeExprKind::Seq(element, limit) => {
                    let limit = limit.as_ref().map(|limit| this.expect(limit, Type::int())).transpose()?;
                    Type::seq(this.type_of(element)?, limit)
                }
                TypeExprKind::Option(value) => Type::option(this.type_of(value)?),
            })
        })?;
        self.measure(ty, written.span)
    }

    /// The type in a declaration of a unit, which is the same in every state and for every member.
    pub(super) fn static_type(&mut self, unit: usize, written: &'a TypeExpr) -> Outcome<Type> {
        let (home, _) = self.enter(unit)?;
        self.at_home(home, |this| this.fixed(written.span, |this| this.type_of(written)))
    }

    /// Lowers a type that may read only constants.
    fn fixed(&mut self, span: Span, lower: impl FnOnce(&mut Self) -> Outcome<Type>) -> Outcome<Type> {
        let first_own_local = self.system.local_count;
        self.assuming(|this| {
            let ty = lower(this)?;
            let mut terms: Vec<_> = this.checks.iter().map(|check| check.condition).collect();
            ty.for_each_term(&mut |term| terms.push(term));
            this.require_static(terms.iter().copied(), span, "the bounds of this type")?;
            let (mut read, mut bound) = (Vec::new(), Vec::new());
            Term::walk(terms, Leaves::LOCAL, |term| match term.kind() {
                Kind::Local(local) if local.id < first_own_local => read.push(local.id),
                Kind::Bind(_, local, _) => bound.push(local.id),
                _ => {}
            });
            if read.iter().any(|id| !bound.contains(id)) {
                return fail(
                    span,
                    "the bounds of this type may read only constants, not an index or a parameter",
                );
            }
            Ok(ty)
        })
    }

    fn named_type(&mut self, name: &str, span: Span) -> Outcome<Type> {
        self.lookup_type(name).unwrap_or_else(|| {
            fail(span, unknown_name("type", name, self.names.types.keys().copied().chain(BUILT_IN_TYPES)))
        })
    }

    pub(super) fn lookup_type(&mut self, name: &str) -> Option<Outcome<Type>> {
        match name {
            "bool" => Some(Ok(Type::bool())),
            "int" => Some(Ok(Type::int())),
            "real" => Some(Ok(Type::real())),
            _ => self.names.types.get(name).copied().map(|declaration| self.declared_type(declaration)),
        }
    }

    pub(super) fn declared_type(&mut self, declaration: &'a TypeDeclaration) -> Outcome<Type> {
        self.once(|this| &mut this.types, &declaration.name, |this| this.define_type(declaration))
    }

    fn define_type(&mut self, TypeDeclaration { name, definition }: &'a TypeDeclaration) -> Outcome<Type> {
        match definition {
            TypeDefinition::Alias(written) => self.static_type(GLOBAL, written),
            TypeDefinition::Enum(values) => {
                distinct(values)?;
                Ok(Type::enumeration(&name.text, values.iter().map(|value| value.text.clone()).collect()))
            }
            TypeDefinition::Record(fields) => {
                distinct(fields.iter().map(|(field, _)| field))?;
                let fields =
                    fields.iter().map(|(field, ty)| Ok((field.text.clone(), self.static_type(GLOBAL, ty)?)));
                let ty = Type::record(&name.text, fields.collect::<Outcome<_>>()?);
                self.measure(ty, name.span)
            }
        }
    }

    fn range(&mut self, range: &'a Range) -> Outcome<Type> {
        let (low, end) = (self.expect(&range.low, Type::int())?, self.expect(&range.high, Type::int())?);
        Ok(Type::range(low, if range.is_inclusive { end } else { end - Term::int(1) }))
    }

    /// The values of a range, a named type or a family's index; nothing for any other domain.
    pub(super) fn domain_type(&mut self, domain: &'a Domain) -> Outcome<Option<Type>> {
        let name = match domain {
            Domain::Range(range) => return self.range(range).map(Some),
            Domain::Other(expr) => self.free_name(expr),
        };
        match name.map(|name| (name, self.names.processes.get(name))) {
            Some((_, Some(&unit))) => self.member_type(unit),
            Some((name, None)) => self.lookup_type(name).transpose(),
            None => Ok(None),
        }
    }

    /// The positions of an array, or the members of a family.
    pub(super) fn index_type(&mut self, domain: &'a Domain) -> Outcome<Type> {
        self.fixed(domain.span(), |this| match this.domain_type(domain)? {
            Some(ty) if is_finite(ty) && !ty.is_bool() => Ok(ty),
            _ => fail(domain.span(), "expected a range such as `0..N`, or the name of an enum or a range"),
        })
    }

    /// What follows the `;` of an array, which may also be a size.
    pub(super) fn array_index(&mut self, domain: &'a Domain) -> Outcome<Type> {
        let is_type = |name| self.names.types.contains_key(name) || self.names.processes.contains_key(name);
        match domain {
            Domain::Other(size) if !self.free_name(size).is_some_and(is_type) => self
                .fixed(size.span, |this| {
                    Ok(Type::range(Term::int(0), this.expect(size, Type::int())? - Term::int(1)))
                }),
            _ => self.index_type(domain),
        }
    }
}

/// Whether a binder can run through the values of a type.
pub(super) fn is_finite(ty: Type) -> bool {
    matches!(
        ty.kind(),
        TypeKind::Bool
            | TypeKind::Enum { .. }
            | TypeKind::Number { integer: true, low: Some(_), high: Some(_) }
    )
}
