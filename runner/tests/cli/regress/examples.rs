//! Pairing by example.

use std::fs;

use serde_json::{Value, json};

use super::{changes, commit};
use crate::project::{Project, score};

const REPORT: &str = "cat rows >> \"$PROOF_EXAMPLES\"\n";
const OVERALL: &str = r#"{ measurement = "correct", at_least = 0.5 }"#;

/// Examples 0 to 199, in four templates of fifty and in passages of ten.
fn rows(correct: impl Fn(usize) -> Value) -> Vec<Value> {
    let row = |id: usize| json!({"id": id, "correct": correct(id), "template": format!("t{}", id / 50), "passage": id / 10});
    (0..200).map(row).collect()
}

fn wrong(ids: impl IntoIterator<Item = usize>) -> Vec<Value> {
    let ids = Vec::from_iter(ids);
    rows(|id| json!(!ids.contains(&id)))
}

fn report(project: &Project, rows: &[Value], seeds: &str) {
    project.write("rows", String::from_iter(rows.iter().map(|row| format!("{row}\n"))));
    project.run(&format!("sweep --seeds {seeds}"));
}

/// The first rows are committed with their records, and the second are today's.
fn project(checks: &str, before: &[Value], after: &[Value], seeds: &str) -> Project {
    let project = Project::with_script(REPORT);
    project.replace("registry.toml", "sources = [", "sources = [\"rows\", ");
    project.replace("registry.toml", r#"{ measurement = "score", at_least = 0.5 }"#, checks);
    report(&project, before, seeds);
    commit(&project);
    report(&project, after, seeds);
    project
}

#[test]
fn one_seed_is_enough_and_the_order_of_rows_does_not_matter() {
    let mut after = wrong(0..20);
    after.reverse();
    let project = project(OVERALL, &wrong(100..104), &after, "1");
    let found = project.run("regress --baseline HEAD --json").exits(1).json();
    let change = &found["changes"][0];
    assert_eq!(
        json!([change["paired_by"], change["slice"], change["examples"], change["verdict"]]),
        json!(["example", null, 200, "worse"])
    );
    // Against `scipy.stats.ttest_rel(after, before).confidence_interval()`.
    assert!((change["interval"][1].as_f64().unwrap() + 0.032_884_916_222).abs() < 1e-9, "{change}");
    assert_eq!(found["examples"][0]["broke"], json!(Vec::from_iter(0..20)));
    assert_eq!(found["examples"][0]["fixed"], json!([100, 101, 102, 103]));

    // All that broke lie in two passages, so they are two pieces of evidence and not twenty.
    project.append("registry.toml", "cluster = \"passage\"\n");
    assert_eq!(changes(&project, "--baseline HEAD", 3)[0]["unresolved"], "large");
}

#[test]
fn ten_seeds_with_one_result_do_not_make_one_flip_a_regression() {
    let project = project(OVERALL, &wrong([]), &wrong([7]), "1..=10");
    let [ten, one] =
        ["", "--seeds 1"].map(|it| changes(&project, &format!("--baseline HEAD {it}"), 0));
    assert_eq!(json!([ten[0]["pairs"], ten[0]["verdict"]]), json!([10, "inconclusive"]));
    let reach = |changes: &Value| changes[0]["detectable"].as_f64().unwrap();
    assert!((reach(&ten) - reach(&one)).abs() < 1e-12, "{ten} {one}");
    project.run("regress --baseline HEAD").prints("| 7 (10 of 10 seeds)  correct: true → false");
}

#[test]
fn a_slice_that_falls_is_worse_although_the_mean_stays() {
    let checks = r#"{ measurement = "correct", at_least = 0.5, by = "template" }"#;
    let project = project(checks, &wrong(0..15), &wrong(50..65), "1");
    let found = changes(&project, "--baseline HEAD", 1);
    let each = found.as_array().unwrap().iter().map(|row| json!([row["slice"], row["verdict"]]));
    assert_eq!(
        Value::from_iter(each),
        json!([
            [null, "inconclusive"],
            [{"template": "t0"}, "better"],
            [{"template": "t1"}, "worse"],
            [{"template": "t2"}, "identical"],
            [{"template": "t3"}, "identical"],
        ])
    );
    project.run("regress --baseline HEAD").prints("correct [template=t1]  50 examples");

    // The check is today's, so a slice that no run was asked about needs no rerun.
    project.replace("registry.toml", "by = \"template\"", "where = { passage = 5 }");
    project.append("registry.toml", "cluster = \"passage\"\n");
    let found = changes(&project, "--baseline HEAD", 1);
    assert_eq!(
        json!([found[0]["slice"], found[0]["change"], found[1]]),
        json!([{"passage": 5}, -1.0, null])
    );
}

#[test]
fn examples_may_be_added_but_not_dropped() {
    let all = wrong(190..200);
    let project = project(OVERALL, &all[10..], &all, "1");
    let change = &changes(&project, "--baseline HEAD", 0)[0];
    assert_eq!(json!([change["examples"], change["verdict"]]), json!([190, "identical"]));

    report(&project, &all[..190], "1");
    (project.run("regress --baseline HEAD").exits(3))
        .prints("today's run lacks 10 examples of the baseline, which may have broken: 190, 191")
        .prints("10 examples missing");
    report(&project, &wrong(0..60)[..190], "1");
    project.run("regress --baseline HEAD").exits(1);
    report(&project, &all[..10], "1");
    project.run("regress --baseline HEAD").exits(3).prints("190 examples missing");
}

#[test]
fn an_example_that_loses_its_value_is_worse_and_one_that_had_none_hides_nothing() {
    let null_at =
        |at, right| rows(move |id| if id == at { Value::Null } else { json!(id >= right) });
    let project = project(OVERALL, &null_at(199, 0), &null_at(199, 30), "1");
    assert_eq!(changes(&project, "--baseline HEAD", 1)[0]["examples"], 199);
    report(&project, &null_at(3, 0), "1");
    project.run("regress --baseline HEAD").exits(1).prints("correct is no longer finite at seed 1");
}

#[test]
fn a_baseline_with_no_table_is_paired_by_seed() {
    let project = Project::with_script(&score("0.99").replace("score", "correct"));
    project.replace("registry.toml", "\"score\"", "\"correct\"");
    project.run("sweep").exits(0);
    fs::rename(project.path("results"), project.path("old")).unwrap();
    project.write("X001.sh", REPORT);
    report(&project, &wrong(0..80), "1");
    let change = &changes(&project, "--baseline old", 3)[0];
    assert_eq!([&change["paired_by"], &change["unresolved"]], ["seed", "one_pair"]);
}

#[test]
fn the_summary_shows_what_broke_as_text() {
    let text = "```\n# @everyone <img src=x> | [a](http://b) www.example.com \u{1b}[2J\n::error::x";
    let mut after = wrong(0..30);
    after[0]["text"] = json!(text);
    after[1]["text"] = json!("long ".repeat(10_000));
    let project = project(OVERALL, &wrong([]), &after, "1");
    (project.run("regress --baseline HEAD --summary pr.md").exits(1))
        .prints("X001: 30 examples broke, against 0 fixed. Here are 20")
        .omits("\u{1b}[2J")
        .omits("\n::error");
    let summary = project.read("pr.md");
    assert!(summary.len() < 4000, "{summary}");
    let (mut in_code, mut shown) = (false, 0);
    for event in pulldown_cmark::Parser::new(&summary) {
        use pulldown_cmark::{Event, Tag, TagEnd};
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Text(text) if in_code => shown += text.matches("@everyone <img src=x>").count(),
            other => assert!(!format!("{other:?}").contains("everyone"), "{summary}"),
        }
    }
    assert_eq!(shown, 1, "{summary}");
}

#[test]
fn an_example_that_leaves_a_where_as_it_breaks_is_still_compared() {
    let check = r#"{ measurement = "correct", at_least = 0.5, where = { template = "t0" } }"#;
    let mut after = wrong(0..25);
    after[..25].iter_mut().for_each(|row| row["template"] = json!("unparsed"));
    let project = project(check, &wrong([]), &after, "1");
    let change = &changes(&project, "--baseline HEAD", 1)[0];
    assert_eq!((&change["verdict"], &change["change"]), (&json!("worse"), &json!(-0.5)));
}
