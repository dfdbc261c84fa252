//! What a cell is given of the machine, and where the runner will write on it.

use crate::project::{Project, Ran, score};

#[test]
fn a_cpu_cell_sees_no_gpu_and_every_pool_has_its_threads() {
    let seen = "echo \"[$CUDA_VISIBLE_DEVICES] $JAX_PLATFORMS $VECLIB_MAXIMUM_THREADS $PJRT_NPROC\" > seen\n";
    let project = Project::with_script(&(seen.to_owned() + &score("1")));
    for (arguments, expected) in [
        ("run X001", "[] cpu 1 1\n"),
        ("sweep --force --threads 3", "[] cpu 3 3\n"),
        ("run X001 --accelerator gpu", "[5] cuda 1 1\n"),
    ] {
        let outside = [("CUDA_VISIBLE_DEVICES", "5"), ("JAX_PLATFORMS", "cuda")];
        Ran::of(project.command(arguments).envs(outside)).exits(0);
        assert_eq!(project.read("seen"), expected, "{arguments}");
    }
}

#[test]
fn an_address_is_not_taken_for_a_folder() {
    let project = Project::with_script(&score("1"));
    let before = project.files(".");
    for arguments in [
        "--results s3://bucket/results run X001",
        "--results gs:/bucket sweep",
        "--results file:///results gate",
        "sweep --junit https://example.com/junit.xml",
    ] {
        project.run(arguments).exits(2).notes("this is an address");
    }
    assert_eq!(project.files("."), before);
    project.run("--results 12:30/results run X001").exits(0);
}
