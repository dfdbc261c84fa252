//! The registry as it is written, with the place of everything that an error may point at.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

use super::{Better, Over, grid, parse_must_miss};
use crate::project::device::Accelerator;
use crate::project::name::ProofId;
use crate::project::number::Seed;

/// What every schema has in common.
#[derive(Deserialize)]
pub(super) struct Version {
    pub schema: Spanned<i64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Document {
    pub schema: Option<Spanned<i64>>,
    pub store: Option<Spanned<String>>,
    /// Already copied into the proofs, and read here only to be checked.
    #[serde(rename = "defaults")]
    _defaults: Option<Proof>,
    #[serde(default)]
    pub matrix: BTreeMap<Spanned<String>, Matrix>,
    #[serde(default)]
    pub variant: BTreeMap<Spanned<String>, BTreeMap<String, Spanned<toml::Value>>>,
    #[serde(default)]
    pub proof: BTreeMap<Spanned<ProofId>, Proof>,
    #[serde(default)]
    pub fixture: BTreeMap<Spanned<String>, Proof>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as [matrix.core]")]
pub(super) struct Matrix {
    pub count: Option<Spanned<u64>>,
    pub seeds: Option<Spanned<Vec<Seed>>>,
    pub min_pass: Option<Spanned<f64>>,
    pub accelerators: Option<Spanned<Vec<Accelerator>>>,
    pub backends: Option<Spanned<Vec<String>>>,
    pub variants: Option<Spanned<Vec<String>>>,
    pub grid: Option<grid::Written>,
    #[serde(default)]
    pub ablations: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as [proof.P001]")]
pub(super) struct Proof {
    pub title: String,
    pub family: Option<String>,
    pub module: Option<Spanned<String>>,
    pub command: Option<Spanned<Vec<String>>>,
    pub sources: Option<Spanned<Vec<Spanned<String>>>>,
    pub env: Option<Spanned<Vec<Spanned<String>>>>,
    pub downloads: Option<Spanned<Vec<Spanned<String>>>>,
    pub observe: Option<Spanned<bool>>,
    pub same_bits: Option<Spanned<bool>>,
    pub lock: Option<Spanned<String>>,
    #[serde(default)]
    pub needs: Vec<Spanned<String>>,
    pub story: Option<Spanned<String>>,
    pub seed: Seed,
    pub timeout: Option<Spanned<String>>,
    #[serde(default)]
    pub checks: Vec<Spanned<Check>>,
    pub cluster: Option<String>,
    pub must_miss: Option<parse_must_miss::Written>,
    pub primary: Option<Spanned<String>>,
    pub better: Option<Spanned<Better>>,
    pub known_miss: Option<Spanned<String>>,
    #[serde(default)]
    pub limitation: bool,
    pub control: Option<Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a check such as { measurement = \"auc\", at_least = 0.9 }"
)]
pub(super) struct Check {
    pub measurement: String,
    pub name: Option<String>,
    pub at_least: Option<f64>,
    pub at_most: Option<f64>,
    pub above: Option<f64>,
    pub below: Option<f64>,
    pub within: Option<Vec<f64>>,
    pub equals: Option<f64>,
    pub by: Option<String>,
    #[serde(rename = "where")]
    pub filter: Option<Spanned<BTreeMap<String, Spanned<toml::Value>>>>,
    pub confidence: Option<Spanned<f64>>,
    #[serde(default)]
    pub over: Over,
    pub known_miss: Option<Spanned<String>>,
}
