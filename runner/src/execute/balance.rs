//! Splits a plan into shards that take about equally long, by the durations in its records.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use anyhow::Result;

use super::schedule::past_duration;
use crate::evidence::EvidenceByProof;
use crate::inputs;
use crate::project::bundles::bundles;
use crate::project::plan::{Plan, Shard};
use crate::project::registry::Registry;
use crate::store::{Split, Store};

/// The machines that share a store and a `name`, and so one split.
pub(crate) struct Team<'a> {
    pub store: &'a Store<'a>,
    pub name: &'a str,
    /// A dry run follows a split that is there, and leaves none.
    pub is_dry: bool,
}

/// Keeps the cells of one shard, of the split that the whole team uses.
pub(crate) fn narrow(
    plan: &mut Plan,
    shard: Shard,
    registry: &Registry,
    by_proof: &EvidenceByProof,
    team: Team,
) -> Result<()> {
    let bundles = bundles(registry, plan.cells());
    let durations = plan.groups.iter().flat_map(|group| {
        std::iter::repeat_n(past_duration(group, &by_proof[&group.proof.id]), group.cells.len())
    });
    let own = Split::new(deal(&loads(&bundles, &Vec::from_iter(durations)), shard.count()));
    let plan_digest = inputs::digest(&(Vec::from_iter(plan.cells()), &bundles, shard.count()));
    let key = format!("{}-{plan_digest:.32}", team.name);
    let split = own.agree(team.store, &key, shard.count(), !team.is_dry)?;
    plan.narrow_to(shard, bundles.iter().map(|&bundle| split.shards[bundle] == shard.number()));
    Ok(())
}

/// How long each bundle takes, in microseconds. A cell that has never run is taken to be an average one.
fn loads(bundles: &[usize], durations: &[Option<Duration>]) -> Vec<u128> {
    let known = Vec::from_iter(durations.iter().flatten().map(Duration::as_micros));
    let average = known.iter().sum::<u128>() / known.len().max(1) as u128;
    let mut loads = vec![0; bundles.iter().max().map_or(0, |last| last + 1)];
    for (&bundle, duration) in bundles.iter().zip(durations) {
        loads[bundle] += duration.map_or(average, |it| it.as_micros()).max(1);
    }
    loads
}

/// The shard of each load, from 1. The longest go first, each to the shard that has the least so far.
fn deal(loads: &[u128], count: usize) -> Vec<usize> {
    let mut order = Vec::from_iter(0..loads.len());
    order.sort_by_key(|&bundle| Reverse(loads[bundle]));
    let mut lightest =
        BinaryHeap::from_iter((1..=count.min(loads.len())).map(|shard| Reverse((0, shard))));
    let mut shards = vec![0; loads.len()];
    for bundle in order {
        if let Some(mut next) = lightest.peek_mut() {
            let Reverse((total, shard)) = &mut *next;
            (*total, shards[bundle]) = (*total + loads[bundle], *shard);
        }
    }
    shards
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn no_shard_is_ahead_of_another_by_more_than_its_own_shortest_bundle(
            loads in prop::collection::vec(1..1000_u128, 1..40),
            count in 1..8_usize,
        ) {
            let shards = deal(&loads, count);
            prop_assert!(shards.iter().all(|shard| (1..=count).contains(shard)));
            let own = |shard| loads.iter().zip(&shards).filter(move |(_, its)| **its == shard).map(|(load, _)| *load);
            let least = (1..=count).map(|shard| own(shard).sum::<u128>()).min().unwrap();
            for shard in 1..=count {
                prop_assert!(own(shard).sum::<u128>() - least <= own(shard).min().unwrap_or(0));
            }
        }
    }
}
