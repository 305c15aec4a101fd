//! The transition that is the passing of time, as flows and tick conditions.
//!
//! It takes one rational that cannot be negative, and moves rational observers along polynomials in
//! it. Any other transition stays a discrete step, so nothing here changes which states there are.

use polytick_ir::{
    Binder, Checked, Dynamics, Flow, Kind, Law, Leaves, Ranges, Relation, Remark, Rewriter, Term, Type,
    descend, in_powers_of,
};

use super::Lowering;
use super::quantify::{normal, replace};
use super::steps::{Change, Effect};
use crate::cafe::spec::OpId;

/// The duration of an effect, if its changes are motions and one of them accumulates it.
fn duration(effect: &Effect) -> Option<Term> {
    let [parameter] = effect.parameters[..] else { return None };
    let duration = Term::from(parameter);
    let powers = |change: &Change| {
        in_powers_of(duration, change.value.term).filter(|_| change.place.ty() == Type::real())
    };
    let moves = effect.changes.iter().map(powers).collect::<Option<Vec<_>>>()?;
    let accumulates = moves
        .iter()
        .zip(&effect.changes)
        .any(|(powers, change)| powers.len() > 1 && powers[0] == change.place);
    let is_defined_apart = effect.changes.iter().all(|change| !change.value.defined().contains(duration));
    (parameter.ty == Type::real() && effect.inputs.is_empty() && accumulates && is_defined_apart)
        .then_some(duration)
}

fn runs_forward(effect: &Effect, duration: Term) -> bool {
    let mut facts = super::facts::Facts::default();
    facts.assume(effect.guard.term);
    facts.decide(duration.ge(Term::int(0))) == Some(true)
}

/// The position of the effect that lets time pass.
pub(super) fn find_tick(effects: &[Effect]) -> Option<usize> {
    effects.iter().position(|effect| duration(effect).is_some_and(|duration| runs_forward(effect, duration)))
}

impl Lowering<'_> {
    /// The observer that starts at 0, and that nothing changes but the passing of time.
    pub(super) fn find_clock(&self, effects: &[Effect], tick: usize) -> Option<OpId> {
        let elapsed = duration(&effects[tick])?;
        let is_clock = |change: &&Change| {
            let writers = effects
                .iter()
                .flat_map(|effect| &effect.changes)
                .filter(|other| other.observer == change.observer);
            let first = change.place.as_var().and_then(|id| self.system.variable(id).initial.clone());
            change.value == (change.place + elapsed).into()
                && writers.count() == 1
                && first == Some(Term::int(0).into())
        };
        effects[tick].changes.iter().find(is_clock).map(|change| change.observer)
    }

    pub(super) fn warn_of_reversed_time(&mut self, effects: &[Effect]) {
        let reversed = (0..effects.len()).filter(|at| self.find_clock(effects, *at).is_some());
        let ops: Vec<_> = reversed.map(|at| effects[at].op).collect();
        self.warnings.extend(ops.into_iter().map(|op| {
            let name = &self.module.operator(op).name;
            let message = format!("`{name}` may take a negative number, so it is a discrete step; if it is the passing of time, its condition must say `0 <= T`");
            Remark::new(self.module.declaration(op), message)
        }));
    }

    /// Also gives the step of length 0, where that is allowed and may change something.
    pub(super) fn dynamics(&self, tick: &Effect) -> (Dynamics, Option<Effect>) {
        let (elapsed, span) = (Term::elapsed(), self.module.declaration(tick.op));
        let lasting = |length: Term| move |term: Term| replace(term, tick.parameters[0], length);
        let changes = tick
            .changes
            .iter()
            .map(|change| Change { value: change.value.map(lasting(elapsed)), ..change.clone() });
        let changes: Vec<_> = changes.collect();
        let flow = |change: &Change| {
            let law = match steady_rate(change, &changes) {
                Some(rate) => {
                    let rate = Checked { term: rate, checks: change.value.checks.clone() };
                    Law::Rate { place: change.place, low: rate.clone(), high: rate }
                }
                None => Law::Evolution { place: change.place, value: change.value.clone() },
            };
            Flow { binders: change.indices.clone(), law, span }
        };
        let flows = changes.iter().filter(|change| change.place != Term::now()).map(flow).collect();

        let mut positive = super::facts::Facts::default();
        positive.assume(elapsed.gt(Term::int(0)));
        let mut settled = Rewriter::new(Leaves::ELAPSED, |part| {
            matches!(part.kind(), Kind::Compare(..)).then(|| positive.settle(part))
        });
        let guard = tick.guard.map(lasting(elapsed)).map(|term| settled.apply(term));
        let (timed, untimed): (Vec<_>, Vec<_>) =
            guard.term.conjuncts().partition(|part| part.mentions(Leaves::ELAPSED));
        let (timed, untimed) = (Term::all(timed), Term::all(untimed));
        let at_end = at_the_end(timed, &changes).filter(|_| !guard.defined().mentions(Leaves::ELAPSED));
        let from =
            Checked { term: if at_end.is_some() { untimed } else { timed & untimed }, checks: guard.checks };
        let tick_to =
            at_end.filter(|condition| !condition.is_true()).map(Checked::from).into_iter().collect();
        (
            Dynamics { flows, tick_from: vec![from], tick_to, ..Dynamics::default() },
            instant(tick, lasting(Term::int(0))),
        )
    }
}

fn instant(tick: &Effect, at_once: impl Fn(Term) -> Term + Copy) -> Option<Effect> {
    let changes =
        tick.changes.iter().map(|change| Change { value: change.value.map(at_once), ..change.clone() });
    let changes: Vec<_> = changes.filter(|change| change.value.term != change.place).collect();
    let differs = |change: &Change| {
        change
            .indices
            .iter()
            .rfold(differs(change.value.term, change.place), |body, index| Term::exists(*index, body))
    };
    let mut guard = tick.guard.map(at_once);
    // Its faults count only where it has an effect, and a longer step meets them too.
    let matters = Term::any(changes.iter().map(differs));
    guard.checks =
        guard.checks.iter().map(|check| check.map(|condition| matters.implies(condition))).collect();
    guard.term = guard.term & matters;
    (!guard.term.is_false()).then(|| Effect {
        op: tick.op,
        parameters: Vec::new(),
        arguments: vec![Term::int(0)],
        inputs: Vec::new(),
        guard,
        changes,
    })
}

fn differs(value: Term, place: Term) -> Term {
    match value.kind() {
        Kind::Ite(condition, a, b) => {
            descend(|| Term::ite(*condition, differs(*a, place), differs(*b, place)))
        }
        _ => !value.equals(place),
    }
}

fn moves(term: Term, changes: &[Change]) -> bool {
    let read = Term::variables([term]);
    term.mentions(Leaves::NOW)
        || changes.iter().any(|change| change.place.root().is_some_and(|id| read.contains(&id)))
}

/// The rate of a place that moves evenly.
fn steady_rate(change: &Change, all: &[Change]) -> Option<Term> {
    match in_powers_of(Term::elapsed(), change.value.term)?[..] {
        [start, rate] if start == change.place && !moves(rate, all) => Some(rate),
        _ => None,
    }
}

/// The condition in terms of the state after the step alone. Only one that every shorter step also
/// satisfies may be put so, since the states inside a step are then states of the specification.
fn at_the_end(condition: Term, changes: &[Change]) -> Option<Term> {
    let rates =
        changes.iter().map(|change| steady_rate(change, changes).filter(|_| change.indices.len() <= 1));
    let rates = rates.collect::<Option<Vec<_>>>().or(condition.is_true().then(Vec::new))?;
    let earlier = |place: Term| {
        changes.iter().zip(&rates).find_map(|(change, rate)| match (place.kind(), &change.indices[..]) {
            (_, []) if place == change.place => Some(place - *rate * Term::elapsed()),
            (Kind::Select(whole, at), [index])
                if whole.select((*index).into()) == change.place && !moves(*at, changes) =>
            {
                Some(place - replace(*rate, *index, *at) * Term::elapsed())
            }
            _ => moves(place, changes).then(Term::elapsed).filter(|_| {
                place == change.place || place.as_var().is_some() && place.as_var() == change.place.root()
            }),
        })
    };
    let mut is_whole = true;
    let ended = Rewriter::new(Leaves::VAR.and(Leaves::NOW), |place| {
        let value = earlier(place);
        is_whole &= value != Some(Term::elapsed());
        value.filter(|_| is_whole)
    })
    .apply(condition);
    (is_whole && !ended.mentions(Leaves::ELAPSED) && allows_shorter(normal(condition, true))).then_some(ended)
}

fn allows_shorter(condition: Term) -> bool {
    descend(|| match condition.kind() {
        _ if !condition.mentions(Leaves::ELAPSED) => true,
        Kind::And(parts) | Kind::Or(parts) => parts.iter().all(|part| allows_shorter(*part)),
        Kind::Bind(Binder::Forall | Binder::Exists, local, body) => {
            !Term::exists(*local, Term::bool(true)).mentions(Leaves::ELAPSED) && allows_shorter(*body)
        }
        Kind::Ite(test, a, b) => !test.mentions(Leaves::ELAPSED) && allows_shorter(*a) && allows_shorter(*b),
        Kind::Compare(Relation::AtMost | Relation::Below, polynomial) => {
            let rises = |slope: Term| Ranges::default().of(slope).low.is_some_and(|low| !low.is_negative());
            matches!(in_powers_of(Term::elapsed(), *polynomial).as_deref(), Some([_, slope]) if rises(*slope))
        }
        _ => false,
    })
}
