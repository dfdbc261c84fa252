//! Schema edits that change nothing the network sees leave every answer and every weight alone. A
//! reset of the whole model destroys what it learned.
//!
//! # Example
//!
//! | Edit | Row | Answer |
//! |---|---|---|
//! | none | x 0.5, code d | 1.25 |
//! | add an inactive field | x 0.5, code d | 1.25 |
//! | read x from `position` | position 0.5, code d | 1.25 |
//! | add a second x | | refused |
//! | reset everything | x 0.5, code d | anything |
//!
//! # What it shows
//!
//! An edit builds the network again, and could lose or misplace any part of it. Twelve in a row lose
//! nothing, and nor does a trip through a file. The reset shows that the score would notice. The planted
//! faults `forgetful-edits` and `lossy-save` show that the other checks would.
//!
//! # How it departs from relflow's experiment
//!
//! The reset fits the scales and labels again from the training rows, where relflow empties them.
//!
//! # Limits
//!
//! This is mostly a test of the library's bookkeeping. The task is easy, and the root is flat.
//!
//! # Remaining work
//!
//! The same edits inside a list.

use super::edits::{drift, training};
use crate::support::{
    Branch, Context, Field, Measurements, Result, Row, Splits, largest, row, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_rows(cx, [2048, 512, 1024], |rng| {
        let (x, (code, offset)) = (rng.uniform(-1.0, 1.0), OFFSETS[rng.integer(0, 3)]);
        row! { x, code, y: x + offset }
    })?;
    let schema = Branch::root("source")
        .heads(2)
        .with(Field::number("x"))
        .with(Field::category("code"))
        .with(Field::number("y").hidden());
    let mut model = train(cx, &schema, 64, training(512), &data)?;
    let (source, state) = (model.answer(&data.test, "y")?, model.snapshot()?);

    let mut edits = Vec::new();
    for description in ["a position", "a place on the line", "the first input"] {
        let described = schema.clone().replacing(Field::number("x").described(description));
        let extended = described.clone().with(Field::number("spare").inactive());
        edits.extend([described.clone(), extended, described].map(|edit| (edit, &data.test)));
    }
    let rekey = |row: &Row| row.clone().without("x").with("position", row.number("x"));
    let rekeyed = Vec::from_iter(data.test.iter().map(rekey));
    edits.push((schema.clone().replacing(Field::number("x").read_from("position")), &rekeyed));
    edits.push((schema.clone(), &data.test));

    let mut rng = cx.stream("edits");
    let (mut drifts, mut state_changes, mut wrong_schemas) = (Vec::new(), 0.0, 0.0);
    for (edit, rows) in edits {
        model.edit(&edit, &data.train, &mut rng)?;
        drifts.push(drift(&source, &mut model, rows, "y")?);
        state_changes += state.changed_in(&model.snapshot()?).len() as f64;
        wrong_schemas += f64::from(*model.schema() != edit);
    }
    let duplicate = model.edit(&schema.clone().with(Field::number("x")), &data.train, &mut rng);
    drifts.push(drift(&source, &mut model, &data.test, "y")?);
    state_changes += model.changes_since(&state)?;
    wrong_schemas += f64::from(*model.schema() != schema);

    let mut copy = model.reloaded(cx)?;
    copy.reset("", &data.train, &mut cx.stream("reset"))?;
    let reset_nrmse = copy.answer(&data.test, "y")?.nrmse()?;

    let mut measured = model.measurements();
    measured.add("source_nrmse", source.nrmse()?);
    measured.add("edit_drift", largest(drifts));
    measured.add("state_changes", state_changes);
    measured.add("wrong_schemas", wrong_schemas);
    measured.add("duplicates_accepted", f64::from(duplicate.is_ok()));
    measured.add("round_trip_faults", model.round_trip_faults(cx, &data.test, "y")?);
    measured.add("reset_nrmse", reset_nrmse);
    measured.add("reset_ratio", reset_nrmse / source.nrmse()?);
    Ok(measured)
}

const OFFSETS: [(&str, f64); 4] = [("a", -0.75), ("b", -0.25), ("c", 0.25), ("d", 0.75)];
