//! A running sweep on standard error: bars on a terminal, a line for each cell in a log, and each
//! failure as it happens.

use console::style;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::{Rerun, document};
use crate::evidence::{self, Ablation, CellGrade, Ending, EvidenceByProof};
use crate::execute::events::{Event, Reporter};
use crate::present::terminal::progress::Bars;
use crate::present::terminal::run::{OUTPUT_LINES, last_printed};
use crate::project::cell::{Cell, Mode};
use crate::project::diagnostics::write_lines;
use crate::project::text::plain;
use crate::record::Outcome;

pub(crate) struct Live<'a> {
    by_proof: &'a EvidenceByProof<'a>,
    rerun: &'a Rerun,
    /// `None` where what the proofs print would tear them.
    bars: Option<Bars>,
    total: ProgressBar,
}

impl<'a> Live<'a> {
    pub(crate) fn new(
        cells: usize,
        by_proof: &'a EvidenceByProof,
        rerun: &'a Rerun,
        no_capture: bool,
    ) -> Self {
        let bars = (!no_capture).then(Bars::default);
        let style = ProgressStyle::with_template("Cells {wide_bar} {pos}/{len} {elapsed}")
            .expect("the template is valid");
        let total = ProgressBar::hidden().with_style(style).with_finish(ProgressFinish::AndClear);
        total.set_length(cells as u64);
        bars.iter().for_each(|bars| bars.add(total.clone()).tick());
        Self { by_proof, rerun, bars, total }
    }

    fn finished(&self, cell: &Cell, ending: &Ending) {
        let (evidence, mut ablation, mut why) = (&self.by_proof[&cell.proof], None, None);
        let (outcome, mut faults, printed) = match ending {
            Ending::Recorded(stored) => {
                let judged = evidence.judge(stored);
                ablation = CellGrade::of_run(evidence.proof, &judged).ablation;
                why = ablation.map(|it| it.explain(evidence.proof, std::slice::from_ref(&judged)));
                (
                    judged.counts_as(),
                    document::faults(&judged),
                    last_printed(&stored.record, OUTPUT_LINES),
                )
            }
            Ending::Unrecorded(reason) => {
                (Outcome::Error, vec![format!("left no record: {reason}")], Vec::new())
            }
            Ending::Unsaved(record, reason) => {
                let faults = vec![format!("left no record: {reason}"), document::measured(record)];
                (Outcome::Error, faults, Vec::new())
            }
            Ending::Interrupted => return,
        };
        self.total.inc(1);
        let text =
            format!("[{}/{}] {cell}: ", self.total.position(), self.total.length().unwrap_or(0));
        // Whether the base variant meets the seed is left to the summary.
        if ablation.map_or(outcome == Outcome::Met, |ablation| ablation == Ablation::Unpaired) {
            if self.total.is_hidden() {
                let word = match cell.budget.mode() {
                    Mode::Full if ablation.is_some() => "missed, as it must",
                    Mode::Full => "met",
                    _ => "finite",
                };
                let emulated = matches!(ending, Ending::Recorded(stored) if evidence::is_emulated(&stored.record));
                note!("{text}{word}{}", if emulated { " (emulated, so not evidence)" } else { "" });
            }
            return;
        }
        faults.extend(why);
        let outcome = style(outcome).red().bold().for_stderr();
        let mut lines = vec![format!("{text}{outcome}: {}", plain(&faults.join("; ")))];
        lines.extend(printed);
        lines.push(format!("  {}", plain(&self.rerun.command(cell))));
        self.total.suspend(|| write_lines(lines));
    }
}

impl Reporter for Live<'_> {
    fn report(&self, event: Event<'_>) {
        self.bars.iter().for_each(|bars| bars.report(event));
        if let Event::CellFinished { cell, ending } = event {
            self.finished(cell, ending);
        }
    }
}
