//! `retract` and `prune`.

use std::fs::File;
use std::time::{Duration, SystemTime};

use crate::status::{fickle, row, run_scoring};

#[test]
fn a_retracted_record_stays_on_disk_and_stops_counting() {
    let project = fickle();
    let miss = run_scoring(&project, "0", "");
    let before = project.read(&miss);
    project.write("results/X001/copy.json", &before);
    run_scoring(&project, "1", "");
    project.run(&format!("retract {miss} --reason 'bad driver'")).exits(0);
    assert_eq!(row(&project)["outcome"], "met");
    assert_eq!(project.read(&miss), before);
    project.run("status").prints("2 retracted records");
    project.run("show X001").prints(&format!("Retracted: {miss} (bad driver)"));
    project
        .run(&format!("retract {miss} --reason other"))
        .exits(2)
        .notes("already retracted: bad driver");

    project.write(&format!("{miss}.retracted"), "");
    assert_eq!(row(&project)["verdict"], "incomplete");
}

#[test]
fn retracting_needs_a_record_and_a_reason() {
    let project = fickle();
    let record = run_scoring(&project, "0", "");
    project.write("other.json", "{}");
    project.run(&format!("retract {record}")).exits(2).notes("--reason");
    project.run(&format!("retract {record} --reason ' '")).exits(2).notes("say why");
    project.run("retract results/X001/none.json --reason x").exits(2).notes("no record at");
    project.run("retract other.json --reason x").exits(2).notes("cannot read other.json");
    assert_eq!(row(&project)["outcome"], "not_met");
}

#[test]
fn a_damaged_record_can_be_retracted() {
    let project = fickle();
    run_scoring(&project, "1", "");
    project.write("results/X001/bad.json", "{");
    project.run("retract results/X001/bad.json --reason truncated").exits(0);
    assert_eq!(row(&project)["verdict"], "pass");
    assert_eq!(row(&project)["retracted"], 1);
    for command in ["show X001", "gate"] {
        project
            .run(command)
            .exits(0)
            .prints("Retracted: results/X001/bad.json (truncated), unreadable");
    }
    project.run("report --out site").exits(0);
    assert!(project.read("site/proofs/X001.html").contains("bad.json</code>: truncated"));

    std::os::unix::fs::symlink("gone", project.path("results/X001/LINK.JSON")).unwrap();
    project.run("gate").exits(3);
    project.run("retract results/X001/LINK.JSON --reason lost").exits(0);
    project.run("gate").exits(0);
}

#[test]
fn prune_removes_stale_and_smoke_records_and_nothing_else() {
    let project = fickle();
    let (stale, retracted) = (run_scoring(&project, "1", ""), run_scoring(&project, "0", ""));
    project.run(&format!("retract {retracted} --reason x")).exits(0);
    project.append("X001.sh", "true\n");
    let smoke = run_scoring(&project, "1", "--steps 2");
    let mut kept = Vec::from_iter(["0", "", "1"].map(|score| run_scoring(&project, score, "")));
    kept.push(retracted);

    project.run("prune --dry-run").exits(0).prints(&stale).prints(&smoke).prints("Would remove");
    assert!(project.path(&stale).exists() && project.path(&smoke).exists());
    project.run("prune").exits(0).prints("Removed 1 stale record and 1 smoke record; kept 4");
    kept.sort();
    assert_eq!(project.files("results/X001"), kept);
    assert!(!project.path(&smoke).exists());

    project.write("results/X001/bad.json", "{");
    project.run("prune").exits(3).notes("left in place");
    assert!(project.path("results/X001/bad.json").exists());
}

#[test]
fn prune_removes_nothing_while_a_proof_cannot_be_fingerprinted() {
    let project = fickle();
    let record = run_scoring(&project, "1", "");
    std::fs::remove_file(project.path("X001.sh")).unwrap();
    project.run("prune").exits(2).notes("matches no file");
    assert!(project.path(&record).exists());
}

#[test]
fn a_gate_names_the_retracted_records_of_its_own_cells() {
    let project = fickle();
    let (miss, other) = (run_scoring(&project, "0", ""), run_scoring(&project, "0", "--seed 2"));
    run_scoring(&project, "1", "");
    for record in [&miss, &other] {
        project.run(&format!("retract {record} --reason 'bad driver'")).exits(0).omits("warning");
    }
    project
        .run("gate")
        .exits(0)
        .prints(&format!("{miss} (bad driver), recorded as not met"))
        .omits(&other);
    assert_eq!(
        project.run("gate --json").json()["retracted"],
        serde_json::json!([{ "path": miss, "reason": "bad driver" }])
    );
}

#[test]
fn retracting_a_copy_from_elsewhere_says_that_the_record_still_counts() {
    let project = fickle();
    project.write("shard/copy.json", project.read(&run_scoring(&project, "1", "")));
    project.run("retract shard/copy.json --reason x").exits(0).notes("still counts");
}

#[test]
fn prune_removes_abandoned_drafts_and_not_one_that_is_being_written() {
    let project = fickle();
    let [old, old_smoke, live] =
        [".proof-runner-draft-old", "smoke/.proof-runner-draft-old", ".proof-runner-draft-new"]
            .map(|name| format!("results/X001/{name}"));
    project.write(&live, "{");
    for draft in [&old, &old_smoke] {
        project.write(draft, "{");
        let yesterday = SystemTime::now() - Duration::from_secs(86_400);
        File::open(project.path(draft)).unwrap().set_modified(yesterday).unwrap();
    }
    project.run("prune").exits(0).prints("2 unfinished files");
    assert_eq!(
        [old, old_smoke, live].map(|draft| project.path(&draft).exists()),
        [false, false, true]
    );
}

#[test]
fn prune_leaves_the_copies_that_were_put_aside_in_the_results_folder() {
    let project = fickle();
    let record = run_scoring(&project, "1", "");
    let archived = record.replace("X001", "v1/X001");
    project.write(&archived, project.read(&record));
    project.append("X001.sh", "true\n");
    project.run("prune --misses").exits(0).prints("Removed 1 stale record");
    assert!(project.path(&archived).exists());
}
