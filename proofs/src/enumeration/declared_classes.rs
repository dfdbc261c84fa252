//! Fields with declared labels learn a finite rule over two inputs.
//!
//! # Example
//!
//! | Route | Channel | Label |
//! |---|---|---|
//! | r1 | web | b |
//! | r1 | shop | d |
//! | r3 | shop | b |
//!
//! # What it shows
//!
//! The label needs both inputs. Dealing the inputs out to other rows leaves the model at chance,
//! and so does training on such rows. Training leaves the declared labels and the model's size as
//! they were, and a saved copy gives the same answers.
//!
//! # How it departs from relflow's experiment
//!
//! The saved copy must answer with the same bits, which is stricter than relflow's tolerance.
//!
//! # Limits
//!
//! There are sixteen cases and training shows them all, so this is recall of a table. A model
//! trained on noise can agree with so few by luck, so its score on intact rows is not checked.
//!
//! # Remaining work
//!
//! Leave some pairs out of training, and see whether the rule fills them in.

use super::labels::departs_from;
use crate::support::{
    Branch, Context, Field, Measurements, Result, Splits, Training, controls::redealt,
    draws::evenly, row, untrained,
};

const ROUTES: [&str; 8] = ["r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7"];
const CHANNELS: [&str; 2] = ["web", "shop"];
const LABELS: [&str; 4] = ["a", "b", "c", "d"];

pub fn prove(cx: &Context) -> Result<Measurements> {
    let intact = Splits::draw(cx, [4096, 512, 2048], |_, rng, count| {
        Ok(Vec::from_iter(evenly(rng, count, 16).into_iter().map(|pair| {
            let (route, channel) = (pair % 8, pair / 8);
            let label = LABELS[(route + 2 * channel) % 4];
            row! { route: ROUTES[route], channel: CHANNELS[channel], label }
        })))
    })?;
    let permuted = intact.changed(|split, rows| {
        let order = cx.stream(&format!("permuted {split}"));
        redealt(&redealt(rows, "route", order.clone()), "channel", order)
    });

    let mut measured = Measurements::new();
    let mut arm = |name, data| -> Result<[f64; 2]> {
        let schema = Branch::root(name)
            .heads(2)
            .with(Field::enumeration("route", &ROUTES))
            .with(Field::enumeration("channel", &CHANNELS))
            .with(Field::enumeration("label", &LABELS).hidden());
        let mut model = untrained(cx, &schema, 64, data)?;
        let size = model.parameters();
        model.train_on(cx, name, Training::adamw(0.002).batch(64).steps(300), data)?;
        let state = model.snapshot()?;

        let scores =
            [model.accuracy(&intact.test, "label")?, model.accuracy(&permuted.test, "label")?];
        let reshaped = model.parameters() != size
            || departs_from(&model, "route", &ROUTES)?
            || departs_from(&model, "channel", &CHANNELS)?
            || departs_from(&model, "label", &LABELS)?;

        let mut add = |what, value| measured.add(format!("{name}_{what}"), value);
        add("parameters", size as f64);
        add("accuracy", scores[0]);
        add("permuted_accuracy", scores[1]);
        add("reshaped", f64::from(reshaped));
        add("state_changes", model.changes_since(&state)?);
        add("round_trip_faults", model.round_trip_faults(cx, &intact.test, "label")?);
        Ok(scores)
    };
    let [informative, _] = arm("informative", &intact)?;
    let [_, control] = arm("control", &permuted)?;

    measured.add("accuracy_gap", informative - control);
    Ok(measured)
}
