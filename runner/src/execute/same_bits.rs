//! Arranges `same_bits` for a command, and finds out whether it held.
//!
//! The runner only sets variables, one of which preloads the shared library. In each Python of the
//! run, the wheel's start-up hook checks PyTorch and NumPy as they are imported, and says in a file
//! how that went. A run of which nothing is said has not had the same bits.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde_json::json;

use super::interpreter;
use crate::inputs::trace::REPORTS_FILE;
use crate::project::device::Accelerator;
use crate::project::registry::{Kind, Proof};
use crate::project::{arithmetic, limits};
use crate::record::HASH_SEED_VARIABLE;
use crate::record::project::Project;

const SETTINGS_VARIABLE: &str = "PROOF_SAME_BITS";
const PRELOAD_VARIABLE: &str = "LD_PRELOAD";
const ACCOUNT_FILE: &str = "same-bits.jsonl";
/// The distributions that are checked as they are imported.
const CHECKED: [&str; 2] = ["numpy", "torch"];
/// It imports what is installed, and none of the project's code.
const IMPORT_CHECKED: &str = "\
import sys
sys.path[:] = [folder for folder in sys.path if folder]
import importlib, importlib.util
[importlib.import_module(name) for name in sys.argv[1:] if importlib.util.find_spec(name)]";
/// PyTorch can take minutes to import from a network disk, and `uv run` may first install it.
const PATIENCE: Duration = Duration::from_secs(600);
const WITHOUT: &str = "or run this proof without `same_bits`";

/// One line of what the Pythons of a run have said.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    /// The version of the arithmetic in the library that it has loaded.
    Loaded(u32),
    /// A distribution that has passed its check, and a digest of how it was built.
    Checked(String, String),
    Broken(String),
}

/// What the Pythons of one run have said.
#[derive(Default)]
pub(crate) struct Account {
    is_loaded: bool,
    /// The build of each distribution that has passed its check.
    pub checked: BTreeMap<String, String>,
    /// The first thing that a Python found to break the promise.
    pub breach: Option<String>,
}

/// Gives a command the environment. Its Pythons write their account in `scratch`.
pub(crate) fn pin(command: &mut Command, scratch: &Path) -> Result<()> {
    let mut preload = preloadable(library()?, scratch)?.into_os_string();
    // The user's own, such as an allocator, come after it.
    if let Some(others) = env::var_os(PRELOAD_VARIABLE) {
        preload.extend([":".into(), others]);
    }
    command.env(PRELOAD_VARIABLE, preload);
    for (name, value) in arithmetic::VARIABLES {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    let variables = BTreeMap::from_iter(arithmetic::VARIABLES.iter().copied());
    command.env(SETTINGS_VARIABLE, json!({ "variables": variables }).to_string());
    command.env("PROOF_SAME_BITS_ACCOUNT", scratch.join(ACCOUNT_FILE));
    Ok(())
}

fn library() -> Result<&'static Path> {
    arithmetic::library().with_context(|| {
        let library = arithmetic::LIBRARY;
        format!(
            "this runner was installed without {library}; install the proof-runner wheel, {WITHOUT}"
        )
    })
}

/// The loader splits its list at spaces and colons, and has no way to quote them.
fn preloadable(library: &Path, scratch: &Path) -> Result<PathBuf> {
    let is_one_word = |path: &Path| !path.to_string_lossy().contains([' ', ':']);
    if is_one_word(library) {
        return Ok(library.to_owned());
    }
    let link = scratch.join(arithmetic::LIBRARY);
    ensure!(
        is_one_word(&link),
        "the paths of the library and of the temporary folder both have a space or a colon, so it \
         cannot be preloaded; set TMPDIR to a folder with neither"
    );
    symlink(library, &link).context("cannot link to the library of arithmetic")?;
    Ok(link)
}

/// Refuses a proof that asks for the same bits, if it is plain before it starts that it cannot have them.
pub(crate) fn admit(project: &Project, proof: &Proof, accelerator: Accelerator) -> Result<()> {
    /// Each is asked once by one command, however many cells it has.
    static READY: Mutex<BTreeSet<Vec<String>>> = Mutex::new(BTreeSet::new());
    if !proof.has_same_bits() {
        return Ok(());
    }
    let admit = || {
        ensure!(
            accelerator == Accelerator::Cpu,
            "it covers the CPU only, and this run is on {accelerator}; give --accelerator cpu, {WITHOUT}"
        );
        ensure!(
            env::var_os(HASH_SEED_VARIABLE).is_none_or(|seed| seed != "random"),
            "{HASH_SEED_VARIABLE} is `random`; unset it, or give it a number"
        );
        check_machine()?;
        let mut ready = READY.lock().unwrap_or_else(PoisonError::into_inner);
        for launcher in launchers(project, proof).into_iter().flatten() {
            if !ready.contains(&launcher) {
                try_python(&launcher, &project.root, &[])?;
                ready.insert(launcher);
            }
        }
        Ok(())
    };
    admit().map_err(|why| anyhow!("`same_bits` cannot hold: {why:#}"))
}

/// For the proof and each of its fixtures, the words that start its Python, if they can be told.
pub(crate) fn launchers(project: &Project, proof: &Proof) -> Vec<Option<Vec<String>>> {
    let all = project.registry.fixtures_of(proof).into_iter().chain([proof]);
    Vec::from_iter(all.filter_map(|it| match &it.kind {
        Kind::Command { command, .. } => Some(interpreter::launcher(command, &project.root)),
        Kind::Compiled { .. } => None,
    }))
}

pub(crate) fn check_machine() -> Result<()> {
    use std::env::consts::{ARCH, OS};
    #[cfg(target_arch = "x86_64")]
    let has_instructions = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
    #[cfg(not(target_arch = "x86_64"))]
    let has_instructions = false;
    ensure!(
        (OS, ARCH) == ("linux", "x86_64"),
        "it needs Linux on x86-64, and this is {OS} on {ARCH}; use such a machine, {WITHOUT}"
    );
    ensure!(has_instructions, "this processor lacks AVX2 or FMA; use one that has both, {WITHOUT}");
    library().map(drop)
}

/// Starts a Python as a run would, and has it import PyTorch and NumPy where it has them.
pub(crate) fn check_libraries(launcher: &[String], root: &Path) -> Result<Account> {
    try_python(launcher, root, &CHECKED)
}

fn try_python(launcher: &[String], root: &Path, modules: &[&str]) -> Result<Account> {
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let mut python = interpreter::command(launcher, root, IMPORT_CHECKED);
    python.args(modules).env("PROOF_INPUTS", scratch.path().join(REPORTS_FILE));
    python.envs(["PROOF_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"].map(|name| (name, "1")));
    pin(&mut python, scratch.path())?;
    let (ended, account) =
        (interpreter::output(&mut python, PATIENCE), Account::read(scratch.path()));
    if let Some(breach) = &account.breach {
        bail!("{breach}");
    }
    let words = launcher.join(" ");
    ended.with_context(|| format!("`{words}` does not start"))?;
    ensure!(
        account.is_loaded,
        "`{words}` starts a Python that lacks this release of the proof-runner wheel; \
         install the wheel in that environment (PYTHONPATH is not enough), {WITHOUT}"
    );
    Ok(account)
}

impl Account {
    pub(crate) fn read(scratch: &Path) -> Self {
        let (path, mut account) = (scratch.join(ACCOUNT_FILE), Self::default());
        if path.exists()
            && let Err(error) = account.take_in(&path)
        {
            account.breach.get_or_insert(format!("cannot read what its Pythons said: {error}"));
        }
        account
    }

    fn take_in(&mut self, path: &Path) -> Result<()> {
        for line in limits::read_text(path, limits::OUTPUT_BYTES)?.lines() {
            match serde_json::from_str(line)? {
                Line::Loaded(arithmetic::VERSION) => self.is_loaded = true,
                Line::Loaded(other) => drop(self.breach.get_or_insert(format!(
                    "{} has version {other} of the arithmetic, and this runner needs {}; install \
                     both from one release",
                    arithmetic::LIBRARY,
                    arithmetic::VERSION
                ))),
                Line::Checked(name, build) => drop(self.checked.insert(name, build)),
                Line::Broken(cause) => drop(self.breach.get_or_insert(cause)),
            }
        }
        Ok(())
    }

    /// What part of a run went without the arithmetic, given the `versions` of all that it imported.
    pub(crate) fn gap(&self, versions: &BTreeMap<String, String>) -> Option<String> {
        if !self.is_loaded {
            return Some(format!(
                "it covers Python only, and the command started no Python that has the proof-runner \
                 wheel; install the wheel where the command runs, {WITHOUT}"
            ));
        }
        let is_unchecked =
            |name: &&str| versions.contains_key(*name) && !self.checked.contains_key(*name);
        let name = CHECKED.into_iter().find(is_unchecked)?;
        Some(format!(
            "{name} was imported by a Python that lacks the proof-runner wheel, or was started with -S \
             or a cleared environment; install the wheel there, and pass the environment on"
        ))
    }
}
