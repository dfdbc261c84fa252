//! Maps values to positions, in pixels or in terminal cells, and chooses ticks.

use crate::project::text::label;

#[derive(Clone, Debug)]
pub(crate) struct Axis {
    /// The values at the two ends, as logarithms on a log axis.
    domain: [f64; 2],
    /// The positions of the two ends.
    range: [f64; 2],
    pub is_log: bool,
    /// Rising.
    pub ticks: Vec<f64>,
}

impl Axis {
    /// A linear axis over the finite `values`, widened to about five round ticks.
    pub(crate) fn covering(values: impl IntoIterator<Item = f64>, range: [f64; 2]) -> Self {
        // Clamped, so that no difference overflows.
        let finite = values
            .into_iter()
            .filter(|value| value.is_finite())
            .map(|value| value.clamp(-1e300, 1e300));
        let ends = finite.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (mut low, mut high) = ends.unwrap_or((0.0, 1.0));
        if high - low <= (1e-9 * high.abs()).max(1e-300) {
            let room = if high.abs() > 1e-290 { high.abs() / 10.0 } else { 1.0 };
            (low, high) = (low - room, high + room);
        }
        let rough = (high - low) / 6.0;
        let unit = 10_f64.powf(rough.log10().floor());
        let step = unit
            * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * unit >= rough).unwrap_or(10.0);
        // The slack keeps rounding error from adding a tick.
        let (first, last) = ((low / step + 1e-6).floor(), (high / step - 1e-6).ceil());
        let ticks = (first as i64..=last as i64).map(|index| index as f64 * step).collect();
        Self { domain: [first * step, last * step], range, is_log: false, ticks }
    }

    /// An axis with a tick at each of two or more rising `scales`. It is logarithmic if they span
    /// a factor of eight and lie more evenly that way.
    pub(crate) fn through(scales: &[f64], range: [f64; 2]) -> Self {
        let (first, last) = (scales[0], scales[scales.len() - 1]);
        let linear = Self { domain: [first, last], range, is_log: false, ticks: scales.to_vec() };
        let log = Self { domain: [first.ln(), last.ln()], is_log: true, ..linear.clone() };
        let widest_gap = |axis: &Self| {
            scales
                .windows(2)
                .map(|pair| axis.share(pair[1]) - axis.share(pair[0]))
                .fold(0.0, f64::max)
        };
        if first > 0.0 && last >= 8.0 * first && widest_gap(&log) < widest_gap(&linear) {
            log
        } else {
            linear
        }
    }

    /// A logarithmic axis with ticks at powers of ten, if the finite `values` are all positive and
    /// span a factor of a hundred.
    pub(crate) fn over_decades(values: &[f64], range: [f64; 2]) -> Option<Self> {
        let finite = || values.iter().copied().filter(|value| value.is_finite());
        let (low, high) = (finite().reduce(f64::min)?, finite().reduce(f64::max)?);
        if low < 1e-300 || high > 1e300 || high < 100.0 * low {
            return None;
        }
        let (first, last) = (low.log10().floor() as i32, high.log10().ceil() as i32);
        let powers = (first..=last).step_by((last - first) as usize / 6 + 1);
        Some(Self {
            domain: [first, last].map(|power| 10_f64.powi(power).ln()),
            range,
            is_log: true,
            ticks: powers.map(|power| 10_f64.powi(power)).collect(),
        })
    }

    /// The position of `value`. One beyond an end is drawn at that end.
    pub(crate) fn at(&self, value: f64) -> f64 {
        self.range[0] + self.share(value) * (self.range[1] - self.range[0])
    }

    fn share(&self, value: f64) -> f64 {
        let value = if self.is_log { value.ln() } else { value };
        let [low, high] = self.domain;
        // Halved, so that no difference overflows.
        let span = (high / 2.0 - low / 2.0).max(f64::MIN_POSITIVE);
        ((value / 2.0 - low / 2.0) / span).clamp(0.0, 1.0)
    }

    /// The position and text of each tick's label.
    pub(crate) fn labels(&self) -> impl Iterator<Item = (f64, String)> {
        self.ticks.iter().map(|&tick| (self.at(tick), label(tick)))
    }

    /// Those labels of a horizontal axis that fit side by side, given the width of a character.
    pub(crate) fn labels_that_fit(&self, character: f64) -> Vec<(f64, String)> {
        let mut taken = f64::NEG_INFINITY;
        let fits = |(at, text): &(f64, String)| {
            let reach = (text.len() + 1) as f64 * character / 2.0;
            let fits = at - reach >= taken;
            taken = if fits { at + reach } else { taken };
            fits
        };
        self.labels().filter(fits).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(values: &[f64]) -> String {
        let labels: Vec<_> =
            Axis::covering(values.to_vec(), [0.0, 1.0]).labels().map(|(_, text)| text).collect();
        labels.join(" ")
    }

    #[test]
    fn ticks_are_round_and_cover_the_values() {
        assert_eq!(labels(&[0.42, 0.56, f64::NAN]), "0.4 0.45 0.5 0.55 0.6");
        assert_eq!(labels(&[0.0, 1.0]), "0 0.2 0.4 0.6 0.8 1");
        assert_eq!(labels(&[-3e9, 1e9]), "-3e9 -2e9 -1e9 0 1e9");
    }

    #[test]
    fn any_values_get_a_finite_position() {
        assert!(Axis::through(&[0.0, 5e-324], [0.0, 1.0]).at(0.0).is_finite());
        for values in [
            &[][..],
            &[0.0],
            &[7.0, 7.0],
            &[f64::MIN, f64::MAX],
            &[0.0, 5e-324],
            &[1.0, 1.0 + 1e-15],
        ] {
            let axis = Axis::covering(values.to_vec(), [0.0, 1.0]);
            assert!((2..=9).contains(&axis.ticks.len()), "{values:?}: {axis:?}");
            assert!(values.iter().all(|&value| axis.at(value).is_finite()), "{values:?}");
        }
    }

    #[test]
    fn only_a_geometric_ladder_is_logarithmic() {
        assert!(Axis::through(&[25.0, 50.0, 100.0, 200.0], [0.0, 1.0]).is_log);
        assert!(!Axis::through(&[1.0, 4.0, 7.0, 10.0], [0.0, 1.0]).is_log);
        assert!(!Axis::through(&[0.0, 10.0, 100.0], [0.0, 1.0]).is_log);
    }
}
