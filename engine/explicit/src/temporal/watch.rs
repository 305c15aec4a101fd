//! A program with rules that read a letter off each state, and its steps on exact numbers.
//!
//! A letter has a bit for each duty, set where it is enabled, and then one for each atom.

use ahash::AHashMap;
use polytick_ir::{
    Evaluator, InstanceError, Kind, Leaves, Local, Num, Refusal, Rewriter, Term, Type, Value, VarId,
    in_powers_of, throughout,
};
use polytick_search::Marks;
use polytick_temporal::{Duty, duties};

use super::saturation::{Limit, limits};
use crate::StepSize;
use crate::exact::Application;
use crate::program::{MoveIf, Program, Purpose, Rule};

pub(super) struct Watched<'a> {
    /// With a [`Purpose::Goal`] for each bit of a letter, in order.
    pub(super) program: Program<'a>,
    pub(super) duties: Vec<Duty>,
    pub(super) limits: Vec<Limit>,
    /// The condition for each bit.
    pub(super) bits: Vec<Term>,
    /// The same as time passes, in the elapsed time and the choices of the tick rule.
    moving: Vec<Term>,
    /// That a bit may change during a time step.
    crosses: Term,
}

impl<'a> Watched<'a> {
    pub(super) fn new(mut program: Program<'a>) -> Result<Watched<'a>, InstanceError> {
        let duties = duties(program.system, &program.instance).map_err(InstanceError::Unsupported)?;
        let atoms =
            Vec::from_iter(program.rules.extract_if(.., |rule| matches!(rule.purpose, Purpose::Goal(_))));
        let enabled = duties.iter().map(|duty| Rule::watching(Purpose::Goal(0), duty.enabled));
        let mut bits = Vec::new();
        for (bit, rule) in enabled.chain(atoms).enumerate() {
            bits.push(rule.guard);
            program.rules.push(Rule { purpose: Purpose::Goal(bit), ..rule });
        }
        let curves: AHashMap<VarId, Term> = program.curves.iter().copied().collect();
        let mut along = Rewriter::new(Leaves::VAR, |term| curves.get(&term.as_var()?).copied());
        let moving: Vec<_> = bits.iter().map(|bit| along.apply(*bit)).collect();
        let duration = match (&program.step, &program.events) {
            (StepSize::Fixed(duration), _) => duration.clone().into(),
            (_, events) => events.as_ref().map_or(Term::int(0), |events| events.duration.into()),
        };
        let crosses = may_change(&moving, duration);
        let tick = program.rules.iter().find(|rule| matches!(rule.purpose, Purpose::Tick { .. }));
        if let Some(choices) = tick.filter(|_| !crosses.is_false()).map(|tick| tick.choices.clone()) {
            program.rules.push(Rule { choices, ..Rule::watching(Purpose::Crossing, crosses) });
        }
        Ok(Watched { limits: limits(&program), program, duties, bits, moving, crosses })
    }

    /// The letter of a state.
    pub(super) fn letter(&self, values: &[Value]) -> Result<Marks, Refusal> {
        truths(&mut Evaluator::new(values, Num::ZERO), &self.bits)
    }

    /// The letters strictly inside a step, without repetitions.
    pub(super) fn inside(&self, step: &mut Application) -> Result<Vec<Marks>, Refusal> {
        let Some(duration) = &step.delay else { return Ok(Vec::new()) };
        if !step.evaluator.holds(self.crosses)? {
            return Ok(Vec::new());
        }
        let pieces = step.evaluator.sweep(|at| truths(at, &self.moving));
        let letters = pieces.take_while(|(piece, _)| piece.starts_before(duration)).map(|(_, letter)| letter);
        let mut letters = letters.collect::<Result<Vec<_>, _>>()?;
        letters.dedup();
        Ok(letters.split_off(1))
    }

    /// The duties that a rule can meet, each with the condition under which it does.
    pub(super) fn met_by(&self, rule: &Rule) -> Vec<(usize, Term)> {
        let Purpose::Fire { moves, .. } = &rule.purpose else { return Vec::new() };
        let duty = |one: &MoveIf| {
            let taken = (one.component, &one.member, one.transition);
            self.duties.iter().position(|duty| (duty.component, &duty.member, duty.transition) == taken)
        };
        moves.iter().filter_map(|one| Some((duty(one)?, one.condition))).collect()
    }
}

fn truths(evaluator: &mut Evaluator, conditions: &[Term]) -> Result<Marks, Refusal> {
    let bit =
        |(bit, condition): (usize, &Term)| evaluator.holds(*condition).map(|holds| holds.then_some(bit));
    conditions.iter().enumerate().map(bit).filter_map(Result::transpose).collect()
}

/// Holds wherever a comparison in the conditions does not keep its sign for the duration.
fn may_change(conditions: &[Term], duration: Term) -> Term {
    let (zero, mut changes) = (Term::int(0), Vec::new());
    let instants = Type::number(false, Some(zero), Some(duration));
    Term::walk(conditions.iter().copied(), Leaves::ELAPSED, |term| match term.kind() {
        Kind::Compare(_, side) if side.mentions(Leaves::ELAPSED) => {
            let stays = |sign: Term| throughout(sign, Local::not_in(sign, instants));
            changes.push(match in_powers_of(Term::elapsed(), *side) {
                Some(powers) if powers.len() <= 3 => {
                    let is_still = Term::all(powers[1..].iter().map(|factor| factor.equals(zero)));
                    !(is_still | stays(side.lt(zero)) | stays(side.gt(zero)))
                }
                _ => Term::bool(true),
            });
        }
        Kind::Compare(..) | Kind::And(_) | Kind::Or(_) | Kind::Not(_) | Kind::Ite(..) | Kind::Equal(..) => {}
        _ if term.ty().is_bool() && term.mentions(Leaves::ELAPSED) => changes.push(Term::bool(true)),
        _ => {}
    });
    Term::any(changes)
}
