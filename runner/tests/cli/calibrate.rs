//! `calibrate` on stored seeds.

use serde_json::{Value, json};

use crate::project::{Project, score};

/// The ten values whose forecasts `analysis/stats/forecast/tests.rs` holds to SciPy's.
const EVEN: &str = "0.912 0.934 0.921 0.945 0.903 0.928 0.917 0.939 0.925 0.931";

/// Seed N of X001 scores the Nth of `values`.
fn project(values: &str, check: &str) -> Project {
    let script = format!("set -- {values}; shift $((PROOF_SEED - 1))\n{}", score("$1"));
    let project = Project::with_script(&script);
    project.replace("registry.toml", "at_least = 0.5", check);
    project.run(&format!("sweep --seeds 1..={}", values.split(' ').count()));
    project
}

fn first_check(project: &Project, flags: &str) -> Value {
    project.run(&format!("calibrate --json {flags}")).exits(0).json()["checks"][0].take()
}

#[track_caller]
fn assert_near(found: &Value, expected: f64) {
    assert!(found.as_f64().is_some_and(|found| (found - expected).abs() < 1e-6), "{found}");
}

/// Against SciPy's `dblquad` of the binomial over the posterior of the mean and the deviation.
#[track_caller]
fn assert_false_alarm(matrix: &Value, expected: f64) {
    assert!((matrix["false_alarm"].as_f64().unwrap() - expected).abs() < 2e-4, "{matrix}");
}

#[test]
fn a_bound_that_admits_the_wrong_sign_is_named() {
    let project =
        project("-0.01 -0.05 0.01 -0.03 -0.02 -0.04 0.0 -0.03 -0.01 -0.02", "at_least = -1.0");
    project.replace("X001.sh", "score", "drop");
    project.replace("registry.toml", "\"score\"", "\"drop\"");
    project.append("registry.toml", "[matrix.promotion]\ncount = 10\nmin_pass = 0.9\n");
    project.run("sweep --matrix promotion").exits(0).prints("(52.0 sd)");

    (project.run("calibrate X001").exits(0))
        .prints("Loose: far from every seed, and never seen to fail")
        .prints("X001 drop by 0.95 (52.0 sd)")
        .prints("X001: drop >= -1.0 admits zero, so it is met with no effect at all")
        .prints("Its mean is negative, -0.02: if drop should be positive, it has the wrong sign")
        .prints("must be confirmed on others");
    let check = first_check(&project, "");
    assert_eq!(check["seen_to_fail"], false);
    assert_eq!(check["findings"], json!(["loose", "either_sign"]));
}

#[test]
fn it_forecasts_checks_and_matrices_and_edits_nothing() {
    let project = project(EVEN, "at_least = 0.9");
    project.append(
        "registry.toml",
        "[matrix.core]\ncount = 3\n[matrix.ten]\ncount = 10\nmin_pass = 0.9\n",
    );
    let before = (project.read("registry.toml"), project.files("results/X001"));
    let found = project.run("calibrate --all --json").exits(0).json();
    let (check, chance) = (&found["checks"][0], 0.956_040_669_f64);
    assert_eq!(
        [&check["proof"], &check["measurement"], &check["seeds"]],
        [&json!("X001"), &json!("score"), &json!(10)]
    );
    for (key, expected) in
        [("mean", 0.9255), ("sd", 0.012_703_893), ("chance", chance), ("proposed", 0.887_907_29)]
    {
        assert_near(&check[key], expected);
    }
    assert_false_alarm(&found["matrices"][0], 0.119_05);
    assert_false_alarm(&found["matrices"][1], 0.095_52);

    (project.run("calibrate").exits(0))
        .prints("Fragile: met so far, but liable to miss")
        .prints("95.6%   >= 0.887")
        .prints("11.9%")
        .omits("Too few seeds")
        .omits("far from normal");
    project.run("calibrate --matrix core").exits(0).prints("Too few seeds");
    assert_eq!(first_check(&project, "--seeds 1..=4")["seeds"], 4);
    assert_eq!(before, (project.read("registry.toml"), project.files("results/X001")));

    project.replace("registry.toml", "at_least = 0.9", "at_least = 0.91, over = \"mean\"");
    let found = project.run("calibrate --json").json();
    assert_near(&found["checks"][0]["chance"], 0.951_592_017);
    assert_near(&found["matrices"][0]["false_alarm"], 1.0 - 0.951_592_017);
    assert_eq!(found["checks"][0]["seen_to_fail"], false);

    project.replace(
        "registry.toml",
        "at_least = 0.91, over = \"mean\"",
        "within = [0.9, 0.95], known_miss = \"So\"",
    );
    let found = project.run("calibrate --json").json();
    assert_near(&found["checks"][0]["proposed"][1], 0.968_800_66);
    assert_eq!(found["matrices"][0]["false_alarm"], Value::Null);
}

#[test]
fn it_says_when_its_method_does_not_fit() {
    for (values, findings, caveat) in [
        ("1 1 1 1 0.99 0.9", json!(["not_normal"]), "Too far from normal"),
        ("0.5 0.5 0.5 0.5 0.5", json!(["fragile", "no_spread"]), "Every seed gives the same value"),
        ("0.9 0.8 NaN 0.7 0.9", json!(["missed", "not_finite"]), "Some seed is not finite"),
        ("0.9", json!(["few_seeds"]), "Too few seeds"),
    ] {
        let project = project(values, "at_least = 0.5");
        project.run("calibrate").exits(0).prints(caveat);
        let check = first_check(&project, "");
        assert_eq!(check["findings"], findings, "{values}");
        assert!(check["chance"].as_f64().is_none_or(|chance| chance < 1.0), "{check}");
    }
}

#[test]
fn only_current_seeds_count_but_any_full_run_shows_a_failure() {
    let project = Project::with_script(&format!(
        "case $PROOF_PARAMS in *off*) v=0.1 ;; *) v=0.9$PROOF_SEED ;; esac\n{}",
        score("$v")
    ));
    project.append("registry.toml", "must_miss = [\"off\"]\n[variant.off]\noff = true\n");
    project.append("registry.toml", "[matrix.core]\ncount = 3\nablations = true\n");
    project.run("sweep").exits(0);
    project.run("run X001 --variant off --steps 2").exits(0);
    assert_eq!(first_check(&project, "")["seen_to_fail"], false);

    project.run("sweep --matrix core").exits(0);
    let checks = project.run("calibrate --matrix core --json").json()["checks"].take();
    assert_eq!((checks.as_array().unwrap().len(), &checks[0]["seen_to_fail"]), (1, &json!(true)));
    assert_near(&checks[0]["mean"], 0.92);

    project.append("X001.sh", "true\n");
    project.write("results/X001/torn.json", "{");
    let check = first_check(&project, "");
    assert_eq!(
        [&check["seeds"], &check["chance"], &check["seen_to_fail"]],
        [&json!(0), &Value::Null, &json!(true)]
    );
    project.run("calibrate --matrix core").exits(0).prints("Left out").prints("torn.json");
    project.run("calibrate X001 --all").exits(2);
}

#[test]
fn seeds_that_repeat_one_result_count_once() {
    let project = project("0.9 0.9 0.9 0.9 0.9 0.9", "at_least = 0.5");
    let check = first_check(&project, "");
    assert_eq!([&check["seeds_repeat"], &check["chance"]], [&json!(true), &Value::Null]);
    project.run("calibrate").prints("count as one").omits("87.5%");

    // A score can be the same on seeds that differ in other ways.
    project.write("X001.sh", score("0.9, \\\"loss\\\": $PROOF_SEED"));
    project.run("sweep --seeds 1..=6").exits(0);
    assert_near(&first_check(&project, "")["chance"], 7.0 / 8.0);
}

#[test]
fn an_ablation_that_barely_misses_adds_to_the_false_alarm() {
    let off = "set -- 0.40 0.44 0.38 0.47 0.42; shift $((PROOF_SEED - 1)); v=$1";
    let script = format!("case $PROOF_PARAMS in *off*) {off} ;; *) v=1 ;; esac\n{}", score("$v"));
    let project = Project::with_script(&script);
    project.append("registry.toml", "must_miss = [\"off\"]\n[variant.off]\noff = true\n");
    project.append("registry.toml", "[matrix.core]\ncount = 5\nmin_pass = 0.8\nablations = true\n");
    project.append("registry.toml", "[matrix.plain]\ncount = 5\n");
    project.run("sweep --matrix plain").exits(0);
    assert_eq!(project.run("calibrate --json").json()["matrices"][0]["unknown"], 2);

    project.run("sweep --matrix core").exits(0);
    let matrices = project.run("calibrate --json").json()["matrices"].take();
    assert_false_alarm(&matrices[0], 0.199_05);
    assert_eq!(matrices[1]["false_alarm"], Value::Null);
    project.run("calibrate --matrix core").exits(0).prints("X001 off 19.9%");
}
