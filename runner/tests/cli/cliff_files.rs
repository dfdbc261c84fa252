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
fn tensorboards_downloads_need_no_options() {
    let json = "[[1700000010.5, 10, 0.2], [1700000020.5, 20, NaN],\n [1700000030.5, 30, 0.8]]";
    let csv =
        "Wall time,Step,Value\n1700000010.5,10,0.2\n1700000020.5,20,nan\n1700000030.5,30,0.8\n";
    for log in [json, csv] {
        for options in ["", "--scale Step --measurement Value"] {
            let found = cliff(log, &format!("--threshold 0.7 {options}"));
            assert_eq!(
                (&found["scales"], &found["first_pass"]),
                (&json!([10.0, 30.0]), &json!(30.0))
            );
        }
        with_log(log).run("cliff log --threshold 0.7").prints("first passes at step 30");
    }
    let torn = with_log(&json.replace("20, NaN", "20"));
    torn.run("cliff log --threshold 0.7").exits(2).notes("element 2: it is not a list of a time");
    with_log("[[1, 2, 3], [2, 3, 4]]").run("cliff log --threshold 1").exits(2).notes("no columns");
}

#[test]
fn a_scale_may_have_thousands_separators() {
    let table = "model,top1,param_count\nt,71.2,5.40\nb,81.0,86.57\ng,89.3,\"1,012.60\"\n";
    let found = cliff(table, "--scale param_count --measurement top1 --threshold 88");
    assert_eq!(found["first_pass"], 1012.6);
}

/// A table of `step` and `value` from pairs such as `10:0.2`, and perhaps with rising times.
fn steps(points: &str, has_clock: bool) -> String {
    let rows = points
        .split(' ')
        .enumerate()
        .map(|(time, point)| format!("{},{}\n", 1_700_000_000 + time, point.replace(':', ",")));
    format!(
        "{},step,value\n{}",
        if has_clock { "Wall time" } else { "x" },
        rows.collect::<String>()
    )
}

#[test]
fn a_restarted_run_is_never_woven_into_one_curve() {
    let restarted = "10:0.2 30:0.55 50:0.8 70:0.85 11:0.18 29:0.3 52:0.41 68:0.45";
    let reorder = |key: fn(usize, &str) -> i64, has_clock| {
        let log = steps(restarted, has_clock);
        let mut rows: Vec<_> = log.lines().enumerate().collect();
        rows[1..].sort_by_key(|&(at, row)| key(at, row));
        rows.iter().map(|(_, row)| format!("{row}\n")).collect::<String>()
    };
    for log in [
        steps(restarted, true),
        steps(restarted, false),
        reorder(|at, _| -(at as i64), false),
        reorder(|_, row| row.split(',').nth(1).unwrap().parse().unwrap(), true),
    ] {
        (with_log(&log).run("cliff log --threshold 0.7").exits(2))
            .notes("the step starts again")
            .notes("at 11 after 70")
            .omits("--resumed");
        let [first, second] =
            [1, 2].map(|run| cliff(&log, &format!("--threshold 0.7 --run {run}")));
        assert_eq!((&first["first_pass"], &first["crossing_count"]), (&json!(50.0), &json!(1)));
        assert_eq!(second["scores"], json!([0.18, 0.3, 0.41, 0.45]));
        assert_eq!(cliff(&log, "--threshold 0.7 --any-order")["crossing_count"], 3);
        with_log(&log).run("cliff log --threshold 0.7 --run 3").exits(2).notes("only 2");
    }
    for (points, has_clock) in [
        ("10:0.5 30:0.9 11:0.1 29:0.2", false),
        ("10:0.2 20:0.5 30:0.8 40:0.9 15:0.1", false),
        ("10:0.2 20:0.5 10:0.21 20:0.51", false),
        ("1:0.5 4:0.9 2:0.1 5:0.2 3:0.3 6:0.4", false),
        ("100:0.8 200:0.9 10:0.1 20:0.2", true),
    ] {
        let project = with_log(&steps(points, has_clock));
        project.run("cliff log --threshold 0.7").exits(2).notes("starts again");
    }
    let side_by_side =
        with_log("run,step,value\na,10,0.6\nb,11,0.1\nb,29,0.2\na,30,0.9\nb,31,0.3\n");
    for options in ["", "--seed run"] {
        let refused = side_by_side.run(&format!("cliff log --threshold 0.7 {options}"));
        refused.exits(2).notes("would jump between them").notes("--where run=a");
    }
}

#[test]
fn rows_that_are_merely_out_of_order_are_one_curve() {
    for log in [
        steps("40:0.4 10:0.3 60:0.9 30:0.5 20:0.2 50:0.6", false),
        steps("10:0.1 30:0.3 20:0.2 60:0.9", false),
        steps("60:0.9 30:0.2 20:0.3 10:0.1", false),
        steps("40:0.5 50:0.4 60:0.9 10:0.2 20:0.1", false),
        steps("10:0.3 100:0.8 110:0.95 20:0.2 30:0.5 60:0.9", false),
        steps("7:0.5 13:0.6 60:0.9 1:0.1 12:0.3 20:0.4", false).replace("step", "params"),
    ] {
        let scale = log.split(',').nth(1).unwrap();
        assert_eq!(cliff(&log, &format!("--threshold 0.7 --scale {scale}"))["first_pass"], 60.0);
    }
}

#[test]
fn a_resumed_run_may_say_the_same_again() {
    let state = r#"{"global_step": 30, "log_history": [
        {"eval_loss": 1.9, "eval_runtime": 2.1, "step": 10},
        {"eval_loss": 1.2, "eval_runtime": 2.2, "step": 20},
        {"eval_loss": 1.2, "eval_runtime": 2.6, "step": 20},
        {"eval_loss": 0.8, "eval_runtime": 2.1, "step": 30}]}"#;
    let found =
        cliff(state, "--scale step --measurement eval_loss --threshold 1 --lower-is-better");
    assert_eq!((&found["scores"], &found["first_pass"]), (&json!([1.9, 1.2, 0.8]), &json!(30.0)));
    let replayed = steps("1:0.1 2:0.4 3:0.3 2:0.4 3:0.3 4:0.9", true);
    assert_eq!(cliff(&replayed, "--threshold 0.7")["scores"], json!([0.1, 0.4, 0.3, 0.9]));
}

#[test]
fn a_filter_that_matches_nothing_lists_the_values() {
    (with_log("tag,step,value\nacc,1,0\nloss,1,3\n").run("cliff log --threshold 1 --where tag=f1"))
        .exits(2)
        .notes(r#"no row matches --where; the rows have "acc", "loss""#);
}
