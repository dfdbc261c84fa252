//! The real binary, on its real proofs.

use std::{
    collections::BTreeMap,
    fs,
    path::Path,
    process::{Command, Output},
};

use serde_json::Value;
use tempfile::TempDir;

/// Runs in `folder`, where with no registry the binary uses its own.
fn proofs(folder: &TempDir, arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_proofs"));
    command.current_dir(folder).args(arguments.split(' ')).output().unwrap()
}

fn json(folder: &TempDir, arguments: &str, exit: i32) -> Value {
    let output = proofs(folder, &format!("{arguments} --json"));
    assert_eq!(output.status.code(), Some(exit), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn empty() -> TempDir {
    TempDir::new().unwrap()
}

#[test]
fn ids_and_modules_are_in_step_and_both_cpu_backends_hold_parity() {
    let report = json(&empty(), "doctor --accelerator cpu", 0);
    assert_eq!(report["problems"], serde_json::json!([]));
    for backend in ["tuned", "flex"] {
        let devices = report["devices"].as_array().unwrap();
        assert!(devices.iter().any(|device| device["backend"] == backend && device["ok"] == true));
    }
}

#[test]
fn p029_is_met_and_repeats_bit_for_bit_on_two_threads() {
    let folder = empty();
    let [one, two] = [1, 2].map(|threads| {
        json(&folder, &format!("run p029 --accelerator cpu --threads {threads}"), 0)[0].take()
    });
    assert_eq!(one["outcome"], "met");
    assert_eq!(one["checks"].as_array().unwrap().len(), 4);
    assert_eq!(one["measurements"], two["measurements"]);
    assert_eq!(one["curves"], two["curves"]);
    let traced = one["curves"][0]["trace"].as_array().unwrap().iter().map(|entry| &entry[0]);
    assert!(traced.eq(&[1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 600]));
}

#[test]
fn p029_is_not_met_when_the_two_fields_are_salted_differently() {
    // An ablation's miss passes only beside a run of `base` that is met.
    let (folder, ablation) = (empty(), "run P029 --accelerator cpu --variant unshared-salt");
    let record = &json(&folder, ablation, 3)[0];
    json(&folder, "run P029 --accelerator cpu", 0);
    json(&folder, "run P029 --accelerator cpu --variant untrained", 0);
    json(&folder, "gate P029 --matrix ablations", 0);
    assert_eq!(record["outcome"], "not_met");
    assert!(record["measurements"]["intact_auc"].as_f64().unwrap() < 0.6);
}

#[test]
fn every_proof_names_what_the_untrained_model_must_miss() {
    let proofs = json(&empty(), "list", 0);
    let lacking = proofs.as_array().unwrap().iter();
    let lacking = lacking.filter(|proof| !proof["must_break"]["untrained"].is_array());
    assert_eq!(Vec::from_iter(lacking.map(|proof| &proof["id"])), [] as [&Value; 0]);
}

/// Holds that `skipped-updates` leaves the measurements of `untrained`, bit for bit. The `ablations`
/// matrix sees `untrained` break every proof, so this fault breaks them too, with no full run of it.
fn assert_skipping_updates_is_not_training(selection: &str) {
    // Epochs still pass, so labels are counted and sorted into groups. The proofs that rest on the
    // number of groups, P018 to P020, have the fault in full in their `must_miss`.
    let is_bookkeeping = |name: &str| {
        let words = ["count", "perplexity", "occupied", "unassigned"];
        name.split('_').any(|word| words.contains(&word))
    };
    let measurements = |variant: &str| {
        let arguments = format!("run {selection} --accelerator cpu --steps 2 --variant {variant}");
        let mut all = BTreeMap::new();
        for record in json(&empty(), &arguments, 0).as_array().unwrap() {
            let mut measured = record["measurements"].as_object().unwrap().clone();
            measured.retain(|name, _| !is_bookkeeping(name));
            all.insert(record["proof"].to_string(), measured);
        }
        all
    };
    let (untrained, skipped) = (measurements("untrained"), measurements("skipped-updates"));
    assert!(!untrained.is_empty() && untrained.keys().eq(skipped.keys()));
    for (id, measured) in untrained {
        assert_eq!(skipped[&id], measured, "{id}");
    }
}

#[test]
fn skipping_the_updates_leaves_a_proof_of_each_family_untrained() {
    assert_skipping_updates_is_not_training(
        "P003 P017 P020 P021 P029 P038 P040 P043 P047 P051 P065 P067 P069 P072 P073 P076",
    );
}

#[test]
#[ignore = "it takes as long as two smoke runs of the whole suite"]
fn skipping_the_updates_leaves_every_proof_untrained() {
    assert_skipping_updates_is_not_training("--all");
}

#[test]
fn the_benchmarked_proofs_are_within_a_tenth_of_relflows_size() {
    let records = json(&empty(), "run P029 P014 P026 --accelerator cpu --steps 1", 0);
    for (id, peer) in [("P029", 275_042.0), ("P014", 255_746.0), ("P026", 1_000_658.0)] {
        let record = records.as_array().unwrap().iter().find(|record| record["proof"] == id);
        let ours = record.unwrap()["measurements"]["parameters"].as_f64().unwrap();
        assert!((ours / peer - 1.0).abs() < 0.1, "{id} has {ours}");
    }
}

#[test]
fn every_proof_tells_its_whole_story() {
    let folder = empty();
    for proof in json(&folder, "list", 0).as_array().unwrap() {
        let shown = json(&folder, &format!("show {}", proof["id"].as_str().unwrap()), 0);
        for heading in ["# Example", "# What it shows", "# Limits", "# Remaining work"] {
            assert!(
                shown["story"].as_str().unwrap().contains(heading),
                "{} lacks {heading}",
                proof["id"]
            );
        }
    }
}

#[cfg(not(any(feature = "cuda", feature = "tch", feature = "wgpu")))]
#[test]
fn a_gpu_run_names_the_missing_feature_and_records_nothing() {
    let folder = empty();
    let output = proofs(&folder, "run P029 --accelerator gpu");
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("--features cuda"));
    assert!(!folder.path().join("results/P029").exists());
}

/// The sources that this binary was built from.
fn checkout() -> TempDir {
    let (from, copy) = (Path::new(env!("CARGO_MANIFEST_DIR")).join(".."), empty());
    let parts = [
        "Cargo.toml",
        "Cargo.lock",
        "registry.toml",
        "kernels",
        "math",
        "model",
        "proofs",
        "runner",
        "sources",
    ];
    let copied =
        Command::new("cp").current_dir(from).arg("-R").args(parts).arg(copy.path()).status();
    assert!(copied.unwrap().success());
    copy
}

#[test]
fn an_edit_makes_stale_the_records_of_just_the_backends_that_compute_with_it() {
    let proof = "proofs/src/aggregation/average_ignores_repetition.rs";
    let locked = |name: &str, version: &str| format!("\"{name}\"\nversion = \"{version}\"");
    let [burn, newer_burn] = ["0.21.0", "0.21.1"].map(|version| locked("burn-tensor", version));
    let [cube, newer_cube] = ["0.10.0", "0.10.1"].map(|version| locked("cubecl-cpp", version));
    let edits: [(_, _, _, &[&str]); _] = [
        (proof, "//! # Limits", "// A remark.\n//! # Limits, reworded", &[]),
        (proof, "Splits::", "crate::support::Splits::", &["flex", "tuned"]),
        (
            "model/src/network/blocks.rs",
            "WIDENING: usize = 8",
            "WIDENING: usize = 4",
            &["flex", "tuned"],
        ),
        ("kernels/src/norm.rs", "1e-5", "1e-6", &["flex", "tuned"]),
        ("math/src/lib.rs", "1.0 / power", "power.recip()", &["flex", "tuned"]),
        ("model/src/engine/tuned/mod.rs", "total = 0.0", "total = 1.0", &["tuned"]),
        ("model/src/engine/cube/kernels/product.rs", "SIDE: usize = 32", "SIDE: usize = 64", &[]),
        ("Cargo.lock", &burn, &newer_burn, &["flex"]),
        ("Cargo.lock", &cube, &newer_cube, &[]),
    ];
    let folder = checkout();
    let backends = ["flex", "tuned"];
    for backend in backends {
        json(&folder, &format!("run P003 --accelerator cpu --backend {backend}"), 0);
    }
    for (file, old, new, expected) in edits {
        let path = folder.path().join(file);
        let original = fs::read_to_string(&path).unwrap();
        assert!(original.contains(old), "{file} no longer has {old}");
        fs::write(&path, original.replace(old, new)).unwrap();
        let stale = backends.into_iter().filter(|backend| {
            json(&folder, &format!("status P003 --backend {backend}"), 0)[0]["standing"] == "stale"
        });
        assert_eq!(Vec::from_iter(stale), expected, "{file}: {new}");
        fs::write(&path, original).unwrap();
    }
}

#[test]
fn an_instruction_set_is_forced_or_refused() {
    let (folder, foreign) = (empty(), if cfg!(target_arch = "aarch64") { "avx2" } else { "neon" });
    let run = |simd: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_proofs"));
        let arguments = "run P040 --steps 2 --json".split(' ');
        command.current_dir(&folder).env("PROOF_SIMD", simd).args(arguments).output().unwrap()
    };
    for (simd, reason) in [(foreign, "which this processor lacks"), ("sse9", "which is none of")] {
        let output = run(simd);
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&output.stderr).contains(reason));
        assert!(!folder.path().join("results/P040").exists());
    }
    let forced: Value = serde_json::from_slice(&run("baseline").stdout).unwrap();
    let widest = json(&folder, "run P040 --steps 2", 0);
    assert_eq!(forced[0]["environment"]["versions"]["simd"], "baseline");
    assert_eq!(forced[0]["measurements"], widest[0]["measurements"]);
    assert_eq!(forced[0]["curves"], widest[0]["curves"]);
}
