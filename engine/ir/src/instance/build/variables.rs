//! The scalars that hold the variables of a system.

use polytick_number::Num;

use super::Builder;
use crate::instance::scalarise::Result;
use crate::instance::shape::{Shape, scalars_of};
use crate::{
    Check, Checked, InstanceError, MAX_DOMAIN, Owner, Place, Remark, Role, Scalar, Term, Type, TypeKind,
    VarId, Variable,
};

impl Builder<'_> {
    /// The layout of a variable, or the value of a constant.
    pub(super) fn declare(&mut self, id: VarId, variable: &Variable) -> Result<Shape> {
        let place = Place { variable: id, path: Vec::new() };
        let Some(initial) = &variable.initial else {
            let layout = self.layout(variable, variable.ty, None, place, &Shape::Absent)?;
            self.initial.push(self.is_canonical(&layout, &layout, variable.ty)?.into());
            return Ok(layout);
        };
        let what = if variable.role == Role::Constant { "value" } else { "initial value" };
        let message = format!("the {what} of `{}` is outside its range", variable.full_name());
        let in_range = Check::new(variable.ty.contains(initial.term), variable.span, message);
        let checks = self.terms.checks(&[&initial.checks[..], &[in_range]].concat(), Term::bool(true))?;
        if let Some(broken) = checks.iter().find(|check| check.condition.is_false()) {
            return Err(InstanceError::Invalid(Remark::clone(&broken.fault)));
        }
        self.initial.push(Checked { term: Term::bool(true), checks });
        let value = self.terms.shape(initial.term)?;
        if variable.role == Role::Constant {
            return Ok(value);
        }
        let layout = self.layout(variable, variable.ty, None, place, &value)?;
        let mut pairs = Vec::new();
        layout.receive(&value, Term::bool(true), &mut pairs);
        for (slot, value) in pairs {
            self.variables[slot.as_var().expect("a layout is made of variables").index()].initial =
                Some(value);
        }
        Ok(layout)
    }

    /// New variables for a part of a system variable, with room for the value `first`.
    fn layout(
        &mut self,
        variable: &Variable,
        ty: Type,
        name: Option<String>,
        place: Place,
        first: &Shape,
    ) -> Result<Shape> {
        let is_family = name.is_none() && matches!(variable.owner, Some(Owner::Family(_)));
        let name = name.unwrap_or_else(|| variable.full_name());
        let part = |this: &mut Self, ty, name, at: usize, first: &Shape| {
            let place = Place { variable: place.variable, path: [&place.path[..], &[at]].concat() };
            this.layout(variable, ty, Some(name), place, first)
        };
        let own = |this: &mut Self, name, ty| this.scalar(name, ty, variable.role, Some(place.clone()));
        let up_to = |high: usize| Type::range(Term::int(0), Num::from(high).into());
        Ok(match ty.kind() {
            TypeKind::Array { index, element } => {
                let mut items = Vec::new();
                for (at, position) in self.terms.fixed_domain(*index)?.into_iter().enumerate() {
                    let label = match index.kind() {
                        TypeKind::Enum { values, .. } => values[at].clone(),
                        _ => format!("{position:?}"),
                    };
                    let name = match &variable.owner {
                        Some(Owner::Family(family)) if is_family => {
                            format!("{family}[{label}].{}", variable.name)
                        }
                        _ => format!("{name}[{label}]"),
                    };
                    items.push(part(self, *element, name, at, first.item(at))?);
                }
                Shape::array(items)
            }
            TypeKind::Seq { element, limit } => {
                let room = match limit {
                    Some(limit) => self.terms.fixed_domain(Type::range(Term::int(1), *limit))?.len(),
                    None => self.room.max(first.items().len()),
                };
                let length = own(self, format!("len({name})"), up_to(room))?;
                let items =
                    (0..room).map(|at| part(self, *element, format!("{name}[{at}]"), at, first.item(at)));
                Shape::List(length, items.collect::<Result<_>>()?)
            }
            TypeKind::Data { constructors, .. } => {
                let tag = match constructors.len() {
                    1 => Term::int(0),
                    count => own(self, format!("tag({name})"), up_to(count - 1))?,
                };
                let mut forms = Vec::new();
                for (form, constructor) in constructors.iter().enumerate() {
                    let fields = constructor.fields.iter().enumerate();
                    let fields = fields.map(|(at, (field, ty))| {
                        part(self, *ty, format!("{name}.{field}"), at, first.field(form, at))
                    });
                    forms.push(fields.collect::<Result<_>>()?);
                }
                Shape::Data(tag, forms.into())
            }
            _ => {
                let ty = self.terms.scalar_type(ty)?;
                Shape::Scalar(own(self, name, ty)?)
            }
        })
    }

    pub(super) fn scalar(
        &mut self,
        name: String,
        ty: Type,
        role: Role,
        place: Option<Place>,
    ) -> Result<Term> {
        if self.variables.len() >= MAX_DOMAIN {
            return self.terms.unsupported(format!("the state has over {MAX_DOMAIN} numbers and Booleans"));
        }
        let term = Term::var(VarId(self.variables.len() as u32), ty);
        self.variables.push(Scalar { name, term, role, initial: None, place, span: self.terms.span });
        Ok(term)
    }

    /// That the unused scalars in an arbitrary `value` of a layout hold their padding.
    pub(super) fn is_canonical(&self, layout: &Shape, value: &Shape, ty: Type) -> Result<Term> {
        if has_unlimited_sequence(ty) {
            return self
                .terms
                .unsupported("a sequence with no greatest length cannot take an arbitrary value");
        }
        let (mut wanted, mut actual) = (Vec::new(), Vec::new());
        layout.receive(value, Term::bool(true), &mut wanted);
        scalars_of(value, &mut actual);
        Ok(Term::all(wanted.iter().zip(actual).map(|((_, wanted), actual)| wanted.equals(actual))))
    }
}

pub(super) fn has_unlimited_sequence(ty: Type) -> bool {
    let mut parts =
        ty.constructors().iter().flat_map(|form| &form.fields).map(|(_, field)| *field).chain(ty.element());
    matches!(ty.kind(), TypeKind::Seq { limit: None, .. }) || parts.any(has_unlimited_sequence)
}
