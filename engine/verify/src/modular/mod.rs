//! Automata in lockstep only forbid runs, so what some of them guarantee holds of all. Each requirement
//! starts from those that it touches, and gains one whenever that one cannot follow a counterexample.

mod follow;

use std::collections::BTreeSet;

use polytick_ir::{
    Action, Claim, Component, Interpreter, Kind, Leaves, Num, Place, Property, Remark, Role, State, System,
    Term, Trace, Value, VarId,
};
use polytick_search::Budget;

use self::follow::first_move;
use crate::portfolio::{self, Question};
use crate::temporal::given;
use crate::{Engine, Outcome, Report, Verdict};

/// Components by position; the first, which only chooses, is never among them.
type Kept = BTreeSet<usize>;

pub(crate) fn check(question: &Question, on_outcome: &mut dyn FnMut(&Outcome)) -> Result<Report, Remark> {
    let Question { system, settings, .. } = *question;
    let is_safety = |property: &Property| matches!(property.claim, Claim::Always { .. } | Claim::WellDefined);
    let is_exact =
        matches!(settings.engine, Engine::Auto | Engine::Cegar | Engine::Regions | Engine::Induction)
            && settings.step.is_none()
            && settings.before.is_none();
    if system.lockstep.is_none() || !settings.reduce || !is_exact || !system.properties.iter().all(is_safety)
    {
        return portfolio::check(question, on_outcome);
    }
    let (well_defined, requirements) = system.properties.split_last().expect("`well_defined` is a property");
    let network = Network::of(system);
    let (mut report, mut faults) = (Report::default(), Vec::new());
    let mut decide = |properties: Vec<Property>, kept| {
        let has_checks = properties.iter().filter_map(Property::condition).any(|it| !it.checks.is_empty());
        let mut found = network.decide(question, properties, kept)?;
        report.stats.solver_queries =
            Some(report.stats.solver_queries.unwrap_or(0) + found.stats.solver_queries.unwrap_or(0));
        found.outcomes.iter().filter(|outcome| !outcome.traces.is_empty()).for_each(&mut *on_outcome);
        // A refuted requirement ends its search, and only that search speaks for the checks in its condition.
        let is_settled =
            has_checks || found.outcomes.iter().all(|outcome| outcome.verdict != Verdict::Violated);
        faults.extend(found.outcomes.pop().filter(|it| is_settled || it.verdict == Verdict::Violated));
        report.outcomes.extend(found.outcomes);
        Ok::<_, Remark>(())
    };
    for requirement in requirements {
        decide(vec![requirement.clone(), well_defined.clone()], network.touched_by(requirement))?;
    }
    decide(
        vec![well_defined.clone()],
        (1..system.components.len()).filter(|at| may_fault(&system.components[*at])).collect(),
    )?;
    let severity = |outcome: &Outcome| {
        [Verdict::Proved, Verdict::Bounded, Verdict::Unknown, Verdict::Violated]
            .iter()
            .position(|it| *it == outcome.verdict)
    };
    let well_defined = faults.into_iter().max_by_key(severity).expect("the last run decides `well_defined`");
    report.outcomes = report.outcomes.into_iter().map(|outcome| given(outcome, &well_defined)).collect();
    report.outcomes.push(well_defined);
    Ok(report)
}

fn may_fault(component: &Component) -> bool {
    let flows = component.all_dynamics().flat_map(|dynamics| &dynamics.flows);
    flows
        .into_iter()
        .any(|flow| matches!(&flow.law, polytick_ir::Law::Rate { low, .. } if !low.checks.is_empty()))
        || component.all_dynamics().flat_map(|dynamics| &dynamics.invariants).any(|it| !it.checks.is_empty())
}

/// The variables that terms read, before or after a step.
fn mentioned(system: &System, terms: impl IntoIterator<Item = Term>) -> BTreeSet<VarId> {
    let mut found = BTreeSet::new();
    Term::walk(terms, Leaves::VAR.and(Leaves::NEXT), |term| {
        if let Kind::Var(id, _) | Kind::Next(id, _) = term.kind()
            && system.variable(*id).role != Role::Constant
        {
            found.insert(*id);
        }
    });
    found
}

struct Network<'a> {
    system: &'a System,
    /// For each component, the variables that it reads or owns.
    variables: Vec<BTreeSet<VarId>>,
}

impl Network<'_> {
    fn of(system: &System) -> Network<'_> {
        let own = |component: &Component| {
            let phase = component.automaton.as_ref().map(|automaton| system.term(automaton.variable));
            mentioned(system, component.terms().chain(phase))
        };
        Network { system, variables: system.components.iter().map(own).collect() }
    }

    fn automata(&self) -> std::ops::Range<usize> {
        1..self.variables.len()
    }

    fn read_by(&self, properties: &[Property]) -> BTreeSet<VarId> {
        mentioned(self.system, properties.iter().filter_map(Property::condition).flat_map(|it| it.terms()))
    }

    /// The automata that read what the requirement does, or what its test automaton does.
    fn touched_by(&self, requirement: &Property) -> Kept {
        let mut read = self.read_by(std::slice::from_ref(requirement));
        let tests =
            self.system.lockstep.iter().flat_map(|lockstep| lockstep.tests.iter().copied()).collect::<Kept>();
        let own: Kept = tests
            .iter()
            .copied()
            .filter(|test| {
                self.system.components[*test]
                    .automaton
                    .as_ref()
                    .is_some_and(|automaton| read.contains(&automaton.variable))
            })
            .collect();
        read.extend(own.iter().flat_map(|test| &self.variables[*test]));
        // An automaton of data has an edge for every event of its class, which says little.
        let data: BTreeSet<_> = read
            .iter()
            .copied()
            .filter(|id| self.system.lockstep.iter().all(|it| !it.internal.contains(id)))
            .collect();
        let touches = |at: &usize| {
            !self.variables[*at].is_disjoint(if self.system.components[*at].automaton.is_some() {
                &read
            } else {
                &data
            })
        };
        self.automata().filter(|at| own.contains(at) || (!tests.contains(at) && touches(at))).collect()
    }

    /// The system of these automata, in which only these shared variables change.
    fn part(&self, kept: &Kept, changes: impl Fn(VarId) -> bool, properties: Vec<Property>) -> System {
        let mut part = System { properties, ..self.system.clone() };
        self.automata()
            .filter(|at| !kept.contains(at))
            .for_each(|at| part.components[at] = Component::default());
        // What the others say of the start stays, so that a model with no initial state is seen to have none.
        let at_start = self
            .automata()
            .filter(|at| !kept.contains(at))
            .flat_map(|at| &self.system.components[at].dynamics.invariants);
        part.initial.extend(at_start.map(|it| it.defined().implies(it.term).into()));
        part.rendezvous[0].participants.retain(|it| it.component == 0 || kept.contains(&it.component));
        part.components[0].transitions[0].chosen.retain(|place| place.term.as_var().is_some_and(&changes));
        part
    }

    fn decide(
        &self,
        question: &Question,
        properties: Vec<Property>,
        mut kept: Kept,
    ) -> Result<Report, Remark> {
        let is_test = |at: &usize| self.system.lockstep.iter().any(|lockstep| lockstep.tests.contains(at));
        let mut queries = 0;
        loop {
            let others: Vec<_> = self.automata().filter(|at| !kept.contains(at) && !is_test(at)).collect();
            let mut read = self.read_by(&properties);
            read.extend(kept.iter().flat_map(|at| &self.variables[*at]));
            let part = self.part(&kept, |id| read.contains(&id), properties.clone());
            let insists_on_well_defined = properties.len() == 1;
            let mut report = portfolio::check(
                &Question { system: &part, settings: question.settings, insists_on_well_defined },
                &mut |_| {},
            )?;
            queries += report.stats.solver_queries.unwrap_or(0);
            report.stats.solver_queries = Some(queries);
            let Some(trace) = report
                .outcomes
                .iter()
                .find_map(|outcome| outcome.traces.first())
                .filter(|_| !others.is_empty())
            else {
                let names: Vec<_> = kept
                    .iter()
                    .filter(|at| !is_test(at))
                    .map(|at| self.system.components[*at].name.clone())
                    .collect();
                for outcome in &mut report.outcomes {
                    outcome.components = Some((names.clone(), names.len() + others.len()));
                    outcome.traces = outcome
                        .traces
                        .iter()
                        .map(|trace| self.with_idle_tests(trace, &kept))
                        .collect::<Result<_, _>>()?;
                }
                return Ok(report);
            };
            let trace = &self.without_needless_events(trace.clone(), &kept, &question.settings.budget);
            let neighbours = others.iter().filter(|at| !self.variables[**at].is_disjoint(&read));
            match neighbours
                .filter_map(|at| Some((self.steps_followed(*at, trace, &question.settings.budget)?, *at)))
                .min()
            {
                Some((_, objector)) => _ = kept.insert(objector),
                // The run is most likely a real one, once all have their own steps in it.
                None => kept.extend(others),
            }
        }
    }

    /// A solver lets events occur that the violation does not need, and automata would object to those.
    fn without_needless_events(&self, mut trace: Trace, kept: &Kept, budget: &Budget) -> Trace {
        let Some(lockstep) = &self.system.lockstep else { return trace };
        for step in (0..trace.steps.len()).rev() {
            for event in lockstep.events.iter().map(|event| event.occurs) {
                let polytick_ir::Step { action: Action::Fire(_), state } = &mut trace.steps[step] else {
                    break;
                };
                if std::mem::replace(&mut state.values[event.index()], Value::Bool(false))
                    == Value::Bool(true)
                {
                    let mut involved = kept.iter().filter(|at| self.variables[**at].contains(&event));
                    let is_needed = involved.any(|at| {
                        lockstep.tests.contains(at) || self.steps_followed(*at, &trace, budget).is_some()
                    });
                    trace.steps[step].state.values[event.index()] = Value::Bool(is_needed);
                }
            }
        }
        trace
    }

    /// The run in the whole system, where the test automata of other requirements stay as they start.
    fn with_idle_tests(&self, trace: &Trace, kept: &Kept) -> Result<Trace, Remark> {
        let interpreter = Interpreter::new(self.system);
        let mut initial = trace.initial.clone();
        let idle: Vec<_> = self.automata().filter(|at| !kept.contains(at)).collect();
        for automaton in idle.iter().filter_map(|at| self.system.components[*at].automaton.as_ref()) {
            initial.values[automaton.variable.index()] = Num::ZERO.into();
        }
        let whole = |(before, step): (&State, &polytick_ir::Step)| match &step.action {
            Action::Fire(firing) => {
                let mut firing = firing.clone();
                firing.moves.extend(idle.iter().map(|at| first_move(*at)));
                firing.moves.sort_by_key(|one| one.component);
                let unchanged = self
                    .shared(&before.values)
                    .filter(|(place, _)| firing.chosen.iter().all(|(own, _)| own != place));
                let unchanged: Vec<_> = unchanged.collect();
                firing.chosen.extend(unchanged);
                Action::Fire(firing)
            }
            tick => tick.clone(),
        };
        let run = interpreter.run(
            &initial,
            trace.states().zip(&trace.steps).map(whole).collect(),
            trace.completion.clone(),
        );
        run.map_err(|why| Remark::new(Default::default(), format!("a counterexample did not replay: {why}")))
    }

    /// The shared variables with these values.
    fn shared<'s>(&'s self, values: &'s [Value]) -> impl Iterator<Item = (Place, Value)> + 's {
        let chosen =
            self.system.components[0].transitions[0].chosen.iter().filter_map(|place| place.term.as_var());
        chosen.map(|variable| (Place { variable, path: Vec::new() }, values[variable.index()].clone()))
    }
}
