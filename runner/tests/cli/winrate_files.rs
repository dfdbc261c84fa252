//! `winrate` on the kinds of file that benchmarks publish.

use serde_json::{Value, json};

use crate::project::Project;

fn with_file(content: &str) -> Project {
    let project = Project::empty();
    project.write("f", content);
    project
}

fn board(content: &str, options: &str) -> Value {
    with_file(content).run(&format!("winrate f --json {options}")).exits(0).json()
}

/// The raw rate of the model `A`, the comparisons, and the rows that were skipped.
#[track_caller]
fn assert_counts(found: &Value, (rate, comparisons, skipped): (f64, u64, u64)) {
    let own = found["raw"]["A"]["win_rate"].as_f64().unwrap();
    assert!((own - rate).abs() < 1e-12, "{own} is not {rate}");
    assert_eq!(
        (&found["comparisons"], &found["skipped_rows"]),
        (&json!(comparisons), &json!(skipped))
    );
}

/// A wins, the orders disagree, one order ties, one fails, and A wins as the second model.
const TWO_ORDERS: &str = "model_1,model_2,g1_winner,g2_winner\n\
    A,B,model_1,model_1\nA,B,model_2,model_1\nA,B,tie,model_2\nA,B,model_2,error\nB,A,model_2,model_2\n";
const SOFT: &str = r#"[{"generator_1": "B", "generator_2": "A", "preference": 1.9},
    {"generator_1": "B", "generator_2": "A", "preference": NaN},
    {"generator_1": "B", "generator_2": "A", "preference": 2.0000000001},
    {"generator_1": "A", "generator_2": "B", "preference": 1.8}]"#;
const ONE_HOT: &str = "model_a,model_b,winner_model_a,winner_model_b,winner_tie\n\
    A,B,1,0,0\nB,A,0,1,0\nA,B,0,0,1\nA,B,0,1,0\n";
const LEADERBOARD: &str = "Rank,Model,Average,\"Maths (5-shot, CoT)\",Law,Code\n\
    1,A,60%,70%,50%,60%\n2,B,50%,40%,60%,\n3,C,45%,70%,20%,45%\n";

#[test]
fn judging_orders_that_disagree_are_a_tie() {
    let options = "--a model_1 --b model_2 --winner g1_winner,g2_winner";
    assert_counts(&board(TWO_ORDERS, &format!("{options} --skip error")), (0.75, 4, 1));
    with_file(TWO_ORDERS)
        .run(&format!("winrate f {options}"))
        .exits(2)
        .notes("line 5")
        .notes("--skip error");
    let one_column = "model_a,model_b,\"who, if any\"\nA,B,left\n";
    assert_counts(&board(one_column, "--winner 'who, if any'"), (1.0, 1, 0));
}

#[test]
fn a_preference_shares_the_point() {
    let options = "--a generator_1 --b generator_2 --preference preference";
    let found = board(SOFT, &format!("{options} --between 1,2"));
    assert_counts(&found, (0.7, 3, 1));
    // The standard error of the mean of 0.9, 1 and 0.2.
    assert!((found["raw"]["A"]["se"].as_f64().unwrap() - (0.19_f64 / 3.0).sqrt()).abs() < 1e-12);
    assert_counts(&board(SOFT, &format!("{options} --between 2,1")), (0.3, 3, 1));
    assert_counts(&board(SOFT, &format!("{options} --between 1,2 --skip 1.80")), (0.95, 2, 2));

    let draw = SOFT.replace("NaN", "0.0");
    assert_counts(&board(&draw, &format!("{options} --between 1,2 --tie 0")), (0.65, 4, 0));
    for (between, message) in
        [("1,2", "element 2: the preference \"0.0\" is not between"), ("1,1", "two different")]
    {
        with_file(&draw)
            .run(&format!("winrate f {options} --between {between}"))
            .exits(2)
            .notes(message);
    }
    assert_counts(
        &board("model_a,model_b,p\nA,B,-0.5\n", "--preference p --between -1,1"),
        (0.75, 1, 0),
    );
}

#[test]
fn one_hot_verdicts_need_exactly_one_flag() {
    let two = "--one-hot winner_model_a,winner_model_b";
    with_file(ONE_HOT).run(&format!("winrate f {two}")).exits(2).notes("line 4").notes("--tie ''");
    assert_counts(&board(ONE_HOT, &format!("{two} --tie ''")), (0.625, 4, 0));
    let both = with_file(&ONE_HOT.replace("1,0,0", "1,1,0"));
    both.run(&format!("winrate f {two}")).exits(2).notes("line 2: two of the columns");
}

#[test]
fn a_wide_table_gives_what_its_long_form_gives() {
    let long =
        "model,item,score\nA,m,70\nA,l,50\nA,c,60\nB,m,40\nB,l,60\nB,c,\nC,m,70\nC,l,20\nC,c,45\n";
    let expected = board(long, "--shape scores");
    assert_counts(&expected, (0.7, 7, 1));
    let json = r#"[{"model":"B","m":40,"l":60},{"model":"A","m":70,"l":50,"c":60},{"model":"C","m":70,"l":20,"c":45}]"#;
    for (table, options) in [
        (LEADERBOARD, "--items 'Maths (5-shot CoT),law,code'"),
        (json, "--items m,l,c"),
        (",m,l,c\nA,70,50,60\nB,40,60,-\nC,70,20,45\n", "--model '' --items m,l,c --skip=-"),
        ("task,A,B,C\nm,70,40,70\nl,50,60,20\nc,60,,45\n", "--item task --models A,B,C"),
    ] {
        let found = board(table, &format!("--shape wide {options}"));
        assert_counts(&found, (0.7, 7, 1));
        assert_eq!(found["raw"], expected["raw"], "{table}");
    }
    let project = with_file(LEADERBOARD);
    project.run("winrate f --shape wide --items law,code").exits(0).prints("1 cell skipped");
    project.run("winrate f --shape wide --items law,Law").exits(2).notes("twice");
    project.run("winrate f --items law").exits(2).notes("need --shape wide");
    project.append("f", ",Average,52%,60%,43%,52%\n");
    project.run("winrate f --shape wide --items law").exits(0).notes(r#"the row "Average" counts"#);
}

#[test]
fn a_sentinel_score_is_no_loss() {
    let scores = "model,item,score\nA,1,7\nA,2,-1.0\nA,3,failed\nB,1,4\nB,2,4\nB,3,4\n";
    assert_counts(&board(scores, "--shape scores --skip -1 --skip failed"), (1.0, 1, 4));
    assert_counts(&board(scores, "--shape scores --skip=-1,failed --lower-is-better"), (0.0, 1, 4));

    let (command, warning) = ("winrate f --shape scores --skip failed", "add --skip=-1");
    with_file(scores).run(command).exits(0).notes(warning);
    let with_minus_one_on_the_scale =
        [scores.replace("A,1,7", "A,1,-7"), scores.replace(['4', '7'], "1")];
    for scores in with_minus_one_on_the_scale {
        assert_eq!(with_file(&scores).run(command).exits(0).stderr, "");
    }
    assert_eq!(with_file(scores).run(&format!("{command},-1")).exits(0).stderr, "");

    let in_words = scores.replace("failed", "\"failed, twice\"");
    let cure = advice(&with_file(&in_words), "winrate f --shape scores", "no value, add ");
    assert_counts(&board(&in_words, &format!("--shape scores {cure} --skip=-1")), (1.0, 1, 4));
}

#[test]
fn a_whole_number_is_one_name_with_or_without_a_fraction() {
    assert_counts(
        &board("model,item,score\nA,7,1\nA,8,0\nB,7.0,0\nB,8,1\n", "--shape scores"),
        (0.5, 2, 0),
    );
    let found =
        board("model_a,model_b,winner,cluster,stratum\n100,A,left,3,1.0\nA,100.0,left,3.0,1\n", "");
    assert_eq!((&found["clusters"], &found["strata"]), (&json!(1), &json!(["1.0"])));
    assert_eq!(found["raw"]["100"]["n"], 2);
}

#[test]
fn nan_is_no_name() {
    let row =
        r#"{"model_a": "A", "model_b": "Nan", "winner": "left", "cluster": "c", "stratum": "NA"}"#;
    for (name, column) in [("\"A\"", "model_a"), ("\"c\"", "cluster"), ("\"NA\"", "stratum")] {
        let file = format!("{row}\n{}", row.replace(name, "NaN"));
        let message = format!("line 2: the column {column:?} has no value");
        with_file(&file).run("winrate f").exits(2).notes(&message).notes("--skip ''");
        assert_counts(&board(&file, "--skip ''"), (1.0, 1, 1));
    }
    let scores = "model,item,score\nA,1,1\nB,1,0\nnan,nan,nan\n";
    assert_counts(&board(scores, "--shape scores"), (1.0, 1, 1));
    with_file(&format!("{scores}A,NaN,1\n"))
        .run("winrate f --shape scores")
        .exits(2)
        .notes("line 5");
}

#[test]
fn several_files_are_one_table() {
    let project = with_file("model_a,model_b,winner,cluster\nA,B,left,1\nA,B,tie,2\n");
    project.write("g", r#"[{"Cluster": 2.0, "winner": "left", "model_b": "A", "model_a": "C"}]"#);
    let found = project.run("winrate f g --json").exits(0).json();
    assert_counts(&found, (0.5, 3, 0));
    assert_eq!(found["clusters"], 2);
    project.run("winrate f g ./f").exits(2).notes("./f is given twice");
    project.write("h", "model_a,model_b,winner\nA,B,left\n");
    (project.run("winrate f h").exits(2))
        .notes(r#"h, line 2: the column "cluster" is in f, but not in this file"#);
}

#[test]
fn a_file_for_each_model_may_be_named_by_its_path() {
    let project = Project::empty();
    project.write("runs/A/samples.csv", "doc_id,acc\n0,1\n1,1\n");
    project.write("runs/B-1.5/samples.csv", "doc_id,acc\n1,0\n0,1\n");
    let command = "winrate runs/A/samples.csv runs/B-1.5/samples.csv --json";
    let found = project
        .run(&format!("{command} {}", advice(&project, command, "read it with: ")))
        .exits(0)
        .json();
    assert_counts(&found, (0.75, 2, 0));
    assert_eq!(found["raw"]["B-1.5"]["win_rate"], 0.25);
}

/// What a refusal says after `lead`.
fn advice(project: &Project, command: &str, lead: &str) -> String {
    project.run(command).exits(2).notes(lead).stderr.split_once(lead).unwrap().1.to_owned()
}

#[test]
fn a_refusal_gives_the_options_that_read_the_file() {
    let single = "question_id,model,judge,score,turn\n1,A,j,9,1\n1,A,j,2,2\n1,B,j,5,1\n1,B,j,2,2\n";
    let decorated =
        "T,Model,Average ⬆️,Law,Code,#Params (B),Hub ❤️\nx,A,5,7,3,1,0\nx,B,4,5,3,70,9\n";
    for (content, options, expected) in [
        (TWO_ORDERS, "", (0.75, 4, 1)),
        (SOFT, "", (0.7, 3, 1)),
        (&SOFT.replace("NaN", "0"), "", (0.65, 4, 0)),
        (decorated, "", (0.75, 2, 0)),
        (ONE_HOT, "", (0.625, 4, 0)),
        (ONE_HOT, "--shape scores", (0.625, 4, 0)),
        (LEADERBOARD, "", (0.7, 7, 1)),
        (LEADERBOARD, "--shape scores", (0.7, 7, 1)),
        (LEADERBOARD, "--shape wide", (0.7, 7, 1)),
        (single, "", (0.75, 2, 0)),
        (
            r#"{"0":{"model":"A","task":"x","acc":1},"1":{"model":"B","task":"x","acc":0}}"#,
            "",
            (1.0, 1, 0),
        ),
        ("model,seed,law\nA,1,3\nA,2,1\nB,1,2\nB,2,1\n", "", (0.75, 2, 0)),
        ("task,A,B\nx,1,0\ny,1,1\n", "", (0.75, 2, 0)),
        (r#"{"law":{"A":3,"B":1},"code":{"A":2,"B":2}}"#, "", (0.75, 2, 0)),
    ] {
        let cure = advice(&with_file(content), &format!("winrate f {options}"), "read it with: ");
        assert_counts(&board(content, &cure), expected);
    }

    let soft = "winrate f --a generator_1 --b generator_2";
    let cure = advice(&with_file(SOFT), &format!("{soft} --winner preference"), "spellings with ");
    assert_counts(&with_file(SOFT).run(&format!("{soft} --json {cure}")).json(), (0.7, 3, 1));
    let cure = advice(
        &with_file(single),
        "winrate f --shape scores --item question_id",
        "different items, give ",
    );
    assert_eq!(cure.trim(), "--item question_id,turn");

    let unknown = with_file("model,seed,puzzle,points\nA,1,1,5\nA,1,2,6\n");
    unknown.run("winrate f").exits(2).notes("use --shape scores").omits("read it with");

    let named = "model_a,model_b,winner\nA,B,A\nB,A,A\nA,B,tie\nA,B,B\n";
    with_file(named).run("winrate f").exits(2).notes("add --winner-is-name");
    assert_counts(&board(named, "--winner-is-name"), (0.625, 4, 0));
}

#[test]
fn several_columns_may_name_a_model() {
    let table = "arch,weights,x,y\nnet,web,1,1\nnet,,2,2\nnet,mixed,3,3\n";
    let options = "--shape wide --model arch,weights --items x,y";
    let found = board(table, options);
    let rates = ["net/web", "net", "net/mixed"].map(|model| &found["raw"][model]["win_rate"]);
    assert_eq!(rates, [0.0, 0.5, 1.0]);
    let one_column = "\"arch,weights\",x,y\nA,2,2\nB,1,1\n";
    assert_counts(&board(one_column, options), (1.0, 2, 0));
    for (row, message) in [("net/web,,4,4", "would both be named"), (",,4,4", "has no value")] {
        let project = with_file(&format!("{table}{row}\n"));
        project.run(&format!("winrate f {options}")).exits(2).notes("line 5").notes(message);
    }
}

#[test]
fn json_lists_every_model_in_every_stratum() {
    let found = board("model_a,model_b,winner,stratum\nA,B,left,x\nC,D,left,y\n", "");
    assert_eq!(found["per_stratum"]["x"]["A"]["n"], 1);
    assert_eq!(
        (&found["per_stratum"]["y"]["A"]["n"], &found["per_stratum"]["y"]["A"]["win_rate"]),
        (&json!(0), &json!(null))
    );
}
