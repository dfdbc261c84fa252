//! Traces in the command protocol, and what `replay` and `status` make of runs that part.

use serde_json::{Value, json};

use crate::project::{Project, Ran, STEERED, score};
use crate::status::{fickle, row, run_scoring};

/// X001 reports `$VALUES` as its curves, and its fixture `$BUILD`.
fn project() -> Project {
    let curves = |name| format!("echo \"{{\\\"curves\\\": ${name}}}\" > \"$PROOF_META\"\n");
    let project = Project::with_script(&(curves("VALUES") + &score("1")));
    let fixture = format!("[fixture.model]\ncommand = ['sh', 'model.sh']\n{STEERED}");
    project.append("registry.toml", &format!("needs = ['model']\n{fixture}"));
    project.write("model.sh", curves("BUILD") + "touch \"$PROOF_DIRECTORY/weights\"");
    project
}

fn with(project: &Project, arguments: &str, build: &Value, own: &Value) -> Ran {
    let mut command = project.command(arguments);
    Ran::of(command.env("BUILD", build.to_string()).env("VALUES", own.to_string()))
}

fn traced(last: &str) -> Value {
    json!({"train": {"trace": [[1, "a"], [2, last]]}})
}

#[test]
fn replay_rebuilds_a_fixture_and_names_it_before_the_stage_that_it_spoiled() {
    let project = project();
    with(&project, "run X001", &traced("b"), &traced("c")).exits(0);
    let curves = project.records("X001").remove(0)["curves"].take();
    assert_eq!(curves[1]["trace"], json!([[1, "a"], [2, "b"]]));

    with(&project, "replay X001", &traced("b"), &traced("c")).exits(0).prints("4 digests");
    with(&project, "replay X001", &traced("b"), &traced("y"))
        .exits(1)
        .prints("The weights first differ in `train` at step 2: c → y");
    with(&project, "replay X001", &traced("x"), &traced("y")).exits(1).prints(
        "The weights first differ in the fixture `model`, in `model/train` at step 2: b → x",
    );
    let found = with(&project, "replay X001 --json", &traced("x"), &traced("y")).json();
    let first =
        json!({"fixture": "model", "stage": "model/train", "step": 2, "old": "b", "new": "x"});
    assert_eq!(found["trace"], json!({"agreed": 1, "first_difference": first}));
}

#[test]
fn without_a_trace_the_losses_show_the_first_stage_and_step() {
    let project = project();
    // The order of training is not that of the alphabet.
    let stages = |warm: &str, tune: &str| format!("{{\"warm\": {warm}, \"tune\": {tune}}}");
    let run = |arguments: &str, own: String| {
        Ran::of(project.command(arguments).env("BUILD", "{}").env("VALUES", own))
    };
    let validated = |loss| format!("{{\"loss\": [3, 2], \"validation_loss\": [[1, {loss}]]}}");
    run("run X001", stages("[9, 8, 7]", &validated(5))).exits(0);
    run("replay X001", stages("[[1, 9], [3, 7], [4, 0]]", &validated(5))).exits(0);
    run("replay X001", stages("[9, 8, 7.5]", &validated(6)))
        .exits(1)
        .prints("The losses first differ in `warm` at step 3: 7.0 → 7.5")
        .prints("The losses moved with the same code");
    let found = run("replay X001 --json", stages("[9, 8, 7]", &validated(6))).exits(1).json();
    let first = json!({"stage": "tune", "step": 1, "old": 5.0, "new": 6.0});
    assert_eq!(found["losses"], json!({"agreed": 4, "first_difference": first}));
    assert_eq!(found["trace"], json!(null));
}

#[test]
fn a_malformed_trace_is_an_error_that_hides_no_divergence() {
    let project = project();
    for trace in
        [json!("a"), json!(["a"]), json!([[1, 2]]), json!([[-1, "a"]]), json!([[1, "a b"]])]
    {
        with(&project, "run X001", &json!({}), &json!({"train": {"trace": trace}}))
            .exits(3)
            .prints("a `trace` is a list of [step, digest] pairs");
    }
    let diverged = json!({"train": {"trace": 0, "loss": [null]}});
    with(&project, "run X001", &json!({}), &diverged).exits(1);
}

#[test]
fn status_gives_the_command_that_shows_where_two_current_records_differ() {
    let project = fickle();
    run_scoring(&project, "0.8", "");
    let old = run_scoring(&project, "0.8", "");
    run_scoring(&project, "", "");
    assert_eq!(row(&project)["differing"], json!(null));
    project.run("status").omits("differ");

    let new = run_scoring(&project, "0.9", "");
    let command = format!("proof-runner diff {old} {new}");
    assert_eq!(row(&project)["differing"], json!({"records": [old, new], "command": command}));
    for score in ["0.6", "0.7"] {
        run_scoring(&project, score, "--seed 2");
    }
    assert!(row(&project)["cells"][0]["differing"].is_object());
    project.run("status").exits(0).prints("as do those of 1 other cell").prints(&command);

    project.run(&format!("retract {new} --reason driver")).exits(0);
    assert_eq!(row(&project)["differing"], json!(null));
    project.append("X001.sh", "true\n");
    project.run("status").omits("differ");
}
