//! Wide states in the visited set, against a plain set.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::Mutex;

use polytick_search::{Budget, Crew, MARK, Prober, Visited};

const THREADS: usize = 8;

struct Subject {
    visited: Visited,
    expected: HashSet<Vec<u64>>,
    width: usize,
    crew: Crew,
    budget: Budget,
    workers: Vec<(Prober, Vec<u64>)>,
}

impl Subject {
    fn new(width: usize) -> Subject {
        let (crew, budget) = (Crew::new(THREADS), Budget::default());
        let workers = (0..THREADS).map(|_| Default::default()).collect();
        let visited = Visited::new(width, &budget).unwrap();
        Subject { visited, expected: HashSet::new(), width, crew, budget, workers }
    }

    /// Offers each of some random states twice. The first `varied` words of each take any value, and the
    /// others few.
    fn add(&mut self, count: usize, varied: usize, seed: u64) {
        let (mut random, width) = (fastrand::Rng::with_seed(seed), self.width);
        let mut word = |at| {
            MARK | if at % width < varied { random.u64(..) } else { random.u64(..40) >> (at % width / 3) }
        };
        let all: Vec<_> = (0..count * width).map(&mut word).collect();
        let mut tasks: Vec<_> = all.chunks(150 * width).flat_map(|run| [run, run]).collect();
        loop {
            let outcome = self.crew.run(&mut self.workers, &mut tasks, |(prober, fresh), states, tasks| {
                if self.visited.insert(states, fresh, prober) {
                    return ControlFlow::Continue(());
                }
                tasks.push(states);
                ControlFlow::Break(())
            });
            self.workers.iter_mut().for_each(|(prober, _)| self.visited.release(prober));
            if outcome.is_continue() {
                break;
            }
            self.visited.grow(&self.crew, &self.budget).unwrap();
        }
        let fresh: Vec<_> = self.workers.iter_mut().flat_map(|(_, fresh)| std::mem::take(fresh)).collect();
        assert!(fresh.chunks(width).all(|state| self.expected.insert(state.to_vec())), "a state is new once");
        assert!(all.chunks(width).all(|state| self.expected.contains(state)), "no state is lost");
        let held = Mutex::new(Vec::new());
        self.visited.for_each_run(&self.crew, &|states| held.lock().unwrap().extend_from_slice(states));
        let held = held.into_inner().unwrap();
        assert_eq!([held.len() / width, self.visited.count()], [self.expected.len(); 2]);
        assert!(held.chunks(width).all(|state| self.expected.contains(state)));
    }
}

#[test]
fn states_that_share_words_are_folded_recoded_saved_and_cleared() {
    for width in [7, 24] {
        let mut set = Subject::new(width);
        set.add(900_000 / width, 0, 1);
        assert!(set.visited.is_compressed());

        let widen = |state: &[u64]| [state, &[MARK]].concat();
        let convert = |old: &[u64], new: &mut Vec<u64>| new.extend(old.chunks(width).flat_map(widen));
        set.visited = set.visited.recoded(width + 1, &set.crew, &set.budget, &convert).unwrap();
        set.expected = set.expected.iter().map(|state| widen(state)).collect();
        set.width += 1;
        set.add(20_000, 0, 2);

        let mut bytes = Vec::new();
        set.visited.save(&mut bytes).unwrap();
        assert!(bytes.len() < set.expected.len() * set.width * 8 / 2);
        set.visited = Visited::load(&mut &bytes[..], &set.budget).unwrap();
        set.add(30_000, 0, 2);
        assert!(set.visited.is_compressed());

        set.visited.clear(&set.crew, &set.budget).unwrap();
        set.expected.clear();
        set.add(30_000, 0, 2);
    }
}

#[test]
fn states_that_share_nothing_stay_flat_or_become_so_again() {
    let mut set = Subject::new(24);
    set.add(40_000, 24, 3);
    assert!(!set.visited.is_compressed());

    let mut set = Subject::new(24);
    set.add(40_000, 0, 4);
    assert!(set.visited.is_compressed());
    set.add(70_000, 24, 5);
    assert!(!set.visited.is_compressed());
}
