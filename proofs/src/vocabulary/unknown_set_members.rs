//! Unless training drops members, a set of unknown members reads as an empty one, though null does
//! not. A Set target can never name an unknown member.
//!
//! # Example
//!
//! | Tags | Target | Labels |
//! |---|---|---|
//! | red | 1 | red |
//! | red, red, unknown | 1 | red |
//! | none | 0 | none |
//! | unknown | 0 | none |
//! | null | 3 | not scored |
//!
//! # What it shows
//!
//! A set's token is made of its distinct known members. Repeating them or adding an unknown one
//! moves neither answer, and permuting the sets among the rows ruins the number. Under the planted
//! fault `aliased-unknowns` an unknown member is read as a known one, and the answers move.
//!
//! # How it departs from relflow's experiment
//!
//! - A null `labels` adds no loss. In relflow it trains a head for the state, which no check reads.
//! - relflow also compares how the empty and the unknown set are encoded. Here only the answers to
//!   them are compared.
//!
//! # Limits
//!
//! There are two known members, and training shows every set of them.
//!
//! # Remaining work
//!
//! P064 is the remedy for inputs. A target has none.

use crate::support::{
    Branch, Context, Field, Measurements, Result, Row, Splits, Training, Value,
    controls::{each_row, redealt},
    largest_drift,
    metrics::accuracy,
    row, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_rows(cx, [4096, 512, 2048], |rng| {
        let (members, target) = CASES[rng.integer(0, 4)];
        row! { tags: set(members), labels: set(members), target }
    })?;
    let schema = Branch::root("tagged")
        .with(Field::set("tags"))
        .with(Field::set("labels").hidden())
        .with(Field::number("target").hidden());
    let mut model = train(cx, &schema, 32, Training::adamw(0.002).batch(64).steps(400), &data)?;
    let state = model.snapshot()?;

    let padded = each_row(&data.test, |row| match &row["tags"] {
        Value::Set(tags) => row.clone().with("tags", [&tags[..], tags, &[UNKNOWN.into()]].concat()),
        _ => row,
    });
    let permuted = redealt(&data.test, "tags", cx.stream("permuted"));
    let probes = [Some(&[][..]), Some(&[UNKNOWN]), None, Some(&["red", UNKNOWN])];
    let probes = probes.map(|members| row! { tags: set(members) });
    let present =
        Vec::from_iter(data.test.iter().filter(|row| row["tags"] != Value::Null).cloned());

    let mut sets = |rows: &[Row]| -> Result<Vec<Vec<String>>> {
        Ok(model.predict(rows, "labels")?.sets(0.5).iter().map(|set| sorted(set)).collect())
    };
    let truth = Vec::from_iter(present.iter().map(|row| sorted(row.set("labels"))));
    let exact = accuracy(&sets(&present)?, &truth)?;
    let (unmoved, probe_sets) = (accuracy(&sets(&padded)?, &sets(&data.test)?)?, sets(&probes)?);
    let (intact, padded) = (model.answer(&data.test, "target")?, model.answer(&padded, "target")?);
    let probed = model.predict(&probes, "target")?.numbers();
    let named = probe_sets.iter().flatten().filter(|member| *member == UNKNOWN);

    let mut measured = model.measurements();
    measured.add("nrmse", intact.nrmse()?);
    measured.add("permuted_nrmse", model.answer(&permuted, "target")?.nrmse()?);
    measured.add("exact_set_accuracy", exact);
    measured.add("padded_drift", largest_drift(&intact.predicted, &padded.predicted)?);
    measured.add("padded_set_agreement", unmoved);
    for (probe, answer) in ["empty", "unknown", "null", "red_and_unknown"].iter().zip(&probed) {
        measured.add(format!("{probe}_answer"), *answer);
    }
    measured.add("unknown_gap", (probed[1] - probed[0]).abs());
    measured.add("unknown_set_differs", f64::from(probe_sets[1] != probe_sets[0]));
    measured.add("null_gap", (probed[2] - probed[0]).abs());
    measured.add("unknown_members_named", named.count() as f64);
    measured.add("state_changes", model.changes_since(&state)?);
    Ok(measured)
}

const UNKNOWN: &str = "unknown";
const CASES: [(Option<&[&str]>, f64); 5] = [
    (Some(&[]), 0.0),
    (Some(&["red"]), 1.0),
    (Some(&["blue"]), -1.5),
    (Some(&["red", "blue"]), -0.5),
    (None, 3.0),
];

fn set(members: Option<&[&str]>) -> Value {
    members.map(sorted).into()
}

fn sorted(members: &[impl ToString]) -> Vec<String> {
    let mut members = Vec::from_iter(members.iter().map(ToString::to_string));
    members.sort();
    members
}
