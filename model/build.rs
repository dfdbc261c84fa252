//! Digests this crate for the fingerprints of the proofs that compute with it. Each engine's sources
//! count only for the records of its own backends.

fn main() {
    let burn = ["burn-*", "gemm*", "macerator", "num-traits", "pulp"];
    proof_runner_build::Build::library()
        .computes_with(["blake3", "chrono", "libm", "rand", "rand_chacha", "rand_core"])
        .computes_with(["indexmap", "safetensors", "serde", "serde_json", "tempfile"])
        .for_backends(["tuned"], ["src/engine/tuned"], [])
        .for_backends(["flex", "tch"], ["src/engine/burn"], burn)
        .for_backends(["tch"], ["src/device/tch.rs"], ["tch", "torch-sys"])
        .for_backends(["cuda", "tch"], [], ["cudarc", "proof-nvidia"])
        .for_backends(["cuda", "wgpu"], ["src/engine/cube"], ["cubecl*"])
        .for_backends(["cuda"], ["src/device/cuda.rs", "src/device/kernel_cache.rs"], ["dirs"])
        .for_backends(["wgpu"], ["src/device/wgpu.rs"], ["naga", "wgpu*"])
        // It stands between these and their records, and computes no number of any.
        .for_backends(["cuda", "tch", "wgpu"], ["src/parity"], [])
        .emit();
}
