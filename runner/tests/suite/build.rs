//! Finds and fingerprints the proofs.

fn main() {
    proof_runner_build::Build::suite()
        .for_backends(["pretend"], ["src/kernel.rs"], ["shlex"])
        .registry("registry.toml")
        .emit();
}
