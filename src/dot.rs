//! The control graphs of a system, for Graphviz.
//!
//! An automaton is drawn by its locations. Any other component is drawn by its mode: the first enum
//! that its transitions assign.

use std::fmt::Write;

use polytick_frontends::print_condition;
use polytick_ir::{
    Checked, Component, Dynamics, Kind, Law, Leaves, Local, Ranges, Rewriter, Role, System, Term, Transition,
    TypeKind, Variable,
};

/// A line of a label is cut here, since Graphviz cannot lay out one of thousands of letters.
const LONGEST_LINE: usize = 120;

/// A `digraph` with a cluster for each component that has steps or locations.
pub fn draw(system: &System) -> String {
    let mut text =
        format!("digraph {} {{\n  rankdir=LR;\n  node [shape=box, style=rounded];\n", quoted(&system.name));
    for (position, component) in system.components.iter().enumerate() {
        if component.automaton.is_some() || !component.transitions.is_empty() {
            Drawing::new(system, component)
                .write(position, &mut text)
                .expect("writing to a string cannot fail");
        }
    }
    text + "}\n"
}

struct Drawing<'a> {
    component: &'a Component,
    /// With a constant in place of each local, so that it has a name.
    system: System,
    named: Vec<(Local, Term)>,
}

impl<'a> Drawing<'a> {
    fn new(system: &System, component: &'a Component) -> Drawing<'a> {
        let mut system = System {
            name: String::new(),
            variables: system.variables.clone(),
            labels: system.labels.clone(),
            ..System::default()
        };
        let parameters =
            component.transitions.iter().flat_map(|transition| transition.parameters.iter().zip(1..));
        let binders = component
            .all_dynamics()
            .flat_map(|dynamics| &dynamics.flows)
            .flat_map(|flow| flow.binders.iter().zip(1..));
        let locals = parameters.map(|(local, number)| (*local, format!("arg{number}")));
        let locals = locals.chain(binders.map(|(local, number)| (*local, format!("any{number}"))));
        let named = locals
            .chain(component.member.map(|member| (member, "self".into())))
            .map(|(local, name)| (local, system.declare(Variable::new(name, local.ty, Role::Constant, None))))
            .collect();
        Drawing { component, system, named }
    }

    fn show(&self, term: Term) -> String {
        let name = |part: Term| match part.kind() {
            Kind::Local(local) => {
                self.named.iter().find(|(own, _)| own.id == local.id).map(|(_, name)| *name)
            }
            _ => None,
        };
        print_condition(&self.system, Rewriter::new(Leaves::LOCAL, name).apply(term))
    }

    /// The variable that holds the location or the mode.
    fn control(&self) -> Option<&Variable> {
        let places = self
            .component
            .transitions
            .iter()
            .flat_map(|transition| &transition.updates)
            .map(|update| update.place.term);
        let modes = places.filter(|place| {
            matches!(place.ty().kind(), TypeKind::Enum { .. }) && !matches!(place.kind(), Kind::Field(..))
        });
        let id = self
            .component
            .automaton
            .as_ref()
            .map(|automaton| automaton.variable)
            .or_else(|| modes.filter_map(Term::root).min());
        id.map(|id| self.system.variable(id))
    }

    fn write(&self, position: usize, text: &mut String) -> std::fmt::Result {
        let (component, control) = (self.component, self.control());
        let mut innermost = std::iter::successors(control.map(|variable| variable.ty), |ty| ty.element());
        let modes = innermost.find_map(|ty| {
            if let TypeKind::Enum { values, .. } = ty.kind() { Some(&values[..]) } else { None }
        });
        let title = component.name.clone() + if component.member.is_some() { "[self]" } else { "" };
        writeln!(
            text,
            "  subgraph cluster_{position} {{\n    label={};",
            label(title, self.clauses(&component.dynamics))
        )?;
        let mut first = control.and_then(|variable| variable.initial.as_ref()).map(|value| value.term);
        while let Some(Kind::Bind(_, _, item)) = first.map(Term::kind) {
            first = Some(*item);
        }
        let lone = [String::new()];
        for (at, name) in modes.unwrap_or(&lone).iter().enumerate() {
            let clauses =
                component.automaton.iter().flat_map(|automaton| self.clauses(&automaton.locations[at]));
            let start = if first == Some(Term::int(at as i64)) { ", peripheries=2" } else { "" };
            writeln!(
                text,
                "    n{position}_{at} [label={}{start}];",
                label(name.clone(), clauses.collect())
            )?;
        }
        for transition in &component.transitions {
            for (source, target, lines) in self.edges(transition, modes.map_or(1, <[_]>::len)) {
                let shared = transition
                    .label
                    .map(|label| &self.system.labels[label])
                    .filter(|label| !label.ends_with(&transition.name));
                let name =
                    transition.name.clone() + &shared.map(|label| format!(" on {label}")).unwrap_or_default();
                writeln!(
                    text,
                    "    n{position}_{source} -> n{position}_{target} [label={}];",
                    label(name, lines)
                )?;
            }
        }
        writeln!(text, "  }}")
    }

    fn clauses(&self, dynamics: &Dynamics) -> Vec<String> {
        let flows = dynamics.flows.iter().map(|flow| match &flow.law {
            Law::Rate { place, low, high } if low == high => {
                format!("{}' = {}", self.show(*place), self.show(low.term))
            }
            Law::Rate { place, low, high } => {
                format!("{}' in [{}, {}]", self.show(*place), self.show(low.term), self.show(high.term))
            }
            Law::Evolution { place, value } => {
                format!("{} becomes {}", self.show(*place), self.show(value.term))
            }
            Law::Constraint(rates) => self.show(*rates),
        });
        let kinds = [
            ("", &dynamics.invariants),
            ("urgent ", &dynamics.urgency),
            ("tick from ", &dynamics.tick_from),
            ("tick to ", &dynamics.tick_to),
        ];
        let conditions = kinds.into_iter().flat_map(|(kind, all)| {
            all.iter()
                .filter(|clause| !clause.term.is_true())
                .map(move |clause: &Checked| format!("{kind}{}", self.show(clause.term)))
        });
        flows.chain(conditions).collect()
    }

    /// Each source and target that the transition may have, with what else it needs and does there.
    fn edges(&self, transition: &Transition, modes: usize) -> Vec<(usize, usize, Vec<String>)> {
        let is_control = |place: Term| {
            place.ty().is_scalar()
                && place.root().is_some_and(|id| {
                    self.control().is_some_and(|own| std::ptr::eq(own, self.system.variable(id)))
                })
        };
        let written = transition.updates.iter().find(|update| is_control(update.place.term));
        let mut read = None;
        Term::walk(transition.guard.term.conjuncts(), Leaves::VAR, |part| {
            read = read.or(is_control(part).then_some(part))
        });
        let mode = written.map(|update| update.place.term).or(read);
        let pairs = (0..modes).flat_map(|source| (0..modes).map(move |target| (source, target)));
        let given = transition.edge.map(|(source, target)| vec![(source as usize, target as usize)]);
        let edge = |(source, target): (usize, usize)| {
            let [from, to] = [source, target].map(|at| Term::int(at as i64));
            let mut here = Rewriter::new(Leaves::VAR, |part| (Some(part) == mode).then_some(from));
            let arrives = match written {
                _ if transition.edge.is_some() => Term::bool(true),
                Some(update) => Term::ite(update.when, update.value.term, from).equals(to),
                None => Term::bool(source == target),
            };
            let guard = here.apply(transition.guard.term & arrives);
            let others = transition.updates.iter().filter(|update| Some(update.place.term) != mode);
            let updates = others.map(|update| {
                let when = if update.when.is_true() {
                    String::new()
                } else {
                    format!(" if {}", self.show(update.when))
                };
                let value = match (
                    update.place.term.ty().kind(),
                    update.value.term.as_number().and_then(|at| at.to_usize()),
                ) {
                    (TypeKind::Enum { values, .. }, Some(at)) => values[at].clone(),
                    _ => self.show(update.value.term),
                };
                format!("{} := {value}{when}", self.show(update.place.term))
            });
            let conditions =
                [guard, transition.relation.term].into_iter().filter(|condition| !condition.is_true());
            Ranges::may_hold(guard).then(|| {
                (source, target, conditions.map(|condition| self.show(condition)).chain(updates).collect())
            })
        };
        given.unwrap_or_else(|| pairs.collect()).into_iter().filter_map(edge).collect()
    }
}

fn label(title: String, lines: Vec<String>) -> String {
    let cut = |line: String| match line.char_indices().nth(LONGEST_LINE) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line,
    };
    quoted(
        &[title]
            .into_iter()
            .chain(lines)
            .filter(|line| !line.is_empty())
            .map(cut)
            .collect::<Vec<_>>()
            .join("\n"),
    )
}

/// Graphviz reads backslash escapes and HTML entities even in a quoted label.
fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', "\\n")
    )
}
