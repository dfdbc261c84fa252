//! Reads and validates a proof's `must_miss`, which is a list or a table.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Deserializer, Error, MapAccess, SeqAccess, Visitor};
use toml::Spanned;

use super::flaw::{Parsed, flaw, require};
use super::{BASE_VARIANT, Check, MustMiss, Params};
use crate::project::name;

/// Each variant, with what a table says that it must break.
pub(super) struct Written(Vec<(Spanned<String>, Option<Spanned<Names>>)>);

/// One name, or a list of them.
struct Names(Vec<String>);

pub(super) fn must_miss(
    id: &str,
    written: Option<&Written>,
    checks: &[Check],
    variants: &BTreeMap<String, Params>,
) -> Parsed<MustMiss> {
    let mut by_variant = BTreeMap::new();
    for (place, names) in written.iter().flat_map(|written| &written.0) {
        let given = place.get_ref();
        if !variants.contains_key(given) {
            let known = variants.keys().map(String::as_str);
            return Err(flaw(place, name::unknown("variant", given, known)));
        }
        let cure = "`base` is the variant that must be met; for a miss of it, use `known_miss`";
        require(given != BASE_VARIANT, place, cure)?;
        let names = names.as_ref().map_or(Ok(Vec::new()), |names| to_break(id, names, checks))?;
        let is_new = by_variant.insert(given.clone(), names).is_none();
        require(is_new, place, "this variant is listed twice")?;
    }
    Ok(MustMiss { by_variant, is_declared: written.is_some() })
}

fn to_break(id: &str, place: &Spanned<Names>, checks: &[Check]) -> Parsed<Vec<String>> {
    let Names(names) = place.get_ref();
    require(!names.is_empty(), place, "name the measurement that this variant must break")?;
    let is_distinct = BTreeSet::from_iter(names).len() == names.len();
    require(is_distinct, place, "a measurement is listed twice")?;
    // A proof that has no checks yet can have no evidence either.
    let is_unusable =
        |name: &&String| !checks.is_empty() && !checks.iter().any(|check| check.answers_to(name));
    let Some(name) = names.iter().find(is_unusable) else {
        return Ok(names.clone());
    };
    let message = if checks.iter().any(|check| check.measurement == *name || check.name == *name) {
        format!(
            "no variant can break `{name}`, since {id} checks it only on a mean or with a \
             `known_miss`; add a check on it that has neither, or name another measurement"
        )
    } else {
        let ordinary = checks.iter().filter(|check| check.is_ordinary());
        let known = BTreeSet::from_iter(ordinary.map(|check| &*check.measurement));
        format!("{id} has {}", name::unknown("check on", name, known))
    };
    Err(flaw(place, message))
}

impl<'de> Deserialize<'de> for Written {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct ListOrTable;

        impl<'de> Visitor<'de> for ListOrTable {
            type Value = Written;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str(
                    "a list such as [\"untrained\"], or a table such as { untrained = \"auc\" }",
                )
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Written, A::Error> {
                let variants = Vec::deserialize(SeqAccessDeserializer::new(list))?;
                Ok(Written(variants.into_iter().map(|variant| (variant, None)).collect()))
            }

            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Written, A::Error> {
                let table = BTreeMap::deserialize(MapAccessDeserializer::new(table))?;
                Ok(Written(table.into_iter().map(|(key, names)| (key, Some(names))).collect()))
            }
        }

        deserializer.deserialize_any(ListOrTable)
    }
}

impl<'de> Deserialize<'de> for Names {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct OneOrList;

        impl<'de> Visitor<'de> for OneOrList {
            type Value = Names;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a measurement such as \"auc\", or a list of them")
            }

            fn visit_str<E: Error>(self, name: &str) -> Result<Names, E> {
                Ok(Names(vec![name.to_owned()]))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Names, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(list)).map(Names)
            }
        }

        deserializer.deserialize_any(OneOrList)
    }
}
