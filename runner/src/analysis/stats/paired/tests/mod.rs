mod examples;

use super::judge::Answer;
use super::*;
use crate::analysis::stats::simulated::Draws;
use crate::project::registry::{Better, Bound};

const TRIALS: usize = 1000;
const CHECKS: usize = 160;

fn of_differences(differences: &[f64]) -> Paired {
    Paired::of(&Vec::from_iter(differences.iter().map(|difference| (0.5, 0.5 + difference))))
}

const HALF: Bound = Bound::AtLeast(0.5);

fn answers(family: &[Paired], bound: Option<Bound>) -> Vec<Answer> {
    let question = |paired| Question {
        paired,
        better: bound.and_then(Bound::better).unwrap_or(Better::Higher),
        room: bound.map(|bound| bound.margin(sample::mean(&paired.before()))),
        is_one_of_many: false,
    };
    judge(&Vec::from_iter(family.iter().map(question)))
}

fn answer(before: &[f64], after: &[f64]) -> Answer {
    let seeds = Vec::from_iter(before.iter().copied().zip(after.iter().copied()));
    answers(&[Paired::of(&seeds)], Some(HALF)).remove(0)
}

/// Against `scipy.stats.ttest_1samp`, with its `confidence_interval` at 1 - 0.05 / 3.
#[test]
fn intervals_match_scipy() {
    let family = [
        of_differences(&[0.01, -0.02, 0.03, 0.0, -0.01]),
        of_differences(&[0.0; 5]),
        of_differences(&[-0.05, -0.07, -0.04, -0.06, -0.08]),
        of_differences(&[0.3]),
        of_differences(&[0.02, 0.05, 0.01, 0.03, 0.04]),
    ];
    let found = answers(&family, None);
    assert!(found[1].reach.is_none() && found[3].reach.is_none());
    for (index, high, verdict) in [
        (0, 0.036_071_973_64, Verdict::Inconclusive),
        (2, -0.031_993_010_19, Verdict::Worse),
        (4, 0.058_006_989_81, Verdict::Better),
    ] {
        let (paired, found) = (&family[index], &found[index]);
        assert!((paired.mean + found.reach.unwrap() - high).abs() < 1e-9, "{found:?}");
        assert_eq!(found.verdict, verdict);
    }
}

#[test]
fn the_intervals_hold_all_together_when_everything_changes() {
    let mut draws = Draws::new();
    let all_hold = |_: &usize| {
        let mut paired = |_| of_differences(&[(); 10].map(|()| draws.normal(0.3, 0.03)));
        let family = Vec::from_iter((0..20).map(&mut paired));
        let mut each = family.iter().zip(answers(&family, None));
        each.all(|(paired, answer)| (paired.mean - 0.3).abs() <= answer.reach.unwrap())
    };
    let held = (0..TRIALS).filter(all_hold).count();
    println!("all 20 intervals hold in {held} of {TRIALS}");
    assert!((935..=970).contains(&held), "{held}");
}

#[test]
fn a_fall_with_no_noise_is_worse_and_rounding_is_no_change() {
    let fall = answer(&[0.727; 2], &[0.606; 2]);
    assert_eq!((fall.verdict, fall.reach), (Verdict::Worse, Some(0.0)));
    assert!(!Paired::of(&[(0.3, 0.1 + 0.2); 3]).moved);
}

#[test]
fn a_few_seeds_that_collapse_are_worse_and_a_lone_one_does_not_pass() {
    let noisy = [0.95, 0.96, 0.94, 0.95, 0.97, 0.93, 0.95, 0.96, 0.94, 0.95];
    for before in [&noisy[..], &noisy[..3], &[1.0; 10], &[1.0; 3]] {
        for fallen in 1..=3.min(before.len() - 1) {
            let mut after = before.to_vec();
            after[..fallen].fill(0.55);
            let found = answer(before, &after);
            assert_eq!(found.collapsed, Vec::from_iter(0..fallen), "{after:?}");
            let expected = match fallen {
                1 => (Verdict::Inconclusive, Some(Doubt::OneCollapse)),
                _ => (Verdict::Worse, None),
            };
            assert_eq!((found.verdict, found.doubt), expected, "{after:?}");
        }
    }
    // The baseline collapses as often, only at other seeds.
    let (before, mut after) = ([0.55, 0.56, 0.95, 0.96, 0.94, 0.95], [0.0; 6]);
    after.iter_mut().zip(before.iter().rev()).for_each(|(after, before)| *after = *before);
    assert!(answer(&before, &after).collapsed.is_empty());
    let losses = [(0.1, 2.3), (0.11, 2.3), (0.09, 0.1), (0.12, 0.11), (0.1, 0.1)];
    assert_eq!(answers(&[Paired::of(&losses)], Some(Bound::AtMost(3.0)))[0].collapsed, [0, 1]);
    // One more mistake in a hundred, on three seeds, is no collapse.
    assert!(answer(&[1.0; 6], &[0.99, 0.99, 0.99, 1.0, 1.0, 1.0]).collapsed.is_empty());
}

#[test]
fn a_fall_passes_only_if_it_is_shown_to_be_harmless() {
    for (before, after, doubt) in [
        (&[0.99][..], &[0.55][..], Some(Doubt::OnePair)),
        (&[0.55], &[0.99], None),
        (&[0.99, 0.97], &[0.8, 0.7], Some(Doubt::Large)),
        (&[0.7, 0.8], &[0.75, 0.6], Some(Doubt::MayReachBound)),
        (&[0.9, 0.91, 0.89], &[0.89, 0.9, 0.9], None),
    ] {
        let found = answer(before, after);
        assert_eq!((found.verdict, found.doubt), (Verdict::Inconclusive, doubt), "{after:?}");
    }
}

type Measure = fn(&mut Draws) -> f64;

/// The answers of each trial. Only the first of the `checks` is changed, at each seed by `change`.
fn simulate(
    (checks, seeds, bound): (usize, usize, Bound),
    measure: Measure,
    change: fn(usize, f64) -> f64,
) -> impl Iterator<Item = Vec<Answer>> {
    let mut draws = Draws::new();
    (0..TRIALS).map(move |_| {
        let family = Vec::from_iter((0..checks).map(|check| {
            let pair = |seed| match (measure(&mut draws), measure(&mut draws)) {
                (before, after) if check == 0 => (before, change(seed, after)),
                unchanged => unchanged,
            };
            Paired::of(&Vec::from_iter((0..seeds).map(pair)))
        }));
        answers(&family, Some(bound))
    })
}

/// `docs/reference/statistics.md` quotes this table, which `--nocapture` prints.
#[test]
fn unchanged_noisy_code_is_called_worse_in_at_most_one_trial_of_twenty() {
    let normal: Measure = |d| d.normal(0.8, 0.03);
    let collapses: Measure = |d| if d.uniform() < 0.02 { 0.55 } else { d.normal(0.95, 0.005) };
    let cases: [(&str, (usize, usize, Bound), Measure); 10] = [
        ("normal", (1, 10, HALF), normal),
        ("normal", (1, 3, HALF), normal),
        ("normal", (1, 2, HALF), normal),
        ("normal", (CHECKS, 10, HALF), normal),
        ("normal", (CHECKS, 3, HALF), normal),
        ("in steps of 0.01", (CHECKS, 3, HALF), |d| d.normal(80.0, 3.0).round() / 100.0),
        ("saturating", (20, 10, Bound::AtLeast(0.9)), |d| {
            d.normal(100.0, 1.0).round().min(100.0) / 100.0
        }),
        ("a log-normal error", (1, 10, Bound::AtMost(30.0)), |d| d.normal(0.0, 1.0).exp()),
        ("a log-normal error", (20, 10, Bound::AtMost(30.0)), |d| d.normal(0.0, 1.0).exp()),
        ("1 seed in 50 collapses", (1, 10, HALF), collapses),
    ];
    for (name, size, measure) in cases {
        let (mut worse, mut unresolved) = (0, 0);
        for answers in simulate(size, measure, |_, value| value) {
            let is_worse = answers.iter().any(|answer| answer.verdict == Verdict::Worse);
            worse += usize::from(is_worse);
            unresolved += usize::from(!is_worse && answers.iter().any(|it| it.doubt.is_some()));
        }
        println!("{name}, {size:?}: {worse} worse and {unresolved} unresolved of {TRIALS}");
        assert!(worse <= TRIALS / 20, "{name}, {size:?}: {worse}");
    }
}

#[test]
fn one_fall_among_many_checks_is_found_in_four_trials_of_five() {
    type Fall = fn(usize, f64) -> f64;
    let falls: [(&str, usize, Fall); 2] = [
        ("every seed falls by 0.12", CHECKS, |_, value| value - 0.12),
        ("three seeds fall by 0.3", 20, |seed, value| if seed < 3 { value - 0.3 } else { value }),
    ];
    for (name, checks, fall) in falls {
        let trials = simulate((checks, 10, Bound::AtLeast(0.4)), |d| d.normal(0.8, 0.03), fall);
        let found = trials.filter(|answers| answers[0].verdict == Verdict::Worse).count();
        println!("{name}: found in {found} of {TRIALS}");
        assert!(found >= TRIALS * 4 / 5, "{name}: {found}");
    }
}
