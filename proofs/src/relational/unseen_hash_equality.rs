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
//! Each test row is reported as an example: whether the answer is `correct` when the probability is
//! cut at one half, the probability `p_true` that the right answer got, and the kind of `pair`.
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

    for (index, (&p_equal, &truth)) in intact.predicted.iter().zip(&intact.truth).enumerate() {
        let equal = truth == 1.0;
        let p_true = if equal { p_equal } else { 1.0 - p_equal };
        let correct = p_equal.is_finite().then_some((p_equal >= 0.5) == equal);
        let pair = if equal { "equal" } else { "different" };
        let columns =
            [("correct", correct.into()), ("p_true", p_true.into()), ("pair", pair.into())];
        cx.example(format!("test-{index}"), columns)?;
    }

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
