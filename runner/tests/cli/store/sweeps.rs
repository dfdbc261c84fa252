//! Shards that share a store.

use std::collections::BTreeSet;

use super::team::{Team, tree};
use crate::project::{Project, score};

fn checkout(team: &Team) -> Project {
    let project = team.checkout();
    project.add_proof("X002", &score("1"));
    project
}

fn planned(project: &Project, flags: &str) -> BTreeSet<String> {
    let steps =
        project.run(&format!("sweep --seeds 1..=3 {flags} --dry-run --json")).exits(0).json();
    let name =
        |step: &serde_json::Value| format!("{}/{}", step["proof"].as_str().unwrap(), step["seed"]);
    steps.as_array().unwrap().iter().map(name).collect()
}

/// Gives each proof an old record of that many seconds, in the store.
fn note_durations(team: &Team, seconds: [u32; 2]) {
    let project = checkout(team);
    project.run("sweep --seeds 9 --no-store").exits(0);
    for (id, seconds) in ["X001", "X002"].into_iter().zip(seconds) {
        let file = project.unseal(&project.files(&format!("results/{id}"))[0]);
        let mut record: serde_json::Value = serde_json::from_str(&project.read(&file)).unwrap();
        record["duration_seconds"] = seconds.into();
        project.write(&file, record.to_string());
    }
    project.run("push").exits(0);
}

#[test]
fn shards_are_balanced_and_keep_to_the_split_of_the_first() {
    let team = Team::new();
    note_durations(&team, [1, 100]);
    let first = checkout(&team);
    first.run("sweep --seeds 1..=3 --shard 1/4").exits(0).prints("1 ran");
    // By the records that there are now, the cells are all about as long.
    let later = checkout(&team);
    later.run("pull").exits(0);
    assert_eq!(
        planned(&later, "--shard 4/4"),
        ["X001/1", "X001/2", "X001/3"].map(String::from).into()
    );
    assert_ne!(planned(&later, "--shard 4/4 --split next"), planned(&later, "--shard 4/4"));

    for shard in 2..=4 {
        checkout(&team).run("gate --seeds 1..=3").exits(3).prints("missing");
        checkout(&team)
            .run(&format!("sweep --seeds 1..=3 --shard {shard}/4"))
            .exits(0)
            .prints("0 reused");
    }
    checkout(&team).run("gate --seeds 1..=3").exits(0).prints("6 of 6");
    checkout(&team).run("sweep --seeds 1..=3 --shard 1/4").exits(0).prints("0 ran, 1 reused");
}

#[test]
fn a_dry_run_writes_nothing_and_a_split_that_does_not_fit_is_refused() {
    let team = Team::new();
    note_durations(&team, [1, 1]);
    let (project, before) = (checkout(&team), tree(&team.store().root));
    assert_eq!(planned(&project, "--shard 1/2").len(), 3);
    assert_eq!(tree(&team.store().root), before);
    assert!(!project.path("results").exists());

    project.run("sweep --shard 1/2").exits(0);
    team.store().write(&team.store().files("_splits")[0], r#"{"schema": 1, "shards": [1, 3]}"#);
    project.run("sweep --shard 2/2").exits(3).notes("--split");
}

#[test]
fn each_cell_is_in_the_store_before_the_next_begins() {
    let team = Team::new();
    let project = team.checkout();
    let count = format!("$(ls '{}/X001' | grep -c 'json$')", team.store().root.display());
    project.write("X001.sh", score(&count));
    project.append("registry.toml", "observe = false\n");
    project.run("sweep --seeds 1..=3 --jobs 1").exits(1);
    let seen = Vec::from_iter(
        project.records("X001").iter().map(|it| it["measurements"]["score"].as_f64()),
    );
    assert_eq!(seen, [0.0, 1.0, 2.0].map(Some));
}
