//! The evidence site: static pages made from the registry and the records.
//!
//! [`index`], [`proof`] and [`comparison`] turn standings into the [`parts`] that their
//! templates show, and [`folder`] puts the files on disk. Templates escape everything: only SVG
//! figures and the output of [`story`] reach them as markup.

mod commands;
mod comparison;
mod effect;
mod examples;
mod failure;
mod folder;
mod grid;
mod history;
mod incidents;
mod index;
mod misses;
mod outputs;
mod parts;
mod proof;
mod publishable;
mod run;
mod search;
mod slices;
mod source;
mod story;
mod trend;
mod versions;

use std::path::Path;

use anyhow::Result;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, Value, context};
use rayon::prelude::*;
use serde::Serialize;

pub(crate) use self::commands::Location;
pub(crate) use self::folder::Folder;
use self::folder::{Content, File};
use self::parts::{Link, Status};
use self::publishable::Publishable;
use self::versions::Repository;
use super::export;
use crate::evidence::ProofStatus;
use crate::project::registry::Proof;
use crate::project::text::{count, plain};
use crate::record::project::Project;
use crate::record::results::Stored;

const TEMPLATES: [(&str, &str); 10] = [
    ("base.html", include_str!("templates/base.html")),
    ("parts.html", include_str!("templates/parts.html")),
    ("index.html", include_str!("templates/index.html")),
    ("proof.html", include_str!("templates/proof.html")),
    ("unjudged.html", include_str!("templates/unjudged.html")),
    ("slices.html", include_str!("templates/slices.html")),
    ("examples.html", include_str!("templates/examples.html")),
    ("history.html", include_str!("templates/history.html")),
    ("trend.html", include_str!("templates/trend.html")),
    ("compare.html", include_str!("templates/compare.html")),
];
const ASSETS: [(&str, &str); 4] = [
    ("site.css", include_str!("templates/site.css")),
    ("site.js", include_str!("templates/site.js")),
    ("examples.js", include_str!("templates/examples.js")),
    // Stops GitHub Pages from treating the pages as Jekyll's input.
    (".nojekyll", ""),
];

/// What the user has chosen.
pub(crate) struct Options<'a> {
    pub title: &'a str,
    /// Whether the examples themselves are published, and not only their slices.
    pub examples: bool,
}

/// A proof whose records cannot be held to today's code, because that cannot be read.
pub(crate) struct Unjudged<'a> {
    pub proof: &'a Proof,
    pub problem: anyhow::Error,
}

/// What every page is made from.
struct Site<'a> {
    project: &'a Project<'a>,
    location: &'a Location,
    options: &'a Options<'a>,
    /// As the index lists them.
    order: Vec<&'a ProofStatus<'a>>,
    repository: Repository<'a>,
    publishable: Publishable,
}

impl Site<'_> {
    /// No verdict depends on a story, so a page does without one that cannot be read.
    fn story(&self, proof: &Proof) -> Option<String> {
        self.project.story(proof).inspect_err(|error| warn_once!("{error:#}")).ok()?
    }

    /// The first line of a problem, without the machine's folders.
    fn problem(&self, unjudged: &Unjudged) -> String {
        let text = format!("{:#}", unjudged.problem);
        let line = text.lines().next().unwrap_or_default();
        let line = line.strip_prefix(&format!("{}: ", unjudged.proof.id)).unwrap_or(line);
        line.replace(&format!("{}/", self.project.root.display()), "")
    }
}

/// Every file of the site. It depends on no clock, so the same evidence gives the same bytes.
pub(crate) fn build(
    project: &Project,
    standings: &[ProofStatus],
    unjudged: &[Unjudged],
    options: &Options,
    location: &Location,
) -> Result<Vec<File>> {
    let mut order = Vec::from_iter(standings);
    let comparison = comparison::Page::of(project, location, &order);
    order.sort_by_key(|judged| index::family_of(judged.evidence.proof));
    let (repository, publishable) =
        (Repository::of(project, &order), Publishable::of(&project.root));
    let site = Site { project, location, options, order, repository, publishable };
    let pages = Pages::new(context! {
        title => options.title,
        version => env!("CARGO_PKG_VERSION"),
        outdated => project.outdated().is_some(),
        compares => comparison.is_some(),
    })?;

    let mut table = Vec::new();
    export::write_csv(
        standings.iter().flat_map(|judged| export::rows(judged.evidence)).collect(),
        &mut table,
    )?;
    let mut files = Vec::from(ASSETS.map(|(path, text)| File::new(path, text)));
    files.push(File::new("records.csv", table));
    files.push(pages.render("index.html", "index.html", index::Page::of(&site, unjudged))?);
    if let Some(comparison) = comparison {
        files.push(pages.render("compare.html", "compare.html", comparison)?);
    }

    for unjudged in unjudged {
        let link = Value::from(Serde(&Link::new(unjudged.proof, Status::Error)));
        let page = context! { proof => link, problem => site.problem(unjudged) };
        let path = format!("proofs/{}.html", unjudged.proof.id);
        files.push(pages.render_value("unjudged.html", &path, page)?);
    }

    let of_proof = |position: usize| -> Result<Vec<File>> {
        let evidence = site.order[position].evidence;
        let (page, mut files) = proof::Page::of(&site, position)?;
        let path = format!("proofs/{}.html", evidence.proof.id);
        files.push(pages.render("proof.html", &path, page)?);
        files.extend(evidence.records.iter().map(|stored| File {
            path: run::record_path(stored),
            content: Content::Copy(stored.path.clone()),
        }));
        let records = evidence.records.iter();
        files.extend(records.flat_map(|stored| outputs::files(&project.results, &stored.record)));
        Ok(files)
    };
    let proofs: Result<Vec<_>> = (0..site.order.len()).into_par_iter().map(of_proof).collect();
    files.extend(proofs?.into_iter().flatten());
    Ok(files)
}

struct Pages(Environment<'static>);

impl Pages {
    fn new(site: Value) -> Result<Self> {
        let mut environment = Environment::new();
        let mut syntax = minijinja::syntax::SyntaxConfig::builder();
        environment.set_syntax(syntax.trim_blocks(true).lstrip_blocks(true).build()?);
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.add_global("site", site);
        environment.add_filter("counted", count);
        environment.add_filter("plain", plain);
        environment.add_filter("in_address", in_address);
        for (name, source) in TEMPLATES {
            environment.add_template(name, source)?;
        }
        Ok(Self(environment))
    }

    fn render(&self, template: &str, path: &str, page: impl Serialize) -> Result<File> {
        self.render_value(template, path, Value::from(Serde(&page)))
    }

    fn render_value(&self, template: &str, path: &str, page: Value) -> Result<File> {
        let root = Value::from_safe_string("../".repeat(path.matches('/').count()));
        let context = context! { root, page };
        Ok(File::new(path, self.0.get_template(template)?.render(context)?))
    }
}

/// The whole path would publish the machine's folders.
fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The ID of a record's row in the history.
fn anchor(stored: &Stored) -> String {
    format!("run-{:.10}", blake3::hash(file_name(&stored.path).as_bytes()).to_hex())
}

/// Text as a value in the address of a page.
fn in_address(text: &str) -> String {
    let encode = |byte: u8| match byte.is_ascii_alphanumeric() {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    text.bytes().map(encode).collect()
}

/// A file name that needs no escaping in a URL, and that differs wherever `name` does.
fn url_safe(name: &str) -> String {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    if name.len() <= 120 && name.chars().all(allowed) {
        return name.to_owned();
    }
    let tail: String = name.chars().rev().filter(|&c| allowed(c)).take(80).collect();
    let digest = blake3::hash(name.as_bytes()).to_hex();
    format!("{digest:.8}-{}", String::from_iter(tail.chars().rev()))
}
