use super::*;
use crate::analysis::stats::simulated::Draws;

const TRIALS: usize = 1000;
const CHECKS: usize = 160;

fn of_differences(differences: &[f64]) -> Paired {
    Paired::of(&Vec::from_iter(differences.iter().map(|difference| (0.5, 0.5 + difference))))
}

/// Against `scipy.stats.ttest_1samp`, with its `confidence_interval` at 1 - 0.05 / 3, / 2 and / 1.
#[test]
fn tests_and_intervals_match_scipy() {
    let family = [
        of_differences(&[0.01, -0.02, 0.03, 0.0, -0.01]),
        of_differences(&[0.0; 5]),
        of_differences(&[-0.05, -0.07, -0.04, -0.06, -0.08]),
        of_differences(&[0.3]),
        of_differences(&[0.02, 0.05, 0.01, 0.03, 0.04]),
    ];
    let tested = holm(&family);
    assert!(tested[1].is_none() && tested[3].is_none());
    for (index, p, high, significant) in [
        (2, 0.001_057_564_616, -0.031_993_010_19, true),
        (4, 0.013_235_599_564, 0.054_716_252_38, true),
        (0, 0.827_564_719_602, 0.025_883_883_88, false),
    ] {
        let (paired, tested) = (&family[index], tested[index].unwrap());
        assert!((paired.p_value().unwrap() - p).abs() < 1e-9, "{paired:?}");
        assert!((paired.mean + tested.reach - high).abs() < 1e-9, "{tested:?}");
        assert_eq!(tested.significant, significant);
    }
}

#[test]
fn the_procedure_stops_at_the_first_that_is_not_significant() {
    // Each has p = 0.013, which passes 0.05 / 3 and not 0.05 / 4.
    let significant = |count| {
        let family =
            Vec::from_iter((0..count).map(|_| of_differences(&[0.02, 0.05, 0.01, 0.03, 0.04])));
        holm(&family).iter().flatten().filter(|tested| tested.significant).count()
    };
    assert_eq!((significant(3), significant(4)), (3, 0));
}

#[test]
fn a_fall_with_no_noise_is_significant_and_rounding_is_no_change() {
    let fall = holm([&Paired::of(&[(0.727, 0.606); 2])])[0].unwrap();
    assert!(fall.significant && fall.reach == 0.0);
    assert!(!Paired::of(&[(0.3, 0.1 + 0.2); 3]).moved);
}

/// For each trial, the checks that are called worse. Only the first check falls.
fn called_worse(seeds: usize, fall: f64, measure: fn(&mut Draws) -> f64) -> Vec<Vec<usize>> {
    let mut draws = Draws::new();
    let trial = |_| {
        let family = Vec::from_iter((0..CHECKS).map(|check| {
            let fall = if check == 0 { fall } else { 0.0 };
            let pair = |_| (measure(&mut draws), measure(&mut draws) - fall);
            Paired::of(&Vec::from_iter((0..seeds).map(pair)))
        }));
        let tested = holm(&family);
        let is_worse = |&check: &usize| {
            family[check].mean < 0.0 && tested[check].is_some_and(|tested| tested.significant)
        };
        Vec::from_iter((0..CHECKS).filter(is_worse))
    };
    (0..TRIALS).map(trial).collect()
}

#[test]
fn unchanged_noisy_code_is_called_worse_in_at_most_one_trial_of_twenty() {
    type Measure = fn(&mut Draws) -> f64;
    let cases: [(&str, usize, Measure); 4] = [
        ("normal", 10, |d| d.normal(0.7, 0.03)),
        ("normal", 3, |d| d.normal(0.7, 0.03)),
        ("log-normal", 10, |d| d.normal(0.0, 1.0).exp()),
        ("in steps of 0.01", 3, |d| d.normal(70.0, 3.0).round() / 100.0),
    ];
    for (name, seeds, measure) in cases {
        let alarms = called_worse(seeds, 0.0, measure).iter().filter(|w| !w.is_empty()).count();
        println!("{name}, {seeds} seeds: worse in {alarms} of {TRIALS}");
        assert!(alarms <= TRIALS / 20, "{name}, {seeds} seeds: {alarms}");
    }
}

#[test]
fn one_fall_among_many_checks_is_found_in_four_trials_of_five() {
    let trials = called_worse(10, 0.12, |d| d.normal(0.7, 0.03));
    let found = trials.iter().filter(|worse| worse.contains(&0)).count();
    println!("found in {found} of {TRIALS}");
    assert!(found >= TRIALS * 4 / 5, "{found}");
}
