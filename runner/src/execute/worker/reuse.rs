//! What keeps apart the cells that one worker runs, from inside that worker.
//!
//! Only a complete run leaves a worker fit for another. Each cell has its own output and its own
//! peak of memory, and a cell that has left its mark on the process is that process's last.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, io};

use anyhow::{Context, Result};
use nix::sys::wait::{WaitPidFlag, waitpid};

use super::memory;
use super::streams::{self, Pipes};
use crate::project::device::{Backends, Device};

/// Whether a cell is the first in its worker.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Turn {
    First,
    Later,
}

/// What a proof can change for its whole process, as it was before the proof ran.
#[derive(PartialEq)]
pub(super) struct Surroundings(Option<PathBuf>, Vec<(OsString, OsString)>);

impl Turn {
    /// Gives the cell its own output, and says whether the process's peak of memory is its own too.
    pub(super) fn begin(self, scratch: &Path) -> io::Result<bool> {
        match self {
            Self::First => Ok(true),
            Self::Later => Pipes::in_folder(scratch).attach().map(|()| memory::reset_peak()),
        }
    }
}

impl Surroundings {
    /// `None` on a backend whose workers run one cell each.
    pub(super) fn before_proof(backends: &dyn Backends, device: &Device) -> Option<Self> {
        backends.reuses_workers(device.backend()).then(|| {
            // Orphans would otherwise go to the keeper, where this process could not count them.
            #[cfg(target_os = "linux")]
            let _ = nix::sys::prctl::set_child_subreaper(true);
            Self::now()
        })
    }

    fn now() -> Self {
        Self(env::current_dir().ok(), env::vars_os().collect())
    }

    /// Ends a complete run, and says whether another may follow it. An error is that run's.
    pub(super) fn restore(self, backends: &dyn Backends, device: &Device) -> Result<bool> {
        backends.reset(device).context("the device failed after the proof returned")?;
        let is_childless = waitpid(None, Some(WaitPidFlag::WNOHANG)) == Err(nix::Error::ECHILD);
        Ok(is_childless && self == Self::now() && streams::detach().is_ok())
    }
}
