//! The words and tables of `regress`, which the terminal and Markdown share.

use std::collections::BTreeMap;

use super::broken;
use super::outline::{Notice, Outline, Sheet};
use crate::analysis::change::{Change, Doubt, PairedBy, Verdict};
use crate::analysis::regress::{Flipped, Regression, Unchecked};
use crate::analysis::scope::Subject;
use crate::present::changes;
use crate::project::exit::Exit;
use crate::project::text::{count, rounded, some_of};

/// The words for a change, the gravest first.
const WORDS: [&str; 5] = ["worse", "unresolved", "better", "inconclusive", "identical"];
/// So many of [`WORDS`] lead. The other changes are folded away.
const LEADING: usize = 3;
/// How many unchecked measurements get a notice of their own.
const UNCHECKED_SHOWN: usize = 20;

struct Report<'a> {
    regression: &'a Regression<'a>,
    with_device: bool,
}

pub(super) fn outline(regression: &Regression) -> Outline {
    let compared = regression.changes.iter().map(|change| &change.subject);
    let left_out = regression.not_compared.iter().map(|entry| &entry.subject);
    let report =
        Report { regression, with_device: Subject::need_devices(compared.chain(left_out)) };
    let texts = [report.method(), report.remarks(), report.unchecked(), report.gaps()].concat();
    let quotation = |it: &Flipped| broken::quotation(&it.subject.name(report.with_device), it);
    Outline {
        verdict: report.verdict(),
        groups: report.sheet(&WORDS[..LEADING]),
        measurements: report.sheet(&WORDS[LEADING..]),
        notices: texts.into_iter().map(Notice::from).chain(report.cures()).collect(),
        quotations: regression.examples.iter().filter_map(quotation).collect(),
    }
}

impl Report<'_> {
    fn called(&self, word: &str) -> impl Iterator<Item = &Change> {
        self.regression.changes.iter().filter(move |change| changes::word(change) == word)
    }

    fn name(&self, change: &Change) -> String {
        format!("{} {}", change.subject.name(self.with_device), change.name())
    }

    fn sheet(&self, words: &[&str]) -> Sheet {
        let row = |change: &Change| {
            [vec![change.subject.name(self.with_device)], changes::figures(change)].concat()
        };
        Sheet {
            header: [vec!["Proof"], changes::header("Baseline", "Today")].concat(),
            rows: words.iter().flat_map(|word| self.called(word)).map(row).collect(),
        }
    }

    fn verdict(&self) -> String {
        let Regression { unpaired, damaged, not_compared, unchecked, .. } = self.regression;
        let word = match self.regression.exit() {
            Exit::Pass => "no regression found",
            Exit::Miss => "worse",
            _ => "incomplete",
        };
        let counts = WORDS.map(|word| (self.called(word).count(), word));
        let counts = counts.into_iter().filter(|(n, _)| *n > 0);
        let mut counts = Vec::from_iter(counts.map(|(n, word)| format!("{n} {word}")));
        counts.extend(counts.is_empty().then(|| "Nothing could be compared".to_owned()));
        let missing = self.regression.examples.iter().map(|it| it.missing.len()).sum();
        let others = [
            (missing, format!("{} missing", count(missing, "example"))),
            (unpaired.len(), format!("{} with no partner", count(unpaired.len(), "cell"))),
            (damaged.len(), count(damaged.len(), "unreadable file")),
            (not_compared.len(), format!("{} not compared", not_compared.len())),
            (unchecked.len(), count(unchecked.len(), "large unchecked change")),
        ];
        counts.extend(others.into_iter().filter(|(n, _)| *n > 0).map(|(_, text)| text));
        format!("Verdict: {word}. {}", counts.join(", "))
    }

    /// What was compared, and how.
    fn method(&self) -> Vec<String> {
        let Regression { baseline, commit, cells, same_records, changes, .. } = self.regression;
        let commit = commit.filter(|commit| !commit.starts_with(baseline));
        let commit = commit.map(|commit| format!(" ({commit:.12})")).unwrap_or_default();
        let mut texts =
            vec![format!("Baseline {baseline}{commit}: {} paired by seed", count(*cells, "cell"))];
        if *same_records > 0 {
            texts[0] += &format!(", {same_records} of them with the very same records as today");
        }
        let tested = changes.iter().filter(|change| change.detectable.is_some()).count();
        texts.extend((tested > 0).then(|| {
            let tested = count(tested, "measurement");
            format!("Intervals are at 95%, corrected for the {tested} that moved")
        }));
        let by_example = || changes.iter().filter(|it| it.paired_by == PairedBy::Example);
        texts.extend(by_example().next().map(|_| {
            let mut text = "Examples are paired by id".to_owned();
            text.extend(by_example().any(|it| it.pairs == 1 && it.paired.moved).then_some(
                ". With one seed, an interval allows for other examples, but not for another training run",
            ));
            text
        }));
        let machine = Vec::from_iter(self.regression.environment_changed.iter().cloned());
        texts.extend((!machine.is_empty()).then(|| {
            format!("The machine differs too, and may be the cause: {}", some_of(&machine))
        }));
        texts
    }

    fn remarks(&self) -> Vec<String> {
        let mut texts = Vec::new();
        for change in &self.regression.changes {
            let name = change.subject.name(self.with_device);
            texts.extend(changes::remarks(change).map(|remark| format!("{name}: {remark}")));
        }
        let exact = self.regression.changes.iter().filter(|change| {
            matches!(change.verdict, Verdict::Worse | Verdict::Better)
                && change.paired_by == PairedBy::Seed
                && change.paired.moved
                && change.paired.repeats()
        });
        let exact = Vec::from_iter(exact.map(|change| self.name(change)));
        texts.extend((!exact.is_empty()).then(|| {
            format!(
                "Every seed gives the same value, so the change is exact for this test set, but only a check on a column of examples can say whether it would hold for another: {}",
                some_of(&exact)
            )
        }));
        texts
    }

    fn unchecked(&self) -> Vec<String> {
        let all = &self.regression.unchecked;
        let text = |Unchecked { subject, measurement, before, after }: &Unchecked| {
            format!(
                "{}: {measurement} {} from {} to {}, and has no check",
                subject.name(self.with_device),
                if after.0 < before.0 { "fell" } else { "rose" },
                rounded(before.0, 4),
                rounded(after.0, 4),
            )
        };
        let rest = all.len().saturating_sub(UNCHECKED_SHOWN);
        let rest = (rest > 0).then(|| format!("--json has {rest} more that have no check"));
        all.iter().take(UNCHECKED_SHOWN).map(text).chain(rest).collect()
    }

    /// What stands in the way of a pass.
    fn gaps(&self) -> Vec<String> {
        let Regression { not_compared, damaged, unpaired, .. } = self.regression;
        let mut names_by_gap = BTreeMap::<(&str, String), Vec<String>>::new();
        for change in &self.regression.changes {
            if let Some(doubt) = change.unresolved {
                let gap = ("Unresolved", explain(doubt, change.paired_by).to_owned());
                names_by_gap.entry(gap).or_default().push(self.name(change));
            }
        }
        for entry in not_compared {
            let mut name = entry.subject.name(self.with_device);
            name.extend(entry.measurement.iter().map(|measurement| format!(" {measurement}")));
            let gap = ("Not compared", format!("In the baseline, {}", entry.reason));
            names_by_gap.entry(gap).or_default().push(name);
        }
        let mut texts = Vec::from_iter(
            names_by_gap
                .iter()
                .map(|((gap, why), names)| format!("{gap}: {}. {why}", some_of(names))),
        );
        for Flipped { subject, missing, .. } in &self.regression.examples {
            texts.extend((!missing.is_empty()).then(|| {
                format!(
                    "{}: today's run lacks {} of the baseline, which may have broken: {}. Report them again, or run the baseline's code on today's examples with --results DIR, and compare with --baseline DIR",
                    subject.name(self.with_device),
                    count(missing.len(), "example"),
                    some_of(&Vec::from_iter(missing.iter().map(broken::spell))),
                )
            }));
        }
        texts.extend(damaged.iter().map(ToString::to_string));
        let names = Vec::from_iter(unpaired.iter().map(ToString::to_string));
        texts.extend(
            (!names.is_empty())
                .then(|| format!("No complete, current run today: {}", some_of(&names))),
        );
        texts
    }

    fn cures(&self) -> impl Iterator<Item = Notice> {
        let cures = [
            (&self.regression.sweep_commands, "To run what is missing:"),
            (
                &self.regression.baseline_commands,
                "To make what the baseline lacks, run this on its code with --results DIR, and compare with --baseline DIR:",
            ),
            (
                &self.regression.more_seeds_commands,
                "To resolve a fall, run more seeds on both the baseline's code and today's, and compare them all:",
            ),
        ];
        cures.into_iter().flat_map(|(commands, text)| {
            commands.iter().map(|it| Notice { text: text.to_owned(), command: Some(it.clone()) })
        })
    }
}

fn explain(doubt: Doubt, paired_by: PairedBy) -> &'static str {
    match (doubt, paired_by) {
        (Doubt::OneCollapse, _) => {
            "One seed collapsed, which cannot tell a new fault from a rare one"
        }
        (Doubt::OnePair, PairedBy::Seed) => {
            "It fell on the only seed that is paired, which cannot tell a change from noise. For a model that ignores the seed, check a column of examples instead"
        }
        (Doubt::OnePair, PairedBy::Example) => {
            "It fell in the only example or cluster that is paired, so report more of them"
        }
        (Doubt::Large, PairedBy::Seed) => {
            "The fall is large, and the seeds are too few to confirm it"
        }
        (Doubt::Large, PairedBy::Example) => {
            "The fall is large, and it takes more examples, clusters or seeds to confirm it"
        }
        (Doubt::MayReachBound, PairedBy::Seed) => {
            "The seeds are too few to rule out a fall as far as the bound"
        }
        (Doubt::MayReachBound, PairedBy::Example) => {
            "It takes more examples, clusters or seeds to rule out a fall as far as the bound"
        }
    }
}
