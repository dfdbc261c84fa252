//! Finds where JSON values end, without reading them.
//!
//! The parser can neither be held to a size for each element of an array nor be told to accept
//! Python's NaN, and it refuses to build some values that it can skip, such as half an emoji.
//! So it is handed one row at a time.

use std::borrow::Cow;

/// How far into brackets and quotes some text has gone.
#[derive(Default)]
pub(super) struct Nesting {
    depth: usize,
    quoted: bool,
    escaped: bool,
}

impl Nesting {
    /// Reads on to the first comma, colon or closing bracket that lies outside all it has read.
    pub(super) fn next_mark(&mut self, text: &[u8]) -> Option<usize> {
        text.iter().position(|&byte| {
            if self.quoted {
                self.quoted = self.escaped || byte != b'"';
                self.escaped = !self.escaped && byte == b'\\';
                return false;
            }
            match byte {
                b',' | b':' | b']' | b'}' if self.depth == 0 => return true,
                b']' | b'}' => self.depth -= 1,
                b'[' | b'{' => self.depth += 1,
                b'"' => self.quoted = true,
                _ => {}
            }
            false
        })
    }

    /// Whether `text` closes all that it opens.
    pub(super) fn is_closed(text: &[u8]) -> bool {
        let mut nesting = Self::default();
        nesting.next_mark(text).is_some() || nesting.depth == 0
    }
}

/// The elements of a valid array, or the keys and values of a valid object in turn.
pub(super) fn parts(json: &str) -> impl Iterator<Item = &str> {
    let mut rest = &json.trim_ascii()[1..];
    std::iter::from_fn(move || {
        let end = Nesting::default().next_mark(rest.as_bytes())?;
        let part = rest[..end].trim_ascii();
        rest = &rest[end + 1..];
        (!part.is_empty()).then_some(part)
    })
}

/// The keys and values of a valid object, all as JSON.
pub(super) fn members(object: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut parts = parts(object);
    std::iter::from_fn(move || Some((parts.next()?, parts.next()?)))
}

/// What a string says, nothing for `null`, and any other value as it is written.
pub(super) fn text(json: &str) -> Cow<'_, str> {
    match json {
        "null" => "".into(),
        _ if json.starts_with('"') => serde_json::from_str(json).map_or(json.into(), Cow::Owned),
        _ => json.into(),
    }
}
