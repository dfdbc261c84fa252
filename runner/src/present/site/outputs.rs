//! What a run left besides its numbers: the end of its output, its artifacts and its links.

use std::path::Path;

use serde::Serialize;

use super::folder::{Content, File};
use super::{file_name, url_safe};
use crate::project::links;
use crate::project::text::plain_lines;
use crate::record::results::ResultsFolder;
use crate::record::{Record, artifacts};

/// A browser runs nothing in these. Any other file, such as HTML or SVG, is served as text.
const INERT: [&str; 10] =
    ["csv", "gif", "jpeg", "jpg", "json", "jsonl", "png", "tsv", "txt", "webp"];

#[derive(Serialize)]
pub(super) struct Outputs<'a> {
    /// The streams that are not empty, by name. An error's are part of its failure.
    output: Vec<(&'static str, String)>,
    artifacts: Vec<Artifact<'a>>,
    /// Each name, with its address and the host that it leads to.
    links: Vec<(&'a str, String, String)>,
}

#[derive(Serialize)]
struct Artifact<'a> {
    name: &'a str,
    size: String,
    /// `None` if the file is not in the results folder.
    link: Option<String>,
    /// The name to save it under, if the site's copy has another ending.
    download: Option<String>,
}

impl<'a> Outputs<'a> {
    pub(super) fn of(results: &ResultsFolder, record: &'a Record) -> Self {
        let streams = ["standard output", "standard error"].into_iter().zip(record.printed());
        let streams = streams.filter(|(_, text)| record.output.is_some() && !text.is_empty());
        let artifact = |(name, file): (&'a str, Option<_>)| Artifact {
            name,
            size: indicatif::HumanBytes(record.artifacts[name]).to_string(),
            link: file.map(|_| path(results, record, name)),
            download: (!is_inert(name)).then(|| file_name(Path::new(name))),
        };
        // A record may come from anyone, so its addresses are checked again.
        let link = |(name, address): (&'a String, &String)| {
            let url = links::web_address(address)?;
            Some((name.as_str(), url.to_string(), url.host_str()?.to_owned()))
        };
        Self {
            links: record.links.iter().filter_map(link).collect(),
            output: streams.map(|(name, text)| (name, plain_lines(text))).collect(),
            artifacts: artifacts::files(results, record).into_iter().map(artifact).collect(),
        }
    }
}

/// The site's copies of a record's artifacts.
pub(super) fn files(results: &ResultsFolder, record: &Record) -> Vec<File> {
    let copy = |(name, file): (&str, Option<_>)| {
        Some(File { path: path(results, record, name), content: Content::Copy(file?) })
    };
    artifacts::files(results, record).into_iter().filter_map(copy).collect()
}

fn path(results: &ResultsFolder, record: &Record, name: &str) -> String {
    let run = file_name(&artifacts::folder(results, record));
    // Some servers go by any ending in a name, and not only by the last.
    let flat = url_safe(name);
    let (stem, ending) = flat.rsplit_once('.').filter(|_| is_inert(name)).unwrap_or((&flat, "txt"));
    let digest = blake3::hash(name.as_bytes()).to_hex();
    format!("artifacts/{}/{run}/{digest:.8}/{}.{ending}", record.proof, stem.replace('.', "_"))
}

fn is_inert(name: &str) -> bool {
    let ending = Path::new(name).extension().unwrap_or_default();
    INERT.iter().any(|inert| ending.eq_ignore_ascii_case(inert))
}
