//! Terms of a system as scalar terms of an instance.

use ahash::AHashMap;
use polytick_number::Num;

use super::shape::Shape;
use super::{InstanceError, Ranges};
use crate::{
    Binder, Check, Checked, Kind, Leaves, Local, MAX_DOMAIN, Rewriter, Span, Term, Type, TypeKind, descend,
};

pub(super) type Result<T> = std::result::Result<T, InstanceError>;

pub(super) struct Scalariser<'a> {
    /// The layout or the value of each system variable that has been declared so far.
    pub(super) shapes: Vec<Shape>,
    pub(super) now: Option<Term>,
    /// Where to point when something cannot be made scalar.
    pub(super) span: Span,
    locals: Vec<(u32, Shape)>,
    done: AHashMap<Term, Shape>,
    done_in_scope: AHashMap<Term, Shape>,
    keep_going: &'a dyn Fn() -> bool,
}

impl<'a> Scalariser<'a> {
    pub(super) fn new(keep_going: &'a dyn Fn() -> bool) -> Scalariser<'a> {
        let (done, done_in_scope) = Default::default();
        Scalariser {
            shapes: Vec::new(),
            now: None,
            span: Span::default(),
            locals: Vec::new(),
            done,
            done_in_scope,
            keep_going,
        }
    }

    pub(super) fn unsupported<T>(&self, message: impl Into<String>) -> Result<T> {
        Err(InstanceError::unsupported(self.span, message))
    }

    /// Runs `body` with these locals bound to scalar terms.
    pub(super) fn with<T>(
        &mut self,
        bindings: &[(Local, Term)],
        body: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if !(self.keep_going)() {
            return Err(InstanceError::Stopped);
        }
        if bindings.is_empty() {
            return body(self);
        }
        self.locals.extend(bindings.iter().map(|(local, value)| (local.id, Shape::Scalar(*value))));
        let outer = std::mem::take(&mut self.done_in_scope);
        let result = body(self);
        self.done_in_scope = outer;
        self.locals.truncate(self.locals.len() - bindings.len());
        result
    }

    pub(super) fn scalar(&mut self, term: Term) -> Result<Term> {
        let arbitrary = || if term.ty().is_bool() { Term::bool(false) } else { Term::int(0) };
        Ok(self.shape(term)?.head().unwrap_or_else(arbitrary))
    }

    /// Leaves out the checks that the declared bounds already decide wherever `context` holds.
    pub(super) fn checks(&mut self, checks: &[Check], context: Term) -> Result<Vec<Check>> {
        let mut open = Vec::new();
        for check in checks {
            let condition = self.scalar(check.condition)?;
            if !condition.is_true() && Ranges::may_hold(context & !condition) {
                open.push(check.map(|_| condition));
            }
        }
        Ok(open)
    }

    pub(super) fn checked(&mut self, checked: &Checked) -> Result<Checked> {
        Ok(Checked {
            checks: self.checks(&checked.checks, Term::bool(true))?,
            term: self.scalar(checked.term)?,
        })
    }

    /// A scalar type, with its bounds over the instance's variables.
    pub(super) fn scalar_type(&mut self, ty: Type) -> Result<Type> {
        if matches!(ty.kind(), TypeKind::Bool | TypeKind::Enum { .. }) {
            return Ok(ty);
        }
        let [low, high] = <[_; 2]>::from(ty.bounds()).map(|end| end.map(|end| self.scalar(end)).transpose());
        Ok(Type::number(ty.is_integer(), low?, high?))
    }

    /// The values that a type can have, each with the condition that it belongs; `None` if there
    /// are more than `limit`.
    pub(super) fn domain(&mut self, ty: Type, limit: usize) -> Result<Option<Vec<(Term, Term)>>> {
        if ty.is_bool() {
            return Ok(Some([false, true].map(|value| (Term::bool(value), Term::bool(true))).into()));
        }
        let ty = self.scalar_type(ty)?;
        let range = Ranges::default().of(Local { id: 0, ty }.into());
        let Some((low, high)) = range.ends().filter(|_| ty.is_integer()) else { return Ok(None) };
        let count =
            (high.floor() - low.ceil() + Num::ONE).max(Num::ZERO).to_usize().filter(|count| *count <= limit);
        let (from, to) = ty.bounds();
        let entry = |step: usize| {
            let value = Term::from(low.ceil() + Num::from(step));
            (value, Term::all(from.map(|from| from.le(value)).into_iter().chain(to.map(|to| value.le(to)))))
        };
        Ok(count.map(|count| (0..count).map(entry).collect()))
    }

    /// The values of a type whose size is fixed.
    pub(super) fn fixed_domain(&mut self, ty: Type) -> Result<Vec<Term>> {
        let is_fixed = self
            .scalar_type(ty)
            .map(|ty| <[_; 2]>::from(ty.bounds()).iter().flatten().all(|end| end.as_number().is_some()))?;
        match self.domain(ty, MAX_DOMAIN)? {
            _ if !is_fixed => {
                self.unsupported(
                    "this size has no fixed value; give its constants one with --set, or with --processes for CafeOBJ",
                )
            }
            Some(values) => Ok(values.into_iter().map(|(value, _)| value).collect()),
            None => self.unsupported(format!("this range has over {MAX_DOMAIN} values")),
        }
    }

    pub(super) fn shape(&mut self, term: Term) -> Result<Shape> {
        let scoped = term.mentions(Leaves::LOCAL);
        if let Some(known) = if scoped { &self.done_in_scope } else { &self.done }.get(&term) {
            return Ok(known.clone());
        }
        let shape = descend(|| self.convert(term))?;
        if scoped { &mut self.done_in_scope } else { &mut self.done }.insert(term, shape.clone());
        Ok(shape)
    }

    fn convert(&mut self, term: Term) -> Result<Shape> {
        let index = |position: usize| Term::from(Num::from(position));
        Ok(match term.kind() {
            Kind::Var(id, _) | Kind::Next(id, _) => match self.shapes.get(id.index()) {
                Some(shape) if term.as_var().is_some() => shape.clone(),
                Some(shape) => primed(shape),
                None => return self.unsupported("a declaration reads a variable that is declared after it"),
            },
            Kind::Local(local) => match self.locals.iter().rfind(|(id, _)| *id == local.id) {
                Some((_, value)) => value.clone(),
                None => return self.unsupported("a name is used outside its binder"),
            },
            Kind::Now => self.now.map_or(Shape::Absent, Shape::Scalar),
            Kind::And(parts) | Kind::Or(parts) => {
                let is_and = matches!(term.kind(), Kind::And(_));
                let mut done = Vec::new();
                for part in parts {
                    done.push(self.scalar(*part)?);
                    if done.last() == Some(&Term::bool(!is_and)) {
                        break;
                    }
                }
                Shape::Scalar(if is_and { Term::all(done) } else { Term::any(done) })
            }
            Kind::Ite(condition, a, b) => match self.scalar(*condition)? {
                known if known.is_true() => self.shape(*a)?,
                known if known.is_false() => self.shape(*b)?,
                condition => Shape::ite(condition, &self.shape(*a)?, &self.shape(*b)?),
            },
            Kind::Equal(a, b) => Shape::Scalar(self.shape(*a)?.equals(&self.shape(*b)?)),
            Kind::Bind(binder, local, body) => self.unroll(*binder, *local, *body)?,
            Kind::Fold(so_far, first, steps) => {
                let (index, step) = steps.fold_step();
                let mut value = self.shape(*first)?;
                for (at, belongs) in self.bounded_domain(index.ty)?.into_iter().rev() {
                    self.locals.push((so_far.id, value.clone()));
                    let stepped = self.with(&[(index, at)], |inner| inner.shape(step));
                    self.locals.pop();
                    value = Shape::ite(belongs, &stepped?, &value);
                }
                value
            }
            Kind::List(_, items) => {
                Shape::array(items.iter().map(|item| self.shape(*item)).collect::<Result<_>>()?)
            }
            Kind::Construct(ty, tag, fields) => {
                let mut forms = vec![Vec::new(); ty.constructors().len()];
                forms[*tag as usize] =
                    fields.iter().map(|field| self.shape(*field)).collect::<Result<_>>()?;
                Shape::Data(Term::int((*tag).into()), forms.into())
            }
            Kind::Length(whole) | Kind::Tag(whole) => {
                self.shape(*whole)?.head().map_or(Shape::Absent, Shape::Scalar)
            }
            Kind::Field(whole, tag, at) => self.shape(*whole)?.field(*tag as usize, *at as usize).clone(),
            Kind::Select(whole, at) => {
                Shape::select(self.shape(*whole)?.items(), 0, self.offset(*whole, *at)?)
            }
            Kind::Store(whole, at, _) | Kind::Insert(whole, at, _) | Kind::Remove(whole, at) => {
                let (old, at) = (self.shape(*whole)?, self.offset(*whole, *at)?);
                let (length, room) = (old.head().unwrap_or(index(0)), old.items().len());
                match term.kind() {
                    Kind::Store(.., item) => {
                        let item = self.shape(*item)?;
                        Shape::List(
                            length,
                            (0..room).map(|k| Shape::ite(at.equals(index(k)), &item, old.item(k))).collect(),
                        )
                    }
                    Kind::Insert(.., item) => {
                        let item = self.shape(*item)?;
                        let from_here =
                            |k: usize| Shape::ite(at.equals(index(k)), &item, old.item(k.wrapping_sub(1)));
                        let items =
                            (0..=room).map(|k| Shape::ite(index(k).lt(at), old.item(k), &from_here(k)));
                        Shape::List(length + index(1), items.collect())
                    }
                    _ => {
                        let items =
                            (1..room).map(|k| Shape::ite(index(k).le(at), old.item(k - 1), old.item(k)));
                        Shape::List(length - index(1), items.collect())
                    }
                }
            }
            _ => {
                let mut failure = None;
                let converted = term.map_children(&mut |child| {
                    self.scalar(child).unwrap_or_else(|error| {
                        failure = Some(error);
                        child
                    })
                });
                failure.map_or(Ok(Shape::Scalar(converted)), Err)?
            }
        })
    }

    fn bounded_domain(&mut self, ty: Type) -> Result<Vec<(Term, Term)>> {
        match self.domain(ty, MAX_DOMAIN)? {
            Some(values) => Ok(values),
            None => self
                .unsupported(format!("a quantifier's range has no fixed bounds within {MAX_DOMAIN} values")),
        }
    }

    fn unroll(&mut self, binder: Binder, local: Local, body: Term) -> Result<Shape> {
        if binder == Binder::Array {
            let values = self.fixed_domain(local.ty)?.into_iter();
            return values
                .map(|value| self.with(&[(local, value)], |inner| inner.shape(body)))
                .collect::<Result<_>>()
                .map(Shape::array);
        }
        let mut cases = Vec::new();
        for (value, belongs) in self.bounded_domain(local.ty)? {
            cases.push((belongs, self.with(&[(local, value)], |inner| inner.scalar(body))?));
        }
        let cases = cases.into_iter();
        Ok(Shape::Scalar(match binder {
            Binder::Forall => Term::all(cases.map(|(belongs, holds)| belongs.implies(holds))),
            Binder::Exists => Term::any(cases.map(|(belongs, holds)| belongs & holds)),
            _ => cases.map(|(belongs, value)| Term::ite(belongs, value, Term::int(0))).sum(),
        }))
    }

    /// The position of an index among the items, counted from 0.
    fn offset(&mut self, whole: Term, index: Term) -> Result<Term> {
        let first = whole.positions().bounds().0.unwrap_or(Term::int(0));
        Ok(self.scalar(index)? - self.scalar(first)?)
    }

    /// The layouts that a place may be, each with the condition that it is.
    pub(super) fn targets(&mut self, place: Term) -> Result<Vec<(Term, Shape)>> {
        let mut targets = Vec::new();
        match place.kind() {
            Kind::Var(..) => targets.push((Term::bool(true), self.shape(place)?)),
            Kind::Field(whole, tag, at) => {
                let wholes = self.targets(*whole)?.into_iter();
                targets.extend(
                    wholes.map(|(when, whole)| (when, whole.field(*tag as usize, *at as usize).clone())),
                );
            }
            Kind::Select(whole, at) => {
                let at = self.offset(*whole, *at)?;
                for (when, whole) in self.targets(*whole)? {
                    if at.as_number().is_some() {
                        targets.push((when, Shape::select(whole.items(), 0, at)));
                    } else {
                        let items = whole.items().iter().enumerate();
                        targets.extend(
                            items.map(|(k, item)| (when & at.equals(Num::from(k).into()), item.clone())),
                        );
                    }
                }
            }
            _ => return self.unsupported("only a variable or a part of one can be changed"),
        }
        targets.retain(|(when, _)| !when.is_false());
        Ok(targets)
    }
}

/// The same layout, after the step.
pub(super) fn primed(shape: &Shape) -> Shape {
    let prime = |term: &Term| {
        let is_state = |leaf: Term| leaf.as_var().map(|id| Term::next(id, leaf.ty()));
        Rewriter::new(Leaves::VAR, is_state).apply(*term)
    };
    match shape {
        Shape::Scalar(value) => Shape::Scalar(prime(value)),
        Shape::List(length, items) => Shape::List(prime(length), items.iter().map(primed).collect()),
        Shape::Data(tag, forms) => {
            Shape::Data(prime(tag), forms.iter().map(|form| form.iter().map(primed).collect()).collect())
        }
        Shape::Absent => Shape::Absent,
    }
}
