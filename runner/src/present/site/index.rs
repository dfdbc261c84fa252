//! The front page: what fails, and then the whole suite by family.

use std::collections::BTreeMap;

use serde::Serialize;

use super::incidents::Incidents;
use super::misses::Miss;
use super::parts::{self, Link, Margin, Matrix, MatrixResult, Seeds, Status};
use super::search::Keywords;
use super::{Site, Unjudged};
use crate::analysis::spread::Spread;
use crate::evidence::{ProofStanding, ProofStatus, SeedState};
use crate::present::findings::{self, Finding};
use crate::project::registry::{Check, Proof};

#[derive(Serialize)]
pub(super) struct Page<'a> {
    families: Vec<Family<'a>>,
    /// The family and the row of each proof that is an error or a miss, the worst first.
    failing: Vec<(usize, usize)>,
    proofs: usize,
    statuses: Vec<(Status, usize)>,
    device: String,
    promoted: usize,
    /// How many proofs have each of [`Details::marks`].
    marks: BTreeMap<&'static str, usize>,
    /// How many proofs have each result.
    matrices: BTreeMap<&'a str, BTreeMap<MatrixResult, usize>>,
    /// Current full runs of the base variant on the site's device.
    runs: usize,
    runs_met: usize,
    runs_stale: usize,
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
    known_miss: Option<&'a str>,
    /// Its place when the worst standing comes first.
    severity: u8,
    /// Why it cannot be judged, in which case it has no details.
    problem: Option<String>,
    #[serde(flatten)]
    details: Details<'a>,
}

#[derive(Default, Serialize)]
struct Details<'a> {
    tags: Vec<&'static str>,
    misses: Vec<Miss<'a>>,
    damaged: usize,
    findings: Vec<Finding>,
    broken_by: Vec<&'a str>,
    maturity: Option<&'static str>,
    promotion: Option<&'a str>,
    matrices: Vec<Matrix<'a>>,
    seeds: Vec<Seeds>,
    thinnest: Option<Margin>,
    incidents: Incidents<'a>,
    /// What else it can be filtered by.
    marks: Vec<&'static str>,
    keywords: Keywords,
}

/// Sorts families by name, and then the proofs that have none.
pub(super) fn family_of(proof: &Proof) -> (bool, Option<&str>) {
    (proof.family.is_none(), proof.family.as_deref())
}

impl<'a> Page<'a> {
    pub(super) fn of(site: &Site<'a>, unjudged: &[Unjudged<'a>]) -> Self {
        let mut families = BTreeMap::<_, Vec<Row>>::new();
        for unjudged in unjudged {
            let row = Row::new(unjudged.proof, ProofStanding::Error, Details::default());
            let row = Row { problem: Some(site.problem(unjudged)), ..row };
            families.entry(family_of(unjudged.proof)).or_default().push(row);
        }
        for judged in &site.order {
            let proof = judged.evidence.proof;
            let row = Row::new(proof, judged.standing, Details::of(site, judged));
            families.entry(family_of(proof)).or_default().push(row);
        }
        let families = Vec::from_iter(families.into_iter().map(|((_, name), rows)| Family {
            name,
            met: rows.iter().filter(|row| row.proof.status == Status::Met).count(),
            rows,
        }));

        let (mut statuses, mut marks) = (BTreeMap::new(), BTreeMap::new());
        let (mut matrices, mut failing) = (BTreeMap::<_, BTreeMap<_, _>>::new(), Vec::new());
        for (family, Family { rows, .. }) in families.iter().enumerate() {
            for (index, Row { proof, severity, details, .. }) in rows.iter().enumerate() {
                *statuses.entry(proof.status).or_default() += 1;
                details.marks.iter().for_each(|mark| *marks.entry(*mark).or_default() += 1);
                for matrix in &details.matrices {
                    *matrices.entry(matrix.name).or_default().entry(matrix.result).or_default() +=
                        1;
                }
                failing.extend((*severity < ProofStanding::Met as u8).then_some((family, index)));
            }
        }
        failing.sort_by_key(|&(family, index)| families[family].rows[index].severity);

        let groups = || site.order.iter().filter_map(|judged| judged.base());
        let counted =
            groups().flat_map(|group| &group.cells).filter_map(|(_, status)| status.counted());
        let newest = counted.map(|judged| judged.stored.record.started_at).max();
        let devices = site.order.iter().map(|judged| judged.target().to_string());
        Self {
            families,
            failing,
            marks,
            proofs: site.order.len() + unjudged.len(),
            statuses: statuses.into_iter().collect(),
            // A command proof's device names no backend, so a compiled proof's says more.
            device: devices.max_by_key(String::len).unwrap_or_default(),
            matrices,
            promoted: site.order.iter().filter(|judged| judged.promotion().is_some()).count(),
            runs: groups().map(|group| group.tally.current()).sum(),
            runs_met: groups().map(|group| group.tally.met).sum(),
            runs_stale: groups().map(|group| group.tally.missing).sum(),
            newest: newest.map(|time| time.date_naive().to_string()),
        }
    }
}

impl<'a> Row<'a> {
    fn new(proof: &'a Proof, standing: ProofStanding, details: Details<'a>) -> Self {
        Self {
            proof: Link::new(proof, standing.into()),
            known_miss: proof
                .known_miss
                .as_deref()
                .filter(|_| standing == ProofStanding::KnownMiss),
            // A proof that is met needs less attention than one without evidence.
            severity: if standing == ProofStanding::Met { u8::MAX } else { standing as u8 },
            problem: None,
            details,
        }
    }
}

impl<'a> Details<'a> {
    fn of(site: &Site, judged: &'a ProofStatus<'a>) -> Self {
        let evidence = judged.evidence;
        let spread = |check: &'a Check| Spread::of(check, &judged.base()?.values(check));
        let spreads = Vec::from_iter(evidence.proof.checks.iter().filter_map(spread));
        let thinnest = Spread::thinnest(&spreads).map(Margin::of);
        let (incidents, seeds) = (Incidents::of(judged), judged.seeds());
        let marks = [
            (judged.is_qualified(), "qualified"),
            (seeds.met < seeds.current(), "misses"),
            (thinnest.as_ref().is_some_and(|margin| margin.fragile), "fragile"),
            (!incidents.crashes.is_empty(), "crashed"),
            (judged.base_cells().any(|seed| seed.seed_state() == SeedState::Stale), "stale"),
            (evidence.retracted().next().is_some(), "retracted"),
            (judged.is_never_broken(), "unbroken"),
        ];
        Self {
            tags: parts::tags(judged),
            misses: Miss::all(&site.project.results, judged),
            damaged: evidence.damaged.len(),
            findings: findings::of(judged),
            broken_by: judged.broken_by().into_iter().collect(),
            maturity: parts::maturity(judged),
            promotion: judged.promotion(),
            matrices: Matrix::all(judged),
            seeds: parts::groups(judged)
                .filter(|group| group.is_base())
                .map(|group| Seeds::of(group, judged.target()))
                .collect(),
            thinnest,
            incidents,
            marks: marks.into_iter().filter_map(|(holds, mark)| holds.then_some(mark)).collect(),
            keywords: Keywords::of(evidence, &site.story(evidence.proof).unwrap_or_default()),
        }
    }
}
