//! Where this binary came from, as its installer noted it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::Deserialize;

/// The folder of this crate when it was compiled.
pub(super) const BUILT_IN: &str = env!("CARGO_MANIFEST_DIR");

/// The `.crates.toml` that `cargo install` keeps beside its `bin` folder.
#[derive(Deserialize)]
struct Crates {
    /// Keyed as `name version (git+URL#commit)`.
    v1: BTreeMap<String, Vec<String>>,
}

/// The repository and commit, as `URL#COMMIT`.
pub(super) fn installed_from_git() -> Option<String> {
    let binary = std::env::current_exe().ok()?.canonicalize().ok()?;
    let prefix = binary.ancestors().nth(2)?;
    let crates = fs::read_to_string(prefix.join(".crates.toml")).unwrap_or_default();
    by_cargo(&crates, Path::new(BUILT_IN)).or_else(|| by_pip(prefix))
}

/// Cargo builds a commit in a folder that is named after its first digits.
fn by_cargo(crates: &str, built_in: &Path) -> Option<String> {
    let checkout = built_in.parent()?.file_name()?.to_str().filter(|name| name.len() >= 7)?;
    let packages = toml::from_str::<Crates>(crates).ok()?.v1;
    packages.keys().find_map(|package| {
        let (_, source) = package.strip_suffix(')')?.split_once(" (git+")?;
        let (address, commit) = source.split_once('#')?;
        let url = address.split('?').next()?;
        commit.starts_with(checkout).then(|| format!("{url}#{commit}"))
    })
}

/// pip and uv leave a `direct_url.json` (PEP 610) in the environment.
fn by_pip(prefix: &Path) -> Option<String> {
    let version = env!("CARGO_PKG_VERSION");
    let note = format!("site-packages/proof_runner-{version}.dist-info/direct_url.json");
    let mut pythons = fs::read_dir(prefix.join("lib")).ok()?.flatten();
    let note = pythons.find_map(|python| fs::read(python.path().join(&note)).ok())?;
    let note: serde_json::Value = serde_json::from_slice(&note).ok()?;
    Some(format!("{}#{}", note["url"].as_str()?, note["vcs_info"]["commit_id"].as_str()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_installed_binary_pins_the_commit_that_it_was_built_from() {
        let crates = r#"[v1]
            "other 1.0.0 (git+https://example.com/other#9999999aaaa)" = ["other"]
            "proofs 0.1.0 (git+https://example.com/runner?branch=next#1234567abcd)" = ["proofs"]
        "#;
        let listed = |folder| by_cargo(crates, Path::new(folder));
        assert_eq!(
            listed("git/checkouts/runner-5f/1234567/runner").as_deref(),
            Some("https://example.com/runner#1234567abcd")
        );
        assert_eq!(listed("code/proof-runner/runner"), None);
    }

    #[test]
    fn a_wheel_that_pip_built_from_git_pins_its_commit_too() {
        let prefix = tempfile::tempdir().unwrap();
        let version = env!("CARGO_PKG_VERSION");
        let folder = format!("lib/python3.13/site-packages/proof_runner-{version}.dist-info");
        let folder = prefix.path().join(folder);
        fs::create_dir_all(&folder).unwrap();
        let noted = |note: &str| {
            fs::write(folder.join("direct_url.json"), note).unwrap();
            by_pip(prefix.path())
        };
        let git =
            r#"{"url": "https://example.com/r", "vcs_info": {"vcs": "git", "commit_id": "12ab"}}"#;
        assert_eq!(noted(git).as_deref(), Some("https://example.com/r#12ab"));
        assert_eq!(noted(r#"{"url": "file:///code/r", "dir_info": {}}"#), None);
    }
}
