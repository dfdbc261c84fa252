//! Compiled proofs, through the real binary of a suite.

mod devices;
mod examples;
#[allow(dead_code, reason = "the helper is shared with the runner's own tests")]
#[path = "../../../cli/project.rs"]
mod project;
mod replay;
mod reuse;
mod schema;
mod threads;
mod trace;

use std::fs;
use std::path::Path;

use project::{Project, Ran, eventually, is_running};
use serde_json::json;

const BINARY: &str = env!("CARGO_BIN_EXE_fixture-suite");

fn project() -> Project {
    let project = Project::empty();
    project.write("registry.toml", include_str!("../../registry.toml"));
    project
}

fn misbehave(project: &Project, words: &str) -> Ran {
    Ran::of(project.command("run F002").env("MISBEHAVE", words))
}

fn with_gpu(project: &Project, gpu: &str, arguments: &str) -> Ran {
    Ran::of(project.command(arguments).env("GPU", gpu))
}

#[test]
fn the_compiled_in_registry_serves_an_empty_folder() {
    let project = Project::empty();
    project.run("run F001 --threads 3").exits(0).prints("Seed 7 on cpu: 2 of 2 checks met");
    let record = &project.records("F001")[0];
    assert_eq!(record["measurements"]["threads"], 3.0);
    assert_eq!(record["environment"]["backend"], "plain");
    assert_eq!(record["environment"]["versions"]["plain"], "1.2.3");
    assert!(record["environment"]["compiler"].as_str().unwrap().starts_with("rustc "));
    assert!(record["environment"]["build"]["opt_level"].is_string());
    assert!(record["peak_memory_bytes"].as_u64().unwrap() > 100_000);
    assert_eq!(record["models"][0]["tree"]["children"][0]["kind"], "Boolean");
    project.run("replay F001").exits(0).prints("The replay is identical");
}

#[test]
fn the_code_covers_the_proof_the_shared_files_and_the_streams_but_no_other_proof() {
    let record = &project().run("run F001 --json").exits(0).json()[0];
    let inputs = record["fingerprint"]["inputs"].as_object().unwrap();
    for input in [
        "fixture-suite/src/fair_coin.rs",
        "fixture-suite/src/backends.rs",
        "proof-runner/src/project/stream.rs",
        "proof-math/src/normal.rs",
        "crate:rand_chacha",
        "crate:libm",
    ] {
        assert!(inputs.contains_key(input), "{input} is not in {inputs:?}");
    }
    assert!(!inputs.keys().any(|input| input.contains("misbehave") || input.contains("clap")));
}

#[test]
fn untrained_gives_no_steps_and_refuses_a_proof_that_may_have_trained() {
    let project = project();
    project.replace("registry.toml", "\"score\", at_least", "\"steps\", at_least");
    project.append("registry.toml", "must_miss = { untrained = 'steps' }\n");
    let untrained =
        |words| Ran::of(project.command("run F002 --variant untrained").env("MISBEHAVE", words));
    misbehave(&project, "ask").exits(0);
    untrained("").exits(3).prints("never asked for its steps");
    untrained("ask loss").exits(3).prints("reported a training loss");
    untrained("ask nan").exits(3).prints("reported a training loss");
    untrained("ask stop-early").exits(3).prints("reached step 4");
    project.run("gate F002 --variants untrained").exits(3);
    fs::remove_dir_all(project.path("results")).unwrap();
    misbehave(&project, "ask").exits(0);
    untrained("ask").exits(0).prints("it misses, as it must");
}

#[test]
fn a_curve_is_thinned_and_keeps_its_ends() {
    let curve = &project().run("run F001 --json").exits(0).json()[0]["curves"][0];
    let loss = curve["loss"].as_array().unwrap();
    assert!((50..=100).contains(&loss.len()));
    assert_eq!((&loss[0][0], &loss[loss.len() - 1][0]), (&json!(1), &json!(5000)));
    assert_eq!(curve["validation_loss"], json!([[5000, 0.25]]));
}

#[test]
fn steps_only_ever_lower_the_budget_and_always_make_a_smoke_run() {
    let project = project();
    for (steps, flips) in [(3, 3.0), (1_000_000, 5000.0)] {
        let record = &project.run(&format!("run F001 --steps {steps} --json")).exits(0).json()[0];
        assert_eq!(record["measurements"]["flips"], flips);
        assert_eq!(record["mode"], "smoke");
    }
    assert_eq!(project.run("status F001 --json").json()[0]["state"], "missing");
}

#[test]
fn each_failure_is_an_error_that_names_its_cause() {
    let cases = [
        ("panic", "crash", "the shapes differ"),
        ("panic-elsewhere", "crash", "the device was lost"),
        ("exit", "crash", "exited with code 0 before the proof returned"),
        ("kill", "crash", "SIGKILL"),
        ("fail", "failed", "no such data"),
        ("repeat", "failed", "`score` is given twice"),
        ("short", "failed", "the stage `train` ended at step 9 of 10"),
    ];
    for (words, kind, cause) in cases {
        let project = project();
        misbehave(&project, words).exits(3).prints(cause);
        let record = &project.records("F002")[0];
        assert_eq!(
            (&record["outcome"], &record["error_kind"]),
            (&json!("error"), &json!(kind)),
            "{words}"
        );
        assert!(record["error"].as_str().unwrap().contains(cause), "{words}");
    }
}

#[test]
fn a_stage_may_stop_early_on_purpose() {
    misbehave(&project(), "stop-early").exits(0);
}

#[test]
fn a_nan_loss_is_a_miss_whatever_follows_and_a_rerun_does_not_erase_it() {
    for words in ["nan", "nan fail", "nan panic", "nan kill"] {
        let project = project();
        misbehave(&project, words).exits(1).prints("The loss of `train` became nan at step 3");
        assert_eq!(project.records("F002")[0]["measurements"]["diverged_loss"], "nan");
        misbehave(&project, "").notes("unstable");
        assert_eq!(project.run("status F002 --json").json()[0]["outcome"], "not_met", "{words}");
    }
}

#[test]
fn a_nan_loss_fails_a_smoke_run() {
    Ran::of(project().command("run F002 --steps 2").env("MISBEHAVE", "nan")).exits(1);
}

#[test]
fn a_proof_that_reads_and_prints_disturbs_nothing() {
    let ran = Ran::of(project().command("run F002 --json").env("MISBEHAVE", "chatter")).exits(0);
    assert_eq!(ran.json()[0]["outcome"], "met");
}

#[test]
fn a_hung_proof_times_out() {
    let project = project();
    Ran::of(project.command("run F002 --timeout 200ms").env("MISBEHAVE", "hang")).exits(3);
    assert_eq!(project.records("F002")[0]["error_kind"], "timeout");
}

#[test]
fn a_worker_does_not_outlive_a_killed_runner() {
    let project = project();
    let mut runner = project.spawn(project.command("run F002").env("MISBEHAVE", "hang"));
    let worker = project.pid("pid");
    runner.kill().unwrap();
    runner.wait().unwrap();
    eventually("the worker ends", || !is_running(worker));
}

#[test]
fn parameters_reach_the_proof_and_an_unread_or_mistyped_one_is_an_error() {
    let project = project();
    let variants =
        "[variant.bent]\nbias = 1\n[variant.typo]\nbais = 1\n[variant.text]\nbias = 'high'\n";
    project.append("registry.toml", variants);
    assert_eq!(
        project.run("run F001 --variant bent --json").exits(1).json()[0]["measurements"]["heads"],
        1.0
    );
    project
        .run("run F001 --variant typo")
        .exits(3)
        .prints("never read")
        .prints("did you mean `bias`?");
    project
        .run("run F001 --variant text")
        .exits(3)
        .prints("the parameter `bias` has the wrong type");
}

#[test]
fn auto_takes_a_gpu_where_one_opens_and_otherwise_gives_the_hint() {
    let project = project();
    with_gpu(&project, "sound", "run F001").exits(0).prints("Seed 7 on gpu").omits("set GPU");
    assert_eq!(project.records("F001")[0]["environment"]["device"], "Pretend 9000");
    project.run("status F001").prints("missing").prints("met on gpu/pretend");
    assert_eq!(project.run("status F001 --accelerator gpu --json").json()[0]["state"], "current");
    project.run("run F001").exits(0).prints("Seed 7 on cpu").notes("set GPU for a pretend one");
}

#[test]
fn replay_by_id_prefers_a_record_whose_device_is_here() {
    let project = project();
    project.run("run F001").exits(0);
    with_gpu(&project, "sound", "run F001").exits(0);
    with_gpu(&project, "sound", "replay F001").exits(0).notes("on gpu");
    project.run("replay F001").exits(0).notes("on cpu");
}

#[test]
fn a_device_that_is_not_there_runs_nothing() {
    let project = project();
    project.run("run F001 --accelerator gpu").exits(2).notes("no driver is installed");
    project.run("run F001 --backend pretend").exits(2).notes("no driver is installed");
    project.run("run F001 --backend plane").exits(2).notes("did you mean `plain`?");
    project.run("doctor --accelerator gpu").exits(2).notes("is not there");
    assert!(!project.path("results").exists());
}

#[test]
fn a_gpu_that_fails_parity_leaves_no_evidence() {
    for (gpu, cause) in
        [("wrong", "fails parity"), ("nan", "fails parity"), ("panicky", "panicked")]
    {
        let project = project();
        with_gpu(&project, gpu, "run F001").exits(3).notes(cause).notes("left no record");
        assert!(project.records("F001").is_empty());
        with_gpu(&project, gpu, "doctor").exits(3).notes(cause);
    }
}

#[test]
fn doctor_tries_every_backend_on_every_accelerator() {
    let report = with_gpu(&project(), "sound", "doctor --json").exits(0).json();
    let devices = report["devices"].as_array().unwrap();
    let sound =
        devices.iter().filter(|device| device["ok"] == true).map(|device| &device["device"]);
    assert_eq!(devices.len(), 6);
    assert_eq!(Vec::from_iter(sound), ["CPU", "Pretend 9000"]);
}

#[test]
fn a_module_that_is_absent_is_an_error_only_where_it_is_needed() {
    let project = project();
    project.replace("registry.toml", "\"misbehave\"", "\"misbehaves\"");
    project.run("list").exits(0);
    project.run("run F001").exits(0);
    project.run("run F002").exits(2).notes("did you mean `misbehave`?");
    project.run("doctor").exits(2).notes("no ID in the registry names the module `misbehave`");
}

#[test]
fn show_prints_the_doc_comment_as_the_story() {
    project()
        .run("show F001")
        .exits(0)
        .prints("Half of all flips come up heads.")
        .prints("\nLimits\n");
}

/// A project that holds the sources of this binary.
fn checkout() -> Project {
    let project = project();
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let sources = ["main", "backends", "fair_coin", "kernel", "misbehave"]
        .map(|name| format!("src/{name}.rs"));
    for file in sources.iter().map(String::as_str).chain(["Cargo.toml", "build.rs"]) {
        project.write(file, fs::read(package.join(file)).unwrap());
    }
    for file in [
        "Cargo.lock",
        "sources/Cargo.toml",
        "math/Cargo.toml",
        "math/build.rs",
        "math/src/lib.rs",
        "math/src/normal.rs",
        "runner/Cargo.toml",
        "runner/src/project/stream.rs",
        "runner/src/project/metrics.rs",
    ] {
        project.write(file, fs::read(package.join("../../..").join(file)).unwrap());
    }
    project
}

#[test]
fn an_edit_to_one_backend_leaves_the_records_of_the_others_current() {
    let project = checkout();
    let cpu = &project.run("run F001 --json").exits(0).json()[0];
    let gpu = &with_gpu(&project, "sound", "run F001 --json").exits(0).json()[0];
    assert!(cpu["environment"]["versions"]["shlex"].is_null());
    assert!(gpu["environment"]["versions"]["shlex"].is_string());
    let changed = |accelerator: &str| {
        let status = project.run(&format!("status F001 --json --accelerator {accelerator}"));
        let row = &status.json()[0];
        json!([row["state"], row["changed"]])
    };
    assert_eq!(changed("gpu"), json!(["current", []]));
    project.run("prune").exits(0).prints("kept 2");
    project.run("replay F001").exits(0).omits("stale");

    project.replace("src/kernel.rs", "0.5", "0.6");
    project.replace("Cargo.lock", "\"shlex\"\nversion = \"2.", "\"shlex\"\nversion = \"2.9");
    project.run("status").notes("older than its checkout");
    assert_eq!(changed("cpu"), json!(["current", []]));
    assert_eq!(changed("gpu"), json!(["stale", ["crate:shlex", "fixture-suite/src/kernel.rs"]]));
}

#[test]
fn a_binary_older_than_its_checkout_says_so_and_prunes_nothing() {
    let project = checkout();
    project.append("src/fair_coin.rs", "// A comment changes nothing.\n");
    project.run("run --all").exits(0).omits("warning");
    let row = |id: &str| {
        let row = &project.run(&format!("status {id} --json")).exits(0).json()[0];
        json!([row["state"], row["outcome"], row["changed"]])
    };

    project.replace("src/fair_coin.rs", "5000", "6000");
    project
        .run("status")
        .exits(0)
        .notes("older than its checkout (fixture-suite/src/fair_coin.rs changed)");
    for run in ["run F001", "run --all --steps 2"] {
        let ran = project.run(run).exits(0);
        assert_eq!(ran.stderr.matches("older than its checkout").count(), 1, "{run}");
    }
    assert_eq!(row("F001"), json!(["stale", null, ["fixture-suite/src/fair_coin.rs"]]));
    assert_eq!(row("F002"), json!(["current", "met", []]));
    for command in ["prune", "sweep", "gate"] {
        project.run(command).exits(2).notes("rebuild it");
    }

    project.append("src/fair_coin.rs", "use crate::misbehave;\n");
    assert_eq!(row("F002"), json!(["stale", null, ["checkout"]]));
}
