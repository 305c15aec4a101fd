//! Writing to a part of a structured value, as a term.

use polytick_ir::{Kind, Term};

use crate::binders::within;

/// What a place holds when its prefix `base` holds `whole`. Its indices are left as they are.
pub(crate) fn read(base: Term, whole: Term, place: Term) -> Term {
    match place.kind() {
        Kind::Select(outer, index) if place != base => read(base, whole, *outer).select(*index),
        Kind::Field(outer, tag, at) if place != base => read(base, whole, *outer).field(*tag, *at),
        _ => whole,
    }
}

/// What the prefix `base` of a place holds, in place of `whole`, once the place has a value.
pub(crate) fn write(base: Term, whole: Term, place: Term, value: Term) -> Term {
    match place.kind() {
        Kind::Select(outer, index) if place != base => {
            write(base, whole, *outer, read(base, whole, *outer).store(*index, value))
        }
        Kind::Field(outer, tag, at) if place != base => {
            let record = read(base, whole, *outer);
            let positions = 0..outer.ty().constructors()[*tag as usize].fields.len() as u32;
            let fields = positions.map(|field| if field == *at { value } else { record.field(*tag, field) });
            write(base, whole, *outer, Term::construct(outer.ty(), *tag, fields))
        }
        _ => value,
    }
}

/// That a place is there when its prefix `base` holds `whole`: no index is out of range, and no field absent.
pub(crate) fn exists(base: Term, whole: Term, place: Term) -> Term {
    Term::all(prefixes(place).map(|part| match part.kind() {
        Kind::Select(outer, at) => within(read(base, whole, *outer).positions(), *at),
        Kind::Field(outer, tag, _) => read(base, whole, *outer).is(*tag),
        _ => Term::bool(true),
    }))
}

/// The place and each of its prefixes, the variable last.
pub(crate) fn prefixes(place: Term) -> impl Iterator<Item = Term> {
    std::iter::successors(Some(place), |place| match place.kind() {
        Kind::Select(outer, _) | Kind::Field(outer, ..) | Kind::Length(outer) | Kind::Tag(outer) => {
            Some(*outer)
        }
        _ => None,
    })
}

/// The variable that a place is a part of, as a term.
pub(crate) fn root(place: Term) -> Term {
    prefixes(place).last().unwrap_or(place)
}

/// Whether a term is one scalar of the state.
pub(crate) fn is_scalar_place(term: Term) -> bool {
    term.ty().is_scalar() && root(term).as_var().is_some()
}
