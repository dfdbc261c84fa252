//! `compare` on the records of variants.

use serde_json::{Value, json};

use crate::project::{Project, score};

/// Scores 0.6 as `base` and 0.9 as `wide`.
const WIDE_IS_HIGHER: &str = "case $PROOF_PARAMS in *wide*) value=0.9 ;; *) value=0.6 ;; esac\n";

/// Each proof is (ID, the rest of its entry, a script that may change `value`).
fn project(proofs: &[(&str, &str, &str)]) -> Project {
    let project = Project::new();
    project.append("registry.toml", "[variant.wide]\nwide = true\n");
    for (id, entry, script) in proofs {
        project.add_proof(id, &format!("{WIDE_IS_HIGHER}{script}\n{}", score("$value")));
        project.append("registry.toml", entry);
    }
    project
}

const MANY: &str = "primary = \"score\"\nfamily = \"many\"\n";

fn rate(found: &Value, board: &str) -> f64 {
    found[board]["wide"]["win_rate"].as_f64().unwrap()
}

#[test]
fn a_large_family_does_not_outvote_a_small_one() {
    let project = project(&[
        ("A1", MANY, ""),
        ("A2", MANY, ""),
        ("A3", MANY, ""),
        ("B1", "primary = \"score\"\nbetter = \"lower\"\nfamily = \"few\"\n", ""),
        ("L1", "primary = \"score\"\nlimitation = true\n", ""),
        ("N1", "", ""),
    ]);
    project.run("sweep --variants base,wide --seeds 1,2").exits(0);
    let found = project.run("compare --variants base,wide --json").exits(0).json();
    assert_eq!((rate(&found, "raw"), rate(&found, "standardized")), (0.75, 0.5));
    assert_eq!(found["clusters"], 8);
    assert_eq!(
        found["left_out"],
        json!({"L1": "documents a limitation", "N1": "has no primary measurement"})
    );

    (project.run("compare --cluster proof --svg c.svg").exits(0))
        .prints("new proofs like these")
        .prints("A single cluster shows no noise")
        .prints("Left out (documents a limitation): L1.");
    roxmltree::Document::parse(&project.read("c.svg")).unwrap();
    assert_eq!(project.run("compare --cluster proof --json").json()["clusters"], 4);
}

#[test]
fn a_crash_loses_and_a_nan_is_skipped() {
    let script = "case $value$PROOF_SEED in 0.91) exit 1 ;; 0.92) value=NaN ;; esac";
    let project = project(&[("A1", MANY, script)]);
    project.run("sweep --variants base,wide --seeds 1,2,3").exits(3);
    let found = project.run("compare --json").exits(0).json();
    assert_eq!((rate(&found, "raw"), &found["comparisons"]), (0.5, &json!(2)));
    assert_eq!(
        (&found["crashed"][0]["seed"], &found["unscored"][0]["seed"]),
        (&json!(1), &json!(2))
    );
}

#[test]
fn an_infinite_score_wins_nothing_and_its_proof_is_not_counted() {
    let project = project(&[("A1", MANY, ""), ("A2", MANY, "[ $value = 0.6 ] && value=Infinity")]);
    project.run("sweep --variants base,wide --seeds 1").exits(1);
    let found = project.run("compare --json").exits(0).json();
    assert_eq!((rate(&found, "raw"), &found["proofs"]), (1.0, &json!(["A1"])));
    assert_eq!(found["unscored"][0]["proof"], "A2");
}

#[test]
fn the_printed_command_runs_what_is_missing() {
    let project = project(&[("A1", MANY, ""), ("A2", MANY, "")]);
    project.run("sweep --seeds 1,2").exits(0);
    // A ladder is no evidence, and neither is a stale record.
    project.run("sweep A1 --variants wide --budgets 5 --seeds 1").exits(0);
    project.run("sweep A2 --variants wide --seeds 1,2").exits(0);
    project.replace("registry.toml", "wide = true", "wide = 2");

    let lacking = project.run("compare --variants base,wide").exits(3).prints("nothing to compare");
    let (_, command) = lacking.stdout.split_once("proof-runner ").unwrap();
    assert!(command.starts_with("sweep A1 A2 --variants wide --seeds 1,2"), "{command}");
    project.run(command).exits(0);
    project.run("compare --variants base,wide").exits(0).prints("4 comparisons");
    project
        .run("compare --variants base,wide --results 'else where'")
        .exits(3)
        .prints("--results 'else where'");
    project.run("compare --seeds 3 --backend flex").exits(3).prints("--seeds 3").omits("--backend");
    project
        .run("compare --seeds 1..=3")
        .exits(3)
        .prints("4 comparisons")
        .prints("--variants base,wide --seeds 3");
}

#[test]
fn a_comparison_needs_two_known_variants_and_readable_records() {
    let project = project(&[("A1", MANY, "")]);
    project.run("compare --variants base").exits(2).notes("needs two variants");
    project.run("compare --variants base,wid").exits(2).notes("did you mean `wide`?");
    project.run("sweep --variants base,wide --seeds 1").exits(0);
    project.write("results/A1/torn.json", "{");
    let found = project.run("compare --json").exits(3).notes("torn.json").json();
    assert_eq!(found["damaged"], json!(["A1"]));
    // The variant that is lacking may be in the file that cannot be read.
    project.write(&project.files("results/A1")[0], "{");
    project.run("compare").exits(3).notes("needs two variants");
}

#[test]
fn a_run_that_gives_up_on_a_nan_loses() {
    let gives_up = r#"[ $value = 0.9 ] && { echo '{"loss": NaN}' > "$PROOF_OUTPUT"; exit; }"#;
    let project = project(&[("A1", MANY, gives_up)]);
    project.run("sweep --variants base,wide --seeds 1,2").exits(1);
    let found = project.run("compare --variants base,wide --json").json();
    assert_eq!(rate(&found, "raw"), 0.0);
}

#[test]
fn an_effect_is_in_the_measurements_own_units_and_paired_by_seed() {
    // The seeds differ by far more than the variants, which only pairing can see past.
    let slight =
        "case $value in 0.9) value=$PROOF_SEED.01$PROOF_SEED ;; *) value=$PROOF_SEED ;; esac";
    let lower = "primary = \"score\"\nbetter = \"lower\"\n";
    let project = project(&[("A1", MANY, slight), ("B1", lower, "")]);
    project.run("sweep --variants base,wide --seeds 1..=3").exits(0);
    project.run("sweep --seeds 4").exits(0);
    let found = project.run("compare --variants wide,base --json").exits(3).json();
    assert_eq!(found["reference"], "base");
    for (index, change, verdict) in [(0, 0.012, "better"), (1, 0.3, "worse")] {
        let effect = &found["effects"][index];
        assert_eq!((&effect["variant"], &effect["pairs"]), (&json!("wide"), &json!(3)));
        assert!((effect["change"].as_f64().unwrap() - change).abs() < 1e-9, "{effect}");
        assert_eq!(effect["verdict"], verdict);
    }
    // Both intervals hold together, so each is SciPy's at 97.5%.
    project
        .run("compare --seeds 1..=3")
        .exits(0)
        .prints("Effects beside base")
        .prints("+0.00842 to +0.0156");
}
