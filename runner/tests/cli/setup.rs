//! What `doctor` says of a command's interpreter, and the workflow of `init --ci github`.
//! `ci/python` tries both with real environments.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::project::{Project, Ran, score};

const WORKFLOW: &str = ".github/workflows/proofs.yml";

fn executable(project: &Project, file: &str, text: &str) {
    project.write(file, text);
    fs::set_permissions(project.path(file), fs::Permissions::from_mode(0o755)).unwrap();
}

/// Puts a pretend `python3` first on the path.
fn with_python(project: &Project, has_package: bool, arguments: &str) -> Ran {
    let answer = format!(
        r#"{{"executable": "/lab/python", "version": "3.99.1", "package": {has_package}}}"#
    );
    executable(
        project,
        "bin/python3",
        &format!("#!/bin/sh\necho 'a notice' >&2\necho '{answer}'\n"),
    );
    let path = format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap());
    Ran::of(project.command(arguments).env("PATH", path))
}

#[test]
fn the_first_proof_uses_the_package_only_where_python_has_it() {
    for has_package in [true, false] {
        let project = Project::empty();
        with_python(&project, has_package, "init").exits(0);
        let script = project.read("experiments/x001_finds_the_signal.py");
        assert_eq!(script.contains("import proof_runner"), has_package);
        assert_eq!(script.contains("PROOF_OUTPUT"), !has_package);
        with_python(&project, has_package, "doctor")
            .exits(0)
            .prints("Python 3.99.1 at /lab/python");
    }
}

#[test]
fn doctor_names_a_python_that_lacks_the_package_which_a_script_imports() {
    let project = Project::empty();
    with_python(&project, true, "init").exits(0);
    with_python(&project, false, "new bare").exits(0);
    let report = with_python(&project, false, "doctor --json").exits(2).json();
    assert_eq!(report["programs"][0]["used_by"], serde_json::json!(["X001", "X002"]));
    assert_eq!(report["programs"][0]["python"]["executable"], "/lab/python");
    let problem = report["problems"][0].as_str().unwrap();
    assert!(problem.starts_with("X001: the script imports proof_runner, which /lab/python lacks"));
}

#[test]
fn doctor_follows_a_first_line_and_names_a_program_that_is_absent_or_broken() {
    let project = Project::with_script(&score("1"));
    project.run("doctor").exits(0).prints("/sh").omits("Python");

    project.replace("registry.toml", "\"sh\", ", "\"./train\", ");
    project.run("doctor").exits(2).notes("X001: `./train` is not found");
    executable(&project, "train", "#!/usr/bin/env python3\n");
    with_python(&project, true, "doctor").exits(0).prints("/lab/python, with proof_runner");

    project.replace("registry.toml", "./train", "old/python");
    executable(&project, "old/python", "#!/bin/sh\necho 'no such version' >&2\nexit 1\n");
    project.run("doctor").exits(2).notes("does not start: it failed: no such version");
}

#[test]
fn a_workflow_goes_to_the_top_of_the_repository_and_is_never_overwritten() {
    let project = Project::empty();
    project.write(".git/HEAD", "");
    project.write("uv.lock", "");
    project.run("init 'a: b'").exits(0);
    let init = "init 'a: b' --ci github --runner 'https://example.com/runner#v1'";
    let done = project.run(&format!("{init} --json")).exits(0).json();
    assert_eq!(done["created"], serde_json::json!([WORKFLOW]));
    let workflow = project.read(WORKFLOW);
    for part in [
        "    working-directory: \"a: b\"\n",
        "uv sync --all-packages --locked",
        "RUNNER_SOURCE: \"git+https://example.com/runner@v1\"",
        "MATRIX: \"core\"",
    ] {
        assert!(workflow.contains(part), "{part:?} is not in\n{workflow}");
    }
    project.run(init).exits(2).notes("nothing is overwritten");
}

#[test]
fn a_workflow_suits_a_new_project_a_rust_one_and_one_with_no_matrix() {
    let project = Project::empty();
    project.run("init python --ci github").exits(0).prints("run X001").notes("PROOF_RUNNER");
    assert!(project.read(&format!("python/{WORKFLOW}")).contains("${{ vars.PROOF_RUNNER }}"));
    project.run("init rust --lang rust --ci github").exits(0);
    let workflow = project.read(&format!("rust/{WORKFLOW}"));
    assert!(
        workflow.contains("cargo run --locked --release -- --results") && !workflow.contains("uv")
    );

    let project = Project::with_script(&score("1"));
    project.run("init --ci github --runner ../checkout").exits(2).notes("give a git URL");
    project.run("init --ci github --runner '${{ x }}.whl'").exits(2).notes("would evaluate");
    project.run("init --ci github").exits(0);
    assert!(!project.read(WORKFLOW).contains("MATRIX"));
}

#[test]
fn a_workflow_installs_the_requirements_that_the_registry_locks() {
    let project = Project::with_script(&score("1"));
    project.write("requirements.txt", "numpy\n");
    project.replace("registry.toml", "command =", "lock = \"pins/for ci.txt\"\ncommand =");
    project.run("init --ci github").exits(0);
    assert!(
        project.read(WORKFLOW).contains("/bin/pip\" install --requirement 'pins/for ci.txt'\n")
    );
}

#[test]
fn the_workflows_last_gate_fails_for_a_committed_miss_or_crash_outside_its_matrix() {
    let script = format!("[ $PROOF_SEED != 8 ] || exit 1\n{}", score("$((PROOF_SEED != 7))"));
    let project = Project::with_script(&script);
    project.append("registry.toml", "[matrix.core]\ncount = 3\n");
    project.run("init --ci github").exits(0);
    let workflow = project.read(WORKFLOW);
    let gate = workflow.lines().rfind(|line| line.contains("proof-runner gate")).unwrap();
    let gate = gate.replace("proof-runner", "").replace("$MATRIX", "core");
    project.run("sweep --matrix core").exits(0);
    project.run(&gate).exits(0);
    project.run("run X001 --seed 7").exits(1);
    project.run(&gate).exits(1).prints("the proof's standing is not met");
    // An error comes first in a standing, and must not cover for the miss.
    project.run("run X001 --seed 8").exits(3);
    project.run(&gate).exits(3);
}
