//! What one discrete state demands of the reals, and how they move in it.

use std::sync::{Arc, OnceLock};

use polytick_ir::{Checked, Claim, Dynamics, Law, Num, Remark, Term, in_powers_of};
use polytick_polyhedra::{Affine, Constraint, Polyhedron, Rates, Relation};

use crate::linear::{Cases, Lineariser, everywhere};
use crate::slots::Discrete;
use crate::{Direction, Failure, Space};

pub(crate) struct Mode {
    pub(crate) discrete: Discrete,
    /// The dimensions that regions leave unconstrained here.
    pub(crate) dead: Vec<usize>,
    /// Includes the points at which an invariant is not defined, so that they are found.
    pub(crate) invariant: Cases,
    /// `None` if no time can pass.
    pub(crate) time: Option<Time>,
    /// For each property, the points that answer it; worked out on first use.
    answers: OnceLock<Result<Vec<Cases>, Failure>>,
}

pub(crate) struct Time {
    pub(crate) velocity: Arc<Velocity>,
    /// Where the invariant holds and nothing is urgent, if that is not all of the invariant.
    calm: Option<Cases>,
    /// Where the invariant holds and something is urgent.
    pub(crate) urgent: Cases,
    pub(crate) from: Cases,
    pub(crate) to: Cases,
}

/// The rates that a flow allows.
pub(crate) struct Velocity {
    /// Of every dimension.
    pub(crate) allowed: Polyhedron,
    /// With the dead dimensions at rest.
    forward: Rates,
    backward: OnceLock<Rates>,
    cone: OnceLock<Option<Polyhedron>>,
}

impl Velocity {
    /// All the ways that a point can move forward, if the rates are compact.
    pub(crate) fn cone(&self) -> Option<&Polyhedron> {
        let from_origin = || {
            let dimensions = self.allowed.dimensions();
            let origin: Vec<_> = (0..dimensions).map(|dimension| fixed(dimension, &Num::ZERO)).collect();
            Polyhedron::new(dimensions, &origin)?.elapse(&self.forward, false, &[])
        };
        self.cone.get_or_init(|| self.forward.is_compact().then(from_origin).flatten()).as_ref()
    }

    pub(crate) fn rates(&self, direction: Direction) -> &Rates {
        match direction {
            Direction::Forward => &self.forward,
            Direction::Backward => self.backward.get_or_init(|| self.forward.reversed()),
        }
    }
}

impl Time {
    /// Whether a time step may start and end anywhere.
    pub(crate) fn is_unconditional(&self) -> bool {
        [&self.from, &self.to].iter().all(|cases| cases.iter().any(Vec::is_empty))
    }
}

/// That a dimension has a value.
pub(crate) fn fixed(dimension: usize, value: &Num) -> Constraint {
    Constraint::new(&Affine::new([(dimension, Num::ONE)], -value), Relation::Equal)
}

impl Mode {
    pub(crate) fn new(space: &Space, discrete: Discrete) -> Result<Mode, Failure> {
        let in_force = in_force(space, &discrete);
        let mut linear = Lineariser::new(space, &discrete);
        let mut all = |kind: fn(&Dynamics) -> &Vec<Checked>, wanted: bool| {
            in_force.iter().flat_map(|dynamics| kind(dynamics)).try_fold(everywhere(true), |all, clause| {
                let holds = if wanted { clause.term } else { !clause.term };
                let cases = linear.cases(
                    if clause.checks.is_empty() { holds } else { clause.defined().implies(holds) },
                    true,
                )?;
                linear.both(all, &cases)
            })
        };
        let invariant = all(|dynamics| &dynamics.invariants, true)?;
        let dead = space.liveness.dead(&discrete);
        let mut time = None;
        if let Some(velocity) = velocity(space, &discrete, &in_force, &dead)? {
            let (from, to) =
                (all(|dynamics| &dynamics.tick_from, true)?, all(|dynamics| &dynamics.tick_to, true)?);
            let calm = all(|dynamics| &dynamics.urgency, false)?;
            let urgency = in_force
                .iter()
                .flat_map(|dynamics| &dynamics.urgency)
                .map(|clause| clause.defined() & clause.term);
            let urgent = linear.cases(Term::any(urgency), true)?;
            let (calm, urgent) = match urgent.is_empty() {
                true => (None, urgent),
                false => (Some(linear.both(calm, &invariant)?), linear.both(urgent, &invariant)?),
            };
            time = Some(Time { velocity, calm, urgent, from, to });
        }
        Ok(Mode { discrete: discrete.clone(), dead, invariant, time, answers: OnceLock::new() })
    }

    /// The mode in which time passes only through these points, which satisfy the invariant.
    pub(crate) fn within(&self, points: &polytick_polyhedra::Union) -> Mode {
        let cut = |cases: &Cases| {
            let parts =
                points.pieces().iter().flat_map(|piece| cases.iter().filter_map(|case| piece.meet(case)));
            parts.map(|part| part.constraints()).collect()
        };
        let time = self.time.as_ref().map(|time| Time {
            velocity: time.velocity.clone(),
            calm: time.calm.as_ref().map(cut),
            urgent: cut(&time.urgent),
            from: time.from.clone(),
            to: time.to.clone(),
        });
        let invariant = points.pieces().iter().map(Polyhedron::constraints).collect();
        Mode {
            discrete: self.discrete.clone(),
            dead: self.dead.clone(),
            invariant,
            time,
            answers: OnceLock::new(),
        }
    }

    /// The convex pieces that time can pass through.
    pub(crate) fn passages(&self) -> &Cases {
        self.time.as_ref().and_then(|time| time.calm.as_ref()).unwrap_or(&self.invariant)
    }

    /// For each property, the points that refute it or witness it. Those of `well_defined` are where
    /// a property or a clause about time has no value; faults of transitions are not among them.
    pub(crate) fn answers(&self, space: &Space) -> Result<&[Cases], Failure> {
        let compute = || {
            let mut linear = Lineariser::new(space, &self.discrete);
            let properties = &space.instance.properties;
            let answer = |property: &polytick_ir::Property| {
                let term = match &property.claim {
                    Claim::Always { condition, .. } => condition.defined() & !condition.term,
                    Claim::Reachable(condition) => condition.defined() & condition.term,
                    Claim::WellDefined => {
                        let of_time = in_force(space, &self.discrete).into_iter().flat_map(checks_of);
                        !Term::all(
                            properties
                                .iter()
                                .filter_map(|p| p.condition().map(Checked::defined))
                                .chain(of_time),
                        )
                    }
                    Claim::DeadlockFree | Claim::TimelockFree | Claim::Temporal(_) => Term::bool(false),
                };
                linear.span = property.span;
                linear.cases(term, true)
            };
            properties.iter().map(answer).collect()
        };
        self.answers.get_or_init(compute).as_deref().map_err(Failure::clone)
    }
}

/// The conditions under which the clauses of some dynamics are defined.
pub(crate) fn checks_of(dynamics: &Dynamics) -> impl Iterator<Item = Term> {
    let of_flows = dynamics.flows.iter().flat_map(|flow| match &flow.law {
        Law::Rate { low, high, .. } => vec![low, high],
        Law::Evolution { value, .. } => vec![value],
        Law::Constraint(_) => Vec::new(),
    });
    let clauses = [&dynamics.invariants, &dynamics.urgency, &dynamics.tick_from, &dynamics.tick_to]
        .into_iter()
        .flatten();
    clauses.chain(of_flows).flat_map(|clause| &clause.checks).map(|check| check.condition)
}

fn in_force<'a>(space: &'a Space, discrete: &[Num]) -> Vec<&'a Dynamics> {
    let each = space.instance.processes.iter().flat_map(|process| {
        let location = process.location.and_then(|id| discrete[space.slots.position(id)?].to_usize());
        [Some(&process.dynamics), location.and_then(|at| process.locations.get(at))]
    });
    each.flatten().collect()
}

fn velocity(
    space: &Space,
    discrete: &[Num],
    in_force: &[&Dynamics],
    dead: &[usize],
) -> Result<Option<Arc<Velocity>>, Failure> {
    if !space.instance.timed {
        return Ok(None);
    }
    let mut linear = Lineariser::new(space, discrete).over_rates();
    let mut at_rest: Vec<bool> =
        space.slots.dimensions.iter().map(|variable| !space.is_analog(*variable)).collect();
    let mut constraints = Vec::new();
    for flow in in_force.iter().flat_map(|dynamics| &dynamics.flows) {
        let refuse = |why: &str| Failure::Unsupported(Remark::new(flow.span, format!("this flow {why}")));
        let (moving, law) = match &flow.law {
            Law::Constraint(constraint) => (None, *constraint),
            Law::Rate { place, low, high } if low.term == high.term => {
                (place.as_var(), place.rate().equals(low.term))
            }
            Law::Rate { place, low, high } => {
                (place.as_var(), low.term.le(place.rate()) & place.rate().le(high.term))
            }
            Law::Evolution { place, value } => match in_powers_of(Term::elapsed(), value.term).as_deref() {
                Some([start]) if start == place => continue,
                Some([start, slope]) if start == place => (place.as_var(), place.rate().equals(*slope)),
                _ => return Err(refuse("is not linear in time")),
            },
        };
        if let Some(dimension) = moving.and_then(|id| space.slots.dimension(id)) {
            at_rest[dimension] = false;
        }
        linear.span = flow.span;
        match &linear.cases(law, true)?[..] {
            [] => return Ok(None),
            [only] => constraints.extend_from_slice(only),
            _ => return Err(refuse("is not convex")),
        }
    }
    constraints.extend(
        (0..at_rest.len())
            .filter(|dimension| at_rest[*dimension])
            .map(|dimension| fixed(dimension, &Num::ZERO)),
    );
    let key = (constraints, dead.to_vec());
    if let Some(known) = space.velocities.get(&key) {
        return Ok(known.clone());
    }
    let velocity = Polyhedron::new(at_rest.len(), &key.0).and_then(|allowed| {
        let resting: Vec<_> = dead.iter().map(|dimension| fixed(*dimension, &Num::ZERO)).collect();
        let forward = Rates::new(&allowed.forget(dead).meet(&resting)?);
        Some(Arc::new(Velocity { allowed, forward, backward: OnceLock::new(), cone: OnceLock::new() }))
    });
    Ok(space.velocities.entry(key).or_insert(velocity).clone())
}

impl Space<'_> {
    pub(crate) fn is_analog(&self, variable: Term) -> bool {
        variable.as_var().is_some_and(|id| self.instance.variable(id).role == polytick_ir::Role::Analog)
    }
}
