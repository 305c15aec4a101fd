//! Which variables are enumerated, and which are dimensions of the polyhedra.

use std::sync::Arc;

use ahash::AHashSet;
use polytick_ir::{Instance, Kind, Law, Leaves, Num, Role, Term, Value, VarId};

/// The values of the discrete variables; a Boolean is 0 or 1.
pub(crate) type Discrete = Arc<[Num]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    Discrete(usize),
    Dimension(usize),
}

pub(crate) struct Slots {
    of: Vec<Slot>,
    /// The variable in each position of a [`Discrete`].
    pub(crate) discrete: Vec<Term>,
    /// The variable of each dimension.
    pub(crate) dimensions: Vec<Term>,
}

impl Slots {
    /// Reals that change are dimensions, which lets hulls merge their values, but for coefficients
    /// that only ever hold what the discrete state gives. An integer parameter with no range is a dimension too, which can only add behaviour.
    pub(crate) fn new(instance: &Instance) -> Slots {
        let is_real = |term: Term| term.ty().is_numeric() && !term.ty().is_integer();
        let flows = || instance.all_dynamics().flat_map(|(_, dynamics)| &dynamics.flows);
        let mut continuous: AHashSet<VarId> = flows()
            .filter_map(|flow| match &flow.law {
                Law::Rate { place, .. } | Law::Evolution { place, .. } => place.as_var(),
                Law::Constraint(_) => None,
            })
            .collect();
        for (id, variable) in instance.declared() {
            let is_unbounded = variable.term.ty().is_numeric()
                && <[_; 2]>::from(variable.term.ty().bounds()).contains(&None);
            let starts_free = variable.initial.is_none_or(|value| value.mentions(Leaves::VAR));
            if variable.role == Role::Analog
                || (starts_free
                    && (is_real(variable.term) || (is_unbounded && variable.role == Role::Constant)))
            {
                continuous.insert(id);
            }
        }
        let writes = instance
            .edges()
            .flat_map(|edge| &edge.effect.assignments)
            .filter(|write| is_real(write.variable));
        let writes: Vec<_> = writes
            .filter_map(|write| Some((write.variable.as_var().filter(|id| !continuous.contains(id))?, write)))
            .map(|(id, write)| {
                (id, write.value, Term::variables(write.value.into_iter().chain([write.when])))
            })
            .collect();
        let mut coefficients = if writes.is_empty() { AHashSet::new() } else { coefficients(instance) };
        while let Some((.., reads)) = writes.iter().find(|(id, _, reads)| {
            coefficients.contains(id) && reads.iter().any(|read| !coefficients.contains(read))
        }) {
            coefficients.extend(reads);
        }
        loop {
            let before = continuous.len();
            for (id, value, reads) in &writes {
                if !coefficients.contains(id)
                    || value.is_none_or(has_real_unknown)
                    || reads.iter().any(|read| continuous.contains(read))
                {
                    continuous.insert(*id);
                }
            }
            if continuous.len() == before {
                break;
            }
        }
        let mut slots = Slots { of: Vec::new(), discrete: Vec::new(), dimensions: Vec::new() };
        for (id, variable) in instance.declared() {
            let (list, slot): (_, fn(usize) -> Slot) = if continuous.contains(&id) {
                (&mut slots.dimensions, Slot::Dimension)
            } else {
                (&mut slots.discrete, Slot::Discrete)
            };
            slots.of.push(slot(list.len()));
            list.push(variable.term);
        }
        slots
    }

    pub(crate) fn of(&self, variable: VarId) -> Slot {
        self.of[variable.index()]
    }

    pub(crate) fn position(&self, variable: VarId) -> Option<usize> {
        if let Slot::Discrete(position) = self.of(variable) { Some(position) } else { None }
    }

    pub(crate) fn dimension(&self, variable: VarId) -> Option<usize> {
        if let Slot::Dimension(dimension) = self.of(variable) { Some(dimension) } else { None }
    }

    /// The values of the instance's variables.
    pub(crate) fn join(&self, discrete: &[Num], point: &[Num]) -> Vec<Value> {
        let value = |slot: &Slot| match *slot {
            Slot::Discrete(position) => typed(self.discrete[position], &discrete[position]),
            Slot::Dimension(dimension) => point[dimension].clone().into(),
        };
        self.of.iter().map(value).collect()
    }

    /// The discrete part and the point of these values of the instance's variables.
    pub(crate) fn split(&self, values: &[Value]) -> (Discrete, Vec<Num>) {
        let number =
            |variable: &Term| untyped(&values[variable.as_var().expect("slots hold variables").index()]);
        (self.discrete.iter().map(number).collect(), self.dimensions.iter().map(number).collect())
    }
}

/// The value that a number stands for in a term of that type.
pub(crate) fn typed(term: Term, number: &Num) -> Value {
    if term.ty().is_bool() { Value::Bool(!number.is_zero()) } else { number.clone().into() }
}

pub(crate) fn untyped(value: &Value) -> Num {
    value.as_number().cloned().unwrap_or_else(|| Num::int((*value == Value::Bool(true)).into()))
}

fn has_real_unknown(term: Term) -> bool {
    let mut found = false;
    Term::walk([term], Leaves::LOCAL, |part| {
        found |= matches!(part.kind(), Kind::Local(local) if !local.ty.is_integer())
    });
    found
}

/// The variables that a rate, a product, a quotient or a floor reads.
fn coefficients(instance: &Instance) -> AHashSet<VarId> {
    let dynamics = || instance.all_dynamics().map(|(_, dynamics)| dynamics);
    let mut readers: Vec<_> =
        dynamics().flat_map(|dynamics| &dynamics.flows).flat_map(|flow| flow.law.terms()).collect();
    let asked = instance
        .properties
        .iter()
        .filter_map(|property| property.condition())
        .flat_map(|condition| condition.terms());
    let terms = dynamics()
        .flat_map(|dynamics| dynamics.terms())
        .chain(instance.edges().flat_map(crate::liveness::terms))
        .chain(asked);
    Term::walk(terms, Leaves::VAR, |term| {
        readers.extend(
            matches!(term.kind(), Kind::Product(_) | Kind::Inverse(_) | Kind::Floor(_)).then_some(term),
        )
    });
    Term::variables(readers).into_iter().collect()
}
