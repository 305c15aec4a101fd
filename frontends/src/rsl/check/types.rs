//! Written types, the signatures of values, and patterns.

use polytick_ir::{Span, descend};

use super::scopes::{Entity, field_functions};
use super::{Checker, Definition};
use crate::diagnostics::{counted, fail};
use crate::rsl::program::{Binder, Body, Pattern, Ty};
use crate::rsl::syntax::{
    self, Declaration, Form, Name, Qualified, TypeExpr, TypeKind, Typing, ValueDefinition,
};
use crate::{Outcome, limits};

#[derive(Clone)]
pub(super) enum TypeEntry<'a> {
    Written(&'a Name, &'a TypeExpr, usize),
    InProgress(&'a Name),
    Known(Ty),
}

impl<'a> Checker<'a> {
    pub(super) fn signature(&mut self, declaration: &'a Declaration, scope: usize, id: usize) -> Outcome<()> {
        match declaration {
            Declaration::Abbreviation(..) => self.named_type(id).map(drop),
            Declaration::Data(_, forms) if !forms.is_empty() => self.data_signatures(forms, scope, id),
            Declaration::Value(value) => self.value_signature(value, scope, id),
            _ => Ok(()),
        }
    }

    fn data_signatures(&mut self, forms: &'a [Form], scope: usize, first: usize) -> Outcome<()> {
        let Body::Constructor(data, _) = self.program.functions[first].body else {
            unreachable!("declared first")
        };
        for (form, id) in forms.iter().zip(first..) {
            let mut fields = Vec::new();
            for (field, number) in form.fields.iter().zip(1..) {
                let name =
                    field.destructor.as_ref().map_or_else(|| format!("{number}"), |name| name.text.clone());
                fields.push((name, self.resolve(&field.ty, scope)?));
            }
            let function = &mut self.program.functions[id];
            function.parameter = Ty::product(fields.iter().map(|(_, ty)| ty.clone()).collect());
            (function.is_constant, function.result) = (fields.is_empty(), Ty::Data(data));
            self.program.data[data].forms.push((form.constructor.text.clone(), fields));
        }
        for ((name, replaces, sites), id) in field_functions(forms).into_iter().zip(first + forms.len()..) {
            let type_at = |(tag, at): &(usize, usize)| self.program.data[data].forms[*tag].1[*at].1.clone();
            let (field, whole) = (type_at(&sites[0]), Ty::Data(data));
            if sites.iter().any(|site| type_at(site) != field) {
                return fail(name.span, format!("the fields called `{}` differ in type", name.text));
            }
            let function = &mut self.program.functions[id];
            (function.parameter, function.result) =
                if replaces { (Ty::product(vec![field, whole.clone()]), whole) } else { (whole, field) };
        }
        Ok(())
    }

    fn value_signature(&mut self, value: &'a ValueDefinition, scope: usize, id: usize) -> Outcome<()> {
        let mut parameters: Vec<_> = value.indices.iter().map(|index| &index.pattern).collect();
        let (parameter, result) = match (&*value.ty.kind, &value.parameter) {
            (TypeKind::Function(from, to), pattern) if parameters.is_empty() => {
                if pattern.is_none() && value.body.is_some() {
                    return fail(
                        value.name.span,
                        format!("define this function as `{}(x) is ...`", value.name.text),
                    );
                }
                parameters.extend(pattern);
                (Some(self.resolve(from, scope)?), self.resolve(to, scope)?)
            }
            (_, Some(_)) => return fail(value.ty.span, "a function needs a type such as `A -> B`"),
            _ => (self.index_type(&value.indices, scope)?, self.resolve(&value.ty, scope)?),
        };
        let function = &mut self.program.functions[id];
        (function.is_constant, function.result) = (parameter.is_none(), result);
        function.parameter = parameter.unwrap_or_else(Ty::unit);
        let (value, precondition) = (value.body.as_ref(), value.precondition.as_ref());
        self.definitions.push(Definition { function: id, scope, parameters, value, precondition });
        Ok(())
    }

    pub(super) fn index_type(&mut self, indices: &'a [Typing], scope: usize) -> Outcome<Option<Ty>> {
        let factors =
            indices.iter().map(|index| self.resolve(&index.ty, scope)).collect::<Outcome<Vec<_>>>()?;
        Ok((!factors.is_empty()).then(|| Ty::product(factors)))
    }

    fn named_type(&mut self, id: usize) -> Outcome<Ty> {
        match self.types[id].clone() {
            TypeEntry::Known(ty) => Ok(ty),
            TypeEntry::InProgress(name) => {
                fail(name.span, format!("the type `{}` is defined by itself", name.text))
            }
            written @ TypeEntry::Written(name, expr, scope) => {
                self.types[id] = TypeEntry::InProgress(name);
                let ty = self.resolve(expr, scope);
                if let (TypeKind::Subtype(..), Ok(Ty::Sub(_, predicate))) = (&*expr.kind, &ty) {
                    self.program.functions[*predicate].name = name.clone();
                }
                self.types[id] = ty.clone().map_or(written, TypeEntry::Known);
                ty
            }
        }
    }

    pub(super) fn resolve(&mut self, written: &'a TypeExpr, scope: usize) -> Outcome<Ty> {
        let mut inner = |part| descend(|| self.resolve(part, scope));
        let ty = match &*written.kind {
            TypeKind::Bool => Ty::Bool,
            TypeKind::Int => Ty::Int,
            TypeKind::Nat => Ty::Nat,
            TypeKind::Product(factors) => Ty::Product(factors.iter().map(inner).collect::<Outcome<_>>()?),
            TypeKind::Set(item) => Ty::Set(inner(item)?.into()),
            TypeKind::Map(key, value) => Ty::Map(inner(key)?.into(), inner(value)?.into()),
            TypeKind::Array(key, value) => Ty::Array(inner(key)?.into(), inner(value)?.into()),
            TypeKind::Function(..) => {
                return fail(
                    written.span,
                    "functions as values are not supported; a map has the type `A -m-> B`",
                );
            }
            TypeKind::Named(path) => match self.find(scope, &path.objects, &path.name, "type")? {
                Entity::Type(id) => descend(|| self.named_type(id))?,
                _ => unreachable!("found by its kind"),
            },
            TypeKind::Subtype(typing, restriction) => {
                let base = inner(&typing.ty)?;
                let name =
                    Name { text: format!("{{| {} :- ... |}}", self.program.show(&base)), span: written.span };
                let function = self.new_function(&name, Body::Axiomatic);
                self.program.functions[function].parameter = base.clone();
                let (parameters, value) = (vec![&typing.pattern], Some(restriction));
                self.definitions.push(Definition { function, scope, parameters, value, precondition: None });
                Ty::Sub(base.into(), function)
            }
        };
        limited(ty, written.span)
    }

    /// Brings the names of typings into scope.
    pub(super) fn binders(&mut self, typings: &'a [Typing]) -> Outcome<Vec<Binder>> {
        typings.iter().map(|typing| self.binder(typing)).collect()
    }

    pub(super) fn binder(&mut self, typing: &'a Typing) -> Outcome<Binder> {
        let ty = self.resolve(&typing.ty, self.context.scope)?;
        if !is_binding(&typing.pattern) {
            return fail(typing.ty.span, "only names and products of names can be given a type");
        }
        Ok(Binder { pattern: self.pattern(&typing.pattern, &ty)?, ty, span: typing.ty.span })
    }

    /// Brings the names of a pattern into scope.
    pub(super) fn pattern(&mut self, pattern: &'a syntax::Pattern, ty: &Ty) -> Outcome<Pattern> {
        let (form, parts, types, span) = match (pattern, ty.base()) {
            (syntax::Pattern::Wildcard, _) => return Ok(Pattern::Wildcard),
            (syntax::Pattern::Equal(value), _) => {
                return self.expect(value, &ty.maximal()).map(Pattern::Equal);
            }
            (syntax::Pattern::Binding(name), base) => {
                if let Ty::Data(data) = base
                    && self.program.data[*data]
                        .forms
                        .iter()
                        .any(|form| form.0 == name.text && form.1.is_empty())
                {
                    let text = &name.text;
                    self.warn(
                        name.span,
                        format!("`{text}` is a new name here and matches anything; `={text}` compares"),
                    );
                }
                self.context.locals.push((name.text.clone(), self.context.slots, ty.clone()));
                self.context.slots += 1;
                return Ok(Pattern::Slot(self.context.slots - 1));
            }
            (syntax::Pattern::Product(parts, span), Ty::Product(factors)) => {
                (0, parts, factors.to_vec(), *span)
            }
            (syntax::Pattern::Product(parts, span), _) => (0, parts, vec![ty.clone()], *span),
            (syntax::Pattern::Record(path, parts), _) => {
                let (data, form) = self.constructor(path, ty)?;
                let fields = self.program.data[data].forms[form].1.iter();
                (form, parts, fields.map(|(_, ty)| ty.clone()).collect(), path.name.span)
            }
        };
        if parts.len() != types.len() {
            let (wanted, found) = (counted(types.len(), "part"), parts.len());
            return fail(
                span,
                format!("this `{}` has {wanted}, but the pattern has {found}", self.program.show(ty)),
            );
        }
        let parts = parts.iter().zip(&types).map(|(part, ty)| descend(|| self.pattern(part, ty)));
        Ok(Pattern::Parts(form, parts.collect::<Outcome<_>>()?))
    }

    fn constructor(&self, path: &Qualified, ty: &Ty) -> Outcome<(usize, usize)> {
        for id in self.functions_named(self.context.scope, path)?.concat() {
            if let Body::Constructor(data, form) = self.program.functions[id].body
                && *ty.base() == Ty::Data(data)
            {
                return Ok((data, form));
            }
        }
        fail(
            path.name.span,
            format!("`{}` is not a constructor of `{}` here", path.name.text, self.program.show(ty)),
        )
    }
}

fn is_binding(pattern: &syntax::Pattern) -> bool {
    match pattern {
        syntax::Pattern::Product(parts, _) => descend(|| parts.iter().all(is_binding)),
        _ => matches!(pattern, syntax::Pattern::Binding(_) | syntax::Pattern::Wildcard),
    }
}

pub(super) fn limited(ty: Ty, span: Span) -> Outcome<Ty> {
    if ty.size() > limits::TYPE_PARTS {
        return fail(span, format!("this type has more parts than the limit of {}", limits::TYPE_PARTS));
    }
    Ok(ty)
}
