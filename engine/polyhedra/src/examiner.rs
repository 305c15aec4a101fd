//! Many questions about one polyhedron, answered from one warm tableau.

use polytick_number::Num;
use rug::Integer;

use crate::directions::Direction;
use crate::fraction::Fraction;
use crate::integer::{Exact, Halt, Int};
use crate::point::Point;
use crate::pool::Pooled;
use crate::probe::Probe;
use crate::stored::Stored;
use crate::system::{Status, System};
use crate::{Affine, Constraint, Polyhedron, Relation};

/// The infimum or the supremum of a form over a polyhedron.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bound {
    /// Where it lies.
    pub value: Num,
    /// Whether the form takes that value at some point.
    pub attained: bool,
}

/// Answers questions about one polyhedron, and remembers its extent in each direction asked for.
#[derive(Clone, Debug)]
pub struct Examiner {
    polyhedron: Polyhedron,
    tier: Tier,
}

/// The narrowest integers that have sufficed so far.
#[derive(Clone, Debug)]
enum Tier {
    Word(Session<i64>),
    Double(Session<i128>),
    Unbounded(Session<Integer>),
}

/// Opened by the first question that needs it.
#[derive(Clone, Debug, Default)]
struct Session<Z: Int>(Option<Inquiry<Z>>);

#[derive(Clone, Debug)]
struct Inquiry<Z: Int> {
    probe: Pooled<Probe<Z>>,
    /// Holds the row that is being asked about.
    question: Pooled<System<Z>>,
}

/// Evaluates an [`Exact`] expression over an [`Inquiry`], moving to wider integers for good on overflow.
macro_rules! inquire {
    ($examiner:ident, $inquiry:ident => $body:expr) => {
        loop {
            let polyhedron = &$examiner.polyhedron;
            let answer = match &mut $examiner.tier {
                Tier::Word(session) => session.open(polyhedron).and_then(|$inquiry| $body),
                Tier::Double(session) => session.open(polyhedron).and_then(|$inquiry| $body),
                Tier::Unbounded(session) => session.open(polyhedron).and_then(|$inquiry| $body),
            };
            $examiner.tier = match (answer, &$examiner.tier) {
                (Ok(answer), _) => break answer,
                (Err(Halt::Overflow), Tier::Word(_)) => Tier::Double(Session::default()),
                (Err(Halt::Overflow), Tier::Double(_)) => Tier::Unbounded(Session::default()),
                (Err(halt), _) => unreachable!("a question about a polyhedron halted: {halt:?}"),
            };
        }
    };
}

impl Examiner {
    pub(crate) fn new(polyhedron: Polyhedron) -> Examiner {
        Examiner { polyhedron, tier: Tier::Word(Session::default()) }
    }

    /// The polyhedron under examination.
    pub fn polyhedron(&self) -> &Polyhedron {
        &self.polyhedron
    }

    /// `Some(true)` if the constraint holds everywhere in the polyhedron, `Some(false)` if nowhere,
    /// and `None` if in part.
    pub fn judge(&mut self, constraint: &Constraint) -> Option<bool> {
        if let Some(truth) = constraint.as_bool() {
            return Some(truth);
        }
        inquire!(self, inquiry => inquiry.judge(&self.polyhedron, constraint))
    }

    /// Whether the polyhedron is a subset of `larger`.
    pub fn is_within(&mut self, larger: &Polyhedron) -> bool {
        if self.polyhedron.is_shared_with(larger) {
            return true;
        }
        if !self.polyhedron.has_sample() && !self.polyhedron.is_plainly_not_within(larger) {
            inquire!(self, inquiry => inquiry.sample(&self.polyhedron).map(|_| ()));
        }
        !self.polyhedron.is_plainly_not_within(larger) && inquire!(self, inquiry => inquiry.is_within(larger))
    }

    /// The infimum and the supremum of a form, where they are finite.
    pub fn bounds(&mut self, form: &Affine) -> (Option<Bound>, Option<Bound>) {
        if let Some(value) = form.as_constant() {
            let bound = Bound { value: value.clone(), attained: true };
            return (Some(bound.clone()), Some(bound));
        }
        inquire!(self, inquiry => inquiry.bounds(form))
    }
}

impl<Z: Int> Session<Z> {
    #[inline]
    fn open(&mut self, polyhedron: &Polyhedron) -> Exact<&mut Inquiry<Z>> {
        match &mut self.0 {
            Some(inquiry) => Ok(inquiry),
            closed => Ok(closed.insert(Inquiry { probe: polyhedron.probe()?, question: Pooled::take() })),
        }
    }
}

impl<Z: Int> Inquiry<Z> {
    #[inline]
    fn sample<'a>(&mut self, polyhedron: &'a Polyhedron) -> Exact<&'a Stored<Point<i64>>> {
        polyhedron.sample_or(|| Ok(Stored::new::<Z>(&self.probe.sample()?)))
    }

    /// The constraint must mention a dimension.
    fn judge(&mut self, polyhedron: &Polyhedron, constraint: &Constraint) -> Exact<Option<bool>> {
        let sample = self.sample(polyhedron)?.view::<Z>()?;
        let (probe, question) = (&mut *self.probe, &mut *self.question);
        question.clear();
        let (_, constant) = question.push_form(constraint.form(), |dimension| dimension)?;
        let row = question.seal(constant, constraint.relation(), Status::Fresh)?;
        let direction = |is_reversed| Direction::new(question, &row, is_reversed);
        // The side that the sample lies on rules out one of the answers.
        let side = sample.side(question, &row)?;
        if (side.is_eq() || row.relation.admits(side)) && probe.satisfies(question, &row)? {
            return Ok(Some(true));
        }
        let is_above =
            side.is_ge() && probe.implies(&direction(true), &row.constant.negated()?, !row.is_strict())?;
        let is_apart = is_above
            || row.is_equation() && side.is_le() && probe.implies(&direction(false), &row.constant, true)?;
        Ok(is_apart.then_some(false))
    }

    fn is_within(&mut self, larger: &Polyhedron) -> Exact<bool> {
        let system = larger.system::<Z>()?;
        for row in &system.rows {
            if !self.probe.satisfies(&system, row)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The form must mention a dimension.
    fn bounds(&mut self, form: &Affine) -> Exact<(Option<Bound>, Option<Bound>)> {
        let (probe, question) = (&mut *self.probe, &mut *self.question);
        question.clear();
        question.push_form(form, |dimension| dimension)?;
        let row = question.seal(Fraction::zero(), Relation::AtMost, Status::Fresh)?;
        let scale = &form.terms()[0].1 / question.terms(&row)[0].coefficient.to_num();
        let mut bound = |is_reversed, scale: &Num| {
            let limit = probe.limit(&Direction::new(question, &row, is_reversed))?;
            Ok(limit.map(|limit| Bound {
                value: limit.constant.to_num() * scale + form.constant(),
                attained: !limit.is_strict(),
            }))
        };
        Ok((bound(true, &scale)?, bound(false, &-&scale)?))
    }
}
