//! What `sources` leaves out, and what it warns of.

use crate::project::{Project, score};

fn project(sources: &str) -> Project {
    let project = Project::with_script(&score("1"));
    project.replace("registry.toml", "sources = [\"X001.sh\"]", &format!("sources = {sources}"));
    for file in ["a.py", "pkg/b.py", "pkg/test_b.py", "pkg/build/c.py"] {
        project.write(file, "");
    }
    project
}

fn python_inputs(project: &Project) -> Vec<String> {
    let records = project.run("run X001 --json").exits(0).json();
    let names = records[0]["fingerprint"]["inputs"].as_object().unwrap().keys();
    names.filter(|name| name.ends_with(".py") && !name.contains(": ")).cloned().collect()
}

#[test]
fn a_search_skips_virtual_environments_unless_it_starts_in_one() {
    let project = project("['X001.sh', '**/d.py', 'tools/env/lib/e.py']");
    for file in [
        "d.py",
        "venv/pyvenv.cfg",
        "venv/lib/d.py",
        "tools/env/conda-meta/history",
        "tools/env/lib/d.py",
        "tools/env/lib/e.py",
    ] {
        project.write(file, "");
    }
    assert_eq!(python_inputs(&project), ["d.py", "tools/env/lib/e.py"]);
    std::fs::remove_dir_all(project.path("venv")).unwrap();
    project.run("gate").exits(0);
}

#[test]
fn an_exclusion_holds_wherever_it_stands() {
    let cases: [(&str, &[&str]); 6] = [
        ("'**/*.py', '!pkg'", &["a.py"]),
        ("'!./pkg/**', '**/*.py'", &["a.py"]),
        ("'pkg', '!**/test_*.py'", &["pkg/b.py", "pkg/build/c.py"]),
        ("'pkg', '!*/build/'", &["pkg/b.py", "pkg/test_b.py"]),
        ("'**', '!pkg/*.py'", &["a.py", "pkg/build/c.py"]),
        ("'*.py', '!absent/**', '!a'", &["a.py"]),
    ];
    for (sources, expected) in cases {
        assert_eq!(
            python_inputs(&project(&format!("['X001.sh', {sources}]"))),
            expected,
            "{sources}"
        );
    }
}

#[test]
fn a_named_file_is_not_excluded_in_silence() {
    project("['X001.sh', 'pkg/b.py', '!pkg']")
        .run("run X001")
        .exits(2)
        .notes("`pkg/b.py` matches no file");
    project("['X001.sh', '!']").run("list").exits(2).notes("relative to the registry");
}

#[test]
fn an_alternative_that_matches_nothing_is_named_once() {
    let project = project("['X001.sh', '{pkg,pgk}/*.{py, yaml}']");
    let ran = project.run("sweep --seeds 1,2").exits(0).omits("`pkg`").omits("`py`");
    for alternative in ["`pgk` in the source", "` yaml` in the source"] {
        assert_eq!(ran.stderr.matches(alternative).count(), 1, "{}", ran.stderr);
    }
}
