//! Resetting one hidden target erases that skill and no other, and training brings it back.
//!
//! # Example
//!
//! | Model | a | b | u = a + 2b | v = 2a − b |
//! |---|---|---|---|---|
//! | source | 0.5 | 0.2 | 0.9 | 0.8 |
//! | u reset | 0.5 | 0.2 | anything | 0.8 |
//! | all reset | 0.5 | 0.2 | anything | anything |
//! | either, trained on | 0.5 | 0.2 | 0.9 | 0.8 |
//!
//! # What it shows
//!
//! A target owns its decoder, head and scale, and nothing else reads them. Drawing them again leaves
//! the other target's answers where they were. A complete reset and an unedited copy mark the two
//! ends of what a reset could do. Under the planted fault `forgetful-edits` the reset reaches the
//! shared layers too, and the other target's answers move.
//!
//! # How it departs from relflow's experiment
//!
//! - A reset fits the scale again at once, on the second phase's rows. relflow starts it at a mean
//!   of 0 and a deviation of 1.
//! - The arms' progress is kept as loss curves, in place of a validation nRMSE at four steps.
//! - No check asks what an optimiser holds, since one lasts for a single call here.
//! - A weight counts as moved only if it has grown, which weight decay alone cannot do.
//!
//! # Limits
//!
//! The shared encoder keeps whatever it learned for the target, so this is no way to unlearn data.
//!
//! # Remaining work
//!
//! Resetting an input, or one list of several.

use super::{
    edits::{changes, drift, examined, moved_weights, poison_drift, training},
    lines::{U, V, phase, schema},
};
use crate::support::{Context, Measurements, Result, train};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let first = phase(cx, "first", [2048, 512, 1024], &[U, V])?;
    let second = phase(cx, "second", [2048, 512, 0], &[U, V])?;
    let mut source = train(cx, &schema("source", &[U, V]), 32, training(512), &first)?;
    let (u, v) = (source.answer(&first.test, "u")?, source.answer(&first.test, "v")?);

    let (mut selective, mut complete) = (source.reloaded(cx)?, source.reloaded(cx)?);
    selective.reset("u", &second.train, &mut cx.stream("selective"))?;
    complete.reset("", &second.train, &mut cx.stream("complete"))?;
    let [own, others] = changes(&source.snapshot()?, &mut selective, "u")?;
    let reset = selective.snapshot()?;

    let mut measured = source.measurements();
    measured.add("source_u_nrmse", u.nrmse()?);
    measured.add("source_v_nrmse", v.nrmse()?);
    measured.add("v_drift", drift(&v, &mut selective, &first.test, "v")?);
    measured.add("u_state_changes", own.len() as f64);
    measured.add("other_state_changes", others.len() as f64);
    measured.add("wrong_schemas", f64::from(selective.schema() != source.schema()));

    for (arm, model) in [
        ("selective_reset", &mut selective),
        ("continuation", &mut source),
        ("complete_reset", &mut complete),
    ] {
        for (target, learned) in [("u", &u), ("v", &v)] {
            let nrmse = examined(model, &first, target)?.nrmse()?;
            measured.add(format!("{arm}_{target}_nrmse_before"), nrmse);
            measured.add(format!("{arm}_{target}_ratio_before"), nrmse / learned.nrmse()?);
        }
        model.train_on(cx, arm, training(256), &second)?;
        for target in ["u", "v"] {
            let nrmse = examined(model, &first, target)?.nrmse()?;
            measured.add(format!("{arm}_{target}_nrmse"), nrmse);
        }
    }

    measured.add("moved_weights", moved_weights(&reset, &mut selective, "u")?);
    measured.add("poison_drift", poison_drift(&mut selective, &first, &["u", "v"])?);
    measured.add("round_trip_faults", selective.round_trip_faults(cx, &first.test, "u")?);
    Ok(measured)
}
