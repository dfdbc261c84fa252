//! What a table of scores may hold that is no result. It counts all the same, with a warning.

use crate::analysis::table::quote;

/// What spreadsheets call a row or a column that sums up the others.
const SUMMARIES: [&str; 6] = ["total", "sum", "average", "avg", "mean", "overall"];

pub(super) fn is_summary(name: &str) -> bool {
    SUMMARIES.iter().any(|word| word.eq_ignore_ascii_case(name))
}

#[derive(Default)]
pub(super) struct SuspectScores {
    summary_row: Option<String>,
    has_minus_one: bool,
    has_other_negative: bool,
    /// Some score is positive and not 1, so that -1, 0 and 1 are not the scale.
    is_graded: bool,
}

impl SuspectScores {
    /// Notes a name of a row in a wide table.
    pub(super) fn note_row(&mut self, name: &str) {
        if self.summary_row.is_none() && is_summary(name) {
            self.summary_row = Some(name.into());
        }
    }

    pub(super) fn note_score(&mut self, score: f64) {
        self.has_minus_one |= score == -1.0;
        self.has_other_negative |= score < 0.0 && score != -1.0;
        self.is_graded |= score > 0.0 && score != 1.0;
    }

    pub(super) fn warnings(self) -> impl Iterator<Item = String> {
        let summary = self.summary_row.map(|name| {
            let name = quote(&name);
            format!("the row {name} counts like any other; if it sums up the rest, remove it")
        });
        let sentinel = (self.has_minus_one && self.is_graded && !self.has_other_negative).then(|| {
            "-1 is the only negative score, and counts like any other; if it means no score, add --skip=-1"
                .into()
        });
        summary.into_iter().chain(sentinel)
    }
}
