//! What a run leaves besides its numbers: the end of a miss's output, and artifacts.

use std::fs;

use serde_json::json;

use crate::project::{Project, score};

const ASIDE: &str = ".proof-runner/artifacts";

fn leaving(script: &str, value: &str) -> Project {
    Project::with_script(&format!("(cd \"$PROOF_ARTIFACTS\" && {script})\n{}", score(value)))
}

/// Every file and link below a folder, as a path from the project's root.
fn below(project: &Project, folder: &str) -> Vec<String> {
    let entries = walkdir::WalkDir::new(project.path(folder)).sort_by_file_name().into_iter();
    let files = entries.flatten().filter(|entry| !entry.file_type().is_dir());
    files.map(|it| it.path().strip_prefix(&project.root).unwrap().display().to_string()).collect()
}

#[test]
fn a_miss_keeps_the_end_of_its_output_and_a_pass_does_not() {
    let talk = "yes early | head -n 9000; echo \"<b>wrong in $PWD/a\"; echo warned >&2\n";
    let project = Project::with_script(&(talk.to_owned() + &score("$((PROOF_SEED - 1))")));
    let tail = "  | <b>wrong in ./a\n  | warned\n";
    project.run("sweep --seeds 1,2 -j 1 --junit junit.xml").exits(1).notes(tail);
    project.run("show X001").exits(0).prints(tail);
    let records = project.records("X001");
    assert!(records[0]["output"]["stdout"].as_str().unwrap().len() < 8200);
    assert!(records[0]["error"].is_null() && records[1].get("output").is_none());
    assert!(project.read("junit.xml").contains("./a</system-out>"));
    project.run("report --out site").exits(0);
    let page = project.read("site/proofs/X001.html");
    assert!(page.contains("&lt;b&gt;wrong") && !page.contains("<b>wrong"));
}

#[test]
fn artifacts_are_linked_from_show_and_the_site_and_are_no_records() {
    let project = leaving("mkdir deep; echo $PROOF_SEED > deep/wrong.json; : > .hidden", "0");
    project.run("run X001").exits(1).prints("Artifact: results/_artifacts/X001/");
    project.run("run X001 --seed 2").exits(1);
    project.run("gate").exits(1);
    assert_eq!(project.records("X001")[0]["artifacts"], json!({"deep/wrong.json": 2}));
    let shown = project.run("show X001 --json").json();
    let path = shown["artifacts"]["deep/wrong.json"].as_str().unwrap();
    assert_eq!(project.read(path), "1\n");
    project.run("show X001").prints(path).prints("Artifacts of X001 seed 2 on cpu (not met): ");

    project.run("report --out site").exits(0);
    let page = project.read("site/proofs/X001.html").replace("&#x2f;", "/");
    let copies = below(&project, "site/artifacts");
    assert_eq!(copies.len(), 2);
    assert!(
        copies.iter().all(|copy| page.contains(&format!("href=\"..{}\"", &copy[4..]))),
        "{page}"
    );

    fs::remove_dir_all(project.path("results/_artifacts")).unwrap();
    project.run("show X001").exits(0).prints("deep/wrong.json (not here)");
    project.run("report --out site").exits(0);
    project.run("gate").exits(1);
}

#[test]
fn what_is_past_the_limit_is_set_aside_and_changes_no_verdict() {
    let project =
        leaving("head -c 10485761 /dev/zero > big; for i in $(seq 101); do : > n$i; done", "1");
    let ran = project.run("run X001").exits(0).notes("kept in .proof-runner/artifacts/X001,");
    ran.notes("big (past the limit of 100 files and 10 MiB)");
    assert_eq!(below(&project, "results/_artifacts").len(), 100);
    let big = below(&project, ASIDE).into_iter().find(|file| file.ends_with("/big")).unwrap();
    assert_eq!(project.read(&big).len(), 10485761);
    assert_eq!(project.read(&format!("{ASIDE}/.gitignore")), "*\n");
}

#[test]
fn no_script_and_no_link_gets_out() {
    let script = "ln -s \"$OLDPWD/secret\" link; ln -s \"$OLDPWD\" folder; mkfifo pipe\n\
        for name in a.html a.SVG a.js a.html.png '\"><script>:'; do echo '<script>' > \"$name\"; done";
    let project = leaving(script, "1");
    project.write("secret", "private");
    project.run("run X001").exits(0).notes("link (it is no regular file)");
    let kept = below(&project, "results/_artifacts");
    assert!(kept.len() == 5 && kept[0].ends_with("/___script__"), "{kept:?}");

    // As in a results folder that came from somewhere else.
    fs::remove_file(project.path(&kept[0])).unwrap();
    std::os::unix::fs::symlink(project.path("secret"), project.path(&kept[0])).unwrap();
    let record = &project.files("results/X001")[0];
    project.replace(record, "\"a.js\"", "\"../../../../secret\"");
    project.unseal(record);
    project.run("report --out site").exits(0);
    let copies = below(&project, "site/artifacts");
    assert_eq!(copies.len(), 3);
    for copy in copies {
        assert!(copy.ends_with(".txt") || copy.ends_with("/a_html.png"), "{copy}");
        assert_ne!(project.read(&copy), "private");
    }

    let project = leaving(
        "cd ..; rmdir artifacts; ln -s \"$PROOF_DIRECTORY\" artifacts; : > artifacts/a",
        "1",
    );
    project.run("run X001").exits(0).omits("Artifact");
}

#[test]
fn prune_removes_artifacts_with_their_record_and_no_others() {
    let project = leaving(": > plot.png", "$((PROOF_SEED - 1))");
    project.run("sweep --seeds 1,2").exits(1);
    project.run("run X001 --steps 1").exits(0);
    assert_eq!(below(&project, "results/_artifacts/smoke").len(), 1);
    let mut left = vec![];
    for arguments in ["prune", "prune --dry-run", "prune", "prune --misses"] {
        project.run(arguments).exits(0);
        left.push(below(&project, "results/_artifacts").len());
        project.append("X001.sh", "# edited\n");
    }
    assert_eq!(left, [2, 2, 1, 0]);
}

#[test]
fn prune_removes_what_was_set_aside_and_spares_what_others_put_beside_it() {
    let long_name = "n".repeat(201);
    let project = leaving(&format!("mkdir deep; : > deep/{long_name}; : > deep/plot.png"), "1");
    project.run("run X001").exits(0).notes("its name is too long");
    let everything = || [below(&project, "results/_artifacts"), below(&project, ASIDE)].concat();
    let kept = Vec::from_iter(everything().into_iter().filter(|file| file.contains("/deep/")));
    let mut foreign = Vec::from_iter(kept.iter().map(|file| format!("{file}.mine")));
    foreign.iter().for_each(|file| project.write(file, "mine"));
    project.append("X001.sh", "# edited\n");

    let before = everything();
    project.run("prune --dry-run").exits(0).prints(ASIDE);
    assert_eq!(everything(), before);
    project.run("prune").exits(0);
    foreign.insert(1, format!("{ASIDE}/.gitignore"));
    assert_eq!(everything(), foreign);
}
