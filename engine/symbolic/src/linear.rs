//! Terms as linear constraints, once the discrete state is known.

use ahash::AHashMap;
use polytick_ir::{self as ir, Kind, Num, Remark, Span, Term, descend};
use polytick_polyhedra::{Affine, Constraint, Polyhedron, Relation};

use crate::slots::Slot;
use crate::{Failure, Space};

/// A disjunction of conjunctions.
pub(crate) type Cases = Vec<Vec<Constraint>>;

/// The values of a term, each under the constraints that select it.
type Forms = Vec<(Vec<Constraint>, Affine)>;

/// The most convex cases that one condition may fall into.
const MAX_CASES: usize = 1 << 16;

/// From this many cases on, those that are empty are worth finding.
const PRUNE_FROM: usize = 8;

/// Shallower terms are quicker to convert again than to look up.
const REMEMBER_FROM_DEPTH: u32 = 6;

pub(crate) struct Lineariser<'a> {
    space: &'a Space<'a>,
    discrete: &'a [Num],
    /// What stands for each open parameter and open value: a number, or an auxiliary dimension.
    unknowns: &'a [(Term, Affine)],
    /// Whether the dimensions are the derivatives of the variables, as in a flow.
    over_rates: bool,
    /// Where to point at a term that is not linear.
    pub(crate) span: Span,
    conditions: AHashMap<(Term, bool), Cases>,
    numbers: AHashMap<Term, Forms>,
}

pub(crate) fn everywhere(holds: bool) -> Cases {
    if holds { vec![Vec::new()] } else { Vec::new() }
}

impl<'a> Lineariser<'a> {
    pub(crate) fn new(space: &'a Space<'a>, discrete: &'a [Num]) -> Lineariser<'a> {
        let (conditions, numbers) = Default::default();
        Lineariser {
            space,
            discrete,
            unknowns: &[],
            over_rates: false,
            span: Span::default(),
            conditions,
            numbers,
        }
    }

    pub(crate) fn with_unknowns(self, unknowns: &'a [(Term, Affine)]) -> Lineariser<'a> {
        Lineariser { unknowns, ..self }
    }

    pub(crate) fn over_rates(self) -> Lineariser<'a> {
        Lineariser { over_rates: true, ..self }
    }

    fn not_linear<T>(&self, term: Term) -> Result<T, Failure> {
        let shown = self.space.instance.show(term);
        let message = match self.over_rates {
            true => format!(
                "this flow depends on `{shown}`; regions need rates that only the discrete state bounds"
            ),
            false => format!("`{shown}` is not linear"),
        };
        Err(Failure::Unsupported(Remark::new(self.span, message)))
    }

    /// Where a condition has the wanted truth value.
    pub(crate) fn cases(&mut self, condition: Term, wanted: bool) -> Result<Cases, Failure> {
        if condition.depth() < REMEMBER_FROM_DEPTH {
            return self.convert(condition, wanted);
        }
        if let Some(known) = self.conditions.get(&(condition, wanted)) {
            return Ok(known.clone());
        }
        let cases = descend(|| self.convert(condition, wanted))?;
        self.conditions.insert((condition, wanted), cases.clone());
        Ok(cases)
    }

    fn convert(&mut self, condition: Term, wanted: bool) -> Result<Cases, Failure> {
        match (condition.kind(), wanted) {
            (Kind::Bool(value), _) => Ok(everywhere(*value == wanted)),
            (Kind::Not(opposite), _) => self.cases(*opposite, !wanted),
            (Kind::And(parts), true) | (Kind::Or(parts), false) => {
                // Every part is converted before any is multiplied out, in case one is false.
                let mut each = Vec::new();
                for part in parts {
                    each.push(self.cases(*part, wanted)?);
                    if each.last().is_some_and(Vec::is_empty) {
                        return Ok(Vec::new());
                    }
                }
                each.sort_by_key(Vec::len);
                each.into_iter().try_fold(everywhere(true), |all, part| self.both(all, &part))
            }
            (Kind::And(parts), false) | (Kind::Or(parts), true) => {
                let mut any = Vec::new();
                for part in parts {
                    let cases = self.cases(*part, wanted)?;
                    if cases.iter().any(Vec::is_empty) {
                        return Ok(everywhere(true));
                    }
                    any.extend(cases);
                }
                Ok(any)
            }
            (Kind::Ite(test, a, b), _) => {
                self.branches(*test, |this, holds| this.cases(if holds { *a } else { *b }, wanted))
            }
            (Kind::Equal(a, b), _) => self.branches(*a, |this, holds| this.cases(*b, holds == wanted)),
            (Kind::Compare(relation, polynomial), _) => {
                self.comparison(condition, *relation, *polynomial, wanted)
            }
            _ => match self.constant(condition) {
                Some(bit) => Ok(everywhere(bit.is_zero() != wanted)),
                None => self.not_linear(condition),
            },
        }
    }

    fn branches(
        &mut self,
        test: Term,
        then: impl Fn(&mut Self, bool) -> Result<Cases, Failure>,
    ) -> Result<Cases, Failure> {
        let mut any = Vec::new();
        for holds in [true, false] {
            let taken = self.cases(test, holds)?;
            if !taken.is_empty() {
                let rest = then(self, holds)?;
                any.extend(self.both(taken, &rest)?);
            }
        }
        Ok(any)
    }

    /// The conjunction of two conditions.
    pub(crate) fn both(&self, mut left: Cases, right: &Cases) -> Result<Cases, Failure> {
        if let [only] = &right[..] {
            left.iter_mut().for_each(|case| case.extend_from_slice(only));
            return Ok(left);
        }
        let dimensions = self.space.slots.dimensions.len() + self.unknowns.len();
        let is_many = left.len() * right.len() >= PRUNE_FROM;
        let mut product = Vec::new();
        for a in &left {
            self.space.budget.check()?;
            let joined = right.iter().map(|b| [&a[..], b].concat());
            product.extend(joined.filter(|case| !is_many || Polyhedron::universe(dimensions).meets(case)));
            if product.len() > MAX_CASES {
                return Err(Failure::Unsupported(Remark::new(
                    self.span,
                    format!("a condition has over {MAX_CASES} convex cases"),
                )));
            }
        }
        Ok(product)
    }

    fn comparison(
        &mut self,
        atom: Term,
        relation: ir::Relation,
        polynomial: Term,
        wanted: bool,
    ) -> Result<Cases, Failure> {
        if let Some(value) = self.linear_constant(polynomial) {
            return Ok(everywhere(relation.admits(value.sign()) == wanted));
        }
        let is_pure = polynomial.monomials().all(|(monomial, _)| self.dimension(monomial).is_some());
        if is_pure && let Some(known) = self.space.atoms.get(&(atom, wanted)) {
            return Ok(known.clone());
        }
        let relation = match relation {
            ir::Relation::Equal => Relation::Equal,
            ir::Relation::AtMost => Relation::AtMost,
            ir::Relation::Below => Relation::Below,
        };
        let mut cases = Vec::new();
        for (when, form) in self.forms(polynomial)? {
            let constraint = Constraint::new(&form, relation);
            for constraint in if wanted { vec![constraint] } else { constraint.negations() } {
                match constraint.as_bool() {
                    Some(holds) => cases.extend(holds.then(|| when.clone())),
                    None => cases.push([&when[..], &[constraint]].concat()),
                }
            }
        }
        if is_pure {
            self.space.atoms.insert((atom, wanted), cases.clone());
        }
        Ok(cases)
    }

    /// The dimension that a leaf is.
    fn dimension(&self, leaf: Term) -> Option<usize> {
        match (leaf.kind(), self.over_rates) {
            (Kind::Var(id, _), false) => self.space.slots.dimension(*id),
            (Kind::Rate(variable), true) => self.space.slots.dimension(variable.as_var()?),
            _ => None,
        }
    }

    /// The value of a leaf that the discrete state or a choice fixes.
    fn constant(&self, leaf: Term) -> Option<&Num> {
        match leaf.kind() {
            Kind::Var(id, _) => match self.space.slots.of(*id) {
                Slot::Discrete(position) => Some(&self.discrete[position]),
                Slot::Dimension(_) => None,
            },
            _ => self.unknowns.iter().find(|(unknown, _)| *unknown == leaf)?.1.as_constant(),
        }
    }

    fn linear_constant(&self, polynomial: Term) -> Option<Num> {
        polynomial
            .monomials()
            .try_fold(polynomial.constant(), |sum, (monomial, k)| Some(sum + k * self.constant(monomial)?))
    }

    /// The values of a number, or of a Boolean as 0 and 1.
    pub(crate) fn forms(&mut self, term: Term) -> Result<Forms, Failure> {
        if term.depth() < REMEMBER_FROM_DEPTH {
            return self.convert_number(term);
        }
        if let Some(known) = self.numbers.get(&term) {
            return Ok(known.clone());
        }
        let forms = descend(|| self.convert_number(term))?;
        self.numbers.insert(term, forms.clone());
        Ok(forms)
    }

    fn convert_number(&mut self, term: Term) -> Result<Forms, Failure> {
        let always = |form: Affine| Ok(vec![(Vec::new(), form)]);
        if let Some(value) = term.as_number().or_else(|| self.constant(term)) {
            return always(value.clone().into());
        }
        if let Some(dimension) = self.dimension(term) {
            return always(Affine::dimension(dimension));
        }
        if let Some((_, form)) = self.unknowns.iter().find(|(unknown, _)| *unknown == term) {
            return always(form.clone());
        }
        match term.kind() {
            _ if term.ty().is_bool() => self.choose(term, Term::int(1), Term::int(0)),
            Kind::Ite(test, a, b) => self.choose(*test, *a, *b),
            Kind::Sum(constant, monomials) => monomials
                .iter()
                .try_fold(vec![(Vec::new(), constant.clone().into())], |sum, (monomial, k)| {
                    self.combine(term, sum, *monomial, |a, b| Some(a + &b.scale(k)))
                }),
            Kind::Product(factors) => {
                factors.iter().try_fold(vec![(Vec::new(), Num::ONE.into())], |product, factor| {
                    self.combine(term, product, *factor, |a, b| {
                        a.as_constant().map(|k| b.scale(k)).or_else(|| Some(a.scale(b.as_constant()?)))
                    })
                })
            }
            Kind::Inverse(a) => {
                self.of_constant(term, *a, |value| Num::ONE.checked_div(value).unwrap_or_default())
            }
            Kind::Floor(a) => self.of_constant(term, *a, Num::floor),
            _ => self.not_linear(term),
        }
    }

    fn choose(&mut self, test: Term, a: Term, b: Term) -> Result<Forms, Failure> {
        let mut forms = Vec::new();
        for (holds, value) in [(true, a), (false, b)] {
            for case in self.cases(test, holds)? {
                forms.extend(
                    self.forms(value)?.into_iter().map(|(when, form)| ([&case[..], &when].concat(), form)),
                );
            }
        }
        Ok(forms)
    }

    fn combine(
        &mut self,
        whole: Term,
        left: Forms,
        right: Term,
        operation: impl Fn(&Affine, &Affine) -> Option<Affine>,
    ) -> Result<Forms, Failure> {
        let right = self.forms(right)?;
        if left.len() * right.len() > MAX_CASES {
            return self.not_linear(whole);
        }
        let pairs = left.iter().flat_map(|a| right.iter().map(move |b| (a, b)));
        let combined: Option<Forms> = pairs
            .map(|((when, a), (also, b))| Some(([&when[..], also].concat(), operation(a, b)?)))
            .collect();
        combined.map_or_else(|| self.not_linear(whole), Ok)
    }

    fn of_constant(
        &mut self,
        whole: Term,
        operand: Term,
        function: impl Fn(&Num) -> Num,
    ) -> Result<Forms, Failure> {
        self.combine(whole, vec![(Vec::new(), Affine::default())], operand, |_, form| {
            Some(function(form.as_constant()?).into())
        })
    }
}
