//! Comparisons that arrive as one verdict on two models.

use super::tally::{Entry, Names, Tally};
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

/// Collects battles, in any order.
#[derive(Debug, Clone)]
pub struct Battles {
    tally: Tally,
    named_clusters: Names,
    unnamed_clusters: u32,
}

impl Default for Battles {
    fn default() -> Self {
        Self::new()
    }
}

impl Battles {
    /// An empty collection.
    pub fn new() -> Self {
        Self {
            tally: Tally::default(),
            named_clusters: Names::per_row("clusters"),
            unnamed_clusters: 0,
        }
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
        let half_wins = match outcome {
            Outcome::Win if a != b => 2,
            Outcome::Tie if a != b => 1,
            Outcome::Loss if a != b => 0,
            _ => {
                self.tally.skipped_rows += 1;
                return Ok(());
            }
        };
        let (a, b) = (self.tally.model(a)?, self.tally.model(b)?);
        let stratum = self.tally.stratum(stratum)?;
        self.tally.meet(a, b)?;
        // Named clusters take the even numbers and unnamed ones the odd, so that the two can mix.
        let cluster = match cluster {
            Some(name) => 2 * self.named_clusters.id(name)?,
            None => {
                self.unnamed_clusters += 1;
                2 * self.unnamed_clusters - 1
            }
        };
        let mut sides = [(a, half_wins), (b, 2 - half_wins)];
        // Then input that is grouped by cluster is often sorted already.
        sides.sort_unstable();
        self.tally.entries.extend(sides.map(|(model, half_wins)| Entry {
            cluster,
            model,
            stratum,
            half_wins,
            comparisons: 1,
        }));
        Ok(())
    }

    /// Estimates, standardises and ranks.
    pub fn analyse(self, options: &Options) -> Result<Analysis, Error> {
        drop(self.named_clusters);
        analyse::analyse(self.tally, options)
    }
}
