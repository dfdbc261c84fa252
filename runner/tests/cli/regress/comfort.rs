//! `regress` passes only what it compared and could have seen.

use std::fs;

use serde_json::json;

use super::{changes, commit, compared, nth, offered, scoring, sweep};
use crate::project::{Project, score};

#[test]
fn a_fall_on_one_seed_has_no_verdict_until_its_cure_is_followed() {
    let project = Project::with_script(&score("0.99"));
    project.run("sweep").exits(0);
    commit(&project);
    project.write("X001.sh", score("0.55"));
    project.run("sweep").exits(0);
    let change = &changes(&project, "--baseline HEAD", 3)[0];
    assert_eq!([&change["verdict"], &change["unresolved"]], ["inconclusive", "one_pair"]);
    let doubted = project.run("regress --baseline HEAD").prints("incomplete. 1 unresolved");
    for level in ["0.99", "0.55"] {
        project.write("X001.sh", score(level));
        project.run(offered(&doubted)).exits(0);
    }
    // The commit holds one seed, and the other four lie in today's folder.
    assert_eq!(changes(&project, "--baseline HEAD", 1)[0]["pairs"], 5);
}

#[test]
fn seeds_that_collapse_do_not_pass_whatever_the_mean_says() {
    let before = nth("0.95 0.96 0.94 0.95 0.97");
    let project = compared(&before, &nth("0.95 0.55 0.94 0.56 0.97"));
    (project.run("regress --baseline old").exits(1))
        .prints("score fell far outside the baseline's spread at seeds 2,4");
    let change = &changes(&project, "--baseline old --seeds 1,2,3,5", 3)[0];
    assert_eq!(
        (&change["unresolved"], &change["collapsed"]),
        (&json!("one_collapse"), &json!([2]))
    );
}

#[test]
fn a_proof_whose_baseline_is_stale_does_not_pass_beside_one_that_is_compared() {
    let project = Project::with_script("");
    project.replace("registry.toml", "sources = [", "sources = [\"local\", ");
    project.add_proof("X002", &score("1"));
    project.write(".gitignore", "local\n");
    project.write("local", "mine");
    project.write("X001.sh", scoring(900));
    project.run("sweep --seeds 1..=5").exits(0);
    commit(&project);
    project.write("local", "another machine's");
    sweep(&project, &scoring(600));
    let lacking = project.run("regress --baseline HEAD").exits(3).prints("Not compared: X001");
    project.run("regress X002 --baseline HEAD").exits(0);

    project.write("X001.sh", scoring(900));
    project.run(&format!("{} --results ../old", offered(&lacking))).exits(0);
    project.write("X001.sh", scoring(600));
    project.run("regress X001 --baseline ../old").exits(1);
}

#[test]
fn only_what_is_new_may_go_uncompared() {
    let project = Project::with_script(&score("0.9"));
    project.add_proof("X002", &score("0.9"));
    project.run("sweep").exits(0);
    commit(&project);
    let registry = project.read("registry.toml");
    let regress = |flags: &str| {
        project.run(&format!("sweep {flags}")).exits(0);
        project.run(&format!("regress --baseline HEAD {flags}"))
    };
    project.append("X001.sh", "true\n");
    regress("--seeds 1,2").exits(3).prints("it has no records at seeds 2");
    project.append("registry.toml", "[variant.wide]\nwidth = 2\n");
    regress("--variants base,wide").exits(0).prints("the variant was not in the registry");
    project.write("registry.toml", registry.replace("proof.X002", "proof.Y002"));
    regress("").exits(3).prints("may have gone by a name that is now gone (X002)");
}

#[test]
fn a_new_measurement_passes_and_a_renamed_one_does_not() {
    let measuring = |json: &str| format!("echo '{{{json}}}' > \"$PROOF_OUTPUT\"\n");
    let project = Project::with_script(&measuring(r#""score": 0.9, "recall": 0.9"#));
    project.replace("registry.toml", "}]", "}, { measurement = \"recall\", at_least = 0.5 }]");
    project.run("sweep").exits(0);
    commit(&project);
    project.replace("registry.toml", "recall", "hits");
    for (json, exit) in
        [(r#""score": 0.9, "recall": 0.9, "hits": 0.6"#, 0), (r#""score": 0.9, "hits": 0.6"#, 3)]
    {
        project.write("X001.sh", measuring(json));
        project.run("sweep").exits(0);
        project.run("regress --baseline HEAD").exits(exit).prints("Not compared: X001 hits");
    }
}

#[test]
fn a_crash_in_the_baseline_folder_does_not_hide_its_results() {
    let project = Project::with_script("");
    sweep(&project, &scoring(900));
    sweep(&project, "oops(");
    fs::rename(project.path("results"), project.path("old")).unwrap();
    sweep(&project, &scoring(600));
    assert_eq!(changes(&project, "--baseline old", 1)[0]["pairs"], 5);
}

#[test]
fn what_is_worse_is_worse_beside_a_cell_with_no_partner() {
    let project =
        compared(&scoring(900), &format!("[ $PROOF_SEED != 4 ] || exit 1\n{}", scoring(600)));
    project.run("regress --baseline old").exits(1).prints("1 worse, 1 cell with no partner");
}

#[test]
fn a_large_change_with_no_check_is_named() {
    let measuring = |recall, time| {
        format!(r#"echo '{{"score": 1, "recall": {recall}, "time": {time}}}' > "$PROOF_OUTPUT""#)
    };
    let project = compared(&measuring(0.9, 10.0), &measuring(0.2, 10.1));
    (project.run("regress --baseline old").exits(0))
        .prints("X001: recall fell from 0.9 to 0.2, and has no check")
        .prints("1 identical, 1 large unchecked change");
    let found = project.run("regress --baseline old --json").json();
    assert_eq!(found["unchecked"][0]["measurement"], "recall");
}
