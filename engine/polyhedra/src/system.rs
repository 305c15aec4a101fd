//! Conjunctions of sparse integer rows in one arena: what every algorithm here works on.
//!
//! A row is a direction of coprime integers plus a fractional constant, compared with zero.
//! Parallel rows thus have equal terms, and long decimals in a bound leave the terms small.

use std::cmp::Ordering;

use polytick_number::Num;

use crate::fraction::Fraction;
use crate::integer::{Exact, Halt, Int, content};
use crate::stored::Shape;
use crate::{Affine, Constraint, Relation};

/// A set of dimensions modulo 64. Sets that seem disjoint are so.
pub(crate) type Support = u64;

#[inline]
pub(crate) fn support_of(dimension: usize) -> Support {
    1 << (dimension % 64)
}

/// Merges supports that overlap, so that rows in different blocks share no dimension.
pub(crate) fn gather_blocks(supports: impl Iterator<Item = Support>, blocks: &mut Vec<Support>) {
    blocks.clear();
    for support in supports {
        if blocks.last().is_some_and(|last| support & !last == 0) {
            continue;
        }
        let merged =
            blocks.iter().filter(|&block| block & support != 0).fold(support, |all, block| all | block);
        blocks.retain(|block| block & support == 0);
        blocks.push(merged);
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Term<Z> {
    pub dimension: usize,
    pub coefficient: Z,
}

/// What minimisation already knows about a row. The rows that are not `Fresh` have a common
/// solution that satisfies all their inequalities strictly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    /// The other rows that are not `Fresh` do not imply it.
    Needed,
    /// It may be redundant, but makes no `Needed` row so.
    Derived,
    /// Nothing is known.
    Fresh,
    /// It waits to be swept out.
    Dropped,
}

/// A row whose terms lie in the arena of a [`System`], in rising order of dimension.
#[derive(Clone, Debug)]
pub(crate) struct Row<Z> {
    start: u32,
    end: u32,
    /// A hash of the terms that is linear, so the opposite direction has the opposite key.
    pub key: u32,
    pub relation: Relation,
    pub status: Status,
    pub support: Support,
    pub constant: Fraction<Z>,
}

impl<Z: Int> Row<Z> {
    #[inline]
    pub fn is_equation(&self) -> bool {
        self.relation == Relation::Equal
    }

    #[inline]
    pub fn is_strict(&self) -> bool {
        self.relation == Relation::Below
    }

    #[inline]
    pub fn term_count(&self) -> usize {
        (self.end - self.start) as usize
    }

    /// `Greater` if the row allows less than another inequality in the same direction.
    #[inline]
    pub fn tightness(&self, constant: &Fraction<Z>, is_strict: bool) -> Exact<Ordering> {
        Ok(self.constant.compare(constant)?.then(self.is_strict().cmp(&is_strict)))
    }

    /// Whether the row has terms. Halts if it has none and is false.
    #[inline]
    pub fn constrains(&self) -> Exact<bool> {
        let is_true = || self.relation.admits(self.constant.top.sign());
        if self.support != 0 || is_true() { Ok(self.support != 0) } else { Err(Halt::Empty) }
    }
}

/// A row is built by pushing its terms and sealing them. It is part of the conjunction once added.
#[derive(Clone, Debug, Default)]
pub(crate) struct System<Z> {
    arena: Vec<Term<Z>>,
    /// Where the terms of the row under construction begin.
    open: usize,
    pub rows: Vec<Row<Z>>,
}

impl Shape for System<i64> {
    type Over<Z: Int> = System<Z>;

    fn convert<From: Int, To: Int>(system: &System<From>) -> Exact<System<To>> {
        let mut arena = Vec::with_capacity(system.rows.iter().map(Row::term_count).sum());
        let mut rows = Vec::with_capacity(system.rows.len());
        for row in &system.rows {
            let start = arena.len() as u32;
            for term in system.terms(row) {
                arena.push(Term { dimension: term.dimension, coefficient: term.coefficient.convert()? });
            }
            let &Row { key, relation, status, support, .. } = row;
            let (end, constant) = (arena.len() as u32, row.constant.convert()?);
            rows.push(Row { start, end, key, relation, status, support, constant });
        }
        Ok(System { open: arena.len(), arena, rows })
    }
}

impl<Z: Int> System<Z> {
    pub fn clear(&mut self) {
        self.arena.clear();
        self.rows.clear();
        self.open = 0;
    }

    /// Becomes a copy of `other`, keeping its own buffers.
    pub fn copy_from(&mut self, other: &System<Z>) {
        self.arena.clone_from(&other.arena);
        self.rows.clone_from(&other.rows);
        self.open = other.open;
    }

    #[inline]
    pub fn terms(&self, row: &Row<Z>) -> &[Term<Z>] {
        &self.arena[row.start as usize..row.end as usize]
    }

    /// The term of the highest dimension, which an equation is solved for.
    #[inline]
    pub fn leading(&self, row: &Row<Z>) -> &Term<Z> {
        &self.arena[row.end as usize - 1]
    }

    #[inline]
    pub fn coefficient(&self, row: &Row<Z>, dimension: usize) -> Option<&Z> {
        if row.support & support_of(dimension) == 0 {
            return None;
        }
        self.terms(row).iter().rfind(|term| term.dimension == dimension).map(|term| &term.coefficient)
    }

    /// Adds a term to the row under construction, which must not have that dimension yet.
    #[inline]
    pub fn push(&mut self, dimension: usize, coefficient: Z) {
        if !coefficient.is_zero() {
            self.arena.push(Term { dimension, coefficient });
        }
    }

    /// Pushes terms times a factor, each moved to the dimension that `rename` gives.
    #[inline]
    pub fn push_scaled(
        &mut self,
        terms: &[Term<Z>],
        factor: &Z,
        rename: impl Fn(usize) -> usize,
    ) -> Exact<()> {
        for term in terms {
            self.push(rename(term.dimension), term.coefficient.times(factor)?);
        }
        Ok(())
    }

    /// Pushes the least multiple of a form that has integer terms; gives the factor and the constant.
    #[inline]
    pub fn push_form(&mut self, form: &Affine, rename: impl Fn(usize) -> usize) -> Exact<(Z, Fraction<Z>)> {
        let mut factor = Z::from(1);
        for (_, coefficient) in form.terms().iter().filter(|term| !term.1.is_integer()) {
            factor = factor.lcm_with(&Z::from_num(&coefficient.denominator())?)?;
        }
        let scaled = |number: &Num| {
            let Fraction { top, bottom } = Fraction::<Z>::from_num(number)?;
            Ok(Fraction::new(top.times(&factor)?, bottom))
        };
        for (dimension, coefficient) in form.terms() {
            self.push(rename(*dimension), scaled(coefficient)?.top);
        }
        let constant = scaled(form.constant())?;
        Ok((factor, constant))
    }

    /// Ends the row under construction.
    #[inline]
    pub fn seal(&mut self, constant: Fraction<Z>, relation: Relation, status: Status) -> Exact<Row<Z>> {
        self.arena[self.open..].sort_unstable_by_key(|term| term.dimension);
        self.seal_sorted(constant, relation, status)
    }

    fn seal_sorted(
        &mut self,
        mut constant: Fraction<Z>,
        relation: Relation,
        status: Status,
    ) -> Exact<Row<Z>> {
        let (start, end) = (self.open, self.arena.len());
        self.open = end;
        let terms = &mut self.arena[start..];
        if let [first, others @ ..] = terms {
            let common = content(first.coefficient.magnitude()?, others.iter().map(|term| &term.coefficient));
            if !common.is_one() {
                terms.iter_mut().for_each(|term| term.coefficient.divide(&common));
                constant = constant.over(&common)?;
            }
        }
        let (mut key, mut support) = (0u32, 0);
        for term in terms {
            key = key.wrapping_add(term.coefficient.low_bits().wrapping_mul(weight(term.dimension)));
            support |= support_of(term.dimension);
        }
        let end = u32::try_from(end).expect("a system has fewer than 2^32 terms");
        Ok(Row { start: start as u32, end, key, relation, status, support, constant })
    }

    /// Makes a sealed row part of the conjunction, unless it is plainly true.
    #[inline]
    pub fn add(&mut self, row: Row<Z>) -> Exact<()> {
        if row.constrains()? {
            self.rows.push(row);
        }
        Ok(())
    }

    /// Seals the row under construction and adds it.
    #[inline]
    pub fn finish(&mut self, constant: Fraction<Z>, relation: Relation, status: Status) -> Exact<()> {
        let row = self.seal(constant, relation, status)?;
        self.add(row)
    }

    pub fn add_constraints(
        &mut self,
        constraints: &[Constraint],
        rename: impl Fn(usize) -> usize,
    ) -> Exact<()> {
        for constraint in constraints {
            let (_, constant) = self.push_form(constraint.form(), &rename)?;
            self.finish(constant, constraint.relation(), Status::Fresh)?;
        }
        Ok(())
    }

    /// Moves each dimension to the one that `rename` gives, which must be itself outside `moved`.
    pub fn rename(&mut self, moved: Support, rename: impl Fn(usize) -> usize) -> Exact<()> {
        for index in 0..self.rows.len() {
            if self.rows[index].support & moved != 0 {
                let row = self.rows[index].clone();
                self.arena.extend_from_within(row.start as usize..row.end as usize);
                self.arena[self.open..].iter_mut().for_each(|term| term.dimension = rename(term.dimension));
                self.rows[index] = self.seal(row.constant, row.relation, row.status)?;
            }
        }
        Ok(())
    }

    /// Changes the sign of a row's form.
    pub fn negate(&mut self, row: &mut Row<Z>) -> Exact<()> {
        for term in &mut self.arena[row.start as usize..row.end as usize] {
            term.coefficient = term.coefficient.negated()?;
        }
        row.key = row.key.wrapping_neg();
        row.constant = row.constant.negated()?;
        Ok(())
    }

    /// The sealed sum of a positive multiple of `row` and a multiple of `other` in which `dimension`
    /// cancels. Both must mention it, and with opposite signs unless `other` is an equation.
    pub fn cancel(&mut self, row: &Row<Z>, other: &Row<Z>, dimension: usize) -> Exact<Row<Z>> {
        let [own, others] = [row, other]
            .map(|row| self.coefficient(row, dimension).expect("both rows mention the dimension"));
        let size = others.magnitude()?;
        let common = size.gcd_with(own);
        let a = size.over(&common);
        let b = if others.sign().is_gt() { own.negated()? } else { own.clone() }.over(&common);

        let (mut i, mut j) = (row.start as usize, other.start as usize);
        loop {
            let next =
                |at: usize, end: u32| if at < end as usize { self.arena[at].dimension } else { usize::MAX };
            let (left, right) = (next(i, row.end), next(j, other.end));
            let lowest = left.min(right);
            if lowest == usize::MAX {
                break;
            }
            let mut sum = Z::default();
            if left == lowest {
                sum.add_product(&a, &self.arena[i].coefficient)?;
                i += 1;
            }
            if right == lowest {
                sum.add_product(&b, &self.arena[j].coefficient)?;
                j += 1;
            }
            self.push(lowest, sum);
        }
        let constant = Fraction::combination(&a, &row.constant, &b, &other.constant)?;
        self.seal_sorted(constant, row.relation.max(other.relation), row.status.max(other.status))
    }

    /// Removes the rows that are `Dropped`.
    pub fn sweep(&mut self) {
        self.rows.retain(|row| row.status != Status::Dropped);
    }

    pub fn constraints(&self) -> Vec<Constraint> {
        let constraint = |row: &Row<Z>| {
            let terms = self.terms(row).iter().map(|term| (term.dimension, term.coefficient.to_num()));
            Constraint::new(&Affine::new(terms, row.constant.to_num()), row.relation)
        };
        self.rows.iter().map(constraint).collect()
    }

    pub fn holds_at(&self, point: &[Num]) -> bool {
        self.rows.iter().all(|row| {
            let products =
                self.terms(row).iter().map(|term| term.coefficient.to_num() * &point[term.dimension]);
            row.relation.admits((products.sum::<Num>() + row.constant.to_num()).sign())
        })
    }

    /// The bits of the largest number in the rows, once their denominators are cleared.
    pub fn bits(&self) -> u32 {
        let of_row = |row: &Row<Z>| {
            let largest = self.terms(row).iter().map(|term| term.coefficient.bits()).max().unwrap_or(0);
            row.constant.top.bits().max(largest + row.constant.bottom.bits() - 1)
        };
        self.rows.iter().map(of_row).max().unwrap_or(0)
    }
}

/// An arbitrary odd number for each dimension.
#[inline]
fn weight(dimension: usize) -> u32 {
    let spread = (dimension as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((spread ^ (spread >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) as u32 | 1
}
