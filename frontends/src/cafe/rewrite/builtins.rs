//! The equations of the built-in modules: Booleans, equality and numbers.

use std::collections::BTreeSet;

use polytick_ir::Num;

use super::{Halt, Id, Mode, Reduced, Rewriter, Store};
use crate::cafe::spec::{Builtin, BuiltinSort};
use crate::limits;

/// An exclusive or of conjunctions, each a sorted list of atoms.
#[derive(Default)]
struct Polynomial(BTreeSet<Vec<Id>>);

impl Polynomial {
    fn toggle(&mut self, monomial: Vec<Id>) {
        if !self.0.remove(&monomial) {
            self.0.insert(monomial);
        }
    }
}

impl Rewriter {
    /// One step at the top of a term whose eager arguments are reduced.
    pub(super) fn built_in_step(&mut self, term: Id) -> Reduced<Option<Id>> {
        use Builtin::*;
        let Some(builtin) = self.store.builtin(term) else { return Ok(None) };
        let arguments = self.store[term].arguments.clone();
        let store = &mut self.store;
        let next = match (builtin, &arguments[..]) {
            (And, _) => Some(self.product(&arguments)?),
            (Xor, _) => Some(self.sum(&arguments)),
            (Or, _) if arguments.contains(&Store::TRUE) => Some(Store::TRUE),
            (Or, _) => {
                let negated: Vec<_> = arguments.iter().map(|part| store.build(Not, [*part])).collect();
                let none = store.all(&negated);
                Some(store.build(Not, [none]))
            }
            (Not, &[a]) => Some(store.build(Xor, [a, Store::TRUE])),
            (Implies, &[a, b]) => {
                let both = store.build(And, [a, b]);
                Some(store.build(Xor, [both, a, Store::TRUE]))
            }
            (Iff, &[a, b]) => Some(store.build(Xor, [a, b, Store::TRUE])),
            (If, &[condition, a, b]) => Store::as_truth(condition).map(|holds| if holds { a } else { b }),
            (AndAlso | OrElse, &[a, b]) => {
                let neutral = Store::truth(builtin == AndAlso);
                match (Store::as_truth(a), Store::as_truth(b)) {
                    (Some(_), _) => Some(if a == neutral { b } else { a }),
                    (_, Some(_)) => Some(if b == neutral { a } else { b }),
                    _ => (builtin == AndAlso && a == b).then_some(a),
                }
            }
            (Equal, &[a, b]) => self.equality(a, b),
            (Identical, &[a, b]) => self.identity(a, b)?,
            (Different, &[a, b]) => self.identity(a, b)?.map(|same| Store::truth(same == Store::FALSE)),
            (Is, &[a]) => {
                let tested =
                    store.operator(term).map(|test| store.module.operator(test).ranks[0].arguments[0]);
                let holds = tested.is_some_and(|sort| store.module.within(store[a].sort, sort));
                (holds || self.are_values(&[a])).then(|| Store::truth(holds))
            }
            (Add | Multiply, _) => self.fold_numbers(builtin, &arguments)?,
            (_, &[a]) => self.unary(builtin, a),
            (_, &[a, b]) => self.binary(builtin, a, b),
            _ => None,
        };
        Ok(next.filter(|next| *next != term))
    }

    fn equality(&self, a: Id, b: Id) -> Option<Id> {
        let are_numbers = self.store.as_number(a).and(self.store.as_number(b)).is_some();
        let are_truths = Store::as_truth(a).and(Store::as_truth(b)).is_some();
        (a == b || are_truths || (are_numbers && self.mode == Mode::Values)).then(|| Store::truth(a == b))
    }

    /// Whether the terms stand for themselves alone.
    fn are_values(&self, terms: &[Id]) -> bool {
        self.mode == Mode::Values
            || !self.store.subterms(terms.iter().copied()).into_iter().any(|part| self.is_arbitrary(part))
    }

    /// CafeOBJ takes any two normal forms to differ. That proves nothing of arbitrary constants, so
    /// there `_==_` waits until `_=_` agrees.
    fn identity(&mut self, a: Id, b: Id) -> Reduced<Option<Id>> {
        if a == b || self.are_values(&[a, b]) {
            return Ok(Some(Store::truth(a == b)));
        }
        let equal = self.store.build(Builtin::Equal, [a, b]);
        Ok((self.normalise(equal)? == Store::FALSE).then_some(Store::FALSE))
    }

    fn polynomial(&self, term: Id) -> impl Iterator<Item = Vec<Id>> {
        let monomials = self.store.operands_of(Builtin::Xor, term).into_iter();
        monomials.filter(|monomial| *monomial != Store::FALSE).map(|monomial| match monomial {
            Store::TRUE => Vec::new(),
            _ => self.store.operands_of(Builtin::And, monomial),
        })
    }

    fn write_out(&mut self, Polynomial(monomials): Polynomial) -> Id {
        let monomials: Vec<_> = monomials.iter().map(|atoms| self.store.all(atoms)).collect();
        if monomials.is_empty() { Store::FALSE } else { self.store.build(Builtin::Xor, monomials) }
    }

    fn sum(&mut self, parts: &[Id]) -> Id {
        let mut sum = Polynomial::default();
        parts.iter().flat_map(|part| self.polynomial(*part)).for_each(|monomial| sum.toggle(monomial));
        self.write_out(sum)
    }

    fn product(&mut self, factors: &[Id]) -> Reduced<Id> {
        let mut product = Polynomial([Vec::new()].into());
        for factor in factors {
            let factor: Vec<_> = self.polynomial(*factor).collect();
            self.spend(factor.len() * product.0.len())?;
            for left in std::mem::take(&mut product).0 {
                for right in &factor {
                    let mut atoms = [&left[..], right].concat();
                    atoms.sort_unstable();
                    atoms.dedup();
                    product.toggle(atoms);
                }
            }
        }
        Ok(self.write_out(product))
    }

    fn fold_numbers(&mut self, builtin: Builtin, operands: &[Id]) -> Reduced<Option<Id>> {
        let numbers = operands.iter().filter_map(|part| self.store.as_number(*part).cloned());
        let Some(value) = numbers.reduce(|a, b| if builtin == Builtin::Add { a + b } else { a * b }) else {
            return Ok(None);
        };
        if value.bits() > limits::NUMBER_BITS {
            return Err(Halt::Number);
        }
        self.spend(value.bits() as usize / 512)?;
        let mut others = operands.to_vec();
        others.retain(|part| self.store.as_number(*part).is_none());
        others.push(self.store.number(value));
        Ok(Some(self.store.build(builtin, others)))
    }

    /// Whether the sort of the term is one of these.
    fn is_among(&self, term: Id, sorts: &[BuiltinSort]) -> bool {
        self.store.module.sort(self.store[term].sort).builtin.is_some_and(|sort| sorts.contains(&sort))
    }

    fn unary(&mut self, builtin: Builtin, a: Id) -> Option<Id> {
        use BuiltinSort::*;
        let value = match (builtin, self.store.as_number(a).cloned()) {
            (Builtin::Negate, Some(value)) => -value,
            (Builtin::Predecessor, Some(value)) if self.is_among(a, &[NzNat]) => value - Num::ONE,
            (Builtin::Successor, Some(value)) if value.is_integer() => value + Num::ONE,
            (Builtin::Successor, None)
                if self.has_integers && self.is_among(a, &[NzNat, Nat, NzInt, Int]) =>
            {
                let one = self.store.number(Num::ONE);
                return Some(self.store.build(Builtin::Add, [one, a]));
            }
            _ => return None,
        };
        Some(self.store.number(value))
    }

    fn binary(&mut self, builtin: Builtin, a: Id, b: Id) -> Option<Id> {
        use Builtin::*;
        use BuiltinSort::{Int, Nat, NzInt, NzNat, NzRat, Rat, Zero};
        let is_number = |term| self.is_among(term, &[Zero, NzNat, Nat, NzInt, Int, NzRat, Rat]);
        if builtin == Subtract && is_number(a) && is_number(b) {
            let negated = self.store.build(Negate, [b]);
            return Some(self.store.build(Add, [a, negated]));
        }
        if let Less | AtMost | Greater | AtLeast = builtin {
            let (low, high) = if matches!(builtin, Less | AtMost) { (a, b) } else { (b, a) };
            let is_strict = matches!(builtin, Less | Greater);
            // The sort of a natural number places it against 0.
            let is_below =
                |low, high, is_strict: bool| match (self.store.as_number(low), self.store.as_number(high)) {
                    (Some(low), Some(high)) => low < high || (low == high && !is_strict),
                    (Some(low), None) => {
                        low.is_zero() && self.is_among(high, if is_strict { &[NzNat] } else { &[NzNat, Nat] })
                    }
                    _ => false,
                };
            let holds = is_below(low, high, is_strict);
            return (holds || is_below(high, low, !is_strict)).then(|| Store::truth(holds));
        }
        let (a, b) = (self.store.as_number(a)?.clone(), self.store.as_number(b)?.clone());
        let are_integers = a.is_integer() && b.is_integer();
        let truncated =
            || a.checked_div(&b).map(|exact| if exact.is_negative() { exact.ceil() } else { exact.floor() });
        let value = match builtin {
            Divide => a.checked_div(&b)?,
            Quotient if are_integers => truncated()?,
            Remainder => a.clone() - truncated()? * b.clone(),
            Divides if are_integers => return Some(Store::truth(b.checked_div(&a)?.is_integer())),
            Distance if are_integers && !a.is_negative() && !b.is_negative() => (a - b).abs(),
            _ => return None,
        };
        Some(self.store.number(value))
    }
}
