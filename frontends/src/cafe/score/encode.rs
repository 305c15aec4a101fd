//! Normal forms as terms of the IR. What is neither logic nor arithmetic becomes a variable.

use ahash::AHashMap;
use polytick_ir::{Num, Term, Type, VarId, descend};

use super::case::Literal;
use super::constructors::Constructors;
use crate::cafe::rewrite::{Id, Store};
use crate::cafe::spec::{Builtin, BuiltinSort, OpId, SortId};

pub struct Encoder<'a> {
    store: &'a Store,
    /// With these, equal arguments give equal results and constructors differ.
    constructors: Option<&'a Constructors>,
    terms: AHashMap<Id, Term>,
    functions: AHashMap<(OpId, SortId, usize), Term>,
    /// The term that each variable stands for, or was first made for.
    pub variables: Vec<Id>,
    /// What the sorts of the numeric variables say.
    pub ranges: Vec<Term>,
}

/// The built-in sort of a term, if it is a number.
fn numeric(store: &Store, term: Id) -> Option<BuiltinSort> {
    store.module.sort(store[term].sort).builtin.filter(|sort| *sort != BuiltinSort::Bool)
}

/// Whether the atom compares numbers.
pub fn is_arithmetic(store: &Store, atom: Id) -> bool {
    use Builtin::*;
    matches!(store.builtin(atom), Some(Equal | Less | AtMost | Greater | AtLeast))
        && store[atom].arguments.iter().all(|side| numeric(store, *side).is_some())
}

impl<'a> Encoder<'a> {
    pub fn new(store: &'a Store, constructors: Option<&'a Constructors>) -> Encoder<'a> {
        let (terms, functions, variables, ranges) = Default::default();
        Encoder { store, constructors, terms, functions, variables, ranges }
    }

    pub fn literal(&mut self, literal: Literal) -> Term {
        let term = self.term(literal.term);
        if literal.holds { term } else { !term }
    }

    pub fn term(&mut self, id: Id) -> Term {
        if let Some(term) = self.terms.get(&id) {
            return *term;
        }
        let term = descend(|| self.interpreted(id).unwrap_or_else(|| self.uninterpreted(id)));
        self.terms.insert(id, term);
        term
    }

    fn interpreted(&mut self, id: Id) -> Option<Term> {
        use Builtin::*;
        let store = self.store;
        if let Some(number) = store.as_number(id) {
            return Some(Term::from(number.clone()));
        }
        if self.constructors.is_some_and(|constructors| constructors.clash(store, id)) {
            return Some(Term::bool(false));
        }
        let (builtin, arguments) = (store.builtin(id)?, &store[id].arguments);
        let types: Vec<_> = arguments.iter().map(|part| self.ty(*part)).collect();
        let are_numbers = arguments.iter().all(|part| numeric(store, *part).is_some());
        let are_alike =
            types.iter().all(|ty| ty.is_bool()) || arguments.iter().all(|part| self.is_data(*part));
        let is_understood = match builtin {
            True | False | And | Xor => types.iter().all(|ty| ty.is_bool()),
            Equal => are_numbers || are_alike,
            Add | Multiply | Negate | Successor | Less | AtMost | Greater | AtLeast => are_numbers,
            Divide => are_numbers && store.as_number(arguments[1]).is_some_and(|divisor| !divisor.is_zero()),
            _ => false,
        };
        let parts: Vec<_> = is_understood.then(|| arguments.iter().map(|part| self.term(*part)).collect())?;
        Some(match builtin {
            True | False => Term::bool(builtin == True),
            And => Term::all(parts),
            Xor => parts.into_iter().reduce(|a, b| !a.equals(b))?,
            Equal => parts[0].equals(parts[1]),
            Add => parts.into_iter().reduce(|a, b| a + b)?,
            Multiply => parts.into_iter().reduce(|a, b| a * b)?,
            Negate => parts[0].scale(Num::int(-1)),
            Successor => parts[0] + Term::int(1),
            Divide => parts[0].scale(Num::ONE.checked_div(store.as_number(arguments[1])?)?),
            Less => parts[0].lt(parts[1]),
            AtMost => parts[0].le(parts[1]),
            Greater => parts[0].gt(parts[1]),
            _ => parts[0].ge(parts[1]),
        })
    }

    fn is_data(&self, term: Id) -> bool {
        self.store.module.sort(self.store[term].sort).builtin.is_none()
    }

    fn ty(&self, term: Id) -> Type {
        match self.store.module.sort(self.store[term].sort).builtin {
            Some(BuiltinSort::Bool) => Type::bool(),
            Some(BuiltinSort::NzRat | BuiltinSort::Rat) => Type::real(),
            _ => Type::int(),
        }
    }

    fn variable(&mut self, id: Id, ty: Type) -> Term {
        self.variables.push(id);
        Term::var(VarId(self.variables.len() as u32 - 1), ty)
    }

    fn uninterpreted(&mut self, id: Id) -> Term {
        let (store, ty) = (self.store, self.ty(id));
        let arguments = &store[id].arguments;
        let term = match (self.constructors, store.operator(id)) {
            (Some(constructors), Some(operator))
                if arguments.is_empty() && constructors.freely_builds(store, id) =>
            {
                Term::int(operator.0.into())
            }
            (Some(_), Some(operator))
                if store.builtin(id).is_none() && arguments.iter().all(|part| self.is_data(*part)) =>
            {
                let key = (operator, store[id].sort, arguments.len());
                let function = self.functions.get(&key).copied().unwrap_or_else(|| {
                    self.variable(id, arguments.iter().fold(ty, |result, _| Type::array(Type::int(), result)))
                });
                self.functions.insert(key, function);
                arguments.iter().fold(function, |function, part| function.select(self.term(*part)))
            }
            _ => self.variable(id, ty),
        };
        // An operator that is applied outside its ranks has no value of its sort.
        let zero = Term::int(0);
        self.ranges.extend(match numeric(store, id).filter(|_| store.builtin(id).is_none()) {
            Some(BuiltinSort::Nat) => Some(term.ge(zero)),
            Some(BuiltinSort::NzNat) => Some(term.gt(zero)),
            Some(BuiltinSort::NzInt | BuiltinSort::NzRat) => Some(!term.equals(zero)),
            _ => None,
        });
        term
    }
}
