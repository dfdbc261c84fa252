//! The `sweep` command that makes the records an analysis lacks.

use std::collections::BTreeSet;
use std::fmt;

use crate::project::cell::COMMAND_BACKEND;
use crate::project::device::Accelerator;
use crate::project::registry::BASE_VARIANT;
use crate::project::{seeds, shell, text};

pub(crate) struct Sweep<'a> {
    pub proofs: Vec<&'a str>,
    pub variants: BTreeSet<&'a str>,
    pub seeds: BTreeSet<u64>,
    /// Empty for full runs.
    pub budgets: BTreeSet<u64>,
    pub accelerator: Accelerator,
    pub backend: Option<&'a str>,
    /// The words that say where the project is.
    pub folders: &'a [String],
}

impl fmt::Display for Sweep<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} sweep {}", text::program(), self.proofs.join(" "))?;
        if self.variants.iter().any(|variant| *variant != BASE_VARIANT) {
            write!(formatter, " --variants {}", list(&self.variants))?;
        }
        if !self.budgets.is_empty() {
            write!(formatter, " --budgets {}", list(&self.budgets))?;
        }
        write!(
            formatter,
            " --seeds {} --accelerator {}",
            seeds::format(&Vec::from_iter(self.seeds.clone())),
            self.accelerator
        )?;
        let backend = self.backend.filter(|backend| *backend != COMMAND_BACKEND);
        let backend = backend.into_iter().flat_map(|backend| ["--backend", backend]);
        formatter.write_str(&shell::words(backend.chain(self.folders.iter().map(String::as_str))))
    }
}

fn list(values: &BTreeSet<impl ToString>) -> String {
    values.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
}
