//! One forward and one backward pass through a schema with every field type, reduction and loss,
//! nesting and padding.

use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Outcome;
use crate::{
    Branch, DatePart, Design, Device, Field, Row,
    encode::{Answers, Codec, Encoder},
    error::Result,
    model::score,
    network::{Batch, Network},
    row,
};

/// The same rows and weights on every device.
pub(super) fn trial(device: &Device, width: usize, count: usize) -> Result<Outcome> {
    let mut rng = ChaCha8Rng::seed_from_u64(count as u64);
    let rows = Vec::from_iter((0..count).map(|_| sample_row(&mut rng)));
    let mut encoder =
        Encoder::fit(&sample_schema(), Design::new(width), &rows, &mut BTreeMap::new())?;
    let shop = encoder.find("shop")?;
    if let Codec::Labels(known) = &mut encoder.codecs[shop] {
        known.groups = (0..known.len()).map(|label| label % 2).collect();
    }
    let (network, made) = Network::new(&encoder, &mut BTreeMap::new(), &mut rng);
    let mut weights = made.matrices;
    // Weights that start at 0 or 1 would hide mistakes in what they multiply.
    for weight in weights.iter_mut().flat_map(|matrix| &mut matrix.values) {
        *weight += rng.random_range(-0.1..0.1);
    }
    let mut stored = Vec::new();
    let columns = encoder.encode(&rows, Answers::Required, &mut stored)?;
    let batch = Batch {
        codecs: &encoder.codecs,
        columns: &columns,
        rows: &Vec::from_iter(0..count),
        step_seed: Some(1),
        mask_seed: Some(1),
    };

    let mut engine = device.engine(&weights)?;
    engine.store(stored);
    let mut values = Vec::new();
    for output in score(&network, &mut *engine, batch, true) {
        let head = engine.read(output.tokens.var)?;
        let rows = output.tokens.slots.rows.iter().flatten();
        let answers = rows
            .flat_map(|&row| &head[row as usize * output.head.columns..][..output.head.columns]);
        values.push(answers.copied().collect());
    }
    let gradients = engine.gradients()?;
    values.push(engine.take_log()?.losses);
    Ok(Outcome { values, gradients })
}

fn sample_schema() -> Branch {
    let lines = Branch::list("lines", 3)
        .pooled(2, 1)
        .with(Field::boolean("asked"))
        .with(Field::number("price").masked_where("asked"));
    let orders = Branch::list("orders", 2)
        .unreduced()
        .skipped_where("cancelled")
        .with(Field::hash("id"))
        .with(lines)
        .with(Field::category("status").hidden());
    let notes = Branch::list("notes", 2).layers(0).averaged().with(Field::set("tags").dropout(0.3));
    // `taste` reads the summary alone, and attention over one token has no slope in its keys.
    Branch::root("customer")
        .heads(2)
        .pooled(2, 1)
        .matching_lists()
        .with(Field::date("joined", &[DatePart::DayOfYear, DatePart::HourOfDay]))
        .with(Field::category("region"))
        .with(Field::cluster("shop", 2..=3))
        .with(Field::vector("taste", 3).masked_at(0.5))
        .with(Field::set("wishes").hidden())
        .with(orders)
        .with(notes)
        .with(Field::boolean("stays").hidden())
        .with(Field::number("spend").hidden().absolute_error())
}

fn sample_row(rng: &mut ChaCha8Rng) -> Row {
    fn some<T>(
        rng: &mut ChaCha8Rng,
        most: usize,
        mut item: impl FnMut(&mut ChaCha8Rng) -> T,
    ) -> Vec<T> {
        (0..rng.random_range(0..=most)).map(|_| item(rng)).collect()
    }
    let label = |rng: &mut ChaCha8Rng| rng.random_range('a'..='c').to_string();
    let line = |rng: &mut ChaCha8Rng| {
        let asked = rng.random_bool(0.5);
        row! { asked, price: (asked || rng.random_bool(0.7)).then_some(rng.random::<f64>()) }
    };
    let order = |rng: &mut ChaCha8Rng| {
        let id = rng.random_bool(0.8).then_some(label(rng));
        row! { id, lines: some(rng, 3, line), status: label(rng), cancelled: rng.random_bool(0.2) }
    };
    let joined = chrono::DateTime::from_timestamp(rng.random_range(0..1 << 30), 0);
    row! {
        joined: joined.map(|time| time.naive_utc()),
        region: rng.random_bool(0.8).then_some(label(rng)),
        shop: label(rng),
        taste: Vec::from(rng.random::<[f64; 3]>()),
        wishes: some(rng, 3, label),
        orders: some(rng, 2, order),
        notes: some(rng, 2, |rng| row! { tags: some(rng, 3, label) }),
        stays: rng.random_bool(0.5),
        spend: rng.random::<f64>(),
    }
}
