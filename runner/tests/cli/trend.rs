//! The site's trend across commits, and the commit of each row of `export`.

use std::process::Command;

use serde_json::json;

use crate::project::{Project, score};
use crate::status::{fickle, run_scoring};

pub fn git(project: &Project, arguments: &str) -> String {
    let mut git = Command::new("git");
    git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).current_dir(&project.root);
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
    let output = git.args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// Commits a proof that scores `value`, and returns the commit's short name.
fn commit(project: &Project, value: &str) -> String {
    project.write("X001.sh", score(value));
    git(project, "add X001.sh registry.toml .gitignore");
    git(project, &format!("commit -m scores-{value}"));
    git(project, "rev-parse HEAD")[..7].to_owned()
}

/// The label of each column, from left to right.
fn labels(section: &str) -> Vec<&str> {
    let texts = section.split(" version\"").skip(1);
    texts.map(|rest| rest.split(['>', '<']).nth(1).unwrap()).collect()
}

/// Each line that joins two marks.
fn lines(section: &str) -> usize {
    section.matches("muted seed\"").count()
}

fn repository() -> Project {
    let project = Project::with_script("");
    project.write(".gitignore", "site\n");
    git(&project, "init");
    project
}

/// The tooltip of each mark, from left to right, and the whole section.
fn trend(project: &Project) -> (Vec<String>, String) {
    project.run("report --out site").exits(0);
    let page = project.read("site/proofs/X001.html");
    let section = page.split_once("<section id=\"trend\">").map_or("", |(_, rest)| rest);
    let section = section.split("</section>").next().unwrap();
    let titles = section.split("<title>").skip(2).map(|rest| rest.split('<').next().unwrap());
    (titles.map(str::to_owned).collect(), section.to_owned())
}

#[test]
fn commits_are_in_the_order_of_history_and_not_of_their_runs() {
    let project = repository();
    let commits =
        ["0.9$PROOF_SEED", "0.6$PROOF_SEED", "0.3$PROOF_SEED"].map(|it| commit(&project, it));
    for index in [2, 0, 1] {
        git(&project, &format!("checkout {}", commits[index]));
        project.run("sweep --seeds 1,2");
    }
    git(&project, &format!("checkout {}", commits[2]));
    let (marks, section) = trend(&project);
    let expected = commits.iter().zip([9, 6, 3]).flat_map(|(commit, tenths)| {
        [1, 2].map(|seed| format!("{commit}, seed {seed}: 0.{tenths}{seed}"))
    });
    assert_eq!(marks.len(), 6);
    marks
        .iter()
        .zip(expected)
        .for_each(|(mark, start)| assert!(mark.starts_with(&start), "{marks:?}"));
    assert_eq!(section.matches("class=\"ring").count(), 2);
    assert!(section.contains("score ≥ 0.5") && section.matches(">current<").count() == 1);
}

#[test]
fn one_code_is_one_column_under_the_commit_that_brought_it() {
    let project = repository();
    let commit_a_note = |text: &str| {
        project.write("README.md", text);
        git(&project, "add README.md");
        git(&project, "commit -m note");
    };
    let first = commit(&project, "0.$PROOF_SEED");
    project.run("sweep --seeds 8,9").exits(0);
    commit_a_note("one");
    project.run("sweep --seeds 1,2").exits(1);
    assert_eq!(trend(&project).1, "");

    let second = commit(&project, "0.7$PROOF_SEED");
    commit_a_note("two");
    project.write("unrelated.txt", "It makes the runs dirty.");
    project.run("sweep --seeds 3,9").exits(0);
    let (marks, section) = trend(&project);
    assert_eq!(labels(&section), [first, second]);
    // Only seed 9 has run on both.
    assert_eq!((marks.len(), lines(&section)), (6, 1));
    assert!(section.contains("scores-0.7$PROOF_SEED") && !section.contains(">note<"), "{section}");
}

#[test]
fn after_a_revert_it_ends_at_the_code_of_today() {
    let project = repository();
    commit(&project, "0.85");
    project.run("run X001").exits(0);
    let better = commit(&project, "0.97");
    project.run("run X001").exits(0);
    git(&project, "revert --no-edit HEAD");
    let revert = &git(&project, "rev-parse HEAD")[..7];
    let (marks, section) = trend(&project);
    assert_eq!(marks, [format!("{better}, seed 1: 0.97"), format!("{revert}, seed 1: 0.85")]);
    assert!(section.contains("Revert &quot;scores-0.97&quot;"), "{section}");

    commit(&project, "0.1");
    assert!(trend(&project).1.contains("Today’s code has not run"));
}

#[test]
fn a_run_before_a_commit_goes_to_that_commit_only_if_it_has_the_same_files() {
    let project = repository();
    let first = commit(&project, "0.9");
    project.run("run X001").exits(0);
    let try_out = |value: &str| {
        project.write("X001.sh", score(value));
        project.run("run X001");
    };
    try_out("0.8");
    try_out("0.2");
    let fall = commit(&project, "0.2");
    try_out("0.3");
    commit(&project, "0.4");
    try_out("0.6");
    let last = commit(&project, "0.6");
    let section = trend(&project).1;
    assert_eq!(labels(&section), [&first, &format!("{first}*"), &fall, &format!("{fall}*"), &last]);
}

#[test]
fn a_partial_clone_is_not_made_to_fetch() {
    let project = repository();
    let known = commit(&project, "0.9");
    project.run("run X001").exits(0);
    // The records of a commit that only the remote has.
    let lost = commit(&project, "0.8");
    project.run("run X001").exits(0);
    git(&project, "clone --bare --no-local . ../remote");
    git(&project, &format!("reset --hard {known}"));
    git(&project, "reflog expire --expire=now --all");
    git(&project, "gc --prune=now");
    project.write("../serve", "touch \"$(dirname \"$0\")/asked\"; exit 1\n");
    let remote =
        "[remote \"origin\"]\nurl = ../remote\npromisor = true\nuploadpack = sh ../serve\n";
    project.append(".git/config", remote);
    assert_eq!(labels(&trend(&project).1), [lost, known]);
    assert!(!project.path("../asked").exists());
}

#[test]
fn uncommitted_changes_are_not_laid_to_the_commit() {
    let project = repository();
    let name = commit(&project, "1");
    project.run("run X001").exits(0);
    assert_eq!(trend(&project).1, "");
    project.write("X001.sh", score("0"));
    project.run("run X001").exits(1);
    assert_eq!(trend(&project).0, [format!("{name}, seed 1: 1"), format!("{name}*, seed 1: 0")]);
    let rows = project.run("export --json").json();
    assert_eq!(json!([rows[0]["dirty"], rows[1]["dirty"]]), json!([false, true]));
}

#[test]
fn it_shows_each_seeds_worst_full_run_of_base_on_the_device() {
    let project = fickle();
    project.append("registry.toml", "[variant.wide]\nwidth = 2\n");
    run_scoring(&project, "0", "");
    run_scoring(&project, "1", "");
    project.append("X001.sh", "test $PROOF_SEED != 3\n");
    let runs =
        [("1", ""), ("NaN", "--seed 2"), ("1", "--seed 3"), ("7", "--seed 4 --variant wide")];
    for (score, flags) in runs.into_iter().chain([("8", "--seed 4 --accelerator gpu")]) {
        run_scoring(&project, score, flags);
    }
    let withdrawn = run_scoring(&project, "9", "--seed 5");
    project.run(&format!("retract {withdrawn} --reason fluke")).exits(0);
    let (marks, section) = trend(&project);
    let values = Vec::from_iter(marks.iter().map(|mark| mark.split_once(", ").unwrap().1));
    assert_eq!(values, ["seed 1: 0", "seed 1: 1"]);
    for text in ["seed 2: nan (missed)", "seed 3: no value", "×", "A run with no commit"] {
        assert!(section.contains(text), "no {text:?} in {section}");
    }
    assert_eq!(project.run("export --json").json()[0]["dirty"], json!(null));
}

#[test]
fn seeds_that_read_different_files_of_one_version_share_a_column() {
    let report = r#"echo "{\"inputs\": [\"data$PROOF_SEED\", \"common\"]}" > "$PROOF_META""#;
    let project = Project::with_script(&format!("{}{report}\n", score("1")));
    for version in ["old", "new"] {
        ["data1", "data2", "common"].iter().for_each(|file| project.write(file, version));
        project.run("sweep --seeds 1,2").exits(0);
    }
    let (marks, section) = trend(&project);
    assert_eq!((marks.len(), section.matches("<dt>").count()), (4, 2));
}
