//! Seeded draws for the simulations that test the statistics.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// The generator is one that is quick without optimisation.
pub(super) struct Draws(Xoshiro256PlusPlus);

impl Draws {
    pub(super) fn new() -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(1))
    }

    pub(super) fn uniform(&mut self) -> f64 {
        self.0.random()
    }

    pub(super) fn exponential(&mut self) -> f64 {
        -(1.0 - self.uniform()).ln()
    }

    /// By Box and Muller's transform.
    pub(super) fn normal(&mut self, mean: f64, sd: f64) -> f64 {
        let radius = (2.0 * self.exponential()).sqrt();
        mean + sd * radius * (std::f64::consts::TAU * self.uniform()).cos()
    }
}
