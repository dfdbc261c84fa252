//! The model can centre within groups: it finds an item's peers by their label, and subtracts their
//! mean. Nothing is pooled.
//!
//! # Example
//!
//! | Row | Items (abridged) | Deviations |
//! |---|---|---|
//! | test | A 2.5, A 1.5, B -1.2, B -0.8 | 0.5, -0.5, -0.2, 0.2 |
//! | translated | A 0.5, A -0.5, B 0.3, B 0.7 | the same |
//! | corrupted | A 2.5, B 1.5, B -1.2, A -0.8 | the same, kept |
//!
//! # What it shows
//!
//! Moving a whole group leaves the answers right and moving the labels makes them wrong, so an item
//! is compared with its own peers. Answers follow their items when the list is reordered.
//!
//! # How it departs from relflow's experiment
//!
//! To keep the suite cheap, the model is 32 wide, where relflow's is 48.
//!
//! # Limits
//!
//! Every group has two items, so the task is to find one partner.
//!
//! # Remaining work
//!
//! Groups of three or more, and of unequal size.

use super::deviations::{self, TARGET};
use crate::support::{Context, Field, Measurements, Result, Splits, Training, train};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_rows(cx, [2048, 512, 768], deviations::grouped)?;
    let schema = deviations::schema(deviations::items().with(Field::category("group")));
    let mut model = train(cx, &schema, 32, Training::adam(0.001).steps(900), &data)?;

    let intact = model.answer(&data.test, TARGET)?.nrmse()?;
    let relabelled = deviations::corrupted(&data.test);
    let corrupted = model.answer(&relabelled, TARGET)?.nrmse()?;
    let translated = deviations::translated(&data.test, cx.stream("translated"));

    let mut measured = model.measurements();
    measured.add("intact_nrmse", intact);
    measured.add("corrupted_nrmse", corrupted);
    measured.add("corruption_gap", corrupted - intact);
    measured.add("oracle_corruption_nrmse", deviations::oracle_nrmse(&relabelled)?);
    measured.add("translated_nrmse", model.answer(&translated, TARGET)?.nrmse()?);
    measured.add(
        "permutation_drift",
        deviations::reordering_drift(&mut model, &data.test, cx.stream("permuted"))?,
    );
    Ok(measured)
}
