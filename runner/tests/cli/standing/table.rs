//! The rules of `docs/concepts/verdicts.md` and `docs/concepts/controls.md`, written as plainly
//! as they read, to hold the product to.

use std::collections::BTreeSet;

use super::scenario::{DEVICES, Ending, Kind, LEVEL_PERCENT, Matrix, Proof, Run, VARIANTS};

/// In the order of the table.
pub const STANDINGS: [&str; 6] = ["error", "not_met", "known_miss", "met", "stale", "missing"];
/// From best to worst.
pub const VERDICTS: [&str; 3] = ["pass", "miss", "incomplete"];

const NOT_FINITE: [Ending; 2] = [Ending::Diverged, Ending::NoCasing];
const MEET_ORDINARY_CHECKS: [Ending; 3] = [Ending::Met, Ending::Low, Ending::BadCasing];

/// A variant and a device.
pub type Group = (&'static str, &'static str);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    Met,
    /// It misses only a check with a `known_miss`.
    Excused,
    Missed,
    Unstable,
    OnlyErrors,
    Stale,
    Missing,
}

/// What a cell is to a gate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grade {
    Passes,
    Excused,
    Fails,
    /// It must miss, and does not, or not on what it must break.
    Survives,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mean {
    Met,
    Excused,
    Missed,
    Unjudged,
}

impl Cell {
    fn is_miss(self) -> bool {
        matches!(self, Self::Missed | Self::Unstable)
    }

    pub fn is_complete(self) -> bool {
        matches!(self, Self::Met | Self::Excused) || self.is_miss()
    }
}

fn runs(proof: &Proof, (variant, device): Group, seed: u64) -> impl Iterator<Item = &Run> {
    proof
        .runs
        .iter()
        .filter(move |run| (run.variant, run.device, run.seed) == (variant, device, seed))
}

fn has(proof: &Proof, group: Group, seed: u64, endings: &[Ending]) -> bool {
    runs(proof, group, seed).any(|run| run.kind == Kind::Current && endings.contains(&run.ending))
}

pub fn cell(proof: &Proof, group: Group, seed: u64) -> Cell {
    let has = |endings: &[Ending]| has(proof, group, seed, endings);
    match (
        has(&MEET_ORDINARY_CHECKS),
        has(&[Ending::Missed, Ending::MissedFloor]) || has(&NOT_FINITE),
    ) {
        (true, true) => Cell::Unstable,
        (true, false) if proof.excuses_casing && has(&[Ending::BadCasing]) => Cell::Excused,
        (true, false) => Cell::Met,
        (false, true) => Cell::Missed,
        _ if has(&[Ending::Crashed]) => Cell::OnlyErrors,
        _ if runs(proof, group, seed).any(|run| run.kind == Kind::Stale) => Cell::Stale,
        _ => Cell::Missing,
    }
}

pub fn must_miss(proof: &Proof, (variant, _): Group) -> bool {
    proof.must_miss && variant == "wide"
}

pub fn grade(proof: &Proof, group: Group, seed: u64) -> Grade {
    let own = cell(proof, group, seed);
    match own {
        _ if !own.is_complete() => Grade::Unknown,
        _ if must_miss(proof, group) => ablation(proof, group, seed),
        Cell::Met => Grade::Passes,
        Cell::Excused => Grade::Excused,
        _ => Grade::Fails,
    }
}

/// What a cell would be to a gate if it had to miss.
fn ablation(proof: &Proof, group: Group, seed: u64) -> Grade {
    let base = ("base", group.1);
    let base_meets_score =
        !has(proof, base, seed, &[Ending::Missed]) && !has(proof, base, seed, &NOT_FINITE);
    match (cell(proof, group, seed), cell(proof, base, seed)) {
        (Cell::Met | Cell::Excused | Cell::Unstable, _) => Grade::Survives,
        (Cell::Missed, _) if has(proof, group, seed, &[Ending::MissedFloor]) => Grade::Survives,
        (Cell::Missed, _) if has(proof, group, seed, &NOT_FINITE) => Grade::Fails,
        (Cell::Missed, Cell::Met | Cell::Excused) => Grade::Passes,
        (Cell::Missed, Cell::Missed | Cell::Unstable) if base_meets_score => Grade::Passes,
        (Cell::Missed, Cell::Missed | Cell::Unstable) => Grade::Fails,
        _ => Grade::Unknown,
    }
}

/// `None` where no check on a mean applies.
pub fn mean(proof: &Proof, matrix: &Matrix, group: Group) -> Option<Mean> {
    let count =
        |holds: &dyn Fn(u64) -> bool| matrix.seeds.iter().filter(|seed| holds(**seed)).count();
    let lacking = count(&|seed| !cell(proof, group, seed).is_complete());
    let finite = count(&|seed| has(proof, group, seed, &[Ending::Diverged])) == 0;
    let high = count(&|seed| !has(proof, group, seed, &[Ending::Low]));
    let mean = if matrix.name.is_empty() || proof.damaged_file || lacking > 0 {
        Mean::Unjudged
    } else if finite && 100 * high >= LEVEL_PERCENT * matrix.seeds.len() {
        Mean::Met
    } else if proof.known_miss || (finite && proof.excuses_mean) {
        Mean::Excused
    } else {
        Mean::Missed
    };
    (proof.has_mean && !must_miss(proof, group)).then_some(mean)
}

/// What a matrix plans, for a reader who asks about `device`.
pub fn groups(proof: &Proof, matrix: &Matrix, device: &'static str) -> Vec<Group> {
    let devices = if matrix.devices.is_empty() { vec![device] } else { matrix.devices.clone() };
    let variants =
        if matrix.ablations && proof.must_miss { &VARIANTS[..] } else { &matrix.variants };
    let on_each = |variant| devices.iter().map(move |device| (variant, *device));
    variants.iter().copied().flat_map(on_each).collect()
}

fn has_too_many(grades: &[Grade], proof: &Proof, matrix: &Matrix, group: Group) -> bool {
    let misses = matrix.seeds.iter().filter(|seed| grades.contains(&grade(proof, group, **seed)));
    100 * misses.count() > (100 - matrix.min_pass_percent) * matrix.seeds.len()
}

pub fn group_verdict(proof: &Proof, matrix: &Matrix, group: Group) -> &'static str {
    let any = |wanted| matrix.seeds.iter().any(|seed| grade(proof, group, *seed) == wanted);
    let (mean, excused) =
        (mean(proof, matrix, group), proof.known_miss && !must_miss(proof, group));
    if proof.damaged_file || any(Grade::Unknown) || mean == Some(Mean::Unjudged) {
        "incomplete"
    } else if any(Grade::Survives)
        || mean == Some(Mean::Missed)
        || (!excused && has_too_many(&[Grade::Fails], proof, matrix, group))
    {
        "miss"
    } else if matrix.ablations && !proof.must_miss && !proof.waives_ablations {
        "incomplete"
    } else {
        "pass"
    }
}

pub fn verdict(proof: &Proof, matrix: &Matrix, device: &'static str) -> &'static str {
    let groups = groups(proof, matrix, device).into_iter();
    worst_verdict(groups.map(|group| group_verdict(proof, matrix, group)))
}

/// The gate of a named matrix also answers for a miss at a seed that no matrix has.
pub fn gate_verdict(
    proof: &Proof,
    matrix: &Matrix,
    matrices: &[Matrix],
    device: &'static str,
) -> &'static str {
    let has_stray_miss = |planned: Group| {
        let base = ("base", planned.1);
        let covers = |other: &Matrix, seed| {
            other.seeds.contains(&seed) && groups(proof, other, planned.1).contains(&base)
        };
        let is_stray = |run: &Run| {
            cell(proof, base, run.seed).is_miss() && !matrices.iter().any(|it| covers(it, run.seed))
        };
        (planned == base || must_miss(proof, planned)) && proof.runs.iter().any(is_stray)
    };
    let answers = !matrix.name.is_empty() && !proof.known_miss;
    let stray = answers && groups(proof, matrix, device).into_iter().any(has_stray_miss);
    worst_verdict([verdict(proof, matrix, device)].into_iter().chain(stray.then_some("miss")))
}

/// Text for people does not call it a pass when the misses were only excused.
pub fn verdict_in_words(proof: &Proof, matrix: &Matrix, device: &'static str) -> &'static str {
    let misses = |group| {
        has_too_many(&[Grade::Fails, Grade::Excused], proof, matrix, group)
            || mean(proof, matrix, group) == Some(Mean::Excused)
    };
    match verdict(proof, matrix, device) {
        "pass" if groups(proof, matrix, device).into_iter().any(misses) => "known_miss",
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
    let group = ("base", device);
    let base = |seed| cell(proof, group, seed);
    let any = |wanted| seeds().any(|seed| base(seed) == wanted);
    let covering =
        || matrices.iter().filter(|matrix| groups(proof, matrix, device).contains(&group));
    let lost = covering().any(|matrix| has_too_many(&[Grade::Fails], proof, matrix, group));
    let any_mean = |wanted| covering().any(|matrix| mean(proof, matrix, group) == Some(wanted));
    let unjudged =
        proof.has_mean && ![Mean::Met, Mean::Excused, Mean::Missed].into_iter().any(any_mean);
    let allowed = |seed| {
        covering()
            .any(|matrix| matrix.seeds.contains(&seed) && verdict(proof, matrix, device) == "pass")
    };
    let survives = |seed| grade(proof, ("wide", device), seed) == Grade::Survives;
    let misses = || seeds().filter(|seed| base(*seed).is_miss());
    let (missed, excused) = (misses().count() > 0, proof.known_miss);
    let table = [
        ("error", "a cell has only errors", any(Cell::OnlyErrors)),
        ("error", "a file is damaged", proof.damaged_file),
        ("not_met", "a cell that must miss is met", seeds().any(survives)),
        ("not_met", "a cell is unstable", !excused && any(Cell::Unstable)),
        ("not_met", "a matrix can no longer pass", !excused && lost),
        ("not_met", "a matrix misses a mean", any_mean(Mean::Missed)),
        ("not_met", "a miss is in no passing matrix", !excused && !misses().all(allowed)),
        ("known_miss", "a miss is excused", excused && missed),
        ("known_miss", "a check's miss is excused", any(Cell::Excused)),
        ("known_miss", "a mean's miss is excused", any_mean(Mean::Excused)),
        ("missing", "a mean has no complete matrix", unjudged && any(Cell::Met)),
        ("met", "every current cell is met", !missed && any(Cell::Met)),
        ("met", "a matrix allows each miss", missed),
        ("stale", "a cell is stale", any(Cell::Stale)),
        ("missing", "there is no record", seeds().all(|seed| base(seed) == Cell::Missing)),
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

/// Whether a proof passes although no seed and no variant has been seen to fail it.
pub fn is_never_broken(proof: &Proof, matrices: &[Matrix], device: &'static str) -> bool {
    let seeds = BTreeSet::from_iter(proof.runs.iter().map(|run| run.seed));
    let any_base = |holds: fn(Cell) -> bool| {
        seeds.iter().any(|seed| holds(cell(proof, ("base", device), *seed)))
    };
    let breaks = |device: &'static str| {
        seeds.iter().any(|seed| ablation(proof, ("wide", device), *seed) == Grade::Passes)
    };
    let breaks_a_mean = |matrix: &Matrix| {
        let (base, wide, planned) =
            (("base", device), ("wide", device), groups(proof, matrix, device));
        planned.contains(&base)
            && planned.contains(&wide)
            && !proof.excuses_mean
            && mean(proof, matrix, base) == Some(Mean::Met)
            && matches!(mean(proof, matrix, wide), Some(Mean::Missed | Mean::Excused))
            && !matrix.seeds.iter().any(|seed| has(proof, wide, *seed, &[Ending::Diverged]))
    };
    let passes = match standing(proof, matrices, device) {
        "known_miss" => !proof.known_miss,
        standing => standing == "met",
    };
    passes
        && any_base(Cell::is_complete)
        && !any_base(Cell::is_miss)
        && !DEVICES.into_iter().any(breaks)
        && !matrices.iter().any(breaks_a_mean)
}
