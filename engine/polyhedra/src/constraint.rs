//! Linear equations and inequalities, in a normal form that makes equivalent ones equal.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use polytick_number::Num;

use crate::Affine;

/// How a form compares with zero. A sum of two constraints has the greater of their relations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Relation {
    /// `form == 0`
    Equal,
    /// `form <= 0`
    AtMost,
    /// `form < 0`
    Below,
}

impl Relation {
    /// Whether a value with this sign satisfies the relation.
    pub(crate) fn admits(self, sign: Ordering) -> bool {
        match self {
            Relation::Equal => sign.is_eq(),
            Relation::AtMost => sign.is_le(),
            Relation::Below => sign.is_lt(),
        }
    }
}

/// An affine form compared with zero. Cheap to clone and to hash.
#[derive(Clone, PartialEq, Eq)]
pub struct Constraint(Arc<Normalised>);

#[derive(PartialEq, Eq)]
struct Normalised {
    hash: u64,
    relation: Relation,
    form: Affine,
}

impl Constraint {
    /// The constraint that `form` stands in `relation` to zero.
    pub fn new(form: &Affine, relation: Relation) -> Constraint {
        let numbers = || form.terms().iter().map(|term| &term.1).chain([form.constant()]);
        let mut content = numbers().fold(Num::ZERO, |content, number| content.gcd(number));
        if relation == Relation::Equal && numbers().next().is_some_and(Num::is_negative) {
            content = -content;
        }
        let form = form.scale(&Num::ONE.checked_div(&content).unwrap_or_default());
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one((&form, relation));
        Constraint(Arc::new(Normalised { hash, relation, form }))
    }

    /// The form: coprime integers, of which the first is positive in an equation.
    pub fn form(&self) -> &Affine {
        &self.0.form
    }

    /// How the form compares with zero.
    pub fn relation(&self) -> Relation {
        self.0.relation
    }

    /// The truth value, if the constraint mentions no dimension.
    pub fn as_bool(&self) -> Option<bool> {
        self.form().as_constant().map(|value| self.relation().admits(value.sign()))
    }

    /// Disjoint constraints that together hold exactly where this one fails: two for an equation.
    pub fn negations(&self) -> Vec<Constraint> {
        let opposite = |relation| Constraint::new(&-self.form(), relation);
        match self.relation() {
            Relation::Equal => vec![Constraint::new(self.form(), Relation::Below), opposite(Relation::Below)],
            Relation::AtMost => vec![opposite(Relation::Below)],
            Relation::Below => vec![opposite(Relation::AtMost)],
        }
    }

    /// Inequalities that hold together exactly where this constraint does: two for an equation.
    pub fn inequalities(&self) -> Vec<Constraint> {
        match self.relation() {
            Relation::Equal => {
                [self.form(), &-self.form()].map(|side| Constraint::new(side, Relation::AtMost)).into()
            }
            _ => vec![self.clone()],
        }
    }

    /// The constraint with `<` weakened to `<=`.
    pub fn closure(&self) -> Constraint {
        match self.relation() {
            Relation::Below => Constraint::new(self.form(), Relation::AtMost),
            _ => self.clone(),
        }
    }

    /// Whether a point satisfies the constraint.
    pub fn holds_at(&self, point: &[Num]) -> bool {
        self.relation().admits(self.form().at(point).sign())
    }
}

impl Hash for Constraint {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl fmt::Debug for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (dimension, coefficient) in self.form().terms() {
            write!(f, "{coefficient}*x{dimension} + ")?;
        }
        let symbol = match self.relation() {
            Relation::Equal => "==",
            Relation::AtMost => "<=",
            Relation::Below => "<",
        };
        write!(f, "{} {symbol} 0", self.form().constant())
    }
}
