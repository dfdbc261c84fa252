//! Fixtures: built once, shared by proofs, and never trusted beyond what they were built from.

use std::fs;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::project::{Project, Ran, eventually, is_running, meanwhile, score};

/// Logs each build. `orders` is excluded, so that a test can make equal code behave otherwise.
const TRAIN: &str = "echo $PROOF_ID:$PROOF_SEED >> builds\n\
    cp quality \"$PROOF_DIRECTORY/weights\"\n. ./orders\n";
/// Sets `model` to the fixture's folder.
const FIND: &str = "model=${PROOF_NEEDS#*'\"model\":\"'}; model=${model%%'\"'*}\n";
const DIVERGE: &str =
    "echo 'it blew up'; echo '{\"curves\": {\"train\": [1, NaN]}}' > \"$PROOF_META\"";

/// Three proofs that measure what `model` copied from `quality`. Each first runs `ID.orders`.
fn project() -> Project {
    let project = Project::new();
    project.append(
        "registry.toml",
        "[matrix.core]\ncount = 3\n[variant.wide]\nwidth = 2\n\
         [fixture.model]\ncommand = ['sh', 'train.sh']\nsources = ['!orders', 'train.sh', 'quality']\n",
    );
    for (file, text) in [("train.sh", TRAIN), ("quality", "0.9"), ("orders", ""), ("builds", "")] {
        project.write(file, text);
    }
    for id in ["X001", "X002", "X003"] {
        let measure = score("$(cat \"$model/weights\")");
        project.add_proof(id, &format!("{FIND}. ./{id}.orders\n{measure}"));
        project.append("registry.toml", "needs = ['model']\n");
        project.write(&format!("{id}.orders"), "");
    }
    project.replace("registry.toml", "sources = [\"", "sources = ['!*.orders', '!go*', \"");
    project
}

/// The builds since the last call, sorted.
fn take_builds(project: &Project) -> String {
    let mut builds = Vec::from_iter(project.read("builds").lines().map(str::to_owned));
    project.write("builds", "");
    builds.sort();
    builds.join(" ")
}

fn wait_for(file: &str) -> String {
    format!("echo $$ > {file}.pid; until [ -e {file} ]; do sleep 0.01; done\n")
}

#[test]
fn each_seed_is_built_once_even_by_two_runners_with_many_jobs() {
    let project = project();
    let runners = [(); 2].map(|()| project.spawn(&mut project.command("sweep --matrix core -j 4")));
    for runner in runners {
        Ran::from(runner.wait_with_output().unwrap()).exits(0);
    }
    assert_eq!(take_builds(&project), "model:1 model:2 model:3");
    assert_eq!(project.read(".proof-runner/.gitignore"), "*\n");
    assert_eq!(project.read(".proof-runner/fixtures/model/seed-2/weights"), "0.9");
    project.run("show X001").exits(0).prints("Needs: model");
}

#[test]
fn a_build_serves_only_its_own_variant_device_threads_and_cap() {
    let project = project();
    for flags in ["", "--seed 2", "--variant wide", "--accelerator gpu", "--threads 2", "--steps 5"]
    {
        project.run(&format!("run --all {flags}")).exits(0);
        assert_eq!(take_builds(&project).split(' ').count(), 1, "{flags}");
    }
    project.run("run X001").exits(0);
    assert_eq!(take_builds(&project), "");
    project.replace("registry.toml", "width = 2", "width = 3");
    project.run("run X001 --variant wide").exits(0);
    assert_eq!(take_builds(&project), "model:1");
}

#[test]
fn its_inputs_and_command_count_among_those_of_its_proofs() {
    let project = project();
    project.run("sweep").exits(0);
    take_builds(&project);
    project.append("X001.sh", "# edited\n");
    project.run("sweep").exits(0).prints("1 ran, 2 reused");
    assert_eq!(take_builds(&project), "");

    project.replace("registry.toml", "['sh', ", "['sh', '-e', ");
    project.run("gate").exits(3).prints("fixture model: command changed");
    project.write("quality", "0.1");
    project.run("sweep").exits(1).prints("0 of 3 cells met");
    assert_eq!(take_builds(&project), "model:1");
}

#[test]
fn force_and_replay_build_it_anew_and_once() {
    let project = project();
    project.run("sweep").exits(0);
    for arguments in ["sweep --force -j 3", "run --all --force", "replay X001 X002"] {
        take_builds(&project);
        project.run(arguments).exits(0);
        assert_eq!(take_builds(&project), "model:1", "{arguments}");
    }
    project.write("orders", "echo 0.8 > \"$PROOF_DIRECTORY/weights\"");
    project.run("replay X001").exits(1);
}

#[test]
fn cells_that_share_it_go_to_one_shard() {
    let project = project();
    for shard in ["1/2", "2/2"] {
        project.run(&format!("sweep --matrix core --shard {shard}")).exits(0);
        fs::remove_dir_all(project.path(".proof-runner")).unwrap();
    }
    assert_eq!(take_builds(&project), "model:1 model:2 model:3");
    project.run("gate --matrix core").exits(0);
}

#[test]
fn a_failed_build_is_an_error_of_each_proof_and_is_tried_once_by_each_command() {
    let project = project();
    project.write("orders", "echo 'no memory' >&2; exit 7");
    project.write("X001.orders", ": > ran");
    project.run("sweep").exits(3).notes("the fixture `model` failed").notes("| no memory");
    assert_eq!(take_builds(&project), "model:1");
    project.write("orders", "sleep 100");
    project.run("run X001 --timeout 100ms").exits(3).prints("timed out");
    assert!(!project.path("ran").exists());
    project.write("orders", "");
    project.run("sweep").exits(0);
}

#[test]
fn a_build_that_was_cut_short_is_never_used() {
    for signal in [Signal::SIGKILL, Signal::SIGINT] {
        let project = project();
        project.write("orders", format!("trap 'exit 0' TERM\n{}", wait_for("go")));
        let mut runner = project.spawn(&mut project.command("run X001"));
        let builder = project.pid("go.pid");
        kill(Pid::from_raw(runner.id() as i32), signal).unwrap();
        runner.wait().unwrap();
        eventually("the build ends", || !is_running(builder));
        project.write("orders", "echo 0.1 > \"$PROOF_DIRECTORY/weights\"");
        project.run("run X001").exits(1);
        assert_eq!(project.records("X001").len(), 1);
    }
}

#[test]
fn a_build_that_diverges_is_a_miss_of_every_proof_which_no_rebuild_erases() {
    let not_finite = "echo '{\"score\": NaN}' > \"$PROOF_OUTPUT\"; echo 'it blew up'";
    for orders in [DIVERGE, &format!("{DIVERGE}; exit 1"), not_finite] {
        let project = project();
        project.write("orders", orders);
        project.run("run X001").exits(1).prints("`model` is not finite").prints("| it blew up");
        project.write("orders", "");
        project.run("sweep").exits(1).prints("0 of 3 cells met");
        assert_eq!(take_builds(&project), "model:1");
        project.run("sweep --force").exits(1).prints("0 of 3 cells met");
        project.run("prune").exits(0);
        project.run("gate X003").exits(1);
    }
}

#[test]
fn a_proof_that_alters_it_is_no_pass_and_the_next_gets_a_new_build() {
    for alter in [
        "echo 1 > \"$model/weights\"",
        ": > \"$model/extra\"",
        "sleep 0.05; echo 1 > \"$model/weights\"; cp quality \"$model/weights\"",
    ] {
        let project = project();
        project.write("X001.orders", alter);
        project.run("run X001").exits(3).prints("the fixture `model` was altered");
        project.write(
            "X002.orders",
            "mkdir \"$model/__pycache__\"; [ ! -e \"$model/extra\" ] || exit 1",
        );
        project.run("run X002").exits(0);
        assert_eq!(project.records("X002")[0]["measurements"]["score"], 0.9);
    }
    let project = project();
    project.write("X001.orders", "echo 0 > \"$model/weights\"");
    project.run("run X001").exits(1).prints("was altered");
    project.run("run X002").exits(0).notes("was altered (weights), and is built anew");
}

#[test]
fn a_proof_is_neither_passed_nor_missed_by_what_another_did_meanwhile() {
    for value in ["0", "1"] {
        let project = project();
        project.write("X001.orders", wait_for("go"));
        project.write("X002.orders", format!("echo {value} > \"$model/weights\""));
        let runner = project.spawn(&mut project.command("run X001"));
        project.pid("go.pid");
        project.run("run X002").exits(3);
        project.write("go", "");
        Ran::from(runner.wait_with_output().unwrap()).exits(3).prints("was altered");
    }
}

#[test]
fn a_build_in_use_outlasts_a_rebuild_and_a_prune_but_not_an_edit() {
    for (edited, code) in [(false, 0), (true, 3)] {
        let project = project();
        project.write("X001.orders", wait_for("go"));
        let runner = project.spawn(&mut project.command("run X001"));
        project.pid("go.pid");
        project.run("run X002 --force").exits(0);
        if edited {
            project.write("quality", "0.1");
        }
        project.run("prune").exits(0);
        project.write("go", "");
        Ran::from(runner.wait_with_output().unwrap()).exits(code).omits("exited with");
    }
}

#[test]
fn a_source_that_changes_during_the_build_spoils_it() {
    let project = project();
    let _colleague = project.colleague();
    project.write("orders", meanwhile("echo 0.1 > quality"));
    project.run("run X001").exits(3).prints("quality");
    project.write("orders", "");
    project.run("run X001").exits(1);
}

#[test]
fn a_fixture_may_need_another_and_is_rebuilt_with_it() {
    let project = project();
    project.replace("registry.toml", "[fixture.model]\n", "[fixture.model]\nneeds = ['text']\n");
    project.append(
        "registry.toml",
        "[fixture.text]\ncommand = ['sh', 'text.sh']\nsources = ['text.sh']\n",
    );
    project.write("text.sh", "echo text >> builds; : > \"$PROOF_DIRECTORY/rows\"\n");
    project.write("orders", "case $PROOF_NEEDS in *text*) ;; *) exit 1;; esac");
    project.run("sweep").exits(0);
    assert_eq!(take_builds(&project), "model:1 text");

    project.write(".proof-runner/fixtures/text/latest/rows", "altered");
    project.run("run X001").exits(0);
    assert_eq!(take_builds(&project), "model:1 text");
    project.append("text.sh", "# edited");
    project.run("gate").exits(3).prints("text.sh changed");
}

#[test]
fn its_curves_versions_and_device_join_the_record() {
    let project = project();
    let meta = |json: &str| format!("echo '{json}' > \"$PROOF_META\"");
    project.write(
        "orders",
        meta(r#"{"device": "A", "versions": {"a": "1", "b": "1"}, "curves": {"fit": [2, 1]}}"#),
    );
    project.write(
        "X001.orders",
        meta(r#"{"accelerator": "gpu", "device": "B", "versions": {"b": "2"}}"#),
    );
    project.run("run X001 --accelerator gpu").exits(0).prints("unverified").notes("built with b 1");
    let record = &project.records("X001")[0];
    assert_eq!(
        record["environment"]["versions"],
        serde_json::json!({"a": "1", "b": "2", "b in model": "1"})
    );
    assert_eq!(record["curves"][0]["stage"], "model/fit");
    assert_eq!(record["environment"]["device"], "B; model on A");
}

#[test]
fn prune_removes_only_outdated_builds() {
    let project = project();
    project.run("run X001").exits(0);
    project.run("prune").exits(0).omits("fixture");
    project.write("quality", "0.8");
    project.run("prune --dry-run").exits(0).prints("1 outdated fixture");
    assert!(project.path(".proof-runner/fixtures/model/latest/weights").exists());
    project.run("prune").exits(0).prints("1 outdated fixture");
    assert!(!project.path(".proof-runner/fixtures/model/latest/weights").exists());
    project.run("prune").exits(0).omits("fixture");
}

#[test]
fn a_bad_registry_is_refused_with_its_line() {
    for (old, new, said) in [
        ("needs = ['model']", "needs = ['modle']", "did you mean `model`?"),
        ("needs = ['model']", "needs = ['model', 'model']", "listed twice"),
        ("[fixture.model]", "[fixture.model]\nneeds = ['model']", "circle"),
        ("[fixture.model]", "[fixture.model]\nseed = 2", "no fixture key `seed`"),
        ("[fixture.model]", "[fixture.x001]\ncommand = ['a']\n[fixture.model]", "has this name"),
        ("[fixture.model]", "[fixture.'../up']\ncommand = ['a']\n[fixture.model]", "not a valid"),
        ("command = ['sh', 'train.sh']", "", "needs a `command`"),
    ] {
        let project = project();
        project.replace("registry.toml", old, new);
        project.run("list").exits(2).notes(said).notes("\n  line ");
    }
    let project = project();
    fs::remove_file(project.path("quality")).unwrap();
    project.run("sweep").exits(2).notes("`quality` matches no file");
}

#[test]
fn what_it_reports_counts_for_a_proof_that_excludes_it() {
    let project = project();
    project.replace("registry.toml", ", 'train.sh', 'quality'", "");
    project.replace("registry.toml", "'!go*', \"X001.sh", "'!quality', \"X001.sh");
    project.write("orders", "echo '{\"inputs\": [\"quality\"]}' > \"$PROOF_META\"");
    project.run("sweep X001 X002").exits(0);
    assert_eq!(take_builds(&project), "model:1");

    project.write("quality", "0.1");
    project.run("gate X001").exits(3).prints("quality changed");
    project.run("sweep X001 X002").exits(1).prints("0 of 2 cells met");
    assert_eq!(take_builds(&project), "model:1");
    project.append("train.sh", "# edited");
    project.run("gate X002").exits(3).prints("train.sh changed");
}

/// As a split of a data set is often made.
#[test]
fn what_it_links_to_in_the_project_is_an_input() {
    for link in ["\"$PWD/data/value\" ", "../../../../../data/value "] {
        let project = project();
        project.write("data/value", "0.9");
        project.write("orders", format!("ln -sf {link}\"$PROOF_DIRECTORY/weights\""));
        project.run("sweep").exits(0);
        project.write("data/value", "0.1");
        project.run("gate").exits(3).prints("data/value changed");
        project.run("sweep").exits(1);
    }
    let project = project();
    project.write("data/value", "");
    project.write("orders", "ln -s \"$PWD/data\" /bin/sh nowhere \"$PROOF_DIRECTORY\"");
    project.run("run X001").exits(0).omits("warning");
    // A link that no proof follows is no input.
    project.write("data/value", "other");
    project.run("gate X001").exits(0);
}

#[test]
fn who_is_given_which_fixture_is_an_input() {
    for (old, new) in [("['model', 'text']", "['model']"), ("needs = ['text']\n", "")] {
        let project = project();
        project.replace("registry.toml", "['model']", "['model', 'text']");
        project.replace("registry.toml", "[fixture.model]", "[fixture.model]\nneeds = ['text']");
        project
            .append("registry.toml", "[fixture.text]\ncommand = ['true']\nsources = ['quality']\n");
        project.run("run X001").exits(0);
        project.replace("registry.toml", old, new);
        project.run("gate X001").exits(3).prints("registry: needs changed");
    }
}

#[test]
fn what_one_seeds_build_adds_to_a_listed_folder_outdates_no_other() {
    let project = project();
    project.write("data/rows", "");
    project.write(
        "orders",
        "echo '{\"listed\": [\"data\"], \"created\": [\"data/cache'$PROOF_SEED'\"]}' >> \"$PROOF_INPUTS\"\n\
         : > data/cache$PROOF_SEED",
    );
    project.run("run X001").exits(0);
    project.run("run X002 --seed 2").exits(0);
    project.run("sweep --matrix core -j 1").exits(0);
    assert_eq!(take_builds(&project), "model:1 model:2 model:3");
    project.write("data/more", "");
    project.run("gate").exits(3).prints("data/ changed");
}

#[test]
fn a_miss_outlasts_an_edit_to_what_its_fixture_was_built_from() {
    for is_listed in [true, false] {
        let project = project();
        if !is_listed {
            project.replace("registry.toml", ", 'train.sh', 'quality'", "");
            project.write("orders", "echo '{\"inputs\": [\"quality\"]}' > \"$PROOF_META\"");
        }
        let _colleague = project.colleague();
        project
            .write("X001.orders", format!("{}{}exit", score("0"), meanwhile("echo 1 > quality")));
        project.run("run X001").prints("not met").prints("changed");
        project.write("quality", "0.9");
        project.write("X001.orders", "");
        project.run("run X001");
        project.run("gate X001").exits(1).prints("unstable");
    }
}

/// Makes every user of the cache so far look like one on another node, whose locks do not reach
/// this one. Gives the files that show their presence.
fn move_users_to_another_node(project: &Project) -> Vec<std::path::PathBuf> {
    let entries = walkdir::WalkDir::new(project.path(".proof-runner/fixtures/model"));
    let files = Vec::from_iter(entries.min_depth(2).max_depth(2).into_iter().flatten());
    let mut present = Vec::new();
    for file in files {
        let (path, name) = (file.path(), file.file_name().to_str().unwrap());
        if name == "owner" || name.ends_with(".users") {
            // A new file has a lock of its own.
            fs::copy(path, project.path("copy")).unwrap();
            fs::rename(project.path("copy"), path).unwrap();
        } else if name.contains(".on-") {
            let moved = path.with_file_name(name.replace(".on-", ".on-other"));
            fs::rename(path, &moved).unwrap();
            present.push(moved);
        }
    }
    present
}

#[test]
fn a_build_that_another_node_is_making_or_reading_outlasts_a_rebuild_here() {
    for orders in ["orders", "X001.orders"] {
        let project = project();
        project.write(orders, format!("[ -e go.pid ] || {{ {}}}", wait_for("go")));
        project.replace("registry.toml", "['!orders', ", "['!orders', '!go*', ");
        let runner = project.spawn(&mut project.command("run X001"));
        project.pid("go.pid");
        let present = move_users_to_another_node(&project);
        project.run("prune").exits(0).omits("fixture");
        project.run("run X002 --force").exits(0);
        project.write("go", "");
        Ran::from(runner.wait_with_output().unwrap()).exits(0);

        let [file] = &present[..] else { panic!("one user left {present:?}") };
        let build = file.with_extension("");
        assert!(build.join("weights").exists());
        fs::remove_file(file).unwrap();
        project.run("run X002 --force").exits(0);
        assert!(!build.exists());
    }
}

#[test]
fn a_miss_on_an_altered_build_does_not_stand_while_another_node_has_it() {
    let project = project();
    project.write("X001.orders", wait_for("go"));
    project.write("X002.orders", "echo 0 > \"$model/weights\"");
    let runner = project.spawn(&mut project.command("run X001"));
    project.pid("go.pid");
    move_users_to_another_node(&project);
    project.run("run X002").exits(3).prints("was altered");
    project.write("go", "");
    // Its own outcome says nothing, since the copy has cut it off from the count of users.
    runner.wait_with_output().unwrap();
}
