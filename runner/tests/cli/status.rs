//! `status`, and through it the counting rules.

use serde_json::{Value, json};

use crate::project::{Project, Ran, score};

/// A project whose score is whatever the environment says, so that reruns can disagree.
pub fn fickle() -> Project {
    Project::with_script(&score("${SCORE:?crashed}"))
}

/// Runs the proof of a [`fickle`] project, which crashes on an empty score. Returns the record's file.
pub fn run_scoring(project: &Project, score: &str, flags: &str) -> String {
    let ran = Ran::of(project.command(&format!("run X001 {flags}")).env("SCORE", score));
    ran.stdout.lines().find_map(|line| line.strip_prefix("Record: ")).unwrap().to_owned()
}

pub fn row(project: &Project) -> Value {
    project.run("status X001 --json").exits(0).json()[0].take()
}

#[test]
fn evidence_goes_from_missing_to_current_to_stale_and_back() {
    let project = Project::with_script(&score("1"));
    let brief = || {
        let row = row(&project);
        json!([row["proof"], row["state"], row["outcome"], row["changed"], row["cells"]])
    };
    assert_eq!(brief(), json!(["X001", "missing", null, [], []]));
    project.run("run X001");
    assert_eq!(brief(), json!(["X001", "current", "met", [], []]));
    project.append("X001.sh", "true\n");
    assert_eq!(brief(), json!(["X001", "stale", null, ["X001.sh"], []]));
    project.run("status").prints("changed: X001.sh").prints("0 current (0 met), 1 stale");
    project.write("X001.sh", score("1"));
    assert_eq!(brief(), json!(["X001", "current", "met", [], []]));
}

#[test]
fn stored_measurements_are_judged_by_todays_checks() {
    let project = Project::with_script(&score("0.7"));
    project.run("run X001").exits(0);
    project.replace("registry.toml", "0.5", "0.8");
    let tightened = row(&project);
    assert_eq!(
        json!([tightened["state"], tightened["outcome"], tightened["recorded_outcome"]]),
        json!(["current", "not_met", "met"])
    );
    project.run("status").exits(0).prints("the checks changed: it was recorded as met");
    project.replace("registry.toml", "\"score\"", "\"accuracy\"");
    assert_eq!(row(&project)["outcome"], "error");
}

#[test]
fn correcting_a_mistyped_check_needs_no_rerun() {
    let project = Project::with_script(&score("0.7"));
    project.replace("registry.toml", "\"score\"", "\"scroe\"");
    project.run("run X001").exits(3).prints("did you mean `score`?");
    project.replace("registry.toml", "\"scroe\"", "\"score\"");
    assert_eq!(row(&project)["outcome"], "met");
}

#[test]
fn runs_of_one_cell_count_as_the_rules_say() {
    let cases: [(&[&str], &str, bool, bool); 7] = [
        (&["1", "1"], "met", false, false),
        (&["0", "1", "1"], "not_met", true, false),
        (&["1", "0"], "not_met", true, false),
        (&["", ""], "error", false, false),
        (&["", "1"], "met", false, false),
        (&["1", ""], "met", false, true),
        (&["0", "", "1"], "not_met", true, false),
    ];
    for (scores, outcome, unstable, newer_error) in cases {
        let project = fickle();
        scores.iter().for_each(|score| drop(run_scoring(&project, score, "")));
        let row = row(&project);
        let found =
            json!([row["outcome"], row["unstable"], row["newer_error"].is_string(), row["cells"]]);
        assert_eq!(found, json!([outcome, unstable, newer_error, []]), "{scores:?}");
    }
}

#[test]
fn other_seeds_variants_devices_and_stale_records_are_never_pooled() {
    let project = fickle();
    project.append("registry.toml", "[variant.wide]\nwidth = 2\n");
    run_scoring(&project, "0", "");
    project.append("X001.sh", "true\n");
    for flags in ["--seed 2", "--variant wide", "--accelerator gpu", "--steps 3"] {
        run_scoring(&project, "0", flags);
    }
    run_scoring(&project, "1", "");
    let row = row(&project);
    assert_eq!(json!([row["outcome"], row["unstable"]]), json!(["met", false]));
    assert_eq!(row["cells"].as_array().unwrap().len(), 3);
    project.run("status").prints("1 of 2").prints("not met on gpu");
}

#[test]
fn a_changed_or_removed_variant_makes_only_its_own_cells_stale() {
    let project = Project::with_script(&score("1"));
    project.append("registry.toml", "[variant.wide]\nwidth = 2\n");
    project.run("run X001");
    project.run("run X001 --variant wide");
    for (old, new) in [("width = 2", "width = 3"), ("[variant.wide]\nwidth = 3", "")] {
        project.replace("registry.toml", old, new);
        let row = row(&project);
        assert_eq!(
            json!([row["state"], row["cells"][0]["state"], row["cells"][0]["changed"]]),
            json!(["current", "stale", ["params"]])
        );
    }
}

#[test]
fn another_environment_is_reported_and_another_scheme_is_stale() {
    let project = fickle();
    let file = project.unseal(&run_scoring(&project, "1", ""));
    project.replace(&file, &format!("\"{}\"", std::env::consts::OS), "\"plan9\"");
    let row_then = row(&project);
    assert_eq!(
        json!([row_then["state"], row_then["environment_changed"]]),
        json!(["current", ["os"]])
    );
    project.replace(&file, "\"scheme\": 1", "\"scheme\": 2");
    assert_eq!(row(&project)["changed"], json!(["scheme"]));
    project.run("prune").exits(0).prints("kept 1");
}

#[test]
fn a_control_tells_where_a_fault_lies() {
    let project = fickle();
    project.add_proof("X002", &score("0"));
    project.append("registry.toml", "control = \"X001\"\n");
    project.run("run X002").exits(1);
    project.run("status X002").prints("run its control X001");
    run_scoring(&project, "1", "");
    project.run("status X002").prints("the fault lies in what is built on it");
    run_scoring(&project, "0", "");
    project.run("status X002").prints("the fault may lie in the primitive");
}

#[test]
fn a_run_that_gives_up_on_a_nan_is_a_miss_and_not_an_error() {
    let project = Project::with_script("echo '{\"loss\": NaN}' > \"$PROOF_OUTPUT\"");
    project.run("run X001").exits(1);
    project.run("sweep").exits(1).prints("0 ran");
}

#[test]
fn a_rerun_cannot_erase_the_miss_of_a_run_that_left_out_a_measurement() {
    for (first, outcome) in [("0", "not_met"), ("1", "met")] {
        let project = fickle();
        let second_check = "}, { measurement = 'converged_at', below = 100 }]";
        project.replace("registry.toml", "}]", second_check);
        run_scoring(&project, first, "");
        assert_eq!(row(&project)["outcome"], "error");
        run_scoring(&project, "1, \"converged_at\": 50", "");
        assert_eq!(row(&project)["outcome"], outcome);
        for command in ["status", "gate", "show X001"] {
            project.run(command).prints("X001").omits("checks changed").omits("other checks");
        }
        project.run("report --out site").exits(0);
    }
}
