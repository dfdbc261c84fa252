//! The addresses that a run leaves in its record.

use serde_json::json;

use crate::project::{Project, Ran, score};

fn linking(links: &str, value: &str) -> Project {
    let project = Project::with_script(&format!("cp meta.json \"$PROOF_META\"\n{}", score(value)));
    project.write("meta.json", format!("{{\"links\": {links}}}"));
    project
}

#[test]
fn a_link_is_recorded_without_its_secrets_and_shown() {
    let address = "https://ada:hunter22@example.com/#/runs/7?t=\\\"><b>&k=tok-9f8e7d6c5b4a";
    let project = linking(&format!("{{\"<mlflow>\": \"{address}\"}}"), "1");
    Ran::of(project.command("sweep --seeds 1,2").env("API_TOKEN", "tok-9f8e7d6c5b4a")).exits(0);
    let kept = "https://example.com/#/runs/7?t=%22%3E%3Cb%3E&k=***";
    assert_eq!(project.records("X001")[0]["links"], json!({ "<mlflow>": kept }));
    let shown = project.run("show X001").prints(&format!("Link to <mlflow>: {kept}"));
    shown.prints(&format!("Link of X001 seed 2 on cpu (met) to <mlflow>: {kept}"));
    project.run("report --out site").exits(0);
    let page = project.read("site/proofs/X001.html").replace("&#x2f;", "/");
    let anchor =
        format!("href=\"{}\" rel=\"noreferrer\">&lt;mlflow&gt;</a>", kept.replace('&', "&amp;"));
    assert_eq!(page.matches(&anchor).count(), 3, "the run, and each seed's row of the history");
}

#[test]
fn a_link_that_is_no_web_address_is_an_error_but_loses_no_miss() {
    for links in [r#"{"a": "javascript:alert(1)"}"#, r#"{"a": 7}"#, r#"{"": "https://a.b"}"#, "[]"]
    {
        linking(links, "1").run("run X001").exits(3).prints("link");
        linking(links, "0").run("run X001").exits(1);
    }
}

#[test]
fn the_site_does_not_trust_the_link_of_a_record_and_an_edited_one_is_damage() {
    let project = linking(r#"{"a": "https://example.com/7"}"#, "1");
    project.run("run X001").exits(0);
    let record = &project.files("results/X001")[0];
    project.replace(record, "https://example.com/7", "javascript:alert(1)");
    project.run("gate").exits(3).prints("edited");
    project.unseal(record);
    project.run("report --out site").exits(0);
    assert!(!project.read("site/proofs/X001.html").contains("javascript:"));
}
