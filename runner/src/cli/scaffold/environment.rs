//! How a workflow is to make a Python project's environment, going by the project's files.

use std::path::{Path, PathBuf};

use serde::Serialize;
use toml::Table;

use crate::project::limits;
use crate::project::registry::Registry;

/// Of several in one folder, the first is used.
const FILES: [&str; 9] = [
    "uv.lock",
    "poetry.lock",
    "pixi.lock",
    "pylock.toml",
    "requirements.txt",
    "environment.yml",
    "environment.yaml",
    "pyproject.toml",
    "setup.py",
];

pub(super) struct Environment {
    /// Where the commands run.
    pub folder: PathBuf,
    /// From that folder.
    pub file: String,
    pub installer: Installer,
    pub own_code: OwnCode,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Installer {
    UvLock,
    /// A `pyproject.toml` with no lock.
    Uv,
    Poetry,
    Pixi,
    Pylock,
    /// uv reads the same files as pip, but takes a package only from the first index that has its name.
    Pip,
    Conda,
    Setuptools,
}

/// How scripts come to import the project's own code.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum OwnCode {
    /// It is no package, and to install it would fail.
    NoPackage,
    Installed,
    /// setuptools is left to find its packages among the top-level folders, and gives up once there
    /// is also a `results` or an `experiments`. The folder on `PYTHONPATH` does the same job.
    OnPath,
}

impl Environment {
    /// That of the registry's `lock`, since a run on other versions is an error, or else the nearest
    /// from `root` up to `top`.
    pub(super) fn find(registry: &Registry, root: &Path, top: &Path) -> Option<Self> {
        if let Some(lock) = registry.proofs.iter().find_map(|proof| proof.reads()?.lock.as_deref())
        {
            return Self::of(root, lock);
        }
        let mut folders = root.ancestors().take_while(|folder| folder.starts_with(top));
        folders.find_map(|folder| {
            FILES
                .iter()
                .filter(|file| folder.join(file).is_file())
                .find_map(|file| Self::of(folder, file))
        })
    }

    /// `None` for a `pyproject.toml` that holds only the settings of tools.
    fn of(folder: &Path, file: &str) -> Option<Self> {
        let path = folder.join(file);
        let name = path.file_name()?.to_str()?;
        let beside = path.parent()?.canonicalize().unwrap_or(folder.to_owned());
        let has = |keys: &[&str]| lookup(&pyproject(&beside), keys).is_some();
        let installer = match name {
            "uv.lock" => Installer::UvLock,
            "poetry.lock" => Installer::Poetry,
            "pixi.lock" => Installer::Pixi,
            "setup.py" => Installer::Setuptools,
            "pyproject.toml" if has(&["tool", "poetry"]) => Installer::Poetry,
            "pyproject.toml" if has(&["project"]) || has(&["tool", "uv", "workspace"]) => {
                Installer::Uv
            }
            "pyproject.toml" => return None,
            _ if name.ends_with(".toml") => Installer::Pylock,
            _ if name.ends_with(".yml") || name.ends_with(".yaml") => Installer::Conda,
            _ => Installer::Pip,
        };
        // These tools find their lock in the folder that they run in. The others are given its path.
        let (folder, file) = match installer {
            Installer::UvLock | Installer::Poetry | Installer::Pixi => (&*beside, name),
            _ => (folder, file),
        };
        Some(Self {
            folder: folder.to_owned(),
            file: file.to_owned(),
            installer,
            own_code: OwnCode::of(folder),
        })
    }
}

impl OwnCode {
    fn of(folder: &Path) -> Self {
        let project = pyproject(folder);
        let get = |keys: &[&str]| lookup(&project, keys);
        let backend = get(&["build-system", "build-backend"]).and_then(toml::Value::as_str);
        let is_declined = [["tool", "poetry", "package-mode"], ["tool", "uv", "package"]]
            .iter()
            .any(|keys| get(keys).and_then(toml::Value::as_bool) == Some(false));
        if is_declined {
            Self::NoPackage
        } else if get(&["tool", "poetry"]).is_some()
            || backend.is_some_and(|it| it.starts_with("poetry"))
        {
            let name = get(&["project", "name"]).or(get(&["tool", "poetry", "name"]));
            let name = name
                .and_then(toml::Value::as_str)
                .unwrap_or_default()
                .to_lowercase()
                .replace(['-', '.'], "_");
            let places = [
                name.clone(),
                format!("{name}.py"),
                format!("src/{name}"),
                format!("src/{name}.py"),
            ];
            let has_package = get(&["tool", "poetry", "packages"]).is_some()
                || places.iter().any(|it| folder.join(it).exists());
            if has_package { Self::Installed } else { Self::NoPackage }
        } else if folder.join("setup.py").is_file() {
            Self::Installed
        } else if get(&["project"]).is_none() {
            Self::NoPackage
        } else if backend.is_some_and(|it| !it.starts_with("setuptools"))
            || ["packages", "py-modules", "package-dir"]
                .iter()
                .any(|key| get(&["tool", "setuptools", key]).is_some())
            || folder.join("src").is_dir()
        {
            Self::Installed
        } else {
            Self::OnPath
        }
    }
}

/// One that cannot be read is left to the installer, which says what is wrong with it.
fn pyproject(folder: &Path) -> Table {
    let text = limits::read_text(&folder.join("pyproject.toml"), limits::LOCK_BYTES);
    text.ok().and_then(|text| text.parse().ok()).unwrap_or_default()
}

fn lookup<'t>(table: &'t Table, keys: &[&str]) -> Option<&'t toml::Value> {
    let (first, rest) = keys.split_first()?;
    rest.iter().try_fold(table.get(*first)?, |value, key| value.get(key))
}
