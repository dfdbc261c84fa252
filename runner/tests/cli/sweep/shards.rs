use std::process::Command;

use serde_json::Value;

use super::{obedient, project};
use crate::project::Ran;

#[test]
fn shards_copied_together_pass_and_a_lost_one_is_named() {
    let project = project(&[]);
    for shard in 1..=3 {
        project
            .run(&format!("sweep --matrix promotion --shard {shard}/3 --results part{shard}"))
            .exits(0);
    }
    let merge = |shard: u8| {
        let mut copy = Command::new("cp");
        Ran::of(copy.args(["-R", &format!("part{shard}/."), "merged"]).current_dir(&project.root))
            .exits(0);
    };
    merge(1);
    merge(3);
    project.run("gate --matrix promotion --results merged").exits(3).prints("missing seeds 2,5,8");
    merge(2);
    project.run("gate --matrix promotion --results merged").exits(0).prints("10/10");
}

#[test]
fn a_shard_leaves_misses_to_gate() {
    let project = project(&["miss-1", "crash-2"]);
    project.run("sweep --seeds 1,2 --shard 1/3").exits(0).prints("left to gate");
    project.run("sweep --seeds 1,2 --shard 2/3").exits(3);
    project.run("sweep --seeds 1,2 --shard 3/3").exits(0).prints("0 ran");
    project.run("gate --seeds 1").exits(1);
}

#[test]
fn the_split_depends_on_neither_records_nor_spelling() {
    let project = project(&[]);
    project.add_proof("X002", &obedient());
    let cells = |selection: &str| {
        let steps = project.run(&format!("sweep {selection} --shard 2/5 --dry-run --json")).json();
        let name = |step: &Value| format!("{} {} {}", step["proof"], step["variant"], step["seed"]);
        let mut cells: Vec<String> = steps.as_array().unwrap().iter().map(name).collect();
        cells.sort();
        cells
    };
    let fresh = cells("--seeds 1..=3 --variants base,narrow");
    project.run("sweep X001 --seeds 1,2").exits(0);
    assert_eq!(fresh.len(), 3);
    assert_eq!(cells("x002 X001 --seeds 3,2,1,1 --variants narrow,base"), fresh);
}
