//! Warns of what could move a number while every fingerprint stays the same.

use globset::Glob;

use crate::cargo_toml::CargoToml;
use crate::error::Result;
use crate::local;
use crate::package::Package;
use crate::rust::Include;
use crate::settings::Settings;

/// Crates that compute nothing, and the runner's own, which digest themselves.
const HARMLESS: &[&str] = &[
    "anyhow",
    "log",
    "proof-kernels",
    "proof-math",
    "proof-model",
    "proof-runner",
    "proof-runner-burn",
    "thiserror",
    "tracing",
];

pub(crate) fn warnings(package: &Package, settings: &Settings) -> Result<Vec<String>> {
    let cargo = CargoToml::read(&package.root)?;
    let mut warnings = in_code(package);
    if settings.only.is_empty() {
        warnings.extend(unnamed_dependencies(&cargo, settings)?);
        warnings.extend(roots_outside_src(&cargo, settings));
    }
    if settings.suite {
        warnings.extend(local::untraced_overrides(&package.root).map(|file| {
            format!(
                "{}: an edit to a crate in `paths` would leave records current; use `[patch]`",
                file.display()
            )
        }));
    }
    Ok(warnings)
}

fn in_code(package: &Package) -> Vec<String> {
    let mut warnings = Vec::new();
    for (file, rust) in package.rust_files() {
        let mut warn = |problem: String| warnings.push(format!("{}: {problem}", file.path));
        if !file.path.starts_with("src/") && rust.canonical.contains(":rustc-cfg=") {
            warn("a `rustc-cfg` that depends on the machine would leave records current; use a Cargo feature, which records state".to_owned());
        }
        let is_cargos = |name: &&String| name.starts_with("CARGO") || *name == "OUT_DIR";
        for name in rust.variables.iter().filter(|name| !is_cargos(name)) {
            warn(format!(
                "another value of the variable {name} would leave records current; use a constant or a variant's parameter"
            ));
        }
        // What is in `OUT_DIR` comes from the build script and its `reads`, which are inputs.
        for include in &rust.includes {
            if let Include::Computed(call) = include
                && !call.contains("\"OUT_DIR\"")
            {
                warn(format!(
                    "`{call}` may read a file that `reads` does not name; write the path as a literal"
                ));
            }
        }
    }
    warnings
}

/// Path dependencies are left to the runner, which knows whether they digest themselves.
fn unnamed_dependencies(cargo: &CargoToml, settings: &Settings) -> Result<Vec<String>> {
    let globs = settings.crate_patterns().filter_map(|(pattern, ..)| Glob::new(pattern).ok());
    let globs = Vec::from_iter(globs.map(|glob| glob.compile_matcher()));
    let published = cargo.dependencies()?.into_iter().filter(|entry| entry.folder.is_none());
    let unnamed = published.map(|entry| entry.name).filter(|name| {
        !HARMLESS.contains(&name.as_str()) && !globs.iter().any(|glob| glob.is_match(name))
    });
    let warning = |name| {
        format!(
            "Cargo.toml: another version of `{name}` would leave records current; name it in `computes_with`"
        )
    };
    Ok(unnamed.map(warning).collect())
}

fn roots_outside_src(cargo: &CargoToml, settings: &Settings) -> Vec<String> {
    let targets = cargo.lib.iter().chain(cargo.bin.iter().filter(|_| settings.suite));
    let paths = targets.filter_map(|target| target.path.as_ref());
    let outside = paths.filter(|path| !path.trim_start_matches("./").starts_with("src/"));
    let warning = |path| {
        format!("Cargo.toml: an edit to {path} would leave records current; move it to src/")
    };
    outside.map(warning).collect()
}
