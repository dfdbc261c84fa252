//! A GitHub workflow for the user's own project.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use minijinja::context;
use minijinja::value::Serde;

use super::environment::Environment;
use super::{Changes, origin, render};
use crate::project::registry::{self, Registry};
use crate::project::store_address::{Service, StoreAddress};
use crate::project::{shell, text};

const FILE: &str = ".github/workflows/proofs.yml";
const USUAL_MATRIX: &str = "core";

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Ci {
    /// GitHub Actions
    Github,
}

/// Plans the workflow of the project in `root`, which may itself be among the `changes`.
/// `runner` is where a Python project's workflow installs proof-runner from.
pub(crate) fn add(changes: &mut Changes, root: &Path, runner: Option<&str>) -> Result<()> {
    let path = root.join(registry::FILE_NAME);
    let text = changes.read(&path)?;
    let registry = Registry::parse(text.trim_start_matches('\u{feff}'), &text::path(&path))?;
    let usual = registry.matrices.get_key_value(USUAL_MATRIX);
    let matrix = usual.or(registry.matrices.first_key_value());

    // GitHub looks for workflows only at the top of a repository.
    let real = root.canonicalize().unwrap_or_else(|_| root.to_owned());
    let top = real.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&real);
    let from_top = |folder: &Path| -> Result<String> {
        let name = folder
            .strip_prefix(top)
            .ok()
            .context("the registry's `lock` lies outside the repository")?;
        let name = name.to_str().context("the folder's name is not UTF-8")?;
        literal(if name.is_empty() { "." } else { name })
    };
    let environment = Environment::find(&registry, &real, top);

    let is_rust = registry.proofs.iter().any(|proof| proof.module().is_some());
    let reachable = || origin::installed_from_git().filter(|url| !url.starts_with("file:"));
    let runner = runner.map(str::to_owned).or_else(reachable);
    let context = context! {
        matrix => matrix.map(|(name, _)| literal(name)).transpose()?,
        names_accelerator => matrix.is_some_and(|(_, matrix)| !matrix.accelerators.is_empty()),
        folder => from_top(&real)?,
        is_rust,
        is_python => !is_rust || environment.is_some(),
        installer => environment.as_ref().map(|it| Serde(it.installer)),
        own_code => environment.as_ref().map(|it| Serde(it.own_code)),
        environment => environment.as_ref().map(|it| unevaluated(&it.file).map(shell::word)).transpose()?,
        environment_folder => environment.as_ref().map(|it| from_top(&it.folder)).transpose()?,
        has_store => registry.store.is_some(),
        credentials => registry.store.as_ref().map_or(&[][..], credentials).to_vec(),
        runner => runner.as_deref().filter(|_| !is_rust).map(requirement).transpose()?,
    };
    let place = if top == real { root } else { top };
    let workflow = render(include_str!("templates/workflow.yml.jinja"), context)?;
    changes.create(place.join(FILE), workflow)?;
    if !is_rust && runner.is_none() {
        warn!(
            "the workflow does not know where to get proof-runner; make it a dependency of the project, or set the repository variable PROOF_RUNNER to git+URL or the URL of a wheel"
        );
    }
    if is_rust && registry.store.is_some() {
        warn!(
            "to reach the store, the dependency on proof-runner in Cargo.toml needs features = [\"store\"]"
        );
    }
    match registry.store.as_ref().map(credentials) {
        Some([]) => {
            warn!("the store is a folder, so change `runs-on` to machines of your own that have it")
        }
        Some(names) => warn!(
            "to reach the store, the workflow needs the repository secrets {}",
            names.join(", ")
        ),
        None => {}
    }
    Ok(())
}

/// The secrets that the workflow passes to the store's client.
fn credentials(store: &StoreAddress) -> &'static [&'static str] {
    match store.service {
        Service::S3 => &["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION"],
        Service::Google => &["GOOGLE_SERVICE_ACCOUNT_KEY"],
        Service::Azure => &["AZURE_STORAGE_ACCOUNT_NAME", "AZURE_STORAGE_ACCOUNT_KEY"],
        Service::Folder(_) => &[],
    }
}

/// What pip calls a wheel, or a git repository given as `URL#REVISION`.
fn requirement(runner: &str) -> Result<String> {
    let is_wheel = runner.split('#').next().is_some_and(|file| file.ends_with(".whl"));
    ensure!(
        is_wheel || runner.contains("://"),
        "a workflow cannot install from --runner {runner}; give a git URL, or the URL of a wheel or its path in the project"
    );
    if is_wheel || runner.starts_with("git+") {
        return literal(runner);
    }
    literal(&format!("git+{}", runner.replacen('#', "@", 1)))
}

/// A YAML string, which GitHub takes as it stands.
fn literal(text: &str) -> Result<String> {
    Ok(serde_json::to_string(unevaluated(text)?)?)
}

fn unevaluated(text: &str) -> Result<&str> {
    ensure!(
        !text.contains("${{"),
        "a workflow cannot hold `{text}`: GitHub would evaluate `${{{{`"
    );
    Ok(text)
}
