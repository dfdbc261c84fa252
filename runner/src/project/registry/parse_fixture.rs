//! Validates the `[fixture.NAME]` tables, and every `needs`. A fixture is read as a proof that has
//! only the keys of a command.

use std::collections::{BTreeMap, BTreeSet};

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::defaults::REQUIRED;
use super::flaw::{Parsed, flaw, require};
use super::{Kind, Proof, document, parse_proof};
use crate::project::limits;
use crate::project::name::{self, ProofId};

const KEYS: [&str; 8] =
    ["command", "sources", "env", "downloads", "observe", "lock", "timeout", "needs"];
/// Those that `[defaults]` can give a fixture.
const INHERITED: [&str; 6] = ["sources", "env", "downloads", "observe", "lock", "timeout"];

/// Gives each fixture's table its defaults, and the keys that every proof has.
pub(super) fn complete(document: &mut DeTable) -> Parsed<()> {
    let mut added = DeTable::parse(REQUIRED)?.into_inner();
    if let Some(DeValue::Table(defaults)) = document.get("defaults").map(Spanned::get_ref) {
        let inherited = defaults.iter().filter(|(key, _)| INHERITED.contains(&&**key.get_ref()));
        added.extend(inherited.map(|(key, value)| (key.clone(), value.clone())));
    }
    let Some(DeValue::Table(fixtures)) = document.get_mut("fixture").map(Spanned::get_mut) else {
        return Ok(());
    };
    for (index, (name, fixture)) in fixtures.iter_mut().enumerate() {
        let too_many = format!("a registry has at most {} fixtures", limits::FIXTURES);
        require(index < limits::FIXTURES, name, &too_many)?;
        let DeValue::Table(table) = fixture.get_mut() else {
            return Err(flaw(name, "a fixture is a table such as [fixture.model]"));
        };
        if let Some((key, _)) = table.get_key_value("same_bits") {
            return Err(flaw(
                key,
                "set `same_bits` on the proof, which covers the fixtures that it needs",
            ));
        }
        if let Some(key) = table.keys().find(|key| !KEYS.contains(&&**key.get_ref())) {
            return Err(flaw(key, name::unknown("fixture key", key.get_ref(), KEYS)));
        }
        require(table.contains_key("command"), name, "a fixture needs a `command`")?;
        for (key, value) in &added {
            table.entry(key.clone()).or_insert_with(|| value.clone());
        }
    }
    Ok(())
}

/// In an order in which they can be built. `ids` holds every proof's, by its lower-case spelling.
pub(super) fn fixtures(
    document: &document::Document,
    ids: &BTreeMap<String, &ProofId>,
    same_bits: bool,
) -> Parsed<Vec<Proof>> {
    for entry in document.proof.values().chain(document.fixture.values()) {
        check_needs(&entry.needs, document)?;
    }
    let (mut waiting, mut names) = (Vec::new(), BTreeSet::new());
    for (name, entry) in &document.fixture {
        name::validate("fixture name", name.get_ref()).map_err(|why| flaw(name, why))?;
        let lower = name.get_ref().to_ascii_lowercase();
        let is_free = !ids.contains_key(&lower) && names.insert(lower);
        require(is_free, name, "a proof or another fixture has this name, letter case apart")?;
        let id = ProofId::try_from(name.get_ref().clone()).map_err(|why| flaw(name, why))?;
        let id = Spanned::new(name.span(), id);
        let mut fixture = parse_proof::proof(&id, entry, ids, &BTreeMap::new())?;
        if let Kind::Command { reads, .. } = &mut fixture.kind {
            reads.same_bits = same_bits;
        }
        waiting.push((name, fixture));
    }
    let mut ordered: Vec<Proof> = Vec::new();
    while let Some((name, _)) = waiting.first() {
        let is_built = |name: &String| ordered.iter().any(|built| *built.id == **name);
        let ready = waiting.iter().position(|(_, fixture)| fixture.needs.iter().all(is_built));
        let cycle = "the `needs` of this fixture lead round in a circle, so it cannot be built";
        let ready = ready.ok_or_else(|| flaw(name, cycle))?;
        ordered.push(waiting.remove(ready).1);
    }
    Ok(ordered)
}

fn check_needs(needs: &[Spanned<String>], document: &document::Document) -> Parsed<()> {
    let known = || document.fixture.keys().map(|name| name.get_ref().as_str());
    let mut distinct = BTreeSet::new();
    for place in needs {
        let given = place.get_ref();
        if !known().any(|name| name == given) {
            return Err(flaw(place, name::unknown("fixture", given, known())));
        }
        require(distinct.insert(given), place, "this fixture is listed twice")?;
    }
    Ok(())
}
