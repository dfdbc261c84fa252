//! A pinned `environment.yml`, and the names that conda's packages have on PyPI.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::pin::Pin;
use super::{FORMATS, Lock, normalised, read_yaml, requirements};
use crate::project::text;

/// The packages that are not named for the distribution that they install, other than `python-NAME`.
/// One that is missing here is merely not in the lock.
const RENAMED: [(&str, &[&str]); 16] = [
    ("brotli-python", &["brotli"]),
    ("dask-core", &["dask"]),
    ("faiss-cpu", &["faiss"]),
    ("faiss-gpu", &["faiss"]),
    ("matplotlib-base", &["matplotlib"]),
    ("msgpack-python", &["msgpack"]),
    ("numpy-base", &["numpy"]),
    ("py-opencv", &["opencv-python", "opencv-python-headless"]),
    ("py-xgboost", &["xgboost"]),
    ("pyarrow-core", &["pyarrow"]),
    ("pyg", &["torch-geometric"]),
    ("pytables", &["tables"]),
    ("pytorch", &["torch"]),
    ("pytorch-geometric", &["torch-geometric"]),
    ("seaborn-base", &["seaborn"]),
    ("torchtriton", &["triton"]),
];

#[derive(Deserialize)]
struct Environment {
    dependencies: Option<Vec<Dependency>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a package, or `pip:` and a list of requirements")]
enum Dependency {
    Conda(String),
    Pip { pip: Option<Vec<String>> },
}

pub(super) fn read(path: &Path, lock: &mut Lock) -> Result<()> {
    let shown = text::path(path);
    let Environment { dependencies } = read_yaml(path)?;
    let dependencies = dependencies.with_context(|| format!("{shown} locks nothing; {FORMATS}"))?;
    let (mut packages, mut lines) = (Vec::new(), Vec::new());
    for dependency in dependencies {
        match dependency {
            // conda asks for this line beside a `pip:` list, and no proof runs on it.
            Dependency::Conda(spec) if spec == "pip" => {}
            Dependency::Conda(spec) => packages.push(package(&spec).with_context(|| {
                format!(
                    "{shown}: `{spec:.60}` is not pinned; write NAME=VERSION=BUILD, as \
                     `conda env export` does"
                )
            })?),
            Dependency::Pip { pip } => {
                lines.extend(pip.into_iter().flatten().map(|line| (shown.to_string(), line)));
            }
        }
    }
    let mut of_conda = Lock::default();
    add_by_name(packages, &mut of_conda);
    requirements::read_lines(path, lines, lock)?;
    // pip runs after conda, and replaces what conda installed.
    for (name, pins) in of_conda.pins {
        lock.pins.entry(name).or_insert(pins);
    }
    Ok(())
}

/// Reads `CHANNEL::NAME=VERSION=BUILD`, of which the channel and the build are optional.
fn package(spec: &str) -> Option<(String, Pin)> {
    let spec = spec.rsplit("::").next().filter(|spec| !spec.contains(['<', '>', '~', ',', '|']))?;
    let mut parts = spec.split(['=', ' ']).filter(|part| !part.is_empty());
    let (name, version) = (parts.next()?, parts.next()?);
    let is_exact = !name.contains(['!', '[']) && !version.contains('*');
    (is_exact && version != "!").then(|| (name.to_owned(), pin(version, parts.next())))
}

pub(super) fn pin(version: &str, build: Option<&str>) -> Pin {
    Pin { is_conda: true, ..Pin::new(Some(version.to_owned()), build.map(str::to_owned)) }
}

/// Adds conda's packages under the names of the distributions that they install.
pub(super) fn add_by_name(packages: Vec<(String, Pin)>, lock: &mut Lock) {
    let mut taken = BTreeSet::new();
    for (name, pin) in &packages {
        let name = normalised(name);
        let renamed = RENAMED.iter().filter(|(conda, _)| *conda == name).flat_map(|it| it.1);
        for distribution in renamed.copied().chain(name.strip_prefix("python-")) {
            lock.add(distribution, pin.clone());
            taken.insert(distribution.to_owned());
        }
    }
    // Beside `python-xxhash`, the package `xxhash` is a C library with versions of its own.
    for (name, pin) in packages {
        if !taken.contains(&normalised(&name)) {
            lock.add(&name, pin);
        }
    }
}
