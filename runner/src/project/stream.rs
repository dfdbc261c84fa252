//! Named random streams. This file is part of every compiled proof's fingerprint.

use std::convert::Infallible;

use rand::{RngExt, SeedableRng, TryRng, seq::SliceRandom};
use rand_chacha::ChaCha12Rng;

/// A portable random generator, keyed by a seed and a name.
///
/// Streams with different names or seeds are unrelated, so one seed's test set is never the next
/// seed's training set, and a new draw from one stream moves no other. It implements
/// [`rand::Rng`] for distributions beyond the ones here, though those of `rand_distr` call the
/// platform's maths and so may differ between machines.
#[derive(Clone, Debug)]
pub struct Stream(ChaCha12Rng);

impl Stream {
    /// The stream called `name` under `seed`.
    pub fn new(seed: u64, name: &str) -> Self {
        let mut key = blake3::Hasher::new_derive_key("proof-runner stream 1");
        key.update(&seed.to_le_bytes()).update(name.as_bytes());
        Self(ChaCha12Rng::from_seed(key.finalize().into()))
    }

    /// A number drawn uniformly between `low` and `high`.
    pub fn uniform(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.0.random::<f64>()
    }

    /// A standard normal number.
    pub fn normal(&mut self) -> f64 {
        proof_math::standard_normal(&mut self.0)
    }

    /// An integer drawn uniformly from `low` to `high`, both included.
    ///
    /// # Panics
    /// If `low` is above `high`.
    pub fn integer(&mut self, low: usize, high: usize) -> usize {
        // rand draws a `usize` by the size of the range, whatever the width of a pointer.
        self.0.random_range(low..=high)
    }

    /// A fair coin.
    pub fn coin(&mut self) -> bool {
        self.0.random()
    }

    /// Puts `items` in a uniformly random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        items.shuffle(&mut self.0);
    }
}

impl TryRng for Stream {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.0.try_next_u32()
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        self.0.try_next_u64()
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.0.try_fill_bytes(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn draws(seed: u64, name: &str) -> [f64; 4] {
        let mut stream = Stream::new(seed, name);
        std::array::from_fn(|_| stream.uniform(0.0, 1.0))
    }

    #[test]
    fn only_the_same_seed_and_name_repeat_a_stream() {
        assert_eq!(draws(1, "train"), draws(1, "train"));
        assert_ne!(draws(1, "train"), draws(1, "test"));
        assert_ne!(draws(1, "test"), draws(2, "train"));
        assert_ne!(draws(1, "train"), draws(2, "train"));
    }

    #[test]
    fn integers_reach_both_ends() {
        let mut stream = Stream::new(7, "dice");
        let seen: std::collections::BTreeSet<_> = (0..200).map(|_| stream.integer(1, 6)).collect();
        assert_eq!(Vec::from_iter(seen), [1, 2, 3, 4, 5, 6]);
    }
}
