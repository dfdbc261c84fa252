//! A miss stands: nothing that follows it in its run, and no rerun, prune or copy, washes it away.

use std::fs;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::json;

use crate::project::{Project, Ran, score};
use crate::status::{fickle, row, run_scoring};

/// A project whose proof does what `$SCRIPT` says, so that runs of the same code can differ.
fn puppet() -> Project {
    Project::with_script("eval \"$SCRIPT\"\n")
}

fn run(project: &Project, script: &str, flags: &str) -> Ran {
    Ran::of(project.command(&format!("run X001 {flags}")).env("SCRIPT", script))
}

fn output(json: &str) -> String {
    format!("printf %s '{json}' > \"$PROOF_OUTPUT\"\n")
}

fn meta(json: &str) -> String {
    format!("printf %s '{json}' > \"$PROOF_META\"\n")
}

#[track_caller]
fn assert_outlasts_a_rerun(project: &Project) {
    run(project, &score("1"), "").exits(1).notes("unstable");
    project.run("gate").exits(1);
}

#[test]
fn a_failing_or_non_finite_measurement_is_a_miss_whatever_follows() {
    let many = format!(r#"{{"a": [{}1], "score": 0}}"#, "1,".repeat(10_000));
    let scripts = [
        score("0") + "exit 1",
        score("NaN") + "exit 1",
        score("0") + "kill -KILL $$",
        score("0") + "kill -KILL 0",
        score("0") + &meta(r#"{"device": 7}"#),
        score("0") + &meta("{"),
        score("0") + ": > X001.sh~",
        score("null"),
        score("nan"),
        score("-inf"),
        output(r#"{"score": "NaN"}"#),
        output(r#"{"other": null, "score": 0}"#),
        output(r#"{"score": 0, "other": "#),
        output(r#"{"score": NaN, "score": 1}"#),
        output(r#"{"score": 1, "score": NaN}"#),
        output(r#"{"a": 1, "a": 1, "score": 0}"#),
        output(r#"{"score": 1, "other": Infinity}"#) + "exit 1",
        output(&many),
        r#"printf '{"name": "caf\351", "score": 0}' > "$PROOF_OUTPUT""#.to_owned(),
        score("1") + r#"printf '{"device": "\351", "curves": {"a": [NaN]}}' > "$PROOF_META""#,
    ];
    for script in scripts {
        let project = puppet();
        project.replace("registry.toml", "sources = [\"X001.sh\"]", "sources = ['X001.sh*']");
        run(&project, &script, "").exits(1);
        let _ = fs::remove_file(project.path("X001.sh~"));
        assert_outlasts_a_rerun(&project);
    }
}

#[test]
fn a_loss_that_is_not_finite_is_a_miss_wherever_it_is_written() {
    let texts = [
        r#"{"device": 7, "curves": {"a": [1, NaN]}}"#,
        r#"{"accelerator": "tpu", "curves": {"a": [1, NaN]}}"#,
        r#"{"versions": [], "curves": {"b": "flat", "a": [[1, Infinity]]}}"#,
        r#"{"curves": {"a": [1, "high", NaN]}}"#,
        r#"{"curves": {"a": [1, null]}}"#,
        r#"{"curves": {"a": [1, NaN, "#,
        r#"{"curves": {"a": {"loss": [1], "val_loss": [1, NaN]}}}"#,
        r#"{"curves": {"a": {"loss": [NaN], "loss": [1]}}}"#,
        r#"{"curves": {"a": [NaN], "a": [1]}}"#,
        r#"{"curves": {"a": [NaN]}, "curves": {"a": [1]}}"#,
        r#"{"curves": [1, NaN]}"#,
    ];
    for text in texts {
        let project = puppet();
        run(&project, &(score("1") + &meta(text)), "").exits(1).prints("diverged_loss");
        assert_outlasts_a_rerun(&project);
    }
    let harmless = r#"{"curves": {"a": {"loss": [1], "val_loss": [null, 1], "norm": [Infinity]}}}"#;
    run(&puppet(), &(score("1") + &meta(harmless)), "").exits(0);
}

#[test]
fn a_miss_outlasts_a_timeout_with_sigterm_ignored() {
    std::thread::scope(|scope| {
        for written in [score("0"), meta(r#"{"curves": {"a": [NaN]}}"#)] {
            scope.spawn(move || {
                let project = puppet();
                let script = format!("trap '' TERM\n{written}: > wrote; sleep 600");
                // A busy machine may not get that far within a short timeout.
                let mut runs = ["500ms", "5s", "30s"]
                    .into_iter()
                    .map(|timeout| run(&project, &script, &format!("--timeout {timeout}")));
                let ran = runs.find(|_| project.path("wrote").exists()).unwrap();
                ran.exits(1).prints("timed out");
                assert_outlasts_a_rerun(&project);
            });
        }
    });
}

fn interrupt(project: &Project, script: &str) {
    let script = format!("{script}sleep 600 & echo $$ > ready; wait");
    let runner = project.spawn(project.command("run X001").env("SCRIPT", script));
    project.pid("ready");
    kill(Pid::from_raw(runner.id() as i32), Signal::SIGINT).unwrap();
    Ran::from(runner.wait_with_output().unwrap()).exits(130);
}

#[test]
fn an_interrupt_keeps_a_miss_but_not_what_is_written_while_winding_down() {
    for miss in [meta(r#"{"curves": {"a": [NaN]}}"#), score("0") + "sleep 0.1\n"] {
        let project = puppet();
        interrupt(&project, &miss);
        assert_outlasts_a_rerun(&project);
    }

    let project = puppet();
    interrupt(
        &project,
        &format!("finish() {{\nsleep 0.5\n{}exit 0\n}}\ntrap finish TERM\n", score("0")),
    );
    assert!(project.records("X001").is_empty());
}

#[test]
fn a_run_that_failed_is_never_a_pass_whatever_the_checks_become() {
    let project = puppet();
    run(&project, &(score("0.4") + "exit 7"), "").exits(1).prints("exited with code 7");
    project.run("gate").exits(1).prints("exited with code 7");
    project.replace("registry.toml", "0.5", "0.3");
    project.run("gate").exits(3).prints("exited with code 7");

    let project = puppet();
    run(&project, &(score("0.6") + "exit 7"), "").exits(3);
    run(&project, &score("1"), "").exits(0);
    project.replace("registry.toml", "0.5", "0.7");
    project.run("gate").exits(1).prints("unstable");
}

#[test]
fn each_miss_that_still_counts_is_named_until_none_is_left() {
    let project = puppet();
    run(&project, &score("0.1"), "").exits(1);
    run(&project, &score("0.2"), "").exits(1);
    let named = |ran: Ran| {
        let mut words = ran.stderr.split_whitespace();
        words.find(|word| word.ends_with(".json")).map(str::to_owned)
    };
    let mut miss = named(run(&project, &score("1"), "").exits(1));
    for _ in 0..2 {
        project.run("gate").exits(1);
        miss = named(project.run(&format!("retract {} --reason flaky", miss.unwrap())).exits(0));
    }
    assert_eq!(miss, None);
    Ran::of(project.command("gate").env("SCRIPT", score("1"))).exits(0);
}

#[test]
fn what_is_not_known_to_fail_stays_an_error() {
    let wrong_device = score("0") + &meta(r#"{"accelerator": "gpu"}"#);
    for script in [output(r#"{"score": 0"#), output(r#"{"score": "0.1"}"#), wrong_device] {
        run(&puppet(), &script, "").exits(3);
    }
    run(&puppet(), &(score("0") + "exit 1"), "--steps 2").exits(3);
}

#[test]
fn a_string_or_null_that_no_check_uses_is_ignored_with_a_note() {
    let text =
        r#"{"score": 0.9, "quiz": {"alias": "quiz", "acc": 0.9, "stderr": "N/A"}, "limit": null}"#;
    let ran = run(&puppet(), &output(text), "--json").exits(0);
    let ran = ran.notes("`quiz.alias`, `quiz.stderr`, `limit`");
    assert_eq!(ran.json()[0]["measurements"], json!({"score": 0.9, "quiz.acc": 0.9}));
}

#[test]
fn prune_keeps_a_stale_miss_unless_it_is_told_otherwise() {
    let project = fickle();
    project.replace("registry.toml", "sources = [\"X001.sh\"]", "sources = ['X001.sh*']");
    let miss = run_scoring(&project, "0", "");
    project.write("X001.sh~", "");
    // Nor does a check that is loose for a moment let it go.
    project.replace("registry.toml", "0.5", "-0.5");
    project.run("prune").exits(0).prints("kept 1, among them a stale miss");
    project.replace("registry.toml", "-0.5", "0.5");
    fs::remove_file(project.path("X001.sh~")).unwrap();
    run_scoring(&project, "1", "");
    project.run("prune --misses").exits(0).prints("kept 2");
    project.run("gate").exits(1);

    project.write("X001.sh~", "");
    project.run("prune --misses").exits(0).prints(&miss);
    assert!(project.records("X001").is_empty());
}

#[test]
fn prune_keeps_every_seed_of_a_stale_mean_that_missed() {
    let project = fickle();
    project.replace("registry.toml", "at_least = 0.5", "at_least = 0.5, over = 'mean'");
    project.append("registry.toml", "[matrix.core]\ncount = 2\n");
    let script = project.read("X001.sh");
    run_scoring(&project, "0.5", "--seed 1");
    run_scoring(&project, "0.25", "--seed 2");
    project.append("X001.sh", "\n");
    run_scoring(&project, "1", "--seed 1");
    project.append("X001.sh", "\n");
    project.run("prune").exits(0).prints("Removed 1 stale record");
    project.write("X001.sh", script);
    run_scoring(&project, "1", "--seed 1");
    project.run("gate --matrix core").exits(1).prints("the mean of score is 0.375");
}

#[test]
fn a_miss_counts_wherever_a_copy_has_put_it() {
    for folder in
        ["X001/X001", "x001", "results/X001", "shard 2/x001", "X001 copy", "X002/X001", "."]
    {
        let project = fickle();
        project.add_proof("X002", &score("1"));
        let miss = run_scoring(&project, "0", "");
        let moved = miss.replace("X001", folder);
        let text = project.read(&miss);
        fs::remove_file(project.path(&miss)).unwrap();
        project.write(&moved, text);
        run_scoring(&project, "1", "");
        project.run("gate X001").exits(1).prints("unstable");
        project.run(&format!("retract '{moved}' --reason 'bad driver'")).exits(0);
        project.run("gate X001").exits(0);
    }
}

#[test]
fn in_a_nested_folder_only_what_is_named_as_a_record_can_be_damaged() {
    let project = fickle();
    let pass = run_scoring(&project, "1", "");
    project.write("results/X001/plots/settings.json", "{\"dpi\": 300}");
    project.run("gate").exits(0);
    project.write(&pass.replace("X001", "X001/X001"), "{");
    project.run("gate").exits(3).prints("results/X001/X001/");
    assert_eq!(row(&project)["standing"], "error");
}
