//! A model that sees and predicts only percentiles still answers accurately in the original units.
//!
//! # Example
//!
//! | Amount | Its percentile | Cost, before noise |
//! |---|---|---|
//! | 17 | 10th | 251 |
//! | 174 | 50th | 722 |
//! | 694 | 90th | 2282 |
//!
//! # What it shows
//!
//! The amounts are skewed, so a small error in a high percentile is a large one in cost, and it is
//! cost that is scored. Dealing the amounts out to other rows leaves no skill. Changing the hidden
//! cost changes no answer, so it does not leak through the distribution that ranks it.
//!
//! # How it departs from relflow's experiment
//!
//! relflow checks how many values its running estimate of each distribution has counted. Here a
//! distribution is fitted once, so the check is that it ranks the training values rightly. The
//! saved copy must answer with the same bits.
//!
//! A Quantile here is a Number over percentiles, with a linear head whose answer is clamped.
//! relflow's has 17 features and a sigmoid head.
//!
//! # Limits
//!
//! Cost rises with the amount, so the two percentiles are nearly equal and the network has little
//! to learn. Most of what is tested is the way into ranks and back.
//!
//! # Remaining work
//!
//! Many tied values, and a cost that does not rise throughout.

use proof_runner::math::exp_m1;

use super::costs;
use crate::support::{
    Context, Measurements, Result, Splits,
    controls::{each_row, redealt},
    largest_drift, row,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_rows(cx, costs::SIZES, |rng| {
        let amount = 50.0 * exp_m1(rng.uniform(0.0, 3.0));
        row! { amount, cost: 200.0 + 3.0 * amount + 10.0 * rng.normal() }
    })?;
    let mut model = costs::trained(cx, &data)?;
    let state = model.snapshot()?;

    let test = model.answer(&data.test, "cost")?;
    let permuted = model.answer(&redealt(&data.test, "amount", cx.stream("permuted")), "cost")?;
    let probe = &data.test[..128];
    let tampered = each_row(probe, |row| {
        let cost = row.number("cost") + 1e6;
        row.with("cost", cost)
    });
    let (honest, tampered) = (model.answer(probe, "cost")?, model.answer(&tampered, "cost")?);

    let mut measured = model.measurements();
    measured.add("rmse", test.rmse()?);
    measured.add("nrmse", test.nrmse()?);
    measured.add("permuted_nrmse", permuted.nrmse()?);
    measured.add("permuted_ratio", permuted.nrmse()? / test.nrmse()?);
    measured.add("tampering_drift", largest_drift(&honest.predicted, &tampered.predicted)?);
    measured.add("percentile_error", costs::percentile_error(&model, &data)?);
    measured.add("state_changes", model.changes_since(&state)?);
    measured.add("round_trip_faults", model.round_trip_faults(cx, probe, "cost")?);
    Ok(measured)
}
