//! `cliff` on supplied curves and on a proof's own records.

use serde_json::json;

use crate::project::{Project, score};

const CURVE: &str =
    r#"{"scales": [1, 2, 3, 4, 5], "scores": [0.42, 0.46, 0.49, 0.52, 0.56], "threshold": 0.5}"#;

fn with_file(content: &str) -> Project {
    let project = Project::empty();
    project.write("curve", content);
    project
}

#[test]
fn a_supplied_curve_is_shown_beside_its_flags() {
    let project = with_file(CURVE);
    (project.run("cliff curve --svg curve.svg").exits(0))
        .prints("pass ┤")
        .prints("Any cutoff in (0.49, 0.52] gives the same flags")
        .prints("(0.56, 1]     never")
        .prints("supplied and unverified")
        .prints("no test for emergence");
    roxmltree::Document::parse(&project.read("curve.svg")).unwrap();

    let found =
        project.run("cliff curve --json --threshold 0.55 --threshold 0.45 --length 2").json();
    assert_eq!(found["thresholded_scores"], json!([0, 0, 0, 0, 1]));
    assert_eq!((&found["crossing_count"], &found["threshold"]), (&json!(1), &json!(0.55)));
    assert_eq!(found["cutoffs"][1]["thresholded_scores"], json!([0, 1, 1, 1, 1]));
    assert_eq!(found["whole_answer"]["rates"][0], 0.42 * 0.42);
}

#[test]
fn tables_give_what_the_document_gives() {
    let expected = with_file(r#"{"scales": [10, 20], "scores": [0.1, 0.75], "threshold": 0.7}"#)
        .run("cliff curve --json");
    for table in [
        "scale,score,threshold\n10,0.1,0.7\n20,0.75,\n",
        "Results, May\n\nScale;Score;Threshold\n10;0,1;0,7\n20;0,75;0,7\n",
        "{\"scale\": 10, \"score\": 0.1, \"threshold\": 0.7}\n{\"scale\": 20, \"score\": 0.75, \"threshold\": 0.7}\n",
    ] {
        assert_eq!(with_file(table).run("cliff curve --json").exits(0).json(), expected.json());
    }
}

#[test]
fn flags_alone_get_no_curve() {
    let project = with_file("scale,score\n1,0\n2,0\n3,1\n");
    project
        .run("cliff curve --threshold 0.5 --svg c.svg")
        .exits(0)
        .prints("continuous information is lost")
        .omits("·")
        .omits("slope");
    assert!(!project.read("c.svg").contains(r#"<polyline class="line tone0""#));
}

#[test]
fn bad_curves_are_refused_at_their_place() {
    for (content, options, message) in [
        (
            "scale,score\n1,0.1\n\n1,0.2\n",
            "--threshold 0.5",
            "the scale 1 repeats, in line 2, line 4",
        ),
        ("scale,score\n1,0.1\n2,0.2\n", "", "give one with --threshold"),
        (&CURVE.replace("0.46", "NaN"), "", "curve, point 2: the score NaN is not finite"),
        (
            "{\"scale\": 1, \"score\": NaN}\n{\"scale\": 2, \"score\": 1}\n",
            "--threshold 0.5",
            "without the 1 row with no value: a curve needs at least two points",
        ),
        (&CURVE.replace("0.46,", ""), "", "5 scales but 4 scores"),
        (&CURVE.replace("scores", "values"), "", "missing field `scores`"),
        (CURVE, "--threshold -0.1", "the threshold -0.1 is outside [0, 1]"),
        (&CURVE.replace("3, 4", "4, 3"), "", "point 4: the scale falls"),
        (&CURVE.replace("0.46", "46"), "", "point 2: the score 46 is outside [0, 1]"),
        (CURVE, "--variants wide", "go with a proof"),
    ] {
        with_file(content).run(&format!("cliff curve {options}")).exits(2).notes(message);
    }
    Project::empty().run("cliff absent.csv").exits(2).notes("neither a file nor a proof");
}

/// At budget b and seed s the score is 0.b0s, and the check is `score >= 0.5`.
fn with_ladder(budgets: &str) -> Project {
    let project = Project::with_script(&score("0.${PROOF_STEPS}0$PROOF_SEED"));
    project.run(&format!("sweep --budgets {budgets} --seeds 1,2,3")).exits(0);
    project
}

#[test]
fn a_ladder_shows_its_seeds_and_whether_they_resolve_the_crossing() {
    let project = with_ladder("2,4,6,8");
    let found = project.run("cliff x001 --json").exits(0).json();
    assert_eq!(found["scales"], json!([2.0, 4.0, 6.0, 8.0]));
    assert_eq!(found["rungs"][1]["scores"], json!([0.401, 0.402, 0.403]));
    assert_eq!(found["seeds_passing"], json!([0, 0, 3, 3]));
    assert_eq!(
        (&found["resolution"], &found["provenance"]),
        (&json!("resolved"), &json!("recorded by the runner"))
    );
    (project.run("cliff X001 --threshold 0.4025 --svg c.svg").exits(0))
        .prints("0 (1 of 3 seeds)")
        .prints("within seed noise: the seeds only place it between 2 and 6");
    assert_eq!(project.read("c.svg").matches("one seed: ").count(), 12);

    project.replace("registry.toml", "at_least = 0.5", "below = 0.3");
    assert_eq!(project.run("cliff X001 --json").json()["thresholded_scores"], json!([1, 0, 0, 0]));
}

#[test]
fn points_from_other_code_are_not_joined() {
    let project = with_ladder("2,4");
    project.append("X001.sh", "true\n");
    project
        .run("cliff X001")
        .exits(2)
        .notes("are stale")
        .notes("sweep X001 --budgets 2,4 --seeds 1..=3");
    project.run("sweep --budgets 6,8 --seeds 1").exits(0);
    project.run("cliff X001").exits(0).prints("budget 2, 4 are stale");
    assert_eq!(project.run("cliff X001 --json").json()["scales"], json!([6.0, 8.0]));
}

#[test]
fn points_from_other_environments_are_refused_with_a_cure_that_works() {
    let project = with_ladder("2,4");
    project.run("sweep --budgets 6 --seeds 1,2,3 --threads 3").exits(0);
    let refused = project.run("cliff X001").exits(2).notes("differ in threads");
    let (_, cure) = refused.stderr.split_once("proof-runner ").unwrap();
    project.run(cure).exits(0);
    project.run("cliff X001").exits(0);
}

#[test]
fn crashed_seeds_and_damaged_records_are_not_hidden() {
    let script = format!("[ $PROOF_STEPS$PROOF_SEED = 83 ] && exit 1\n{}", score("0.$PROOF_STEPS"));
    let project = Project::with_script(&script);
    project.run("sweep --budgets 2,8 --seeds 1,2,3").exits(3);
    project
        .run("cliff X001")
        .exits(0)
        .prints("1 (2 of 3 seeds)")
        .prints("1 seed crashed")
        .prints("within seed noise");
    project.run("cliff X001 --svg c.svg").exits(0);
    assert!(project.read("c.svg").contains("1 seed crashed"));
    project.write("results/X001/torn.json", "{");
    project.run("cliff X001").exits(3).notes("torn.json");
}

#[test]
fn a_parameter_of_variants_can_be_the_scale() {
    let project = Project::with_script(&score("0.$(echo \"$PROOF_PARAMS\" | tr -cd 0-9)"));
    project.append(
        "registry.toml",
        "[variant.s]\nwidth = 3\n[variant.l]\nwidth = 7\n[variant.odd]\nwidth = 9\ntied = true\n",
    );
    project.run("cliff X001 --scale widht").exits(2).notes("did you mean `width`?");
    project.run("cliff X001 --scale width").exits(2).notes("sweep X001 --variants l,odd,s");
    project.run("sweep --variants s,l,odd --seeds 1").exits(1);
    project.run("cliff X001 --scale width").exits(2).notes("also differ in tied");
    let found = project.run("cliff X001 --scale width --variants s,l --json").exits(0).json();
    assert_eq!((&found["scales"], &found["scores"]), (&json!([3.0, 7.0]), &json!([0.3, 0.7])));
    assert_eq!(found["resolution"], "too_few_seeds");
}
