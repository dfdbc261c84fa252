//! What a standing rests on beyond the seeds of the base variant, in the words that `status`, `show`
//! and the site share: ablations, checks with a known miss, means, and doubts.

use std::collections::BTreeMap;

use serde::Serialize;

use super::doubts;
use crate::evidence::{Ablation, MatrixStanding, ProofStanding, Verdict};
use crate::present::inputs;
use crate::project::cell::Budget;
use crate::project::text::some_of;

pub(crate) const NO_CHECKS: &str = "it has no checks yet, so it can have no evidence";
pub(crate) const NEVER_BROKEN: &str = "never seen to break";

#[derive(Serialize)]
pub(crate) struct Finding {
    pub text: String,
    /// It makes a gate fail.
    pub bad: bool,
}

pub(crate) fn of(judged: &ProofStanding) -> Vec<Finding> {
    let mut findings = ablations(judged);
    let mut note = |text| findings.push(Finding { text, bad: false });
    if judged.evidence.proof.checks.is_empty() {
        note(NO_CHECKS.to_owned());
    }
    for variant in judged.untried_ablations().filter(|_| judged.seeds().current() > 0) {
        note(format!("variant {variant} must miss, but has no complete run"));
    }
    if judged.awaits_matrix() {
        note("a check on a mean is unjudged until a matrix is complete".to_owned());
    }
    let cells = judged
        .evidence
        .cells()
        .filter(|cell| cell.budget == Budget::Full && cell.target == *judged.target());
    inputs::unchecked(&cells.map(|cell| judged.evidence.unchecked(cell)).collect())
        .into_iter()
        .for_each(&mut note);
    let outlasted = judged
        .evidence
        .counted_records()
        .find_map(|it| inputs::outlasted(judged.evidence, &it.record));
    outlasted.into_iter().for_each(&mut note);
    let versions = judged.mixed_versions();
    if !versions.is_empty() {
        note(versions.to_string());
    }
    for (check, missed) in judged.known_misses() {
        let (name, why) = (&check.name, check.known_miss.as_deref().unwrap_or_default());
        let unexpected = if missed { "" } else { "unexpected pass of a " };
        note(format!("{unexpected}known miss of {name}: {why}"));
    }
    let runs =
        judged.base().into_iter().flat_map(|base| &base.cells).filter_map(|it| it.1.counted());
    let mut doubted =
        runs.map(|run| (run.stored.record.seed, doubts::of(judged.evidence.proof, run)));
    if let Some((seed, doubts)) = doubted.find(|(_, doubts)| !doubts.is_empty()) {
        doubts.iter().for_each(|doubt| note(format!("at seed {seed}, {doubt}")));
    }
    findings
}

/// The `must_miss` cells that do not miss as they must.
fn ablations(judged: &ProofStanding) -> Vec<Finding> {
    let mut seeds = BTreeMap::<_, Vec<String>>::new();
    for (cell, ablation) in judged.demanded_ablations() {
        if ablation != Ablation::Broken {
            let group = (ablation, &cell.variant, &cell.target);
            seeds.entry(group).or_default().push(cell.seed.to_string());
        }
    }
    let findings = seeds.into_iter().map(|((ablation, variant, target), seeds)| {
        let noun = if seeds.len() == 1 { "seed" } else { "seeds" };
        let place = if target == judged.target() { String::new() } else { format!(" on {target}") };
        Finding {
            text: format!("variant {variant} at {noun} {}{place}: {ablation}", some_of(&seeds)),
            bad: ablation != Ablation::Unpaired,
        }
    });
    findings.collect()
}

/// What follows a matrix's verdict, such as `3 of 10 met`.
pub(crate) fn matrix_count(matrix: &MatrixStanding) -> String {
    let word = if matrix.has_ablations { "as required" } else { "met" };
    let mut text = format!("{} of {} {word}", matrix.tally.met, matrix.tally.cells());
    for mean in matrix.means.iter().filter(|mean| mean.verdict != Verdict::Incomplete) {
        text += &format!(", and {mean}");
    }
    for (cell, mean) in &matrix.other_missed_means {
        text += &format!(", and for {} on {} {mean}", cell.variant, cell.target);
    }
    text
}
