//! Finds the package that holds a project's compiled proofs, and adds a module to it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use walkdir::{DirEntry, WalkDir};

use super::changes::{self, Changes};
use super::identifier;
use crate::project::registry::{self, Registry};
use crate::project::text;
use crate::record::project::RESULTS_FOLDER;

/// As far as `crates/proofs` and one more.
const SEARCH_DEPTH: usize = 3;
/// Rust's keywords, the roots of a package, and the crates that a proof's own paths start with.
const RESERVED: &str = "abstract as async await become box break const continue crate do dyn else \
    enum extern false final fn for gen if impl in let loop macro match mod move mut override priv \
    pub ref return self static struct super trait true try type typeof unsafe unsized use virtual \
    where while yield main lib bin core std proof_runner burn proof_runner_burn";

/// The one package at or below `root` that builds a suite, and has no registry but the project's.
pub(super) fn find_package(root: &Path) -> Result<PathBuf> {
    let own = root.join(registry::FILE_NAME).canonicalize()?;
    let searched = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let skipped = name.starts_with('.') || ["target", RESULTS_FOLDER].contains(&&*name);
        let registry = entry.path().join(registry::FILE_NAME).canonicalize();
        let foreign = registry.is_ok_and(|registry| registry != own);
        entry.depth() == 0 || (entry.path().is_dir() && !skipped && !foreign)
    };
    let folders = WalkDir::new(root).max_depth(SEARCH_DEPTH).sort_by_file_name();
    let folders = folders.into_iter().filter_entry(searched).flatten().map(DirEntry::into_path);
    let builds_suite = |folder: &PathBuf| {
        let script = fs::read_to_string(folder.join("build.rs"));
        script.is_ok_and(|script| script.contains("Build::suite()"))
    };
    match &folders.filter(builds_suite).collect::<Vec<_>>()[..] {
        [package] => Ok(package.clone()),
        [] => bail!(
            "no package in this project has a build.rs that calls `Build::suite()`; add a command proof with --lang python, or start a Rust project with `init --lang rust`"
        ),
        several => bail!(
            "it cannot be told which package should hold the proof: {}; give each its own {}",
            text::some_of(&Vec::from_iter(several.iter().map(|path| text::path(path)))),
            registry::FILE_NAME
        ),
    }
}

/// Plans the file of a proof and its declaration, and gives its module path.
pub(super) fn add_module(
    changes: &mut Changes,
    package: &Path,
    registry: &Registry,
    family: Option<&str>,
    name: &str,
    source: String,
) -> Result<String> {
    let family = family.map(|family| identifier("family", family)).transpose()?;
    for word in family.as_deref().into_iter().chain([name]) {
        let reserved = RESERVED.split(' ').any(|reserved| reserved == word);
        ensure!(!reserved, "`{word}` cannot name a Rust module; choose another name");
    }
    let src = package.join("src");
    let (main, library) = (src.join("main.rs"), src.join("lib.rs"));
    let in_library = changes.read(&library).is_ok_and(|text| text.contains("suite!"));
    let top = if in_library { library } else { main };

    let (parent, folder, module) = match family {
        None => (top, src, name.to_owned()),
        Some(family) => {
            let parent = family_file(changes, &src, &top, registry, &family)?;
            (parent, src.join(&family), format!("{family}::{name}"))
        }
    };
    if let Some(proof) = registry.proofs.iter().find(|proof| proof.module() == Some(&module)) {
        bail!("{} has the module `{module}` already; choose another name", proof.id);
    }
    changes.create(folder.join(format!("{name}.rs")), source)?;
    declare(changes, parent, "pub mod", name)?;
    Ok(module)
}

/// The file that declares a family's proofs, planned if the family is new.
fn family_file(
    changes: &mut Changes,
    src: &Path,
    top: &Path,
    registry: &Registry,
    family: &str,
) -> Result<PathBuf> {
    let (nested, flat) = (src.join(family).join("mod.rs"), src.join(format!("{family}.rs")));
    let Some(file) = [&nested, &flat].into_iter().find(|file| changes.exists(file)) else {
        changes.create(nested.clone(), format!("//! The proofs of the family `{family}`.\n"))?;
        declare(changes, top.to_owned(), "mod", family)?;
        return Ok(nested);
    };
    // A proof would make a family of shared code, which no other proof could then use.
    let prefix = format!("{family}::");
    let mut modules = registry.proofs.iter().filter_map(|proof| proof.module());
    let is_blank = |line: &str| line.trim().is_empty() || line.starts_with("//");
    ensure!(
        modules.any(|module| module.starts_with(&prefix))
            || changes.read(file)?.lines().all(is_blank),
        "{} is not a family of proofs; choose another family",
        text::path(file)
    );
    Ok(file.clone())
}

/// Adds `mod name;` in alphabetical order, as rustfmt would have it.
fn declare(changes: &mut Changes, file: PathBuf, keyword: &str, name: &str) -> Result<()> {
    let mut text = changes.read(&file)?;
    if !text.ends_with('\n') {
        text += &changes::in_style_of(&text, "\n");
    }
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    ensure!(
        lines.iter().all(|line| declared(line) != Some(name)),
        "{} declares the module `{name}` already; choose another name",
        text::path(&file)
    );
    // Nothing may come between an attribute or a comment and the item that it is about.
    let bare = |index: &usize| {
        *index == 0 || !["#[", "//"].iter().any(|mark| lines[index - 1].starts_with(mark))
    };
    let later =
        |index: &usize| bare(index) && declared(lines[*index]).is_some_and(|other| other > name);
    // The last run of declarations is the one that holds the proofs, where there are several.
    let last = lines.iter().rposition(|line| declared(line).is_some());
    let main = lines.iter().position(|line| line.starts_with("fn main(")).filter(bare);
    let line = format!("{keyword} {name};\n");
    let (place, line) = match (last, main) {
        (Some(last), _) => ((0..=last).rev().take_while(later).last().unwrap_or(last + 1), line),
        (None, Some(main)) => (main, line + "\n"),
        (None, None) => (lines.len(), format!("\n{line}")),
    };
    let line = changes::in_style_of(&text, &line);
    lines.insert(place, &line);
    changes.edit(file, lines.concat());
    Ok(())
}

/// The module that an unindented line such as `pub mod name;` declares.
fn declared(line: &str) -> Option<&str> {
    let (visibility, name) = line.trim_end().strip_suffix(';')?.split_once("mod ")?;
    ["", "pub ", "pub(crate) "].contains(&visibility).then_some(name)
}
