//! The noise in a change that is paired example by example (Miller, "Adding Error Bars to Evals", 2024).
//!
//! Both the examples and the seeds are samples, and they are crossed, so the variance is clustered
//! in both ways (Cameron, Gelbach and Miller, 2011). Seeds that give one result add nothing to either
//! part, and so count once.

use super::{Noise, Paired, difference};
use crate::analysis::stats::sample;

/// One example at one seed. Examples and clusters are numbered from 0, in the same way at every seed.
pub(crate) struct PairedExample {
    pub example: usize,
    pub cluster: usize,
    pub before: f64,
    pub after: f64,
}

/// Running sums over the seeds, so that only one seed's examples are held at a time.
#[derive(Default)]
pub(crate) struct ExampleChanges {
    /// What each example adds to the seeds' mean changes.
    examples: Vec<f64>,
    clusters: Vec<Share>,
    seeds: Vec<SeedChange>,
    moved: bool,
}

/// What a cluster adds to a mean change, and its weight in that mean.
#[derive(Clone, Copy, Default)]
struct Share {
    change: f64,
    weight: f64,
}

struct SeedChange {
    mean: f64,
    /// Of the mean, over this seed's clusters.
    variance: f64,
    /// The mean's standard error if each cluster were as likely to have moved the other way.
    chance_error: f64,
}

/// What the verdicts need to know of the examples behind a change.
#[derive(Debug)]
pub(super) struct Sampled {
    /// How many clusters moved.
    pub movers: usize,
    /// The change that flips of single examples would make by chance.
    pub grain: f64,
    /// The change that flips of whole clusters would make by chance, at each seed.
    pub chance_errors: Vec<f64>,
}

impl ExampleChanges {
    /// `examples` are finite, and at least one.
    pub(crate) fn add_seed(&mut self, examples: &[PairedExample]) {
        let weight = 1.0 / examples.len() as f64;
        let mut clusters = Vec::<Share>::new();
        for &PairedExample { example, cluster, before, after } in examples {
            let change = weight * difference((before, after));
            self.moved |= change != 0.0;
            *grown(&mut self.examples, example) += change;
            grown(&mut clusters, cluster).add(Share { change, weight });
        }
        let mean = clusters.iter().map(|share| share.change).sum();
        let chance_error = length(clusters.iter().map(|share| share.change));
        self.seeds.push(SeedChange { mean, variance: scatter(&clusters, mean), chance_error });
        for (cluster, share) in clusters.into_iter().enumerate() {
            grown(&mut self.clusters, cluster).add(share);
        }
    }

    /// `seeds` has the figure before and after of each seed that was added.
    pub(crate) fn paired(self, seeds: &[(f64, f64)]) -> Paired {
        let (count, clusters) = (self.seeds.len() as f64, self.clusters.len());
        let means = Vec::from_iter(self.seeds.iter().map(|seed| seed.mean));
        let mut noise = Vec::new();
        if clusters > 1 {
            let scatter = scatter(&self.clusters, sample::mean(&means));
            let variance = scatter * clusters as f64 / (clusters - 1) as f64;
            noise.push(Noise {
                standard_error: variance.sqrt() / count,
                degrees_of_freedom: clusters - 1,
            });
            noise.extend(sample::deviation(&means).map(|sd| {
                // The seeds' means differ through the noise of single examples too, which is counted
                // above. Few seeds often agree by chance, so the fewer they are, the less is taken off.
                let counted = self.seeds.iter().map(|seed| seed.variance).sum::<f64>() / count;
                let variance = (sd * sd - counted * (count - 2.0) / (count - 1.0)).max(0.0);
                Noise {
                    standard_error: (variance / count).sqrt(),
                    degrees_of_freedom: means.len() - 1,
                }
            }));
        }
        let moved = |share: &&Share| !sample::is_rounding(share.change, share.weight * seeds[0].0);
        let sampled = Sampled {
            movers: self.clusters.iter().filter(moved).count(),
            grain: length(self.examples.iter().copied()) / count,
            chance_errors: self.seeds.iter().map(|seed| seed.chance_error).collect(),
        };
        Paired { moved: self.moved, noise, sampled: Some(sampled), ..Paired::of(seeds) }
    }
}

impl Share {
    fn add(&mut self, other: Self) {
        self.change += other.change;
        self.weight += other.weight;
    }
}

/// The sum of squares of what the clusters add beyond their part of the mean.
fn scatter(clusters: &[Share], mean: f64) -> f64 {
    length(clusters.iter().map(|share| share.change - mean * share.weight)).powi(2)
}

fn length(parts: impl Iterator<Item = f64>) -> f64 {
    parts.map(|part| part * part).sum::<f64>().sqrt()
}

fn grown<T: Clone + Default>(list: &mut Vec<T>, index: usize) -> &mut T {
    if list.len() <= index {
        list.resize(index + 1, T::default());
    }
    &mut list[index]
}
