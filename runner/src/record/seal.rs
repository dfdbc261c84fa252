//! Tells a record that was edited from one that was only renamed or laid out anew. It catches
//! accidents, and not forgers: anyone can work out a digest.

use anyhow::{Result, ensure};

use super::{Record, fingerprint};
use crate::project::json::Json;

/// The keys that `digest` covers. The list is fixed, so that a later version can add others.
const SEALED: [&str; 25] = [
    "artifacts",
    "checks",
    "curves",
    "duration_seconds",
    "environment",
    "error",
    "error_kind",
    "examples",
    "fingerprint",
    "git",
    "links",
    "measurements",
    "mode",
    "models",
    "outcome",
    "output",
    "params",
    "peak_memory_bytes",
    "proof",
    "schema",
    "seed",
    "started_at",
    "steps_override",
    "unfinished",
    "variant",
];
const TIME_FORMAT: &str = "%Y-%m-%dT%H%M%SZ";
/// How much of the digest of a file's bytes is in its name.
const NAME_DIGITS: usize = 12;

/// Gives a record its `digest`, and returns the name and the text of its file.
pub(super) fn seal(record: &mut Record) -> Result<(String, String)> {
    record.digest = Some(canonical_digest(&record.to_json()?));
    let json = record.to_json()?;
    // The start time and the duration make the content, and so its digest, unique.
    let name = format!(
        "{}-seed{}-{}-{:.NAME_DIGITS$}.json",
        record.started_at.format(TIME_FORMAT),
        record.seed,
        record.environment.accelerator,
        blake3::hash(json.as_bytes()).to_hex(),
    );
    Ok((name, json))
}

/// The time and the digest in a file's name, if it is one that [`seal`] gives.
pub(super) fn parse_name(name: &str) -> Option<(&str, &str)> {
    let (time, rest) = name.strip_suffix(".json")?.split_once("-seed")?;
    let (_, digest) = rest.rsplit_once('-')?;
    let is_digest = digest.len() == NAME_DIGITS && digest.bytes().all(|x| x.is_ascii_hexdigit());
    is_digest.then_some((time, digest))
}

/// Fails if `record`, read from `bytes` in a file of this `name`, is known not to be as written.
pub(super) fn verify(record: &Record, bytes: &[u8], name: &str) -> Result<()> {
    let named = parse_name(name);
    let fits_name = |bytes: &[u8]| {
        named.is_some_and(|(_, digest)| blake3::hash(bytes).to_hex().starts_with(digest))
    };
    let intact = fits_name(bytes)
        || match &record.digest {
            Some(digest) => *digest == canonical_digest(str::from_utf8(bytes)?),
            // An older record has only the digest in its name, of the bytes as they were written.
            None => {
                let own_name = named.is_some_and(|(time, _)| {
                    time == record.started_at.format(TIME_FORMAT).to_string()
                });
                // A formatter may turn a parameter's 1.0 into 1, and then those bytes are lost.
                let restorable =
                    || fingerprint::of_params(&record.params) == record.fingerprint.params;
                !(own_name && restorable()) || fits_name(record.to_json()?.as_bytes())
            }
        };
    ensure!(intact, "it was edited, and no longer matches its digest; restore it, or retract it");
    Ok(())
}

/// The same for any layout, order of keys, and spelling of strings and numbers.
fn canonical_digest(text: &str) -> String {
    let (json, _) = Json::read(text.trim_start_matches('\u{feff}'));
    let mut bytes = Vec::with_capacity(text.len());
    let sealed = json.entries().iter().filter(|(key, _)| SEALED.contains(&key.as_str()));
    encode_object(sealed.collect(), &mut bytes);
    blake3::hash(&bytes).to_string()
}

fn encode(json: &Json, bytes: &mut Vec<u8>) {
    match json {
        Json::Unwritten | Json::Null => bytes.push(b'n'),
        Json::Bool(value) => bytes.push(if *value { b't' } else { b'f' }),
        Json::Number(number) => {
            bytes.push(b'd');
            // Adding zero drops the sign of -0, as JavaScript's formatter does.
            bytes.extend((number.as_f64().unwrap_or(f64::NAN) + 0.0).to_le_bytes());
        }
        Json::Text(text) => encode_text(text, bytes),
        Json::List(items) => {
            bytes.push(b'[');
            items.iter().for_each(|item| encode(item, bytes));
            bytes.push(b']');
        }
        Json::Object(entries) => encode_object(entries.iter().collect(), bytes),
    }
}

fn encode_object(mut entries: Vec<&(String, Json)>, bytes: &mut Vec<u8>) {
    entries.sort_by_key(|(key, _)| key);
    bytes.push(b'{');
    for (key, value) in entries {
        encode_text(key, bytes);
        encode(value, bytes);
    }
    bytes.push(b'}');
}

fn encode_text(text: &str, bytes: &mut Vec<u8>) {
    bytes.push(b's');
    bytes.extend((text.len() as u64).to_le_bytes());
    bytes.extend(text.as_bytes());
}
