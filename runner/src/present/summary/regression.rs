//! The words and tables of `regress`, which the terminal and Markdown share.

use std::collections::BTreeMap;

use super::outline::{Notice, Outline, Sheet};
use crate::analysis::change::{Change, Verdict};
use crate::analysis::regress::Regression;
use crate::analysis::scope::Subject;
use crate::present::changes;
use crate::project::exit::Exit;
use crate::project::text::{count, some_of};

/// The changes that were called lead. The others are folded away, unless none was called.
pub(super) fn outline(regression: &Regression) -> Outline {
    let compared = regression.changes.iter().map(|change| &change.subject);
    let left_out = regression.not_compared.iter().map(|entry| &entry.subject);
    let with_device = Subject::need_devices(compared.chain(left_out));
    let sheet = |verdicts: [Verdict; 2]| {
        let row = |change: &Change| {
            [vec![change.subject.name(with_device)], changes::figures(change)].concat()
        };
        let with =
            |verdict| regression.changes.iter().filter(move |change| change.verdict == verdict);
        Sheet {
            header: [vec!["Proof"], changes::header("Baseline", "Today")].concat(),
            rows: verdicts.into_iter().flat_map(with).map(row).collect(),
        }
    };
    Outline {
        verdict: verdict(regression),
        groups: sheet([Verdict::Worse, Verdict::Better]),
        measurements: sheet([Verdict::Inconclusive, Verdict::Identical]),
        notices: notices(regression, with_device),
    }
}

fn verdict(regression: &Regression) -> String {
    let word = match regression.exit() {
        Exit::Pass => "no regression found",
        Exit::Miss => "worse",
        _ => "incomplete",
    };
    let kinds = [Verdict::Worse, Verdict::Better, Verdict::Inconclusive, Verdict::Identical];
    let counts =
        kinds.map(|kind| (regression.count(kind), kind)).into_iter().filter(|(n, _)| *n > 0);
    let mut counts = Vec::from_iter(counts.map(|(n, kind)| format!("{n} {kind}")));
    counts.extend(counts.is_empty().then(|| "Nothing could be compared".to_owned()));
    let (unpaired, damaged) = (regression.unpaired.len(), regression.damaged.len());
    counts.extend((unpaired > 0).then(|| format!("{} with no partner", count(unpaired, "cell"))));
    counts.extend((damaged > 0).then(|| count(damaged, "unreadable file")));
    let left_out = regression.not_compared.len();
    counts.extend((left_out > 0).then(|| format!("{left_out} not compared")));
    format!("Verdict: {word}. {}", counts.join(", "))
}

fn notices(regression: &Regression, with_device: bool) -> Vec<Notice> {
    let Regression { baseline, commit, cells, same_records, changes, unpaired, .. } = regression;
    let commit = commit.filter(|commit| !commit.starts_with(baseline));
    let commit = commit.map(|commit| format!(" ({commit:.12})")).unwrap_or_default();
    let mut texts =
        vec![format!("Baseline {baseline}{commit}: {} paired by seed", count(*cells, "cell"))];
    if *same_records > 0 {
        texts[0] += &format!(", {same_records} of them with the very same records as today");
    }
    let tested = changes.iter().filter(|change| change.detectable.is_some()).count();
    texts.extend((tested > 0).then(|| {
        format!(
            "Intervals are at 95%, corrected for the {} that moved",
            count(tested, "measurement")
        )
    }));
    let untested =
        |change: &&Change| change.verdict == Verdict::Inconclusive && change.interval.is_none();
    let untested = changes.iter().filter(untested).count();
    texts.extend((untested > 0).then(|| {
        format!(
            "{} moved on the only seed that is paired, which cannot tell a change from noise",
            count(untested, "measurement")
        )
    }));
    let machine = Vec::from_iter(regression.environment_changed.iter().cloned());
    texts.extend(
        (!machine.is_empty()).then(|| {
            format!("The machine differs too, and may be the cause: {}", some_of(&machine))
        }),
    );
    for change in changes {
        let name = change.subject.name(with_device);
        texts.extend(changes::remarks(change).map(|remark| format!("{name}: {remark}")));
    }
    let mut by_reason: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for entry in &regression.not_compared {
        let mut name = entry.subject.name(with_device);
        name.extend(entry.measurement.iter().map(|measurement| format!(" {measurement}")));
        by_reason.entry(&entry.reason).or_default().push(name);
    }
    texts.extend(by_reason.iter().map(|(reason, names)| {
        format!("Not compared: {}. In the baseline, {reason}", some_of(names))
    }));
    texts.extend(regression.damaged.iter().map(ToString::to_string));
    let names = Vec::from_iter(unpaired.iter().map(ToString::to_string));
    texts.extend(
        (!names.is_empty()).then(|| format!("No complete, current run today: {}", some_of(&names))),
    );

    let remedies = regression.sweep_commands.iter().map(|command| Notice {
        text: "To run what is missing:".to_owned(),
        command: Some(command.clone()),
    });
    texts.into_iter().map(Notice::from).chain(remedies).collect()
}
