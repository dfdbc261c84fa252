//! What the name of an observed input in a record stands for.

use std::fmt;

/// Only a name that is no path has this, so a path with it is written with `./` in front.
const MARK: &str = ": ";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Input<'a> {
    /// A path from the registry. It may have been found absent.
    File(&'a str),
    /// The names in a folder. The registry's own is `.`.
    Listing(&'a str),
    /// What the lock says of a distribution.
    Locked(&'a str),
    WholeLock,
    /// A `!pattern` that was in force. Without it, the run might have had more inputs.
    Exclusion(&'a str),
    /// An input of a fixture, which has a lock and exclusions of its own.
    OfFixture {
        fixture: &'a str,
        input: &'a str,
    },
}

impl<'a> Input<'a> {
    pub(crate) fn named(name: &'a str) -> Self {
        let path = |path: &'a str| match path.strip_suffix('/') {
            Some(folder) => Self::Listing(folder.strip_prefix("./").unwrap_or(folder)),
            None => Self::File(path.strip_prefix("./").unwrap_or(path)),
        };
        match name.split_once(MARK) {
            Some(("lock", "*")) => Self::WholeLock,
            Some(("lock", distribution)) => Self::Locked(distribution),
            Some(("sources", pattern)) => Self::Exclusion(pattern),
            Some((kind, input)) => match kind.strip_prefix("fixture ") {
                Some(fixture) => Self::OfFixture { fixture, input },
                None => path(name),
            },
            None => path(name),
        }
    }

    /// What it stands for, whether the proof or a fixture had it.
    pub(crate) fn itself(self) -> Self {
        match self {
            Self::OfFixture { input, .. } => Self::named(input).itself(),
            _ => self,
        }
    }

    /// The file that it stands for, whoever read it.
    pub(crate) fn file(self) -> Option<&'a str> {
        if let Self::File(path) = self.itself() { Some(path) } else { None }
    }
}

impl fmt::Display for Input<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let guard = |path: &str| if path == "command" || path.contains(MARK) { "./" } else { "" };
        match self {
            Self::File(path) => write!(formatter, "{}{path}", guard(path)),
            Self::Listing(path) => write!(formatter, "{}{path}/", guard(path)),
            Self::Locked(distribution) => write!(formatter, "lock{MARK}{distribution}"),
            Self::WholeLock => write!(formatter, "lock{MARK}*"),
            Self::Exclusion(pattern) => write!(formatter, "sources{MARK}{pattern}"),
            Self::OfFixture { fixture, input } => {
                write!(formatter, "fixture {fixture}{MARK}{input}")
            }
        }
    }
}

/// The digest of a path at which there is nothing.
pub(super) fn absent() -> String {
    marker("absent")
}

/// The digest of a path at which there is something other than a regular file.
pub(super) fn irregular() -> String {
    marker("not a regular file")
}

/// A digest that no file has.
fn marker(state: &str) -> String {
    blake3::Hash::from(blake3::derive_key("proof-runner input state", state.as_bytes())).to_string()
}

#[test]
fn no_path_is_taken_for_anything_else() {
    for path in ["a/b.py", "../a", "command", "lock: *", "sources: !a", "fixture a: b", "a: b", "."]
    {
        for input in [Input::File(path), Input::Listing(path)] {
            assert_eq!(Input::named(&input.to_string()), input);
            assert_ne!(input.to_string(), "command");
        }
    }
}
