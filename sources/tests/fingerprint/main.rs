//! What moves a fingerprint, what does not, and which suites are refused.

mod backends;
mod cargo;
mod isolation;
mod layout;
mod packages;
mod script;

use std::fs;
use std::path::PathBuf;

use proof_runner_build::{Build, Inputs, Sources};
use tempfile::TempDir;

const BACKENDS: &[&str] = &["cpu", "cuda", "wgpu"];
const PROOF: &str = "pub fn prove() {}";

/// A suite with the proofs `one::a`, `one::b` and `two::c`.
struct Checkout(TempDir);

impl Checkout {
    fn new() -> Self {
        let checkout = Self(TempDir::new().unwrap());
        checkout
            .write("Cargo.toml", "[package]\nname = 'suite'\n[workspace]")
            .write("Cargo.lock", "[[package]]\nname = 'suite'\nversion = '1.0.0'")
            .write("src/main.rs", "mod one; mod two; mod support; fn main() {}")
            .write("src/support.rs", "pub struct Rows;")
            .write("src/one/mod.rs", "pub mod a; pub mod b; mod data;")
            .write("src/one/data.rs", "pub struct Pair;")
            .write("src/one/a.rs", PROOF)
            .write("src/one/b.rs", PROOF)
            .write("src/two.rs", "pub mod c; pub fn shared() {}")
            .write("src/two/c.rs", PROOF);
        checkout
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
        self
    }

    fn build(&self, build: Build) -> Result<Sources, String> {
        let manifest = build.manifest(self.0.path());
        let sources = manifest.and_then(|manifest| Sources::parse([manifest.as_str()], BACKENDS));
        sources.map_err(|error| error.to_string())
    }

    fn inputs(&self, module: &str) -> Inputs {
        self.build(Build::suite()).unwrap().inputs(module, None).unwrap()
    }

    /// The proofs whose inputs `edit` changes.
    fn moved_by(&self, edit: impl FnOnce(&Self) -> &Self) -> Vec<&'static str> {
        let before = ["one::a", "one::b", "two::c"].map(|module| (module, self.inputs(module)));
        edit(self);
        let moved = before.iter().filter(|(module, inputs)| self.inputs(module) != *inputs);
        moved.map(|(module, _)| *module).collect()
    }
}
