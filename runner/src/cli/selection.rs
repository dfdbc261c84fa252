//! The flags with which `sweep`, `gate`, `calibrate` and `regress` choose the same cells.

use anyhow::{Result, bail};

use super::App;
use super::flags::{DeviceChoice, ParamFlags, ProofFlags};
use crate::present::summary::Rerun;
use crate::project::plan::Axes;
use crate::project::registry::{BASE_VARIANT, Proof, Seeds, any_compiled};
use crate::project::{seeds, text};
use crate::record::project::Project;

#[derive(clap::Args)]
#[command(
    mut_arg("accelerator", |arg| arg.help("Where to compute. auto is what the matrix says, and otherwise cpu, unless a local sweep of compiled proofs finds better")),
    mut_arg("backend", |arg| arg.help("The backend of compiled proofs, in place of the matrix's"))
)]
pub(super) struct Selection {
    #[command(flatten)]
    proofs: ProofFlags,
    /// A matrix of the registry, which gives the seeds and the share that must be met
    #[arg(long, value_name = "NAME", conflicts_with = "seeds")]
    matrix: Option<String>,
    /// Seeds that must all be met, such as 1,2,10..=19. The range 10..20 leaves out 20 [default: the proof's own]
    #[arg(long, value_name = "LIST", value_parser = seeds::parse, allow_negative_numbers = true)]
    seeds: Option<Seeds>,
    /// Variants, such as base,narrow [default: the matrix's, or base]
    #[arg(long, alias = "variant", value_name = "LIST", value_delimiter = ',')]
    variants: Vec<String>,
    #[command(flatten)]
    params: ParamFlags,
    #[command(flatten)]
    device: DeviceChoice,
}

impl Selection {
    /// Whether a matrix or a list says which seeds.
    pub(super) fn has_seeds(&self) -> bool {
        self.matrix.is_some() || self.seeds.is_some()
    }

    /// Refuses a binary that is older than its checkout, whose verdict would be on other code.
    pub(super) fn resolve<'p>(&self, project: &'p Project) -> Result<(Vec<&'p Proof>, Axes)> {
        let proofs = self.proofs.select(project)?;
        let mut axes = match &self.matrix {
            Some(name) => Axes::of(project.registry.matrix(name)?.clone()),
            None => Axes::of_seeds(self.seeds.clone().unwrap_or(Seeds::Count(1))),
        };
        if !(self.variants.is_empty() && self.params.changes.is_empty()) {
            let base = vec![BASE_VARIANT.to_owned()];
            let named =
                [&self.variants, &axes.matrix.variants].into_iter().find(|it| !it.is_empty());
            let resolve =
                |name: &String| project.registry.variants.resolve(name, &self.params.changes);
            axes.matrix.variants =
                named.unwrap_or(&base).iter().map(resolve).collect::<Result<_>>()?;
            axes.matrix.ablations = false;
        }
        if let Some(accelerator) = self.device.accelerator() {
            axes.matrix.accelerators = vec![accelerator];
        }
        if let Some(backend) = self.device.backend(&proofs)? {
            axes.matrix.backends = vec![backend.to_owned()];
        }
        if let Some(outdated) = any_compiled(&proofs).then(|| project.outdated()).flatten() {
            bail!(outdated);
        }
        Ok((proofs, axes))
    }
}

/// Repeats the flags that say where the project is.
pub(super) fn rerun(app: &App) -> Rerun {
    let folders = [("--root", &app.global.root), ("--results", &app.global.results)];
    let given = folders.into_iter().filter_map(|(flag, folder)| {
        Some([flag.to_owned(), text::operand(folder.as_ref()?).display().to_string()])
    });
    Rerun { folders: given.flatten().collect(), workers: Vec::new() }
}
