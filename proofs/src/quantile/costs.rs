//! A cost that follows an amount, both of them Quantile fields.

use crate::support::{
    Branch, Context, Field, Result, Splits, Trained, Training, ablated, column, largest, train,
};

pub const SIZES: [usize; 3] = [4096, 1024, 2048];

pub fn trained<'a>(cx: &Context, data: &'a Splits) -> Result<Trained<'a>> {
    let kind = if ablated(cx, "ranks")? { Field::number } else { Field::quantile };
    let schema = Branch::root("order").heads(2).with(kind("amount")).with(kind("cost").hidden());
    train(cx, &schema, 64, Training::adamw(0.002).steps(400), data)
}

/// How far either field's percentile of a training value is, at most, from that value's rank.
/// A field with no percentiles, as in the `no-ranks` ablation, is as far as can be.
pub fn percentile_error(model: &Trained, data: &Splits) -> Result<f64> {
    let mut errors = Vec::new();
    for field in ["amount", "cost"] {
        let mut values = column(&data.train, field);
        values.sort_by(f64::total_cmp);
        for (below, &value) in values.iter().enumerate() {
            let rank = below as f64 / (values.len() - 1) as f64;
            errors.push(model.percentile(field, value).map_or(1.0, |own| (own - rank).abs()));
        }
    }
    Ok(largest(errors))
}
