//! The length of a maximal time step.

use polytick_ir::{Evaluator, Num, Piece, Refusal};

use crate::program::{Events, Rule};

/// The first moment at which a condition changes and the time step may end.
///
/// A condition such as `x > 5` has no first moment, so a step that starts on its edge goes to a
/// simple instant of the stretch in which it holds. An irrational moment is passed in the same way.
/// Where nothing ever changes, the step is 1.
pub(crate) fn next_moment(
    evaluator: &mut Evaluator,
    events: &Events,
    tick: &Rule,
) -> Result<Option<Num>, Refusal> {
    let observe = |at: &mut Evaluator| -> Result<(Vec<bool>, bool), Refusal> {
        let truths =
            events.conditions.iter().map(|condition| at.holds(*condition)).collect::<Result<_, _>>()?;
        Ok((truths, at.holds(events.may_continue)?))
    };
    let mut candidates = Vec::new();
    let mut previous: Option<(Piece, Vec<bool>)> = None;
    // An irrational instant cannot be sampled, so the stretch after it stands in for its change.
    let mut is_owed = false;
    for (piece, observed) in evaluator.sweep(observe) {
        let (truths, may_continue) = observed?;
        if let Some((earlier, before)) = &previous {
            let changed = *before != truths || !may_continue;
            match &piece {
                Piece::Instant(at) => {
                    candidates.extend(piece.sample().filter(|_| changed));
                    is_owed = changed && at.rational().is_none();
                }
                Piece::Stretch(_, end) => {
                    let edge = earlier.sample();
                    let opened = before.iter().zip(&truths).any(|(before, now)| *now && !before);
                    let is_last = end.is_none() && may_continue;
                    candidates.extend(edge.clone().filter(|edge| changed && edge.is_positive()));
                    candidates.extend(
                        piece
                            .sample()
                            .filter(|_| opened || is_last || is_owed || (changed && edge.is_none())),
                    );
                }
            }
        }
        previous = Some((piece, truths));
        if !may_continue {
            break;
        }
    }
    candidates.dedup();
    for delay in candidates {
        let may_end = |at: &mut Evaluator| Ok(at.holds(tick.guard)? || at.holds(tick.fault)?);
        if evaluator.with([(events.duration, delay.clone().into())], may_end)? {
            return Ok(Some(delay));
        }
    }
    Ok(None)
}
