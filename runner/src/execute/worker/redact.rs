//! Takes secrets, local paths and names out of text that goes into a record.

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, mem};

use super::protocol::Report;
use crate::project::limits;
use crate::project::node::Node;
use crate::project::registry::Check;
use crate::project::secrets::Secrets;

/// The characters that end a path in running text.
const DELIMITERS: &str = "\"'`()[]<>{},;:=|";

pub(super) struct Redactor {
    secrets: Secrets,
    /// Folders whose names may hold spaces, with what stands for each.
    folders: Vec<(String, &'static str)>,
    words: Vec<(String, &'static str)>,
}

impl Redactor {
    pub(super) fn new(root: &Path) -> Self {
        Self::on_host(root, &nix::unistd::gethostname().unwrap_or_default().to_string_lossy())
    }

    fn on_host(root: &Path, host: &str) -> Self {
        let folders = [(Some(root.to_owned()), "."), (env::home_dir(), "~")];
        let folders = folders.into_iter().filter_map(|(folder, stand_in)| {
            let folder = folder.filter(|folder| folder.parent().is_some())?;
            Some((folder.to_str()?.trim_end_matches('/').to_owned(), stand_in))
        });
        // A Mac is `name.local` to the system, and plain `name` to most programs.
        let short_host = host.split('.').next().unwrap_or(host);
        let user = env::var("USER").or(env::var("LOGNAME")).unwrap_or_default();
        let words = [(host, "<host>"), (short_host, "<host>"), (&user, "<user>")];
        let words = words.into_iter().map(|(word, stand_in)| (word.trim().to_owned(), stand_in));
        // These identify nobody, and are ordinary words in an error.
        let telling = |(word, _): &(String, _)| {
            word.len() > 2 && !["root", "user", "runner", "localhost"].contains(&&**word)
        };
        let (folders, words) = (folders.collect(), words.filter(telling).collect());
        Self { secrets: Secrets::of(root), folders, words }
    }

    /// Also drops colour codes, and cuts the text to what a record keeps.
    pub(super) fn clean(&self, text: &str) -> String {
        // Secrets go first: a colour, a cut or a shortened path could leave one unrecognisable.
        let text = console::strip_ansi_codes(text);
        let text = self.secrets.mask(&text);
        let text = &text[..text.floor_char_boundary(4 * limits::STDERR_BYTES)];
        let text = shorten_paths(&replace_whole(text.replace("file://", ""), &self.folders));
        replace_whole(text, &self.words)
    }

    /// Masks the secrets in the names that a run chose, and in the notes that quote them.
    pub(super) fn mask_names(&self, report: &mut Report, checks: &[Check]) {
        // A checked name is in the registry for all to read, and to mask it could hide a miss.
        let is_checked = |name: &str| checks.iter().any(|check| check.measurement == name);
        self.mask_keys(&mut report.measurements, is_checked);
        self.mask_keys(&mut report.versions, |_| false);
        self.mask_keys(&mut report.links, |_| false);
        report.links.values_mut().for_each(|address| self.mask(address));
        let stages = report.curves.iter_mut().map(|curve| &mut curve.stage);
        stages.chain(&mut report.notes).for_each(|text| self.mask(text));
        for model in &mut report.models {
            self.mask(&mut model.name);
            self.mask_tree(&mut model.tree);
        }
    }

    /// Names that differed only in a secret are numbered, so that no value is lost.
    fn mask_keys<V>(&self, map: &mut BTreeMap<String, V>, is_spared: impl Fn(&str) -> bool) {
        let (kept, leaking): (_, BTreeMap<_, _>) = mem::take(map)
            .into_iter()
            .partition(|(name, _)| self.secrets.mask(name) == *name || is_spared(name));
        *map = kept;
        for (number, (name, value)) in (1..).zip(leaking) {
            let mut name = self.secrets.mask(&name).into_owned();
            while map.contains_key(&name) {
                name += &format!(" ({number})");
            }
            map.insert(name, value);
        }
    }

    fn mask_tree(&self, node: &mut Node) {
        [&mut node.name, &mut node.kind, &mut node.detail].into_iter().for_each(|it| self.mask(it));
        node.children.iter_mut().for_each(|child| self.mask_tree(child));
    }

    fn mask(&self, text: &mut String) {
        *text = self.secrets.mask(text).into_owned();
    }
}

/// Replaces each phrase where it is not part of a longer name.
fn replace_whole(mut text: String, phrases: &[(String, &str)]) -> String {
    let in_name = |c: char| c.is_alphanumeric() || "_-".contains(c);
    for (phrase, stand_in) in phrases {
        let found: Vec<usize> = text.match_indices(phrase).map(|(start, _)| start).collect();
        for range in found.into_iter().rev().map(|start| start..start + phrase.len()) {
            if !text[..range.start].ends_with(in_name) && !text[range.end..].starts_with(in_name) {
                text.replace_range(range, stand_in);
            }
        }
    }
    text
}

/// Leaves only the last component of each absolute path.
fn shorten_paths(text: &str) -> String {
    let pieces = text.split_inclusive(|c: char| c.is_whitespace() || DELIMITERS.contains(c));
    let shorten = |piece: &str| {
        // Two slashes begin the rest of a URL, and a lone one is a division.
        let absolute = piece.strip_prefix('/').is_some_and(|rest| {
            rest.starts_with(|c: char| c.is_alphanumeric() || "._".contains(c))
        });
        match piece.rsplit_once('/') {
            Some((_, last)) if absolute => format!("…/{last}"),
            _ => piece.to_owned(),
        }
    };
    pieces.map(shorten).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_masked_with_and_without_its_domain() {
        let redactor = Redactor::on_host(Path::new("/"), "adas-mac.local");
        assert_eq!(redactor.clean("adas-mac.local, or adas-mac:80"), "<host>, or <host>:80");
    }
}
