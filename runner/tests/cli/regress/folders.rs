//! The verdicts, with a folder as the baseline.

use std::fs;

use serde_json::json;

use super::{changes, compared, copy_results, nth, offered, scoring, sweep};
use crate::project::{Project, score};

#[test]
fn a_fall_that_stays_above_the_bound_is_worse() {
    let project = compared(&score("0.727"), &score("0.606"));
    project.run("gate --seeds 1..=5").exits(0);
    (project.run("regress --baseline old --summary out/pr.md").exits(1))
        .prints("X001   score        5      0.727     0.606  -0.121")
        .prints("Verdict: worse. 1 worse");
    let summary = project.read("out/pr.md");
    assert!(summary.starts_with("## Verdict: worse. 1 worse\n"), "{summary}");
    assert!(summary.contains("| X001 | score | 5 | 0.727 | 0.606 | -0.121 |"), "{summary}");

    project.replace("registry.toml", "at_least = 0.5", "at_most = 0.9");
    assert_eq!(changes(&project, "--baseline old", 0)[0]["verdict"], "better");
    assert_eq!(changes(&project, "--baseline old --seeds 2,3,9", 0)[0]["pairs"], 2);
    project.run("regress --baseline old --seeds 1").exits(0).prints("1 inconclusive");
}

/// Against `scipy.stats.ttest_1samp([0.01, -0.02, 0.03, 0, -0.01], 0).confidence_interval()`.
#[test]
fn noise_is_inconclusive_and_says_what_it_could_have_seen() {
    let project = compared(&nth("0.6 0.7 0.8 0.9 0.6"), &nth("0.61 0.68 0.83 0.9 0.59"));
    let change = &changes(&project, "--baseline old", 0)[0];
    assert_eq!((&change["verdict"], &change["pairs"]), (&json!("inconclusive"), &json!(5)));
    let found =
        [&change["change"], &change["interval"][0], &change["interval"][1], &change["detectable"]];
    for (found, expected) in
        found.into_iter().zip([0.002, -0.021_883_884, 0.025_883_884, 0.023_883_884])
    {
        assert!((found.as_f64().unwrap() - expected).abs() < 1e-8, "{change}");
    }
    copy_results(&project);
    let same = &changes(&project, "--baseline copy", 0)[0];
    assert_eq!((&same["verdict"], &same["interval"]), (&json!("identical"), &json!([0.0, 0.0])));
    project.run("regress --baseline copy").exits(0).prints("5 of them with the very same records");
    for own in [".", "results"] {
        project.run(&format!("regress --baseline {own}")).exits(2).notes("today's own records");
    }
}

#[test]
fn a_check_with_two_sides_compares_margins() {
    let project = compared(&score("0.51"), &score("0.6"));
    for (check, exit, margin) in [
        ("within = [0.35, 0.65]", 1, -0.09),
        ("within = [0.5, 0.7]", 0, 0.09),
        ("equals = 0.51", 1, -0.09),
        ("above = 0.35 }, { measurement = \"score\", below = 0.65", 1, -0.09),
    ] {
        project.replace("registry.toml", "at_least = 0.5", check);
        let found = changes(&project, "--baseline old", exit);
        assert!(
            found[1].is_null() && (found[0]["change"].as_f64().unwrap() - margin).abs() < 1e-9,
            "{found}"
        );
        project.replace("registry.toml", check, "at_least = 0.5");
    }
}

#[test]
fn a_seed_that_stops_being_finite_is_worse() {
    for (output, row) in
        [(r#""score": NaN"#, "score"), (r#""score": 0.9, "loss": Infinity"#, "loss")]
    {
        let odd = format!("[ $PROOF_SEED = 3 ] && echo '{{{output}}}' > \"$PROOF_OUTPUT\"; true\n");
        let project = compared(&score("0.9"), &(score("0.9") + &odd));
        (project.run("regress --baseline old").exits(1))
            .prints(&format!("X001: {row} is no longer finite at seed 3"));
        copy_results(&project);
        assert_eq!(changes(&project, "--baseline copy", 0)[0]["verdict"], "identical");
    }
    let project = compared(&score("NaN"), &score("0.9"));
    assert_eq!(changes(&project, "--baseline old", 0)[0]["verdict"], "better");
}

#[test]
fn a_known_miss_hides_no_fall() {
    let both = |other| format!("echo '{{\"score\": 0.1, \"other\": {other}}}' > \"$PROOF_OUTPUT\"");
    let project = compared(&both("1.0"), &both("0.0"));
    project.replace("registry.toml", "}]", "}, { measurement = \"other\", at_least = 0.9 }]");
    project.append("registry.toml", "known_miss = \"The score is low\"\n");
    project.run("gate --seeds 1..=5").exits(0);
    project.run("regress --baseline old").exits(1).prints("1 worse, 1 identical");
}

#[test]
fn a_seed_that_misses_and_crashes_is_worse_in_what_it_left_unmeasured() {
    let whole = "echo '{\"score\": 0.9, \"other\": 1}' > \"$PROOF_OUTPUT\"\n";
    let crash = format!("if [ $PROOF_SEED = 3 ]; then {}\nexit 1; fi\n", score("0.1"));
    let project = compared(whole, &(crash + whole));
    project.replace("registry.toml", "}]", "}, { measurement = \"other\", at_least = 0.9 }]");
    project.run("regress --baseline old").exits(1).prints("other is no longer finite at seed 3");
}

#[test]
fn a_cell_with_no_partner_leaves_no_verdict() {
    let crashes = format!(
        "[ -e $XDG_CACHE_HOME/proof-runner/mended ] || [ $PROOF_SEED != 4 ] || exit 1\n{}",
        scoring(700)
    );
    let project = compared(&scoring(700), &crashes);
    let lacking = project.run("regress --baseline old").exits(3).prints("X001 seed 4 on cpu");
    project.write("../cache/proof-runner/mended", "");
    project.run(offered(&lacking)).exits(0);
    project.run("regress --baseline old").exits(0).prints("1 identical");

    project.add_proof("X002", &score("1"));
    project.run("regress --baseline old").exits(3).prints("Not compared: X002");
    project.run("regress X002 --baseline old").exits(3).prints("Nothing could be compared");
    project.write("old/X001/torn.json", "{");
    project.run("regress --baseline old").exits(3).prints("torn.json");
    project
        .run("regress --baseline nowhere")
        .exits(2)
        .notes("neither a folder of records nor a revision");
}

#[test]
fn a_folder_stands_for_its_newest_fingerprint() {
    let project = Project::with_script("");
    sweep(&project, &scoring(900));
    project.write("X001.sh", scoring(700));
    project.run("sweep --seeds 1..=3").exits(0);
    fs::rename(project.path("results"), project.path("old")).unwrap();
    sweep(&project, &(scoring(700) + "true\n"));
    let change = &changes(&project, "--baseline old", 0)[0];
    assert_eq!((&change["verdict"], &change["pairs"]), (&json!("identical"), &json!(3)));
}
