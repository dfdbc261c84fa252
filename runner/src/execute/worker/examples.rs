//! Reads the examples that a run left in its scratch folder, however the run ended.

use std::path::Path;

use super::protocol::Report;
use super::written::{CLOCK_TICK, EXAMPLES_FILE, fail};
use crate::project::examples::Reported;
use crate::project::limits;
use crate::project::registry::Proof;
use crate::project::secrets::Secrets;
use crate::record::Examples;
use crate::record::project::Project;

/// `None` if there is no row. What is wrong with the rows goes into the report.
pub(super) fn read(
    scratch: &Path,
    project: &Project,
    proof: &Proof,
    is_fixture: bool,
    report: &mut Report,
) -> Option<Examples> {
    let path = scratch.join(EXAMPLES_FILE);
    let file = path.metadata().ok()?;
    if is_fixture {
        report.notes.push("a fixture's examples are not kept; report them from a proof".into());
        return None;
    }
    // A script that is told to stop may score a model whose training it has just cut short.
    let begun_at = file.created().or_else(|_| file.modified()).ok();
    let times = begun_at.zip(report.signalled_at.filter(|_| !report.end.is_complete()));
    if times.is_some_and(|(begun_at, signalled_at)| begun_at + CLOCK_TICK >= signalled_at) {
        return None;
    }
    // The last line may gain its line ending.
    let read = limits::read_damaged_text(&path, limits::ATTACHMENT_BYTES - 1);
    let (text, damage) = read.unwrap_or_else(|error| (String::new(), Some(error.to_string())));
    let secrets = Secrets::of(&project.root);
    let Reported { table, text, fault } = Reported::read(&text, |text| secrets.mask(text));
    if let Some(fault) = damage.or(fault) {
        fail(report, format!("cannot read the examples: {fault}"));
    }
    (table.len() > 0).then(|| Examples::new(&table, text, &proof.checks))
}
