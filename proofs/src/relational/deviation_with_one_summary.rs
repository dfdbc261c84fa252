//! Centring each item within its group still works when the list is pooled into a single summary.
//!
//! # Example
//!
//! | Row | Items (abridged) | Deviations |
//! |---|---|---|
//! | test | A 2.5, A 1.5, B -1.2, B -0.8 | 0.5, -0.5, -0.2, 0.2 |
//! | corrupted | A 2.5, B 1.5, B -1.2, A -0.8 | the same, kept |
//!
//! # What it shows
//!
//! Pooling a list for its parent does not cost its own items their answers, and those answers
//! depend on the labels.
//!
//! # How it departs from relflow's experiment
//!
//! To keep the suite cheap, the model is 32 wide, where relflow's is 48.
//!
//! # Limits
//!
//! The decoder also reads the list's tokens from before pooling, so this does not show that the
//! summary holds the three means.
//!
//! # Remaining work
//!
//! Restrict the decoder to the summary, and see whether it does.

use super::deviations::{self, TARGET};
use crate::support::{Context, Field, Measurements, Result, Splits, Training, train};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_rows(cx, [2048, 512, 768], deviations::grouped)?;
    let schema =
        deviations::schema(deviations::items().pooled(1, 2).with(Field::category("group")));
    let mut model = train(cx, &schema, 32, Training::adam(0.001).steps(1200), &data)?;

    let intact = model.answer(&data.test, TARGET)?.nrmse()?;
    let relabelled = deviations::corrupted(&data.test);
    let corrupted = model.answer(&relabelled, TARGET)?.nrmse()?;

    let mut measured = model.measurements();
    measured.add("intact_nrmse", intact);
    measured.add("corrupted_nrmse", corrupted);
    measured.add("corruption_gap", corrupted - intact);
    measured.add("oracle_corruption_nrmse", deviations::oracle_nrmse(&relabelled)?);
    Ok(measured)
}
