//! A record reads back as it was written, whatever numbers and text it holds.

use chrono::DateTime;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::fingerprint::{Fingerprint, Inputs};
use super::*;
use crate::inputs::Manifest;
use crate::project::cell::{Mode, Target};
use crate::project::curve::Curve;
use crate::project::device::Accelerator;
use crate::project::number::{Number, Values};
use crate::project::registry::{Bound, Check, Params};

fn record(seed: u64, name: &str, value: f64, bound: f64) -> Record {
    let measurements = Values::from([(name.to_owned(), Number(value))]);
    let checks = [Check::new(name, Bound::Within(-bound.abs(), bound.abs()))];
    let result = CheckResult::new(name, Some(name), checks[0].bound, value);
    let params = Params::from([(name.to_owned(), bound.into())]);
    let environment =
        Environment::here(&Target { accelerator: Accelerator::Cpu, backend: name.to_owned() }, 1);
    let curve = Curve {
        stage: name.to_owned(),
        steps: 1,
        loss: vec![(1, Number(value))],
        ..Curve::default()
    };
    Record {
        recorded_variant: None,
        links: [("tracker".to_owned(), "https://example.com/7".to_owned())].into(),
        schema: SCHEMA,
        proof: "P001".to_owned().try_into().unwrap(),
        variant: "base".to_owned(),
        seed,
        mode: Mode::Full,
        steps_override: None,
        started_at: DateTime::UNIX_EPOCH,
        duration_seconds: 0.1,
        outcome: if result.met { Outcome::Met } else { Outcome::NotMet },
        error: None,
        error_kind: None,
        unfinished: None,
        output: None,
        artifacts: Default::default(),
        digest: None,
        measurements,
        examples: None,
        checks: vec![result],
        fingerprint: Fingerprint::new(
            Manifest::of_build(Inputs::from([(name.to_owned(), seed.to_string())])),
            &params,
            &checks,
            &environment,
        ),
        params,
        environment,
        git: None,
        peak_memory_bytes: None,
        models: Vec::new(),
        curves: vec![curve; seed as usize % 3],
    }
}

fn seeds() -> impl Strategy<Value = u64> {
    prop_oneof![any::<u64>(), 0..10u64, (1u64 << 53) - 2..(1 << 53) + 3, Just(u64::MAX)]
}

/// Every bit pattern, and the special values far more often than by chance.
fn floats() -> impl Strategy<Value = f64> {
    prop_oneof![any::<u64>().prop_map(f64::from_bits), prop::num::f64::ANY]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_record_reads_back_to_the_same_bits(seed in seeds(), name in "(?s).{1,8}", value in floats(), bound in any::<f64>()) {
        let written = record(seed, &name, value, bound);
        let json = written.to_json().unwrap();
        let mut read = Record::from_json(json.as_bytes()).unwrap();
        // The manifest has a file of its own, which is read with the folder.
        read.fingerprint.manifest = written.fingerprint.manifest.clone();
        let back = read.value(&name).unwrap();
        prop_assert!(back.to_bits() == value.to_bits() || back.is_nan() && value.is_nan());
        prop_assert_eq!(read, written);

        let plain: serde_json::Value = serde_json::from_str(&json).unwrap();
        prop_assert_eq!(plain["seed"].is_string(), seed > 1 << 53);
    }

    #[test]
    fn thinning_keeps_the_ends_and_the_divergence(length in 1..700u64, diverges in 1..900u64) {
        let loss = (1..=length).map(|step| (step, Number(if step < diverges { 1.0 } else { f64::NAN })));
        let mut curve = Curve { loss: loss.collect(), ..Curve::default() };
        let divergence = curve.divergence();
        curve.thin();
        prop_assert!(curve.loss.len() <= crate::project::limits::CURVE_POINTS);
        prop_assert_eq!((curve.loss[0].0, curve.loss[curve.loss.len() - 1].0), (1, length));
        prop_assert_eq!(curve.divergence(), divergence);
    }
}

#[test]
fn the_frozen_records_of_schema_1_read_back_whole() {
    let files = Vec::from_iter(["schema-1", "schema-1-trace"].into_iter().flat_map(|folder| {
        let results = format!("{}/tests/{folder}/results", env!("CARGO_MANIFEST_DIR"));
        walkdir::WalkDir::new(results).min_depth(2)
    }));
    assert_eq!(files.len(), 3);
    for file in files {
        let stored = std::fs::read(file.unwrap().path()).unwrap();
        let written = Record::from_json(&stored).unwrap().to_json().unwrap();
        let parse = |json| serde_json::from_slice::<serde_json::Value>(json).unwrap();
        assert_eq!(parse(written.as_bytes()), parse(&stored));
    }
}

#[test]
fn environments_of_schema_1_keep_their_digests() {
    let results = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/schema-1/results");
    for entry in walkdir::WalkDir::new(results).min_depth(2) {
        let bytes = std::fs::read(entry.unwrap().path()).unwrap();
        let record = Record::from_json(&bytes).unwrap();
        let today = Fingerprint::new(
            Manifest::of_build(Inputs::new()),
            &record.params,
            &[],
            &record.environment,
        );
        assert_eq!(today.environment, record.fingerprint.environment);
    }
}
