//! Finite unions of polyhedra, which are closed under all Boolean operations.

use polytick_number::Num;

use crate::Polyhedron;
use crate::interrupt::poll;

/// A finite union of polyhedra, none of which contains another. The default is empty.
#[derive(Clone, Debug, Default)]
pub struct Union {
    pieces: Vec<Polyhedron>,
}

impl Union {
    /// The convex pieces, which may overlap.
    pub fn pieces(&self) -> &[Polyhedron] {
        &self.pieces
    }

    /// Whether there is no point.
    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    /// Whether a point belongs to some piece.
    pub fn contains_point(&self, point: &[Num]) -> bool {
        self.pieces.iter().any(|piece| piece.contains_point(point))
    }

    /// Adds a piece and drops those inside it. False, with no change, if one piece contains it already.
    pub fn insert(&mut self, added: Polyhedron) -> bool {
        if poll(self.pieces.len()).is_err() || self.has_piece_around(&added) {
            return false;
        }
        self.pieces.retain(|piece| !added.contains(piece));
        self.pieces.push(added);
        true
    }

    fn has_piece_around(&self, polyhedron: &Polyhedron) -> bool {
        let mut examiner = polyhedron.examiner();
        self.pieces.iter().any(|piece| examiner.is_within(piece))
    }

    /// The intersection.
    pub fn and(&self, other: &Union) -> Union {
        let pairs = self.pieces.iter().flat_map(|a| other.pieces.iter().map(move |b| (a, b)));
        pairs.filter_map(|(a, b)| a.intersection(b)).collect()
    }

    /// The union.
    pub fn or(&self, other: &Union) -> Union {
        let mut both = self.clone();
        both.extend(other.pieces.iter().cloned());
        both
    }

    /// The points that are not in `other`.
    pub fn diff(&self, other: &Union) -> Union {
        self.pieces.iter().flat_map(|piece| uncovered(piece, &other.pieces)).collect()
    }

    /// Whether the pieces together contain all of a polyhedron.
    pub fn covers(&self, polyhedron: &Polyhedron) -> bool {
        self.has_piece_around(polyhedron) || uncovered(polyhedron, &self.pieces).next().is_none()
    }

    /// The points that differ from one of the union in the given dimensions at most.
    pub fn forget(&self, dimensions: &[usize]) -> Union {
        self.pieces.iter().map(|piece| piece.forget(dimensions)).collect()
    }

    /// The same set in fewer pieces: one if it is a polyhedron, and otherwise such that no two have
    /// a polyhedron as their union, and the others cover none.
    pub fn simplified(&self) -> Union {
        if self.pieces.len() <= 1 {
            return self.clone();
        }
        let mut merged = Union::default();
        let mut waiting = self.pieces.clone();
        while let Some(piece) = waiting.pop() {
            let mut partners = merged.pieces.iter().enumerate();
            match partners.find_map(|(at, other)| Some((at, convex_union(&[piece.clone(), other.clone()])?)))
            {
                Some((at, joined)) => {
                    merged.pieces.remove(at);
                    waiting.push(joined);
                }
                None => merged.pieces.push(piece),
            }
        }
        if merged.pieces.len() > 2 {
            if let Some(whole) = convex_union(&merged.pieces) {
                return whole.into();
            }
            for position in (0..merged.pieces.len()).rev() {
                let piece = merged.pieces.remove(position);
                if !merged.covers(&piece) {
                    merged.pieces.push(piece);
                }
            }
        }
        merged
    }
}

/// Disjoint pieces of what `covering` leaves of a polyhedron, found depth first.
fn uncovered(polyhedron: &Polyhedron, covering: &[Polyhedron]) -> impl Iterator<Item = Polyhedron> {
    let mut open = vec![(polyhedron.clone(), covering)];
    std::iter::from_fn(move || {
        loop {
            let (part, covering) = open.pop()?;
            let Some((first, others)) = covering.split_first() else { return Some(part) };
            open.extend(part.minus(first).into_iter().map(|rest| (rest, others)));
        }
    })
}

/// The union of some pieces, if it is a polyhedron.
fn convex_union(pieces: &[Polyhedron]) -> Option<Polyhedron> {
    // Each facet of such a union is one of a piece, so the constraint hull has the same closure.
    let hull = Polyhedron::constraint_hull_of(&pieces.iter().collect::<Vec<_>>());
    let mut is_exact = true;
    for gap in uncovered(&hull, pieces) {
        if gap.equation_count() == hull.equation_count() {
            return None;
        }
        is_exact = false;
    }
    if is_exact {
        return Some(hull);
    }
    // The gaps are flat, and may be faces that the convex hull cuts off.
    let hull = pieces.iter().cloned().reduce(|hull, piece| hull.convex_hull(&piece))?;
    let is_exact = uncovered(&hull, pieces).next().is_none();
    is_exact.then_some(hull)
}

impl From<Polyhedron> for Union {
    fn from(piece: Polyhedron) -> Union {
        Union { pieces: vec![piece] }
    }
}

impl Extend<Polyhedron> for Union {
    fn extend<I: IntoIterator<Item = Polyhedron>>(&mut self, pieces: I) {
        for piece in pieces {
            self.insert(piece);
        }
    }
}

impl FromIterator<Polyhedron> for Union {
    fn from_iter<I: IntoIterator<Item = Polyhedron>>(pieces: I) -> Union {
        let mut union = Union::default();
        union.extend(pieces);
        union
    }
}
