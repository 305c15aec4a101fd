//! Clauses, unit propagation and learning from conflicts, in the manner of MiniSat.
//!
//! This part knows nothing of what variables mean, and leaves the search loop to its caller.

use std::mem::take;
use std::ops::Not;

use crate::activity::Activity;

/// Twice a variable, plus one if it is negated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Lit(pub u32);

impl Lit {
    pub const TRUE: Lit = Lit(0);

    pub fn positive(variable: usize) -> Lit {
        Lit(variable as u32 * 2)
    }

    pub fn variable(self) -> usize {
        self.index() / 2
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn is_positive(self) -> bool {
        self.0 & 1 == 0
    }

    /// The literal if `sign` is true, and its negation otherwise.
    pub fn signed(self, sign: bool) -> Lit {
        Lit(self.0 ^ u32::from(!sign))
    }
}

impl Not for Lit {
    type Output = Lit;
    fn not(self) -> Lit {
        self.signed(false)
    }
}

#[derive(Clone, Copy)]
enum Reason {
    Decision,
    /// The other literal of a clause of two.
    Binary(Lit),
    /// The implied literal is the clause's first.
    Clause(u32),
}

/// In place of a clause, in the watch of a clause of two, which is stored nowhere else.
const BINARY: u32 = u32::MAX;
/// Learnt clauses over no more levels than this are kept for good.
const LASTING_GLUE: u32 = 2;

#[derive(Clone, Copy)]
struct Watch {
    clause: u32,
    blocker: Lit,
}

// A clause is these words and then its literals, all in one place for the cache's sake.
const LENGTH: usize = 0;
/// Where the last search for a new watch ended.
const RESUME: usize = 1;
/// The number of levels in it when it was learnt; 0 if it was given.
const GLUE: usize = 2;
/// The last conflict that it took part in, modulo the word.
const USED: usize = 3;
const HEADER: usize = 4;

fn literals(arena: &[u32], clause: u32) -> &[u32] {
    let words = &arena[clause as usize..];
    &words[HEADER..][..words[LENGTH] as usize]
}

#[derive(Default)]
pub(crate) struct Sat {
    values: Vec<Option<bool>>,
    levels: Vec<u32>,
    reasons: Vec<Reason>,
    /// The last value of each variable.
    pub phases: Vec<bool>,
    pub activity: Activity,
    pub trail: Vec<Lit>,
    level_starts: Vec<usize>,
    propagated: usize,
    /// By literal, the clauses to visit when it becomes false.
    watches: Vec<Vec<Watch>>,
    /// Where each clause starts in the arena.
    clauses: Vec<u32>,
    arena: Vec<u32>,
    /// A clause that is false, after a failure; what was learnt from it, after `analyse`.
    pub conflict: Vec<Lit>,
    pub conflicts: u64,
    /// How many clauses the next `reduce` may drop.
    pub disposable: usize,
    seen: Vec<bool>,
    seen_list: Vec<usize>,
}

impl Sat {
    pub fn add_variable(&mut self) -> Lit {
        self.values.extend([None; 2]);
        self.watches.extend([Vec::new(), Vec::new()]);
        self.levels.push(0);
        self.reasons.push(Reason::Decision);
        self.phases.push(false);
        self.seen.push(false);
        self.activity.add_variable();
        Lit::positive(self.levels.len() - 1)
    }

    #[inline]
    pub fn value(&self, lit: Lit) -> Option<bool> {
        self.values[lit.index()]
    }

    pub fn level(&self) -> usize {
        self.level_starts.len()
    }

    pub fn level_of(&self, lit: Lit) -> usize {
        self.levels[lit.variable()] as usize
    }

    pub fn open_level(&mut self) {
        self.level_starts.push(self.trail.len());
    }

    pub fn decide(&mut self, lit: Lit) {
        self.assign(lit, Reason::Decision);
    }

    #[inline]
    fn assign(&mut self, lit: Lit, reason: Reason) {
        self.values[lit.index()] = Some(true);
        self.values[(!lit).index()] = Some(false);
        self.levels[lit.variable()] = self.level() as u32;
        self.reasons[lit.variable()] = reason;
        self.trail.push(lit);
    }

    /// The level must be below the current one.
    pub fn backtrack(&mut self, level: usize) {
        self.propagated = self.level_starts[level];
        self.level_starts.truncate(level);
        for lit in self.trail.drain(self.propagated..) {
            self.values[lit.index()] = None;
            self.values[(!lit).index()] = None;
            self.phases[lit.variable()] = lit.is_positive();
            self.activity.release(lit.variable());
        }
    }

    /// Adds a clause at level 0. False if it is false.
    pub fn add_clause(&mut self, lits: &[Lit]) -> bool {
        if lits.iter().any(|lit| self.value(*lit) == Some(true)) {
            return true;
        }
        let mut open = take(&mut self.conflict);
        open.clear();
        open.extend(lits.iter().filter(|lit| self.value(**lit).is_none()));
        open.sort_unstable();
        open.dedup();
        match open[..] {
            [] => return false,
            [only] => self.decide(only),
            _ if open.windows(2).any(|pair| pair[0] == !pair[1]) => {}
            _ => _ = self.attach(&open, 0),
        }
        self.conflict = open;
        true
    }

    /// Adds a clause at any level. Neither literal may be false.
    pub fn add_binary(&mut self, a: Lit, b: Lit) {
        self.attach(&[a, b], 0);
    }

    /// Watches the first two literals, and gives the reason that the clause is for the first.
    fn attach(&mut self, lits: &[Lit], glue: u32) -> Reason {
        let clause = if lits.len() == 2 { BINARY } else { self.arena.len() as u32 };
        self.watches[lits[0].index()].push(Watch { clause, blocker: lits[1] });
        self.watches[lits[1].index()].push(Watch { clause, blocker: lits[0] });
        if clause == BINARY {
            return Reason::Binary(lits[1]);
        }
        self.clauses.push(clause);
        self.arena.extend([lits.len() as u32, 2, glue, self.conflicts as u32]);
        self.arena.extend(lits.iter().map(|lit| lit.0));
        self.disposable += usize::from(glue > LASTING_GLUE);
        Reason::Clause(clause)
    }

    /// False on a conflict.
    pub fn propagate(&mut self) -> bool {
        while let Some(lit) = self.trail.get(self.propagated) {
            let falsified = !*lit;
            self.propagated += 1;
            let mut watches = take(&mut self.watches[falsified.index()]);
            let (mut kept, mut next, mut is_consistent) = (0, 0, true);
            while is_consistent && next < watches.len() {
                let mut watch = watches[next];
                next += 1;
                if self.value(watch.blocker) != Some(true) {
                    if watch.clause != BINARY && self.move_watch(falsified, &mut watch) {
                        continue;
                    }
                    is_consistent = self.force(falsified, watch);
                }
                watches[kept] = watch;
                kept += 1;
            }
            if kept < next {
                watches.drain(kept..next);
            }
            self.watches[falsified.index()] = watches;
            if !is_consistent {
                return false;
            }
        }
        true
    }

    /// Makes the other watched literal the blocker, and says whether the clause has found a
    /// literal to watch in place of the falsified one.
    #[inline(always)]
    fn move_watch(&mut self, falsified: Lit, watch: &mut Watch) -> bool {
        let (header, rest) = self.arena[watch.clause as usize..].split_at_mut(HEADER);
        let lits = &mut rest[..header[LENGTH] as usize];
        watch.blocker = Lit(lits[0] ^ lits[1] ^ falsified.0);
        if self.values[watch.blocker.index()] == Some(true) {
            return false;
        }
        (lits[0], lits[1]) = (watch.blocker.0, falsified.0);
        let resume = header[RESUME] as usize;
        let is_fit = |at: &usize| self.values[lits[*at] as usize] != Some(false);
        let Some(at) = (resume..lits.len()).find(is_fit).or_else(|| (2..resume).find(is_fit)) else {
            return false;
        };
        header[RESUME] = at as u32;
        lits.swap(1, at);
        self.watches[lits[1] as usize].push(*watch);
        true
    }

    /// Makes the blocker true, since the rest of its clause is false. False if it cannot be.
    #[inline(always)]
    fn force(&mut self, falsified: Lit, Watch { clause, blocker }: Watch) -> bool {
        match (self.value(blocker), clause) {
            (Some(true), _) => {}
            (None, BINARY) => self.assign(blocker, Reason::Binary(falsified)),
            (None, _) => self.assign(blocker, Reason::Clause(clause)),
            (Some(false), _) => {
                let pair = [blocker.0, falsified.0];
                let lits = if clause == BINARY { &pair } else { literals(&self.arena, clause) };
                self.conflict.clear();
                self.conflict.extend(lits.iter().copied().map(Lit));
                return false;
            }
        }
        true
    }

    /// The false literal at a position among those that implied the value of a variable.
    #[inline]
    fn cause(&self, variable: usize, at: usize) -> Option<Lit> {
        match self.reasons[variable] {
            Reason::Decision => None,
            Reason::Binary(other) => (at == 0).then_some(other),
            Reason::Clause(clause) => literals(&self.arena, clause).get(at + 1).copied().map(Lit),
        }
    }

    /// Whether the literal is new to this analysis and not settled for good.
    fn see(&mut self, lit: Lit) -> bool {
        let is_new = !self.seen[lit.variable()] && self.level_of(lit) > 0;
        if is_new {
            self.seen[lit.variable()] = true;
            self.seen_list.push(lit.variable());
        }
        is_new
    }

    fn forget_seen(&mut self, from: usize) {
        self.seen_list.drain(from..).for_each(|variable| self.seen[variable] = false);
    }

    /// Turns a conflict that has a literal of the current level into a clause with only one, and
    /// gives the level at which that clause implies it.
    pub fn analyse(&mut self) -> usize {
        self.conflicts += 1;
        let mut causes = take(&mut self.conflict);
        let (mut learnt, mut open, mut at) = (vec![Lit::TRUE], 0, self.trail.len());
        loop {
            for lit in causes.drain(..) {
                if self.see(lit) {
                    self.activity.bump(lit.variable());
                    if self.level_of(lit) == self.level() { open += 1 } else { learnt.push(lit) }
                }
            }
            at = self.trail[..at].iter().rposition(|lit| self.seen[lit.variable()]).expect("one is open");
            let variable = self.trail[at].variable();
            open -= 1;
            if open == 0 {
                break;
            }
            if let Reason::Clause(clause) = self.reasons[variable] {
                self.arena[clause as usize + USED] = self.conflicts as u32;
            }
            causes.extend((0..).map_while(|at| self.cause(variable, at)));
        }
        let levels = learnt[1..].iter().fold(0u64, |set, lit| set | 1 << (self.level_of(*lit) % 64));
        learnt.retain(|lit| *lit == Lit::TRUE || !self.is_redundant(*lit, levels, &mut causes));
        learnt[0] = !self.trail[at];
        self.forget_seen(0);
        self.activity.decay();
        learnt[1..].sort_unstable_by_key(|lit| std::cmp::Reverse(self.level_of(*lit)));
        self.conflict = learnt;
        self.conflict.get(1).map_or(0, |lit| self.level_of(*lit))
    }

    /// Whether the literals seen so far imply this one. `levels` has their levels, modulo 64.
    fn is_redundant(&mut self, lit: Lit, levels: u64, stack: &mut Vec<Lit>) -> bool {
        let before = self.seen_list.len();
        stack.clear();
        stack.push(lit);
        while let Some(lit) = stack.pop() {
            if matches!(self.reasons[lit.variable()], Reason::Decision)
                || levels >> (self.level_of(lit) % 64) & 1 == 0
            {
                self.forget_seen(before);
                return false;
            }
            let mut at = 0;
            while let Some(cause) = self.cause(lit.variable(), at) {
                at += 1;
                if self.see(cause) {
                    stack.push(cause);
                }
            }
        }
        true
    }

    /// Adds the clause from `analyse`, after backtracking to the level that it gave.
    pub fn learn(&mut self) {
        let lits = take(&mut self.conflict);
        let glue = lits[1..].chunk_by(|a, b| self.level_of(*a) == self.level_of(*b)).count() as u32 + 1;
        let reason = if lits.len() == 1 { Reason::Decision } else { self.attach(&lits, glue) };
        self.assign(lits[0], reason);
        self.conflict = lits;
    }

    /// The decisions from which the value of a literal follows.
    pub fn decisions_behind(&mut self, lit: Lit) -> Vec<Lit> {
        let (mut decisions, mut next) = (Vec::new(), 0);
        self.see(lit);
        while let Some(&variable) = self.seen_list.get(next) {
            next += 1;
            let mut at = 0;
            while let Some(cause) = self.cause(variable, at) {
                at += 1;
                self.see(cause);
            }
            if at == 0 {
                let lit = Lit::positive(variable);
                decisions.push(lit.signed(self.value(lit) == Some(true)));
            }
        }
        self.forget_seen(0);
        decisions
    }

    /// Drops satisfied clauses, and the learnt ones beyond `keep` that have been idle longest.
    /// The level must be 0, and propagation complete.
    pub fn reduce(&mut self, keep: usize) {
        let (arena, now) = (take(&mut self.arena), self.conflicts as u32);
        let word = |clause: u32, at: usize| arena[clause as usize + at];
        let age =
            |clause: u32| (word(clause, GLUE) > LASTING_GLUE).then(|| now.wrapping_sub(word(clause, USED)));
        let mut ages: Vec<_> = self.clauses.iter().filter_map(|clause| age(*clause)).collect();
        ages.sort_unstable();
        let oldest = ages.get(keep).copied().unwrap_or(u32::MAX);
        for (lit, watches) in self.watches.iter_mut().enumerate() {
            let is_open = |lit: usize| self.values[lit].is_none();
            watches.retain(|watch| watch.clause == BINARY && is_open(lit) && is_open(watch.blocker.index()));
        }
        let mut lits = Vec::new();
        self.disposable = 0;
        for clause in take(&mut self.clauses) {
            lits.clear();
            lits.extend(
                literals(&arena, clause)
                    .iter()
                    .copied()
                    .map(Lit)
                    .filter(|lit| self.value(*lit) != Some(false)),
            );
            if age(clause).is_none_or(|age| age <= oldest)
                && lits.iter().all(|lit| self.value(*lit).is_none())
                && let Reason::Clause(kept) = self.attach(&lits, word(clause, GLUE))
            {
                self.arena[kept as usize + USED] = word(clause, USED);
            }
        }
    }
}
