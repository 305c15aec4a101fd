//! Enums, records and variants, each declared when it is first met.

use ahash::AHashMap;
use polytick_ir::{Type, TypeKind};

use crate::writer::{Writer, call, line};

/// The name of a constructor, and those of its fields.
type Form = (String, Vec<String>);

#[derive(Default)]
pub(crate) struct Data {
    /// Types that differ only in the types of their fields share a declaration.
    declared: AHashMap<(String, Vec<Form>), Declared>,
    pub(crate) text: String,
}

/// The names of a type's declaration.
#[derive(Clone)]
pub(crate) struct Declared {
    /// For an enum, also the operator that gives the value at a position.
    pub(crate) sort: String,
    /// Each constructor, with the operators that read its fields.
    pub(crate) forms: Vec<Form>,
}

impl Writer<'_> {
    /// Declares the named types within a type.
    pub(crate) fn declare_types(&mut self, ty: Type) {
        match ty.kind() {
            TypeKind::Array { index, element } => {
                [index, element].iter().for_each(|t| self.declare_types(**t))
            }
            TypeKind::Seq { element, .. } => self.declare_types(*element),
            TypeKind::Enum { .. } | TypeKind::Opaque { .. } | TypeKind::Data { .. } => {
                let fields = ty.constructors().iter().flat_map(|form| &form.fields);
                fields.for_each(|(_, field)| self.declare_types(*field));
                self.declared(ty);
            }
            _ => {}
        }
    }

    /// The declaration of an enum, a record or a variant.
    pub(crate) fn declared(&mut self, ty: Type) -> Declared {
        let key: (_, Vec<Form>) = match ty.kind() {
            TypeKind::Enum { name, values } => {
                (name.clone(), values.iter().map(|value| (value.clone(), Vec::new())).collect())
            }
            TypeKind::Opaque { name, stem, .. } => {
                let count = self.model.domain(ty).map_or(0, |values| values.len());
                (name.clone(), (1..=count).map(|number| (format!("{stem}{number}"), Vec::new())).collect())
            }
            TypeKind::Data { name, constructors } => {
                let fields =
                    |fields: &[(String, Type)]| fields.iter().map(|(name, _)| name.clone()).collect();
                (name.clone(), constructors.iter().map(|c| (c.name.clone(), fields(&c.fields))).collect())
            }
            _ => unreachable!("only enums, records and variants are declared"),
        };
        if let Some(known) = self.data.declared.get(&key) {
            return known.clone();
        }
        let sort = self.names.claim(&key.0);
        let mut text = format!("\n  sort {sort} .\n  subsort {sort} < Value .\n");
        let mut forms = Vec::new();
        for (position, (name, fields)) in key.1.iter().enumerate() {
            let name = if *name == key.0 { format!("new-{name}") } else { name.clone() };
            let name = self.names.claim(&name);
            let parts: Vec<_> =
                (1..=fields.len()).map(|at| self.variable(format!("X{at}"), "Value")).collect();
            let value = call(&name, &parts);
            text += &line(&format!("op {name} : {}-> {sort} [ctor] .", "Value ".repeat(fields.len())));
            text += &line(&format!("eq ord({value}) = {position} ."));
            let readers: Vec<_> = fields.iter().map(|field| self.names.claim(field)).collect();
            for (reader, part) in readers.iter().zip(&parts) {
                text += &line(&format!("op {reader} : Value -> Value ."));
                text += &line(&format!("eq {reader}({value}) = {part} ."));
                text += &line(&format!("eq {reader}(V) = 0 [owise] ."));
            }
            forms.push((name, readers));
        }
        if is_enum(ty) {
            let values = constructors(&forms);
            text += &line(&format!("op {sort} : Value -> Value ."));
            text += &line(&format!("eq {sort}(V) = item(list({values}), V) ."));
        }
        self.data.text += &text;
        self.data.declared.entry(key).or_insert(Declared { sort, forms }).clone()
    }
}

/// The values of an enum, of sort `Values`.
pub(crate) fn constructors(forms: &[Form]) -> String {
    let names: Vec<_> = forms.iter().map(|(name, _)| name.as_str()).collect();
    if names.is_empty() { "nil".into() } else { names.join(" ; ") }
}

/// Whether the values of a type have names, as those of an opaque type of a known size do too.
pub(crate) fn is_enum(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::Enum { .. } | TypeKind::Opaque { .. })
}

/// Whether two types of one shape write their values alike. A term may have lost the names of an
/// enum, and hold their positions.
pub(crate) fn written_alike(a: Type, b: Type) -> bool {
    let fields = |ty: Type| ty.constructors().iter().flat_map(|form| &form.fields).map(|(_, field)| *field);
    match (a.element(), b.element()) {
        _ if a == b => true,
        (Some(a), Some(b)) => written_alike(a, b),
        _ => !is_enum(a) && !is_enum(b) && fields(a).zip(fields(b)).all(|(a, b)| written_alike(a, b)),
    }
}
