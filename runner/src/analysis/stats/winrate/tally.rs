//! Wins and comparisons for each cluster, model and stratum: all that the analysis needs.

use super::Error;

/// Rank sets weigh every pair of models, so time and memory grow with the square of this.
const MAX_MODELS: usize = 2_000;
const MAX_STRATA: usize = 1_000;
/// Keeps a count of half wins within `u32`.
const MAX_ROWS: usize = 2_000_000_000;

/// Numbers names in order of appearance.
#[derive(Debug, Clone)]
pub(super) struct Names {
    ids: foldhash::HashMap<Box<str>, u32>,
    what: &'static str,
    limit: usize,
}

impl Names {
    fn new(what: &'static str, limit: usize) -> Self {
        let ids = foldhash::HashMap::default();
        Self { ids, what, limit }
    }

    /// For names of which every row may bring a new one.
    pub fn per_row(what: &'static str) -> Self {
        Self::new(what, MAX_ROWS)
    }

    pub fn id(&mut self, name: &str) -> Result<u32, Error> {
        if let Some(&id) = self.ids.get(name) {
            return Ok(id);
        }
        let Self { what, limit, .. } = *self;
        if self.len() == limit {
            return Err(Error::TooMany { what, limit });
        }
        let id = self.len() as u32;
        self.ids.insert(name.into(), id);
        Ok(id)
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// The names, indexed by their numbers.
    pub fn to_vec(&self) -> Vec<String> {
        let mut names = vec![String::new(); self.len()];
        for (name, &id) in &self.ids {
            names[id as usize] = name.to_string();
        }
        names
    }
}

/// One value for each unordered pair of models. Adding a model only appends.
#[derive(Debug, Clone, Default)]
pub(super) struct Pairs<T>(Vec<T>);

impl<T: Clone + Default> Pairs<T> {
    pub fn new(models: usize) -> Self {
        Self(vec![T::default(); Self::start(models)])
    }

    fn start(model: usize) -> usize {
        model * model.saturating_sub(1) / 2
    }

    fn grow(&mut self, models: usize) {
        self.0.resize(Self::start(models), T::default());
    }

    pub fn get(&self, a: usize, b: usize) -> &T {
        &self.0[Self::start(a.max(b)) + a.min(b)]
    }

    /// The pairs of `model` with each model that has a lower number.
    pub fn below_mut(&mut self, model: usize) -> &mut [T] {
        &mut self.0[Self::start(model)..][..model]
    }
}

/// What one model did in one cluster and stratum. Kept small: there may be two for each row.
#[derive(Debug, Clone, Copy)]
pub(super) struct Entry {
    pub cluster: u32,
    pub model: u16,
    pub stratum: u16,
    /// Two for a win and one for a tie, so that sums are exact.
    pub half_wins: u32,
    pub comparisons: u32,
}

impl Entry {
    fn key(&self) -> u64 {
        u64::from(self.cluster) << 32 | u64::from(self.model) << 16 | u64::from(self.stratum)
    }
}

#[derive(Debug, Clone)]
pub(super) struct Tally {
    pub models: Names,
    pub strata: Names,
    pub entries: Vec<Entry>,
    /// How often each pair met.
    pub meetings: Pairs<u64>,
    /// Whether any row named a stratum.
    pub stratified: bool,
    /// Whether the two sides of some comparison lay in different strata.
    pub sides_differ: bool,
    pub skipped_rows: u64,
    pub comparisons: u64,
}

impl Default for Tally {
    fn default() -> Self {
        Self {
            models: Names::new("models", MAX_MODELS),
            strata: Names::new("strata", MAX_STRATA),
            entries: Vec::new(),
            meetings: Pairs::default(),
            stratified: false,
            sides_differ: false,
            skipped_rows: 0,
            comparisons: 0,
        }
    }
}

impl Tally {
    pub fn model(&mut self, name: &str) -> Result<u16, Error> {
        let id = self.models.id(name)?;
        self.meetings.grow(self.models.len());
        Ok(id as u16)
    }

    pub fn stratum(&mut self, name: Option<&str>) -> Result<u16, Error> {
        self.stratified |= name.is_some();
        Ok(self.strata.id(name.unwrap_or_default())? as u16)
    }

    /// Counts one comparison between two different models.
    pub fn meet(&mut self, a: u16, b: u16) -> Result<(), Error> {
        let (what, limit) = ("comparisons", MAX_ROWS);
        if self.comparisons == limit as u64 {
            return Err(Error::TooMany { what, limit });
        }
        self.comparisons += 1;
        self.meetings.below_mut(a.max(b).into())[usize::from(a.min(b))] += 1;
        Ok(())
    }
}

/// Orders entries by cluster, model and stratum, and sums those that share all three.
pub(super) fn merge(entries: &mut Vec<Entry>) {
    entries.sort_unstable_by_key(Entry::key);
    entries.dedup_by(|next, kept| {
        let same = next.key() == kept.key();
        if same {
            kept.half_wins += next.half_wins;
            kept.comparisons += next.comparisons;
        }
        same
    });
}

/// The runs of merged entries that share a cluster.
pub(super) fn by_cluster(entries: &[Entry]) -> impl Iterator<Item = &[Entry]> {
    entries.chunk_by(|a, b| a.cluster == b.cluster)
}
