//! Exit codes, which are part of the interface.

use std::process::ExitCode;

/// How a command ended. Of two, the greater wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exit {
    Pass = 0,
    Miss = 1,
    /// Bad usage, registry or input. Nothing ran.
    Usage = 2,
    /// A crash, timeout, failed write, unreadable record or missing cell.
    Incomplete = 3,
    Interrupted = 130,
}

/// Attached to an error as context, makes it exit with [`Exit::Incomplete`].
/// Every other error is a usage error.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Fault(pub String);

impl Exit {
    pub(crate) fn of(error: &anyhow::Error) -> Self {
        if error.is::<Fault>() { Self::Incomplete } else { Self::Usage }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
