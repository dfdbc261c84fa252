//! The terminal, Markdown and JUnit output for a project that has each standing.
//!
//! The records have fixed names, times and durations, so nothing differs between runs.

use insta::assert_snapshot;

use super::scenario::Ending::{Crashed, Met, Missed};
use super::scenario::{Kind, Matrix, Proof, Run, Scenario, Writer};
use super::table::STANDINGS;
use crate::project::Project;

fn each_standing() -> Project {
    let matrix = |name, seeds: &[u64], min_pass_percent| Matrix {
        name,
        seeds: seeds.into(),
        min_pass_percent,
        variants: vec!["base"],
        ablations: false,
        devices: Vec::new(),
    };
    let proof = |id: &str, kind, endings: &[_]| {
        let run = |(seed, &ending)| Run { variant: "base", device: "cpu", seed, ending, kind };
        Proof { id: id.into(), runs: (1..).zip(endings).map(run).collect(), ..Proof::default() }
    };
    let project = Writer::new().project(&Scenario {
        matrices: vec![matrix("core", &[1], 100), matrix("promotion", &[1, 2, 3], 60)],
        proofs: vec![
            proof("X001", Kind::Current, &[Met, Crashed, Met]),
            proof("X002", Kind::Current, &[Met, Missed, Missed]),
            Proof { known_miss: true, ..proof("X003", Kind::Current, &[Missed, Missed, Met]) },
            proof("X004", Kind::Current, &[Met, Met, Missed]),
            proof("X005", Kind::Stale, &[Met]),
            proof("X006", Kind::Retracted, &[Missed]),
        ],
    });
    let rows = project.run("status --json").json();
    assert!(rows.as_array().unwrap().iter().map(|row| &row["standing"]).eq(&STANDINGS), "{rows}");
    project
}

#[test]
fn status_and_show() {
    let project = each_standing();
    assert_snapshot!("status", project.run("status").exits(0).stdout);
    let show = |number| project.run(&format!("show X00{number}")).exits(0).stdout;
    assert_snapshot!("show", Vec::from_iter((1..=STANDINGS.len()).map(show)).join("\n\n"));
}

#[test]
fn a_gate_on_every_standing() {
    let project = each_standing();
    let ran = project.run("gate --matrix promotion --summary summary.md --junit junit.xml");
    assert_snapshot!("gate", ran.exits(3).stdout);
    assert_snapshot!("gate_markdown", project.read("summary.md"));
    assert_snapshot!("gate_junit", project.read("junit.xml"));
}

#[test]
fn a_sweep_that_passes_beside_worse_standings() {
    let project = each_standing();
    let ran = project.run("sweep X001 X002 X004 X005 --matrix core --summary summary.md");
    assert_snapshot!("sweep", ran.exits(0).stdout);
    assert_snapshot!("sweep_markdown", project.read("summary.md"));
}
