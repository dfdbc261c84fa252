//! Reads the inputs of a fingerprint. They are most of a record's size, and nearly always those of
//! the record read before it, so they are compared in place and then shared.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;

use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Inputs;

thread_local!(static PREVIOUS: RefCell<Arc<Inputs>> = RefCell::default());

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

pub(super) fn serialize<S: Serializer>(inputs: &Inputs, serializer: S) -> Result<S::Ok, S::Error> {
    inputs.serialize(serializer)
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Arc<Inputs>, D::Error> {
    deserializer.deserialize_map(InputsVisitor)
}

struct InputsVisitor;

impl<'de> Visitor<'de> for InputsVisitor {
    type Value = Arc<Inputs>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("the digest of each input, by name")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Arc<Inputs>, A::Error> {
        let mut entries = Vec::with_capacity(PREVIOUS.with_borrow(|previous| previous.len()));
        while let Some((Text(name), Text(digest))) = map.next_entry()? {
            entries.push((name, digest));
        }
        let read = entries.iter().map(|(name, digest)| (&**name, &**digest));
        let previous = PREVIOUS.with_borrow(Arc::clone);
        if previous.iter().map(|(name, digest)| (&**name, &**digest)).eq(read.clone()) {
            return Ok(previous);
        }
        let inputs: Arc<Inputs> =
            Arc::new(read.map(|(name, digest)| (name.to_owned(), digest.to_owned())).collect());
        if inputs.len() < entries.len() {
            return Err(A::Error::custom("duplicate key in `inputs`"));
        }
        PREVIOUS.set(Arc::clone(&inputs));
        Ok(inputs)
    }
}
