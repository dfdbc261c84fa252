use super::*;
use crate::analysis::stats::simulated::Draws;

const EVEN: [f64; 10] = [0.912, 0.934, 0.921, 0.945, 0.903, 0.928, 0.917, 0.939, 0.925, 0.931];
const TRAILING: [f64; 6] = [0.01, 0.02, 0.025, 0.04, 0.07, 0.3];

#[track_caller]
fn assert_forecast(found: &Forecast, method: Method, chance: f64, proposed: &[f64]) {
    let thresholds = found.proposed.map_or(Vec::new(), Bound::thresholds);
    let near = |(found, expected): (&f64, &f64)| (found - expected).abs() < 1e-7;
    assert!(
        found.method == method
            && near((&found.chance.unwrap(), &chance))
            && thresholds.len() == proposed.len()
            && thresholds.iter().zip(proposed).all(near),
        "{found:?}"
    );
}

/// Against `scipy.stats.t(n - 1, mean, sd * sqrt(1 / fresh + 1 / n))`.
#[test]
fn values_that_look_normal_get_students_prediction() {
    for (bound, fresh, chance, proposed) in [
        (Bound::AtLeast(0.9), 1, 0.956_040_669, &[0.887_907_29][..]),
        (Bound::Below(0.94), 1, 0.847_619_901, &[0.963_092_71]),
        (Bound::Within(0.9, 0.95), 1, 0.906_489_920, &[0.882_199_34, 0.968_800_66]),
        (Bound::AtLeast(0.91), 3, 0.951_592_017, &[0.901_905_09]),
    ] {
        let found = Forecast::of(&EVEN, bound, fresh);
        assert_forecast(&found, Method::Student, chance, proposed);
        assert!(!found.far_from_normal);
    }
}

/// Against `6 / 7 * scipy.stats.lomax(5, min, sum(values - min)).sf`. Student's chance would be 0.9916.
#[test]
fn a_tail_that_faces_the_bound_is_taken_to_be_long() {
    let error = Forecast::of(&TRAILING, Bound::Below(0.5), 1);
    assert_forecast(&error, Method::LongTail, 0.983_736_532, &[0.591_428_62]);
    let score = Forecast::of(&TRAILING.map(|error| 1.0 - error), Bound::Above(0.5), 1);
    assert_forecast(&score, Method::LongTail, 0.983_736_532, &[1.0 - 0.591_428_62]);

    let away = Forecast::of(&TRAILING, Bound::Above(0.0), 1);
    assert!(away.method == Method::Student && away.far_from_normal);
}

#[test]
fn values_that_fit_no_curve_are_counted() {
    let counted = |values: &[f64], bound, chance, proposed: &[f64]| {
        assert_forecast(&Forecast::of(values, bound, 1), Method::Count, chance, proposed);
    };
    counted(&[1.0; 6], Bound::AtLeast(0.9), 7.0 / 8.0, &[]);
    counted(&[1.0, 2.0, f64::NAN, f64::INFINITY], Bound::AtLeast(0.9), 3.0 / 6.0, &[]);
    counted(&[0.0, 0.0, 1.0], Bound::Equals(0.0), 3.0 / 5.0, &[]);
    counted(&TRAILING, Bound::Below(0.1), 6.0 / 8.0, &[0.591_428_62]);
    // A count would give one chance in eight to a bound that no value comes near.
    assert!(Forecast::of(&TRAILING, Bound::Below(-5.0), 1).chance.unwrap() < 1e-6);
    assert_eq!(Forecast::of(&[1.0], Bound::AtLeast(0.9), 1).chance, None);
}

type Shape = fn(&mut Draws) -> f64;

/// `docs/reference/statistics.md` quotes this table, which `--nocapture` prints.
#[test]
fn fresh_seeds_meet_the_proposed_bound() {
    const TRIALS: usize = 1000;
    let (floor, ceiling) = (Bound::AtLeast(0.0), Bound::AtMost(0.0));
    let collapses: Shape = |d| if d.uniform() < 0.05 { 0.5 } else { d.normal(0.95, 0.005) };
    let shapes: [(&str, Shape, Bound, std::ops::Range<f64>); 8] = [
        ("normal", |d| d.normal(0.7, 0.03), floor, 0.987..0.993),
        ("normal, in a band", |d| d.normal(0.5, 0.03), Bound::Within(0.0, 1.0), 0.987..0.993),
        ("saturating", |d| d.normal(0.99, 0.02).min(1.0), floor, 0.985..0.999),
        ("half-normal", |d| d.normal(0.0, 0.1).abs(), ceiling, 0.985..0.999),
        ("exponential", |d| d.exponential(), ceiling, 0.98..0.995),
        ("log-normal, 0.5", |d| d.normal(0.0, 0.5).exp(), ceiling, 0.96..0.99),
        ("log-normal, 1", |d| d.normal(0.0, 1.0).exp(), ceiling, 0.96..0.99),
        ("1 in 20 collapses", collapses, floor, 0.94..0.99),
    ];
    let mut draws = Draws::new();
    for (name, shape, bound, expected) in shapes {
        let mut fresh = Vec::from_iter((0..20_000).map(|_| shape(&mut draws)));
        fresh.sort_by(f64::total_cmp);
        let share_met = |proposed: Bound| {
            let (low, high) = match proposed {
                Bound::AtLeast(low) => (low, f64::INFINITY),
                Bound::AtMost(high) => (f64::NEG_INFINITY, high),
                _ => (proposed.thresholds()[0], proposed.thresholds()[1]),
            };
            let met = fresh.partition_point(|&x| x <= high) - fresh.partition_point(|&x| x < low);
            met as f64 / fresh.len() as f64
        };
        for seeds in [6, 10, 30] {
            let forecasts = Vec::from_iter((0..TRIALS).map(|_| {
                Forecast::of(&Vec::from_iter((0..seeds).map(|_| shape(&mut draws))), bound, 1)
            }));
            let proposed = forecasts.iter().filter_map(|forecast| forecast.proposed);
            let coverage = sample::mean(&Vec::from_iter(proposed.map(share_met)));
            let warned = forecasts.iter().filter(|forecast| forecast.far_from_normal).count();
            println!("{name}, {seeds} seeds: {coverage:.3} met, {warned} of {TRIALS} warned");
            assert!(expected.contains(&coverage), "{name}, {seeds} seeds: {coverage}");
            match name.starts_with("normal") {
                true => assert!(warned < 75, "{name}: {warned}"),
                false => assert!(seeds < 30 || warned > 700, "{name}: {warned}"),
            }
        }
    }
}

#[test]
fn the_proposed_bound_has_the_chance_that_it_promises() {
    let mut draws = Draws::new();
    for seeds in [2, 3, 6, 30] {
        for sigma in [0.01, 0.3, 2.0] {
            let values = Vec::from_iter((0..seeds).map(|_| draws.normal(0.0, sigma).exp()));
            let proposed = Forecast::of(&values, Bound::AtMost(0.0), 1).proposed.unwrap();
            let again = Forecast::of(&values, proposed, 1);
            let is_promised = (again.chance.unwrap() - 0.99).abs() < 1e-9;
            assert!(is_promised || again.method == Method::Count, "{values:?}: {again:?}");
        }
    }
}

/// A matrix of ten seeds, beside a bound with a chance of 99%. The expected values are SciPy's
/// `dblquad` of the binomial over the posterior. One seed's chance in a binomial would give 0.096,
/// 0.004, 0.004 and 0.0001.
#[test]
fn fresh_seeds_miss_together() {
    let worlds = &mut Worlds::new();
    for (seen, allowed, expected) in
        [(5, 0, 0.063_05), (5, 1, 0.021_23), (10, 1, 0.014_99), (6, 2, 0.007_21)]
    {
        let values = &EVEN[..seen];
        let bound = Forecast::of(values, Bound::AtLeast(0.0), 1).proposed.unwrap();
        let chances = worlds.chances(&Forecast::of(values, bound, 1));
        let found = 1.0 - chances.of_at_most(allowed, 10);
        assert!((found - expected).abs() < 2e-4, "{seen} seeds, {allowed} allowed: {found}");
    }
}

#[test]
fn the_worlds_average_to_the_chance_by_every_method() {
    let mut draws = Draws::new();
    let many = Vec::from_iter((0..3000).map(|_| draws.normal(0.7, 0.03)));
    let worlds = &mut Worlds::new();
    let forecasts = [
        Forecast::of(&EVEN[..2], Bound::AtLeast(0.9), 1),
        Forecast::of(&EVEN, Bound::Within(0.9, 0.95), 1),
        Forecast::of(&many, Bound::AtMost(0.75), 1),
        Forecast::of(&TRAILING, Bound::Below(0.5), 1),
        Forecast::of(&TRAILING, Bound::Below(0.1), 1),
    ];
    let each = forecasts.each_ref().map(|forecast| worlds.chances(forecast));
    for (forecast, chances) in forecasts.iter().zip(&each) {
        let found = chances.of_at_most(0, 1);
        assert!((found - forecast.chance.unwrap()).abs() < 3e-4, "{found}: {forecast:?}");
    }
    let product: f64 = forecasts.iter().map(|forecast| forecast.chance.unwrap()).product();
    assert!((Chances::of_all(Vec::from_iter(&each)).of_at_most(0, 1) - product).abs() < 3e-3);
}

/// What `calibrate` says beneath its table.
#[test]
fn one_proposed_bound_in_twenty_is_met_by_under_95_percent() {
    use statrs::distribution::{ContinuousCDF, Normal};
    let mut draws = Draws::new();
    for seeds in [5, 10] {
        let falls_short = |_: &usize| {
            let values = Vec::from_iter((0..seeds).map(|_| draws.normal(50.0, 1.0)));
            let bound = Forecast::of(&values, Bound::AtLeast(0.0), 1).proposed.unwrap();
            Normal::standard().sf(bound.thresholds()[0] - 50.0) < 0.95
        };
        let short = (0..1000).filter(falls_short).count();
        assert!((30..=70).contains(&short), "{seeds} seeds: {short}");
    }
}
