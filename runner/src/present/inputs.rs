//! What a verdict could not check, and what a miss has outlasted, in the words that all reports share.

use std::collections::BTreeSet;

use crate::evidence::{Evidence, Unchecked};
use crate::inputs::Change;
use crate::project::text::some_of;
use crate::record::Record;

pub(crate) fn unchecked(Unchecked { roots, unwatched }: &Unchecked) -> Vec<String> {
    let listed = |names: &BTreeSet<&str>| {
        (!names.is_empty()).then(|| some_of(&Vec::from_iter(names.iter().map(ToString::to_string))))
    };
    let roots =
        listed(roots).map(|roots| format!("unchecked, since it is not on this machine: {roots}"));
    let unwatched = listed(unwatched).map(|why| {
        format!("not watched ({why}), so what native code read beyond the project's tracked files is unchecked")
    });
    roots.into_iter().chain(unwatched).collect()
}

/// For a miss that stands although a suspected input has changed.
pub(crate) fn outlasted(evidence: &Evidence, record: &Record) -> Option<String> {
    let changes = evidence.changes_outlasted(record);
    let cures = BTreeSet::from_iter(changes.iter().filter_map(Change::how_to_know));
    let cures = some_of(&Vec::from_iter(cures));
    let cure = if cures.is_empty() { "retract it" } else { &format!("{cures}, or retract it") };
    (!changes.is_empty()).then(|| {
        let names = some_of(&Change::names(changes));
        format!("the miss stands although a suspected input changed ({names}); if that was its cause, {cure}")
    })
}
