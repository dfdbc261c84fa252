//! What battles and scores are both reduced to, and the limits on its size.

use super::Error;
use super::clusters::Clusters;

/// Rank sets weigh every pair of models, so time and memory grow with the square of this.
const MAX_MODELS: usize = 2_000;
const MAX_STRATA: usize = 1_000;
/// Keeps counts, and twice the number of a name, within `u32`.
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

#[derive(Debug, Clone)]
pub(super) struct Tally {
    pub models: Names,
    pub strata: Names,
    pub clusters: Clusters,
    /// How often each pair met.
    pub meetings: Pairs<u32>,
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
            clusters: Clusters::default(),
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

    /// Counts comparisons as they arrive, so that too many are refused before any is worked on.
    pub fn count(&mut self, comparisons: u64) -> Result<(), Error> {
        let (what, limit) = ("comparisons", MAX_ROWS);
        if self.comparisons + comparisons > limit as u64 {
            return Err(Error::TooMany { what, limit });
        }
        self.comparisons += comparisons;
        Ok(())
    }

    /// Notes that every two of `models`, which are in rising order, met once.
    pub fn meet(&mut self, models: &[u16]) {
        for (index, &high) in models.iter().enumerate() {
            let meetings = self.meetings.below_mut(high.into());
            models[..index].iter().for_each(|&low| meetings[usize::from(low)] += 1);
        }
    }
}
