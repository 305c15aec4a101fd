//! From packed states back to the actions of the model, and to traces that the interpreter accepts.

use polytick_ir::{
    Action, Firing, Interpreter, Move, Num, Phase, Property, Refusal, Remark, State, Tick, Trace, Value,
};

use crate::exact::{Application, Outcome, updated};
use crate::program::{Program, Purpose};

impl Program<'_> {
    /// The state of the system that these values stand for.
    pub(crate) fn lift(&self, values: &[Value], time: Num) -> State {
        let must_dwell = self.instance.positive_dwell && values.last() == Some(&Value::Bool(false));
        State {
            time: self.instance.now.and_then(|now| values[now.index()].as_number()).cloned().unwrap_or(time),
            values: self.instance.lift(values),
            phase: if must_dwell { Phase::Dwelling } else { Phase::Free },
        }
    }

    /// The action that an application of a rule stands for; none for a rule that only watches.
    pub(crate) fn action(
        &self,
        values: &[Value],
        found: &mut Application,
    ) -> Result<Option<Action>, Refusal> {
        let (rule, evaluator) = (&self.rules[found.rule], &mut *found.evaluator);
        Ok(match (&rule.purpose, &found.delay) {
            (Purpose::Tick { rates }, Some(duration)) => {
                let rates = rates.iter().map(|(place, rate)| Ok((place.clone(), evaluator.number(*rate)?)));
                Some(Action::Tick(Tick {
                    duration: duration.clone(),
                    rates: rates.collect::<Result<_, Refusal>>()?,
                    ends: true,
                }))
            }
            (Purpose::Fire { rendezvous, moves }, _) => {
                let mut firing = Firing { rendezvous: rendezvous.clone(), ..Firing::default() };
                for one in moves {
                    if evaluator.holds(one.condition)? {
                        let arguments = one
                            .arguments
                            .iter()
                            .map(|argument| evaluator.value(*argument))
                            .collect::<Result<_, _>>()?;
                        firing.moves.push(Move {
                            component: one.component,
                            member: one.member.clone(),
                            transition: one.transition,
                            arguments,
                        });
                    }
                }
                let interpreter = Interpreter::new(self.system);
                if firing.moves.iter().any(|one| !interpreter.transition(one).chosen.is_empty()) {
                    let after = self.instance.lift(&updated(evaluator, rule, values)?);
                    firing.chosen =
                        interpreter.chosen_as_in(&self.lift(values, Num::ZERO), &firing.moves, &after)?;
                }
                Some(Action::Fire(firing))
            }
            _ => None,
        })
    }

    /// The fewest actions in a state that end in one as wanted. Those before it set free variables, whose
    /// values `real` has in the run of the model.
    fn find_actions(
        &self,
        values: &[Value],
        real: &[Value],
        is_wanted: impl Fn(&Application) -> bool,
    ) -> Result<Option<Vec<Action>>, Refusal> {
        let mut best: Option<Vec<Action>> = None;
        let consider = |mut found: Application| {
            if best.as_ref().is_some_and(|best| best.len() == 1) || !is_wanted(&found) {
                return Ok(());
            }
            let mut actions = Vec::new();
            for free in self
                .free
                .iter()
                .filter(|free| self.rules[found.rule].choices.iter().any(|it| it.local == free.choice))
            {
                actions.extend(
                    free.route(&real[free.variable.index()], &found.evaluator.value(free.chosen)?)
                        .into_iter()
                        .flatten(),
                );
            }
            actions.extend(self.action(values, &mut found)?);
            best = best.take().filter(|best| best.len() <= actions.len()).or(Some(actions));
            Ok::<_, Refusal>(())
        };
        self.apply(values, |rule| self.rules[rule].has_successor(), || Ok(()), consider)?;
        Ok(best)
    }

    /// The trace along a path of timed states, if the interpreter agrees that it answers the property.
    pub(crate) fn trace(
        &self,
        path: &[(Num, Vec<Value>)],
        property: &Property,
        interpreter: Interpreter,
    ) -> Result<Trace, Remark> {
        let rejected = |why: String| {
            Remark::new(
                property.span,
                format!("the reference interpreter rejects the trace that was found: {why}"),
            )
        };
        let path = self.unsorted(path).map_err(|refusal| rejected(refusal.to_string()))?;
        let initial = self.lift(&path[0].1, path[0].0.clone());
        let (mut actions, mut state, mut real) = (Vec::new(), initial.clone(), path[0].1.clone());
        for ((time, values), (later, next)) in path.iter().zip(&path[1..]) {
            let leads_on = |found: &Application| {
                matches!(&found.outcome, Outcome::Holds(reached) if reached == next)
                    && time + found.delay.clone().unwrap_or_default() == *later
            };
            let found = self
                .find_actions(values, &real, leads_on)
                .map_err(|refusal| rejected(refusal.to_string()))?;
            let found = found.ok_or_else(|| rejected("no step joins two of its states".into()))?;
            if !self.free.is_empty() {
                state = found
                    .iter()
                    .try_fold(state, |state, action| interpreter.step(&state, action))
                    .map_err(|why| rejected(why.to_string()))?;
                real = self.instance.lower(&state).unwrap_or(real);
            }
            actions.extend(found);
        }
        if let polytick_ir::Claim::WellDefined = property.claim {
            let failing = self.find_actions(&path[path.len() - 1].1, &real, |found| {
                matches!(found.outcome, Outcome::Fault)
            });
            actions.extend(failing.map_err(|refusal| rejected(refusal.to_string()))?.into_iter().flatten());
        }
        let trace = interpreter.run(&initial, actions, Vec::new());
        let trace = trace.map_err(|rejection| rejected(rejection.to_string()))?;
        match interpreter.shows(&trace, property) {
            Ok(true) => Ok(trace),
            Ok(false) => Err(rejected("it does not end in such a state".into())),
            Err(refusal) => Err(Remark::new(
                property.span,
                format!("the reference interpreter cannot confirm the trace that was found: {refusal}"),
            )),
        }
    }
}
