//! What the runner asks of a device before it runs on it, and before it counts what ran.

use std::fs;

use serde_json::json;

use crate::project::{Project, Ran};
use crate::{BINARY, project, with_gpu};

/// How often parity has been checked, which the pretend GPU notes in the working directory.
fn checks(project: &Project) -> usize {
    fs::read_to_string(project.path("parity.log")).unwrap_or_default().lines().count()
}

#[test]
fn every_command_that_falls_back_to_the_cpu_gives_the_hint() {
    let project = project();
    project.append("registry.toml", "[matrix.two]\nseeds = [1, 2]\n");
    for command in [
        "run F001 --json",
        "run F001 --backend plain",
        "sweep F001",
        "sweep F001 --dry-run",
        "sweep F001 --steps 1 --json",
        "sweep F001 --budgets 5000",
        "sweep F001 --matrix two --shard 1/2 --accelerator auto",
    ] {
        project.run(command).notes("set GPU for a pretend one\nor do without");
    }
    project.run("doctor").prints("set GPU for a pretend one\nor do without");
    project.run("sweep F001 --accelerator cpu").exits(0).omits("set GPU");
}

#[test]
fn parity_is_checked_once_among_parallel_workers_and_later_runs() {
    let project = project();
    with_gpu(&project, "slow", "sweep F001 --seeds 1..=4 --jobs 4 --steps 1").exits(0);
    with_gpu(&project, "slow", "run F002").exits(0);
    assert_eq!(checks(&project), 1);
}

#[test]
fn another_driver_device_or_binary_is_checked_anew() {
    let project = project();
    with_gpu(&project, "sound", "run F001").exits(0);
    for (name, value) in [("DRIVER", "2.0"), ("CARD", "Pretend 9001")] {
        Ran::of(project.command("run F001").env("GPU", "wrong").env(name, value)).exits(3);
    }

    // Copied by another process, as one that holds it open for writing would keep it from starting.
    let binary = project.path("suite");
    let copy = |script| {
        let mut shell = std::process::Command::new("sh");
        Ran::of(shell.args(["-c", script, BINARY]).arg(&binary)).exits(0);
    };
    let other = Project::with_binary(&binary);
    let run = || {
        Ran::of(
            other.command("run F001").env("GPU", "wrong").env("XDG_CACHE_HOME", project.cache()),
        )
    };
    copy(r#"cp "$0" "$1""#);
    run().exits(0);
    // macOS would refuse a binary whose signature no longer holds.
    if cfg!(target_os = "linux") {
        copy(r#"echo >> "$1""#);
        run().exits(3).notes("fails parity");
    }
}

#[test]
fn a_failure_is_not_remembered_and_doctor_revokes_a_pass() {
    let project = project();
    for failing in ["wrong", "wrong", "panicky", "wrong"] {
        with_gpu(&project, failing, "run F001").exits(3);
    }
    with_gpu(&project, "sound", "run F001").exits(0);
    with_gpu(&project, "wrong", "doctor").exits(3).notes("fails parity");
    with_gpu(&project, "wrong", "run F001").exits(3).notes("fails parity");
}

#[test]
fn without_a_cache_parity_is_checked_every_time() {
    let project = project();
    fs::write(project.cache(), "not a folder").unwrap();
    with_gpu(&project, "sound", "run --all").exits(0);
    assert_eq!(checks(&project), 2);
}

#[test]
fn a_tolerance_of_zero_is_called_equal_bits() {
    let doctor = |gpu| Ran::of(project().command("doctor").env("GPU", gpu).env("EXACT", "1"));
    doctor("sound").exits(0).prints("ok: equal bits");
    doctor("wrong").exits(3).notes("gradients by 5.0e-1, where equal bits are required");
}

fn emulated(project: &Project, arguments: &str) -> Ran {
    Ran::of(project.command(arguments).env("GPU", "sound").env("CARD", "Pretend 9000 (emulated)"))
}

#[test]
fn no_reader_takes_an_emulated_record_for_evidence() {
    let project = project();
    project.append("registry.toml", "[variant.same]\nbias = 0.5\n");
    project.replace("registry.toml", "seed = 7", "seed = 7\nprimary = 'heads'\nbetter = 'higher'");
    emulated(&project, "run F001").exits(0).notes("is not evidence");
    emulated(&project, "sweep F001 --variants base,same").exits(3).prints("emulated");
    emulated(&project, "sweep F001 --budgets 4000,5000,6000").exits(3);
    assert_eq!(project.records("F001").len(), 6);

    let on_gpu = |command| project.run(&format!("{command} --accelerator gpu"));
    on_gpu("gate F001").exits(3).prints("emulated");
    on_gpu("status F001").prints("missing").prints("6 emulated records");
    assert!(on_gpu("show F001 --json").json()["record"].is_null());
    assert_ne!(on_gpu("compare F001 --variants base,same").code, Some(0));
    assert_ne!(on_gpu("cliff F001 --measurement heads").code, Some(0));
    assert_eq!(on_gpu("report --out site --json").json()["records"], 0);
    assert_eq!(project.run("export --json").json(), json!([]));

    emulated(&project, "replay F001").exits(2);
    let path = &project.files("results/F001")[0];
    emulated(&project, &format!("replay {path}")).exits(0).prints("is identical");
    project.run("prune").exits(0).prints("kept 6");

    with_gpu(&project, "sound", "sweep F001 --variants base,same").exits(0);
    with_gpu(&project, "sound", "sweep F001 --budgets 4000,5000,6000").exits(0);
    on_gpu("compare F001 --variants base,same").exits(0);
    on_gpu("cliff F001 --measurement heads").exits(0);
}

#[test]
fn an_emulated_run_neither_confirms_nor_unsettles_a_real_one() {
    let project = project();
    with_gpu(&project, "sound", "run F002").exits(0);
    emulated(&project, "sweep F002 --force").exits(3);
    let mut miss = project.command("run F002");
    Ran::of(miss.env("GPU", "sound").env("CARD", "(emulated)").env("MISBEHAVE", "nan")).exits(1);
    project.run("gate F002 --accelerator gpu").exits(0);
}

#[test]
fn a_smoke_sweep_passes_on_an_emulator() {
    emulated(&project(), "sweep --steps 2").exits(0);
}
