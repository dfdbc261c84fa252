//! Scores that keep apart the true labels that a model could have given, and those it could not.

use anyhow::ensure;
use proof_runner::math::ln;

use crate::support::{Result, Row, Trained, metrics::mean, share_right};

pub struct Coverage {
    pub known: f64,
    pub unknown: f64,
    /// Over every row, so an unknown label counts as wrong.
    pub all_accuracy: f64,
    /// `None` with no such rows: an accuracy of nothing is not 0.
    pub known_accuracy: Option<f64>,
    pub known_nll: Option<f64>,
}

impl Coverage {
    /// Scores the answers for `target`, which `rows` ask for wherever `is_asked`.
    pub fn of(
        model: &mut Trained,
        rows: &[Row],
        target: &str,
        is_asked: impl Fn(&Row) -> bool,
    ) -> Result<Self> {
        let truth =
            Vec::from_iter(rows.iter().filter(|row| is_asked(row)).map(|row| row.text(target)));
        let answers = model.predict(rows, target)?;
        Self::new(answers.candidates(), answers.probabilities(), &answers.labels(), &truth)
    }

    fn new(
        candidates: &[String],
        probabilities: &[Vec<f64>],
        predicted: &[Option<&str>],
        truth: &[&str],
    ) -> Result<Self> {
        ensure!(predicted.len() == truth.len(), "the model answered other rows than were asked");
        let place = |row: usize| candidates.iter().position(|label| label == truth[row]);
        let (known, unknown): (Vec<_>, Vec<_>) =
            (0..truth.len()).partition(|&row| place(row).is_some());
        let (given, wanted): (Vec<_>, Vec<_>) =
            known.iter().map(|&row| (predicted[row], truth[row])).unzip();
        let losses = Vec::from_iter(
            known.iter().filter_map(|&row| Some(-ln(probabilities[row][place(row)?]))),
        );
        Ok(Self {
            known: known.len() as f64,
            unknown: unknown.len() as f64,
            all_accuracy: share_right(predicted, truth)?,
            known_accuracy: (!known.is_empty())
                .then(|| share_right(&given, &wanted))
                .transpose()?,
            known_nll: (!losses.is_empty()).then(|| mean(&losses)),
        })
    }

    /// The share of true labels that the model knows.
    pub fn share(&self) -> f64 {
        self.known / (self.known + self.unknown)
    }
}

/// The labels of a field, in the order of their indices.
pub fn vocabulary(model: &Trained, field: &str) -> Result<Vec<String>> {
    Ok(model.labels(field)?.into_iter().map(|(label, _)| label.to_owned()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn always_a(truth: &[&str]) -> Coverage {
        let rows = truth.len();
        let candidates = ["a", "b"].map(String::from);
        Coverage::new(&candidates, &vec![vec![0.75, 0.25]; rows], &vec![Some("a"); rows], truth)
            .unwrap()
    }

    #[test]
    fn an_unknown_label_counts_against_the_whole_and_not_against_the_known() {
        let scores = always_a(&["a", "b", "c", "c"]);
        assert_eq!((scores.share(), scores.all_accuracy), (0.5, 0.25));
        assert_eq!(scores.known_accuracy, Some(0.5));
        assert_eq!(scores.known_nll, Some(-(ln(0.75) + ln(0.25)) / 2.0));
    }

    #[test]
    fn the_accuracy_over_all_rows_is_the_coverage_times_the_known_accuracy() {
        for (right, wrong, unknown) in [(8, 0, 0), (3, 1, 4), (1, 2, 61), (0, 5, 2)] {
            let truth = [vec!["a"; right], vec!["b"; wrong], vec!["c"; unknown]].concat();
            let scores = always_a(&truth);
            let product = scores.share() * scores.known_accuracy.unwrap();
            assert!((scores.all_accuracy - product).abs() < 1e-12, "{truth:?}");
        }
    }

    #[test]
    fn with_no_known_label_the_scores_over_known_labels_are_undefined() {
        let scores = always_a(&["c"]);
        assert_eq!((scores.known_accuracy, scores.known_nll), (None, None));
        assert_eq!(scores.all_accuracy, 0.0);
    }
}
