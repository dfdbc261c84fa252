//! A record is of the code that ran, and says what it said when it was written.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::Value;

use crate::compatibility::frozen;
use crate::export::{columns, rows};
use crate::project::{Project, Ran, meanwhile, score};
use crate::status::{fickle, run_scoring};

/// A proof that scores what the source `value` holds, which is a miss.
fn reading_value(before: &str, after: &str) -> Project {
    let project = Project::with_script(&format!("{before}\n{}{after}\n", score("$(cat value)")));
    project.replace("registry.toml", "sources = [\"X001.sh\"]", "sources = ['X001.sh', 'value']");
    project.write("value", "0");
    project
}

#[test]
fn a_source_that_is_edited_and_restored_during_the_run_is_an_error() {
    let cases = [
        ("printf 1 > value", "printf 0 > value"),
        ("cp -p value kept; printf 1 > value", "cp -p kept value"),
        ("mv value kept; printf 1 > value", "mv kept value"),
    ];
    for (edit, restore) in cases {
        let project = reading_value(&format!("sleep 0.02; {edit}"), restore);
        project.run("run X001").exits(3).prints("inputs changed while the command ran: value");
        project.run("gate").exits(3);
    }
    let project = reading_value("sleep 0.02; ln -sf one value", "ln -sf zero value");
    project.write("one", "1");
    fs::rename(project.path("value"), project.path("zero")).unwrap();
    symlink("zero", project.path("value")).unwrap();
    project.run("run X001").exits(3).prints("inputs changed while the command ran: value");
}

#[test]
fn a_miss_is_held_against_the_sources_only_if_it_came_before_the_edit() {
    let project = reading_value("", &meanwhile("printf 1 > value"));
    let _colleague = project.colleague();
    project.run("run X001").exits(1).prints("inputs changed while the command ran: value");
    project.run("gate").exits(3);
    project.write("value", "0");
    project.run("gate").exits(1);

    let project = reading_value(&meanwhile("printf 0.1 > value"), "");
    let _colleague = project.colleague();
    project.run("run X001").exits(3);
}

#[test]
fn a_source_that_is_edited_after_its_cell_leaves_the_sweep_incomplete() {
    for (edit, said) in
        [("echo true >> X001.sh", "X001.sh changed"), ("rm X001.sh", "matches no file")]
    {
        let project = Project::with_script(&score("1"));
        project.add_proof("X002", &format!("{edit}\n{}", score("1")));
        let ran = project.run("sweep --jobs 1").exits(3);
        assert!(ran.stdout.contains(said) || ran.stderr.contains(said), "{ran:?}");
    }
}

/// `run.py` scores `conf.A`, and `conf.py` was rewritten within the second that its bytecode names.
fn with_outdated_bytecode(sources: &str) -> Project {
    let project = Project::with_script("python3 run.py\n");
    project.replace("registry.toml", "sources = [\"X001.sh\"]", &format!("sources = {sources}"));
    project.write(
        "run.py",
        "import json, os, conf\njson.dump({'score': conf.A}, open(os.environ['PROOF_OUTPUT'], 'w'))\n",
    );
    let script = "import glob, os, py_compile
second = 1_700_000_000
open('conf.py', 'w').write('A = 0.9')
os.utime('conf.py', (second + 0.1,) * 2)
os.utime(py_compile.compile('conf.py'), (second + 0.2,) * 2)
open('conf.py', 'w').write('A = 0.1')
os.utime('conf.py', (second + 0.3,) * 2)";
    let mut python = Command::new("python3");
    python.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    Ran::of(python.args(["-c", script]).current_dir(&project.root)).exits(0);
    project
}

#[test]
fn python_runs_the_source_and_not_older_bytecode() {
    for sources in ["[]", "[]\nobserve = false"] {
        let project = with_outdated_bytecode(sources);
        assert_eq!(project.run("run X001 --json").exits(1).json()[0]["measurements"]["score"], 0.1);
    }
}

/// As a formatter would leave it: keys sorted, another layout, and `1.0` as `1`.
fn reformatted(text: &str) -> String {
    let sorted = serde_json::from_str::<Value>(text).unwrap();
    let text = serde_json::to_string_pretty(&sorted).unwrap();
    format!("\u{feff}{}", text.replace(".0,\n", ",\n").replace(".0\n", "\n").replace('\n', "\r\n"))
}

#[test]
fn an_edited_record_is_damaged_and_a_reformatted_or_renamed_one_is_not() {
    let project = fickle();
    project.append("registry.toml", "[variant.wide]\nwidth = 2.0\n");
    let file = run_scoring(&project, "0.25", "--variant wide");
    let written = project.read(&file);
    for name in [&file, "results/X001/renamed.json"] {
        let gate = |text: &str| {
            project.write(name, text);
            let ran = project.run("gate --variants wide");
            fs::remove_file(project.path(name)).unwrap();
            ran
        };
        gate(&reformatted(&written)).exits(1);
        let edits = [
            ("\"score\": 0.25", "\"score\": 0.75", "was edited"),
            ("\"seed\": 1", "\"seed\": 2", "was edited"),
            ("\"threads\": 1", "\"threads\": 2", "was edited"),
            ("\"score\": 0.25", "\"score\": 0.25, \"score\": 0.75", "duplicate key `score`"),
        ];
        for (old, new, problem) in edits {
            assert!(written.contains(old));
            gate(&written.replace(old, new)).exits(3).prints(problem);
        }
    }
}

#[test]
fn an_older_record_is_held_to_the_digest_in_its_name() {
    let project = frozen();
    let file = project.files("results/X001").remove(0);
    let written = project.read(&file);
    let gate = |name: &str, text: &str| {
        project.write(name, text);
        let ran = project.run("gate X001 --variants narrow");
        fs::remove_file(project.path(name)).unwrap();
        ran
    };
    for name in [&file, "results/X001/renamed.json"] {
        gate(name, &written.replace('\n', "\r\n")).exits(0);
        gate(name, &reformatted(&written)).exits(0);
        let repeated =
            written.replace("\"measurements\": {", "\"measurements\": {\"a\": 1, \"a\": 2,");
        gate(name, &repeated).exits(3).prints("duplicate key");
    }
    let mut edited: Value = serde_json::from_str(&written).unwrap();
    *edited["measurements"].as_object_mut().unwrap().values_mut().next().unwrap() = 0.99.into();
    gate(&file, &edited.to_string()).exits(3).prints("was edited");
    gate(&file, &written.replace("18446744073709551615", "7")).exits(3).prints("was edited");

    let compiled = project.files("results/P029").remove(0);
    project.write(&compiled, reformatted(&project.read(&compiled)));
    project.run(&format!("diff {compiled} {compiled}")).exits(0);
}

#[test]
fn an_unverified_accelerator_is_marked_in_junit_and_csv() {
    let project = Project::with_script(&score("1"));
    project.run("sweep --junit cpu.xml").exits(0);
    project.run("sweep --accelerator gpu --junit gpu.xml").exits(0);
    assert!(project.read("gpu.xml").contains("unverified"));
    assert!(!project.read("cpu.xml").contains("unverified"));

    let rows = rows(&project.run("export").exits(0).stdout);
    assert!(columns(&rows, "accelerator accelerator_verified").contains(&"gpu|false".to_owned()));
}

#[test]
fn the_variables_of_a_git_hook_do_not_make_a_clean_tree_dirty() {
    let project = Project::with_script(&score("1"));
    let top = project.root.parent().unwrap();
    for arguments in ["init", "add .", "commit -m Start"] {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).current_dir(top);
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
        Ran::of(git.args(arguments.split(' '))).exits(0);
    }
    let mut run = project.command("run X001 --json");
    run.env("GIT_DIR", top.join(".git")).env("GIT_INDEX_FILE", "elsewhere/index");
    assert_eq!(Ran::of(&mut run).exits(0).json()[0]["git"]["dirty"], false);
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_many_proofs_list_is_read_once() {
    const BYTES: u64 = 1 << 20;
    let project = Project::new();
    project.write("data", vec![0; BYTES as usize]);
    for id in ["X001", "X002", "X003", "X004"] {
        project.add_proof(id, &score("1"));
    }
    project.replace("registry.toml", "sources = [", "sources = ['data', ");
    assert_eq!(bytes_read(&project, "status") / BYTES, 1);
}

/// What the binary reads in all. Linux adds a child's count to that of the shell which waits for it.
#[cfg(target_os = "linux")]
pub fn bytes_read(project: &Project, arguments: &str) -> u64 {
    let script = format!("\"$0\" {arguments} > /dev/null && cat /proc/$$/io");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, crate::BINARY]).current_dir(&project.root);
    let counts = Ran::of(shell.env("XDG_CACHE_HOME", project.cache())).exits(0).stdout;
    counts.lines().find_map(|line| line.strip_prefix("rchar: ")).unwrap().parse().unwrap()
}
