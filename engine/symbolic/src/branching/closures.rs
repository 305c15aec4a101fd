//! The coarsest quotients that respect some observable conditions. Neither need be finite, so both give up
//! when the space's budget runs out.

use polytick_ir::Term;

use crate::{Failure, Region, Space};

/// A finite system with one state for each class of equivalent states.
#[derive(Clone, Debug)]
pub struct Quotient {
    /// They partition the universe.
    pub classes: Vec<Region>,
    /// For each class, the classes that one step leads to from some of its states.
    pub successors: Vec<Vec<usize>>,
}

/// Closes the observables under Pre, And and Diff, which ends exactly if bisimilarity has finitely many
/// classes, as it has in a timed automaton.
pub fn bisimilarity(space: &Space, universe: &Region, observables: &[Term]) -> Result<Quotient, Failure> {
    space.guarded(|| {
        let mut classes = cells(space, universe, observables)?;
        let mut splitters = classes.clone();
        while let Some(splitter) = splitters.pop() {
            splitters.extend(split(space, &mut classes, &space.pre_within(universe, &splitter)?)?);
        }
        quotient(space, classes)
    })
}

/// Closes the observables under Pre, and under And with observables. That ends exactly if having the same
/// finite traces has finitely many classes, as it has in a bounded initialised rectangular automaton.
pub fn trace_equivalence(
    space: &Space,
    universe: &Region,
    observables: &[Term],
) -> Result<Quotient, Failure> {
    space.guarded(|| {
        let letters = cells(space, universe, observables)?;
        let (mut generated, mut classes, mut done) = (letters.clone(), letters.clone(), 0);
        while let Some(region) = generated.get(done) {
            let before = space.pre_within(universe, region)?;
            for starts in letters.iter().map(|letter| letter.and(&before)).filter(|starts| !starts.is_empty())
            {
                if !generated.iter().any(|known| known.includes(&starts) && starts.includes(known)) {
                    split(space, &mut classes, &starts)?;
                    generated.push(starts);
                }
            }
            done += 1;
        }
        quotient(space, classes)
    })
}

/// The sets of states that agree on every observable.
fn cells(space: &Space, universe: &Region, observables: &[Term]) -> Result<Vec<Region>, Failure> {
    let mut cells = Vec::from_iter((!universe.is_empty()).then(|| universe.clone()));
    for observable in observables {
        split(space, &mut cells, &space.restrict(universe, *observable)?)?;
    }
    Ok(cells)
}

/// Cuts each class along a region, and gives the halves that this made.
fn split(space: &Space, classes: &mut Vec<Region>, along: &Region) -> Result<Vec<Region>, Failure> {
    let mut halves = Vec::new();
    for position in 0..classes.len() {
        space.budget.check()?;
        let inside = classes[position].and(along);
        if !inside.is_empty() && !along.includes(&classes[position]) {
            let both = [inside.simplified(), classes[position].diff(along).simplified()];
            halves.extend(both.clone());
            let [inside, outside] = both;
            classes[position] = inside;
            classes.push(outside);
        }
    }
    Ok(halves)
}

fn quotient(space: &Space, classes: Vec<Region>) -> Result<Quotient, Failure> {
    let successors = |class| {
        let after = space.post(class)?;
        Ok((0..classes.len()).filter(|other| !classes[*other].and(&after).is_empty()).collect())
    };
    Ok(Quotient { successors: classes.iter().map(successors).collect::<Result<_, Failure>>()?, classes })
}
