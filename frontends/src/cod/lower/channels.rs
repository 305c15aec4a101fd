//! Channels and their events.
//!
//! Instances synchronise on the channels that they share by name. A field that some instance declares with
//! a single value, as in `id : {ID}`, is an address: each of its values has an event of its own, in which
//! only the instances whose types allow that value take part.

use polytick_ir::{Signal, Term, Type, TypeKind, combinations, unknown_name};

use super::declarations::Domain;
use super::expressions::Scope;
use super::{Lowering, Value, distinct, id, next};
use crate::Outcome;
use crate::cod::syntax::{self, ExprKind, Field, Name, Pattern};
use crate::diagnostics::{counted, fail};

/// A channel as one instance declares it.
#[derive(Clone)]
pub(super) struct Channel<'a> {
    pub written: &'a syntax::Channel,
    /// With the name of the instance, if it is local.
    key: String,
    pub domains: Vec<Domain>,
    /// The positions of the events that the instance takes part in.
    pub events: Vec<usize>,
}

pub(super) struct Event {
    pub name: String,
    /// Whether it occurs in the step that led to a state.
    pub occurs: Term,
    /// A literal for each address, and a variable for each other field.
    pub fields: Vec<Value>,
}

impl Event {
    pub(super) fn signal(&self) -> Signal {
        Signal {
            name: self.name.clone(),
            occurs: id(self.occurs),
            message: self.fields.iter().filter_map(|it| it.term.as_var()).collect(),
        }
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn connect_channels(&mut self) -> Outcome<()> {
        for instance in 0..self.instances.len() {
            let (owner, class) = (self.instances[instance].name, self.instances[instance].class);
            distinct(class.channels.iter().map(|channel| &channel.name))?;
            for written in &class.channels {
                distinct(written.fields.iter().map(|(name, _)| name))?;
                let domains = written
                    .fields
                    .iter()
                    .map(|(_, ty)| self.domain(ty, Some(instance)))
                    .collect::<Outcome<_>>()?;
                let key = if written.is_local {
                    format!("{owner}.{}", written.name.text)
                } else {
                    written.name.text.clone()
                };
                self.instances[instance].channels.push(Channel { written, key, domains, events: Vec::new() });
            }
        }
        let all: Vec<_> = self.instances.iter().flat_map(|instance| instance.channels.clone()).collect();
        for instance in 0..self.instances.len() {
            for position in 0..self.instances[instance].channels.len() {
                let own = self.instances[instance].channels[position].clone();
                self.spend(all.len() / 20, own.written.name.span)?;
                let ends: Vec<_> = all.iter().filter(|other| other.key == own.key).collect();
                self.instances[instance].channels[position].events = self.events_of(&own, &ends)?;
            }
        }
        Ok(())
    }

    fn events_of(&mut self, own: &Channel, ends: &[&Channel]) -> Outcome<Vec<usize>> {
        let bases = |channel: &Channel| channel.domains.iter().map(|domain| domain.base).collect::<Vec<_>>();
        let Name { text, span } = &own.written.name;
        if bases(own) != bases(ends[0]) {
            return fail(*span, format!("another class gives `{text}` other fields"));
        }
        let mut per_field = Vec::new();
        for (field, domain) in own.domains.iter().enumerate() {
            let is_address = ends.iter().any(|end| end.domains.get(field).is_some_and(Domain::is_singleton));
            per_field.push(match domain.members() {
                _ if !is_address => vec![None],
                Some(members) => members.into_iter().map(Some).collect(),
                None => {
                    return fail(
                        own.written.fields[field].0.span,
                        "this field is an address, so its values must be listed",
                    );
                }
            });
        }
        let Some(addresses) = combinations(&per_field) else {
            return fail(*span, format!("`{text}` has too many addresses"));
        };
        self.spend(addresses.len() * (addresses.len() + self.events.len()), *span)?;
        Ok(addresses.iter().map(|address| self.event(own, address)).collect())
    }

    fn event(&mut self, channel: &Channel, address: &[Option<Term>]) -> usize {
        let shown = address.iter().zip(&channel.domains).filter_map(|(value, domain)| {
            match (domain.base.kind(), value.as_ref()?.as_number()) {
                (TypeKind::Enum { values, .. }, Some(number)) => values.get(number.to_usize()?).cloned(),
                (_, number) => Some(
                    number.map_or_else(|| value.is_some_and(Term::is_true).to_string(), ToString::to_string),
                ),
            }
        });
        let name = [channel.key.clone()].into_iter().chain(shown).collect::<Vec<_>>().join(".");
        if let Some(known) = self.events.iter().position(|event| event.name == name) {
            return known;
        }
        let mut shared = |own_name: &str, ty: Type| {
            let variable = self.internal(
                "event",
                own_name,
                ty,
                Some(if ty.is_bool() { Term::bool(false) } else { Term::int(0) }),
            );
            self.shared.push(variable);
            variable
        };
        let occurs = shared(&name, Type::bool());
        let fields = address.iter().zip(&channel.domains).zip(&channel.written.fields).map(
            |((value, domain), (field, _))| Value {
                term: value.unwrap_or_else(|| shared(&format!("{name}.{}", field.text), domain.base)),
                ty: domain.base,
            },
        );
        let fields = fields.collect();
        self.events.push(Event { name, occurs, fields });
        self.events.len() - 1
    }

    /// The events of a channel that an instance takes part in; outside all instances, every one.
    pub(super) fn events_named(&self, name: &Name, instance: Option<usize>) -> Outcome<Vec<usize>> {
        let owners = instance.map_or(&self.instances[..], |instance| &self.instances[instance..=instance]);
        let channels = owners.iter().flat_map(|owner| &owner.channels);
        let named: Vec<_> =
            channels.clone().filter(|it| it.key == name.text || it.written.name.text == name.text).collect();
        match named.first() {
            None => fail(
                name.span,
                unknown_name("channel", &name.text, channels.map(|it| it.written.name.text.as_str())),
            ),
            Some(first) if named.iter().any(|other| other.key != first.key) => fail(
                name.span,
                format!("several instances have `{}`; write the name of one and a dot before it", name.text),
            ),
            Some(_) => Ok(Vec::from_iter(std::collections::BTreeSet::from_iter(
                named.iter().flat_map(|it| it.events.clone()),
            ))),
        }
    }

    /// That a step has one of these events and no other among them; or with none, that it has none.
    pub(super) fn only(&self, event: Option<usize>, alphabet: &[usize]) -> Term {
        let any = |events: &[usize]| Term::any(events.iter().map(|own| next(self.events[*own].occurs)));
        // Halving lets all events share the terms for the others, which would else take quadratic space.
        let (mut rest, mut others) = (alphabet, Vec::new());
        while let (Some(event), 2..) = (event, rest.len()) {
            let (left, right) = rest.split_at(rest.len() / 2);
            let (own, other) = if left.contains(&event) { (left, right) } else { (right, left) };
            others.push(!any(other));
            rest = own;
        }
        Term::all(others) & if event.is_some() { any(rest) } else { !any(rest) }
    }

    /// The fields of an event that a pattern speaks of.
    pub(super) fn fields_for(&self, event: usize, fields: &[Field], channel: &Name) -> Outcome<Vec<Value>> {
        let all = &self.events[event].fields;
        let too_many =
            || fail(channel.span, format!("`{}` has {}", channel.text, counted(all.len(), "field")));
        all.get(..fields.len()).map_or_else(too_many, |some| {
            Ok(some.iter().map(|it| Value { term: next(it.term), ..*it }).collect())
        })
    }

    /// That a step has an event that fits a pattern of a trace.
    pub(super) fn occurrence(&mut self, pattern: &Pattern, instance: Option<usize>) -> Outcome<Term> {
        let (mut channel, mut fields) = (pattern.channel.clone(), &pattern.fields[..]);
        if let (None, [Field::Given(first), rest @ ..]) = (instance, fields)
            && let ExprKind::Name(local) = &*first.kind
            && self.instances.iter().any(|owner| owner.name == channel.text)
        {
            (channel.text, fields) = (format!("{}.{local}", channel.text), rest);
        }
        let mut ways = Vec::new();
        for event in self.events_named(&channel, instance)? {
            let mut fits = next(self.events[event].occurs);
            for (field, value) in fields.iter().zip(self.fields_for(event, fields, &channel)?) {
                if let Field::Given(expr) = field {
                    fits = fits
                        & value.term.equals(
                            self.assumed(|this| {
                                this.typed(expr, value.ty, &Scope::over_constants(instance))
                            })?,
                        );
                }
            }
            ways.push(fits);
        }
        Ok(Term::any(ways))
    }
}
