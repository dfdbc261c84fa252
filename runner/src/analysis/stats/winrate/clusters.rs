//! Points and comparisons for each cluster, model and stratum: all that the estimates need.

/// What one model did in one stratum of a cluster. Kept small: there may be two for each row.
#[derive(Debug, Clone, Copy)]
pub(super) struct Entry {
    pub model: u16,
    pub stratum: u16,
    pub comparisons: u32,
    /// One for a win and a half for a tie. Sums of those are exact.
    pub points: f64,
}

impl Entry {
    fn key(&self) -> u32 {
        u32::from(self.model) << 16 | u32::from(self.stratum)
    }

    fn absorb(&mut self, other: &Self) {
        self.comparisons += other.comparisons;
        self.points += other.points;
    }
}

/// Whole clusters, one after another. Nothing is ever sorted across them, so time grows in
/// proportion to their number.
#[derive(Debug, Clone, Default)]
pub(super) struct Clusters {
    /// Within a cluster: in order of model and stratum, and one for each such pair.
    entries: Vec<Entry>,
    lengths: Vec<u32>,
}

impl Clusters {
    /// Adds a cluster, given all its entries in any order.
    pub fn push(&mut self, cluster: &mut [Entry]) {
        cluster.sort_unstable_by_key(Entry::key);
        let start = self.entries.len();
        self.entries.extend(cluster.chunk_by(|a, b| a.key() == b.key()).map(sum));
        self.lengths.extend((!cluster.is_empty()).then_some((self.entries.len() - start) as u32));
    }

    pub fn len(&self) -> usize {
        self.lengths.len()
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn iter(&self) -> impl Iterator<Item = &[Entry]> {
        self.lengths
            .iter()
            .scan(&self.entries[..], |rest, &length| rest.split_off(..length as usize))
    }

    /// Moves everything into stratum 0.
    pub fn pool_strata(&mut self) {
        let (mut read, mut written) = (0, 0);
        for length in &mut self.lengths {
            let (start, end) = (written, read + *length as usize);
            for index in read..end {
                let entry = Entry { stratum: 0, ..self.entries[index] };
                if written > start && self.entries[written - 1].model == entry.model {
                    self.entries[written - 1].absorb(&entry);
                } else {
                    self.entries[written] = entry;
                    written += 1;
                }
            }
            (read, *length) = (end, (written - start) as u32);
        }
        self.entries.truncate(written);
    }
}

fn sum(alike: &[Entry]) -> Entry {
    let mut total = alike[0];
    alike[1..].iter().for_each(|entry| total.absorb(entry));
    total
}
