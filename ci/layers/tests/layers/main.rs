//! Imports run one way: no crate has a cycle among sibling modules, and the runner keeps its layers.

mod fixtures;
mod imports;
mod modules;
mod rules;
mod syntax;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

/// Each imports only from those before it.
const RUNNER_LAYERS: &[&str] =
    &["project", "inputs", "record", "store", "evidence", "execute", "analysis", "present", "cli"];

#[test]
fn no_crate_has_an_import_cycle() {
    let roots = crate_roots();
    assert!(roots.iter().any(|root| root.ends_with("runner/src/lib.rs")), "found only {roots:?}");
    assert_none(roots.iter().flat_map(|root| rules::cycles(root)).collect());
}

#[test]
fn the_runner_keeps_its_layers() {
    assert_none(rules::layer_violations(&workspace().join("runner/src/lib.rs"), RUNNER_LAYERS));
}

fn assert_none(problems: Vec<String>) {
    let report = problems.join("\n").replace(&format!("{}/", workspace().display()), "");
    assert!(problems.is_empty(), "\n{report}\n");
}

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// The root file of every target but the integration tests, which are exempt like other tests.
fn crate_roots() -> Vec<PathBuf> {
    let output = Command::new(env!("CARGO"))
        .args(["metadata", "--no-deps", "--offline", "--format-version=1"])
        .current_dir(workspace())
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let packages = metadata["packages"].as_array().unwrap();
    let targets = packages.iter().flat_map(|package| package["targets"].as_array().unwrap());
    targets
        .filter(|target| target["kind"][0] != "test")
        .map(|target| target["src_path"].as_str().unwrap().into())
        .collect()
}
