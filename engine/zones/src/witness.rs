//! From a path in the zone graph to a run of the model.
//!
//! The path may pass through permutations of the run's states. So it gives only the delays, and where each
//! step must lead; the steps themselves are then picked on exact values of the clocks.

use polytick_ir::{Action, Firing, Interpreter, Num, Phase, State, Tick, Trace, Value};
use polytick_search::Budget;
use polytick_symmetry::Permutation;

use crate::Network;
use crate::expression::Valuation;
use crate::matrix::Constraint;
use crate::schedule::Schedule;
use crate::steps::{Arrival, Landing, Step};

pub(crate) struct Path<'a> {
    /// The position of a start, and then that of each step among those of its state; each with the permutation
    /// that followed it.
    pub(crate) choices: Vec<(u32, Option<&'a Permutation>)>,
    /// What holds at the end, after a last delay; `None` if the last step is a fault.
    pub(crate) end: Option<Vec<Constraint>>,
}

/// The discrete values after a step of the run, and the clocks that it sets.
struct Landmark {
    values: Vec<i32>,
    resets: Vec<(u32, i32)>,
}

impl Network<'_> {
    /// The values of a start, with every clock set.
    pub(crate) fn arrive_at(&self, start: usize, arrival: &mut Arrival) {
        let start = &self.starts[start];
        arrival.values.clone_from(&start.values);
        let in_units =
            |time: &Num| (time / &self.program.unit).to_i64().expect("it is a small multiple") as i32;
        arrival.resets = (0..).zip(start.clocks.iter().map(in_units)).collect();
    }

    /// A replayed run along a path, which shows what was asked by a property.
    pub(crate) fn witness(&self, path: &Path, property: usize, budget: &Budget) -> Option<Trace> {
        let (schedule, landmarks) = self.survey(path)?;
        let (mut clocks, mut actions) = (vec![Num::ZERO; self.clocks.count()], Vec::new());
        for (at, delay) in schedule.solve(budget)?.into_iter().enumerate() {
            clocks = after_resets(&clocks, &landmarks[at].resets).into_iter().map(|it| it + &delay).collect();
            let tick = Tick { duration: delay * &self.program.unit, rates: self.rates(), ends: true };
            actions.extend(tick.duration.is_positive().then_some(Action::Tick(tick)));
            if at + 1 < path.choices.len() {
                let step = self.step_to(&landmarks[at].values, &clocks, landmarks.get(at + 1))?;
                actions.push(Action::Fire(self.firing(&step)));
            }
        }
        let interpreter = Interpreter::new(self.system);
        let trace =
            interpreter.run(&self.initial_state(path.choices[0].0 as usize), actions, Vec::new()).ok()?;
        (interpreter.shows(&trace, &self.system.properties[property]) == Ok(true)).then_some(trace)
    }

    /// What a path asks of the delays, and the landmarks of its start and of each step that is no fault.
    fn survey(&self, path: &Path) -> Option<(Schedule, Vec<Landmark>)> {
        let (program, count) = (&self.program, self.clocks.count());
        let (mut schedule, mut landmarks, mut arrival) =
            (Schedule::new(count), Vec::new(), Arrival::default());
        // Turns a state of the path into that of the run.
        let (mut back, mut sources) =
            (self.sorting.as_ref().map(|it| (it, it.symmetry.identity())), Vec::new());
        for (at, &(position, applied)) in path.choices.iter().enumerate() {
            if at == 0 {
                self.arrive_at(position as usize, &mut arrival);
                program.land(&mut arrival).ok()?;
            } else {
                let (values, mut positions) = (arrival.values.clone(), 0..);
                let state = Valuation::new(&program.code, &values);
                let step = program.find_step(&state, |_| positions.next() == Some(position))?;
                schedule.require(&step.guard);
                if at + 1 == path.choices.len() && path.end.is_none() {
                    break;
                }
                program.take(&step, &state, &mut arrival).ok()?;
            }
            schedule.stay(&arrival);
            let mut landmark = Landmark { values: arrival.values.clone(), resets: arrival.resets.clone() };
            if let Some((sorting, back)) = &mut back {
                sorting.discrete.apply(back, &mut landmark.values);
                sorting.trace_clocks(back, count, &mut sources);
                for (clock, _) in &mut landmark.resets {
                    *clock = sources.iter().position(|source| source == clock)? as u32;
                }
                if let Some(applied) = applied {
                    back.undo(applied);
                    sorting.discrete.apply(applied, &mut arrival.values);
                    sorting.trace_clocks(applied, count, &mut sources);
                    schedule.rename(&sources);
                }
            }
            landmarks.push(landmark);
        }
        schedule.require(path.end.as_deref().unwrap_or_default());
        Some((schedule, landmarks))
    }

    /// A step from a single state to a landmark, or without one to a fault.
    fn step_to(&self, values: &[i32], clocks: &[Num], landmark: Option<&Landmark>) -> Option<Step> {
        let (state, mut arrival) = (Valuation::new(&self.program.code, values), Arrival::default());
        self.program.find_step(&state, |step| {
            step.guard.iter().all(|it| it.admits(&clocks[it.clock as usize]))
                && match (self.program.take(step, &state, &mut arrival), landmark) {
                    (Ok(Landing::Allowed), Some(Landmark { values, resets })) => {
                        arrival.values == *values
                            && after_resets(clocks, &arrival.resets) == after_resets(clocks, resets)
                    }
                    (landing, landmark) => landing == Ok(Landing::Fault) && landmark.is_none(),
                }
        })
    }

    fn firing(&self, step: &Step) -> Firing {
        let meeting = self.program.rules[step.rule].meeting;
        Firing {
            rendezvous: meeting.map(|at| self.instance.meetings[at].rendezvous.clone()),
            moves: step.actions.iter().filter_map(|at| self.program.actions[*at].step.clone()).collect(),
            chosen: Vec::new(),
        }
    }

    /// The rates that the interpreter has to be told: those that a constraint gives.
    fn rates(&self) -> Vec<(polytick_ir::Place, Num)> {
        let analog = self.instance.variables.iter().filter(|it| it.role == polytick_ir::Role::Analog);
        analog.filter_map(|clock| Some((clock.place.clone()?, Num::ONE))).collect()
    }

    fn initial_state(&self, start: usize) -> State {
        let start = &self.starts[start];
        let mut clocks = start.clocks.iter().cloned();
        let scalars =
            self.instance.variables.iter().zip(&start.values).map(|(variable, value)| {
                match variable.term.ty() {
                    ty if ty.is_bool() => Value::Bool(*value != 0),
                    ty if ty.is_integer() => Num::int((*value).into()).into(),
                    _ => clocks.next().expect("every real is a clock").into(),
                }
            });
        let values = self.instance.lift(&scalars.collect::<Vec<_>>());
        State { time: self.system.start_time.clone(), values, phase: Phase::Free }
    }
}

fn after_resets(clocks: &[Num], resets: &[(u32, i32)]) -> Vec<Num> {
    let mut after = clocks.to_vec();
    resets.iter().for_each(|&(clock, value)| after[clock as usize] = Num::int(value.into()));
    after
}
