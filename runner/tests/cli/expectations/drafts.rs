//! A proof that has no checks yet.

use serde_json::json;

use super::{measuring, page, with_checks};
use crate::status::row;

#[test]
fn a_run_prints_its_measurements_and_records_nothing() {
    let project = with_checks("");
    let ran = measuring(&project, "score=0.125", "run X001").exits(0);
    ran.prints("score").prints("0.125").notes("nothing was recorded");
    let shown = measuring(&project, "score=0.125", "run X001 --json").exits(0).json();
    assert_eq!(
        json!([shown[0]["measurements"], shown[0]["outcome"]]),
        json!([{"score": 0.125}, null])
    );
    measuring(&project, "score=NaN", "run X001").exits(1);
    measuring(&project, "", "run X001").exits(3).prints("crashed");
    assert!(project.records("X001").is_empty());
}

#[test]
fn it_passes_nowhere() {
    let project = with_checks("");
    for command in ["sweep", "sweep --force", "sweep --shard 1/1", "gate"] {
        measuring(&project, "score=1", command).exits(3).prints("no checks yet");
    }
    project.run("sweep --dry-run").exits(0).prints("skip ").prints("0 to run, 0 to reuse");
    assert_eq!(row(&project)["standing"], "missing");
    assert!(page(&project).contains("no checks yet"));
}

#[test]
fn removing_the_checks_does_not_turn_a_miss_into_a_pass() {
    let check = r#"{ measurement = "score", at_least = 0.5 }"#;
    let project = with_checks(check);
    measuring(&project, "score=0", "run X001").exits(1);
    project.replace("registry.toml", check, "");
    project.run("gate").exits(3).prints("no checks");
    assert_eq!(row(&project)["standing"], "error");
}
