use serde_json::json;

use super::project;
use crate::project::{Project, score};

#[test]
fn junit_has_a_case_for_each_cell_and_keeps_errors_apart() {
    let project = project(&["miss-2", "crash-3"]);
    project.replace("X001.sh", "echo boom", r"printf '<a>]]>&\000\033[1m\377\357\277\276'");
    project.run("sweep --seeds 1..=3").exits(3);
    project.run("gate --seeds 1..=4 --junit reports/junit.xml").exits(3);
    let xml = project.read("reports/junit.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let cases = document.descendants().filter(|node| node.has_tag_name("testcase"));
    let faults: Vec<_> = cases
        .map(|case| {
            case.first_element_child()
                .map(|fault| (fault.tag_name().name(), fault.attribute("type").unwrap()))
        })
        .collect();
    assert_eq!(
        faults,
        [None, Some(("failure", "not_met")), Some(("error", "error")), Some(("error", "missing"))]
    );
    let stderr = document.descendants().find(|node| node.has_tag_name("system-err"));
    assert!(stderr.unwrap().text().unwrap().starts_with("<a>]]>&"));
}

#[test]
fn markdown_keeps_users_text_as_text() {
    use pulldown_cmark::{Event, Options, Parser, Tag};
    let hostile = "<img src=x> | [a](b) *c* `d`";
    let project = Project::with_script(&format!("echo '{{\"{hostile}\": 0}}' > \"$PROOF_OUTPUT\""));
    project.replace("registry.toml", "score", hostile);
    project.run("sweep --summary summary.md").exits(1);
    let markdown = project.read("summary.md");
    let (mut text, mut cells) = (String::new(), 0);
    for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Text(part) => text += &part,
            Event::Start(Tag::TableCell) => cells += 1,
            _ => {}
        }
    }
    assert!(markdown.starts_with("## Verdict: miss"), "{markdown}");
    assert_eq!((text.matches(hostile).count(), cells), (3, 2 * 5 + 3 * 6), "{markdown}");
}

#[test]
fn the_summary_shows_a_fragile_threshold() {
    let project = Project::with_script(&score("$PROOF_SEED"));
    project.run("sweep --seeds 1,3,5").exits(0).prints("fragile: seed 1");
    let summary = project.run("gate --seeds 1,3,5 --json").json();
    assert_eq!((&summary["verdict"], &summary["reused"]), (&json!("pass"), &json!(3)));
    let expected = json!({
        "name": "score >= 0.5", "measurement": "score", "at_least": 0.5, "min": 1.0, "median": 3.0,
        "max": 5.0, "deviation": 2.0, "worst_seed": 1, "margin": 0.5, "fragile": true,
    });
    assert_eq!(summary["groups"][0]["checks"], json!([expected]));
}

#[test]
fn a_refused_sweep_leaves_no_earlier_verdict_behind() {
    let project = project(&[]);
    project.run("sweep --summary summary.md").exits(0);
    project.run("sweep X404 --summary summary.md").exits(2);
    assert_eq!(project.read("summary.md"), "");
}
