//! A GitHub workflow for the user's own project.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use minijinja::context;

use super::{Changes, origin, render};
use crate::project::registry::{self, Registry};
use crate::project::{shell, text};

const FILE: &str = ".github/workflows/proofs.yml";
const USUAL_MATRIX: &str = "core";
/// Each is installed by its own tool, from its own folder.
const MANAGED_LOCKS: [&str; 2] = ["uv.lock", "poetry.lock"];
const OTHER_ENVIRONMENTS: [&str; 3] = ["pylock.toml", "requirements.txt", "pyproject.toml"];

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
        let name = folder.strip_prefix(top)?.to_str().context("the folder's name is not UTF-8")?;
        literal(if name.is_empty() { "." } else { name })
    };
    let has = |folder: &Path, file: &str| {
        changes.exists(&if folder == real { root.join(file) } else { folder.join(file) })
    };
    let mut folders = real.ancestors().take_while(|folder| folder.starts_with(top));
    let nearest = folders.find_map(|folder| {
        let mut files = MANAGED_LOCKS.into_iter().chain(OTHER_ENVIRONMENTS);
        files.find(|file| has(folder, file)).map(|file| (folder, file))
    });
    // A run on other versions than these would be an error.
    let environment = pinned_requirements(&registry).map(|file| (&*real, file)).or(nearest);

    let is_rust = registry.proofs.iter().any(|proof| proof.module().is_some());
    let reachable = || origin::installed_from_git().filter(|url| !url.starts_with("file:"));
    let runner = runner.map(str::to_owned).or_else(reachable);
    let context = context! {
        matrix => matrix.map(|(name, _)| literal(name)).transpose()?,
        names_accelerator => matrix.is_some_and(|(_, matrix)| !matrix.accelerators.is_empty()),
        folder => from_top(&real)?,
        is_rust,
        is_python => !is_rust || environment.is_some(),
        environment => environment.map(|(_, file)| unevaluated(file).map(shell::word)).transpose()?,
        environment_folder => environment.map(|(folder, _)| from_top(folder)).transpose()?,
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
    Ok(())
}

/// The registry's `lock`, if pip can install it.
fn pinned_requirements(registry: &Registry) -> Option<&str> {
    let lock = registry.proofs.iter().find_map(|proof| proof.reads()?.lock.as_deref());
    lock.filter(|lock| !MANAGED_LOCKS.iter().any(|name| Path::new(lock).ends_with(name)))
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
