//! Flags that several commands share.

use std::time::Duration;

use clap::builder::RangedU64ValueParser;
use clap::{Args, ValueEnum};

use crate::{Accelerator, limits, worker};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum AcceleratorChoice {
    Auto,
    Cpu,
    Gpu,
    Mps,
}

impl AcceleratorChoice {
    /// `None` for `auto`.
    pub(crate) fn named(self) -> Option<Accelerator> {
        match self {
            Self::Auto => None,
            Self::Cpu => Some(Accelerator::Cpu),
            Self::Gpu => Some(Accelerator::Gpu),
            Self::Mps => Some(Accelerator::Mps),
        }
    }
}

/// How workers are run.
#[derive(Args, Debug)]
#[command(next_help_heading = "Workers")]
pub(crate) struct WorkerFlags {
    /// Threads for each cell [default: 1]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=limits::THREADS))]
    pub threads: Option<usize>,
    /// End a cell that takes longer, such as 90s or 10m [default: the proof's own]
    #[arg(long, value_name = "DURATION", value_parser = worker::parse_timeout)]
    pub timeout: Option<Duration>,
    /// Pass on what the proof prints, to standard error
    #[arg(long)]
    pub no_capture: bool,
}

impl WorkerFlags {
    pub(crate) fn options(&self) -> worker::Options {
        worker::Options {
            threads: self.threads.unwrap_or(1),
            timeout: self.timeout,
            env: Vec::new(),
            no_capture: self.no_capture,
        }
    }
}

/// Reads a step cap.
pub(crate) fn steps(text: &str) -> Result<u64, &'static str> {
    text.parse()
        .ok()
        .filter(|steps| *steps > 0)
        .ok_or("a number of steps is a whole number, at least 1")
}
