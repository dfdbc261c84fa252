//! The inputs that a command reports, and how a miss outlasts what happens to them.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::project::{Project, Ran, meanwhile, score};
use crate::status::row;

/// Shell text that adds a line to `PROOF_INPUTS`.
pub fn report(kind: &str, path: &str) -> String {
    format!("echo '{}' >> \"$PROOF_INPUTS\"\n", json!({ kind: [path] }))
}

pub fn meta(value: Value) -> String {
    format!("echo '{value}' > \"$PROOF_META\"\n")
}

/// A project whose proof does what `$SCRIPT` says, with these `sources` and the files `a` and `b`.
pub fn project(sources: &str) -> Project {
    let project = Project::with_script("eval \"$SCRIPT\"\n");
    project.replace("registry.toml", "sources = [\"X001.sh\"]", sources);
    project.write("a", "1");
    project.write("b", "1");
    project
}

/// Runs `script`, and then scores `value`.
pub fn run(project: &Project, script: &str, value: &str) -> Ran {
    Ran::of(project.command("run X001").env("SCRIPT", format!("{script}\n{}", score(value))))
}

#[track_caller]
pub fn assert_changed(project: &Project, names: &[&str]) {
    assert_eq!(row(project)["changed"], json!(names));
    project.run("gate").exits(if names.is_empty() { 0 } else { 3 });
}

#[test]
fn a_record_goes_stale_with_its_inputs_and_its_script_and_nothing_else() {
    for script in [meta(json!({"inputs": ["./a"]})), report("inputs", "a")] {
        let project = project("");
        run(&project, &script, "1").exits(0).omits("warning");
        project.write("b", "2");
        assert_changed(&project, &[]);
        project.write("a", "2");
        assert_changed(&project, &["a"]);
        fs::remove_file(project.path("a")).unwrap();
        assert_changed(&project, &["a"]);
        project.run("gate").prints("a changed");
        project.write("a", "1");
        assert_changed(&project, &[]);
        project.append("X001.sh", "\n");
        assert_changed(&project, &["X001.sh"]);
        let replay = Ran::of(project.command("replay X001").env("SCRIPT", script + &score("1")));
        replay.exits(0).notes("is stale (X001.sh changed)");
    }
}

#[test]
fn malformed_inputs_are_an_error() {
    let cases = [
        (json!("a"), "must be a list of paths"),
        (json!(["a", 7]), "must be a list of paths"),
        (json!({"tokens": 512}), "must be a list of paths"),
        (json!(["a", "tokens"]), "not there: tokens"),
    ];
    for (inputs, message) in cases {
        run(&project(""), &meta(json!({"inputs": inputs})), "1").exits(3).prints(message);
    }
    let script = "echo a >> \"$PROOF_INPUTS\"";
    run(&project(""), script, "1").exits(3).prints("line 1 of PROOF_INPUTS");
}

#[test]
fn a_miss_cannot_go_stale_while_a_pass_of_its_cell_stays_current() {
    let (a, both) = (report("inputs", "a"), report("inputs", "a") + &report("inputs", "b"));
    for miss_is_first in [true, false] {
        let project = project("");
        let mut runs = [(&both, "0"), (&a, "1")];
        runs.rotate_left(usize::from(!miss_is_first));
        runs.into_iter().for_each(|(script, value)| drop(run(&project, script, value)));
        project.run("gate").exits(1);
        project.write("b", "2");
        assert_changed(&project, &["b"]);
        run(&project, &(a.clone() + "exit 1"), "1").exits(3);
        project.run("gate").exits(3);
        run(&project, &a, "1").exits(0);
        assert_changed(&project, &[]);
        project.write("b", "1");
        project.run("gate").exits(1);
    }
}

#[test]
fn a_miss_outlasts_an_edit_to_what_only_a_pass_read() {
    let (project, a) = (project(""), report("inputs", "a"));
    run(&project, &format!("{a}{}kill -KILL 0", score("0")), "1").exits(1);
    run(&project, &(a.clone() + &report("inputs", "b")), "1").exits(1);
    project.write("b", "2");
    project.run("gate").exits(1);
    run(&project, &a, "1").exits(1).notes("unstable");
    project.write("a", "2");
    run(&project, &a, "1").exits(0);
}

#[test]
fn what_only_other_code_or_another_cell_read_is_no_input() {
    let (project, a) = (project(""), report("inputs", "a"));
    let both = a.clone() + &report("inputs", "b") + &score("1");
    run(&project, &both, "1").exits(0);
    project.write("a", "no longer imports b");
    Ran::of(project.command("run X001 --seed 2").env("SCRIPT", both)).exits(0);
    run(&project, &a, "1").exits(0);
    fs::remove_file(project.path("b")).unwrap();
    assert_changed(&project, &[]);
}

#[test]
fn an_input_that_changes_during_the_run_is_an_error() {
    let cases = [
        ("inputs", "a", "printf 2 > a"),
        ("inputs", "a", "cp -p a kept; printf 2 > a; cp -p kept a"),
        ("inputs", "a", "rm a"),
        ("inputs", "link", "ln -sf b link"),
        ("inputs", "data/x", "mv data old; mv other data"),
        ("inputs", "data", ": > data/y"),
        ("listed", "data", ": > data/y"),
        ("listed", "data", "mv b data/y"),
        ("listed", "data", "rm data/x"),
        ("absent", "local", ": > local"),
    ];
    for ((kind, path, change), is_known) in
        cases.iter().flat_map(|case| [(case, false), (case, true)])
    {
        let project = project("");
        project.write("data/x", "1");
        project.write("other/x", "2");
        symlink("a", project.path("link")).unwrap();
        let script = report("inputs", "X001.sh") + &report(kind, path);
        if is_known {
            run(&project, &script, "1").exits(0);
        }
        let _colleague = project.colleague();
        let script = script + &format!("ls {path}; cat {path}\n") + &meanwhile(change);
        run(&project, &script, "1").exits(3).prints(path);
    }
}

#[test]
fn a_miss_is_held_against_a_known_input_that_is_edited_after_it() {
    for sources in ["", "sources = ['a']"] {
        let (project, a) = (project(sources), report("inputs", "a"));
        run(&project, &a, "1").exits(0);
        let _colleague = project.colleague();
        let script = format!("cat a\n{}{}exit", score("0"), meanwhile("printf 2 > a"));
        run(&project, &script, "1").exits(1).prints("changed while the command ran: a");
        run(&project, &a, "1").exits(0);
        project.write("a", "1");
        project.run("gate").exits(1);
    }
}

#[test]
fn a_miss_outlasts_a_later_edit_to_an_input_that_was_only_reported() {
    let (project, a) = (project(""), report("inputs", "a"));
    let _colleague = project.colleague();
    run(&project, &(a.clone() + &meanwhile("printf 2 > a")), "0").exits(3);
    let script = format!("{a}{}{}exit", score("0"), meanwhile("printf 3 > a"));
    run(&project, &script, "1").exits(1).prints("changed while the command ran: a");
    project.write("a", "1");
    run(&project, &a, "1").exits(1).notes("unstable");
}

#[test]
fn a_miss_outlasts_a_file_that_came_while_it_ran() {
    for looks in [report("listed", "."), report("inputs", "a") + &report("absent", "a~")] {
        let project = project("");
        let _colleague = project.colleague();
        run(&project, &(looks.clone() + &meanwhile(": > a~")), "0").exits(1);
        project.run("gate").exits(1);
        fs::remove_file(project.path("a~")).unwrap();
        run(&project, &looks, "1").exits(1).notes("unstable");
    }
}

#[test]
fn a_users_own_file_in_the_results_folder_is_an_input() {
    for input in ["results/predictions.csv", "results"] {
        let project = project("");
        project.write("results/predictions.csv", "1");
        let script = report("inputs", input) + &report("listed", "results");
        run(&project, &(script + &report("listed", ".") + &report("listed", "results/X001")), "1");
        project.write("results/junit.xml", "");
        assert_changed(&project, &[]);
        project.write("results/predictions.csv", "2");
        assert_changed(&project, &["results/predictions.csv"]);
    }
}

#[test]
fn a_file_that_is_read_and_then_overwritten_is_an_input_and_loses_no_miss() {
    let script = report("inputs", "a") + &report("created", "a") + "echo 2 > a";
    run(&project(""), &script, "1").exits(3).prints("inputs changed while the command ran: a");
    let project = project("");
    run(&project, &script, "0").exits(1);
    project.write("a", "3");
    run(&project, &report("inputs", "b"), "1").exits(1).notes("unstable");
}

#[test]
fn what_the_run_made_or_a_tool_installed_or_a_pattern_excludes_is_no_input() {
    let project = project("sources = ['!*.log']");
    let foreign = ["env/bin/x", "__pycache__/x.pyc", "results/X001/x", "x.log"];
    project.write("env/pyvenv.cfg", "");
    foreign.iter().for_each(|path| project.write(path, ""));
    let mut script = report("absent", "out") + &report("created", "out") + "mkdir out; : > out/x\n";
    script.extend(foreign.iter().chain(&["out/x", "a"]).map(|path| report("inputs", path)));
    script += "echo \"{\\\"inputs\\\": [\\\"$PROOF_OUTPUT\\\", \\\"$PROOF_ROOT/b\\\"]}\" > \"$PROOF_META\"";
    let ran =
        Ran::of(project.command("run X001 --json").env("SCRIPT", script + "\n" + &score("1")));
    assert_eq!(ran.exits(0).json()[0]["fingerprint"]["observed"], json!(["X001.sh", "a", "b"]));
}

#[test]
fn a_change_to_the_exclusions_neither_hides_an_input_nor_loses_a_miss() {
    let (project, a) = (project("sources = ['!c']"), report("inputs", "a"));
    run(&project, &a, "1").exits(0);
    project.replace("registry.toml", "['!c']", "[]");
    assert_changed(&project, &["sources: !c"]);

    run(&project, &(a.clone() + &report("inputs", "b")), "0").exits(1);
    project.replace("registry.toml", "sources = []", "sources = ['!b']");
    project.write("b", "2");
    run(&project, &a, "1").exits(1).notes("unstable");
}

#[test]
fn a_listing_a_folder_and_an_absence_are_inputs() {
    let project = project("");
    for file in ["globbed/x", "whole/deep/x"] {
        project.write(file, "1");
    }
    symlink(".", project.path("whole/loop")).unwrap();
    let script = report("listed", "globbed") + &report("inputs", "whole") + &report("absent", "c");
    run(&project, &script, "1").exits(0);
    for unrelated in ["globbed/x", "globbed/.DS_Store", "globbed/__pycache__/x", "d"] {
        project.write(unrelated, "2");
    }
    assert_changed(&project, &[]);
    for related in ["globbed/y", "whole/deep/x", "whole/y", "c"] {
        project.write(related, "2");
    }
    assert_changed(&project, &["c", "globbed/", "whole/", "whole/deep/x"]);
}

#[test]
fn what_a_rerun_adds_to_a_listed_folder_leaves_a_miss_current() {
    let project = project("");
    let script = |file| format!("{}{}: > {file}", report("listed", "."), report("created", file));
    run(&project, &script("first.png"), "0").exits(1);
    run(&project, &script("second.png"), "1").exits(1).notes("unstable");
    fs::remove_file(project.path("first.png")).unwrap();
    project.run("gate").exits(1);
}

#[test]
fn a_checkpoint_that_a_rerun_saves_leaves_current_the_miss_that_found_none() {
    let (project, looks) = (project(""), report("inputs", "a") + &report("absent", "last.pt"));
    run(&project, &looks, "NaN").exits(1);
    let saves = looks + &report("created", "last.pt") + "echo 1 > last.pt";
    run(&project, &saves, "1").exits(1).notes("unstable");
    run(&project, &report("inputs", "last.pt"), "1").exits(1).notes("unstable");
}

#[test]
fn a_checkpoint_of_a_smoke_run_or_of_other_code_loses_no_miss_even_to_prune() {
    for (flags, code) in [("--steps 1", "1"), ("", "2")] {
        let (project, a) = (project(""), report("inputs", "a"));
        run(&project, &(a.clone() + &report("absent", "last.pt")), "0").exits(1);
        project.write("a", code);
        let saves = a.clone() + &report("created", "last.pt") + ": > last.pt\n" + &score("1");
        Ran::of(project.command(&format!("run X001 {flags}")).env("SCRIPT", saves)).exits(0);
        project.write("a", "1");
        project.run("prune").exits(0).prints("kept 1");
        run(&project, &a, "1").exits(1).notes("unstable");
        project.run("prune").exits(0).prints("kept 2");
        project.run("gate").exits(1);
    }
}

#[test]
fn no_prune_removes_a_miss_whose_own_inputs_are_unchanged() {
    let (project, a) = (project(""), report("inputs", "a"));
    run(&project, &a, "0").exits(1);
    run(&project, &(a.clone() + &report("inputs", "b")), "1").exits(1);
    project.write("b", "2");
    project.run("prune --misses").exits(0).prints("Removed 1 stale record");
    run(&project, &a, "1").exits(1).notes("unstable");
}

#[test]
fn records_of_equal_inputs_differ_in_which_of_them_were_observed() {
    let project = project("sources = ['X001.sh', 'a']");
    run(&project, &report("inputs", "b"), "1").exits(0);
    project.replace("registry.toml", "'a'", "'b'");
    run(&project, &report("inputs", "a"), "0").exits(1);
    project.run("gate").exits(1);
}

#[test]
fn a_path_is_recorded_from_the_registry_however_it_is_put() {
    let project = project("");
    let outside = project.root.with_file_name("outside");
    fs::create_dir_all(outside.join("deep")).unwrap();
    fs::write(outside.join("x"), "1").unwrap();
    symlink(outside.join("deep"), project.path("link")).unwrap();
    symlink(&project.root, outside.join("alias")).unwrap();
    project.write("command", "1");
    let inputs = json!([outside.join("alias/a"), "link/../x", "results/../b", "command"]);
    run(&project, &meta(json!({"inputs": inputs})), "1").exits(0);
    for file in ["a", "b", "../outside/x", "command"] {
        project.write(file, "2");
    }
    assert_changed(&project, &["./command", outside.join("x").to_str().unwrap(), "a", "b"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_large_input_is_hashed_once_it_has_settled_and_again_after_any_write() {
    use crate::project::eventually;
    use crate::provenance::bytes_read;

    const BYTES: u64 = 2 << 20;
    let project = project("");
    project.write("a", vec![0; BYTES as usize]);
    run(&project, &report("inputs", "a"), "1").exits(0);
    eventually("a cached digest", || bytes_read(&project, "status") < BYTES);
    assert_changed(&project, &[]);

    let modified = project.path("a").metadata().unwrap().modified().unwrap();
    project.write("a", vec![1; BYTES as usize]);
    fs::File::open(project.path("a")).unwrap().set_modified(modified).unwrap();
    assert_changed(&project, &["a"]);
}
