//! The results folder: nothing is lost, half written or silently skipped.

use std::fs;
use std::process::Command;

use crate::project::{Project, Ran, score};
use crate::status::{fickle, row, run_scoring};

#[test]
fn many_runners_share_one_folder() {
    let project = Project::with_script(&score("1"));
    let runners = Vec::from_iter((0..12).map(|_| project.spawn(&mut project.command("run X001"))));
    for runner in runners {
        Ran::from(runner.wait_with_output().unwrap()).exits(0).omits("warning");
    }
    assert_eq!(project.records("X001").len(), 12);
    assert_eq!(fs::read_dir(project.path("results/X001")).unwrap().count(), 12 + 1);
    assert_eq!(fs::read_dir(project.path("results/X001/_files")).unwrap().count(), 1);
}

#[test]
fn an_unwritable_folder_is_found_before_training() {
    let project = Project::with_script(": > ran");
    project.write("results", "a file is in the way");
    project.run("run X001").exits(3).notes("cannot write to results/X001");
    project.run("doctor").exits(3).notes("cannot write to results");
    assert!(!project.path("ran").exists());
}

/// A limit on the size of files stands in for a full disk: the write fails part of the way through.
#[test]
fn a_failed_or_killed_write_leaves_no_half_record() {
    for survives in [true, false] {
        let project = Project::with_script(&score("1"));
        let trap = if survives { "trap '' XFSZ;" } else { "" };
        let script = format!("{trap} ulimit -c 0; ulimit -f 1; exec \"$0\" run X001");
        let ran = Ran::of(
            Command::new("sh").args(["-c", &script, crate::BINARY]).current_dir(&project.root),
        );
        if survives {
            ran.exits(3).notes("left no record: cannot write to");
        } else {
            assert_eq!(ran.code, None);
        }
        assert!(project.records("X001").is_empty());
        project.run("status").exits(0).prints("missing").omits("warning");
    }
}

#[test]
fn an_unreadable_record_is_named_and_stops_the_verdict_but_not_the_listing() {
    let project = fickle();
    let good = project.read(&project.unseal(&run_scoring(&project, "1", "")));
    let cases = [
        (String::new(), "EOF"),
        (good[..good.len() / 2].to_owned(), "EOF"),
        (format!("<<<<<<< HEAD\n{good}=======\n{good}>>>>>>> theirs\n"), "merge conflict"),
        (good.replace("\"schema\": 2", "\"schema\": 3"), "upgrade proof-runner"),
        ("{\"schema\": 3}".to_owned(), "upgrade proof-runner"),
        (good.replace("\"X001\"", "\"X002\""), "a record of X002"),
        (good.replace("\"steps_override\": null", "\"steps_override\": 2"), "contradict"),
        (good.replace("\"outcome\": \"met\"", "\"outcome\": \"error\""), "contradict"),
        ("[".repeat(100_000), ""),
    ];
    for (text, problem) in cases {
        project.write("results/X001/bad.json", text);
        project
            .run("status")
            .exits(0)
            .notes("results/X001/bad.json")
            .notes(problem)
            .prints("no verdict");
        let row = row(&project);
        assert_eq!(
            (row["state"].as_str(), row["verdict"].as_str()),
            (Some("current"), Some("incomplete"))
        );
    }
    project.run("doctor").exits(3).notes("bad.json");
}

#[test]
fn a_copy_counts_once_whatever_its_line_endings_and_other_files_are_ignored() {
    let project = fickle();
    let good = project.read(&run_scoring(&project, "1", ""));
    project.write("results/X001/copy.json", format!("\u{feff}{}", good.replace('\n', "\r\n")));
    project.write("results/X001/later.json", good.replacen('{', "{\"added_later\": 1,", 1));
    project.write("results/X001/._copy.json", "\0");
    project.write("results/X001/README.md", "notes");
    project.run("status").prints("1 of 1").omits("warning");
}

#[cfg(target_os = "linux")]
#[test]
fn a_pass_that_cannot_be_written_to_a_full_device_exits_3() {
    let project = Project::with_script(&score("1"));
    for flag in ["--junit", "--summary"] {
        project.run(&format!("sweep {flag} /dev/full")).exits(3).notes("No space left");
    }
    let full = fs::File::create("/dev/full").unwrap();
    Ran::of(project.command("gate --json").stdout(full))
        .exits(3)
        .notes("cannot write to standard output");
}
