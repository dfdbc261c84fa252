//! The proofs that a file is an input of.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Scope {
    All,
    Family(String),
    Proof(String),
}

impl Scope {
    pub fn covers(&self, module: &str) -> bool {
        match self {
            Self::All => true,
            Self::Family(family) => module.split("::").next() == Some(family),
            Self::Proof(proof) => proof == module,
        }
    }
}
