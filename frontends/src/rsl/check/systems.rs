//! Transition systems, and what is asked of them.

use polytick_ir::{Property, Remark, Span, descend, unknown_name};

use super::expressions::typed;
use super::scopes::Entity;
use super::{Checker, Context};
use crate::diagnostics::{Errors, fail};
use crate::rsl::Asked;
use crate::rsl::lower::GUARDS_DEFINED;
use crate::rsl::program::{Assertion, Expr, Kind, Rule, Ty, Update, Variable};
use crate::rsl::syntax::{self, Declaration, Name, TransitionSystem};
use crate::{Outcome, limits};

/// The rules of one system as they are put together.
struct Rules<'a> {
    named: &'a [(Name, syntax::Rule)],
    open: Vec<&'a str>,
    used: Vec<&'a str>,
    commands: usize,
}

impl<'a> Checker<'a> {
    pub(super) fn system(&mut self, written: &'a TransitionSystem, id: usize) -> Outcome<()> {
        self.context.system = Some(id);
        for variable in &written.variables {
            self.declare_variable(variable, id)?;
        }
        self.program.systems[id].constraint =
            written.constraint.as_ref().map(|constraint| self.expect(constraint, &Ty::Bool)).transpose()?;
        self.context.allows_primes = true;
        let mut rules =
            Rules { named: &written.named_rules, open: Vec::new(), used: Vec::new(), commands: 0 };
        self.program.systems[id].rules = self.rule(&written.rules, &mut rules)?;
        for (at, (name, rule)) in written.named_rules.iter().enumerate() {
            if written.named_rules[..at].iter().any(|(other, _)| other.text == name.text) {
                return fail(name.span, format!("the rule `{}` is declared twice", name.text));
            }
            if !rules.used.contains(&name.text.as_str()) {
                self.warn(name.span, format!("the rule `{}` is never used", name.text));
                self.rule(rule, &mut rules)?;
            }
        }
        Ok(())
    }

    fn declare_variable(&mut self, written: &'a syntax::Variable, system: usize) -> Outcome<()> {
        let (name, scope) = (written.name.clone(), self.context.scope);
        if self.variable(&name.text).is_some() {
            return fail(name.span, format!("the variable `{}` is declared twice", name.text));
        }
        let (mut ty, binders) = (self.resolve(&written.ty, scope)?, self.binders(&written.indices)?);
        let mut initial = written.initial.as_ref().map(|value| self.expect(value, &ty)).transpose()?;
        if !binders.is_empty() {
            let locals = std::mem::take(&mut self.context.locals);
            let mut key: Vec<_> =
                locals.into_iter().map(|(_, slot, ty)| typed(Kind::Slot(slot), ty, name.span)).collect();
            if key.len() != binders.len() {
                return fail(name.span, "each index of a variable needs a name of its own");
            }
            let index = Ty::product(binders.iter().map(|binder| binder.ty.clone()).collect());
            let key = if key.len() == 1 {
                key.remove(0)
            } else {
                typed(Kind::Product(key), index.clone(), name.span)
            };
            ty = Ty::Array(index.into(), ty.into());
            let everywhere = typed(Kind::Junction(true, Vec::new()), Ty::Bool, name.span);
            let each = |value| {
                typed(Kind::Comprehended((key, Some(value)), binders, everywhere), ty.clone(), name.span)
            };
            initial = initial.map(each);
        }
        self.program.variables.push(Variable { name, system, ty, initial, is_input: written.is_input });
        Ok(())
    }

    fn rule(&mut self, written: &'a syntax::Rule, rules: &mut Rules<'a>) -> Outcome<Rule> {
        let outer = self.context.locals.len();
        let mut inner = |this: &mut Self, rule| descend(|| this.rule(rule, rules));
        let rule = match written {
            syntax::Rule::Choice(parts) => {
                Rule::Choice(parts.iter().map(|one| inner(self, one)).collect::<Outcome<_>>()?)
            }
            syntax::Rule::Priority(parts) => {
                Rule::Priority(parts.iter().map(|one| inner(self, one)).collect::<Outcome<_>>()?)
            }
            syntax::Rule::Each(typings, rule) => {
                Rule::Each(self.binders(typings)?, inner(self, rule)?.into())
            }
            syntax::Rule::Command { name, guard, updates, span } => {
                rules.commands += 1;
                if rules.commands > limits::INSTANCES {
                    return fail(
                        *span,
                        format!("there are more commands than the limit of {}", limits::INSTANCES),
                    );
                }
                let text = if guard.is_some() { format!("command{}", rules.commands) } else { "else".into() };
                Rule::Command {
                    name: name.clone().unwrap_or(Name { text, span: *span }),
                    guard: guard.as_ref().map(|guard| self.expect(guard, &Ty::Bool)).transpose()?,
                    updates: self.updates(updates)?,
                }
            }
            syntax::Rule::Named(Name { text, span }) => {
                let Some((_, rule)) = rules.named.iter().find(|(name, _)| name.text == *text) else {
                    return fail(
                        *span,
                        unknown_name("rule", text, rules.named.iter().map(|(name, _)| name.text.as_str())),
                    );
                };
                if rules.open.contains(&text.as_str()) || rules.open.len() == limits::INCLUDES {
                    return fail(
                        *span,
                        format!("the rule `{text}` is inside itself, or inside {} others", limits::INCLUDES),
                    );
                }
                rules.open.push(text);
                let rule = self.rule(rule, rules)?;
                rules.used.extend(rules.open.pop());
                rule
            }
        };
        self.context.locals.truncate(outer);
        Ok(rule)
    }

    fn updates(&mut self, written: &'a [syntax::Update]) -> Outcome<Vec<Update>> {
        written.iter().map(|update| descend(|| self.update(update))).collect()
    }

    fn update(&mut self, written: &'a syntax::Update) -> Outcome<Update> {
        let (Name { text, span }, indices, value) = match written {
            syntax::Update::Assign(name, indices, value) => (name, indices, value),
            syntax::Update::Each(typings, updates) => {
                let outer = self.context.locals.len();
                let update = Update::Each(self.binders(typings)?, self.updates(updates)?);
                self.context.locals.truncate(outer);
                return Ok(update);
            }
        };
        let Some(id) = self.variable(text) else {
            let own = self.program.variables.iter().filter(|one| Some(one.system) == self.context.system);
            return fail(*span, unknown_name("variable", text, own.map(|one| one.name.text.as_str())));
        };
        if self.program.variables[id].is_input {
            return fail(*span, format!("`{text}` is an input, so no command can change it"));
        }
        let (mut ty, mut path) = (self.program.variables[id].ty.clone(), Vec::new());
        for index in indices {
            let Ty::Array(key, item) = ty else {
                return fail(index.span, format!("`{text}` has no such index; change a map with `!!`"));
            };
            path.push(self.expect(index, &key)?);
            ty = Ty::clone(&item);
        }
        Ok(Update::Assign(id, path, self.expect(value, &ty)?))
    }

    /// The assertions, or the candidates in their place, and the condition to start from.
    pub(super) fn questions(
        &mut self,
        declarations: &[(&'a Declaration, usize, usize)],
        asked: &'a Asked,
        top: Span,
        errors: &mut Errors,
    ) {
        if self.program.systems.is_empty() {
            return errors
                .report(Remark::new(top, format!("`{}` has no `transition_system`", self.program.name)));
        }
        for &(declaration, scope, _) in declarations {
            let Declaration::Assertion { name, system, formula } = declaration else { continue };
            let found = errors.keep(self.find(scope, &system.objects, &system.name, "transition system"));
            if let Some(Entity::System(system)) = found {
                let text = format!("assertion{}", self.program.assertions.len() + 1);
                let name = name.clone().unwrap_or(Name { text, span: formula.span });
                let formula = self.formula(formula, scope, system, true);
                errors.keep(formula.and_then(|formula| self.assert(name, system, formula)));
            }
        }
        if !(asked.invariants.is_empty() && asked.formulas.is_empty()) {
            self.program.assertions.clear();
        }
        for (candidates, is_ltl) in [(&asked.invariants, false), (&asked.formulas, true)] {
            for (text, written) in candidates {
                let Some((system, mut formula)) = errors.keep(self.candidate(written, is_ltl)) else {
                    continue;
                };
                if !is_ltl {
                    formula = Expr {
                        is_temporal: true,
                        ..typed(Kind::Temporal('G', vec![formula]), Ty::Bool, written.span)
                    };
                }
                errors.keep(self.assert(Name { text: text.clone(), span: written.span }, system, formula));
            }
        }
        if let Some(init) = &asked.init {
            self.program.init = errors.keep(self.candidate(init, false)).map(|(_, condition)| condition);
        }
    }

    /// A formula from the command line, with the one system whose names it uses.
    fn candidate(&mut self, written: &'a syntax::Expr, is_ltl: bool) -> Outcome<(usize, Expr)> {
        let scopes = self.system_scopes.clone().into_iter().enumerate();
        let readings =
            scopes.map(|(system, scope)| Ok((system, self.formula(written, scope, system, is_ltl)?)));
        let (mut read, mut failed): (Vec<_>, Vec<_>) = readings.partition(Result::is_ok);
        match read.len() {
            0 => failed.remove(0),
            1 => read.remove(0),
            _ => fail(written.span, "this fits several transition systems; write it as an `ltl_assertion`"),
        }
    }

    fn formula(
        &mut self,
        written: &'a syntax::Expr,
        scope: usize,
        system: usize,
        is_ltl: bool,
    ) -> Outcome<Expr> {
        self.context = Context { scope, system: Some(system), allows_temporal: is_ltl, ..Context::default() };
        self.expect(written, &Ty::Bool)
    }

    fn assert(&mut self, name: Name, system: usize, formula: Expr) -> Outcome<()> {
        if name.text == GUARDS_DEFINED
            || Property::built_in().iter().any(|built_in| built_in.name == name.text)
        {
            return fail(name.span, format!("`{}` is the name of a built-in property", name.text));
        }
        if self.program.assertions.iter().any(|other| other.name.text == name.text) {
            return fail(name.span, format!("the assertion `{}` is declared twice", name.text));
        }
        self.program.assertions.push(Assertion { name, system, formula });
        Ok(())
    }
}
