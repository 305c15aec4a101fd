//! Squares that a solution of the relaxation makes negative.
//!
//! At a real point the matrix of the products of 1 and the leaves is positive semidefinite, and a
//! direction in which it is not gives such a square. Floats only propose: any square is sound.

use polytick_ir::Num;

use crate::polynomial::{Leaf, Monomial, Polynomial};

const TOLERANCE: f64 = 1e-7;
/// The coefficients of two leaves that are tried before any others.
const SMALL_PAIRS: [[f64; 2]; 6] = [[1., -1.], [1., 1.], [1., -2.], [2., -1.], [1., 2.], [2., 1.]];

/// Linear forms with integer coefficients whose squares are negative under `value`.
pub(crate) fn negative_squares(leaves: &[Leaf], value: &dyn Fn(Monomial) -> Option<Num>) -> Vec<Polynomial> {
    let squared = leaves.iter().map(|leaf| Monomial::of([*leaf])).filter(|x| value(x.times(*x)).is_some());
    let basis: Vec<_> = [Monomial::ONE].into_iter().chain(squared).collect();
    // A product that is not in the relaxation is not a number, and no form that needs it is chosen.
    let moment = |a: &Monomial, b: &Monomial| value(a.times(*b)).map_or(f64::NAN, |value| value.to_f64());
    let moments: Vec<Vec<_>> = basis.iter().map(|a| basis.iter().map(|b| moment(a, b)).collect()).collect();
    let is_negative = |form: &Vec<(usize, f64)>| {
        let parts = form.iter().flat_map(|(i, k)| form.iter().map(|(j, l)| *k * l * moments[*i][*j]));
        parts.sum::<f64>() < -TOLERANCE
    };
    let mut forms = Vec::new();
    for i in 1..basis.len() {
        let pairs = (1..i).flat_map(|j| SMALL_PAIRS.map(|[k, l]| vec![(i, k), (j, l)]));
        for form in [vec![(i, 1.0)]].into_iter().chain(pairs) {
            let mean: f64 = form.iter().map(|(i, k)| k * moments[0][*i]).sum();
            let centred = |scale: f64| {
                form.iter().map(|(i, k)| (*i, k * scale)).chain([(0, -(mean * scale).round())]).collect()
            };
            forms.extend([form.clone(), centred(1.0), centred(2.0)].into_iter().find(is_negative));
        }
    }
    if let (true, Some(direction)) = (forms.is_empty(), negative_direction(moments.clone())) {
        let greatest = direction.iter().fold(0.0, |greatest, k| k.abs().max(greatest));
        let rounded = |scale: f64| {
            direction
                .iter()
                .map(|k| (k / greatest * scale).round())
                .enumerate()
                .filter(|(_, k)| *k != 0.0)
                .collect()
        };
        forms.extend([1., 2., 3., 4., 6., 12., 60.].map(rounded).into_iter().find(is_negative));
    }
    forms
        .into_iter()
        .map(|form| form.into_iter().map(|(i, k)| (basis[i], Num::int(k as i64))).collect())
        .collect()
}

/// By symmetric elimination, a vector on which the quadratic form is negative.
fn negative_direction(mut matrix: Vec<Vec<f64>>) -> Option<Vec<f64>> {
    let size = matrix.len();
    let mut vectors: Vec<Vec<_>> =
        (0..size).map(|i| (0..size).map(|j| f64::from(i == j)).collect()).collect();
    for i in 0..size {
        if matrix[i][i] < -TOLERANCE {
            return Some(vectors.swap_remove(i));
        }
        let (pivot, row, vector) = (matrix[i][i].max(TOLERANCE), matrix[i].clone(), vectors[i].clone());
        for j in i + 1..size {
            let factor = matrix[j][i] / pivot;
            matrix[j].iter_mut().zip(&row).for_each(|(entry, above)| *entry -= factor * above);
            vectors[j].iter_mut().zip(&vector).for_each(|(entry, above)| *entry -= factor * above);
        }
    }
    None
}
