//! The Standing table of `docs/records.md`, written as plainly as it reads, to hold the product to.

use super::scenario::{DEVICES, Ending, Kind, Matrix, Proof, Run};

/// In the order of the table.
pub const STANDINGS: [&str; 6] = ["error", "not_met", "known_miss", "met", "stale", "missing"];
/// From best to worst.
pub const VERDICTS: [&str; 3] = ["pass", "miss", "incomplete"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    Met,
    Missed,
    Unstable,
    OnlyErrors,
    Stale,
    Missing,
}

impl Cell {
    pub fn is_miss(self) -> bool {
        matches!(self, Self::Missed | Self::Unstable)
    }

    pub fn is_complete(self) -> bool {
        self == Self::Met || self.is_miss()
    }
}

pub fn cell(proof: &Proof, variant: &str, device: &str, seed: u64) -> Cell {
    let of_cell = |run: &&Run| (run.variant, run.device, run.seed) == (variant, device, seed);
    let runs = || proof.runs.iter().filter(of_cell);
    let has = |ending| runs().any(|run| run.kind == Kind::Current && run.ending == ending);
    match (has(Ending::Met), has(Ending::Missed) || has(Ending::Diverged)) {
        (true, true) => Cell::Unstable,
        (true, false) => Cell::Met,
        (false, true) => Cell::Missed,
        _ if has(Ending::Crashed) => Cell::OnlyErrors,
        _ if runs().any(|run| run.kind == Kind::Stale) => Cell::Stale,
        _ => Cell::Missing,
    }
}

/// The variants and devices that a matrix plans, for a reader who asks about `device`.
pub fn groups(matrix: &Matrix, device: &'static str) -> Vec<(&'static str, &'static str)> {
    let devices = if matrix.devices.is_empty() { vec![device] } else { matrix.devices.clone() };
    let on_each = |variant| devices.iter().map(move |device| (variant, *device));
    matrix.variants.iter().copied().flat_map(on_each).collect()
}

fn has_too_many_misses(proof: &Proof, matrix: &Matrix, variant: &str, device: &str) -> bool {
    let misses = matrix.seeds.iter().filter(|seed| cell(proof, variant, device, **seed).is_miss());
    100 * misses.count() > (100 - matrix.min_pass_percent) * matrix.seeds.len()
}

pub fn group_verdict(proof: &Proof, matrix: &Matrix, variant: &str, device: &str) -> &'static str {
    let mut cells = matrix.seeds.iter().map(|seed| cell(proof, variant, device, *seed));
    if proof.damaged_file || !cells.all(Cell::is_complete) {
        "incomplete"
    } else if !proof.known_miss && has_too_many_misses(proof, matrix, variant, device) {
        "miss"
    } else {
        "pass"
    }
}

pub fn verdict(proof: &Proof, matrix: &Matrix, device: &'static str) -> &'static str {
    let groups = groups(matrix, device).into_iter();
    worst_verdict(groups.map(|(variant, device)| group_verdict(proof, matrix, variant, device)))
}

/// Text for people does not call it a pass when the misses were only excused.
pub fn verdict_in_words(proof: &Proof, matrix: &Matrix, device: &'static str) -> &'static str {
    let misses = |(variant, device)| has_too_many_misses(proof, matrix, variant, device);
    match verdict(proof, matrix, device) {
        "pass" if groups(matrix, device).into_iter().any(misses) => "known_miss",
        verdict => verdict,
    }
}

pub fn worst_verdict(verdicts: impl Iterator<Item = &'static str>) -> &'static str {
    verdicts.max_by_key(|verdict| VERDICTS.iter().position(|known| known == verdict)).unwrap()
}

/// Each clause of the table that holds on one device, in order, with the standing that it gives.
pub fn clauses(
    proof: &Proof,
    matrices: &[Matrix],
    device: &'static str,
) -> Vec<(&'static str, &'static str)> {
    let seeds = || proof.runs.iter().map(|run| run.seed);
    let base = |seed| cell(proof, "base", device, seed);
    let any = |wanted| seeds().any(|seed| base(seed) == wanted);
    let covering =
        || matrices.iter().filter(|matrix| groups(matrix, device).contains(&("base", device)));
    let lost = covering().any(|matrix| has_too_many_misses(proof, matrix, "base", device));
    let allowed = |seed| {
        covering()
            .any(|matrix| matrix.seeds.contains(&seed) && verdict(proof, matrix, device) == "pass")
    };
    let misses = || seeds().filter(|seed| base(*seed).is_miss());
    let (missed, excused) = (misses().count() > 0, proof.known_miss);
    let table = [
        ("error", "a cell has only errors", any(Cell::OnlyErrors)),
        ("error", "a file is damaged", proof.damaged_file),
        ("not_met", "a cell is unstable", !excused && any(Cell::Unstable)),
        ("not_met", "a matrix can no longer pass", !excused && lost),
        ("not_met", "a miss is in no passing matrix", !excused && !misses().all(allowed)),
        ("known_miss", "a miss is excused", excused && missed),
        ("met", "every current cell is met", !missed && any(Cell::Met)),
        ("met", "a matrix allows each miss", missed),
        ("stale", "a cell is stale", any(Cell::Stale)),
        ("missing", "there is no record", true),
    ];
    table.into_iter().filter(|row| row.2).map(|row| (row.0, row.1)).collect()
}

/// The worst over the devices. A pass or a stale record elsewhere says nothing about this one.
pub fn standing(proof: &Proof, matrices: &[Matrix], device: &'static str) -> &'static str {
    let on = |device| clauses(proof, matrices, device)[0].0;
    let findings = ["error", "not_met", "known_miss"];
    let worst = findings.into_iter().find(|finding| DEVICES.map(on).contains(finding));
    worst.unwrap_or_else(|| on(device))
}
