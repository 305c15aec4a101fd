//! k-induction: no path through k states outside the goal enters it.
//!
//! It proves at once what holds by the last few steps alone, where IC3 would have to spell out every
//! intermediate state. The invariants that IC3 has found so far rule out unreachable paths.

use std::sync::atomic::Ordering::Relaxed;

use polytick_ir::Term;

use crate::Answer;
use crate::proof::conclude;
use crate::task::{Stop, Task};
use crate::turns::lock;
use crate::unroll::Unrolling;

pub(crate) fn search(task: &Task) -> Result<Answer, Stop> {
    let (machine, mut solver, mut path) = (task.machine(), task.solver(), Unrolling::default());
    let (onward, mut invariants, mut depth) = (machine.onward(), Vec::new(), 0);
    loop {
        // What stops a search on short paths would stop this one, or make it endless.
        if task.question.obstacle.get().is_some() && depth as u64 > task.question.cleared.load(Relaxed) {
            return Err(Stop::Dismissed);
        }
        solver.assert(path.at(onward, depth));
        depth += 1;
        solver.assert(path.at(Term::all(invariants.iter().copied()), depth));
        let news = lock(&task.question.invariants)[invariants.len()..].to_vec();
        (0..=depth).for_each(|position| solver.assert(path.at(Term::all(news.iter().copied()), position)));
        invariants.extend(news);
        if !task.is_possible(&mut solver, &[path.at(machine.goal, depth)], None)? {
            // A base case that fails is for bounded model checking to report.
            while task.question.cleared.load(Relaxed) < depth as u64 && task.question.obstacle.get().is_none()
            {
                task.go_on()?;
                task.turn.offer();
                std::thread::yield_now();
            }
            return conclude(task, invariants, depth);
        }
    }
}
