//! A run as a term, and as a passage in which CafeOBJ confirms what it shows.

use polytick_ir::{Action, Evaluator, Local, Num, Span, State, System, Term, Trace, TypeKind, Value};

use super::lower::{Alternative, Layout, Open, Style};
use super::ots::{Instances, Ots};
use super::spec::{Builtin, Expr, Form, Module, OpId, SortId};

/// Stands for the state in the text of one step.
const HOLE: &str = "\0";

/// A run in CafeOBJ's terms.
#[derive(Clone, Debug)]
pub struct Witness {
    /// Its last state, such as `tick(4,enter(p1,init))`.
    pub term: String,
    /// An `open … close` passage that reduces the broken property to `false` on that state; or, if
    /// none is broken there, each observer to its value.
    pub passage: String,
}

struct Writer<'a> {
    ots: &'a Ots,
    /// With a constant for each value of an opaque sort.
    module: Module,
    names: Vec<(SortId, Vec<OpId>)>,
    lines: Vec<String>,
}

impl Ots {
    /// A run from the specification's own initial state, which may end in breaking a property.
    pub fn witness(&self, system: &System, trace: &Trace, property: Option<&str>) -> Option<Witness> {
        let mut writer =
            Writer { ots: self, module: self.module.clone(), names: Vec::new(), lines: Vec::new() };
        writer.declare_open_values(system, &trace.initial)?;
        let term = writer.last_state(trace)?;
        let last = trace.last_state();
        let broken = property.and_then(|name| writer.broken(self.instances(name)?, last));
        match broken {
            Some(claim) => writer.lines.push(format!("red {} .", writer.around(&claim).replace(HOLE, &term))),
            None => writer.observe(last, &term)?,
        }
        let lines: String = writer.lines.iter().map(|line| format!("  {line}\n")).collect();
        Some(Witness { passage: format!("open {} .\n{lines}close\n", self.opened), term })
    }
}

impl Writer<'_> {
    fn apply(&self, op: OpId, arguments: Vec<Expr>) -> Expr {
        self.module.apply(op, arguments, Span::default())
    }

    fn on_hole(&self, op: OpId, mut arguments: Vec<Expr>) -> Expr {
        if let Some(at) = self.module.position_of(op, self.ots.roles.state) {
            arguments.insert(at, self.hole());
        }
        self.apply(op, arguments)
    }

    fn hole(&self) -> Expr {
        Expr::new(Form::Variable(HOLE.into()), self.ots.roles.state, Span::default())
    }

    /// The text of a term, with [`HOLE`] where the state goes.
    fn around(&self, term: &Expr) -> String {
        let is_mixfix = |op: &OpId| self.module.operator(*op).name.contains('_');
        let hole =
            if self.ots.roles.transitions.iter().any(is_mixfix) { format!("({HOLE})") } else { HOLE.into() };
        self.module.print(term).replace(&self.module.print(&self.hole()), HOLE).replace(HOLE, &hole)
    }

    fn equate(&mut self, left: &Expr, right: &Expr, state: &str) {
        self.lines.push(format!(
            "eq {} = ({}) .",
            self.around(left).replace(HOLE, state),
            self.module.print(right)
        ));
    }

    /// The processes, and the values that the run gives to what the specification leaves open.
    fn declare_open_values(&mut self, system: &System, start: &State) -> Option<()> {
        let (ots, mut evaluator) = (self.ots, Evaluator::of(start));
        for (open, term) in &ots.meanings.opens {
            let Open::Size(sort) = *open else { continue };
            let TypeKind::Opaque { name, stem, .. } = ots.meanings.representations.get(&sort)?.ty.kind()
            else {
                continue;
            };
            let names: Vec<_> = (1..=evaluator.number(*term).ok()?.to_usize()?)
                .map(|number| format!("{stem}{number}"))
                .collect();
            self.lines.push(format!("ops {} : -> {name} .", names.join(" ")));
            for (at, name) in names.iter().enumerate() {
                self.lines
                    .extend(names[..at].iter().map(|earlier| format!("eq ({earlier} = {name}) = false .")));
            }
            self.names.push((sort, names.iter().map(|name| self.module.add_constant(name, sort)).collect()));
        }
        let constants = ots.meanings.opens.iter().filter_map(|(open, term)| match open {
            Open::Operator(op) => Some((*op, *term)),
            Open::Size(_) => None,
        });
        let is_arbitrary =
            |(_, term): &(OpId, Term)| term.as_var().is_some_and(|id| system.variable(id).initial.is_none());
        let init = self.module.print(&self.apply(ots.roles.init, Vec::new()));
        for (op, term) in constants.chain(ots.meanings.observers.iter().copied().filter(is_arbitrary)) {
            let is_defined = self.module.arity(op) == 0
                && self.module.equations.iter().any(|equation| equation.head() == Some(op));
            let first = self.lines.len();
            for (place, value) in self.entries(op, &evaluator.value(term).ok()?)? {
                self.equate(&place, &value, &init);
            }
            if is_defined {
                self.lines[first]
                    .insert_str(0, "-- The specification's own equation must give way to this one: ");
            }
        }
        Some(())
    }

    /// An operator at each of its indices, with what an array holds there.
    fn entries(&self, op: OpId, whole: &Value) -> Option<Vec<(Expr, Expr)>> {
        let mut entries = vec![(Vec::new(), whole)];
        for sort in self.ots.indices(op) {
            let mut inner = Vec::new();
            for (indices, array) in entries {
                for (at, item) in array.parts().iter().enumerate() {
                    inner.push(([&indices[..], &[self.value(&Num::from(at).into(), sort)?]].concat(), item));
                }
            }
            entries = inner;
        }
        let entry =
            |(indices, value)| Some((self.on_hole(op, indices), self.value(value, self.module.range(op))?));
        entries.into_iter().map(entry).collect()
    }

    /// Reduces each observer in the last state, which has this term, beside the value that it has.
    fn observe(&mut self, state: &State, term: &str) -> Option<()> {
        let mut name = String::from("last-state");
        while self.module.operators.iter().any(|operator| operator.name == name) {
            name.push('\'');
        }
        self.lines.push(format!("op {name} : -> {} .", self.module.sort(self.ots.roles.state).name));
        self.lines.push(format!("eq {name} = {term} ."));
        for (op, whole) in &self.ots.meanings.observers {
            for (place, value) in self.entries(*op, &Evaluator::of(state).value(*whole).ok()?)? {
                self.lines.push(format!(
                    "red {} . -- {}",
                    self.around(&place).replace(HOLE, &name),
                    self.module.print(&value)
                ));
            }
        }
        Some(())
    }

    fn last_state(&mut self, trace: &Trace) -> Option<String> {
        let meanings = &self.ots.meanings;
        let (mut openings, mut rest) =
            (Vec::<String>::new(), self.module.print(&self.apply(self.ots.roles.init, Vec::new())));
        let so_far = |openings: &[String], rest: &str| {
            openings.iter().rev().map(String::as_str).chain([rest]).collect::<String>()
        };
        let mut waited = Num::ZERO;
        for (position, (before, step)) in trace.states().zip(&trace.steps).enumerate() {
            let term = match &step.action {
                Action::Tick(tick) => {
                    waited += &tick.duration;
                    if !tick.ends && position + 1 < trace.steps.len() {
                        continue;
                    }
                    self.on_hole(meanings.tick?, vec![self.module.number(std::mem::take(&mut waited))])
                }
                Action::Fire(firing) => {
                    let taken = firing.moves.first()?;
                    let step = &meanings.steps[taken.transition];
                    let bindings = step.parameters.iter().copied().zip(taken.arguments.iter().cloned());
                    let written = |this: &Self, terms: &[Term], sorts: Vec<SortId>| {
                        Evaluator::of(before).with(bindings.clone(), |inner| {
                            terms
                                .iter()
                                .zip(sorts)
                                .map(|(term, sort)| this.value(&inner.value(*term).ok()?, sort))
                                .collect::<Option<Vec<_>>>()
                        })
                    };
                    let (own, given) = step.arguments.split_at(step.arguments.len() - step.inputs.len());
                    for ((op, arguments), value) in step.inputs.iter().zip(given) {
                        let call = self.on_hole(*op, written(self, arguments, self.ots.indices(*op))?);
                        let value = written(self, &[*value], vec![self.module.range(*op)])?;
                        self.equate(&call, &value[0], &so_far(&openings, &rest));
                    }
                    self.on_hole(step.op, written(self, own, self.ots.indices(step.op))?)
                }
            };
            let text = self.around(&term);
            let (opening, closing) = text.split_once(HOLE)?;
            openings.push(opening.into());
            rest += closing;
        }
        Some(so_far(&openings, &rest))
    }

    /// The property on some arguments for which it is false.
    fn broken(
        &self,
        Instances { lemma, locals, arguments, holds }: &Instances,
        state: &State,
    ) -> Option<Expr> {
        let values = first_false(&mut Evaluator::of(state), state, locals, *holds, arguments)?;
        let written = |(value, variable): (Option<Value>, &Expr)| {
            value.map_or_else(|| Some(self.hole()), |value| self.value(&value, variable.sort()))
        };
        let values = values.into_iter().zip(&lemma.variables).map(written).collect::<Option<Vec<_>>>()?;
        Some(match lemma.declared {
            Some(op) => self.apply(op, values),
            None => self.substituted(&lemma.body, &lemma.variables, &values),
        })
    }

    fn substituted(&self, term: &Expr, variables: &[Expr], values: &[Expr]) -> Expr {
        match (variables.iter().position(|variable| variable == term), term.head()) {
            (Some(at), _) => values[at].clone(),
            (None, None) => term.clone(),
            (None, Some(op)) => {
                let operands = term
                    .operands()
                    .iter()
                    .map(|operand| polytick_ir::descend(|| self.substituted(operand, variables, values)));
                self.apply(op, operands.collect())
            }
        }
    }

    fn value(&self, value: &Value, sort: SortId) -> Option<Expr> {
        let position = || value.as_number()?.to_usize();
        let constant = |op: OpId| Some(self.apply(op, Vec::new()));
        match (&self.ots.meanings.representations.get(&sort)?.layout, value) {
            (Layout::BuiltIn, Value::Bool(holds)) => {
                constant(self.module.builtin(if *holds { Builtin::True } else { Builtin::False })?)
            }
            (Layout::BuiltIn, _) => Some(self.module.number(value.as_number()?.clone())),
            (Layout::Opaque, _) => {
                constant(*self.names.iter().find(|(own, _)| *own == sort)?.1.get(position()?)?)
            }
            (Layout::Same(lower), _) => self.value(value, *lower),
            (Layout::Enum(values), _) => constant(*values.get(position()?)?),
            (Layout::Counter(zero, successor), _) => {
                Some((0..position()?).fold(constant(*zero)?, |count, _| self.apply(*successor, vec![count])))
            }
            (Layout::List(form), _) => {
                let mut items = value
                    .parts()
                    .iter()
                    .map(|item| self.value(item, form.element))
                    .collect::<Option<Vec<_>>>()?;
                match form.style {
                    Style::Cons(at) => Some(items.into_iter().rfold(constant(form.empty?)?, |rest, item| {
                        self.apply(form.op, if at == 0 { vec![item, rest] } else { vec![rest, item] })
                    })),
                    Style::Joined { .. } if items.len() > 1 => Some(self.apply(form.op, items)),
                    Style::Joined { .. } => items.pop().or_else(|| constant(form.empty?)),
                }
            }
            (Layout::Variant(all), Value::Data(tag, fields)) => match all[*tag as usize] {
                Alternative::Injected(lower) => self.value(&fields[0], lower),
                Alternative::Built(op) => {
                    let parts = fields
                        .iter()
                        .zip(self.module.arguments(op))
                        .map(|(field, sort)| self.value(field, *sort));
                    Some(self.apply(op, parts.collect::<Option<_>>()?))
                }
            },
            (Layout::Variant(_), _) => None,
        }
    }
}

/// The arguments at the first values of the locals that make a condition false.
fn first_false(
    evaluator: &mut Evaluator,
    state: &State,
    locals: &[Local],
    holds: Term,
    arguments: &[Option<Term>],
) -> Option<Vec<Option<Value>>> {
    let Some((local, rest)) = locals.split_first() else {
        (evaluator.holds(holds) == Ok(false)).then_some(())?;
        return arguments
            .iter()
            .map(|argument| argument.map(|term| evaluator.value(term)).transpose().ok())
            .collect();
    };
    let values = evaluator
        .domain(local.ty)
        .unwrap_or_else(|_| parts_of(state, matches!(local.ty.kind(), TypeKind::Seq { .. })));
    values.into_iter().find_map(|value| {
        (evaluator.fits(&value, local.ty) == Ok(true)).then_some(())?;
        evaluator.with([(*local, value)], |inner| first_false(inner, state, rest, holds, arguments))
    })
}

/// The numbers in a state, or the tails of its lists: what an equation can tie an argument to.
fn parts_of(state: &State, wants_lists: bool) -> Vec<Value> {
    let (mut found, mut open) =
        (vec![Value::Number(state.time.clone()), Value::List([].into())], state.values.clone());
    while let Some(value) = open.pop() {
        open.extend_from_slice(value.parts());
        match &value {
            Value::List(items) if wants_lists => {
                found.extend((0..items.len()).map(|from| Value::List(items[from..].into())))
            }
            _ => found.push(value),
        }
    }
    found
}
