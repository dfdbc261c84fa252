//! The choices that an analysis leaves to its user.

use std::str::FromStr;

use super::Error;

/// How to analyse comparisons. Start from the default and set fields.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// The mix of strata to standardise to. Uniform by default.
    pub target: Target,
    /// The fewest comparisons that give a model a rate in a stratum. 1 by default.
    pub min_count: u64,
    /// One minus the confidence level of intervals and rank sets. 0.05 by default.
    pub alpha: f64,
}

impl Default for Options {
    fn default() -> Self {
        Self { target: Target::Uniform, min_count: 1, alpha: 0.05 }
    }
}

/// The weight of each stratum on the standardised board.
///
/// Parses from `uniform`, `observed`, or weights such as `coding=2,math=1`.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Target {
    /// Every stratum counts the same.
    Uniform,
    /// Each stratum counts by its share of all comparisons.
    Observed,
    /// Relative weights by name. A stratum that is not listed gets none.
    Supplied(Vec<(String, f64)>),
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let weight = |part: &str| {
            let (name, weight) = part.rsplit_once('=')?;
            Some((name.trim().to_owned(), weight.trim().parse().ok()?))
        };
        match text.trim().to_lowercase().as_str() {
            "uniform" => Ok(Self::Uniform),
            "observed" => Ok(Self::Observed),
            _ => {
                (text.split(',').map(weight).collect::<Option<_>>()).map(Self::Supplied).ok_or_else(
                    || Error::Target("must be uniform, observed, or like coding=2,math=1".into()),
                )
            }
        }
    }
}

impl Target {
    /// Each stratum's share, given its number of comparisons. A stratum with none does not exist.
    pub(super) fn mix(&self, strata: &[String], sizes: &[u64]) -> Result<Vec<f64>, Error> {
        let weights = match self {
            Self::Uniform => sizes.iter().map(|&size| size.min(1) as f64).collect(),
            Self::Observed => sizes.iter().map(|&size| size as f64).collect(),
            Self::Supplied(weights) => look_up(weights, strata, sizes).map_err(Error::Target)?,
        };
        let total: f64 = weights.iter().sum();
        if total == 0.0 || !total.is_finite() {
            let reason = format!("has weights that sum to {total}, so it cannot be rescaled to 1");
            return Err(Error::Target(reason));
        }
        Ok(weights.iter().map(|weight| weight / total).collect())
    }
}

fn look_up(given: &[(String, f64)], strata: &[String], sizes: &[u64]) -> Result<Vec<f64>, String> {
    let present = || (0..strata.len()).filter(|&stratum| sizes[stratum] > 0);
    let mut weights = vec![None; strata.len()];
    for (name, weight) in given {
        // A list of weights cannot hold a name's commas.
        let found = (present().find(|&stratum| strata[stratum] == *name))
            .or_else(|| present().find(|&stratum| strata[stratum].replace(',', "") == *name));
        let Some(stratum) = found else {
            let mut known: Vec<_> = present().map(|stratum| &strata[stratum]).collect();
            known.sort();
            return Err(format!("names {name:?}, but the strata are {known:?}"));
        };
        if !weight.is_finite() || *weight < 0.0 {
            return Err(format!(
                "gives {name:?} the weight {weight}, which is negative or not finite"
            ));
        }
        if weights[stratum].replace(*weight).is_some() {
            return Err(format!("names {name:?} twice"));
        }
    }
    Ok(weights.into_iter().map(Option::unwrap_or_default).collect())
}
