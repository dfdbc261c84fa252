//! Cells that were run more than once on the same inputs, and did not repeat.

use super::counting::Evidence;
use crate::project::cell::Cell;
use crate::record::difference::have_same_numbers;
use crate::record::results::Stored;

impl Evidence<'_> {
    /// The newest two current records of a cell, one after the other, whose numbers differ. The older
    /// comes first. A run that was cut short has fewer numbers for that reason alone, and is left out.
    pub(crate) fn differing(&self, cell: &Cell) -> Option<[&Stored; 2]> {
        // Nearly every cell has one record, and that is quicker to see than whether it is current.
        self.unretracted(cell).nth(1)?;
        let runs = self.current_runs(cell).into_iter().map(|run| run.stored);
        let runs = Vec::from_iter(runs.filter(|stored| stored.record.finished()));
        let mut pairs = runs.windows(2).map(|pair| [pair[0], pair[1]]);
        pairs.rfind(|[old, new]| !have_same_numbers(&old.record, &new.record))
    }
}
