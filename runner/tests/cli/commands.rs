//! Commands as people write them: launchers, progress bars, large variants and full disks.

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::{Pid, getpgid};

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

/// As when every process that bears the runner's name is interrupted.
#[cfg(target_os = "linux")]
#[test]
fn an_interrupted_keeper_still_ends_its_cell() {
    let escape = "(setsid sh -c 'echo $$ > child; exec sleep 100' &)\n\
        cut -d ' ' -f 4 /proc/$PPID/stat > keeper; sleep 100";
    let project = Project::with_script(escape);
    let runner = project.spawn(&mut project.command("run X001"));
    let child = project.pid("child");
    kill(Pid::from_raw(project.pid("keeper")), Signal::SIGINT).unwrap();
    Ran::from(runner.wait_with_output().unwrap()).exits(3);
    assert!(!is_running(child));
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

#[test]
fn a_command_that_exits_0_on_a_signal_from_outside_is_no_full_run() {
    for (value, to_group) in [("1", true), ("0", true), ("1", false)] {
        let project = Project::with_script(&format!(
            "finish() {{\n{}exit 0\n}}\ntrap finish TERM\necho $$ > pid\n\
             until [ -e go ]; do sleep 0.01; done; finish",
            score(value)
        ));
        let runner = project.spawn(&mut project.command("run X001"));
        let worker = getpgid(Some(Pid::from_raw(project.pid("pid")))).unwrap();
        if to_group {
            killpg(worker, Signal::SIGTERM).unwrap();
        } else {
            kill(worker, Signal::SIGTERM).unwrap();
            project.write("go", "");
        }
        Ran::from(runner.wait_with_output().unwrap()).exits(3).prints("after SIGTERM");
    }
}

/// Starts two ranks at once, as torchrun does. The second waits until the first has written.
fn ranks(script: &str) -> Project {
    let project = Project::with_script("RANK=0 sh rank.sh & RANK=1 sh rank.sh & wait");
    let wait = "[ $RANK = 0 ] || until [ -e first ]; do sleep 0.01; done\n";
    project.write("rank.sh", format!("{wait}{script}\nsleep 0.3; : > first"));
    project
}

#[test]
fn the_last_of_several_ranks_does_not_win() {
    let mark = ": > \"$PROOF_OUTPUT.writer.$$\"\n";
    ranks(&(mark.to_owned() + &score("1"))).run("run X001").exits(3).prints("2 processes wrote");
    let only_first = format!("[ $RANK = 0 ] || exit 0\n{mark}{}{}", score("0"), score("1"));
    ranks(&only_first).run("run X001").exits(0).omits("rank");
    if cfg!(target_os = "linux") {
        // On a machine too busy to read the first result in time, it is a warning.
        let ran = ranks(&score("$RANK")).run("run X001");
        assert!(ran.code == Some(3) || ran.stderr.contains("more than once"), "{ran:?}");
        let each_epoch = format!("{}{}", score("0"), score("1"));
        Project::with_script(&each_epoch).run("run X001").exits(0).notes("only the last counts");
        // Ranks that write at one moment look like this, since only the last result is ever read.
        let twice = format!("{}sleep 0.1\n{}", score("1"), score("1"));
        Project::with_script(&twice).run("run X001").exits(0).notes("only the last counts");
    }
}

#[test]
fn pythons_hash_seed_is_fixed_recorded_and_replayed() {
    let project = Project::with_script(&score("1${PYTHONHASHSEED-9}"));
    for (seed, given, used) in [(1, None, "0"), (2, Some(""), "0"), (3, Some("7"), "7")] {
        let mut run = project.command(&format!("run X001 --seed {seed}"));
        Ran::of(run.envs(given.map(|given| ("PYTHONHASHSEED", given)))).exits(0);
        let record = project.records("X001").pop().unwrap();
        assert_eq!(record["environment"]["python_hash_seed"], used);
        assert_eq!(record["measurements"]["score"], format!("1{used}").parse::<f64>().unwrap());
    }
    project.run("replay X001").exits(0);

    // As the first release wrote it.
    let project = Project::with_script(&score("1${PYTHONHASHSEED-9}"));
    project.run("run X001").exits(0);
    let record = &project.files("results/X001")[0];
    project.replace(record, "\"python_hash_seed\": \"0\",", "");
    project.replace(record, "\"score\": 10.0", "\"score\": 19.0");
    project.unseal(record);
    project.run("replay X001").exits(0);
    project.run("sweep").exits(0).prints("1 reused").omits("unstable");
}
