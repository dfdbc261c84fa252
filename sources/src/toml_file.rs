//! Reads a TOML file, and names it in any error.

use std::fs;
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::error::{At, Result};

pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    toml::from_str(&fs::read_to_string(path).at(path)?).at(path)
}
