//! What happens while cells run. The terminal and every other writer consume these.

use serde::{Deserialize, Serialize};

use crate::cell::Cell;
use crate::record::Number;
use crate::store::Stored;

#[derive(Clone, Copy, Debug)]
#[expect(clippy::enum_variant_names, reason = "an event says what happened to what")]
pub(crate) enum Event<'a> {
    CellStarted { cell: &'a Cell },
    CellProgressed { cell: &'a Cell, progress: &'a Progress },
    CellFinished { cell: &'a Cell, ending: &'a Ending },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Progress {
    pub stage: String,
    pub step: u64,
    pub steps: u64,
    pub loss: Option<Number>,
}

/// How the attempt to run a cell ended.
#[derive(Debug)]
pub(crate) enum Ending {
    /// It left a record, whose outcome may be an error.
    Recorded(Box<Stored>),
    /// It left none, for this reason: the device failed, or the record could not be written.
    Unrecorded(String),
    /// It was cancelled, which says nothing about the proof and leaves no record.
    Interrupted,
}

/// A consumer of events. Cells that run at once report from their own threads.
pub(crate) trait Reporter: Sync {
    fn report(&self, event: Event<'_>);
}

impl<F: Fn(Event<'_>) + Sync> Reporter for F {
    fn report(&self, event: Event<'_>) {
        self(event);
    }
}
