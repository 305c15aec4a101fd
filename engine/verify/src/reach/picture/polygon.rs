//! Convex sets of the plane, in exact arithmetic, so that segments and points survive clipping.

use polytick_ir::Num;
use polytick_symbolic::HalfPlane;

pub(super) type Point = [Num; 2];

/// The least and the greatest value on each axis.
pub(super) struct Window(pub [[Num; 2]; 2]);

impl Window {
    /// Holds `points`, and `margin` times their range more on each side.
    pub fn around<'a>(points: impl Iterator<Item = &'a Point> + Clone, margin: &Num) -> Window {
        Window([0, 1].map(|axis| {
            let values = points.clone().map(|point| &point[axis]);
            let [low, high] =
                [values.clone().min(), values.max()].map(|end| end.cloned().unwrap_or(Num::int(0)));
            let room =
                if low == high { &Num::ONE + &(&low.abs() * margin) } else { &(&high - &low) * margin };
            [&low - &room, &high + &room]
        }))
    }

    /// The corners of the part of a set that is in the window.
    pub fn clip(&self, set: &[HalfPlane]) -> Vec<Point> {
        let [x, y] = &self.0;
        let frame = [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(i, j)| [x[i].clone(), y[j].clone()]);
        set.iter().fold(frame.to_vec(), |corners, side| cut(&corners, side))
    }
}

fn excess([a, b, c]: &HalfPlane, [x, y]: &Point) -> Num {
    &(&(a * x) + &(b * y)) + c
}

/// One round of Sutherland and Hodgman's clipping.
fn cut(corners: &[Point], side: &HalfPlane) -> Vec<Point> {
    let mut kept = Vec::new();
    for (from, to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
        let (before, after) = (excess(side, from), excess(side, to));
        kept.extend((!before.is_positive()).then(|| from.clone()));
        if (&before * &after).is_negative() {
            let share = before.checked_div(&(&before - &after)).expect("the signs differ");
            kept.push([0, 1].map(|axis| &from[axis] + &(&share * &(&to[axis] - &from[axis]))));
        }
    }
    kept.dedup();
    if kept.len() > 1 && kept.first() == kept.last() {
        kept.pop();
    }
    kept
}

/// Points that a window must hold to show the form of a set: its vertices, or else one on each side.
pub(super) fn landmarks(set: &[HalfPlane]) -> Vec<Point> {
    let crossing = |[a, b, c]: &HalfPlane, [d, e, f]: &HalfPlane| {
        let determinant = &(a * e) - &(b * d);
        Some([
            (&(b * f) - &(c * e)).checked_div(&determinant)?,
            (&(c * d) - &(a * f)).checked_div(&determinant)?,
        ])
    };
    let is_inside = |point: &Point| set.iter().all(|side| !excess(side, point).is_positive());
    let pairs = set.iter().enumerate().flat_map(|(at, one)| set[..at].iter().map(move |other| (one, other)));
    let vertices: Vec<_> = pairs.filter_map(|(one, other)| crossing(one, other)).filter(is_inside).collect();
    if !vertices.is_empty() {
        return vertices;
    }
    set.iter().filter_map(|side| crossing(side, &[side[1].clone(), -&side[0], Num::int(0)])).collect()
}

/// Whether a set that is not empty goes on for ever in some direction.
pub(super) fn is_unbounded(set: &[HalfPlane]) -> bool {
    let cone: Vec<_> = set.iter().map(|[a, b, _]| [a.clone(), b.clone(), Num::int(0)]).collect();
    Window::around([].iter(), &Num::ONE).clip(&cone).len() > 1
}
