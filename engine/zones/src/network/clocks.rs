//! Which variables are clocks.

use ahash::{AHashMap, AHashSet};
use polytick_ir::{Dynamics, Instance, Kind, Law, Leaves, Term};

use crate::{Fit, Unfit};

const NO_CLOCK: Unfit = Unfit("a continuous variable does not always have rate 1");

/// The clocks, numbered from 0 in the order of their declarations.
pub(crate) struct Clocks {
    numbers: AHashMap<Term, u32>,
}

impl Clocks {
    /// Every law must give a variable rate 1, and some process must do so in all its locations.
    pub(super) fn of(instance: &Instance) -> Fit<Clocks> {
        let (mut always, mut ever) = (AHashSet::new(), AHashSet::new());
        for process in &instance.processes {
            always.extend(ticking(&process.dynamics)?);
            let mut locations: AHashMap<Term, usize> = AHashMap::new();
            for location in &process.locations {
                ticking(location)?.into_iter().for_each(|clock| *locations.entry(clock).or_default() += 1);
            }
            ever.extend(locations.keys().copied());
            always
                .extend(locations.into_iter().filter(|(_, n)| *n == process.locations.len()).map(|it| it.0));
        }
        if !ever.is_subset(&always) {
            return Err(NO_CLOCK);
        }
        let terms: Vec<_> =
            instance.variables.iter().map(|it| it.term).filter(|it| always.contains(it)).collect();
        if terms.iter().any(|clock| clock.ty() != polytick_ir::Type::real()) {
            return Err(Unfit("a clock has a range"));
        }
        Ok(Clocks { numbers: terms.iter().copied().zip(0..).collect() })
    }

    pub(crate) fn count(&self) -> usize {
        self.numbers.len()
    }

    pub(crate) fn number(&self, variable: Term) -> Option<u32> {
        self.numbers.get(&variable).copied()
    }

    pub(super) fn occur_in(&self, term: Term) -> bool {
        let mut found = false;
        Term::walk([term], Leaves::VAR, |part| found |= self.numbers.contains_key(&part));
        found
    }
}

/// The variables that the flows give rate 1, if that is all that they say.
fn ticking(dynamics: &Dynamics) -> Fit<AHashSet<Term>> {
    let (one, mut clocks) = (Term::int(1), AHashSet::new());
    for flow in &dynamics.flows {
        match &flow.law {
            Law::Rate { place, low, high } if *low == one.into() && low == high => clocks.extend([*place]),
            Law::Evolution { place, value } if *value == (*place + Term::elapsed()).into() => {
                clocks.extend([*place])
            }
            Law::Constraint(constraint) => {
                for equation in constraint.conjuncts() {
                    let Kind::Compare(_, polynomial) = equation.kind() else { return Err(NO_CLOCK) };
                    match polynomial.monomials().next().map(|(rate, _)| (rate, rate.kind())) {
                        Some((rate, Kind::Rate(place))) if equation == rate.equals(one) => {
                            clocks.insert(*place)
                        }
                        _ => return Err(NO_CLOCK),
                    };
                }
            }
            _ => return Err(NO_CLOCK),
        }
    }
    Ok(clocks)
}
