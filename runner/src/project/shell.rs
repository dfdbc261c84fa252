//! The words of commands that are offered for copying.

use super::text::{one_line, plain};

/// A word that any POSIX shell reads back as it is, even after it was made plain to be shown.
pub(crate) fn word(word: &str) -> String {
    if one_line(&plain(word)) == format!("{word}\n") {
        return shlex::try_quote(word).unwrap_or_default().into_owned();
    }
    let spell = |byte: u8| match byte.is_ascii_alphanumeric() || b"/._".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("\\{byte:03o}"),
    };
    // A substitution drops a final newline. Only a folder's name can end in one here.
    let end = if word.ends_with('\n') { "/" } else { "" };
    format!("\"$(printf '{}{end}')\"", String::from_iter(word.bytes().map(spell)))
}

/// Each word after a space.
pub(crate) fn words(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    words.into_iter().map(|each| format!(" {}", word(each.as_ref()))).collect()
}
