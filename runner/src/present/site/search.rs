//! The words that the index finds a proof by, beyond those that its row shows.

use std::collections::BTreeSet;

use serde::Serialize;

use super::story;
use crate::evidence::Evidence;
use crate::project::node::Node;
use crate::project::registry::BASE_VARIANT;
use crate::record::Record;

/// Each is a list of distinct words in lower case, as a query is matched word by word.
#[derive(Default, Serialize)]
pub(super) struct Keywords {
    /// The claim too.
    story: String,
    measurements: String,
    /// The names and kinds of its fields and other parts.
    model: String,
}

impl Keywords {
    pub(super) fn of(evidence: &Evidence, story: &str) -> Self {
        let proof = evidence.proof;
        let story = story::plain_text(story);
        let checked = proof.checks.iter().flat_map(|check| [&*check.name, &*check.measurement]);
        let tabled = best_record(evidence, |record| record.examples.is_some());
        let columns = tabled.into_iter().flat_map(|it| &it.examples).flat_map(|it| &it.columns);
        let measured = best_record(evidence, |record| !record.measurements.is_empty());
        let measured = measured.into_iter().flat_map(|record| record.measurements.keys());
        let described = best_record(evidence, |record| !record.models.is_empty());
        let models = described.into_iter().flat_map(|record| &record.models);
        Self {
            story: words([&*story].into_iter().chain(proof.known_miss.as_deref())),
            measurements: words(checked.chain(measured.chain(columns).map(String::as_str))),
            model: words(models.flat_map(|model| names_and_kinds(&model.tree))),
        }
    }
}

/// The newest that has what is `wanted`. A stale one will do, so that an edit hides no proof.
fn best_record<'e>(evidence: &'e Evidence, wanted: fn(&Record) -> bool) -> Option<&'e Record> {
    let kept = evidence.records.iter().filter(|stored| stored.retraction.is_none());
    let records = kept.map(|stored| &stored.record).filter(|record| wanted(record));
    records.max_by_key(|record| (record.variant == BASE_VARIANT, evidence.is_current(record)))
}

fn names_and_kinds(node: &Node) -> Vec<&str> {
    let below = node.children.iter().flat_map(names_and_kinds);
    [&*node.name, &*node.kind].into_iter().chain(below).collect()
}

fn words<'t>(texts: impl Iterator<Item = &'t str>) -> String {
    let distinct =
        BTreeSet::from_iter(texts.flat_map(str::split_whitespace).map(str::to_lowercase));
    Vec::from_iter(distinct).join(" ")
}
