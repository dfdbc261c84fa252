//! Which cells stay together when work is split, so that no fixture is built in two places.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::cell::Cell;
use super::name::ProofId;
use super::registry::Registry;

/// The bundle of each cell, numbered from 0 as they first appear. Only cells that share a fixture,
/// even by way of a third, share a bundle.
pub(crate) fn bundles<'c>(
    registry: &Registry,
    cells: impl Iterator<Item = &'c Cell>,
) -> Vec<usize> {
    let cells = Vec::from_iter(cells);
    let clusters = clusters(registry, cells.iter().map(|cell| &cell.proof).collect());
    let mut numbers = HashMap::new();
    let bundle = |cell: &&'c Cell| {
        let Cell { proof, variant, target, budget, seed } = cell;
        let name = clusters.get(proof).copied().unwrap_or(proof);
        let next = numbers.len();
        *numbers.entry((name, variant, target, budget, seed)).or_insert(next)
    };
    cells.iter().map(bundle).collect()
}

/// For each of these proofs that needs fixtures, the one fixture that stands for all it is tied to.
fn clusters<'r>(
    registry: &'r Registry,
    proofs: BTreeSet<&ProofId>,
) -> BTreeMap<&'r ProofId, &'r ProofId> {
    let mut leaders = BTreeMap::from_iter(registry.fixtures.iter().map(|it| (&it.id, &it.id)));
    let mut members = Vec::new();
    for proof in registry.proofs.iter().filter(|proof| proofs.contains(&proof.id)) {
        let fixtures = registry.fixtures_of(proof);
        let tied = BTreeSet::from_iter(fixtures.iter().map(|fixture| leaders[&fixture.id]));
        if let Some(&first) = tied.first() {
            leaders.values_mut().filter(|it| tied.contains(**it)).for_each(|it| *it = first);
            members.push((&proof.id, first));
        }
    }
    members.into_iter().map(|(proof, fixture)| (proof, leaders[fixture])).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::project::cell::{Budget, Target};
    use crate::project::device::Accelerator;
    use crate::project::plan::Shard;

    /// Each proof needs the fixtures of its set.
    fn registry(needs: &[BTreeSet<u8>]) -> Registry {
        let mut text = "schema = 1\n[defaults]\ntitle = ''\nseed = 1\nsources = ['a']\n".to_owned();
        text.extend((0..5).map(|name| format!("[fixture.f{name}]\ncommand = ['a']\n")));
        for (id, needs) in needs.iter().enumerate() {
            let needs = Vec::from_iter(needs.iter().map(|name| format!("f{name}")));
            text += &format!("[proof.X{id}]\ncommand = ['a']\nneeds = {needs:?}\n");
        }
        Registry::parse(&text, "").unwrap()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn shards_partition_any_plan_evenly_and_split_no_fixture(
            needs in prop::collection::vec(prop::collection::btree_set(0..5_u8, 0..3), 1..8),
            seeds in 1..6_u64,
            count in 1..12_usize,
        ) {
            let registry = registry(&needs);
            let target = Target { accelerator: Accelerator::Cpu, backend: String::new() };
            let mut cells = Vec::new();
            for (proof, seed) in registry.proofs.iter().flat_map(|it| (0..seeds).map(move |seed| (it, seed))) {
                let (variant, target, budget) = (String::new(), target.clone(), Budget::Full);
                cells.push((proof, Cell { proof: proof.id.clone(), variant, target, budget, seed }));
            }
            let bundles = bundles(&registry, cells.iter().map(|(_, cell)| cell));
            let shards = Vec::from_iter((1..=count).flat_map(|number| Shard::new(number, count)));
            for ((proof, cell), bundle) in cells.iter().zip(&bundles) {
                prop_assert_eq!(shards.iter().filter(|shard| shard.holds(*bundle)).count(), 1);
                for ((other, its_cell), its_bundle) in cells.iter().zip(&bundles) {
                    if cell.seed == its_cell.seed && proof.needs.iter().any(|it| other.needs.contains(it)) {
                        prop_assert_eq!(bundle, its_bundle);
                    } else if cell != its_cell && (cell.seed != its_cell.seed || proof.needs.is_empty()) {
                        prop_assert_ne!(bundle, its_bundle);
                    }
                }
            }
            let distinct = BTreeSet::from_iter(bundles);
            for shard in shards {
                let held = distinct.iter().filter(|bundle| shard.holds(**bundle)).count();
                prop_assert!((distinct.len() / count..=distinct.len().div_ceil(count)).contains(&held));
            }
        }
    }
}
