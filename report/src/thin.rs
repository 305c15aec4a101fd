//! Curves and lanes cut down to what the pixels can show, so that a plot's size does not grow with its run.

use crate::axis::Axis;
use crate::run::{Run, Stretch, Variable};

/// A pixel across, and a value.
type Sample = (f64, f64);

/// The unbroken parts of a curve, each with at most four samples in a column of pixels.
pub(crate) fn lines(curve: &[Stretch], across: &Axis) -> Vec<Vec<Sample>> {
    let line = |joined: &[Stretch]| {
        let mut all: Vec<_> = joined.iter().flat_map(|stretch| samples(stretch, across)).collect();
        all.retain(|(_, value)| value.is_finite());
        let mut kept: Vec<_> = all.chunk_by(|a, b| a.0.floor() == b.0.floor()).flat_map(outline).collect();
        kept.dedup();
        kept
    };
    curve.chunk_by(|a, b| a.to >= b.from).map(line).collect()
}

fn samples<'a>(stretch: &'a Stretch, across: &'a Axis) -> impl Iterator<Item = Sample> + 'a {
    let width = across.place(stretch.to) - across.place(stretch.from);
    // A bend narrower than a pixel can still be tall.
    let parts = if stretch.coefficients.len() > 2 { ((width / 3.0) as usize).max(4) } else { 1 };
    (0..=parts).map(move |part| {
        let distance = (stretch.to - stretch.from) * part as f64 / parts as f64;
        (across.place(stretch.from + distance), stretch.after(distance))
    })
}

/// The first, the least, the greatest and the last sample, in their order.
fn outline(column: &[Sample]) -> [Sample; 4] {
    let by_value = |a: &usize, b: &usize| column[*a].1.total_cmp(&column[*b].1);
    let [least, greatest] = [(0..column.len()).min_by(by_value), (0..column.len()).max_by(by_value)];
    let mut kept = [0, least.unwrap_or(0), greatest.unwrap_or(0), column.len() - 1];
    kept.sort_unstable();
    kept.map(|at| column[at])
}

/// A part of a lane.
pub(crate) struct Cell<'a> {
    pub(crate) left: f64,
    pub(crate) right: f64,
    /// `None` where several values are too brief to be told apart.
    pub(crate) value: Option<&'a str>,
}

/// The values of a variable from left to right. The last one reaches the end of the axis.
pub(crate) fn cells<'a>(run: &Run, variable: &'a Variable, across: &Axis) -> Vec<Cell<'a>> {
    const NARROW: f64 = 3.0;
    let starts = || variable.changes.iter().map(|(step, _)| across.place(run.steps[*step].at));
    let ends = starts().skip(1).chain([across.pixels.1]);
    let mut cells: Vec<Cell> = Vec::new();
    for ((left, right), (_, value)) in starts().zip(ends).zip(&variable.changes) {
        match cells.last_mut() {
            Some(last) if right - left < NARROW && (last.value.is_none() || left - last.left < NARROW) => {
                (last.right, last.value) = (right, None);
            }
            _ => cells.push(Cell { left, right, value: Some(value) }),
        }
    }
    cells
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::axis::Scale;

    fn level(from: u32, value: f64) -> Stretch {
        Stretch { from: from.into(), to: (from + 1).into(), coefficients: vec![value] }
    }

    #[test]
    fn a_spike_survives_thinning() {
        let curve: Vec<_> = (0..50_000).map(|at| level(at, if at == 31_234 { 9.0 } else { 1.0 })).collect();
        let line = lines(&curve, &Axis::spanning(Scale::Linear, [0.0, 5e4], 0.0, (0.0, 100.0))).concat();
        assert!(line.len() <= 404);
        assert!(line.contains(&(62.5, 9.0)));
    }

    #[test]
    fn a_curve_breaks_where_it_has_no_value() {
        let across = Axis::spanning(Scale::Linear, [0.0, 4.0], 0.0, (0.0, 40.0));
        let found = lines(&[level(0, 1.0), level(3, 2.0)], &across);
        assert_eq!(found, [[(0.0, 1.0), (10.0, 1.0)], [(30.0, 2.0), (40.0, 2.0)]]);
    }
}
