//! The polynomial solution of the flows, once for a whole family where that can be done.

use ahash::AHashMap;
use polytick_ir::{
    Binder, Check, Kind, Law, Leaves, Local, Rewriter, Span, Term, TypeKind, VarId, descend, integral,
};

use crate::Result;
use crate::model::{Access, Model, path, refusal, within};

/// A law for one place, or for one place for each value of its binders.
#[derive(Clone)]
pub(crate) struct Motion {
    pub(crate) active: Term,
    pub(crate) binders: Vec<Local>,
    pub(crate) place: Term,
    /// The derivative, or else the value.
    pub(crate) is_rate: bool,
    pub(crate) term: Term,
    pub(crate) span: Span,
}

/// What places are worth once [`Term::elapsed`] has passed, in terms of the state at the start.
pub(crate) struct Curves<'a> {
    model: &'a Model<'a>,
    motions: AHashMap<VarId, Vec<Motion>>,
    /// Whether each motion is for one place, and the terms are written out.
    is_unrolled: bool,
    /// The motions that are being solved.
    waiting: Vec<(VarId, usize)>,
    known: AHashMap<Term, Term>,
}

impl<'a> Curves<'a> {
    /// Solves the flows over their binders, or else one place at a time, as `x[i]' = x[i - 1]` needs.
    pub(crate) fn new(model: &'a Model<'a>, motions: &[Motion]) -> Result<Curves<'a>> {
        let general =
            motions.iter().flat_map(|m| if m.is_general() { vec![m.clone()] } else { m.unrolled(model) });
        Curves::solve(model, general.collect(), false)
            .or_else(|_| Curves::solve(model, motions.iter().flat_map(|m| m.unrolled(model)).collect(), true))
    }

    fn solve(model: &'a Model<'a>, all: Vec<Motion>, is_unrolled: bool) -> Result<Curves<'a>> {
        let mut motions = AHashMap::<_, Vec<_>>::new();
        for motion in &all {
            if !motion.is_general() {
                return refusal(motion.span, "the places of this flow cannot be listed");
            }
            motions
                .entry(motion.place.root().expect("a place is in a variable"))
                .or_default()
                .push(motion.clone());
        }
        let mut curves = Curves { model, motions, is_unrolled, waiting: Vec::new(), known: AHashMap::new() };
        for motion in &all {
            curves.after(motion.place)?;
        }
        Ok(curves)
    }

    /// The variables that can move, in order.
    pub(crate) fn moving(&self) -> Vec<VarId> {
        let mut moving: Vec<_> = self.motions.keys().copied().collect();
        moving.sort_unstable();
        moving
    }

    pub(crate) fn after(&mut self, term: Term) -> Result<Term> {
        let mut failure = None;
        let moved = Rewriter::new(Leaves::VAR.and(Leaves::NOW), |part| match part.kind() {
            Kind::Now => Some(part + Term::elapsed()),
            _ if part.root().is_some_and(|root| self.motions.contains_key(&root)) => {
                descend(|| self.place(part)).map_err(|why| failure = Some(why)).ok().or(Some(part))
            }
            _ => None,
        })
        .apply(term);
        failure.map_or(Ok(moved), Err)
    }

    fn place(&mut self, place: Term) -> Result<Term> {
        let (root, mut steps) = path(place);
        for step in &mut steps {
            if let Access::Item(at) = step {
                *at = self.after(*at)?;
            }
        }
        self.curve(steps.iter().fold(root, |whole, step| step.of(whole)))
    }

    /// The value of a place whose indices are those of the later instant already.
    fn curve(&mut self, place: Term) -> Result<Term> {
        if let Some(known) = self.known.get(&place) {
            return Ok(*known);
        }
        let id = place.root().expect("a place is in a variable");
        let matching = self.motions[&id]
            .iter()
            .enumerate()
            .filter_map(|(at, motion)| Some((at, motion.clone(), motion.matching(self.model, place)?)));
        let matching: Vec<_> = matching.collect();
        let mut curve = place;
        match place.ty().kind() {
            _ if matching.is_empty() => {}
            TypeKind::Array { index, .. } => {
                let position = self.model.fresh(*index);
                curve = match self.model.domain(*index).filter(|_| self.is_unrolled) {
                    Some(all) => {
                        let items = all.into_iter().map(|at| self.curve(place.select(at)));
                        Term::list(place.ty(), items.collect::<Result<Vec<_>>>()?)
                    }
                    None => Term::bind(Binder::Array, position, self.curve(place.select(position.into()))?),
                };
            }
            TypeKind::Data { constructors, .. } => {
                let fields =
                    (0..constructors[0].fields.len() as u32).map(|at| self.curve(place.field(0, at)));
                curve = Term::construct(place.ty(), 0, fields.collect::<Result<Vec<_>>>()?);
            }
            _ => {
                for (at, motion, (applies, values)) in matching.into_iter().rev() {
                    let mut value = self.model.substitute(motion.term, &values);
                    if motion.is_rate {
                        value = place + self.integrate((id, at), value, motion.span)?;
                    }
                    curve = Term::ite(applies, value, curve);
                }
            }
        }
        self.known.insert(place, curve);
        Ok(curve)
    }

    fn integrate(&mut self, motion: (VarId, usize), rate: Term, span: Span) -> Result<Term> {
        let name = self.model.system.variable(motion.0).full_name();
        if self.waiting.contains(&motion) {
            return refusal(span, format!("the flow of `{name}` depends on its own value"));
        }
        self.waiting.push(motion);
        let rate = self.after(rate)?;
        self.waiting.pop();
        let solved = integral(if self.is_unrolled { self.model.unrolled(rate) } else { rate });
        solved.map_or_else(
            || refusal(span, format!("the flow of `{name}` tests, rounds or divides by a value that moves")),
            Ok,
        )
    }
}

impl Motion {
    /// Whether the binders can be read off a place: each is one of its indices, and the others read none.
    fn is_general(&self) -> bool {
        let indices = path(self.place).1.into_iter().filter_map(|step| match step {
            Access::Item(at) if at.mentions(Leaves::LOCAL) => Some(at),
            _ => None,
        });
        let indices: Vec<_> = indices.collect();
        indices.len() == self.binders.len()
            && self.binders.iter().all(|binder| indices.contains(&(*binder).into()))
    }

    /// One motion for each value of the binders.
    fn unrolled(&self, model: &Model) -> Vec<Motion> {
        let Some((first, others)) = self.binders.split_first() else {
            let [active, place, term] = [self.active, self.place, self.term].map(|term| model.unrolled(term));
            return vec![Motion { active, place, term, ..self.clone() }];
        };
        let Some(domain) = model.domain(first.ty) else { return vec![self.clone()] };
        let one = |value| {
            let own = |term| model.substitute(term, &[(*first, value)]);
            let binders = others.iter().map(|b| Local { id: b.id, ty: b.ty.map_terms(&mut |t| own(t)) });
            let [active, place, term] = [self.active, self.place, self.term].map(own);
            Motion { active, binders: binders.collect(), place, term, ..self.clone() }.unrolled(model)
        };
        domain.into_iter().flat_map(one).collect()
    }

    /// When the law governs a place or a part of it, and the values of its binders there.
    fn matching(&self, model: &Model, place: Term) -> Option<(Term, Vec<(Local, Term)>)> {
        let (mut whole, steps) = path(place);
        let (mut applies, mut narrower, mut values) = (vec![self.active], Vec::new(), Vec::new());
        for (own, step) in path(self.place).1.into_iter().zip(steps) {
            match (own, step) {
                (Access::Item(own), Access::Item(at)) if let Kind::Local(binder) = own.kind() => {
                    values.push((*binder, at));
                    narrower.extend((binder.ty != whole.positions()).then(|| within(binder.ty, own)));
                }
                (Access::Item(own), Access::Item(at)) => applies.push(own.equals(at)),
                _ if own != step => return None,
                _ => {}
            }
            whole = step.of(whole);
        }
        let applies = Term::all(applies) & model.substitute(Term::all(narrower), &values);
        (!applies.is_false()).then_some((applies, values))
    }
}

/// When a law is defined.
pub(crate) fn defined(law: &Law) -> Term {
    match law {
        Law::Rate { low, high, .. } => low.defined() & high.defined(),
        Law::Evolution { value, .. } => Check::all(&value.checks),
        Law::Constraint(_) => Term::bool(true),
    }
}
