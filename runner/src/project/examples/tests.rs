use std::borrow::Cow;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::estimate::Estimate;
use super::*;
use crate::project::limits;

#[track_caller]
fn assert_near(found: [f64; 2], expected: [f64; 2]) {
    assert!((0..2).all(|end| (found[end] - expected[end]).abs() < 1e-9), "{found:?}");
}

fn read(text: &str) -> Reported {
    Reported::read(text, |text| Cow::Borrowed(text))
}

const SCORES: [f64; 12] = [0.2, 0.3, 0.25, 0.9, 0.8, 0.5, 0.55, 0.6, 0.4, 0.1, 0.95, 0.7];
const CLUSTERS: [usize; 12] = [0, 0, 0, 1, 1, 2, 2, 2, 2, 3, 4, 4];

/// The figures are from `scipy.stats.t.interval`, and from `proportion_confint` and the
/// cluster-robust `OLS` of statsmodels.
#[test]
fn intervals_agree_with_scipy_and_statsmodels() {
    let right = SCORES.map(|score| f64::from(u8::from(score > 0.45)));
    assert_near(Estimate::of(&SCORES, None).interval(), [0.3429409952, 0.6987256715]);
    assert_near(Estimate::of(&SCORES, Some(&CLUSTERS)).interval(), [0.1893754868, 0.8522911799]);
    assert_near(Estimate::of(&right, None).interval(), [0.3195113125, 0.8067396863]);
    assert_near(Estimate::of(&right, Some(&CLUSTERS)).interval(), [0.2278343610, 0.8691568903]);
}

#[test]
fn a_perfect_score_is_only_as_sure_as_its_clusters_are_many() {
    let clusters = Vec::from_iter((0..1000).map(|row| row / 100));
    let clustered = Estimate::of(&[1.0; 1000], Some(&clusters));
    assert_eq!(clustered.interval(), Estimate::of(&[1.0; 10], None).interval());
    assert_eq!(clustered.interval()[1], 1.0);
    let unbounded = [f64::NEG_INFINITY, f64::INFINITY];
    assert_eq!(Estimate::of(&[0.5, 0.7], Some(&[3, 3])).interval(), unbounded);
}

#[test]
fn the_count_that_would_settle_a_bound_does_settle_it() {
    for (pattern, bound) in [(&[1.0, 1.0, 1.0, 1.0, 0.0][..], 0.77), (&SCORES[..], 0.49)] {
        let repeated = |times: usize| Estimate::of(&pattern.repeat(times), None);
        let needed = repeated(5).examples_to_clear(bound, None).unwrap() as usize;
        let times = needed.div_ceil(pattern.len());
        assert!(repeated(times).interval()[0] > bound);
        assert!(repeated(times * 9 / 10).interval()[0] < bound);
    }
    assert_eq!(Estimate::of(&[1.0, 0.0], None).examples_to_clear(0.5, None), None);
}

#[test]
fn hashes_that_round_to_one_float_stay_apart() {
    let Reported { table, fault, .. } =
        read("{\"id\": 9007199254740992}\n{\"id\": 9007199254740993}");
    assert_eq!((fault, table.id(1).to_value()), (None, json!(9_007_199_254_740_993_u64)));
}

#[test]
fn rows_past_the_limit_are_refused() {
    let Reported { table, fault, .. } = read(&"{}\n".repeat(limits::EXAMPLES + 5));
    assert_eq!(table.len(), limits::EXAMPLES);
    assert_eq!(fault.unwrap(), "row 2000001 is past the limit of 2000000 examples");
}

#[test]
fn what_a_compiled_proof_writes_reads_back() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("examples.jsonl");
    let writer = Writer::to(path.clone());
    writer.write_row("a\nb".into(), [("p", f64::NAN.into())]).unwrap();
    writer.write(&json!({"id": "c", "p": 0.1 + 0.2})).unwrap();
    let Reported { table, fault, .. } = read(&std::fs::read_to_string(path).unwrap());
    assert_eq!(
        (fault, json!([table.row(0), table.row(1)])),
        (None, json!([{"id": "a\nb", "p": null}, {"id": "c", "p": 0.1 + 0.2}]))
    );
}

#[test]
fn what_is_masked_is_not_kept_however_it_was_spelled() {
    let text = r#"{"id": "a", "text": "s\u0065cret", "secret": ["a secret"]}"#;
    let kept = Reported::read(text, |text| match text.contains("secret") {
        true => text.replace("secret", "*").into(),
        false => text.into(),
    });
    assert_eq!(kept.text, "{\"id\":\"a\",\"text\":\"*\",\"*\":[\"a *\"]}\n");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_mean_of_equal_values_is_that_value(value in -1e6..1e6, count in 1..200_usize) {
        prop_assert_eq!(Estimate::of(&vec![value; count], None).mean.0, value);
    }

    #[test]
    fn a_kept_table_gives_the_answers_that_were_sealed(
        rows in prop::collection::vec((-1e3..1e3_f64, 0..4_u8, "\\PC{0,3}", "(NaN|\\{|null|1)?"), 1..30)
    ) {
        let line = |(id, (score, kind, text, junk)): (usize, &(f64, u8, String, String))| {
            let row = json!({"id": id, "score": score, "kind": kind, "text": text}).to_string();
            format!("{{\"junk\": {junk}, {}\n", &row[1..])
        };
        let reported = read(&String::from_iter(rows.iter().enumerate().map(line)));
        let query = Query { by: Some("kind".into()), cluster: Some("text".into()), ..Query::default() };
        let sealed = serde_json::to_string(&Breakdown::of(&reported.table, "score", &query)).unwrap();
        let again = Breakdown::of(&Table::read(&reported.text), "score", &query);
        prop_assert_eq!(serde_json::from_str::<Breakdown>(&sealed).unwrap(), again);
    }
}
