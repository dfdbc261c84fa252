//! Holds the distributions that a command imported to the project's lock.

use std::collections::{BTreeMap, BTreeSet};

use super::protocol::Report;
use crate::project::lock::{self, Lock, Locked};
use crate::project::text;
use crate::record::input::Input;

/// The names of the inputs that the lock adds to a run. One on other versions is void.
/// `imported` is `None` if the command did not say.
pub(super) fn inputs(
    lock: &Lock,
    imported: Option<&BTreeSet<(String, String)>>,
    report: &mut Report,
) -> Vec<String> {
    let normalised =
        |(name, version): (&String, &String)| (lock::normalised(name), version.clone());
    // `versions` also names what is no distribution, such as Python and a driver.
    let named = report.versions.iter().map(normalised);
    let named = named.filter(|(name, _)| lock.names(name));
    let reported =
        imported.into_iter().flatten().map(|(name, version)| normalised((name, version)));
    let used = BTreeSet::from_iter(named.chain(reported));
    if used.is_empty() && imported.is_none() {
        return vec![Input::WholeLock.to_string()];
    }

    let (mut other, mut unlocked) = (Vec::new(), BTreeMap::new());
    for (name, version) in &used {
        match lock.check_version(name, version) {
            Locked::Agrees => {}
            Locked::Differs(locked) => other.push(format!("{name} {version} (locked: {locked})")),
            Locked::Absent => drop(unlocked.insert(name, format!("{name} {version}"))),
        }
    }
    if !other.is_empty() {
        let other = text::some_of(&other);
        report.void(format!(
            "the command ran on other versions than the lock's: {other}; install from the lock"
        ));
    }
    if !unlocked.is_empty() {
        let unlocked = text::some_of(&Vec::from_iter(unlocked.into_values()));
        report.notes.push(format!(
            "the lock lacks what was imported, so an upgrade would go unnoticed: {unlocked}"
        ));
    }
    used.iter().map(|(name, _)| Input::Locked(name).to_string()).collect()
}
