//! The `code` fingerprint of a command proof.

use serde_json::{Value, json};

use crate::project::{Project, score};

fn project(sources: &str) -> Project {
    let project = Project::with_script(&score("1"));
    project.replace("registry.toml", "sources = [\"X001.sh\"]", &format!("sources = {sources}"));
    project
}

fn fingerprint(project: &Project) -> Value {
    project.run("run X001 --json").exits(0).json()[0]["fingerprint"].take()
}

fn inputs(project: &Project) -> Vec<String> {
    let fingerprint = fingerprint(project);
    let is_listed = |name: &&String| {
        !name.contains(": ")
            && !fingerprint["observed"].as_array().is_some_and(|it| it.contains(&json!(name)))
    };
    fingerprint["inputs"].as_object().unwrap().keys().filter(is_listed).cloned().collect()
}

#[test]
fn patterns_name_the_files_one_would_expect() {
    let cases: [(&str, &[&str]); 6] = [
        ("['*.py']", &["a.py"]),
        ("['src/**/*.py']", &["src/b.py", "src/deep/c.py"]),
        ("['./src/', 'src/b.py']", &["src/b.py", "src/deep/c.py"]),
        ("['*/*.{py,txt}']", &["src/b.py"]),
        ("['.python-version']", &[".python-version"]),
        ("['**']", &["X001.sh", "a.py", "src/b.py", "src/deep/c.py"]),
    ];
    for (sources, expected) in cases {
        let project = project(sources);
        for file in [
            "a.py",
            "src/b.py",
            "src/deep/c.py",
            "src/.swap.py",
            "src/__pycache__/b.pyc",
            ".venv/d.py",
            ".python-version",
            "results/e.py",
        ] {
            project.write(file, "");
        }
        let mut inputs = inputs(&project);
        inputs.retain(|input| input != "command");
        assert_eq!(inputs, expected, "{sources}");
    }
}

#[test]
fn a_pattern_that_matches_nothing_is_an_error() {
    for pattern in ["src/*.py", "missing.py", "X001.sh/*", "results/*"] {
        let project = project(&format!("['X001.sh', '{pattern}']"));
        project.write("results/notes.txt", "");
        for arguments in ["run X001", "status", "doctor"] {
            project.run(arguments).exits(2).notes(&format!("`{pattern}` matches no file"));
        }
    }
}

#[test]
fn line_endings_are_folded_in_text_only() {
    let code = |content: &[u8]| {
        let project = project("['data']");
        project.write("data", content);
        fingerprint(&project)["code"].take()
    };
    assert_eq!(code(b"a\r\nb\r\n"), code(b"a\nb\n"));
    assert_ne!(code(b"a\nb\n"), code(b"a\nc\n"));
    assert_ne!(code(b"\0\r\n"), code(b"\0\n"));
    assert_ne!(code(b"\xff\r\n"), code(b"\xff\n"));
}

#[test]
fn an_added_or_removed_file_and_the_command_make_a_record_stale() {
    let project = project("['*.py']");
    project.write("a.py", "");
    project.run("run X001").exits(0);
    std::fs::rename(project.path("a.py"), project.path("b.py")).unwrap();
    project.replace("registry.toml", "[\"sh\", ", "[\"sh\", \"-e\", ");
    assert_eq!(
        project.run("status --json").json()[0]["changed"],
        json!(["a.py", "b.py", "command"])
    );
}

#[test]
fn each_fingerprint_moves_only_with_its_own_inputs() {
    let project = project("['*']");
    let mut before = fingerprint(&project);
    let mut moved = |flags: &str| {
        let after =
            project.run(&format!("run X001 --json {flags}")).json()[0]["fingerprint"].take();
        let moved = Vec::from_iter(
            ["code", "params", "contract", "environment"]
                .into_iter()
                .filter(|key| before[key] != after[key]),
        );
        before = after;
        moved
    };
    project.replace("registry.toml", "Proof X001", "Renamed");
    project.replace("registry.toml", "0.5", "0.50, name = 'Named'");
    assert!(moved("--seed 9").is_empty());
    project.replace("registry.toml", "0.50", "0.6");
    assert_eq!(moved(""), ["contract"]);
    project.append("registry.toml", "[variant.wide]\nwidth = 2\n");
    assert_eq!(moved("--variant wide"), ["params"]);
    assert_eq!(moved("--variant wide --threads 2"), ["environment"]);
    project.append("X001.sh", "true\n");
    assert_eq!(moved("--variant wide --threads 2"), ["code"]);
}

#[test]
fn an_edit_during_the_run_is_an_error() {
    let project = project("['data']");
    project.write("data", "old");
    project.append("X001.sh", "echo new > data\n");
    project.run("run X001").exits(3).prints("inputs changed while the command ran: data");
}

#[test]
fn a_results_folder_that_is_a_link_is_no_source() {
    let project = project("['.']");
    std::os::unix::fs::symlink(project.temporary(), project.path("results")).unwrap();
    project.run("run X001").exits(0);
    project.run("gate").exits(0);
}
