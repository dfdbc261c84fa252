//! Refuses a command's run if its variant sets a parameter that nothing read. It would otherwise be
//! the base variant under the name of an experiment.

use super::end::End;
use crate::inputs::capture::ParamsRead;
use crate::project::name;
use crate::project::registry::{Proof, is_untrained};
use crate::record::Record;

/// `reads` has those of the proof and of each of its fixtures.
pub(super) fn audit(record: &mut Record, proof: &Proof, reads: &[&ParamsRead]) {
    let can_tell = reads.iter().any(|it| it.is_reported) && !reads.iter().any(|it| it.has_all);
    // A run that crashed or diverged may not have come as far as the parameter, and its miss stands.
    if !can_tell || is_untrained(&record.params) || !record.finished() || record.diverged() {
        return;
    }
    let mut asked = Vec::from_iter(reads.iter().flat_map(|it| &it.names).map(String::as_str));
    asked.sort_unstable();
    asked.dedup();
    if let Some(unread) = record.params.keys().find(|name| !asked.contains(&name.as_str())) {
        let cause = format!(
            "the variant sets a parameter that was never read from `run.params`: the proof reads {}",
            name::unknown("parameter", unread, asked)
        );
        End::Invalid(cause).conclude(record, proof, "");
    }
}
