//! Digests this crate for the fingerprint of every compiled proof.

fn main() {
    proof_runner_build::Build::library().computes_with(["libm", "rand", "rand_core"]).emit();
}
