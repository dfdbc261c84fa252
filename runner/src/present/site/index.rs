//! The front page: the whole suite, by family.

use std::collections::BTreeMap;

use serde::Serialize;

use super::glance::{Glance, Group, Link, Margin, Seeds, Status};
use crate::analysis::spread::Spread;

#[derive(Serialize)]
pub(super) struct Page<'a> {
    families: Vec<Family<'a>>,
    proofs: usize,
    statuses: Vec<(Status, usize)>,
    /// Those that are met, although some seed is not.
    partly: usize,
    device: String,
    promoted: usize,
    /// How many proofs pass each matrix that any does.
    matrices: BTreeMap<&'a str, usize>,
    /// Current full runs of the base variant on the site's device.
    runs: usize,
    runs_met: usize,
    newest: Option<String>,
}

#[derive(Serialize)]
struct Family<'a> {
    name: Option<&'a str>,
    met: usize,
    rows: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    proof: Link<'a>,
    tags: Vec<&'static str>,
    maturity: Option<&'static str>,
    /// The matrix with most seeds that the proof passes.
    matrix: Option<&'a str>,
    seeds: Vec<Seeds>,
    misses: bool,
    thinnest: Option<Margin>,
}

/// Families by name, and then the proofs that have none.
pub(super) fn families<'g, 'a>(
    glances: &'g [Glance<'a>],
) -> BTreeMap<(bool, Option<&'a str>), Vec<&'g Glance<'a>>> {
    let mut families: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for glance in glances {
        let name = glance.evidence.proof.family.as_deref();
        families.entry((name.is_none(), name)).or_default().push(glance);
    }
    families
}

impl<'a> Page<'a> {
    pub(super) fn of(glances: &[Glance<'a>]) -> Self {
        let mut statuses = BTreeMap::new();
        for glance in glances {
            *statuses.entry(glance.status()).or_default() += 1;
        }
        let mut matrices = BTreeMap::new();
        for matrix in glances.iter().flat_map(|glance| &glance.promoted_by) {
            *matrices.entry(*matrix).or_default() += 1;
        }
        let family = |((_, name), members): (_, Vec<&Glance<'a>>)| Family {
            name,
            met: members.iter().filter(|glance| glance.status() == Status::Met).count(),
            rows: members.into_iter().map(Row::of).collect(),
        };
        let groups = || glances.iter().filter_map(Glance::own);
        let counted =
            groups().flat_map(|group| &group.seeds).filter_map(|(_, standing)| standing.counted());
        let newest = counted.map(|judged| judged.stored.record.started_at).max();
        Self {
            families: families(glances).into_iter().map(family).collect(),
            proofs: glances.len(),
            statuses: statuses.into_iter().collect(),
            // A command proof's device names no backend, so a compiled proof's says more.
            device: glances
                .iter()
                .map(|glance| glance.cell.target.to_string())
                .max_by_key(String::len)
                .unwrap_or_default(),
            partly: glances
                .iter()
                .filter(|glance| glance.status() == Status::Met && glance.misses())
                .count(),
            matrices,
            promoted: glances.iter().filter(|glance| !glance.promoted_by.is_empty()).count(),
            runs: groups().map(Group::current).sum(),
            runs_met: groups().map(|group| group.tally.met).sum(),
            newest: newest.map(|time| time.date_naive().to_string()),
        }
    }
}

impl<'a> Row<'a> {
    fn of(glance: &Glance<'a>) -> Self {
        let checks = &glance.evidence.proof.checks;
        let spreads = glance.own().map_or(Vec::new(), |own| own.spreads(checks));
        Self {
            proof: glance.link(),
            tags: glance.tags(),
            maturity: glance.maturity(),
            matrix: glance.promoted_by.last().copied(),
            seeds: glance.base().map(Group::count).collect(),
            misses: glance.misses(),
            thinnest: Spread::thinnest(&spreads).map(Margin::of),
        }
    }
}
