//! `must_miss`: the variants that ought to break a proof, and what each ought to break.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::Check;

#[derive(Debug, Default)]
pub(crate) struct MustMiss {
    /// For each variant, the measurements or checks that it must break. With none, any will do.
    pub(super) by_variant: BTreeMap<String, Vec<String>>,
    /// Whether the proof has the key at all, if only as `must_miss = []`.
    pub(super) is_declared: bool,
}

/// Why a matrix of ablations has none to run for a proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum NoAblation {
    /// The proof has no `must_miss`, so the matrix cannot show what it is meant to.
    Undeclared,
    /// The proof says `must_miss = []`, and is held to its seeds alone.
    Waived,
}

impl MustMiss {
    /// In order. The base variant is never among them.
    pub(crate) fn variants(&self) -> impl Iterator<Item = &String> {
        self.by_variant.keys()
    }

    pub(crate) fn contains(&self, variant: &str) -> bool {
        self.by_variant.contains_key(variant)
    }

    /// What a table says that a variant must break.
    pub(crate) fn named(&self, variant: &str) -> &[String] {
        self.by_variant.get(variant).map_or(&[], Vec::as_slice)
    }

    /// The whole table. It is empty for a list.
    pub(crate) fn table(&self) -> BTreeMap<String, Vec<String>> {
        self.by_variant.clone().into_iter().filter(|(_, names)| !names.is_empty()).collect()
    }

    pub(crate) fn absence(&self) -> Option<NoAblation> {
        let why = if self.is_declared { NoAblation::Waived } else { NoAblation::Undeclared };
        self.by_variant.is_empty().then_some(why)
    }
}

impl Check {
    /// Whether a table of `must_miss` means this check by `name`.
    pub(crate) fn answers_to(&self, name: &str) -> bool {
        self.is_ordinary() && (self.measurement == name || self.name == name)
    }
}

/// Such as `blind, untrained (auc, loss)`.
impl fmt::Display for MustMiss {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let each = self.by_variant.iter().map(|(variant, names)| match names[..] {
            [] => variant.clone(),
            _ => format!("{variant} ({})", names.join(", ")),
        });
        formatter.pad(&Vec::from_iter(each).join(", "))
    }
}
