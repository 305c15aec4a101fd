//! Decides safety properties by three searches that take turns.
//!
//! Hulls prove most true properties at once. A counterexample of theirs is followed exactly, and if
//! it is spurious the discrete states at which it was merged become exact. Once that has happened,
//! an exact forward search joins in, which finds every real counterexample, and an exact backward
//! one, which ends on every bounded initialised rectangular automaton.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use ahash::AHashSet;
use polytick_ir::{Claim, Instance, Remark, Span, Term, Trace};
use polytick_polyhedra::{Constraint, Polyhedron};
use polytick_search::Crew;

use crate::follow::{Followed, Path};
use crate::jumps::Branch;
use crate::linear::Lineariser;
use crate::search::{Effort, Observer, Precision, Search, Trail};
use crate::slots::Discrete;
use crate::{Direction, Failure, Space};

/// The first turn of a search; each round's turns are half as long again.
const FIRST_TURN: Duration = Duration::from_millis(2);

/// Until hulls have failed once, the other searches wait this long, and then get short turns.
const HEAD_START: Duration = Duration::from_millis(300);

/// How long the search for faults goes on once every other property is answered by a trace.
const WELL_DEFINED_TIME: Duration = Duration::from_secs(1);

/// How to decide.
pub struct Job<'a> {
    /// The threads.
    pub crew: &'a Crew,
    /// Whether to search to the end for `well_defined` alone, once all else is answered.
    pub insist_on_well_defined: bool,
    /// Whether to keep the [`Invariant`] of each proof.
    pub certify: bool,
}

/// A set of states that holds the initial ones, that no step leaves, and that has no state which
/// answers the property. It speaks of the states between steps.
#[derive(Clone, Debug)]
pub struct Invariant {
    /// What the condition is written over.
    pub instance: Instance,
    /// The set.
    pub condition: Term,
}

/// What is known about the states that refute a property, or witness a `reachable` query.
#[derive(Clone, Debug)]
pub enum Answer {
    /// No run of well-defined steps reaches one.
    Never(Option<Arc<Invariant>>),
    /// This run, which the interpreter has replayed, ends in one.
    Reached(Box<Trace>),
    /// Undecided, and why.
    Open(Remark),
}

/// The result of [`decide`].
#[derive(Clone, Debug)]
pub struct Decision {
    /// For each property of the system.
    pub answers: Vec<Answer>,
    /// The vacuity that a complete search established.
    pub warnings: Vec<Remark>,
    /// The work of the search that decided last, or else of the exact forward one.
    pub effort: Effort,
}

/// What all the searches know.
struct Board<'a> {
    space: &'a Space<'a>,
    initial: Vec<(Discrete, Polyhedron)>,
    answers: Mutex<Vec<Option<Answer>>>,
}

/// Looks for states that answer the open properties.
struct Lookout<'a> {
    board: &'a Board<'a>,
    /// The properties that this search can no longer prove, and where it would have to be exact.
    spurious: Mutex<(Vec<bool>, AHashSet<Discrete>)>,
}

/// Looks for initial states among those that lead to an answer to one property.
struct Homecoming<'a> {
    board: &'a Board<'a>,
    goal: usize,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether a set has a point in one of the cases.
pub(crate) fn meets_any(set: &Polyhedron, cases: &[Vec<Constraint>]) -> bool {
    match cases {
        [] => false,
        [only] => only.is_empty() || set.meets(only),
        _ => {
            let mut examiner = set.examiner();
            cases.iter().any(|case| {
                case.iter().all(|constraint| examiner.judge(constraint) != Some(false)) && set.meets(case)
            })
        }
    }
}

impl Board<'_> {
    fn is_open(&self, goal: usize) -> bool {
        lock(&self.answers)[goal].is_none()
    }

    fn open(&self) -> Vec<usize> {
        lock(&self.answers)
            .iter()
            .enumerate()
            .filter(|(_, answer)| answer.is_none())
            .map(|(goal, _)| goal)
            .collect()
    }

    fn settle(&self, goal: usize, answer: Answer) {
        lock(&self.answers)[goal].get_or_insert(answer);
    }

    fn well_defined(&self) -> Option<usize> {
        self.space.system.properties.iter().position(|property| matches!(property.claim, Claim::WellDefined))
    }
}

impl<'a> Lookout<'a> {
    fn new(board: &'a Board<'a>) -> Lookout<'a> {
        Lookout {
            board,
            spurious: Mutex::new((vec![false; board.space.system.properties.len()], AHashSet::new())),
        }
    }

    /// The open properties that this search may still prove.
    fn hopeful(&self) -> Vec<usize> {
        let mut open = self.board.open();
        let spurious = lock(&self.spurious);
        open.retain(|goal| !spurious.0[*goal]);
        open
    }

    fn test(&self, trail: &Trail, last: Option<&Arc<Branch>>, goal: usize) -> Result<(), Failure> {
        let mut visits: Vec<_> = trail.back().collect();
        visits.reverse();
        let steps = visits
            .iter()
            .filter_map(|visit| visit.step.as_ref().map(|(branch, _)| branch))
            .chain(last)
            .cloned()
            .collect();
        let Board { space, initial, .. } = self.board;
        let is_exact = visits.iter().all(|visit| !visit.is_merged);
        match space.follow(initial, &Path { start: visits[0].mode.discrete.clone(), steps }, goal)? {
            Followed::Confirmed(trace) => self.board.settle(goal, Answer::Reached(trace)),
            Followed::Rejected(doubt) => self.board.settle(goal, Answer::Open(doubt)),
            Followed::Spurious(_) if is_exact => {
                self.board.settle(
                    goal,
                    Answer::Open(Remark::new(
                        Span::default(),
                        "an exact search found a path that no run follows",
                    )),
                );
            }
            Followed::Spurious(taken) => {
                let mut spurious = lock(&self.spurious);
                spurious.0[goal] = true;
                spurious.1.extend(
                    visits[..=taken.min(visits.len() - 1)]
                        .iter()
                        .filter(|visit| visit.is_merged)
                        .map(|visit| visit.mode.discrete.clone()),
                );
            }
        }
        Ok(())
    }
}

impl Observer for Lookout<'_> {
    fn found(
        &self,
        trail: &Arc<Trail>,
        set: &Polyhedron,
        is_settled: bool,
    ) -> Result<ControlFlow<()>, Failure> {
        let (space, mode) = (self.board.space, &trail.mode);
        let mut flow = ControlFlow::Continue(());
        for (goal, cases) in mode.answers(space)?.iter().enumerate() {
            if !cases.is_empty()
                && self.hopeful().contains(&goal)
                && meets_any(set, cases)
                && (is_settled
                    || space.instance.positive_dwell
                    || space.finishable(mode, set)?.iter().any(|part| meets_any(part, cases)))
            {
                self.test(trail, None, goal)?;
                flow = ControlFlow::Break(());
            }
        }
        Ok(flow)
    }

    fn fault(&self, trail: &Arc<Trail>, step: &Arc<Branch>) -> Result<ControlFlow<()>, Failure> {
        match self.board.well_defined().filter(|goal| self.hopeful().contains(goal)) {
            Some(goal) => self.test(trail, Some(step), goal).map(ControlFlow::Break),
            None => Ok(ControlFlow::Continue(())),
        }
    }
}

impl Observer for Homecoming<'_> {
    fn found(
        &self,
        trail: &Arc<Trail>,
        set: &Polyhedron,
        is_settled: bool,
    ) -> Result<ControlFlow<()>, Failure> {
        let Board { space, initial, .. } = self.board;
        let is_initial = initial
            .iter()
            .any(|(discrete, start)| *discrete == trail.mode.discrete && start.intersection(set).is_some());
        if !is_settled || !is_initial || !self.board.is_open(self.goal) {
            return Ok(ControlFlow::Continue(()));
        }
        let steps =
            trail.back().filter_map(|visit| visit.step.as_ref().map(|(branch, _)| branch.clone())).collect();
        let answer =
            match space.follow(initial, &Path { start: trail.mode.discrete.clone(), steps }, self.goal)? {
                Followed::Confirmed(trace) => Answer::Reached(trace),
                Followed::Rejected(doubt) => Answer::Open(doubt),
                Followed::Spurious(_) => Answer::Open(Remark::new(
                    Span::default(),
                    "a backward search found a path that no run follows",
                )),
            };
        self.board.settle(self.goal, answer);
        Ok(ControlFlow::Break(()))
    }
}

/// A forward search with its lookout.
struct Forward<'a> {
    search: Search<'a>,
    lookout: Lookout<'a>,
}

struct Portfolio<'a> {
    board: &'a Board<'a>,
    job: &'a Job<'a>,
    exact_states: AHashSet<Discrete>,
    hulls: Option<Forward<'a>>,
    exact: Option<Forward<'a>>,
    /// The property that is being traced backward; and those for which that cannot be done.
    backward: Option<(usize, Search<'a>)>,
    not_backward: Vec<usize>,
    warnings: Vec<Remark>,
    effort: Option<Effort>,
}

/// Decides the properties of the space's system. `listener` hears of each trace as it is found.
/// An error is one in the model, or ends the run before any search.
pub fn decide(
    space: &Space,
    job: &Job,
    listener: &mut dyn FnMut(usize, &Trace),
) -> Result<Decision, Failure> {
    let properties = &space.system.properties;
    let initial = space.guarded(|| space.initial_sets())?;
    let known = properties.iter().map(|property| match property.claim {
        Claim::DeadlockFree | Claim::TimelockFree => Some(Answer::Open(Remark::new(
            property.span,
            "regions do not decide locks; the explicit engine looks for them",
        ))),
        Claim::WellDefined if !space.may_fault() && !job.certify => Some(Answer::Never(None)),
        _ => None,
    });
    let board = Board { space, initial, answers: Mutex::new(known.collect()) };
    let mut portfolio = Portfolio {
        board: &board,
        job,
        exact_states: AHashSet::new(),
        hulls: None,
        exact: None,
        backward: None,
        not_backward: Vec::new(),
        warnings: Vec::new(),
        effort: None,
    };
    let reason = portfolio.take_turns(listener).unwrap_or_else(|failure| {
        let depth = portfolio
            .exact
            .iter()
            .chain(&portfolio.hulls)
            .map(|forward| forward.search.effort().depth)
            .next()
            .unwrap_or(0);
        match failure {
            Failure::Exhausted(exhausted) if depth > 0 => Remark::new(
                Span::default(),
                format!("{exhausted}; nothing found in runs of fewer than {depth} transitions"),
            ),
            other => other.into_remark(),
        }
    });
    let latest = portfolio.exact.iter().chain(&portfolio.hulls).map(|forward| forward.search.effort()).next();
    let answers = lock(&board.answers)
        .iter()
        .map(|answer| answer.clone().unwrap_or(Answer::Open(reason.clone())))
        .collect();
    Ok(Decision {
        answers,
        effort: portfolio.effort.or(latest).unwrap_or_default(),
        warnings: portfolio.warnings,
    })
}

impl<'a> Portfolio<'a> {
    /// Gives the reason why any property is still open.
    fn take_turns(&mut self, listener: &mut dyn FnMut(usize, &Trace)) -> Result<Remark, Failure> {
        let (board, started) = (self.board, Instant::now());
        let (mut turn, mut told, mut give_up_at) = (FIRST_TURN, AHashSet::new(), None);
        loop {
            let has_failed = !self.exact_states.is_empty();
            let shares = match (has_failed, started.elapsed() < HEAD_START) {
                (false, true) => [8, 0, 0],
                (false, false) => [8, 1, 0],
                (true, true) => [1, 8, 0],
                (true, false) => [1, 6, 1],
            };
            for (kind, share) in shares.into_iter().enumerate().filter(|(_, share)| *share > 0) {
                let until = Instant::now() + turn * share / 8;
                let outcome = match kind {
                    0 => self.hull_turn(until),
                    1 => self.exact_turn(until),
                    _ => self.backward_turn(until),
                };
                for (goal, answer) in lock(&board.answers).iter().enumerate() {
                    if let Some(Answer::Reached(trace)) = answer
                        && told.insert(goal)
                    {
                        listener(goal, trace);
                    }
                }
                outcome?;
                let open = board.open();
                let only_faults = !told.is_empty()
                    && open.iter().all(|goal| Some(*goal) == board.well_defined())
                    && !self.job.insist_on_well_defined;
                let is_overdue = only_faults
                    && Instant::now()
                        >= *give_up_at.get_or_insert(Instant::now() + started.elapsed() + WELL_DEFINED_TIME);
                if open.is_empty() || is_overdue {
                    return Ok(Remark::new(
                        Span::default(),
                        "the search stopped once all other properties were answered",
                    ));
                }
            }
            turn = (turn + turn / 2).min(Duration::from_secs(1));
        }
    }

    fn forward(&self, precision: Precision) -> Forward<'a> {
        let Board { space, initial, .. } = self.board;
        Forward {
            search: Search::new(space, Direction::Forward, precision, initial.iter().cloned(), self.job.crew),
            lookout: Lookout::new(self.board),
        }
    }

    fn hull_turn(&mut self, until: Instant) -> Result<(), Failure> {
        let mut forward =
            self.hulls.take().unwrap_or_else(|| self.forward(Precision::HullsBut(self.exact_states.clone())));
        let outcome = self.forward_turn(&mut forward, until);
        self.exact_states.extend(lock(&forward.lookout.spurious).1.drain());
        self.hulls = (!forward.lookout.hopeful().is_empty()).then_some(forward);
        match outcome {
            // Hulls may stray into what no run reaches, so only an exact search may give up on a model.
            Err(Failure::Unsupported(_)) => {
                self.hulls = None;
                self.exact_turn(until + FIRST_TURN)
            }
            other => other,
        }
    }

    fn exact_turn(&mut self, until: Instant) -> Result<(), Failure> {
        let mut forward = self.exact.take().unwrap_or_else(|| self.forward(Precision::Exact));
        let outcome = self.forward_turn(&mut forward, until);
        self.exact = Some(forward);
        outcome
    }

    fn forward_turn(
        &mut self,
        Forward { search, lookout }: &mut Forward,
        until: Instant,
    ) -> Result<(), Failure> {
        let (space, open) = (self.board.space, self.board.open().len());
        if search.run(lookout, self.job.crew, Some(until))? {
            let invariant = self.job.certify.then(|| space.invariant(space.condition(&search.region())));
            lookout
                .hopeful()
                .into_iter()
                .for_each(|goal| self.board.settle(goal, Answer::Never(invariant.clone())));
            self.warnings = space.guarded(|| vacuity(space, search))?;
        }
        if self.board.open().len() < open {
            self.effort = Some(search.effort());
        }
        Ok(())
    }

    fn backward_turn(&mut self, until: Instant) -> Result<(), Failure> {
        let (board, space) = (self.board, self.board.space);
        let (goal, search) = match self.backward.take().filter(|(goal, _)| board.is_open(*goal)) {
            Some((goal, search)) => (goal, Ok(search)),
            None => {
                let is_eligible =
                    |goal: &usize| !self.not_backward.contains(goal) && Some(*goal) != board.well_defined();
                let Some(goal) = board.open().into_iter().find(is_eligible) else { return Ok(()) };
                let seeds = space.guarded(|| space.about_to_answer(goal));
                (
                    goal,
                    seeds.map(|seeds| {
                        Search::new(space, Direction::Backward, Precision::Exact, seeds, self.job.crew)
                    }),
                )
            }
        };
        match search.and_then(|mut search| {
            Ok((search.run(&Homecoming { board, goal }, self.job.crew, Some(until))?, search))
        }) {
            Ok((is_complete, search)) => {
                if is_complete {
                    board.settle(
                        goal,
                        Answer::Never(
                            self.job.certify.then(|| space.invariant(!space.condition(&search.region()))),
                        ),
                    );
                }
                self.effort = (!board.is_open(goal)).then(|| search.effort()).or(self.effort);
                self.backward = Some((goal, search));
            }
            Err(Failure::Unsupported(_)) => self.not_backward.push(goal),
            Err(failure) => return Err(failure),
        }
        Ok(())
    }
}

impl Space<'_> {
    fn invariant(&self, condition: Term) -> Arc<Invariant> {
        Arc::new(Invariant { instance: self.instance.clone(), condition })
    }

    /// The states between steps that answer a property, or start a time step inside which one does.
    pub(crate) fn about_to_answer(&self, goal: usize) -> Result<Vec<(Discrete, Polyhedron)>, Failure> {
        let answering = match &self.instance.properties[goal].claim {
            _ if self.instance.positive_dwell => {
                return Err(Failure::unsupported("a backward search does not follow a positive dwell"));
            }
            Claim::Always { condition, .. } => condition.defined() & !condition.term,
            Claim::Reachable(condition) => condition.defined() & condition.term,
            _ => return Err(Failure::unsupported("a backward search needs a condition on states")),
        };
        let mut sets = self.within_invariants(self.solutions(answering)?)?;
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

/// What never happens even in the sets of a complete search, which hold all that is reachable.
fn vacuity(space: &Space, search: &Search) -> Result<Vec<Remark>, Failure> {
    let mut warnings =
        space.system.never_fired(|component, transition| search.has_fired(component, transition), "");
    let premises = space.instance.properties.iter().filter_map(|lemma| match lemma.claim {
        Claim::Always { premise: Some(premise), .. } => Some((lemma, premise)),
        _ => None,
    });
    let mut region = None;
    for (lemma, premise) in premises {
        let mut may_hold = false;
        for (discrete, sets) in region.get_or_insert_with(|| search.region()).parts() {
            let sees_all = !space.instance.positive_dwell
                && space.mode(discrete)?.time.as_ref().is_none_or(|time| time.is_unconditional());
            let cases =
                Lineariser::new(space, discrete).cases(premise, true).unwrap_or_else(|_| vec![Vec::new()]);
            may_hold =
                sets.pieces().iter().any(|set| meets_any(set, &cases)) || !(sees_all || cases.is_empty());
            if may_hold {
                break;
            }
        }
        warnings.extend(
            (!may_hold)
                .then(|| Remark::new(lemma.span, format!("the premise of `{}` never holds", lemma.name))),
        );
    }
    Ok(warnings)
}
