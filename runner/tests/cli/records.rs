//! What a record says about its run.

use std::process::Command;

use serde_json::json;

use crate::project::{Project, Ran, score};

#[test]
fn a_record_is_named_by_its_start_seed_and_accelerator() {
    let project = Project::with_script(&score("1"));
    let mut printed = project.run("run X001 --seed 18446744073709551615 --json").exits(0).json();
    // The file leaves them to its manifest.
    printed[0]["fingerprint"].as_object_mut().unwrap().remove("inputs").unwrap();
    let record = &project.records("X001")[0];
    assert_eq!(printed, json!([record]));
    assert_eq!(record["seed"], "18446744073709551615");
    let second = record["started_at"].as_str().unwrap()[..19].replace(':', "");
    assert!(
        project.files("results/X001")[0]
            .starts_with(&format!("results/X001/{second}Z-seed18446744073709551615-cpu-"))
    );
}

#[test]
fn a_record_holds_nothing_of_the_users_environment() {
    let project = Project::with_script(&format!(
        "echo \"{{\\\"device\\\": \\\"$PWD\\\"}}\" > \"$PROOF_META\"; {}",
        score("1")
    ));
    Ran::of(project.command("run X001").env("TOKEN", "hunter2").env("USER", "lovelace")).exits(0);
    let text = project.read(&project.files("results/X001")[0]);
    for private in ["hunter2", "lovelace", "expériences", "\"/"] {
        assert!(!text.contains(private), "{private} is in {text}");
    }
}

#[test]
fn a_record_has_the_revision_and_results_do_not_make_it_dirty() {
    let project = Project::with_script(&score("1"));
    let recorded =
        |flags: &str| project.run(&format!("run X001 --json {flags}")).json()[0]["git"].take();
    let git = |arguments: &str| {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).current_dir(&project.root);
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"])
            .args(arguments.split(' '))
            .output()
    };
    let has_git = git("init").is_ok();
    assert_eq!(recorded(""), json!(null));
    if !has_git {
        return;
    }
    git("add X001.sh registry.toml").unwrap();
    git("commit -m Start").unwrap();
    let revision = Ran::from(git("rev-parse HEAD").unwrap()).exits(0).stdout;
    for _ in 0..2 {
        assert_eq!(
            recorded("--results other"),
            json!({"revision": revision.trim(), "dirty": false})
        );
    }
    std::fs::remove_dir_all(project.path("other")).unwrap();
    project.append("X001.sh", "true\n");
    assert_eq!(recorded("")["dirty"], true);
}
