//! Notes the compiler, and digests the only code of the runner that a proof's numbers depend on.

use std::error::Error;
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    let version = Command::new(std::env::var("RUSTC")?).arg("--version").output()?.stdout;
    println!("cargo::rustc-env=PROOF_RUNNER_COMPILER={}", String::from_utf8(version)?.trim());

    proof_runner_build::Build::library()
        .only(["src/project/stream.rs", "src/project/metrics.rs"])
        .computes_with(["rand", "rand_*"])
        .emit();
    Ok(())
}
