//! The names that matter in a folder that was listed only to find something in it.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::tools::is_code;

/// Python lists a whole folder to import one module from it. These are the names that matter there.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Filter {
    /// A module or package of one of these names would change an import.
    pub modules: BTreeSet<String>,
    /// The extensions of the data that was read from the folder.
    pub extensions: BTreeSet<String>,
    /// Whether pytest collected the folder's tests.
    pub tests: bool,
    /// Whether the script also listed the folder for data, so that all but code and notes counts.
    pub data: bool,
}

impl Filter {
    pub(super) fn admits(&self, name: &str) -> bool {
        let (stem, extension) = match name.split_once('.') {
            Some((stem, rest)) => (stem, rest.rsplit('.').next()),
            None => (name, None),
        };
        let is_importable = extension.is_none_or(|it| ["py", "pyc", "so"].contains(&it));
        let is_test = stem.starts_with("test") || stem.ends_with("_test");
        is_importable && (self.modules.contains(stem) || self.tests && is_test)
            || extension.is_some_and(|it| self.extensions.contains(it))
            || self.data && !is_code(Path::new(name)) && extension != Some("md")
    }
}
