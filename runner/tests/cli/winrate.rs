//! `winrate` on files. The statistics and the dialects have unit tests of their own.

use std::fs::File;

use serde_json::json;

use crate::project::{Project, Ran};

/// A wins 5 of 10 prompts in x and 9 of 10 in y.
fn duel() -> String {
    let rows = (0..20).map(|prompt| {
        let (stratum, wins) = if prompt < 10 { ("x", prompt < 5) } else { ("y", prompt < 19) };
        format!("{prompt},{stratum},A,B,{}\n", if wins { "model_a" } else { "model_b" })
    });
    format!("prompt,stratum,model_a,model_b,winner\n{}", rows.collect::<String>())
}

fn with_file(content: impl AsRef<[u8]>) -> Project {
    let project = Project::empty();
    project.write("f.csv", content);
    project
}

#[test]
fn a_board_needs_no_project() {
    let project = with_file(duel());
    (project.run("winrate f.csv").exits(0))
        .prints("1     A      0.700     [0.469, 0.861]  [1, 2]")
        .prints("2.333 [0.883, 6.169]")
        .prints("0.500 x  0.900 y  0.400")
        .prints("The stratum cancels")
        .omits("Warning");
    let found = project.run("winrate f.csv --json --target x=3,y=1").exits(0).json();
    assert_eq!(found["target"], json!({"x": 0.75, "y": 0.25}));
    assert_eq!(found["per_stratum"]["y"]["A"]["win_rate"], 0.9);
    assert!((found["standardized"]["A"]["win_rate"].as_f64().unwrap() - 0.6).abs() < 1e-12);
    assert_eq!(
        found["cancellation"],
        json!({"model_side_difference_max_abs": 0, "levels": 2, "cancels": true})
    );
}

#[test]
fn a_spreadsheet_on_standard_input_gives_the_same_result() {
    let project = with_file(duel());
    let export =
        format!("\u{feff}Arena, May\n\n{}", duel().replace(',', "; ").replace("model_", "Model_"))
            .replace('\n', "\r\n");
    project.write("export", export.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let piped = Ran::of(
        project.command("winrate - --json").stdin(File::open(project.path("export")).unwrap()),
    );
    assert_eq!(piped.exits(0).stdout, project.run("winrate f.csv --json").stdout);
}

#[test]
fn an_unknown_verdict_stops_at_its_line_until_it_is_declared() {
    let project = with_file(duel() + "20,y,A,B,draw\n21,y,A,A,tie\n22,y,A,B,\n");
    let refused = project
        .run("winrate f.csv")
        .exits(2)
        .notes(r#"f.csv, line 22: the winner "draw" is none of"#);
    assert_eq!(refused.stdout, "");
    project.run("winrate f.csv --tie draw,tie").exits(2).notes("line 24");
    project
        .run("winrate f.csv --tie draw,tie --skip ''")
        .exits(0)
        .prints("21 comparisons")
        .prints("2 rows skipped");
    project.run("winrate f.csv --skip draw,tie,").exits(0).prints("3 rows skipped");
    project.run("winrate f.csv --tie draw --skip DRAW").exits(2).notes("two meanings");
}

#[test]
fn bad_options_are_refused_with_the_choices() {
    let project = with_file(duel());
    for (options, message) in [
        (
            "--cluster judge",
            r#"no column "judge", only "prompt", "stratum", "model_a", "model_b", "winner""#,
        ),
        ("--target z=1", r#"the strata are ["x", "y"]"#),
        ("--target even", "must be uniform, observed"),
        ("--alpha 1", "strictly between 0 and 1"),
        ("--lower-is-better", "need --shape scores"),
        ("--svg f.csv", "would replace a file"),
    ] {
        project.run(&format!("winrate f.csv {options}")).exits(2).notes(message);
    }
    assert_eq!(project.read("f.csv"), duel());
    project.run("winrate absent.csv").exits(2).notes("cannot open absent.csv");
}

#[test]
fn scores_meet_within_an_item() {
    let project = with_file(
        "model,task,seed,loss\nA,t,1,0.1\nB,t,1,0.2\nA,t,2,0.3\nB,t,2,0.3\nA,u,1,0.5\nB,u,1,\n",
    );
    let run = |options: &str| {
        project.run(&format!("winrate f.csv --shape scores --score loss --json {options}"))
    };
    run("--item task")
        .exits(2)
        .notes(r#"line 4: "A" already has a score on item "t""#)
        .notes("--item");
    run("--item task --cluster seed").exits(2).notes("line 4").notes("another cluster");
    let found = run("--item task,seed --lower-is-better").exits(0).json();
    assert_eq!(found["raw"]["A"]["win_rate"], 0.75, "the empty score is no loss");
    assert_eq!((&found["comparisons"], &found["skipped_rows"]), (&json!(2), &json!(2)));
    assert_eq!(run("--item task,seed").json()["raw"]["A"]["win_rate"], 0.25);
}

#[test]
fn gaps_and_lopsided_schedules_are_pointed_out() {
    let project = with_file(duel() + "20,x,C,B,left\n21,x,C,b,left\n");
    (project.run("winrate f.csv").exits(0))
        .prints("C is unranked: no comparisons in y")
        .prints("give --target x=1")
        .prints("met some opponents much more than others")
        .notes(r#""B" and "b" count as different models"#);
    project.run("winrate f.csv --target x=1").exits(0).omits("unranked").omits("--target");
}

#[test]
fn standardising_can_reverse_a_board() {
    let rows = [("x", "left", 30), ("x", "right", 10), ("y", "right", 4)];
    let rows =
        rows.map(|(stratum, winner, count)| format!("A,B,{winner},{stratum}\n").repeat(count));
    let project = with_file(format!("model_a,model_b,winner,stratum\n{}", rows.concat()));
    project.run("winrate f.csv").prints("Standardising moved B from 2 to 1, A from 1 to 2.");
    project.run("winrate f.csv --target observed").prints("Standardising moved no rank.");
}

#[test]
fn names_stay_text_in_the_plot_and_the_terminal() {
    let project = with_file(duel().replace(",A,", ",<b>&\u{1b}[2J,"));
    project.run("winrate f.csv --svg plots/f.svg").exits(0).omits("\u{1b}");
    let svg = project.read("plots/f.svg");
    let svg = roxmltree::Document::parse(&svg).unwrap();
    let titles: Vec<_> = svg
        .descendants()
        .filter(|node| node.has_tag_name("title"))
        .filter_map(|node| node.text())
        .collect();
    assert!(titles.contains(&"<b>&\u{fffd}[2J, standardised: 0.700 [0.469, 0.861]"), "{titles:?}");
    assert_eq!(titles.iter().filter(|title| title.contains(", raw: ")).count(), 2);
}
