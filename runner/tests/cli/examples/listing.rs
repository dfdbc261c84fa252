//! The `examples` command, and the examples that `run` shows.

use std::fs;

use super::*;
use crate::project::Ran;

fn ids(project: &Project, flags: &str) -> Value {
    let listed = project.run(&format!("examples X001 --json {flags}")).exits(0).json();
    listed["examples"].as_array().unwrap().iter().map(|row| row["id"].clone()).collect()
}

#[test]
fn a_miss_shows_the_first_examples_of_the_slice_that_missed() {
    let project = reporting(&scored(&[("plain", 9, 10), ("negation", 2, 10)]), "", &[BY_TEMPLATE]);
    let ran = project.run("run X001").exits(1).prints("8 examples failed").prints("Say negation-6");
    ran.omits("negation-7").omits("plain-9").prints("examples X001 --failing");
    project.write("rows-2.jsonl", scored(&[("plain", 0, 7)]));
    let ran = project.run("run X001 --seed 2 --results elsewhere").exits(1);
    let advice = ran.stdout.lines().find_map(|line| line.split_once("that fail: proof-runner "));
    project.run(advice.unwrap().1).exits(0).prints("7 of 7 examples");
}

#[test]
fn examples_are_selected_by_failure_and_by_value() {
    let project = reporting(&scored(&[("a", 1, 2), ("7", 1, 3)]), "", &[OVERALL]);
    project.run("examples X001").exits(3).notes("has no record");
    project.run("run X001").exits(1);
    assert_eq!(ids(&project, "--failing"), json!(["a-1", "7-1", "7-2"]));
    assert_eq!(ids(&project, "--failing --where template=7 --limit 1"), json!(["7-1"]));
    assert_eq!(ids(&project, "--where correct=True --where template=a"), json!(["a-0"]));
    project.run("examples X001 --failing --limit 2").prints("3 of 5 examples").prints("and 1 more");
    project.run("examples X001 --where tempate=a").exits(2).notes("did you mean `template`?");
    project.run("examples X001 --where template=b").exits(0).notes("no example has template=b");
    project.append("X001.sh", "# edited\n");
    project.run("examples X001").exits(0).notes("stale");
}

#[test]
fn a_control_that_is_met_does_not_bury_the_examples_that_missed() {
    let rows =
        [(true, true), (false, false), (true, false), (false, false)].into_iter().enumerate();
    let rows =
        rows.map(|(id, (correct, lucky))| json!({"id": id, "correct": correct, "lucky": lucky}));
    let control = r#"{ measurement = "lucky", at_most = 0.5 }"#;
    let project = reporting(&lines(rows), "", &[OVERALL, control]);
    project.run("run X001").exits(1);
    assert_eq!(ids(&project, "--failing"), json!([1, 3]));
}

#[test]
fn a_baseline_tells_what_broke_what_was_fixed_and_what_is_gone() {
    let losses = |losses: &[f64]| {
        lines(losses.iter().enumerate().map(|(id, loss)| json!({"id": id, "loss": loss})))
    };
    let project = reporting(
        &losses(&[0.1, 0.9, 0.2, 0.8, 0.1]),
        "",
        &[r#"{ measurement = "loss", at_most = 0.6 }"#],
    );
    project.replace("registry.toml", "sources = [", "sources = [\"rows-1.jsonl\", ");
    project.run("run X001").exits(0);
    for arguments in ["init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm a"]
    {
        let mut git = std::process::Command::new("git");
        assert!(
            git.args(arguments.split(' ')).current_dir(&project.root).status().unwrap().success()
        );
    }
    fs::rename(project.path("results"), project.path("before")).unwrap();
    project.write("rows-1.jsonl", losses(&[0.7, 0.3, 0.1, 0.9]));
    project.run("run X001").exits(0);
    for baseline in ["before", "HEAD"] {
        let since =
            project.run(&format!("examples X001 --baseline {baseline} --json")).exits(0).json();
        assert_eq!(
            json!([since["broke"], since["fixed"], since["missing"]]),
            json!([[0], [1], [4]])
        );
    }
    project.run("examples X001 --baseline before").prints("1 of 4 examples broke");
    fs::create_dir(project.path("empty")).unwrap();
    project.run("examples X001 --baseline empty").exits(3).notes("has no examples");
}

#[test]
fn an_examples_text_cannot_steer_the_terminal() {
    let text = "\u{1b}[2J\n::error::x\r";
    let rows = lines([json!({"id": text, "correct": false, "template": text, text: text})]);
    let project = reporting(&rows, "", &[BY_TEMPLATE]);
    for command in ["run X001", "examples X001", "gate", "show X001", "export"] {
        project.run(command).omits("\u{1b}").omits("\n::error").prints("::error::x");
    }
    let doubted = reporting(&scored(&[("plain", 90, 90), (text, 0, 10)]), "", &[OVERALL]);
    for command in ["run X001", "status", "gate", "show X001"] {
        doubted.run(command).omits("\u{1b}").omits("\n::error").prints("::error::x");
    }
}

#[test]
fn a_secret_in_an_example_is_not_kept() {
    let report =
        r#"echo "{\"id\": 1, \"correct\": 0, \"kind\": \"401 for $API_KEY\"}" > "$PROOF_EXAMPLES""#;
    let project =
        reporting("", report, &[r#"{ measurement = "correct", above = 0, by = "kind" }"#]);
    let ran = Ran::of(project.command("run X001").env("API_KEY", "sk-9f8e7d6c5b4a3210"));
    ran.exits(1).prints("401 for ***").omits("9f8e7d");
    for file in [table_file(&project), project.files("results/X001").remove(0)] {
        assert!(!project.read(&file).contains("9f8e7d"), "{file}");
    }
}

#[test]
fn a_baseline_that_also_holds_todays_run_still_tells_what_broke() {
    let project = reporting("", "echo \"$ROWS\" > \"$PROOF_EXAMPLES\"", &[OVERALL]);
    let run = |right| Ran::of(project.command("run X001").env("ROWS", scored(&[("a", right, 10)])));
    run(10).exits(0);
    let earlier = project.files("results/X001").remove(0);
    run(9).exits(0);
    let mut copy = std::process::Command::new("cp");
    assert!(
        copy.args(["-R", "results", "before"])
            .current_dir(&project.root)
            .status()
            .unwrap()
            .success()
    );
    fs::remove_file(project.path(&earlier)).unwrap();
    let since = project.run("examples X001 --baseline before --json").exits(0).json();
    assert_eq!(since["broke"], json!(["a-9"]));
}
