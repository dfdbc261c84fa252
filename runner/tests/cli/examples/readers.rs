//! Every reader of records takes a check on a column by its slices, and not by its overall mean.

use super::*;

/// The mean is 0.9, and one slice is at 0.5.
fn with_a_weak_slice() -> Project {
    let project = reporting(&scored(&[("a", 16, 16), ("<b>", 2, 4)]), "", &[BY_TEMPLATE]);
    project.run("run X001").exits(1);
    project
}

#[test]
fn reports_name_the_slice_that_missed() {
    let project = with_a_weak_slice();
    project.run("gate --junit out.xml --summary out.md").exits(1);
    let junit = project.read("out.xml");
    let junit = roxmltree::Document::parse(&junit).unwrap();
    let failure = junit.descendants().find(|node| node.has_tag_name("failure")).unwrap();
    assert_eq!(
        failure.attribute("message"),
        Some("correct [template=<b>] is 0.5 on 4 examples, not >= 0.7")
    );
    assert!(project.read("out.md").contains("is 0.5 on 4 examples"));
    assert_eq!(project.run("status --json").json()[0]["outcome"], "not_met");

    let calibrated = &project.run("calibrate --json").json()["checks"][0];
    assert_eq!((&calibrated["mean"], &calibrated["by"]), (&json!(0.5), &json!("template")));
}

#[test]
fn export_has_a_row_for_the_column_and_for_each_checked_slice() {
    let rows = with_a_weak_slice().run("export --json").exits(0).json();
    assert_eq!(rows[2]["measurement"], "correct [template=a]");
    let brief = |it: &Value| json!([it["slice"], it["value"], it["examples"], it["check_met"]]);
    assert_eq!(
        json!(Vec::from_iter(rows.as_array().unwrap().iter().map(brief))),
        json!([
            [null, 0.9, 20, null],
            ["template=<b>", 0.5, 4, false],
            ["template=a", 1.0, 16, true]
        ])
    );
}

#[test]
fn a_known_miss_excuses_only_the_slices_of_its_check() {
    let project = with_a_weak_slice();
    let known = BY_TEMPLATE.replace(" }", ", known_miss = \"b is hard\" }");
    set_checks(&project, &[OVERALL, &known]);
    project
        .run("gate")
        .exits(0)
        .prints("known miss of correct by template")
        .omits("passes, though");
    project.run("status").prints("known miss of").omits("unexpected pass");
    set_checks(&project, &[&OVERALL.replace("0.75", "0.95"), &known]);
    project.run("gate").exits(1);
}

#[test]
fn a_replay_differs_when_other_examples_fail_though_as_many_do() {
    let project = reporting("", "", &[r#"{ measurement = "correct", at_least = 0.5 }"#]);
    let report = r#"for id in 0 1; do echo "{\"id\": $id, \"correct\": $((id == ${RIGHT:-0}))}"; done > "$PROOF_EXAMPLES""#;
    project.write("X001.sh", report);
    project.run("run X001").exits(0);
    project.run("replay X001").exits(0).prints("The tables of examples are the same");
    let replayed = crate::project::Ran::of(project.command("replay X001").env("RIGHT", "1"));
    replayed.exits(1).prints("0 measurements moved").prints("The tables of examples differ");
}
