//! How GPU cells share cards and cores.

use crate::project::{Project, Ran, score};

#[test]
fn jobs_share_one_card_or_spread_evenly_over_several() {
    // Each cell waits for all the others, so the sweep ends only if they run at once.
    let meet = "echo \"$CUDA_VISIBLE_DEVICES\" >> cards\n\
        until [ $(wc -l < cards) -eq 5 ]; do sleep 0.1; done\n";
    for (visible, expected) in [("7", "77777"), ("5,3", "33555")] {
        let project = Project::with_script(&(meet.to_owned() + &score("1")));
        project.exclude(&["cards"]);
        let arguments = "sweep --seeds 1..=5 --accelerator gpu --jobs 5 --timeout 60s";
        Ran::of(project.command(arguments).env("CUDA_VISIBLE_DEVICES", visible)).exits(0);
        let mut cards = Vec::from_iter(project.read("cards").lines().map(str::to_owned));
        cards.sort();
        assert_eq!(cards.concat(), expected);
    }
}

#[test]
fn a_gpu_worker_counts_as_two_cores() {
    let cores = std::thread::available_parallelism().unwrap().get();
    let (fitting, cells) = ((cores / 2).max(1), cores.max(2));
    let count = "touch busy/$PROOF_SEED\nsleep 0.3\nls busy | wc -l >> at-once\nsleep 0.1\nrm busy/$PROOF_SEED\n";
    let project = Project::with_script(&(count.to_owned() + &score("1")));
    project.write("busy/.keep", "");
    let cards = Vec::from_iter((0..cells).map(|card| card.to_string())).join(",");
    let sweep = |flags: &str| {
        let arguments = format!("sweep --seeds 1..={cells} --accelerator gpu --force {flags}");
        Ran::of(project.command(&arguments).env("CUDA_VISIBLE_DEVICES", &cards)).exits(0)
    };

    sweep("").prints("Verdict").omits("asks for more");
    let counts = project.read("at-once");
    assert!(
        counts.lines().all(|line| line.trim().parse::<usize>().unwrap() <= fitting),
        "{counts}"
    );
    sweep(&format!("--jobs {cells}")).notes("2 cores for each gpu worker");
}
