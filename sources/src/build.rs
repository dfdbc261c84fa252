//! The entry point for build scripts.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::backends::Claim;
use crate::compilation::Compilation;
use crate::error::{At, Error, Result};
use crate::lock::Lock;
use crate::manifest::Manifest;
use crate::package::Package;
use crate::settings::Settings;
use crate::{blind_spots, local, table, workspace};

/// Fingerprints the package whose build script calls it.
#[derive(Debug, Clone)]
#[must_use = "nothing happens until `emit` is called"]
pub struct Build {
    settings: Settings,
    registry: Option<String>,
}

impl Build {
    /// For the package that holds the proofs and calls `proof_runner::suite!`.
    pub fn suite() -> Self {
        let mut build = Self::library();
        build.settings.suite = true;
        build
    }

    /// For a package that proofs compute with: all of it is an input of every proof.
    pub fn library() -> Self {
        Self { settings: Settings::default(), registry: None }
    }

    /// Makes an input of the locked version and the declared features of each direct or indirect
    /// dependency whose name matches one of these globs. A pattern that matches nothing is an error.
    pub fn computes_with(mut self, patterns: impl IntoIterator<Item: Into<String>>) -> Self {
        let patterns = patterns.into_iter().map(Into::into);
        self.settings.computes_with.extend(patterns);
        self
    }

    /// Makes the files at or under `paths`, and the locked versions of `crates`, inputs only of the
    /// records that are made on one of `backends`. No other backend may run that code.
    ///
    /// ```no_run
    /// proof_runner_build::Build::library()
    ///     .for_backends(["cuda", "wgpu"], ["src/gpu"], ["cubecl*"])
    ///     .for_backends(["cuda"], [], ["cudarc"])
    ///     .emit();
    /// ```
    ///
    /// What several calls name belongs to the backends of them all. A crate that any package names
    /// in [`Self::computes_with`] belongs to every backend, and so does all of a call that names
    /// a backend which the suite does not have. A path or pattern that matches nothing is an error.
    pub fn for_backends<'a>(
        mut self,
        backends: impl IntoIterator<Item = &'a str>,
        paths: impl IntoIterator<Item = &'a str>,
        crates: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        // The items are `&str`, since the type of an empty array could not otherwise be inferred.
        self.settings.claims.push(Claim {
            backends: backends.into_iter().map(String::from).collect(),
            paths: paths.into_iter().map(String::from).collect(),
            crates: crates.into_iter().map(String::from).collect(),
        });
        self
    }

    /// Digests only these files or folders of a library, such as `"src/metrics.rs"`, in place of
    /// `src` and `build.rs`.
    #[doc(hidden)]
    pub fn only(mut self, paths: impl IntoIterator<Item: Into<String>>) -> Self {
        self.settings.only.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Adds files or folders, relative to the package, that the code reads while it runs or that
    /// its build script generates code from. They are inputs of every proof.
    pub fn reads(mut self, paths: impl IntoIterator<Item: Into<String>>) -> Self {
        let paths = paths.into_iter().map(Into::into);
        self.settings.reads.extend(paths);
        self
    }

    /// Compiles this registry, relative to the package, into a suite's binary, which uses it
    /// when it is run outside any project.
    pub fn registry(mut self, path: impl Into<String>) -> Self {
        self.registry = Some(path.into());
        self
    }

    /// Writes `sources.json` to `OUT_DIR`, and for a suite the table of proofs that
    /// `proof_runner::suite!` includes. Any problem fails the build with a message that names it.
    ///
    /// # Panics
    ///
    /// When it is not called from a build script.
    pub fn emit(self) {
        let folder = |name| PathBuf::from(env::var_os(name).expect("`emit` belongs in build.rs"));
        if let Err(error) = self.write(&folder("CARGO_MANIFEST_DIR"), &folder("OUT_DIR")) {
            for line in error.to_string().lines() {
                println!("cargo::error={line}");
            }
        }
    }

    fn write(&self, root: &Path, out: &Path) -> Result<()> {
        let package = Package::read(root, &self.settings)?;
        let manifest = Manifest {
            compilation: Compilation::from_cargo(),
            ..Manifest::of(&package, &self.settings)?
        };
        for warning in package.warnings().chain(blind_spots::warnings(&package, &self.settings)?) {
            println!("cargo::warning={warning}");
        }
        package.watched().into_iter().for_each(watch);
        watch(workspace::root_of(root).join("Cargo.toml"));
        if self.settings.suite {
            watch(Lock::find(root)?);
            local::override_files(root).into_iter().map(|(file, _)| file).for_each(watch);
            local::patched(root)?.into_keys().flat_map(local::watched).for_each(watch);
            if manifest.compilation.lock_ignored {
                println!(
                    "cargo::warning=`cargo install` ignores Cargo.lock, so records may name versions that were not linked; add --locked"
                );
                // A file that is never there keeps the next build from inheriting this finding.
                watch(out.join("lock-ignored"));
            }
            for member in workspace::packages_around(root).values() {
                watch(member.join("Cargo.toml"));
            }
            if let Some(registry) = &self.registry {
                fs::metadata(root.join(registry)).at(registry)?;
            }
            let path = out.join("suite.rs");
            fs::write(&path, table::generate(&package, self.registry.as_deref())).at(path)?;
        } else if self.registry.is_some() {
            return Err(Error::new("build.rs", "only a suite has a `registry`"));
        }
        let path = out.join("sources.json");
        fs::write(&path, serde_json::to_string(&manifest).at(&path)?).at(path)
    }

    /// The text of `sources.json` for the package in `root`.
    #[doc(hidden)]
    pub fn manifest(&self, root: &Path) -> Result<String> {
        let package = Package::read(root, &self.settings)?;
        serde_json::to_string(&Manifest::of(&package, &self.settings)?).at(root)
    }
}

fn watch(path: PathBuf) {
    println!("cargo::rerun-if-changed={}", path.display());
}
