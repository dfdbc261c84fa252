//! An error in a registry, which shows the line that it is on.

use std::ops::Range;

use toml::Spanned;

use crate::project::diagnostics::Lines;
use crate::project::name;

/// What is wrong, and where in the text.
pub(super) struct Flaw {
    pub span: Range<usize>,
    pub message: String,
}

pub(super) type Parsed<T> = Result<T, Flaw>;

pub(super) fn flaw<T>(place: &Spanned<T>, message: impl Into<String>) -> Flaw {
    Flaw { span: place.span(), message: message.into() }
}

pub(super) fn require<T>(holds: bool, place: &Spanned<T>, message: &str) -> Parsed<()> {
    if holds { Ok(()) } else { Err(flaw(place, message)) }
}

impl Flaw {
    pub(super) fn render(&self, text: &str, origin: &str) -> Lines {
        let before = &text[..text.floor_char_boundary(self.span.start)];
        let line = before.matches('\n').count() + 1;
        let start = before.rfind('\n').map_or(0, |newline| newline + 1);
        let column = before[start..].chars().count() + 1;
        let source = text[start..].lines().next().unwrap_or_default();
        Lines(vec![
            format!("{origin}:{line}:{column}: {}", self.message),
            format!("  line {line} | {source:.200}"),
        ])
    }
}

impl From<toml::de::Error> for Flaw {
    fn from(error: toml::de::Error) -> Self {
        let mut message = error.message().replace(" field `", " key `");
        // Serde quotes the unknown name first, and then those that it expected.
        let mut quoted = error.message().split('`').skip(1).step_by(2);
        if message.starts_with("unknown ")
            && let Some(close) = quoted.next().and_then(|given| name::closest(given, quoted))
        {
            message.truncate(message.find(", expected").unwrap_or(message.len()));
            message += &format!("; did you mean `{close}`?");
        }
        Self { span: error.span().unwrap_or(0..0), message }
    }
}
