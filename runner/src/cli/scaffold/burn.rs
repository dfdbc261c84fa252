//! A new Burn project is a copy of `examples/burn`, to whose files `templates/burn` links.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::changes::Changes;
use super::dependency::Dependency;
use super::{Language, id, package_name, quoted};
use crate::project::name::ProofId;
use crate::project::registry::{self, Registry};
use crate::record::project::RESULTS_FOLDER;

const MANIFEST: &str = include_str!("templates/burn/manifest.toml");
const REGISTRY: &str = include_str!("templates/burn/registry.toml");
const SOURCES: [(&str, &str); 6] = [
    ("build.rs", include_str!("templates/burn/build.rs")),
    ("src/main.rs", include_str!("templates/burn/main.rs")),
    ("src/model.rs", include_str!("templates/burn/model.rs")),
    ("src/reads_order.rs", include_str!("templates/burn/reads_order.rs")),
    ("src/task.rs", include_str!("templates/burn/task.rs")),
    ("src/unseen_distance.rs", include_str!("templates/burn/unseen_distance.rs")),
];

/// Plans the package and the registry, and gives the ID of the first proof.
pub(super) fn add_example(
    changes: &mut Changes,
    root: &Path,
    results: Option<&Path>,
    dependency: &Dependency,
) -> Result<ProofId> {
    let mut manifest = MANIFEST
        .replace("\"example-burn\"", &quoted(&package_name(root)))
        .replace("members = [\"../../burn\"]\n", "")
        .replace("[workspace]", "# Remove this line to join a workspace above.\n[workspace]");
    for folder in ["runner", "burn", "sources"] {
        let in_example = format!("{{ path = \"../../{folder}\" }}");
        manifest = manifest.replace(&in_example, &dependency.in_repository(folder)?);
    }
    changes.create(root.join("Cargo.toml"), manifest)?;
    for (path, source) in SOURCES {
        changes.create(root.join(path), source)?;
    }

    // The example's own IDs may be taken, by records that are in the folder already.
    let own = root.join(RESULTS_FOLDER);
    let mut tables = REGISTRY.split("[proof.");
    let (mut text, mut first) = (tables.next().unwrap_or_default().to_owned(), None);
    for (_, entry) in tables.filter_map(|table| table.split_once(']')) {
        let so_far = Registry::parse(&text, registry::FILE_NAME)?;
        let used = id::Used::find(&so_far, &text, &[&own, results.unwrap_or(&own)])?;
        let id = used.next(&so_far, Language::Burn)?;
        text += &format!("[proof.{id}]{entry}");
        first.get_or_insert(id);
    }
    changes.create(root.join(registry::FILE_NAME), text)?;
    first.context("the example has no proof")
}

/// The template of one more proof. It stands alone, since the project's model is the user's by now.
pub(super) fn template_for(package: &Path) -> Result<&'static str> {
    ensure!(
        is_used_by(package),
        "this suite has no Burn backends; depend on proof-runner-burn and make it with `proof_runner_burn::suite!()`, or start a project with `init --lang burn`"
    );
    Ok(include_str!("templates/burn/proof.rs.jinja"))
}

/// Whether the suite in `package` runs its proofs on Burn's backends.
pub(super) fn is_used_by(package: &Path) -> bool {
    let read = |file| std::fs::read_to_string(package.join(file)).ok();
    let roots = ["src/main.rs", "src/lib.rs"].into_iter().filter_map(read);
    String::from_iter(roots).contains("proof_runner_burn")
}
