//! Linear forms, which are cheaper to add up than terms.

use polytick_ir::{Num, Term, Type, VarId};

/// An unknown of a linear form.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Symbol {
    Value(VarId),
    Next(VarId),
    Rate(VarId),
}

impl Symbol {
    pub fn term(self) -> Term {
        match self {
            Symbol::Value(id) => Term::var(id, Type::real()),
            Symbol::Next(id) => Term::next(id, Type::real()),
            Symbol::Rate(id) => Symbol::Value(id).term().rate(),
        }
    }
}

/// A constant plus multiples of symbols, which may repeat until the form is tidied.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Linear {
    constant: Num,
    parts: Vec<(Symbol, Num)>,
    /// Stands for an expression that has no linear form, so that a message can quote all of its
    /// comparison.
    pub is_nonlinear: bool,
}

impl From<Num> for Linear {
    fn from(constant: Num) -> Linear {
        Linear { constant, ..Linear::default() }
    }
}

impl From<Symbol> for Linear {
    fn from(symbol: Symbol) -> Linear {
        Linear { parts: vec![(symbol, Num::ONE)], ..Linear::default() }
    }
}

impl Linear {
    pub fn nonlinear() -> Linear {
        Linear { is_nonlinear: true, ..Linear::default() }
    }

    /// Adds a multiple of another form.
    pub fn add(&mut self, other: &Linear, factor: &Num) {
        self.constant += &other.constant * factor;
        self.parts.extend(other.parts.iter().map(|(symbol, k)| (*symbol, k * factor)));
        self.is_nonlinear |= other.is_nonlinear;
    }

    pub fn scaled(&self, factor: &Num) -> Linear {
        let mut scaled = Linear::default();
        scaled.add(self, factor);
        scaled
    }

    /// `self - other`, tidied.
    pub fn minus(mut self, other: &Linear) -> Linear {
        self.add(other, &Num::int(-1));
        self.tidied()
    }

    /// The same form with each symbol once and in order, and none that cancels.
    pub fn tidied(mut self) -> Linear {
        self.parts.sort_unstable_by_key(|(symbol, _)| *symbol);
        self.parts.dedup_by(|(symbol, k), (kept, sum)| {
            if symbol == kept {
                *sum += &*k;
            }
            symbol == kept
        });
        self.parts.retain(|(_, k)| !k.is_zero());
        self
    }

    /// The number that a tidy form is, if it is one.
    pub fn as_number(&self) -> Option<&Num> {
        (self.parts.is_empty() && !self.is_nonlinear).then_some(&self.constant)
    }

    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.parts.iter().map(|(symbol, _)| *symbol)
    }

    /// The size of the constant.
    pub fn constant_bits(&self) -> u64 {
        self.constant.bits()
    }

    /// The size of the largest number in the form.
    pub fn bits(&self) -> u64 {
        self.parts.iter().map(|(_, k)| k.bits()).fold(self.constant_bits(), u64::max)
    }

    pub fn term(&self) -> Term {
        Term::linear(self.constant.clone(), self.parts.iter().map(|(symbol, k)| (symbol.term(), k.clone())))
    }
}
