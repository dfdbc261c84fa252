//! Puts this library, and the locked versions of Burn, in the fingerprint of its users' proofs.

fn main() {
    // A pattern such as `burn*` would also take in the backends that are locked but never built.
    let burn = "burn-{autodiff,backend,core,derive,ir,nn,optim,std,tensor}";
    let flex = ["burn-flex", "gemm*", "macerator", "pulp"];
    let cuda = [
        "burn-cubecl",
        "burn-cuda",
        "cubecl",
        "cubecl-{core,cpp,cuda,ir,macros,opt,runtime,std}",
        "cubek*",
    ];
    proof_runner_build::Build::library()
        .computes_with(["burn", burn, "cubecl-common"])
        .computes_with(["blake3", "half", "libm", "num-traits", "rand", "rand_distr"])
        .for_backends(["flex"], [], flex)
        .for_backends(["cuda"], ["src/devices/cuda.rs"], cuda)
        .for_backends(["tch"], ["src/devices/tch.rs"], ["burn-tch", "tch", "torch-sys"])
        .for_backends(["cuda", "tch"], ["src/parity.rs"], ["cudarc", "proof-nvidia"])
        .emit();
}
