//! The mu-calculus, by iteration over regions.

use polytick_ir::{Mu, Term, descend};

use crate::{Failure, Region, Space};

/// The states of a universe that satisfy a closed formula. `atoms` are its conditions over the instance,
/// from left to right.
pub fn satisfying(space: &Space, universe: &Region, formula: &Mu, atoms: &[Term]) -> Result<Region, Failure> {
    let atoms = atoms.iter().map(|atom| space.restrict(universe, *atom)).collect::<Result<_, _>>()?;
    let mut evaluation = Evaluation { space, universe, atoms, next_atom: 0, variables: Vec::new() };
    space.guarded(|| evaluation.of(formula))
}

struct Evaluation<'a> {
    space: &'a Space<'a>,
    universe: &'a Region,
    atoms: Vec<Region>,
    next_atom: usize,
    /// The current guess for each fixpoint around the formula, the outermost first.
    variables: Vec<Region>,
}

impl Evaluation<'_> {
    fn of(&mut self, formula: &Mu) -> Result<Region, Failure> {
        self.space.budget.check()?;
        let universe = self.universe;
        descend(|| match formula {
            Mu::Holds(_) => {
                self.next_atom += 1;
                Ok(self.atoms[self.next_atom - 1].clone())
            }
            Mu::Not(inner) => Ok(universe.diff(&self.of(inner)?)),
            Mu::And(parts) => {
                parts.iter().try_fold(universe.clone(), |all, part| Ok(all.and(&self.of(part)?)))
            }
            Mu::Or(parts) => {
                parts.iter().try_fold(Region::default(), |any, part| Ok(any.or(&self.of(part)?)))
            }
            Mu::SomeNext(inner) => self.space.pre_within(universe, &self.of(inner)?),
            Mu::Least(body) => self.fixpoint(body, Region::default(), |old, new| old.includes(new)),
            Mu::Greatest(body) => self.fixpoint(body, universe.clone(), |old, new| new.includes(old)),
            Mu::Variable(level) => Ok(self.variables[*level].clone()),
        })
    }

    fn fixpoint(
        &mut self,
        body: &Mu,
        mut guess: Region,
        is_stable: fn(&Region, &Region) -> bool,
    ) -> Result<Region, Failure> {
        let first_atom = self.next_atom;
        loop {
            self.next_atom = first_atom;
            self.variables.push(guess);
            let next = self.of(body)?.simplified();
            if self.variables.pop().is_some_and(|old| is_stable(&old, &next)) {
                return Ok(next);
            }
            guess = next;
        }
    }
}
