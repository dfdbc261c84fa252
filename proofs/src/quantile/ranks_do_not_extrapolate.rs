//! Beyond its training range a Quantile input saturates, and a Quantile answer cannot leave the
//! range of the training targets.
//!
//! # Example
//!
//! | Row | Amount | Its percentile | True cost | Answer |
//! |---|---|---|---|---|
//! | familiar | 20 | 50th | 180 | near 180 |
//! | above | 45 | 100th | 280 | near the highest training cost |
//! | above | 58 | 100th | 332 | the same |
//!
//! # What it shows
//!
//! The model learns the line within its range, so the failure outside is not for want of training.
//! There every input has one percentile and so one answer, which lies at the nearer edge and can be
//! no better than the true cost clipped to the training range. With Number fields, in the
//! `no-ranks` ablation, the answers vary and leave the range.
//!
//! # How it departs from relflow's experiment
//!
//! The Quantile field is that of P067. As there, the distributions are checked by their ranks and not
//! by a count of values.
//!
//! # Limits
//!
//! The shifted rows lie wholly outside the range. A drift that only thins the overlap would do its
//! harm more quietly.
//!
//! # Remaining work
//!
//! How far past the range Number fields stay accurate.

use super::costs;
use crate::support::{
    Context, Measurements, Result, Row, Splits, Stream, column,
    controls::redealt,
    draws::rows_of,
    largest,
    metrics::{mean, rmse},
    row, smallest,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_rows(cx, costs::SIZES, |rng| order(rng, 0.0))?;
    let mut model = costs::trained(cx, &data)?;
    let state = model.snapshot()?;
    let seen = column(&data.train, "cost");
    let (low, high) = (smallest(seen.clone()), largest(seen));

    let mut measured = model.measurements();
    let permuted = redealt(&data.test, "amount", cx.stream("permuted"));
    measured.add("nrmse", model.answer(&data.test, "cost")?.nrmse()?);
    measured.add("permuted_nrmse", model.answer(&permuted, "cost")?.nrmse()?);

    for (side, shift, edge, end) in [("below", -30.0, low, 0.0), ("above", 30.0, high, 1.0)] {
        let rows = rows_of(cx.stream("test"), data.test.len(), |rng| order(rng, shift));
        let test = model.answer(&rows, "cost")?;
        let answers = || test.predicted.iter().copied();
        let clipped = Vec::from_iter(test.truth.iter().map(|cost| cost.clamp(low, high)));
        let floor = rmse(&clipped, &test.truth)?;
        let mut unsaturated = 0;
        for amount in column(&rows, "amount") {
            unsaturated += usize::from(model.percentile("amount", amount).ok() != Some(end));
        }

        let mut add = |what, value| measured.add(format!("{side}_{what}"), value);
        add("rmse", test.rmse()?);
        add("floor_rmse", floor);
        add("excess_rmse", test.rmse()? - floor);
        add("overshoot", largest(answers().flat_map(|answer| [low - answer, answer - high])));
        add("spread", largest(answers()) - smallest(answers()));
        add("edge_distance", (mean(&test.predicted) - edge).abs() / (high - low));
        add("unsaturated_inputs", unsaturated as f64);
    }
    measured.add("percentile_error", costs::percentile_error(&model, &data)?);
    measured.add("state_changes", model.changes_since(&state)?);
    Ok(measured)
}

fn order(rng: &mut Stream, shift: f64) -> Row {
    let amount = rng.uniform(10.0, 30.0) + shift;
    row! { amount, cost: 100.0 + 4.0 * amount + rng.uniform(-1.0, 1.0) }
}
