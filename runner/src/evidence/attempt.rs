//! What became of the cells that a command has just tried to run.

use std::collections::BTreeMap;

use crate::project::cell::Cell;
use crate::record::Record;
use crate::record::results::Stored;

/// How the attempt to run a cell ended.
#[derive(Debug)]
pub(crate) enum Ending {
    /// It left a record, whose outcome may be an error.
    Recorded(Box<Stored>),
    /// It left none, for this reason, such as a device that failed.
    Unrecorded(String),
    /// It ran, but its record could not be written, for this reason. The next would fare no better.
    Unsaved(Box<Record>, String),
    /// It was cancelled, which says nothing about the proof and leaves no record.
    Interrupted,
}

/// How each cell that was to run ended. One that never started counts as interrupted.
pub(crate) type Attempts = BTreeMap<Cell, Ending>;
