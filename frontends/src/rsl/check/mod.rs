//! Type checking. Names are declared first, then given types, and then the bodies are checked, so
//! that the order of declarations does not matter.

mod expressions;
mod names;
mod operators;
mod scopes;
mod systems;
mod types;

use polytick_ir::{Remark, Span, unknown_name};

use super::Asked;
use super::program::{Body, Function, Pattern, Program, Ty};
use super::syntax::{self, Declaration, Module, Name, Qualified};
use crate::Outcome;
use crate::diagnostics::{Errors, fail};
use scopes::Scope;
use types::TypeEntry;

/// A function whose body is still to be checked.
struct Definition<'a> {
    function: usize,
    scope: usize,
    parameters: Vec<&'a syntax::Pattern>,
    value: Option<&'a syntax::Expr>,
    precondition: Option<&'a syntax::Expr>,
}

/// What an expression may read besides the names of its scope.
#[derive(Default)]
struct Context {
    scope: usize,
    locals: Vec<(String, usize, Ty)>,
    slots: usize,
    system: Option<usize>,
    allows_primes: bool,
    allows_temporal: bool,
    temporal_operators: usize,
}

#[derive(Default)]
struct Checker<'a> {
    program: Program,
    scopes: Vec<Scope<'a>>,
    types: Vec<TypeEntry<'a>>,
    /// The scope of each transition system.
    system_scopes: Vec<usize>,
    /// Each with its scope, and the position of what it declares among its kind.
    declarations: Vec<(&'a Declaration, usize, usize)>,
    definitions: Vec<Definition<'a>>,
    context: Context,
    depth: usize,
}

/// The program, which is complete only if there are no errors.
pub(super) fn check<'a>(modules: &'a [Module], asked: &'a Asked, errors: &mut Errors) -> Program {
    let mut checker = Checker::default();
    let Some(top) = errors.keep(checker.declare_modules(modules)) else { return checker.program };
    let declarations = std::mem::take(&mut checker.declarations);
    let mut is_typed = true;
    for &(declaration, scope, id) in &declarations {
        is_typed &= errors.keep(checker.signature(declaration, scope, id)).is_some();
    }
    if !is_typed {
        return checker.program;
    }
    errors.keep(checker.distinct_overloads());
    for (name, value) in &asked.set {
        errors.keep(checker.set(name, value));
    }
    for &(declaration, scope, id) in &declarations {
        checker.context = Context { scope, ..Context::default() };
        match declaration {
            Declaration::Axiom(axiom) => {
                let axiom = errors.keep(checker.expect(axiom, &Ty::Bool));
                checker.program.axioms.extend(axiom);
            }
            Declaration::System(system) => is_typed &= errors.keep(checker.system(system, id)).is_some(),
            _ => {}
        }
    }
    if is_typed {
        checker.questions(&declarations, asked, top, errors);
    }
    while let Some(definition) = checker.definitions.pop() {
        errors.keep(checker.define(&definition));
    }
    checker.program
}

impl<'a> Checker<'a> {
    fn new_function(&mut self, name: &Name, body: Body) -> usize {
        let (name, parameter) = (name.clone(), Ty::unit());
        self.program.functions.push(Function { name, is_constant: false, parameter, result: Ty::Bool, body });
        self.program.functions.len() - 1
    }

    fn warn(&mut self, span: Span, message: impl Into<String>) {
        let warning = Remark::new(span, message);
        if !self.program.warnings.contains(&warning) {
            self.program.warnings.push(warning);
        }
    }

    /// Gives a constant, by its own name or behind its objects, the value from `--set`.
    fn set(&mut self, name: &str, value: &'a syntax::Expr) -> Outcome<()> {
        let mut path: Vec<_> =
            name.split('.').map(|text| Name { text: text.into(), span: Span::default() }).collect();
        let path = path.pop().map(|name| Qualified { objects: path, name });
        let functions = &self.program.functions;
        let constants =
            || self.definitions.iter().enumerate().filter(|(_, one)| functions[one.function].is_constant);
        let own_name = |definition: &Definition| functions[definition.function].name.text.as_str();
        let meant = match path.filter(|path| !path.objects.is_empty()) {
            Some(path) => Some(self.functions_named(self.scopes.len() - 1, &path)?.concat()),
            None => None,
        };
        let is_meant = |one: &Definition| {
            meant.as_ref().map_or(own_name(one) == name, |ids| ids.contains(&one.function))
        };
        match constants().filter(|(_, one)| is_meant(one)).map(|(at, _)| at).collect::<Vec<_>>()[..] {
            [] => fail(
                Span::default(),
                unknown_name("constant", name, constants().map(|(_, one)| own_name(one))),
            ),
            [at] => {
                self.definitions[at].value = Some(value);
                Ok(())
            }
            _ => fail(
                Span::default(),
                format!("several constants are called `{name}`; name its object, as in `T.{name}`"),
            ),
        }
    }

    fn define(&mut self, definition: &Definition<'a>) -> Outcome<()> {
        let Some(value) = definition.value else { return Ok(()) };
        self.context = Context { scope: definition.scope, ..Context::default() };
        let Function { parameter, result, .. } = &self.program.functions[definition.function];
        let (ty, result) = (parameter.clone(), result.clone());
        let parameter = match (&definition.parameters[..], &ty) {
            ([only], _) => self.pattern(only, &ty)?,
            (several, Ty::Product(factors)) => {
                let parts = several.iter().zip(factors.iter()).map(|(part, ty)| self.pattern(part, ty));
                Pattern::Parts(0, parts.collect::<Outcome<_>>()?)
            }
            _ => Pattern::Wildcard,
        };
        let value = self.expect(value, &result)?;
        let precondition =
            definition.precondition.map(|condition| self.expect(condition, &Ty::Bool)).transpose()?;
        self.program.functions[definition.function].body = Body::Explicit { parameter, value, precondition };
        Ok(())
    }
}
