//! The token of an identifier: waves of its salted hashes. Nothing in it is learned.

use std::f32::consts::PI;

use proof_kernels::waves::Waves;

use crate::chance::scramble;

/// How many hashes of an identifier are summed into its token.
const HASHES: usize = 4;
const LOWEST_FREQUENCY: f32 = PI / 256.0;
const OCTAVES: f32 = 12.0;

pub(super) struct Hasher {
    waves: Waves,
    /// Minus the mean token. The slow cosines are nearly 1 for every identifier, and left in they
    /// would make any two tokens look alike.
    offset: Vec<f32>,
    own_salt: u64,
}

impl Hasher {
    /// Given a field's number, its tokens are unrelated to those of any other field.
    pub(super) fn new(width: usize, apart: Option<usize>) -> Self {
        let octave = |pair: usize| OCTAVES * pair as f32 / (width / 2 - 1) as f32;
        let frequencies = (0..width / 2).map(|pair| LOWEST_FREQUENCY * libm::exp2f(octave(pair)));
        let mean_cosine = |frequency| libm::sinf(frequency) / frequency;
        Self {
            offset: frequencies
                .clone()
                .flat_map(|frequency| [0.0, -(HASHES as f32) * mean_cosine(frequency)])
                .collect(),
            waves: Waves::new(frequencies),
            own_salt: apart.map_or(0, |field| scramble(field as u64 + 1)),
        }
    }

    pub(super) fn write(&self, digest: u64, salt: u64, token: &mut [f32]) {
        token.copy_from_slice(&self.offset);
        let salted = scramble(digest ^ salt ^ self.own_salt);
        let hashes: [f32; HASHES] = std::array::from_fn(|hash| {
            scramble(salted.wrapping_add(hash as u64)) as i64 as f32 / i64::MAX as f32
        });
        self.waves.add(&hashes, token);
    }
}
