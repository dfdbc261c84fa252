//! The cells that one task has finished, for when it is requeued. Records cannot tell: a forced or
//! smoke sweep runs cells that have one.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::evidence::Ending;
use crate::execute::events::{Event, Reporter};
use crate::project::cell::Cell;

pub(crate) struct Ledger(pub(super) PathBuf);

impl Ledger {
    pub(crate) fn of(plan: &Path, task: usize) -> Self {
        Self(plan.with_file_name(format!("task-{task}.done")))
    }

    pub(crate) fn finished(&self) -> HashSet<Cell> {
        let text = fs::read_to_string(&self.0).unwrap_or_default();
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }
}

impl Reporter for Ledger {
    fn report(&self, event: Event<'_>) {
        if let Event::CellFinished { cell, ending: Ending::Recorded(stored) } = event
            && stored.record.finished()
            && let Ok(line) = serde_json::to_string(cell)
        {
            // A cell that cannot be noted is only run again.
            let file = File::options().create(true).append(true).open(&self.0);
            let _ = file.and_then(|mut file| file.write_all((line + "\n").as_bytes()));
        }
    }
}
