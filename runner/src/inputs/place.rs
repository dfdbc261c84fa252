//! Names for paths that hold on a colleague's machine, and never hold the user's own name.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::{env, fmt};

use serde::{Deserialize, Serialize};

/// Stands for the user's name within a root.
const USER: &str = "$USER";
/// A byte of a name that is not UTF-8 is spelled as this private character plus the byte.
const ESCAPES: u32 = 0x10_FE00;

/// A folder that is either on a machine or not. Where it is not, nothing below it can be checked.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Root {
    /// The registry's folder.
    #[default]
    Project,
    /// The folder or file that an environment variable names.
    Variable(String),
    /// A path from the home folder.
    Home(String),
    /// An absolute path, or one from the registry to something that a clone does not bring.
    Folder(String),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Place {
    #[serde(default, skip_serializing_if = "Root::is_project")]
    pub root: Root,
    /// From the root, and empty for the root itself.
    pub path: String,
}

impl Root {
    pub(crate) fn is_project(&self) -> bool {
        *self == Self::Project
    }

    pub(super) fn folder(path: &Path) -> Self {
        let path = spelled(path);
        Self::Folder(user().map_or(path.clone(), |user| path.replace(&user, USER)))
    }

    /// Where it would be on this machine. `None` if its variable is not set.
    pub(super) fn locate(&self, project: &Path) -> Option<PathBuf> {
        Some(match self {
            Self::Project => project.to_owned(),
            Self::Variable(name) => project.join(env::var_os(name).filter(|it| !it.is_empty())?),
            Self::Home(path) => below(env::home_dir()?, path),
            Self::Folder(path) => {
                let user = login().unwrap_or_default();
                project.join(unspelled(&path.replace(USER, &user)))
            }
        })
    }
}

impl Place {
    pub(crate) fn new(root: Root, path: &Path) -> Self {
        Self { root, path: spelled(path) }
    }

    pub(crate) fn in_project(path: impl AsRef<Path>) -> Self {
        Self::new(Root::Project, path.as_ref())
    }

    pub(crate) fn locate(&self, project: &Path) -> Option<PathBuf> {
        Some(self.within(self.root.locate(project)?))
    }

    pub(super) fn within(&self, root: PathBuf) -> PathBuf {
        below(root, &self.path)
    }
}

/// Joining nothing would add a slash, which a root that is a file cannot take.
fn below(root: PathBuf, path: &str) -> PathBuf {
    if path.is_empty() { root } else { root.join(unspelled(path)) }
}

/// A path as the registry gives it, which may begin with `~` or with a `$VARIABLE`.
pub(super) fn expand(path: &Path, project: &Path) -> Option<PathBuf> {
    let mut parts = path.components();
    let root = match parts.next().and_then(|first| first.as_os_str().to_str()) {
        Some("~") => Root::Home(String::new()),
        Some(first) if first.starts_with('$') => Root::Variable(first[1..].to_owned()),
        _ => return Some(project.join(path)),
    };
    Place::new(root, parts.as_path()).locate(project)
}

fn login() -> Option<String> {
    env::var("USER").or(env::var("LOGNAME")).ok()
}

/// The user's name, unless it is one that identifies nobody and is a common word in paths.
fn user() -> Option<String> {
    login().filter(|name| name.len() > 2 && !["root", "user", "runner"].contains(&name.as_str()))
}

/// A path as text, from which [`unspelled`] gets the same bytes back.
pub(super) fn spelled(path: &Path) -> String {
    let mut text = String::new();
    for chunk in path.as_os_str().as_bytes().utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().flat_map(|&it| char::from_u32(ESCAPES + u32::from(it))));
    }
    text
}

pub(super) fn unspelled(text: &str) -> PathBuf {
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match u32::from(character).checked_sub(ESCAPES).and_then(|it| u8::try_from(it).ok()) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    OsString::from_vec(bytes).into()
}

/// For `#[serde(with)]` on a path, which serde would refuse unless it were UTF-8.
pub(super) mod any_path {
    use std::path::{Path, PathBuf};

    use serde::{Deserialize, Deserializer, Serializer};

    pub(crate) fn serialize<S: Serializer>(path: &Path, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&super::spelled(path))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<PathBuf, D::Error> {
        Ok(super::unspelled(&String::deserialize(from)?))
    }
}

impl fmt::Display for Root {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Project => write!(formatter, "."),
            Self::Variable(name) => write!(formatter, "${name}"),
            Self::Home(path) => write!(formatter, "~/{path}"),
            Self::Folder(path) => write!(formatter, "{path}"),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { root, path } = self;
        // A file of the project must not be shown under the name of another kind of input.
        let is_ambiguous = path == "command" || path.contains(": ") || path.starts_with(['$', '~']);
        match root {
            _ if path.is_empty() => write!(formatter, "{root}"),
            Root::Project if !is_ambiguous => write!(formatter, "{path}"),
            _ => write!(formatter, "{}/{path}", root.to_string().trim_end_matches('/')),
        }
    }
}

#[test]
fn any_name_is_spelled_so_that_it_can_be_found_again() {
    for bytes in [&b"caf\xe9/\xff\xfe"[..], "café/数".as_bytes(), b""] {
        let path = PathBuf::from(OsString::from_vec(bytes.to_vec()));
        assert_eq!(unspelled(&spelled(&path)), path);
    }
}
