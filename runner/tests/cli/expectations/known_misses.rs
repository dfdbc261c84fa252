//! `known_miss` on a single check.

use super::{measuring, page, with_checks};
use crate::project::Project;
use crate::status::row;

fn project() -> Project {
    with_checks(
        r#"{ measurement = "score", at_least = 0.5 },
           { measurement = "casing", at_least = 0.5, known_miss = "keeps case" }"#,
    )
}

#[test]
fn it_excuses_its_own_finite_miss_and_nothing_else() {
    let cases = [
        ("score=1 casing=0", 0, "known_miss", "<skipped"),
        ("score=0 casing=0", 1, "not_met", "<failure"),
        ("score=0 casing=1", 1, "not_met", "<failure"),
        ("score=1 casing=NaN", 1, "not_met", "<failure"),
        ("score=1 casing=-Infinity", 1, "not_met", "<failure"),
        ("score=1 casing=0 other=NaN", 1, "not_met", "<failure"),
        ("score=1", 3, "error", "<error"),
        ("casing=0", 3, "error", "<error"),
    ];
    for (values, code, standing, case) in cases {
        let project = project();
        measuring(&project, values, "run X001").exits(code);
        project.run("gate --junit junit.xml").exits(code);
        assert_eq!(row(&project)["standing"], standing, "{values}");
        assert!(project.read("junit.xml").contains(case), "{values}");
    }
}

#[test]
fn a_crash_after_an_excused_miss_is_still_an_error() {
    let project = project();
    project.append("X001.sh", "exit 1\n");
    measuring(&project, "score=1 casing=0", "run X001").exits(3);
    project.run("gate").exits(3);
}

#[test]
fn an_excused_rerun_cannot_erase_another_miss() {
    for first in ["score=0 casing=0", "score=0"] {
        let project = project();
        measuring(&project, first, "run X001");
        measuring(&project, "score=1 casing=0", "run X001").exits(1).notes("unstable");
        project.run("gate").exits(1).prints("score is 0, not >= 0.5");
    }
}

#[test]
fn every_reader_gives_the_reason_and_the_record_keeps_the_miss() {
    let project = project();
    project.append("registry.toml", "[matrix.core]\ncount = 2\n");
    measuring(&project, "score=1 casing=0", "sweep --matrix core --summary summary.md").exits(0);
    for command in ["gate", "status", "show X001"] {
        project.run(command).exits(0).prints("keeps case").omits("promoted");
    }
    assert!(project.read("summary.md").contains("keeps case"));
    assert!(page(&project).contains("Known miss: keeps case"));
    assert_eq!(project.records("X001")[0]["outcome"], "not_met");
}

#[test]
fn an_unexpected_pass_is_pointed_out() {
    let project = project();
    measuring(&project, "score=1 casing=1", "run X001").exits(0).prints("Unexpected pass");
    project.run("gate").exits(0).prints("passes, though it is marked as a known miss");
    project.run("status").prints("X001   met").prints("unexpected pass");
}

#[test]
fn many_excused_seeds_do_not_crowd_out_one_that_is_not() {
    let project = project();
    measuring(&project, "score=1 casing=0", "sweep --seeds 1..=11");
    (project.run("gate --seeds 1..=11").exits(0))
        .prints("X001 on cpu: known miss of casing >= 0.5: keeps case")
        .prints("11 not met, 11 of them excused")
        .omits("--seed ");
    measuring(&project, "score=0.25 casing=0", "sweep --seeds 1..=12");
    (project.run("gate --seeds 1..=12").exits(1))
        .prints("X001 seed 12 on cpu: not met: score is 0.25")
        .prints("score -0.25 (");
    project.run("status").prints("missed at seed 12; not excused: score >= 0.5;");
}

#[test]
fn status_lists_the_default_seed_among_those_that_miss() {
    let project = project();
    measuring(&project, "score=0 casing=0", "run X001");
    project.run("status").prints("X001").omits("missed at");
    measuring(&project, "score=0 casing=0", "sweep --seeds 1,2");
    project.run("status").prints("missed at seeds 1, 2;");
}
