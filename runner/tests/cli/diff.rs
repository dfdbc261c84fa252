//! `diff` and `replay`.

use serde_json::json;

use crate::project::{Project, Ran, score};
use crate::status::{fickle, run_scoring};

#[test]
fn diff_names_the_one_thing_that_can_have_changed_a_verdict() {
    let edit_code: fn(&Project) = |project| project.append("X001.sh", "true\n");
    let tighten: fn(&Project) = |project| project.replace("registry.toml", "0.5", "2");
    let nothing: fn(&Project) = |_| {};
    let cases = [
        (edit_code, "0", "", "code", "because of the code"),
        (tighten, "1", "", "checks", "score >= 0.5 → >= 2.0"),
        (tighten, "1", "--seed 2", "checks", "because of the checks"),
        (nothing, "0", "--threads 2", "environment", "threads 1 → 2"),
        (nothing, "0", "--seed 2", "seed", "seed: 1 → 2"),
        (nothing, "0", "--variant wide", "params", "width none → 2"),
        (nothing, "0", "--steps 2", "steps", "full → 2"),
        (edit_code, "0", "--seed 2", "several", "cannot be told"),
        (tighten, "0", "", "several", "cannot be told"),
        (nothing, "0", "", "unrecorded", "not deterministic"),
    ];
    for (change, score, flags, cause, text) in cases {
        let project = fickle();
        project.append("registry.toml", "[variant.wide]\nwidth = 2\n");
        let old = run_scoring(&project, "1", "");
        change(&project);
        let new = run_scoring(&project, score, flags);
        project.run(&format!("diff {old} {new}")).exits(0).prints("met → not met").prints(text);
        assert_eq!(
            project.run(&format!("diff {old} {new} --json")).json()["cause"],
            cause,
            "{text}"
        );
    }
}

#[test]
fn diff_refuses_what_it_cannot_compare() {
    let project = fickle();
    let record = project.unseal(&run_scoring(&project, "1", ""));
    project.write("other.json", project.read(&record).replace("X001", "X002"));
    project.write("bad.json", "{");
    project
        .run(&format!("diff {record} {record}"))
        .exits(0)
        .prints("0 measurements moved, 1 the same");
    project.run(&format!("diff {record} other.json")).exits(2).notes("different proofs");
    project.run(&format!("diff {record} none.json")).exits(2).notes("no record at");
    project.run(&format!("diff {record} bad.json")).exits(3).notes("cannot read bad.json");
}

#[test]
fn replay_compares_bits_and_writes_nothing() {
    let project = fickle();
    let replay = |score| Ran::of(project.command("replay X001 --json").env("SCORE", score));
    replay("0").exits(2).notes("no complete full record");
    run_scoring(&project, "0.0", "");
    assert_eq!(replay("0").exits(0).json()["identical"], true);
    assert_eq!(
        replay("5e-324").exits(1).json()["moved"],
        json!([{"name": "score", "old": 0.0, "new": 5e-324}])
    );
    replay("-0.0").exits(1);
    assert_eq!(replay("0, \"extra\": 1").exits(1).json()["moved"][0]["name"], "extra");
    replay("").exits(3).notes("crashed");
    assert_eq!(project.records("X001").len(), 1);
}

#[test]
fn replay_repeats_the_recorded_seed_threads_steps_and_parameters() {
    let project = Project::with_script(&score(
        "$PROOF_SEED$PROOF_THREADS$PROOF_STEPS, \\\"params\\\": $PROOF_PARAMS, \\\"x\\\": NaN",
    ));
    project.append("registry.toml", "[variant.wide]\nwidth = 2\n");
    let record = run_scoring(&project, "", "--seed 7 --threads 3 --steps 5 --variant wide");
    project.replace("registry.toml", "width = 2", "width = 4");
    project.run(&format!("replay {record}")).exits(0).prints("is identical");
    project
        .run(&format!("replay {record} --threads 2"))
        .exits(1)
        .prints("735.0")
        .prints("threads 3 → 2");
}

#[test]
fn replay_of_a_stale_record_names_the_edit_and_an_error_has_nothing_to_replay() {
    let project = Project::with_script(&score("1"));
    project.run("run X001");
    project.write("X001.sh", score("2"));
    project
        .run("replay X001")
        .exits(1)
        .notes("stale (X001.sh changed)")
        .prints("because of the code");
    project.write("X001.sh", "exit 1");
    let error = run_scoring(&project, "", "");
    project.run(&format!("replay {error}")).exits(2).notes("the record of an error");
}
