//! With the same model and budget, a label is predicted almost perfectly when one input gives it
//! away, and no better than chance when none does.
//!
//! # Example
//!
//! | Model | x | Segment | Tags | Leak | Target |
//! |---|---|---|---|---|---|
//! | signal | 0.3 | north | red, oak | true | true |
//! | signal | -1.2 | east | none | false | false |
//! | noise | 0.3 | north | red, oak | a coin | true |
//!
//! # What it shows
//!
//! The harness is sound at both ends: training can find a signal among three distractors, and a
//! hidden target does not reach the model by some other way. Under the planted fault
//! `visible-targets` it does, and the noise leaves chance.
//!
//! # How it departs from relflow's experiment
//!
//! One step of training already ranks the signal's rows rightly, and so meets all of relflow's
//! checks. A check that relflow lacks asks that the right answer also gets a high probability.
//!
//! # Limits
//!
//! The signal is as easy as one can be. A subtler leak, of a few points of AUC, would fit inside
//! the band.
//!
//! # Remaining work
//!
//! A noisy leak, scored against the best AUC that it allows.

use crate::support::{
    Branch, Context, Field, Measurements, Result, Row, Splits, Stream, Training,
    draws::{balanced, shuffled},
    row, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let schema = |name| {
        Branch::root(name)
            .heads(2)
            .with(Field::number("x"))
            .with(Field::category("segment"))
            .with(Field::set("tags"))
            .with(Field::boolean("leak"))
            .with(Field::boolean("target").hidden())
    };
    let training = Training::adamw(0.005).steps(96);
    let data =
        |leaks| Splits::draw(cx, [1024, 512, 2048], |_, rng, count| records(rng, count, leaks));
    let (signal, noise) = (data(true)?, data(false)?);

    let mut model = train(cx, &schema("signal"), 64, training, &signal)?;
    let answers = model.answer(&signal.test, "target")?;
    let signal_auc = answers.auc()?;
    let noise_auc =
        train(cx, &schema("noise"), 64, training, &noise)?.answer(&noise.test, "target")?.auc()?;

    let mut measured = model.measurements();
    measured.add("signal_auc", signal_auc);
    measured.add("signal_probability", answers.probability_of_truth());
    measured.add("noise_auc", noise_auc);
    measured.add("auc_gap", signal_auc - noise_auc);
    Ok(measured)
}

/// The coin is tossed either way, so that both kinds of data share every other draw.
fn records(rng: &mut Stream, count: usize, leaks: bool) -> Result<Vec<Row>> {
    Ok(Vec::from_iter(balanced(rng, count)?.into_iter().map(|target| {
        let mut tags =
            shuffled(rng, ["red", "blue", "oak", "elm", "tin", "zinc"].map(String::from));
        tags.truncate(rng.integer(0, 3));
        let (segment, coin) = (["north", "east", "south", "west"][rng.integer(0, 3)], rng.coin());
        row! { x: rng.normal(), segment, tags, leak: if leaks { target } else { coin }, target }
    })))
}
