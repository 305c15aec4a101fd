//! Unit propagation with watched literals, which records what each clause rests on.

use std::mem::take;

/// Twice a variable, plus one if it is negated.
pub(crate) type Literal = usize;

struct Clause {
    /// The first two are watched.
    literals: Vec<Literal>,
    /// The earlier clauses that it follows from.
    parents: Vec<usize>,
}

#[derive(Default)]
pub(crate) struct Clauses {
    clauses: Vec<Clause>,
    /// By literal, the clauses that watch it, each with another of its literals.
    watches: Vec<Vec<(usize, Literal)>>,
    is_true: Vec<bool>,
    /// By variable, the clause that gave it its value, unless that was supposed.
    reasons: Vec<Option<usize>>,
    is_traced: Vec<bool>,
    trail: Vec<Literal>,
    /// The empty clause, once there is one.
    pub refutation: Option<usize>,
}

impl Clauses {
    pub fn add_variable(&mut self) -> Literal {
        self.watches.extend([Vec::new(), Vec::new()]);
        self.is_true.extend([false; 2]);
        self.reasons.push(None);
        self.is_traced.push(false);
        self.is_true.len() - 2
    }

    fn store(&mut self, literals: Vec<Literal>, parents: Vec<usize>) -> usize {
        self.clauses.push(Clause { literals, parents });
        self.clauses.len() - 1
    }

    /// Takes a clause as true, and gives its number.
    pub fn add(&mut self, mut literals: Vec<Literal>, parents: Vec<usize>) -> usize {
        literals.sort_unstable_by_key(|literal| (self.is_true[literal ^ 1], *literal));
        literals.dedup();
        let open = literals.iter().filter(|literal| !self.is_true[*literal ^ 1]).count();
        let (id, start) = (self.store(literals, parents), self.trail.len());
        let conflict = match self.clauses[id].literals[..open] {
            [] => Some(id),
            [only] if self.is_true[only] => None,
            [only] => {
                self.assign(only, Some(id));
                self.propagate(start)
            }
            [a, b, ..] => {
                self.watches[a].push((id, b));
                self.watches[b].push((id, a));
                None
            }
        };
        // What holds for good becomes a clause with no literals left to trace.
        for at in start..self.trail.len() {
            let variable = self.trail[at] / 2;
            self.reasons[variable] = self.reasons[variable].map(|reason| self.settle(reason));
        }
        self.refutation = self.refutation.or(conflict.map(|conflict| self.settle(conflict)));
        id
    }

    fn settle(&mut self, id: usize) -> usize {
        let reasons = self.clauses[id].literals.iter().filter_map(|literal| self.reasons[literal / 2]);
        self.store(Vec::new(), reasons.chain([id]).collect())
    }

    /// Adds a clause if its negation propagates to a conflict, and says whether it does.
    pub fn derive(&mut self, literals: Vec<Literal>) -> bool {
        let start = self.trail.len();
        let mut is_met = false;
        for &literal in &literals {
            is_met |= self.is_true[literal];
            if !is_met && !self.is_true[literal ^ 1] {
                self.assign(literal ^ 1, None);
            }
        }
        let parents = if is_met { None } else { self.propagate(start).map(|conflict| self.trace(conflict)) };
        self.trail.drain(start..).for_each(|literal| self.is_true[literal] = false);
        parents.map(|parents| self.add(literals, parents)).is_some() || is_met
    }

    fn assign(&mut self, literal: Literal, reason: Option<usize>) {
        self.is_true[literal] = true;
        self.reasons[literal / 2] = reason;
        self.trail.push(literal);
    }

    /// Propagates the trail from a position on, and gives a clause that has become false.
    fn propagate(&mut self, mut next: usize) -> Option<usize> {
        let mut conflict = None;
        while conflict.is_none() && next < self.trail.len() {
            let falsified = self.trail[next] ^ 1;
            next += 1;
            let mut watches = take(&mut self.watches[falsified]);
            watches.retain_mut(|(id, other)| {
                if conflict.is_some() || self.is_true[*other] {
                    return true;
                }
                let literals = &mut self.clauses[*id].literals;
                if literals[0] == falsified {
                    literals.swap(0, 1);
                }
                *other = literals[0];
                if let Some(at) = (2..literals.len()).find(|at| !self.is_true[literals[*at] ^ 1]) {
                    literals.swap(1, at);
                    self.watches[literals[1]].push((*id, *other));
                    return false;
                }
                if self.is_true[*other ^ 1] {
                    conflict = Some(*id);
                } else if !self.is_true[*other] {
                    self.assign(*other, Some(*id));
                }
                true
            });
            self.watches[falsified] = watches;
        }
        conflict
    }

    /// A false clause, and those that made it so.
    fn trace(&mut self, conflict: usize) -> Vec<usize> {
        let (mut found, mut variables, mut next) = (vec![conflict], Vec::new(), 0);
        while let Some(&id) = found.get(next) {
            next += 1;
            for variable in self.clauses[id].literals.iter().map(|literal| literal / 2) {
                if !std::mem::replace(&mut self.is_traced[variable], true) {
                    variables.push(variable);
                    found.extend(self.reasons[variable]);
                }
            }
        }
        variables.into_iter().for_each(|variable| self.is_traced[variable] = false);
        found
    }

    /// By number, whether a clause is among those that this one rests on.
    pub fn ancestors(&self, id: usize) -> Vec<bool> {
        let mut is_needed = vec![false; self.clauses.len()];
        is_needed[id] = true;
        for (at, clause) in self.clauses.iter().enumerate().rev() {
            if is_needed[at] {
                clause.parents.iter().for_each(|parent| is_needed[*parent] = true);
            }
        }
        is_needed
    }
}
