//! The arithmetic that a command gets under `same_bits`: a shared library that takes the calls for
//! products and elementary functions, and variables that keep the rest from choosing by processor.
//!
//! | Work | Is done by |
//! |---|---|
//! | Real matrix products, MKL's other real products and vector maths, and the C library's elementary functions | `libproof_blas.so`, which is put first in `LD_PRELOAD`. Its products follow the order of our kernels. It uses AVX-512 where there is some, with the same bits |
//! | PyTorch's other kernels, and NumPy's ufuncs | Their own AVX2 code, held there by `ATEN_CPU_CAPABILITY` and `NPY_DISABLE_CPU_FEATURES` |
//! | LAPACK, the FFT, complex and sparse products, and NumPy's other products | MKL's compatible path or OpenBLAS's Haswell kernels, held there by `MKL_CBWR` and `OPENBLAS_CORETYPE` |
//! | Convolutions, recurrent layers, and products in half precision | PyTorch's plain code, since the wheel's start-up hook switches oneDNN and NNPACK off. Grouped convolutions and half precision are slow there |
//!
//! The C library's functions are replaced because they differ between its versions: 8 of 24 did
//! between glibc 2.36 and 2.41. Our vector maths is within 0.51 ulp in single precision, and within
//! 3 ulp of the `libm` crate in double.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// Raised with any change that can move a bit, here or in the library, which reports the same
/// number. A pass of another version is stale.
pub(crate) const VERSION: u32 = 1;
pub(crate) const LIBRARY: &str = "libproof_blas.so";

/// Each replaces what the user has set, and `None` removes it.
pub(crate) const VARIABLES: &[(&str, Option<&str>)] = &[
    ("ATEN_CPU_CAPABILITY", Some("avx2")),
    ("FBGEMM_ENABLE_INSTRUCTIONS", Some("AVX2")),
    ("ONEDNN_MAX_CPU_ISA", Some("AVX2")),
    // For what the library leaves to MKL and OpenBLAS, such as LAPACK and the FFT.
    ("MKL_CBWR", Some("COMPATIBLE")),
    ("MKL_ENABLE_INSTRUCTIONS", None),
    ("OPENBLAS_CORETYPE", Some("Haswell")),
    // NumPy 2.4 renamed its targets. Each version passes over the names of the other.
    (
        "NPY_DISABLE_CPU_FEATURES",
        Some(
            "X86_V4 AVX512F AVX512CD AVX512_KNL AVX512_KNM AVX512_SKX AVX512_CLX AVX512_CNL \
             AVX512_ICL AVX512_SPR",
        ),
    ),
    ("NPY_ENABLE_CPU_FEATURES", None),
    // It can hide instructions from the C library, whose maths then rounds differently.
    ("GLIBC_TUNABLES", None),
    // Sums are split by thread, and each of these would let the number of cores limit the threads.
    ("MKL_DOMAIN_NUM_THREADS", None),
    ("MKL_DYNAMIC", Some("FALSE")),
    ("OMP_DYNAMIC", Some("FALSE")),
    ("OMP_THREAD_LIMIT", None),
    ("OPENBLAS_NUM_THREADS", Some("1")),
];

/// The library of this binary. A suite's binary has none of its own, and takes that of the
/// `proof-runner` on `PATH`.
pub(crate) fn library() -> Option<&'static Path> {
    static FOUND: OnceLock<Option<PathBuf>> = OnceLock::new();
    let find = || {
        let on_path = || library_of(&which::which("proof-runner").ok()?.canonicalize().ok()?);
        std::env::current_exe().ok().and_then(|binary| library_of(&binary)).or_else(on_path)
    };
    FOUND.get_or_init(find).as_deref()
}

/// Cargo leaves it beside the binary, and the wheel installs it under the binary's prefix.
fn library_of(binary: &Path) -> Option<PathBuf> {
    let beside = binary.parent()?;
    let folders = [beside.to_owned(), beside.join("../lib/proof-runner")];
    folders.iter().find_map(|folder| folder.join(LIBRARY).canonicalize().ok())
}
