//! Which variant a record counts for. A variant's values identify it, so a miss follows them when a
//! point is given a name, or a variant a new one.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use crate::project::registry::Variants;
use crate::record::fingerprint::of_params;
use crate::record::results::Stored;

/// Moves each record whose own variant is not declared with its values to the variant that has them,
/// if the registry or the command line gives one. Returns today's `params` fingerprint of each
/// variant that then has a record.
pub(super) fn assign(variants: &Variants, records: &mut [Stored]) -> BTreeMap<String, String> {
    let names = BTreeSet::from_iter(records.iter().map(|stored| &stored.record.variant));
    let today = |name: &String| Some((name.clone(), of_params(&*variants.params(name).ok()?)));
    let mut fingerprints = BTreeMap::from_iter(names.into_iter().filter_map(today));
    let requested = variants.requested();
    let by_values = LazyCell::new(|| {
        let mut by_values = BTreeMap::new();
        for (name, params) in variants.declared().chain(&requested) {
            by_values.entry(of_params(params)).or_insert(name);
        }
        by_values
    });
    for Stored { record, .. } in records {
        let values = &record.fingerprint.params;
        let is_at_home =
            variants.declares(&record.variant) && fingerprints.get(&record.variant) == Some(values);
        if !is_at_home && let Some(&name) = by_values.get(values) {
            fingerprints.insert(name.clone(), values.clone());
            record.recorded_variant = Some(std::mem::replace(&mut record.variant, name.clone()));
        }
    }
    fingerprints
}
