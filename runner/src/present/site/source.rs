//! A proof's source files: highlighted on its page, and beside it to download.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Serialize;
use synoptic::TokOpt;

use super::folder::File;
use super::publishable::Publishable;
use super::url_safe;
use crate::inputs;
use crate::project::registry::{Kind, Proof};
use crate::project::sources;
use crate::record::project::Project;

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
    pub(super) fn of(
        project: &Project,
        proof: &Proof,
        publishable: &Publishable,
    ) -> anyhow::Result<(Self, Vec<File>)> {
        let (texts, withheld) = match &proof.kind {
            Kind::Compiled { module } => {
                let module = project.suite.module(module)?;
                (vec![(module.path.to_owned(), module.source.to_owned())], 0)
            }
            Kind::Command { command, .. } => {
                let scripts = inputs::scripts(&project.root, command);
                let scripts = Vec::from_iter(scripts.map(PathBuf::from));
                let mut names = Vec::from_iter(named_files(project, proof, &scripts)?);
                names.sort_by_key(|name| !scripts.contains(name));
                let read = |name: &PathBuf| {
                    let text = publishable.text(name, scripts.contains(name))?;
                    Some((name.to_string_lossy().into_owned(), text))
                };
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

/// The `sources` of a proof and of its fixtures, and its `scripts` if it lists none of its own.
fn named_files(
    project: &Project,
    proof: &Proof,
    scripts: &[PathBuf],
) -> anyhow::Result<BTreeSet<PathBuf>> {
    let (mut names, skipped) = (BTreeSet::new(), [project.results.root().to_owned()]);
    for owner in project.registry.fixtures_of(proof).into_iter().chain([proof]) {
        let Some(patterns) = owner.reads().map(|reads| &reads.sources) else { continue };
        names.extend(sources::files(&project.root, patterns, &skipped)?);
        if std::ptr::eq(owner, proof) && !sources::lists_any(patterns) {
            let excluded = sources::Exclusions::new(patterns)?;
            names.extend(scripts.iter().filter(|name| !excluded.covers(name)).cloned());
        }
    }
    Ok(names)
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
