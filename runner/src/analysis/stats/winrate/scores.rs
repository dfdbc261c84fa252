//! Comparisons that arrive as each model's score on each item.

use super::clusters::Entry;
use super::tally::{Names, Tally};
use super::{Analysis, Error, Options, analyse};

#[derive(Debug, Clone, Copy)]
struct Score {
    value: f64,
    cluster: u32,
    item: u32,
    model: u16,
    stratum: u16,
}

#[derive(Debug, Clone, Copy)]
struct Item {
    cluster: u32,
    scores: u16,
}

/// Collects scores, in any order. Every two models scored on one item make one comparison: the
/// higher score wins, and exactly equal scores tie. Negate scores of which lower is better.
#[derive(Debug, Clone)]
pub struct Scores {
    tally: Tally,
    item_names: Names,
    named_clusters: Names,
    items: Vec<Item>,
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
            item_names: Names::per_row("items"),
            named_clusters: Names::per_row("clusters"),
            items: Vec::new(),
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
        let item_id = self.item_names.id(item)?;
        let cluster = named.map_or(2 * item_id + 1, |id| 2 * id);
        match self.items.get(item_id as usize) {
            None => self.items.push(Item { cluster, scores: 0 }),
            Some(known) if known.cluster != cluster => return Err(Error::SplitItem(item.into())),
            Some(_) => {}
        }
        if !self.seen.insert((item_id, model_id)) {
            let (model, item) = (model.into(), item.into());
            return Err(Error::RepeatedScore { model, item });
        }
        if score.is_nan() {
            self.skip();
            return Ok(());
        }
        let rivals = &mut self.items[item_id as usize].scores;
        self.tally.count((*rivals).into())?;
        *rivals += 1;
        self.scores.push(Score { value: score, cluster, item: item_id, model: model_id, stratum });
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
        analyse::analyse(tally_up(self.tally, self.scores), None, options)
    }

    /// The items so far. They are numbered from 0 in the order of their first scores.
    pub(crate) fn items(&self) -> usize {
        self.items.len()
    }

    /// As [`Self::analyse`], with the noise between a second kind of cluster added. `second` gives
    /// that cluster for each item's number.
    pub(crate) fn analyse_two_ways(
        self,
        second: &[u32],
        options: &Options,
    ) -> Result<Analysis, Error> {
        let moved = |score: &Score| Score { cluster: second[score.item as usize], ..*score };
        let across = tally_up(self.tally.clone(), self.scores.iter().map(moved).collect()).clusters;
        analyse::analyse(tally_up(self.tally, self.scores), Some(across), options)
            .map(Analysis::filled)
    }
}

fn tally_up(mut tally: Tally, mut scores: Vec<Score>) -> Tally {
    scores.sort_unstable_by(|a, b| {
        (a.cluster, a.item).cmp(&(b.cluster, b.item)).then(a.value.total_cmp(&b.value))
    });
    let (mut entries, mut models) = (Vec::new(), Vec::new());
    for cluster in scores.chunk_by(|a, b| a.cluster == b.cluster) {
        entries.clear();
        for item in cluster.chunk_by(|a, b| a.item == b.item) {
            if item.len() == 1 {
                tally.skipped_rows += 1;
                continue;
            }
            tally.sides_differ |= item.iter().any(|score| score.stratum != item[0].stratum);
            models.clear();
            models.extend(item.iter().map(|score| score.model));
            models.sort_unstable();
            tally.meet(&models);
            award(item, &mut entries);
        }
        tally.clusters.push(&mut entries);
    }
    tally
}

/// What each model wins on one item, whose scores are in rising order.
fn award(item: &[Score], entries: &mut Vec<Entry>) {
    let mut beaten = 0;
    for tied in item.chunk_by(|a, b| a.value == b.value) {
        entries.extend(tied.iter().map(|score| Entry {
            model: score.model,
            stratum: score.stratum,
            comparisons: (item.len() - 1) as u32,
            points: beaten as f64 + (tied.len() - 1) as f64 / 2.0,
        }));
        beaten += tied.len();
    }
}
