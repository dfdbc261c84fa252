//! Comparisons that arrive as one verdict on two models.

use super::clusters::Entry;
use super::tally::Tally;
use super::{Analysis, Error, Options, analyse};

/// How a battle ended for the first of its two models.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// The first model won.
    Win,
    /// Half a win for each.
    Tie,
    /// The second model won.
    Loss,
    /// Nobody decided: the battle is skipped and counted.
    NoVerdict,
}

impl Outcome {
    /// The first model's share of the point, or NaN.
    pub(crate) fn share(self) -> f64 {
        match self {
            Self::Win => 1.0,
            Self::Tie => 0.5,
            Self::Loss => 0.0,
            Self::NoVerdict => f64::NAN,
        }
    }
}

#[derive(Debug, Clone, Copy)]
struct Battle {
    models: [u16; 2],
    stratum: u16,
    share: f64,
}

impl Battle {
    fn sides(self) -> [Entry; 2] {
        let Self { models: [a, b], stratum, share } = self;
        [(a, share), (b, 1.0 - share)].map(|(model, points)| Entry {
            model,
            stratum,
            comparisons: 1,
            points,
        })
    }
}

/// Stands for a cluster's name, which may be a whole prompt: 128 bits of its BLAKE3 hash.
type Digest = u128;

/// Collects battles, in any order.
#[derive(Debug, Clone)]
pub struct Battles {
    tally: Tally,
    /// The battles of named clusters, dealt out by one byte of the digest. A pile can be grouped
    /// within the processor's cache, where one table of all the names would miss it on every row.
    piles: Vec<Vec<(Digest, Battle)>>,
}

impl Default for Battles {
    fn default() -> Self {
        Self::new()
    }
}

impl Battles {
    /// An empty collection.
    pub fn new() -> Self {
        Self { tally: Tally::default(), piles: vec![Vec::new(); 256] }
    }

    /// Adds one battle of `a` against `b`. Without a `cluster` it is a cluster of its own.
    /// A battle of a model against itself is skipped and counted.
    pub fn add(
        &mut self,
        a: &str,
        b: &str,
        outcome: Outcome,
        cluster: Option<&str>,
        stratum: Option<&str>,
    ) -> Result<(), Error> {
        self.add_share(a, b, outcome.share(), cluster, stratum)
    }

    /// As [`Self::add`], where `a` takes any `share` of the point from 0 to 1. NaN is no verdict.
    pub(crate) fn add_share(
        &mut self,
        a: &str,
        b: &str,
        share: f64,
        cluster: Option<&str>,
        stratum: Option<&str>,
    ) -> Result<(), Error> {
        if share.is_nan() || a == b {
            self.skip();
            return Ok(());
        }
        let (a, b) = (self.tally.model(a)?, self.tally.model(b)?);
        let battle = Battle { models: [a, b], stratum: self.tally.stratum(stratum)?, share };
        self.tally.count(1)?;
        self.tally.meet(&[a.min(b), a.max(b)]);
        match cluster {
            Some(name) => {
                let hash: [u8; 32] = blake3::hash(name.as_bytes()).into();
                let digest = Digest::from_le_bytes(std::array::from_fn(|at| hash[at]));
                self.piles[usize::from(hash[0])].push((digest, battle));
            }
            None => self.tally.clusters.push(&mut battle.sides()),
        }
        Ok(())
    }

    /// Counts a row that makes no comparison.
    pub(crate) fn skip(&mut self) {
        self.tally.skipped_rows += 1;
    }

    /// Estimates, standardises and ranks.
    pub fn analyse(self, options: &Options) -> Result<Analysis, Error> {
        self.analyse_sparsely(options).map(Analysis::filled)
    }

    /// As [`Self::analyse`], but `per_stratum` lists a model only where it has a comparison.
    pub(crate) fn analyse_sparsely(self, options: &Options) -> Result<Analysis, Error> {
        let Self { mut tally, piles } = self;
        let mut entries = Vec::new();
        for mut pile in piles {
            pile.sort_unstable_by_key(|(cluster, _)| *cluster);
            for cluster in pile.chunk_by(|a, b| a.0 == b.0) {
                entries.clear();
                entries.extend(cluster.iter().flat_map(|(_, battle)| battle.sides()));
                tally.clusters.push(&mut entries);
            }
        }
        analyse::analyse(tally, None, options)
    }
}
