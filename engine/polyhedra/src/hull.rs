//! Convex over-approximations of several polyhedra, and widening.

use polytick_number::Num;

use crate::directions::Direction;
use crate::fraction::Fraction;
use crate::integer::{Exact, Int, exactly};
use crate::minimise::Workspace;
use crate::system::{Row, Status, System, support_of};
use crate::{Affine, Constraint, Polyhedron, Relation};

impl Polyhedron {
    /// The smallest polyhedron around both that lies in their affine hull and is bounded only along
    /// the axes and in the directions of their constraints.
    pub fn constraint_hull(&self, other: &Polyhedron) -> Polyhedron {
        Polyhedron::constraint_hull_of(&[self, other])
    }

    /// The constraint hull of one or more polyhedra.
    pub(crate) fn constraint_hull_of(pieces: &[&Polyhedron]) -> Polyhedron {
        // Only an interruption leaves no hull.
        exactly!(Z => relax_constraints::<Z>(pieces)).unwrap_or_else(|| pieces[0].clone())
    }

    /// The constraints of this polyhedron, equations split in two, that hold on `larger`.
    pub fn widen(&self, larger: &Polyhedron) -> Polyhedron {
        let mut examiner = larger.examiner();
        let mut stable: Vec<_> = self.constraints().iter().flat_map(Constraint::inequalities).collect();
        stable.retain(|constraint| examiner.judge(constraint) == Some(true));
        Polyhedron::new(self.dimensions(), &stable).unwrap_or_else(|| larger.clone())
    }

    /// The smallest polyhedron around both. It takes a projection from twice as many dimensions.
    pub fn convex_hull(&self, other: &Polyhedron) -> Polyhedron {
        let margin = self.dimensions();
        let (first, second) = (self.with_margin(), other.with_margin());
        let hull = exactly!(Z => {
            let mut work = Workspace::<Z>::take();
            let [first, second] = [&first, &second].map(|constraints| {
                let mut system = System::default();
                system.add_constraints(constraints, |dimension| dimension).map(|()| system)
            });
            add_mixture(&mut work.system, [&first?, &second?], margin + 1, |_| true)?;
            // The weight lies between 0 and 1, and the margin is positive.
            for (dimension, coefficient, constant, relation) in [
                (margin + 1, -1, 0, Relation::AtMost),
                (margin + 1, 1, -1, Relation::AtMost),
                (margin, -1, 0, Relation::Below),
            ] {
                work.system.push(dimension, Z::from(coefficient));
                work.system.finish(Fraction::whole(Z::from(constant)), relation, Status::Fresh)?;
            }
            work.project(margin)?;
            Polyhedron::finish(margin, &mut work, &[])
        });
        hull.unwrap_or_else(|| self.clone())
    }

    /// Closed constraints with one more dimension: a margin from 0 to 1 by which the strict ones hold.
    fn with_margin(&self) -> Vec<Constraint> {
        let margin = Affine::dimension(self.dimensions());
        let closed = self.constraints().into_iter().map(|constraint| match constraint.relation() {
            Relation::Below => Constraint::new(&(constraint.form() + &margin), Relation::AtMost),
            _ => constraint,
        });
        let range =
            [-&margin, &margin - &Num::ONE.into()].map(|form| Constraint::new(&form, Relation::AtMost));
        closed.chain(range).collect()
    }
}

/// Adds rows which say that a point is `weight * p + (1 - weight) * q`, for `p` and `q` that satisfy
/// the chosen rows of two systems. The weight is dimension `dimensions`, and `weight * p` follows it.
fn add_mixture<Z: Int>(
    target: &mut System<Z>,
    [first, second]: [&System<Z>; 2],
    dimensions: usize,
    is_chosen: impl Fn(&&Row<Z>) -> bool,
) -> Exact<()> {
    let (weight, share) = (dimensions, |dimension| dimensions + 1 + dimension);
    for row in first.rows.iter().filter(&is_chosen) {
        target.push_scaled(first.terms(row), &row.constant.bottom, share)?;
        target.push(weight, row.constant.top.clone());
        target.finish(Fraction::zero(), row.relation, Status::Fresh)?;
    }
    for row in second.rows.iter().filter(&is_chosen) {
        let Fraction { top, bottom } = &row.constant;
        target.push_scaled(second.terms(row), bottom, |dimension| dimension)?;
        target.push_scaled(second.terms(row), &bottom.negated()?, share)?;
        target.push(weight, top.negated()?);
        target.finish(Fraction::whole(top.clone()), row.relation, Status::Fresh)?;
    }
    Ok(())
}

fn relax_constraints<Z: Int>(pieces: &[&Polyhedron]) -> Exact<Polyhedron> {
    let dimensions = pieces[0].dimensions();
    let systems = pieces.iter().map(|piece| piece.system::<Z>()).collect::<Exact<Vec<_>>>()?;
    let mut probes = pieces.iter().map(|piece| piece.probe::<Z>()).collect::<Exact<Vec<_>>>()?;

    let mut work = pieces[0].workspace::<Z>()?;
    for system in &systems[1..] {
        let mut joined = Workspace::take();
        add_mixture(&mut joined.system, [&work.system, system], dimensions, |row| row.is_equation())?;
        joined.project(dimensions)?;
        work = joined;
    }

    let mut axes = System::default();
    let constrained = pieces.iter().fold(!0, |all, piece| all & piece.support());
    for dimension in (0..dimensions).filter(|&dimension| constrained & support_of(dimension) != 0) {
        axes.push(dimension, Z::from(1));
        axes.finish(Fraction::zero(), Relation::Equal, Status::Fresh)?;
    }

    let mut relax = |direction: Direction<Z>| {
        let mut loosest: Option<Row<Z>> = None;
        for probe in &mut probes {
            let Some(limit) = probe.limit(&direction)? else { return Ok(()) };
            let compare = |other: &Row<Z>| limit.tightness(&other.constant, other.is_strict());
            if loosest.as_ref().map(compare).transpose()?.is_none_or(|order| order.is_lt()) {
                loosest = Some(limit.clone());
            }
        }
        let limit = loosest.expect("there is a piece");
        work.system.push_scaled(direction.terms, &direction.sign(), |dimension| dimension)?;
        work.system.finish(limit.constant, limit.relation, Status::Fresh)
    };
    for system in systems.iter().map(|system| &**system).chain([&axes]) {
        for row in &system.rows {
            relax(Direction::new(system, row, false))?;
            if row.is_equation() {
                relax(Direction::new(system, row, true))?;
            }
        }
    }
    Polyhedron::finish(dimensions, &mut work, &[])
}
