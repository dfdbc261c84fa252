//! `run`, with command proofs.

use serde_json::json;

use crate::project::{Project, score};

#[test]
fn a_met_proof_prints_its_checks_and_leaves_a_record() {
    let project = Project::with_script(&score("0.75"));
    let ran = project
        .run("run x001")
        .exits(0)
        .prints("Seed 1 on cpu: 2 of 2 checks met")
        .prints("+0.25");
    ran.prints(&project.files("results/X001")[0]);
    let record = &project.records("X001")[0];
    assert_eq!(record["outcome"], "met");
    assert_eq!(record["measurements"], json!({"score": 0.75}));
}
