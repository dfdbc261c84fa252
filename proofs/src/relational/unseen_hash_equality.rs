//! The model can tell whether two identifiers are equal, although neither occurred in training.
//!
//! # Example
//!
//! | Row | Left | Right | Equal |
//! |---|---|---|---|
//! | test | test-7-left | test-7-left | true |
//! | test | test-8-left | test-8-right | false |
//! | broken | test-7-left | test-7-right | true, kept |
//!
//! # What it shows
//!
//! No identifier occurs twice outside its own row, and the hashes are salted anew for every batch,
//! so there is nothing to memorise. Giving each equal row a fresh right identifier takes the model
//! to chance: equality was all that it used. This is the control for P028.
//!
//! # Limits
//!
//! Only the ranking of rows is checked, so the probabilities may be badly calibrated. Each side is
//! one identifier; P028 and P101 try lists of them.
//!
//! # Remaining work
//!
//! Measure how often two different identifiers are taken for equal, over millions of pairs.

use crate::support::{
    Branch, Context, Field, Measurements, Result, Row, Splits, Stream, Training, draws::balanced,
    row, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::draw(cx, [3072, 768, 1024], pairs)?;
    let schema = Branch::root("pair")
        .layers(2)
        .with(Field::hash("left_id"))
        .with(Field::hash("right_id"))
        .with(Field::boolean("equal").hidden());
    let mut model = train(cx, &schema, 48, Training::adamw(0.003).steps(600), &data)?;

    let broken = data
        .test
        .iter()
        .enumerate()
        .map(|(index, row)| row.clone().with("right_id", identifier("test", index, "right")));
    let intact = model.answer(&data.test, "equal")?;
    let broken = model.answer(&Vec::from_iter(broken), "equal")?;

    let mut measured = model.measurements();
    measured.add("intact_auc", intact.auc()?);
    measured.add("broken_auc", broken.auc()?);
    measured.add("positive_probability_drop", intact.positive_drop(&broken));
    Ok(measured)
}

fn identifier(split: &str, row: usize, side: &str) -> String {
    format!("{split}-{row}-{side}")
}

fn pairs(split: &str, rng: &mut Stream, count: usize) -> Result<Vec<Row>> {
    let pair = |(index, equal)| {
        let left_id = identifier(split, index, "left");
        let right_id = identifier(split, index, if equal { "left" } else { "right" });
        row! { left_id, right_id, equal }
    };
    Ok(balanced(rng, count)?.into_iter().enumerate().map(pair).collect())
}
