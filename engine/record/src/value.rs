//! Values as text: `19/2`, `brake`, `[0, 1]`, `some(3)`, `Msg { a: 1, b: none }`, `p1`.
//!
//! A record whose constructor is [`SET`] or [`MAP`] has a field for each possible key, and is written
//! `{a, b}` or `[k +> v]`. One whose constructor is not named as its type is written `mk_Msg(1, none)`.

use polytick_ir::{Constructor, Num, Type, TypeKind, Value, unknown_name};

use crate::syntax::{enclosed, read_call, show_call, split};

/// Its fields are Booleans.
const SET: &str = "{}";
/// Its fields are options.
const MAP: &str = "[]";

fn has_named_fields(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::Data { name, constructors } if constructors[0].name == *name)
}

/// A value of this type, as the model would write it.
pub fn show_value(value: &Value, ty: Type) -> String {
    let parts = value.parts().iter().enumerate().map(|(at, part)| show_value(part, value.part_type(ty, at)));
    match value {
        Value::Bool(value) => value.to_string(),
        Value::Number(number) => show_number(number, ty),
        Value::Moving(curve) => show_number(&curve.at(&Num::ZERO), ty),
        Value::List(_) => format!("[{}]", parts.collect::<Vec<_>>().join(", ")),
        Value::Data(tag, _) => match ty.constructors() {
            [keys] if keys.name == SET || keys.name == MAP => show_entries(value.parts(), keys),
            [record] if !record.fields.is_empty() && has_named_fields(ty) => {
                let fields =
                    record.fields.iter().zip(parts).map(|((name, _), part)| format!("{name}: {part}"));
                format!("{} {{ {} }}", record.name, fields.collect::<Vec<_>>().join(", "))
            }
            constructors => show_call(&constructors[*tag as usize].name, parts),
        },
    }
}

fn show_entries(parts: &[Value], keys: &Constructor) -> String {
    let entries = keys.fields.iter().zip(parts).filter_map(|((key, ty), part)| match part.parts() {
        [value] => Some(format!("{key} +> {}", show_value(value, part.part_type(*ty, 0)))),
        _ => (*part == Value::Bool(true)).then(|| key.clone()),
    });
    let (open, close) = keys.name.split_at(1);
    format!("{open}{}{close}", entries.collect::<Vec<_>>().join(", "))
}

pub(crate) fn show_number(number: &Num, ty: Type) -> String {
    match ty.kind() {
        TypeKind::Enum { values, .. } => {
            number.to_usize().and_then(|at| values.get(at)).cloned().unwrap_or_else(|| number.to_string())
        }
        TypeKind::Opaque { stem, .. } => format!("{stem}{}", number + Num::ONE),
        _ => number.to_string(),
    }
}

/// The value that [`show_value`] writes in this way. It has the shape of the type; bounds and lengths
/// are left to [`Evaluator::fits`](polytick_ir::Evaluator::fits), since they depend on the state.
pub fn read_value(text: &str, ty: Type) -> Result<Value, String> {
    let text = text.trim();
    match ty.kind() {
        TypeKind::Bool => {
            text.parse().map(Value::Bool).map_err(|_| format!("`{text}` is not `true` or `false`"))
        }
        TypeKind::Number { .. } | TypeKind::Enum { .. } | TypeKind::Opaque { .. } => {
            read_number(text, ty).map(Value::Number)
        }
        TypeKind::Array { element, .. } | TypeKind::Seq { element, .. } => match enclosed(text, '[', ']') {
            Some(("", items)) => {
                items.iter().map(|item| read_value(item, *element)).collect::<Result<_, _>>().map(Value::List)
            }
            _ => Err(format!("`{text}` is not a list such as `[a, b]`")),
        },
        TypeKind::Data { name, constructors } => match &constructors[..] {
            [keys] if keys.name == SET || keys.name == MAP => read_entries(text, keys),
            [record] if !record.fields.is_empty() && has_named_fields(ty) => read_record(text, record),
            _ => read_variant(text, name, constructors),
        },
    }
}

pub(crate) fn read_number(text: &str, ty: Type) -> Result<Num, String> {
    match ty.kind() {
        TypeKind::Enum { name, values } => {
            let position = values.iter().position(|value| value == text);
            let unknown =
                || unknown_name(&format!("`{name}` value"), text, values.iter().map(String::as_str));
            return position.map(Num::from).ok_or_else(unknown);
        }
        TypeKind::Opaque { name, stem, .. } => {
            let number = text.strip_prefix(stem.as_str()).and_then(|digits| digits.parse::<usize>().ok());
            let position = number.and_then(|number| number.checked_sub(1)).map(Num::from);
            return position.ok_or_else(|| format!("`{text}` is not a `{name}` such as `{stem}1`"));
        }
        _ => {}
    }
    match text.parse::<Num>() {
        Ok(number) if ty.is_integer() && !number.is_integer() => Err(format!("`{text}` is not an integer")),
        parsed => parsed.map_err(|error| error.to_string()),
    }
}

fn read_entries(text: &str, keys: &Constructor) -> Result<Value, String> {
    let is_set = keys.name == SET;
    let (open, close, example) =
        if is_set { ('{', '}', "set such as `{a, b}`") } else { ('[', ']', "map such as `[k +> v]`") };
    let malformed = || format!("`{text}` is not a {example}");
    let (_, entries) =
        enclosed(text, open, close).filter(|(head, _)| head.is_empty()).ok_or_else(malformed)?;
    let absent = if is_set { Value::Bool(false) } else { Value::Data(Type::NONE, [].into()) };
    let mut parts = vec![absent.clone(); keys.fields.len()];
    for entry in entries {
        let (key, value) = match split(entry, '+')[..] {
            [key] if is_set => (key, None),
            [key, rest] if !is_set => (key, Some(rest.strip_prefix('>').ok_or_else(malformed)?)),
            _ => return Err(malformed()),
        };
        let names = || keys.fields.iter().map(|(name, _)| name.as_str());
        let is_key = |name: &str| name.chars().filter(|c| *c != ' ').eq(key.chars().filter(|c| *c != ' '));
        let at = names().position(is_key).ok_or_else(|| unknown_name("key", key, names()))?;
        if parts[at] != absent {
            return Err(format!("`{key}` occurs twice in `{text}`"));
        }
        parts[at] = match value {
            Some(value) => {
                let (_, ty) = keys.fields[at].1.constructors()[Type::SOME as usize].fields[0];
                Value::Data(Type::SOME, [read_value(value, ty)?].into())
            }
            None => Value::Bool(true),
        };
    }
    Ok(Value::Data(0, parts.into()))
}

fn read_record(text: &str, record: &Constructor) -> Result<Value, String> {
    let malformed = || {
        let fields: Vec<_> = record.fields.iter().map(|(name, _)| format!("{name}: ..")).collect();
        format!("`{text}` is not of the form `{} {{ {} }}`", record.name, fields.join(", "))
    };
    let (_, given) = enclosed(text, '{', '}')
        .filter(|(name, given)| *name == record.name && given.len() == record.fields.len())
        .ok_or_else(malformed)?;
    let fields = record.fields.iter().map(|(name, ty)| {
        let mut pairs = given.iter().filter_map(|field| field.split_once(':'));
        read_value(pairs.find(|(key, _)| key.trim() == name).ok_or_else(malformed)?.1, *ty)
    });
    Ok(Value::Data(0, fields.collect::<Result<_, _>>()?))
}

fn read_variant(text: &str, type_name: &str, constructors: &[Constructor]) -> Result<Value, String> {
    let (name, given) = read_call(text);
    let Some((form, tag)) = constructors.iter().zip(0..).find(|(form, _)| form.name == name) else {
        let known = constructors.iter().map(|form| form.name.as_str());
        return Err(unknown_name(&format!("`{type_name}` value"), name, known));
    };
    Ok(Value::Data(tag, read_arguments(name, &given, form.fields.iter().map(|(_, ty)| *ty))?.into()))
}

/// One value for each of the types that `name` takes.
pub(crate) fn read_arguments(
    name: &str,
    given: &[&str],
    types: impl ExactSizeIterator<Item = Type>,
) -> Result<Vec<Value>, String> {
    if given.len() != types.len() {
        let plural = if types.len() == 1 { "" } else { "s" };
        return Err(format!("`{name}` takes {} argument{plural}, not {}", types.len(), given.len()));
    }
    given.iter().zip(types).map(|(text, ty)| read_value(text, ty)).collect()
}
