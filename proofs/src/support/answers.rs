//! Predictions beside the truth, and the scores that proofs take of them.

use super::{
    Result, Row, Value,
    metrics::{self, mean, rmse, standard_deviation},
};

/// Every value at a dotted path, in the order that a model answers them. A Boolean is 0 or 1.
pub fn column(rows: &[Row], path: &str) -> Vec<f64> {
    let Some((list, rest)) = path.split_once('.') else {
        let number = |row: &Row| {
            if let Value::Boolean(flag) = row[path] { f64::from(flag) } else { row.number(path) }
        };
        return rows.iter().map(number).collect();
    };
    rows.iter().flat_map(|row| column(row.list(list), rest)).collect()
}

/// Accuracy, or NaN if a prediction is missing because it was not finite. Counted as merely wrong,
/// it would let a broken model meet a control's upper bound.
pub fn share_right<T: Copy + PartialEq>(predicted: &[Option<T>], truth: &[T]) -> Result<f64> {
    let predicted: Option<Vec<T>> = predicted.iter().copied().collect();
    predicted.map_or(Ok(f64::NAN), |predicted| metrics::accuracy(&predicted, truth))
}

/// The greatest of `values`; NaN if any is, or if there are none.
pub fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    let greater = |most: f64, next: f64| if next > most || next.is_nan() { next } else { most };
    values.into_iter().reduce(greater).unwrap_or(f64::NAN)
}

/// The least of `values`; NaN if any is, or if there are none.
pub fn smallest(values: impl IntoIterator<Item = f64>) -> f64 {
    -largest(values.into_iter().map(|value| -value))
}

/// The largest absolute difference between two sets of answers.
pub fn largest_drift(own: &[f64], other: &[f64]) -> Result<f64> {
    anyhow::ensure!(own.len() == other.len(), "{} answers against {}", own.len(), other.len());
    Ok(largest(own.iter().zip(other).map(|(a, b)| (a - b).abs())))
}

pub struct Answers {
    pub predicted: Vec<f64>,
    pub truth: Vec<f64>,
    /// The answer of a model with no skill: usually the mean training target.
    pub baseline: f64,
}

impl Answers {
    pub fn rmse(&self) -> Result<f64> {
        rmse(&self.predicted, &self.truth)
    }

    /// The mean absolute error.
    pub fn mae(&self) -> f64 {
        mean(&Vec::from_iter(self.predicted.iter().zip(&self.truth).map(|(a, b)| (a - b).abs())))
    }

    /// Only the answers whose index is kept, against the same baseline.
    pub fn among(&self, keep: impl Fn(usize) -> bool) -> Self {
        let kept = |values: &[f64]| {
            (0..values.len()).filter(|&index| keep(index)).map(|index| values[index]).collect()
        };
        Self { predicted: kept(&self.predicted), truth: kept(&self.truth), ..*self }
    }

    pub fn baseline_rmse(&self) -> Result<f64> {
        rmse(&vec![self.baseline; self.truth.len()], &self.truth)
    }

    pub fn nrmse(&self) -> Result<f64> {
        metrics::nrmse(&self.predicted, &self.truth, self.baseline)
    }

    /// The standard deviation of the truth.
    pub fn spread(&self) -> f64 {
        standard_deviation(&self.truth)
    }

    /// How far `other`'s predictions are from `factor` times these, as a root mean square.
    pub fn distance(&self, factor: f64, other: &Self) -> Result<f64> {
        rmse(&Vec::from_iter(self.predicted.iter().map(|value| factor * value)), &other.predicted)
    }

    /// How far a control moved the predictions, in standard deviations of the truth.
    pub fn drift(&self, control: &Self) -> Result<f64> {
        Ok(self.distance(1.0, control)? / self.spread())
    }

    /// The widest range of predictions within any `bag` of consecutive rows.
    pub fn widest_range(&self, bag: usize) -> f64 {
        let gaps = self
            .predicted
            .chunks(bag)
            .flat_map(|bag| bag.iter().flat_map(|a| bag.iter().map(move |b| (a - b).abs())));
        largest(gaps)
    }

    pub fn auc(&self) -> Result<f64> {
        metrics::auc(&self.predicted, &self.labels())
    }

    /// The accuracy of cutting the probability at one half.
    pub fn accuracy(&self) -> Result<f64> {
        let cut = self
            .predicted
            .iter()
            .map(|probability| probability.is_finite().then_some(*probability >= 0.5));
        share_right(&Vec::from_iter(cut), &self.labels())
    }

    /// The mean probability that the right answer gets. Unlike a ranking, it is poor until the
    /// weights have moved far.
    pub fn probability_of_truth(&self) -> f64 {
        let rows = self.predicted.iter().zip(self.labels());
        mean(&Vec::from_iter(rows.map(|(&yes, label)| if label { yes } else { 1.0 - yes })))
    }

    /// Over the true rows, the mean probability that a control takes away.
    pub fn positive_drop(&self, control: &Self) -> f64 {
        let rows = self.predicted.iter().zip(&control.predicted).zip(self.labels());
        mean(&Vec::from_iter(
            rows.filter_map(|((intact, broken), label)| label.then_some(intact - broken)),
        ))
    }

    fn labels(&self) -> Vec<bool> {
        self.truth.iter().map(|&bit| bit == 1.0).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_nan_prediction_makes_the_accuracy_nan() {
        let accuracy = |last| {
            let answers =
                Answers { predicted: vec![0.9, last], truth: vec![1.0, 1.0], baseline: 0.0 };
            answers.accuracy().unwrap()
        };
        assert_eq!(accuracy(0.1), 0.5);
        assert!(accuracy(f64::NAN).is_nan());
    }

    #[test]
    fn extremes_keep_a_nan_wherever_it_is() {
        assert_eq!((largest([1.0, 3.0, 2.0]), smallest([2.0, 1.0, 3.0])), (3.0, 1.0));
        for values in [vec![f64::NAN, 1.0, 2.0], vec![1.0, -f64::NAN, 2.0], vec![]] {
            assert!(largest(values.clone()).is_nan() && smallest(values).is_nan());
        }
    }

    #[test]
    fn one_nan_prediction_makes_the_widest_range_nan() {
        let range = |predicted: &[f64]| {
            Answers { predicted: predicted.into(), truth: vec![], baseline: 0.0 }.widest_range(2)
        };
        assert_eq!(range(&[1.0, 1.5, 9.0, 7.0]), 2.0);
        assert!(range(&[-f64::NAN, 1.5, 9.0, 7.0]).is_nan());
    }
}
