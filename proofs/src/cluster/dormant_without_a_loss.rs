//! A Cluster field that no loss reaches does not adapt its number of clusters.
//!
//! # Example
//!
//! | Model | Merchant in the row | Merchant as training sees it | Label |
//! |---|---|---|---|
//! | dormant | 41 | unknown | label-4 |
//! | plain | 41 | 41 | label-4 |
//!
//! # What it shows
//!
//! The rows are those of P020 and hold five groups. With every merchant dropped in training, their
//! learned rows stay at zero, and regrouping keeps the count at its lower bound. The plain model is
//! the positive control. In the `no-dropout` ablation the loss reaches both fields, and both divide.
//!
//! # How it departs from relflow's experiment
//!
//! relflow claims this of any Cluster that is a plain input, because there only the field's own
//! loss moves its state. Here every loss does, so **a plain input adapts**, and relflow's claim is
//! not made. The check is on the equivalent, a field with a dropout of 1, whose merchants must
//! stay in one group while the plain input's are divided. Five epochs are not always enough for the
//! plain input's count to reach five, so that is reported and not judged. The field has no
//! adherence, so that check is left out.
//!
//! # Limits
//!
//! This is about the mechanism, and no answer is scored. A field that a loss does reach may still
//! find groups in noise, as the control of P078 can show.
//!
//! # Remaining work
//!
//! A field that is seen, but has no bearing on the target.

use super::identities::{
    cluster, grouping, history, merchant_schema, merchant_training, merchants,
};
use crate::support::{Context, Measurements, Result, ablated, largest, smallest, train};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let (data, labels) = merchants(cx);
    let mut measured = Measurements::new();
    let dormant = if ablated(cx, "dropout")? { 0.0 } else { 1.0 };
    for (name, dropout) in [("dormant", dormant), ("plain", 0.01)] {
        let schema = merchant_schema(name, cluster(cx, "merchant_id", 3..=15)?.dropout(dropout));
        let model = train(cx, &schema, 32, merchant_training(5), &data)?;
        let history = history(&model, "merchant_id")?;
        let counts = || history.iter().map(|usage| usage.count);
        measured.add(format!("{name}_last_count"), history[0].count);
        measured.add(format!("{name}_count_range"), largest(counts()) - smallest(counts()));
        let occupied = grouping(&model, "merchant_id", &labels)?.occupied;
        measured.add(format!("{name}_occupied"), occupied);
    }
    Ok(measured)
}
