//! What seeds tell about a proof: how often it is met, and how near each check comes to failing.

use std::collections::HashMap;

use serde::Serialize;
use statrs::distribution::{Beta, ContinuousCDF};

use super::stats::sample;
use crate::project::number::{Number, seed};
use crate::project::registry::{Bound, Check};
use crate::record::{OnColumn, Reading, Record};

/// More deviations than this are not told apart.
const MOST_DEVIATIONS: f64 = 100.0;

/// The exact 95% interval for the chance of a success (Clopper and Pearson, Biometrika, 1934).
pub(crate) fn exact_interval(successes: usize, trials: usize) -> [f64; 2] {
    // By symmetry, the upper bound is one less the lower bound on the chance of a failure.
    let lower = |count: usize| {
        Beta::new(count as f64, (trials - count + 1) as f64)
            .map_or(0.0, |beta| beta.inverse_cdf(0.025))
    };
    [lower(successes), 1.0 - lower(trials - successes)]
}

/// One checked measurement over the seeds.
#[derive(Serialize)]
pub(crate) struct Spread<'a> {
    #[serde(flatten)]
    pub check: &'a Check,
    /// These three and the deviation are NaN if any seed's value is.
    pub min: Number,
    pub median: Number,
    pub max: Number,
    /// The sample standard deviation. `None` for one seed.
    pub deviation: Option<Number>,
    #[serde(with = "seed")]
    pub worst_seed: u64,
    /// That of the worst seed.
    pub margin: Number,
    /// Every seed meets the check, the worst by less than one standard deviation. A value that
    /// never varies gives no sign that another seed would miss, however near the bound it lies.
    pub fragile: bool,
    /// For a column of examples: the slice, with the count and the interval of the worst seed.
    #[serde(flatten)]
    pub column: Option<OnColumn>,
    #[serde(skip)]
    all_met: bool,
    /// Several seeds all meet it with no margin, where they could have had one.
    #[serde(skip)]
    pub on_bound: bool,
}

impl<'a> Spread<'a> {
    /// From each seed's value. `None` if there is none.
    pub(crate) fn of(check: &'a Check, samples: &[(u64, f64)]) -> Option<Self> {
        let margins = samples.iter().map(|&(seed, value)| (seed, check.bound.margin(value)));
        let (worst_seed, margin) =
            margins.min_by(|a, b| nan_first(a.1).total_cmp(&nan_first(b.1)))?;
        let mut values: Vec<f64> = samples.iter().map(|&(_, value)| value).collect();
        if values.iter().any(|value| value.is_nan()) {
            values.fill(f64::NAN);
        }
        values.sort_by(f64::total_cmp);
        let count = values.len();
        let (min, max) = (values[0], values[count - 1]);
        let deviation = sample::deviation(&values);
        let all_met = values.iter().all(|&value| check.bound.admits(value));
        let is_constant = count > 1 && min == max;
        let on_bound =
            all_met && is_constant && margin == 0.0 && !matches!(check.bound, Bound::Equals(_));
        Some(Self {
            check,
            min: Number(min),
            median: Number(values[(count - 1) / 2].midpoint(values[count / 2])),
            max: Number(max),
            deviation: deviation.map(Number),
            worst_seed,
            margin: Number(margin),
            fragile: all_met
                && !is_constant
                && deviation.is_some_and(|deviation| margin < deviation),
            column: None,
            all_met,
            on_bound,
        })
    }

    /// One for each slice of the check, over the runs that have that slice. Under `confidence` the
    /// values are the limits that the bound is held to.
    pub(crate) fn by_slice(check: &'a Check, runs: &[&Record]) -> Vec<Self> {
        let (mut places, mut slices) = (HashMap::new(), Vec::<Vec<_>>::new());
        for run in runs {
            let readings = Vec::from_iter(run.readings(check).into_iter().map(Some));
            for reading in if readings.is_empty() { vec![None] } else { readings } {
                let slice =
                    reading.as_ref().and_then(|it| it.slice()).unwrap_or(&check.query.filter);
                let place = *places.entry(slice.to_string()).or_insert(slices.len());
                slices.resize_with(slices.len().max(place + 1), Vec::new);
                slices[place].push((run.seed, reading));
            }
        }
        let spread = |seeds: &Vec<(u64, Option<Reading>)>| {
            let held = |reading: &Option<Reading>| reading.map_or(f64::NAN, |it| it.held(check));
            let spread =
                Self::of(check, &Vec::from_iter(seeds.iter().map(|(seed, it)| (*seed, held(it)))))?;
            let (_, worst) = seeds.iter().find(|(seed, _)| *seed == spread.worst_seed)?;
            let column = worst.and_then(|reading| reading.result(check).column);
            // The check beside it has that key already.
            Some(Self { column: column.map(|it| OnColumn { confidence: None, ..it }), ..spread })
        };
        slices.iter().filter_map(spread).collect()
    }

    /// The measurement, with the slice or the slices that the values are of.
    pub(crate) fn subject(&self) -> String {
        let slice = self.column.as_ref().and_then(|column| column.slice.as_ref());
        slice.map_or_else(|| self.check.subject(), |slice| slice.qualify(&self.check.measurement))
    }

    /// Of the spreads of [`Self::by_slice`] for several checks, the one with the least margin of each.
    pub(crate) fn worst_slices(spreads: &[Self]) -> impl Iterator<Item = &Self> + Clone {
        let by_margin =
            |a: &&Self, b: &&Self| nan_first(a.margin.0).total_cmp(&nan_first(b.margin.0));
        let checks = spreads.chunk_by(|a, b| std::ptr::eq(a.check, b.check));
        checks.filter_map(move |slices| slices.iter().min_by(by_margin))
    }

    /// The margin in standard deviations, where the seeds differ.
    pub(crate) fn deviations(&self) -> Option<f64> {
        Some(self.margin.0 / self.deviation?.0).filter(|ratio| ratio.is_finite())
    }

    /// [`Self::deviations`] for a reader. A huge figure would only say that the spread is tiny.
    pub(crate) fn spell_deviations(&self, spell: impl Fn(f64) -> String) -> Option<String> {
        self.deviations().map(|ratio| match ratio.abs() > MOST_DEVIATIONS {
            true => format!("over {MOST_DEVIATIONS}"),
            false => spell(ratio),
        })
    }

    /// Such as `+0.05 (2.5 sd)`, given the margin's own spelling.
    pub(crate) fn with_deviations(&self, margin: String) -> String {
        match self.spell_deviations(|ratio| format!("{ratio:.1}")) {
            Some(deviations) => format!("{margin} ({deviations} sd)"),
            None => margin,
        }
    }

    /// How many deviations it is from failing. With no spread that is infinitely many either way.
    pub(crate) fn safety(&self) -> f64 {
        self.deviations().unwrap_or(if self.all_met { f64::INFINITY } else { f64::NEG_INFINITY })
    }

    /// Of the ordinary checks, a missed one before any other, and then the one that is least safe.
    /// A known miss would always come first, and hide them.
    pub(crate) fn thinnest(spreads: &[Self]) -> Option<&Self> {
        let rank = |spread: &Self| (spread.all_met, spread.safety(), nan_first(spread.margin.0));
        let ordinary = spreads.iter().filter(|spread| spread.check.is_ordinary());
        ordinary.reduce(|best, next| if rank(next) < rank(best) { next } else { best })
    }
}

fn nan_first(margin: f64) -> f64 {
    if margin.is_nan() { f64::NEG_INFINITY } else { margin }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(bound: Bound) -> Check {
        Check::new("score", bound)
    }

    #[test]
    fn each_bound_of_the_interval_leaves_its_binomial_tail() {
        use statrs::distribution::{Binomial, DiscreteCDF};
        for (met, cells) in
            [(1, 2), (9, 10), (3, 50), (90_000, 100_000), (1, 1_000_000), (500_000, 1_000_000)]
        {
            let [low, high] =
                exact_interval(met, cells).map(|p| Binomial::new(p, cells as u64).unwrap());
            let tails = [low.sf(met as u64 - 1), high.cdf(met as u64)];
            assert!(
                tails.iter().all(|tail| (tail - 0.025).abs() < 1e-4),
                "{met}/{cells}: {tails:?}"
            );
        }
    }

    #[test]
    fn unanimous_seeds_have_a_closed_form() {
        let bound = 0.025_f64.powf(0.1);
        let ([low, one], [zero, high]) = (exact_interval(10, 10), exact_interval(0, 10));
        assert_eq!((zero, one), (0.0, 1.0));
        assert!((low - bound).abs() < 1e-9 && (1.0 - high - bound).abs() < 1e-9);
    }

    #[test]
    fn thinness_is_measured_against_the_spread() {
        let check = check(Bound::AtLeast(1.0));
        let steady = Spread::of(&check, &[(1, 1.101), (2, 1.1), (3, 1.102)]).unwrap();
        let wild = Spread::of(&check, &[(1, 10.0), (2, 6.0), (3, 2.0)]).unwrap();
        assert_eq!((steady.fragile, wild.fragile, wild.deviations()), (false, true, Some(0.25)));
        assert_eq!(Spread::thinnest(&[steady, wild]).unwrap().worst_seed, 3);
    }

    #[test]
    fn a_seed_that_is_not_a_number_is_the_worst() {
        let check = check(Bound::Within(0.0, 1.0));
        let spread = Spread::of(&check, &[(1, -5.0), (2, f64::NAN), (3, 0.5)]).unwrap();
        assert!(spread.worst_seed == 2 && spread.median.0.is_nan() && !spread.fragile);
    }

    #[test]
    fn a_value_that_never_varies_is_safer_than_any_that_does() {
        let (floor, exact) = (check(Bound::AtLeast(3.0)), check(Bound::Equals(3.0)));
        let of =
            |check, values: [f64; 2]| Spread::of(check, &[(1, values[0]), (2, values[1])]).unwrap();
        let spreads = [
            of(&floor, [4.0, 4.0]),
            of(&floor, [3.1, 5.0]),
            of(&floor, [3.0, 3.0]),
            of(&floor, [2.0, 2.0]),
            // An exact value has no margin to lose.
            of(&exact, [3.0, 3.0]),
        ];
        assert_eq!(
            spreads.each_ref().map(|spread| spread.fragile),
            [false, true, false, false, false]
        );
        let [safe, _, on_bound, missed, exact] = spreads.each_ref().map(Spread::safety);
        assert_eq!(
            [safe, on_bound, missed, exact],
            [f64::INFINITY, f64::INFINITY, f64::NEG_INFINITY, f64::INFINITY]
        );
        assert_eq!(Spread::thinnest(&spreads[..3]).unwrap().max, Number(5.0));
        assert_eq!(spreads.each_ref().map(|it| it.on_bound), [false, false, true, false, false]);
    }

    #[test]
    fn a_tiny_spread_does_not_make_a_huge_figure() {
        let check = check(Bound::AtLeast(0.0));
        let shown = |other| {
            Spread::of(&check, &[(1, 0.3), (2, other)]).unwrap().with_deviations("m".into())
        };
        assert_eq!(
            [0.4, 0.300_000_1, 0.1 + 0.2].map(shown),
            ["m (4.2 sd)", "m (over 100 sd)", "m"]
        );
    }
}
