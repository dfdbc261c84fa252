//! Each way of touching a path, and the edit that it would notice.

use super::{assert_changed, commit, project, run_with, shell};
use crate::project::{meanwhile, score};

/// What the run does, an edit that it would notice, and the input that this changes.
const SEEN: [(&str, &str, &str); 17] = [
    ("cat data/x", "echo 2 > data/x", "data/x"),
    ("cat data/x", "rm data/x", "data/x"),
    ("cd data; cat ../data/./x", "echo 2 > data/x", "data/x"),
    ("(sleep 0.05; cat data/x) & wait", "echo 2 > data/x", "data/x"),
    ("env -i /bin/cat data/x", "echo 2 > data/x", "data/x"),
    ("exec 3< data; cat /proc/self/fd/3/x", "echo 2 > data/x", "data/x"),
    ("find data -type f -exec cat {} +", "echo 2 > data/x", "data/x"),
    ("cp data/x \"$PROOF_DIRECTORY\"; ln data/x hard", "rm data/x; echo 2 > data/x", "data/x"),
    ("./tool", "echo true >> tool", "tool"),
    ("./wrapped", "echo true >> tool", "tool"),
    ("stat data/x", "echo 2 > data/x", "data/x"),
    ("cat current/x", "ln -sfn other current", "current"),
    ("cd -P current; cat x", "ln -sfn other current", "current"),
    ("test -e local.cfg", ": > local.cfg", "local.cfg"),
    ("cat extra/deep/x", "mkdir -p extra/deep; : > extra/deep/x", "extra/deep/x"),
    ("ls data", ": > data/y", "data/"),
    ("cat \"$(printf 'caf\\351')\"", "echo 2 > \"$(printf 'caf\\351')\"", "caf\u{10fee9}"),
];

#[test]
fn what_any_program_used_makes_the_record_stale_and_nothing_else_does() {
    for (script, edit, name) in SEEN {
        let project = project(script);
        shell(&project, "cp -r data other; ln -s data current; echo 1 > \"$(printf 'caf\\351')\"");
        shell(
            &project,
            "echo '#!/bin/sh' > tool; echo '#!./tool' > wrapped; chmod +x tool wrapped",
        );
        project.run("run X001").exits(0).omits("warning");
        shell(&project, "echo 2 > other/x; echo text > README.md; : > new.sh");
        assert_changed(&project, &[]);
        shell(&project, edit);
        assert_changed(&project, &[name]);
    }
}

#[test]
fn only_the_existence_counts_of_a_file_that_was_listed_or_replaced() {
    for script in ["ls -l data", "test -f data/x && echo $$ > data/x"] {
        let project = project(script);
        project.run("run X001").exits(0);
        project.write("data/x", "2");
        assert_changed(&project, &[]);
        shell(&project, "mv data/x data/.x");
        project.run("gate").exits(3);
    }
}

#[test]
fn output_is_no_input_however_it_is_written() {
    let script = "mkdir -p out/$PROOF_SEED; echo $$ > out/$PROOF_SEED/draft; mv out/$PROOF_SEED/draft out/last\n\
        cat out/last; ls out; echo $$ >> log; ln -sfn $PROOF_SEED out/latest; t=$(mktemp); cat $t; rm $t";
    let project = project(script);
    project.run("sweep --seeds 1,2,3 --jobs 1").exits(0);
    project.run("gate --seeds 1,2,3 --strict").exits(0);
    shell(&project, "rm -r out log .proof-runner");
    project.run("gate --seeds 1,2,3 --strict").exits(0);
}

#[test]
fn a_default_that_the_run_wrote_counts_once_somebody_edits_it() {
    let project = project("test -e config || echo 1 > config");
    project.run("run X001").exits(0);
    assert_changed(&project, &[]);
    // A clone has the file, and no word of who made it.
    shell(&project, "rm -r .proof-runner");
    assert_changed(&project, &[]);
    project.write("config", "0");
    assert_changed(&project, &["config"]);
}

#[test]
fn an_edit_during_the_run_spoils_it_and_keeps_only_a_miss_that_came_first() {
    let cases = [
        (String::new(), score("1"), 3),
        (String::new(), score("0"), 3),
        (score("0"), String::new(), 1),
    ];
    for (before, after, exit) in cases {
        let project = project("");
        let _colleague = project.colleague();
        project.write(
            "X001.sh",
            format!("cat data/x\n{before}{}{after}", meanwhile("echo 2 > data/x")),
        );
        project.run("run X001").exits(exit).prints("changed while the command ran: data/x");
        // The miss is of the file as it was, and is current again once the edit is undone.
        project.write("data/x", "1");
        project.run("gate").exits(exit);
    }
}

#[test]
fn a_run_cannot_clear_its_own_miss_by_what_it_leaves_behind() {
    let leavings = [
        "cat data/x; echo 2 > data/x",
        "cat data/x; rm data/x",
        "ls data; : > data/y",
        "ls data; rm data/x",
        "test -e new; : > new",
    ];
    for (leaving, sources) in
        leavings.iter().flat_map(|it| [(it, ""), (it, "sources = ['X001.sh', 'data']\n")])
    {
        let project = project("");
        project.append("registry.toml", sources);
        project.write("data/kept", "");
        project.write("X001.sh", format!("{leaving}\n{}", score("0")));
        project.run("run X001").exits(1);
        project.run("gate").exits(1);
    }
}

#[test]
fn what_git_looks_at_to_label_a_run_is_no_input() {
    let project = project("git status --short; git diff; git describe --always --dirty");
    project.write("README.md", "old");
    commit(&project);
    project.run("run X001").exits(0);
    shell(&project, "echo new > README.md; : > new.sh");
    commit(&project);
    assert_changed(&project, &[]);
}

#[test]
fn the_store_of_a_tracker_is_no_input_but_a_model_that_is_loaded_from_it_is() {
    let project = project(
        "ls mlruns/0; cat mlruns/0/meta.yaml mlruns/0/a/artifacts/model; echo $$ >> mlflow.db; cat mlflow.db",
    );
    ["mlruns/0/meta.yaml", "mlruns/0/a/artifacts/model", "mlflow.db"]
        .into_iter()
        .for_each(|file| project.write(file, "1"));
    project.run("sweep --seeds 1,2").exits(0);
    shell(&project, "rm mlflow.db mlruns/0/meta.yaml; mkdir mlruns/0/b");
    assert_changed(&project, &[]);
    project.write("mlruns/0/a/artifacts/model", "2");
    assert_changed(&project, &["mlruns/0/a/artifacts/model"]);
}

#[test]
fn equal_manifests_are_stored_once_and_a_lost_or_edited_one_is_damage() {
    let project = project("cat data/x");
    project.run("sweep --seeds 1,2,3").exits(0);
    let files = Vec::from_iter(std::fs::read_dir(project.path("results/X001/_files")).unwrap());
    let [Ok(file)] = &files[..] else { panic!("{files:?}") };
    let text = std::fs::read_to_string(file.path()).unwrap();
    std::fs::write(file.path(), text.replace('\n', "\r\n")).unwrap();
    project.run("gate").exits(0);
    std::fs::write(file.path(), text.replace("data/x", "data/y")).unwrap();
    project.run("gate").exits(3).prints("no longer matches its digest");
    std::fs::remove_file(file.path()).unwrap();
    project.run("gate").exits(3).prints("is missing");
}

#[test]
fn a_folder_that_is_only_named_after_a_tracker_counts() {
    let project = project("cat conf/wandb/default.yaml wandb/debug.log");
    project.write("conf/wandb/default.yaml", "");
    project.write("wandb/debug.log", "");
    project.run("run X001").exits(0);
    shell(&project, "echo 2 | tee conf/wandb/default.yaml wandb/debug.log");
    assert_changed(&project, &["conf/wandb/default.yaml"]);
}

#[test]
fn a_newer_checkpoint_counts_for_a_proof_that_searches_a_store_for_one() {
    let project = project("cat lightning_logs/*/checkpoints/*");
    project.write("lightning_logs/version_0/checkpoints/last", "1");
    project.run("run X001").exits(0);
    project.write("lightning_logs/version_1/hparams.yaml", "");
    assert_changed(&project, &[]);
    project.write("lightning_logs/version_1/checkpoints/last", "0");
    assert_changed(&project, &["lightning_logs/"]);
}

#[test]
fn a_folder_that_the_run_made_in_order_to_search_it_counts() {
    let project = project("mkdir extra; echo extra/*; echo > extra/own");
    project.run("run X001").exits(0);
    assert_changed(&project, &[]);
    project.write("extra/theirs", "");
    assert_changed(&project, &["extra/"]);
}

#[test]
fn an_address_or_a_token_that_is_tried_as_a_file_is_not_stored() {
    let project =
        project("[ -e \"$HF_TOKEN\" ] || [ -e https://ann:hunter22@example.invalid/x ] || true");
    run_with(&project, "run X001", &[("HF_TOKEN", &"hf_hunter33abcdefgh")]).exits(0);
    shell(&project, "! grep -r hunter results");
}
