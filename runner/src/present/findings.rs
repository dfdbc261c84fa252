//! What a standing rests on beyond the seeds of the base variant, in the words that `status`, `show`
//! and the site share: ablations, checks with a known miss, means, and doubts.

use std::collections::BTreeMap;

use serde::Serialize;

use super::doubts;
use crate::evidence::{Ablation, GateVerdict, MatrixStatus, ProofStatus, Sensitivity};
use crate::present::inputs;
use crate::project::cell::Budget;
use crate::project::registry::{NoAblation, UNTRAINED_VARIANT};
use crate::project::text::some_of;

pub(crate) const NO_CHECKS: &str = "it has no checks yet, so it can have no evidence";
pub(crate) const NEVER_BROKEN: &str = "never seen to break";

#[derive(Serialize)]
pub(crate) struct Finding {
    pub text: String,
    /// It makes a gate fail.
    pub bad: bool,
}

pub(crate) fn of(judged: &ProofStatus) -> Vec<Finding> {
    let mut findings = ablations(judged);
    let mut note = |text| findings.push(Finding { text, bad: false });
    if judged.evidence.proof.checks.is_empty() {
        note(NO_CHECKS.to_owned());
    }
    for variant in judged.untried_ablations().filter(|_| judged.seeds().current() > 0) {
        note(format!("variant {variant} must miss, but has no complete run"));
    }
    let is_lacking = |matrix: &&MatrixStatus| matrix.no_ablation == Some(NoAblation::Undeclared);
    let lacking =
        Vec::from_iter(judged.matrices.iter().filter(is_lacking).map(|it| it.name.to_owned()));
    if !lacking.is_empty() && judged.seeds().current() > 0 {
        note(format!("it has no ablation, so it cannot pass the matrix {}", some_of(&lacking)));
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
fn ablations(judged: &ProofStatus) -> Vec<Finding> {
    let mut seeds = BTreeMap::<_, Vec<String>>::new();
    for (cell, ablation) in judged.demanded_ablations() {
        if ablation != Ablation::Broken {
            let group =
                (ablation, &cell.variant, &cell.target, judged.evidence.explain(cell, ablation));
            seeds.entry(group).or_default().push(cell.seed.to_string());
        }
    }
    let findings = seeds.into_iter().map(|((ablation, variant, target, why), seeds)| {
        let noun = if seeds.len() == 1 { "seed" } else { "seeds" };
        let place = if target == judged.target() { String::new() } else { format!(" on {target}") };
        Finding {
            text: format!("variant {variant} at {noun} {}{place}: {why}", some_of(&seeds)),
            bad: ablation != Ablation::Unpaired,
        }
    });
    findings.collect()
}

/// What follows a matrix's verdict, such as `3 of 10 met`.
pub(crate) fn matrix_count(matrix: &MatrixStatus) -> String {
    let word = if matrix.has_ablations { "as required" } else { "met" };
    let mut text = format!("{} of {} {word}", matrix.tally.met, matrix.tally.cells());
    for mean in matrix.means.iter().filter(|mean| mean.verdict != GateVerdict::Incomplete) {
        text += &format!(", and {mean}");
    }
    for (cell, mean) in &matrix.other_missed_means {
        text += &format!(", and for {} on {} {mean}", cell.variant, cell.target);
    }
    text.extend(matrix.no_ablation.map(|_| ", with no ablation to run"));
    text
}

/// What a gate says of a proof for which its matrix has no ablation to run.
pub(crate) fn no_ablation(why: NoAblation) -> &'static str {
    match why {
        NoAblation::Undeclared => {
            "the matrix asks for ablations, and this proof has none; give it must_miss = [\"untrained\"], or must_miss = [] to go without"
        }
        NoAblation::Waived => "it has must_miss = [], so nothing here shows that it can fail",
    }
}

/// Such as `broken by blind; met even untrained`.
pub(crate) fn sensitivity(seen: &Sensitivity) -> String {
    let Sensitivity { broken_by, unbroken_by, met_untrained, missed_by_base } = seen;
    let mut clauses = Vec::new();
    if !broken_by.is_empty() {
        clauses.push(format!("broken by {}", some_of(&Vec::from_iter(broken_by.clone()))));
    }
    if *missed_by_base {
        clauses.push("missed by base".to_owned());
    }
    match met_untrained {
        Some(true) if unbroken_by.contains(UNTRAINED_VARIANT) => {
            clauses.push("met even untrained".to_owned())
        }
        Some(true) => clauses.push("sometimes met even untrained".to_owned()),
        Some(false) if !broken_by.contains(UNTRAINED_VARIANT) => {
            clauses.push("missed untrained, with no pass of base beside it".to_owned());
        }
        Some(false) => {}
        None if !clauses.is_empty() => {}
        None if unbroken_by.is_empty() => clauses.push("not tried".to_owned()),
        None => {
            let tried = some_of(&Vec::from_iter(unbroken_by.clone()));
            clauses.push(format!("not broken by {tried}; not tried untrained"));
        }
    }
    clauses.join("; ")
}
