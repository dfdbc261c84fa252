//! One run, as a table of its checks and measurements and a line that sums it up.

use console::style;

use super::{Table, coloured};
use crate::evidence::{JudgedRecord, RunJudgement, must_miss};
use crate::present::doubts;
use crate::project::cell::Mode;
use crate::project::registry::{BASE_VARIANT, Over, Proof};
use crate::project::text::{self, number, plain, quoted, signed};
use crate::record::results::ResultsFolder;
use crate::record::{CheckResult, Outcome, Record, artifacts};

/// The rest are in the record.
const UNCHECKED_SHOWN: usize = 40;
/// Of one check's slices, the worst so many.
const SLICES_SHOWN: usize = 20;
pub(crate) const OUTPUT_LINES: usize = 10;

pub(crate) fn heading(proof: &Proof) {
    say!("{}", style(format!("{}  {}", proof.id, plain(&proof.title))).bold());
}

pub(crate) fn print(record: &Record, judgement: &RunJudgement) {
    if judgement.error.is_none() {
        table(record, judgement);
    }
    for curve in &record.curves {
        if let Some((step, loss)) = curve.divergence() {
            say!("The loss of `{}` became {loss} at step {step}.", plain(&curve.stage));
        }
    }
    if let Some(why) = judgement.unjudged.as_ref().filter(|_| record.examples.is_some()) {
        say!("The miss stands, though a check cannot be judged: {}", plain(why));
    }
    for check in
        judgement.checks.iter().filter(|check| doubts::lacks_examples(check)).take(doubts::SHOWN)
    {
        say!("{}.", plain(&doubts::shortfall(check)));
    }
    if let Some(cause) = record.unfinished.as_ref().filter(|_| judgement.error.is_none()) {
        say!("The miss stands, though the run also failed: {}", plain(cause));
    }
    say!("{}", coloured(summary(record, judgement), judgement.counts_as(record.mode)).bold());
    let shown = if record.output.is_some() { OUTPUT_LINES } else { usize::MAX };
    last_printed(record, shown).iter().for_each(|line| say!("{line}"));
}

/// The last lines of each stream that a record keeps, quoted.
pub(crate) fn last_printed(record: &Record, lines: usize) -> Vec<String> {
    let last = |mut all: Vec<String>| all.split_off(all.len().saturating_sub(lines));
    record.printed().into_iter().map(quoted).flat_map(last).collect()
}

pub(crate) fn links_and_artifacts(results: &ResultsFolder, record: &Record) {
    for (name, address) in &record.links {
        say!("Link to {}: {}", plain(name), plain(address));
    }
    for (name, file) in artifacts::files(results, record) {
        let place = file.map_or_else(|| format!("{name} (not here)"), |file| text::path(&file));
        say!("Artifact: {}", plain(&place));
    }
}

/// Points out each known miss, above all one that passed, and the checks that one run cannot judge.
pub(crate) fn expectations(proof: &Proof, JudgedRecord { stored, judgement }: &JudgedRecord) {
    let record = &stored.record;
    if record.mode != Mode::Full || must_miss(proof, &record.cell()) {
        return;
    }
    let has_means = proof.checks.iter().any(|check| check.over == Over::Mean);
    match (&proof.known_miss, judgement.outcome) {
        (_, Outcome::Error) => return,
        (Some(why), Outcome::NotMet) => say!("This is a known miss: {}", plain(why)),
        (Some(why), Outcome::Met) if !has_means => {
            say!("Unexpected pass: the registry has it as a known miss ({}).", plain(why))
        }
        _ => {}
    }
    for check in &proof.checks {
        let (name, value) = (plain(&check.name), record.deciding_value(check));
        if check.over == Over::Mean {
            say!("Not judged by one run: {name} is on the mean of a matrix; use `sweep --matrix`.");
        } else if let (Some(why), Some(value)) = (&check.known_miss, value) {
            if check.bound.admits(value) {
                say!("Unexpected pass: {name} is marked as a known miss ({}).", plain(why));
            } else if value.is_finite() {
                say!("Known miss of {name}: {}", plain(why));
            }
        }
    }
}

/// A line such as "Seed 3701 on cpu: 4 of 4 checks met".
pub(crate) fn summary(record: &Record, judgement: &RunJudgement) -> String {
    let mut line = format!("Seed {} on {}", record.seed, record.environment.accelerator);
    if record.environment.is_unverified_gpu() {
        line += " (unverified)";
    }
    if record.variant != BASE_VARIANT {
        line += &format!(", variant {}", plain(&record.variant));
    }
    let checks = format!("{} of {} checks met", judgement.checks_met(), judgement.checks.len());
    let result = match (&judgement.error, record.steps_override) {
        (Some(cause), _) => format!("error: {}", plain(cause)),
        (None, None) => checks,
        (None, Some(steps)) => {
            let passed = judgement.counts_as(record.mode) == Outcome::Met;
            let ending = if passed { "passed" } else { "failed, as a measurement is not finite" };
            format!("{} run (--steps {steps}) {ending}; it is not evidence", record.mode)
        }
    };
    format!("{line}: {result}")
}

fn table(record: &Record, judgement: &RunJudgement) {
    let has_columns = judgement.checks.iter().any(|check| check.column.is_some());
    // Only the mean of a column has a count and an interval.
    let cells = |all: [String; 7]| {
        let kept =
            all.into_iter().enumerate().filter(|(at, _)| has_columns || ![2, 3].contains(at));
        Vec::from_iter(kept.map(|(_, cell)| cell))
    };
    let header = ["Measurement", "Value", "Examples", "95% interval", "Check", "Margin", "Result"];
    let mut table = Table::new(cells(header.map(String::from)));
    // The runner's own check comes first in a record, and reads best last.
    let checks = || judgement.checks_and_excuses();
    let all = Vec::from_iter(checks().skip(1).chain(checks().take(1)));
    for slices in all.chunk_by(|a, b| a.0.name == b.0.name) {
        let mut slices = slices.to_vec();
        if slices.len() > SLICES_SHOWN {
            slices
                .sort_by(|a, b| a.0.met.cmp(&b.0.met).then(a.0.margin.0.total_cmp(&b.0.margin.0)));
        }
        let rest = slices.split_off(SLICES_SHOWN.min(slices.len()));
        for (check, excuse) in slices {
            table.row(cells(check_row(record.mode, check, excuse)));
        }
        if !rest.is_empty() {
            let met = rest.iter().filter(|(check, _)| check.met).count();
            table.row([format!("and {}, {met} met", text::count(rest.len(), "more slice"))]);
        }
    }
    let checked =
        |name: &String| judgement.checks.iter().any(|check| check.subject().as_ref() == Some(name));
    let mut unchecked =
        Vec::from_iter(record.values().into_iter().filter(|(name, _)| !checked(name)));
    // A column may have nulls wherever no check looks.
    unchecked.retain(|(name, value)| value.0.is_finite() || record.measurements.contains_key(name));
    unchecked.sort_by_key(|(_, value)| value.0.is_finite());
    for (name, value) in unchecked.iter().take(UNCHECKED_SHOWN) {
        table.row([plain(name), number(value.0)]);
    }
    if unchecked.len() > UNCHECKED_SHOWN {
        table.row([format!("and {} more", unchecked.len() - UNCHECKED_SHOWN)]);
    }
    table.print();
}

fn check_row(mode: Mode, check: &CheckResult, excuse: Option<&str>) -> [String; 7] {
    let outcome = if check.met { Outcome::Met } else { Outcome::NotMet };
    let straddles = check.column.as_ref().is_some_and(|column| column.straddles);
    let result = match (mode, &check.measurement) {
        (Mode::Full, _) if excuse.is_some() => style("known miss".to_owned()).yellow(),
        (Mode::Full, _) if straddles => style("met, unsettled".to_owned()).yellow(),
        (Mode::Full, _) | (_, None) => coloured(outcome.to_string(), outcome),
        _ => style(format!("({outcome})")).dim(),
    };
    let Some(subject) = check.subject() else {
        return ["all", "", "", "", "finite", "", &result.to_string()].map(String::from);
    };
    let mut bound = check.demand();
    if let Some(name) = check.given_name() {
        bound += &format!(" ({})", plain(name));
    }
    let column = check.column.as_ref();
    [
        plain(&subject),
        number(check.value.0),
        column.map(doubts::size).unwrap_or_default(),
        column.map(doubts::interval).unwrap_or_default(),
        bound,
        signed(check.margin.0),
        result.to_string(),
    ]
}
