//! Null and 0.0 are different inputs: a label that depends on nothing else is still learned.
//!
//! # Example
//!
//! | Row | Measurement | Target |
//! |---|---|---|
//! | test | null | true |
//! | test | 0 | false |
//! | prefilled | 0 | true, kept |
//!
//! # What it shows
//!
//! Filling the nulls with zeros takes the model to chance, and so does training on nulls that a
//! coin decides. Whether the value is there is the only signal, and it arrives. The
//! `null-as-value` ablation gives a null no state of its own, and then it does not.
//!
//! # How it departs from relflow's experiment
//!
//! One step of training already meets all of relflow's checks. A check that relflow lacks asks that
//! the right answer also gets a high probability.
//!
//! # Limits
//!
//! The field is never anything but null or zero.
//!
//! # Remaining work
//!
//! Missing values among numbers that matter too, and in other field types.

use crate::support::{
    Branch, Context, Field, Measurements, Result, Row, Splits, Stream, Training,
    controls::each_row, draws::balanced, row, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = |informative| {
        Splits::draw(cx, [1024, 512, 2048], |_, rng, count| records(rng, count, informative))
    };
    let (signal, independent) = (data(true)?, data(false)?);
    let schema = |name| {
        Branch::root(name)
            .heads(2)
            .with(Field::number("measurement"))
            .with(Field::boolean("target").hidden())
    };
    let training = Training::adamw(0.005).steps(64);
    let mut model = train(cx, &schema("signal"), 64, training, &signal)?;

    let state = model.answer(&signal.test, "target")?;
    let prefilled =
        model.answer(&each_row(&signal.test, |row| row.with("measurement", 0.0)), "target")?;
    let independent = train(cx, &schema("independent"), 64, training, &independent)?
        .answer(&independent.test, "target")?;

    let mut measured = model.measurements();
    for (name, answers) in
        [("state", &state), ("independent", &independent), ("prefilled", &prefilled)]
    {
        measured.add(format!("{name}_auc"), answers.auc()?);
        measured.add(format!("{name}_accuracy"), answers.accuracy()?);
    }
    measured.add("state_probability", state.probability_of_truth());
    measured.add("auc_gap", state.auc()? - independent.auc()?);
    Ok(measured)
}

fn records(rng: &mut Stream, count: usize, informative: bool) -> Result<Vec<Row>> {
    Ok(Vec::from_iter(balanced(rng, count)?.into_iter().map(|target| {
        let missing = if informative { target } else { rng.coin() };
        row! { measurement: (!missing).then_some(0.0), target }
    })))
}
