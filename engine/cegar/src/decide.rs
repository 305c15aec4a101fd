//! Races the searches on every property.
//!
//! No search suits all models: unrolling finds most traces first, k-induction proves what needs no
//! lemmas, and IC3 finds the lemmas. The first answer to a property dismisses its other searches.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use polytick_ir::{Claim, Instance, InstanceError, NO_INITIAL_STATE, Property, Remark, Span, System, Trace};
use polytick_search::Budget;
use polytick_solver::{self as solver, External, Solver};

use crate::ic3::{self, Vocabulary};
use crate::machine::Machine;
use crate::proof::conclude;
use crate::steps::{Steps, is_quantified};
use crate::task::{Question, Stop, Task, explain};
use crate::turns::Turns;
use crate::{Proof, bmc, induction};

/// How long the search for faults goes on once every other property is answered, one by a trace.
const WELL_DEFINED_TIME: Duration = Duration::from_secs(1);

/// Which searches to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// IC3, with k-induction and bounded model checking beside it.
    Cegar,
    /// Bounded model checking alone.
    Bmc {
        /// The most steps, each a transition or a stretch of time; without it, until the budget ends.
        depth: Option<u64>,
    },
}

/// How to decide.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// The searches.
    pub method: Method,
    /// How many of them may run at once.
    pub threads: usize,
    /// When to give up.
    pub budget: &'a Budget,
    /// The solver that confirms proofs, in place of the built-in checker.
    pub external: Option<&'a External>,
}

/// What is known about the states that refute a property, or witness a `reachable` query.
#[derive(Clone, Debug)]
pub enum Answer {
    /// No run of well-defined steps reaches one.
    Never(Proof),
    /// This run, which the interpreter has replayed, ends in one.
    Reached(Box<Trace>),
    /// No run of this many steps or fewer does. It is less than the depth that was asked for if the
    /// search had to end early.
    NoneWithin(u64),
    /// Undecided, and why.
    Open(Remark),
}

/// The result of [`decide`].
#[derive(Clone, Debug)]
pub struct Decision {
    /// For each property of the system.
    pub answers: Vec<Answer>,
    /// What lemmas are written over. Its last variables may be flags that the encoding adds.
    pub instance: Instance,
    /// How many questions the searches put to the solver.
    pub queries: u64,
}

#[derive(Clone, Copy, Debug)]
enum Search {
    /// The goal is `false` as it stands.
    Trivial,
    Bmc(Option<u64>),
    Induction,
    Ic3(Vocabulary),
}

impl Search {
    /// The searches for a machine, each with its share of the time.
    fn all(method: Method, machine: &Machine) -> Vec<(Search, u32)> {
        match method {
            _ if machine.goal.is_false() => vec![(Search::Trivial, 1)],
            Method::Bmc { depth } => vec![(Search::Bmc(depth), 1)],
            Method::Cegar => vec![
                (Search::Bmc(None), 3),
                (Search::Ic3(Vocabulary::None), 6),
                (Search::Ic3(Vocabulary::Nearby), 6),
                (Search::Ic3(Vocabulary::All), 1),
                (Search::Induction, 1),
            ],
        }
    }

    fn run(self, task: &Task) -> Result<Answer, Stop> {
        match self {
            Search::Trivial => conclude(task, Vec::new(), 0),
            Search::Bmc(depth) => bmc::search(task, depth),
            Search::Induction => induction::search(task),
            Search::Ic3(vocabulary) => ic3::search(task, vocabulary),
        }
    }
}

/// Decides the properties of a system. `listener` hears of each trace as it is found. An error is
/// one in the model, or ends the run before any search.
pub fn decide(
    system: &System,
    job: &Job,
    listener: &mut dyn FnMut(usize, &Trace),
) -> Result<Decision, InstanceError> {
    let steps = Steps::of(Instance::new(system, 1, &|| job.budget.check().is_ok())?)?;
    let steps =
        if system.lockstep.is_some() && job.method == Method::Cegar { steps.by_phases() } else { steps };
    require_start(&steps, job.budget)?;
    let pose = |(property, scalar)| Some(Question::new(property, Machine::new(&steps, scalar)?));
    let questions: Vec<_> = system.properties.iter().zip(&steps.instance.properties).map(pose).collect();
    if questions
        .iter()
        .flatten()
        .any(|Question { machine, .. }| is_quantified([machine.initial, machine.onward()]))
    {
        return Err(InstanceError::unsupported(
            Span::default(),
            "a quantifier has too many values to unroll",
        ));
    }
    let (turns, queries, started) = (Turns::new(job.threads), AtomicU64::new(0), Instant::now());
    let mut answers: Vec<Option<Answer>> = vec![None; questions.len()];
    let posed = || questions.iter().enumerate().filter_map(|(at, question)| Some((at, question.as_ref()?)));
    std::thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        let searches = posed().flat_map(|(at, question)| {
            Search::all(job.method, &question.machine).into_iter().map(move |search| (at, question, search))
        });
        for (number, (at, question, (search, share))) in searches.enumerate() {
            let (sender, steps, turns, queries) = (sender.clone(), &steps, &turns, &queries);
            scope.spawn(move || {
                let task = Task { system, steps, job, question, queries, turn: turns.join(number, share) };
                match search.run(&task) {
                    Ok(answer) => {
                        sender.send((at, answer)).ok();
                        question.is_closed.store(true, Relaxed);
                    }
                    Err(Stop::Stuck(why)) => question.give_up(why),
                    Err(Stop::Dismissed) => {}
                }
            });
        }
        drop(sender);
        let mut patience = Duration::MAX;
        loop {
            match receiver.recv_timeout(patience) {
                Ok((at, answer)) if answers[at].is_none() => {
                    if let Answer::Reached(trace) = &answer {
                        listener(at, trace);
                    }
                    answers[at] = Some(answer);
                }
                Ok(_) => {}
                Err(RecvTimeoutError::Timeout) => {
                    posed().for_each(|(_, open)| open.is_closed.store(true, Relaxed))
                }
                Err(RecvTimeoutError::Disconnected) => break,
            }
            let is_about_faults = |question: &Question| matches!(question.property.claim, Claim::WellDefined);
            if posed().all(|(at, question)| answers[at].is_some() || is_about_faults(question))
                && answers.iter().any(|answer| matches!(answer, Some(Answer::Reached(_))))
            {
                patience = started.elapsed() + WELL_DEFINED_TIME;
            }
        }
    });
    let each = answers.into_iter().zip(&questions).zip(&system.properties);
    let answers = each
        .map(|((answer, question), property)| {
            answer.unwrap_or_else(|| undecided(property, question.as_ref(), job))
        })
        .collect();
    Ok(Decision { answers, instance: steps.instance, queries: queries.into_inner() })
}

/// It is an error if an initial condition can have no value, or if nothing is initial.
fn require_start(steps: &Steps, budget: &Budget) -> Result<(), InstanceError> {
    let (mut solver, initial) = (Solver::new(budget), &steps.instance.initial);
    solver.assert(steps.start());
    for check in &initial.checks {
        match solver.check(&[!check.condition]) {
            solver::Answer::Unsat => {}
            solver::Answer::Sat => return Err(InstanceError::Invalid(Remark::clone(&check.fault))),
            solver::Answer::Unknown(doubt) => {
                return Err(InstanceError::unsupported(check.fault.span, explain(doubt)));
            }
        }
    }
    match solver.check(&[initial.term, steps.time.clauses.admissible]) {
        solver::Answer::Unsat => Err(InstanceError::Invalid(Remark::new(Span::default(), NO_INITIAL_STATE))),
        _ => Ok(()),
    }
}

fn undecided(property: &Property, question: Option<&Question>, job: &Job) -> Answer {
    let open = |why: String| Answer::Open(Remark::new(property.span, why));
    let Some(question) = question else {
        return open("a solver does not decide locks; the explicit engine looks for them".into());
    };
    let exhausted = job.budget.check().err().map(|exhausted| exhausted.to_string());
    let why = question.obstacle.get().cloned().or(exhausted);
    let why = why.unwrap_or_else(|| "the search stopped once all other properties were answered".into());
    match question.cleared.load(Relaxed).checked_sub(1) {
        None => open(why),
        Some(steps) if job.method != Method::Cegar && question.obstacle.get().is_none() => {
            Answer::NoneWithin(steps)
        }
        Some(steps) => open(format!("{why}; nothing found in runs of up to {steps} steps")),
    }
}
