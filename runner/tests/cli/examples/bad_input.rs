//! Each slip gets an error that names its row or its column.

use super::*;

const GOOD: &str = "{\"id\": \"a\", \"correct\": true, \"text\": \"\"}\n";

#[test]
fn a_slip_in_a_row_is_named() {
    let wide = String::from_iter((0..200).map(|column| format!(", \"c{column}\": 1")));
    for (row, message) in [
        (r#"{"id": "a", "correct": true}"#, "rows 1 and 2 both have the `id` `a`"),
        (r#"{"correct": true}"#, "row 2 has no `id`"),
        (
            r#"{"id": "b", "correct": "yes"}"#,
            "`correct` has a number or a truth value in row 1, and text in row 2",
        ),
        (r#"{"id": "b", "correct": 1, "text": 7}"#, "`text` has text in row 1, and a number"),
        (r#"{"id": "b", "correct": 1, "correct": 0}"#, "row 2 gives the column `correct` twice"),
        ("[1, 2]", "row 2 is not one JSON object on one line"),
        ("{'id': 'b'}", "row 2 is not one JSON object on one line"),
        (&format!("{{\"id\": \"b\", \"correct\": 1{wide}}}"), "past the limit of 200 columns"),
    ] {
        reporting(&format!("{GOOD}{row}\n"), "", &[OVERALL])
            .run("run X001")
            .exits(3)
            .prints(message);
    }
    let fraction = reporting("{\"id\": 0.5, \"correct\": 1}", "", &[OVERALL]);
    fraction.run("run X001").exits(3).prints("the `id` of row 1 is 0.5");
}

#[test]
fn a_check_that_the_table_cannot_answer_is_an_error_until_it_is_mended() {
    let project = reporting(GOOD, &crate::project::score("1"), &[OVERALL]);
    project.run("run X001").exits(0);
    for (keys, message) in [
        (r#"measurement = "corect""#, "no measurement or column `corect`; did you mean `correct`?"),
        (r#"measurement = "text""#, "the column `text` holds no scores"),
        (r#"measurement = "correct", by = "txt""#, "no column `txt`; did you mean `text`?"),
        (r#"measurement = "correct", where = { lang = "en" }"#, "no column `lang`"),
        (r#"measurement = "correct", where = { correct = "true" }"#, "check its quotes"),
        (r#"measurement = "score", by = "text""#, "`score` is a single measurement"),
        (r#"measurement = "score", confidence = 0.9"#, "`score` is a single measurement"),
    ] {
        set_checks(&project, &[&format!("{{ {keys}, at_least = 0 }}")]);
        project.run("gate").exits(3).prints(message);
    }
    set_checks(&project, &[OVERALL]);
    project.run("gate").exits(0);
    project.append("registry.toml", "cluster = \"passage\"\n");
    project.run("gate").exits(3).prints("for `cluster`, the examples have no column `passage`");
}

#[test]
fn a_name_cannot_be_both_a_measurement_and_a_column() {
    let measure = "echo '{\"correct\": 1}' > \"$PROOF_OUTPUT\"";
    reporting(GOOD, measure, &[OVERALL]).run("run X001").exits(3).prints("rename one of them");
    reporting(&scored(&[("a", 0, 2)]), measure, &[OVERALL]).run("run X001").exits(1);
}

#[test]
fn a_by_has_a_limit_on_its_slices() {
    let by_id = r#"{ measurement = "correct", at_least = 0, by = "id" }"#;
    let project = reporting(&scored(&[("a", 1001, 1001)]), "", &[by_id]);
    project.run("run X001").exits(3).prints("`id` makes more than the limit of 1000 slices");
    let long = reporting(&scored(&[(&"a".repeat(3000), 100, 100)]), "", &[by_id]);
    long.run("run X001").exits(3).prints("the values of `id` pass the limit of 256 KiB");
}

#[test]
fn the_registry_refuses_what_can_mean_nothing() {
    let project = reporting(GOOD, "", &[]);
    for (keys, message) in [
        ("at_least = 0, confidence = 95", "as 0.95 is"),
        ("equals = 1, confidence = 0.9", "use `within`"),
        ("at_least = 0, confidence = 0.9, over = \"mean\"", "examples of one run"),
        ("at_least = 0, where = {}", "a column and its value"),
        ("at_least = 0, where = { a = [1] }", "one text, number or truth value"),
    ] {
        set_checks(&project, &[&format!("{{ measurement = \"correct\", {keys} }}")]);
        project.run("list").exits(2).notes(message);
    }
}

#[test]
fn a_file_from_windows_gives_the_same_table() {
    let rows = scored(&[("plain", 9, 10)]);
    let digest = |rows: &str| {
        let record = reporting(rows, "", &[OVERALL]).run("run X001 --json").exits(0).json();
        record[0]["examples"]["digest"].as_str().unwrap().to_owned()
    };
    assert_eq!(
        digest(&format!("\u{feff}{}", rows.replace('\n', "\r\n\r\n").trim_end())),
        digest(&rows)
    );
}
