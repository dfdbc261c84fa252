//! A pinned `requirements.txt`, as `pip freeze`, `pip-compile` and `uv export` write it.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::{env, fmt};

use anyhow::{Context, Result, bail, ensure};
use pep440_rs::Operator;
use pep508_rs::{Pep508Url, Requirement, VersionOrUrl};

use super::address::Address;
use super::pin::Pin;
use super::{FORMATS, Lock, marker, normalised, read_text};
use crate::project::text;

pub(super) fn read(path: &Path, lock: &mut Lock) -> Result<()> {
    let text = read_text(path)?;
    let place = |(number, line)| (format!("{}:{number}", text::path(path)), line);
    let lines = logical_lines(&text).into_iter().map(place).collect();
    read_lines(&path.canonicalize()?, lines, lock)
}

/// Reads the lines of the file `path`, each with its place, and the files that they include.
pub(super) fn read_lines(path: &Path, lines: Vec<(String, String)>, lock: &mut Lock) -> Result<()> {
    let (mut loose, mut seen) = (BTreeMap::new(), BTreeSet::new());
    let mut pending = vec![(path.to_owned(), Role::Requirements, lines)];
    while let Some((path, role, lines)) = pending.pop() {
        for (place, line) in lines {
            match Line::of(&line).with_context(|| place.clone())? {
                Line::Include(file, role) => {
                    let file = path.with_file_name("").join(file);
                    let (text, file) = (read_text(&file).context(place)?, file.canonicalize()?);
                    if seen.insert((file.clone(), role)) {
                        let shown = text::path(&file);
                        let place = |(number, line)| (format!("{shown}:{number}"), line);
                        let lines = logical_lines(&text).into_iter().map(place).collect();
                        lock.files.push(file.clone());
                        pending.push((file, role, lines));
                    }
                }
                Line::Pinned(name, pin) => lock.add(&name, *pin),
                Line::Loose(name) if role == Role::Requirements => {
                    loose.insert(normalised(&name), place);
                }
                Line::Loose(_) | Line::Other => {}
            }
        }
    }
    // A file of constraints may have pinned it since.
    if let Some((name, place)) = loose.iter().find(|(name, _)| !lock.names(name)) {
        bail!("{place}: `{name}` is not pinned; write {name}==VERSION, as `pip freeze` does");
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Requirements,
    /// A constraint installs nothing, so it may be a range.
    Constraints,
}

enum Line {
    Include(PathBuf, Role),
    Pinned(String, Box<Pin>),
    Loose(String),
    /// An option, or a folder with no name.
    Other,
}

impl Line {
    fn of(line: &str) -> Result<Self> {
        if let Some(file) = value_of(line, ["--requirement", "-r"]) {
            return Self::include(file, Role::Requirements);
        } else if let Some(file) = value_of(line, ["--constraint", "-c"]) {
            return Self::include(file, Role::Constraints);
        }
        let editable = value_of(line, ["--editable", "-e"]);
        if editable.is_none() && line.starts_with('-') {
            return Ok(Self::Other);
        }
        let line = editable.unwrap_or(line).replace('\t', " ");
        let (line, options) = line.split_once(" --").unwrap_or((&line, ""));
        // An address may hold a semicolon, so pip wants a space after the one that ends it.
        let separator = if line.contains("://") && !line.contains(" ;") { "; " } else { ";" };
        let (requirement, markers) = line.split_once(separator).unwrap_or((line, ""));
        let is_glued = !markers.is_empty() && !requirement.ends_with(' ');

        let mut read = Self::requirement(requirement.trim())?;
        if let Self::Pinned(_, pin) = &mut read {
            if !markers.trim().is_empty() {
                pin.marker = marker::parse(markers)?;
            }
            pin.is_named_by_address |= editable.is_some();
            if let Some(origin) = &mut pin.written.origin {
                // Stored digests are of an address that runs up to the next space.
                origin.extend(is_glued.then_some(';'));
                let words = options.split([' ', '=']).filter(|word| !word.is_empty());
                pin.hashes.extend(words.filter(|word| word.contains(':')).map(str::to_owned));
            }
        }
        Ok(read)
    }

    fn include(file: &str, role: Role) -> Result<Self> {
        let file = expanded(file)?;
        let file = match shlex::split(&file).as_deref() {
            Some([unquoted]) => unquoted.clone(),
            _ => file,
        };
        let file = file.strip_prefix("file://").unwrap_or(&file);
        if !file.contains("://") {
            return Ok(Self::Include(file.into(), role));
        }
        // Leaving constraints unread is safe, since each requirement must still have a pin.
        ensure!(role == Role::Constraints, "`-r` names an address; keep that file in the project");
        Ok(Self::Other)
    }

    fn requirement(text: &str) -> Result<Self> {
        let is_name = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        let after_name = text.trim_start_matches(is_name);
        let is_bare_archive = after_name.is_empty() && Address(text).is_archive();
        let is_address = after_name.starts_with(['/', '+']) || after_name.starts_with(":/");
        if is_address
            || is_bare_archive
            || text.starts_with(['.', '$'])
            || text.starts_with("file:")
        {
            return Ok(Self::unnamed(text));
        }
        // A variable in an address is most often a token, which is no part of what is locked.
        let text = if text.contains('@') { text.to_owned() } else { expanded(text)? };
        // `===` may be followed by any text, and the parser takes only versions.
        let (named, arbitrary) = match text.split_once("===") {
            Some((named, any)) if any.parse::<pep440_rs::Version>().is_err() => (named, Some(any)),
            _ => (text.as_str(), None),
        };
        let Ok(Requirement::<Verbatim> { name, version_or_url, .. }) = named.parse() else {
            bail!("`{text:.60}` is no requirement; {FORMATS}");
        };
        let name = name.to_string();
        let pin = match version_or_url {
            Some(VersionOrUrl::Url(Verbatim(address))) => {
                Some(Pin::new(None, Some(address.clone())).at(&name, Address(&address)))
            }
            Some(VersionOrUrl::VersionSpecifier(versions)) => versions
                .iter()
                .find(|it| matches!(it.operator(), Operator::Equal | Operator::ExactEqual))
                .map(|exact| Pin::new(Some(exact.version().to_string()), None)),
            None => arbitrary.map(|version| Pin::new(Some(version.trim().to_owned()), None)),
        };
        Ok(match pin {
            Some(pin) => Self::Pinned(name, Box::new(pin)),
            None => Self::Loose(name),
        })
    }

    /// An address that gives no name stands for one, so that it is part of the whole lock.
    fn unnamed(address: &str) -> Self {
        let is_remote = address.contains("://") && !address.starts_with("file:");
        let Some(name) = Address(address).name().or(is_remote.then(|| address.to_owned())) else {
            return Self::Other;
        };
        let pin = Pin::new(None, Some(address.to_owned())).at(&name, Address(address));
        Self::Pinned(name, Box::new(Pin { is_named_by_address: true, ..pin }))
    }
}

/// An address as it is written. The parser's own type would resolve paths and expand variables.
#[derive(Debug)]
struct Verbatim(String);

impl Pep508Url for Verbatim {
    type Err = Infallible;

    fn parse_url(url: &str, _: Option<&Path>) -> Result<Self, Infallible> {
        Ok(Self(url.to_owned()))
    }
}

impl fmt::Display for Verbatim {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

/// What follows an option, if the line starts with one of its spellings.
fn value_of<'a>(line: &'a str, spellings: [&str; 2]) -> Option<&'a str> {
    let value = spellings.iter().find_map(|option| line.strip_prefix(option))?;
    (!value.starts_with('-')).then(|| value.trim_start_matches(['=', ' ', '\t']))
}

/// Replaces each `${NAME}` with that variable's value, as pip does.
fn expanded(mut text: &str) -> Result<String> {
    let mut whole = String::new();
    while let Some((before, rest)) = text.split_once("${")
        && let Some((name, after)) = rest.split_once('}')
    {
        let value = env::var(name).ok();
        whole += before;
        whole += &value.with_context(|| format!("the variable {name:.60} is not set"))?;
        text = after;
    }
    Ok(whole + text)
}

/// Each line with its number, joined to those that continue it, and without its comment.
fn logical_lines(text: &str) -> Vec<(usize, String)> {
    let (mut lines, mut continued) = (Vec::<(usize, String)>::new(), false);
    // pip also ends a line at a lone carriage return.
    for (number, line) in (1..).zip(text.lines().flat_map(|line| line.split('\r'))) {
        let is_comment =
            |at: &usize| line[..*at].chars().next_back().is_none_or(char::is_whitespace);
        let comment = line.match_indices('#').map(|(at, _)| at).find(is_comment);
        let line = line[..comment.unwrap_or(line.len())].trim();
        let part = line.trim_end_matches('\\').trim_end();
        match lines.last_mut() {
            Some((_, start)) if continued => *start += &format!(" {part}"),
            _ if part.is_empty() => continue,
            _ => lines.push((number, part.to_owned())),
        }
        continued = line.ends_with('\\');
    }
    lines
}
