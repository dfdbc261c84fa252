//! The sweeps after which `regress` could give a verdict.

use std::collections::{BTreeMap, BTreeSet};

use super::NotCompared;
use crate::analysis::change::{Change, Doubt, PairedBy};
use crate::analysis::remedy::Sweep;
use crate::analysis::scope::Subject;
use crate::project::cell::Cell;

/// With fewer seeds, Student's test sees little.
const ENOUGH_SEEDS: usize = 5;

pub(super) fn of_unpaired(cells: &[&Cell], folders: &[String]) -> Vec<String> {
    sweeps(cells.iter().map(|cell| (Subject::of(cell), vec![cell.seed])), folders)
}

/// They name no folder, as they are for another checkout.
pub(super) fn of_absences(absences: &[NotCompared]) -> Vec<String> {
    let curable = absences.iter().filter(|absent| !absent.seeds.is_empty());
    sweeps(curable.map(|it| (it.subject.clone(), it.seeds.iter().copied().collect())), &[])
}

/// Each change gets at least twice the seeds that it has.
pub(super) fn of_unresolved(changes: &[Change], folders: &[String]) -> Vec<String> {
    let with_more = |change: &Change| {
        let mut seeds = BTreeSet::from_iter(change.seeds.iter().copied());
        let (first, wanted) = (change.seeds[0], ENOUGH_SEEDS.max(2 * seeds.len()));
        let mut next = (first..=u64::MAX).chain(0..first);
        while seeds.len() < wanted {
            seeds.extend(next.next());
        }
        (change.subject.clone(), Vec::from_iter(seeds))
    };
    // More seeds do not make up for too few examples.
    let needs_seeds = |change: &&Change| match change.unresolved {
        Some(Doubt::OneCollapse) => true,
        Some(_) if change.paired_by == PairedBy::Seed => true,
        Some(_) => change.seeds.len() > 1 && !change.paired.repeats(),
        None => false,
    };
    sweeps(changes.iter().filter(needs_seeds).map(with_more), folders)
}

/// One command for each set of proofs that need the same seeds.
fn sweeps(needs: impl Iterator<Item = (Subject, Vec<u64>)>, folders: &[String]) -> Vec<String> {
    let mut by_subject = BTreeMap::<Subject, BTreeSet<u64>>::new();
    needs.for_each(|(subject, seeds)| by_subject.entry(subject).or_default().extend(seeds));
    let mut groups = BTreeMap::<_, Vec<&str>>::new();
    for (Subject { proof, variant, target }, seeds) in &by_subject {
        groups.entry((seeds, variant, target)).or_default().push(proof);
    }
    let commands = groups.into_iter().map(|((seeds, variant, target), proofs)| Sweep {
        proofs,
        variants: BTreeSet::from([variant.as_str()]),
        seeds: seeds.clone(),
        budgets: BTreeSet::new(),
        accelerator: target.accelerator,
        backend: Some(&target.backend),
        folders,
    });
    commands.map(|sweep| sweep.to_string()).collect()
}
