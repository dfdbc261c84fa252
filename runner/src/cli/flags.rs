//! Flags that several commands share.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::{
    PathBufValueParser, PossibleValuesParser, RangedU64ValueParser, TypedValueParser,
};

use crate::execute::worker;
use crate::present::summary::Files;
use crate::project::cell::Target;
use crate::project::device::Accelerator;
use crate::project::limits;
use crate::project::registry::{Assignment, Proof, any_compiled, parse_assignment, parse_timeout};
use crate::record::project::Project;
use crate::record::{DEFAULT_HASH_SEED, HASH_SEED_VARIABLE};

/// Which proofs a command is about.
#[derive(Args)]
pub(super) struct ProofFlags {
    /// The proofs [default: all]
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Only the proofs of a family
    #[arg(long, value_name = "NAME")]
    family: Option<String>,
}

impl ProofFlags {
    pub(super) fn select<'p>(&self, project: &'p Project) -> Result<Vec<&'p Proof>> {
        project.registry.select(&self.ids, self.family.as_deref())
    }
}

/// Parameters that make a variant on the spot.
#[derive(Args)]
pub(super) struct ParamFlags {
    /// Set a parameter, such as lr=0.1, over those of the variant; repeat it to set several
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = parse_assignment)]
    pub changes: Vec<Assignment>,
}

/// Which device cells run on.
#[derive(Args)]
pub(super) struct DeviceChoice {
    /// Where to compute. For a command proof, auto means cpu
    #[arg(long, value_name = "KIND", default_value = "auto", value_parser = ["auto", "cpu", "gpu", "mps"], help_heading = "Device")]
    accelerator: String,
    /// The backend of compiled proofs; `doctor` lists them
    #[arg(long, value_name = "NAME", help_heading = "Device")]
    backend: Option<String>,
}

impl DeviceChoice {
    /// `None` for `auto`.
    pub(super) fn accelerator(&self) -> Option<Accelerator> {
        accelerator_named(&self.accelerator)
    }

    pub(super) fn backend(&self, proofs: &[&Proof]) -> Result<Option<&str>> {
        ensure!(
            self.backend.is_none() || any_compiled(proofs),
            "--backend is for compiled proofs; a command chooses its own"
        );
        Ok(self.any_backend())
    }

    /// As [`Self::backend`], while it is not yet known which proofs will run.
    pub(super) fn any_backend(&self) -> Option<&str> {
        self.backend.as_deref()
    }
}

/// Reads an accelerator. Deriving this would make clap a part of the public API.
pub(super) fn accelerator() -> impl TypedValueParser<Value = Accelerator> {
    PossibleValuesParser::new(["cpu", "gpu", "mps"])
        .try_map(|name| accelerator_named(&name).ok_or("no such accelerator"))
}

fn accelerator_named(name: &str) -> Option<Accelerator> {
    Accelerator::ALL.into_iter().find(|accelerator| accelerator.to_string() == name)
}

/// The user's own, or else a fixed one. Python takes an empty one for none.
fn python_hash_seed() -> String {
    let own = std::env::var(HASH_SEED_VARIABLE).ok().filter(|seed| !seed.is_empty());
    own.unwrap_or_else(|| DEFAULT_HASH_SEED.to_owned())
}

/// How workers are run.
#[derive(Args, Debug)]
#[command(next_help_heading = "Workers")]
pub(crate) struct WorkerFlags {
    /// Threads for each cell [default: the idle cores if the backend has the same bits on any number, or else 1]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=limits::THREADS))]
    pub threads: Option<usize>,
    /// End a cell that takes longer, such as 90s or 10m [default: the proof's own]
    #[arg(long, value_name = "DURATION", value_parser = parse_timeout)]
    pub timeout: Option<Duration>,
    /// Pass on what the proof prints, to standard error
    #[arg(long)]
    pub no_capture: bool,
}

impl WorkerFlags {
    pub(crate) fn options(&self) -> worker::Options {
        worker::Options {
            threads: self.threads.unwrap_or(1),
            takes_idle_cores: self.threads.is_none(),
            seat: Default::default(),
            spare: Default::default(),
            timeout: self.timeout,
            env: Vec::new(),
            no_capture: self.no_capture,
            python_hash_seed: Some(python_hash_seed()),
            rebuilds_fixtures: false,
            built: Default::default(),
            earlier_misses: Default::default(),
        }
    }
}

/// The files that a summary is written to.
#[derive(Args)]
#[command(next_help_heading = "Reports")]
pub(super) struct ReportFlags {
    /// Write JUnit XML, with one case for each cell
    #[arg(long, value_name = "FILE", value_parser = local_path())]
    junit: Option<PathBuf>,
    /// Write the summary as Markdown, such as to $GITHUB_STEP_SUMMARY
    #[arg(long, value_name = "FILE", value_parser = local_path())]
    summary: Option<PathBuf>,
}

impl ReportFlags {
    pub(super) fn files(&self) -> Files {
        Files { junit: self.junit.clone(), markdown: self.summary.clone() }
    }
}

/// Reads a path to write to. An address would be taken for a folder named `s3:`, and what was
/// meant for a bucket would stay on this machine.
pub(super) fn local_path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| {
        // Python's `Path` makes one slash of the two, and `scp` writes `host:/folder`.
        let is_address =
            path.to_string_lossy().split('/').next().is_some_and(|it| it.ends_with(':'));
        match is_address {
            true => Err("this is an address; give a path on this machine, and copy from there"),
            false => Ok(path),
        }
    })
}

/// Reads how many workers run at once.
pub(super) fn jobs() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=limits::THREADS)
}

/// Reads a step cap.
pub(crate) fn steps(text: &str) -> Result<u64, &'static str> {
    text.parse()
        .ok()
        .filter(|steps| *steps > 0)
        .ok_or("a number of steps is a whole number, at least 1")
}

/// Which device's evidence to describe. Nothing is probed.
#[derive(clap::Args)]
#[command(next_help_heading = "Device")]
pub(super) struct DeviceFlags {
    /// Describe the evidence from this kind of device
    #[arg(long, value_name = "KIND", default_value = "cpu", value_parser = accelerator())]
    accelerator: Accelerator,
    /// Describe the evidence from this backend [default: the accelerator's own]
    #[arg(long, value_name = "NAME")]
    backend: Option<String>,
}

impl DeviceFlags {
    pub(super) fn target(&self, project: &Project, proof: &Proof) -> Result<Target> {
        project.target(proof, self.accelerator, self.backend.as_deref())
    }
}
