//! Random constraints, polyhedra, jumps and points.

use fastrand::Rng;
use polytick_number::Num;
use polytick_polyhedra::{Affine, Constraint, Jump, Polyhedron, Relation, Union};

pub struct Random {
    rng: Rng,
    pub dimensions: usize,
    /// Some coefficients are near multiples of this, to overflow one kind of integer or another.
    magnitude: Num,
    /// Whether forms are coordinates and their differences, which are minimised without the simplex.
    only_differences: bool,
}

/// Runs a check on some seeds, and names the seed on which it fails.
pub fn for_seeds(count: u64, mut check: impl FnMut(&mut Random)) {
    struct Reporter(u64);
    impl Drop for Reporter {
        fn drop(&mut self) {
            if std::thread::panicking() {
                eprintln!("failed on seed {}", self.0);
            }
        }
    }
    for seed in 0..count {
        let _reporter = Reporter(seed);
        let mut rng = Rng::with_seed(seed);
        let magnitude = ["1", "1", "1", "1", "1", "1e3", "1e11", "9223372036854775807", "1e45"];
        let magnitude = rng.choice(magnitude).unwrap().parse().unwrap();
        check(&mut Random { dimensions: rng.usize(1..=4), only_differences: seed % 4 == 3, rng, magnitude });
    }
}

impl Random {
    pub fn flip(&mut self) -> bool {
        self.rng.bool()
    }

    /// Mostly tiny, so that rows touch, coincide and meet in common vertices.
    fn number(&mut self) -> Num {
        let small = Num::int(self.rng.i64(-2..=2));
        match self.rng.u8(..8) {
            0 => small * &self.magnitude + Num::int(self.rng.i64(-1..=1)),
            1 => small / (&self.magnitude + Num::int(self.rng.i64(1..=2))),
            _ => small,
        }
    }

    pub fn form(&mut self, dimensions: usize) -> Affine {
        if self.only_differences {
            let terms = [1, -1].map(|sign| (self.rng.usize(..=dimensions), Num::int(sign)));
            return Affine::new(terms.into_iter().filter(|term| term.0 < dimensions), self.number());
        }
        let count = self.rng.usize(1..=3);
        let terms: Vec<_> = (0..count).map(|_| (self.rng.usize(..dimensions), self.number())).collect();
        Affine::new(terms, self.number() - Num::int(self.rng.i64(0..=1)))
    }

    pub fn constraint(&mut self, dimensions: usize) -> Constraint {
        let relation = match self.rng.u8(..10) {
            0 => Relation::Equal,
            1..=3 => Relation::Below,
            _ => Relation::AtMost,
        };
        Constraint::new(&self.form(dimensions), relation)
    }

    pub fn constraints(&mut self, most: usize) -> Vec<Constraint> {
        (0..self.rng.usize(..=most)).map(|_| self.constraint(self.dimensions)).collect()
    }

    pub fn polyhedron(&mut self) -> Polyhedron {
        let mut polyhedron = Polyhedron::universe(self.dimensions);
        for constraint in self.constraints(2 * self.dimensions + 3) {
            polyhedron = polyhedron.meet(&[constraint]).unwrap_or(polyhedron);
        }
        polyhedron
    }

    /// Closed and bounded, with some coordinates fixed.
    pub fn compact(&mut self) -> Polyhedron {
        let mut sides = Vec::new();
        for dimension in 0..self.dimensions {
            let above_low = &Affine::dimension(dimension) - &self.number().into();
            let below_high = &above_low - &self.number().abs().into();
            sides.extend([-&above_low, below_high].map(|form| Constraint::new(&form, Relation::AtMost)));
        }
        let cuboid = Polyhedron::new(self.dimensions, &sides).unwrap();
        cuboid.meet(&[self.constraint(self.dimensions).closure()]).unwrap_or(cuboid)
    }

    pub fn union(&mut self) -> Union {
        (0..self.rng.usize(..=3)).map(|_| self.polyhedron()).collect()
    }

    pub fn some_dimensions(&mut self, one_in: u8) -> Vec<usize> {
        (0..self.dimensions).filter(|_| self.rng.u8(..one_in) == 0).collect()
    }

    pub fn jump(&mut self) -> Jump {
        let auxiliaries = self.rng.usize(..=1);
        let read = self.dimensions + auxiliaries;
        Jump {
            auxiliaries,
            constraints: (0..self.rng.usize(..=2)).map(|_| self.constraint(read)).collect(),
            assignments: self
                .some_dimensions(2)
                .into_iter()
                .map(|target| (target, self.form(read)))
                .collect(),
            forgets: self.some_dimensions(5),
        }
    }

    /// Points of a grid fine enough to lie on many boundaries.
    pub fn points(&mut self) -> Vec<Vec<Num>> {
        let mut point = || (0..self.dimensions).map(|_| Num::ratio(self.rng.i64(-4..=4), 2)).collect();
        (0..20).map(|_| point()).collect()
    }
}
