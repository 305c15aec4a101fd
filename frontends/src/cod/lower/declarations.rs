//! Types, constants, instances and their state.

use polytick_ir::{Checked, Owner, Role, Term, Type, TypeKind, Variable, unknown_name};

use super::expressions::Scope;
use super::{Instance, Lowering, Value};
use crate::Outcome;
use crate::cod::syntax::{Declaration, Definition, ExprKind, Instantiation, Name, TypeExpr};
use crate::diagnostics::{counted, fail};
use crate::limits;

/// What a name stands for.
#[derive(Clone)]
pub(super) enum Meaning {
    Type(Domain),
    Constant(Value),
    State(Value),
}

/// A set of values. As in Z, to leave it is no fault: a step that would is not possible.
#[derive(Clone)]
pub(super) struct Domain {
    /// `Bool`, `Int`, `Real` or an enum.
    pub base: Type,
    low: Option<Term>,
    high: Option<Term>,
    listed: Option<Vec<Term>>,
}

impl Domain {
    fn all(base: Type) -> Domain {
        Domain { base, low: None, high: None, listed: None }
    }

    pub(super) fn contains(&self, value: Term) -> Term {
        let bounds =
            self.low.map(|low| low.le(value)).into_iter().chain(self.high.map(|high| value.le(high)));
        Term::all(
            bounds.chain(
                self.listed.iter().map(|listed| Term::any(listed.iter().map(|one| value.equals(*one)))),
            ),
        )
    }

    /// Its values, if they are known and few.
    pub(super) fn members(&self) -> Option<Vec<Term>> {
        let literal = |end: Option<Term>| end?.as_number()?.to_i64();
        match (&self.listed, self.base.kind()) {
            (Some(listed), _) => {
                listed.iter().all(|one| one.depth() == 0 && one.as_var().is_none()).then(|| listed.clone())
            }
            (_, TypeKind::Enum { values, .. }) => Some((0..values.len() as i64).map(Term::int).collect()),
            (_, TypeKind::Bool) => Some([false, true].map(Term::bool).to_vec()),
            _ => {
                let (low, high) = literal(self.low).zip(literal(self.high))?;
                (high.checked_sub(low)? < limits::AUTOMATA as i64)
                    .then(|| (low..=high).map(Term::int).collect())
            }
        }
    }

    pub(super) fn is_singleton(&self) -> bool {
        self.listed.as_ref().is_some_and(|listed| listed.len() == 1)
    }

    /// The type of a variable, with the bounds that are literal.
    fn stored(&self) -> Type {
        let numbers = self.members().filter(|_| self.base == Type::int()).unwrap_or_default();
        let ends =
            [numbers.iter().min_by_key(|it| it.as_number()), numbers.iter().max_by_key(|it| it.as_number())];
        if let [Some(low), Some(high)] = ends {
            Type::number(true, Some(*low), Some(*high))
        } else {
            self.base
        }
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn meaning(&self, name: &str, instance: Option<usize>) -> Option<&Meaning> {
        instance
            .and_then(|instance| self.instances[instance].names.get(name))
            .or_else(|| self.globals.get(name))
    }

    fn bind(&mut self, name: &Name, instance: Option<usize>, meaning: Meaning) -> Outcome<()> {
        let names = instance.map_or(&mut self.globals, |instance| &mut self.instances[instance].names);
        match names.insert(name.text.clone(), meaning) {
            Some(_) => fail(name.span, format!("`{}` is declared twice", name.text)),
            None => Ok(()),
        }
    }

    pub(super) fn domain(&mut self, written: &TypeExpr, instance: Option<usize>) -> Outcome<Domain> {
        let scope = Scope::over_constants(instance);
        match written {
            TypeExpr::Named(name) => match (self.meaning(&name.text, instance), name.text.as_str()) {
                (Some(Meaning::Type(domain)), _) => Ok(domain.clone()),
                (_, "Bool") => Ok(Domain::all(Type::bool())),
                (_, "Int") => Ok(Domain::all(Type::int())),
                (_, "Real") => Ok(Domain::all(Type::real())),
                (_, "Nat") => Ok(Domain { low: Some(Term::int(0)), ..Domain::all(Type::int()) }),
                _ => {
                    let declared = self
                        .globals
                        .iter()
                        .filter(|(_, it)| matches!(it, Meaning::Type(_)))
                        .map(|(name, _)| name.as_str());
                    fail(
                        name.span,
                        unknown_name("type", &name.text, declared.chain(["Bool", "Int", "Nat", "Real"])),
                    )
                }
            },
            TypeExpr::Range(low, high) => {
                let [low, high] =
                    [low, high].map(|end| self.assumed(|this| this.typed(end, Type::int(), &scope)));
                Ok(Domain { low: Some(low?), high: Some(high?), ..Domain::all(Type::int()) })
            }
            TypeExpr::Set(members, span) => {
                let fresh = members.iter().map(|member| match &*member.kind {
                    ExprKind::Name(text) if self.meaning(text, instance).is_none() => {
                        Some(Name { text: text.clone(), span: member.span })
                    }
                    _ => None,
                });
                // A lone unknown name is far more often a slip than a type of one value.
                if let Some(names) = fresh.collect::<Option<Vec<_>>>().filter(|names| names.len() > 1) {
                    let values: Vec<_> = names.iter().map(|name| name.text.clone()).collect();
                    let ty = Type::enumeration(format!("{{{}}}", values.join(", ")), values);
                    for (name, position) in names.iter().zip(0..) {
                        self.bind(name, None, Meaning::Constant(Value { term: Term::int(position), ty }))?;
                    }
                    return Ok(Domain::all(ty));
                }
                let values = members
                    .iter()
                    .map(|it| self.assumed(|this| this.value(it, &scope)))
                    .collect::<Outcome<Vec<_>>>()?;
                let base = values
                    .iter()
                    .try_fold(values[0].ty, |ty, value| super::expressions::common(ty, value.ty, *span))?;
                Ok(Domain {
                    listed: Some(values.iter().map(|value| value.term).collect()),
                    ..Domain::all(base)
                })
            }
        }
    }

    /// Runs a step over constants, whose checks become part of what is given.
    pub(super) fn assumed<T>(&mut self, step: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let (result, checks) = self.apart(step)?;
        self.system
            .assumptions
            .extend((!checks.is_empty()).then(|| Checked { term: Term::bool(true), checks }));
        Ok(result)
    }

    fn assume(&mut self, condition: Checked, about: &Name) -> Outcome<()> {
        if condition.term.is_false() {
            return fail(about.span, format!("the value of `{}` does not fit its declaration", about.text));
        }
        self.system.assumptions.push(condition);
        Ok(())
    }

    pub(super) fn define(&mut self, definition: &Definition, instance: Option<usize>) -> Outcome<()> {
        let declaration = match definition {
            Definition::Type(name, ty) => {
                return self.domain(ty, instance).and_then(|it| self.bind(name, instance, Meaning::Type(it)));
            }
            Definition::Constants(declaration) => declaration,
        };
        let (domain, scope) = (self.domain(&declaration.ty, instance)?, Scope::over_constants(instance));
        for name in &declaration.names {
            let mut variable = self.variable(name, instance, domain.stored(), Role::Constant);
            let given = self
                .asked
                .overrides
                .iter()
                .rfind(|(given, _)| [&variable.name, &variable.full_name()].contains(&given));
            let value = given.map_or(&declaration.value, |(_, value)| value).as_ref();
            let value =
                value.map(|value| self.assumed(|this| this.typed(value, domain.base, &scope))).transpose()?;
            variable.initial = value.map(Checked::from);
            let declared = self.system.declare(variable);
            self.constant(name, instance, value.unwrap_or(declared), &domain)?;
        }
        let condition =
            declaration.condition.as_ref().map(|condition| self.condition(condition, &scope)).transpose()?;
        condition.map_or(Ok(()), |condition| self.assume(condition, &declaration.names[0]))
    }

    fn constant(&mut self, name: &Name, instance: Option<usize>, term: Term, domain: &Domain) -> Outcome<()> {
        self.assume(domain.contains(term).into(), name)?;
        self.bind(name, instance, Meaning::Constant(Value { term, ty: domain.base }))
    }

    fn variable(&self, name: &Name, instance: Option<usize>, ty: Type, role: Role) -> Variable {
        let owner = instance.filter(|_| !self.has_one_instance || self.globals.contains_key(&name.text));
        let owner = owner.map(|instance| Owner::Process(self.instances[instance].name.into()));
        Variable { owner, span: name.span, ..Variable::new(&name.text, ty, role, None) }
    }

    pub(super) fn instantiate(&mut self, written: &'a Instantiation) -> Outcome<()> {
        let (classes, wanted) = (&self.specification.classes, &written.class);
        let Some(class) = classes.iter().find(|class| class.name.text == wanted.text) else {
            return fail(
                wanted.span,
                unknown_name("class", &wanted.text, classes.iter().map(|class| class.name.text.as_str())),
            );
        };
        if class.parameters.len() != written.arguments.len() {
            let arguments = counted(class.parameters.len(), "argument");
            return fail(wanted.span, format!("`{}` needs {arguments} in a `system`", wanted.text));
        }
        let instance = Some(self.instances.len());
        self.instances.push(Instance {
            name: &written.name.text,
            class,
            names: Default::default(),
            state: Vec::new(),
            channels: Vec::new(),
        });
        for ((name, ty), argument) in class.parameters.iter().zip(&written.arguments) {
            let domain = self.domain(ty, instance)?;
            let term =
                self.assumed(|this| this.typed(argument, domain.base, &Scope::over_constants(None)))?;
            self.constant(&Name { text: name.text.clone(), span: argument.span }, instance, term, &domain)?;
        }
        class.definitions.iter().try_for_each(|definition| self.define(definition, instance))?;
        class.state.iter().try_for_each(|declaration| self.state(declaration, self.instances.len() - 1))
    }

    fn state(&mut self, declaration: &Declaration, instance: usize) -> Outcome<()> {
        let domain = self.domain(&declaration.ty, Some(instance))?;
        for name in &declaration.names {
            let term = self.system.declare(self.variable(name, Some(instance), domain.stored(), Role::State));
            if let Some(value) = &declaration.value {
                let value =
                    self.checked(|this| this.typed(value, domain.base, &Scope::over_state(Some(instance))))?;
                self.system.initial.push(Checked { term: term.equals(value.term), ..value });
            }
            self.bind(name, Some(instance), Meaning::State(Value { term, ty: domain.base }))?;
            self.instances[instance].state.push((term, domain.clone()));
            self.shared.push(term);
        }
        Ok(())
    }
}
