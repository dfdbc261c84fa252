//! The words and tables of a summary, which the terminal and Markdown share. Nothing is escaped yet.

use std::collections::{BTreeMap, BTreeSet};

use super::Rerun;
use super::document::{Row, Summary};
use crate::analysis::spread::Spread;
use crate::evidence::{Ablation, GateVerdict, Mean, State};
use crate::present::{findings, inputs};
use crate::project::cell::{Budget, Cell, Mode};
use crate::project::registry::{BASE_VARIANT, UNTRAINED_VARIANT};
use crate::project::seeds;
use crate::project::text::{count, number, signed, some_of};
use crate::record::Outcome;

/// How many cells of one group get a notice of their own. JSON and JUnit have them all.
const CELLS_SHOWN: usize = 10;
/// The length past which a list of seeds is cut.
const SEEDS_SHOWN: usize = 2000;

pub(super) struct Outline {
    pub verdict: String,
    pub groups: Sheet,
    pub measurements: Sheet,
    pub notices: Vec<Notice>,
    pub quotations: Vec<Quotation>,
}

/// Lines of the user's own data, which are set apart and shown just as they are.
pub(super) struct Quotation {
    pub heading: String,
    pub lines: Vec<String>,
}

pub(super) struct Sheet {
    pub header: Vec<&'static str>,
    pub rows: Vec<Vec<String>>,
}

pub(super) struct Notice {
    pub text: String,
    pub command: Option<String>,
}

impl From<String> for Notice {
    fn from(text: String) -> Self {
        Self { text, command: None }
    }
}

impl Outline {
    pub(super) fn of(summary: &Summary, rerun: &Rerun) -> Self {
        let mode = summary.rows.first().map_or(Mode::Full, |row| row.budget.mode());
        let mut notices: Vec<Notice> =
            summary.rows.iter().flat_map(|row| notices(row, rerun)).collect();
        notices.extend(summary.damaged.iter().map(|damaged| damaged.to_string().into()));
        notices.extend(summary.retracted.iter().map(|retracted| retracted.to_string().into()));
        Self {
            verdict: verdict(summary, mode),
            groups: groups(summary, mode),
            measurements: measurements(summary),
            notices,
            quotations: Vec::new(),
        }
    }
}

/// Such as `P029 narrow on cpu/flex (ladder, 25 steps)`.
pub(super) fn name(row: &Row) -> String {
    let variant =
        if row.variant == BASE_VARIANT { String::new() } else { format!(" {}", row.variant) };
    let cap = row.budget.cap().map(|steps| format!(" ({}, {steps} steps)", row.budget.mode()));
    format!("{}{variant} on {}{}", row.proof, row.target, cap.unwrap_or_default())
}

/// What a mean comes to, with its check's excuse.
pub(super) fn mean(mean: &Mean) -> String {
    match (mean.verdict, &mean.check.known_miss) {
        (GateVerdict::KnownMiss, Some(why)) => format!("{mean} (known miss: {why})"),
        (GateVerdict::UnexpectedPass, Some(why)) => {
            format!("{mean}, though it is marked as a known miss: {why}")
        }
        _ => mean.to_string(),
    }
}

fn word(verdict: Option<GateVerdict>) -> String {
    verdict.map_or("left to gate".to_owned(), |verdict| verdict.to_string())
}

fn verdict(summary: &Summary, mode: Mode) -> String {
    let tally = summary.tally;
    let (met, missed) = match mode {
        Mode::Full if summary.rows.iter().any(|row| row.must_miss) => ("as required", "not"),
        Mode::Full => ("met", "not met"),
        _ => ("finite", "not finite"),
    };
    let mut counts = vec![format!("{} of {} {met}", tally.met, count(tally.cells(), "cell"))];
    counts.extend((tally.not_met > 0).then(|| format!("{} {missed}", tally.not_met)));
    counts.extend((tally.excused > 0).then(|| format!("{} of them excused", tally.excused)));
    counts.extend((tally.errors > 0).then(|| count(tally.errors, "error")));
    counts.extend((tally.missing > 0).then(|| format!("{} missing", tally.missing)));
    let means = || summary.rows.iter().flat_map(|row| row.means);
    let missed = means().filter(|mean| mean.is_missed()).count();
    let unjudged = means().filter(|mean| mean.value.is_none()).count();
    counts.extend((missed > 0).then(|| format!("{} not met", count(missed, "mean"))));
    counts.extend((unjudged > 0).then(|| format!("{} unjudged", count(unjudged, "mean"))));
    let unablated = summary.rows.iter().filter(|row| row.no_ablation.is_some());
    let unablated = BTreeSet::from_iter(unablated.map(|row| row.proof)).len();
    counts
        .extend((unablated > 0).then(|| format!("{} with no ablation", count(unablated, "proof"))));
    counts.extend(
        (!summary.damaged.is_empty()).then(|| count(summary.damaged.len(), "unreadable file")),
    );
    let subject = summary.shard.map_or("Verdict".to_owned(), |shard| format!("Shard {shard}"));
    let failing = summary.rows.iter().filter(|row| row.hidden_failure.is_some());
    let caveat = match BTreeSet::from_iter(failing.map(|row| row.proof)).len() {
        _ if mode != Mode::Full => format!("; {mode} runs are not evidence"),
        0 => String::new(),
        proofs => format!("; the standing of {} is worse", count(proofs, "proof")),
    };
    let roots = BTreeSet::from_iter(summary.rows.iter().flat_map(|row| &row.unchecked.roots));
    let mut unchecked = Vec::from_iter(roots.into_iter().map(ToString::to_string));
    let is_unwatched = summary.rows.iter().any(|row| !row.unchecked.unwatched.is_empty());
    unchecked.extend(is_unwatched.then(|| "native reads".to_owned()));
    let unchecked = if unchecked.is_empty() {
        String::new()
    } else {
        format!("; unchecked: {}", some_of(&unchecked))
    };
    format!(
        "{subject}: {}. {} ({} ran, {} reused){caveat}{unchecked}",
        word(summary.verdict),
        counts.join(", "),
        summary.ran,
        summary.reused
    )
}

fn groups(summary: &Summary, mode: Mode) -> Sheet {
    let full = mode == Mode::Full;
    let line = |row: &Row| {
        let how = if row.must_miss { " as required" } else { "" };
        let mut line = vec![name(row), format!("{}/{}{how}", row.tally.met, row.tally.cells())];
        if full {
            line.push(
                row.interval
                    .map(|[low, high]| format!("{low:.2} to {high:.2}"))
                    .unwrap_or_default(),
            );
            line.push(
                Spread::thinnest(&row.checks)
                    .map(|spread| format!("{} {}", spread.subject(), margin(spread)))
                    .unwrap_or_default(),
            );
        }
        line.push(word(row.verdict));
        line
    };
    let header = if full {
        vec!["Proof", "Met", "95% interval", "Thinnest margin", "Verdict"]
    } else {
        vec!["Proof", "Finite", "Verdict"]
    };
    Sheet { header, rows: summary.rows.iter().map(line).collect() }
}

/// A group's name gets a line and not a column, which leaves the numbers room in a narrow terminal.
fn measurements(summary: &Summary) -> Sheet {
    let measured = |row: &&Row| row.budget.mode() != Mode::Smoke && !row.checks.is_empty();
    let mut rows = Vec::new();
    for row in summary.rows.iter().filter(measured) {
        rows.push(vec![name(row)]);
        for spread @ Spread { check, .. } in Spread::worst_slices(&row.checks) {
            let worst = check.query.by.as_ref().map(|by| format!(", the worst {by}"));
            let bound = check.bound.with_confidence(check.confidence);
            let mut line =
                vec![format!("  {} {bound}{}", spread.subject(), worst.unwrap_or_default())];
            line.extend([spread.min, spread.median, spread.max].map(|value| number(value.0)));
            line.extend([spread.worst_seed.to_string(), margin(spread)]);
            rows.push(line);
        }
    }
    Sheet { header: vec!["Check", "Min", "Median", "Max", "Worst seed", "Margin"], rows }
}

fn margin(spread: &Spread) -> String {
    spread.with_deviations(signed(spread.margin.0))
}

fn notices(row: &Row, rerun: &Rerun) -> Vec<Notice> {
    let name = name(row);
    let mut notices = Vec::<Notice>::new();
    let mut remarkable = row
        .cells
        .iter()
        .filter(|entry| entry.is_remarkable())
        .filter_map(|entry| Some((entry, entry.outcome?)));
    for (entry, outcome) in remarkable.by_ref().take(CELLS_SHOWN) {
        let text = format!("{}: {outcome}: {}", entry.cell, entry.remarks.join("; "));
        let cell = match entry.ablation {
            Some(Ablation::Unpaired | Ablation::BaseMisses) => {
                &Cell { variant: BASE_VARIANT.to_owned(), ..entry.cell.clone() }
            }
            _ => entry.cell,
        };
        let command = (entry.counts_as != Some(Outcome::Met)).then(|| rerun.command(cell));
        notices.push(Notice { text, command });
    }
    let rest: Vec<u64> = remarkable.map(|(entry, _)| entry.seed).collect();
    if !rest.is_empty() {
        notices.push(format!("{name}: --json also has remarks on {}", listed(&rest)).into());
    }

    let mut missing = BTreeMap::<_, Vec<u64>>::new();
    for entry in row.cells.iter().filter(|entry| entry.outcome.is_none()) {
        let stale = if entry.state == State::Stale { "stale: " } else { "" };
        let why =
            (!entry.remarks.is_empty()).then(|| format!(" ({stale}{})", entry.remarks.join("; ")));
        missing.entry(why.unwrap_or_default()).or_default().push(entry.seed);
    }
    notices.extend(
        missing.iter().map(|(why, seeds)| format!("{name}: missing {}{why}", listed(seeds)).into()),
    );

    if row.cells.iter().any(|entry| entry.unverified && entry.is_complete()) {
        notices
            .push(format!("{name}: unverified: the command did not report its accelerator").into());
    }
    notices.extend(
        inputs::unchecked(row.unchecked).iter().map(|text| format!("{name}: {text}").into()),
    );
    notices.extend(
        row.no_ablation.map(|why| format!("{name}: {}", findings::no_ablation(why)).into()),
    );
    // A model that starts from zeros is rightly the same at every seed until it trains.
    if row.seeds_repeat && row.variant != UNTRAINED_VARIANT {
        let why = "every seed gave the same values, so they count as one; if the proof uses its seed, a cache may be answering for all";
        notices.push(format!("{name}: {why}").into());
    }
    if !row.mixed_versions.is_empty() {
        let versions = row.mixed_versions;
        notices.push(format!("{name}: {versions}; `sweep --force` runs them all on one").into());
    }
    notices.extend(row.hidden_failure.map(|standing| Notice {
        text: format!("{name}: these cells pass, but the proof's standing is {standing}"),
        command: Some(rerun.status(row)),
    }));
    match (row.verdict, row.known_miss) {
        (Some(GateVerdict::UnexpectedPass), Some(why)) => notices
            .push(format!("{name}: passes, though it is marked as a known miss: {why}").into()),
        (_, Some(why)) => notices.push(format!("{name}: known miss: {why}").into()),
        (_, None) => {}
    }
    notices.extend(row.means.iter().map(|judged| format!("{name}: {}", mean(judged)).into()));
    let mut doubted = row.cells.iter().filter(|entry| !entry.doubts.is_empty());
    if let Some(first) = doubted.next() {
        notices.extend(first.doubts.iter().map(|doubt| format!("{}: {doubt}", first.cell).into()));
        let rest = Vec::from_iter(doubted.map(|entry| entry.seed));
        let more = || format!("{name}: --json also has doubts about {}", listed(&rest)).into();
        notices.extend((!rest.is_empty()).then(more));
    }
    let checks =
        Spread::worst_slices(&row.checks).filter(|_| row.budget == Budget::Full && !row.must_miss);
    for spread in checks.clone() {
        let Spread { check, min, max, .. } = spread;
        let Some(why) = &check.known_miss else { continue };
        let text = match check.bound.admits(min.0) && check.bound.admits(max.0) {
            true => format!("{} passes, though it is marked as a known miss", check.name),
            false => format!("known miss of {}", check.name),
        };
        notices.push(format!("{name}: {text}: {why}").into());
    }
    for spread in checks.filter(|spread| spread.fragile) {
        let (check, seed) = (&spread.check.name, spread.worst_seed);
        notices.push(
            format!("{name}: fragile: seed {seed} meets {check} by only {}", margin(spread)).into(),
        );
    }
    notices
}

fn listed(seeds: &[u64]) -> String {
    let list = seeds::format(seeds);
    match list.get(..SEEDS_SHOWN).and_then(|start| start.rsplit_once(',')) {
        Some((start, _)) => format!("{} seeds, starting with {start}", seeds.len()),
        None => format!("{} {list}", if seeds.len() == 1 { "seed" } else { "seeds" }),
    }
}
