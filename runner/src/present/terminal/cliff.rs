//! A cliff analysis in words, tables and a plot.

use super::figures::Figures;
use super::prose::{self, caution, heading, paragraph};
use crate::analysis::cliff::{ASSUMPTION, CAVEAT, Cliff};
use crate::present::plot::cliff_text;
use crate::project::registry::rule;
use crate::project::text::{label, number, plain, rounded};

pub(crate) fn print(cliff: &Cliff) {
    paragraph(&cliff.title());
    say!();
    for line in cliff_text::lines(cliff, prose::width().unwrap_or(80)) {
        say!("{}", plain(&line));
    }
    say!();
    points(cliff).print();
    say!();
    findings(cliff);
    if cliff.continuous && !cliff.first_pass_by_cutoff.is_empty() {
        heading("Where the first pass falls");
        let mut table = Figures::new(1, ["Cutoffs", &cliff.scale]);
        for pass in &cliff.first_pass_by_cutoff {
            table.row([pass.cutoffs.notation(number), pass.scale.map_or("never".into(), label)]);
        }
        table.print();
    }
    say!();
    cliff.warnings().iter().for_each(|warning| caution(warning));
    paragraph(&cliff.provenance_note());
    paragraph(&format!("Assumption: {ASSUMPTION}"));
    paragraph(CAVEAT);
}

fn points(cliff: &Cliff) -> Figures {
    let mut columns: Vec<(String, Vec<String>)> = Vec::new();
    let numbers = |values: &[f64]| values.iter().copied().map(number).collect();
    columns.push((cliff.scale.clone(), cliff.curve.scales().iter().copied().map(label).collect()));
    columns.push((cliff.measurement.clone(), numbers(cliff.curve.scores())));
    if cliff.has_seeds() {
        let range = cliff
            .rungs()
            .iter()
            .map(|rung| format!("{} to {}", number(rung.min), number(rung.max)));
        columns.push(("over seeds".into(), range.collect()));
    }
    if cliff.continuous {
        let slopes = cliff.slopes.iter().map(|&slope| rounded(slope, 3));
        columns.push(("slope".into(), [String::new()].into_iter().chain(slopes).collect()));
    }
    if let Some(whole) = &cliff.whole_answer {
        columns.push((format!("whole answer of {}", whole.length), numbers(&whole.rates)));
    }
    for applied in &cliff.cutoffs {
        if let Some(shares) = &applied.share_passing {
            let shares = shares.iter().map(|&share| rounded(share, 3));
            columns.push((format!("share {}", rule(applied.cutoff)), shares.collect()));
        }
        let flags = applied.flags.thresholded_scores.iter().enumerate().map(|(index, flag)| {
            match cliff.rungs().get(index) {
                Some(rung) => format!(
                    "{flag} ({} of {} seeds)",
                    rung.passing(applied.cutoff),
                    rung.scores.len()
                ),
                None => flag.to_string(),
            }
        });
        columns.push((rule(applied.cutoff), flags.collect()));
    }
    let mut table = Figures::new(1, columns.iter().map(|(title, _)| title));
    for point in 0..cliff.curve.scales().len() {
        table.row(columns.iter().map(|(_, cells)| &cells[point]));
    }
    table
}

fn findings(cliff: &Cliff) {
    for applied in &cliff.cutoffs {
        cliff.share_summary(applied).iter().for_each(|summary| paragraph(summary));
        let range = applied.flags.cutoff_range.map(|range| range.notation(number));
        let holds = range
            .map(|range| format!(" Any cutoff in {range} gives the same flags."))
            .unwrap_or_default();
        paragraph(&format!("{}{holds}", cliff.crossing_summary(applied)));
    }
    if !cliff.continuous {
        return caution(
            "Every score is 0 or 1, so the continuous information is lost, and a jump cannot be told from a \
             smooth gain. Measure the score before it is thresholded.",
        );
    }
    let steepest = cliff.slopes.iter().position(|&slope| slope == cliff.max_raw_slope).unwrap_or(0);
    let [from, to] = [steepest, steepest + 1].map(|point| label(cliff.curve.scales()[point]));
    paragraph(&format!(
        "The largest raw slope is {}, from {} {from} to {to}.",
        rounded(cliff.max_raw_slope, 3),
        cliff.scale
    ));
    if let Some(whole) = &cliff.whole_answer {
        paragraph(&format!(
            "The whole-answer rate is the score to the power {}, as if tokens failed independently. It can look \
             sudden where the score is smooth.",
            whole.length
        ));
    }
}
