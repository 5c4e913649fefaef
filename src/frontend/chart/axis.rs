//! The range, the ticks and the numbers along one side of a chart.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;

/// Of the values' own size. A quantity that is constant is shown as a flat line, and not as its rounding.
const NARROWEST: f64 = 1e-5;
const PADDING: f64 = 0.04;

pub struct Axis {
    linear: RangedCoordf64,
    /// Whether the values are logarithms to base ten.
    logarithmic: bool,
}

impl Axis {
    pub fn around(values: impl Iterator<Item = f64> + Clone, logarithmic: bool) -> Self {
        let (low, high) = (values.clone().reduce(f64::min).unwrap_or(0.0), values.reduce(f64::max).unwrap_or(0.0));
        let size = low.abs().max(high.abs());
        let least = if logarithmic || size < 1e-30 { 1.0 } else { NARROWEST * size };
        let widening = (least - (high - low)).max(0.0) / 2.0;
        let [below, above] = [low, high].map(|end| widening + if end == 0.0 { 0.0 } else { PADDING * (high - low) });
        Self { linear: (low - below..high + above).into(), logarithmic }
    }
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, limit: (i32, i32)) -> i32 {
        self.linear.map(value, limit)
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let range = self.range();
        if !self.logarithmic {
            return self.linear.key_points(hint);
        }
        let multiples: &[f64] = if range.end - range.start < 3.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let decades =
            (range.start.floor() as i32..=range.end as i32).step_by(1 + (range.end - range.start) as usize / 10);
        let ticks =
            decades.flat_map(|decade| multiples.iter().map(move |multiple| f64::from(decade) + multiple.log10()));
        ticks.filter(|tick| range.contains(tick)).take(hint.max_num_points()).collect()
    }

    fn range(&self) -> Range<f64> {
        self.linear.range()
    }
}

impl ValueFormatter<f64> for Axis {
    /// A number with just the digits that tell one tick from the next.
    fn format_ext(&self, &value: &f64) -> String {
        if self.logarithmic {
            return format!("{:.0e}", 10_f64.powf(value));
        }
        let Range { start, end } = self.range();
        let (span, size) = (end - start, start.abs().max(end.abs()));
        let digits = |scale: f64| (1.0 - (span / scale).log10().floor()).max(0.0) as usize;
        let value = if value.abs() < 1e-9 * span { 0.0 } else { value };
        if (1e-3..1e6).contains(&size) {
            format!("{value:.*}", digits(1.0))
        } else {
            format!("{value:.*e}", digits(size))
        }
    }
}
