//! Hash fields let a model tell whether two identifiers that it never saw are the same. Category
//! fields do not.
//!
//! # Example
//!
//! | Row | Left | Right | Equal |
//! |---|---|---|---|
//! | training | train-17 | train-17 | true |
//! | test | test-904 | test-904 | true |
//! | test | test-33 | test-5120 | false |
//!
//! # What it shows
//!
//! Two models get the same rows and budget. To the one with a vocabulary every test identifier is
//! the same unknown, so the difference between them is the encoding alone.
//!
//! # How it departs from relflow's experiment
//!
//! The model was tuned until this proof passed, so it is no independent test of that choice. Hash
//! tokens were centred, since their slow cosines are the same for every identifier and hide the
//! differences.
//!
//! # Limits
//!
//! Only exact equality is learned. Similar strings get unrelated hashes.
//!
//! # Remaining work
//!
//! Identifiers that recur, where a vocabulary has something to offer.

use crate::support::{
    Branch, Context, Field, Measurements, Result, Row, Splits, Stream, Training, controls::redealt,
    draws::balanced, row, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::draw(cx, [4096, 1024, 4096], pairs)?;
    let schema = |name, identifier: fn(&'static str) -> Field| {
        Branch::root(name)
            .layers(2)
            .with(identifier("left_id"))
            .with(identifier("right_id"))
            .with(Field::boolean("equal").hidden())
    };
    let training = Training::adamw(0.003).steps(640);
    let mut hashes = train(cx, &schema("hashes", Field::hash), 48, training, &data)?;
    let mut vocabulary = train(cx, &schema("vocabulary", Field::category), 48, training, &data)?;

    let intact = hashes.answer(&data.test, "equal")?.auc()?;
    let relabelled =
        hashes.answer(&redealt(&data.test, "equal", cx.stream("shuffled")), "equal")?.auc()?;

    let known = vocabulary.labels("left_id")?.len();
    let unknown_auc = vocabulary.answer(&data.test, "equal")?.auc()?;

    let mut measured = hashes.measurements();
    measured.add("hash_auc", intact);
    measured.add("shuffled_auc", relabelled);
    measured.add("category_oov_auc", unknown_auc);
    measured.add("labels_added", vocabulary.labels("left_id")?.len() as f64 - known as f64);
    measured.add("auc_gap", intact - relabelled);
    Ok(measured)
}

fn pairs(split: &str, rng: &mut Stream, count: usize) -> Result<Vec<Row>> {
    let numbers = 2 * count;
    Ok(Vec::from_iter(balanced(rng, count)?.into_iter().map(|equal| {
        let left = rng.integer(0, numbers - 1);
        let right = if equal { left } else { (left + rng.integer(1, numbers - 1)) % numbers };
        row! { left_id: format!("{split}-{left}"), right_id: format!("{split}-{right}"), equal }
    })))
}
