//! The chance that several fresh seeds meet a bound.
//!
//! They share one unknown mean and spread, so their misses come together, and a binomial with one
//! seed's chance would make several misses look far too rare. The binomial is instead averaged over
//! many worlds, in each of which the unknowns take a value from their posterior distribution.

use std::collections::BTreeMap;
use std::rc::Rc;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use statrs::distribution::{Beta, Binomial, ChiSquared, ContinuousCDF, DiscreteCDF, Normal};

use super::{Basis, Forecast};

/// Two consecutive Fibonacci numbers, whose lattice covers the plane of two unknowns evenly.
const WORLDS: usize = 2584;
const STRIDE: usize = 1597;

pub(crate) struct Worlds {
    quantiles: BTreeMap<Distribution, Rc<[f64]>>,
    shuffler: Xoshiro256PlusPlus,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Distribution {
    Normal,
    /// With so many degrees of freedom.
    ChiSquared(usize),
    Beta(usize, usize),
}

/// The chance that one seed meets a bound, in each world.
pub(crate) struct Chances(Vec<f64>);

impl Worlds {
    pub(crate) fn new() -> Self {
        Self { quantiles: BTreeMap::new(), shuffler: Xoshiro256PlusPlus::seed_from_u64(0) }
    }

    /// For a forecast of one fresh seed. The worlds come in a new order each time, so that the
    /// unknowns of two checks are independent.
    pub(crate) fn chances(&mut self, forecast: &Forecast) -> Chances {
        let mut chances = match &forecast.basis {
            Basis::Counts { met, missed } => {
                self.quantiles(Distribution::Beta(met + 1, missed + 1)).to_vec()
            }
            Basis::Sides(sides) => sides.iter().fold(vec![1.0; WORLDS], |left, (side, at)| {
                let risks = left.iter().zip(side.risks(*at, self));
                risks.map(|(left, risk)| (left - risk).max(0.0)).collect()
            }),
        };
        chances.shuffle(&mut self.shuffler);
        Chances(chances)
    }

    /// One value for each world. The normal ones are independent of the others.
    pub(super) fn quantiles(&mut self, distribution: Distribution) -> Rc<[f64]> {
        fn of(distribution: impl ContinuousCDF<f64, f64>, stride: usize) -> Rc<[f64]> {
            let share = |world: usize| ((world * stride % WORLDS) as f64 + 0.5) / WORLDS as f64;
            (0..WORLDS).map(|world| distribution.inverse_cdf(share(world))).collect()
        }
        let positive = "a forecast has two values or more, so every parameter is positive";
        Rc::clone(self.quantiles.entry(distribution).or_insert_with(|| match distribution {
            Distribution::Normal => of(Normal::standard(), STRIDE),
            Distribution::ChiSquared(df) => of(ChiSquared::new(df as f64).expect(positive), 1),
            Distribution::Beta(a, b) => of(Beta::new(a as f64, b as f64).expect(positive), 1),
        }))
    }
}

impl Chances {
    /// Of meeting all of several bounds, which are missed independently.
    pub(crate) fn of_all(each: Vec<&Self>) -> Self {
        Self((0..WORLDS).map(|world| each.iter().map(|one| one.0[world]).product()).collect())
    }

    /// The chance of no more than so many misses among so many fresh seeds.
    pub(crate) fn of_at_most(&self, misses: usize, seeds: usize) -> f64 {
        let in_world = |chance: &f64| {
            Binomial::new(1.0 - chance, seeds as u64).map_or(0.0, |all| all.cdf(misses as u64))
        };
        self.0.iter().map(in_world).sum::<f64>() / WORLDS as f64
    }
}
