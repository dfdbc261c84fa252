//! A hidden target can be added to a trained model without moving any old answer, and is then
//! learned beside the old ones.
//!
//! # Example
//!
//! | Model | a | b | u = a + 2b | v = 2a − b | w = 3a + b |
//! |---|---|---|---|---|---|
//! | source | 0.5 | 0.2 | 0.9 | 0.8 | not asked |
//! | just edited | 0.5 | 0.2 | 0.9 | 0.8 | anything |
//! | trained on | 0.5 | 0.2 | 0.9 | 0.8 | 1.7 |
//!
//! # What it shows
//!
//! A hidden target gives no token and is in no count, so the old targets cannot tell that it has
//! come. Three other arms put the result in scale: the source trained on without the edit, and new
//! models with the budget of the second phase or of both.
//!
//! # How it departs from relflow's experiment
//!
//! - The arms' progress is kept as loss curves, in place of a validation nRMSE at four steps.
//! - The new models draw their weights from the source's stream.
//! - A weight counts as moved only if it has grown, which weight decay alone cannot do.
//! - Three checks of relflow's interface have no counterpart. An optimiser lasts for one call here,
//!   an edit is handed the whole new schema, and the pool's constant cannot be set from outside.
//!   The variant `hidden-counted` shows what that constant does.
//!
//! # Limits
//!
//! The old targets are supervised in the second phase, so nothing is shown about forgetting.
//!
//! # Remaining work
//!
//! Training on the new target alone, and adding an input.

use super::{
    edits::{drift, examined, moved_weights, poison_drift, training},
    lines::{U, V, W, phase, schema},
};
use crate::support::{Context, Measurements, Result, largest, train, untrained};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let (old, all) = (&[U, V][..], &[U, V, W][..]);
    let first = |lines| phase(cx, "first", [2048, 512, 1024], lines);
    let second = |lines| phase(cx, "second", [2048, 512, 0], lines);
    let (old_data, all_data) = ((first(old)?, second(old)?), (first(all)?, second(all)?));

    let mut source = train(cx, &schema("source", old), 32, training(512), &old_data.0)?;
    let state = source.snapshot()?;
    let mut extended = source.reloaded(cx)?;
    extended.edit(&schema("source", all), &all_data.1.train, &mut cx.stream("edit"))?;
    let edited = extended.snapshot()?;

    let (mut measured, mut drifts) = (source.measurements(), Vec::new());
    for target in ["u", "v"] {
        let answers = examined(&mut source, &old_data.0, target)?;
        measured.add(format!("source_{target}_nrmse"), answers.nrmse()?);
        drifts.push(drift(&answers, &mut extended, &all_data.0.test, target)?);
    }
    measured.add("edit_drift", largest(drifts));
    measured.add("edit_state_changes", state.changed_in(&edited).len() as f64);

    let scratch = |name| untrained(cx, &schema(name, all), 32, &all_data.1);
    for (arm, model, lines, (first, second), steps) in [
        ("extended", &mut extended, all, &all_data, 256),
        ("continuation", &mut source.reloaded(cx)?, old, &old_data, 256),
        ("scratch_adaptation", &mut scratch("scratch_adaptation")?, all, &all_data, 256),
        ("scratch_total", &mut scratch("scratch_total")?, all, &all_data, 768),
    ] {
        for (target, ..) in lines {
            let nrmse = examined(model, first, target)?.nrmse()?;
            measured.add(format!("{arm}_{target}_nrmse_before"), nrmse);
        }
        model.train_on(cx, arm, training(steps), second)?;
        for (target, ..) in lines {
            measured.add(format!("{arm}_{target}_nrmse"), examined(model, first, target)?.nrmse()?);
        }
    }

    let first = &all_data.0;
    measured.add("moved_weights", moved_weights(&edited, &mut extended, "w")?);
    measured.add("poison_drift", poison_drift(&mut extended, first, &["u", "v", "w"])?);
    measured.add("round_trip_faults", extended.round_trip_faults(cx, &first.test, "w")?);
    Ok(measured)
}
