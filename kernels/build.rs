//! Digests this crate for the fingerprints of the proofs that compute with it.

fn main() {
    proof_runner_build::Build::library()
        .computes_with(["fearless_simd", "libm", "rayon-core"])
        .emit();
}
