//! Submodules, LFS, attributes, partial clones and another user's checkout.

use std::fs;

use super::{changes, commit, copy_results, run_git, sweep};
use crate::project::{Project, Ran, score};

/// X001 scores what the file `level` says.
fn reading(level: &str) -> Project {
    let project = Project::with_script(&score(&format!("$(cat {level})")));
    project.replace("registry.toml", "sources = [", &format!("sources = [\"{level}\", "));
    project
}

fn sweep_at(project: &Project, file: &str, level: &str) {
    project.write(file, level);
    project.run("sweep --seeds 1,2").exits(0);
}

#[test]
fn a_fall_that_comes_from_a_submodule_is_worse() {
    for ignored in ["results/\n", ""] {
        let project = reading("lib/level");
        project.write(".gitignore", ignored);
        for level in ["0.92", "0.62"] {
            sweep_at(&project, "lib/level", level);
            for arguments in ["init", "add --all", "commit -m Level"] {
                run_git(&project, &format!("-C lib {arguments}"));
            }
            commit(&project);
        }
        let status = run_git(&project, "status --porcelain");
        let change = &changes(&project, "--baseline HEAD~1", 1)[0];
        assert_eq!([&change["before"], &change["after"]], [0.92, 0.62]);
        assert_eq!(run_git(&project, "status --porcelain"), status);

        // As after a shallow clone of the submodule, which lacks the earlier commit.
        fs::remove_dir_all(project.path("lib/.git")).unwrap();
        run_git(&project, "-C lib init");
        project.run("regress --baseline HEAD~1").exits(3).prints("its submodule lib is not here");
    }
}

#[test]
fn lfs_files_come_from_the_objects_that_are_here_and_none_is_downloaded() {
    let project = reading("level.bin");
    sweep_at(&project, "level.bin", "0.9");
    let [here, elsewhere] = ["a", "b"].map(|digit| digit.repeat(64));
    for (file, digest) in [("level.bin", &here), ("unread.bin", &elsewhere)] {
        let version = "version https://git-lfs.github.com/spec/v1";
        project.write(file, format!("{version}\noid sha256:{digest}\nsize 3\n"));
    }
    project.write(".gitattributes", "*.bin filter=lfs\n");
    commit(&project);
    // The files have since left LFS, whose filter would fail as it does without its remote.
    project.write(".gitattributes", "");
    project.append(".git/config", "[filter \"lfs\"]\nprocess = false\nrequired = true\n");
    sweep_at(&project, "level.bin", "0.6");

    project.run("regress --baseline HEAD").exits(3).prints("lfs fetch origin");
    project.write(&format!(".git/lfs/objects/aa/aa/{here}"), "0.9");
    assert_eq!(changes(&project, "--baseline HEAD", 1)[0]["before"], 0.9);
}

#[test]
fn a_commit_is_unpacked_by_its_own_attributes() {
    let project = reading("level");
    sweep_at(&project, "level", "0.9\n");
    project.write(".gitattributes", "");
    commit(&project);
    project.write(".gitattributes", "level text eol=crlf\n");
    sweep_at(&project, "level", "0.6\n");
    assert_eq!(changes(&project, "--baseline HEAD", 1)[0]["before"], 0.9);
}

#[test]
fn a_partial_clone_fetches_what_it_lacks_at_once() {
    let project = Project::with_script("");
    for level in ["0.9", "0.6"] {
        (0..5).for_each(|file| project.write(&format!("notes/{file}"), format!("{file} {level}")));
        sweep(&project, &score(level));
        commit(&project);
    }
    run_git(&project, "config uploadpack.allowFilter true");
    run_git(&project, "clone --no-local --filter=blob:none . ../partial");
    let packs = || fs::read_dir(project.path("../partial/.git/objects/pack")).unwrap().flatten();
    let fetches = || packs().filter(|it| it.path().extension().unwrap() == "pack").count();
    let before = fetches();
    project.run("--root ../partial regress --baseline HEAD~1").exits(1);
    assert_eq!(fetches(), before + 1);
}

#[test]
fn data_that_git_ignores_cannot_make_todays_records_the_baseline() {
    let project = reading("level");
    project.write(".gitignore", "level\nresults/\n");
    commit(&project);
    sweep_at(&project, "level", "0.9");
    project.run("regress --baseline HEAD").exits(0);
    sweep_at(&project, "level", "0.6");
    project.run("regress --baseline HEAD").exits(3).prints("level changed");
}

#[test]
fn gits_refusal_of_another_users_checkout_is_passed_on() {
    let project = Project::with_script(&score("1"));
    commit(&project);
    let as_a_guest =
        |command| Ran::of(project.command(command).env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1"));
    as_a_guest("run X001").exits(0).notes("records will name no commit").notes("safe.directory");
    as_a_guest("regress --baseline HEAD").exits(2).notes("safe.directory").omits("shallow");
    copy_results(&project);
    as_a_guest("regress --baseline copy").exits(0);
}

#[test]
fn a_change_anywhere_in_the_repository_makes_a_record_dirty() {
    let project = Project::empty();
    project.write("ml/registry.toml", format!("schema = 1\n{}", crate::project::entry("X001")));
    project.write("ml/X001.sh", score("1"));
    project.write("lib.sh", "");
    commit(&project);
    run_git(&project, "config status.showUntrackedFiles no");
    let is_dirty = || {
        project.run("--root ml --results ml/../out run X001 --json").json()[0]["git"]["dirty"]
            .take()
    };
    assert_eq!([is_dirty(), is_dirty()], [false, false]);
    for file in ["lib.sh", "ml/new.sh"] {
        project.write(file, "true");
        assert_eq!(is_dirty(), true, "{file}");
        commit(&project);
    }
}
