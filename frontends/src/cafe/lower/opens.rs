//! What a specification leaves open: the sizes of opaque sorts, and constants and functions that
//! have no value. Each becomes a constant of the system, if the model reads it.

use polytick_ir::{Num, Role, Term, Type, Variable, unknown_name};

use super::Lowering;
use super::value::Sym;
use crate::cafe::spec::{OpId, SortId};
use crate::diagnostics::fail;
use crate::{Outcome, PROCESSES};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::cafe) enum Open {
    Size(SortId),
    Operator(OpId),
}

impl Lowering<'_> {
    pub(super) fn open(&mut self, open: Open) -> Outcome<Term> {
        if let Some((_, term)) = self.opens.iter().find(|(own, _)| *own == open) {
            return Ok(*term);
        }
        let module = self.module;
        let term = match open {
            Open::Size(sort) => {
                let size = self.declare_constant(
                    self.size_name(sort),
                    Type::number(true, Some(Term::int(1)), None),
                    module.sort(sort).span,
                )?;
                self.system.assumptions.push(size.ge(Term::int(1)).into());
                size
            }
            Open::Operator(op) => {
                let ty = self.function_type(op, module.arguments(op))?;
                let is_rival = |(own, _): &(Open, Term)| matches!(own, Open::Operator(other) if module.arity(*other) == 0 && module.range(*other) == module.range(op));
                match module.arity(op) == 0
                    && self.definitions.is_opaque(module.range(op))
                    && !self.opens.iter().any(is_rival)
                {
                    // The values of an opaque sort are interchangeable until one has a name.
                    true => Term::int(0),
                    false => {
                        self.declare_constant(module.operator(op).name.clone(), ty, module.declaration(op))?
                    }
                }
            }
        };
        self.opens.push((open, term));
        Ok(term)
    }

    /// An array from these sorts to the values of an operator.
    pub(super) fn function_type(&mut self, op: OpId, indices: &[SortId]) -> Outcome<Type> {
        let (module, element) = (self.module, self.type_of(self.module.range(op))?);
        indices.iter().try_rfold(element, |element, sort| match self.type_of(*sort)? {
            index if index.is_integer() => Ok(Type::array(index, element)),
            _ => fail(
                module.declaration(op),
                format!(
                    "`{}` takes a `{}`; what a model stores can only be indexed by processes, labels and integers",
                    module.operator(op).name,
                    module.sort(*sort).name
                ),
            ),
        })
    }

    pub(super) fn declare_constant(
        &mut self,
        name: String,
        ty: Type,
        span: polytick_ir::Span,
    ) -> Outcome<Term> {
        let value = self.setting(&name, ty)?;
        Ok(self
            .system
            .declare(Variable { span, ..Variable::new(self.unused_name(name), ty, Role::Constant, value) }))
    }

    pub(super) fn unused_name(&self, mut name: String) -> String {
        while self.system.variables.iter().any(|variable| variable.name == name) {
            name.push('\'');
        }
        name
    }

    /// The value that `--set` gives a constant.
    fn setting(&self, name: &str, ty: Type) -> Outcome<Option<Term>> {
        let Some((_, text)) = self.request.set.iter().rfind(|(own, _)| own == name) else { return Ok(None) };
        let value = match ty.kind() {
            polytick_ir::TypeKind::Bool => text.parse().ok().map(Term::bool),
            polytick_ir::TypeKind::Enum { values, .. } => {
                values.iter().position(|own| own == text).map(|at| Num::from(at).into())
            }
            polytick_ir::TypeKind::Number { integer, .. } => {
                text.parse::<Num>().ok().filter(|number| number.is_integer() || !integer).map(Term::from)
            }
            _ => None,
        };
        match value.filter(|value| !ty.contains(*value).is_false()) {
            Some(value) => Ok(Some(value)),
            None => fail(Default::default(), format!("`{text}` is no value that `{name}` can be set to")),
        }
    }

    pub(super) fn size_name(&self, sort: SortId) -> String {
        if Some(sort) == self.process_sort() { PROCESSES.into() } else { self.module.sort(sort).name.clone() }
    }

    /// The opaque sort that observers and transitions take most often.
    pub(super) fn process_sort(&self) -> Option<SortId> {
        let parts = || self.roles.observers.iter().chain(&self.roles.transitions);
        let uses = |sort: &SortId| {
            parts()
                .flat_map(|op| self.module.arguments(*op))
                .filter(|own| self.module.within(*sort, **own))
                .count()
        };
        let opaque: Vec<_> = self
            .module
            .sort_ids()
            .filter(|sort| self.definitions.is_opaque(*sort) && uses(sort) > 0)
            .collect();
        opaque.into_iter().rev().max_by_key(uses)
    }

    /// What the values of an opaque sort are called, before their number; no operator is called so.
    pub(super) fn stem_for(&mut self, sort: SortId) -> String {
        let name = &self.module.sort(sort).name;
        let letters: String =
            name.chars().filter(char::is_ascii_alphabetic).collect::<String>().to_lowercase() + "x";
        let is_taken = |stem: &str| {
            let is_numbered =
                |name: &str| name.strip_prefix(stem).is_some_and(|number| number.parse::<usize>().is_ok());
            self.stems.iter().any(|own| own == stem)
                || self.module.operators.iter().any(|op| is_numbered(&op.name))
                || self.module.variables.keys().any(|name| is_numbered(name)) && stem.len() > 1
        };
        let longer = (1..).map(|more| letters.clone() + &"x".repeat(more));
        let stem = (1..=letters.len())
            .map(|length| letters[..length].to_owned())
            .chain(longer)
            .find(|stem| !is_taken(stem));
        self.stems.extend(stem.clone());
        stem.unwrap_or_default()
    }

    /// Applies `--set` and `--any` to the constants that the specification defines or leaves open.
    pub(super) fn override_constants(&mut self) -> Outcome<()> {
        let module = self.module;
        let sizes: Vec<_> = module
            .sort_ids()
            .filter(|sort| self.definitions.is_opaque(*sort))
            .map(|sort| (self.size_name(sort), Open::Size(sort)))
            .collect();
        let is_constant = |op: &OpId| {
            module.arity(*op) == 0
                && module.operator(*op).builtin.is_none()
                && !self.definitions.is_constructor(*op)
                && !module.yields(*op, self.roles.state)
        };
        let constants = module
            .operator_ids()
            .filter(is_constant)
            .map(|op| (module.operator(op).name.clone(), Open::Operator(op)));
        let known: Vec<_> = sizes.into_iter().chain(constants).collect();
        for name in self.request.set.iter().map(|(name, _)| name).chain(&self.request.any) {
            match known.iter().find(|(own, _)| own == name) {
                Some((_, open @ Open::Operator(op))) => {
                    let term = self.open(*open)?;
                    // A literal tells more about a time step than a name does.
                    let value =
                        self.wrap(module.range(*op), self.setting(name, term.ty())?.unwrap_or(term))?;
                    self.overridden.insert(*op, value);
                }
                Some(_) => {}
                // It bounds the lists of a system that has no sort of processes.
                None if name == PROCESSES => {}
                None => {
                    return fail(
                        Default::default(),
                        unknown_name("constant", name, known.iter().map(|(name, _)| name.as_str())),
                    );
                }
            }
        }
        Ok(())
    }

    /// The value of a call that is arbitrary, and not just lacking an equation.
    pub(super) fn unspecified(&mut self, op: OpId, arguments: &[Sym]) -> Outcome<Option<Sym>> {
        let (module, state) = (self.module, self.roles.state);
        let (sorts, has_equations) = (module.arguments(op), !self.definitions.equations(op).is_empty());
        if module.operator(op).builtin.is_some()
            || self.roles.observers.contains(&op)
            || module.yields(op, state)
        {
            return Ok(None);
        }
        if sorts.iter().any(|sort| module.connected(*sort, state)) {
            return if has_equations { Ok(None) } else { self.input(op, arguments).map(Some) };
        }
        if has_equations && (sorts.is_empty() || sorts.iter().any(|sort| !self.definitions.is_opaque(*sort)))
        {
            return Ok(None);
        }
        let function = self.open(Open::Operator(op))?;
        self.item(function, arguments.iter().zip(sorts), module.range(op)).map(Some)
    }

    /// No two states of a run are one term, so a function of the state without equations may give
    /// anything in each step.
    fn input(&mut self, op: OpId, arguments: &[Sym]) -> Outcome<Sym> {
        let earlier = self.inputs.iter().flatten().find(|input| input.op == op);
        match earlier {
            Some(input) if input.arguments == arguments => Ok(input.value.value.clone()),
            None if self.inputs.is_some() && arguments.contains(&Sym::Current) => {
                let value = self.arbitrary(self.module.range(op))?;
                let given = value.value.clone();
                self.inputs.get_or_insert_default().push(super::steps::Input {
                    op,
                    arguments: arguments.to_vec(),
                    value,
                });
                Ok(given)
            }
            _ => fail(
                self.span,
                format!(
                    "`{}` has no equations, so only a transition may read it, and only in one way",
                    self.module.operator(op).name
                ),
            ),
        }
    }
}
