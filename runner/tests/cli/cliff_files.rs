//! `cliff` on the tables that training loggers write.

use serde_json::{Value, json};

use crate::project::Project;

fn with_log(content: &str) -> Project {
    let project = Project::empty();
    project.write("log", content);
    project
}

fn cliff(content: &str, options: &str) -> Value {
    with_log(content).run(&format!("cliff log --json {options}")).exits(0).json()
}

/// Rows for training and for validation take turns, and a resumed run left them out of order.
const LIGHTNING: &str = "epoch,lr-Adam,step,train_loss,val_acc\n\
    ,0.001,0,,\n1,,60,0.7,\n1,,60,,0.64\n0,,30,1.4,\n0,,30,,0.31\n2,,90,0.5,\n2,,90,,0.83\n";

#[test]
fn a_log_is_sorted_and_its_gaps_are_counted() {
    let options = "--scale step --measurement val_acc --threshold 0.6";
    let found = cliff(LIGHTNING, options);
    assert_eq!(found["scales"], json!([30.0, 60.0, 90.0]));
    assert_eq!(found["scores"], json!([0.31, 0.64, 0.83]));
    assert_eq!((&found["first_pass"], &found["skipped_rows"]), (&json!(60.0), &json!(4)));
    (with_log(LIGHTNING).run(&format!("cliff log {options}")).exits(0))
        .prints("first passes at step 60")
        .prints("4 rows skipped")
        .omits("Warning");
}

#[test]
fn a_json_log_may_leave_out_keys() {
    let rows = [
        r#"{"step": 5, "loss": 2.5, "grad_norm": NaN}"#,
        r#"{"step": 5, "eval_f1": 0.2}"#,
        r#"{"step": 9, "eval_f1": 0.7, "eval_per_class": [0.6, 0.8]}"#,
    ];
    let list = format!("[{}]", rows.join(",\n"));
    let trainer_state = format!("{{\n\"best_metric\": null,\n\"log_history\": {list}\n}}");
    let by_column = r#"{"step":{"0":5,"1":5,"2":9},"eval_f1":{"0":null,"1":0.2,"2":0.7}}"#;
    for log in [&rows.join("\n"), &rows.join("\r"), &list, &trainer_state, by_column] {
        let found = cliff(log, "--scale step --measurement eval_f1 --threshold 0.5");
        assert_eq!(
            (&found["scores"], &found["skipped_rows"]),
            (&json!([0.2, 0.7]), &json!(1)),
            "{log}"
        );
    }
}

#[test]
fn scores_may_lie_in_any_range() {
    for log in ["scale,score\n1,8.5\n2,61\n", "scale,score\n1,8.5%\n2,61%\n"] {
        let found = cliff(log, "--threshold 60");
        assert_eq!((&found["scores"], &found["first_pass"]), (&json!([8.5, 61.0]), &json!(2.0)));
        (with_log(log).run("cliff log --threshold 0.6").exits(0)).prints("Every score is above 1");
        with_log(log).run("cliff log --threshold 60 --length 2").exits(2).notes("outside [0, 1]");
    }
    let found = cliff("scale,score\n1,400\n2,30\n3,12\n", "--threshold 30 --lower-is-better");
    assert_eq!(found["thresholded_scores"], json!([0, 1, 1]));
    assert_eq!(found["bound"], json!({"at_most": 30.0}));
    assert_eq!(
        (&found["cutoff_range"]["low"], &found["cutoff_range"]["high"]),
        (&json!(30.0), &json!(400.0))
    );
}

#[test]
fn a_sentinel_score_is_still_a_good_scale() {
    let found = cliff("scale,score\n0,0.2\n1,0\n2,0.7\n", "--threshold 0.5 --skip 0");
    assert_eq!(found["scales"], json!([0.0, 2.0]));
}

#[test]
fn a_run_that_diverged_is_pointed_out() {
    let log =
        r#"[{"scale": 1, "score": 0.2}, {"scale": 2, "score": 0.7}, {"scale": 3, "score": NaN}]"#;
    (with_log(log).run("cliff log --threshold 0.5").exits(0))
        .prints("first in element 3")
        .prints("1 row skipped");
    let project = with_log(&log.replace("NaN", "Infinity"));
    project.run("cliff log --threshold 0.5").exits(2).notes("element 3").notes("--skip inf");
    project.run("cliff log --threshold 0.5 --skip inf").exits(0).prints("1 row skipped");
}

#[test]
fn replicates_get_what_a_ladder_of_the_same_scores_gets() {
    let project = Project::with_script(&crate::project::score("0.${PROOF_STEPS}0$PROOF_SEED"));
    project.run("sweep --budgets 2,4,6 --seeds 1,2,3").exits(0);
    let rows =
        [3, 1, 2].map(|seed| [6, 2, 4].map(|step| format!("{seed}.0,{step},0.{step}0{seed}\n")));
    project.write("log", format!("run,step,score\n{}", rows.concat().concat()));

    let ladder = project.run("cliff X001 --json --threshold 0.4025").json();
    let command = "cliff log --scale step --seed run --threshold 0.4025";
    let table = project.run(&format!("{command} --json")).exits(0).json();
    assert_eq!(table["resolution"], "within_seed_noise");
    for key in ["scores", "rungs", "seeds", "cutoffs"] {
        assert_eq!(table[key], ladder[key], "{key}");
    }
    (project.run(&format!("{command} --svg c.svg")).exits(0))
        .prints("0 (1 of 3 seeds)")
        .prints("supplied and unverified");
    assert_eq!(project.read("c.svg").matches("one seed: ").count(), 9);

    project.append("log", "late,8,0.9\n");
    project.run(command).exits(0).prints("only some of the 4 seeds");
    project.append("log", "1,4,0.5\n");
    project.run(command).exits(2).notes("the step 4 repeats for one seed, in line 7, line 12");
    project.replace("log", "1,4,0.5", "nan,4,0.5");
    project.run(command).exits(2).notes("line 12 has a score, but no seed");
    project.run("cliff X001 --seed run").exits(2).notes("go with a file");
}

#[test]
fn the_advice_on_a_refused_log_works() {
    for (log, options, lead, first_pass) in [
        (LIGHTNING, "", "as in: ", 60.0),
        (r#"{"loss": [3, 2, 1], "val_accuracy": [0.1, 0.2, 0.6]}"#, "", "as in: ", 2.0),
        (",loss,val_accuracy\n0,3,0.1\n1,2,0.2\n2,1,0.6\n", "", "as in: ", 2.0),
        (",width,accuracy\n0,16,0.1\n1,32,0.6\n", "", "as in: ", 32.0),
        ("Tokens;Val Loss\n10;3,5\n20;0,25\n", "", "as in: ", 20.0),
        (
            "{\"_step\": 1, \"lr\": 0.1}\n{\"_step\": 1, \"acc\": 0.1}\n{\"_step\": 4, \"acc\": 0.9}",
            "",
            "as in: ",
            4.0,
        ),
        (
            "scale,score,seed\n1,0.1,0\n1,0.2,1\n2,0.8,0\n2,0.9,1\n",
            "",
            "line 2, line 3; keep one of these rows, or if they are replicates, add ",
            2.0,
        ),
        ("scale,step,score\n0,1,0.1\n0,2,0.9\n", "", "different steps, give ", 2.0),
        (r#"{"scales": [1, 2], "scores": [0.1, 950]}"#, "", "any range, add ", 2.0),
        ("scale,loss\n1,diverged\n2,0.1\n3,0.8\n", "--measurement loss", "no value, add ", 3.0),
    ] {
        let (project, command) =
            (with_log(log), format!("cliff log --json --threshold 0.5 {options}"));
        let refused = project.run(&command).exits(2).notes(lead);
        let (_, cure) = refused.stderr.split_once(lead).unwrap();
        let found = project.run(&format!("{command} {cure}")).exits(0).json();
        assert_eq!(found["first_pass"], first_pass, "{cure}");
    }
}
