//! Loops that do not come back to their first state, since clocks or counters grow.
//!
//! If a round moves each of its states by a constant, and the round as a whole moves its start and its
//! end alike, then round `k` starts in the region `start + k * shift`. The model must be affine in what
//! moves, and each of its comparisons must stay put or move away from zero. Then no comparison ever
//! changes its answer, so every round can be taken, and reads the same word.

use polytick_ir::{
    Action, Checked, Evaluator, Instance, Interpreter, Kind, Leaves, Num, Polynomial, Remark, Rewriter,
    State, Step, System, Term, Value,
};

use crate::judge::{refused, states};
use crate::{Duty, duties, remark, with_atoms};

/// An instance of a system, in which its states are lists of numbers.
pub(crate) struct Scalars<'a> {
    interpreter: Interpreter<'a>,
    instance: Instance,
    duties: Vec<Duty>,
    /// Every term that a step, an atom or a duty evaluates.
    terms: Vec<Term>,
}

impl<'a> Scalars<'a> {
    pub(crate) fn new<'s>(
        system: &'a System,
        states: impl Iterator<Item = &'s State>,
    ) -> Result<Scalars<'a>, Remark> {
        let room = states.flat_map(|state| &state.values).map(longest_list).max().unwrap_or(0);
        let instance =
            Instance::new(&with_atoms(system), room + 1, &|| true).map_err(|why| remark(why.to_string()))?;
        let duties = duties(system, &instance)?;
        let mut terms: Vec<_> = duties.iter().map(|duty| duty.enabled).collect();
        terms.extend(instance.variables.iter().map(|variable| variable.term.within_type()));
        terms.extend(
            instance.properties.iter().flat_map(|property| property.atoms()).flat_map(Checked::terms),
        );
        terms.extend(instance.all_dynamics().flat_map(|(_, dynamics)| dynamics.terms()));
        for effect in instance.edges().map(|edge| &edge.effect) {
            let resolved = effect.resolve();
            let checks = effect.bounds.iter().chain(&resolved.checks).map(|check| check.condition);
            let writes =
                effect.assignments.iter().flat_map(|write| [Some(write.when), write.value]).flatten();
            terms.extend(
                checks
                    .chain(writes)
                    .chain(effect.guard.terms())
                    .chain(resolved.relation.terms())
                    .chain([effect.applies]),
            );
        }
        Ok(Scalars { interpreter: Interpreter::new(system), instance, duties, terms })
    }

    /// The scalars of a state, as they move during the step that follows it.
    fn during(&self, state: &State, action: &Action) -> Result<Vec<Value>, Remark> {
        let values = match action {
            Action::Tick(tick) => self.interpreter.motion(state, &tick.rates).map_err(refused)?,
            Action::Fire(_) => state.values.clone(),
        };
        let mut scalars = self
            .instance
            .lower(&State { values, ..state.clone() })
            .ok_or_else(|| remark("a sequence grows in the loop"))?;
        if let (Some(now), Action::Tick(_)) = (self.instance.now, action) {
            scalars[now.index()] = Polynomial::new(vec![state.time.clone(), Num::ONE]).into();
        }
        Ok(scalars)
    }

    /// Whether a condition holds at the start of a step and, for a time step, all through it.
    fn holds_during(scalars: &[Value], action: &Action, condition: Term) -> Result<bool, Remark> {
        let duration = if let Action::Tick(tick) = action { &tick.duration } else { &Num::ZERO };
        let evaluator = Evaluator::new(scalars, Num::ZERO);
        let mut pieces =
            evaluator.sweep(|at| at.holds(condition)).take_while(|(piece, _)| piece.starts_by(duration));
        pieces.find(|(_, holds)| *holds != Ok(true)).map_or(Ok(true), |(_, holds)| holds.map_err(refused))
    }

    /// Succeeds if all rounds of a loop are like the first of these two.
    pub(crate) fn drifts_for_ever(&self, start: &State, two_rounds: &[Step]) -> Result<(), Remark> {
        let (length, states) = (two_rounds.len() / 2, Vec::from_iter(states(start, two_rounds)));
        let mut shifts = Vec::new();
        for position in 0..=length {
            let (earlier, later) = (states[position], states[position + length]);
            let action = &two_rounds[position % length].action;
            let scalars = self.during(earlier, action)?;
            let shift =
                difference(&scalars, &self.during(later, action)?).filter(|_| earlier.phase == later.phase);
            let shift = shift.ok_or_else(|| remark("two rounds of the loop differ by more than a shift"))?;
            if !Self::holds_during(&scalars, action, self.steadiness(&shift)?)? {
                return Err(remark("a comparison may change its answer in a later round of the loop"));
            }
            shifts.push(shift);
        }
        if shifts[0] == shifts[length] {
            Ok(())
        } else {
            Err(remark("the loop does not move at a steady pace"))
        }
    }

    /// That under this shift no comparison moves towards zero.
    fn steadiness(&self, shift: &[Num]) -> Result<Term, Remark> {
        let step = |term: Term| term.as_var().map(|id| &shift[id.index()]).filter(|step| !step.is_zero());
        let mut shifted =
            Rewriter::new(Leaves::VAR, |term| step(term).map(|step| term + Term::from(step.clone())));
        let (mut parts, mut conditions) = (Vec::new(), Vec::new());
        Term::walk(self.terms.iter().copied(), Leaves::VAR, |term| parts.push(term));
        for term in parts {
            let mut moves = |term: Term| term.ty().is_numeric() && shifted.apply(term) != term;
            let is_affine = match term.kind() {
                Kind::Product(factors) => factors.iter().filter(|factor| moves(**factor)).count() < 2,
                Kind::Inverse(inner) | Kind::Floor(inner) => !moves(*inner),
                Kind::Compare(_, now) if moves(*now) => {
                    let (next, zero) = (shifted.apply(*now), Term::int(0));
                    conditions.push(
                        next.equals(*now) | (next.gt(*now) & now.gt(zero)) | (next.lt(*now) & now.lt(zero)),
                    );
                    !now.mentions(Leaves::LOCAL.and(Leaves::NEXT).and(Leaves::ELAPSED).and(Leaves::RATE))
                }
                _ => true,
            };
            if !is_affine {
                return Err(remark(format!(
                    "`{}` changes from round to round of the loop",
                    self.instance.show(term)
                )));
            }
        }
        Ok(Term::all(conditions))
    }

    /// Succeeds if a loop meets every duty.
    pub(crate) fn require_fairness(&self, start: &State, steps: &[Step]) -> Result<(), Remark> {
        let during = states(start, steps)
            .zip(steps)
            .map(|(state, step)| Ok((self.during(state, &step.action)?, &step.action)));
        let during = during.collect::<Result<Vec<_>, Remark>>()?;
        for duty in &self.duties {
            if steps.iter().any(|step| matches!(&step.action, Action::Fire(firing) if duty.is_met_by(firing)))
            {
                continue;
            }
            let condition = if duty.is_strong { !duty.enabled } else { duty.enabled };
            let mut always = true;
            for (scalars, action) in &during {
                always = always && Self::holds_during(scalars, action, condition)?;
            }
            if always != duty.is_strong {
                return Err(remark("the loop is not fair"));
            }
        }
        Ok(())
    }
}

/// How far each scalar is from its earlier self, if that is the same at every instant of a step.
fn difference(earlier: &[Value], later: &[Value]) -> Option<Vec<Num>> {
    let one = |(a, b): (&Value, &Value)| {
        let Some((a, b)) = a.curve().zip(b.curve()) else { return (a == b).then_some(Num::ZERO) };
        (a.derivative() == b.derivative()).then(|| b.at(&Num::ZERO) - a.at(&Num::ZERO))
    };
    earlier.iter().zip(later).map(one).collect()
}

fn longest_list(value: &Value) -> usize {
    value.parts().iter().map(longest_list).fold(value.parts().len(), usize::max)
}
