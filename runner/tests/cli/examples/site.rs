//! Which tables the site publishes. What needs a browser is in `ci/browser`.

use super::{BY_TEMPLATE, reporting, scored, table_file};

#[test]
fn equal_tables_are_published_once_and_stale_ones_not_at_all() {
    let rows = scored(&[("plain", 9, 10), ("negation", 2, 10)]);
    let project = reporting(&rows, "", &[BY_TEMPLATE]);
    project.write("rows-2.jsonl", &rows);
    project.run("sweep --seeds 1,2").exits(1);
    project.run("report --out site").exits(0);
    let table = table_file(&project);
    let name = table.rsplit('/').next().unwrap();
    assert_eq!(project.read(&format!("site/examples/X001/{name}")), project.read(&table));
    assert_eq!(project.path("site/examples/X001").read_dir().unwrap().count(), 2);
    assert!(project.read("site/proofs/X001.html").contains("Seed 1 and 1 equal run<"));

    project.append("X001.sh", "true\n");
    project.run("report --out site").exits(0);
    assert!(!project.path("site/examples").exists());
    assert!(!project.read("site/proofs/X001.html").contains("id=\"slices\""));
}

#[test]
fn the_examples_can_be_kept_off_a_site_that_has_their_slices() {
    let project = reporting(&scored(&[("plain", 9, 10), ("negation", 2, 10)]), "", &[BY_TEMPLATE]);
    project.run("run X001").exits(1);
    let holds_an_example = |flags: &str| {
        project.run(&format!("report --out site {flags}")).exits(0);
        let entries = walkdir::WalkDir::new(project.path("site")).into_iter().flatten();
        let mut texts = entries.filter_map(|entry| std::fs::read_to_string(entry.path()).ok());
        texts.any(|text| text.contains("negation-3"))
    };
    assert_eq!(["", "--no-examples"].map(holds_an_example), [true, false]);
    let page = project.read("site/proofs/X001.html");
    assert!(page.contains("template=negation") && !page.contains("#table="), "{page}");
}
