//! `lock`: the locked versions of what a run imported are among its inputs.

use serde_json::{Value, json};

use crate::inputs::{self, assert_changed, meta, run};
use crate::project::{Project, Ran, score};

fn project() -> Project {
    let project = inputs::project("sources = ['X001.sh']\nlock = 'requirements.txt'");
    project.write("requirements.txt", "Num_Py==2.3.1\nruff==0.9.0\n");
    project
}

fn imports(distributions: Value) -> String {
    format!("echo '{}' >> \"$PROOF_INPUTS\"", json!({"distributions": distributions}))
}

#[test]
fn only_the_version_of_what_was_imported_makes_a_record_stale() {
    let versions = meta(json!({"versions": {"python": "3.13.1", "num.py": "2.3.1"}}));
    for script in [imports(json!({"num-py": "2.3.1+cpu"})), versions] {
        let project = project();
        run(&project, &script, "1").exits(0).omits("warning");
        project.replace("requirements.txt", "0.9.0", "0.9.1");
        assert_changed(&project, &[]);
        project.replace("requirements.txt", "2.3.1", "2.3.2");
        assert_changed(&project, &["lock: num-py"]);
        project.write("requirements.txt", "");
        assert_changed(&project, &["lock: num-py"]);
    }
}

#[test]
fn a_run_on_other_versions_is_an_error_whatever_it_measures() {
    for value in ["0", "1"] {
        let (project, script) = (project(), imports(json!({"num-py": "2.0.0"})));
        run(&project, &script, value).exits(3).prints("num-py 2.0.0 (locked: 2.3.1)");
        project.run("gate").exits(3);
        run(&project, &imports(json!({"num-py": "2.3.1"})), "1").exits(0);
    }
}

#[test]
fn an_import_that_is_not_locked_is_named_and_counts_once_it_is() {
    let project = project();
    run(&project, &imports(json!({"tqdm": "4.6"})), "1").exits(0).notes("the lock lacks tqdm 4.6");
    assert_eq!(project.records("X001")[0]["environment"]["versions"], json!({"tqdm": "4.6"}));
    project.append("requirements.txt", "tqdm==4.7\n");
    assert_changed(&project, &["lock: tqdm"]);
}

#[test]
fn a_command_that_names_no_import_depends_on_the_whole_lock() {
    for (script, changed) in [(String::new(), &["lock: *"][..]), (imports(json!({})), &[])] {
        let project = project();
        run(&project, &script, "1").exits(0);
        project.append("requirements.txt", "# A comment\n");
        assert_changed(&project, &[]);
        project.replace("requirements.txt", "0.9.0", "0.9.1");
        assert_changed(&project, changed);
    }
}

#[test]
fn a_record_that_was_held_to_no_lock_is_stale_under_one() {
    let project = inputs::project("sources = ['X001.sh']");
    run(&project, &imports(json!({"numpy": "1.0"})), "1").exits(0);
    project.append("registry.toml", "[defaults]\nlock = 'uv.lock'\n");
    for command in ["gate", "run X001"] {
        project.run(command).exits(2).notes("cannot read the lock uv.lock");
    }
    project.write("uv.lock", "version = 1\n[[package]]\nname = 'numpy'\nversion = '2.0'\n");
    assert_changed(&project, &["registry: lock"]);
}

#[test]
fn a_matrix_that_mixes_versions_is_named() {
    for other in ["--seed 2", "--variant wide"] {
        let project = inputs::project("sources = ['X001.sh']");
        let matrix = "[variant.wide]\n[matrix.both]\ncount = 2\nvariants = ['base', 'wide']\n";
        project.append("registry.toml", matrix);
        let on = |numpy: &str, arguments: &str| {
            let script = meta(json!({"versions": {"numpy": numpy, "scipy": "1"}})) + &score("1");
            Ran::of(project.command(arguments).env("SCRIPT", script)).exits(0)
        };
        on("1.26", &format!("run X001 {other}"));
        for command in ["sweep --matrix both", "gate --matrix both", "status"] {
            on("2.3", command).prints("mix versions of numpy (1.26, 2.3)").omits("scipy");
        }
        let mixed = json!({"numpy": ["1.26", "2.3"]});
        assert_eq!(on("", "status --json").json()[0]["mixed_versions"], mixed);
        assert_eq!(
            on("", "gate --matrix both --json").json()["groups"][0]["mixed_versions"],
            mixed
        );
        on("2.3", "gate").prints("Verdict").omits("mix versions");
        on("2.3", "sweep --matrix both --force").prints("Verdict").omits("mix versions");
    }
}
