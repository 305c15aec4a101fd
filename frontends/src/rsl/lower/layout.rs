//! RSL values in the IR's types. A set or a map is a record with a field for each possible key, under
//! the constructor names by which `polytick_record` knows to write it as `{a, b}` or `[k +> v]`.

use std::rc::Rc;

use polytick_ir::{Constructor, Num, Span, Term, Type, TypeKind, descend};

use super::Lowering;
use super::value::{Entry, Val};
use crate::diagnostics::fail;
use crate::rsl::program::Ty;
use crate::{Outcome, limits};

/// How the values of a type are stored.
pub(super) struct Layout {
    pub ty: Type,
    source: Ty,
    shape: Shape,
}

enum Shape {
    Scalar,
    Data(Vec<Vec<Layout>>),
    /// The possible keys, and the values of a map.
    Entries(Rc<[Val]>, Option<Box<Layout>>),
}

impl Lowering<'_> {
    /// `around` holds the data types that this one is inside.
    pub(super) fn layout(&mut self, source: &Ty, around: &[usize], span: Span) -> Outcome<Layout> {
        self.spend(limits::EVALUATION / limits::INSTANCES, span)?;
        let program = self.program;
        let data_type =
            |constructors| Type::new(TypeKind::Data { name: program.show(source.base()), constructors });
        let (ty, shape) = match source.base() {
            Ty::Bool => (Type::bool(), Shape::Scalar),
            Ty::Int | Ty::Nat | Ty::Any | Ty::Sub(..) => {
                let (low, high) = self.ends(source, span)?;
                (Type::number(true, low.map(Term::from), high.map(Term::from)), Shape::Scalar)
            }
            Ty::Data(id) if program.data[*id].is_enumeration() => {
                self.domain(source, span)?;
                let data = &program.data[*id];
                (
                    Type::enumeration(&data.name, data.forms.iter().map(|(name, _)| name.clone()).collect()),
                    Shape::Scalar,
                )
            }
            Ty::Data(id) if around.contains(id) => {
                return fail(
                    span,
                    format!("`{}` is recursive, so no variable can hold it", program.data[*id].name),
                );
            }
            Ty::Data(id) => {
                let (constructors, shape) =
                    self.forms(&program.data[*id].forms, &[around, &[*id]].concat(), span)?;
                (data_type(constructors), shape)
            }
            Ty::Product(factors) => {
                let fields =
                    factors.iter().zip(1..).map(|(ty, number)| (format!("{number}"), ty.clone())).collect();
                let (constructors, shape) = self.forms(&[(String::new(), fields)], around, span)?;
                (data_type(constructors), shape)
            }
            base @ (Ty::Set(key) | Ty::Map(key, _) | Ty::Array(key, _)) => {
                let values = match base {
                    Ty::Map(_, value) | Ty::Array(_, value) => {
                        Some(descend(|| self.layout(value, around, span))?.into())
                    }
                    _ => None::<Box<Layout>>,
                };
                let (name, field) =
                    values.as_ref().map_or(("{}", Type::bool()), |one| ("[]", Type::option(one.ty)));
                let keys = self.domain(key, span)?;
                let fields = keys.iter().map(|one| (self.show(one, key), field)).collect();
                (data_type(vec![Constructor { name: name.into(), fields }]), Shape::Entries(keys, values))
            }
        };
        Ok(Layout { ty, source: source.clone(), shape })
    }

    fn forms(
        &mut self,
        forms: &[(String, Vec<(String, Ty)>)],
        around: &[usize],
        span: Span,
    ) -> Outcome<(Vec<Constructor>, Shape)> {
        let (mut constructors, mut layouts) = (Vec::new(), Vec::new());
        for (name, fields) in forms {
            let parts = fields.iter().map(|(_, ty)| descend(|| self.layout(ty, around, span)));
            let parts = parts.collect::<Outcome<Vec<_>>>()?;
            let fields = fields.iter().zip(&parts).map(|((name, _), part)| (name.clone(), part.ty)).collect();
            constructors.push(Constructor { name: name.clone(), fields });
            layouts.push(parts);
        }
        Ok((constructors, Shape::Data(layouts)))
    }

    /// The condition that an arbitrary stored value is one of the RSL type, all the way down.
    pub(super) fn is_valid(&mut self, layout: &Layout, value: &Val, span: Span) -> Outcome<Term> {
        let mut parts = vec![self.apart(|this| this.belongs(value, &layout.source, span))?.0];
        match &layout.shape {
            Shape::Data(forms) => {
                for (form, fields) in forms.iter().enumerate() {
                    for (field, part) in fields.iter().zip(value.fields(form)) {
                        parts.push(value.is(form).implies(descend(|| self.is_valid(field, part, span))?));
                    }
                }
            }
            Shape::Entries(_, Some(values)) => {
                for entry in value.entries() {
                    parts.push(entry.present.implies(descend(|| self.is_valid(values, &entry.value, span))?));
                }
            }
            Shape::Scalar | Shape::Entries(_, None) => {}
        }
        Ok(Term::all(parts))
    }

    /// A value that is the same in every state, as RSL writes it.
    pub(super) fn show(&self, value: &Val, ty: &Ty) -> String {
        let form = value.number().as_number().and_then(Num::to_usize).unwrap_or(0);
        let parts = |types: &mut dyn Iterator<Item = &Ty>| {
            value
                .fields(form)
                .iter()
                .zip(types)
                .map(|(part, ty)| self.show(part, ty))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let entries =
            |show: &dyn Fn(&Entry) -> String| value.entries().iter().map(show).collect::<Vec<_>>().join(", ");
        descend(|| match ty.base() {
            Ty::Bool => value.truth().is_true().to_string(),
            Ty::Product(factors) => format!("({})", parts(&mut factors.iter())),
            Ty::Data(id) => match self.program.data[*id].forms.get(form) {
                Some((name, fields)) if fields.is_empty() => name.clone(),
                Some((name, fields)) => format!("{name}({})", parts(&mut fields.iter().map(|(_, ty)| ty))),
                None => "_".into(),
            },
            Ty::Set(item) => format!("{{{}}}", entries(&|entry| self.show(&entry.key, item))),
            Ty::Map(key, item) | Ty::Array(key, item) => {
                format!(
                    "[{}]",
                    entries(&|one| format!(
                        "{} +> {}",
                        self.show(&one.key, key),
                        self.show(&one.value, item)
                    ))
                )
            }
            _ => value.number().constant().to_string(),
        })
    }
}

impl Layout {
    /// The value that a term of this layout's type stands for.
    pub(super) fn read(&self, term: Term) -> Val {
        descend(|| match &self.shape {
            Shape::Scalar => term.into(),
            Shape::Data(forms) => {
                let form = |(fields, tag): (&Vec<Layout>, _)| {
                    fields.iter().zip(0..).map(|(field, at)| field.read(term.field(tag, at))).collect()
                };
                Val::Data(term.tag(), forms.iter().zip(0..).map(form).collect())
            }
            Shape::Entries(keys, values) => {
                let entry = |(key, at): (&Val, _)| match (key.clone(), term.field(0, at), values) {
                    (key, field, None) => Entry::member(key, field),
                    (key, field, Some(values)) => Entry {
                        key,
                        present: field.is(Type::SOME),
                        value: values.read(field.field(Type::SOME, 0)),
                    },
                };
                keys.iter().zip(0..).map(entry).collect()
            }
        })
    }

    /// The term that stores a value of the RSL type.
    pub(super) fn write(&self, value: &Val) -> Term {
        descend(|| match &self.shape {
            Shape::Scalar if self.ty.is_bool() => value.truth(),
            Shape::Scalar if *value == Val::Absent => {
                self.ty.bounds().0.or(self.ty.bounds().1).unwrap_or(Term::int(0))
            }
            Shape::Scalar => value.number(),
            Shape::Data(forms) => {
                let form = |tag: usize| {
                    let fields =
                        forms[tag].iter().enumerate().map(|(at, field)| field.write(value.field(tag, at)));
                    Term::construct(self.ty, tag as u32, fields)
                };
                let possible = (1..forms.len()).filter(|tag| !value.is(*tag).is_false());
                possible.fold(form(0), |otherwise, tag| Term::ite(value.is(tag), form(tag), otherwise))
            }
            Shape::Entries(keys, values) => {
                let field = |key| {
                    let Some(values) = values else { return value.has(key) };
                    let option = Type::option(values.ty);
                    let some = Term::construct(option, Type::SOME, [values.write(&value.get(key))]);
                    Term::ite(value.has(key), some, Term::construct(option, Type::NONE, []))
                };
                Term::construct(self.ty, 0, keys.iter().map(field))
            }
        })
    }
}
