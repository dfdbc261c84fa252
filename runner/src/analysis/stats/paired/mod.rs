//! Changes between runs that share their seeds: Student's paired test, with Holm's correction
//! (Scandinavian Journal of Statistics, 1979).

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use super::{sample, student};

/// The chance of calling any change among measurements that have none.
const ALPHA: f64 = 0.05;

/// The differences of one measurement.
#[derive(Debug)]
pub(crate) struct Paired {
    /// NaN without a pair.
    pub mean: f64,
    /// Some pair differs by more than rounding.
    pub moved: bool,
    pairs: usize,
    /// Of the mean. `None` for fewer than two pairs.
    standard_error: Option<f64>,
}

/// The result of the test on one [`Paired`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tested {
    /// Half the width of the interval, which is the smallest mean that would have been significant.
    pub reach: f64,
    pub significant: bool,
}

impl Paired {
    /// From finite values before and after.
    pub(crate) fn of(pairs: &[(f64, f64)]) -> Self {
        let difference = |&(before, after): &(f64, f64)| match after - before {
            change if sample::is_rounding(change, before) => 0.0,
            change => change,
        };
        let differences = Vec::from_iter(pairs.iter().map(difference));
        let deviation = sample::deviation(&differences)
            .filter(|sd| sd.is_finite())
            .map(|sd| if sample::is_rounding(sd, pairs[0].0) { unseen_noise(pairs) } else { sd });
        Self {
            mean: sample::mean(&differences),
            moved: differences.iter().any(|&difference| difference != 0.0),
            pairs: pairs.len(),
            standard_error: deviation.map(|sd| sd / (pairs.len() as f64).sqrt()),
        }
    }

    /// Two-sided. `None` if there is nothing to test.
    fn p_value(&self) -> Option<f64> {
        let error = self.standard_error.filter(|_| self.moved)?;
        let tail = student::upper_tail(self.mean.abs() / error, (self.pairs - 1) as f64);
        (!tail.is_nan()).then_some(2.0 * tail)
    }
}

/// The deviation to assume where every pair moved alike. Counts and accuracies move in steps, so
/// if the seeds differ that can be chance, and it is the deviation of rounding to the smallest step.
fn unseen_noise(pairs: &[(f64, f64)]) -> f64 {
    let before = Vec::from_iter(pairs.iter().map(|pair| pair.0));
    if sample::deviation(&before) == Some(0.0) {
        return 0.0;
    }
    let mut values = Vec::from_iter(pairs.iter().flat_map(|&(before, after)| [before, after]));
    values.sort_by(f64::total_cmp);
    let steps = values.windows(2).map(|two| (two[1] - two[0], two[0]));
    let steps = steps.filter(|&(step, size)| !sample::is_rounding(step, size));
    steps.map(|(step, _)| step).reduce(f64::min).unwrap_or(0.0) / 12_f64.sqrt()
}

/// Tests those that moved and have two pairs. Each interval is at the level to which the procedure
/// held its test, so that it excludes zero just when the change is significant.
pub(crate) fn holm<'a>(family: impl IntoIterator<Item = &'a Paired>) -> Vec<Option<Tested>> {
    let family = Vec::from_iter(family);
    let with_p = |(index, paired): (usize, &&Paired)| Some((paired.p_value()?, index));
    let mut order = Vec::from_iter(family.iter().enumerate().filter_map(with_p));
    order.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut results, mut left) = (vec![None; family.len()], order.len());
    let mut critical_values = BTreeMap::new();
    for (p, index) in order {
        // Once one is not significant the level stays, and so no later one is.
        let (level, Paired { pairs, standard_error, .. }) = (ALPHA / left as f64, family[index]);
        let critical = critical_values
            .entry((left, *pairs))
            .or_insert_with(|| student::critical_value(level, (pairs - 1) as f64));
        let significant = p <= level;
        results[index] =
            standard_error.map(|error| Tested { reach: *critical * error, significant });
        left -= usize::from(significant);
    }
    results
}
