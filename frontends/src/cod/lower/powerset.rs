//! The automaton that allows exactly the runs in which a trace never occurs, after Hoenicke.
//!
//! Its state says for each phase of the trace whether some attempt at a match is in it. Of all attempts in a
//! phase with a lower bound only the oldest matters, and with an upper bound only the newest, so one clock for
//! each bound is enough. An attempt *seeps* into a phase that needs no event: it enters at every instant
//! while the phase before could end. A step that would complete the trace has no edge.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use polytick_ir::{Check, Checked, Component, Ranges, Span, Term, Transition, Type, descend};

use super::expressions::Scope;
use super::traces::{Phase, is_last};
use super::{Lowering, at_the_start, edge, primed, reset};
use crate::Outcome;
use crate::cod::syntax::{Expr, ExprKind, Trace};
use crate::definedness::essential;
use crate::diagnostics::fail;

#[derive(Clone, Copy)]
struct Bound {
    clock: Term,
    limit: Term,
    is_lower: bool,
    is_strict: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Status {
    Off,
    /// The phase could end at any instant, whatever its clock says.
    Ready,
    /// The clock is below the limit, and counts. `exact` says whether the phase can end right on the limit.
    Timed {
        exact: bool,
    },
}

/// The state after a step, and the phases whose clocks start again.
type Successor = (Vec<Status>, Vec<usize>);

/// The answers so far, as a step is decided one question at a time.
#[derive(Default)]
struct Answers(Vec<Term>);

impl Answers {
    /// The error is a question that has to be answered first.
    fn ask(&self, question: Term) -> Result<bool, Term> {
        let known = Term::all(self.0.iter().copied());
        let is_ruled_out = |answer: Term| self.0.contains(&!answer) || !Ranges::may_hold(known & answer);
        match () {
            () if self.0.contains(&question) || is_ruled_out(!question) => Ok(true),
            () if is_ruled_out(question) => Ok(false),
            () => Err(question),
        }
    }
}

struct Matcher<'t> {
    phases: Vec<Phase<'t>>,
    bounds: Vec<Option<Bound>>,
    /// The condition of each phase, after the step.
    holds_next: Vec<Term>,
}

impl Matcher<'_> {
    fn seeps(&self, state: &[Status], phase: usize) -> bool {
        let is_waiting =
            |at: usize| state[at] != Status::Ready && self.bounds[at].is_some_and(|bound| bound.is_lower);
        phase > 0
            && self.phases[phase].entry.is_true()
            && state[phase - 1] != Status::Off
            && !is_waiting(phase - 1)
    }

    /// `None` if the step completes the trace.
    fn step(&self, source: &[Status], answers: &Answers) -> Result<Option<Successor>, Term> {
        let (mut target, mut resets) = (vec![Status::Ready], Vec::new());
        let mut earlier_ends = true;
        for (at, phase) in self.phases.iter().enumerate().skip(1) {
            let (bound, was) = (self.bounds[at], source[at]);
            let is_early = || {
                bound
                    .filter(|_| was != Status::Ready)
                    .map_or(Ok(true), |it| answers.ask(it.clock.lt(it.limit)))
            };
            let is_lower = bound.is_some_and(|bound| bound.is_lower);
            let starts = earlier_ends && answers.ask(phase.entry)?;
            earlier_ends = (phase.may_be_empty && starts)
                || match was {
                    Status::Timed { exact } if is_lower => exact && !is_early()?,
                    Status::Timed { exact } => exact || is_early()?,
                    _ => was == Status::Ready,
                };
            let seeps = self.seeps(&target, at);
            let goes_on = was != Status::Off && (is_lower || is_early()?) && !answers.ask(phase.forbidden)?;
            let mut restart = |exact| {
                resets.push(at);
                Status::Timed { exact }
            };
            let status = match bound {
                _ if !(starts || seeps || goes_on) || !answers.ask(self.holds_next[at])? => Status::Off,
                None => Status::Ready,
                Some(_) if is_lower && goes_on => {
                    if is_early()? {
                        was
                    } else {
                        Status::Ready
                    }
                }
                Some(_) if !is_lower && seeps => Status::Ready,
                Some(bound) if starts => restart(!bound.is_strict),
                // The attempt starts just after this instant, or has started just before it.
                Some(_) if is_lower || was == Status::Ready => restart(false),
                Some(_) => was,
            };
            target.push(status);
        }
        Ok((target.last() == Some(&Status::Off)).then_some((target, resets)))
    }

    /// Each successor of a state, with the condition on the step that leads to it.
    fn successors(
        &self,
        source: &[Status],
        answers: &mut Answers,
        spend: &mut dyn FnMut(usize) -> Outcome<()>,
    ) -> Outcome<BTreeMap<Successor, Term>> {
        spend(source.len() + answers.0.len())?;
        let question = match self.step(source, answers) {
            Ok(successor) => return Ok(successor.into_iter().map(|it| (it, Term::bool(true))).collect()),
            Err(question) => question,
        };
        let mut after = |answer| {
            answers.0.push(answer);
            descend(|| self.successors(source, answers, spend)).inspect(|_| _ = answers.0.pop())
        };
        let (yes, no) = (after(question)?, after(!question)?);
        let under = |side: &BTreeMap<Successor, Term>, successor| {
            side.get(successor).copied().unwrap_or(Term::bool(false))
        };
        Ok(yes
            .keys()
            .chain(no.keys())
            .map(|it| (it.clone(), Term::ite(question, under(&yes, it), under(&no, it))))
            .collect())
    }

    fn invariants(&self, state: &[Status]) -> Vec<Checked> {
        let each = |at: usize| match (state[at], self.bounds[at]) {
            (Status::Off, _) => Term::bool(true),
            // To reach this limit would be to complete the trace.
            (Status::Timed { exact: true }, Some(it)) if it.is_lower && is_last(&self.phases, at) => {
                self.phases[at].holds.term & it.clock.lt(it.limit)
            }
            (Status::Timed { .. }, Some(it)) => self.phases[at].holds.term & it.clock.le(it.limit),
            _ => self.phases[at].holds.term,
        };
        vec![Term::all((0..state.len()).map(each)).into()]
    }
}

/// Such as `in1+timing2`; `~` marks a bound that cannot be met exactly.
fn name(state: &[Status]) -> String {
    let parts = state.iter().enumerate().skip(1).filter_map(|(at, status)| match status {
        Status::Off => None,
        Status::Ready => Some(format!("in{at}")),
        Status::Timed { exact } => Some(format!("timing{at}{}", if *exact { "" } else { "~" })),
    });
    parts.reduce(|a, b| format!("{a}+{b}")).unwrap_or("idle".into())
}

impl Lowering<'_> {
    pub(super) fn timing_automaton(&mut self, instance: usize, trace: &Trace, own_name: &str) -> Outcome<()> {
        let (owner, phases, span) =
            (self.instances[instance].name, self.phases(trace, Some(instance))?, trace.span);
        let (mut component, mut bounds) = (Component::default(), Vec::new());
        for (at, phase) in phases.iter().enumerate() {
            let bound = self.bound(&phase.measures, instance)?;
            let mut clock = || {
                self.stopwatch(
                    owner,
                    &format!("{own_name}.clock{at}"),
                    &Term::bool(true).into(),
                    &mut component.dynamics,
                )
            };
            bounds.push(bound.map(|(limit, is_lower, is_strict)| Bound {
                clock: clock(),
                limit,
                is_lower,
                is_strict,
            }));
            let checks = phase.holds.checks.clone();
            component
                .dynamics
                .invariants
                .extend((!checks.is_empty()).then(|| Checked { term: Term::bool(true), checks }));
        }
        let holds_next = phases.iter().map(|phase| primed(self.system, phase.holds.term)).collect();
        let matcher = Matcher { phases, bounds, holds_next };
        let mut before_time = vec![Status::Off; matcher.phases.len()];
        before_time[0] = Status::Ready;
        let (mut states, mut starts) = (IndexSet::new(), Vec::new());
        for ((state, _), condition) in
            matcher.successors(&before_time, &mut Answers::default(), &mut |work| self.spend(work, span))?
        {
            let condition = at_the_start(&self.events, condition);
            starts.extend((!condition.is_false()).then(|| (states.insert_full(state).0, condition)));
        }
        if starts.is_empty() {
            return fail(span, "this forbids every run from its start");
        }
        let mut source = 0;
        while let Some(state) = states.get_index(source).cloned() {
            for ((target, resets), condition) in
                matcher.successors(&state, &mut Answers::default(), &mut |work| self.spend(work, span))?
            {
                let updates = resets
                    .iter()
                    .filter_map(|at| matcher.bounds[*at])
                    .map(|bound| reset(bound.clock))
                    .collect();
                let ends = Some((source, states.insert_full(target).0));
                component
                    .transitions
                    .push(Transition { updates, ..edge("step", ends, condition.into(), span) });
            }
            source += 1;
        }
        let phase = self.add_automaton(
            owner,
            own_name,
            states.iter().map(|it| (name(it), matcher.invariants(it))).collect(),
            component,
        );
        self.start(phase, &starts);
        Ok(())
    }

    /// The limit on the length of a phase, whether it is a lower one, and whether it is strict.
    fn bound(&mut self, measures: &[&Expr], instance: usize) -> Outcome<Option<(Term, bool, bool)>> {
        let wrong = |span: Span| {
            fail(
                span,
                "in a class, a phase has at most one bound, which compares `len` with a constant by `<`, `<=`, `>` or `>=`",
            )
        };
        let measure = match measures {
            [] => return Ok(None),
            [only] => only,
            [_, second, ..] => return wrong(second.span),
        };
        let ExprKind::Chain(left, rest) = &*measure.kind else { return wrong(measure.span) };
        let [(operator @ ("<" | "<=" | ">" | ">="), right)] = &rest[..] else { return wrong(measure.span) };
        let (limit, is_lower) = match (&*left.kind, &*right.kind) {
            (ExprKind::Length, _) => (right, operator.starts_with('>')),
            (_, ExprKind::Length) => (left, operator.starts_with('<')),
            _ => return wrong(measure.span),
        };
        let term =
            self.assumed(|this| this.typed(limit, Type::real(), &Scope::over_constants(Some(instance))))?;
        let is_positive =
            Check::new(term.gt(Term::int(0)), limit.span, "a bound on a length must be positive");
        match () {
            () if is_lower && term == Term::int(0) => return Ok(None),
            () if is_positive.condition.is_false() => return Err((*is_positive.fault).clone()),
            () => self
                .system
                .assumptions
                .push(Checked { term: Term::bool(true), checks: essential(vec![is_positive]) }),
        }
        Ok(Some((term, is_lower, operator.len() == 1)))
    }
}
