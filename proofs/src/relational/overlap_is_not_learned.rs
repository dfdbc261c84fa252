//! At this size and budget, the default model does not learn whether two lists of unseen
//! identifiers have a member in common.
//!
//! # Example
//!
//! | Row | Left | Right | Overlap |
//! |---|---|---|---|
//! | test | p, q, r | s, q | true |
//! | renamed | z, x, y | y, w | true |
//! | broken | p, q, r | s, t | true, kept |
//!
//! # What it shows
//!
//! This documents a limitation. P029 shows that two such identifiers can be compared, so what fails
//! is finding the one pair among up to 25. P101 learns the same rows with an opt-in feature.
//!
//! A model that was never trained is at chance too, so there is a positive control. Once it has been
//! scored, the same model trains for 100 more steps on the same lists, with a label that says
//! whether the left one is the longer. It must learn that, so the trainer works, and the model reads
//! both lists.
//!
//! # How it departs from relflow's experiment
//!
//! relflow has no positive control within this proof. It comes after every other measurement, and
//! moves none of them.
//!
//! # Limits
//!
//! A pass means that the model stays near chance, not exactly at it: on most seeds the intact AUC is
//! a few points above 0.5. The cue is the shared identifier itself, and no leak in the data. It
//! survives renaming, and goes when the twin is replaced and all else kept. It is also not a mere
//! sense that some identifier occurs twice, since a twin within one list (`repeated_auc`) scores at
//! chance. So the model has begun to compare the lists, a little more so when they are short
//! (`short_lists_auc`), and a larger budget might make more of it.
//!
//! # Remaining work
//!
//! Find the budget at which the default model leaves chance, if there is one.

use super::overlap;
use crate::support::{Branch, Context, Measurements, Result, Row, controls::each_row};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = overlap::splits(cx)?;
    let mut model = overlap::trained(cx, Branch::root("lists").layers(3).unreduced(), &data)?;
    let mut measured = overlap::scores(cx, &mut model, &data)?;

    let lengths = data.changed(|_, rows| each_row(rows, labelled_by_length));
    model.train_on(cx, "control", overlap::training(100), &lengths)?;
    measured.add("control_accuracy", model.answer(&lengths.test, "has_overlap")?.accuracy()?);
    Ok(measured)
}

/// The same lists, with the target now saying whether the left one is the longer.
fn labelled_by_length(row: Row) -> Row {
    let left_is_longer = row.list("left").len() > row.list("right").len();
    row.with("has_overlap", left_is_longer)
}
