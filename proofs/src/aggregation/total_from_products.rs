//! Addition alone is learnable: handed six ready-made products, the model returns their total.
//!
//! # Example
//!
//! | Row | Contributions (abridged) | Sum |
//! |---|---|---|
//! | test | 0.6, -0.2 | 0.4 |
//! | test | -1.1, 0.3 | -0.8 |
//!
//! # What it shows
//!
//! This is the control for P014. If that fails while this holds, the fault lies in pairing or
//! multiplying, not in adding.
//!
//! # Limits
//!
//! At one fixed length, six times the average would pass too. There is no intervention.
//!
//! # Remaining work
//!
//! Vary the length, as P001 does.

use super::{
    lists::{attended, predicting, training},
    weighted,
};
use crate::support::{Context, Measurements, Result, Splits, draws::items_of, row, train};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_rows(cx, [768, 192, 384], |rng| {
        let products = Vec::from_iter(
            weighted::draw(rng, 6, |rng| rng.uniform(0.15, 1.5)).iter().map(weighted::product),
        );
        let weighted_sum: f64 = products.iter().sum();
        row! { items: items_of("contribution", &products), weighted_sum }
    })?;
    let schema = predicting("weighted_sum", attended(6, &["contribution"]));
    let mut model = train(cx, &schema, 32, training(500), &data)?;

    let mut measured = model.measurements();
    measured.add("test_nrmse", model.answer(&data.test, "weighted_sum")?.nrmse()?);
    Ok(measured)
}
