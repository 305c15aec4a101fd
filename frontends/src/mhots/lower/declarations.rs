//! Constants and variables, each lowered once and after what it reads.

use polytick_ir::{Binder, Checked, Local, Owner, Role, Term, Type, Variable};

use super::names::GLOBAL;
use super::quantifiers::close;
use super::{Home, Lowering, Progress};
use crate::Outcome;
use crate::diagnostics::fail;
use crate::mhots::syntax::{self, Expr, ItemKind, Name};

impl<'a> Lowering<'a> {
    /// Lowers every type, constant and variable in source order.
    pub(super) fn declarations(&mut self) {
        let mut unit = GLOBAL;
        for item in self.names.units[GLOBAL].items {
            match &item.kind {
                ItemKind::Type(declaration) => drop(self.attempt(|this| this.declared_type(declaration))),
                ItemKind::Variable(variable) => self.declaration(GLOBAL, variable),
                ItemKind::Process(process) => {
                    unit += 1;
                    self.attempt(|this| this.assume_members(unit));
                    for item in &process.items {
                        if let ItemKind::Variable(variable) = &item.kind {
                            self.declaration(unit, variable);
                        }
                    }
                }
                _ => {}
            }
        }
    }

    fn declaration(&mut self, unit: usize, variable: &'a syntax::Variable) {
        self.attempt(|this| {
            this.variable(unit, variable)?;
            let Some(expr) = &variable.assumption else { return Ok(()) };
            let assumption = this.for_members(unit, Binder::Forall, expr, Type::bool())?;
            this.require_static(assumption.terms(), expr.span, "an assumption")?;
            this.system.assumptions.push(assumption);
            Ok(())
        });
    }

    /// An arbitrary number of processes is at least 1.
    fn assume_members(&mut self, unit: usize) -> Outcome<()> {
        let last = self.member_type(unit)?.and_then(|ty| ty.bounds().1);
        for id in Term::variables(last) {
            let constant = self.system.variable(id);
            let change = self.names.overrides.get(constant.full_name().as_str());
            if constant.ty.is_integer() && change.is_some_and(|change| change.value.is_none()) {
                let assumption = self.system.term(id).ge(Term::int(1)).into();
                if !self.system.assumptions.contains(&assumption) {
                    self.system.assumptions.push(assumption);
                }
            }
        }
        Ok(())
    }

    /// Lowers a declaration, or recalls how that went.
    pub(super) fn once<T: Clone>(
        &mut self,
        table: for<'t> fn(&'t mut Self) -> &'t mut Progress<T>,
        name: &Name,
        lower: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<T> {
        match table(self).get(&name.span) {
            Some(Some(outcome)) => return outcome.clone(),
            Some(None) => return fail(name.span, format!("`{}` is defined in terms of itself", name.text)),
            None => table(self).insert(name.span, None),
        };
        let outcome = self.at_home(Home::default(), |this| this.deeper(name.span, lower));
        table(self).insert(name.span, Some(outcome.clone()));
        outcome
    }

    /// The type of the index of a family; other units have none.
    pub(super) fn member_type(&mut self, unit: usize) -> Outcome<Option<Type>> {
        let Some(member) = self.names.units[unit].member else { return Ok(None) };
        self.once(|this| &mut this.types, &member.name, |this| this.index_type(&member.domain)).map(Some)
    }

    /// A unit as its own items see it, with a fresh local for the member of a family.
    pub(super) fn enter(&mut self, unit: usize) -> Outcome<(Home, Option<Local>)> {
        let member = self.member_type(unit)?.map(|ty| self.system.fresh_local(ty));
        Ok((Home { unit, member: member.map(Term::from) }, member))
    }

    /// An expression of a unit, bound over its members if it is a family.
    pub(super) fn for_members(
        &mut self,
        unit: usize,
        binder: Binder,
        expr: &'a Expr,
        ty: Type,
    ) -> Outcome<Checked> {
        let (home, member) = self.enter(unit)?;
        let each = self.at_home(home, |this| this.checked(|this| this.expect(expr, ty)))?;
        Ok(close(binder, member.as_slice(), each))
    }

    /// The value of a constant or a variable; for a family, the array over its members.
    pub(super) fn variable(&mut self, unit: usize, variable: &'a syntax::Variable) -> Outcome<Term> {
        self.once(|this| &mut this.variables, &variable.name, |this| this.declare(unit, variable))
    }

    fn declare(&mut self, unit: usize, variable: &'a syntax::Variable) -> Outcome<Term> {
        let members = self.member_type(unit)?;
        let each = self.static_type(unit, &variable.ty)?;
        let mut initial = self.initial_value(unit, variable, variable.value.as_ref(), each);
        if let Some(change) =
            self.names.overrides.get(self.names.units[unit].qualify(&variable.name.text).as_str())
        {
            let value = change.value.as_ref();
            initial = initial.and_then(|_| self.initial_value(unit, variable, value, each));
        }
        // With its type known the variable can be declared, so that its uses are still checked.
        let initial = self.errors.keep(initial).flatten();
        let process = self.names.units[unit].name.to_owned();
        Ok(self.system.declare(Variable {
            name: variable.name.text.clone(),
            owner: match members {
                Some(_) => Some(Owner::Family(process)),
                None => (unit != GLOBAL).then_some(Owner::Process(process)),
            },
            ty: members.map_or(each, |members| Type::array(members, each)),
            role: if variable.is_constant { Role::Constant } else { Role::State },
            initial,
            span: variable.name.span,
        }))
    }

    fn initial_value(
        &mut self,
        unit: usize,
        variable: &syntax::Variable,
        value: Option<&'a Expr>,
        ty: Type,
    ) -> Outcome<Option<Checked>> {
        let Some(expr) = value else { return Ok(None) };
        let value = self.for_members(unit, Binder::Array, expr, ty)?;
        if variable.is_constant {
            self.require_static(value.terms(), expr.span, "a constant")?;
        }
        Ok(Some(value))
    }
}
