//! Files outside the project, under names that hold on a colleague's machine.

use std::fs;

use super::{assert_changed, commit, disk, project, run_with, shell};

#[test]
fn data_under_a_variable_counts_wherever_it_lies_and_is_unchecked_where_it_does_not() {
    let project = project("cat \"$DATA/x\"");
    let [mine, theirs] = ["mine", "theirs"].map(|name| disk(&project, name));
    run_with(&project, "run X001", &[("DATA", &mine)]).exits(0);
    run_with(&project, "gate --strict", &[("DATA", &theirs)]).exits(0).omits("unchecked");
    fs::write(theirs.join("x"), "2").unwrap();
    run_with(&project, "gate", &[("DATA", &theirs)]).exits(3).prints("$DATA/x changed");
    fs::remove_file(theirs.join("x")).unwrap();
    run_with(&project, "gate", &[("DATA", &theirs)]).exits(3).prints("$DATA/x changed");

    project.run("gate").exits(0).prints("unchecked: $DATA");
    assert_eq!(project.run("gate --json").json()["groups"][0]["unchecked"]["roots"][0], "$DATA");
    project.run("status").prints("$DATA");
    project.run("gate --strict").exits(3);
    project.run("sweep --dry-run").prints("1 to run");
}

#[test]
fn no_name_holds_the_users() {
    let project = project("cat ~/sets/x \"$(cat path)/x\"");
    let [home, scratch] = ["home/ada.l/sets", "scratch/ada.l"].map(|name| disk(&project, name));
    let home = home.parent().unwrap();
    project.write("path", scratch.to_str().unwrap());
    run_with(&project, "run X001", &[("HOME", &home), ("USER", &"ada.l")]).exits(0);
    shell(&project, "! grep -r ada.l results");

    let [home, scratch] = ["home/grace/sets", "scratch/grace"].map(|name| disk(&project, name));
    let colleague = |arguments| {
        run_with(&project, arguments, &[("HOME", &home.parent().unwrap()), ("USER", &"grace")])
    };
    colleague("gate --strict").exits(0);
    [&home, &scratch].into_iter().for_each(|folder| fs::write(folder.join("x"), "2").unwrap());
    colleague("gate").exits(3).prints("~/sets/x").prints("scratch/$USER/x");
}

#[test]
fn what_was_reached_from_the_project_is_found_from_each_checkout() {
    for (script, name) in
        [("cat ../disk/x", "../disk/x"), ("cat \"$(realpath linked/x)\"", "linked/x")]
    {
        let project = project(script);
        let disk = disk(&project, "disk");
        std::os::unix::fs::symlink("../disk", project.path("linked")).unwrap();
        project.run("run X001").exits(0);
        shell(&project, "mkdir ../other; cp -a . ../other/copy; cp -r ../disk ../other");
        project.run("--root ../other/copy gate --strict").exits(0);
        project.write("../other/disk/x", "2");
        project.run("--root ../other/copy gate").exits(3).prints(&format!("{name} changed"));
        assert_changed(&project, &[]);
        fs::write(disk.join("x"), "2").unwrap();
        assert_changed(&project, &[name]);
    }
}

#[test]
fn a_folder_outside_can_be_excluded() {
    let project = project("cat \"$DATA/x\"; echo $$ > \"$DATA/x\"");
    project.append("registry.toml", "sources = ['!$DATA/x']\nenv = ['!DATA']\n");
    run_with(&project, "sweep --seeds 1,2", &[("DATA", &disk(&project, "disk"))]).exits(0);
    project.run("gate --strict").exits(0);
}

#[test]
fn a_git_ignored_env_file_is_a_root_of_its_own() {
    let project = project("cat .env");
    project.write(".gitignore", ".env\n");
    project.write(".env", "MODEL=a");
    commit(&project);
    project.run("run X001").exits(0);
    project.write(".env", "MODEL=b");
    assert_changed(&project, &[".env"]);
    fs::remove_file(project.path(".env")).unwrap();
    project.run("gate").exits(0).prints("unchecked: .env");
}

#[test]
fn a_hub_model_counts_by_the_revision_that_its_ref_resolves_to() {
    let project =
        project("m=$HF_HOME/hub/models--org--name; cat $m/snapshots/$(cat $m/refs/main)/weights");
    let [mine, theirs] = ["mine", "theirs"].map(|name| disk(&project, name));
    let publish = |home: &str, revision: &str| {
        let model = format!("../{home}/hub/models--org--name");
        project.write(&format!("{model}/blobs/{revision}"), revision);
        project.write(&format!("{model}/refs/main"), revision);
        shell(
            &project,
            &format!(
                "cd {model}; mkdir -p snapshots/{revision}; ln -s ../../blobs/{revision} snapshots/{revision}/weights"
            ),
        );
    };
    publish("mine", "aaa");
    run_with(&project, "run X001", &[("HF_HOME", &mine)]).exits(0);
    run_with(&project, "gate", &[("HF_HOME", &theirs)])
        .exits(0)
        .prints("unchecked: the hub's cache");
    publish("theirs", "aaa");
    run_with(&project, "gate --strict", &[("HF_HOME", &theirs)]).exits(0);
    publish("theirs", "bbb");
    run_with(&project, "gate", &[("HF_HOME", &theirs)])
        .exits(3)
        .prints("hub: org/name@main changed");
}

#[test]
fn prune_judges_by_the_projects_files_alone_and_takes_no_absence_for_a_change() {
    let project = project("cat \"$DATA/x\" linked/x; ls linked; echo $MODEL");
    let [outside, linked] = ["outside", "disk"].map(|name| disk(&project, name));
    std::os::unix::fs::symlink(&linked, project.path("linked")).unwrap();
    run_with(&project, "run X001", &[("DATA", &outside), ("MODEL", &"a")]).exits(0);
    fs::write(outside.join("x"), "2").unwrap();
    fs::remove_file(linked.join("x")).unwrap();
    run_with(&project, "prune", &[("DATA", &outside)]).exits(0).prints("kept 1");
    fs::write(linked.join("x"), "2").unwrap();
    project.run("prune").exits(0).prints("Removed 1 stale record");
    shell(&project, "test -z \"$(find results -type f)\"");
}
