//! Each hint that `winrate` gives is followed, and must give the right board.

use std::fs::File;

use serde_json::{Value, json};

use crate::project::{Project, Ran};

const TWO_COLUMNS: &str = "arch,weights,x,y\nsmall,web,2,2\nlarge,curated,4,4\nhuge,curated,5,5\n\
    large,mixed,3,3\ntiny,web,1,1\n";
const WIDE: &str = "--shape wide --model arch --items x,y";

fn with_file(content: &str) -> Project {
    let project = Project::empty();
    project.write("f", content);
    project
}

/// The raw rates once the options after `lead` are added to the command, or replace its own.
#[track_caller]
fn follow(content: &str, options: &str, lead: &str) -> Value {
    let project = with_file(content);
    let refused = project.run(&format!("winrate f {options}")).exits(2).notes(lead);
    let cure = refused.stderr.split_once(lead).unwrap().1.split(';').next().unwrap();
    let kept = if lead.contains("read it with") { "" } else { options };
    let found = project.run(&format!("winrate f --json {kept} {cure}")).exits(0).json();
    let board = found["raw"].as_object().unwrap();
    board.iter().map(|(model, standing)| (model.clone(), standing["win_rate"].clone())).collect()
}

#[test]
fn a_column_that_tells_two_rows_apart_joins_the_right_name() {
    let five = json!({"huge/curated": 1.0, "large/curated": 0.75, "large/mixed": 0.5, "small/web": 0.25, "tiny/web": 0.0});
    let two = json!({"A": 0.75, "B": 0.25});
    let long = "model,tuning,item,score,answer\nA,x,1,3,p\nA,x,2,3,q\nA,y,1,1,r\nA,y,2,1,s\nB,z,1,2,t\nB,z,2,2,u\n";
    let crossed = "model,kind,item,score\nA,x,1,4\nA,y,1,2\nB,x,1,3\nB,y,1,2\nA,x,2,4\nA,y,2,2\nB,x,2,3\nB,y,2,2\n";
    let by_topic = "model,cluster,item,score\nA,x,1,1\nA,y,1,1\nB,x,1,0\nB,y,1,1\n";
    let three_columns = "arch,data,dtype,x,y\nn,web,f16,3,3\nn,web,int8,2,2\nn,books,f16,1,1\n";
    for (content, options, lead, expected) in [
        (TWO_COLUMNS, WIDE, "different models, give ", &five),
        (&TWO_COLUMNS.replace("weights", "corpus"), WIDE, "different models, give ", &five),
        (TWO_COLUMNS, "", "read it with: ", &five),
        (
            three_columns,
            WIDE,
            "different models, give ",
            &json!({"n/f16/web": 1.0, "n/int8/web": 0.5, "n/f16/books": 0.0}),
        ),
        (
            long,
            "--shape scores",
            "different models, give ",
            &json!({"A/x": 1.0, "A/y": 0.0, "B/z": 0.5}),
        ),
        (crossed, "--shape scores", "different items, give ", &two),
        (
            crossed,
            "--shape scores",
            "different models, give ",
            &json!({"A/x": 1.0, "B/x": 2. / 3., "A/y": 1. / 6., "B/y": 1. / 6.}),
        ),
        (
            "arch,seed,x,y\nA,1,3,3\nA,2,1,1\nB,1,2,2\nB,2,1,1\n",
            WIDE,
            "different items, give ",
            &two,
        ),
        (
            "item,subject,A,B\n1,law,1,0\n1,art,1,1\n",
            "--shape wide --models A,B",
            "different items, give ",
            &two,
        ),
        (by_topic, "--shape scores", "different items, give ", &two),
    ] {
        assert_eq!(follow(content, options, lead), *expected, "{content}");
    }
}

#[test]
fn a_guessed_layout_counts_only_results_and_counts_them_the_right_way() {
    let (sure, two) = (json!({"A": 1.0, "B": 0.0}), json!({"A": 0.75, "B": 0.25}));
    for (content, options, expected) in [
        (
            "model,top1,top1_err,param_count,img_size\nA,90,10,5,224\nB,80,20,\"1,012.60\",384\n",
            "",
            &sure,
        ),
        ("model,Global Average,law,law_stderr,latency_ms\nA,1,7,1,5\nB,2,5,2,9\n", "", &sure),
        ("model,wiki_ppl,c4_loss\nA,5,1\nB,9,2\n", "", &sure),
        ("model,x,y\nA,1,1\nB,2,2\n", "--shape wide --lower-is-better", &sure),
        ("model,task,wer,seconds\nA,x,1,9\nB,x,2,1\n", "", &sure),
        ("model,task,f1,n_tokens\nA,x,2,1\nB,x,1,9\n", "", &sure),
        ("model,run,task,acc\nA,r1,x,1\nA,r1,y,1\nB,r2,x,0\nB,r2,y,1\n", "", &two),
        ("model,task,doc_id,acc\nA,x,0,1\nA,y,0,1\nB,x,0,0\nB,y,0,1\n", "", &two),
        ("task,n_examples,A,B\nx,100,1,0\ny,200,1,1\n", "", &two),
        ("left,right,winner\nA,B,left\nA,B,?\n", "--skip ?", &sure),
    ] {
        assert_eq!(follow(content, options, "read it with: "), *expected, "{content}");
    }
    let benchmarks: Vec<_> = (0..200).map(|at| format!("benchmark_{at}")).collect();
    let broad =
        format!("model,{}\nA{}\nB{}\n", benchmarks.join(","), ",2".repeat(200), ",1".repeat(200));
    assert_eq!(follow(&broad, "", "read it with: "), sure);
}

#[test]
fn a_verdict_that_is_not_known_gets_the_option_that_fits_it() {
    let battles = |verdicts: &str| {
        let rows: String = verdicts.split('|').map(|verdict| format!("X,Y,{verdict}\n")).collect();
        format!("model_a,model_b,winner\n{rows}")
    };
    for (verdicts, lead, rate) in [
        ("B|A|A|tie", "side, add ", 0.625),
        ("X|X|Y|tie", "name, add ", 0.625),
        ("left|Draw|tie|both_bad", "a tie, add ", 0.625),
        ("left|judge error", "no verdict, add ", 1.0),
        ("left|", "no verdict, add ", 1.0),
    ] {
        assert_eq!(follow(&battles(verdicts), "", lead)["X"], rate, "{verdicts}");
    }
}

#[test]
fn no_option_is_offered_that_would_give_a_wrong_board() {
    for (content, options, wrong) in [
        (TWO_COLUMNS, WIDE, "--item"),
        (TWO_COLUMNS, "--shape wide --model arch,weights --items x,y --cluster weights", "--item"),
        (
            "model,item,score,latency,date\nA,1,1,0.5,May\nA,1,0,0.7,June\n",
            "--shape scores",
            "give",
        ),
        ("model,id,score\nA,1,1\nA,2,0\nB,3,1\nB,4,1\n", "", "read it with"),
        ("model,task,alpha,beta\nA,x,1,2\nB,x,2,1\n", "", "read it with"),
        ("model,item,score\nA,1,4 ms\n", "--shape scores", "--skip"),
        ("model_a,model_b,winner\nA,B,0.7\n", "", "--between 0,1"),
        ("model_a,model_b,winner\nX,Y,A\n", "", "--tie"),
    ] {
        with_file(content).run(&format!("winrate f {options}")).exits(2).omits(wrong);
    }
    let project = with_file(TWO_COLUMNS);
    let mut piped = project.command(&format!("winrate - {WIDE}"));
    (Ran::of(piped.stdin(File::open(project.path("f")).unwrap())).exits(2))
        .notes("to --model if it describes the model");
}

#[test]
fn the_target_that_is_offered_ranks_every_model() {
    let project = with_file(
        "model_a,model_b,winner,stratum\nA,B,left,\"law, civil\"\nC,B,left,\"law, civil\"\nA,B,left,art\n",
    );
    let printed = project.run("winrate f").exits(0).prints("C is unranked").stdout;
    let target = printed.split_once("share, give ").unwrap().1.lines().next().unwrap();
    let found = project.run(&format!("winrate f --json {target}")).exits(0).json();
    assert_eq!(found["target"], json!({"art": 0.0, "law, civil": 1.0}));
    assert_eq!(found["standardized"]["C"]["rank"], 1);
    project.append("f", "D,B,left,art\n");
    project.run("winrate f").exits(0).omits("--target");
}
