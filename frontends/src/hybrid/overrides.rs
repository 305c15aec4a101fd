//! The values of constants: those that a model's initial condition fixes, and `--set` and `--any`.

use polytick_ir::{Leaves, Num, Rewriter, Role, Span, Term, VarId, Variable, unknown_name};

use super::expression::{Clause, Meaning, Parser, Scope};
use super::network::Network;
use super::scanner::{Dialect, Name, Scanner};
use super::step::isolate;
use crate::diagnostics::fail;
use crate::{Outcome, Request};

/// Constants by name, each with its new value or with none.
#[derive(Clone, Default)]
pub(super) struct Overrides(Vec<(String, Option<Num>)>);

impl Overrides {
    /// What the request makes of a variable, if it names it.
    pub fn of(&self, variable: &Variable) -> Option<Option<Num>> {
        let entry =
            self.0.iter().find(|(name, _)| variable.role == Role::Constant && *name == variable.full_name());
        entry.map(|(_, value)| value.clone())
    }
}

struct NumbersOnly;

impl Scope for NumbersOnly {
    type Truth = Term;

    fn meaning(&self, name: Name, _: Clause) -> Outcome<Meaning> {
        fail(name.span, format!("expected a number, found `{}`", name.text))
    }
}

/// Reads an expression without names, up to the end of the text.
pub(super) fn read_number(scanner: &mut Scanner, network: &mut Network) -> Outcome<Num> {
    let value = Parser::new(scanner, network, &mut NumbersOnly, Clause::State).linear()?;
    scanner.expect_end()?;
    Ok(value.as_number().cloned().unwrap_or_default())
}

/// The variable and its value, if the condition is an equation between a variable and a number.
pub(super) fn fixing(condition: Term) -> Option<(VarId, Term)> {
    let (variable, value) = isolate(condition, Leaves::VAR)?;
    Some((variable.as_var()?, value))
}

fn option_name(value: &Option<Num>) -> &'static str {
    if value.is_some() { "--set" } else { "--any" }
}

impl Network {
    pub fn read_overrides(&mut self, request: &Request, dialect: &'static Dialect) -> Outcome<()> {
        let set = request.set.iter().map(|(name, text)| (name.trim(), Some(text)));
        for (name, text) in set.chain(request.any.iter().map(|name| (name.trim(), None))) {
            let read = |text: &String| self.read_option(&format!("--set {name}"), text, dialect, read_number);
            let value = text.map(read).transpose()?;
            if self.overrides.0.iter().any(|(earlier, _)| earlier == name) {
                return fail(
                    Span::default(),
                    format!("{}: `{name}` is given more than once", option_name(&value)),
                );
            }
            self.overrides.0.push((name.into(), value));
        }
        Ok(())
    }

    /// Gives each constant that the request names its value, and fails if a name is no constant's.
    pub fn apply_overrides(&mut self) -> Outcome<()> {
        for (name, value) in &self.overrides.0 {
            let variables = &mut self.system.variables;
            let problem = match variables.iter_mut().find(|variable| variable.full_name() == *name) {
                Some(constant) if constant.role == Role::Constant => {
                    constant.initial = value.clone().map(|value| Term::from(value).into());
                    continue;
                }
                Some(_) => format!("`{name}` is a variable, not a constant"),
                None => {
                    let constants = variables.iter().filter(|variable| variable.role == Role::Constant);
                    let names: Vec<_> = constants.map(Variable::full_name).collect();
                    unknown_name("constant", name, names.iter().map(String::as_str))
                }
            };
            return fail(Span::default(), format!("{}: {problem}", option_name(value)));
        }
        Ok(())
    }

    /// The condition without the equations that fix a constant which the request overrides.
    pub fn without_overridden(&self, condition: Term) -> Term {
        let is_overridden = |id| self.overrides.of(self.system.variable(id)).is_some();
        Term::all(
            condition.conjuncts().filter(|part| !fixing(*part).is_some_and(|(id, _)| is_overridden(id))),
        )
    }

    /// Gives the constants the values that the request or an initial condition fixes, and returns
    /// what is left of the condition.
    pub fn fix_constants(&mut self, initial: Term) -> Outcome<Term> {
        self.apply_overrides()?;
        let mut rest = self.without_overridden(initial);
        // A second round takes in the constants that are given in terms of those of the first.
        for _ in 0..2 {
            rest = self.folded(rest);
            for (id, value) in rest.conjuncts().filter_map(fixing) {
                let variable = &mut self.system.variables[id.index()];
                if variable.role == Role::Constant && self.overrides.of(variable).is_none() {
                    variable.initial = Some(value.into());
                }
            }
        }
        Ok(self.folded(rest))
    }

    fn folded(&self, condition: Term) -> Term {
        let value = |term: Term| self.value_of(term.as_var()?).as_number().cloned().map(Term::from);
        Rewriter::new(Leaves::VAR, value).apply(condition)
    }
}
