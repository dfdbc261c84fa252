//! What a check on a column comes to, and how sure it is.

use serde_json::json;

use super::*;

#[test]
fn a_pass_whose_interval_straddles_the_bound_says_what_would_settle_it() {
    let project = reporting(&scored(&[("plain", 156, 200)]), "", &[OVERALL]);
    let doubt = "0.718 to 0.832, straddles the bound on 200 examples; about 801 would settle it";
    project.run("run X001").exits(0).prints("met, unsettled").prints(doubt);
    let check = &project.records("X001")[0]["checks"][1];
    assert_eq!((&check["value"], &check["examples"]), (&json!(0.78), &json!(200)));
    assert_near(&check["interval"], [0.717612, 0.831835]);
    for reader in ["status", "show X001", "gate"] {
        project.run(reader).exits(0).prints("about 801 would settle it");
    }

    let settled = reporting(&scored(&[("plain", 663, 850)]), "", &[OVERALL]);
    settled.run("run X001").exits(0).omits("settle");
}

#[test]
fn a_slice_that_nobody_listed_is_pointed_out_until_a_check_is_on_it() {
    let rows = scored(&[("plain", 100, 100), ("names", 90, 90), ("negation", 0, 10)]);
    let project = reporting(&rows, "", &[OVERALL]);
    let doubt = "correct [template=negation] is 0 on 10 examples, which is not >= 0.75";
    for reader in ["run X001", "status", "show X001", "gate"] {
        project.run(reader).exits(0).prints(doubt);
    }
    set_checks(&project, &[OVERALL, BY_TEMPLATE]);
    project.run("gate").exits(1).prints("[template=negation] is 0 on 10").omits("no check is on");
    assert_eq!(project.records("X001").len(), 1);

    // Two of three may be bad luck.
    let unlucky = reporting(&scored(&[("plain", 95, 100), ("rare", 2, 3)]), "", &[OVERALL]);
    unlucky.run("run X001").exits(0).omits("no check is on");
}

#[test]
fn by_gives_an_entry_for_each_slice_and_where_chooses_one() {
    let chosen = r#"{ measurement = "correct", at_least = 0.95, where = { template = "plain" } }"#;
    let project =
        reporting(&scored(&[("plain", 20, 20), ("negation", 6, 10)]), "", &[BY_TEMPLATE, chosen]);
    let brief =
        |it: &Value| json!([it["slice"]["template"], it["examples"], it["value"], it["met"]]);
    assert_eq!(
        json!(Vec::from_iter(results(&project, 1).iter().map(brief))),
        json!([["negation", 10, 0.6, false], ["plain", 20, 1.0, true], ["plain", 20, 1.0, true]])
    );
    let gated = &project.run("gate --json").exits(1).json()["groups"][0]["checks"];
    assert_eq!(
        (&gated[0]["slice"], &gated[0]["min"]),
        (&json!({"template": "negation"}), &json!(0.6))
    );
    assert_eq!((&gated[1]["examples"], gated.as_array().unwrap().len()), (&json!(20), 3));
}

#[test]
fn under_confidence_the_one_sided_limit_must_clear_the_bound() {
    let check = |bound| format!(r#"{{ measurement = "correct", {bound}, confidence = 0.95 }}"#);
    let project = reporting(&scored(&[("plain", 156, 200)]), "", &[&check("at_least = 0.75")]);
    project.run("run X001").exits(1).prints("not >= 0.75 with 95% confidence; about 564 like them");
    // The limits are 0.7283 and 0.8243, and those of the two-sided interval lie further out.
    for (bound, exit) in [
        ("at_least = 0.728", 0),
        ("at_least = 0.729", 1),
        ("below = 0.825", 0),
        ("below = 0.824", 1),
        ("within = [0.728, 0.825]", 0),
        ("within = [0.728, 0.824]", 1),
    ] {
        set_checks(&project, &[&check(bound)]);
        project.run("gate").exits(exit);
    }
}

#[test]
fn copies_of_an_example_count_once_under_cluster() {
    let rows = (0..400).map(|id| json!({"id": id, "correct": id / 20 < 18, "passage": id / 20}));
    let sure = r#"{ measurement = "correct", at_least = 0.85, confidence = 0.95 }"#;
    let project = reporting(&lines(rows), "", &[sure]);
    project.run("run X001").exits(0);
    project.append("registry.toml", "cluster = \"passage\"\n");
    project.run("gate").exits(1);
    let check = &project.run("show X001 --json").json()["results"][1];
    assert_eq!((&check["examples"], &check["clusters"]), (&json!(400), &json!(20)));
    project.run("status").prints("the checks changed");
}

#[test]
fn null_is_nan_only_where_a_check_looks() {
    let rows = "{\"id\": 1, \"kind\": \"a\", \"f1\": 0.9}\n{\"id\": 2, \"kind\": \"b\", \"f1\": NaN}\n{\"id\": 3, \"kind\": \"b\"}\n";
    let project =
        reporting(rows, "", &[r#"{ measurement = "f1", above = 0, where = { kind = "a" } }"#]);
    project.run("run X001").exits(0);
    assert!(project.read(&table_file(&project)).contains("\"f1\": null"));
    set_checks(&project, &[r#"{ measurement = "f1", above = 0, known_miss = "not yet" }"#]);
    project.run("gate").exits(1).prints("f1 is null in some of its 3 examples");
    project.run("run X001 --steps 1").exits(1);
}

#[test]
fn a_mean_over_seeds_is_taken_in_each_slice() {
    let mean = r#"{ measurement = "correct", at_least = 0.7, by = "template", over = "mean" }"#;
    let project = reporting(&scored(&[("a", 6, 10), ("b", 10, 10)]), "", &[mean]);
    project.write("rows-2.jsonl", scored(&[("a", 9, 10), ("b", 6, 10)]));
    project.append("registry.toml", "[matrix.core]\ncount = 2\n");
    project.run("sweep --matrix core").exits(0).prints("the mean of correct [template=a] is 0.75");
    project.replace("registry.toml", "0.7", "0.76");
    project.run("gate --matrix core").exits(1);
}

#[test]
fn an_ablation_must_break_a_slice_with_finite_numbers() {
    for (ablated, exit) in [
        (scored(&[("a", 100, 100), ("b", 0, 5)]), 0),
        (scored(&[("a", 100, 100), ("b", 5, 5)]), 1),
        (lines([json!({"id": 1, "template": "a", "correct": null})]), 1),
    ] {
        let project = reporting(&scored(&[("a", 10, 10)]), "", &[BY_TEMPLATE]);
        project.write("ablated.jsonl", ablated);
        project.replace(
            "X001.sh",
            "cat rows-$PROOF_SEED.jsonl",
            "case $PROOF_PARAMS in *off*) cat ablated.jsonl;; *) cat rows-1.jsonl;; esac",
        );
        project.append("registry.toml", "must_miss = [\"off\"]\n[variant.off]\noff = 1\n");
        project.run("sweep --variants base,off").exits(exit);
    }
}
