//! What an analysis reports. Models and strata are keyed by name.

use std::collections::{BTreeMap, BTreeSet};

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use super::Estimate;
use super::ranks::Rank;

/// Everything known about a set of comparisons. Serialised, it also has the diagnostics that
/// `winrate --json` prints.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Analysis {
    /// The comparisons that were counted.
    pub comparisons: u64,
    /// The rows that made no comparison.
    pub skipped_rows: u64,
    /// The clusters that hold a comparison.
    pub clusters: u64,
    /// One minus the confidence level.
    pub alpha: f64,
    /// The board over all comparisons, whatever their stratum.
    pub raw: BTreeMap<String, Standing>,
    /// The strata that hold a comparison.
    pub(crate) strata: BTreeSet<String>,
    /// Whether the strata describe the prompt.
    pub(crate) cancellation: Cancellation,
    /// Each stratum's rates, by model. Empty if there is no standardised board.
    pub per_stratum: BTreeMap<String, BTreeMap<String, Estimate>>,
    /// How far each model's rate varies between strata.
    pub(crate) spread: BTreeMap<String, Spread>,
    /// Each stratum's share of the target mix. Empty if there is no standardised board.
    pub target: BTreeMap<String, f64>,
    /// The board over the target mix. `None` without strata that describe the prompt.
    pub standardized: Option<BTreeMap<String, Standing>>,
    /// The raw and the standardised rank of each model that standardising moved. Both count only
    /// the models ranked on both boards, so that nobody rises because a rival is unranked.
    pub(crate) moved: BTreeMap<String, [usize; 2]>,
    /// How uneven each model's schedule was.
    pub(crate) imbalance: BTreeMap<String, Imbalance>,
}

impl Analysis {
    /// Whether or not `per_stratum` lists the model there.
    pub(crate) fn in_stratum(&self, stratum: &str, model: &str) -> &Estimate {
        self.per_stratum[stratum].get(model).unwrap_or(&Estimate::NONE)
    }

    /// Lists every model in every stratum, as users of the library are promised.
    pub(super) fn filled(mut self) -> Self {
        for listed in self.per_stratum.values_mut() {
            let all = Filled { listed, board: &self.raw };
            *listed = all.iter().map(|(model, estimate)| (model.clone(), *estimate)).collect();
        }
        self
    }
}

/// One stratum's estimates for all the models on a board. Most can be empty, and two million of
/// those are cheaper to write than to hold.
struct Filled<'a> {
    listed: &'a BTreeMap<String, Estimate>,
    board: &'a Board,
}

impl Filled<'_> {
    fn iter(&self) -> impl Iterator<Item = (&String, &Estimate)> {
        self.board.keys().map(|model| (model, self.listed.get(model).unwrap_or(&Estimate::NONE)))
    }
}

impl Serialize for Filled<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl Serialize for Analysis {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let per_stratum: BTreeMap<_, _> = (self.per_stratum.iter())
            .map(|(stratum, listed)| (stratum, Filled { listed, board: &self.raw }))
            .collect();
        let mut fields = serializer.serialize_struct("Analysis", 13)?;
        fields.serialize_field("comparisons", &self.comparisons)?;
        fields.serialize_field("skipped_rows", &self.skipped_rows)?;
        fields.serialize_field("clusters", &self.clusters)?;
        fields.serialize_field("alpha", &self.alpha)?;
        fields.serialize_field("raw", &self.raw)?;
        fields.serialize_field("strata", &self.strata)?;
        fields.serialize_field("cancellation", &self.cancellation)?;
        fields.serialize_field("per_stratum", &per_stratum)?;
        fields.serialize_field("spread", &self.spread)?;
        fields.serialize_field("target", &self.target)?;
        fields.serialize_field("standardized", &self.standardized)?;
        fields.serialize_field("moved", &self.moved)?;
        fields.serialize_field("imbalance", &self.imbalance)?;
        fields.end()
    }
}

/// Each model's standing.
pub(crate) type Board = BTreeMap<String, Standing>;

/// One model's line on a board.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Standing {
    /// The win rate.
    #[serde(flatten)]
    pub estimate: Estimate,
    /// P(win) − P(loss).
    pub net_benefit: f64,
    /// The interval of `net_benefit`.
    pub net_benefit_ci: [f64; 2],
    /// The odds of the board's own rate, never an average of odds. Infinity serialises as `"inf"`.
    #[serde(serialize_with = "odds")]
    pub win_odds: f64,
    /// The interval of `win_odds`.
    #[serde(serialize_with = "odds_interval")]
    pub win_odds_ci: [f64; 2],
    /// One more than the number of models with a higher rate.
    pub rank: Option<usize>,
    /// The best and the worst plausible rank. These sets hold for all models at once.
    pub rank_simultaneous: Option<[usize; 2]>,
    /// The best and the worst plausible rank, for one model named in advance.
    pub rank_marginal: Option<[usize; 2]>,
    /// Why the model has no rate and no rank. It still counts as an opponent.
    pub unranked: Option<String>,
}

impl Standing {
    pub(super) fn new(estimate: Estimate, rank: Result<Rank, String>) -> Self {
        let net_benefit = |rate: f64| 2.0 * rate - 1.0;
        let odds = |rate: f64| rate / (1.0 - rate);
        let (rank, unranked) = (rank.as_ref().ok().copied(), rank.err());
        Self {
            estimate,
            net_benefit: net_benefit(estimate.win_rate),
            net_benefit_ci: estimate.ci.map(net_benefit),
            win_odds: odds(estimate.win_rate),
            win_odds_ci: estimate.ci.map(odds),
            rank: rank.map(|rank| rank.point),
            rank_simultaneous: rank.map(|rank| rank.simultaneous),
            rank_marginal: rank.map(|rank| rank.marginal),
            unranked,
        }
    }
}

/// Whether a regression on the difference between two sides could adjust for the strata.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub(crate) struct Cancellation {
    /// The largest difference between the two sides' one-hot stratum codes. 0 means that both
    /// always share a stratum; 1 means that the strata do not describe the prompt.
    pub model_side_difference_max_abs: u8,
    /// The number of strata.
    pub levels: usize,
    /// True if there are several strata and they drop out of such a regression, so that only
    /// per-stratum rates can adjust for them.
    pub cancels: bool,
}

/// A model's lowest and highest rate over the strata in which it has one.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct Spread {
    pub min: f64,
    pub min_stratum: String,
    pub max: f64,
    pub max_stratum: String,
}

/// The share of a model's comparisons that would have to move to make its schedule even
/// (a total variation distance): 0 is balanced.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub(crate) struct Imbalance {
    /// Against meeting every other model equally often. Standardising does not correct this.
    pub opponents: f64,
    /// Against the mix of strata in all comparisons. Standardising corrects this.
    pub strata: f64,
}

#[derive(Serialize)]
struct Odds(#[serde(serialize_with = "odds")] f64);

fn odds<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    match value.is_infinite() {
        true => serializer.serialize_str("inf"),
        false => serializer.serialize_f64(*value),
    }
}

fn odds_interval<S: Serializer>(ends: &[f64; 2], serializer: S) -> Result<S::Ok, S::Error> {
    ends.map(Odds).serialize(serializer)
}
