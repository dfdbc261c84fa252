//! Digests this crate for the fingerprints of the proofs that compute with it.

fn main() {
    let backends = [
        "burn-*",
        "cubecl*",
        "macerator",
        "num-traits",
        "cudarc",
        "tch",
        "torch-sys",
        "wgpu",
        "naga",
    ];
    let numbers = ["blake3", "chrono", "libm", "rand", "rand_chacha", "rand_core", "rand_distr"];
    proof_runner_build::Build::library().computes_with(backends).computes_with(numbers).emit();
}
