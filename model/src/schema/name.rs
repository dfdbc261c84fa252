//! Names are `&'static str`, so those of a loaded model are kept for the life of the process.

use serde::{Deserialize, Deserializer};

pub(crate) type Name = &'static str;

pub(super) fn read<'de, D: Deserializer<'de>>(input: D) -> Result<Name, D::Error> {
    Ok(String::deserialize(input)?.leak())
}

pub(super) fn read_optional<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Name>, D::Error> {
    Ok(Option::<String>::deserialize(input)?.map(|name| &*name.leak()))
}

/// The dotted path of the member `name` of the list at `parent`. The root's path is empty.
pub(crate) fn path_of(parent: &str, name: &str) -> String {
    if parent.is_empty() { name.into() } else { format!("{parent}.{name}") }
}
