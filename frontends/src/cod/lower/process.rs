//! The automaton of an instance's process, by the operational semantics of CSP. What a process has received
//! lives in variables, so its phases are only the places in its text.

use ahash::AHashMap;
use indexmap::IndexSet;
use polytick_ir::{
    Checked, Component, Leaves, Rewriter, Span, Term, Transition, Type, descend, unknown_name,
};

use super::expressions::Scope;
use super::{Lowering, Value, distinct, edge, next};
use crate::cod::syntax::{Equation, Expr, Field, Name, Pattern, ProcessKind};
use crate::definedness::short_circuit;
use crate::diagnostics::{counted, fail};
use crate::{Outcome, limits};

/// How many interleavings may lie inside one another.
const MOST_BRANCHINGS: usize = 32;

/// A term of the text, with the variables of the names in sight there.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Place {
    term: usize,
    locals: Vec<(String, Value)>,
    /// Which side of each interleaving it is on. Two sides never share a variable that one of them writes.
    branch: Vec<usize>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Phase {
    At(Place),
    Interleaved(Vec<Phase>),
}

/// What has been asked and assigned on the way to an event.
#[derive(Clone, Default)]
struct Path {
    conditions: Vec<Checked>,
    writes: Vec<(Term, Term)>,
    /// The equations that were unfolded since the last event.
    unfolded: Vec<usize>,
}

struct Offer {
    event: usize,
    path: Path,
    target: Phase,
    span: Span,
}

struct Unfolding<'l, 'a> {
    lowering: &'l mut Lowering<'a>,
    instance: usize,
    equations: &'a [Equation],
    variables: AHashMap<(Span, Vec<usize>), Term>,
}

impl Lowering<'_> {
    pub(super) fn process_automaton(&mut self, instance: usize) -> Outcome<()> {
        let class = self.instances[instance].class;
        let Some(first) = class.equations.first() else { return Ok(()) };
        distinct(class.equations.iter().map(|equation| &equation.name))?;
        let Some(main) = class.equations.iter().find(|it| it.name.text == "main" && it.parameters.is_empty())
        else {
            return fail(first.name.span, "a class with processes needs `main`, with no parameters");
        };
        let mut unfolding =
            Unfolding { lowering: self, instance, equations: &class.equations, variables: AHashMap::new() };
        let mut start = Path::default();
        let first =
            unfolding.enter(Place { term: main.body, locals: Vec::new(), branch: Vec::new() }, &mut start)?;
        let sides = if let Phase::Interleaved(sides) = &first { &sides[..] } else { &[] };
        let alphabets = sides.iter().map(|side| unfolding.alphabet(side)).collect::<Outcome<Vec<_>>>()?;
        let alphabet = unfolding.alphabet(&first)?;
        // Sides that share no event need no product: the automaton of the data lets only one event occur at a time.
        if !sides.is_empty() && alphabets.iter().map(Vec::len).sum::<usize>() == alphabet.len() {
            for ((side, alphabet), number) in sides.iter().zip(&alphabets).zip(1..) {
                unfolding.automaton(&format!("process{number}"), side.clone(), alphabet)?;
            }
        } else {
            unfolding.automaton("process", first, &alphabet)?;
        }
        for (variable, value) in start.writes {
            self.system.variables[super::id(variable).index()].initial = None;
            self.system.initial.push(variable.equals(value).into());
        }
        self.system.initial.extend(start.conditions);
        Ok(())
    }
}

impl Unfolding<'_, '_> {
    fn automaton(&mut self, name: &str, first: Phase, alphabet: &[usize]) -> Outcome<()> {
        let (mut phases, mut transitions, mut source) = (IndexSet::from([first]), Vec::new(), 0);
        while let Some(phase) = phases.get_index(source).cloned() {
            transitions.push(edge(
                "idle",
                Some((source, source)),
                self.lowering.only(None, alphabet).into(),
                Span::default(),
            ));
            for Offer { event, path, target, span } in self.offers(&phase, &Path::default())? {
                self.lowering.spend(alphabet.len() / 20 + 20, span)?;
                let stored =
                    Term::all(path.writes.iter().map(|(variable, value)| next(*variable).equals(*value)));
                let steps = [
                    vec![self.lowering.only(Some(event), alphabet).into()],
                    path.conditions,
                    vec![stored.into()],
                ]
                .concat();
                let relation = Checked {
                    term: Term::all(steps.iter().map(|step| step.term)),
                    checks: short_circuit(&steps),
                };
                if !relation.term.is_false() {
                    let ends = Some((source, phases.insert_full(target).0));
                    let chosen = path.writes.iter().map(|(variable, _)| (*variable).into()).collect();
                    transitions.push(Transition {
                        chosen,
                        ..edge(&self.lowering.events[event].name, ends, relation, span)
                    });
                }
            }
            source += 1;
        }
        let mut counts = AHashMap::new();
        let phases = phases.iter().map(|phase| {
            let name = self.name(phase);
            let count = *counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
            (if count > 1 { format!("{name}#{count}") } else { name }, Vec::new())
        });
        let (phases, owner) = (phases.collect(), self.lowering.instances[self.instance].name);
        let phase = self.lowering.add_automaton(
            owner,
            name,
            phases,
            Component { transitions, ..Component::default() },
        );
        self.lowering.start(phase, &[(0, Term::bool(true))]);
        Ok(())
    }

    /// The events of all channels that a phase, or anything that it calls, names.
    fn alphabet(&self, phase: &Phase) -> Outcome<Vec<usize>> {
        let (mut phases, mut terms, mut events) = (vec![phase], IndexSet::new(), IndexSet::new());
        while let Some(phase) = phases.pop() {
            match phase {
                Phase::At(place) => _ = terms.insert(place.term),
                Phase::Interleaved(sides) => phases.extend(sides),
            }
        }
        for position in 0.. {
            let Some(&term) = terms.get_index(position) else { break };
            match &self.lowering.specification.processes[term].kind {
                ProcessKind::Call(name, _) => {
                    terms.extend(self.equations.iter().find(|it| it.name.text == name.text).map(|it| it.body))
                }
                ProcessKind::Prefix(pattern, rest) => {
                    events.extend(self.lowering.events_named(&pattern.channel, Some(self.instance))?);
                    terms.insert(*rest);
                }
                ProcessKind::Choice(parts) | ProcessKind::Interleaving(parts) => terms.extend(parts),
                ProcessKind::Conditional(_, then, otherwise) => terms.extend([then, otherwise]),
            }
        }
        Ok(Vec::from_iter(events))
    }

    /// The name of an equation, with the next channel for a place inside one.
    fn name(&self, phase: &Phase) -> String {
        let place = match phase {
            Phase::At(place) => place,
            Phase::Interleaved(parts) => {
                return parts.iter().map(|part| self.name(part)).collect::<Vec<_>>().join("|");
            }
        };
        let terms = &self.lowering.specification.processes;
        let home = self.equations.iter().find(|it| terms[it.body].span.contains(terms[place.term].span));
        let inside = match &terms[place.term].kind {
            _ if home.is_some_and(|home| home.body == place.term) => String::new(),
            ProcessKind::Prefix(pattern, _) => format!("@{}", pattern.channel.text),
            ProcessKind::Conditional(..) => "@if".into(),
            ProcessKind::Choice(parts) if parts.is_empty() => "@STOP".into(),
            _ => "@choice".into(),
        };
        format!("{}{inside}", home.map_or("", |home| &home.name.text))
    }

    /// The value of an expression, given what the path has assigned.
    fn value(&mut self, expr: &Expr, ty: Type, place: &Place, path: &mut Path) -> Outcome<Term> {
        let scope = Scope { locals: place.locals.clone(), ..Scope::over_state(Some(self.instance)) };
        let value = self.lowering.checked(|this| this.typed(expr, ty, &scope))?;
        let mut assigned = Rewriter::new(Leaves::VAR, |term| {
            path.writes.iter().find(|(own, _)| *own == term).map(|(_, value)| *value)
        });
        let Checked { term, checks } = value.map(|term| assigned.apply(term));
        path.conditions.push(Checked { term: Term::bool(true), checks });
        Ok(term)
    }

    fn assign(&mut self, name: &Name, value: Value, place: &mut Place, path: &mut Path) {
        let (owner, number) = (self.lowering.instances[self.instance].name, self.variables.len() + 1);
        let initial = Some(if value.ty.is_bool() { Term::bool(false) } else { Term::int(0) });
        let variable = *self.variables.entry((name.span, place.branch.clone())).or_insert_with(|| {
            self.lowering.internal(owner, &format!("{}#{number}", name.text), value.ty, initial)
        });
        path.writes.retain(|(own, _)| *own != variable);
        path.writes.push((variable, value.term));
        place.locals.push((name.text.clone(), Value { term: variable, ..value }));
    }

    /// The phase that a term stands for, once its calls are unfolded.
    fn enter(&mut self, place: Place, path: &mut Path) -> Outcome<Phase> {
        let term = &self.lowering.specification.processes[place.term];
        self.lowering.spend(1 + place.locals.len(), term.span)?;
        descend(|| match &term.kind {
            ProcessKind::Call(name, arguments) => {
                let Some(equation) = self.equations.iter().find(|equation| equation.name.text == name.text)
                else {
                    return fail(
                        name.span,
                        unknown_name(
                            "process",
                            &name.text,
                            self.equations.iter().map(|it| it.name.text.as_str()),
                        ),
                    );
                };
                if equation.parameters.len() != arguments.len() {
                    return fail(
                        term.span,
                        format!("`{}` takes {}", name.text, counted(equation.parameters.len(), "argument")),
                    );
                }
                if path.unfolded.contains(&equation.body) || path.unfolded.len() > limits::NESTING {
                    return fail(term.span, format!("`{}` calls itself with no event in between", name.text));
                }
                path.unfolded.push(equation.body);
                let mut values = Vec::new();
                for ((_, ty), argument) in equation.parameters.iter().zip(arguments) {
                    let domain = self.lowering.domain(ty, Some(self.instance))?;
                    let term = self.value(argument, domain.base, &place, path)?;
                    let fits = polytick_ir::Check::new(
                        domain.contains(term),
                        argument.span,
                        "this argument is outside its type",
                    );
                    path.conditions.push(Checked {
                        term: Term::bool(true),
                        checks: crate::definedness::essential(vec![fits]),
                    });
                    values.push(Value { term, ty: domain.base });
                }
                let mut inner = Place { term: equation.body, locals: Vec::new(), branch: place.branch };
                equation
                    .parameters
                    .iter()
                    .zip(values)
                    .for_each(|((name, _), value)| self.assign(name, value, &mut inner, path));
                self.enter(inner, path)
            }
            ProcessKind::Interleaving(_) if place.branch.len() == MOST_BRANCHINGS => {
                fail(term.span, "a recursion through `|||` starts ever more processes")
            }
            ProcessKind::Interleaving(parts) => {
                let unfolded = path.unfolded.clone();
                let side = |(side, term): (usize, &usize)| {
                    path.unfolded = unfolded.clone();
                    self.enter(
                        Place {
                            term: *term,
                            locals: place.locals.clone(),
                            branch: [&place.branch[..], &[side]].concat(),
                        },
                        path,
                    )
                };
                let sides = parts.iter().enumerate().map(side).collect::<Outcome<_>>();
                path.unfolded = unfolded;
                sides.map(Phase::Interleaved)
            }
            _ => Ok(Phase::At(place)),
        })
    }

    fn offers(&mut self, phase: &Phase, path: &Path) -> Outcome<Vec<Offer>> {
        let mut all = Vec::new();
        let place = match phase {
            Phase::At(place) => place,
            Phase::Interleaved(sides) => {
                for (position, side) in sides.iter().enumerate() {
                    for offer in self.offers(side, path)? {
                        let mut sides = sides.clone();
                        sides[position] = offer.target;
                        all.push(Offer { target: Phase::Interleaved(sides), ..offer });
                    }
                }
                return Ok(all);
            }
        };
        let mut path = path.clone();
        let alternatives = match &self.lowering.specification.processes[place.term].kind {
            ProcessKind::Prefix(pattern, rest) => {
                return self.prefix(pattern, Place { term: *rest, ..place.clone() }, &path);
            }
            ProcessKind::Conditional(condition, then, otherwise) => {
                let condition = self.value(condition, Type::bool(), place, &mut path)?;
                vec![(condition, *then), (!condition, *otherwise)]
            }
            ProcessKind::Choice(parts) => parts.iter().map(|part| (Term::bool(true), *part)).collect(),
            ProcessKind::Call(..) | ProcessKind::Interleaving(_) => {
                unreachable!("no phase is at such a term")
            }
        };
        for (condition, term) in alternatives {
            let mut path = path.clone();
            path.conditions.push(condition.into());
            let entered = self.enter(Place { term, ..place.clone() }, &mut path)?;
            all.extend(descend(|| self.offers(&entered, &path))?);
        }
        Ok(all)
    }

    fn prefix(
        &mut self,
        Pattern { channel, fields }: &Pattern,
        rest: Place,
        path: &Path,
    ) -> Outcome<Vec<Offer>> {
        let events = self.lowering.events_named(channel, Some(self.instance))?;
        let offer = |event: usize| {
            let (mut place, mut path) = (rest.clone(), Path { unfolded: Vec::new(), ..path.clone() });
            for (field, value) in fields.iter().zip(self.lowering.fields_for(event, fields, channel)?) {
                match field {
                    Field::Taken(name) => self.assign(name, value, &mut place, &mut path),
                    Field::Given(expr) => {
                        let given = self.value(expr, value.ty, &place, &mut path)?;
                        path.conditions.push(value.term.equals(given).into());
                    }
                }
            }
            Ok(Offer { event, target: self.enter(place, &mut path)?, path, span: channel.span })
        };
        events.into_iter().map(offer).collect()
    }
}
