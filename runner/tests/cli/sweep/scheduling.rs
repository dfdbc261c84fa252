use std::process::{Child, Stdio};
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use rand::{RngExt, SeedableRng};

use super::{obedient, project, take_starts, with_programs};
use crate::project::{Project, Ran, eventually, score};

fn start(project: &Project, arguments: &str) -> Child {
    project.command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

#[test]
fn a_sweep_killed_twenty_times_loses_and_doubles_no_cell() {
    // Cells past the number in `allowed` wait, so every kill finds the sweep unfinished.
    let wait =
        "echo >> starts\nwhile [ \"$PROOF_SEED\" -gt \"$(cat allowed)\" ]; do sleep 1; done\n";
    let project = Project::with_script(&(wait.to_owned() + &score("1")));
    project.exclude(&["allowed", "starts"]);
    let sweep = "sweep --seeds 1..=64 --jobs 2";
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(20);
    for round in 1..=20 {
        project.write("allowed", (3 * round).to_string());
        project.write("starts", "");
        let mut child = start(&project, sweep);
        if round % 4 != 0 {
            eventually("a cell starts", || !project.read("starts").is_empty());
        }
        std::thread::sleep(Duration::from_micros(rng.random_range(0..40_000)));
        child.kill().unwrap();
        assert_eq!(child.wait().unwrap().code(), None);
    }
    let kept = project.records("X001").len();
    project.write("allowed", "64");
    project.run(sweep).exits(0).prints(&format!("{} ran, {kept} reused", 64 - kept));
    let mut seeds: Vec<u64> =
        project.records("X001").iter().map(|record| record["seed"].as_u64().unwrap()).collect();
    seeds.sort();
    assert_eq!(seeds, Vec::from_iter(1..=64));
}

#[test]
fn ctrl_c_keeps_finished_cells_and_starts_no_more() {
    let project = project(&[]);
    project.append("X001.sh", "[ \"$PROOF_SEED\" = 1 ] || sleep 600\n");
    let mut child = start(&project, "sweep --seeds 1..=3 --jobs 1 --summary summary.md");
    eventually("the second cell starts", || project.read("starts").contains(":2"));
    kill(Pid::from_raw(child.id() as i32), Signal::SIGINT).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(take_starts(&project), "X001:1 X001:2");
    assert_eq!(project.records("X001").len(), 1);
    assert!(project.read("summary.md").contains("missing seeds 2,3"));
}

#[test]
fn new_proofs_run_first_and_then_the_longest() {
    let project = project(&[]);
    project.add_proof("X002", &obedient());
    project.run("sweep").exits(0);
    let file = &project.unseal(&project.files("results/X002")[0]);
    let mut record = project.records("X002").remove(0);
    record["duration_seconds"] = 1e6.into();
    project.write(file, record.to_string());
    project.add_proof("X003", &obedient());
    take_starts(&project);
    project.run("sweep --seeds 2 --jobs 1").exits(0);
    assert_eq!(take_starts(&project), "X003:2 X002:2 X001:2");
}

#[test]
fn fail_fast_stops_once_the_verdict_is_lost() {
    let project = project(&["miss-1", "miss-3", "crash-20"]);
    project.run("sweep --matrix promotion --jobs 1 --fail-fast").exits(1).prints("3 ran");
    project.run("sweep --matrix promotion --fail-fast").exits(1).prints("0 ran");
    project.run("sweep --seeds 20,21 --jobs 1 --fail-fast").exits(3).prints("1 ran");
    assert_eq!(take_starts(&project), "X001:1 X001:2 X001:3 X001:20");
}

#[test]
fn cells_that_run_at_once_get_different_gpus() {
    // Each cell waits for the other, so the sweep ends only if both run at once.
    let meet = "touch \"on-$CUDA_VISIBLE_DEVICES\" \"at-$PROOF_SEED\"\nuntil [ -e at-1 ] && [ -e at-2 ]; do sleep 1; done\n";
    for (visible, given) in [(Some("5,3"), ["on-5", "on-3"]), (None, ["on-GPU-a", "on-GPU-b"])] {
        let project = Project::with_script(&(meet.to_owned() + &score("1")));
        let arguments = "sweep --seeds 1,2 --accelerator gpu --jobs 2 --timeout 60s";
        let mut command =
            with_programs(&project, arguments, &[("nvidia-smi", "echo GPU-a; echo GPU-b")]);
        Ran::of(command.envs(visible.map(|list| ("CUDA_VISIBLE_DEVICES", list)))).exits(0);
        assert!(given.iter().all(|file| project.path(file).exists()), "{given:?}");
    }
}

#[test]
fn by_default_cells_share_neither_cores_nor_a_gpu() {
    let alone = format!("mkdir busy || exit 1\nsleep 0.1\nrmdir busy\n{}", score("1"));
    let project = Project::with_script(&alone);
    project.run("sweep --seeds 1..=3 --threads 4096").exits(0);
    Ran::of(
        project
            .command("sweep --seeds 1..=3 --accelerator gpu")
            .env("CUDA_VISIBLE_DEVICES", "0,-1,1"),
    )
    .exits(0);
}
