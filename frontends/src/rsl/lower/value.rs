//! RSL values whose leaves are terms over the state.

use std::rc::Rc;

use ahash::AHashMap;
use polytick_ir::{Num, Term, Value, descend};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Val {
    /// What only an ill-defined expression gives, and the values in a set's entries.
    Absent,
    /// A Boolean, an integer, or the position of a constant in its enumeration.
    Scalar(Term),
    /// The position of the form, and the fields that each form would have. A product has one form.
    Data(Term, Rc<[Vec<Val>]>),
    /// A set, a map or an array. Keys may be equal in some states, and their values then are too.
    Entries(Rc<[Entry]>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Entry {
    pub key: Val,
    pub present: Term,
    pub value: Val,
}

pub(super) fn position(at: usize) -> Term {
    Num::from(at).into()
}

impl Entry {
    pub(super) fn member(key: Val, present: Term) -> Entry {
        Entry { key, present, value: Val::Absent }
    }

    pub(super) fn only_if(&self, condition: Term) -> Entry {
        Entry { present: self.present & condition, ..self.clone() }
    }
}

impl From<Term> for Val {
    fn from(term: Term) -> Val {
        Val::Scalar(term)
    }
}

impl FromIterator<Entry> for Val {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Val {
        let (mut merged, mut places) = (Vec::<Entry>::new(), AHashMap::new());
        for entry in entries.into_iter().filter(|entry| !entry.present.is_false()) {
            let at = *places.entry(entry.key.clone()).or_insert(merged.len());
            match merged.get_mut(at) {
                Some(known) => {
                    known.value = Val::ite(known.present, &known.value, &entry.value);
                    known.present = known.present | entry.present;
                }
                None => merged.push(entry),
            }
        }
        Val::Entries(merged.into())
    }
}

impl Val {
    pub(super) fn product(parts: Vec<Val>) -> Val {
        Val::form(0, parts)
    }

    pub(super) fn form(tag: usize, fields: Vec<Val>) -> Val {
        Val::Data(position(tag), std::iter::repeat_n(Vec::new(), tag).chain([fields]).collect())
    }

    pub(super) fn truth(&self) -> Term {
        if let Val::Scalar(term) = self { *term } else { Term::bool(false) }
    }

    /// The integer, or the position of the form.
    pub(super) fn number(&self) -> Term {
        if let Val::Scalar(term) | Val::Data(term, _) = self { *term } else { Term::int(0) }
    }

    pub(super) fn is(&self, form: usize) -> Term {
        equal_terms(self.number(), position(form))
    }

    pub(super) fn forms(&self) -> &[Vec<Val>] {
        if let Val::Data(_, forms) = self { forms } else { &[] }
    }

    pub(super) fn fields(&self, form: usize) -> &[Val] {
        self.forms().get(form).map_or(&[], Vec::as_slice)
    }

    pub(super) fn field(&self, form: usize, at: usize) -> &Val {
        self.fields(form).get(at).unwrap_or(&Val::Absent)
    }

    pub(super) fn entries(&self) -> &[Entry] {
        if let Val::Entries(entries) = self { entries } else { &[] }
    }

    /// The entries that may have a key, each with the condition that it does.
    fn matching(&self, key: &Val) -> impl DoubleEndedIterator<Item = (Term, &Val)> {
        let compared = self.entries().iter().map(move |entry| (entry.key.equals(key), entry));
        compared
            .filter(|(same, _)| !same.is_false())
            .map(|(same, entry)| (same & entry.present, &entry.value))
    }

    pub(super) fn has(&self, key: &Val) -> Term {
        Term::any(self.matching(key).map(|(is_it, _)| is_it))
    }

    pub(super) fn get(&self, key: &Val) -> Val {
        Val::first_of(self.matching(key))
    }

    /// The first value whose condition holds, or else the last.
    pub(super) fn first_of<'a>(cases: impl DoubleEndedIterator<Item = (Term, &'a Val)>) -> Val {
        cases.rev().fold(Val::Absent, |later, (condition, value)| Val::ite(condition, value, &later))
    }

    /// An array with the item at the end of a path replaced.
    pub(super) fn store(&self, path: &[Val], item: &Val) -> Val {
        let Some((key, rest)) = path.split_first() else { return item.clone() };
        let changed = |old: &Entry| Val::ite(old.key.equals(key), &old.value.store(rest, item), &old.value);
        self.entries().iter().map(|old| Entry { value: changed(old), ..old.clone() }).collect()
    }

    /// The entries whose keys meet a condition.
    pub(super) fn filter(&self, keeps: impl Fn(&Val) -> Term) -> impl Iterator<Item = Entry> {
        self.entries().iter().map(move |entry| entry.only_if(keeps(&entry.key)))
    }

    pub(super) fn ite(condition: Term, a: &Val, b: &Val) -> Val {
        descend(|| match (a, b) {
            _ if condition.is_true() => a.clone(),
            _ if condition.is_false() => b.clone(),
            (Val::Absent, _) => b.clone(),
            (Val::Scalar(a), Val::Scalar(b)) => Term::ite(condition, *a, *b).into(),
            _ if a == b => a.clone(),
            (Val::Data(x, _), Val::Data(y, _)) => {
                let fields = |form| {
                    let arity = a.fields(form).len().max(b.fields(form).len());
                    (0..arity).map(|at| Val::ite(condition, a.field(form, at), b.field(form, at))).collect()
                };
                Val::Data(
                    Term::ite(condition, *x, *y),
                    (0..a.forms().len().max(b.forms().len())).map(fields).collect(),
                )
            }
            (Val::Entries(xs), Val::Entries(ys)) => {
                let mut others: AHashMap<_, _> = ys.iter().map(|entry| (&entry.key, entry)).collect();
                let mut entries = Vec::new();
                for x in xs.iter() {
                    entries.push(others.remove(&x.key).map_or_else(
                        || x.only_if(condition),
                        |y| Entry {
                            key: x.key.clone(),
                            present: Term::ite(condition, x.present, y.present),
                            value: Val::ite(condition, &x.value, &y.value),
                        },
                    ));
                }
                entries
                    .extend(ys.iter().filter(|y| others.contains_key(&y.key)).map(|y| y.only_if(!condition)));
                Val::Entries(entries.into())
            }
            _ => a.clone(),
        })
    }

    pub(super) fn equals(&self, other: &Val) -> Term {
        match (self, other) {
            (Val::Scalar(a), Val::Scalar(b)) => equal_terms(*a, *b),
            (Val::Data(a, xs), Val::Data(b, ys)) => {
                let same_form = equal_terms(*a, *b);
                if same_form.is_false() {
                    return same_form;
                }
                let known = if b.as_number().is_some() { other } else { self };
                let forms = xs.iter().zip(ys.iter()).enumerate().map(|(form, (xs, ys))| {
                    let fields = Term::all(xs.iter().zip(ys).map(|(x, y)| descend(|| x.equals(y))));
                    known.is(form).implies(fields)
                });
                Term::all(forms.chain([same_form]))
            }
            (Val::Entries(entries), Val::Entries(_)) => {
                let agrees =
                    |entry: &Entry| entry.present.implies(entry.value.equals(&other.get(&entry.key)));
                let values = entries.iter().filter(|entry| entry.value != Val::Absent).map(agrees);
                Term::all(values.chain([self.is_subset(other), other.is_subset(self)]))
            }
            _ => Term::bool(false),
        }
    }

    /// Whether the other has all the keys of this one.
    pub(super) fn is_subset(&self, other: &Val) -> Term {
        Term::all(self.entries().iter().map(|entry| entry.present.implies(other.has(&entry.key))))
    }

    /// A form that is ordered, and the same for equal values, if the value is the same in every state.
    pub(super) fn literal(&self) -> Option<Value> {
        descend(|| match self {
            Val::Absent => Some(Value::Bool(false)),
            Val::Scalar(term) if term.is_true() || term.is_false() => Some(Value::Bool(term.is_true())),
            Val::Scalar(term) => term.as_number().cloned().map(Value::Number),
            Val::Data(tag, _) => {
                let tag = tag.as_number()?.to_usize()?;
                Some(Value::Data(
                    tag as u32,
                    self.fields(tag).iter().map(Val::literal).collect::<Option<_>>()?,
                ))
            }
            Val::Entries(entries) => {
                let pair = |entry: &Entry| {
                    entry.present.is_true().then_some(())?;
                    Some(Value::List([entry.key.literal()?, entry.value.literal()?].into()))
                };
                let mut pairs = entries.iter().map(pair).collect::<Option<Vec<_>>>()?;
                pairs.sort();
                pairs.dedup();
                Some(Value::List(pairs.into()))
            }
        })
    }
}

/// Most comparisons are of two literals, which need no arithmetic.
fn equal_terms(a: Term, b: Term) -> Term {
    if a.as_number().is_some() && b.as_number().is_some() { Term::bool(a == b) } else { a.equals(b) }
}
