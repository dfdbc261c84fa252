//! `replay` of several records.

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

use crate::project::{Project, Ran, score};

/// X001 to X003, each with a record. Each then runs the shell text in `ID.then`, which is no source.
fn recorded() -> Project {
    let project = Project::new();
    for id in ["X001", "X002", "X003"] {
        project.add_proof(id, &format!("value=1\n. ./{id}.then\n{}", score("$value")));
        project.write(&format!("{id}.then"), "");
    }
    project.run("run --all").exits(0);
    project
}

fn column(results: &Value, key: &str) -> Value {
    results.as_array().unwrap().iter().map(|result| result[key].clone()).collect()
}

#[test]
fn a_failure_hides_no_other_result_and_the_worst_code_wins() {
    let project = recorded();
    let all = "replay X003 X002 X001";
    project.run(all).exits(0).prints("3 of 3 replays identical");
    project.write("X002.then", "value=2");
    project.run(all).exits(1).prints("2 of 3 replays identical, 1 different");
    project.write("X003.then", "exit 7");
    project.run(all).exits(3).notes("results/X003/").prints("1 different, 1 unfinished");

    let results = project.run(&format!("{all} --json")).exits(3).json();
    assert_eq!(column(&results, "identical"), json!([false, false, true]));
    assert!(results[0]["error"].as_str().unwrap().contains("code 7"));
    assert_eq!(results[1], project.run("replay X002 --json").exits(1).json());
}

#[test]
fn every_bad_argument_is_named_and_nothing_runs() {
    let project = recorded();
    project.write("X001.then", "touch ran");
    project.write("bad.json", "{");
    project
        .run("replay X001 X009 none.json")
        .exits(2)
        .notes("X009")
        .notes("no record at none.json");
    project.run("replay X001 bad.json X009").exits(3).notes("cannot read bad.json").notes("X009");
    assert!(!project.path("ran").exists());
}

#[test]
fn jobs_run_at_once_each_with_its_recorded_threads() {
    let project = recorded();
    project.write("X002.then", "value=$PROOF_THREADS");
    project.run("run X002 --seed 2 --threads 3").exits(0);
    for (own, other) in [("X001", "X002"), ("X002", "X001")] {
        let meet = format!("touch at-{own}\nuntil [ -e at-{other} ]; do sleep 0.1; done");
        project.write(&format!("{own}.then"), format!("value=$PROOF_THREADS\n{meet}"));
    }
    project.run("replay X001 X002 --jobs 2 --timeout 60s").exits(0);
}

#[test]
fn ctrl_c_keeps_finished_results_and_calls_no_other_identical() {
    let project = recorded();
    project.write("X002.then", "echo $$ > pid\nsleep 600");
    let runner = project.spawn(&mut project.command("replay X001 X002 X003 --json"));
    project.pid("pid");
    kill(Pid::from_raw(runner.id() as i32), Signal::SIGINT).unwrap();
    let results = Ran::from(runner.wait_with_output().unwrap()).exits(130).json();
    assert_eq!(column(&results, "identical"), json!([true, false, false]));
    assert_eq!(results[2]["error"], "the replay was interrupted");
}
