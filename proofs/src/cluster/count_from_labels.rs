//! When identities carry five stable labels, the number of clusters in use settles near five.
//!
//! # Example
//!
//! | Merchant | Label |
//! |---|---|
//! | 3 | label-0 |
//! | 8 | label-0 |
//! | 41 | label-4 |
//! | masked | label-4 |
//!
//! # What it shows
//!
//! The field may use from 3 to 15 clusters for fifty merchants. Over the last five epochs its
//! count, and the perplexity of the clusters' use, stay near the number of labels. P019 is the
//! control: on the same rows, the count of a field that no loss reaches never moves.
//!
//! # How it departs from relflow's experiment
//!
//! As in P018, the count of groups stands for relflow's committed count, and that the last count is
//! at neither bound follows from the other checks.
//!
//! # Limits
//!
//! The groups are of one size and free of noise. A masked merchant leaves nothing in the row to
//! recover it from, so it is the label's loss that shapes the groups. Whether they are the right
//! ones is reported and not judged.
//!
//! # Remaining work
//!
//! Groups of unequal sizes, and merchants whose label varies.

use super::identities::{cluster, merchant_schema, merchant_training, merchants, settling};
use crate::support::{Context, Measurements, Result, train};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let (data, labels) = merchants(cx);
    let merchant_id = cluster(cx, "merchant_id", 3..=15)?.dropout(0.01).masked_at(0.5);
    let model = train(cx, &merchant_schema("sale", merchant_id), 32, merchant_training(30), &data)?;
    settling(&model, "merchant_id", &labels)
}
