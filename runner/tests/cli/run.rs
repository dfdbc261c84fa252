//! `run`, with command proofs.

use serde_json::json;

use crate::project::{Project, Ran, score};

#[test]
fn a_met_proof_prints_its_checks_and_leaves_a_record() {
    let project = Project::with_script(&score("0.75"));
    let ran =
        project.run("run x001").exits(0).prints("Seed 1 on cpu: 2 of 2 checks met").prints("+0.25");
    ran.prints(&project.files("results/X001")[0]);
    let record = &project.records("X001")[0];
    assert_eq!(record["outcome"], "met");
    assert_eq!(record["measurements"], json!({"score": 0.75}));
}

#[test]
fn a_miss_exits_1_and_an_error_wins_over_it() {
    let project = Project::with_script(&score("0.25"));
    project.run("run X001").exits(1).prints("1 of 2 checks met").prints("-0.25");
    project.add_proof("X002", "exit 4");
    project.add_proof("X003", &score("1"));
    project.run("run --all").exits(3).prints("1 of 3 proofs met, 1 not met, 1 error");
}

#[test]
fn each_bound_is_judged_at_its_edge() {
    let bounds = [
        ("at_least = 2", true, 0.0),
        ("at_most = 2", true, 0.0),
        ("above = 2", false, 0.0),
        ("below = 2", false, 0.0),
        ("above = 1.5", true, 0.5),
        ("below = 1.5", false, -0.5),
        ("within = [2, 3]", true, 0.0),
        ("within = [0, 2.5]", true, 0.5),
        ("within = [3, 4]", false, -1.0),
        ("equals = 2", true, 0.0),
        ("equals = 5", false, -3.0),
    ];
    let checks = bounds.map(|(bound, ..)| format!("{{ measurement = \"score\", {bound} }}"));
    let project = Project::with_script(&score("$SCORE"));
    project.replace(
        "registry.toml",
        "{ measurement = \"score\", at_least = 0.5 }",
        &checks.join(", "),
    );
    let judged = |value| {
        Ran::of(project.command("run X001 --json").env("SCORE", value)).exits(1).json()[0]["checks"]
            .clone()
    };
    let (two, nan) = (judged("2"), judged("NaN"));
    for (index, (bound, met, margin)) in bounds.into_iter().enumerate() {
        assert_eq!(
            (&two[index + 1]["met"], &two[index + 1]["margin"]),
            (&json!(met), &json!(margin)),
            "{bound}"
        );
        assert_eq!(nan[index + 1]["met"], false, "{bound}");
    }
}

#[test]
fn an_unchecked_measurement_that_is_not_finite_is_a_miss() {
    Project::with_script(&score("1, \\\"other\\\": Infinity"))
        .run("run X001")
        .exits(1)
        .prints("1 of 2 checks met");
}

#[test]
fn a_smoke_run_passes_on_any_finite_score_and_is_never_evidence() {
    let project = Project::with_script(&score("0.$PROOF_STEPS"));
    let ran = project.run("run X001 --steps 2").exits(0).prints("smoke run").prints("not evidence");
    let smoke = &project.files("results/X001/smoke")[0];
    ran.prints(smoke);
    project.write("results/X001/moved.json", project.read(smoke));
    assert_eq!(project.run("status --json").json()[0]["state"], "missing");
    Project::with_script(&score("NaN")).run("run X001 --steps 2").exits(1);
}

#[test]
fn a_step_cap_in_the_users_shell_does_not_shorten_a_full_run() {
    let project = Project::with_script(&score("${PROOF_STEPS:-600}"));
    let ran = Ran::of(project.command("run X001 --json").env("PROOF_STEPS", "2"));
    assert_eq!(ran.json()[0]["measurements"]["score"], 600.0);
}

#[test]
fn a_known_miss_is_recorded_as_a_miss_and_does_not_fail() {
    let project = Project::with_script(&score("$PROOF_SEED"));
    project.append("registry.toml", "known_miss = \"too small\"\n");
    project.run("run X001 --seed 0").exits(0).prints("known miss: too small");
    assert_eq!(project.records("X001")[0]["outcome"], "not_met");
    project.run("run X001").exits(0).prints("Unexpected pass");
}

#[test]
fn a_family_selects_its_proofs_and_a_repeated_id_runs_once() {
    let project = Project::with_script(&score("1"));
    project.add_proof("X002", &score("1"));
    project.append("registry.toml", "family = \"sets\"\n");
    let ids = |arguments| {
        Vec::from_iter(
            project
                .run(arguments)
                .json()
                .as_array()
                .unwrap()
                .iter()
                .map(|record| record["proof"].clone()),
        )
    };
    assert_eq!(ids("run --family sets --json"), ["X002"]);
    assert_eq!(ids("run X002 X001 x002 --json"), ["X002", "X001"]);
    assert_eq!(project.run("list --family sets --json").json()[0]["id"], "X002");
}

#[test]
fn bad_usage_exits_2_and_runs_nothing() {
    let project = Project::with_script("touch ran");
    let cases = [
        ("run", "required"),
        ("run X01", "did you mean `X001`?"),
        ("run X001 nothing", "the choices are X001"),
        ("run --family sets", "no family `sets`"),
        ("run X001 --all", "cannot be used with"),
        ("run X001 --steps 0", "at least 1"),
        ("run X001 --seed -1", "--seed"),
        ("run X001 --seed 18446744073709551616", "too large"),
        ("run X001 --threads 0", "--threads"),
        ("run X001 --timeout 90", "such as 90s"),
        ("run X001 --variant ../x", "no variant"),
        ("run X001 --backend cuda", "for compiled proofs"),
        ("run X001 --root nowhere", "cannot open --root"),
        ("__worker", "only the runner starts workers"),
    ];
    for (arguments, message) in cases {
        project.run(arguments).exits(2).notes(message);
    }
    assert!(!project.path("ran").exists() && !project.path("results").exists());
    Project::new().run("run --all").exits(2).notes("no proofs");
    Project::empty().run("list").exits(2).notes("`init`");
}

#[test]
fn the_project_is_found_from_below_or_by_root_and_results_can_move() {
    let project = Project::with_script(&score("1"));
    project.write("deep/er/file", "");
    Ran::of(project.command("run X001 --results here").current_dir(project.path("deep/er")))
        .exits(0);
    assert_eq!(project.files("deep/er/here/X001").len(), 1);
    Ran::of(project.command("run X001 --root").arg(&project.root).current_dir(project.temporary()))
        .exits(0);
    assert_eq!(project.records("X001").len(), 1);
}

#[test]
fn what_a_proof_prints_is_hidden_unless_asked_for_and_never_spoils_json() {
    let project = Project::with_script(&format!("echo said; echo whispered >&2; {}", score("1")));
    project.run("run X001").exits(0).omits("said").omits("whispered");
    let ran = project.run("run X001 --no-capture --json").exits(0).notes("said").notes("whispered");
    assert_eq!(ran.json()[0]["outcome"], "met");
}

#[test]
fn users_text_cannot_steer_the_terminal() {
    let project = Project::with_script("printf '\\033]0;title\\007\\033[31mred\\377' >&2; exit 1");
    project.replace("registry.toml", "Proof X001", "A\\u001b[2J\\u202eB");
    let (title, printed) = ("[2J", "| red");
    let cases = [
        ("list", 0, title),
        ("run X001", 3, printed),
        ("show X001", 0, title),
        ("status", 0, "exited with"),
    ];
    for (arguments, code, shown) in cases {
        project
            .run(arguments)
            .exits(code)
            .prints(shown)
            .omits("\x1b")
            .omits("\x07")
            .omits("\u{202e}");
    }
}

#[test]
fn a_closed_pipe_changes_neither_the_record_nor_the_exit_code() {
    let project = Project::with_script(&score("0"));
    for (arguments, code) in [("run X001", 1), ("status --json", 0)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        Ran::of(project.command(arguments).stdout(writer.try_clone().unwrap()).stderr(writer))
            .exits(code);
    }
    assert_eq!(project.records("X001").len(), 1);
}
