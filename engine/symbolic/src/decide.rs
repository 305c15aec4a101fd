//! Decides safety properties by three searches that take turns.
//!
//! Hulls prove most true properties at once. A counterexample of theirs is followed exactly, and if
//! it is spurious the discrete states at which it was merged become exact. An exact forward search
//! finds every real counterexample, and an exact backward one ends on every bounded initialised
//! rectangular automaton. No model suits all three, and each is far ahead on some.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use ahash::AHashSet;
use polytick_ir::{Claim, Instance, Remark, Span, Term, Trace};
use polytick_polyhedra::Union;
use polytick_search::Crew;

use crate::search::{Effort, Fence, Precision, Search, Sorting};
use crate::slots::Discrete;
use crate::vacuity::vacuity;
use crate::watch::{Board, Homecoming, Lookout, lock};
use crate::{Direction, Failure, Region, Space};

/// A turn lasts this long, plus a twentieth of the time so far.
const SHORTEST_TURN: Duration = Duration::from_micros(500);

/// Hulls run alone for this long, which is all that a small model needs.
const HEAD_START: Duration = Duration::from_millis(3);

/// The shares of time of the hull, exact forward and backward searches: until hulls have had a
/// spurious counterexample, and after.
const SHARES: [[u32; 3]; 2] = [[5, 2, 2], [1, 3, 2]];

/// Roughly what it costs to list one discrete state from which to search backward.
const TIME_PER_SEED: Duration = Duration::from_micros(20);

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
    /// Whether a set of the forward searches stood for all its permutations.
    pub used_symmetry: bool,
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
    hulls_are_unsupported: bool,
    hulls_have_finished: bool,
    sorting: Option<&'a Sorting>,
    /// Sorted sets make no fence, so under symmetry the backward turns start with a plain pass of hulls.
    surveyor: Option<Forward<'a>>,
    /// What the first complete pass of hulls found, and the fence around that.
    envelope: Option<(Region, Arc<Fence>)>,
    /// One for each property, in the order of their turns.
    backward: VecDeque<(usize, Search<'a>)>,
    not_backward: Vec<usize>,
    /// The most discrete states that were too few to start a backward search.
    seeds_refused: usize,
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
        hulls_are_unsupported: false,
        hulls_have_finished: false,
        sorting: space.sorting.as_ref().filter(|_| !job.certify),
        surveyor: None,
        envelope: None,
        backward: VecDeque::new(),
        seeds_refused: 0,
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
        used_symmetry: portfolio.sorting.is_some(),
        warnings: portfolio.warnings,
    })
}

impl<'a> Portfolio<'a> {
    /// Gives the reason why any property is still open.
    fn take_turns(&mut self, listener: &mut dyn FnMut(usize, &Trace)) -> Result<Remark, Failure> {
        let (board, started) = (self.board, Instant::now());
        let (mut told, mut give_up_at) = (AHashSet::new(), None);
        // The time that each search has had, divided by its share.
        let mut charged = [Duration::ZERO, HEAD_START / SHARES[0][0], HEAD_START / SHARES[0][0]];
        loop {
            let kind = (0..charged.len()).min_by_key(|kind| charged[*kind]).unwrap_or(0);
            let (now, turn) = (Instant::now(), SHORTEST_TURN + started.elapsed() / 20);
            let outcome = match kind {
                0 => self.hull_turn(now + turn),
                1 => self.exact_turn(now + turn),
                _ => self.backward_turn(
                    now + turn,
                    (started.elapsed().as_micros() / 4 / TIME_PER_SEED.as_micros()) as usize,
                ),
            };
            charged[kind] +=
                now.elapsed().max(turn) / SHARES[usize::from(!self.exact_states.is_empty())][kind];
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
            let is_overdue =
                only_faults && now >= *give_up_at.get_or_insert(now + started.elapsed() + WELL_DEFINED_TIME);
            if open.is_empty() || is_overdue {
                return Ok(Remark::new(
                    Span::default(),
                    "the search stopped once all other properties were answered",
                ));
            }
        }
    }

    fn forward(&self, precision: Precision, sorting: Option<&'a Sorting>) -> Forward<'a> {
        let Board { space, initial, .. } = self.board;
        Forward {
            search: Search::new(space, Direction::Forward, precision, initial.iter().cloned(), self.job.crew)
                .sorted(sorting),
            lookout: Lookout::new(self.board),
        }
    }

    fn hull_turn(&mut self, until: Instant) -> Result<(), Failure> {
        if self.hulls_are_unsupported {
            return Ok(());
        }
        let mut forward = self
            .hulls
            .take()
            .unwrap_or_else(|| self.forward(Precision::HullsBut(self.exact_states.clone()), self.sorting));
        let outcome = self.forward_turn(&mut forward, until);
        self.exact_states.extend(lock(&forward.lookout.spurious).1.drain());
        // Hulls may stray into what no run reaches, so only an exact search may give up on a model.
        self.hulls_are_unsupported = matches!(outcome, Err(Failure::Unsupported(_)));
        if self.hulls_are_unsupported {
            return Ok(());
        }
        // The first pass runs to its end even if it proves nothing: it bounds the backward searches,
        // which would otherwise chase values that no run has, such as negative clocks.
        if outcome?
            && !std::mem::replace(&mut self.hulls_have_finished, true)
            && !self.board.open().is_empty()
        {
            match self.sorting {
                Some(_) => self.surveyor = Some(self.forward(Precision::HullsBut(AHashSet::new()), None)),
                None => self.fence_in(forward.search.region())?,
            }
        }
        self.hulls = (!forward.lookout.hopeful().is_empty() || !self.hulls_have_finished).then_some(forward);
        Ok(())
    }

    /// Starts the backward searches again, within a region that holds all that is reachable.
    fn fence_in(&mut self, region: Region) -> Result<(), Failure> {
        let around = |sets: &Union| sets.pieces().iter().cloned().reduce(|a, b| a.constraint_hull(&b));
        let fence = self.board.space.guarded(|| {
            Ok(region
                .parts()
                .filter_map(|(discrete, sets)| Some((discrete.clone(), around(sets)?)))
                .collect())
        })?;
        self.envelope = Some((region, Arc::new(fence)));
        self.backward.clear();
        Ok(())
    }

    fn exact_turn(&mut self, until: Instant) -> Result<(), Failure> {
        let mut forward = self.exact.take().unwrap_or_else(|| self.forward(Precision::Exact, self.sorting));
        let outcome = self.forward_turn(&mut forward, until);
        self.exact = Some(forward);
        outcome.map(drop)
    }

    /// Says whether the search is complete.
    fn forward_turn(
        &mut self,
        Forward { search, lookout }: &mut Forward,
        until: Instant,
    ) -> Result<bool, Failure> {
        let (space, open) = (self.board.space, self.board.open().len());
        let is_complete = search.run(lookout, self.job.crew, Some(until))?;
        if is_complete {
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
        Ok(is_complete)
    }

    /// `seeds` is how many discrete states may be tried to start a search.
    fn backward_turn(&mut self, until: Instant, seeds: usize) -> Result<(), Failure> {
        if let Some(mut surveyor) = self.surveyor.take() {
            match self.forward_turn(&mut surveyor, until) {
                Ok(true) => self.fence_in(surveyor.search.region())?,
                Ok(false) => self.surveyor = Some(surveyor),
                Err(Failure::Unsupported(_)) => {}
                Err(failure) => return Err(failure),
            }
            return Ok(());
        }
        let (board, space) = (self.board, self.board.space);
        let mut eligible = board.open();
        eligible.retain(|goal| !self.not_backward.contains(goal) && Some(*goal) != board.well_defined());
        self.backward.retain(|(goal, _)| eligible.contains(goal));
        let unstarted = eligible.into_iter().find(|goal| self.backward.iter().all(|(own, _)| own != goal));
        if let Some(goal) = unstarted.filter(|_| seeds > 2 * self.seeds_refused) {
            match space.guarded(|| space.about_to_answer(goal, seeds)) {
                Ok(sets) => self.backward.push_front((
                    goal,
                    Search::new(space, Direction::Backward, Precision::Exact, sets, self.job.crew)
                        .within(self.envelope.as_ref().map(|(_, fence)| fence.clone())),
                )),
                Err(Failure::Unsupported(_)) => self.seeds_refused = seeds,
                Err(failure) => return Err(failure),
            }
        }
        let Some((goal, mut search)) = self.backward.pop_front() else { return Ok(()) };
        match search.run(&Homecoming { board, goal }, self.job.crew, Some(until)) {
            Ok(true) => {
                let inside = || Term::all(self.envelope.iter().map(|(region, _)| space.condition(region)));
                let invariant =
                    self.job.certify.then(|| space.invariant(inside() & !space.condition(&search.region())));
                board.settle(goal, Answer::Never(invariant));
            }
            Ok(false) => {}
            Err(Failure::Unsupported(_)) => self.not_backward.push(goal),
            Err(failure) => return Err(failure),
        }
        self.effort = (!board.is_open(goal)).then(|| search.effort()).or(self.effort);
        self.backward.push_back((goal, search));
        Ok(())
    }
}

impl Space<'_> {
    fn invariant(&self, condition: Term) -> Arc<Invariant> {
        Arc::new(Invariant { instance: self.instance.clone(), condition })
    }
}
