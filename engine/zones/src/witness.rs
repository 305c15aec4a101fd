//! From a path in the zone graph to a run with exact delays.
//!
//! A bound on a clock is a bound on the difference between two instants: when it is read, and when it was
//! set. The earliest instants that satisfy all of them are longest paths, in which a strict bound adds an
//! infinitesimal.

use polytick_ir::{Action, Firing, Interpreter, Num, Phase, State, Tick, Trace, Value};
use polytick_search::Budget;

use crate::expression::Valuation;
use crate::matrix::Constraint;
use crate::steps::{Arrival, Step};
use crate::{Fit, Network, Unfit};

const NO_RUN: Unfit = Unfit("a zone answers a property, but no run into it was found");

/// A start, and the position of each step among those of its state.
pub(crate) struct Path {
    pub(crate) start: usize,
    pub(crate) steps: Vec<u32>,
    /// What holds at the end, after a last delay; `None` if the last step is a fault.
    pub(crate) end: Option<Vec<Constraint>>,
}

/// Units of time, and infinitesimals.
type Time = (i64, i64);

struct Schedule {
    /// The instant that is being described, counted from 0.
    now: usize,
    /// For each clock, when it was set and to what.
    origins: Vec<(usize, i64)>,
    /// The second instant is at least this much after the first.
    gaps: Vec<(usize, usize, Time)>,
}

impl Schedule {
    fn require(&mut self, constraints: &[Constraint]) {
        for &Constraint { clock, is_upper, bound } in constraints {
            let (origin, value) = self.origins[clock as usize];
            let (constant, strictness) = (i64::from(bound >> 1), i64::from(bound & 1 == 0));
            self.gaps.push(match is_upper {
                true => (self.now, origin, (value - constant, strictness)),
                false => (origin, self.now, (-value - constant, strictness)),
            });
        }
    }

    /// Enters a state, and waits there until the next instant.
    fn stay(&mut self, arrival: &Arrival) {
        for &(clock, value) in &arrival.resets {
            self.origins[clock as usize] = (self.now, value.into());
        }
        self.require(&arrival.invariant);
        self.gaps.push((self.now, self.now + 1, (0, 0)));
        self.gaps.extend((!arrival.lets_time_pass).then_some((self.now + 1, self.now, (0, 0))));
        self.now += 1;
        self.require(&arrival.invariant);
    }

    /// The delay before each instant but the first, in units.
    fn solve(&self, budget: &Budget) -> Fit<Vec<Num>> {
        let mut times: Vec<Time> = vec![(0, 0); self.now + 1];
        for _ in 0..=times.len() {
            budget.check().map_err(|_| Unfit("the budget ran out"))?;
            let mut has_changed = false;
            for &(from, to, gap) in self.gaps.iter().chain(self.gaps.iter().rev()) {
                let earliest = (times[from].0 + gap.0, times[from].1 + gap.1);
                has_changed |= earliest > times[to];
                times[to] = times[to].max(earliest);
            }
            if !has_changed {
                let parts = 1 + times.iter().map(|time| time.1).max().unwrap_or(0);
                let delay = |[a, b]: &[Time; 2]| Num::int(b.0 - a.0) + Num::ratio(b.1 - a.1, parts);
                return Ok(times.array_windows().map(delay).collect());
            }
        }
        Err(NO_RUN)
    }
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
    pub(crate) fn witness(&self, path: &Path, property: usize, budget: &Budget) -> Fit<Trace> {
        let (program, mut arrival, mut firings) = (&self.program, Arrival::default(), Vec::new());
        let mut schedule = Schedule { now: 0, origins: vec![(0, 0); self.clocks.count()], gaps: Vec::new() };
        self.arrive_at(path.start, &mut arrival);
        program.land(&mut arrival)?;
        for (taken, position) in (1..).zip(&path.steps) {
            schedule.stay(&arrival);
            let values = arrival.values.clone();
            let (state, mut positions) = (Valuation::new(&program.code, &values), 0..);
            let mut pick =
                |step: &Step| if positions.next() == Some(*position) { Err(step.clone()) } else { Ok(()) };
            let step = program.each_step(&state, &mut Step::default(), &mut pick).err().ok_or(NO_RUN)?;
            schedule.require(&step.guard);
            firings.push(self.firing(&step));
            if taken < path.steps.len() || path.end.is_some() {
                program.take(&step, &state, &mut arrival)?;
            }
        }
        if let Some(end) = &path.end {
            schedule.stay(&arrival);
            schedule.require(end);
        }
        let (mut firings, mut actions) = (firings.into_iter(), Vec::new());
        for delay in schedule.solve(budget)? {
            let tick = Tick { duration: delay * &program.unit, rates: self.rates(), ends: true };
            actions.extend(tick.duration.is_positive().then_some(Action::Tick(tick)));
            actions.extend(firings.next().map(Action::Fire));
        }
        let interpreter = Interpreter::new(self.system);
        let trace =
            interpreter.run(&self.initial_state(path.start), actions, Vec::new()).map_err(|_| NO_RUN)?;
        if interpreter.shows(&trace, &self.system.properties[property]) == Ok(true) {
            Ok(trace)
        } else {
            Err(NO_RUN)
        }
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
