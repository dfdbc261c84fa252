//! What is measured on both sides of an edit.

use proof_model::Snapshot;

use crate::support::{
    Answers, Result, Row, Splits, Trained, Training, column, controls::each_row, largest,
    largest_drift, metrics::mean,
};

pub fn training(steps: usize) -> Training {
    Training::adamw(0.003).steps(steps)
}

/// The answers to the test rows of `first`, whose training rows give the baseline in every phase.
pub fn examined(model: &mut Trained, first: &Splits, target: &str) -> Result<Answers> {
    Ok(Answers {
        predicted: model.predict(&first.test, target)?.numbers(),
        truth: column(&first.test, target),
        baseline: mean(&column(&first.train, target)),
    })
}

/// How far any answer to `rows` is from the one `before`, in standard deviations of the target.
pub fn drift(before: &Answers, model: &mut Trained, rows: &[Row], target: &str) -> Result<f64> {
    let after = model.predict(rows, target)?.numbers();
    Ok(largest_drift(&before.predicted, &after)? / before.spread())
}

/// How far any answer moves when the test rows give 1000 for every target.
pub fn poison_drift(model: &mut Trained, first: &Splits, targets: &[&'static str]) -> Result<f64> {
    let poisoned = each_row(&first.test, |row| {
        targets.iter().fold(row, |row, target| row.with(target, 1000.0))
    });
    let drifts = targets
        .iter()
        .map(|target| drift(&examined(model, first, target)?, model, &poisoned, target));
    Ok(largest(drifts.collect::<Result<Vec<_>>>()?))
}

/// The pieces of state that have changed or gone since `before`: those of `field`, and the others.
pub fn changes(before: &Snapshot, model: &mut Trained, field: &str) -> Result<[Vec<String>; 2]> {
    let owner = format!("{field}:");
    let changed = before.changed_in(&model.snapshot()?).into_iter();
    let (own, others) = changed.partition(|piece| piece.starts_with(&owner));
    Ok([own, others])
}

/// How many matrices of `field` a gradient has moved since `before`. Weight decay changes them all,
/// so only those in which some number has grown are counted.
pub fn moved_weights(before: &Snapshot, model: &mut Trained, field: &str) -> Result<f64> {
    let (owner, grown) = (format!("{field}:"), before.grown_in(&model.snapshot()?));
    Ok(grown.iter().filter(|piece| piece.starts_with(&owner)).count() as f64)
}
