//! The front page: the whole suite, by family.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::incidents::Incidents;
use super::parts::{self, Link, Margin, Matrix, Seeds, Status};
use super::search::Keywords;
use crate::analysis::spread::Spread;
use crate::evidence::{ProofStanding, SeedState, Standing, Verdict};
use crate::present::findings::{self, Finding};
use crate::project::registry::Check;
use crate::record::project::Project;

#[derive(Serialize)]
pub(super) struct Page<'a> {
    families: Vec<Family<'a>>,
    proofs: usize,
    statuses: Vec<(Status, usize)>,
    /// Those that are met, although some seed is not.
    partly: usize,
    device: String,
    promoted: usize,
    /// How many proofs have each of [`Row::marks`].
    marks: BTreeMap<&'static str, usize>,
    matrices: BTreeMap<&'a str, MatrixCount>,
    /// Current full runs of the base variant on the site's device.
    runs: usize,
    runs_met: usize,
    newest: Option<String>,
}

/// How many proofs have each verdict.
#[derive(Default, Serialize)]
struct MatrixCount {
    pass: usize,
    miss: usize,
    incomplete: usize,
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
    findings: Vec<Finding>,
    broken_by: Vec<String>,
    maturity: Option<&'static str>,
    matrices: Vec<Matrix<'a>>,
    seeds: Vec<Seeds>,
    misses: bool,
    thinnest: Option<Margin>,
    incidents: Incidents<'a>,
    /// What else it can be filtered by.
    marks: Vec<&'static str>,
    keywords: Keywords,
    /// Its place when the worst standing comes first.
    severity: u8,
}

/// Families by name, and then the proofs that have none.
pub(super) fn families<'g, 'a>(
    standings: &'g [ProofStanding<'a>],
) -> BTreeMap<(bool, Option<&'a str>), Vec<&'g ProofStanding<'a>>> {
    let mut families: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for judged in standings {
        let name = judged.evidence.proof.family.as_deref();
        families.entry((name.is_none(), name)).or_default().push(judged);
    }
    families
}

impl<'a> Page<'a> {
    pub(super) fn of(project: &Project, standings: &[ProofStanding<'a>]) -> Result<Self> {
        let mut statuses = BTreeMap::new();
        for judged in standings {
            *statuses.entry(Status::from(judged.standing)).or_default() += 1;
        }
        let mut matrices = BTreeMap::new();
        for matrix in standings.iter().flat_map(|judged| &judged.matrices) {
            let count: &mut MatrixCount = matrices.entry(matrix.name).or_default();
            match matrix.verdict {
                Verdict::Miss => count.miss += 1,
                Verdict::Incomplete => count.incomplete += 1,
                _ => count.pass += 1,
            }
        }
        let family = |((_, name), members): (_, Vec<&ProofStanding<'a>>)| {
            let met = members.iter().filter(|judged| judged.standing == Standing::Met).count();
            let rows = members.into_iter().map(|judged| Row::of(project, judged));
            Ok(Family { name, met, rows: rows.collect::<Result<_>>()? })
        };
        let families: Vec<Family> =
            families(standings).into_iter().map(family).collect::<Result<_>>()?;
        let mut marks = BTreeMap::new();
        for mark in families.iter().flat_map(|family| &family.rows).flat_map(|row| &row.marks) {
            *marks.entry(*mark).or_default() += 1;
        }
        let groups = || standings.iter().filter_map(ProofStanding::base);
        let counted =
            groups().flat_map(|group| &group.cells).filter_map(|(_, standing)| standing.counted());
        let newest = counted.map(|judged| judged.stored.record.started_at).max();
        Ok(Self {
            families,
            marks,
            proofs: standings.len(),
            statuses: statuses.into_iter().collect(),
            // A command proof's device names no backend, so a compiled proof's says more.
            device: standings
                .iter()
                .map(|judged| judged.target().to_string())
                .max_by_key(String::len)
                .unwrap_or_default(),
            partly: standings
                .iter()
                .filter(|judged| judged.standing == Standing::Met && misses(judged))
                .count(),
            matrices,
            promoted: standings.iter().filter(|judged| judged.promotion().is_some()).count(),
            runs: groups().map(|group| group.tally.current()).sum(),
            runs_met: groups().map(|group| group.tally.met).sum(),
            newest: newest.map(|time| time.date_naive().to_string()),
        })
    }
}

impl<'a> Row<'a> {
    fn of(project: &Project, judged: &ProofStanding<'a>) -> Result<Self> {
        let checks = judged.evidence.proof.checks.iter();
        let spread = |check: &'a Check| Spread::of(check, &judged.base()?.values(check));
        let spreads = Vec::from_iter(checks.filter_map(spread));
        let thinnest = Spread::thinnest(&spreads).map(Margin::of);
        let incidents = Incidents::of(judged);
        let marks = [
            (thinnest.as_ref().is_some_and(|margin| margin.fragile), "fragile"),
            (!incidents.crashes.is_empty(), "crashed"),
            (judged.base_cells().any(|seed| seed.seed_state() == SeedState::Stale), "stale"),
            (judged.evidence.retracted().next().is_some(), "retracted"),
            (judged.is_never_broken(), "unbroken"),
        ];
        Ok(Self {
            proof: Link::of(judged),
            tags: parts::tags(judged),
            findings: findings::of(judged),
            broken_by: judged.broken_by().into_iter().map(String::from).collect(),
            maturity: parts::maturity(judged),
            matrices: Matrix::all(judged),
            seeds: parts::groups(judged)
                .filter(|group| group.is_base())
                .map(|group| Seeds::of(group, judged.target()))
                .collect(),
            misses: misses(judged),
            thinnest,
            incidents,
            marks: marks.into_iter().filter_map(|(holds, mark)| holds.then_some(mark)).collect(),
            keywords: Keywords::of(project, judged.evidence)?,
            severity: match judged.standing {
                // A proof that is met needs less attention than one without evidence.
                Standing::Met => u8::MAX,
                standing => standing as u8,
            },
        })
    }
}

/// Whether some seed is current and not met.
fn misses(judged: &ProofStanding) -> bool {
    let seeds = judged.seeds();
    seeds.met < seeds.current()
}
