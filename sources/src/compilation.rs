//! How a package was compiled. Records state it, and no `code` fingerprint covers it.

use std::collections::BTreeMap;
use std::{env, fs};

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Compilation {
    /// Such as `profile` and `rustflags`, without those that are empty.
    pub settings: BTreeMap<String, String>,
    /// The enabled features, parted by spaces.
    pub features: String,
    /// Cargo chose the versions anew, so those in `Cargo.lock` may not be the ones it linked.
    pub lock_ignored: bool,
}

impl Compilation {
    /// What Cargo tells the running build script.
    pub fn from_cargo() -> Self {
        let variable = |name| env::var(name).unwrap_or_default();
        let flags = variable("CARGO_ENCODED_RUSTFLAGS");
        let settings = [
            ("profile", variable("PROFILE")),
            ("opt_level", variable("OPT_LEVEL")),
            ("target", variable("TARGET")),
            ("target_features", variable("CARGO_CFG_TARGET_FEATURE").replace(',', " ")),
            ("rustflags", Vec::from_iter(flags.split('\x1f').map(without_path)).join(" ")),
        ];
        let settings = settings.into_iter().filter(|(_, value)| !value.is_empty());
        Self {
            settings: settings.map(|(name, value)| (name.to_owned(), value)).collect(),
            features: variable("CARGO_CFG_FEATURE").replace(',', " "),
            lock_ignored: cargo_arguments().is_some_and(|words| ignores_lock(&words)),
        }
    }
}

/// Keeps only the name of a flag that holds a path.
fn without_path(flag: &str) -> String {
    match flag.split_once(['/', '\\']) {
        None => flag.to_owned(),
        Some((head, _)) => match head.split_once('=') {
            Some((name, _)) => format!("{name}=…"),
            None => format!("{}…", head.get(..2).filter(|_| head.starts_with('-')).unwrap_or("")),
        },
    }
}

/// No variable tells a build script whether the lock is obeyed, so this asks for Cargo's command line.
#[cfg(unix)]
fn cargo_arguments() -> Option<Vec<String>> {
    let cargo = std::os::unix::process::parent_id().to_string();
    let (line, separator) = match fs::read(format!("/proc/{cargo}/cmdline")) {
        Ok(line) => (line, '\0'),
        Err(_) => {
            let ps = std::process::Command::new("ps").args(["-o", "args=", "-p", &cargo]).output();
            (ps.ok()?.stdout, ' ')
        }
    };
    Some(String::from_utf8_lossy(&line).trim_end().split(separator).map(String::from).collect())
}

#[cfg(not(unix))]
fn cargo_arguments() -> Option<Vec<String>> {
    None
}

fn ignores_lock(arguments: &[String]) -> bool {
    let command = arguments.iter().skip(1).find(|word| !word.starts_with(['-', '+']));
    command.is_some_and(|command| command == "install")
        && !arguments.iter().any(|word| word == "--locked" || word == "--frozen")
}
