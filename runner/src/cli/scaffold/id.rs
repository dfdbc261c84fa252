//! The next free ID. IDs are never reused, because old records would speak for the new proof.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result, anyhow, ensure};

use super::Language;
use crate::project::name::ProofId;
use crate::project::registry::Registry;
use crate::project::text;

const DIGITS: usize = 3;

/// IDs that are or once were in use, in upper case.
pub(super) struct Used(BTreeSet<String>);

impl Used {
    /// The folders of records, and every `[proof.ID]` of the registry, commented out or not.
    pub(super) fn find(registry: &Registry, text: &str, results: &[&Path]) -> Result<Self> {
        let headings = text.split("[proof.").skip(1).filter_map(|rest| rest.split_once(']'));
        let headings = headings.map(|(id, _)| id.trim_matches(['"', '\'', ' ']));
        let ids = registry.proofs.iter().map(|proof| &*proof.id).chain(headings);
        let mut used: BTreeSet<String> = ids.map(str::to_uppercase).collect();
        for folder in results {
            let entries = match fs::read_dir(folder) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                entries => {
                    entries.with_context(|| format!("cannot read {}", text::path(folder)))?
                }
            };
            for entry in entries {
                used.insert(entry?.file_name().to_string_lossy().to_uppercase());
            }
        }
        Ok(Self(used))
    }

    pub(super) fn admit(&self, id: ProofId) -> Result<ProofId> {
        ensure!(
            !self.0.contains(&id.to_uppercase()),
            "the registry or the records have used the ID {id}; leave out --id to get a free one"
        );
        Ok(id)
    }

    /// One past the highest number in the series of the last proof of this kind. A gap is left
    /// alone, because it may be a proof that was removed.
    pub(super) fn next(&self, registry: &Registry, language: Language) -> Result<ProofId> {
        let compiled = language.is_compiled();
        let alike = registry.proofs.iter().filter(|proof| proof.module().is_some() == compiled);
        let first = if compiled { "P" } else { "X" };
        let last = alike.rev().find_map(|proof| split(&proof.id));
        let (prefix, width) =
            last.map_or((first, DIGITS), |(prefix, digits)| (prefix, digits.len()));
        let series = self.0.iter().filter_map(|id| split(id));
        let numbers = series.filter(|(other, _)| other.eq_ignore_ascii_case(prefix));
        let highest = numbers.map(|(_, digits)| digits.parse().unwrap_or(u64::MAX)).max();
        let number = highest.unwrap_or(0).checked_add(1);
        let number = number
            .context("the numbers of the IDs are too large to go on from; choose one with --id")?;
        ProofId::try_from(format!("{prefix}{number:0width$}")).map_err(|problem| anyhow!(problem))
    }
}

/// `P029` as `P` and `029`.
fn split(id: &str) -> Option<(&str, &str)> {
    let prefix = id.trim_end_matches(|c: char| c.is_ascii_digit());
    Some(id.split_at(prefix.len())).filter(|(_, digits)| !digits.is_empty())
}
