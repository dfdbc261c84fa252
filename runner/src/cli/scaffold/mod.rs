//! What `init` and `new` write. Each plans all its [`Changes`] first, so a refusal leaves nothing.

mod burn;
mod changes;
mod dependency;
mod environment;
mod id;
mod origin;
mod rust;
pub(crate) mod workflow;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, Value, context};

pub(crate) use self::changes::Changes;
use self::dependency::Dependency;
use crate::execute::interpreter;
use crate::project::name::ProofId;
use crate::project::registry::{self, Registry, UNTRAINED_VARIANT};
use crate::project::{limits, text};
use crate::record::project::{Project, RESULTS_FOLDER};

const PYTHON_FOLDER: &str = "experiments";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Language {
    /// A command proof, which uses the proof_runner package if python3 has it
    Python,
    /// A proof compiled into the project's own binary
    Rust,
    /// The same, with a Burn model that runs on the CPU, CUDA and LibTorch
    Burn,
}

/// A proof to add.
pub(crate) struct Request {
    pub name: String,
    pub title: Option<String>,
    pub family: Option<String>,
    pub id: Option<ProofId>,
    pub language: Language,
}

/// Plans a project in `root`. `runner` says where a Rust project gets this crate from.
pub(crate) fn init(
    root: &Path,
    results: Option<&Path>,
    language: Language,
    runner: Option<&str>,
) -> Result<(ProofId, Changes)> {
    let registry = root.join(registry::FILE_NAME);
    ensure!(
        !registry.exists(),
        "{} exists, so this is a project already; add a proof with `new`",
        text::path(&registry)
    );
    let mut changes = Changes::default();
    if language == Language::Rust {
        let context = context! {
            package => package_name(root),
            ..Dependency::find(runner)?.describe()?
        };
        changes.create(
            root.join("Cargo.toml"),
            render(include_str!("templates/manifest.toml.jinja"), context)?,
        )?;
        changes.create(root.join("build.rs"), include_str!("templates/build.rs.jinja"))?;
        changes.create(root.join("src/main.rs"), include_str!("templates/main.rs.jinja"))?;
    }
    if language.is_compiled() {
        changes.offer(root.join("clippy.toml"), include_str!("templates/clippy.toml"));
        changes.offer(root.join(".gitignore"), "/target\n");
    }
    changes.offer(root.join(RESULTS_FOLDER).join(".gitignore"), "/*/smoke/\n");
    if language == Language::Burn {
        let id = burn::add_example(&mut changes, root, results, &Dependency::find(runner)?)?;
        return Ok((id, changes));
    }
    changes.create(registry, include_str!("templates/registry.toml.jinja"))?;
    let request = Request {
        name: "finds_the_signal".to_owned(),
        title: Some("A classifier finds the feature that matters".to_owned()),
        family: None,
        id: None,
        language,
    };
    let id = add(&mut changes, root, results, request, |_| Ok(root.to_owned()))?;
    Ok((id, changes))
}

/// Plans one more proof in a project.
pub(crate) fn new(project: &Project, request: Request) -> Result<(ProofId, Changes)> {
    let registry = project.registry_path.as_ref().with_context(|| {
        format!("there is no {} in this folder or above it; start a project with `init`, or name one with --root", registry::FILE_NAME)
    })?;
    // A suite's package may link to a registry above it, which is where its evidence is too.
    let real = registry.canonicalize()?;
    let root = real
        .parent()
        .filter(|root| project.root.starts_with(root) && real.ends_with(registry::FILE_NAME));
    let mut changes = Changes::default();
    let root = root.unwrap_or(&project.root);
    let id = add(&mut changes, root, Some(project.results.root()), request, rust::find_package)?;
    Ok((id, changes))
}

impl Language {
    /// Rust if the project has compiled proofs, or has none yet but a package for them. Burn if that
    /// package's suite is Burn's.
    pub(crate) fn of(project: &Project) -> Self {
        let proofs = &project.registry.proofs;
        let compiled = proofs.iter().any(|proof| proof.module().is_some());
        if !compiled && !proofs.is_empty() {
            return Self::Python;
        }
        match rust::find_package(&project.root) {
            Ok(package) if burn::is_used_by(&package) => Self::Burn,
            Err(_) if !compiled => Self::Python,
            _ => Self::Rust,
        }
    }

    pub(crate) fn is_compiled(self) -> bool {
        self != Self::Python
    }
}

fn add(
    changes: &mut Changes,
    root: &Path,
    results: Option<&Path>,
    request: Request,
    package: impl FnOnce(&Path) -> Result<PathBuf>,
) -> Result<ProofId> {
    let path = root.join(registry::FILE_NAME);
    let text = changes.read(&path)?;
    let parse =
        |text: &str| Registry::parse(text.trim_start_matches('\u{feff}'), &text::path(&path));
    let registry = parse(&text)?;
    let own = root.join(RESULTS_FOLDER);
    let used = id::Used::find(&registry, &text, &[&own, results.unwrap_or(&own)])?;
    let id = match request.id {
        Some(id) => used.admit(id)?,
        None => used.next(&registry, request.language)?,
    };

    let name = identifier("name", &request.name)?;
    let title = request.title.unwrap_or_else(|| {
        let words = name.replace('_', " ");
        words[..1].to_uppercase() + &words[1..]
    });
    // A family keeps the spelling that the registry has for it.
    let family = request.family.map(|family| {
        let mut known = registry.proofs.iter().filter_map(|proof| proof.family.as_ref());
        known.find(|known| known.eq_ignore_ascii_case(&family)).cloned().unwrap_or(family)
    });
    let story = include_str!("templates/story.md.jinja");
    let place = match request.language {
        Language::Python => {
            // The ID in front keeps a name such as `random` from hiding a standard module.
            let stem = format!("{PYTHON_FOLDER}/{}_{name}", id.to_lowercase());
            // A runner from Cargo or `uv tool` brings no package, and the proof must pass there too.
            let python = interpreter::ask(&["python3".to_owned()], Path::new("."));
            let package = python.is_ok_and(|python| python.package);
            let script = render(include_str!("templates/proof.py.jinja"), context! { package })?;
            changes.create(root.join(format!("{stem}.py")), script)?;
            changes.create(root.join(format!("{stem}.md")), story)?;
            context! { stem, package }
        }
        Language::Rust | Language::Burn => {
            let package = package(root)?;
            let template = match request.language {
                Language::Burn => burn::template_for(&package)?,
                _ => include_str!("templates/proof.rs.jinja"),
            };
            let source = render(template, context! { story })?;
            let module =
                rust::add_module(changes, &package, &registry, family.as_deref(), &name, source)?;
            context! { module }
        }
    };
    let key = if id.contains('.') { quoted(&id) } else { id.to_string() };
    // The first experiment would know nothing of a registry's own variant of that name.
    let has_untrained = registry.variants.is_untrained(UNTRAINED_VARIANT);
    let entry = render(
        include_str!("templates/entry.toml.jinja"),
        context! { key, title, family, has_untrained, ..place },
    )?;
    let gap = if text.ends_with('\n') { "\n" } else { "\n\n" };
    let extended = format!("{text}{}", changes::in_style_of(&text, &format!("{gap}{entry}")));
    parse(&extended).context("cannot add the proof to the registry")?;
    changes.edit(path, extended);
    Ok(id)
}

/// A name in the snake case of a file or a module.
fn identifier(what: &str, given: &str) -> Result<String> {
    let name = given.to_ascii_lowercase().replace(['-', ' '], "_");
    ensure!(
        name.starts_with(|c: char| c.is_ascii_lowercase())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && name.len() <= limits::NAME_BYTES,
        "`{given:.80}` cannot be a {what} in a file's path: use up to {} ASCII letters, digits and `_`, starting with a letter",
        limits::NAME_BYTES
    );
    Ok(name)
}

/// The suffix keeps the name clear of Rust's keywords and of the project's dependencies.
fn package_name(root: &Path) -> String {
    let folder = root.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let words = folder.split(|c: char| !c.is_ascii_alphanumeric());
    let words = words.filter(|word| !["", "proofs"].contains(word));
    let words: Vec<&str> = words.skip_while(|word| word.starts_with(char::is_numeric)).collect();
    match words[..] {
        [] => "my-proofs".to_owned(),
        _ => words.join("-") + "-proofs",
    }
}

fn render(template: &str, context: Value) -> Result<String> {
    let mut environment = Environment::new();
    let mut syntax = SyntaxConfig::builder();
    environment.set_syntax(syntax.trim_blocks(true).keep_trailing_newline(true).build()?);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.add_filter("quoted", quoted);
    Ok(environment.render_str(template, context)?)
}

/// A TOML string.
fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}
