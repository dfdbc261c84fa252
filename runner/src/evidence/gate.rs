//! A plan set against the records: what each cell and each group comes to, and the verdict.

use std::collections::BTreeMap;

use super::ablation::must_miss;
use super::attempt::{Attempts, Ending};
use super::counting::{CellStatus, Evidence, EvidenceByProof, Retracted, State, is_emulated};
use super::freshness::Unchecked;
use super::grade::CellGrade;
use super::mean::Mean;
use super::standing::{ProofStanding, ProofStatus};
use super::tally::{GateVerdict, Tally};
use super::versions::MixedVersions;
use crate::project::cell::{Cell, Mode};
use crate::project::exit::Exit;
use crate::project::plan::{Group, Plan};
use crate::project::registry::BASE_VARIANT;
use crate::record::Outcome;
use crate::record::results::Damaged;

pub(crate) struct Gate<'a> {
    pub plan: &'a Plan<'a>,
    pub attempts: &'a Attempts,
    /// `None` for a whole shard, which leaves it to `gate`.
    pub verdict: Option<GateVerdict>,
    pub groups: Vec<GatedGroup<'a>>,
    pub damaged: Vec<&'a Damaged>,
    /// The files that might have counted, had they not been withdrawn.
    pub retracted: Vec<Retracted<'a>>,
}

/// What one group of the plan comes to.
pub(crate) struct GatedGroup<'a> {
    pub planned: &'a Group<'a>,
    pub evidence: &'a Evidence<'a>,
    pub verdict: Option<GateVerdict>,
    /// The proof's, which cells outside the plan decide too. Only for full runs of the base variant
    /// or of one that must miss, and not in a shard, which may see only some of the records.
    pub standing: Option<ProofStanding>,
    /// The plan is a named matrix, and the proof misses at a seed outside every matrix. No other
    /// gate would ever fail for that, so this one does.
    has_miss_outside_matrices: bool,
    pub tally: Tally,
    pub cells: Vec<(&'a Cell, CellStatus<'a>)>,
    /// Of each of `cells`.
    pub grades: Vec<CellGrade>,
    /// Empty in a shard.
    pub means: Vec<Mean>,
    /// Over all the proof's groups on the device. Only the first of them has it.
    pub mixed_versions: MixedVersions,
    /// Over all of `cells`.
    pub unchecked: Unchecked<'a>,
}

impl<'a> Gate<'a> {
    /// `by_proof` must have been read after the `attempts`.
    pub(crate) fn of(
        plan: &'a Plan,
        by_proof: &'a EvidenceByProof,
        attempts: &'a Attempts,
    ) -> Self {
        let judge = |planned: &'a Group| {
            GatedGroup::of(plan, planned, &by_proof[&planned.proof.id], attempts)
        };
        let mut groups: Vec<GatedGroup> = plan.groups.iter().map(judge).collect();
        note_mixed_versions(&mut groups);
        let retracted = |evidence: &'a Evidence| {
            evidence.retracted().filter(move |retracted| {
                retracted.record.is_none_or(|record| {
                    evidence.is_current(record) && plan.contains(&record.cell())
                })
            })
        };
        let outside =
            groups.iter().any(|group| group.has_miss_outside_matrices).then_some(GateVerdict::Miss);
        let verdict =
            GateVerdict::overall(groups.iter().filter_map(|it| it.verdict).chain(outside));
        Self {
            plan,
            attempts,
            verdict: (plan.shard.is_none() || verdict == GateVerdict::Incomplete)
                .then_some(verdict),
            groups,
            damaged: by_proof.values().flat_map(|evidence| &evidence.damaged).collect(),
            retracted: by_proof.values().flat_map(retracted).collect(),
        }
    }

    /// For a sweep that stopped because it could no longer pass: the cells it skipped are no fault.
    pub(crate) fn excuse_skipped_cells(&mut self) {
        let tally = self.tally();
        if tally.errors + self.damaged.len() == 0 && tally.not_met > 0 && self.plan.shard.is_none()
        {
            self.verdict = Some(GateVerdict::Miss);
        }
    }

    /// Makes the verdict no better than the standing of any of the proofs, which cells at other
    /// seeds and on other devices decide too.
    pub(crate) fn answer_for_standings(&mut self) {
        for group in &mut self.groups {
            let target = &group.planned.first().target;
            let standing = *group
                .standing
                .get_or_insert_with(|| ProofStatus::of(group.evidence, target).standing);
            let failure = match standing {
                ProofStanding::Error => GateVerdict::Incomplete,
                ProofStanding::NotMet => GateVerdict::Miss,
                _ => continue,
            };
            self.verdict = Some(GateVerdict::overall(self.verdict.into_iter().chain([failure])));
        }
    }

    /// For `--strict`: a pass must rest on nothing that this machine could not check.
    pub(crate) fn refuse_unchecked(&mut self) {
        for group in self.groups.iter_mut().filter(|group| !group.unchecked.is_empty()) {
            (group.verdict, self.verdict) =
                (Some(GateVerdict::Incomplete), Some(GateVerdict::Incomplete));
        }
    }

    pub(crate) fn tally(&self) -> Tally {
        self.groups.iter().flat_map(|group| &group.grades).copied().collect()
    }

    pub(crate) fn exit(&self) -> Exit {
        self.verdict.map_or(Exit::Pass, GateVerdict::exit)
    }
}

impl<'a> GatedGroup<'a> {
    fn of(plan: &Plan, planned: &'a Group, evidence: &'a Evidence, attempts: &'a Attempts) -> Self {
        let (proof, first, full) = (planned.proof, planned.first(), planned.mode() == Mode::Full);
        let settle = |cell| (cell, after_attempt(evidence, cell, attempts.get(cell)));
        let cells = Vec::from_iter(planned.cells.iter().map(settle));
        let grades =
            Vec::from_iter(cells.iter().map(|(cell, status)| evidence.grade(cell, status)));
        let tally = Tally { damaged: evidence.damaged.len(), ..grades.iter().copied().collect() };
        let complete = cells.iter().all(|(_, status)| status.is_complete());
        let mut group = Self {
            planned,
            evidence,
            verdict: None,
            standing: None,
            has_miss_outside_matrices: false,
            unchecked: planned.cells.iter().map(|cell| evidence.unchecked(cell)).collect(),
            tally,
            cells,
            grades,
            means: Vec::new(),
            mixed_versions: MixedVersions::default(),
        };
        if plan.shard.is_some() {
            // No gate will ever see a capped run, so its shard must not pass in silence.
            let fails =
                !complete || tally.errors + tally.damaged > 0 || (!full && tally.not_met > 0);
            group.verdict = fails.then_some(GateVerdict::Incomplete);
            return group;
        }
        let whole = (plan.named && complete).then(|| Vec::from_iter(&planned.cells));
        group.means = Mean::all(evidence, first, whole.as_deref());
        let verdict = tally.verdict(proof, first, plan.min_pass).with_means(&group.means);
        group.verdict = Some(verdict.given(planned.no_ablation));
        if full && (first.variant == BASE_VARIANT || must_miss(proof, first)) {
            let whole = ProofStatus::of(evidence, &first.target);
            group.standing = Some(whole.standing);
            group.has_miss_outside_matrices = plan.named && whole.has_miss_outside_matrices();
        }
        group
    }

    /// The proof's standing, if this group's pass would otherwise hide that it is a failure.
    pub(crate) fn hidden_failure(&self) -> Option<ProofStanding> {
        let passes = self.verdict.is_some_and(|verdict| verdict.exit() == Exit::Pass);
        self.standing.filter(|standing| passes && standing.is_failure())
    }
}

fn note_mixed_versions(groups: &mut [GatedGroup]) {
    let mut alike = BTreeMap::<_, Vec<usize>>::new();
    for (index, group) in groups.iter().enumerate() {
        let Cell { proof, target, .. } = group.planned.first();
        alike.entry((proof, target)).or_default().push(index);
    }
    for indices in alike.into_values() {
        let cells = indices.iter().flat_map(|&index| &groups[index].cells);
        groups[indices[0]].mixed_versions = MixedVersions::of(cells.map(|(_, status)| status));
    }
}

/// A forced run that fails must not be covered by the record that it was meant to confirm.
fn after_attempt<'a>(
    evidence: &'a Evidence,
    cell: &Cell,
    attempt: Option<&'a Ending>,
) -> CellStatus<'a> {
    let status = evidence.status(cell);
    let (state, outcome, judged) = match attempt {
        Some(Ending::Unrecorded(_) | Ending::Unsaved(..)) => {
            (State::Missing, Some(Outcome::Error), None)
        }
        Some(Ending::Interrupted) => (State::Missing, None, None),
        Some(Ending::Recorded(stored)) => match evidence.judge(stored) {
            judged
                if CellGrade::of_run(evidence.proof, &judged).outcome == Some(Outcome::Error) =>
            {
                (status.state, Some(Outcome::Error), Some(judged))
            }
            _ if is_emulated(&stored.record) => (State::Missing, None, None),
            // Nor must one that ran other code, because the sources were edited during the sweep.
            judged if !evidence.is_current(&stored.record) => (State::Stale, None, Some(judged)),
            _ => return status,
        },
        None => return status,
    };
    CellStatus { state, outcome, judged, ..status }
}
