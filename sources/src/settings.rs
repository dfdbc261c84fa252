//! What a build script asks for.

use serde::{Deserialize, Serialize};

use crate::backends::{Claim, Users};

/// Kept in the manifest, so that a checkout can be digested again the same way.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Settings {
    pub suite: bool,
    pub computes_with: Vec<String>,
    pub claims: Vec<Claim>,
    pub only: Vec<String>,
    pub reads: Vec<String>,
}

impl Settings {
    /// Each pattern for crates, with the method that named it and the backends that it is for.
    pub fn crate_patterns(&self) -> impl Iterator<Item = (&String, &str, Users)> {
        let common =
            self.computes_with.iter().map(|pattern| (pattern, "computes_with", Users::All));
        common.chain(self.claims.iter().flat_map(|claim| {
            claim.crates.iter().map(|pattern| (pattern, "for_backends", claim.users()))
        }))
    }
}
