//! What the runner makes of `same_bits`. A shell script plays the Python that gives an account, and
//! an empty file the library, of which the loader only warns. `python/tests` has the real ones.

use std::fs;
use std::path::Path;

use serde_json::json;
use tempfile::TempDir;

use crate::project::{Project, Ran, score};
use crate::status::row;

const LOADS: &str =
    "[ -z \"$PROOF_SAME_BITS\" ] || echo '{\"loaded\": 1}' >> \"$PROOF_SAME_BITS_ACCOUNT\"\n";

/// The runner and its library as a wheel lays them out, in a folder whose name has a space.
struct Installed(TempDir);

impl Installed {
    fn new() -> Self {
        let prefix = TempDir::with_prefix_in("my tools", env!("CARGO_TARGET_TMPDIR")).unwrap();
        for folder in ["bin", "lib/proof-runner"] {
            fs::create_dir_all(prefix.path().join(folder)).unwrap();
        }
        fs::hard_link(crate::BINARY, prefix.path().join("bin/proof-runner")).unwrap();
        fs::write(prefix.path().join("lib/proof-runner/libproof_blas.so"), "").unwrap();
        Self(prefix)
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn project(&self, script: &str) -> Project {
        let project = Project::with_binary(self.path().join("bin/proof-runner"));
        project.write("registry.toml", "schema = 1\n");
        project.add_proof("X001", script);
        project.append("registry.toml", "same_bits = true\n");
        project
    }
}

fn turn(project: &Project, on: bool) {
    project.replace("registry.toml", &format!("same_bits = {}", !on), &format!("same_bits = {on}"));
}

#[test]
fn the_variables_replace_the_users_and_the_record_says_that_it_held() {
    let installed = Installed::new();
    let checks = "[ \"$ATEN_CPU_CAPABILITY,$OPENBLAS_NUM_THREADS,$OMP_NUM_THREADS\" = avx2,1,3 ] || exit 5\n\
        [ -z \"$OMP_THREAD_LIMIT\" ] && [ -e \"${LD_PRELOAD%:libm.so.6}\" ] || exit 6\n";
    let project = installed.project(&format!("{LOADS}{checks}{}", score("1")));
    project.replace(
        "registry.toml",
        "env = [",
        "env = ['!OMP_THREAD_LIMIT', '!ATEN_CPU_CAPABILITY', ",
    );
    let theirs =
        [("ATEN_CPU_CAPABILITY", "avx512"), ("OMP_THREAD_LIMIT", "1"), ("LD_PRELOAD", "libm.so.6")];
    let record =
        Ran::of(project.command("run X001 --threads 3 --json").envs(theirs)).exits(0).json();
    assert_eq!(record[0]["environment"]["same_bits"], 1);
    project.run("replay X001").exits(0);
    // The library counts by its version, and not as a file.
    fs::write(installed.path().join("lib/proof-runner/libproof_blas.so"), "rebuilt").unwrap();
    project.run("gate --strict").exits(0);
}

#[test]
fn turning_it_on_or_off_stales_a_pass_and_never_a_miss() {
    let installed = Installed::new();
    for first in [true, false] {
        let project = installed.project(&format!("{LOADS}{}", score("$((PROOF_SEED == 1))")));
        if !first {
            turn(&project, false);
        }
        project.run("run X001").exits(0);
        turn(&project, !first);
        assert_eq!(
            json!([row(&project)["state"], row(&project)["changed"]]),
            json!(["stale", ["same_bits"]])
        );
        turn(&project, first);
        project.run("gate").exits(0);

        project.run("run X001 --seed 2").exits(1);
        turn(&project, !first);
        project.run("prune").exits(0);
        project
            .run("status")
            .prints("the miss stands although a suspected input changed (same_bits)");
        assert_eq!(row(&project)["standing"], "not_met");
    }
}

#[test]
fn a_fixture_is_built_apart_for_the_proofs_that_ask() {
    let installed = Installed::new();
    let reads = "read -r pinned < \"$(echo \"$PROOF_NEEDS\" | cut -d'\"' -f4)/pinned\"\n";
    let script = format!("{LOADS}{reads}{}", score("1, \\\"pinned\\\": $pinned"));
    let project = installed.project(&script);
    project.add_proof("X002", &script);
    project.append(
        "registry.toml",
        "same_bits = false\n[defaults]\nneeds = ['model']\nsame_bits = true\n",
    );
    project.append("registry.toml", "[fixture.model]\ncommand = ['sh', 'model.sh']\n");
    project.write(
        "model.sh",
        format!("{LOADS}echo $((${{#PROOF_SAME_BITS}} > 0)) > \"$PROOF_DIRECTORY/pinned\""),
    );
    let records = project.run("run X002 X001 --json").exits(0).json();
    assert_eq!(
        [0, 1].map(|at| records[at]["measurements"]["pinned"].clone()),
        [json!(0.0), json!(1.0)]
    );
    project.run("gate").exits(0);
    project.run("prune --dry-run").omits("fixtures/");

    project.write("model.sh", "echo 1 > \"$PROOF_DIRECTORY/pinned\"");
    project.run("run X001").exits(3).prints("the fixture `model` failed: `same_bits` did not hold");
    project.append("registry.toml", "same_bits = true\n");
    project.run("status").exits(2).notes("set `same_bits` on the proof");
}

#[test]
fn a_run_in_which_it_did_not_hold_is_no_pass_and_its_miss_stands() {
    let installed = Installed::new();
    let says = |line: &str| format!("{LOADS}echo '{line}' >> \"$PROOF_SAME_BITS_ACCOUNT\"\n");
    let imports = "echo '{\"distributions\": {\"torch\": \"2\"}}' >> \"$PROOF_INPUTS\"\n";
    for (script, cause) in [
        (String::new(), "started no Python that has the proof-runner wheel"),
        (
            says(r#"{"broken": "it used a GPU"}"#) + "trap 'exit 1' EXIT\n",
            "did not hold: it used a GPU",
        ),
        (says(r#"{"loaded": 0}"#), "has version 0 of the arithmetic"),
        (says("{"), "cannot read what its Pythons said"),
        (format!("{LOADS}{imports}"), "torch was imported by a Python that lacks"),
    ] {
        let project = installed.project(&(script + &score("$((PROOF_SEED == 1))")));
        project.run("run X001").exits(3).prints(cause);
        project.run("run X001 --seed 2").exits(1).prints(cause);
        assert!(project.records("X001").iter().all(|it| it["environment"]["same_bits"].is_null()));
    }
}

#[test]
fn what_cannot_hold_is_refused_before_the_command_starts() {
    let installed = Installed::new();
    let project = installed.project("touch ran");
    project.run("doctor").exits(0).prints("`same_bits` (X001): the library is here");
    project.run("run X001 --accelerator gpu").exits(3).notes("it covers the CPU only");
    Ran::of(project.command("run X001").env("PYTHONHASHSEED", "random"))
        .exits(3)
        .notes("is `random`");

    std::os::unix::fs::symlink("/bin/true", project.path("python")).unwrap();
    project.replace("registry.toml", "\"sh\"", "\"./python\"");
    project.run("run X001").exits(3).notes("`./python` starts a Python that lacks this release");
    project.run("doctor").exits(2).notes("X001: `same_bits` cannot hold: `./python` starts");

    fs::remove_dir_all(installed.path().join("lib")).unwrap();
    let without_library = |arguments| Ran::of(project.command(arguments).env("PATH", "/bin"));
    without_library("run X001").exits(3).notes("installed without libproof_blas.so");
    let found = without_library("doctor --json").exits(2).json();
    assert!(found["same_bits"][0]["error"].as_str().unwrap().contains("installed without"));
    assert!(project.records("X001").is_empty() && !project.path("ran").exists());
}
