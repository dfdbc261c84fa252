//! Validates what a command's table says of its inputs.

use toml::Spanned;

use super::flaw::{Parsed, flaw, require};
use super::{Reads, document};
use crate::project::sources::Pattern;

type List = Option<Spanned<Vec<Spanned<String>>>>;

pub(super) fn reads(entry: &document::Proof) -> Parsed<Reads> {
    if let Some(lock) = &entry.lock {
        let is_relative = !lock.get_ref().is_empty() && !lock.get_ref().starts_with('/');
        require(is_relative, lock, "`lock` is a path relative to the registry")?;
    }
    for pattern in items(&entry.sources) {
        Pattern::new(pattern.get_ref()).map_err(|why| flaw(pattern, why.to_string()))?;
    }
    for item in items(&entry.env) {
        let name = item.get_ref().strip_prefix('!').unwrap_or(item.get_ref());
        let is_name =
            !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_.-".contains(c));
        require(
            is_name,
            item,
            "`env` lists names of variables, such as \"MODEL\" or \"!DEBUG\", and no values",
        )?;
        let is_excluded =
            |other: &Spanned<String>| other.get_ref().strip_prefix('!') == Some(item.get_ref());
        require(
            !items(&entry.env).iter().any(is_excluded),
            item,
            "this variable is both listed and excluded",
        )?;
    }
    for folder in items(&entry.downloads) {
        let path = folder.get_ref().trim_end_matches('/');
        let is_folder = !["", ".", "~"].contains(&path) && !path.contains(['*', '?', '\0']);
        require(
            is_folder,
            folder,
            "`downloads` lists folders of their own, such as \"data\", \"~/sets\" or \"$DATA\"",
        )?;
    }
    let texts = |list| items(list).iter().map(|item| item.get_ref().clone()).collect();
    Ok(Reads {
        sources: texts(&entry.sources),
        env: texts(&entry.env),
        downloads: texts(&entry.downloads),
        lock: entry.lock.clone().map(Spanned::into_inner),
        is_watched: entry.observe.as_ref().is_none_or(|observe| *observe.get_ref()),
        same_bits: entry.same_bits.as_ref().is_some_and(|key| *key.get_ref()),
    })
}

pub(super) fn refuse_for_module(entry: &document::Proof) -> Parsed<()> {
    for (key, list) in [("env", &entry.env), ("downloads", &entry.downloads)] {
        if let Some(list) = list {
            return Err(flaw(list, format!("`{key}` is for command proofs")));
        }
    }
    if let Some(key) = &entry.same_bits {
        let cure =
            "`same_bits` is for command proofs; a module has the same bits by its own arithmetic";
        return Err(flaw(key, cure));
    }
    entry.observe.as_ref().map_or(Ok(()), |key| Err(flaw(key, "`observe` is for command proofs")))
}

fn items(list: &List) -> &[Spanned<String>] {
    list.as_ref().map_or(&[], |list| list.get_ref())
}
