//! What a record keeps of `Stage::weights`.

use serde_json::{Value, json};

use crate::{misbehave, project};

fn first_curve(words: &str) -> Value {
    let project = project();
    misbehave(&project, words).exits(0);
    project.records("F002")[0]["curves"][0].clone()
}

#[test]
fn a_trace_is_in_order_of_step_and_loses_only_exact_repeats() {
    assert_eq!(
        first_curve("train:4=d,1=a,2=b,4=d,4=restored")["trace"],
        json!([[1, "a"], [2, "b"], [4, "d"], [4, "restored"]])
    );
    assert_eq!(first_curve("train:").get("trace"), None);
}

#[test]
fn a_trace_past_the_limit_keeps_doubling_steps_and_the_last() {
    let kept = |last: u64| {
        let digests = Vec::from_iter((1..=last).map(|step| format!("{step}=x")));
        let curve = first_curve(&format!("train:{}", digests.join(",")));
        let points = curve["trace"].as_array().unwrap();
        Vec::from_iter(points.iter().map(|point| point[0].as_u64().unwrap()))
    };
    assert_eq!(kept(100).len(), 100);
    assert_eq!(kept(101), [1, 2, 4, 8, 16, 32, 64, 101]);
}

#[test]
fn an_unusable_digest_is_an_error_that_names_its_place() {
    for digest in ["", "é", &"f".repeat(129)] {
        let project = project();
        misbehave(&project, &format!("train:1={},2={digest}", "f".repeat(128)))
            .exits(3)
            .prints("the stage `train` gave `weights` an unusable digest at step 2");
        assert_eq!(project.records("F002")[0]["curves"][0]["trace"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn a_crash_keeps_the_trace_so_far() {
    let project = project();
    misbehave(&project, "train:1=a panic").exits(3);
    assert_eq!(project.records("F002")[0]["curves"][0]["trace"], json!([[1, "a"]]));
}
