//! Numbered identities with true groups, and what a Cluster field made of them.

use std::{collections::BTreeSet, ops::RangeInclusive};

use crate::support::{
    Branch, Context, Field, Measurements, Result, Row, Splits, Trained, Training, ablated,
    adjusted_rand_index, draws::shuffled, largest, row, smallest,
};

/// A Cluster field, which the ablation holds to its fewest groups.
pub fn cluster(cx: &Context, name: &'static str, bounds: RangeInclusive<usize>) -> Result<Field> {
    let fewest = *bounds.start();
    Ok(Field::cluster(name, if ablated(cx, "regrouping")? { fewest..=fewest } else { bounds }))
}

/// Splits for a proof that reads the model's state and scores no rows.
pub fn for_training_alone(rows: Vec<Row>) -> Splits {
    Splits { train: rows.clone(), validation: rows, test: Vec::new() }
}

/// Fifty merchants with twenty rows each, and the one of five labels that each always has.
pub fn merchants(cx: &Context) -> (Splits, Vec<usize>) {
    let labels = Vec::from_iter((0..50).map(|merchant| merchant / 10));
    let rows = (0..1000).map(|row| row / 20).map(|merchant: usize| {
        row! { merchant_id: merchant.to_string(), label: format!("label-{}", labels[merchant]) }
    });
    (for_training_alone(shuffled(&mut cx.stream("train"), rows)), labels)
}

pub fn merchant_schema(name: &'static str, merchant_id: Field) -> Branch {
    Branch::root(name).with(merchant_id).with(Field::category("label").hidden())
}

pub fn merchant_training(epochs: usize) -> Training {
    Training::adamw(0.003).batch(64).steps(16 * epochs)
}

pub struct Grouping {
    /// The adjusted Rand index against the true groups.
    pub ari: f64,
    pub occupied: f64,
    pub unassigned: f64,
}

/// How `field` has grouped the identities, of which number i truly belongs to `truth[i]`.
pub fn grouping(model: &Trained, field: &str, truth: &[usize]) -> Result<Grouping> {
    let mut found = vec![None; truth.len()];
    for ((identity, _), group) in
        model.labels(field)?.into_iter().zip(model.clusters(field)?.groups)
    {
        found[identity.parse::<usize>()?] = group;
    }
    Ok(Grouping {
        ari: adjusted_rand_index(&found, truth)?,
        occupied: BTreeSet::from_iter(found.iter().flatten()).len() as f64,
        unassigned: found.iter().filter(|group| group.is_none()).count() as f64,
    })
}

/// How many groups a field used, and the perplexity of their sizes.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub count: f64,
    pub perplexity: f64,
}

/// `field`'s usage after each epoch, the latest first. A model that has not trained has one entry,
/// of no groups.
pub fn history(model: &Trained, field: &str) -> Result<Vec<Usage>> {
    let epochs = model.clusters(field)?.history.into_iter().rev();
    let epochs = Vec::from_iter(
        epochs.map(|usage| Usage { count: usage.count as f64, perplexity: usage.perplexity }),
    );
    Ok(if epochs.is_empty() { vec![Usage::default()] } else { epochs })
}

/// How near five `field`'s use of clusters stayed over the last five epochs.
pub fn settling(model: &Trained, field: &str, truth: &[usize]) -> Result<Measurements> {
    let history = history(model, field)?;
    let last = || history.iter().take(5);

    let mut measured = model.measurements();
    measured.add("least_count", smallest(last().map(|usage| usage.count)));
    measured.add("greatest_count", largest(last().map(|usage| usage.count)));
    measured.add("perplexity_error", largest(last().map(|usage| (usage.perplexity - 5.0).abs())));
    measured.add("ari", grouping(model, field, truth)?.ari);
    Ok(measured)
}
