//! What a term says of a permuted state.

use ahash::AHashMap;
use polytick_ir::{Instance, Kind, Leaves, Num, Relation, Term, VarId, descend};

use crate::Group;

/// A choice with shared parts can have exponentially many.
const MOST_ALTERNATIVES: usize = 1024;

pub(crate) struct Renamer<'a> {
    group: &'a Group,
    variables: AHashMap<VarId, Term>,
    names: AHashMap<&'a Num, &'a Num>,
    done: AHashMap<Term, Term>,
    /// The identifiers that were used as numbers, which no renaming of terms can follow.
    pub(crate) as_numbers: Vec<Term>,
    /// Whether an identifier was given a number that was worked out.
    pub(crate) computes_a_name: bool,
}

impl<'a> Renamer<'a> {
    /// Each move is of a member to the place of another.
    pub(crate) fn new(instance: &Instance, group: &'a Group, moves: &[(usize, usize)]) -> Renamer<'a> {
        let pairs = moves.iter().map(|(from, to)| (&group.members[*from], &group.members[*to]));
        let variables = pairs.clone().flat_map(|(from, to)| from.variables.iter().zip(&to.variables));
        Renamer {
            group,
            variables: variables.map(|(from, to)| (*from, instance.variable(*to).term)).collect(),
            names: pairs.map(|(from, to)| (&from.name, &to.name)).collect(),
            done: AHashMap::new(),
            as_numbers: Vec::new(),
            computes_a_name: false,
        }
    }

    /// Whether a term that reads this variable can change.
    pub(crate) fn touches(&self, id: VarId) -> bool {
        self.variables.contains_key(&id) || self.group.is_identifier(id)
    }

    /// The variable in the place of this one, before the step or after it.
    pub(crate) fn leaf(&self, leaf: Term) -> Term {
        match leaf.kind() {
            Kind::Var(id, _) => self.variables.get(id).copied().unwrap_or(leaf),
            Kind::Next(id, _) => {
                self.variables.get(id).and_then(|to| Some(Term::next(to.as_var()?, to.ty()))).unwrap_or(leaf)
            }
            _ => leaf,
        }
    }

    /// Whether a term is an identifier, or a choice with one in it.
    pub(crate) fn is_name(&self, term: Term) -> bool {
        let is_identifier = |part: &Term| matches!(part.kind(), Kind::Var(id, _) | Kind::Next(id, _) if self.group.is_identifier(*id));
        let parts = alternatives(term);
        parts.iter().any(is_identifier)
            && parts.iter().all(|it| is_identifier(it) || it.as_number().is_some())
    }

    /// A term whose value is taken as a name.
    pub(crate) fn name(&mut self, term: Term) -> Term {
        match term.kind() {
            Kind::Number(name) => self.number(name),
            Kind::Ite(condition, a, b) if alternatives(term).len() < MOST_ALTERNATIVES => {
                descend(|| Term::ite(self.term(*condition), self.name(*a), self.name(*b)))
            }
            Kind::Var(..) | Kind::Next(..) if self.is_name(term) => self.leaf(term),
            _ => {
                self.computes_a_name = true;
                self.term(term)
            }
        }
    }

    fn number(&self, name: &Num) -> Term {
        self.names.get(name).map_or(name, |to| *to).clone().into()
    }

    pub(crate) fn term(&mut self, term: Term) -> Term {
        if !term.mentions(Leaves::VAR.and(Leaves::NEXT)) {
            return term;
        }
        if let Some(known) = self.done.get(&term) {
            return *known;
        }
        let renamed = descend(|| match term.kind() {
            Kind::Var(id, _) | Kind::Next(id, _) => {
                self.as_numbers.extend(self.group.is_identifier(*id).then_some(term));
                Some(self.leaf(term))
            }
            Kind::Compare(relation, polynomial) => self.comparison_of_names(*relation, *polynomial),
            _ => None,
        });
        let renamed = renamed.unwrap_or_else(|| descend(|| term.map_children(&mut |part| self.term(part))));
        // What uses an identifier as a number must say so each time.
        if self.as_numbers.is_empty() {
            self.done.insert(term, renamed);
        }
        renamed
    }

    fn comparison_of_names(&mut self, relation: Relation, polynomial: Term) -> Option<Term> {
        if self.group.identifiers.is_empty() || !polynomial.monomials().all(|(part, _)| self.is_name(part)) {
            return None;
        }
        let constant = polynomial.constant();
        match (&polynomial.monomials().collect::<Vec<_>>()[..], relation) {
            ([(only, k)], Relation::Equal) => Some(self.name(*only).equals(self.number(&(-constant / k)))),
            ([(a, k), (b, l)], Relation::Equal) if constant.is_zero() && *k == -l => {
                Some(self.name(*a).equals(self.name(*b)))
            }
            // Such as `lock > 0`, if no name is 0.
            ([(only, k)], _) => {
                let members = &self.group.members;
                let holds = |name: &Num| relation.admits((name * k + &constant).sign());
                members.iter().all(|member| holds(&member.name) == holds(&members[0].name)).then(|| {
                    Term::compare(relation, Term::linear(constant.clone(), [(self.name(*only), k.clone())]))
                })
            }
            _ => None,
        }
    }
}

/// The terms that a tree of choices picks from. Past a limit, the rest stay choices.
pub(crate) fn alternatives(term: Term) -> Vec<Term> {
    let (mut open, mut found) = (vec![term], Vec::new());
    while let Some(term) = open.pop() {
        match term.kind() {
            Kind::Ite(_, a, b) if found.len() < MOST_ALTERNATIVES => open.extend([*a, *b]),
            _ => found.push(term),
        }
    }
    found
}
