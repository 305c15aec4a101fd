//! Shows that some rules cannot go on for ever by themselves.
//!
//! A rule is taken only finitely often if it moves a variable to a value from which the others cannot bring it
//! back. The rest are then judged without it.

use std::collections::{BTreeMap, BTreeSet};

use polytick_ir::{Ranges, Term, VarId};
use polytick_symmetry::TransitionId;

use super::few_values;
use super::reason::Reasoner;
use crate::program::{Program, Purpose, Rule};

/// For each value of a variable, the set of those that can follow it.
type Moves = Vec<u64>;

pub(super) struct Progress<'a> {
    program: &'a Program<'a>,
    /// The rules that take each transition or a twin of it. Symmetry can turn any of them into any other.
    kin: BTreeMap<TransitionId, Vec<usize>>,
    moves: BTreeMap<usize, Vec<(VarId, Moves)>>,
    admitted: BTreeSet<usize>,
    refused: BTreeSet<usize>,
}

impl<'a> Progress<'a> {
    pub(super) fn new(program: &'a Program<'a>) -> Progress<'a> {
        let mut kin: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (position, rule) in program.rules.iter().enumerate() {
            transitions(program, rule).for_each(|one| kin.entry(one).or_default().push(position));
        }
        Progress { program, kin, moves: BTreeMap::new(), admitted: BTreeSet::new(), refused: BTreeSet::new() }
    }

    /// Adds a rule and its kin to those admitted, if they still cannot go on for ever.
    pub(super) fn admits(&mut self, rule: usize, reasoner: &mut Reasoner) -> bool {
        let program = self.program;
        let kin = transitions(program, &program.rules[rule]).flat_map(|one| &self.kin[&one]);
        let new: BTreeSet<_> = kin.copied().filter(|other| !self.admitted.contains(other)).collect();
        if new.is_empty() || self.refused.contains(&rule) {
            return new.is_empty();
        }
        for other in &new {
            self.moves.entry(*other).or_insert_with(|| moves_of(program, &program.rules[*other], reasoner));
        }
        let ends = self.ends(self.admitted.union(&new).copied().collect(), reasoner);
        if ends { &mut self.admitted } else { &mut self.refused }.extend(new);
        ends
    }

    fn ends(&self, mut rules: Vec<usize>, reasoner: &mut Reasoner) -> bool {
        while !rules.is_empty() && reasoner.spend(rules.len()) {
            let mut reach: BTreeMap<VarId, Moves> = BTreeMap::new();
            for (id, moves) in rules.iter().flat_map(|rule| &self.moves[rule]) {
                let all = reach.entry(*id).or_insert_with(|| vec![0; moves.len()]);
                all.iter_mut().zip(moves).for_each(|(all, own)| *all |= own);
            }
            for reach in reach.values_mut() {
                for via in 0..reach.len() {
                    let onward = reach[via];
                    reach.iter_mut().filter(|set| **set >> via & 1 == 1).for_each(|set| *set |= onward);
                }
            }
            let never_returns = |(id, moves): &(VarId, Moves)| {
                let returns =
                    |from: usize| crate::stepper::bits(moves[from]).any(|to| reach[id][to] >> from & 1 == 1);
                !(0..moves.len()).any(returns)
            };
            let before = rules.len();
            rules.retain(|rule| !self.moves[rule].iter().any(never_returns));
            if rules.len() == before {
                break;
            }
        }
        rules.is_empty()
    }
}

fn transitions(program: &Program, rule: &Rule) -> impl Iterator<Item = TransitionId> {
    let moves = if let Purpose::Fire { moves, .. } = &rule.purpose { &moves[..] } else { &[] };
    moves.iter().map(|one| program.twin((one.component, one.transition)))
}

/// What a rule can do to each variable of few values that it writes.
fn moves_of(program: &Program, rule: &Rule, reasoner: &mut Reasoner) -> Vec<(VarId, Moves)> {
    let moves = rule.updates.iter().filter_map(|(id, update)| {
        let variable = program.variables[id.index()];
        let values = few_values(variable)?;
        let mut after = |value: &Term| {
            let here = variable.equals(*value);
            if !reasoner.spend(0) {
                return u64::MAX >> (64 - values.len());
            }
            if !Ranges::may_hold(reasoner.given(here, rule.guard)) {
                return 0;
            }
            let target = reasoner.given(here & rule.guard, *update);
            values.iter().position(|it| *it == target).map_or(u64::MAX >> (64 - values.len()), |at| 1 << at)
        };
        Some((*id, values.iter().map(&mut after).collect()))
    });
    moves.collect()
}
