//! Against stand-ins for Slurm's commands, which can fail in ways that a real cluster seldom does.

use super::{project, take_starts, with_programs};
use crate::project::{Project, Ran, score};

/// `sbatch` saves its arguments and runs `tasks`, in which `task N` runs one task.
fn sweep(project: &Project, arguments: &str, tasks: &str) -> Ran {
    let sbatch = format!(
        "echo \"$@\" > submitted\nfor script; do :; done\n\
         task() {{ SLURM_ARRAY_TASK_ID=$1 sh \"$script\" > \"${{script%/*}}/task-$1.log\" 2>&1; }}\n\
         {tasks}\necho '42;cluster'"
    );
    let squeue = "[ -e asked ] && echo 'Invalid job id specified' >&2 || echo 'Socket timed out' >&2\ntouch asked; exit 1";
    let programs =
        [("scontrol", "echo 'MaxArraySize = 2'"), ("sbatch", &sbatch), ("squeue", squeue)];
    Ran::of(&mut with_programs(project, &format!("sweep --slurm {arguments}"), &programs))
}

#[test]
fn an_array_fits_the_cluster_and_survives_an_outage_and_a_requeue() {
    let project = project(&[]);
    let arguments = "--matrix core --partition short --time 30 --gpus 1 --throttle 5 --threads 4";
    sweep(&project, arguments, "task 0; task 0; task 1")
        .exits(0)
        .prints("X001 on gpu")
        .notes("trying again");
    assert_eq!(project.records("X001").len(), 3);
    let submitted = project.read("submitted");
    for option in
        ["--array=0-1%5", "--partition=short", "--time=30", "--gres=gpu:1", "--cpus-per-task=4"]
    {
        assert!(submitted.contains(option), "{submitted}");
    }
}

#[test]
fn a_task_asks_for_two_cpus_for_each_gpu_cell_that_it_runs_at_once() {
    for (flags, cpus) in
        [("--jobs 3", 3), ("--gpus 1", 2), ("--gpus 1 --jobs 3", 6), ("--accelerator gpu", 2)]
    {
        let project = project(&[]);
        sweep(&project, &format!("--detach {flags}"), "").exits(0);
        let submitted = project.read("submitted");
        assert!(submitted.contains(&format!("--cpus-per-task={cpus} ")), "{flags}: {submitted}");
    }
}

#[test]
fn earlier_records_cannot_stand_in_for_a_dead_task() {
    for arguments in ["--seeds 1,2 --steps 1", "--seeds 1,2 --force"] {
        let project = project(&[]);
        project.run(&format!("sweep {arguments}")).exits(0);
        sweep(&project, arguments, "task 0")
            .exits(3)
            .prints("missing seed 2")
            .notes("task 1 left cells");
    }
}

#[test]
fn a_task_refuses_what_changed_after_submission() {
    for (edit, named) in [
        ("echo : >> X001.sh", "X001.sh"),
        ("sed -i.old s/16/32/ registry.toml", "the variant narrow"),
    ] {
        let project = project(&[]);
        sweep(&project, "--variants narrow", &format!("{edit}; task 0"))
            .exits(3)
            .notes(&format!("since submission: {named}"));
        assert_eq!(project.read("starts"), "");
    }
}

#[test]
fn a_task_refuses_what_changed_between_its_cells() {
    let project = Project::with_script(&format!("echo true >> X002.sh\n{}", score("1")));
    project.add_proof("X002", &score("1"));
    sweep(&project, "--seeds 1,2", "task 0").exits(3);
    assert_eq!(project.records("X001").len(), 1);
    assert!(project.records("X002").is_empty());
}

#[test]
fn a_submission_is_either_rejected_or_has_an_id() {
    let project = project(&[]);
    sweep(&project, "", "echo 'over quota' >&2; exit 1").exits(2).notes("over quota");
    assert_eq!(sweep(&project, "--detach", "").exits(0).stdout, "42\n");
}

#[test]
fn a_requeued_task_of_a_forced_or_smoke_sweep_goes_on_where_it_stopped() {
    for arguments in ["--force", "--steps 1"] {
        let project = project(&["crash-2"]);
        let arguments = format!("--seeds 1,2 --tasks 1 {arguments}");
        sweep(&project, &arguments, "task 0; rm crash-2; task 0").exits(0);
        assert_eq!(take_starts(&project), "X001:1 X001:2 X001:2");
    }
}

#[test]
fn a_sites_defaults_cannot_change_the_environment_or_empty_a_log() {
    let project = project(&[]);
    sweep(&project, "--detach --sbatch-arg=--quiet --sbatch-arg=--export=PATH", "").exits(0);
    let submitted = project.read("submitted");
    // The user's own option comes later, and so wins.
    let (_, later) = submitted.split_once("--export=ALL --open-mode=append").unwrap();
    assert!(later.contains("--export=PATH") && !submitted.contains("--quiet"), "{submitted}");
}

#[test]
fn a_job_without_an_id_keeps_its_folder() {
    let project = project(&[]);
    sweep(&project, "", "echo \"$script\" > script; exit 0").exits(3).notes("may be queued");
    let script = project.read("script");
    assert!(std::path::Path::new(script.trim_end()).exists());
    sweep(&project, "", "echo AssocMaxSubmitJobLimit >&2; exit 1").exits(2).notes("--tasks");
}

#[test]
fn a_job_is_watched_and_cancelled_on_its_own_cluster() {
    let project = project(&[]);
    let squeue = "[ \"$1\" = --clusters=far ] || { echo 'Invalid job id' >&2; exit 1; }\n\
        echo 'CLUSTER: far'; echo 'PENDING (JobHeldAdmin)'; kill -INT $PPID";
    let programs = [
        ("scontrol", "echo 'MaxArraySize = 2'"),
        ("sbatch", "echo '42;far'"),
        ("squeue", squeue),
        ("scancel", "echo \"$@$SCANCEL_STATE\" > cancelled"),
    ];
    Ran::of(with_programs(&project, "sweep --slurm", &programs).env("SCANCEL_STATE", "RUNNING"))
        .exits(130)
        .notes("0 of 1 task ended, 1 PENDING (JobHeldAdmin); waiting ten minutes for `scontrol")
        .notes("release 42`");
    assert_eq!(project.read("cancelled"), "--clusters=far 42\n");
}

#[test]
fn only_what_was_frozen_is_removed_and_a_dry_run_writes_nothing() {
    let project = project(&[]);
    sweep(&project, "--dry-run", "").exits(0);
    assert!(!project.path("results").exists());

    project.write("results/.slurm/.gitignore", "mine");
    sweep(&project, "--seeds 1", "task 0; echo mine > \"${script%/*}/notes\"").exits(0);
    let left = walkdir::WalkDir::new(project.path("results/.slurm")).into_iter().flatten();
    let left = left.filter_map(|file| std::fs::read(file.path()).ok());
    assert_eq!(Vec::from_iter(left.map(|bytes| bytes.trim_ascii().to_vec())), [b"mine"; 2]);
}
