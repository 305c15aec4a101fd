//! Bounded model checking: paths of growing length in one solver.
//!
//! It finds a shortest path, and since durations are unknowns like any other, also one that needs
//! an instant which no fixed step hits.

use std::sync::atomic::Ordering::Relaxed;

use crate::Answer;
use crate::replay::replay;
use crate::task::{Stop, Task};
use crate::unroll::Unrolling;

pub(crate) fn search(task: &Task, limit: Option<u64>) -> Result<Answer, Stop> {
    let (machine, mut solver, mut path) = (task.machine(), task.solver(), Unrolling::default());
    let onward = machine.onward();
    solver.assert(path.at(machine.initial, 0));
    let mut length = 0;
    loop {
        if task.is_possible(&mut solver, &[path.at(machine.goal, length)], None)? {
            return replay(task, &solver.model(), &mut path, length);
        }
        task.question.cleared.store(length as u64 + 1, Relaxed);
        task.job.budget.report_depth(format_args!("depth {length}"));
        if limit == Some(length as u64) {
            return Ok(Answer::NoneWithin(length as u64));
        }
        solver.assert(path.at(onward, length));
        length += 1;
    }
}
