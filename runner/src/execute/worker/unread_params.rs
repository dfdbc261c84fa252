//! Refuses a command's run if its variant sets a parameter that nothing read. It would otherwise be
//! the base variant under the name of an experiment.

use std::collections::BTreeSet;

use super::end::End;
use crate::inputs::capture::ParamsRead;
use crate::project::name;
use crate::project::registry::{Proof, is_untrained};
use crate::record::Record;

/// `reads` has those of the proof and of each of its fixtures.
pub(super) fn audit(record: &mut Record, proof: &Proof, reads: &[&ParamsRead]) {
    let can_tell = reads.iter().any(|it| it.is_reported) && !reads.iter().any(|it| it.has_all);
    // A run that crashed or diverged has a cause of its own.
    if !can_tell || is_untrained(&record.params) || !record.finished() || record.diverged() {
        return;
    }
    let asked = BTreeSet::from_iter(reads.iter().flat_map(|it| &it.names).map(String::as_str));
    if let Some(unread) = record.params.keys().find(|name| !asked.contains(name.as_str())) {
        let advice = match name::closest(unread, asked) {
            Some(name) => format!("did you mean `{name}`?"),
            None => "look it up, or give a library `dict(run.params)` and not `run.params` itself"
                .to_owned(),
        };
        let cause = format!(
            "the variant sets the parameter `{unread:.80}`, which was never read; {advice}"
        );
        // A run that gave up early may have missed before it came to the parameter, so a miss stands.
        End::of_fault(cause, true).conclude(record, proof, "");
    }
}
