//! The suite's `ablations` matrix sees every fault break a check. These tests hold what it relies on.

use proof_model::{Fault, Progress};

use super::*;

fn faulty(fault: Fault, rows: &[Row]) -> Model {
    let mut model = new(&orders_schema(), rows);
    model.plant(fault, &mut rng(4)).unwrap();
    model
}

#[test]
fn a_trainer_that_skips_its_updates_reports_every_loss_and_moves_no_weight() {
    let rows = orders(40);
    let mut model = faulty(Fault::SkippedUpdates, &rows);
    let (training, mut losses) = (Training::adamw(0.01).batch(16).steps(40), 0);
    let count = |progress| losses += usize::from(matches!(progress, Progress::Loss(..)));
    model.train(training, &rows, &rows, &mut rng(2), count).unwrap();
    assert_eq!(losses, 40);

    let mut untrained = new(&orders_schema(), &rows);
    let changed = untrained.snapshot().unwrap().changed_in(&model.snapshot().unwrap());
    assert!(changed.iter().all(|piece| piece.ends_with(":codec")), "{changed:?}");
    assert_eq!(answers(&mut model, &rows), answers(&mut untrained, &rows));
}

#[test]
fn decay_alone_changes_weights_and_grows_none() {
    let rows = orders(40);
    let (mut sound, mut decaying) = (new(&orders_schema(), &rows), faulty(Fault::DecayOnly, &rows));
    let before = sound.snapshot().unwrap();
    let [sound, decayed] = [&mut sound, &mut decaying].map(|model| {
        train(model, &rows, 3);
        model.snapshot().unwrap()
    });
    let piece = "total:queries".to_owned();
    assert!(before.grown_in(&sound).contains(&piece));
    assert!(before.changed_in(&decayed).contains(&piece) && before.grown_in(&decayed).is_empty());
}

#[test]
fn a_fault_outlasts_an_edit_and_is_not_saved() {
    let (rows, folder) = (orders(20), tempfile::tempdir().unwrap());
    let mut model = faulty(Fault::SkippedUpdates, &rows);
    model.edit(&orders_schema(), &[], &mut rng(5)).unwrap();
    model.save(folder.path().join("model")).unwrap();
    let mut loaded = Model::load(folder.path().join("model"), &Device::tuned()).unwrap();
    let learns = [&mut model, &mut loaded].map(|model| {
        let before = model.snapshot().unwrap();
        train(model, &rows, 1);
        !before.grown_in(&model.snapshot().unwrap()).is_empty()
    });
    assert_eq!(learns, [false, true]);
}
