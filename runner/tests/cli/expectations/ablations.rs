//! `must_miss`, and the mark on a proof that nothing has been seen to break.

use serde_json::json;

use super::{measuring, page, with_checks};
use crate::project::{Project, score};
use crate::status::row;

const REGISTRY: &str = "must_miss = [\"blind\"]\n[variant.blind]\neyes = 0\n\
                        [matrix.core]\ncount = 4\nmin_pass = 0.75\nablations = true\n";
const BLIND: &str = "run X001 --variant blind";

fn project() -> Project {
    let project = with_checks(
        r#"{ measurement = "score", at_least = 0.5 },
           { measurement = "casing", at_least = 0.5, known_miss = "keeps case" }"#,
    );
    project.append("registry.toml", REGISTRY);
    project
}

/// Its score is `base` or `blind`, each given as shell text.
fn scoring(base: &str, blind: &str) -> Project {
    let (base, blind) = (score(base), score(blind));
    let project = Project::with_script(&format!(
        "case $PROOF_PARAMS in *eyes*) {blind};; *) {base};; esac\n"
    ));
    project.append("registry.toml", REGISTRY);
    project
}

#[test]
fn a_bound_that_nothing_can_miss_is_marked_and_then_fails_its_ablation() {
    let project = scoring("0.9", "0.1");
    project.replace("registry.toml", "at_least = 0.5", "at_least = -1.0");
    project.run("sweep --matrix core --variants base").exits(0);
    project.run("status").prints("blind must miss, but has no complete run; never seen to break");
    assert!(page(&project).contains("Never seen to break"));
    project.run("gate --matrix core").exits(3).prints("X001 blind on cpu: missing seeds 1..=4");

    project.run("sweep --matrix core").exits(1).prints("it must miss, but no ordinary check fails");
    project.run("status").prints("X001   not met").prints("variant blind at seeds 1, 2, 3");
    project.run("gate").exits(0).prints("the proof's standing is not met");
    let page = page(&project);
    assert!(page.contains("0/4 as required") && page.contains("did not miss"), "{page}");

    project.replace("registry.toml", "-1.0", "0.5");
    project.run("gate --matrix core").exits(0).prints("8 of 8 cells as required");
    project.run("status").prints("promoted by core; broken by blind").omits("never");
}

#[test]
fn only_a_finite_miss_of_an_ordinary_check_where_base_is_met_will_do() {
    let (met, missed) = ("score=1 casing=1", "score=0 casing=1");
    let cases: [(&str, &[&str], _, _); 11] = [
        (met, &[missed], 0, json!("broken")),
        ("score=1 casing=0", &[missed], 0, json!("broken")),
        (met, &["", missed], 0, json!("broken")),
        (met, &["score=1 casing=0"], 1, json!("survived")),
        (met, &[met, missed], 1, json!("survived")),
        (met, &["score=1", missed], 1, json!("survived")),
        (met, &["score=NaN casing=1", missed], 1, json!("diverged")),
        (met, &["score=0 casing=1 other=Infinity"], 1, json!("diverged")),
        (missed, &[missed], 1, json!("base_misses")),
        ("", &[missed], 3, json!("unpaired")),
        (met, &[""], 3, json!(null)),
    ];
    for (base, runs, code, ablation) in cases {
        let project = project();
        measuring(&project, base, "run X001");
        let mut ran = Vec::from_iter(runs.iter().map(|values| measuring(&project, values, BLIND)));
        ran.pop().unwrap().exits(code);
        let gate = project.run("gate --variants blind --json").exits(code).json();
        assert_eq!(gate["groups"][0]["cells"][0]["ablation"], ablation, "{base} {runs:?}");
        assert_eq!(row(&project)["broken_by"] == json!(["blind"]), code == 0, "{base} {runs:?}");
    }
}

#[test]
fn a_run_that_misses_and_then_crashes_or_leaves_out_a_measurement_breaks_nothing() {
    let project = scoring("1", "0");
    project.append("X001.sh", "test \"$PROOF_PARAMS\" = {} || test -e mended\n");
    project.run("sweep --variants base,blind").exits(3);
    assert_eq!(row(&project)["never_broken"], true);
    project.write("mended", "");
    project.run("sweep --variants base,blind").exits(0).prints("1 ran, 1 reused");
    std::fs::remove_file(project.path("mended")).unwrap();
    project.run("sweep --variants blind --force").exits(3);
    project.run(BLIND).exits(3);

    let project = self::project();
    measuring(&project, "score=1 casing=1", "run X001").exits(0);
    measuring(&project, "score=0", BLIND).exits(3);
    project.run("gate --variants blind").exits(3);
}

#[test]
fn a_rerun_that_measures_nothing_does_not_make_a_crashed_miss_whole() {
    let project = project();
    project.append("X001.sh", "test ! -e crash\n");
    measuring(&project, "score=1 casing=1", "run X001").exits(0);
    project.write("crash", "");
    measuring(&project, "score=0 casing=1", BLIND).exits(3);
    std::fs::remove_file(project.path("crash")).unwrap();
    measuring(&project, "other=1", BLIND).exits(3);
    project.run("gate --variants blind").exits(3);
    assert_eq!(row(&project)["never_broken"], true);
}

#[test]
fn min_pass_covers_a_seed_that_base_misses_but_not_one_that_survives() {
    scoring("$((PROOF_SEED != 2))", "0").run("sweep --matrix core").exits(0);
    let project = scoring("1", "$((PROOF_SEED == 2))");
    project.run("sweep --matrix core --fail-fast --jobs 1").exits(1).notes("Stopped");
    project.run("sweep --matrix core --junit junit.xml").exits(1).prints("3/4 as required");
    assert_eq!(project.read("junit.xml").matches("<failure").count(), 1);
    project.replace("registry.toml", "seed = 1", "seed = 1\nknown_miss = \"too small\"");
    project.run("gate --matrix core").exits(1);
    assert_eq!(row(&project)["standing"], "not_met");
}

#[test]
fn a_matrix_plans_each_proofs_own_ablations() {
    let project = scoring("1", "0");
    project.add_proof("X002", &score("1"));
    project.append("registry.toml", "must_miss = []\n");
    project.run("sweep --matrix core --fail-fast").exits(0).prints("12 of 12 cells");
    project.run("gate --matrix core --variants base").exits(0).prints("8 of 8 cells met");
    project.run("sweep --matrix core --steps 1").exits(0).prints("12 of 12 cells finite");
    project.replace("registry.toml", "eyes = 0", "eyes = -1");
    project.run("gate --matrix core").exits(3);
    assert_eq!(row(&project)["never_broken"], true);
}

#[test]
fn a_matrix_of_ablations_does_not_pass_a_proof_that_has_none_unless_that_is_waived() {
    let project = Project::with_script(&score("1"));
    project.append("registry.toml", "[matrix.core]\ncount = 2\nablations = true\n");
    project.run("sweep --matrix core --steps 1").exits(0);
    project.run("sweep --matrix core --shard 1/2").exits(0);
    for command in ["sweep", "gate"] {
        let ran = project.run(&format!("{command} --matrix core --junit junit.xml")).exits(3);
        ran.prints("2 of 2 cells met, 1 proof with no ablation").prints("or must_miss = []");
        assert_eq!(project.read("junit.xml").matches("<error").count(), 1);
    }
    project.run("gate --matrix core --variants base").exits(0);
    project.run("status").prints("provisional; it has no ablation, so it cannot pass");
    assert_eq!(row(&project)["matrices"]["core"], "incomplete");

    project.replace("registry.toml", "seed = 1", "seed = 1\nmust_miss = []");
    let gate = project.run("gate --matrix core --json --junit junit.xml").exits(0).json();
    assert_eq!(gate["groups"][0]["no_ablation"], "waived");
    assert_eq!(project.read("junit.xml").matches("<skipped").count(), 1);
    project.run("show X001").prints("pass, 2 of 2 met, with no ablation to run");
    assert_eq!(row(&project)["never_broken"], true);
}

#[test]
fn shards_leave_an_ablation_and_its_base_to_the_gate() {
    let project = scoring("1", "0");
    for shard in 1..=3 {
        project.run("gate --matrix core").exits(3);
        project.run(&format!("sweep --matrix core --shard {shard}/3")).exits(0);
    }
    project.run("gate --matrix core").exits(0);
}

#[test]
fn an_ablation_that_lacks_its_base_names_the_run_to_make() {
    let project = scoring("1", "0");
    let ran = project.run("sweep --variants blind").exits(3);
    ran.prints("base has no complete run").prints("run X001 --seed 1 --accelerator cpu\n");
}
