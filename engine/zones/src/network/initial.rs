//! The initial states, of which there must be few, each with one value for every clock.

use polytick_ir::{Instance, Kind, Leaves, Num, Relation, Rewriter, Term};
use polytick_search::Budget;

use super::clocks::Clocks;
use crate::{Fit, Unfit};

const MAX_TRIES: usize = 100_000;
const NO_POINTS: Unfit = Unfit("the initial states are not a few points");

/// A state that satisfies all but perhaps the invariants.
pub(crate) struct Start {
    /// One for each variable of the instance; 0 for a clock.
    pub(crate) values: Vec<i32>,
    pub(crate) clocks: Vec<Num>,
}

pub(super) fn starts(instance: &Instance, clocks: &Clocks, budget: &Budget) -> Fit<Vec<Start>> {
    let given: Vec<_> =
        instance.variables.iter().map(|it| it.initial.filter(|it| !it.mentions(Leaves::ANY))).collect();
    let mut fill = Rewriter::new(Leaves::VAR, |term: Term| given[term.as_var()?.index()]);
    let equations = instance.variables.iter().filter_map(|it| Some(it.term.equals(it.initial?)));
    let condition = fill.apply(Term::all(equations.chain([instance.initial.term])));
    if !fill.apply(instance.initial.defined()).is_true() {
        return Err(Unfit("an initial value may not be defined"));
    }
    // Clocks come last, so that the condition has come down to their equations.
    let mut open: Vec<_> = (0..given.len()).filter(|at| given[*at].is_none()).collect();
    open.sort_by_key(|at| clocks.number(instance.variables[*at].term).is_some());
    let (mut pending, mut starts, mut tries) = (vec![(condition, Vec::new())], Vec::new(), 0);
    while let Some((condition, chosen)) = pending.pop() {
        let Some(next) = open.get(chosen.len()) else {
            let mut values = given.clone();
            open.iter().zip(chosen).for_each(|(at, value)| values[*at] = Some(value));
            starts.push(start(instance, clocks, &values).filter(|_| condition.is_true()).ok_or(NO_POINTS)?);
            continue;
        };
        let variable = instance.variables[*next].term;
        for value in candidates(variable, condition)? {
            tries += 1;
            if tries > MAX_TRIES || budget.check().is_err() {
                return Err(NO_POINTS);
            }
            let rest =
                condition.substitute(variable, value) & variable.within_type().substitute(variable, value);
            pending.extend((!rest.is_false()).then(|| (rest, [&chosen[..], &[value]].concat())));
        }
    }
    Ok(starts)
}

fn candidates(variable: Term, condition: Term) -> Fit<Vec<Term>> {
    if variable.ty().is_bool() {
        return Ok(vec![Term::bool(true), Term::bool(false)]);
    }
    let solved = condition.conjuncts().find_map(|part| {
        let Kind::Compare(Relation::Equal, polynomial) = part.kind() else { return None };
        let (_, factor) = polynomial.monomials().find(|(monomial, _)| *monomial == variable)?;
        Some(variable - polynomial.scale(Num::ONE / factor)).filter(|value| value.as_number().is_some())
    });
    if let Some(value) = solved {
        return Ok(vec![value]);
    }
    let (low, high) = super::range(variable).map_err(|_| NO_POINTS)?;
    Ok((low..=high).rev().take(MAX_TRIES + 1).map(|value| Term::int(value.into())).collect())
}

fn start(instance: &Instance, clocks: &Clocks, values: &[Option<Term>]) -> Option<Start> {
    let mut start = Start { values: vec![0; values.len()], clocks: Vec::new() };
    for (at, (variable, value)) in instance.variables.iter().zip(values).enumerate() {
        match (value.as_ref()?.kind(), clocks.number(variable.term)) {
            (Kind::Number(time), Some(_)) if !time.is_negative() => start.clocks.push(time.clone()),
            (Kind::Number(value), None) => start.values[at] = value.to_i64()?.try_into().ok()?,
            (Kind::Bool(value), None) => start.values[at] = (*value).into(),
            _ => return None,
        }
    }
    Some(start)
}
