//! The discrete states in which a condition can hold.

use polytick_ir::{Claim, Kind, Leaves, MAX_DOMAIN, Num, Ranges, Relation, Remark, Rewriter, Span, Term};
use polytick_polyhedra::Polyhedron;

use crate::linear::Lineariser;
use crate::slots::{Discrete, typed};
use crate::{Direction, Failure, Space};

/// The value that one conjunct of a condition fixes a leaf to.
fn pinned(conjunct: Term) -> Option<(Term, Num)> {
    match conjunct.kind() {
        Kind::Var(..) => Some((conjunct, Num::ONE)),
        Kind::Not(leaf) if leaf.as_var().is_some() => Some((*leaf, Num::ZERO)),
        Kind::Compare(Relation::Equal, polynomial) => {
            let mut monomials = polynomial.monomials();
            let ((leaf, k), None) = (monomials.next()?, monomials.next()) else { return None };
            Some((leaf, -polynomial.constant() / k))
        }
        _ => None,
    }
}

/// The values of a discrete leaf that its type and the plain bounds in a condition allow.
pub(crate) fn domain(space: &Space, leaf: Term, condition: Term) -> Result<Vec<Num>, Failure> {
    if leaf.ty().is_bool() {
        return Ok(vec![Num::ZERO, Num::ONE]);
    }
    let range = Ranges::assuming(condition).of(leaf);
    let count = range.ends().filter(|_| leaf.ty().is_integer()).and_then(|(low, high)| {
        let count = (high.floor() - low.ceil() + Num::ONE).max(Num::ZERO).to_usize()?;
        (count <= MAX_DOMAIN).then(|| (low.ceil(), count))
    });
    let too_many = || {
        Failure::unsupported(format!(
            "the discrete `{}` can take over {MAX_DOMAIN} values",
            space.instance.show(leaf)
        ))
    };
    count.map(|(first, count)| (0..count).map(|step| &first + Num::from(step)).collect()).ok_or_else(too_many)
}

impl Space<'_> {
    /// The points that satisfy a condition, for each discrete state that has some.
    pub(crate) fn solutions(&self, condition: Term) -> Result<Vec<(Discrete, Polyhedron)>, Failure> {
        self.solutions_within(condition, 4 * MAX_DOMAIN)
    }

    /// Gives up after `limit` valuations, partial ones included.
    fn solutions_within(
        &self,
        condition: Term,
        limit: usize,
    ) -> Result<Vec<(Discrete, Polyhedron)>, Failure> {
        let (mut found, mut tried) = (Vec::new(), 0);
        let mut open = vec![(vec![None; self.slots.discrete.len()], condition)];
        while let Some((mut values, condition)) = open.pop() {
            self.budget.check()?;
            tried += 1;
            if tried + open.len() > limit {
                return Err(Failure::unsupported(format!(
                    "a condition has to be tried in over {limit} discrete states"
                )));
            }
            let position_of = |leaf: Term| self.slots.position(leaf.as_var()?);
            let pins: Vec<_> = condition
                .conjuncts()
                .filter_map(pinned)
                .filter_map(|(leaf, value)| Some((position_of(leaf)?, value)))
                .collect();
            let given = |values: &[Option<Num>]| {
                Rewriter::new(Leaves::VAR, |leaf| {
                    Some(typed(leaf, values[position_of(leaf)?].as_ref()?).to_term(leaf.ty()))
                })
                .apply(condition)
            };
            // A variable that the condition reads goes first, since it may rule the others out.
            let read = Term::variables([condition]).into_iter().find_map(|id| self.slots.position(id));
            match read.or_else(|| values.iter().position(Option::is_none)) {
                _ if condition.is_false() => {}
                _ if !pins.is_empty() => {
                    let in_range = |(position, value): &(usize, Num)| {
                        let variable = self.slots.discrete[*position];
                        Ranges::may_hold(variable.equals(typed(variable, value).to_term(variable.ty())))
                    };
                    if pins.iter().all(in_range) {
                        pins.into_iter().for_each(|(position, value)| values[position] = Some(value));
                        open.push((values.clone(), given(&values)));
                    }
                }
                Some(position) => {
                    for value in domain(self, self.slots.discrete[position], condition)?.into_iter().rev() {
                        values[position] = Some(value);
                        open.push((values.clone(), if read.is_some() { given(&values) } else { condition }));
                    }
                }
                None => {
                    let discrete: Discrete = values.into_iter().flatten().collect();
                    let cases = Lineariser::new(self, &discrete).cases(condition, true)?;
                    found.extend(cases.iter().filter_map(|case| {
                        Some((discrete.clone(), Polyhedron::new(self.slots.dimensions.len(), case)?))
                    }));
                }
            }
        }
        Ok(found)
    }

    /// The parts of these sets that satisfy the invariants.
    pub(crate) fn within_invariants(
        &self,
        sets: Vec<(Discrete, Polyhedron)>,
    ) -> Result<Vec<(Discrete, Polyhedron)>, Failure> {
        let mut within = Vec::new();
        for (discrete, set) in sets {
            within.extend(
                self.mode(&discrete)?
                    .invariant
                    .iter()
                    .filter_map(|case| Some((discrete.clone(), set.meet(case)?))),
            );
        }
        Ok(within)
    }

    /// The initial states, with every value kept. To have none, or an ill defined one, is an error.
    pub(crate) fn initial_sets(&self) -> Result<Vec<(Discrete, Polyhedron)>, Failure> {
        let instance = &self.instance;
        let start = |variable: &polytick_ir::Scalar| {
            variable.initial.map_or_else(|| variable.term.within_type(), |value| variable.term.equals(value))
        };
        let values = Term::all(instance.variables.iter().map(start));
        for check in &instance.initial.checks {
            if !self.solutions(values & instance.initial.term & !check.condition)?.is_empty() {
                return Err(Failure::Invalid(Remark::clone(&check.fault)));
            }
        }
        let sets = self.within_invariants(self.solutions(values & instance.initial.term)?)?;
        if sets.is_empty() {
            Err(Failure::Invalid(Remark::new(Span::default(), polytick_ir::NO_INITIAL_STATE)))
        } else {
            Ok(sets)
        }
    }

    /// The states between steps that answer a property, or start a time step inside which one does.
    /// It gives up after `limit` discrete valuations.
    pub(crate) fn about_to_answer(
        &self,
        goal: usize,
        limit: usize,
    ) -> Result<Vec<(Discrete, Polyhedron)>, Failure> {
        let answering = match &self.instance.properties[goal].claim {
            _ if self.instance.positive_dwell => {
                return Err(Failure::unsupported("a backward search does not follow a positive dwell"));
            }
            Claim::Always { condition, .. } => condition.defined() & !condition.term,
            Claim::Reachable(condition) => condition.defined() & condition.term,
            _ => return Err(Failure::unsupported("a backward search needs a condition on states")),
        };
        let mut sets = self.within_invariants(self.solutions_within(answering, limit)?)?;
        for (discrete, set) in sets.clone() {
            let mode = self.mode(&discrete)?;
            if let Some(time) = mode.time.as_ref().filter(|time| !time.is_unconditional()) {
                let inside =
                    self.finishable(&mode, &set)?.into_iter().map(crate::flow::Reached::new).collect();
                let legs = self.legs(&mode, inside, Direction::Backward)?;
                sets.extend(
                    legs.iter()
                        .flat_map(|leg| leg.within(&time.from))
                        .map(|start| (discrete.clone(), start.set)),
                );
            }
        }
        Ok(sets)
    }
}
