//! Continuous steps: the passage of time at rates that range over a polyhedron.
//!
//! A point `x` is reached from `y` in time `t` if `(x - y) / t` is a rate. Multiplied by `t`, that
//! is linear, so the start and the duration can be eliminated without a look at any corner.

use std::sync::Arc;

use polytick_number::Num;

use crate::fraction::Fraction;
use crate::integer::{Exact, Int, exactly};
use crate::point::Point;
use crate::stored::Stored;
use crate::system::{Status, Support, gather_blocks, support_of};
use crate::{Affine, Constraint, Polyhedron, Relation};

/// The derivatives that a flow allows, analysed for [`Polyhedron::elapse`]. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Rates {
    analysis: Arc<Analysis>,
    is_reversed: bool,
}

#[derive(Debug)]
struct Analysis {
    derivatives: Polyhedron,
    is_compact: bool,
    is_fixed: Vec<bool>,
    /// The fixed rates, and zero for the others.
    velocity: Stored<Point<i64>>,
    /// The groups of rates that are not fixed and that constraints tie together.
    blocks: Vec<Support>,
}

impl Rates {
    /// Analyses a polyhedron whose dimensions are the derivatives.
    pub fn new(derivatives: &Polyhedron) -> Rates {
        let constraints = derivatives.constraints();
        let mut fixed = vec![None; derivatives.dimensions()];
        let mut supports = Vec::new();
        for constraint in &constraints {
            match (constraint.relation(), constraint.form().terms()) {
                (Relation::Equal, [(dimension, coefficient)]) => {
                    fixed[*dimension] = Some(-constraint.form().constant() / coefficient);
                }
                (_, terms) => supports.push(terms.iter().fold(0, |all, term| all | support_of(term.0))),
            }
        }
        let mut blocks = Vec::new();
        gather_blocks(supports.into_iter(), &mut blocks);
        let velocity = exactly!(Z => {
            let rates = fixed.iter().map(|rate| Fraction::<Z>::from_num(rate.as_ref().unwrap_or(&Num::ZERO)));
            Ok(Stored::new::<Z>(&Point::new(&rates.collect::<Exact<Vec<_>>>()?)?))
        });
        let is_fixed: Vec<_> = fixed.iter().map(Option::is_some).collect();
        let mut examiner = derivatives.examiner();
        let is_compact = constraints.iter().all(|constraint| constraint.relation() != Relation::Below)
            && (0..is_fixed.len()).all(|dimension| {
                is_fixed[dimension]
                    || matches!(examiner.bounds(&Affine::dimension(dimension)), (Some(_), Some(_)))
            });
        let velocity = velocity.expect("only an overflow can halt a conversion");
        let analysis = Analysis { derivatives: derivatives.clone(), is_compact, is_fixed, velocity, blocks };
        Rates { analysis: Arc::new(analysis), is_reversed: false }
    }

    /// The opposite rates, under which time runs backwards.
    pub fn reversed(&self) -> Rates {
        Rates { analysis: self.analysis.clone(), is_reversed: !self.is_reversed }
    }

    /// Whether the rates are closed and bounded, so that a step of no duration moves nothing.
    pub fn is_compact(&self) -> bool {
        self.analysis.is_compact
    }

    /// The constraints that a start point and a duration, which is the next dimension, must
    /// satisfy to reach `target`.
    pub(crate) fn reaching(&self, target: &[Num]) -> Vec<Constraint> {
        let sign = Num::int(self.sign());
        let reaching = |rate: &Constraint| {
            let motion = Affine::new(rate.form().terms().iter().cloned(), Num::ZERO).scale(&sign);
            let duration = Affine::new([(target.len(), rate.form().constant().clone())], motion.at(target));
            Constraint::new(&(&duration - &motion), rate.relation())
        };
        self.analysis.derivatives.constraints().iter().map(reaching).collect()
    }

    fn sign(&self) -> i64 {
        if self.is_reversed { -1 } else { 1 }
    }
}

impl Polyhedron {
    /// The points `x + t * r` that lie `within` the constraints, for `x` in the polyhedron, a rate
    /// `r`, and `t > 0` if `positive`. Otherwise `t >= 0`, and the rates must be compact.
    pub fn elapse(&self, rates: &Rates, positive: bool, within: &[Constraint]) -> Option<Polyhedron> {
        debug_assert_eq!(self.dimensions(), rates.analysis.derivatives.dimensions());
        exactly!(Z => self.eliminate_start::<Z>(rates, positive, within))
    }

    fn eliminate_start<Z: Int>(
        &self,
        rates: &Rates,
        positive: bool,
        within: &[Constraint],
    ) -> Exact<Polyhedron> {
        let Analysis { derivatives, is_fixed, velocity, blocks, .. } = &*rates.analysis;
        let (own, derivatives, velocity) =
            (self.system::<Z>()?, derivatives.system::<Z>()?, velocity.view::<Z>()?);
        let (sign, opposite) = (Z::from(rates.sign()), Z::from(-rates.sign()));
        // The duration counts in units of the velocity's denominator. At a fixed rate, the start
        // is the end less the way travelled, and needs no dimension of its own.
        let duration = self.dimensions();
        let start = |dimension: usize| if is_fixed[dimension] { dimension } else { duration + 1 + dimension };

        let mut work = self.workspace::<Z>()?;
        let system = &mut work.system;
        for (position, row) in own.rows.iter().enumerate() {
            let terms = own.terms(row);
            let drift = velocity.dot(terms)?;
            if !drift.is_zero() || terms.iter().any(|term| !is_fixed[term.dimension]) {
                system.push_scaled(terms, &1.into(), start)?;
                system.push(duration, drift.times(&opposite)?);
                system.rows[position] = system.seal(row.constant.clone(), row.relation, Status::Needed)?;
            }
        }
        let relevant =
            blocks.iter().filter(|&block| block & self.support() != 0).fold(0, |all, block| all | block);
        for row in derivatives.rows.iter().filter(|row| row.support & relevant != 0) {
            let (terms, Fraction { top, bottom }) = (derivatives.terms(row), &row.constant);
            if !is_fixed[terms[0].dimension] {
                system.push_scaled(terms, &bottom.times(&sign)?, |dimension| dimension)?;
                system.push_scaled(terms, &bottom.times(&opposite)?, start)?;
                system.push(duration, top.times(&velocity.denominator)?);
                system.finish(Fraction::zero(), row.relation, Status::Needed)?;
            }
        }
        system.push(duration, (-1).into());
        let relation = if positive { Relation::Below } else { Relation::AtMost };
        system.finish(
            Fraction::zero(),
            relation,
            if relevant == 0 { Status::Needed } else { Status::Derived },
        )?;
        work.project(duration)?;
        Polyhedron::finish(duration, &mut work, within)
    }
}
