//! `compare --stratum` and `cliff` on the examples in a proof's records.

use serde_json::{Value, json};

use crate::project::Project;

/// `rows` is an awk program that prints examples, and sees `wide`, `seed` and `steps`.
fn project(entry: &str, rows: &str) -> Project {
    let project = Project::new();
    project.write("rows.awk", format!("BEGIN {{ {rows} }}"));
    project.write(
        "X001.sh",
        "case $PROOF_PARAMS in *wide*) wide=1 ;; *) wide=0 ;; esac\n\
         awk -v wide=$wide -v seed=$PROOF_SEED -v steps=$PROOF_STEPS -f rows.awk >> \"$PROOF_EXAMPLES\" || exit 1\n\
         echo '{}' > \"$PROOF_OUTPUT\"\n",
    );
    project.append(
        "registry.toml",
        &format!(
            "[variant.wide]\nwide = true\n[proof.X001]\ntitle = \"Rows\"\ncommand = [\"sh\", \"X001.sh\"]\n\
             sources = [\"X001.sh\", \"rows.awk\"]\nseed = 1\n{entry}\n"
        ),
    );
    project
}

const CHECK: &str = "checks = [{ measurement = \"correct\", at_least = 0 }]";

/// Forty examples, of which the last ten are rare, in passages of five.
fn rows(correct: &str) -> String {
    format!(
        r#"for (i = 0; i < 40; i++) {{ rare = i >= 30; printf "{{\"id\": %d, \"kind\": \"%s\", \"passage\": %d, \"correct\": %s}}\n", i, rare ? "rare" : "common", i / 5, ({correct}) }}"#
    )
}

/// `wide` alone gets the first 15 right, and `base` alone the rare ones but for one.
const MIXED: &str = "wide ? i < 15 : i > 30";

fn compare(project: &Project, options: &str) -> Value {
    project.run(&format!("compare --stratum kind --json {options}")).exits(0).json()
}

#[test]
fn the_board_is_that_of_winrate_on_the_same_rows() {
    for (entry, cluster) in
        [(CHECK.into(), "item"), (format!("cluster = \"passage\"\n{CHECK}"), "passage")]
    {
        let project = project(&entry, &rows(MIXED));
        project.run("sweep --variants base,wide --seeds 1").exits(0);
        let table = (0..40).map(|i| {
            let (kind, [base, wide]) =
                (if i < 30 { "common" } else { "rare" }, [i > 30, i < 15].map(u8::from));
            format!("{i},{kind},{},{base},{wide}\n", i / 5)
        });
        project.write("f", format!("item,kind,passage,base,wide\n{}", table.collect::<String>()));
        let command = format!(
            "winrate f --shape wide --models base,wide --stratum kind --cluster {cluster} --json"
        );
        let (expected, found) = (project.run(&command).json(), compare(&project, ""));
        for board in ["raw", "standardized"] {
            for key in ["win_rate", "se", "df", "clusters"] {
                let [own, other] =
                    [&found, &expected].map(|it| it[board]["wide"][key].as_f64().unwrap());
                assert!((own - other).abs() < 1e-12, "{board} {key}: {own} is not {other}");
            }
        }
        assert_eq!(found["raw"]["wide"]["win_rate"], 0.575);
        assert_eq!(found["moved"]["wide"], json!([1, 2]), "the rare kind reverses the board");
    }
}

#[test]
fn seeds_that_repeat_count_once() {
    let project = project(CHECK, &rows(MIXED));
    project.run("sweep --variants base,wide --seeds 1..=3").exits(0);
    let (one, three) = (compare(&project, "--seeds 1"), compare(&project, ""));
    assert_eq!((&three["standardized"], &three["comparisons"]), (&one["standardized"], &json!(40)));
    (project.run("compare --stratum kind --svg c.svg").exits(0))
        .prints("the higher correct wins")
        .prints("not of new training runs")
        .prints("2 seeds that only repeated");
    assert!(project.read("c.svg").contains("over the examples of 1 proof"));
}

#[test]
fn one_lucky_seed_settles_nothing() {
    let project = project(CHECK, &rows("seed == 1 ? wide : i % seed == 0"));
    project.run("sweep --variants base,wide --seeds 1..=3").exits(0);
    let found = compare(&project, "");
    let wide = &found["standardized"]["wide"];
    // Every example has the rate 2/3, so all the noise is that of the seeds' 1, 0.5 and 0.5.
    assert!((wide["se"].as_f64().unwrap() - 1.0 / 6.0).abs() < 1e-12, "{wide}");
    assert_eq!(wide["rank_simultaneous"], json!([1, 2]));
    assert_eq!(found["per_stratum"]["rare"]["wide"]["df"].as_f64().unwrap().round(), 2.0);
}

#[test]
fn a_crash_loses_every_example_and_a_missing_cell_is_incomplete() {
    let project = project(CHECK, &format!("if (wide) exit 1; {}", rows("0")));
    project.run("compare --stratum kind --variants base,wide").exits(3).prints("sweep X001");
    project.run("sweep --variants base,wide --seeds 1").exits(3);
    let found = compare(&project, "");
    assert_eq!(
        (&found["raw"]["wide"]["win_rate"], &found["comparisons"]),
        (&json!(0.0), &json!(40))
    );
}

#[test]
fn the_score_and_its_direction_can_be_chosen() {
    let project = project(&CHECK.replace("at_least = 0", "at_most = 1"), &rows("wide"));
    project.add_proof("X002", &crate::project::score("0.9"));
    project.run("sweep --variants base,wide --seeds 1").exits(0);
    let found = compare(&project, "");
    assert_eq!(found["raw"]["wide"]["win_rate"], 0.0);
    assert_eq!(found["left_out"], json!({"X002": "has no examples"}));
    assert_eq!(compare(&project, "--measurement passage")["raw"]["wide"]["win_rate"], 0.5);
    for (options, message) in [
        ("--stratum knid", "did you mean `kind`?"),
        ("--stratum kind --measurement kind", "--measurement: the examples of X001 have"),
        ("X002 --stratum kind", "needs a table of examples"),
        ("--measurement correct", "--stratum"),
    ] {
        project.run(&format!("compare {options}")).exits(2).notes(message);
    }
}

#[test]
fn a_share_can_jump_where_its_mean_does_not() {
    // Ten values that lie 0.01 apart rise by 0.1 at each step, and the second seed is 0.02 higher.
    let project = project(
        CHECK,
        r#"for (i = 0; i < 10; i++) { p = 285 + 100 * steps + 10 * i + 20 * (seed - 1); printf "{\"id\": %d, \"p_true\": 0.%d, \"correct\": %d}\n", i, p, (p >= 500) }"#,
    );
    project.run("sweep --budgets 1,2,3 --seeds 1,2").exits(0);
    let command = "cliff X001 --measurement p_true --threshold 0.5";
    let found = project.run(&format!("{command} --threshold 0.6 --json")).exits(0).json();
    let close = |found: &Value, expected: [f64; 3]| {
        let gaps =
            found.as_array().unwrap().iter().zip(expected).map(|(a, b)| a.as_f64().unwrap() - b);
        assert_eq!(gaps.filter(|gap| gap.abs() < 1e-12).count(), 3, "{found}");
    };
    close(&found["scores"], [0.44, 0.54, 0.64]);
    close(&found["share_passing"], [0.0, 0.9, 1.0]);
    close(&found["cutoffs"][1]["share_passing"], [0.0, 0.0, 0.9]);
    close(
        &project.run(&format!("{command} --lower-is-better --json")).json()["share_passing"],
        [1.0, 0.1, 0.0],
    );
    (project.run(&format!("{command} --svg c.svg")).exits(0)).prints(
        "moves most from budget 1 to 2: from 0 to 0.9, while the mean goes from 0.44 to 0.54",
    );
    roxmltree::Document::parse(&project.read("c.svg")).unwrap();
    assert!(project.read("c.svg").contains("2: 0.9 of the examples pass"));

    project.run("cliff X001").exits(0).prints("already a share").omits("◆");
    project.run("cliff X001 --measurement p_true").exits(2).notes("give a cutoff with --threshold");
    project.run("cliff X001 --measurement p_tru --threshold 1").exits(2).notes("`p_true`?");
}
