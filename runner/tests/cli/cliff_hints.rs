//! Each hint that `cliff` gives on a file is followed, and must give the right curve.

use serde_json::{Value, json};

use crate::project::Project;

fn refusal(log: &str, options: &str) -> (Project, String, String) {
    let project = Project::empty();
    project.write("log", log);
    let command = format!("cliff log --json --threshold 0.5 {options}");
    let message = project.run(&command).exits(2).stderr;
    (project, command, message)
}

/// Adds to the command the options that the refusal gives after `lead`.
#[track_caller]
fn follow(log: &str, options: &str, lead: &str) -> Value {
    let (project, command, message) = refusal(log, options);
    let (_, rest) = message.split_once(lead).unwrap_or_else(|| panic!("{log}: {message}"));
    let cure = rest.split(';').next().unwrap().split(" or ").next().unwrap();
    project.run(&format!("{command} {cure}")).exits(0).json()
}

#[test]
fn the_columns_that_are_offered_are_the_scale_and_the_score() {
    for (log, scales, first_pass) in [
        (
            "epoch,lr,step,train_loss,val_acc\n0,1,30,1.4,\n0,1,30,,0.3\n1,1,60,,0.6\n",
            [30., 60.],
            60.,
        ),
        (r#"{"loss": [3, 2], "val_accuracy": [0.1, 0.6]}"#, [0., 1.], 1.),
        (",loss,val_accuracy\n0,3,0.1\n1,2,0.6\n", [0., 1.], 1.),
        (",hidden,accuracy\n0,16,0.1\n1,32,0.6\n", [16., 32.], 32.),
        ("Tokens;Val Loss\n10;3,5\n20;0,25\n", [10., 20.], 20.),
        (
            "{\"_step\": 1, \"lr\": 0.1}\n{\"_step\": 1, \"acc\": 0.1}\n{\"_step\": 4, \"acc\": 0.9}",
            [1., 4.],
            4.,
        ),
        ("model,top1,param_count\na,0.4,5.40\nb,0.9,\"1,012.60\"\n", [5.4, 1012.6], 1012.6),
        ("step,wer,eval_runtime,learning_rate\n1,0.9,7,0.1\n2,0.2,8,0.6\n", [1., 2.], 2.),
        ("batch_size,epoch,acc,acc_stderr\n8,1,0.1,0.6\n8,2,0.7,0.6\n", [1., 2.], 2.),
        ("step,seed,gain\n1,0,0.1\n2,0,0.8\n1,1,0.2\n2,1,0.9\n", [1., 2.], 2.),
    ] {
        let found = follow(log, "", "as in: ");
        assert_eq!(
            (&found["scales"], &found["first_pass"]),
            (&json!(scales), &json!(first_pass)),
            "{log}"
        );
    }
}

#[test]
fn rows_that_conflict_are_told_apart_as_they_should_be() {
    let runs = "run,step,value\na,1,0.25\na,2,0.75\nb,1,0.75\nb,2,1\n";
    let resumed = "step,value\n10,0.1\n20,0.2\n30,0.9\n40,0.8\n30,0.3\n40,0.4\n50,0.6\n";
    for (log, options, lead, scores) in [
        (&*runs.replace("run", "seed"), "", "replicates, add ", json!([0.5, 0.875])),
        (runs, "", "replicates, add ", json!([0.5, 0.875])),
        (runs, "", "as in: ", json!([0.25, 0.75])),
        (
            "tag,step,value\nLoss,1,3\nval acc,1,0.1\nLoss,2,2\nval acc,2,0.6\n",
            "",
            "as in: ",
            json!([0.1, 0.6]),
        ),
        (
            "model,seed,step,value\na,0,1,0.1\na,0,2,0.6\nb,1,1,0.3\nb,1,2,0.9\n",
            "",
            "as in: ",
            json!([0.1, 0.6]),
        ),
        (
            "epoch,step,score\n0,1,0.1\n0,2,0.9\n",
            "--scale epoch",
            "steps, give ",
            json!([0.1, 0.9]),
        ),
        (resumed, "", "checkpoint, add ", json!([0.1, 0.2, 0.3, 0.4, 0.6])),
        (resumed, "", "runs, add ", json!([0.1, 0.2, 0.9, 0.8])),
        (r#"{"scales": [1, 2], "scores": [0.1, 950]}"#, "", "any range, add ", json!([0.1, 950.0])),
        (
            r#"{"scales": [1, 2, 3], "scores": [0, -1, 1]}"#,
            "--skip=-1",
            "as one, add ",
            json!([0.0, 1.0]),
        ),
        ("scale,score\n1,diverged\n2,0.1\n3,0.8\n", "", "no value, add ", json!([0.1, 0.8])),
        (
            "scale,score\n1,0.1\n2,0.8\n\"last, best\",0.8\n",
            "",
            "no value, add ",
            json!([0.1, 0.8]),
        ),
        ("scale,score\n1,#DIV/0!\n2,0.1\n3,0.8\n", "", "no value, add ", json!([0.1, 0.8])),
        ("scale,score\n1,-inf\n2,0.1\n3,0.8\n", "", "such rows, add ", json!([0.1, 0.8])),
    ] {
        assert_eq!(follow(log, options, lead)["scores"], scores, "{log}");
    }
}

#[test]
fn no_option_is_offered_that_would_give_a_wrong_curve() {
    for (log, wrong) in [
        ("scale,score\n1,0.1\n7B,0.8\n", "--skip"),
        ("scale,score\n1,0.1\n2,0.8 ± 0.1\n", "--skip"),
        ("scale,score\n1,no\n2,yes\n", "--skip"),
        ("tag,step,value\nloss,1,3\nacc,1,0.1\nloss,2,2\nacc,2,0.6\n", "--seed"),
        ("seed,step,value\n0,1,0.1\n0,1,0.2\n0,2,0.6\n", "--seed"),
        ("run,step,value\na,1,0.6\na,3,0.7\nb,2,0.1\nb,4,0.2\n", "--seed"),
        ("scale,step,score\n0,1,0.1\n0,1,0.9\n", "--scale"),
        ("alpha,beta,gamma\n1,0.2,0.3\n2,0.1,0.9\n", "as in"),
    ] {
        let (.., message) = refusal(log, "");
        assert!(!message.contains(wrong), "{message}");
    }
}
