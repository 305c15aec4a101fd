//! Order-sorted matching modulo `assoc`, `comm` and `id:`.

use polytick_ir::descend;

use super::{Id, Reduced, Rewriter};
use crate::cafe::spec::OpId;

/// A match that is being built.
#[derive(Default)]
pub struct Match {
    /// Variables with their values.
    pub values: Vec<(Id, Id)>,
    /// The operands of an `assoc` operator that the left side of an equation leaves on either side.
    pub before: Vec<Id>,
    pub after: Vec<Id>,
}

/// What is done with each match, until it answers `true`.
pub type Then<'a> = &'a mut dyn FnMut(&mut Rewriter, &mut Match) -> Reduced<bool>;

/// The operands of one `assoc` operator.
#[derive(Clone, Copy)]
struct Row {
    operator: OpId,
    /// The identity, if it takes part in matching.
    identity: Option<Id>,
    /// Whether operands may be left over.
    is_extended: bool,
}

impl Rewriter {
    /// Matches the left side of an equation, which may cover only some operands of an `assoc` operator.
    pub(super) fn match_left_side(&mut self, left: Id, subject: Id, then: Then) -> Reduced<bool> {
        let found = &mut Match::default();
        let assoc = self.store.operator(left).filter(|operator| self.store.module.operator(*operator).assoc);
        let Some(operator) = assoc else { return self.matches(left, subject, found, then) };
        let row = Row { operator, identity: self.matching_identity(operator), is_extended: true };
        let subjects = self.store[subject].arguments.clone();
        if self.store.module.operator(operator).comm {
            return self.match_row(row, left, &subjects, found, then);
        }
        for start in 0..subjects.len() {
            if self.match_row(row, left, &subjects[start..], found, then)? {
                return Ok(true);
            }
            found.before.push(subjects[start]);
        }
        Ok(false)
    }

    pub(super) fn matching_identity(&self, operator: OpId) -> Option<Id> {
        let declared = self.store.module.operator(operator).identity.as_ref()?;
        self.store.identity(operator).filter(|_| declared.matches)
    }

    fn matches(&mut self, pattern: Id, subject: Id, found: &mut Match, then: Then) -> Reduced<bool> {
        if self.store[pattern].is_ground {
            return Ok(pattern == subject && then(self, found)?);
        }
        let Some(operator) = self.store.operator(pattern) else {
            return self.bind(pattern, subject, found, then);
        };
        let identity = self.matching_identity(operator);
        let is_same = self.store.operator(subject) == Some(operator);
        if !is_same && identity.is_none() {
            return Ok(false);
        }
        let declared = self.store.module.operator(operator);
        if declared.assoc {
            let row = Row { operator, identity, is_extended: false };
            return self.match_row(row, pattern, &self.row_of(row, subject), found, then);
        }
        let (patterns, subjects) =
            (self.store[pattern].arguments.clone(), self.store[subject].arguments.clone());
        let swapped = (is_same && declared.comm).then(|| [subjects[1], subjects[0]]);
        if is_same && self.match_each(&patterns, &subjects, found, then)? {
            return Ok(true);
        }
        let padded = identity.into_iter().flat_map(|identity| [[subject, identity], [identity, subject]]);
        for subjects in swapped.into_iter().chain(padded) {
            if self.match_each(&patterns, &subjects, found, then)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn bind(&mut self, variable: Id, value: Id, found: &mut Match, then: Then) -> Reduced<bool> {
        if let Some(bound) = found.value(variable) {
            return Ok(bound == value && then(self, found)?);
        }
        if !self.store.module.within(self.store[value].sort, self.store[variable].sort) {
            return Ok(false);
        }
        found.values.push((variable, value));
        let is_accepted = then(self, found);
        found.values.pop();
        is_accepted
    }

    fn match_each(
        &mut self,
        patterns: &[Id],
        subjects: &[Id],
        found: &mut Match,
        then: Then,
    ) -> Reduced<bool> {
        let Some((first, rest)) = patterns.split_first() else { return then(self, found) };
        descend(|| {
            self.matches(*first, subjects[0], found, &mut |this, found| {
                this.match_each(rest, &subjects[1..], found, then)
            })
        })
    }

    fn row_of(&self, row: Row, term: Id) -> Vec<Id> {
        if Some(term) == row.identity { Vec::new() } else { self.store.operands(row.operator, term) }
    }

    fn match_row(
        &mut self,
        row: Row,
        pattern: Id,
        subjects: &[Id],
        found: &mut Match,
        then: Then,
    ) -> Reduced<bool> {
        let mut patterns = self.store[pattern].arguments.to_vec();
        if !self.store.module.operator(row.operator).comm {
            return self.match_sequence(row, &patterns, subjects, found, then);
        }
        // What takes one operand has the fewest choices, so it goes first.
        patterns.sort_by_key(|part| (self.store.is_variable(*part), self.takes_many(row, *part)));
        self.match_bag(row, &patterns, subjects, found, then)
    }

    fn takes_many(&self, row: Row, pattern: Id) -> bool {
        let module = &self.store.module;
        let fits = |sort| module.within(sort, self.store[pattern].sort);
        self.store.is_variable(pattern)
            && module.operator(row.operator).ranks.iter().any(|rank| fits(rank.result))
    }

    /// How many of the operands that are left the first pattern may take.
    fn counts(
        &self,
        row: Row,
        patterns: &[Id],
        left: usize,
        found: &Match,
    ) -> std::ops::RangeInclusive<usize> {
        let least = usize::from(row.identity.is_none());
        let (least, most) = match found.value(patterns[0]).map(|value| self.row_of(row, value).len()) {
            Some(count) => (count, count),
            None if self.takes_many(row, patterns[0]) => {
                (least, left.saturating_sub(least * (patterns.len() - 1)))
            }
            None => (least, 1),
        };
        let takes_all = patterns.len() == 1 && !row.is_extended;
        (if takes_all { least.max(left) } else { least })..=most.min(left)
    }

    fn finish_row(&mut self, row: Row, left: &[Id], found: &mut Match, then: Then) -> Reduced<bool> {
        if row.is_extended {
            found.after = left.to_vec();
        }
        then(self, found)
    }

    fn match_sequence(
        &mut self,
        row: Row,
        patterns: &[Id],
        subjects: &[Id],
        found: &mut Match,
        then: Then,
    ) -> Reduced<bool> {
        let Some((first, rest)) = patterns.split_first() else {
            return self.finish_row(row, subjects, found, then);
        };
        for count in self.counts(row, patterns, subjects.len(), found).rev() {
            self.spend(count / 8 + 1)?;
            let part = self.store.apply(row.operator, subjects[..count].to_vec());
            let then: Then =
                &mut |this, found| this.match_sequence(row, rest, &subjects[count..], found, then);
            if descend(|| self.matches(*first, part, found, then))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn match_bag(
        &mut self,
        row: Row,
        patterns: &[Id],
        subjects: &[Id],
        found: &mut Match,
        then: Then,
    ) -> Reduced<bool> {
        let Some((first, rest)) = patterns.split_first() else {
            return self.finish_row(row, subjects, found, then);
        };
        if let Some(value) = found.value(*first) {
            let mut left = subjects.to_vec();
            for operand in self.row_of(row, value) {
                let Ok(at) = left.binary_search(&operand) else { return Ok(false) };
                left.remove(at);
            }
            let may_go_on = left.is_empty() || !rest.is_empty() || row.is_extended;
            return Ok(may_go_on && descend(|| self.match_bag(row, rest, &left, found, then))?);
        }
        for count in self.counts(row, patterns, subjects.len(), found).rev() {
            let mut chosen: Vec<_> = (0..count).collect();
            loop {
                self.spend(subjects.len() / 8 + 1)?;
                let part = self.store.apply(row.operator, chosen.iter().map(|at| subjects[*at]).collect());
                let then: Then = &mut |this, found| {
                    let left = (0..subjects.len()).filter(|at| chosen.binary_search(at).is_err());
                    this.match_bag(row, rest, &left.map(|at| subjects[at]).collect::<Vec<_>>(), found, then)
                };
                if descend(|| self.matches(*first, part, found, then))? {
                    return Ok(true);
                }
                if !next_choice(&mut chosen, subjects.len()) {
                    break;
                }
            }
        }
        Ok(false)
    }
}

impl Match {
    fn value(&self, variable: Id) -> Option<Id> {
        self.values.iter().find(|(bound, _)| *bound == variable).map(|(_, value)| *value)
    }
}

/// Moves on to the next ascending choice of positions below `total`, if there is one.
fn next_choice(chosen: &mut [usize], total: usize) -> bool {
    let count = chosen.len();
    let Some(at) = (0..count).rev().find(|at| chosen[*at] + count - at < total) else { return false };
    let first = chosen[at] + 1;
    chosen[at..].iter_mut().zip(first..).for_each(|(position, next)| *position = next);
    true
}
