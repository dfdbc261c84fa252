//! The unit of work and of counting: one proof with one seed, variant, device and step cap.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::device::Accelerator;
use super::name::ProofId;
use super::number::seed;
use super::registry::BASE_VARIANT;

/// The backend of every command proof: the runner cannot see inside one.
pub(crate) const COMMAND_BACKEND: &str = "command";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Cell {
    pub proof: ProofId,
    pub variant: String,
    #[serde(flatten)]
    pub target: Target,
    pub budget: Budget,
    #[serde(with = "seed")]
    pub seed: u64,
}

/// The kind of device a cell runs on. Records of different targets are never pooled.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Target {
    pub accelerator: Accelerator,
    pub backend: String,
}

/// How long a cell trains. Only a full run is evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Budget {
    Full,
    Smoke(u64),
    Ladder(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mode {
    Full,
    Smoke,
    Ladder,
}

impl Budget {
    pub(crate) fn mode(self) -> Mode {
        match self {
            Self::Full => Mode::Full,
            Self::Smoke(_) => Mode::Smoke,
            Self::Ladder(_) => Mode::Ladder,
        }
    }

    pub(crate) fn cap(self) -> Option<u64> {
        match self {
            Self::Full => None,
            Self::Smoke(steps) | Self::Ladder(steps) => Some(steps),
        }
    }
}

impl Cell {
    /// The arguments that run this cell again, to follow the program's name.
    pub(crate) fn rerun_arguments(&self) -> String {
        let Self { proof, variant, target, budget, seed } = self;
        let mut words = format!("run {proof} --seed {seed}");
        if variant != BASE_VARIANT {
            words += &format!(" --variant {variant}");
        }
        words += &format!(" --accelerator {}", target.accelerator);
        if target.backend != COMMAND_BACKEND {
            words += &format!(" --backend {}", target.backend);
        }
        if let Some(steps) = budget.cap() {
            words += &format!(" --steps {steps}");
        }
        words
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.backend.as_str() {
            COMMAND_BACKEND => write!(formatter, "{}", self.accelerator),
            backend => write!(formatter, "{}/{backend}", self.accelerator),
        }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.proof)?;
        if self.variant != BASE_VARIANT {
            write!(formatter, " {}", self.variant)?;
        }
        write!(formatter, " seed {} on {}", self.seed, self.target)?;
        match self.budget.cap() {
            None => Ok(()),
            Some(1) => write!(formatter, " ({}, 1 step)", self.budget.mode()),
            Some(steps) => write!(formatter, " ({}, {steps} steps)", self.budget.mode()),
        }
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Full => "full",
            Self::Smoke => "smoke",
            Self::Ladder => "ladder",
        })
    }
}
