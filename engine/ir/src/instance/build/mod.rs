//! The pass from a [`System`] to an [`Instance`].

mod edges;
mod variables;

use ahash::AHashMap;
use polytick_number::Num;

use super::scalarise::{Result, Scalariser};
use super::{Instance, InstanceError, Meeting, Process, Scalar};
use crate::{
    Checked, Claim, Dynamics, Evaluator, Flow, Law, Local, MAX_DOMAIN, Property, Remark, Role, Span, System,
    Term, Type,
};

struct Builder<'a> {
    system: &'a System,
    terms: Scalariser<'a>,
    variables: Vec<Scalar>,
    initial: Vec<Checked>,
    room: usize,
    local_count: u32,
    edge_count: usize,
}

/// A process, with the binding of its index.
#[derive(Clone, Copy)]
struct Who {
    component: usize,
    index: Option<(Local, Term)>,
}

impl Instance {
    /// The instance in which sequences with no stated limit have `room` items, or as many as their
    /// initial values need. It gives up once `keep_going` says no.
    pub fn new(system: &System, room: usize, keep_going: &dyn Fn() -> bool) -> Result<Instance> {
        let terms = Scalariser::new(keep_going);
        Builder {
            system,
            terms,
            variables: Vec::new(),
            initial: Vec::new(),
            room,
            local_count: 0,
            edge_count: 0,
        }
        .build()
    }
}

impl Builder<'_> {
    fn build(mut self) -> Result<Instance> {
        let system = self.system;
        let mut processes = Vec::new();
        if system.reads_now() {
            let now = self.scalar("now".into(), Type::real(), Role::State, None)?;
            self.variables[0].initial = Some(system.start_time.clone().into());
            self.terms.now = Some(now);
            let law = Law::Rate { place: now, low: Term::int(1).into(), high: Term::int(1).into() };
            let flows = vec![Flow { binders: Vec::new(), law, span: Span::default() }];
            processes
                .push(Process { dynamics: Dynamics { flows, ..Dynamics::default() }, ..Process::default() });
        }
        for (id, variable) in system.declared() {
            self.terms.span = variable.span;
            let shape = self.declare(id, variable)?;
            self.terms.shapes.push(shape);
        }
        for condition in system.assumptions.iter().chain(&system.initial) {
            self.initial.push(self.terms.checked(condition)?);
        }

        let mut positions = AHashMap::new();
        let mut by_label: AHashMap<_, Vec<usize>> = AHashMap::new();
        for (component, source) in system.components.iter().enumerate() {
            for (position, transition) in source.transitions.iter().enumerate() {
                by_label.entry((component, transition.label)).or_default().push(position);
            }
            for who in self.members(component)? {
                positions.insert((component, who.index.map(|(_, index)| index)), processes.len());
                processes
                    .push(self.process(who, by_label.get(&(component, None)).map_or(&[], Vec::as_slice))?);
            }
        }
        let mut meetings = Vec::new();
        for (position, rendezvous) in system.rendezvous.iter().enumerate() {
            self.terms.span = rendezvous.span;
            for bindings in self.each_binding(Vec::new(), &rendezvous.binders)? {
                let values = bindings
                    .iter()
                    .filter_map(|(_, value)| Evaluator::new(&[], Num::ZERO).value(*value).ok());
                let seats = self.seats(rendezvous, &bindings, &positions, &by_label)?;
                meetings.push(Meeting { rendezvous: (position, values.collect()), seats });
            }
        }
        let properties =
            system.properties.iter().map(|property| self.property(property)).collect::<Result<_>>()?;
        // A condition is evaluated only where the earlier ones hold.
        let (mut earlier, mut checks) = (Vec::new(), Vec::new());
        for condition in &self.initial {
            let reached = |defined| Term::all(earlier.iter().copied()).implies(defined);
            checks.extend(condition.checks.iter().map(|check| check.map(reached)));
            earlier.push(condition.term);
        }
        Ok(Instance {
            variables: self.variables,
            initial: Checked { term: Term::all(earlier), checks },
            processes,
            meetings,
            properties,
            now: self.terms.now.and_then(Term::as_var),
            timed: system.is_timed(),
            positive_dwell: system.positive_dwell,
            local_count: self.local_count,
            shapes: self.terms.shapes,
        })
    }

    fn members(&mut self, component: usize) -> Result<Vec<Who>> {
        let Some(local) = self.system.components[component].member else {
            return Ok(vec![Who { component, index: None }]);
        };
        Ok(self
            .terms
            .fixed_domain(local.ty)?
            .into_iter()
            .map(|index| Who { component, index: Some((local, index)) })
            .collect())
    }

    /// The bindings, extended in every way by values for locals of fixed ranges.
    fn each_binding(
        &mut self,
        bindings: Vec<(Local, Term)>,
        locals: &[Local],
    ) -> Result<Vec<Vec<(Local, Term)>>> {
        let Some((local, rest)) = locals.split_first() else { return Ok(vec![bindings]) };
        let mut all = Vec::new();
        for value in self.terms.with(&bindings, |terms| terms.fixed_domain(local.ty))? {
            all.extend(self.each_binding([&bindings[..], &[(*local, value)]].concat(), rest)?);
            if all.len() > MAX_DOMAIN {
                return self.terms.unsupported(format!("these binders have over {MAX_DOMAIN} values"));
            }
        }
        Ok(all)
    }

    fn process(&mut self, who: Who, unlabelled: &[usize]) -> Result<Process> {
        let component = &self.system.components[who.component];
        let locations = component.automaton.iter().flat_map(|automaton| &automaton.locations);
        Ok(Process {
            location: self.location(who)?.and_then(Term::as_var),
            dynamics: self.dynamics(who, &component.dynamics)?,
            locations: locations.map(|dynamics| self.dynamics(who, dynamics)).collect::<Result<_>>()?,
            edges: self.edges(who, unlabelled, &[])?,
        })
    }

    fn location(&mut self, who: Who) -> Result<Option<Term>> {
        let automaton = self.system.components[who.component].automaton.as_ref();
        automaton.map(|automaton| self.terms.scalar(self.system.term(automaton.variable))).transpose()
    }

    fn dynamics(&mut self, who: Who, dynamics: &Dynamics) -> Result<Dynamics> {
        let mut flows = Vec::new();
        for flow in &dynamics.flows {
            self.terms.span = flow.span;
            for bindings in self.each_binding(who.index.into_iter().collect(), &flow.binders)? {
                let law = self.terms.with(&bindings, |terms| law(terms, &flow.law))?;
                flows.push(Flow { binders: Vec::new(), law, span: flow.span });
            }
        }
        self.terms.with(who.index.as_slice(), |terms| {
            let mut each = |clauses: &[Checked]| {
                clauses.iter().map(|clause| terms.checked(clause)).collect::<Result<_>>()
            };
            Ok(Dynamics {
                invariants: each(&dynamics.invariants)?,
                urgency: each(&dynamics.urgency)?,
                tick_from: each(&dynamics.tick_from)?,
                tick_to: each(&dynamics.tick_to)?,
                flows,
            })
        })
    }

    fn property(&mut self, property: &Property) -> Result<Property> {
        self.terms.span = property.span;
        let claim = match &property.claim {
            Claim::Always { condition, premise } => Claim::Always {
                condition: self.terms.checked(condition)?,
                premise: premise.map(|premise| self.terms.scalar(premise)).transpose()?,
            },
            Claim::Reachable(condition) => Claim::Reachable(self.terms.checked(condition)?),
            // Engines take the atoms of a temporal claim as properties of their own.
            Claim::Temporal(_) => {
                return self.terms.unsupported(format!("`{}` is a temporal property", property.name));
            }
            other => other.clone(),
        };
        Ok(Property { claim, ..property.clone() })
    }
}

fn law(terms: &mut Scalariser, law: &Law) -> Result<Law> {
    let mut moving = |place: &Term| match terms.scalar(*place)? {
        variable if variable.as_var().is_some() && variable.ty() == Type::real() => Ok(variable),
        _ => Err(InstanceError::Invalid(Remark::new(
            terms.span,
            "a flow must name one existing real that has no range",
        ))),
    };
    Ok(match law {
        Law::Rate { place, low, high } => {
            Law::Rate { place: moving(place)?, low: terms.checked(low)?, high: terms.checked(high)? }
        }
        Law::Evolution { place, value } => {
            Law::Evolution { place: moving(place)?, value: terms.checked(value)? }
        }
        Law::Constraint(constraint) => Law::Constraint(terms.scalar(*constraint)?),
    })
}
