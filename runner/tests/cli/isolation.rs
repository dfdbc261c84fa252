//! Workers: nothing outlives the runner, nothing can hang it, and errors say what happened.

use std::fs;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::project::{Project, Ran, eventually, is_running, score};

/// A script whose child ignores SIGTERM, and which waits for it.
const STUBBORN: &str = "sh -c 'trap \"\" TERM; echo $$ > child; exec sleep 600' & wait\n";

fn error(project: &Project) -> String {
    project.records("X001")[0]["error"].as_str().unwrap().to_owned()
}

fn signal(pid: u32, signal: Signal) {
    kill(Pid::from_raw(pid as i32), signal).unwrap();
}

#[test]
fn a_timeout_is_an_error_and_the_flag_overrides_the_registry() {
    let project = Project::with_script("sleep 600");
    project.append("registry.toml", "timeout = \"100ms\"\n");
    project.run("run X001").exits(3).prints("timed out after 100ms");
    assert_eq!(project.records("X001")[0]["error_kind"], "timeout");
    project.run("run X001 --timeout 150ms").exits(3).prints("timed out after 150ms");
}

#[test]
fn a_timeout_ends_the_whole_group_and_a_last_gasp_result_does_not_count() {
    let project = Project::with_script(&format!(
        "finish() {{\n{}exit 0\n}}\ntrap finish TERM\n{STUBBORN}",
        score("1")
    ));
    // A busy machine may not start the child within a short timeout.
    for timeout in ["300ms", "3s", "30s"] {
        project.run(&format!("run X001 --timeout {timeout}")).exits(3).prints("timed out");
        if fs::metadata(project.path("child")).is_ok_and(|file| file.len() > 0) {
            break;
        }
    }
    let child = project.pid("child");
    eventually("the child ends", || !is_running(child));
}

#[test]
fn an_interrupt_stops_gently_then_by_force_and_leaves_no_record() {
    let project = Project::with_script(&format!("trap ': > warned; exit' TERM\n{STUBBORN}"));
    project.add_proof("X002", ": > second");
    let runner = project.spawn(&mut project.command("run --all"));
    let child = project.pid("child");
    signal(runner.id(), Signal::SIGINT);
    Ran::from(runner.wait_with_output().unwrap()).exits(130).notes("Interrupted");
    eventually("the child ends", || !is_running(child));
    assert!(project.path("warned").exists() && !project.path("second").exists());
    assert!(project.records("X001").is_empty());
}

#[test]
fn nothing_outlives_a_killed_runner() {
    let project = Project::with_script(STUBBORN);
    let mut runner = project.spawn(&mut project.command("run X001"));
    let child = project.pid("child");
    runner.kill().unwrap();
    runner.wait().unwrap();
    eventually("the child ends", || !is_running(child));
    assert_eq!(fs::read_dir(project.temporary()).unwrap().count(), 0);
    assert_eq!(fs::read_dir(project.path("results/X001")).unwrap().count(), 0);
}

#[test]
fn a_leftover_child_is_ended_and_does_not_hang_the_run() {
    let project = Project::with_script(&format!("sleep 600 & echo $! > child\n{}", score("1")));
    project.run("run X001").exits(0);
    let child = project.pid("child");
    eventually("the child ends", || !is_running(child));
    assert_eq!(fs::read_dir(project.temporary()).unwrap().count(), 0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_child_that_leaves_the_group_cannot_hang_the_run() {
    let escape = "setsid sh -c 'echo $$ > child; exec sleep 600' &\nuntil [ -s child ]; do sleep 0.01; done\n";
    let project = Project::with_script(&(escape.to_owned() + &score("1")));
    let ran = project.run("run X001");
    let _ = kill(Pid::from_raw(project.pid("child")), Signal::SIGKILL);
    ran.exits(0);
}

#[test]
fn a_command_gets_no_input_and_may_signal_its_own_group() {
    let project = Project::with_script(&format!("cat; trap '' TERM; kill 0; {}", score("1")));
    project.run("run X001").exits(0);
}

#[test]
fn an_error_has_the_signal_and_only_the_end_of_a_flood() {
    let project = Project::with_script(
        "yes flood | head -c 5000000; yes flood | head -c 5000000 >&2; echo last >&2; kill -USR1 $$",
    );
    project.run("run X001").exits(3);
    let error = error(&project);
    assert!(error.contains("SIGUSR1") && error.ends_with("last"), "{error}");
    assert!(error.len() < 9000);
}

#[test]
fn an_error_holds_no_local_path_or_user_name() {
    let said = "File '$PWD/a.py' in $HOME/b.py, /opt/secret/lib/c.py:3 $PROOF_OUTPUT by $USER; 1 / 2 https://x.org/y/z";
    let project = Project::with_script(&format!("echo \"{said}\" >&2; exit 1"));
    Ran::of(project.command("run X001").env("HOME", "/home/ada lovelace").env("USER", "ada"))
        .exits(3);
    let error = error(&project);
    let expected =
        "File './a.py' in ~/b.py, …/c.py:3 …/output.json by <user>; 1 / 2 https://x.org/y/z";
    assert!(error.ends_with(expected), "{error}");
}

#[test]
fn a_command_that_ends_early_on_the_runners_signal_leaves_no_record() {
    let signalled = "until [ -s runner ]; do sleep 0.01; done\nkill -TERM $(cat runner)\n";
    let project = Project::with_script(&(score("1") + signalled));
    let runner = project.spawn(&mut project.command("run X001"));
    project.write("runner", runner.id().to_string());
    Ran::from(runner.wait_with_output().unwrap()).exits(130);
    assert!(project.records("X001").is_empty());
}
