//! Environment variables as inputs.

use std::env;
use std::path::Path;

use super::manifest::State;
use super::place::spelled;
use crate::project::secrets::is_secret_name;

/// These describe the machine, the shell, the scheduler or a tool, and differ between colleagues.
const MACHINE_NAMES: &str = "_ CI COLUMNS DISPLAY EDITOR HOME HOST HOSTNAME IFS LANG LANGUAGE LINES \
    LOCAL_RANK LOGNAME MANPATH NODE_RANK NO_COLOR OLDPWD PAGER PATH PPID PWD RANDOM RANK SECONDS SHELL \
    SHLVL TEMP TERM TMP TMPDIR TZ UID USER USERNAME VIRTUAL_ENV WORLD_SIZE";
const MACHINE_PREFIXES: &str = "BASH CONDA_ GITHUB_ HF_ KUBERNETES_ LC_ LD_ MASTER_ MLFLOW_ OMPI_ \
    PMI_ PROOF_ PYENV_ PYTEST_ PYTHON RUNNER_ SLURM_ SSH_ UV_ WANDB_ XDG_";
const MACHINE_SUFFIXES: &str = "_PROXY _THREADS _VISIBLE_DEVICES";

/// Whether a variable is an input only where `env` lists it.
pub(super) fn is_of_machine_or_secret(name: &str) -> bool {
    let upper = name.to_ascii_uppercase();
    is_secret_name(name)
        || MACHINE_NAMES.split(' ').any(|known| upper == known)
        || MACHINE_PREFIXES.split(' ').any(|prefix| upper.starts_with(prefix))
        || MACHINE_SUFFIXES.split(' ').any(|suffix| upper.ends_with(suffix))
}

/// Only a digest is kept. A path into the project is taken from the registry, as in any checkout.
pub(super) fn state(name: &str, project: &Path) -> State {
    env::var_os(name).map_or(State::Absent, |value| {
        let path = Path::new(&value);
        let real = path.is_absolute().then(|| path.canonicalize().ok()).flatten();
        let inside = path.strip_prefix(project).ok();
        let inside = inside.or(real.as_deref().and_then(|real| real.strip_prefix(project).ok()));
        State::of(&spelled(inside.unwrap_or(path)))
    })
}
