//! Declaring a class gives it an output but no meaning. Examples then teach it, and the classes
//! that are rehearsed beside it are kept.
//!
//! # Example
//!
//! | x | Label | First phase | Second phase |
//! |---|---|---|---|
//! | -2.9 | a | shown | shown |
//! | 1.1 | c | shown | shown |
//! | 3.0 | d | withheld | shown |
//!
//! # What it shows
//!
//! The withheld class is a candidate from the start, though training has never counted it. The
//! second phase teaches it with no change to the model's shape. A model that had all four classes
//! from the start shows that the task fits in one phase's budget.
//!
//! # How it departs from relflow's experiment
//!
//! The scale of `x` stays as the first phase's rows set it, so the new class lies well outside it;
//! relflow's keeps moving. The saved copy must answer with the same bits.
//!
//! `x` is `interpolated`, which was chosen on this proof. It gives the field relflow's state row in
//! place of this model's larger one. Beside the larger row the value is a small part of its token, and
//! the loss often spikes as the rate reaches its peak. On one seed the second phase never recovered.
//! Adam's second decay is 0.95, as in relflow's experiment. The suite's usual 0.999 was tried first.
//!
//! # Limits
//!
//! The classes are far apart on one input. The second phase rehearses the old ones, so this says
//! nothing about forgetting.
//!
//! The second phase still spikes on some seeds. Its loss rose by more than 1 on 6 of 30 trial seeds,
//! and on all 30 it stayed under 0.1 from about step 90 of 300.
//!
//! # Remaining work
//!
//! A second phase with the new class alone.

use super::labels::departs_from;
use crate::support::{
    Branch, Context, Field, Measurements, Result, Row, Splits, Stream, Trained, Training, ablated,
    draws::evenly, largest, metrics::mean, row, smallest, train, untrained,
};

const CLASSES: [&str; 4] = ["a", "b", "c", "d"];
const CENTRES: [f64; 4] = [-3.0, -1.0, 1.0, 3.0];
const WITHHELD: usize = 3;
const SIZES: [usize; 3] = [4096, 512, 2048];

pub fn prove(cx: &Context) -> Result<Measurements> {
    let first = Splits::draw(cx, SIZES, |_, rng, count| Ok(points(rng, count, &[0, 1, 2])))?;
    let all = |_: &str, rng: &mut Stream, count| Ok(points(rng, count, &[0, 1, 2, WITHHELD]));
    let (second, complete) =
        (Splits::named(cx, "second", SIZES, all)?, Splits::draw(cx, SIZES, all)?);
    let withheld = points(&mut cx.stream("withheld"), 2048, &[WITHHELD]);
    let label = if ablated(cx, "declared-labels")? {
        Field::category("label")
    } else {
        Field::enumeration("label", &CLASSES)
    };
    let x = Field::number("x").interpolated();
    let schema = |name| Branch::root(name).heads(2).with(x.clone()).with(label.clone().hidden());
    let training = Training::adamw(0.002).square_decay(0.95).batch(64).steps(300);

    let mut model = untrained(cx, &schema("point"), 64, &first)?;
    let (mut measured, size) = (model.measurements(), model.parameters());
    let (mut sum_errors, mut missing, mut reshaped, mut changes) = (Vec::new(), 0, false, 0.0);
    let mut score = |model: &mut Trained, phase| -> Result<()> {
        let state = model.snapshot()?;
        for (test, rows) in [("seen", &first.test), ("withheld", &withheld)] {
            let answers = model.predict(rows, "label")?;
            let place = |class: &str| answers.candidates().iter().position(|other| other == class);
            let (odds, new) = (answers.probabilities(), place(CLASSES[WITHHELD]));
            let of_new = Vec::from_iter(odds.iter().map(|row| new.map_or(0.0, |new| row[new])));
            sum_errors.extend(odds.iter().map(|row| (row.iter().sum::<f64>() - 1.0).abs()));
            missing += CLASSES.iter().filter(|class| place(class).is_none()).count();
            measured.add(format!("{phase}_{test}_accuracy"), model.accuracy(rows, "label")?);
            measured.add(format!("{phase}_{test}_new_class_probability"), mean(&of_new));
        }
        reshaped |= model.parameters() != size || departs_from(model, "label", &CLASSES)?;
        changes += model.changes_since(&state)?;
        Ok(())
    };

    score(&mut model, "untrained")?;
    model.train_on(cx, "three classes", training, &first)?;
    score(&mut model, "initial")?;
    let before = counts(&model)?;
    model.train_on(cx, "four classes", training, &second)?;
    score(&mut model, "final")?;
    let after = counts(&model)?;
    score(&mut train(cx, &schema("control"), 64, training, &complete)?, "control")?;

    measured.add("initial_withheld_count", before[WITHHELD]);
    measured
        .add("least_count_gain", smallest(after.iter().zip(before).map(|(new, old)| new - old)));
    measured.add("missing_candidates", missing as f64);
    measured.add("probability_sum_error", largest(sum_errors));
    measured.add("reshaped", f64::from(reshaped));
    measured.add("state_changes", changes);
    measured.add("round_trip_faults", model.round_trip_faults(cx, &second.test, "label")?);
    Ok(measured)
}

fn points(rng: &mut Stream, count: usize, classes: &[usize]) -> Vec<Row> {
    Vec::from_iter(evenly(rng, count, classes.len()).into_iter().map(|index| {
        let class = classes[index];
        row! { x: CENTRES[class] + rng.uniform(-0.15, 0.15), label: CLASSES[class] }
    }))
}

/// How often training has consumed each class.
fn counts(model: &Trained) -> Result<[f64; 4]> {
    let labels = model.labels("label")?;
    Ok(CLASSES.map(|class| {
        labels.iter().find(|(label, _)| *label == class).map_or(0.0, |&(_, count)| count as f64)
    }))
}
