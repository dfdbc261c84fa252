//! Win rates over a mix of strata, and their cluster-robust covariance.
//!
//! Clusters are visited one at a time, and each touches only the models in it, so no
//! clusters × models matrix is ever held.

use super::clusters::{Clusters, Entry};
use super::estimate::Intervals;
use super::tally::Pairs;
use super::{Estimate, NEGLIGIBLE};

/// One model in one stratum.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Cell {
    pub comparisons: u64,
    clusters: u64,
    points: f64,
    rate: f64,
    /// Turns a cluster's surplus of wins into its influence on the rate. It holds the small-sample
    /// factor, which belongs to the cell because the cell spends a degree of freedom on its mean.
    leverage: f64,
    variance: f64,
}

impl Cell {
    fn influence(&self, entry: &Entry) -> f64 {
        let expected = f64::from(entry.comparisons) * self.rate;
        self.leverage * (entry.points - expected)
    }

    fn df(&self) -> f64 {
        match self.clusters {
            0 | 1 => f64::NAN,
            clusters => (clusters - 1) as f64,
        }
    }

    /// `across` is the same cell under a second clustering, whose noise is added.
    pub fn estimate(&self, across: Option<&Self>, intervals: &mut Intervals) -> Estimate {
        let own = (self.variance, self.df());
        let (variance, df) = across.map_or(own, |cell| add_noise(own, (cell.variance, cell.df())));
        intervals.estimate(self.comparisons, self.clusters, self.rate, variance, df)
    }
}

/// The sum of two variances, with the fewer of their degrees of freedom. Satterthwaite's rule would
/// give more just when a few seeds happen to agree, and so two to three times the false alarms.
fn add_noise((own, own_df): (f64, f64), (more, more_df): (f64, f64)) -> (f64, f64) {
    if more.sqrt() <= NEGLIGIBLE {
        return (own, own_df);
    }
    // Not `min`, which would drop a NaN.
    (own + more, if own_df > more_df { more_df } else { own_df })
}

/// Sums over the clusters that hold both models of a pair.
#[derive(Debug, Clone, Copy, Default)]
struct Shared {
    squared_difference: f64,
    squares: [f64; 2],
}

/// Every model's rate over one mix.
pub(super) struct Fit {
    pub estimates: Vec<Estimate>,
    variances: Vec<f64>,
    shared: Pairs<Shared>,
    /// The same rates under a second clustering, whose noise is added.
    across: Option<Box<Fit>>,
}

impl Fit {
    /// The standard error of the difference between two models' rates.
    ///
    /// `V_aa + V_bb − 2 V_ab` would leave rounding error where the answer is zero, and a zero
    /// calls for a more cautious test. Here the parts outside the shared clusters cancel exactly.
    pub fn difference_se(&self, a: usize, b: usize) -> f64 {
        let shared = self.shared.get(a, b);
        let low_alone = self.variances[a.min(b)] - shared.squares[0];
        let high_alone = self.variances[a.max(b)] - shared.squares[1];
        let across = self.across.as_ref().map_or(0.0, |fit| fit.difference_se(a, b).powi(2));
        (shared.squared_difference + low_alone + high_alone + across).sqrt()
    }

    pub fn widened(mut self, across: Self, intervals: &mut Intervals) -> Self {
        for (model, own) in self.estimates.iter_mut().enumerate() {
            let more = (across.variances[model], across.estimates[model].clusters as f64 - 1.0);
            let (variance, df) = add_noise((self.variances[model], own.df), more);
            *own = intervals.estimate(own.n, own.clusters, own.win_rate, variance, df);
        }
        Self { across: Some(Box::new(across)), ..self }
    }
}

/// Clusters, with their totals by model and stratum.
pub(super) struct Cells<'a> {
    clusters: &'a Clusters,
    cells: Vec<Vec<Cell>>,
}

impl<'a> Cells<'a> {
    /// A cell with fewer than `min_count` comparisons gets no rate.
    pub fn new(clusters: &'a Clusters, models: usize, strata: usize, min_count: u64) -> Self {
        let mut cells = vec![vec![Cell::default(); strata]; models];
        for entry in clusters.entries() {
            let cell = &mut cells[usize::from(entry.model)][usize::from(entry.stratum)];
            cell.comparisons += u64::from(entry.comparisons);
            cell.points += entry.points;
            cell.clusters += 1;
        }
        for cell in cells.iter_mut().flatten() {
            let n = cell.comparisons as f64;
            cell.leverage = (cell.clusters as f64 / cell.df()).sqrt() / n;
            cell.rate = match cell.comparisons >= min_count {
                true => cell.points / n,
                false => f64::NAN,
            };
        }
        for entry in clusters.entries() {
            let cell = &mut cells[usize::from(entry.model)][usize::from(entry.stratum)];
            cell.variance += cell.influence(entry).powi(2);
        }
        Self { clusters, cells }
    }

    /// For a second clustering, in which a cell with one cluster adds no noise that can be seen.
    pub fn across(clusters: &'a Clusters, models: usize, strata: usize) -> Self {
        let mut across = Self::new(clusters, models, strata, 1);
        for cell in across.cells.iter_mut().flatten().filter(|cell| cell.clusters == 1) {
            (cell.leverage, cell.variance) = (0.0, 0.0);
        }
        across
    }

    /// For each model, its cell in each stratum.
    pub fn by_model(&self) -> &[Vec<Cell>] {
        &self.cells
    }

    pub fn fit(&self, mix: &[f64], intervals: &mut Intervals) -> Fit {
        let models = self.cells.len();
        let mut variances = vec![0.0; models];
        let mut clusters = vec![0; models];
        let mut shared = Pairs::<Shared>::new(models);
        let mut influences = Vec::new();
        for cluster in self.clusters.iter() {
            self.influences(cluster, mix, &mut influences);
            for (index, &(high, on_high)) in influences.iter().enumerate() {
                variances[high] += on_high * on_high;
                clusters[high] += 1;
                let pairs = shared.below_mut(high);
                for &(low, on_low) in &influences[..index] {
                    let pair = &mut pairs[low];
                    pair.squared_difference += (on_high - on_low) * (on_high - on_low);
                    pair.squares[0] += on_low * on_low;
                    pair.squares[1] += on_high * on_high;
                }
            }
        }
        let estimates = (0..models).map(|model| {
            let (n, rate, df) = combine(&self.cells[model], mix);
            let most = clusters[model] as f64 - 1.0;
            // Not `min`, which would drop a NaN.
            let df = if df > most { most } else { df };
            intervals.estimate(n, clusters[model], rate, variances[model], df)
        });
        Fit { estimates: estimates.collect(), variances, shared, across: None }
    }

    /// One cluster's influence on each model in it. Summing over strata before anything is squared
    /// keeps the covariance between the strata that the cluster spans.
    fn influences(&self, cluster: &[Entry], mix: &[f64], into: &mut Vec<(usize, f64)>) {
        into.clear();
        for entry in cluster {
            let (model, stratum) = (usize::from(entry.model), usize::from(entry.stratum));
            if mix[stratum] > 0.0 {
                let influence = mix[stratum] * self.cells[model][stratum].influence(entry);
                match into.last_mut() {
                    Some((last, sum)) if *last == model => *sum += influence,
                    _ => into.push((model, influence)),
                }
            }
        }
    }
}

/// A model's comparisons, rate and Satterthwaite degrees of freedom over the strata in use.
fn combine(cells: &[Cell], mix: &[f64]) -> (u64, f64, f64) {
    let in_use = || cells.iter().zip(mix).filter(|(_, share)| **share > 0.0);
    let sum = |term: fn(&Cell, f64) -> f64| in_use().map(|(c, &p)| term(c, p)).sum::<f64>();
    // Dividing by the shares' own sum makes an unbeaten model's rate exactly 1.
    let rate = sum(|cell, share| share * cell.rate) / sum(|_, share| share);
    let df = match in_use().collect::<Vec<_>>()[..] {
        [(only, _)] => only.df(),
        _ => {
            sum(|cell, share| share * share / cell.clusters as f64).powi(2)
                / sum(|cell, share| (share * share / cell.clusters as f64).powi(2) / cell.df())
        }
    };
    (in_use().map(|(cell, _)| cell.comparisons).sum(), rate, df)
}
