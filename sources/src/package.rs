//! The files of one package, and which proofs each belongs to.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::cargo_toml::CargoToml;
use crate::error::{At, Error, Result};
use crate::rust::{Declaration, Include, Module, RustFile};
use crate::scope::Scope;
use crate::settings::Settings;

pub(crate) struct Package {
    pub root: PathBuf,
    /// Without those that only tests compile.
    pub files: Vec<File>,
    settings: Settings,
    tops: Vec<String>,
    raw_digest: String,
}

/// The path and the bytes of each source file, not yet parsed.
pub(crate) struct Raw(Vec<(String, Vec<u8>)>);

impl Raw {
    pub fn read(root: &Path, settings: &Settings) -> Result<Self> {
        let mut files = Vec::new();
        for top in tops(root, settings)? {
            for path in list(root, &top)? {
                let bytes = fs::read(root.join(&path)).at(&path)?;
                files.push((path, bytes));
            }
        }
        Ok(Self(files))
    }

    pub fn digest(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        for (path, bytes) in &self.0 {
            hasher.update(blake3::hash(path.as_bytes()).as_bytes());
            hasher.update(blake3::hash(bytes).as_bytes());
        }
        hasher.finalize().to_string()
    }
}

pub(crate) struct File {
    /// Relative to the package, with forward slashes.
    pub path: String,
    /// Where it lies in the module tree. Empty for a crate root and for files outside `src`.
    pub module: Module,
    pub content: Content,
}

pub(crate) enum Content {
    Rust(Box<RustFile>),
    Data(blake3::Hash),
}

impl Package {
    pub fn read(root: &Path, settings: &Settings) -> Result<Self> {
        if settings.suite && !settings.only.is_empty() {
            return Err(Error::new(
                "build.rs",
                "a suite is digested whole; `only` is for libraries",
            ));
        }
        let (mut tops, raw) = (tops(root, settings)?, Raw::read(root, settings)?);
        let raw_digest = raw.digest();
        let mut files =
            Vec::from_iter(raw.0.into_iter().map(|(path, bytes)| File::source(path, &bytes)));
        let tests = test_modules(&files);
        files.retain(|file| !tests.iter().any(|test| file.module.starts_with(test)));
        // Listed last, so that a file which is also under `src` ends up an input of every proof.
        for top in &settings.reads {
            for path in list(root, top)? {
                let content = Content::Data(digest_data(&fs::read(root.join(&path)).at(&path)?));
                files.push(File { path, module: Module::new(), content });
            }
        }
        tops.extend_from_slice(&settings.reads);
        Ok(Self { root: root.to_owned(), files, settings: settings.clone(), tops, raw_digest })
    }

    /// The digest of its [`Raw`] files, if no other file adds to their digests.
    pub fn raw_digest(&self) -> Option<String> {
        let stands_alone = self.settings.reads.is_empty()
            && self.rust_files().all(|(_, rust)| {
                rust.includes.iter().all(|include| !matches!(include, Include::File { .. }))
            });
        stands_alone.then(|| self.raw_digest.clone())
    }

    pub fn rust_files(&self) -> impl Iterator<Item = (&File, &RustFile)> {
        self.files.iter().filter_map(|file| Some((file, file.rust()?)))
    }

    /// The proofs that are compiled.
    pub fn proofs(&self) -> impl Iterator<Item = (&File, &RustFile)> {
        self.rust_files().filter(|(file, _)| self.is_proof(file) && self.is_declared(&file.module))
    }

    fn is_proof(&self, file: &File) -> bool {
        self.settings.suite
            && !file.module.is_empty()
            && file.rust().is_some_and(|rust| rust.proves)
    }

    pub fn scope(&self, file: &File) -> Scope {
        let has_proof =
            |family| self.proofs().any(|(proof, _)| proof.module.first() == Some(family));
        match file.module.first() {
            _ if self.is_proof(file) => Scope::Proof(file.module.join("::")),
            Some(family) if has_proof(family) => Scope::Family(family.clone()),
            _ => Scope::All,
        }
    }

    fn declarations(&self) -> impl Iterator<Item = &Declaration> {
        self.rust_files().flat_map(|(_, rust)| &rust.declarations).filter(|line| !line.test_only)
    }

    fn is_declared(&self, module: &[String]) -> bool {
        (1..=module.len())
            .all(|depth| self.declarations().any(|line| line.module == module[..depth]))
    }

    /// The `#[cfg]` attributes that `module` is compiled under.
    pub fn conditions(&self, module: &[String]) -> impl Iterator<Item = &syn::Attribute> {
        self.declarations()
            .filter(|line| module.starts_with(&line.module))
            .flat_map(|line| &line.conditions)
    }

    /// `None` for a file that holds no code, so that a new `mod.rs` moves nothing.
    pub fn digest(&self, file: &File) -> Result<Option<String>> {
        let rust = match &file.content {
            Content::Data(digest) => return Ok(Some(digest.to_string())),
            Content::Rust(rust) if rust.canonical.is_empty() => return Ok(None),
            Content::Rust(rust) => rust,
        };
        // `mod` lines are not digested, yet removing one takes its file out of the program.
        let compiled = !self.settings.only.is_empty() || self.is_declared(&file.module);
        if !compiled && self.is_proof(file) {
            return Ok(None);
        }
        let mut hasher = blake3::Hasher::new();
        hasher.update(&[u8::from(compiled)]);
        hasher.update(blake3::hash(rust.canonical.as_bytes()).as_bytes());
        for include in &rust.includes {
            let digest = match include {
                Include::File { path, text } => {
                    let place = format!("{} includes {}", file.path, path.display());
                    let bytes = fs::read(self.root.join(path)).at(place)?;
                    if *text { digest_data(&bytes) } else { blake3::hash(&bytes) }
                }
                Include::Computed(_) if !self.settings.reads.is_empty() => continue,
                Include::Computed(call) => {
                    let problem = format!(
                        "cannot tell which file `{call}` reads; write the path as a literal, or name what it comes from with `Build::reads`"
                    );
                    return Err(Error::new(&file.path, problem));
                }
                Include::Code(how) => {
                    let problem = format!(
                        "{how} hides code from the fingerprint; make the file an ordinary module under src/"
                    );
                    return Err(Error::new(&file.path, problem));
                }
            };
            hasher.update(digest.as_bytes());
        }
        Ok(Some(hasher.finalize().to_string()))
    }

    /// Every file and folder whose change must rerun the build script.
    pub fn watched(&self) -> BTreeSet<PathBuf> {
        let includes = self.rust_files().flat_map(|(_, rust)| &rust.includes);
        let included = includes.filter_map(|include| match include {
            Include::File { path, .. } => Some(path.clone()),
            _ => None,
        });
        self.tops.iter().map(PathBuf::from).chain(included).chain(["Cargo.toml".into()]).collect()
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.rust_files().filter_map(|(file, rust)| {
            let problem = if let Some(error) = &rust.syntax_error {
                format!("digested as plain text, because it does not parse: {error}")
            } else if self.settings.suite && rust.proves && file.module.is_empty() {
                "`prove` is not a proof here; give it a module of its own".to_owned()
            } else if self.is_proof(file) && !self.is_declared(&file.module) {
                format!("not compiled; declare `{}` with `pub mod`", file.module.join("::"))
            } else {
                return None;
            };
            Some(format!("{}: {problem}", file.path))
        })
    }
}

impl File {
    fn source(path: String, bytes: &[u8]) -> Self {
        let module = module_of(&path);
        let content = match str::from_utf8(bytes) {
            Ok(text) if path.ends_with(".rs") => {
                Content::Rust(Box::new(RustFile::parse(text, &path, &module)))
            }
            _ => Content::Data(digest_data(bytes)),
        };
        Self { path, module, content }
    }

    fn rust(&self) -> Option<&RustFile> {
        match &self.content {
            Content::Rust(rust) => Some(rust),
            Content::Data(_) => None,
        }
    }
}

/// The files and folders that hold a package's sources.
fn tops(root: &Path, settings: &Settings) -> Result<Vec<String>> {
    let mut tops = settings.only.clone();
    if tops.is_empty() {
        tops.push("src".into());
        if let Some(script) = CargoToml::read(root)?.build_script() {
            tops.extend(script_modules(root, &script)?);
            tops.push(script);
        }
    }
    Ok(tops)
}

/// The files and folders of the modules that a build script declares, which lie beside it.
fn script_modules(root: &Path, script: &str) -> Result<Vec<String>> {
    let text = fs::read_to_string(root.join(script)).at(script)?;
    let declared = RustFile::parse(&text, script, &Module::new()).declarations;
    let names =
        declared.iter().filter(|line| !line.test_only).filter_map(|line| line.module.first());
    let places = names.flat_map(|name| [format!("{name}.rs"), name.clone()]);
    let places = places.map(|place| Path::new(script).with_file_name(place));
    let present = places.filter(|place| root.join(place).exists());
    Ok(present.map(|place| place.to_string_lossy().into_owned()).collect())
}

/// The files at or under `top`, without hidden files and editors' backups.
fn list(root: &Path, top: &str) -> Result<Vec<String>> {
    let is_source = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with(['.', '#']) || name.ends_with('~'))
    };
    let start = root.join(top);
    let mut paths = Vec::new();
    for entry in WalkDir::new(&start).follow_links(true).into_iter().filter_entry(is_source) {
        let entry = entry.at(top)?;
        if entry.file_type().is_file() {
            let below = entry.path().strip_prefix(&start).at(top)?;
            let parts: Vec<_> =
                Path::new(top).iter().chain(below).map(|part| part.to_string_lossy()).collect();
            paths.push(parts.join("/"));
        }
    }
    paths.sort();
    Ok(paths)
}

fn module_of(path: &str) -> Module {
    match path.strip_prefix("src/") {
        None | Some("main.rs" | "lib.rs") => Module::new(),
        Some(path) => {
            let stem = path.strip_suffix("/mod.rs").or(path.strip_suffix(".rs"));
            stem.unwrap_or(path).split('/').map(String::from).collect()
        }
    }
}

/// The modules that no build but a test's compiles.
fn test_modules(files: &[File]) -> Vec<Module> {
    let lines = || files.iter().filter_map(File::rust).flat_map(|rust| &rust.declarations);
    let declared = lines()
        .filter(|test| {
            test.test_only && lines().all(|line| line.test_only || line.module != test.module)
        })
        .map(|test| test.module.clone());
    let marked = files
        .iter()
        .filter(|file| !file.module.is_empty() && file.rust().is_some_and(|rust| rust.test_only));
    declared.chain(marked.map(|file| file.module.clone())).collect()
}

/// Folds CRLF in text, which git rewrites on checkout, and takes other files as they are.
pub fn digest_data(bytes: &[u8]) -> blake3::Hash {
    match str::from_utf8(bytes) {
        Ok(text) if !text.contains('\0') => blake3::hash(text.replace("\r\n", "\n").as_bytes()),
        _ => blake3::hash(bytes),
    }
}
