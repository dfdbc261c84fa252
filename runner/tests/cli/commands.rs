//! Commands as people write them: launchers, progress bars, large variants and full disks.

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::project::{Project, Ran, eventually, is_running, score};

/// As a worker of torchrun with a handler that saves a checkpoint.
#[cfg(target_os = "linux")]
#[test]
fn no_descendant_outlives_its_cell() {
    let escape = "(setsid sh -c 'trap \"\" TERM; echo $$ > child; exec sleep 100' &)\n\
        until [ -e go ]; do sleep 0.01; done\n";
    for signal in [None, Some(Signal::SIGINT), Some(Signal::SIGKILL)] {
        let project = Project::with_script(&(escape.to_owned() + &score("1")));
        let runner = project.spawn(&mut project.command("run X001"));
        let child = project.pid("child");
        match signal {
            Some(signal) => kill(Pid::from_raw(runner.id() as i32), signal).unwrap(),
            None => project.write("go", ""),
        }
        runner.wait_with_output().unwrap();
        if signal == Some(Signal::SIGKILL) {
            eventually("the child ends", || !is_running(child));
        }
        assert!(!is_running(child), "{signal:?}");
    }
}

#[test]
fn a_progress_bar_leaves_only_its_last_state() {
    let bar = "echo loading >&2; i=0\n\
        while [ $i -le 900 ]; do printf '\\rtraining, at step %d' $i >&2; i=$((i + 1)); done\n\
        printf '\\nout of memory\\n' >&2; exit 1";
    let project = Project::with_script(bar);
    let tail = "  | loading\n  | training, at step 900\n  | out of memory\n";
    project.run("run X001").exits(3).prints(tail);
    project.run("sweep").exits(3).notes(tail);
}

#[test]
fn a_run_that_cannot_be_saved_is_shown_and_stops_the_rest() {
    let spoil = "echo >> starts; rm -r results/$PROOF_ID; : > results/$PROOF_ID\n";
    for arguments in ["run --all", "run --all --json", "sweep --seeds 1..=3 --jobs 1"] {
        let project = Project::with_script(&(spoil.to_owned() + &score("0.123")));
        project.add_proof("X002", "echo >> starts");
        project.run(arguments).exits(3).prints("0.123").notes("cannot write to");
        assert_eq!(project.read("starts"), "\n");

        let rescued = std::fs::read_dir(project.temporary()).unwrap().next().unwrap().unwrap();
        Ran::of(project.command("gate X001 --results").arg(rescued.path())).exits(1);
    }
}

#[test]
fn a_variant_must_fit_its_variable() {
    let project = Project::with_script(&score("1"));
    let room = (128 << 10) - r#"PROOF_PARAMS={"x":""}"#.len() - 1;
    for (name, size) in [("fits", room), ("huge", room + 1)] {
        project.append("registry.toml", &format!("[variant.{name}]\nx = '{}'\n", "x".repeat(size)));
    }
    project.run("run X001 --variant huge").exits(2).notes("PROOF_PARAMS");
    project.run("sweep --variants base,huge").exits(2).notes("`huge`");
    assert!(project.records("X001").is_empty());
    project.run("run X001 --variant fits").exits(0);
}

#[test]
fn seeds_do_not_wrap() {
    let project = Project::with_script(&score("1"));
    project.replace("registry.toml", "seed = 1", &format!("seed = \"{}\"", u64::MAX - 1));
    project.append("registry.toml", "[matrix.two]\ncount = 2\n[matrix.three]\ncount = 3\n");
    for command in ["sweep", "gate"] {
        project.run(&format!("{command} --matrix three")).exits(2).notes("smaller `seed`");
        project.run(&format!("{command} --matrix two")).exits(0);
    }
    project.run("run X001 --seed 0").exits(0);
    assert_eq!(project.run("status --json").json()[0]["matrices"]["three"], "incomplete");
}
