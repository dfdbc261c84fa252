//! Names that are safe in a path and in a shell, and suggestions for mistyped ones.

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

use super::limits;

/// The ID of a proof. It names a folder of results, so it can hold no separator.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct ProofId(String);

impl TryFrom<String> for ProofId {
    type Error = String;

    fn try_from(id: String) -> Result<Self, String> {
        validate("proof ID", &id).map(|()| Self(id))
    }
}

impl Deref for ProofId {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for ProofId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

/// Checks the spelling of an ID, or of the name of a variant or a matrix.
pub(crate) fn validate(what: &str, name: &str) -> Result<(), String> {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    let starts_well = name.starts_with(|c: char| c.is_ascii_alphanumeric());
    if starts_well && name.len() <= limits::NAME_BYTES && name.chars().all(allowed) {
        return Ok(());
    }
    Err(format!(
        "`{name:.80}` is not a valid {what}: use up to {} ASCII letters, digits, `_`, `-` and `.`, \
         starting with a letter or a digit",
        limits::NAME_BYTES
    ))
}

/// The known name that `given` is most likely a slip for.
pub(crate) fn closest<'a>(
    given: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    if given.len() > limits::MEASUREMENT_NAME_BYTES {
        return None;
    }
    let given = given.to_lowercase();
    let allowed = given.len().div_ceil(3);
    let distances = known.into_iter().map(|name| {
        let lower = name.to_lowercase();
        // `P29` is one edit from many IDs, and means the one with a zero more.
        let beyond_zeros = lower.replace('0', "") != given.replace('0', "");
        (strsim::osa_distance(&given, &lower), beyond_zeros, name)
    });
    let (distance, _, name) = distances.min()?;
    (distance <= allowed).then_some(name)
}

/// Says that there is no such thing, and suggests the closest name or else lists the known ones.
pub(crate) fn unknown<'a>(
    what: &str,
    given: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> String {
    const LISTED: usize = 12;
    let known: Vec<&str> = known.into_iter().collect();
    let cure = match closest(given, known.iter().copied()) {
        Some(name) => format!("did you mean `{name}`?"),
        None if known.is_empty() => "there are none".to_owned(),
        None if known.len() > LISTED => {
            format!(
                "the choices are {} and {} more",
                known[..LISTED].join(", "),
                known.len() - LISTED
            )
        }
        None => format!("the choices are {}", known.join(", ")),
    };
    format!("no {what} `{given:.80}`; {cure}")
}
