//! Whether a run of the reference interpreter breaks a formula in dense time.

use polytick_ir::{
    Action, Checked, Evaluator, Fairness, Formula, Interpreter, Ltl, Num, Operator, Phase, Piece, Refusal,
    Remark, State, Step, System, Trace,
};

use crate::drift::Scalars;
use crate::{Position, Word, remark};

/// The most steps that are taken while waiting for a loop to settle into a steady drift.
const MOST_STEPS: usize = 200_000;

/// Whether a finite trace breaks the formula whatever follows, or a lasso is a run that counts and breaks
/// it. An error says why the lasso does not count, or why that cannot be told.
pub fn refutes(system: &System, trace: &Trace, ltl: &Ltl, root: Formula) -> Result<bool, Remark> {
    refutes_while(system, trace, ltl, root, &|| true)
}

/// Likewise, but it gives up on a loop that has not settled when it is told to stop.
pub(crate) fn refutes_while(
    system: &System,
    trace: &Trace,
    ltl: &Ltl,
    root: Formula,
    keep_going: &dyn Fn() -> bool,
) -> Result<bool, Remark> {
    let interpreter = Interpreter::new(system);
    let (mut steps, mut loop_start) = (trace.steps.clone(), trace.loop_start);
    steps.truncate(steps.len() - usize::from(trace.fault.is_some()));
    if let Some(start) = &mut loop_start {
        *start = settle(system, &trace.initial, &mut steps, *start, keep_going)?;
    }
    let reader = Reader {
        interpreter,
        atoms: ltl.atoms(),
        needs_times: ltl.operators().iter().any(|operator| matches!(operator, Operator::Within(..))),
    };
    let mut word = Word { positions: vec![reader.instant(&trace.initial)?], loop_start: None };
    for (position, (before, step)) in states(&trace.initial, &steps).zip(&steps).enumerate() {
        if loop_start == Some(position) {
            word.loop_start = Some(word.positions.len());
        }
        word.positions.extend(reader.inside(before, &step.action)?);
        word.positions.push(reader.instant(&step.state)?);
    }
    if loop_start == Some(steps.len()) {
        word.loop_start = Some(word.positions.len() - 1);
    }
    Ok(word.satisfies(ltl, root) == Some(false))
}

pub(crate) fn states<'a>(first: &'a State, steps: &'a [Step]) -> impl Iterator<Item = &'a State> + Clone {
    [first].into_iter().chain(steps.iter().map(|step| &step.state))
}

pub(crate) fn refused(refusal: Refusal) -> Remark {
    refusal.remark().clone()
}

/// Repeats the loop until every further round is sure to be like the last, and says where that starts.
fn settle(
    system: &System,
    initial: &State,
    steps: &mut Vec<Step>,
    mut start: usize,
    keep_going: &dyn Fn() -> bool,
) -> Result<usize, Remark> {
    let interpreter = Interpreter::new(system);
    let state = |steps: &[Step], after: usize| {
        after.checked_sub(1).map_or(initial, |last| &steps[last].state).clone()
    };
    let first = state(steps, start);
    let (length, last) = (steps.len() - start, state(steps, steps.len()));
    if length == 0 {
        let repeats = !system.is_timed() && interpreter.is_deadlock(&last).map_err(refused)?;
        return if repeats {
            Ok(start)
        } else {
            Err(remark("an empty loop needs a deadlock of an untimed model"))
        };
    }
    if system.is_timed()
        && (last.time == first.time || steps[start..].iter().all(|it| it.state.phase == Phase::InsideTick))
    {
        return Err(remark("no time step ends in the loop"));
    }
    let is_exact = (&first.values, first.phase) == (&last.values, last.phase) && !system.reads_now();
    let mut transitions = system.components.iter().flat_map(|component| &component.transitions);
    if is_exact && transitions.all(|transition| transition.fairness == Fairness::None) {
        return Ok(start);
    }
    let scalars = Scalars::new(system, states(initial, steps))?;
    let (mut round, mut why) = (0_usize, remark("the loop does not close"));
    // A loop that closes needs no second round.
    for _ in std::iter::repeat(()).take_while(|()| !is_exact) {
        if round > 1 && (steps.len() > MOST_STEPS || !keep_going()) {
            return Err(why);
        }
        for position in steps.len() - length..steps.len() {
            let action = steps[position].action.clone();
            let next = interpreter.step(&steps[steps.len() - 1].state, &action);
            let state = next.map_err(|refusal| remark(format!("the loop cannot be repeated: {refusal}")))?;
            steps.push(Step { action, state });
        }
        round += 1;
        if round.is_power_of_two() {
            match scalars.drifts_for_ever(&state(steps, start), &steps[start..]) {
                Ok(()) => break,
                Err(not_yet) => why = not_yet,
            }
        }
        start += length;
    }
    steps.truncate(start + length);
    scalars.require_fairness(&state(steps, start), &steps[start..])?;
    Ok(start)
}

struct Reader<'a> {
    interpreter: Interpreter<'a>,
    atoms: &'a [Checked],
    needs_times: bool,
}

impl Reader<'_> {
    fn truths(&self, evaluator: &mut Evaluator) -> Result<Vec<bool>, Remark> {
        self.atoms.iter().map(|atom| evaluator.checked_holds(atom).map_err(refused)).collect()
    }

    fn instant(&self, state: &State) -> Result<Position, Remark> {
        Ok(Position {
            truths: self.truths(&mut Evaluator::of(state))?,
            time: (state.time.clone(), state.time.clone()),
        })
    }

    /// The positions strictly inside a step.
    fn inside(&self, state: &State, action: &Action) -> Result<Vec<Position>, Remark> {
        let Action::Tick(tick) = action else { return Ok(Vec::new()) };
        let moving = self.interpreter.motion(state, &tick.rates).map_err(refused)?;
        let along = Evaluator::along(&moving, state);
        let pieces = along
            .sweep(|at| self.truths(at))
            .skip(1)
            .take_while(|(piece, _)| piece.starts_before(&tick.duration));
        let position = |(piece, truths): (Piece, Result<_, _>)| {
            let whole = tick.duration.clone().into();
            let (start, end) = match &piece {
                Piece::Instant(at) => (at, at),
                Piece::Stretch(start, end) => {
                    (start, end.as_ref().filter(|end| end.compare(&whole).is_lt()).unwrap_or(&whole))
                }
            };
            let time = match (start.rational(), end.rational()) {
                (Some(start), Some(end)) => (&state.time + start, &state.time + end),
                _ if self.needs_times => return Err(remark("a deadline counts from an irrational instant")),
                _ => (Num::ZERO, Num::ZERO),
            };
            Ok(Position { truths: truths?, time })
        };
        pieces.map(position).collect()
    }
}
