use super::{obedient, project, remove, take_starts};
use crate::project::{Project, meanwhile, score};

#[test]
fn a_second_sweep_runs_only_what_an_edit_touched() {
    let project = project(&[]);
    project.add_proof("X002", &obedient());
    project.run("sweep --matrix core").exits(0).prints("6 ran, 0 reused");
    take_starts(&project);
    project.run("sweep --matrix core").exits(0).prints("0 ran, 6 reused");
    project.append("X002.sh", ":\n");
    project
        .run("gate --matrix core")
        .exits(3)
        .prints("X002 on cpu: missing seeds 1..=3 (stale: X002.sh changed)");
    project.run("sweep --matrix core --dry-run").exits(0).prints("3 to run, 3 to reuse");
    project.run("sweep --matrix core --jobs 1").exits(0).prints("3 ran, 3 reused");
    assert_eq!(take_starts(&project), "X002:1 X002:2 X002:3");
}

#[test]
fn a_matrix_allows_its_share_of_misses_and_no_more() {
    let project = project(&["miss-2", "miss-11"]);
    project
        .run("sweep --matrix promotion")
        .exits(0)
        .prints("9/10")
        .prints("0.55 to 1.00")
        .notes("score is 0.1, not >= 0.5")
        .notes("run X001 --seed 2 --accelerator cpu");
    project.run("sweep --matrix core").exits(1).prints("0 ran, 3 reused");
    project.replace("registry.toml", "count = 10", "count = 11");
    project.run("sweep --matrix promotion").exits(1).prints("9/11");
}

#[test]
fn an_error_stays_in_the_denominator_until_a_run_completes() {
    let project = project(&["crash-4"]);
    project.run("sweep --matrix promotion").exits(3).prints("9/10").notes("| boom");
    project.run("gate --matrix promotion").exits(3).prints("1 error");
    remove(&project, "crash-4");
    project.run("sweep --matrix promotion").exits(0).prints("1 ran, 9 reused");
}

#[test]
fn a_forced_run_cannot_erase_a_miss_or_hide_behind_a_pass() {
    let project = project(&["miss-1"]);
    project.run("sweep --seeds 1,2").exits(1);
    remove(&project, "miss-1");
    project.run("sweep --seeds 1,2 --force").exits(1).prints("unstable").prints("2 ran");
    project.write("crash-2", "");
    project.run("sweep --seeds 2 --force").exits(3);
    project.run("gate --seeds 2").exits(0).prints("a newer run failed");
}

#[test]
fn gate_judges_by_the_checks_of_today() {
    let project = project(&[]);
    project.run("sweep").exits(0);
    project.replace("registry.toml", "at_least = 0.5", "at_least = 0.95");
    project.run("gate").exits(1).prints("recorded as met");
}

#[test]
fn a_known_miss_is_shown_and_excuses_no_error() {
    let project = project(&["miss-1", "crash-3"]);
    project.append("registry.toml", "known_miss = \"too narrow\"\n");
    project.run("sweep --seeds 1").exits(0).prints("known miss: too narrow");
    project.run("sweep --seeds 2").exits(0).prints("unexpected pass");
    project.run("sweep --seeds 1,3").exits(3);
}

#[test]
fn no_verdict_passes_beside_an_unreadable_record() {
    let project = project(&[]);
    project.run("sweep").exits(0);
    project.write("results/X001/torn.json", "{");
    for command in ["gate", "sweep", "sweep --shard 1/1"] {
        project.run(command).exits(3).prints("torn.json");
    }
}

#[test]
fn capped_runs_other_variants_and_other_devices_are_never_pooled() {
    let project = project(&["miss-1"]);
    for _ in 0..2 {
        project.run("sweep --steps 2").exits(0).prints("1 ran").prints("not evidence");
    }
    project.run("sweep --budgets 5,10").exits(0).prints("2 ran");
    project.run("sweep --budgets 20,10,5,5").exits(0).prints("1 ran, 2 reused");
    remove(&project, "miss-1");
    project.run("sweep --variants narrow").exits(0);
    project.run("sweep --accelerator mps").exits(0);
    project.run("gate").exits(3).prints("missing seed 1");
    project.run("gate --variants narrow").exits(0);
    project.run("gate --accelerator mps").exits(0);
}

#[test]
fn a_capped_run_must_stay_finite() {
    let project = Project::with_script(&score("NaN"));
    project.run("sweep --steps 1").exits(1).prints("not finite");
    project.run("sweep --steps 1 --shard 1/1").exits(3);
}

#[test]
fn a_bad_request_runs_nothing() {
    let project = project(&[]);
    for (arguments, message) in [
        ("--seeds 0..=18446744073709551615", "limit"),
        ("--seeds 1..=1000000 --variants base,narrow", "limit"),
        ("--seeds 1 --matrix core", "cannot be used with"),
        ("--matrix cor", "did you mean `core`"),
        ("--variants narow", "did you mean `narrow`"),
        ("--shard 0/2", "from 1 to n"),
        ("--shard 3/2", "from 1 to n"),
        ("--budgets 5,0", "at least 1"),
        ("--jobs 0", "--jobs"),
        ("--backend flex", "compiled proofs"),
        ("--junit starts/report.xml", "cannot write"),
        ("--detach", "--slurm"),
    ] {
        project.run(&format!("sweep {arguments}")).exits(2).notes(message);
    }
    project.write("results", "not a folder");
    project.run("sweep").exits(3).notes("cannot write");
    assert_eq!(take_starts(&project), "");
}

#[test]
fn status_tells_provisional_evidence_from_promoted() {
    let project = project(&["miss-4"]);
    let promoted_by = || project.run("status --json").json()[0]["promoted_by"].to_string();
    project.run("sweep --seeds 1,2,11").exits(0);
    project.run("status").prints("provisional");
    project.run("sweep --matrix promotion").exits(0);
    project.run("status").prints("promoted by promotion");
    project.run("status --accelerator gpu").prints("X001").omits("promoted");
    assert_eq!(promoted_by(), r#"["core","promotion"]"#);
    project.replace("registry.toml", "min_pass = 0.9", "min_pass = 1.0");
    assert_eq!(promoted_by(), r#"["core"]"#);
    project.append("X001.sh", ":\n");
    assert_eq!(promoted_by(), "[]");
}

#[test]
fn a_matrix_of_other_variants_or_devices_promotes_nothing() {
    let project = project(&[]);
    let others = "[matrix.thin]\ncount = 2\nvariants = ['narrow']\n[matrix.card]\ncount = 2\naccelerators = ['gpu']\n";
    project.append("registry.toml", others);
    for cells in ["--matrix thin", "--matrix card", ""] {
        project.run(&format!("sweep {cells}")).exits(0);
    }
    project.run("status").prints("provisional");
    project.run("status --accelerator gpu").prints("promoted by card");
}

#[test]
fn an_earlier_pass_cannot_cover_for_a_forced_run_of_edited_code() {
    let project = project(&[]);
    project.run("sweep").exits(0);
    project.write("worse", score("0"));
    // It has never run, so it goes first.
    project.add_proof("X002", &(meanwhile("cp worse X001.sh") + &score("1")));
    let _colleague = project.colleague();
    project.run("sweep --force --jobs 1").exits(1).prints("X001 seed 1 on cpu: not met");
}

#[test]
fn a_family_never_drops_a_proof_that_was_named() {
    let project = project(&[]);
    project.append("registry.toml", "family = 'sets'\n");
    project.add_proof("X002", &score("0"));
    project.run("sweep --family sets").exits(0);
    project.run("gate X001 --family sets").exits(0);
    project.run("gate X001 X002 --family sets").exits(2).notes("X002 is not in the family `sets`");
}

#[test]
fn a_gpu_that_the_command_did_not_confirm_is_marked_wherever_it_counts() {
    let project = project(&[]);
    project.run("sweep").exits(0).omits("unverified");
    for command in ["sweep", "gate", "status", "show X001"] {
        project.run(&format!("{command} --accelerator gpu")).exits(0).prints("unverified");
    }
}
