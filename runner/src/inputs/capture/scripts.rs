//! What a run's scripts mention. A variable is looked up, and a module is tried for, without any
//! system call. Where no Python has reported them, these mentions stand in on the safe side.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Capture;
use crate::inputs::scope::Kind;
use crate::inputs::tools::{is_code, is_recipe};
use crate::project::limits;

/// The names that follow `$`, `environ` or `getenv` in a script whose lookups were not reported.
pub(super) fn variables(capture: &Capture) -> BTreeSet<String> {
    let is_reported = capture.reports.is_from_start == Some(true);
    let is_copied = scripts(capture).any(|(_, text)| copies_environment(text));
    let mut names = BTreeSet::new();
    for (path, text) in scripts(capture) {
        let marks: &[&str] = match path.extension().and_then(|it| it.to_str()) {
            // A copy is a plain dict, whose lookups nobody reports.
            Some("py") if is_copied => &["[", "{", ".get", "getenv"],
            Some("py") if is_reported => &[],
            None | Some("sh" | "bash" | "zsh" | "mk") => &["$"],
            _ => &["environ.get", "environ", "getenv", "process.env", "ENV"],
        };
        for after in marks.iter().flat_map(|mark| text.split(mark).skip(1)) {
            let name = words(after.trim_start_matches(['{', '(', '[', '.', '"', '\''])).next();
            let is_variable = |name: &&str| {
                name.starts_with(|c: char| c.is_ascii_uppercase())
                    && !name.contains(char::is_lowercase)
            };
            names.extend(name.filter(is_variable).map(str::to_owned));
        }
    }
    names
}

/// Whether Python code takes `os.environ` whole, and not one variable from it.
fn copies_environment(text: &str) -> bool {
    let copies = ["environ.copy(", "environ.items(", "environ |", "(os.environ", "(environ"];
    let is_whole = |after: &str| !after.starts_with(['.', '[']) && !after.starts_with("ment");
    let mut marks = copies.iter().chain(&["**os.environ", "**environ"]);
    marks.any(|mark| text.split(mark).skip(1).any(is_whole))
}

/// Every word on a line of Python that imports.
pub(super) fn imports(capture: &Capture) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for (_, text) in
        scripts(capture).filter(|(path, _)| path.extension().is_some_and(|it| it == "py"))
    {
        let lines = text
            .lines()
            .filter_map(|line| line.split('#').next())
            .filter(|it| it.contains("import"));
        names.extend(lines.flat_map(words).filter(|word| !word.is_empty()).map(str::to_owned));
    }
    names
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}

fn scripts<'c>(capture: &'c Capture) -> impl Iterator<Item = &'c (PathBuf, String)> {
    capture.scripts.get_or_init(|| read_scripts(capture)).iter()
}

fn read_scripts(capture: &Capture) -> Vec<(PathBuf, String)> {
    let is_named = |path: &Path| {
        capture.run.command.iter().any(|word| path.ends_with(word.trim_start_matches("./")))
    };
    let code = capture.touches.read_files().filter(move |path| {
        is_code(path) || is_recipe(path) || path.extension().is_none() && is_named(path)
    });
    let own = code.filter(|path| capture.scope.kind(path, false) == Kind::Plain);
    let read = |path: &Path| limits::read_text(path, limits::STORY_BYTES).ok();
    own.filter_map(|path| Some((path.to_owned(), read(path)?))).collect()
}
