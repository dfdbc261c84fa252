//! The model can centre a list of six numbers, working out for itself the mean to subtract from
//! each.
//!
//! # Example
//!
//! | Row | Values (abridged) | Deviations |
//! |---|---|---|
//! | test | 2.6, 1.1, 2.3 | 0.6, -0.9, 0.3 |
//! | translated | 0.6, -0.9, 0.3 | the same |
//!
//! # What it shows
//!
//! The centre varies far more than the deviations do, so no item can be answered from its own
//! value. Moving the whole list leaves the answers right, and they follow their items when it is
//! reordered.
//!
//! # How it departs from relflow's experiment
//!
//! To keep the suite cheap, the model is 32 wide and takes 400 steps. relflow's is 48 wide and
//! takes 900.
//!
//! # Limits
//!
//! Every list has six items.
//!
//! # Remaining work
//!
//! Lists of varying length, and deviations in units of the list's own spread.

use super::deviations::{self, TARGET};
use crate::support::{Context, Measurements, Result, Splits, Training, train};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_rows(cx, [1536, 384, 768], |rng| deviations::ungrouped(rng, false))?;
    let schema = deviations::schema(deviations::items().pooled(1, 2));
    let mut model = train(cx, &schema, 32, Training::adam(0.001).steps(400), &data)?;

    let translated = deviations::translated(&data.test, cx.stream("translated"));

    let mut measured = model.measurements();
    measured.add("intact_nrmse", model.answer(&data.test, TARGET)?.nrmse()?);
    measured.add("translated_nrmse", model.answer(&translated, TARGET)?.nrmse()?);
    measured.add(
        "permutation_drift",
        deviations::reordering_drift(&mut model, &data.test, cx.stream("permuted"))?,
    );
    Ok(measured)
}
