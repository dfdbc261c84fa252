//! A pinned `requirements.txt`, as `pip freeze`, `pip-compile` and `uv export` write it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use pep440_rs::{Operator, VersionSpecifiers};

use super::{FORMATS, Lock, normalised, read_text};
use crate::project::text;

const INCLUDES: [&str; 4] = ["--requirement", "--constraint", "-r", "-c"];

pub(super) fn read(path: &Path) -> Result<Lock> {
    let (mut lock, mut loose) = (Lock::default(), BTreeMap::new());
    let mut pending = vec![path.to_owned()];
    while let Some(path) = pending.pop() {
        let (text, path) = (read_text(&path)?, path.canonicalize()?);
        if lock.files.contains(&path) {
            continue;
        }
        for (number, line) in logical_lines(&text) {
            let place = || format!("{}:{number}", text::path(&path));
            match Line::of(&line) {
                Some(Line::Include(file)) => pending.push(path.with_file_name("").join(file)),
                Some(Line::Pinned(name, version)) => lock.add(name, Some(version), None),
                Some(Line::At(name, address)) => lock.add(name, None, Some(address.to_owned())),
                Some(Line::Loose(name)) => drop(loose.insert(normalised(name), place())),
                Some(Line::Other) => {}
                None => bail!("{}: `{line:.60}` is no requirement; {FORMATS}", place()),
            }
        }
        lock.files.push(path);
    }
    // A file of constraints may have pinned it since.
    if let Some((name, place)) = loose.iter().find(|(name, _)| !lock.pins.contains_key(*name)) {
        bail!("{place}: `{name}` is not pinned; write {name}==VERSION, as `pip freeze` does");
    }
    lock.files.push(path.to_owned());
    Ok(lock)
}

enum Line<'a> {
    Include(PathBuf),
    Pinned(&'a str, String),
    At(&'a str, &'a str),
    Loose(&'a str),
    /// An option, or a path or an address with no name.
    Other,
}

impl<'a> Line<'a> {
    fn of(line: &'a str) -> Option<Self> {
        if let Some(file) = INCLUDES.iter().find_map(|option| line.strip_prefix(option))
            && !file.starts_with('-')
        {
            return Some(Self::Include(file.trim_start_matches(['=', ' ', '\t']).into()));
        }
        if line.starts_with(['-', '.', '/']) {
            return Some(Self::Other);
        }
        let is_name = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        let (name, rest) = line.split_at(line.find(|c| !is_name(c)).unwrap_or(line.len()));
        let rest = match rest.trim_start().strip_prefix('[') {
            Some(extras) => extras.split_once(']')?.1,
            None => rest,
        };
        if name.is_empty() {
            return None;
        } else if let Some(address) = rest.trim_start().strip_prefix('@') {
            return Some(Self::At(name, address.split_whitespace().next()?));
        } else if rest.starts_with(['/', '+']) || rest.starts_with(":/") {
            return Some(Self::Other);
        }
        // Markers and hashes follow.
        let versions = rest.split(';').next()?.split("--").next()?;
        let versions = versions.trim_matches(|c: char| c.is_whitespace() || "()".contains(c));
        let versions: VersionSpecifiers = versions.parse().ok()?;
        let pin = versions
            .iter()
            .find(|it| matches!(it.operator(), Operator::Equal | Operator::ExactEqual));
        Some(pin.map_or(Self::Loose(name), |pin| Self::Pinned(name, pin.version().to_string())))
    }
}

/// Each line with its number, joined to those that continue it, and without its comment.
fn logical_lines(text: &str) -> Vec<(usize, String)> {
    let (mut lines, mut continued) = (Vec::<(usize, String)>::new(), false);
    for (number, line) in (1..).zip(text.lines()) {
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
