//! The bounds that a condition puts on an integer.

use polytick_ir::{Kind, Leaves, Local, Num, Ranges, Relation, Rewriter, Term, Type, descend};

/// The least and the greatest value, where they are known.
pub(super) type Ends = (Option<Num>, Option<Num>);

/// The values that an integer can take, by the types of the variables.
pub(super) fn range_of(term: Term) -> Ends {
    // `Ranges` knows the bounds of scalars, not those of the parts of records.
    let mut id = u32::MAX;
    let mut scalars = Rewriter::new(Leaves::VAR, |part: Term| {
        let ty = match part.kind() {
            Kind::Field(..) => part.ty(),
            Kind::Tag(whole) => {
                Type::range(Term::int(0), Term::int(whole.ty().constructors().len() as i64 - 1))
            }
            _ => return None,
        };
        id -= 1;
        Some(Local { id, ty }.into())
    });
    let range = Ranges::default().of(scalars.apply(term));
    range.ends().map_or((None, None), |(low, high)| (Some(low.ceil()), Some(high.floor())))
}

/// Bounds on an unknown that hold wherever a condition has this truth value.
pub(super) fn implied(condition: Term, truth: bool, unknown: Term) -> Ends {
    let nothing = || (Some(Num::ONE), Some(Num::ZERO));
    let is_nothing = |ends: &Ends| matches!(ends, (Some(low), Some(high)) if low > high);
    descend(|| match condition.kind() {
        Kind::Bool(value) if *value != truth => nothing(),
        _ if !condition.contains(unknown) => (None, None),
        Kind::Not(inner) => implied(*inner, !truth, unknown),
        Kind::And(parts) | Kind::Or(parts) => {
            let each = parts.iter().map(|part| implied(*part, truth, unknown));
            if matches!(condition.kind(), Kind::And(_)) == truth {
                each.fold((None, None), |a, b| (a.0.max(b.0), a.1.into_iter().chain(b.1).min()))
            } else {
                let hull = |a: Ends, b: Ends| (a.0.min(b.0), a.1.zip(b.1).map(|(a, b)| a.max(b)));
                each.filter(|ends| !is_nothing(ends)).reduce(hull).unwrap_or_else(nothing)
            }
        }
        Kind::Compare(Relation::Equal, _) if !truth => (None, None),
        Kind::Compare(..) if !truth => implied(!condition, true, unknown),
        Kind::Compare(relation, polynomial) => {
            let Some((_, factor)) = polynomial.monomials().find(|(monomial, _)| *monomial == unknown) else {
                return (None, None);
            };
            let slack = Term::int((*relation == Relation::Below).into());
            let (low, high) = range_of(unknown.scale(factor.clone()) - *polynomial - slack);
            let divided = |end: Option<Num>| end.map(|end| end / factor.clone());
            let (low, high) = (divided(low.filter(|_| *relation == Relation::Equal)), divided(high));
            let (low, high) = if factor.is_positive() { (low, high) } else { (high, low) };
            (low.map(|low| low.ceil()), high.map(|high| high.floor()))
        }
        _ => (None, None),
    })
}
