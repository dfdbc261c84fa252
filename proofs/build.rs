//! Finds the proofs, digests their sources and embeds the registry.

fn main() {
    proof_runner_build::Build::suite()
        .computes_with(["chrono", "tempfile"])
        .registry("registry.toml")
        .emit();
}
