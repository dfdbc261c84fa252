//! Finds the proofs, and fingerprints the code that they run.

fn main() {
    proof_runner_build::Build::suite().computes_with(["burn"]).registry("registry.toml").emit();
}
