//! Seeded, random scenarios.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::scenario::{DEVICES, Ending, Kind, Matrix, Proof, Run, Scenario, VARIANTS};

const PROOFS: usize = 44;
const SEEDS: u64 = 5;

pub fn scenario(seed: u64) -> Scenario {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let names = &["first", "second"][..pick(rng, &[0, 1, 1, 2])];
    let mut matrices = Vec::from_iter(names.iter().map(|name| matrix(rng, name)));
    // A lost matrix or an unstable cell decides alone only where another matrix allows the miss.
    if rng.random_bool(0.7) {
        matrices.push(Matrix {
            name: "lenient",
            seeds: Vec::from_iter(1..=SEEDS),
            min_pass_percent: 60,
            variants: vec!["base"],
            ablations: rng.random_bool(0.5),
            devices: Vec::new(),
        });
    }
    let mut proofs = Vec::from_iter((1..=PROOFS).map(|number| proof(rng, format!("X{number:03}"))));
    proofs.iter_mut().for_each(|proof| refine_ablations(rng, proof));
    if seed == 0 {
        add_a_miss_that_only_one_matrix_allows(&mut matrices, &mut proofs);
    }
    Scenario { matrices, proofs }
}

/// Gives `must_miss` its other forms, and moves some misses off the measurement that it names.
fn refine_ablations(rng: &mut ChaCha8Rng, proof: &mut Proof) {
    proof.waives_ablations = rng.random_bool(0.8);
    proof.names_score = proof.must_miss && rng.random_bool(0.6);
    let moved = pick(rng, &[0.0, 0.0, 0.2]);
    for run in proof.runs.iter_mut().filter(|run| proof.names_score && run.ending == Ending::Missed)
    {
        if rng.random_bool(if run.variant == "base" { 0.7 } else { moved }) {
            run.ending = Ending::MissedFloor;
        }
    }
}

/// Chance seldom leaves a proof so nearly clean that a lost matrix alone decides.
fn add_a_miss_that_only_one_matrix_allows(matrices: &mut Vec<Matrix>, proofs: &mut Vec<Proof>) {
    let [missed, met, absent] = [1, 2, 3].map(|offset| SEEDS + offset);
    for (name, other, min_pass_percent) in [("loose", met, 50), ("strict", absent, 100)] {
        let (seeds, variants, devices) = (vec![missed, other], vec!["base"], Vec::new());
        matrices.push(Matrix {
            name,
            seeds,
            min_pass_percent,
            variants,
            ablations: false,
            devices,
        });
    }
    let run =
        |seed, ending| Run { variant: "base", device: "cpu", seed, ending, kind: Kind::Current };
    let runs = vec![run(missed, Ending::Missed), run(met, Ending::Met)];
    proofs.push(Proof { id: "Y001".into(), runs, waives_ablations: true, ..Proof::default() });
}

fn pick<T: Copy>(rng: &mut ChaCha8Rng, choices: &[T]) -> T {
    choices[rng.random_range(0..choices.len())]
}

fn matrix(rng: &mut ChaCha8Rng, name: &'static str) -> Matrix {
    let mut seeds = Vec::from_iter(1..=SEEDS);
    if rng.random_bool(0.5) {
        seeds.shuffle(rng);
    }
    seeds.truncate(pick(rng, &[1, 2, 4, 4, 5, 5]));
    Matrix {
        name,
        seeds,
        min_pass_percent: pick(rng, &[100, 100, 80, 75, 60, 50]),
        variants: pick::<&[_]>(rng, &[&["base"], &["base"], &["base"], &VARIANTS, &["wide"]])
            .into(),
        ablations: rng.random_bool(0.5),
        devices: pick::<&[_]>(rng, &[&[], &[], &[], &["cpu"], &["gpu"], &DEVICES]).into(),
    }
}

/// Each proof draws its own rates. With one rate for all, nearly every proof would be an error.
fn proof(rng: &mut ChaCha8Rng, id: String) -> Proof {
    let crashes = pick(rng, &[0.0, 0.0, 0.0, 0.15]);
    let (must_miss, excuses_casing, has_mean) =
        (rng.random_bool(0.25), rng.random_bool(0.25), rng.random_bool(0.3));
    let mut runs = Vec::new();
    for (variant, device) in VARIANTS.into_iter().flat_map(|v| DEVICES.map(|d| (v, d))) {
        let coverage = pick(rng, &[0.0, 0.0, 0.4, 1.0, 1.0, 1.0]);
        // Other variants bear on no standing by themselves, and records are what the test's time goes to.
        let ablated = must_miss && variant != "base";
        if variant != "base" && !ablated && rng.random_bool(0.5) {
            continue;
        }
        let misses =
            pick(rng, if ablated { &[1.0, 1.0, 1.0, 0.8] } else { &[0.0, 0.0, 0.15, 0.3] });
        let flaws = pick(rng, &[0.0, 0.3, 0.7]);
        let usual = pick(rng, &[Kind::Current, Kind::Current, Kind::Current, Kind::Stale]);
        for seed in 1..=SEEDS {
            let mut add = |ending, kind| runs.push(Run { variant, device, seed, ending, kind });
            if rng.random_bool(coverage) {
                for _ in 0..pick(rng, &[1, 1, 1, 2]) {
                    let ending = if rng.random_bool(crashes) {
                        Ending::Crashed
                    } else if rng.random_bool(misses) {
                        match rng.random_bool(if ablated { 0.1 } else { 0.4 }) {
                            true => pick(rng, &[Ending::Diverged, Ending::NoCasing]),
                            false => Ending::Missed,
                        }
                    } else if rng.random_bool(flaws) {
                        pick(rng, &[Ending::BadCasing, Ending::Low])
                    } else {
                        Ending::Met
                    };
                    add(ending, usual);
                }
            }
            if rng.random_bool(0.12) {
                add(
                    pick(rng, &[Ending::Met, Ending::Missed, Ending::Crashed]),
                    pick(rng, &[Kind::Stale, Kind::Retracted, Kind::Emulated, Kind::Ladder]),
                );
            }
        }
    }
    runs.shuffle(rng);
    Proof {
        id,
        runs,
        known_miss: rng.random_bool(0.15),
        must_miss,
        excuses_casing,
        has_mean,
        excuses_mean: rng.random_bool(0.4),
        damaged_file: rng.random_bool(0.04),
        retracted_damaged_file: rng.random_bool(0.1),
        ..Proof::default()
    }
}
