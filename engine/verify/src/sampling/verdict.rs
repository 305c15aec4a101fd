//! What the findings of a search allow to be said of a property.

use polytick_explicit::{Ending, Goal};
use polytick_ir::{Claim, GRID, Property, Remark, Span, Trace};

use super::{Attempt, Sampling, scope_of};
use crate::{Outcome, Verdict};

impl Sampling<'_> {
    pub(super) fn answer(
        &self,
        property: &Property,
        traces: &[Trace],
        scope: Vec<(String, String)>,
    ) -> Outcome {
        let shown = Outcome::shown_by(self.system, property, traces.to_vec(), "explicit");
        Outcome { scope, scope_was_asked: self.is_asked(), ..shown }
    }

    pub(super) fn outcome(&self, goal: usize, attempt: &Attempt) -> Outcome {
        if let Some(outcome) = &self.answered[goal] {
            return outcome.clone();
        }
        let (property, findings) = (&self.system.properties[goal], &attempt.findings);
        let timed = self.system.is_timed();
        let mut scope = scope_of(self.system, self.settings, &attempt.step);
        let mut limit = |name: &str, value: String| scope.push((name.into(), value));
        let (limit_name, reached, has_progress) = match timed {
            true => ("before", findings.time.to_string(), findings.time > self.system.start_time),
            false => ("depth", findings.depth.saturating_sub(1).to_string(), findings.depth > 0),
        };
        let is_scoped = attempt.was_cut && has_progress;
        is_scoped.then(|| limit(limit_name, reached.clone()));
        findings.on_grid.then(|| limit("grid", GRID.to_string()));
        findings.sequence_length.inspect(|length| limit("length", length.to_string()));

        let plain = |message: String| Some(Remark::new(Span::default(), message));
        let is_faulty = self.answered.last().is_some_and(Option::is_some);
        let Goal { doubt, .. } = &findings.goals[goal];
        let reason = doubt.clone().or_else(|| match (&findings.ending, &property.claim) {
            (Ending::Unsupported(remark), _) => Some(remark.clone()),
            (_, Claim::TimelockFree) if !timed => {
                plain("the model is untimed, so time never passes in it".into())
            }
            _ if is_faulty => plain(crate::report::AFTER_A_FAULT.into()),
            (_, Claim::WellDefined) if !findings.may_fault && findings.states > 0 => None,
            _ if findings.goals.last().is_some_and(|well_defined| well_defined.doubt.is_some()) => {
                plain("the model may not be well defined".into())
            }
            (Ending::Answered, _) => plain(format!(
                "the search stopped after {} states, once all other properties were answered",
                findings.states
            )),
            (Ending::Exhausted(exhausted), _) if !is_scoped => plain(match (has_progress, timed) {
                (false, _) => exhausted.to_string(),
                (true, true) => format!("{exhausted}; nothing found before time {reached}"),
                (true, false) => format!("{exhausted}; nothing found within {reached} steps"),
            }),
            (_, Claim::Reachable(_)) if !scope.is_empty() => {
                plain("no witness was found within the scope".into())
            }
            _ => None,
        });
        let verdict = match (&reason, &property.claim) {
            (Some(_), _) => Verdict::Unknown,
            _ if !scope.is_empty() => Verdict::Bounded,
            (_, Claim::Reachable(_)) => Verdict::Violated,
            _ => Verdict::Proved,
        };
        let reason = match verdict {
            Verdict::Violated => {
                plain(format!("it holds in no reachable state; all {} were searched", findings.states))
            }
            _ => reason,
        };
        let scope_was_asked =
            self.is_asked() && findings.sequence_length.is_none() && (timed || !findings.on_grid);
        let holds_for_all_time = findings.is_closed && verdict == Verdict::Bounded;
        Outcome {
            scope,
            scope_was_asked,
            holds_for_all_time,
            reason,
            ..Outcome::new(property, verdict, "explicit")
        }
    }
}
