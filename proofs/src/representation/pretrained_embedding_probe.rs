//! Masked reconstruction, with no labels, gives an embedding of a row that classifies better from a
//! few examples than an untrained one does.
//!
//! # Example
//!
//! | Class, never shown | First | Second | Geometry |
//! |---|---|---|---|
//! | 0 | a | masked | -0.7, -1.4, and 14 of noise |
//! | 0 | b | g, misleading | masked |
//! | 3 | masked | h | 1.2, 0.3, and 14 of noise |
//!
//! # What it shows
//!
//! The class is all that the three views share, so filling one in from the others rewards finding
//! it. A test row takes the class whose eight examples have the nearest mean embedding. The same
//! weights before training show what a random projection keeps. Training on views that do not
//! belong together shows that the gain comes from their agreement, and shuffling the examples'
//! classes shows what the probe gets by luck.
//!
//! # How it departs from relflow's experiment
//!
//! The model was tuned until this proof passed, so it is no independent test of that choice. A field
//! of the root that is masked at random is answered from the root's summary alone. When its decoder
//! could also read the other fields, as relflow's can, nothing made the summary hold the class.
//!
//! A probe with shuffled classes is right one time in four whatever the embedding, so that is
//! reported and has a unit test, and is not a check.
//!
//! # Limits
//!
//! The probe is one draw of 32 rows. The same probe on the standardised inputs is reported and not
//! judged, so the embedding is not claimed to beat having no model.
//!
//! # Remaining work
//!
//! Several draws of the probe, and a class that no linear map of the inputs reveals.

use super::{
    geometry::{centroids, nearest},
    views::{Arm, CLASSES, Sample, pretrain, raw},
};
use crate::support::{Context, Measurements, Result, metrics::accuracy};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let [train, probe, test] = [("train", 4096), ("probe", 32), ("test", 2048)]
        .map(|(split, count)| Sample::draw(cx.stream(split), count));
    let models = pretrain(cx, "views", &train, [&probe, &test])?;
    let score = |arm: &Arm, classes: &[usize]| probed(arm, classes, &test);

    let mut measured = Measurements::new();
    measured.add("parameters", models.parameters as f64);
    let trained = score(&models.trained, &probe.classes)?;
    measured.add("trained_accuracy", trained);
    for control in [&models.untrained, &models.permuted_views, &raw(&train, [&probe, &test])] {
        let accuracy = score(control, &probe.classes)?;
        measured.add(format!("{}_accuracy", control.name), accuracy);
        measured.add(format!("gain_over_{}", control.name), trained - accuracy);
    }
    let by_chance =
        probe.by_chance(cx.stream("shuffles"), |classes| score(&models.trained, classes))?;
    measured.add("shuffled_probe_accuracy", by_chance);
    measured.add("length_error", models.length_error);
    measured.add("state_changes", models.state_changes);
    Ok(measured)
}

/// The accuracy on `test` of the nearest class's mean, where the rows to fit on have `classes`.
fn probed(arm: &Arm, classes: &[usize], test: &Sample) -> Result<f64> {
    let centres = Vec::from_iter(centroids(&arm.fit, classes, CLASSES).into_iter().flatten());
    Ok(arm.if_finite(accuracy(&nearest(&arm.test, &centres), &test.classes)?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::Stream;

    #[test]
    fn a_good_probe_is_at_chance_once_its_classes_are_shuffled() {
        let [probe, test] = [("probe", 32), ("test", 512)]
            .map(|(split, count)| Sample::draw(Stream::new(1, split), count));
        let arm = raw(&test, [&probe, &test]);
        let score = |classes: &[usize]| probed(&arm, classes, &test);
        assert!(score(&probe.classes).unwrap() > 0.7);
        assert!(probe.by_chance(Stream::new(1, "shuffles"), score).unwrap() < 0.35);
    }
}
