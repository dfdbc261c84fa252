//! Two requests combine. The row names a group and a statistic, and a single model serves every
//! combination.
//!
//! # Example
//!
//! | Items of group b | Asked | Answer |
//! |---|---|---|
//! | 0.1, 0.5, -1.0, 1.2 | sum of b | 0.8 |
//! | the same | min of b | -1.0 |
//!
//! # What it shows
//!
//! Each pairing is scored apart, against its own baseline, so the easy ones cannot carry a hard
//! one.
//!
//! # How it departs from relflow's experiment
//!
//! - To keep the suite cheap, the model is 32 wide and takes 600 steps. relflow's is 64 wide and
//!   takes 1200.
//! - The order of the batches follows the run's seed. relflow fixes it.
//!
//! # Limits
//!
//! There is no intervention. A group's offset moves all four of its statistics together and
//! accounts for much of their variance.
//!
//! # Remaining work
//!
//! Add the label shuffle of P026, and hold one pairing out of training.

use super::requests::{GROUPS, OPERATIONS, grouped_bag, grouped_schema, with_extremes};
use crate::support::{
    Branch, Context, Measurements, Result, Row, Splits, Training, metrics::mean, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_bags(cx, [512, 64, 128], |rng| {
        grouped_bag(rng, &OPERATIONS, |rng| {
            let offset = rng.uniform(-1.5, 1.5);
            with_extremes(rng, 2).iter().map(|value| value + offset).collect()
        })
    })?;
    let schema = grouped_schema(
        Branch::root("request").layers(2).pooled(12, 2),
        Branch::list("items", 12).layers(2).unreduced(),
    );
    let mut model = train(cx, &schema, 32, Training::adam(0.001).steps(600), &data)?;

    let test = model.answer(&data.test, "answer")?;

    let mut measured = model.measurements();
    let mut errors = Vec::new();
    for operation in OPERATIONS {
        for group in GROUPS {
            let asked = |_, row: &Row| {
                row.text("operation") == operation && row.text("selected_group") == group
            };
            let error = model.nrmse_within(&test, asked)?;
            measured.add(format!("intact_{operation}_{group}_nrmse"), error);
            errors.push(error);
        }
    }
    measured.add("mean_nrmse", mean(&errors));
    Ok(measured)
}
