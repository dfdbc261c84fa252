//! `over = "mean"`.

use serde_json::json;

use super::{measuring, page, with_checks};
use crate::project::Project;
use crate::status::row;

/// A project in which the seeds from 1 have run, with these values.
fn scored(values: &[&str]) -> Project {
    let project = with_checks(r#"{ measurement = "score", at_least = 0.7, over = "mean" }"#);
    project.append("registry.toml", "[matrix.core]\ncount = 3\nmin_pass = 0.5\n");
    for (seed, value) in (1..).zip(values) {
        measuring(&project, &format!("score={value}"), &format!("run X001 --seed {seed}"));
    }
    project
}

#[test]
fn only_a_complete_named_matrix_judges_it() {
    let project = scored(&["1", "1"]);
    assert_eq!(row(&project)["standing"], "missing");
    project.run("gate --matrix core").exits(3).prints("unjudged");
    measuring(&project, "score=0.25", "run X001 --seed 3").exits(0).prints("Not judged");
    project.run("gate --matrix core").exits(0).prints("the mean of score is 0.75");
    assert_eq!(row(&project)["standing"], "met");
    for command in ["gate", "gate --seeds 1,2", "gate --seeds 1,2,3", "sweep --seeds 1,2,3"] {
        project.run(&format!("{command} --junit junit.xml")).exits(3).prints("1 mean unjudged");
        assert!(project.read("junit.xml").contains(r#"type="unjudged""#));
    }
}

#[test]
fn a_mean_that_misses_is_green_nowhere_though_no_cell_misses() {
    let project = scored(&["1", "0.5", "0"]);
    let finding = "the mean of score is 0.5";
    let gate = "gate --matrix core --junit junit.xml --summary summary.md";
    for (command, code) in [(gate, 1), ("status", 0), ("show X001", 0)] {
        project.run(command).exits(code).prints(finding).omits("promoted");
    }
    let row = row(&project);
    assert_eq!(json!([row["standing"], row["matrices"]["core"]]), json!(["not_met", "miss"]));
    assert!(page(&project).contains("verdict not-met"));
    for file in ["junit.xml", "summary.md", "site/index.html", "site/proofs/X001.html"] {
        assert!(project.read(file).contains(finding), "{file}");
    }
    assert_eq!(project.run("export --json").json()[0]["standing"], "not_met");
}

#[test]
fn a_rerun_can_only_worsen_it() {
    let project = scored(&["1", "1", "0"]);
    measuring(&project, "score=1", "sweep --matrix core --force").exits(1);
    project.run("prune").exits(0);
    project.run("gate --matrix core").exits(1);

    let project = scored(&["1", "1", "1"]);
    measuring(&project, "score=0", "run X001 --seed 2");
    project.run("gate --matrix core").exits(1);
}

#[test]
fn a_low_rerun_cannot_pull_a_high_mean_into_a_band() {
    let project = scored(&["0.75", "0.75", "0.75"]);
    project.replace("registry.toml", "at_least = 0.7", "within = [0.4, 0.6]");
    project.run("gate --matrix core").exits(1);
    measuring(&project, "score=0", "run X001 --seed 2");
    project.run("gate --matrix core").exits(1).prints("the mean of score is 0.75");
    project.replace("registry.toml", "[0.4, 0.6]", "[0.6, 0.8]");
    project.run("gate --matrix core").exits(1).prints("the mean of score is 0.5");
}

#[test]
fn a_value_that_is_not_finite_is_never_averaged_away_or_excused() {
    for value in ["NaN", "Infinity"] {
        let project = scored(&["1", "1", value]);
        project.run("gate --matrix core").exits(1);
        project.replace("registry.toml", "\"mean\"", "\"mean\", known_miss = \"too low\"");
        project.run("gate --matrix core").exits(1);
        assert_eq!(row(&project)["standing"], "not_met");
    }
}

#[test]
fn a_run_that_missed_and_crashed_cannot_lift_it() {
    let project = scored(&[]);
    project.replace("registry.toml", "[{", r#"[{ measurement = "other", at_least = 1 }, {"#);
    project.append("X001.sh", "test $PROOF_SEED != 3\n");
    measuring(&project, "score=0.6 other=1", "sweep --seeds 1,2");
    measuring(&project, "score=1 other=0", "sweep --matrix core").exits(1).prints("1 mean not met");
    // Nor once a rerun has finished without the measurement.
    let project = scored(&[]);
    project.replace("registry.toml", "[{", r#"[{ measurement = "other", at_least = 1 }, {"#);
    project.append("X001.sh", "test ! -e crash\n");
    project.exclude(&["crash"]);
    measuring(&project, "score=0.6 other=1", "sweep --seeds 1,2");
    measuring(&project, "other=1", "run X001 --seed 3").exits(3);
    project.write("crash", "");
    measuring(&project, "score=1 other=0", "run X001 --seed 3").exits(1);
    project.run("gate --matrix core").exits(1).prints("1 mean not met");
}

#[test]
fn seeds_that_each_sit_on_the_bound_meet_it() {
    // Their sum, divided by three, is below 0.7.
    scored(&["0.7", "0.7", "0.7"]).run("gate --matrix core").exits(0);
}

#[test]
fn a_smaller_matrix_cannot_outvote_one_that_misses() {
    let project = scored(&["1", "0", "0"]);
    project.append("registry.toml", "[matrix.lucky]\ncount = 1\n");
    project.run("gate --matrix lucky").exits(0).prints("the proof's standing is not met");
}

#[test]
fn shards_leave_it_to_the_gate() {
    let project = scored(&[]);
    for shard in 1..=2 {
        let sweep = format!("sweep --matrix core --shard {shard}/2");
        measuring(&project, "score=0", &sweep).exits(0).prints("left to gate");
    }
    project.run("gate --matrix core").exits(1);
}

#[test]
fn a_variant_that_misses_the_mean_has_broken_the_proof() {
    let project = scored(&["1", "1", "1"]);
    project
        .append("registry.toml", "variants = [\"base\", \"blind\"]\n[variant.blind]\neyes = 0\n");
    assert_eq!(row(&project)["never_broken"], true);
    measuring(&project, "score=0", "sweep --matrix core").exits(1);
    project
        .run("status")
        .prints("for blind on cpu the mean of score is 0")
        .prints("broken by blind");
}
