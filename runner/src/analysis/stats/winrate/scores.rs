//! Comparisons that arrive as each model's score on each item.

use super::tally::{Entry, Names, Tally};
use super::{Analysis, Error, Options, analyse};

#[derive(Debug, Clone, Copy)]
struct Score {
    value: f64,
    item: u32,
    model: u16,
    stratum: u16,
}

/// Collects scores, in any order. Every two models scored on one item make one comparison: the
/// higher score wins, and exactly equal scores tie. Negate scores of which lower is better.
#[derive(Debug, Clone)]
pub struct Scores {
    tally: Tally,
    items: Names,
    named_clusters: Names,
    cluster_of_item: Vec<u32>,
    seen: foldhash::HashSet<(u32, u16)>,
    scores: Vec<Score>,
}

impl Default for Scores {
    fn default() -> Self {
        Self::new()
    }
}

impl Scores {
    /// An empty collection.
    pub fn new() -> Self {
        Self {
            tally: Tally::default(),
            items: Names::per_row("items"),
            named_clusters: Names::per_row("clusters"),
            cluster_of_item: Vec::new(),
            seen: foldhash::HashSet::default(),
            scores: Vec::new(),
        }
    }

    /// Adds the score of `model` on `item`. Without a `cluster` the item is a cluster of its own.
    /// A NaN score is skipped and counted, and so is a score that has no other to meet.
    pub fn add(
        &mut self,
        model: &str,
        item: &str,
        score: f64,
        cluster: Option<&str>,
        stratum: Option<&str>,
    ) -> Result<(), Error> {
        let model_id = self.tally.model(model)?;
        let stratum = self.tally.stratum(stratum)?;
        // Named clusters take the even numbers and unnamed ones the odd, so that the two can mix.
        let named = cluster.map(|name| self.named_clusters.id(name)).transpose()?;
        let item_id = self.items.id(item)?;
        let cluster = named.map_or(2 * item_id + 1, |id| 2 * id);
        match self.cluster_of_item.get(item_id as usize) {
            None => self.cluster_of_item.push(cluster),
            Some(&known) if known != cluster => return Err(Error::SplitItem(item.into())),
            Some(_) => {}
        }
        if !self.seen.insert((item_id, model_id)) {
            let (model, item) = (model.into(), item.into());
            return Err(Error::RepeatedScore { model, item });
        }
        if score.is_nan() {
            self.tally.skipped_rows += 1;
        } else {
            self.scores.push(Score { value: score, item: item_id, model: model_id, stratum });
        }
        Ok(())
    }

    /// Estimates, standardises and ranks.
    pub fn analyse(self, options: &Options) -> Result<Analysis, Error> {
        analyse::analyse(self.into_tally()?, options)
    }

    fn into_tally(self) -> Result<Tally, Error> {
        let (mut tally, mut scores) = (self.tally, self.scores);
        scores.sort_unstable_by(|a, b| a.item.cmp(&b.item).then(a.value.total_cmp(&b.value)));
        for item in scores.chunk_by(|a, b| a.item == b.item) {
            if item.len() == 1 {
                tally.skipped_rows += 1;
                continue;
            }
            tally.sides_differ |= item.iter().any(|score| score.stratum != item[0].stratum);
            for (index, score) in item.iter().enumerate() {
                for other in &item[..index] {
                    tally.meet(score.model, other.model)?;
                }
            }
            let mut beaten = 0;
            for tied in item.chunk_by(|a, b| a.value == b.value) {
                tally.entries.extend(tied.iter().map(|score| Entry {
                    cluster: self.cluster_of_item[score.item as usize],
                    model: score.model,
                    stratum: score.stratum,
                    half_wins: (2 * beaten + tied.len() - 1) as u32,
                    comparisons: (item.len() - 1) as u32,
                }));
                beaten += tied.len();
            }
        }
        Ok(tally)
    }
}
