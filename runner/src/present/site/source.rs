//! A proof's source files: highlighted on its page, and beside it to download.

use std::collections::BTreeSet;
use std::path::{Component, Path};

use serde::Serialize;
use synoptic::TokOpt;

use super::folder::File;
use super::url_safe;
use crate::project::registry::{Kind, Proof};
use crate::project::{limits, sources};
use crate::record::fingerprint;
use crate::record::project::Project;

/// A larger file is taken to be data, which the site does not publish.
const SOURCE_BYTES: u64 = 256 << 10;
const MOST_FILES: usize = 50;
/// The highlighter's time grows faster than its input, so it is kept from outsize text.
const HIGHLIGHTED_BYTES: usize = 64 << 10;
const HIGHLIGHTED_LINE_BYTES: usize = 400;
const TAB_WIDTH: usize = 4;

#[derive(Serialize)]
pub(super) struct Sources {
    files: Vec<Source>,
    /// How many files of a command's `sources` are not published.
    withheld: usize,
}

#[derive(Serialize)]
struct Source {
    name: String,
    download: String,
    /// Each line's pieces of text, with their kinds. Only the proof's main file has them.
    lines: Option<Vec<Vec<Token>>>,
    /// The lines of a compiled proof's story, which the page has already told.
    skipped: usize,
}

type Token = (String, Option<String>);

impl Sources {
    /// `inputs` names what the proof's `code` fingerprint covers.
    pub(super) fn of<'a>(
        project: &Project,
        proof: &Proof,
        inputs: impl Iterator<Item = &'a String>,
    ) -> anyhow::Result<(Self, Vec<File>)> {
        let (texts, withheld) = match &proof.kind {
            Kind::Compiled { module } => {
                let module = project.suite.module(module)?;
                (vec![(module.path.to_owned(), module.source.to_owned())], 0)
            }
            Kind::Command { command, sources, .. } => {
                let has_sources = sources::lists_any(sources);
                // Other observed inputs are not published, since nobody has chosen them.
                let scripts = fingerprint::scripts(&project.root, command).map(|(_, name)| name);
                let scripts = Vec::from_iter(scripts.filter(|_| !has_sources));
                let files =
                    inputs.filter(|name| project.root.join(name).is_file() && *name != "command");
                let all = BTreeSet::from_iter(files.cloned().chain(scripts));
                let mut names = Vec::from_iter(&all);
                let is_run =
                    |name: &str| command.iter().any(|word| word.trim_start_matches("./") == name);
                names.sort_by_key(|name| !is_run(name));
                let read =
                    |name: &&String| Some(((*name).clone(), publishable(&project.root, name)?));
                let texts: Vec<_> = names.iter().filter_map(read).take(MOST_FILES).collect();
                let withheld = names.len() - texts.len();
                (texts, withheld)
            }
        };
        let (mut files, mut downloads) = (Vec::new(), Vec::new());
        for (name, text) in texts {
            // As text, a source can neither run in a browser nor match a pattern such as `**/*.py`.
            let download = format!("sources/{}/{}.txt", proof.id, url_safe(&name));
            let lines = files.is_empty().then(|| highlight(&name, &text));
            let is_story = |line: &&str| {
                proof.module().is_some() && (line.starts_with("//!") || line.is_empty())
            };
            let skipped = text.lines().take_while(is_story).count();
            downloads.push(File::new(&download, text));
            files.push(Source { name, download, lines, skipped });
        }
        Ok((Self { files, withheld }, downloads))
    }
}

/// The text of a source, unless it is hidden, outside the project, large or binary.
fn publishable(root: &Path, name: &str) -> Option<String> {
    let in_sight = |part| match part {
        Component::Normal(name) => !name.as_encoded_bytes().starts_with(b"."),
        _ => false,
    };
    let path = root.join(name).canonicalize().ok()?;
    let real = path.strip_prefix(root.canonicalize().ok()?).ok()?;
    Path::new(name).components().chain(real.components()).all(in_sight).then_some(())?;
    let text = limits::read_text(&path, SOURCE_BYTES).ok();
    text.filter(|text| !text.contains('\0'))
}

fn highlight(name: &str, text: &str) -> Vec<Vec<Token>> {
    let lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let modest = text.len() <= HIGHLIGHTED_BYTES
        && lines.iter().all(|line| line.len() <= HIGHLIGHTED_LINE_BYTES);
    let extension = name.rsplit_once('.').map(|(_, extension)| extension).filter(|_| modest);
    let highlighter =
        extension.and_then(|extension| synoptic::from_extension(extension, TAB_WIDTH));
    let Some(mut highlighter) = highlighter else {
        return lines.into_iter().map(|line| vec![(line, None)]).collect();
    };
    highlighter.run(&lines);
    let token = |token| match token {
        TokOpt::Some(text, kind) => (text, Some(kind)),
        TokOpt::None(text) => (text, None),
    };
    let line = |(index, line): (usize, &String)| {
        highlighter.line(index, line).into_iter().map(token).collect()
    };
    lines.iter().enumerate().map(line).collect()
}
