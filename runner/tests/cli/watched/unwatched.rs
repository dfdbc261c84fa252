//! Where the runner cannot watch, it errs on the safe side, and says so.

use std::net::TcpListener;

use super::{assert_changed, commit, project, run_with, shell};
use crate::project::Project;

#[track_caller]
fn assert_unwatched(project: &Project, reason: &str) {
    project.run("gate").exits(0).prints(reason).prints("unchecked: native reads");
    project.run("gate --strict").exits(3);
    project.run("sweep").exits(0).prints("1 reused");
    for (file, text) in [("data/x", "1"), ("README.md", "")] {
        project.write(file, "edited");
        assert_changed(project, &[file]);
        project.write(file, text);
    }
}

fn committed(script: &str, keys: &str) -> Project {
    let project = project(script);
    project.append("registry.toml", keys);
    project.write("README.md", "");
    commit(&project);
    project
}

#[test]
fn with_observe_false_no_edit_to_a_tracked_file_leaves_a_pass_or_clears_a_miss() {
    let project = committed("cat data/x", "observe = false\n");
    project.run("run X001").exits(0);
    assert_unwatched(&project, "`observe = false`");
    run_with(&project, "run X001 --seed 2", &[("SCORE", &"0")]).exits(1);
    project.write("data/x", "2");
    project.run("gate --seeds 2").exits(1).prints("add \"data/x\" to `sources`");
    project.append("X001.sh", "# mended\n");
    project.run("sweep --seeds 1,2").exits(0);
}

#[test]
fn without_git_every_file_of_the_project_is_suspected() {
    let project = project("");
    project.write("README.md", "");
    project.replace("registry.toml", "schema = 1\n", "schema = 1\nobserve = false\n");
    project.run("run X001").exits(0);
    assert_unwatched(&project, "`observe = false`");
}

#[test]
fn a_tracked_file_that_changes_meanwhile_spoils_the_run() {
    let project = committed("sleep 0.02; echo 2 > data/x", "observe = false\n");
    project.run("run X001").exits(3).prints("changed while the command ran: data/x");
}

#[test]
fn work_that_is_handed_over_is_not_watched() {
    let project = committed("./bin/docker run image", "");
    shell(&project, "mkdir bin; echo '#!/bin/sh' > bin/docker; chmod +x bin/docker");
    project.run("run X001").exits(0);
    assert_unwatched(&project, "it ran `docker`");

    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    let project = committed(&format!("bash -c ': <> /dev/tcp/127.0.0.1/{port}'"), "");
    project.run("run X001").exits(0);
    assert_unwatched(&project, &format!("a server on port {port}"));
}

#[test]
fn a_runner_inside_a_watched_run_cannot_watch() {
    let inner = committed("cat data/x", "");
    let outer = project(&format!(
        "'{}' --root '{}' run X001 || exit 1",
        crate::BINARY,
        inner.root.display()
    ));
    outer.append(
        "registry.toml",
        &format!("sources = ['!{}']\n", inner.root.parent().unwrap().display()),
    );
    outer.run("run X001").exits(0);
    assert_unwatched(&inner, "another program is watching");
}
