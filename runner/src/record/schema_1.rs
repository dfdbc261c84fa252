//! Reads the inputs of a schema 1 record, which it holds by name, into a manifest.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Record;
use crate::inputs::{Entry, Input, Manifest, Place, State};
use crate::project::cell::COMMAND_BACKEND;

pub(super) fn manifest(record: &Record) -> Manifest {
    let named = &record.fingerprint.named;
    let inputs = named.inputs.clone().unwrap_or_default();
    if record.environment.backend != COMMAND_BACKEND {
        return Manifest::of_build(inputs);
    }
    let (mut own, mut fixtures) = (Manifest::default(), BTreeMap::<_, Manifest>::new());
    // Native code could read a file unseen, so such a pass cannot be shown to be current.
    own.add(Input::Unrecorded, State::Present);
    for (name, digest) in inputs {
        let of_fixture = name.strip_prefix("fixture ").and_then(|rest| rest.split_once(": "));
        let (part, own_name) = match of_fixture {
            Some((fixture, name)) => (fixtures.entry(fixture.to_owned()).or_default(), name),
            None => (&mut own, name.as_str()),
        };
        if let Some((input, state)) = input(own_name, digest) {
            let is_declared = !named.observed.contains(&name);
            part.entries.insert(input, Entry { state, is_declared });
        }
    }
    own.fixtures = fixtures.into_iter().map(|(name, part)| (name, Arc::new(part))).collect();
    own
}

/// `None` for what could make a miss stale for no other reason than that the rules have changed.
fn input(name: &str, digest: String) -> Option<(Input, State)> {
    let input = match name.split_once(": ") {
        None if name == "command" => Input::Command,
        Some(("registry", "lock")) => Input::HasLock,
        Some(("registry", "needs")) => Input::Needs,
        Some(("lock", "*")) => Input::LockedInSchema1(None),
        Some(("lock", name)) => Input::LockedInSchema1(Some(name.to_owned())),
        Some(("sources", pattern)) => Input::ExcludedPath(pattern.to_owned()),
        // Which names were there, or were not, depended on a list of what other runs had made.
        _ if name.ends_with('/') || digest == marker("absent") => return None,
        _ => {
            let file = Input::File(Place::in_project(name.strip_prefix("./").unwrap_or(name)));
            if digest == marker("not a regular file") {
                return Some((file, State::Present));
            }
            file
        }
    };
    Some((input, State::Digest(digest)))
}

/// What stood for a path that had no content to digest.
fn marker(state: &str) -> String {
    blake3::Hash::from(blake3::derive_key("proof-runner input state", state.as_bytes())).to_string()
}
