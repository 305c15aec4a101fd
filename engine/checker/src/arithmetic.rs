//! Arithmetic lemmas: the sum in a certificate is multiplied out, and must be a false number.
//!
//! Integers need no rule. The IR rounds a comparison over integers and its negation alike.

use polytick_ir::{Kind, Num, Relation, Term};

use crate::proof::{Combination, Theory, map_factors};

/// What is known of a polynomial. A product has the greater of its factors' signs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    Positive,
    NotNegative,
    Zero,
}

/// Confirms that the premises cannot all hold.
pub(crate) fn refute(combination: &Combination) -> Result<Theory, &'static str> {
    let slack = |premise: &Term| match premise.kind() {
        Kind::Compare(Relation::Below, polynomial) => Ok((-*polynomial, Sign::Positive)),
        Kind::Compare(Relation::AtMost, polynomial) => Ok((-*polynomial, Sign::NotNegative)),
        _ => Err("a premise is not an inequality"),
    };
    let mut slacks = combination.premises.iter().map(slack).collect::<Result<Vec<_>, _>>()?;
    let get = |slacks: &[(Term, Sign)], at: usize| slacks.get(at).copied().ok_or("a premise is missing");
    let mut theory = Theory::Linear;
    for equation in &combination.equations {
        let [first, second] = equation.premises;
        let (zero, _) = get(&slacks, first)?;
        if zero != -get(&slacks, second)?.0 {
            return Err("the halves of an equation are not opposite");
        }
        (slacks[first].1, slacks[second].1) = (Sign::Zero, Sign::Zero);
        if let Some(leaf) = equation.solved_for {
            let (_, k) = zero.monomials().find(|(m, _)| *m == leaf).ok_or("an equation lacks its unknown")?;
            let value = leaf - zero.scale(Num::ONE / k);
            for (slack, _) in &mut slacks {
                *slack = map_factors(*slack, |factor| if factor == leaf { value } else { factor });
            }
            theory = Theory::Polynomial;
        }
    }
    let (mut parts, mut is_positive) = (Vec::new(), false);
    for summand in &combination.summands {
        let factors = summand.premises.iter().map(|at| get(&slacks, *at)).collect::<Result<Vec<_>, _>>()?;
        let product = factors.into_iter().reduce(|(a, s), (b, t)| (a * b, s.max(t)));
        let (product, sign) = match (product.unwrap_or_else(|| (Term::int(1), Sign::Positive)), summand.times)
        {
            (product, None) => product,
            (_, Some(times)) if !times.ty().is_numeric() => return Err("a factor is not a number"),
            ((product, Sign::Zero), Some(times)) => (product * times, Sign::Zero),
            ((product, _), Some(root)) => (product * root * root, Sign::NotNegative),
        };
        if sign != Sign::Zero && !summand.weight.is_positive() {
            return Err("the weight of an inequality is not positive");
        }
        if summand.premises.len() > 1 || summand.times.is_some() {
            theory = Theory::Polynomial;
        }
        is_positive |= sign == Sign::Positive;
        parts.push((product, summand.weight.clone()));
    }
    match Term::linear(Num::ZERO, parts).as_number() {
        Some(sum) if sum.is_negative() || sum.is_zero() && is_positive => Ok(theory),
        _ => Err("the sum is no contradiction"),
    }
}
