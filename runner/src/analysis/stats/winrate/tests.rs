use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use super::Outcome::{Loss, Tie, Win};
use super::*;

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-8, "{found} is not {expected}");
}

/// A against B, each battle a cluster of its own: (stratum, outcome, how often).
fn duel(rows: &[(&str, Outcome, usize)]) -> Battles {
    let mut battles = Battles::new();
    for &(stratum, outcome, count) in rows {
        for _ in 0..count {
            battles.add("A", "B", outcome, None, Some(stratum)).unwrap();
        }
    }
    battles
}

fn analysed(battles: Battles) -> Analysis {
    battles.analyse(&Options::default()).unwrap()
}

fn with_target(target: &str) -> Options {
    Options { target: target.parse().unwrap(), ..Options::default() }
}

#[test]
fn win_odds_come_from_the_standardised_rate() {
    let rows = [("x", Win, 5), ("x", Loss, 5), ("y", Win, 9), ("y", Loss, 1)];
    let a = analysed(duel(&rows)).standardized.unwrap()["A"].clone();
    assert_close(a.estimate.win_rate, 0.7);
    assert_close(a.net_benefit, 0.4);
    // A logistic fit would give 3, and the mean of the strata's odds 5.
    assert_close(a.win_odds, 7.0 / 3.0);
    assert_close(a.estimate.se.powi(2), 17.0 / 1800.0);
    assert_close(a.estimate.df, 18.0);
    assert_close(a.estimate.ci[0], 0.468_802_044_1);
    assert_close(a.estimate.ci[1], 0.860_512_106_5);
    assert_close(a.win_odds_ci[0], 0.882_537_364_6);
    assert_close(a.win_odds_ci[1], 6.169_080_951);
}

#[test]
fn each_target_weighs_the_strata_its_own_way() {
    let rate = |target| {
        let battles = duel(&[("x", Win, 6), ("y", Loss, 2), ("z", Tie, 2)]);
        let board = battles.analyse(&with_target(target)).map(|found| found.standardized);
        board.map(|board| board.unwrap()["A"].estimate.win_rate)
    };
    assert_close(rate("uniform").unwrap(), 0.5);
    assert_close(rate("observed").unwrap(), 0.7);
    assert_close(rate("x=1, y=3").unwrap(), 0.25);
    for (target, reason) in [
        ("w=1", r#"names "w", but the strata are ["x", "y", "z"]"#),
        ("x=1,x=2", "twice"),
        ("x=-1", "negative"),
        ("x=nan", "not finite"),
        ("x=0", "sum to 0"),
    ] {
        let error = rate(target).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn a_model_missing_from_a_stratum_is_unranked_and_still_an_opponent() {
    let mut battles = duel(&[("x", Win, 2), ("y", Win, 2)]);
    for _ in 0..2 {
        battles.add("C", "A", Win, None, Some("x")).unwrap();
    }
    let analysis = analysed(battles.clone());
    let board = analysis.standardized.unwrap();
    assert!(board["C"].estimate.win_rate.is_nan());
    assert_eq!(board["C"].unranked.as_deref(), Some("no comparisons in y"));
    assert_close(board["A"].estimate.win_rate, 0.75);
    assert_eq!((analysis.raw["A"].rank, board["A"].rank), (Some(2), Some(1)));
    assert!(analysis.moved.is_empty(), "A overtook nobody");

    let only_x = battles.clone().analyse(&with_target("x=1")).unwrap();
    assert_eq!(only_x.standardized.unwrap()["C"].rank, Some(1));

    let options = Options { min_count: 3, ..Options::default() };
    let strict = battles.analyse(&options).unwrap();
    assert_eq!(strict.raw["C"].rank, Some(1));
    let reason = strict.standardized.unwrap()["A"].unranked.clone();
    assert_eq!(reason.as_deref(), Some("fewer than 3 comparisons in y"));
}

#[test]
fn one_cluster_gives_a_rate_and_nothing_more() {
    let analysis = analysed(duel(&[("x", Win, 30), ("y", Win, 1)]));
    let a = json!(analysis.standardized.unwrap()["A"]);
    assert_eq!((&a["win_rate"], &a["win_odds"]), (&json!(1.0), &json!("inf")));
    assert_eq!((&a["se"], &a["df"]), (&Value::Null, &Value::Null));
    assert_eq!(a["ci"], json!([null, null]));
    assert_eq!(a["rank_simultaneous"], json!([1, 2]));
}

#[test]
fn five_straight_wins_leave_the_order_open_and_six_settle_it() {
    let after = |wins| analysed(duel(&[("x", Win, wins)])).raw["A"].clone();
    assert_eq!(after(5).rank_simultaneous, Some([1, 2]));
    assert_eq!(after(6).rank_simultaneous, Some([1, 1]));
    assert_eq!(after(5).estimate.se, 0.0);
    // Clopper–Pearson for 5 of 5.
    assert_close(after(5).estimate.ci[0], 0.478_176_249_9);
    assert_eq!(json!(after(5))["win_odds_ci"][1], "inf");
}

#[test]
fn a_lead_that_never_varies_gets_the_cautious_test() {
    // A and B both depend on where C lands, but A's lead over B is the same on every item.
    let mut scores = Scores::new();
    for (item, c) in [0.0, 9.0, 0.0, 9.0, 9.0, 0.0, 9.0].into_iter().enumerate() {
        for (model, score) in [("A", 2.0), ("B", 1.0), ("C", c)] {
            scores.add(model, &item.to_string(), score, None, None).unwrap();
        }
    }
    let raw = scores.analyse(&Options::default()).unwrap().raw;
    assert!(raw["A"].estimate.se > 0.05);
    assert_eq!(raw["A"].rank_marginal, Some([1, 3]));
}

#[test]
fn strata_that_differ_within_an_item_are_not_used() {
    let mut scores = Scores::new();
    scores.add("A", "q", 1.0, None, Some("open")).unwrap();
    scores.add("B", "q", 0.0, None, Some("closed")).unwrap();
    let analysis = scores.analyse(&Options::default()).unwrap();
    assert_eq!(analysis.cancellation.model_side_difference_max_abs, 1);
    assert!(!analysis.cancellation.cancels && analysis.standardized.is_none());
}

#[test]
fn a_sparse_analysis_serialises_as_the_full_one() {
    let mut battles = duel(&[("x", Win, 2), ("y", Loss, 2)]);
    battles.add("C", "A", Win, None, Some("x")).unwrap();
    let sparse = battles.clone().analyse_sparsely(&Options::default()).unwrap();
    let full = analysed(battles);
    assert!(!sparse.per_stratum["y"].contains_key("C"));
    assert!(full.per_stratum["y"]["C"].n == 0 && full.per_stratum["y"]["C"].win_rate.is_nan());
    assert_eq!(json!(sparse), json!(full));
}

#[test]
fn shares_of_a_point_give_their_mean_and_its_standard_error() {
    let mut battles = Battles::new();
    for share in [0.9, 0.2, 0.7, f64::NAN] {
        battles.add_share("A", "B", share, None, None).unwrap();
    }
    let analysis = analysed(battles);
    assert_close(analysis.raw["B"].estimate.win_rate, 0.4);
    assert_close(analysis.raw["A"].estimate.se, (0.13_f64 / 3.0).sqrt());
    assert_eq!((analysis.comparisons, analysis.skipped_rows), (3, 1));
}

#[test]
fn comparisons_are_counted_up_to_the_limit_and_no_further() {
    let mut tally = tally::Tally::default();
    tally.count(1_999_999_999).unwrap();
    assert!(matches!(tally.count(2), Err(Error::TooMany { what: "comparisons", .. })));
    assert_eq!(tally.count(1), Ok(()));
}

#[test]
fn equal_variants_are_seldom_told_apart_whether_examples_or_seeds_vary() {
    const TRIALS: usize = 200;
    const EXAMPLES: usize = 24;
    const SEEDS: u32 = 4;
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let seed_of_item: Vec<u32> = (0..SEEDS).flat_map(|seed| [seed; EXAMPLES]).collect();
    // The false alarms with and without the second clustering, given the reach of each kind of luck.
    let mut alarms = |by_example: f64, by_seed: f64| {
        let mut alarms = [0, 0];
        for _ in 0..TRIALS {
            let mut luck = |reach: f64| reach * rng.random_range(-1.0..1.0);
            let examples: Vec<f64> = (0..EXAMPLES).map(|_| luck(by_example)).collect();
            let mut scores = Scores::new();
            for seed in 0..SEEDS {
                let shared = luck(by_seed);
                for (example, own) in examples.iter().enumerate() {
                    let (item, cluster) = (format!("{seed} {example}"), example.to_string());
                    for (model, score) in [("A", 0.0), ("B", shared + own + luck(0.5))] {
                        scores.add(model, &item, score, Some(&cluster), None).unwrap();
                    }
                }
            }
            let options = Options::default();
            let both = [
                scores.clone().analyse_two_ways(&seed_of_item, &options),
                scores.analyse(&options),
            ];
            for (alarms, analysis) in alarms.iter_mut().zip(both) {
                *alarms +=
                    usize::from(analysis.unwrap().raw["A"].rank_simultaneous != Some([1, 2]));
            }
        }
        alarms
    };
    let ([steady, _], [lucky, by_example_alone]) = (alarms(1.0, 0.0), alarms(0.5, 0.5));
    assert!(steady <= TRIALS / 20 && lucky <= TRIALS * 8 / 100, "{steady}, {lucky}");
    assert!(by_example_alone > TRIALS / 5, "{by_example_alone}");
}

#[test]
fn intervals_cover_the_truth_on_clustered_data() {
    const TRIALS: usize = 1500;
    // (stratum, prompts, A's true rate). A prompt moves the rate of all its battles together.
    const STRATA: [(&str, usize, f64); 2] = [("x", 30, 0.4), ("y", 15, 0.65)];
    let mut rng = ChaCha8Rng::seed_from_u64(6);
    let prompts: Vec<String> = (0..45).map(|prompt| prompt.to_string()).collect();
    let mut covered = [0; 3];
    for _ in 0..TRIALS {
        let (mut clustered, mut naive) = (Battles::new(), Battles::new());
        let mut prompts = prompts.iter();
        for (stratum, count, rate) in STRATA {
            for prompt in prompts.by_ref().take(count) {
                let rate = rate + rng.random_range(-0.35..0.35);
                for _ in 0..8 {
                    let outcome = if rng.random_bool(rate) { Win } else { Loss };
                    clustered.add("A", "B", outcome, Some(prompt), Some(stratum)).unwrap();
                    naive.add("A", "B", outcome, None, Some(stratum)).unwrap();
                }
            }
        }
        let (clustered, naive) = (analysed(clustered), analysed(naive));
        let intervals = [
            (clustered.per_stratum["x"]["A"].ci, 0.4),
            (clustered.standardized.unwrap()["A"].estimate.ci, 0.525),
            (naive.standardized.unwrap()["A"].estimate.ci, 0.525),
        ];
        for (count, ([low, high], truth)) in covered.iter_mut().zip(intervals) {
            *count += usize::from((low..=high).contains(&truth));
        }
    }
    let [stratum, standardised, naive] = covered.map(|count| count as f64 / TRIALS as f64);
    assert!((0.93..=0.97).contains(&stratum), "{stratum}");
    assert!((0.93..=0.97).contains(&standardised), "{standardised}");
    assert!(naive < 0.9, "the clusters should matter: {naive}");
}

/// Two models, the outcome, the cluster and the stratum.
type Row = (u8, u8, Outcome, u8, u8);

fn rows() -> impl Strategy<Value = Vec<Row>> {
    let outcome = prop::sample::select(vec![Win, Win, Win, Tie, Loss]);
    let row = (0..3u8, 1..3u8, outcome, 0..12u8, 0..3u8);
    let row = row.prop_map(|(a, step, outcome, g, h)| (a, a + step, outcome, g, h));
    prop::collection::vec(row, 1..120)
}

fn summarise(rows: &[Row], name: impl Fn(u8) -> String) -> Vec<Value> {
    let mut battles = Battles::new();
    for &(a, b, outcome, cluster, stratum) in rows {
        let (cluster, stratum) = (cluster.to_string(), stratum.to_string());
        battles.add(&name(a), &name(b), outcome, Some(&cluster), Some(&stratum)).unwrap();
    }
    let all = json!(analysed(battles));
    let keys = ["raw", "standardized", "spread", "moved", "imbalance"];
    let of_model = |model| keys.map(|key| all[key][name(model)].clone());
    (0..5).flat_map(of_model).collect()
}

/// Equal but for rounding error.
fn agree(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => {
            let [a, b] = [a, b].map(|number| number.as_f64().unwrap());
            // Huge odds magnify the last bit of a rate, so compare them as rates.
            (a / (1.0 + a.abs()) - b / (1.0 + b.abs())).abs() < 1e-9
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| agree(a, b))
        }
        (Value::Object(a), Value::Object(b)) => a.iter().all(|(key, a)| agree(a, &b[key])),
        _ => a == b,
    }
}

fn plain(model: u8) -> String {
    model.to_string()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: prop::test_runner::RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn row_order_changes_nothing(
        (rows, shuffled) in rows().prop_flat_map(|rows| (Just(rows.clone()), Just(rows).prop_shuffle()))
    ) {
        prop_assert!(agree(&json!(summarise(&rows, plain)), &json!(summarise(&shuffled, plain))));
    }

    #[test]
    fn swapping_sides_changes_nothing(rows in rows(), swaps in any::<u128>()) {
        let swapped: Vec<Row> = (rows.iter().enumerate())
            .map(|(index, &(a, b, outcome, g, h))| match (swaps >> index & 1, outcome) {
                (0, _) => (a, b, outcome, g, h),
                (_, Win) => (b, a, Loss, g, h),
                (_, Loss) => (b, a, Win, g, h),
                _ => (b, a, outcome, g, h),
            })
            .collect();
        prop_assert!(agree(&json!(summarise(&rows, plain)), &json!(summarise(&swapped, plain))));
    }

    #[test]
    fn renaming_models_changes_nothing(
        rows in rows(),
        names in Just(vec!["v", "w", "x", "y", "z"]).prop_shuffle(),
    ) {
        let renamed = summarise(&rows, |model| names[usize::from(model)].into());
        prop_assert_eq!(summarise(&rows, plain), renamed);
    }

    #[test]
    fn scores_are_the_battles_they_imply(
        items in prop::collection::vec(prop::array::uniform4(prop::option::of(0..3u8)), 1..20)
    ) {
        let (mut scores, mut battles) = (Scores::new(), Battles::new());
        for (item, row) in items.iter().enumerate() {
            let (name, stratum) = (item.to_string(), (item % 2).to_string());
            let scored: Vec<(u8, u8)> = (0..).zip(row).filter_map(|(m, s)| Some((m, (*s)?))).collect();
            for (index, &(a, score)) in scored.iter().enumerate() {
                scores.add(&plain(a), &name, score.into(), None, Some(&stratum)).unwrap();
                for &(b, other) in &scored[..index] {
                    let outcome = [Loss, Tie, Win][(score.cmp(&other) as i8 + 1) as usize];
                    battles.add(&plain(a), &plain(b), outcome, Some(&name), Some(&stratum)).unwrap();
                }
            }
        }
        let options = Options::default();
        match (battles.analyse(&options), scores.analyse(&options)) {
            (Ok(battles), Ok(scores)) => {
                prop_assert_eq!(battles.comparisons, scores.comparisons);
                prop_assert!(agree(&json!(battles.raw), &json!(scores.raw)));
                prop_assert!(agree(&json!(battles.standardized), &json!(scores.standardized)));
            }
            (battles, scores) => prop_assert_eq!(battles.err(), scores.err()),
        }
    }
}
