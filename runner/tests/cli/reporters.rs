//! What continuous integration services make of a sweep.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::project::{Project, Ran, score};

#[test]
fn junit_has_the_reason_in_its_text_and_the_time_on_its_suite() {
    let project = Project::with_script(&score("0.1"));
    project.write("results/X001/cut.json", "{");
    project.run("sweep --junit junit.xml").exits(3);
    let xml = project.read("junit.xml");
    let xml = roxmltree::Document::parse(&xml).unwrap();
    let first = |name: &str| xml.descendants().find(|node| node.has_tag_name(name)).unwrap();
    assert_eq!(
        first("failure").text().unwrap(),
        "score is 0.1, not >= 0.5\nproof-runner run X001 --seed 1 --accelerator cpu"
    );
    assert_eq!(first("error").text(), first("error").attribute("message"));
    assert!(first("testsuite").has_attribute("timestamp"));
    assert!(!first("testcase").has_attribute("timestamp"));
}

#[test]
fn the_workflow_gives_no_verdict_once_earlier_records_were_dropped() {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let workflow = fs::read_to_string(repository.join(".github/workflows/ci.yml")).unwrap();
    for job in ["\n  gate:", "\n  gpu:"] {
        let job = workflow.split_once(job).unwrap().1.split("\n\n").next().unwrap();
        let (before, _) = job.split_once("download-artifact").unwrap();
        assert!(before.contains("ci/every-attempt") && before.contains("needs.attempt.outputs"));
    }
    for (oldest, code) in [("1", 0), ("2", 3), ("", 3)] {
        Ran::of(Command::new(repository.join("ci/every-attempt")).arg(oldest)).exits(code);
    }
}
