//! Either of two redundant items is enough for the answer, and an item that is skipped leaks
//! nothing.
//!
//! # Example
//!
//! Each view holds a reading z and a backup 2z + 0.1. The target is 1.5z − 0.2.
//!
//! | First view | Second view | Answer |
//! |---|---|---|
//! | 0.4, 0.9 | 0.4, 0.9 | 0.4 |
//! | skipped | 0.4, 0.9 | 0.4 |
//! | skipped, holding 1000 and -1000 | 0.4, 0.9 | 0.4 |
//! | skipped | skipped | the mean |
//!
//! # What it shows
//!
//! One model serves every pattern of missing views, the empty one included. A rule on a list and
//! a rule on one of its fields combine: the backup has a token only where neither skips it.
//!
//! # Limits
//!
//! The views agree exactly, so the model never has to weigh one against the other.
//!
//! # Remaining work
//!
//! Noisy views, where two should be better than one.

use super::slots::faults;
use crate::support::{
    Branch, Context, Field, Measurements, Result, Row, Splits, Training,
    controls::{each_list, each_row, redealt},
    largest_drift, row, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_rows(cx, [4096, 512, 2048], |rng| {
        let z = rng.uniform(-1.0, 1.0);
        let mut view = || {
            row! { reading: z, backup: 2.0 * z + 0.1, hidden: rng.coin(), hide_backup: rng.coin() }
        };
        row! { views: vec![view(), view()], target: 1.5 * z - 0.2 }
    })?;
    let views = Branch::list("views", 2)
        .heads(2)
        .skipped_where("hidden")
        .with(Field::number("reading"))
        .with(Field::number("backup").skipped_where("hide_backup"));
    let schema = Branch::root("sensor").heads(2).with(views).with(Field::number("target").hidden());
    let mut model = train(cx, &schema, 64, Training::adamw(0.002).batch(64).steps(500), &data)?;

    let mut measured = model.measurements();
    for (shown, hidden) in [
        ("both", [false, false]),
        ("first", [false, true]),
        ("second", [true, false]),
        ("neither", [true, true]),
    ] {
        let rows = hiding(&data.test, hidden);
        let answers = model.answer(&rows, "target")?;
        let poisoned = model.predict(&poisoned(&rows), "target")?.numbers();
        measured.add(format!("{shown}_nrmse"), answers.nrmse()?);
        measured
            .add(format!("{shown}_poison_drift"), largest_drift(&answers.predicted, &poisoned)?);
    }
    let permuted = redealt(&hiding(&data.test, [false, false]), "views", cx.stream("permuted"));
    measured.add("permuted_nrmse", model.answer(&permuted, "target")?.nrmse()?);

    for (field, flags) in [("reading", &["hidden"][..]), ("backup", &["hidden", "hide_backup"])] {
        let is_shown = |view: &Row| !flags.iter().any(|flag| view.boolean(flag));
        let path = format!("views.{field}");
        let faults = faults(cx, &mut model, &data.test, &path, is_shown, |_| false)?;
        measured.add(format!("wrong_{field}_rows"), faults.tokens + faults.targets);
    }
    Ok(measured)
}

fn hiding(rows: &[Row], hidden: [bool; 2]) -> Vec<Row> {
    each_list(rows, "views", |views| {
        let views = views.iter().cloned().zip(hidden);
        views.map(|(view, hidden)| view.with("hidden", hidden).with("hide_backup", false)).collect()
    })
}

fn poisoned(rows: &[Row]) -> Vec<Row> {
    let poison = |view: Row| {
        if view.boolean("hidden") {
            view.with("reading", 1000.0).with("backup", -1000.0)
        } else {
            view
        }
    };
    let rows = each_list(rows, "views", |views| each_row(views, poison));
    each_row(&rows, |row| row.with("target", 1000.0))
}
