//! Tables of examples, and checks on their columns.

mod bad_input;
mod checks;
mod listing;
mod misses;
mod readers;
mod site;

use serde_json::{Value, json};

use crate::project::Project;

const REPORT: &str = "cat rows-$PROOF_SEED.jsonl >> \"$PROOF_EXAMPLES\"\n";
const OVERALL: &str = r#"{ measurement = "correct", at_least = 0.75 }"#;
const BY_TEMPLATE: &str = r#"{ measurement = "correct", at_least = 0.7, by = "template" }"#;

/// For each template, how many examples are right and how many there are. The first are the right ones.
fn scored(templates: &[(&str, usize, usize)]) -> String {
    let rows = templates.iter().flat_map(|&(template, right, all)| {
        (0..all).map(move |index| {
            let id = format!("{template}-{index}");
            json!({"id": id, "correct": index < right, "template": template, "text": format!("Say {id}")})
        })
    });
    lines(rows)
}

fn lines(rows: impl IntoIterator<Item = Value>) -> String {
    rows.into_iter().map(|row| format!("{row}\n")).collect()
}

/// X001 reports `rows` at seed 1, and then runs `ending`.
fn reporting(rows: &str, ending: &str, checks: &[&str]) -> Project {
    let project = Project::with_script(&format!("{REPORT}{ending}\n"));
    project.write("rows-1.jsonl", rows);
    set_checks(&project, checks);
    project
}

/// Keys appended next belong to X001.
fn set_checks(project: &Project, checks: &[&str]) {
    let registry = project.read("registry.toml");
    let (head, _) = registry.split_once("checks = ").unwrap();
    project.write("registry.toml", format!("{head}checks = [{}]\n", checks.join(", ")));
}

/// The results of a new run, without the runner's own check.
fn results(project: &Project, exit: i32) -> Vec<Value> {
    let record = project.run("run X001 --json").exits(exit).json();
    record[0]["checks"].as_array().unwrap()[1..].to_vec()
}

fn table_file(project: &Project) -> String {
    project.run("examples X001 --json").json()["table"].as_str().unwrap().to_owned()
}

#[track_caller]
fn assert_near(found: &Value, expected: [f64; 2]) {
    let is_near = |end: usize| (found[end].as_f64().unwrap() - expected[end]).abs() < 1e-6;
    assert!(is_near(0) && is_near(1), "{found} is not {expected:?}");
}
