//! Scores for proofs to return. This file is part of every compiled proof's fingerprint.
//!
//! A prediction that is not finite makes its score not finite, so a diverged model meets no check.

use anyhow::{Result, ensure};
use proof_math::powi;

/// The arithmetic mean; NaN of nothing.
pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The population standard deviation; NaN of nothing.
pub fn standard_deviation(values: &[f64]) -> f64 {
    let centre = mean(values);
    mean(&Vec::from_iter(values.iter().map(|value| powi(value - centre, 2)))).sqrt()
}

/// The root mean squared difference between `predicted` and `truth`.
///
/// # Errors
/// If they are empty or differ in length.
pub fn rmse(predicted: &[f64], truth: &[f64]) -> Result<f64> {
    ensure_paired(predicted.len(), truth.len())?;
    let squares = predicted.iter().zip(truth).map(|(a, b)| powi(a - b, 2));
    Ok(mean(&Vec::from_iter(squares)).sqrt())
}

/// [`rmse`] as a share of the error of always answering `baseline`: 0 is perfect, 1 is no skill.
///
/// # Errors
/// If the lists are empty or differ in length.
pub fn nrmse(predicted: &[f64], truth: &[f64], baseline: f64) -> Result<f64> {
    Ok(rmse(predicted, truth)? / rmse(&vec![baseline; truth.len()], truth)?)
}

/// The share of `predicted` that equals `truth`.
///
/// # Errors
/// If they are empty or differ in length.
pub fn accuracy<T: PartialEq>(predicted: &[T], truth: &[T]) -> Result<f64> {
    ensure_paired(predicted.len(), truth.len())?;
    let right = predicted.iter().zip(truth).filter(|(a, b)| a == b).count();
    Ok(right as f64 / truth.len() as f64)
}

/// ROC AUC: the chance that a true row outscores a false one, with ties counting one half.
///
/// # Errors
/// If the lists differ in length, or `labels` lacks either class.
pub fn auc(scores: &[f64], labels: &[bool]) -> Result<f64> {
    ensure_paired(scores.len(), labels.len())?;
    let of_class = |class| {
        let rows = scores.iter().zip(labels).filter(|(_, label)| **label == class);
        Vec::from_iter(rows.map(|(score, _)| *score))
    };
    let (positives, mut negatives) = (of_class(true), of_class(false));
    ensure!(
        !positives.is_empty() && !negatives.is_empty(),
        "AUC needs both true and false labels, but all {} are {}",
        labels.len(),
        labels[0]
    );
    if !scores.iter().all(|score| score.is_finite()) {
        return Ok(f64::NAN);
    }
    negatives.sort_by(f64::total_cmp);
    let half_wins = positives.iter().map(|score| {
        negatives.partition_point(|other| other < score)
            + negatives.partition_point(|other| other <= score)
    });
    Ok(half_wins.sum::<usize>() as f64 / (2 * positives.len() * negatives.len()) as f64)
}

fn ensure_paired(predictions: usize, answers: usize) -> Result<()> {
    ensure!(
        predictions == answers && answers > 0,
        "cannot score {predictions} predictions against {answers} answers: give one for each, and at least one"
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Stream;

    #[test]
    fn auc_agrees_with_counting_every_pair() {
        let mut rng = Stream::new(1, "auc");
        for _ in 0..50 {
            let scores = Vec::from_iter((0..20).map(|_| rng.integer(0, 5) as f64));
            let labels = Vec::from_iter((0..20).map(|row| row % 3 == 0));
            let mut outcomes = Vec::new();
            for a in (0..20).filter(|&row| labels[row]) {
                for b in (0..20).filter(|&row| !labels[row]) {
                    outcomes.push(0.5 + (scores[a] - scores[b]).clamp(-0.5, 0.5));
                }
            }
            assert_eq!(auc(&scores, &labels).unwrap(), mean(&outcomes));
        }
    }

    #[test]
    fn a_diverged_model_is_not_scored_as_chance() {
        assert!(auc(&[f64::NAN, f64::NAN], &[true, false]).unwrap().is_nan());
        assert!(nrmse(&[f64::NAN], &[1.0], 0.0).unwrap().is_nan());
    }

    #[test]
    fn unscorable_input_is_an_error() {
        assert!(auc(&[0.1, 0.2], &[true, true]).is_err());
        assert!(rmse(&[1.0], &[1.0, 2.0]).is_err());
        assert!(accuracy::<bool>(&[], &[]).is_err());
    }

    #[test]
    fn worked_values() {
        assert_eq!(standard_deviation(&[1.0, 5.0]), 2.0);
        assert_eq!(nrmse(&[2.0, 4.0], &[1.0, 5.0], 3.0).unwrap(), 0.5);
        assert_eq!(accuracy(&["a", "b"], &["a", "c"]).unwrap(), 0.5);
    }
}
