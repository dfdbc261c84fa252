//! Cells that run one after another in one worker.

use std::process::Command;

use serde_json::{Value, json};

use crate::project;
use crate::project::{Project, Ran, eventually, is_running};

const FOUR: &str = "sweep F002 --seeds 1..=4 --jobs 1";

fn reusing(project: &Project, arguments: &str, words: &str) -> Command {
    let mut command = project.command(arguments);
    command.env("GPU", "sound").env("REUSE", "1").env("MISBEHAVE", format!("process {words}"));
    command
}

fn processes(project: &Project) -> Vec<i32> {
    project.read("processes").lines().map(|line| line.parse().unwrap()).collect()
}

/// A letter for each cell in turn, which changes where a new worker took over.
fn workers(project: &Project) -> String {
    let processes = processes(project);
    let runs = processes.chunk_by(PartialEq::eq).zip('a'..);
    runs.map(|(run, letter)| letter.to_string().repeat(run.len())).collect()
}

fn by_seed(project: &Project) -> Vec<Value> {
    let mut records = project.records("F002");
    records.sort_by_key(|record| record["seed"].as_u64());
    records
}

#[test]
fn cells_share_a_worker_only_where_the_backend_allows_it() {
    let allowed = project();
    Ran::of(&mut reusing(&allowed, FOUR, "")).exits(0);
    assert_eq!(workers(&allowed), "aaaa");
    assert!(!is_running(processes(&allowed)[0]));

    let on_cpu = project();
    Ran::of(&mut reusing(&on_cpu, &format!("{FOUR} --accelerator cpu"), "")).exits(0);
    assert_eq!(workers(&on_cpu), "abcd");
}

#[test]
fn runs_and_replays_share_a_worker_too() {
    let project = project();
    Ran::of(&mut reusing(&project, "run --all", "")).exits(0);
    Ran::of(&mut reusing(&project, "replay F002 F001 F002", "")).exits(0).prints("3 of 3");
    assert_eq!(workers(&project), "abb");
}

#[test]
fn a_failure_costs_only_its_own_cell() {
    for (word, kind, cause) in [
        ("panic", "crash", "the shapes differ"),
        ("panic-elsewhere", "crash", "the device was lost"),
        ("exit", "crash", "exited with code 0 before the proof returned"),
        ("kill", "crash", "SIGKILL"),
        ("fail", "failed", "no such data"),
        ("poison", "crash", "an illegal address was read"),
        ("hang", "timeout", "timed out"),
    ] {
        let project = project();
        let timeout = if word == "hang" { "--timeout 3s" } else { "" };
        let sweep = format!("{FOUR} {timeout}");
        Ran::of(&mut reusing(&project, &sweep, &format!("{word}@2"))).exits(3);
        assert_eq!(workers(&project), "aabb", "{word}");
        let records = by_seed(&project);
        let outcomes = Value::from_iter(records.iter().map(|record| record["outcome"].clone()));
        assert_eq!(outcomes, json!(["met", "error", "met", "met"]), "{word}");
        assert_eq!(records[1]["error_kind"], kind, "{word}");
        assert!(records[1]["error"].as_str().unwrap().contains(cause), "{}", records[1]["error"]);
    }
}

#[test]
fn a_miss_stands_though_the_device_then_fails() {
    let project = project();
    Ran::of(&mut reusing(&project, FOUR, "nan@2 poison@2")).exits(1);
    assert_eq!(by_seed(&project)[1]["outcome"], "not_met");
}

#[test]
fn a_worker_that_a_cell_has_marked_is_replaced_at_no_cost() {
    for word in ["lose", "wander", "orphan"] {
        let project = project();
        Ran::of(&mut reusing(&project, FOUR, &format!("{word}@2"))).exits(0);
        assert_eq!(workers(&project), "aabb", "{word}");
        assert!(word != "orphan" || !is_running(project.pid("pid")));
    }
}

#[test]
fn output_examples_and_memory_are_a_cells_own() {
    let project = project();
    Ran::of(&mut reusing(&project, FOUR, "say nan hoard@2 numbered@3")).exits(1);
    assert_eq!(workers(&project), "aaaa");
    for (record, seed) in by_seed(&project).iter().zip(1..) {
        let printed = json!({ "stdout": format!("out {seed}"), "stderr": format!("error {seed}") });
        assert_eq!(record["output"], printed);
        assert_eq!(record["curves"].as_array().unwrap().len(), 1);
        assert_eq!(record["examples"].is_null(), seed != 3);
        if let Some(peak) = record["peak_memory_bytes"].as_u64() {
            assert_eq!(peak > 100 << 20, seed == 2, "seed {seed} peaked at {peak}");
        }
    }
}

#[test]
fn a_used_worker_does_not_outlive_a_killed_runner() {
    let project = project();
    let mut runner = project.spawn(&mut reusing(&project, FOUR, "hang@2"));
    let worker = project.pid("pid");
    assert_eq!(workers(&project), "aa");
    runner.kill().unwrap();
    runner.wait().unwrap();
    eventually("the worker ends", || !is_running(worker));
    assert_eq!(project.temporary().read_dir().unwrap().count(), 0);
}
