//! Which cells take the machine's idle cores.

use std::thread;

use serde_json::{Value, json};

use crate::project;
use crate::project::{Project, Ran, entry, score};

fn cores() -> usize {
    thread::available_parallelism().unwrap().get()
}

fn declared(project: &Project, arguments: &str, variables: &[(&str, &str)]) -> Ran {
    Ran::of(project.command(arguments).env("ANY_THREADS", "1").envs(variables.iter().copied()))
}

/// The threads in a record, and the share that its proof began with.
fn threads_and_share(record: &Value) -> Value {
    json!([
        record["environment"]["threads"],
        record["measurements"]["share"].as_f64().unwrap() as u64
    ])
}

#[test]
fn a_lone_cell_takes_every_core_only_where_that_cannot_change_its_result() {
    let project = project();
    for (flags, variable, expected) in [
        ("", "ANY_THREADS", cores()),
        ("", "UNDECLARED", 1),
        ("--threads 1", "ANY_THREADS", 1),
        ("--threads 5", "ANY_THREADS", 5),
        ("--accelerator gpu", "ANY_THREADS", 1),
    ] {
        let mut run = project.command(&format!("run F002 --json {flags}"));
        run.env("MISBEHAVE", "share").env(variable, "1");
        run.envs(flags.contains("gpu").then_some(("GPU", "sound")));
        let record = &Ran::of(&mut run).exits(0).json()[0];
        assert_eq!(threads_and_share(record), json!([expected, expected]), "{flags} {variable}");
    }

    project.append("registry.toml", &entry("X001"));
    project.write("X001.sh", score("$PROOF_THREADS"));
    let command = &declared(&project, "run X001 --json", &[]).exits(0).json()[0];
    assert_eq!(command["measurements"]["score"], 1.0);
}

#[test]
fn a_cell_stays_within_what_slurm_has_allotted() {
    for name in ["SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"] {
        let ran = declared(&project(), "run F002 --json", &[("MISBEHAVE", "share"), (name, "1")]);
        assert_eq!(threads_and_share(&ran.exits(0).json()[0]), json!([1, 1]));
    }
}

#[test]
fn a_running_cell_gains_the_cores_of_one_that_has_finished() {
    let project = project();
    let words = "share mark@2 await-mark await-cores@2";
    let sweep = "sweep F002 --seeds 1,2 --jobs 2 --timeout 60s";
    declared(&project, sweep, &[("MISBEHAVE", words), ("SLURM_CPUS_PER_TASK", "2")]).exits(0);
    for record in project.records("F002") {
        assert_eq!(threads_and_share(&record), json!([cores().min(2), 1]));
    }
}

#[test]
fn a_replay_takes_every_core_and_is_identical_on_one() {
    let project = project();
    declared(&project, "run F002", &[]).exits(0);
    declared(&project, "replay F002 --threads 1", &[]).exits(0).prints("is identical");

    // This proof measures its threads, which shows how many the replay had.
    declared(&project, &format!("run F001 --threads {}", cores() + 1), &[]).exits(0);
    let moved = format!("threads {} → {}", cores() + 1, cores());
    declared(&project, "replay F001", &[]).exits(1).prints(&moved);
    project.run("replay F001").exits(0);
}

#[test]
fn a_ladder_joins_runs_whose_threads_cannot_have_mattered() {
    let project = project();
    project.run("sweep F001 --budgets 4000 --threads 1").exits(0);
    project.run("sweep F001 --budgets 5000 --threads 2").exits(0);
    project.run("cliff F001").exits(2).notes("differ in threads");
    declared(&project, "cliff F001", &[]).exits(0);
}
