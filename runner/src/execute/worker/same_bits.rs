//! Adds to a run's report whether `same_bits` held.

use std::mem;
use std::path::Path;

use super::end::End;
use super::protocol::Report;
use crate::execute::same_bits::Account;
use crate::project::arithmetic;

/// The version of the arithmetic, if it held. Otherwise the run is no pass, and its miss stands.
pub(super) fn settle(scratch: &Path, report: &mut Report) -> Option<u32> {
    let account = Account::read(scratch);
    let fault = |cause| End::of_fault(format!("`same_bits` did not hold: {cause}"), true);
    if let Some(breach) = &account.breach {
        // A Python stops at a breach, so that is the cause of the crash that follows it.
        let crash = mem::replace(&mut report.end, fault(breach));
        report.end.worsen(crash);
    } else if let Some(gap) = &account.gap(&report.versions) {
        report.end.worsen(fault(gap));
    } else {
        let builds = account.checked.into_iter();
        report.versions.extend(builds.map(|(name, build)| (format!("{name} build"), build)));
        return Some(arithmetic::VERSION);
    }
    None
}
