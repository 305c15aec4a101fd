//! Observers as variables, and the initial state and the transitions as what they do to them.

use polytick_ir::{
    Binder, Checked, Kind, Leaves, Local, Rewriter, Role, Term, Transition, Type, TypeKind, Update, Variable,
};

use super::Lowering;
use super::quantify::{reads, replace};
use super::sorts::{Alternative, Layout, belongs};
use super::value::{Pause, Sym};
use crate::Outcome;
use crate::cafe::spec::{OpId, SortId};
use crate::diagnostics::fail;

/// Any value of a sort, in terms of scalar locals.
#[derive(Clone)]
pub(super) struct Arbitrary {
    pub(super) value: Sym,
    pub(super) locals: Vec<Local>,
    /// What they satisfy besides their types.
    pub(super) condition: Term,
}

/// A function of the state that has no equations, and what it gives in one step.
pub(super) struct Input {
    pub(super) op: OpId,
    pub(super) arguments: Vec<Sym>,
    pub(super) value: Arbitrary,
}

/// An observer's value after a step, for each value of its indices.
#[derive(Clone)]
pub(super) struct Change {
    pub(super) observer: OpId,
    pub(super) indices: Vec<Local>,
    pub(super) place: Term,
    pub(super) value: Checked,
}

/// What a transition does.
#[derive(Clone)]
pub(super) struct Effect {
    pub(super) op: OpId,
    pub(super) parameters: Vec<Local>,
    /// Its arguments but the state, and then the values of its inputs, over the parameters.
    pub(super) arguments: Vec<Term>,
    pub(super) inputs: Vec<(OpId, Vec<Term>)>,
    pub(super) guard: Checked,
    pub(super) changes: Vec<Change>,
}

impl Lowering<'_> {
    fn indices_of(&self, op: OpId) -> Vec<SortId> {
        self.roles.indices(self.module, op)
    }

    /// The arguments of an operator: these values, with a state among them.
    fn with_state(&self, op: OpId, mut values: Vec<Sym>, state: Sym) -> Vec<Sym> {
        values.insert(self.module.position_of(op, self.roles.state).expect("it takes one state"), state);
        values
    }

    /// An observer in a state, at arbitrary indices. Observers share their index locals.
    fn observe(&mut self, observer: OpId, state: &Sym) -> Outcome<(Vec<Local>, Sym)> {
        let (mut indices, mut values) = (Vec::new(), Vec::new());
        for (position, sort) in (0..).zip(self.indices_of(observer)) {
            let ty = self.type_of(sort)?;
            indices.push(self.binder(ty, "index", &[Term::int(position)]));
            values.push(self.wrap(sort, indices[position as usize].into())?);
        }
        self.span = self.module.declaration(observer);
        Ok((indices, self.call(observer, &self.with_state(observer, values, state.clone()))?))
    }

    /// Declares each observer with its initial value, but the one that is the time.
    pub(super) fn declare_observers(&mut self, clock: Option<OpId>) -> Outcome<()> {
        for &observer in &self.roles.observers {
            let ty = self.function_type(observer, &self.indices_of(observer))?;
            let (indices, first) = self.observe(observer, &Sym::Node(self.roles.init, [].into()))?;
            let initial = match first {
                Sym::Stuck(_) if !self.is_defined_on(observer, self.roles.init) => None,
                Sym::Stuck(fault) => return Err((*fault).clone()),
                value => Some(tabulate(&indices, &self.term(&value, self.module.range(observer))?)),
            };
            let name = self.unused_name(self.module.operator(observer).name.clone());
            let variable = Variable {
                name,
                owner: None,
                ty,
                role: Role::State,
                initial,
                span: self.module.declaration(observer),
            };
            let term = if clock == Some(observer) { Term::now() } else { self.system.declare(variable) };
            self.observers.insert(observer, term);
        }
        Ok(())
    }

    fn is_defined_on(&self, observer: OpId, state: OpId) -> bool {
        let mut lefts =
            self.definitions.equations(observer).iter().flat_map(|equation| equation.left.operands());
        lefts.any(|argument| argument.head() == Some(state))
    }

    pub(super) fn arbitrary(&mut self, sort: SortId) -> Outcome<Arbitrary> {
        let (representation, module) = (self.representation(sort)?, self.module);
        let Layout::Variant(all) = &representation.layout else {
            let local = self.system.fresh_local(representation.ty);
            let in_sort = module.sort(sort).builtin.map(|builtin| belongs(local.into(), builtin));
            let condition = self.facts.settle(in_sort.unwrap_or(Term::bool(true)));
            return Ok(Arbitrary { value: self.wrap(sort, local.into())?, locals: vec![local], condition });
        };
        let tag = self.system.fresh_local(Type::range(Term::int(0), Term::int(all.len() as i64 - 1)));
        let (mut value, mut locals, mut conditions) = (None, Vec::new(), Vec::new());
        for (at, alternative) in all.iter().enumerate().rev() {
            let sorts = match alternative {
                Alternative::Built(op) => module.arguments(*op),
                Alternative::Injected(lower) => std::slice::from_ref(lower),
            };
            let parts = sorts.iter().map(|sort| self.arbitrary(*sort)).collect::<Outcome<Vec<_>>>()?;
            let own = match alternative {
                Alternative::Built(op) => {
                    Sym::Node(*op, parts.iter().map(|part| part.value.clone()).collect())
                }
                Alternative::Injected(_) => parts[0].value.clone(),
            };
            conditions.extend(parts.iter().map(|part| part.condition));
            locals.extend(parts.into_iter().flat_map(|part| part.locals));
            value = Some(value.map_or(own.clone(), |later| {
                Sym::choose(Term::from(tag).equals(Term::int(at as i64)), own, later)
            }));
        }
        locals.extend((all.len() > 1).then_some(tag));
        Ok(Arbitrary {
            value: value.expect("a variant has a form"),
            locals,
            condition: Term::all(conditions),
        })
    }

    pub(super) fn effect(&mut self, op: OpId) -> Outcome<Effect> {
        let (module, span) = (self.module, self.module.declaration(op));
        let sorts = self.indices_of(op);
        let mut chosen = sorts.iter().map(|sort| self.arbitrary(*sort)).collect::<Outcome<Vec<_>>>()?;
        let arguments =
            self.with_state(op, chosen.iter().map(|own| own.value.clone()).collect(), Sym::Current);
        let after = Sym::Node(op, arguments.as_slice().into());
        (self.inputs, self.span) = (Some(Vec::new()), span);
        let outcome = self.call(op, &arguments)?;
        let guard = self.by_cases(&|this| match this.resolve(&outcome)? {
            state if state == after || state == Sym::Current => Ok(Term::bool(state == after).into()),
            _ => Ok(fail(
                span,
                format!(
                    "an equation turns `{}` into a state other than the one before it",
                    module.operator(op).name
                ),
            )?),
        })?;
        let mut guard = self.truth(&guard)?;
        // The same conditions stand in the equations of the observers, and are then known.
        let is_taken = self.by_cases(&|this| match this.resolve(&outcome) {
            Err(Pause::Stuck(_)) => Ok(Term::bool(false).into()),
            state => Ok(Term::bool(state? == after).into()),
        })?;
        let is_taken = self.truth(&is_taken)?.term;
        let mut changes = Vec::new();
        for &observer in self.roles.observers.iter().filter(|_| !guard.term.is_false()) {
            let (indices, value) = self.assuming(is_taken, |this| this.observe(observer, &after))?;
            if let Sym::Stuck(fault) = &value {
                return Err((**fault).clone());
            }
            let value = self.assuming(is_taken, |this| this.term(&value, module.range(observer)))?;
            let place =
                indices.iter().fold(self.observers[&observer], |whole, index| whole.select((*index).into()));
            changes.extend((value != place.into()).then_some(Change { observer, indices, place, value }));
        }
        let (mut sorts, mut inputs) = (sorts, Vec::new());
        for Input { op, arguments, value } in self.inputs.take().unwrap_or_default() {
            let given =
                arguments.iter().zip(module.arguments(op)).filter(|(value, _)| **value != Sym::Current);
            inputs.push((
                op,
                given.map(|(value, sort)| Ok(self.term(value, *sort)?.term)).collect::<Outcome<_>>()?,
            ));
            sorts.push(module.range(op));
            chosen.push(value);
        }
        let parameters: Vec<_> = chosen.iter().flat_map(|own| own.locals.iter().copied()).collect();
        if parameters.iter().any(|parameter| matches!(parameter.ty.kind(), TypeKind::Seq { .. })) {
            return fail(
                span,
                format!(
                    "`{}` takes an arbitrary list, of which there are infinitely many",
                    module.operator(op).name
                ),
            );
        }
        guard.term = guard.term & Term::all(chosen.iter().map(|own| own.condition));
        let arguments = chosen
            .iter()
            .zip(sorts)
            .map(|(own, sort)| Ok(self.term(&own.value, sort)?.term))
            .collect::<Outcome<_>>()?;
        Ok(Effect { op, parameters, arguments, inputs, guard, changes })
    }

    pub(super) fn transition(&self, name: String, effect: &Effect) -> Transition {
        let span = self.module.declaration(effect.op);
        let update = |change: &Change| {
            let (place, value) = narrowest(
                self.observers[&change.observer],
                &change.indices,
                &change.value,
                change.place,
                &effect.parameters,
            );
            Update { when: Term::bool(true), place: place.into(), value, span }
        };
        Transition {
            parameters: effect.parameters.clone(),
            guard: effect.guard.clone(),
            updates: effect.changes.iter().map(update).collect(),
            ..Transition::new(name, span)
        }
    }
}

/// The array of a value for each of its indices.
fn tabulate(indices: &[Local], value: &Checked) -> Checked {
    let under = |binder, term| indices.iter().rfold(term, |body, index| Term::bind(binder, *index, body));
    let checks = value.checks.iter().map(|check| check.map(|condition| under(Binder::Forall, condition)));
    Checked { term: under(Binder::Array, value.term), checks: checks.collect() }
}

/// A write to one item where only that item changes, and else to the whole array.
fn narrowest(
    whole: Term,
    indices: &[Local],
    value: &Checked,
    old: Term,
    parameters: &[Local],
) -> (Term, Checked) {
    let Some((index, inner)) = indices.split_first() else { return (whole, value.clone()) };
    for parameter in parameters.iter().filter(|parameter| parameter.ty == index.ty) {
        let is_here = Term::from(*index).equals((*parameter).into());
        let mut elsewhere = Rewriter::new(Leaves::LOCAL, |term| (term == is_here).then(|| Term::bool(false)));
        if reads(value.term, *parameter)
            && matches!(is_here.kind(), Kind::Compare(..))
            && value.map(|term| elsewhere.apply(term)) == old.into()
        {
            let here = |term| replace(term, *index, (*parameter).into());
            return narrowest(
                whole.select((*parameter).into()),
                inner,
                &value.map(here),
                here(old),
                parameters,
            );
        }
    }
    (whole, tabulate(indices, value))
}
