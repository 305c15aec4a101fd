//! Which literals the assertions rest on.
//!
//! A goal is a clause that needs a true literal. Assertions are goals, and the literal that meets a
//! goal brings its own: a disjunction needs one operand, a conjunction each. Once no goal is open,
//! the assertions hold whatever the other atoms are, so those are never decided.

use std::ops::Range;

use crate::sat::{Lit, Sat};

/// How far the goals have been worked through.
#[derive(Clone, Copy, Default)]
pub(crate) struct Mark {
    roots_met: usize,
    agenda_met: usize,
    agenda: usize,
    relevant: usize,
}

#[derive(Default)]
pub(crate) struct Relevance {
    arena: Vec<Lit>,
    goals: Vec<Range<u32>>,
    /// By literal, the goals that it brings.
    needs: Vec<Range<u32>>,
    roots: Vec<u32>,
    roots_met: usize,
    agenda: Vec<u32>,
    agenda_met: usize,
    is_relevant: Vec<bool>,
    /// The true literals that meet goals.
    pub relevant: Vec<Lit>,
}

impl Relevance {
    pub fn add_variable(&mut self) {
        self.needs.extend([0..0, 0..0]);
        self.is_relevant.extend([false; 2]);
    }

    /// Adds a goal that a literal brings. All those of one literal must be added in a row.
    pub fn add_need(&mut self, owner: Lit, goal: &[Lit]) {
        let id = self.store(goal);
        let needs = &mut self.needs[owner.index()];
        *needs = if needs.start == needs.end { id } else { needs.start }..id + 1;
    }

    pub fn needs(&self, lit: Lit) -> Range<u32> {
        self.needs[lit.index()].clone()
    }

    pub fn add_root(&mut self, goal: &[Lit]) {
        let id = self.store(goal);
        self.roots.push(id);
    }

    fn store(&mut self, goal: &[Lit]) -> u32 {
        let start = self.arena.len() as u32;
        self.arena.extend(goal);
        self.goals.push(start..self.arena.len() as u32);
        self.goals.len() as u32 - 1
    }

    pub fn goal(&self, id: u32) -> &[Lit] {
        let range = &self.goals[id as usize];
        &self.arena[range.start as usize..range.end as usize]
    }

    /// Makes a true literal relevant.
    pub fn rely_on(&mut self, lit: Lit) {
        if !std::mem::replace(&mut self.is_relevant[lit.index()], true) {
            self.relevant.push(lit);
            self.agenda.extend(self.needs[lit.index()].clone());
        }
    }

    /// The first goal that has no true literal.
    pub fn open_goal(&mut self, sat: &Sat) -> Option<u32> {
        loop {
            let pending = self.agenda.get(self.agenda_met).copied();
            let id = pending.or_else(|| self.roots.get(self.roots_met).copied())?;
            let mut best = None;
            for &lit in self.goal(id).iter().filter(|lit| sat.value(**lit) == Some(true)) {
                if self.is_relevant[lit.index()] || self.needs[lit.index()].is_empty() {
                    best = Some(lit);
                    break;
                }
                best = best.or(Some(lit));
            }
            let Some(lit) = best else { return Some(id) };
            self.rely_on(lit);
            *if pending.is_some() { &mut self.agenda_met } else { &mut self.roots_met } += 1;
        }
    }

    pub fn mark(&self) -> Mark {
        let Relevance { roots_met, agenda_met, .. } = *self;
        Mark { roots_met, agenda_met, agenda: self.agenda.len(), relevant: self.relevant.len() }
    }

    pub fn undo(&mut self, mark: Mark) {
        (self.roots_met, self.agenda_met) = (mark.roots_met, mark.agenda_met);
        self.agenda.truncate(mark.agenda);
        self.relevant.drain(mark.relevant..).for_each(|lit| self.is_relevant[lit.index()] = false);
    }
}
