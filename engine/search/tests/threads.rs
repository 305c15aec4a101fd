//! The visited set and the crew, with more threads than cores.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use polytick_search::{Budget, Crew, MARK, Prober, Visited};

const THREADS: usize = 8;

/// States share their first words, so that threads race for the parts of a slot.
fn state(number: u64, width: usize) -> impl Iterator<Item = u64> {
    (1..width as u64).map(move |word| MARK | (number % (word + 1))).chain([MARK | number])
}

#[test]
fn each_state_is_new_to_exactly_one_thread() {
    const STATES: u64 = 40_000;
    let (crew, budget) = (Crew::new(THREADS), Budget::default());
    for width in [1, 2, 3, 5] {
        let all: Vec<_> = (0..STATES).flat_map(|number| state(number, width)).collect();
        let mut tasks: Vec<_> = (0..THREADS).flat_map(|_| all.chunks(100 * width)).collect();
        let mut workers: Vec<(Prober, Vec<u64>)> = (0..THREADS).map(|_| Default::default()).collect();
        let mut visited = Visited::new(width, &budget).unwrap();
        loop {
            let outcome = crew.run(&mut workers, &mut tasks, |(prober, fresh), states, tasks| {
                if visited.insert(states, fresh, prober) {
                    return ControlFlow::Continue(());
                }
                tasks.push(states);
                ControlFlow::Break(())
            });
            workers.iter_mut().for_each(|(prober, _)| visited.release(prober));
            if outcome.is_continue() {
                break;
            }
            visited.grow(&crew, &budget).unwrap();
        }
        let fresh: Vec<_> = workers.iter().flat_map(|(_, fresh)| fresh.chunks(width)).collect();
        assert_eq!((fresh.len(), visited.count()), (STATES as usize, STATES as usize));
        assert!(BTreeSet::from_iter(fresh) == all.chunks(width).collect());
    }
}

#[test]
fn each_task_is_done_once_however_often_the_crew_is_stopped() {
    const TASKS: u32 = 1 << 15;
    let crew = Crew::new(THREADS);
    let (mut done, mut tasks) = (vec![Vec::new(); THREADS], vec![1]);
    let work = |done: &mut Vec<u32>, task: u32, tasks: &mut Vec<u32>| {
        done.push(task);
        tasks.extend([2 * task, 2 * task + 1].into_iter().filter(|child| *child < TASKS));
        if task.is_multiple_of(1000) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    while crew.run(&mut done, &mut tasks, work).is_break() {}
    let mut done = done.concat();
    done.sort_unstable();
    assert!(done.into_iter().eq(1..TASKS));
}
