//! Unfolds `bind` and `map`, down to one instance for each automaton.

use ahash::AHashMap;
use polytick_ir::{Num, Role, Term, VarId, descend};

use super::xml::Element;
use crate::diagnostics::fail;
use crate::hybrid::network::{Location, Machine, Network, Numbering, declared_twice, unknown};
use crate::hybrid::overrides::read_number;
use crate::hybrid::scanner::Name;
use crate::{Outcome, limits};

/// What a parameter of a component stands for in one instance.
#[derive(Clone)]
pub(super) enum Binding {
    Variable(VarId),
    Number(Num),
    Label(usize),
}

pub(super) type Bindings<'d> = AHashMap<&'d str, Binding>;

/// An automaton whose locations are declared and whose conditions are still unread.
pub(super) struct Instance<'d> {
    pub machine: usize,
    pub component: Element<'d>,
    pub bindings: Bindings<'d>,
    /// The variables that it declares, each with whether it controls it.
    pub variables: Vec<(VarId, bool)>,
    /// Those of them that it declares `const`.
    pub held: Vec<VarId>,
}

struct Parameter<'d> {
    name: Name<'d>,
    is_label: bool,
    is_local: bool,
    is_const: bool,
    is_controlled: bool,
}

struct Unfolder<'d, 'n> {
    network: &'n mut Network,
    components: AHashMap<&'d str, Element<'d>>,
    /// The chain of components that leads to the current one.
    open: Vec<&'d str>,
    unfolded_bytes: usize,
    instances: Vec<Instance<'d>>,
}

/// The automata of the component with this name.
pub(super) fn unfold<'d>(
    root: Element<'d>,
    system: Name,
    network: &mut Network,
) -> Outcome<Vec<Instance<'d>>> {
    if root.tag().text != "sspaceex" {
        return fail(root.span(), "this is no SpaceEx model: its outermost element must be `sspaceex`");
    }
    root.admit(&["version", "math"], &["component"])?;
    let mut components = AHashMap::new();
    for component in root.children("component") {
        let id = component.required("id")?;
        if components.insert(id.text, component).is_some() {
            return declared_twice("component", id);
        }
    }
    let mut unfolder =
        Unfolder { network, components, open: Vec::new(), unfolded_bytes: 0, instances: Vec::new() };
    unfolder.instantiate(system, None, &Bindings::new())?;
    Ok(unfolder.instances)
}

/// Generators repeat a declaration, which does no harm where the repeat says the same.
fn parameters(component: Element<'_>) -> Outcome<Vec<Parameter<'_>>> {
    let (mut distinct, mut kinds) = (Vec::new(), AHashMap::new());
    for element in component.children("param") {
        let found = parameter(element)?;
        let kind = [found.is_label, found.is_local, found.is_const, found.is_controlled];
        match kinds.insert(found.name.text, kind) {
            None => distinct.push(found),
            Some(earlier) if earlier == kind => {}
            Some(_) => return declared_twice("parameter", found.name),
        }
    }
    Ok(distinct)
}

fn parameter(element: Element<'_>) -> Outcome<Parameter<'_>> {
    element.admit(&["name", "type", "local", "d1", "d2", "dynamics", "controlled", "placement"], &[])?;
    element.choice("d1", &["1"])?;
    element.choice("d2", &["1"])?;
    Ok(Parameter {
        name: element.required("name")?,
        is_label: element.choice("type", &["real", "label"])? == "label",
        is_local: element.choice("local", &["false", "true"])? == "true",
        is_const: element.choice("dynamics", &["any", "const", "explicit"])? == "const",
        is_controlled: element.choice("controlled", &["true", "false"])? == "true",
    })
}

impl<'d> Unfolder<'d, '_> {
    /// `bound` has the `bind` and the path of the instance, unless that is the system itself.
    fn instantiate(&mut self, id: Name, bound: Option<(Element<'d>, Name)>, outer: &Bindings) -> Outcome<()> {
        let Some((&key, &component)) = self.components.get_key_value(id.text) else {
            return unknown("component", id, self.components.keys());
        };
        if self.open.contains(&key) {
            return fail(
                id.span,
                format!("the components bind each other: {} -> {key}", self.open.join(" -> ")),
            );
        }
        self.charge(component, id)?;
        component.admit(&["id"], &["param", "location", "transition", "bind"])?;
        let parameters = parameters(component)?;
        let bindings = self.bindings(&parameters, bound, outer)?;
        if component.children("bind").next().is_none() {
            return self.automaton(component, bound.map_or(id, |(_, path)| path), &parameters, bindings);
        }
        if let Some(stray) = component.children("location").chain(component.children("transition")).next() {
            return fail(stray.span(), "a component has either locations and transitions, or `bind`s");
        }
        self.open.push(key);
        let mut names = Numbering::default();
        for bind in component.children("bind") {
            bind.admit(&["component", "as", "x", "y", "width", "height"], &["map"])?;
            let (inner, name) = (bind.required("component")?, bind.required("as")?);
            names.declare("instance", name)?;
            let path = qualified(bound.map(|(_, path)| path.text), name.text);
            if path.len() > limits::TOKEN_BYTES {
                let limit = limits::TOKEN_BYTES;
                return fail(
                    name.span,
                    format!("the path of this instance is longer than the limit of {limit} bytes"),
                );
            }
            descend(|| self.instantiate(inner, Some((bind, Name { text: &path, ..name })), &bindings))?;
        }
        self.open.pop();
        Ok(())
    }

    fn charge(&mut self, component: Element, mention: Name) -> Outcome<()> {
        self.unfolded_bytes += (component.span().end - component.span().start) as usize;
        if self.unfolded_bytes > limits::FILE_BYTES {
            return fail(
                mention.span,
                format!("the network unfolds past the limit of {} MiB", limits::FILE_BYTES >> 20),
            );
        }
        Ok(())
    }

    fn bindings(
        &mut self,
        parameters: &[Parameter<'d>],
        bound: Option<(Element<'d>, Name)>,
        outer: &Bindings,
    ) -> Outcome<Bindings<'d>> {
        let shared = parameters.iter().filter(|parameter| !parameter.is_local);
        let shared: AHashMap<_, _> = shared.map(|parameter| (parameter.name.text, parameter)).collect();
        let mut mapped = Bindings::new();
        for map in bound.iter().flat_map(|(bind, _)| bind.children("map")) {
            map.admit(&["key", "link"], &[])?;
            let key = map.required("key")?;
            let Some(parameter) = shared.get(key.text) else {
                return unknown("shared parameter", key, shared.keys());
            };
            if mapped.insert(key.text, self.mapped(map, parameter, outer)?).is_some() {
                return declared_twice("map of", key);
            }
        }
        let path = bound.map(|(_, path)| path.text);
        let mut bindings = Bindings::new();
        for Parameter { name, is_label, is_local, is_const, .. } in parameters {
            let binding = match (mapped.get(name.text), bound) {
                (Some(binding), _) => binding.clone(),
                (None, Some((bind, _))) if !is_local => {
                    return fail(bind.span(), format!("this `bind` has no `map` for `{}`", name.text));
                }
                _ if *is_label => Binding::Label(self.network.labels.number(&qualified(path, name.text))),
                _ => Binding::Variable(self.network.declare(
                    *name,
                    path,
                    if *is_const { Role::Constant } else { Role::Analog },
                )),
            };
            bindings.insert(name.text, binding);
        }
        Ok(bindings)
    }

    fn mapped(&mut self, map: Element, parameter: &Parameter, outer: &Bindings) -> Outcome<Binding> {
        let content = map.content();
        let name = content.as_name();
        let binding = match outer.get(name.text) {
            Some(binding) => binding.clone(),
            None if name.text.starts_with(|c: char| c.is_alphabetic() || c == '_') => {
                return unknown("parameter", name, outer.keys());
            }
            None => Binding::Number(read_number(&mut content.scanner(), self.network)?),
        };
        if matches!(binding, Binding::Label(_)) != parameter.is_label {
            let (key, value) = (parameter.name.text, name.text);
            return fail(name.span, format!("only one of `{key}` and `{value}` is a label"));
        }
        Ok(binding)
    }

    fn automaton(
        &mut self,
        component: Element<'d>,
        name: Name,
        parameters: &[Parameter],
        bindings: Bindings<'d>,
    ) -> Outcome<()> {
        let mut machine = Machine::new(name);
        let (mut variables, mut held) = (Vec::new(), Vec::new());
        for parameter in parameters {
            match bindings[parameter.name.text] {
                Binding::Label(label) => machine.labels.extend([label]),
                Binding::Variable(id) if self.network.system.variable(id).role != Role::Constant => {
                    variables.push((id, parameter.is_controlled || parameter.is_const));
                    held.extend(parameter.is_const.then_some(id));
                }
                _ => {}
            }
        }
        for location in component.children("location") {
            let free =
                Location { invariant: Term::bool(true), flow: Term::bool(true), flow_span: location.span() };
            machine.add_location(location.required("name")?, free)?;
        }
        let machine = self.network.add(machine)?;
        self.instances.push(Instance { machine, component, bindings, variables, held });
        Ok(())
    }
}

fn qualified(path: Option<&str>, name: &str) -> String {
    path.map_or_else(|| name.into(), |path| format!("{path}.{name}"))
}
