//! The rule for a sampled time step.

use ahash::AHashMap;
use polytick_ir::{
    Check, Checked, Dynamics, InstanceError, Leaves, Motion, Rewriter, Stages, Term, Type, VarId,
};

use super::{Builder, Events, Purpose, Rule};
use crate::StepSize;
use polytick_ir::throughout;

/// The most values of a rule's choices whose guards a maximal step follows through time.
const MAX_WATCHED_WAYS: usize = 64;

pub(super) struct Timing {
    pub(super) tick: Rule,
    pub(super) movement: Rule,
    pub(super) curves: Vec<(VarId, Term)>,
    pub(super) events: Option<Events>,
}

impl Builder<'_> {
    pub(super) fn time_rules(&mut self, step: &StepSize, discrete: &[Rule]) -> Result<Timing, InstanceError> {
        let instance = self.instance;
        let motion = Motion::of(instance)?;
        let open_duration = self.fresh_local(Type::real());
        let duration = match step {
            StepSize::Fixed(duration) => duration.clone().into(),
            StepSize::Max => Term::from(open_duration),
        };

        let (mut rates, mut choices, mut constrained) = (Vec::new(), Vec::new(), Vec::new());
        for free in &motion.free {
            let rate = instance.variable(free.variable).term.rate();
            match free.range {
                Some((low, high)) => {
                    let (pick, choice) = self.choice(2);
                    rates.push((rate, Term::ite(pick.equals(Term::int(0)), low, high)));
                    choices.extend(choice);
                }
                None => constrained.push(rate),
            }
        }
        let (sampled_rates, more_choices) = self.sample_all(constrained, motion.allowed, 1);
        choices.extend(more_choices);
        let rates: AHashMap<_, _> = rates.into_iter().chain(sampled_rates).collect();
        let mut with_rates = Rewriter::new(Leaves::RATE, |term| rates.get(&term).copied());
        let allowed = with_rates.apply(motion.allowed);
        let mut later = |term, elapsed| with_rates.apply(motion.after(term, elapsed));

        let all = |kind: &dyn Fn(&Dynamics) -> Vec<Checked>| {
            let clauses = instance.clauses(kind);
            (
                Term::all(clauses.iter().map(Checked::defined)),
                Term::all(clauses.iter().map(|clause| clause.term)),
            )
        };
        let negated = |clause: &Checked| Checked { term: !clause.term, checks: clause.checks.clone() };
        let (from_defined, from) = all(&|dynamics| dynamics.tick_from.clone());
        let (invariant_defined, invariant) = all(&|dynamics| dynamics.invariants.clone());
        let (calm_defined, calm) = all(&|dynamics| dynamics.urgency.iter().map(negated).collect());
        let (to_defined, to) = all(&|dynamics| dynamics.tick_to.clone());
        let elapsed = Term::elapsed();
        let invariant_holds = later(invariant_defined.implies(invariant), elapsed);
        let stays_calm = later(calm_defined.implies(calm), elapsed);
        let instant = self.fresh_local(Type::number(false, Some(Term::int(0)), Some(duration)));

        let mut stages = Stages::default();
        stages.check(from_defined.substitute(elapsed, duration));
        stages.require(from.substitute(elapsed, duration));
        stages.check(Check::all(&motion.checks));
        stages.require(allowed & throughout(invariant_holds, instant));
        stages.require(Term::all(
            stays_calm.conjuncts().map(|calm| throughout(calm | elapsed.ge(duration), instant)),
        ));
        stages.check(
            throughout(later(invariant_defined & calm_defined, elapsed), instant)
                & later(to_defined, duration),
        );
        stages.require(later(to, duration));

        let curves =
            motion.curves.keys().map(|id| (*id, later(instance.variable(*id).term, elapsed))).collect();
        let moved = motion.curves.keys().map(|id| (*id, later(instance.variable(*id).term, duration)));
        let mut updates: Vec<_> = moved.filter(|(id, value)| value.as_var() != Some(*id)).collect();
        let changes = updates.iter().filter(|(id, _)| Some(*id) != instance.now);
        let changes = Term::any(changes.map(|(id, value)| !value.equals(instance.variable(*id).term)));
        updates.extend(self.has_dwelt.and_then(Term::as_var).map(|id| (id, Term::bool(true))));

        let events = (*step == StepSize::Max).then(|| {
            let guards = discrete.iter().flat_map(guard_of_each_way);
            let tick_conditions =
                instance.clauses(|dynamics| [&dynamics.tick_from[..], &dynamics.tick_to].concat());
            let conditions = guards.chain(tick_conditions.iter().map(|clause| clause.term));
            let dwelt = |condition: Term| {
                self.has_dwelt.map_or(condition, |flag| condition.substitute(flag, Term::bool(true)))
            };
            let along = |condition: Term| match condition.mentions(Leaves::ELAPSED) {
                true => condition,
                false => later(dwelt(condition), elapsed),
            };
            let conditions = conditions.map(along);
            let conditions = conditions.filter(|condition| condition.mentions(Leaves::ELAPSED)).collect();
            Events { duration: open_duration, conditions, may_continue: invariant_holds & stays_calm }
        });
        let chosen_rates = motion.free.iter().filter_map(|free| {
            let variable = instance.variable(free.variable);
            Some((variable.place.clone()?, rates[&variable.term.rate()]))
        });
        let movement =
            Rule { choices: choices.clone(), ..Rule::watching(Purpose::Movement, stages.passed & changes) };
        let tick = Rule {
            choices,
            updates,
            fault: Term::any(stages.faults),
            ..Rule::watching(Purpose::Tick { rates: chosen_rates.collect() }, stages.passed)
        };
        Ok(Timing { tick, movement, curves, events })
    }
}

/// The guard of a rule for each value of its choices, or for a spread of them if they are many.
fn guard_of_each_way(rule: &Rule) -> impl Iterator<Item = Term> {
    (0..rule.ways()).step_by(rule.ways().div_ceil(MAX_WATCHED_WAYS).max(1)).map(|way| {
        let picks = rule.choices.iter().zip(rule.choose(way));
        picks.fold(rule.guard | rule.fault, |guard, (choice, pick)| {
            guard.substitute(choice.local.into(), Term::int(pick as i64))
        })
    })
}
