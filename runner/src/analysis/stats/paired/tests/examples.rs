//! Changes that are paired example by example.

use super::*;

/// Each example's value before and after, at one seed.
type Examples = Vec<(f64, f64)>;

/// Consecutive examples make clusters of `cluster_size`.
fn paired<'e>(seeds: impl IntoIterator<Item = &'e [(f64, f64)]>, cluster_size: usize) -> Paired {
    let (mut changes, mut means) = (ExampleChanges::default(), Vec::new());
    for values in seeds {
        let (mut examples, mut sums) = (Vec::with_capacity(values.len()), (0.0, 0.0));
        for (example, &(before, after)) in values.iter().enumerate() {
            examples.push(PairedExample {
                example,
                cluster: example / cluster_size,
                before,
                after,
            });
            sums = (sums.0 + before, sums.1 + after);
        }
        changes.add_seed(&examples);
        means.push((sums.0 / values.len() as f64, sums.1 / values.len() as f64));
    }
    changes.paired(&means)
}

/// Of so many examples, the first broke, the next were fixed, and the rest stayed right.
fn flipped(broke: usize, fixed: usize, all: usize) -> Examples {
    let example =
        |index| (f64::from(!(broke..broke + fixed).contains(&index)), f64::from(index >= broke));
    (0..all).map(example).collect()
}

fn answer(seeds: &[Examples], cluster_size: usize) -> Answer {
    answers(&[paired(seeds.iter().map(Vec::as_slice), cluster_size)], Some(HALF)).remove(0)
}

/// Against `scipy.stats.ttest_rel`, and statsmodels' OLS with `cov_type="cluster"` and `use_t`.
#[test]
fn intervals_match_scipy_and_seeds_that_repeat_count_once() {
    for seeds in [1, 10] {
        let seeds = vec![flipped(20, 4, 500); seeds];
        let (apart, clustered) = (answer(&seeds, 1), answer(&seeds, 3));
        assert!((apart.reach.unwrap() - 0.019_062_966_562).abs() < 1e-9, "{apart:?}");
        assert!((clustered.reach.unwrap() - 0.031_301_692_100).abs() < 1e-9, "{clustered:?}");
        assert_eq!(apart.verdict, Verdict::Worse);
    }
}

/// The exact test of signs has p = 0.0625 for five flips, and 0.031 for six.
#[test]
fn a_few_flips_are_never_called() {
    for (broke, all, verdict, doubt) in [
        (1, 200, Verdict::Inconclusive, None),
        (5, 200, Verdict::Inconclusive, None),
        (6, 200, Verdict::Worse, None),
        (4, 10, Verdict::Inconclusive, Some(Doubt::MayReachBound)),
        (1, 1, Verdict::Inconclusive, Some(Doubt::OnePair)),
    ] {
        let found = answer(&vec![flipped(broke, 0, all); 10], 1);
        assert_eq!((found.verdict, found.doubt), (verdict, doubt), "{broke} of {all}");
    }
    assert_eq!(answer(&[flipped(3, 3, 200)], 1).verdict, Verdict::Inconclusive);
    // Two whole passages of a hundred questions broke, which no test can call, but which is large.
    assert_eq!(answer(&[flipped(200, 0, 1000)], 100).doubt, Some(Doubt::Large));
}

#[test]
fn seeds_collapse_by_their_examples_too() {
    let mut seeds = vec![flipped(0, 0, 200); 10];
    seeds[..3].fill(flipped(90, 0, 200));
    assert_eq!(answer(&seeds, 1).collapsed, [0, 1, 2]);
    let mut small = vec![flipped(0, 0, 10); 10];
    small[..3].fill(flipped(1, 0, 10));
    assert!(answer(&small, 1).collapsed.is_empty());
}

/// Two models that are equally good, on 200 examples. Each is right where a sum of normal draws is
/// positive, and these are the deviations of the draws that it does not share with the other.
#[derive(Clone, Copy, Debug)]
struct Unchanged {
    seeds: usize,
    /// So many seeds are run, and all give the first one's result.
    repeats: usize,
    cluster_size: usize,
    by_cluster: f64,
    by_seed: f64,
}

impl Unchanged {
    const EXAMPLES: usize = 200;

    fn draw(self, draws: &mut Draws) -> Vec<Examples> {
        let both = |draws: &mut Draws, sd| (draws.normal(0.0, sd), draws.normal(0.0, sd));
        let (mut levels, mut cluster) = (Vec::new(), (0.0, 0.0));
        for example in 0..Self::EXAMPLES {
            if example % self.cluster_size == 0 {
                cluster = both(draws, self.by_cluster);
            }
            let ease = 4.0 * draws.uniform() - 0.8;
            levels.push((ease + cluster.0, ease + cluster.1));
        }
        let seed = |_| {
            let luck = both(draws, self.by_seed);
            let mut score = |level: f64| f64::from(level + draws.uniform() > 0.5);
            Vec::from_iter(levels.iter().map(|it| (score(it.0 + luck.0), score(it.1 + luck.1))))
        };
        vec![Vec::from_iter((0..self.seeds).map(seed)); self.repeats].concat()
    }
}

/// `docs/reference/statistics.md` quotes this table, which `--nocapture` prints.
#[test]
fn unchanged_models_are_called_worse_in_at_most_one_trial_of_twenty() {
    let plain = Unchanged { seeds: 1, repeats: 1, cluster_size: 1, by_cluster: 0.0, by_seed: 0.0 };
    let clustered = Unchanged { cluster_size: 10, by_cluster: 1.0, ..plain };
    for (case, slices) in [
        (plain, 0),
        (plain, 8),
        (clustered, 0),
        (Unchanged { seeds: 2, by_seed: 0.5, ..plain }, 0),
        (Unchanged { seeds: 2, by_seed: 0.15, ..plain }, 0),
        (Unchanged { seeds: 3, by_seed: 0.15, ..plain }, 0),
        (Unchanged { seeds: 5, by_seed: 0.5, ..plain }, 0),
        (Unchanged { seeds: 3, by_seed: 0.3, ..clustered }, 0),
        (Unchanged { repeats: 10, ..clustered }, 0),
    ] {
        let (mut draws, mut worse, mut unresolved) = (Draws::new(), 0, 0);
        for _ in 0..TRIALS {
            let answers = with_slices(&case.draw(&mut draws), case.cluster_size, slices);
            let is_worse = answers.iter().any(|answer| answer.verdict == Verdict::Worse);
            worse += usize::from(is_worse);
            unresolved += usize::from(!is_worse && answers.iter().any(|it| it.doubt.is_some()));
        }
        println!(
            "{case:?}, {slices} slices: {worse} worse and {unresolved} unresolved of {TRIALS}"
        );
        assert!(worse <= TRIALS / 20, "{case:?}, {slices} slices: {worse}");
    }
}

/// The answers for all the examples, and then for each of so many equal slices.
fn with_slices(seeds: &[Examples], cluster_size: usize, slices: usize) -> Vec<Answer> {
    let all = seeds[0].len();
    let parts = (0..slices).map(|slice| slice * all / slices..(slice + 1) * all / slices);
    let family =
        Vec::from_iter(std::iter::once(0..all).chain(parts).map(|part| {
            paired(seeds.iter().map(|examples| &examples[part.clone()]), cluster_size)
        }));
    let question = |(place, paired)| Question {
        paired,
        better: Better::Higher,
        room: Some(HALF.margin(sample::mean(&paired.before()))),
        is_one_of_many: place > 0,
    };
    judge(&Vec::from_iter(family.iter().enumerate().map(question)))
}

/// Each example breaks with a chance of 20 in 500, and is fixed with one of 4 in 500.
#[test]
fn twenty_broken_and_four_fixed_of_500_are_found_on_one_seed_in_four_trials_of_five() {
    for slices in [0, 5] {
        let mut draws = Draws::new();
        let is_found = |_: &usize| {
            let example = |_| match 500.0 * draws.uniform() {
                ..20.0 => (1.0, 0.0),
                ..24.0 => (0.0, 1.0),
                _ => (1.0, 1.0),
            };
            let answers = with_slices(&[(0..500).map(example).collect()], 1, slices);
            answers.iter().any(|answer| answer.verdict == Verdict::Worse)
        };
        let found = (0..TRIALS).filter(is_found).count();
        println!("{slices} slices: found in {found} of {TRIALS}");
        assert!(found >= TRIALS * 4 / 5, "{slices} slices: {found}");
    }
}
