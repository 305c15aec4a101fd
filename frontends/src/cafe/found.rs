//! A lemma that the prover found, as a CafeOBJ term.
//!
//! A position in a list becomes a variable for the tail that starts there.

use polytick_ir::{Binder, Kind, Local, Num, Relation, Span, System, Term, TypeKind, descend};

use super::lower::{Alternative, Layout, Open, normal};
use super::ots::{Lemma, Ots};
use super::spec::{Builtin, Expr, Form, OpId, SortId};
use super::vocabulary::ListWords;

struct Translator<'a> {
    ots: &'a Ots,
    variables: Vec<Expr>,
    /// The variable of each local; for a position, also its list and the position of the variable.
    bound: Vec<(u32, Expr, Option<Position>)>,
}

/// A list, and the position in it that a variable's tail starts at.
type Position = (Term, Term);

impl Ots {
    /// A condition on the states of the system, under a name. An error says why it has no such form.
    pub fn lemma(&self, name: &str, system: &System, condition: Term) -> Result<Lemma, String> {
        let mut translator = Translator { ots: self, variables: Vec::new(), bound: Vec::new() };
        translator.variable(self.roles.state);
        let body = translator.condition(normal(condition, true), true);
        let body = body.ok_or_else(|| {
            format!("CafeOBJ has no words for {}", crate::print_condition(system, condition))
        })?;
        Ok(Lemma { name: name.into(), variables: translator.variables, body, declared: None })
    }
}

impl Translator<'_> {
    /// A new variable, with a name that the specification uses for its sort if one is left.
    fn variable(&mut self, sort: SortId) -> Expr {
        let module = &self.ots.module;
        let named = |name: &str| Expr::new(Form::Variable(name.into()), sort, Span::default());
        let mut names: Vec<_> = module
            .variables
            .iter()
            .filter(|(_, own)| **own == sort)
            .map(|(name, _)| name.to_string())
            .collect();
        names.sort_by_key(|name| (name.len(), name.clone()));
        let made = (1..).map(|number| format!("{}{number}", module.sort(sort).name.to_uppercase()));
        let made = made.filter(|name| {
            !module.variables.contains_key(name.as_str())
                && module.operators.iter().all(|op| op.name != *name)
        });
        let variable = names
            .into_iter()
            .chain(made)
            .map(|name| named(&name))
            .find(|variable| !self.variables.contains(variable));
        self.variables.extend(variable);
        self.variables[self.variables.len() - 1].clone()
    }

    fn call(&self, op: OpId, arguments: Vec<Expr>) -> Expr {
        self.ots.module.apply(op, arguments, Span::default())
    }

    fn builtin(&self, builtin: Builtin, arguments: Vec<Expr>) -> Option<Expr> {
        Some(self.call(self.ots.module.builtin(builtin)?, arguments))
    }

    /// An associative operator over any number of operands.
    fn chain(&self, builtin: Builtin, mut operands: Vec<Expr>, neutral: Option<Expr>) -> Option<Expr> {
        if operands.len() < 2 { operands.pop().or(neutral) } else { self.builtin(builtin, operands) }
    }

    fn all(&self, parts: Vec<Expr>) -> Option<Expr> {
        self.chain(Builtin::And, parts, self.builtin(Builtin::True, Vec::new()))
    }

    fn not(&self, condition: Expr) -> Option<Expr> {
        match condition.operands() {
            [inner] if condition.head() == self.ots.module.builtin(Builtin::Not) => Some(inner.clone()),
            _ => self.builtin(Builtin::Not, vec![condition]),
        }
    }

    /// The lemma's variables are universal, so only a positive universal can be put into words.
    fn condition(&mut self, term: Term, is_positive: bool) -> Option<Expr> {
        descend(|| match term.kind() {
            Kind::Bool(holds) => {
                self.builtin(if *holds { Builtin::True } else { Builtin::False }, Vec::new())
            }
            Kind::Not(opposite) => self.condition(*opposite, false).and_then(|opposite| self.not(opposite)),
            Kind::And(parts) => {
                let parts =
                    parts.iter().map(|part| self.condition(*part, is_positive)).collect::<Option<_>>()?;
                self.all(parts)
            }
            Kind::Or(parts) => {
                let parts =
                    parts.iter().map(|part| self.condition(*part, is_positive)).collect::<Option<_>>()?;
                self.implication(parts)
            }
            Kind::Bind(Binder::Forall, local, body) if is_positive => self.for_all(*local, *body),
            Kind::Compare(relation, polynomial) => self.comparison(*relation, *polynomial),
            Kind::Equal(a, b) => {
                let a = self.value(*a, None)?;
                let b = self.value(*b, Some(a.sort()))?;
                self.builtin(Builtin::Equal, vec![a, b])
            }
            Kind::Bind(..) => None,
            _ => self.value(term, None),
        })
    }

    /// A disjunction, with what it negates as premises.
    fn implication(&self, parts: Vec<Expr>) -> Option<Expr> {
        let negation = self.ots.module.builtin(Builtin::Not);
        let (mut premises, mut conclusions): (Vec<_>, Vec<_>) =
            parts.into_iter().partition(|part| part.head() == negation);
        conclusions.extend(premises.pop_if(|_| conclusions.is_empty()));
        let conclusion = self.chain(Builtin::Or, conclusions, None)?;
        if premises.is_empty() {
            return Some(conclusion);
        }
        let premise =
            self.all(premises.into_iter().map(|premise| self.not(premise)).collect::<Option<_>>()?)?;
        self.builtin(Builtin::Implies, vec![premise, conclusion])
    }

    fn for_all(&mut self, local: Local, body: Term) -> Option<Expr> {
        let (low, high) = local.ty.bounds();
        let list =
            high.into_iter().flat_map(Term::monomials).find_map(|(monomial, _)| match monomial.kind() {
                Kind::Length(list) => Some(*list),
                _ => None,
            });
        let mut premises = Vec::new();
        if let Some(list) = list {
            let (whole, words) = self.list(list)?;
            let (tail, first) =
                (self.variable(words.sort), low?.as_number().filter(|first| !first.is_negative())?);
            self.bound.push((local.id, tail.clone(), Some((list, Term::from(local) - first.clone().into()))));
            premises.push(self.call(words.ends, vec![tail, whole]));
            premises.push(self.condition(Term::from(local).le(high?), false)?);
        } else {
            let representations = self.ots.meanings.representations.iter();
            let is_own = |ty: polytick_ir::Type| match (ty.kind(), local.ty.kind()) {
                (TypeKind::Opaque { name, .. }, TypeKind::Opaque { name: other, .. }) => name == other,
                _ => ty == local.ty,
            };
            let own = representations
                .filter(|(_, found)| is_own(found.ty) && !matches!(found.layout, Layout::Same(_)));
            let variable = self.variable(*own.map(|(sort, _)| sort).min()?);
            self.bound.push((local.id, variable, None));
        }
        let body = self.condition(body, true);
        self.bound.pop();
        let negated = premises.into_iter().map(|premise| self.not(premise)).collect::<Option<Vec<_>>>()?;
        self.implication([negated, vec![body?]].concat())
    }

    fn list(&mut self, list: Term) -> Option<(Expr, ListWords)> {
        let whole = self.value(list, None)?;
        let Layout::List(form) = self.layout(whole.sort())? else { return None };
        Some((whole, *self.ots.list_words.get(&form.op)?))
    }

    fn layout(&self, sort: SortId) -> Option<Layout> {
        Some(self.ots.meanings.representations.get(&sort)?.layout.clone())
    }

    /// The tail of a list from a position on, which is past the start or a variable by a literal.
    fn tail_at(&mut self, list: Term, position: Term) -> Option<Expr> {
        let (whole, words) = self.list(list)?;
        let mut of_variable = self.bound.iter().filter_map(|(id, tail, place)| {
            let (own, at) = place.filter(|(own, _)| *own == list)?;
            let (monomial, _) = position.monomials().next()?;
            let is_own = matches!(monomial.kind(), Kind::Local(local) if local.id == *id);
            is_own.then(|| (own, tail.clone(), position - monomial - at.constant().into()))
        });
        let (_, start, steps) = of_variable.next_back().unwrap_or((list, whole, position));
        Some((0..steps.as_number()?.to_usize()?).fold(start, |rest, _| self.call(words.tail, vec![rest])))
    }

    /// The list that a monomial is a position in, or the length of.
    fn list_of(&self, monomial: Term) -> Option<Term> {
        match monomial.kind() {
            Kind::Length(list) => Some(*list),
            Kind::Local(local) => Some(self.bound.iter().rfind(|(id, ..)| *id == local.id)?.2?.0),
            _ => None,
        }
    }

    /// That a difference of two positions, and a literal, is at most 0.
    fn in_order(&mut self, list: Term, polynomial: Term) -> Option<Expr> {
        let side = |sign: Num| {
            Term::linear(
                Num::ZERO,
                polynomial.monomials().filter(|(_, k)| *k == sign).map(|(m, _)| (m, Num::ONE)),
            )
        };
        let (earlier, later) = (side(Num::ONE), side(-Num::ONE));
        (earlier - later + polynomial.constant().into() == polynomial).then_some(())?;
        let least = |this: &Self, position: Term| {
            let own =
                |(id, ..): &&(u32, _, _)| matches!(position.kind(), Kind::Local(local) if local.id == *id);
            this.bound
                .iter()
                .rfind(own)
                .and_then(|(.., place)| *place)
                .map_or(Term::int(0), |(_, at)| Term::from(at.constant()))
        };
        // Both are counted from where their variables' tails start.
        let (later, reached) =
            (later + least(self, later), earlier + polynomial.constant().into() + least(self, later));
        let steps = (reached - earlier - least(self, earlier)).constant();
        if earlier == list.length() || steps.is_negative() {
            let reversed = Term::int(1) - polynomial;
            let is_settled = earlier == list.length() && !reversed.constant().is_positive();
            return (!is_settled)
                .then(|| self.in_order(list, reversed))?
                .and_then(|opposite| self.not(opposite));
        }
        let (words, mut parts) = (self.list(list)?.1, Vec::new());
        if steps.is_positive() {
            let last_passed = self.tail_at(list, reached - Term::int(1))?;
            parts.push(self.not(self.call(words.is_empty, vec![last_passed]))?);
        }
        if later != list.length() {
            let tails = vec![self.tail_at(list, later)?, self.tail_at(list, reached)?];
            parts.push(self.call(words.ends, tails));
        }
        self.all(parts)
    }

    fn comparison(&mut self, relation: Relation, polynomial: Term) -> Option<Expr> {
        let monomials: Vec<_> = polynomial.monomials().collect();
        if let Some(list) = self.list_of(monomials[0].0) {
            let both_ways =
                [polynomial, -polynomial].into_iter().take(1 + usize::from(relation == Relation::Equal));
            let parts = both_ways.map(|polynomial| self.in_order(list, polynomial)).collect::<Option<_>>()?;
            return self.all(parts);
        }
        if let [(only, k)] = &monomials[..]
            && let Some(cases) = self.cases(*only)
        {
            let holds = |at: usize| relation.admits((k * &Num::from(at) + polynomial.constant()).sign());
            let (admitted, others): (Vec<_>, Vec<_>) =
                cases.into_iter().enumerate().partition(|(at, _)| holds(*at));
            let any = |cases: &[(usize, Option<Expr>)]| {
                self.chain(
                    Builtin::Or,
                    cases.iter().map(|(_, case)| case.clone()).collect::<Option<_>>()?,
                    self.builtin(Builtin::False, Vec::new()),
                )
            };
            let (direct, negated) = (any(&admitted), any(&others).and_then(|others| self.not(others)));
            return if admitted.len() <= others.len() { direct.or(negated) } else { negated.or(direct) };
        }
        let positive = monomials.iter().filter(|(_, k)| k.is_positive()).cloned();
        let left = Term::linear(polynomial.constant().max(Num::ZERO), positive);
        let sort = self.value(monomials[0].0, None)?.sort();
        let sides = vec![self.value(left, Some(sort))?, self.value(left - polynomial, Some(sort))?];
        match relation {
            Relation::Equal => self.builtin(Builtin::Equal, sides),
            _ if !self.ots.module.sort_ids().any(|own| {
                self.ots.module.sort(own).builtin.is_some() && self.ots.module.connected(own, sort)
            }) =>
            {
                None
            }
            Relation::AtMost => self.builtin(Builtin::AtMost, sides),
            Relation::Below => self.builtin(Builtin::Less, sides),
        }
    }

    /// For a label, or the tag of a variant, how to say that it has each of its values.
    fn cases(&mut self, monomial: Term) -> Option<Vec<Option<Expr>>> {
        let subject =
            self.value(if let Kind::Tag(whole) = monomial.kind() { *whole } else { monomial }, None)?;
        let constants: Vec<_> = match self.layout(subject.sort())? {
            Layout::Enum(values) => values.into_iter().map(Some).collect(),
            Layout::Variant(all) if matches!(monomial.kind(), Kind::Tag(_)) => {
                let constant =
                    |alternative| if let Alternative::Built(op) = alternative { Some(op) } else { None };
                all.into_iter()
                    .map(|alternative| constant(alternative).filter(|op| self.ots.module.arity(*op) == 0))
                    .collect()
            }
            _ => return None,
        };
        let is = |constant: Option<OpId>| {
            self.builtin(Builtin::Equal, vec![subject.clone(), self.call(constant?, Vec::new())])
        };
        Some(constants.into_iter().map(is).collect())
    }

    /// `sort` is what the context expects, which tells what a literal stands for.
    fn value(&mut self, term: Term, sort: Option<SortId>) -> Option<Expr> {
        let (ots, layout) = (self.ots, sort.and_then(|sort| self.layout(sort)));
        descend(|| match (term.kind(), layout) {
            (Kind::Number(at), Some(Layout::Enum(values))) => {
                Some(self.call(*values.get(at.to_usize()?)?, Vec::new()))
            }
            (Kind::Number(_), Some(Layout::Opaque)) => {
                ots.meanings.opens.iter().find_map(|(open, own)| match open {
                    Open::Operator(op) if *own == term && Some(ots.module.range(*op)) == sort => {
                        Some(self.call(*op, Vec::new()))
                    }
                    _ => None,
                })
            }
            (Kind::Number(_) | Kind::Sum(..), Some(Layout::Counter(zero, successor))) => {
                let base = term - term.constant().into();
                let base = if base == Term::int(0) {
                    self.call(zero, Vec::new())
                } else {
                    self.value(base.monomials().all(|(own, _)| own == base).then_some(base)?, sort)?
                };
                Some(
                    (0..term.constant().to_usize()?).fold(base, |count, _| self.call(successor, vec![count])),
                )
            }
            (Kind::Number(value), _) => {
                ots.module.number_sort(value).map(|_| ots.module.number(value.clone()))
            }
            (Kind::Sum(constant, monomials), _) => {
                let mut parts = Vec::new();
                for (monomial, k) in monomials {
                    let factors =
                        (!k.is_one()).then(|| Term::from(k.clone())).into_iter().chain(monomial.factors());
                    let factors = factors.map(|factor| self.number(factor)).collect::<Option<_>>()?;
                    parts.push(self.chain(Builtin::Multiply, factors, None)?);
                }
                parts.extend(
                    (!constant.is_zero())
                        .then(|| self.number(constant.clone().into()))
                        .map(|part| part.ok_or(()))
                        .transpose()
                        .ok()?,
                );
                self.chain(Builtin::Add, parts, None)
            }
            (Kind::Product(factors), _) => {
                let factors = factors.iter().map(|factor| self.number(*factor)).collect::<Option<_>>()?;
                self.builtin(Builtin::Multiply, factors)
            }
            (Kind::Ite(condition, a, b), _) => {
                let parts =
                    vec![self.condition(*condition, false)?, self.value(*a, sort)?, self.value(*b, sort)?];
                self.builtin(Builtin::If, parts)
            }
            (Kind::Local(local), _) => self
                .bound
                .iter()
                .rfind(|(id, _, place)| *id == local.id && place.is_none())
                .map(|(_, variable, _)| variable.clone()),
            (Kind::Select(list, at), _) if matches!(list.ty().kind(), TypeKind::Seq { .. }) => {
                let (head, tail) = (self.list(*list)?.1.head, self.tail_at(*list, *at)?);
                Some(self.call(head, vec![tail]))
            }
            // A value of a subsort is the same term in the wider sort.
            (Kind::Field(whole, tag, _), _) => {
                let whole = self.value(*whole, None)?;
                let Layout::Variant(all) = self.layout(whole.sort())? else { return None };
                let Alternative::Injected(lower) = all[*tag as usize] else { return None };
                Some(Expr::new(whole.form().clone(), lower, Span::default()))
            }
            (Kind::Var(..) | Kind::Now | Kind::Select(..), _) => self.observation(term),
            (
                Kind::Bool(_)
                | Kind::Not(_)
                | Kind::And(_)
                | Kind::Or(_)
                | Kind::Compare(..)
                | Kind::Equal(..),
                _,
            ) => self.condition(term, false),
            _ => None,
        })
    }

    /// Only built-in numbers have arithmetic.
    fn number(&mut self, term: Term) -> Option<Expr> {
        self.value(term, None).filter(|number| self.ots.module.sort(number.sort()).builtin.is_some())
    }

    fn observation(&mut self, mut place: Term) -> Option<Expr> {
        let (ots, mut indices) = (self.ots, Vec::new());
        while let Kind::Select(whole, at) = place.kind() {
            indices.insert(0, *at);
            place = *whole;
        }
        let functions =
            ots.meanings.opens.iter().filter_map(|(open, term)| {
                if let Open::Operator(op) = open { Some((*op, *term)) } else { None }
            });
        let (op, _) =
            ots.meanings.observers.iter().copied().chain(functions).find(|(_, own)| *own == place)?;
        let sorts = Some(ots.indices(op)).filter(|sorts| sorts.len() == indices.len())?;
        let arguments = indices
            .into_iter()
            .zip(sorts)
            .map(|(at, sort)| self.value(at, Some(sort)))
            .collect::<Option<_>>()?;
        Some(ots.on_state(op, arguments, &self.variables[0]))
    }
}
