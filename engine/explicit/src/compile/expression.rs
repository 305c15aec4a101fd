//! Terms as instructions on scaled integers.
//!
//! Each number carries the interval that the widths of the fields allow it, and an operation is
//! tested for overflow only where that interval leaves a machine word.

use ahash::AHashMap;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value};
use cranelift_frontend::{FunctionBuilder, Variable};
use polytick_ir::{Kind, Num, Relation, Term, descend};

use crate::layout::{Coding, Layout};
use crate::program::Choice;

/// A machine word, with bounds on it.
#[derive(Clone, Copy)]
struct Word {
    value: Value,
    low: i64,
    high: i64,
}

/// The number `word / scale`; or a Boolean, as 0 or 1 in a byte.
#[derive(Clone, Copy)]
struct Scaled {
    word: Word,
    scale: i64,
}

pub(super) struct Emitter<'a, 'b> {
    pub(super) b: FunctionBuilder<'b>,
    pub(super) layout: &'a Layout,
    /// The address of the current state.
    pub(super) state: Value,
    pub(super) overflow: Variable,
    emitted: AHashMap<Term, Scaled>,
    /// The keys of `emitted` in order, so that those of a branch can be forgotten after it.
    trail: Vec<Term>,
}

impl<'a, 'b> Emitter<'a, 'b> {
    pub(super) fn new(b: FunctionBuilder<'b>, layout: &'a Layout, state: Value, overflow: Variable) -> Self {
        Emitter { b, layout, state, overflow, emitted: AHashMap::new(), trail: Vec::new() }
    }

    pub(super) fn load_choices(&mut self, address: Value, choices: &[Choice]) {
        for (choice, offset) in choices.iter().zip((0..).step_by(8)) {
            let word = Word { value: self.load(address, offset), low: 0, high: choice.count as i64 };
            self.emitted.insert(choice.local.into(), Scaled { word, scale: 1 });
        }
    }

    fn load(&mut self, address: Value, offset: i32) -> Value {
        self.b.ins().load(
            I64,
            MemFlagsData::trusted().with_readonly(true).with_can_move(true),
            address,
            offset,
        )
    }

    /// A word of the current state.
    pub(super) fn word(&mut self, position: usize) -> Value {
        self.load(self.state, 8 * position as i32)
    }

    pub(super) fn scope(&self) -> usize {
        self.trail.len()
    }

    /// Forgets what was emitted since [`Emitter::scope`], as later code may not have run it.
    pub(super) fn leave(&mut self, scope: usize) {
        self.trail.drain(scope..).for_each(|term| _ = self.emitted.remove(&term));
    }

    pub(super) fn raise(&mut self, flag: Variable, condition: Value) {
        let earlier = self.b.use_var(flag);
        let raised = self.b.ins().bor(earlier, condition);
        self.b.def_var(flag, raised);
    }

    pub(super) fn condition(&mut self, term: Term) -> Option<Value> {
        Some(self.term(term)?.word.value)
    }

    /// `term * scale - low`, and whether that is sure to lie from 0 to `greatest`.
    pub(super) fn field_bits(
        &mut self,
        term: Term,
        scale: i64,
        low: i64,
        greatest: u64,
    ) -> Option<(Value, bool)> {
        let Scaled { word, scale: divisor } = self.term(term.scale(Num::int(scale)) - Term::int(low))?;
        // The variable's scale makes the result whole, though the parts of the term may not be.
        let word = if divisor == 1 { word } else { self.floor_divide(word, divisor) };
        Some((word.value, word.low >= 0 && word.high as u64 <= greatest))
    }

    fn term(&mut self, term: Term) -> Option<Scaled> {
        if let Some(known) = self.emitted.get(&term) {
            return Some(*known);
        }
        let result = descend(|| if term.ty().is_bool() { self.boolean(term) } else { self.number(term) })?;
        self.emitted.insert(term, result);
        self.trail.push(term);
        Some(result)
    }

    fn field(&mut self, term: Term) -> Option<(Word, Coding)> {
        let field = self.layout.fields[term.as_var()?.index()];
        let word = self.word(field.word);
        let shifted = self.b.ins().ushr_imm_s(word, i64::from(field.shift));
        Some((
            Word {
                value: self.b.ins().band_imm_s(shifted, field.mask() as i64),
                low: 0,
                high: field.mask() as i64,
            },
            field.coding,
        ))
    }

    fn boolean(&mut self, term: Term) -> Option<Scaled> {
        let value = match term.kind() {
            Kind::Bool(value) => self.b.ins().iconst(I8, i64::from(*value)),
            Kind::Var(..) => {
                let bit = self.field(term)?.0.value;
                self.b.ins().ireduce(I8, bit)
            }
            Kind::Compare(relation, polynomial) => self.compare(*relation, *polynomial, false)?,
            Kind::Not(opposite) => match opposite.kind() {
                Kind::Compare(relation, polynomial) => self.compare(*relation, *polynomial, true)?,
                _ => {
                    let opposite = self.condition(*opposite)?;
                    self.b.ins().bxor_imm_u(opposite, 1)
                }
            },
            Kind::Equal(a, b) => {
                let (a, b) = (self.condition(*a)?, self.condition(*b)?);
                self.b.ins().icmp(IntCC::Equal, a, b)
            }
            Kind::And(parts) | Kind::Or(parts) => {
                let mut all = self.condition(parts[0])?;
                for part in &parts[1..] {
                    let part = self.condition(*part)?;
                    all = if let Kind::And(_) = term.kind() {
                        self.b.ins().band(all, part)
                    } else {
                        self.b.ins().bor(all, part)
                    };
                }
                all
            }
            Kind::Ite(condition, a, b) => {
                let (condition, a, b) =
                    (self.condition(*condition)?, self.condition(*a)?, self.condition(*b)?);
                self.b.ins().select(condition, a, b)
            }
            _ => return None,
        };
        Some(Scaled { word: Word { value, low: 0, high: 1 }, scale: 1 })
    }

    /// Compares the variable part with the constant, so that atoms share the variable part.
    fn compare(&mut self, relation: Relation, polynomial: Term, negated: bool) -> Option<Value> {
        let flips = polynomial.monomials().next()?.1.is_negative();
        let polynomial = if flips { -polynomial } else { polynomial };
        let subject = self.term(polynomial - polynomial.constant().into())?;
        let limit = (-polynomial.constant() * Num::int(subject.scale)).to_i64()?;
        let code = match (relation, flips) {
            (Relation::Equal, _) => IntCC::Equal,
            (Relation::AtMost, false) => IntCC::SignedLessThanOrEqual,
            (Relation::AtMost, true) => IntCC::SignedGreaterThanOrEqual,
            (Relation::Below, false) => IntCC::SignedLessThan,
            (Relation::Below, true) => IntCC::SignedGreaterThan,
        };
        use cranelift_codegen::ir::condcodes::CondCode;
        Some(self.b.ins().icmp_imm_s(
            if negated { code.complement() } else { code },
            subject.word.value,
            limit,
        ))
    }

    fn number(&mut self, term: Term) -> Option<Scaled> {
        Some(match term.kind() {
            Kind::Number(value) => {
                let (numerator, scale) = value.to_words()?;
                Scaled { word: self.constant(numerator), scale }
            }
            Kind::Var(..) => {
                let (bits, Coding::Scaled { scale, low }) = self.field(term)? else { return None };
                let offset = self.constant(low);
                Scaled { word: self.add(bits, offset), scale }
            }
            Kind::Sum(constant, monomials) => {
                let mut parts = Vec::new();
                for (monomial, k) in monomials {
                    let part = self.term(*monomial)?;
                    parts.push((part.word, k / Num::int(part.scale)));
                }
                let scale =
                    parts.iter().fold(constant.denominator(), |scale, (_, k)| scale.lcm(&k.denominator()));
                let mut sum = self.constant((constant * &scale).to_i64()?);
                for (word, k) in parts {
                    let multiple = self.times(word, (k * &scale).to_i64()?);
                    sum = self.add(multiple, sum);
                }
                Scaled { word: sum, scale: scale.to_i64()? }
            }
            Kind::Product(factors) => {
                let mut product = self.term(factors[0])?;
                for factor in &factors[1..] {
                    let factor = self.term(*factor)?;
                    product = Scaled {
                        word: self.multiply(product.word, factor.word),
                        scale: product.scale.checked_mul(factor.scale)?,
                    };
                }
                product
            }
            Kind::Ite(condition, a, b) => {
                let (condition, a, b) = (self.condition(*condition)?, self.term(*a)?, self.term(*b)?);
                let scale = Num::int(a.scale).lcm(&Num::int(b.scale)).to_i64()?;
                let (a, b) = (self.times(a.word, scale / a.scale), self.times(b.word, scale / b.scale));
                let value = self.b.ins().select(condition, a.value, b.value);
                Scaled { word: Word { value, low: a.low.min(b.low), high: a.high.max(b.high) }, scale }
            }
            Kind::Floor(quotient) => Scaled { word: self.floor(*quotient)?, scale: 1 },
            _ => return None,
        })
    }

    /// The floor of a polynomial, or of a polynomial over one term, as `%` and `div` give it.
    fn floor(&mut self, quotient: Term) -> Option<Word> {
        let inverse_in =
            |monomial: Term| monomial.factors().find(|factor| matches!(factor.kind(), Kind::Inverse(_)));
        let Some(inverse) = quotient.monomials().find_map(|(monomial, _)| inverse_in(monomial)) else {
            let Scaled { word, scale } = self.term(quotient)?;
            return Some(self.floor_divide(word, scale));
        };
        let (Kind::Inverse(divisor), &[rest, dividend]) =
            (inverse.kind(), &polytick_ir::in_powers_of(inverse, quotient)?[..])
        else {
            return None;
        };
        (rest == Term::int(0)).then_some(())?;
        // Makes the divisor positive, and the dividend 0 where the divisor is 0.
        let zero = Term::int(0);
        let sign =
            Term::ite(divisor.lt(zero), Term::int(-1), Term::ite(divisor.equals(zero), zero, Term::int(1)));
        let (dividend, divisor, sign) = (self.term(dividend)?, self.term(*divisor)?, self.term(sign)?.word);
        let (top, bottom) =
            (self.times(dividend.word, divisor.scale), self.times(divisor.word, dividend.scale));
        let (top, bottom, one) = (self.multiply(top, sign), self.multiply(bottom, sign), self.constant(1));
        let positive = self.b.ins().smax(bottom.value, one.value);
        Some(Word { value: self.floor_by(top, positive), low: top.low.min(0), high: top.high.max(0) })
    }

    fn floor_divide(&mut self, word: Word, divisor: i64) -> Word {
        let constant = self.constant(divisor).value;
        Word {
            value: self.floor_by(word, constant),
            low: word.low.div_euclid(divisor),
            high: word.high.div_euclid(divisor),
        }
    }

    /// The divisor is positive. For a negative `x`, the floor of `x / d` is `!(!x / d)`.
    fn floor_by(&mut self, word: Word, divisor: Value) -> Value {
        let sign = self.b.ins().sshr_imm_s(word.value, 63);
        let size = self.b.ins().bxor(word.value, sign);
        let quotient = self.b.ins().udiv(size, divisor);
        self.b.ins().bxor(quotient, sign)
    }

    fn constant(&mut self, value: i64) -> Word {
        Word { value: self.b.ins().iconst(I64, value), low: value, high: value }
    }

    fn times(&mut self, word: Word, factor: i64) -> Word {
        let constant = self.constant(factor);
        if factor == 1 { word } else { self.multiply(word, constant) }
    }

    fn add(&mut self, a: Word, b: Word) -> Word {
        match a.low.checked_add(b.low).zip(a.high.checked_add(b.high)) {
            Some((low, high)) => Word { value: self.b.ins().iadd(a.value, b.value), low, high },
            None => {
                let tested = self.b.ins().sadd_overflow(a.value, b.value);
                self.unless_overflown(tested)
            }
        }
    }

    fn multiply(&mut self, a: Word, b: Word) -> Word {
        let corners: Option<Vec<i64>> =
            [a.low, a.high].iter().flat_map(|x| [b.low, b.high].map(|y| x.checked_mul(y))).collect();
        match corners.and_then(|corners| corners.iter().copied().min().zip(corners.into_iter().max())) {
            Some((low, high)) => Word { value: self.b.ins().imul(a.value, b.value), low, high },
            None => {
                let tested = self.b.ins().smul_overflow(a.value, b.value);
                self.unless_overflown(tested)
            }
        }
    }

    fn unless_overflown(&mut self, (value, overflown): (Value, Value)) -> Word {
        self.raise(self.overflow, overflown);
        Word { value, low: i64::MIN, high: i64::MAX }
    }
}
