//! Variables ordered by their part in recent conflicts, since deciding those ends a search soonest.

const ABSENT: u32 = u32::MAX;
const DECAY: f64 = 0.95;

/// A heap of the variables that have met a conflict in the current call.
#[derive(Default)]
pub(crate) struct Activity {
    scores: Vec<f64>,
    /// The last call in which each variable was bumped.
    bumped_in: Vec<u64>,
    call: u64,
    positions: Vec<u32>,
    heap: Vec<u32>,
    increment: f64,
}

impl Activity {
    pub fn add_variable(&mut self) {
        self.scores.push(0.0);
        self.bumped_in.push(0);
        self.positions.push(ABSENT);
    }

    pub fn start_call(&mut self) {
        self.call += 1;
        self.increment = self.increment.max(1.0);
        self.heap.drain(..).for_each(|x| self.positions[x as usize] = ABSENT);
    }

    pub fn score(&self, x: usize) -> f64 {
        self.scores[x]
    }

    pub fn bump(&mut self, x: usize) {
        self.scores[x] += self.increment;
        self.bumped_in[x] = self.call;
        if self.positions[x] != ABSENT {
            self.raise(x as u32, self.positions[x] as usize);
        }
    }

    pub fn decay(&mut self) {
        self.increment /= DECAY;
        if self.increment > 1e100 {
            self.scores.iter_mut().for_each(|score| *score *= 1e-100);
            self.increment *= 1e-100;
        }
    }

    /// Tells that a variable has lost its value.
    #[inline]
    pub fn release(&mut self, x: usize) {
        if self.bumped_in[x] == self.call && self.positions[x] == ABSENT {
            self.heap.push(x as u32);
            self.raise(x as u32, self.heap.len() - 1);
        }
    }

    pub fn pop(&mut self) -> Option<usize> {
        let last = self.heap.pop()?;
        let top = self.heap.first().copied().unwrap_or(last);
        if top != last {
            let mut at = 0;
            while 2 * at + 1 < self.heap.len() {
                let score = |at: usize| self.heap.get(at).map_or(-1.0, |x| self.scores[*x as usize]);
                let child = 2 * at + 1 + usize::from(score(2 * at + 2) > score(2 * at + 1));
                if score(child) <= self.scores[last as usize] {
                    break;
                }
                self.place(self.heap[child], at);
                at = child;
            }
            self.place(last, at);
        }
        self.positions[top as usize] = ABSENT;
        Some(top as usize)
    }

    fn raise(&mut self, x: u32, mut at: usize) {
        while at > 0 && self.scores[self.heap[(at - 1) / 2] as usize] < self.scores[x as usize] {
            self.place(self.heap[(at - 1) / 2], at);
            at = (at - 1) / 2;
        }
        self.place(x, at);
    }

    fn place(&mut self, x: u32, at: usize) {
        self.heap[at] = x;
        self.positions[x as usize] = at as u32;
    }
}
