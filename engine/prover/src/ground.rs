//! From quantified premises to a formula for the solver.
//!
//! An existential gets a new constant. A universal is instantiated only where that makes the
//! places in it ones that the formula already mentions, as in a local theory extension; a second
//! round also reaches their neighbours. Leaving out instances can lose a proof, and never makes one.

use ahash::{AHashMap, AHashSet};
use polytick_ir::{Binder, Kind, Leaves, Local, Num, Term, Type, TypeKind, descend};
use polytick_search::Budget;

use crate::binders::{Fresh, clauses, has_binder, literal_values, locals, within};
use crate::family::Family;
use crate::flatten::Flattener;
use crate::places::{exists, is_scalar_place, prefixes, root};

/// A universal over this few values is spelled out.
const MAX_SPELLED_OUT: i64 = 6;

/// The most instances in one round, after which the other universals count as true.
const MAX_INSTANCES: usize = 20_000;

pub(crate) struct Grounder<'a> {
    family: &'a Family<'a>,
    fresh: &'a Fresh,
    budget: &'a Budget,
    premises: Vec<Term>,
    witnesses: AHashMap<(Term, bool), Local>,
    /// The indices that are mentioned, by the type that tells their kind of array or sequence.
    indices: Vec<(Type, Term)>,
    /// Whether an instance may mention new places.
    reaches_out: bool,
    instances: usize,
    done: AHashMap<(Term, bool), Term>,
    is_expressible: bool,
}

impl<'a> Grounder<'a> {
    pub(crate) fn new(
        family: &'a Family<'a>,
        fresh: &'a Fresh,
        budget: &'a Budget,
        premises: &[Term],
    ) -> Grounder<'a> {
        let mut flat = Flattener::new(fresh);
        let premises = premises.iter().map(|premise| Term::all(clauses(flat.flatten(*premise)))).collect();
        let (witnesses, done) = Default::default();
        Grounder {
            family,
            fresh,
            budget,
            premises,
            witnesses,
            indices: Vec::new(),
            reaches_out: false,
            instances: 0,
            done,
            is_expressible: true,
        }
    }

    /// Weaker premises with no quantifier, then what the types say of the places in them. The first
    /// `seeds` premises say which indices matter. Each later call reaches further. `None` if a sum
    /// over an open range, or the like, cannot be put so, or if the budget runs out.
    pub(crate) fn round(&mut self, seeds: usize) -> Option<Vec<Term>> {
        let is_first = self.done.is_empty();
        if is_first {
            let seeds = self.pass(seeds);
            self.note_indices(&seeds);
        }
        self.reaches_out = !is_first;
        let mut ground = self.pass(self.premises.len());
        self.note_indices(&ground);
        ground.push(self.type_facts(&ground));
        self.is_expressible.then_some(ground)
    }

    fn pass(&mut self, count: usize) -> Vec<Term> {
        self.done = AHashMap::from([((Term::bool(true), true), Term::bool(true))]);
        self.instances = 0;
        (0..count).map(|position| self.ground(self.premises[position], true)).collect()
    }

    /// Without quantifiers, and implied by the condition's having the wanted value.
    fn ground(&mut self, condition: Term, wanted: bool) -> Term {
        if !has_binder(condition) {
            return if wanted { condition } else { !condition };
        }
        if let Some(known) = self.done.get(&(condition, wanted)) {
            return *known;
        }
        if self.budget.check().is_err() {
            self.is_expressible = false;
            return Term::bool(true);
        }
        let ground = descend(|| match (condition.kind(), wanted) {
            (Kind::Not(opposite), _) => self.ground(*opposite, !wanted),
            (Kind::And(parts), true) | (Kind::Or(parts), false) => {
                Term::all(parts.iter().map(|part| self.ground(*part, wanted)))
            }
            (Kind::And(parts), false) | (Kind::Or(parts), true) => {
                Term::any(parts.iter().map(|part| self.ground(*part, wanted)))
            }
            (Kind::Bind(Binder::Forall, local, body), true)
            | (Kind::Bind(Binder::Exists, local, body), false) => {
                let values = self.values_for(*local, *body);
                self.instances += values.len();
                Term::all(values.into_iter().map(|value| self.instance(*local, *body, value, wanted, true)))
            }
            (Kind::Bind(Binder::Forall | Binder::Exists, local, body), _) => {
                let witness =
                    *self.witnesses.entry((condition, wanted)).or_insert_with(|| self.fresh.local(local.ty));
                self.instance(*local, *body, witness.into(), wanted, false)
            }
            _ => match outermost_quantifier(condition) {
                Some(inner) => {
                    let [yes, no] = [true, false].map(|holds| {
                        self.ground(inner, holds)
                            & self.ground(condition.substitute(inner, Term::bool(holds)), wanted)
                    });
                    yes | no
                }
                None => {
                    self.is_expressible = false;
                    Term::bool(true)
                }
            },
        });
        self.done.insert((condition, wanted), ground);
        ground
    }

    fn instance(&mut self, local: Local, body: Term, value: Term, wanted: bool, is_universal: bool) -> Term {
        let body = Flattener::new(self.fresh).flatten(self.fresh.instantiate(body, local, value));
        let (in_range, holds) =
            (self.ground(within(local.ty, value), !is_universal), self.ground(body, wanted));
        if is_universal { in_range | holds } else { in_range & holds }
    }

    fn values_for(&self, local: Local, body: Term) -> Vec<Term> {
        if self.instances > MAX_INSTANCES {
            return Vec::new();
        }
        // Each place whose index is the local plus something that is not bound.
        let mut patterns = Vec::new();
        let mut bound = vec![local.id];
        Term::walk([body], Leaves::LOCAL, |part| {
            if let Kind::Bind(_, inner, _) = part.kind() {
                bound.push(inner.id);
            }
        });
        Term::walk([body], Leaves::LOCAL, |part| {
            let Kind::Select(whole, at) = part.kind() else { return };
            let own = at.monomials().find(|(monomial, k)| {
                matches!(monomial.kind(), Kind::Local(own) if own.id == local.id) && *k == Num::ONE
            });
            let offset = own
                .map(|(own, _)| *at - own)
                .filter(|offset| locals(*offset).iter().all(|other| !bound.contains(&other.id)));
            patterns.extend(offset.map(|offset| (self.kind_of(*whole), offset)));
        });
        let mut values: Vec<Term> = match patterns.is_empty() {
            true => self
                .indices
                .iter()
                .map(|(_, index)| *index)
                .chain(<[_; 2]>::from(local.ty.bounds()).into_iter().flatten())
                .collect(),
            false => patterns
                .iter()
                .flat_map(|(kind, offset)| {
                    self.indices
                        .iter()
                        .filter(move |(own, _)| own == kind)
                        .map(move |(_, index)| *index - *offset)
                })
                .collect(),
        };
        values.retain(|value| {
            self.reaches_out
                || patterns.iter().all(|(kind, offset)| self.indices.contains(&(*kind, *value + *offset)))
        });
        values.retain(|value| value.ty().is_integer() && local.ty.is_numeric());
        // Literal indices beside arbitrary ones cost a case for each pair, so they come second.
        let wants_all = values.is_empty()
            || patterns.is_empty()
            || self.reaches_out
            || values.iter().any(|value| value.as_number().is_some());
        values.extend(literal_values(local.ty, MAX_SPELLED_OUT).filter(|_| wants_all).into_iter().flatten());
        values.sort_by_key(|value| value.order());
        values.dedup();
        values
    }

    fn kind_of(&self, whole: Term) -> Type {
        match whole.ty().kind() {
            TypeKind::Array { index, .. } => self.family.fixed_type(*index),
            _ => whole.ty(),
        }
    }

    fn note_indices(&mut self, ground: &[Term]) {
        let mut known: AHashSet<_> = self.indices.iter().copied().collect();
        Term::walk(ground.iter().copied(), Leaves::VAR, |part| {
            if let Kind::Select(whole, at) = part.kind() {
                let entry = (self.kind_of(*whole), *at);
                self.indices.extend(known.insert(entry).then_some(entry));
            }
        });
    }

    /// Each place that exists holds a value of its type.
    fn type_facts(&self, ground: &[Term]) -> Term {
        let (mut facts, mut seen, mut open) = (Vec::new(), AHashSet::new(), ground.to_vec());
        while !open.is_empty() {
            let known = facts.len();
            Term::walk(std::mem::take(&mut open), Leaves::VAR, |place| {
                if !is_scalar_place(place) || !seen.insert(place) {
                    return;
                }
                let bounds = match (place.kind(), prefixes(place).nth(1).map(|whole| whole.ty().kind())) {
                    (Kind::Length(_), Some(TypeKind::Seq { limit, .. })) => {
                        Type::number(true, Some(Term::int(0)), *limit)
                    }
                    (Kind::Tag(whole), _) => {
                        Type::range(Term::int(0), Term::int(whole.ty().constructors().len() as i64 - 1))
                    }
                    _ => place.ty(),
                };
                let is_there = exists(root(place), root(place), place);
                facts.push(
                    Flattener::new(self.fresh)
                        .flatten(self.family.fixed(is_there.implies(within(bounds, place)))),
                );
            });
            open.extend(&facts[known..]);
        }
        Term::all(facts.into_iter().filter(|fact| !has_binder(*fact)))
    }
}

/// A quantifier in the term that is under no other binder.
fn outermost_quantifier(term: Term) -> Option<Term> {
    let mut found = None;
    match term.kind() {
        Kind::Bind(binder, ..) => found = matches!(binder, Binder::Forall | Binder::Exists).then_some(term),
        kind => kind.for_each_child(&mut |child| {
            found = found.or_else(|| has_binder(child).then(|| descend(|| outermost_quantifier(child)))?)
        }),
    }
    found
}
