//! Concrete points for traces, chosen to be easy to read rather than quick to find.

use polytick_number::Num;

use crate::{Affine, Bound, Constraint, Jump, Polyhedron, Rates, Relation};

impl Polyhedron {
    /// A simple point: each coordinate in turn has the least denominator left to it, and then the
    /// least magnitude.
    pub fn point(&self) -> Vec<Num> {
        self.point_in_order(0..self.dimensions())
    }

    /// A simple point of the polyhedron, followed by the auxiliaries, that the jump takes to
    /// `target` on all dimensions but the forgotten ones.
    pub fn jump_origin(&self, jump: &Jump, target: &[Num]) -> Option<Vec<Num>> {
        let mut constraints = self.constraints();
        constraints.extend_from_slice(&jump.constraints);
        constraints
            .extend(jump.lasting_assignments().map(|(dimension, value)| equate(value, &target[*dimension])));
        let unchanged =
            (0..self.dimensions()).filter(|&dimension| jump.written().all(|other| other != dimension));
        constraints
            .extend(unchanged.map(|dimension| equate(&Affine::dimension(dimension), &target[dimension])));
        Some(Polyhedron::new(self.dimensions() + jump.auxiliaries, &constraints)?.point())
    }

    /// A simple duration, zero if possible, and a simple point of the polyhedron from which
    /// [`elapse`](Self::elapse) reaches `target` in that time.
    pub fn elapse_origin(&self, rates: &Rates, positive: bool, target: &[Num]) -> Option<(Num, Vec<Num>)> {
        let duration = self.dimensions();
        let target = &target[..duration];
        if !positive && self.contains_point(target) {
            return Some((Num::ZERO, target.to_vec()));
        }
        let mut constraints = self.constraints();
        constraints.extend(rates.reaching(target));
        constraints.push(Constraint::new(&-&Affine::dimension(duration), Relation::Below));
        let choices = Polyhedron::new(duration + 1, &constraints)?;
        let mut origin = choices.point_in_order([duration].into_iter().chain(0..duration));
        Some((origin.pop()?, origin))
    }

    /// The order must name every dimension.
    fn point_in_order(&self, order: impl Iterator<Item = usize>) -> Vec<Num> {
        let mut point = vec![Num::ZERO; self.dimensions()];
        let mut rest = self.examiner();
        for dimension in order {
            let coordinate = Affine::dimension(dimension);
            let (lower, upper) = rest.bounds(&coordinate);
            let is_fixed = lower.as_ref().is_some_and(|bound| bound.attained) && lower == upper;
            point[dimension] = simplest(lower, upper);
            if !is_fixed
                && let Some(slice) = rest.polyhedron().meet(&[equate(&coordinate, &point[dimension])])
            {
                rest = slice.examiner();
            }
        }
        point
    }
}

fn equate(form: &Affine, value: &Num) -> Constraint {
    Constraint::new(&(form - &value.clone().into()), Relation::Equal)
}

/// The simplest number in an interval that is not empty.
fn simplest(lower: Option<Bound>, upper: Option<Bound>) -> Num {
    let beyond =
        |other: &Option<Bound>| other.as_ref().map_or(Num::ZERO, |bound| bound.value.abs()) + Num::int(2);
    let low = lower.as_ref().map_or_else(|| -beyond(&upper), |bound| bound.value.clone());
    let high = upper.as_ref().map_or_else(|| beyond(&lower), |bound| bound.value.clone());
    let inner = (low < high).then(|| Num::simplest_between(&low, &high));
    let ends = [lower, upper].into_iter().flatten().filter(|bound| bound.attained).map(|bound| bound.value);
    ends.chain(inner)
        .min_by_key(|value| (value.denominator(), value.abs()))
        .expect("the interval is not empty")
}
