//! A miss in a table stands like any other, and a table that is not as it was written is damage.

use std::fs;

use super::*;
use crate::project::Ran;

fn failing() -> String {
    scored(&[("plain", 1, 10)])
}

#[test]
fn a_miss_stands_whatever_follows_it() {
    let slip = |row: &str| format!("printf '%s' '{row}' >> \"$PROOF_EXAMPLES\"");
    for ending in [
        "exit 1".to_owned(),
        "kill -KILL $$".to_owned(),
        "echo '{' > \"$PROOF_OUTPUT\"".to_owned(),
        slip(r#"{"id": "cut", "corr"#),
        slip(r#"{"id": "plain-0", "correct": true}"#),
        slip(r#"{"id": "odd", "correct": "yes"}"#),
        slip(r#"{"correct": true}"#),
    ] {
        let project = reporting(&failing(), &ending, &[OVERALL]);
        project.run("run X001").exits(1).prints("The miss stands");
        project.run("prune").exits(0);
        project.run("gate").exits(1);
        let passing = reporting(&scored(&[("plain", 10, 10)]), &ending, &[OVERALL]);
        passing.run("run X001").exits(3);
    }
}

#[test]
fn examples_from_before_a_timeout_count_and_those_begun_after_it_do_not() {
    let project = reporting(&failing(), "sleep 60", &[OVERALL]);
    project.run("run X001 --timeout 2s").exits(1).prints("timed out");

    let project = reporting(&failing(), "", &[OVERALL]);
    project.write("X001.sh", format!("trap '{}; exit' TERM\nsleep 60 & wait\n", REPORT.trim()));
    project.run("run X001 --timeout 1s").exits(3).prints("timed out");
}

#[test]
fn a_miss_stands_beside_a_where_that_matches_nothing() {
    let typo = r#"{ measurement = "correct", at_least = 0, where = { template = "plian" } }"#;
    let project = reporting(&failing(), "", &[typo, OVERALL]);
    project.run("run X001").exits(1).prints("did you mean `plain`?");
    set_checks(&project, &[typo]);
    project.run("gate").exits(3).prints("no example has template=plian");
}

#[test]
fn too_few_examples_are_no_miss_unless_they_turn_out_to_have_been_all() {
    let sure = r#"{ measurement = "correct", at_least = 0.85, confidence = 0.95 }"#;
    let project = reporting("", "", &[sure]);
    project.write("X001.sh", "echo \"$ROWS\" > \"$PROOF_EXAMPLES\"; exit $EXIT");
    let run = |right, all, exit: &str| {
        let rows = scored(&[("plain", right, all)]);
        Ran::of(project.command("run X001").env("ROWS", rows).env("EXIT", exit))
    };
    run(5, 5, "1").exits(3);
    run(20, 20, "0").exits(0);
    // A rerun that meets the check on no more examples does not erase the run that did not.
    run(19, 20, "1").exits(3);
    run(20, 20, "0").exits(1).notes("unstable");
}

#[test]
fn a_table_that_is_lost_or_edited_is_damage() {
    let project = reporting(&scored(&[("plain", 9, 10)]), "", &[OVERALL]);
    project.run("run X001").exits(0);
    let (file, record) = (table_file(&project), &project.files("results/X001")[0]);
    let text = project.read(&file);

    project.write(&file, text.replace('\n', "\r\n"));
    project.run("gate").exits(0);
    project.write(&file, text.replace("false", "true"));
    project.run("gate").exits(3).prints("it was edited");
    fs::remove_file(project.path(&file)).unwrap();
    project.run("gate").exits(3).prints("it is missing");
    project.run("examples X001").exits(3);

    project.write(&file, text);
    project.replace(record, "\"mean\": 0.9", "\"mean\": 1.0");
    project.run("gate").exits(3).prints("it was edited");
}

#[test]
fn prune_keeps_a_stale_record_whose_slice_misses_by_todays_checks() {
    let project = reporting(&scored(&[("a", 20, 20), ("b", 0, 2)]), "", &[OVERALL]);
    project.run("run X001").exits(0);
    set_checks(&project, &[BY_TEMPLATE]);
    let script = project.read("X001.sh");
    project.append("X001.sh", "# edited\n");
    project.run("prune").exits(0);
    project.write("X001.sh", script);
    project.run("gate").exits(1);
}
