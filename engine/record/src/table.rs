//! A trace for people to read: what changed, with runs of ticks folded.

use crate::{Entry, Fields};

/// Changes wrap so that lines stay about this wide.
const LINE_WIDTH: usize = 100;

/// `name = value` for each field that differs from the one before, or for all if there are none.
pub fn changes(before: Option<&Fields>, after: &Fields) -> Vec<String> {
    let changed =
        after.iter().filter(|(key, value)| before.and_then(|before| before.get(*key)) != Some(value));
    changed.map(|(key, value)| format!("{key} = {value}")).collect()
}

/// A table with a row for each discrete step and for each run of ticks. Ticks are not folded across
/// the steps in `landmarks`, so that the states after those can be read.
pub fn table(entries: &[Entry], landmarks: &[usize]) -> String {
    let mut rows = vec![(["step", "time", "action"].map(String::from), vec!["changes".to_owned()])];
    let steps: Vec<_> = entries.iter().enumerate().collect();
    let folds = |entry: &Entry| entry.duration.is_some() && entry.fault.is_none();
    let mut before = None;
    for run in steps
        .chunk_by(|(step, a), (_, b)| folds(a) && folds(b) && !a.starts_loop && !landmarks.contains(step))
    {
        let ((first, _), (last, entry)) = (run[0], run[run.len() - 1]);
        let step = if first == last { first.to_string() } else { format!("{first}-{last}") };
        let action = match (&entry.duration, run.len()) {
            (None, _) => entry.action.clone(),
            (Some(duration), 1) => format!("tick({duration})"),
            (Some(duration), count) if run.iter().all(|(_, tick)| tick.duration == entry.duration) => {
                format!("{count} x tick({duration})")
            }
            (_, count) => format!("{count} ticks"),
        };
        let effects = match &entry.fault {
            Some(fault) => vec![format!("fails: {fault}")],
            None => changes(before, &entry.state),
        };
        rows.push(([step, entry.time.clone(), action], effects));
        if entry.starts_loop {
            let what =
                if last + 1 == entries.len() { "this deadlock repeats" } else { "the steps below repeat" };
            rows.push(([String::new(), String::new(), "loop".into()], vec![format!("{what} for ever")]));
        }
        before = Some(&entry.state);
    }
    let [steps, times, actions] = [0, 1, 2]
        .map(|column| rows.iter().map(|(cells, _)| cells[column].chars().count()).max().unwrap_or(0));
    let lines = rows.iter().map(|([step, time, action], effects)| {
        wrap(format!("  {step:>steps$}  {time:>times$}  {action:<actions$}  "), effects)
    });
    lines.collect()
}

/// The items after the head, separated by commas, on further lines where they do not fit.
fn wrap(head: String, items: &[String]) -> String {
    let indent = head.chars().count();
    let (mut text, mut column) = (head, indent);
    for (position, item) in items.iter().enumerate() {
        let width = item.chars().count();
        if position > 0 && column + width + 2 > LINE_WIDTH {
            text += &format!(",\n{:indent$}", "");
            column = indent;
        } else if position > 0 {
            text += ", ";
            column += 2;
        }
        text += item;
        column += width;
    }
    format!("{}\n", text.trim_end())
}
