//! From the invariant of a proof to its certificate.

use std::sync::Arc;
use std::time::Duration;

use polytick_ir::{Remark, Span, System, Term, VarId};
use polytick_search::Budget;

use crate::{Invariant, Outcome, Verdict};

/// How long the solver may take over one small question.
const QUESTION_TIME: Duration = Duration::from_secs(1);

/// Every verdict rests on `well_defined`, the last outcome, so its invariant joins each other one.
pub(crate) fn add_well_definedness(outcomes: &mut [Outcome]) {
    let Some((Outcome { invariant: Some(common), .. }, others)) = outcomes.split_last_mut() else { return };
    for own in others.iter_mut().filter_map(|outcome| outcome.invariant.as_mut()) {
        if own.condition != common.condition {
            *own =
                Arc::new(Invariant { condition: own.condition & common.condition, ..Invariant::clone(own) });
        }
    }
}

/// The SMT-LIB script that confirms an outcome which was found under
/// [`Settings::certify`](crate::Settings::certify), or why there is none. `None` if the outcome is
/// undecided or has a trace, which is its evidence.
pub fn certificate(system: &System, outcome: &Outcome) -> Option<Result<String, Remark>> {
    if !matches!(outcome.verdict, Verdict::Proved | Verdict::Violated) || !outcome.traces.is_empty() {
        return None;
    }
    if let Some(obligations) = &outcome.obligations {
        return Some(Ok(obligations.clone()));
    }
    let written = outcome.invariant.as_deref().and_then(|Invariant { instance, condition }| {
        let property = instance.properties.iter().find(|property| property.name == outcome.property)?;
        Some(polytick_certificate::certificate(system, instance, property, *condition))
    });
    let lacking = || Remark::new(Span::default(), format!("the {} engine gave no invariant", outcome.engine));
    Some(written.unwrap_or_else(|| Err(lacking())))
}

/// The positions of some parts that contradict each other, if the solver finds that quickly and the
/// checker confirms it.
pub fn refutation(parts: &[Term], budget: &Budget) -> Option<Vec<usize>> {
    Some(polytick_solver::certify(parts, &budget.within(QUESTION_TIME)).ok()?.used)
}

/// One SMT-LIB script that refutes each conjunction. Each comes with a title, a comment on each of
/// its parts, and the names of its variables.
pub fn refutation_scripts<'a>(
    conjunctions: impl Iterator<Item = (String, &'a [(String, Term)], &'a [String])>,
) -> String {
    obligations(conjunctions.map(|(title, parts, names)| {
        (title, polytick_solver::script(parts, &|variable: VarId| names[variable.index()].clone()))
    }))
}

/// One script from self-contained ones, each of which must answer `unsat`.
pub(crate) fn obligations(scripts: impl Iterator<Item = (String, String)>) -> String {
    let each = scripts
        .map(|(title, script)| format!("; {}\n{script}(reset)\n\n", polytick_certificate::escaped(&title)));
    ["; Every check-sat must answer unsat.\n\n".into()].into_iter().chain(each).collect()
}
