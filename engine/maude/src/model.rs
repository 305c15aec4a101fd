//! The system with the values of its constants, and the rewriting of its terms.

use std::cell::Cell;

use ahash::AHashMap;
use polytick_ir::{
    Binder, Evaluator, Instance, InstanceError, Kind, Leaves, Local, Motion, Num, Remark, Rewriter, Role,
    Span, System, Term, Type, TypeKind, Value, Variable, descend,
};

use crate::{Dialect, Options, Result};

pub(crate) struct Model<'a> {
    /// With a variable for each of `now` and `has_dwelt`.
    pub(crate) system: System,
    pub(crate) options: &'a Options,
    pub(crate) is_timed: bool,
    /// The time since the start, if it is a part of the state.
    pub(crate) now: Option<Term>,
    /// Whether time has passed since the last discrete step, if it must.
    pub(crate) has_dwelt: Option<Term>,
    /// The values of the constants, by variable.
    constants: Vec<Value>,
    local_count: Cell<u32>,
}

impl<'a> Model<'a> {
    pub(crate) fn new(system: &System, options: &'a Options) -> Result<Model<'a>> {
        let constants = constants(system)?;
        // What the engines take for an error in the model is one here too.
        let solved = Instance::new(system, 1, &|| true).and_then(|instance| Motion::of(&instance));
        if let Err(InstanceError::Invalid(remark)) = solved {
            return Err(remark);
        }
        let is_timed = system.is_timed();
        let is_bounded = is_timed && options.dialect == Dialect::Maude && options.before.is_some();
        let mut extended = system.clone();
        let mut add = |name, ty, start| extended.declare(Variable::new(name, ty, Role::State, Some(start)));
        let now = (is_bounded || system.reads_now())
            .then(|| add("now", Type::real(), system.start_time.clone().into()));
        let has_dwelt = system.positive_dwell.then(|| add("has-dwelt", Type::bool(), Term::bool(false)));
        let local_count = Cell::new(system.local_count);
        Ok(Model { system: extended, options, is_timed, now, has_dwelt, constants, local_count })
    }

    pub(crate) fn fresh(&self, ty: Type) -> Local {
        Local { id: self.local_count.replace(self.local_count.get() + 1), ty }
    }

    /// The term with locals replaced. Its own binders are renamed, so that they capture nothing.
    pub(crate) fn substitute(&self, term: Term, values: &[(Local, Term)]) -> Term {
        if values.is_empty() {
            return term;
        }
        let rule = |part: Term| match part.kind() {
            Kind::Local(local) => values.iter().rfind(|(own, _)| own.id == local.id).map(|(_, value)| *value),
            Kind::Bind(binder, local, body) => {
                let renamed = self.rename(*local, values);
                let inside = [values, &[(*local, renamed.into())]].concat();
                Some(Term::bind(*binder, renamed, descend(|| self.substitute(*body, &inside))))
            }
            Kind::Fold(so_far, first, steps) => {
                let renamed = self.fresh(so_far.ty);
                let inside = [values, &[(*so_far, renamed.into())]].concat();
                let (index, step) = self.substitute(*steps, &inside).fold_step();
                Some(Term::fold(renamed, self.substitute(*first, values), index, step))
            }
            _ => None,
        };
        Rewriter::new(Leaves::LOCAL, rule).apply(term)
    }

    /// A new local with the range that this one has under these values.
    pub(crate) fn rename(&self, local: Local, values: &[(Local, Term)]) -> Local {
        self.fresh(local.ty.map_terms(&mut |bound| self.substitute(bound, values)))
    }

    /// Every value of a scalar type whose bounds read only constants.
    pub(crate) fn domain(&self, ty: Type) -> Option<Vec<Term>> {
        let ty = ty.map_terms(&mut |bound| self.unrolled(bound));
        let values = Evaluator::new(&[], Num::ZERO).domain(ty).ok()?;
        let is_fixed = <[_; 2]>::from(ty.bounds()).into_iter().flatten().all(|b| b.as_number().is_some());
        is_fixed.then(|| values.iter().map(|value| value.to_term(ty)).collect())
    }

    /// The term with constants as their values, binders over fixed ranges written out, and items
    /// taken out of the lists that are written out.
    pub(crate) fn unrolled(&self, term: Term) -> Term {
        self.unroll(term, &mut AHashMap::new())
    }

    fn unroll(&self, term: Term, done: &mut AHashMap<Term, Term>) -> Term {
        if let Some(known) = done.get(&term) {
            return *known;
        }
        let result = descend(|| match term.kind() {
            Kind::Var(id, ty) if self.system.variable(*id).role == Role::Constant => {
                self.constants[id.index()].to_term(*ty)
            }
            Kind::Bind(binder, local, body) if let Some(values) = self.domain(local.ty) => {
                let each = |value| self.unroll(self.substitute(*body, &[(*local, value)]), done);
                let parts = values.into_iter().map(each);
                match binder {
                    Binder::Forall => Term::all(parts),
                    Binder::Exists => Term::any(parts),
                    Binder::Sum => parts.sum(),
                    Binder::Array => Term::list(term.ty(), parts),
                }
            }
            Kind::Fold(so_far, first, steps) => {
                let (index, step) = steps.fold_step();
                Term::fold(*so_far, self.unroll(*first, done), index, self.unroll(step, done))
            }
            Kind::Select(whole, at) => {
                let (whole, at) = (self.unroll(*whole, done), self.unroll(*at, done));
                self.item(whole, at)
            }
            _ => term.map_children(&mut |child| self.unroll(child, done)),
        });
        done.insert(term, result);
        result
    }

    fn item(&self, whole: Term, at: Term) -> Term {
        match whole.kind() {
            Kind::List(_, items) if !items.is_empty() => {
                let offset = at - self.unrolled(first_position(whole.ty()));
                cases(items.iter().zip(0..).map(|(item, at)| (offset.equals(Term::int(at)), *item)).collect())
            }
            Kind::Ite(condition, a, b) => {
                descend(|| Term::ite(*condition, self.item(*a, at), self.item(*b, at)))
            }
            _ => whole.select(at),
        }
    }
}

fn constants(system: &System) -> Result<Vec<Value>> {
    let mut values = Vec::new();
    for variable in &system.variables {
        let value = match (variable.role, &variable.initial) {
            (Role::Constant, Some(value))
                if Term::variables([value.term])
                    .iter()
                    .all(|read| system.variable(*read).role == Role::Constant) =>
            {
                Evaluator::new(&values, Num::ZERO).checked(value).map_err(|why| why.remark().clone())?
            }
            (Role::Constant, _) => {
                let name = variable.full_name();
                let message = format!("Maude needs a value for `{name}`; give one with `--set {name}=VALUE`");
                return Err(Remark::new(variable.span, message));
            }
            _ => Value::Bool(false),
        };
        values.push(value);
    }
    Ok(values)
}

/// The first of some values whose condition holds, or else the last.
pub(crate) fn cases(cases: Vec<(Term, Term)>) -> Term {
    let merged =
        cases.into_iter().rev().reduce(|(_, rest), (test, value)| (test, Term::ite(test, value, rest)));
    merged.expect("there is a case").1
}

/// The index of the first item of an array or a sequence.
pub(crate) fn first_position(list: Type) -> Term {
    match list.kind() {
        TypeKind::Array { index, .. } => index.bounds().0.unwrap_or(Term::int(0)),
        _ => Term::int(0),
    }
}

/// That a value of a scalar type's shape lies between its bounds.
pub(crate) fn within(ty: Type, value: Term) -> Term {
    let (low, high) = ty.bounds();
    Term::all(low.map(|low| low.le(value)).into_iter().chain(high.map(|high| value.le(high))))
}

/// One step from a place to a part of it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Access {
    Item(Term),
    Field(u32, u32),
}

impl Access {
    pub(crate) fn of(self, whole: Term) -> Term {
        match self {
            Access::Item(at) => whole.select(at),
            Access::Field(constructor, at) => whole.field(constructor, at),
        }
    }
}

/// A term as what it is a part of, and the steps from there.
pub(crate) fn path(mut term: Term) -> (Term, Vec<Access>) {
    let mut steps = Vec::new();
    loop {
        let (whole, step) = match term.kind() {
            Kind::Select(whole, at) => (whole, Access::Item(*at)),
            Kind::Field(whole, constructor, at) => (whole, Access::Field(*constructor, *at)),
            _ => break,
        };
        steps.push(step);
        term = *whole;
    }
    steps.reverse();
    (term, steps)
}

/// What a place holds after the step. Its indices still read the state before.
pub(crate) fn afterwards(place: Term) -> Term {
    let (root, steps) = path(place);
    let next = Term::next(root.as_var().expect("a place is in a variable"), root.ty());
    steps.into_iter().fold(next, |whole, step| step.of(whole))
}

/// The error for what has no translation.
pub(crate) fn refusal<T>(span: Span, why: impl std::fmt::Display) -> Result<T> {
    Err(Remark::new(span, format!("cannot export to Maude: {why}")))
}
