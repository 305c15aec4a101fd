//! Axes: where a value lies, and which values get a tick.

/// How values are spread along an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    /// Equal differences take equal room.
    Linear,
    /// As `Linear`, with ticks at whole numbers only.
    Whole,
    /// Equal ratios take equal room. Only positive values have a place.
    Log,
}

impl Scale {
    /// Whether `value` has a place on this scale.
    pub fn admits(self, value: f64) -> bool {
        value.is_finite() && (self != Scale::Log || value > 0.0)
    }

    fn spread(self, value: f64) -> f64 {
        if self == Scale::Log { value.log10() } else { value }
    }
}

/// A range of values laid on a range of pixels.
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    scale: Scale,
    low: f64,
    high: f64,
    /// The pixels of the lowest and the highest value.
    pub pixels: (f64, f64),
}

impl Axis {
    /// The axis that spans `values`, and `margin` times their range more at each end.
    pub fn spanning(
        scale: Scale,
        values: impl IntoIterator<Item = f64>,
        margin: f64,
        pixels: (f64, f64),
    ) -> Axis {
        let spread = values.into_iter().filter(|&value| scale.admits(value)).map(|value| scale.spread(value));
        let (low, high) = extent(spread).unwrap_or((0.0, 1.0));
        let is_flat = high - low <= high.abs() * 1e-12;
        let margin = if is_flat { (high.abs() * 0.1).max(1.0) } else { (high - low) * margin };
        Axis { scale, low: low - margin, high: high + margin, pixels }
    }

    /// The pixel of `value`, to a tenth.
    pub fn place(&self, value: f64) -> f64 {
        let share = (self.scale.spread(value) - self.low) / (self.high - self.low);
        ((self.pixels.0 + share * (self.pixels.1 - self.pixels.0)) * 10.0).round() / 10.0
    }

    /// Round values in the range, at most about `count` of them.
    pub fn ticks(&self, count: usize) -> Vec<f64> {
        let (low, high) = (self.low, self.high);
        match self.scale {
            Scale::Linear => multiples(low, high, count, 0.0),
            Scale::Whole => multiples(low, high, count, 1.0),
            Scale::Log if high - low < 1.0 => multiples(10f64.powf(low), 10f64.powf(high), count, 0.0),
            Scale::Log if high - low < 2.5 => (low.floor() as i32..=high as i32)
                .flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10f64.powi(power)))
                .filter(|tick| (low..=high).contains(&tick.log10()))
                .collect(),
            Scale::Log => {
                multiples(low, high, count, 1.0).into_iter().map(|power| 10f64.powf(power)).collect()
            }
        }
    }
}

/// The least and the greatest of `values`.
pub(crate) fn extent(values: impl Iterator<Item = f64>) -> Option<(f64, f64)> {
    values.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

/// The multiples of a round step, which is no less than `least_step`, from `low` to `high`.
fn multiples(low: f64, high: f64, count: usize, least_step: f64) -> Vec<f64> {
    let rough = ((high - low) / count as f64).max(least_step);
    let power = 10f64.powf(rough.log10().floor());
    let step = [1.0, 2.0, 5.0].into_iter().find(|digit| digit * power >= rough).unwrap_or(10.0) * power;
    ((low / step).ceil() as i64..=(high / step).floor() as i64)
        .take(count + 1)
        .map(|n| n as f64 * step)
        .collect()
}

/// A short text for a tick's value, without the noise of binary fractions.
pub fn label(value: f64) -> String {
    let rounded: f64 = format!("{value:.12e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e7).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(scale: Scale, values: &[f64]) -> String {
        let axis = Axis::spanning(scale, values.iter().copied(), 0.0, (0.0, 100.0));
        axis.ticks(5).into_iter().map(label).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round() {
        assert_eq!(labels(Scale::Linear, &[0.05, 0.45]), "0.1 0.2 0.3 0.4");
        assert_eq!(labels(Scale::Whole, &[0.0, 2.0]), "0 1 2");
        assert_eq!(labels(Scale::Log, &[0.0, 0.009, 110.0]), "0.01 0.1 1 10 100");
        assert_eq!(labels(Scale::Whole, &[3.0, f64::NAN]), "2 3 4");
    }
}
