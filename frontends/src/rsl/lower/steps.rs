//! Guarded commands as transitions, one for each value of the names that they are quantified over.

use polytick_ir::{Checked, Span, Term, Transition, Type, descend};

use super::Lowering;
use super::domains::Limit;
use super::evaluate::BAD_INDEX;
use super::partial_guards;
use super::value::Val;
use crate::definedness::guard;
use crate::diagnostics::fail;
use crate::rsl::program::{Expr, Rule, Update};
use crate::rsl::syntax::Name;
use crate::writes::Write;
use crate::{Outcome, limits};

/// An update of the command that is being lowered, with the values of the names around it.
#[derive(Clone)]
pub(super) struct Assignment<'a> {
    variable: usize,
    path: &'a [Expr],
    value: &'a Expr,
    frame: Vec<Val>,
    /// Whether its path, and whether its value, is being evaluated.
    is_open: [bool; 2],
}

/// A transition, and whether it is an `else`, whose guard is not complete yet.
type Step = (Transition, bool);

impl<'a> Lowering<'a> {
    pub(super) fn transitions(&mut self, system: usize) -> Outcome<Vec<Transition>> {
        let (program, mut steps) = (self.program, Vec::new());
        self.is_star = program.systems[system].is_star;
        self.rule(&program.systems[system].rules, &[], &mut steps)?;
        let is_stuck = !any_enabled(&steps);
        let (mut chosen, mut valid) = (Vec::new(), Vec::new());
        for (variable, cells) in program.variables.iter().zip(self.cells.clone()) {
            for cell in cells.iter().filter(|_| variable.is_input && variable.system == system) {
                chosen.push(Checked::from(self.system.term(cell.id)));
                valid.push(self.holds_valid(cell, Term::next(cell.id, cell.layout.ty))?);
            }
        }
        let is_active = self.is_active(system);
        let finish = |(mut transition, is_else): Step| {
            restrict(&mut transition, if is_else { is_stuck & is_active } else { is_active });
            transition.chosen.clone_from(&chosen);
            transition.relation.term = Term::all(valid.iter().copied());
            transition
        };
        let mut transitions: Vec<_> = steps.into_iter().map(finish).collect();
        if self.is_star {
            for transition in &mut transitions {
                self.guard_lookups.extend(partial_guards::take_lookups(&mut transition.guard.checks));
            }
            transitions.retain(|one| one.parameters.is_empty() || !is_impossible(&one.guard));
        }
        Ok(transitions)
    }

    fn rule(&mut self, rule: &'a Rule, arguments: &[String], steps: &mut Vec<Step>) -> Outcome<()> {
        descend(|| match rule {
            Rule::Choice(rules) => rules.iter().try_for_each(|rule| self.rule(rule, arguments, steps)),
            Rule::Priority(rules) => {
                let first = steps.len();
                rules.iter().try_for_each(|rule| {
                    let (own, is_free) = (steps.len(), !any_enabled(&steps[first..]));
                    self.rule(rule, arguments, steps)?;
                    steps[own..].iter_mut().for_each(|(transition, _)| restrict(transition, is_free));
                    Ok(())
                })
            }
            Rule::Each(binders, inner) => {
                let limit = only_guard(inner).map_or(Limit::None, Limit::To);
                self.for_each(binders, limit, &mut |this, values| {
                    let shown =
                        values.iter().zip(binders).map(|(value, binder)| this.show(value, &binder.ty));
                    let arguments: Vec<_> = arguments.iter().cloned().chain(shown).collect();
                    this.rule(inner, &arguments, steps)
                })
            }
            Rule::Command { name, guard, updates } => {
                let transition = self.command(name, guard.as_ref(), updates, arguments)?;
                steps.extend(transition.map(|transition| (transition, guard.is_none())));
                if steps.len() > limits::INSTANCES {
                    return fail(
                        name.span,
                        format!("there are more commands than the limit of {}", limits::INSTANCES),
                    );
                }
                Ok(())
            }
        })
    }

    /// `None` for an instance that can never be taken.
    fn command(
        &mut self,
        name: &Name,
        guard: Option<&'a Expr>,
        updates: &'a [Update],
        arguments: &[String],
    ) -> Outcome<Option<Transition>> {
        let mut transition = Transition::new(&name.text, name.span);
        self.gather(updates)?;
        self.is_in_command = true;
        if let Some(guard) = guard {
            transition.guard = self.condition(guard)?;
            if self.is_star {
                partial_guards::make_total(&mut transition.guard);
            }
        }
        if !transition.guard.term.is_false() {
            let (writes, checks) = self.apart(Self::writes)?;
            transition.updates = writes.into_iter().map(Into::into).collect();
            match transition.updates.first_mut() {
                Some(first) => first.value.checks = checks,
                None => transition.relation.checks = checks,
            }
        }
        self.assignments.clear();
        self.is_in_command = false;
        if is_impossible(&transition.guard) && !arguments.is_empty() {
            return Ok(None);
        }
        // Parameters with one value each make a trace show the instance as `press(up)`.
        let parameter =
            |shown: &String| self.system.fresh_local(Type::enumeration(&name.text, vec![shown.clone()]));
        transition.parameters = arguments.iter().map(parameter).collect();
        Ok(Some(transition))
    }

    fn gather(&mut self, updates: &'a [Update]) -> Outcome<()> {
        updates.iter().try_for_each(|update| match update {
            Update::Each(binders, inner) => {
                self.for_each(binders, Limit::None, &mut |this, _| this.gather(inner))
            }
            Update::Assign(variable, path, value) => {
                let frame = self.frame.clone();
                self.assignments.push(Assignment {
                    variable: *variable,
                    path,
                    value,
                    frame,
                    is_open: [false; 2],
                });
                Ok(())
            }
        })
    }

    /// Evaluates the path of an assignment, or its value as a list of one.
    fn part_of(&mut self, at: usize, is_value: bool) -> Outcome<Vec<Val>> {
        let Assignment { frame, variable, path, value, is_open } = self.assignments[at].clone();
        if is_open[usize::from(is_value)] {
            let name = &self.program.variables[variable].name.text;
            return fail(value.span, format!("the new value of `{name}` depends on itself"));
        }
        let outer = std::mem::replace(&mut self.frame, frame);
        self.assignments[at].is_open[usize::from(is_value)] = true;
        let values = self.eval_all(if is_value { std::slice::from_ref(value) } else { path });
        (self.assignments[at].is_open, self.frame) = (is_open, outer);
        values
    }

    fn writes(&mut self) -> Outcome<Vec<Write>> {
        let mut writes = Vec::new();
        for at in 0..self.assignments.len() {
            let Assignment { variable, value: written, .. } = self.assignments[at];
            let (path, value) = (self.part_of(at, false)?, self.part_of(at, true)?.remove(0));
            for cell in &self.cells[variable] {
                let (condition, place) = (cell.is_within(&path), self.system.term(cell.id));
                if !condition.is_false() {
                    writes.push(Write {
                        condition,
                        place,
                        value: cell.share(path.len(), &value),
                        span: written.span,
                    });
                }
            }
        }
        Ok(writes)
    }

    /// What `x'` or `x'[i]` reads.
    pub(super) fn after_step(&mut self, id: usize, path: &'a [Expr], span: Span) -> Outcome<Val> {
        let variable = &self.program.variables[id];
        if variable.is_input {
            return fail(
                span,
                format!("the next value of the input `{}` cannot be read", variable.name.text),
            );
        }
        if !self.is_in_command {
            return fail(span, "the bounds of a command's names cannot depend on primed variables");
        }
        let (path, mut whole) = (self.eval_all(path)?, self.state[id].clone());
        for at in 0..self.assignments.len() {
            if self.assignments[at].variable == id {
                let written = self.part_of(at, false)?;
                if !Term::all(written.iter().zip(&path).map(|(a, b)| a.equals(b))).is_false() {
                    whole = whole.store(&written, &self.part_of(at, true)?[0]);
                }
            }
        }
        Ok(path.iter().fold(whole, |whole, key| self.lookup(&whole, key, span, BAD_INDEX)))
    }
}

/// The guard of a rule that is one command, which reads no other names than those bound so far.
fn only_guard(rule: &Rule) -> Option<&Expr> {
    match rule {
        Rule::Choice(rules) | Rule::Priority(rules) if rules.len() == 1 => descend(|| only_guard(&rules[0])),
        Rule::Command { guard, .. } => guard.as_ref(),
        _ => None,
    }
}

fn is_impossible(guard: &Checked) -> bool {
    guard.term.is_false() && guard.checks.is_empty()
}

fn any_enabled(steps: &[Step]) -> Term {
    Term::any(steps.iter().filter(|(_, is_else)| !is_else).map(|(transition, _)| transition.guard.term))
}

fn restrict(transition: &mut Transition, condition: Term) {
    if !condition.is_true() {
        guard(condition, &mut transition.guard.checks);
        transition.guard.term = transition.guard.term & condition;
    }
}
