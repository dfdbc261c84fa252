//! `calibrate`: a table of every check, and then what to do about them, the most pressing last.

use super::{Table, prose};
use crate::analysis::calibrate::{
    Calibrated, Calibration, ENOUGH_SEEDS, FRAGILE_CHANCE, FalseAlarm, Finding,
};
use crate::analysis::scope::Subject;
use crate::present::findings;
use crate::project::number::Number;
use crate::project::registry::{Bound, Over};
use crate::project::text::{count, digits_to_show, label, plain, rounded, some_of};

struct Report<'a> {
    calibration: &'a Calibration<'a>,
    with_device: bool,
}

pub(crate) fn print(calibration: &Calibration) {
    let with_device = Subject::need_devices(calibration.checks.iter().map(|check| &check.subject));
    let report = Report { calibration, with_device };
    if calibration.checks.is_empty() {
        return prose::paragraph(
            "There is nothing to calibrate: no proof has a check, or each variant is one that must miss.",
        );
    }
    report.table();
    report.caveats();
    if calibration.checks.iter().all(|check| check.seeds == 0) {
        return;
    }
    report.sensitivities();
    report.matrices();
    report.loose();
    report.list(Finding::Missed, "Missed already");
    report.list(Finding::Fragile, "Fragile: met so far, but liable to miss on other seeds");
    say!();
    let found = |finding| calibration.with(finding).len();
    prose::paragraph(&format!(
        "{}: {} missed, {} fragile, {} loose. A bound chosen on these seeds must be confirmed on others.",
        count(calibration.checks.len(), "check"),
        found(Finding::Missed),
        found(Finding::Fragile),
        found(Finding::Loose),
    ));
}

impl Report<'_> {
    fn name(&self, one: &Calibrated) -> String {
        format!("{} {}", one.subject.name(self.with_device), one.check.subject())
    }

    fn some(&self, checks: &[&Calibrated]) -> String {
        some_of(&Vec::from_iter(checks.iter().map(|one| self.name(one))))
    }

    /// A group's name gets a line and not a column, as in a gate's summary.
    fn table(&self) {
        let mut table = Table::new([
            "Check",
            "Seeds",
            "Mean",
            "SD",
            "Chance",
            "Proposed",
            "Seen to fail",
            "Notes",
        ]);
        for group in self.calibration.checks.chunk_by(|a, b| a.subject == b.subject) {
            table.row([plain(&group[0].subject.name(self.with_device))]);
            for one in group {
                let notes =
                    Vec::from_iter(one.findings.iter().filter_map(|finding| note(*finding)));
                table.row([
                    format!("  {}", rule(one)),
                    one.seeds.to_string(),
                    figure(
                        one.mean,
                        one.mean.zip(one.sd).map_or(4, |(mean, sd)| digits_to_show(mean.0, sd.0)),
                    ),
                    figure(one.sd, 2),
                    one.chance.map(percent).unwrap_or_default(),
                    proposed(one),
                    if one.seen_to_fail { "yes" } else { "never" }.to_owned(),
                    notes.join(", "),
                ]);
            }
        }
        table.print();
        say!();
        prose::paragraph(
            "Chance is that of a fresh seed meeting the check, and it is 99% for the proposed bound. It is an average over what these seeds leave unknown: of bounds proposed from 5 to 10 seeds, one in 20 is met by under 95% of fresh ones.",
        );
    }

    fn caveats(&self) {
        let Calibration { left_out, damaged, .. } = self.calibration;
        let few = format!(
            "Too few seeds to trust the figures: sweep at least {ENOUGH_SEEDS}, and better 10, of today's code"
        );
        for (finding, caveat) in [
            (Finding::FewSeeds, few.as_str()),
            (
                Finding::NotNormal,
                "Too far from normal for Student's method, so the figures are rough, and allow for any long tail that faces the bound",
            ),
            (
                Finding::NoSpread,
                "Every seed gives the same value, so the chance only counts seeds and no bound is proposed",
            ),
            (
                Finding::NotFinite,
                "Some seed is not finite, so the chance only counts seeds and no bound is proposed",
            ),
        ] {
            let mut checks = self.calibration.with(finding);
            checks.retain(|one| !one.seeds_repeat);
            self.caveat(caveat, &checks);
        }
        self.caveat(
            "Every seed gives the same values of all that is measured, so they count as one, and there is no chance or bound to give",
            &Vec::from_iter(self.calibration.checks.iter().filter(|one| one.seeds_repeat)),
        );
        if !left_out.is_empty() {
            let names = Vec::from_iter(left_out.iter().map(ToString::to_string));
            prose::caution(&format!(
                "Left out, with no complete, current run: {}.",
                some_of(&names)
            ));
        }
        damaged.iter().for_each(|file| prose::caution(&format!("{file}. It might hold a miss.")));
    }

    fn caveat(&self, caveat: &str, checks: &[&Calibrated]) {
        if !checks.is_empty() {
            prose::paragraph(&format!("{caveat}: {}.", self.some(checks)));
        }
    }

    /// Each proof once, since what breaks a check is taken over all its variants and devices.
    fn sensitivities(&self) {
        prose::heading("What has been seen to break each check");
        let mut table = Table::new(["Check", "Seen"]);
        for proof in self.calibration.checks.chunk_by(|a, b| a.subject.proof == b.subject.proof) {
            table.row([proof[0].subject.proof.to_string()]);
            for one in proof.iter().filter(|one| one.subject == proof[0].subject) {
                table.row([format!("  {}", rule(one)), findings::sensitivity(&one.sensitivity)]);
            }
        }
        table.print();
        let checks = self.calibration.checks.iter().filter(|one| one.seeds > 0);
        let mut untried = Vec::from_iter(
            checks
                .filter(|one| one.sensitivity.met_untrained.is_none())
                .map(|one| one.subject.proof.to_string()),
        );
        untried.dedup();
        if !untried.is_empty() {
            say!();
            prose::paragraph(&format!(
                "To see which checks are met with no learning, sweep {} with `--variants base,untrained`.",
                some_of(&untried)
            ));
        }
    }

    fn matrices(&self) {
        if self.calibration.matrices.is_empty() {
            return;
        }
        prose::heading(
            "The chance of a false alarm: that a matrix misses on fresh seeds, with no change",
        );
        let mut table =
            Table::new(["Matrix", "Seeds", "False alarm", "Checks left out", "Mostly from"]);
        for FalseAlarm { matrix, seeds, false_alarm, proofs, unknown, .. } in
            &self.calibration.matrices
        {
            let likeliest =
                proofs.iter().take(3).filter(|share| share.false_alarm >= 0.01).map(|share| {
                    format!(
                        "{} {}",
                        share.subject.name(self.with_device),
                        percent(share.false_alarm)
                    )
                });
            table.row([
                plain(matrix),
                seeds.to_string(),
                false_alarm.map_or("unknown".to_owned(), percent),
                unknown.to_string(),
                plain(&Vec::from_iter(likeliest).join(", ")),
            ]);
        }
        table.print();
    }

    fn loose(&self) {
        let loose = self.calibration.with(Finding::Loose);
        if loose.is_empty() {
            return;
        }
        prose::heading("Loose: far from every seed, and never seen to fail");
        let with_margin = |one: &&Calibrated| format!("{} by {}", self.name(one), margin(one));
        prose::paragraph(&format!(
            "Met with much to spare: {}. Tighten each bound, or show with a `must_miss` variant that it can fail.",
            some_of(&Vec::from_iter(loose.iter().map(with_margin)))
        ));
        for one in self.calibration.with(Finding::EitherSign) {
            let (name, mean) = (one.check.subject(), figure(one.mean, 3));
            let sign = match one.mean.is_some_and(|mean| mean.0 < 0.0) {
                true => format!(
                    "Its mean is negative, {mean}: if {name} should be positive, it has the wrong sign."
                ),
                false => format!("Its mean is {mean}."),
            };
            prose::caution(&format!(
                "{}: {} admits zero, so it is met with no effect at all. {sign}",
                one.subject.name(self.with_device),
                rule(one)
            ));
        }
    }

    /// Every check with a finding, the least likely to be met first.
    fn list(&self, finding: Finding, heading: &str) {
        let mut checks = self.calibration.with(finding);
        if checks.is_empty() {
            return;
        }
        checks.sort_by(|a, b| {
            a.chance.unwrap_or(FRAGILE_CHANCE).total_cmp(&b.chance.unwrap_or(FRAGILE_CHANCE))
        });
        prose::heading(heading);
        let mut table = Table::new(["Proof", "Check", "Met", "Worst margin", "Chance", "Proposed"]);
        for one in checks {
            table.row([
                plain(&one.subject.name(self.with_device)),
                rule(one),
                format!("{}/{}", one.met, one.seeds),
                margin(one),
                one.chance.map(percent).unwrap_or_default(),
                proposed(one),
            ]);
        }
        table.print();
    }
}

/// The table's own column of seeds says that they are few.
fn note(finding: Finding) -> Option<&'static str> {
    match finding {
        Finding::Missed => Some("missed"),
        Finding::Fragile => Some("fragile"),
        Finding::Loose => Some("loose"),
        Finding::NotFinite => Some("not finite"),
        Finding::NoSpread => Some("no spread"),
        Finding::NotNormal => Some("not normal"),
        Finding::EitherSign | Finding::FewSeeds => None,
    }
}

fn rule(one: &Calibrated) -> String {
    let mut rule = plain(&one.check.statement());
    rule.extend((one.check.over == Over::Mean).then(|| format!(" (mean of {})", one.averaged)));
    rule.extend(one.check.known_miss.as_ref().map(|_| " (known miss)"));
    rule
}

fn margin(one: &Calibrated) -> String {
    let Some(spread) = &one.spread else { return String::new() };
    spread.with_deviations(figure(Some(spread.margin), 3))
}

fn figure(value: Option<Number>, digits: usize) -> String {
    let spell = |value: Number| {
        if value.0.is_finite() { rounded(value.0, digits) } else { value.to_string() }
    };
    value.map(spell).unwrap_or_default()
}

/// No estimate is shown as a certainty.
fn percent(chance: f64) -> String {
    match chance {
        ..0.001 => "<0.1%".to_owned(),
        ..=0.999 => format!("{:.1}%", 100.0 * chance),
        _ => ">99.9%".to_owned(),
    }
}

/// Rounded outwards, at the second digit of the deviation.
fn proposed(one: &Calibrated) -> String {
    let Some((bound, Number(sd))) = one.proposed.zip(one.sd) else { return String::new() };
    let step = 10_f64.powf(sd.log10().floor() - 1.0);
    let down = |at: f64| label((at / step).floor() * step);
    let up = |at: f64| label((at / step).ceil() * step);
    match bound {
        Bound::AtLeast(at) => format!(">= {}", down(at)),
        Bound::Above(at) => format!("> {}", down(at)),
        Bound::AtMost(at) => format!("<= {}", up(at)),
        Bound::Below(at) => format!("< {}", up(at)),
        Bound::Within(low, high) => format!("in [{}, {}]", down(low), up(high)),
        Bound::Equals(_) => bound.to_string(),
    }
}
