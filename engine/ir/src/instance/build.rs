//! The pass from a [`System`] to an [`Instance`].

use ahash::AHashMap;
use polytick_number::Num;

use super::scalarise::{Result, Scalariser, primed};
use super::shape::Shape;
use super::{Assignment, Edge, Effect, Instance, InstanceError, Meeting, Process, Ranges, Scalar, Seat};
use crate::{
    Check, Checked, Claim, Dynamics, Evaluator, Flow, Law, Local, MAX_DOMAIN, Owner, Place, Property, Remark,
    Rendezvous, Role, Span, System, Term, Transition, Type, TypeKind, VarId, Variable,
};

/// An integer parameter with more values than this stays a parameter.
const MAX_UNROLLED: usize = 16;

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
        let checks = self.initial.iter().flat_map(|condition| &condition.checks).cloned().collect();
        Ok(Instance {
            variables: self.variables,
            initial: Checked { term: Term::all(self.initial.iter().map(|condition| condition.term)), checks },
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

    /// The layout of a variable, or the value of a constant.
    fn declare(&mut self, id: VarId, variable: &Variable) -> Result<Shape> {
        let place = Place { variable: id, path: Vec::new() };
        let Some(initial) = &variable.initial else {
            let layout = self.layout(variable, variable.ty, None, place, &Shape::Absent)?;
            self.initial.push(self.is_canonical(&layout, &layout, variable.ty)?.into());
            return Ok(layout);
        };
        let what = if variable.role == Role::Constant { "value" } else { "initial value" };
        let message = format!("the {what} of `{}` is outside its range", variable.full_name());
        let in_range = Check::new(variable.ty.contains(initial.term), variable.span, message);
        let checks = self.terms.checks(&[&initial.checks[..], &[in_range]].concat(), Term::bool(true))?;
        if let Some(broken) = checks.iter().find(|check| check.condition.is_false()) {
            return Err(InstanceError::Invalid(Remark::clone(&broken.fault)));
        }
        self.initial.push(Checked { term: Term::bool(true), checks });
        let value = self.terms.shape(initial.term)?;
        if variable.role == Role::Constant {
            return Ok(value);
        }
        let layout = self.layout(variable, variable.ty, None, place, &value)?;
        let mut pairs = Vec::new();
        layout.receive(&value, Term::bool(true), &mut pairs);
        for (slot, value) in pairs {
            self.variables[slot.as_var().expect("a layout is made of variables").index()].initial =
                Some(value);
        }
        Ok(layout)
    }

    /// New variables for a part of a system variable, with room for the value `first`.
    fn layout(
        &mut self,
        variable: &Variable,
        ty: Type,
        name: Option<String>,
        place: Place,
        first: &Shape,
    ) -> Result<Shape> {
        let is_family = name.is_none() && matches!(variable.owner, Some(Owner::Family(_)));
        let name = name.unwrap_or_else(|| variable.full_name());
        let part = |this: &mut Self, ty, name, at: usize, first: &Shape| {
            let place = Place { variable: place.variable, path: [&place.path[..], &[at]].concat() };
            this.layout(variable, ty, Some(name), place, first)
        };
        let own = |this: &mut Self, name, ty| this.scalar(name, ty, variable.role, Some(place.clone()));
        let up_to = |high: usize| Type::range(Term::int(0), Num::from(high).into());
        Ok(match ty.kind() {
            TypeKind::Array { index, element } => {
                let mut items = Vec::new();
                for (at, position) in self.terms.fixed_domain(*index)?.into_iter().enumerate() {
                    let label = match index.kind() {
                        TypeKind::Enum { values, .. } => values[at].clone(),
                        _ => format!("{position:?}"),
                    };
                    let name = match &variable.owner {
                        Some(Owner::Family(family)) if is_family => {
                            format!("{family}[{label}].{}", variable.name)
                        }
                        _ => format!("{name}[{label}]"),
                    };
                    items.push(part(self, *element, name, at, first.item(at))?);
                }
                Shape::array(items)
            }
            TypeKind::Seq { element, limit } => {
                let room = match limit {
                    Some(limit) => self.terms.fixed_domain(Type::range(Term::int(1), *limit))?.len(),
                    None => self.room.max(first.items().len()),
                };
                let length = own(self, format!("len({name})"), up_to(room))?;
                let items =
                    (0..room).map(|at| part(self, *element, format!("{name}[{at}]"), at, first.item(at)));
                Shape::List(length, items.collect::<Result<_>>()?)
            }
            TypeKind::Data { constructors, .. } => {
                let tag = match constructors.len() {
                    1 => Term::int(0),
                    count => own(self, format!("tag({name})"), up_to(count - 1))?,
                };
                let mut forms = Vec::new();
                for (form, constructor) in constructors.iter().enumerate() {
                    let fields = constructor.fields.iter().enumerate();
                    let fields = fields.map(|(at, (field, ty))| {
                        part(self, *ty, format!("{name}.{field}"), at, first.field(form, at))
                    });
                    forms.push(fields.collect::<Result<_>>()?);
                }
                Shape::Data(tag, forms.into())
            }
            _ => {
                let ty = self.terms.scalar_type(ty)?;
                Shape::Scalar(own(self, name, ty)?)
            }
        })
    }

    fn scalar(&mut self, name: String, ty: Type, role: Role, place: Option<Place>) -> Result<Term> {
        if self.variables.len() >= MAX_DOMAIN {
            return self.terms.unsupported(format!("the state has over {MAX_DOMAIN} numbers and Booleans"));
        }
        let term = Term::var(VarId(self.variables.len() as u32), ty);
        self.variables.push(Scalar { name, term, role, initial: None, place, span: self.terms.span });
        Ok(term)
    }

    /// That the unused scalars in an arbitrary `value` of a layout hold their padding.
    fn is_canonical(&self, layout: &Shape, value: &Shape, ty: Type) -> Result<Term> {
        if has_unlimited_sequence(ty) {
            return self
                .terms
                .unsupported("a sequence with no greatest length cannot take an arbitrary value");
        }
        let (mut wanted, mut actual) = (Vec::new(), Vec::new());
        layout.receive(value, Term::bool(true), &mut wanted);
        scalars_of(value, &mut actual);
        Ok(Term::all(wanted.iter().zip(actual).map(|((_, wanted), actual)| wanted.equals(actual))))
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

    fn seats(
        &mut self,
        rendezvous: &Rendezvous,
        bindings: &[(Local, Term)],
        positions: &AHashMap<(usize, Option<Term>), usize>,
        by_label: &AHashMap<(usize, Option<usize>), Vec<usize>>,
    ) -> Result<Vec<Seat>> {
        let mut seats: Vec<Seat> = Vec::new();
        for participant in &rendezvous.participants {
            let component = participant.component;
            let (index, arguments) = self.terms.with(bindings, |terms| {
                let arguments = participant
                    .arguments
                    .iter()
                    .map(|argument| terms.scalar(*argument))
                    .collect::<Result<Vec<_>>>()?;
                Ok((participant.member.map(|index| terms.scalar(index)).transpose()?, arguments))
            })?;
            let members = match self.system.components[component].member.zip(index) {
                Some(index) => vec![Who { component, index: Some(index) }],
                None => self.members(component)?,
            };
            for who in members {
                let invalid = |why| {
                    Err(InstanceError::Invalid(Remark::new(
                        rendezvous.span,
                        format!("`{}` {why}", rendezvous.name),
                    )))
                };
                let process = match positions.get(&(component, who.index.map(|(_, index)| index))) {
                    None => return invalid("names a process that does not exist"),
                    Some(process) if seats.iter().any(|seat| seat.process == *process) => {
                        return invalid("names a process twice");
                    }
                    Some(process) => *process,
                };
                let transitions =
                    by_label.get(&(component, Some(participant.label))).map_or(&[][..], Vec::as_slice);
                seats.push(Seat {
                    process,
                    edges: self.edges(who, transitions, &arguments)?,
                    weak: participant.weak,
                });
            }
        }
        Ok(seats)
    }

    /// The edges of these transitions whose first arguments are `given`.
    fn edges(&mut self, who: Who, transitions: &[usize], given: &[Term]) -> Result<Vec<Edge>> {
        let location = self.location(who)?;
        let mut edges = Vec::new();
        for &position in transitions {
            let transition = &self.system.components[who.component].transitions[position];
            self.terms.span = transition.span;
            let at_source =
                location.zip(transition.edge).map(|(at, (source, _))| at.equals(Term::int(source.into())));
            let mut open =
                vec![(who.index.into_iter().collect::<Vec<_>>(), Vec::new(), Term::all(at_source))];
            while let Some((bindings, parameters, applies)) = open.pop() {
                let done = bindings.len() - who.index.iter().len();
                if let Some(&parameter) = transition.parameters.get(done) {
                    let ty = self.terms.with(&bindings, |terms| terms.scalar_type(parameter.ty))?;
                    let few = self.terms.with(&bindings, |terms| terms.domain(parameter.ty, MAX_UNROLLED))?;
                    let extend = |value, parameters, belongs| {
                        ([&bindings[..], &[(parameter, value)]].concat(), parameters, applies & belongs)
                    };
                    match (given.get(done), few) {
                        (Some(&value), _) => open.push(extend(value, parameters, within(ty, value))),
                        (None, Some(values)) => open.extend(
                            values
                                .into_iter()
                                .rev()
                                .map(|(v, belongs)| extend(v, parameters.clone(), belongs)),
                        ),
                        (None, None) => {
                            let local = Local { id: self.local_count, ty };
                            self.local_count += 1;
                            open.push(extend(
                                local.into(),
                                [&parameters[..], &[local]].concat(),
                                within(ty, local.into()),
                            ));
                        }
                    }
                    continue;
                }
                self.edge_count += 1;
                if self.edge_count > MAX_DOMAIN {
                    return self.terms.unsupported(format!("the model has over {MAX_DOMAIN} transitions"));
                }
                let mut effect = self.effect(transition, &bindings, applies)?;
                if let Some((variable, (_, target))) = location.zip(transition.edge) {
                    let value = Some(Term::int(target.into()));
                    effect.assignments.push(Assignment {
                        variable,
                        when: Term::bool(true),
                        value,
                        span: transition.span,
                    });
                }
                edges.push(Edge {
                    component: who.component,
                    member: who.index.and_then(|(_, index)| index.as_number().cloned()),
                    transition: position,
                    arguments: bindings[bindings.len() - done..].iter().map(|(_, value)| *value).collect(),
                    parameters,
                    locations: transition.edge,
                    effect,
                });
            }
        }
        Ok(edges)
    }

    fn effect(
        &mut self,
        transition: &Transition,
        bindings: &[(Local, Term)],
        applies: Term,
    ) -> Result<Effect> {
        let mut chosen = Vec::new();
        let mut effect = self.terms.with(bindings, |terms| {
            let guard = Checked {
                checks: terms.checks(&transition.guard.checks, applies)?,
                term: terms.scalar(transition.guard.term)?,
            };
            let enabled = applies & guard.term;
            let mut effect = Effect { applies, guard, ..Effect::default() };
            if enabled.is_false() {
                return Ok(effect);
            }
            for place in &transition.chosen {
                effect.checks.extend(terms.checks(&place.checks, enabled)?);
                chosen.extend(
                    terms
                        .targets(place.term)?
                        .into_iter()
                        .map(|(when, layout)| (when, layout, place.term.ty())),
                );
            }
            for update in &transition.updates {
                effect.checks.extend(
                    terms.checks(&[&update.place.checks[..], &update.value.checks].concat(), enabled)?,
                );
                let in_range = update.place.term.ty().contains(update.value.term);
                effect.bounds.extend(
                    terms
                        .checks(&[Check::new(in_range, update.span, "a value leaves its range")], enabled)?,
                );
                let value = terms.shape(update.value.term)?;
                for (when, layout) in terms.targets(update.place.term)? {
                    let mut pairs = Vec::new();
                    let too_long = when & layout.receive(&value, Term::bool(true), &mut pairs);
                    if has_unlimited_sequence(update.place.term.ty()) && Ranges::may_hold(enabled & too_long)
                    {
                        effect.outgrows = effect.outgrows | too_long;
                    }
                    let write = |(variable, value)| Assignment {
                        variable,
                        when,
                        value: Some(value),
                        span: update.span,
                    };
                    effect.assignments.extend(pairs.into_iter().map(write));
                }
            }
            effect.relation = terms.checked(&transition.relation)?;
            Ok(effect)
        })?;
        for (when, layout, ty) in chosen {
            effect.relation.term =
                effect.relation.term & when.implies(self.is_canonical(&layout, &primed(&layout), ty)?);
            let mut variables = Vec::new();
            scalars_of(&layout, &mut variables);
            effect.assignments.extend(variables.into_iter().map(|variable| Assignment {
                variable,
                when,
                value: None,
                span: transition.span,
            }));
        }
        Ok(effect)
    }

    fn property(&mut self, property: &Property) -> Result<Property> {
        self.terms.span = property.span;
        let claim = match &property.claim {
            Claim::Always { condition, premise } => Claim::Always {
                condition: self.terms.checked(condition)?,
                premise: premise.map(|premise| self.terms.scalar(premise)).transpose()?,
            },
            Claim::Reachable(condition) => Claim::Reachable(self.terms.checked(condition)?),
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

/// That a value lies within the bounds of a scalar type, those of an enum included.
fn within(ty: Type, value: Term) -> Term {
    let (low, high) = ty.bounds();
    if ty.is_bool() { Term::bool(true) } else { Type::number(false, low, high).contains(value) }
}

fn has_unlimited_sequence(ty: Type) -> bool {
    let mut parts =
        ty.constructors().iter().flat_map(|form| &form.fields).map(|(_, field)| *field).chain(ty.element());
    matches!(ty.kind(), TypeKind::Seq { limit: None, .. }) || parts.any(has_unlimited_sequence)
}

/// The leaves of a layout that are not literals, in the order of [`Shape::receive`].
pub(super) fn scalars_of(layout: &Shape, scalars: &mut Vec<Term>) {
    scalars.extend(layout.head().filter(|head| head.as_number().is_none()));
    for (_, part, _) in layout.zip(layout) {
        scalars_of(part, scalars);
    }
}
