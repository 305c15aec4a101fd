//! Simplification keeps the value of a term, and makes equal polynomials one term.

use fastrand::Rng;
use polytick_ir::{Evaluator, Num, Ranges, Term, Type, Value, VarId};

/// Builds a term together with its value, which is computed without any term.
struct Sample {
    rng: Rng,
    values: Vec<Num>,
}

/// Two integers and two reals, of which one each has a range.
fn variable(position: usize) -> Term {
    let (low, high) = (Some(Term::int(-3)), Some(Term::int(3)));
    let types = [Type::int(), Type::number(true, low, high), Type::real(), Type::number(false, low, high)];
    Term::var(VarId(position as u32), types[position])
}

impl Sample {
    fn new(seed: u64) -> Sample {
        let mut rng = Rng::with_seed(seed);
        Sample { values: [1, 1, 2, 3].map(|parts| Num::ratio(rng.i64(-3..=3), parts)).into(), rng }
    }

    fn number(&mut self, depth: u32) -> (Term, Num) {
        if depth == 0 {
            let (position, literal) =
                (self.rng.usize(..6), Num::ratio(self.rng.i64(-4..=4), self.rng.i64(1..=2)));
            return match self.values.get(position) {
                Some(value) => (variable(position), value.clone()),
                None => (literal.clone().into(), literal),
            };
        }
        let shallower = self.rng.u32(..depth);
        let ((a, x), (b, y)) = (self.number(depth - 1), self.number(shallower));
        let quotient = x.checked_div(&y).unwrap_or_default();
        match self.rng.u32(..9) {
            0 => (a + b, x + y),
            1 => (a - b, x - y),
            2 => (a * b, x * y),
            3 => (a / b, quotient),
            4 => (a.modulo(b), x - y * quotient.floor()),
            5 => (a.floor(), x.floor()),
            6 => (a.min(b), x.min(y)),
            7 => (a.max(b), x.max(y)),
            _ => {
                let (condition, holds) = self.condition(depth - 1);
                (Term::ite(condition, a, b), if holds { x } else { y })
            }
        }
    }

    fn condition(&mut self, depth: u32) -> (Term, bool) {
        if depth == 0 || self.rng.bool() {
            let ((a, x), (b, y)) = (self.number(depth), self.number(0));
            return [(a.lt(b), x < y), (a.le(b), x <= y), (a.equals(b), x == y), (a.gt(b), x > y)]
                [self.rng.usize(..4)];
        }
        let [(a, p), (b, q), (c, r)] = [(); 3].map(|()| self.condition(depth - 1));
        let choice = (Term::ite(a, b, c), if p { q } else { r });
        [(!a, !p), (a & b, p && q), (a | b, p || q), (a.implies(b), !p || q), (a.equals(b), p == q), choice]
            [self.rng.usize(..6)]
    }

    /// Demands the value both of evaluation and of substitution, which simplifies again.
    fn assert_value(&self, term: Term, expected: Value) {
        let values: Vec<_> = self.values.iter().cloned().map(Value::from).collect();
        assert_eq!(
            Evaluator::new(&values, Num::ZERO).value(term),
            Ok(expected.clone()),
            "{term:?} at {values:?}"
        );
        let literals = self.values.iter().enumerate();
        let closed =
            literals.fold(term, |term, (at, value)| term.substitute(variable(at), value.clone().into()));
        assert_eq!(closed, expected.to_term(term.ty()), "{term:?} at {values:?}");
    }
}

#[test]
fn numbers_keep_their_values_and_lie_in_their_ranges() {
    for mut sample in (0..3000).map(Sample::new) {
        let (term, value) = sample.number(3);
        let range = Ranges::default().of(term);
        assert!(
            range.low.is_none_or(|low| low <= value) && range.high.is_none_or(|high| value <= high),
            "{term:?}"
        );
        assert!(value.is_integer() || !term.ty().is_integer(), "{term:?}");
        sample.assert_value(term, value.into());
    }
}

#[test]
fn conditions_keep_their_truth_and_are_not_ruled_out() {
    for mut sample in (0..3000).map(Sample::new) {
        let (term, holds) = sample.condition(3);
        assert!(Ranges::may_hold(if holds { term } else { !term }), "{term:?}");
        sample.assert_value(term, Value::Bool(holds));
    }
}

#[test]
fn equal_polynomials_are_one_term() {
    for mut sample in (0..500).map(Sample::new) {
        let [a, b, c] = [(); 3].map(|()| sample.number(2).0);
        assert_eq!((a + b) * c, c * b + a * c);
        assert_eq!((a * b) * c, a * (c * b));
        assert_eq!((a + b) * (a - b), a * a - b * b);
        assert_eq!((a + c).le(b + c), (a + a).le(b + b));
    }
}
