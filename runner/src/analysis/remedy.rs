//! The `sweep` command that makes the records an analysis lacks.

use std::collections::BTreeSet;
use std::fmt;

use crate::cell::COMMAND_BACKEND;
use crate::registry::BASE_VARIANT;
use crate::{Accelerator, terminal};

pub(super) struct Sweep<'a> {
    pub proofs: Vec<&'a str>,
    pub variants: BTreeSet<&'a str>,
    pub seeds: BTreeSet<u64>,
    /// Empty for full runs.
    pub budgets: BTreeSet<u64>,
    pub accelerator: Accelerator,
    pub backend: Option<&'a str>,
}

impl fmt::Display for Sweep<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "{} sweep {}",
            terminal::program(),
            self.proofs.join(" ")
        )?;
        if self.variants.iter().any(|variant| *variant != BASE_VARIANT) {
            write!(formatter, " --variants {}", list(&self.variants))?;
        }
        if !self.budgets.is_empty() {
            write!(formatter, " --budgets {}", list(&self.budgets))?;
        }
        write!(
            formatter,
            " --seeds {} --accelerator {}",
            list(&self.seeds),
            self.accelerator
        )?;
        match self.backend {
            Some(backend) if backend != COMMAND_BACKEND => {
                write!(formatter, " --backend {backend}")
            }
            _ => Ok(()),
        }
    }
}

fn list(values: &BTreeSet<impl ToString>) -> String {
    values
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(",")
}
