//! Exact convex polyhedra, strict inequalities included, and their finite unions.
//!
//! ```
//! use polytick_number::Num;
//! use polytick_polyhedra::{Affine, Constraint, Polyhedron, Rates, Relation};
//!
//! // a*x + b*y + c, compared with zero.
//! let row = |a, b, c, relation| {
//!     Constraint::new(&Affine::new([(0, Num::int(a)), (1, Num::int(b))], Num::int(c)), relation)
//! };
//! let origin = Polyhedron::new(2, &[row(1, 0, 0, Relation::Equal), row(0, 1, 0, Relation::Equal)]).unwrap();
//! // x' == 1 and 2 <= y' <= 3, while x < 5.
//! let flow = [row(1, 0, -1, Relation::Equal), row(0, -1, 2, Relation::AtMost), row(0, 1, -3, Relation::AtMost)];
//! let rates = Rates::new(&Polyhedron::new(2, &flow).unwrap());
//! let later = origin.elapse(&rates, false, &[row(1, 0, -5, Relation::Below)]).unwrap();
//!
//! let highest = later.bounds(&Affine::dimension(1)).1.unwrap();
//! assert_eq!((highest.value, highest.attained), (Num::int(15), false));
//! ```
//!
//! A [`Polyhedron`] is held as constraints alone, since a box in `n` dimensions has `2n` of those
//! and `2^n` vertices. Questions are answered by an exact simplex, or by shortest paths where only
//! differences are bounded, and variables are removed by Gaussian and Fourier-Motzkin elimination.
//! Each algorithm is written once and runs on 64-bit integers, then again on 128-bit and on
//! unbounded ones if it overflows.
//!
//! Operands must have the same number of dimensions, and constraints must mention no others.

#![forbid(unsafe_code)]

mod affine;
mod constraint;
mod differences;
mod directions;
mod examiner;
mod fraction;
mod hull;
mod integer;
mod interrupt;
mod jump;
mod minimise;
mod point;
mod polyhedron;
mod pool;
mod probe;
mod project;
mod rates;
mod stored;
mod system;
mod tableau;
mod union;
mod witness;

pub use affine::Affine;
pub use constraint::{Constraint, Relation};
pub use examiner::{Bound, Examiner};
pub use interrupt::interruptible;
pub use jump::Jump;
pub use polyhedron::Polyhedron;
pub use rates::Rates;
pub use union::Union;
