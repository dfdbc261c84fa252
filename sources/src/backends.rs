//! Which backends a file or a crate is an input of.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// One call of [`crate::Build::for_backends`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Claim {
    pub backends: BTreeSet<String>,
    pub paths: Vec<String>,
    pub crates: Vec<String>,
}

/// The backends whose records have some input.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Users {
    All,
    Only(BTreeSet<String>),
}

impl Claim {
    /// Takes the paths of a package's files, and of those that are proofs.
    pub fn check(&self, files: &[&str], proofs: &[&str]) -> Result<()> {
        let refuse = |problem| Err(Error::new("build.rs", format!("`for_backends` {problem}")));
        if self.backends.is_empty() && !(self.paths.is_empty() && self.crates.is_empty()) {
            return refuse(
                "names no backend, so its sources would be in no fingerprint; name those that use them".to_owned(),
            );
        }
        for top in &self.paths {
            if !files.iter().any(|file| holds(top, file)) {
                return refuse(format!(
                    "names `{top}`, which matches none of this package's sources; correct or remove it"
                ));
            }
            if let Some(proof) = proofs.iter().find(|proof| holds(top, proof)) {
                return refuse(format!(
                    "names `{top}`, but the proof {proof} is an input on every backend; name a narrower path"
                ));
            }
        }
        Ok(())
    }

    pub fn users(&self) -> Users {
        Users::Only(self.backends.clone())
    }
}

impl Users {
    pub fn of_file(path: &str, claims: &[Claim]) -> Self {
        let claims = claims.iter().filter(|claim| claim.paths.iter().any(|top| holds(top, path)));
        claims.map(Claim::users).reduce(|all, more| all.and(&more)).unwrap_or(Self::All)
    }

    pub fn and(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Only(some), Self::Only(more)) => Self::Only(some | more),
            _ => Self::All,
        }
    }

    /// A name that is not `known` may be a misspelling or another name of any backend, so on either
    /// side it stands for them all.
    pub fn include(&self, backend: Option<&str>, known: &BTreeSet<String>) -> bool {
        match (self, backend) {
            (Self::Only(users), Some(backend)) => {
                users.contains(backend) || !known.contains(backend) || !users.is_subset(known)
            }
            _ => true,
        }
    }
}

fn holds(top: &str, path: &str) -> bool {
    !top.is_empty() && Path::new(path).starts_with(top)
}
