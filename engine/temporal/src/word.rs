//! What a formula means on a finite word or a lasso, evaluated directly.

use polytick_ir::{Formula, Ltl, Num, Operator};

/// An instant, or an open stretch of time in which no atom changes.
#[derive(Clone, Debug, Default)]
pub struct Position {
    /// The truth of each atom.
    pub truths: Vec<bool>,
    /// When it starts and ends, which is the same for an instant. Only deadlines read this.
    pub time: (Num, Num),
}

/// The positions of a run, the first of which is an instant.
#[derive(Clone, Debug, Default)]
pub struct Word {
    /// In order.
    pub positions: Vec<Position>,
    /// The position that follows the last, in an infinite word.
    pub loop_start: Option<usize>,
}

/// Kleene's three values, ordered so that the least of two is their conjunction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Truth {
    No,
    Open,
    Yes,
}

impl Word {
    /// The truth of a formula at the first position; `None` if a finite word leaves it open. With a
    /// deadline, a loop must take time.
    pub fn satisfies(&self, ltl: &Ltl, root: Formula) -> Option<bool> {
        let operators = &ltl.operators()[..=root.0];
        let mut word = self.clone();
        for operator in operators {
            if let Operator::Within(deadline, _) = operator {
                word = word.cut_before_each_change(deadline);
            }
        }
        let mut truths: Vec<Vec<Truth>> = Vec::new();
        for operator in operators {
            truths.push(word.evaluate(operator, &truths));
        }
        [Some(false), None, Some(true)][truths[root.0][0] as usize]
    }

    /// After a finite word comes a position of which nothing is known, for ever.
    fn length(&self) -> usize {
        self.positions.len() + usize::from(self.loop_start.is_none())
    }

    fn after(&self, position: usize) -> usize {
        if position + 1 < self.length() { position + 1 } else { self.loop_start.unwrap_or(position) }
    }

    fn end(&self) -> Num {
        self.positions.last().map(|last| last.time.1.clone()).unwrap_or_default()
    }

    fn period(&self) -> Num {
        self.loop_start.map(|start| self.end() - &self.positions[start].time.0).unwrap_or_default()
    }

    fn evaluate(&self, operator: &Operator, known: &[Vec<Truth>]) -> Vec<Truth> {
        let each = |truth: &dyn Fn(usize) -> Truth| (0..self.length()).map(truth).collect();
        match operator {
            Operator::Atom(atom) => each(&|at| {
                self.positions
                    .get(at)
                    .map_or(Truth::Open, |it| if it.truths[*atom] { Truth::Yes } else { Truth::No })
            }),
            Operator::Not(a) => each(&|at| [Truth::Yes, Truth::Open, Truth::No][known[a.0][at] as usize]),
            Operator::And(parts) => {
                each(&|at| parts.iter().map(|part| known[part.0][at]).min().unwrap_or(Truth::Yes))
            }
            Operator::Next(a) => each(&|at| known[a.0][self.after(at)]),
            Operator::Until(a, b) => {
                let mut truths = vec![Truth::No; self.length()];
                // The second pass carries what the first found around the loop.
                for at in (0..self.length()).rev().chain((0..self.length()).rev()) {
                    truths[at] = known[b.0][at].max(known[a.0][at].min(truths[self.after(at)]));
                }
                truths
            }
            Operator::Within(deadline, a) => {
                let [possibly, surely] =
                    [Truth::Open, Truth::Yes].map(|level| self.comes_within(deadline, &known[a.0], level));
                each(&|at| {
                    if surely[at] {
                        Truth::Yes
                    } else if possibly[at] {
                        Truth::Open
                    } else {
                        Truth::No
                    }
                })
            }
        }
    }

    /// For each position, whether one that is at least this true comes within the deadline.
    fn comes_within(&self, deadline: &Num, truths: &[Truth], level: Truth) -> Vec<bool> {
        let (beyond, period) = ((self.end(), self.end()), self.period());
        let time = |at: usize| self.positions.get(at).map_or(&beyond, |position| &position.time);
        // When the first such position starts, and whether that instant belongs to it.
        let start = |at: usize| (time(at).0.clone(), time(at).0 == time(at).1);
        let around = self.loop_start.and_then(|first| (first..self.length()).find(|at| truths[*at] >= level));
        let mut first = around.map(start).map(|(time, is_closed)| (time + &period, is_closed));
        let mut found = vec![false; self.length()];
        for at in (0..self.length()).rev() {
            if truths[at] >= level {
                first = Some(start(at));
            }
            let limit = (&time(at).0 + &time(at).1) * Num::ratio(1, 2) + deadline;
            found[at] = first
                .as_ref()
                .is_some_and(|(time, is_closed)| *time < limit || (*is_closed && *time == limit));
        }
        found
    }

    /// Cuts the stretches wherever a position starts one deadline later, since only there can it change
    /// whether something comes within that deadline.
    fn cut_before_each_change(&self, deadline: &Num) -> Word {
        let (end, period) = (self.end(), self.period());
        let mut cuts = vec![&end - deadline];
        for (at, position) in self.positions.iter().enumerate() {
            let mut cut = &position.time.0 - deadline;
            cuts.push(cut.clone());
            while self.loop_start.is_some_and(|start| at >= start) && period.is_positive() && cut < end {
                cut += &period;
                cuts.push(cut.clone());
            }
        }
        cuts.sort();
        cuts.dedup();
        let mut word = Word::default();
        for (at, Position { truths, time: (start, end) }) in self.positions.iter().enumerate() {
            if self.loop_start == Some(at) {
                word.loop_start = Some(word.positions.len());
            }
            let mut add = |from: &Num, to: &Num| {
                word.positions.push(Position { truths: truths.clone(), time: (from.clone(), to.clone()) })
            };
            let mut from = start;
            for cut in cuts[cuts.partition_point(|cut| cut <= start)..].iter().take_while(|cut| *cut < end) {
                add(from, cut);
                add(cut, cut);
                from = cut;
            }
            add(from, end);
        }
        word
    }
}
