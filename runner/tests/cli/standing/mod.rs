//! A proof's standing, which every reader must show alike.

mod agreement;
mod random;
mod scenario;
mod snapshots;
mod table;

use serde_json::{Value, json};

use crate::project::{Project, Ran, score};
use crate::status::{fickle, row, run_scoring};

const MATRICES: &str = "[matrix.core]\ncount = 3\n[matrix.promotion]\ncount = 10\nmin_pass = 0.9\n";

/// A project whose proof meets the seeds from 1 to `last`, and misses the rest.
fn meeting_seeds_up_to(last: u64) -> Project {
    let project = Project::with_script(&score(&format!("$((PROOF_SEED <= {last}))")));
    project.append("registry.toml", MATRICES);
    project
}

fn standing(project: &Project) -> Value {
    row(project)["standing"].take()
}

#[test]
fn a_proof_that_missed_seven_seeds_of_ten_is_green_nowhere() {
    let project = meeting_seeds_up_to(3);
    project.run("sweep --matrix promotion").exits(1);
    let row = row(&project);
    assert_eq!(row["standing"], "not_met");
    assert_eq!(row["matrices"], json!({"core": "pass", "promotion": "miss"}));
    assert_eq!(
        json!([row["outcome"], row["verdict"], row["promoted_by"]]),
        json!(["met", "pass", ["core"]])
    );
    assert_eq!(project.run("show X001 --json").json()["status"], row);

    let failed = "promotion: miss, 3 of 10 met";
    project
        .run("status")
        .prints("X001   not met")
        .prints(failed)
        .prints("(0 met)")
        .omits("promoted");
    project.run("show X001").prints("Standing: not met").prints(failed).omits("promoted");

    let gate = "gate --matrix core --summary summary.md --junit junit.xml";
    project.run(gate).exits(0).prints("the proof's standing is not met");
    assert!(project.read("summary.md").contains("the standing of 1 proof is worse"));
    assert!(project.read("junit.xml").contains(r#"name="standing" value="not_met""#));
    assert_eq!(project.run("gate --json").json()["groups"][0]["standing"], "not_met");

    project.run("report --out site").exits(0);
    let (index, page) = (project.read("site/index.html"), project.read("site/proofs/X001.html"));
    for text in
        ["<dt>Proofs met</dt><dd>0 ", "<dt>Promoted</dt><dd>0 ", r#"data-status="not-met""#, failed]
    {
        assert!(index.contains(text), "no {text:?} in {index}");
    }
    assert!(!index.contains("badge met"), "{index}");
    assert!(
        page.contains("verdict not-met") && page.contains(failed) && !page.contains("Promoted"),
        "{page}"
    );
}

#[test]
fn a_miss_is_allowed_only_inside_a_matrix_that_passes() {
    let project = meeting_seeds_up_to(9);
    project.run("sweep --seeds 1,10").exits(1);
    assert_eq!(standing(&project), "not_met");
    project.run("sweep --matrix promotion").exits(0).omits("standing");
    assert_eq!(standing(&project), "met");
    project.run("status").prints("9 of 10").prints("promoted by promotion");
    project.run("run X001 --seed 11").exits(1);
    assert_eq!(standing(&project), "not_met");
}

#[test]
fn a_matrix_that_can_no_longer_pass_outweighs_one_that_passes() {
    let project = meeting_seeds_up_to(9);
    project.append("registry.toml", "[matrix.strict]\ncount = 1000000\n");
    project.run("sweep --matrix promotion").exits(0);
    assert_eq!(standing(&project), "not_met");
    project.run("status").prints("strict: incomplete, 9 of 1000000 met");
}

#[test]
fn each_matrix_has_the_verdict_of_its_gate() {
    let project = meeting_seeds_up_to(2);
    project.append(
        "registry.toml",
        "[matrix.pair]\nseeds = [2, 1]\n[matrix.gpu]\ncount = 1\naccelerators = [\"gpu\"]\n",
    );
    project.run("sweep --matrix core").exits(1);
    let matrices = row(&project)["matrices"].take();
    let expected = [
        ("pair", "pass", 0),
        ("core", "miss", 1),
        ("promotion", "incomplete", 3),
        ("gpu", "incomplete", 3),
    ];
    for (name, verdict, code) in expected {
        assert_eq!(matrices[name], verdict, "{name}");
        project.run(&format!("gate --matrix {name}")).exits(code);
    }
}

#[test]
fn the_first_standing_that_applies_is_taken() {
    let project = fickle();
    project.append("registry.toml", "[variant.wide]\nwidth = 2\n");
    run_scoring(&project, "0", "--variant wide");
    assert_eq!(standing(&project), "missing");
    run_scoring(&project, "0", "--seed 2");
    project.append("X001.sh", "true\n");
    assert_eq!(standing(&project), "stale");
    run_scoring(&project, "1", "--seed 3");
    assert_eq!(standing(&project), "met");
    run_scoring(&project, "0", "--seed 4");
    assert_eq!(standing(&project), "not_met");
    project.replace("registry.toml", "seed = 1", "seed = 1\nknown_miss = \"too small\"");
    assert_eq!(standing(&project), "known_miss");
    project.append("registry.toml", "[matrix.missed]\nseeds = [4]\n");
    project.run("report --out site").exits(0);
    assert!(project.read("site/index.html").contains("missed: known miss, 0 of 1 met"));
    let crash = run_scoring(&project, "", "--seed 5");
    assert_eq!(standing(&project), "error");
    project.run(&format!("retract {crash} --reason 'no memory'")).exits(0);
    assert_eq!(standing(&project), "known_miss");
    project.write("results/X001/cut.json", "{");
    assert_eq!(standing(&project), "error");
}

#[test]
fn another_device_can_spoil_a_standing_but_not_supply_one() {
    let project = fickle();
    run_scoring(&project, "1", "--accelerator gpu");
    assert_eq!(standing(&project), "missing");
    run_scoring(&project, "1", "");
    assert_eq!(standing(&project), "met");
    run_scoring(&project, "0", "--accelerator gpu --seed 2");
    assert_eq!(standing(&project), "not_met");
    project.run("status").prints("not met on gpu");
}

#[test]
fn an_unstable_cell_fails_its_run_and_no_matrix_allows_it() {
    let project = fickle();
    project.append("registry.toml", "[matrix.half]\ncount = 2\nmin_pass = 0.5\n");
    run_scoring(&project, "1", "--seed 2");
    run_scoring(&project, "0", "");
    assert_eq!(standing(&project), "met");
    Ran::of(project.command("run X001").env("SCORE", "1")).exits(1).notes("unstable");
    let row = row(&project);
    assert_eq!(json!([row["standing"], row["matrices"]["half"]]), json!(["not_met", "pass"]));
}

#[test]
fn the_site_names_each_seed_that_is_not_met() {
    let project = fickle();
    for (score, seed) in [("1", 1), ("0", 2), ("0", 3), ("1", 3), ("", 4)] {
        run_scoring(&project, score, &format!("--seed {seed}"));
    }
    let withdrawn = run_scoring(&project, "0", "--seed 5");
    project.run(&format!("retract {withdrawn} --reason fluke")).exits(0);
    project.run("report --out site").exits(0);
    let page = project.read("site/proofs/X001.html");
    for text in ["verdict error", "Missed: 2.", "Unstable: 3.", "Crashed: 4 (", "Retracted: 5."] {
        assert!(page.contains(text), "no {text:?} in {page}");
    }
}
