//! `[defaults]`: its keys are copied into each proof that lacks them, before any proof is read.
//!
//! So every key of a proof can have a default, and an error in one points at the line that set it.

use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::flaw::{Parsed, flaw, require};
use crate::project::limits;

/// The keys that mean nothing to a compiled proof.
const COMMAND_KEYS: &[&str] =
    &["command", "sources", "env", "downloads", "observe", "same_bits", "story", "lock", "needs"];
/// The keys that a proof must have and `[defaults]` need not, with values that parse.
pub(super) const REQUIRED: &str = "title = ''\nseed = 0";

/// `observe` may also stand at the top of the registry, since it is usually about the machine.
pub(super) fn take_in_observe(document: &mut DeTable) {
    if let Some((key, value)) = document.remove_entry("observe") {
        let empty = Spanned::new(key.span(), DeValue::Table(DeTable::new()));
        let defaults = document.entry(Spanned::new(key.span(), "defaults".into())).or_insert(empty);
        if let DeValue::Table(defaults) = defaults.get_mut() {
            defaults.entry(key).or_insert(value);
        }
    }
}

pub(super) fn apply(document: &mut DeTable) -> Parsed<()> {
    let Some(place) = document.get_mut("defaults") else {
        return Ok(());
    };
    let DeValue::Table(table) = place.get_mut() else {
        return Err(flaw(place, "`defaults` is a table of a proof's keys, written [defaults]"));
    };
    name_the_origin_of_excuses(table);
    let defaults = table.clone();
    // What is left here is then checked as a proof is, even where no proof takes it.
    for (key, value) in DeTable::parse(REQUIRED)?.into_inner() {
        table.entry(key).or_insert(value);
    }
    let place = Spanned::new(place.span(), ());

    let Some(DeValue::Table(proofs)) = document.get_mut("proof").map(Spanned::get_mut) else {
        return Ok(());
    };
    let copied = proofs.len() as u64 * defaults.values().map(size).sum::<u64>();
    let limit = limits::REGISTRY_BYTES;
    let message = format!("copied into every proof, these pass the limit of {} MiB", limit >> 20);
    require(copied <= limit, &place, &message)?;
    for (id, proof) in proofs.iter_mut() {
        if let DeValue::Table(own) = proof.get_mut() {
            let suited = |(key, _): &(&Spanned<DeString>, _)| {
                suits(key.get_ref(), &defaults, id.get_ref(), own)
            };
            let inherited = defaults.iter().filter(suited);
            own.extend(Vec::from_iter(inherited.map(|(key, value)| (key.clone(), value.clone()))));
        }
    }
    Ok(())
}

/// Whether the proof `id`, which has the keys `own`, takes the default of `key`.
fn suits(key: &str, defaults: &DeTable, id: &str, own: &DeTable) -> bool {
    match key {
        _ if own.contains_key(key) => false,
        "module" => !own.contains_key("command"),
        // It goes with the default `primary` if there is one, and otherwise with each proof's own.
        "better" => own.contains_key("primary") != defaults.contains_key("primary"),
        "control" => {
            !defaults[key].get_ref().as_str().is_some_and(|it| it.eq_ignore_ascii_case(id))
        }
        _ => !(COMMAND_KEYS.contains(&key) && own.contains_key("module")),
    }
}

/// An inherited `known_miss` keeps a proof from failing with no trace in its own entry. Every report
/// quotes the reason, so that is where to say so.
fn name_the_origin_of_excuses(table: &mut DeTable) {
    if let Some(DeValue::String(reason)) = table.get_mut("known_miss").map(Spanned::get_mut)
        && !reason.trim().is_empty()
    {
        reason.to_mut().push_str(" (from [defaults])");
    }
    if let Some(DeValue::Array(checks)) = table.get_mut("checks").map(Spanned::get_mut) {
        for check in checks.iter_mut() {
            if let DeValue::Table(check) = check.get_mut() {
                name_the_origin_of_excuses(check);
            }
        }
    }
}

/// About the bytes that it took to write.
fn size(value: &Spanned<DeValue>) -> u64 {
    match value.get_ref() {
        DeValue::Array(items) => items.iter().map(size).sum::<u64>() + 2,
        DeValue::Table(table) => {
            table.iter().map(|(key, item)| key.get_ref().len() as u64 + size(item)).sum::<u64>() + 2
        }
        _ => value.span().len() as u64,
    }
}
