//! The variables that hold a cell's libraries to its share of the machine.

use crate::project::device::Accelerator;

/// Each sets the size of some library's pool of threads.
const POOLS: [&str; 12] = [
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "BLIS_NUM_THREADS",
    // Apple's Accelerate, which NumPy uses on macOS.
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "RAYON_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "TF_NUM_INTRAOP_THREADS",
    "JULIA_NUM_THREADS",
    // XLA, and so JAX.
    "PJRT_NPROC",
    // What `n_jobs=-1` means to joblib and scikit-learn.
    "LOKY_MAX_CPU_COUNT",
];

/// Many libraries take a GPU if they find one, so a cell on the CPU is shown none.
const WITHOUT_GPUS: [(&str, &str); 3] =
    [("CUDA_VISIBLE_DEVICES", ""), ("HIP_VISIBLE_DEVICES", "-1"), ("JAX_PLATFORMS", "cpu")];

pub(super) fn variables(accelerator: Accelerator, threads: usize) -> Vec<(&'static str, String)> {
    let hidden = WITHOUT_GPUS.into_iter().filter(|_| accelerator == Accelerator::Cpu);
    let hidden = hidden.map(|(name, value)| (name, value.to_owned()));
    POOLS.into_iter().map(|name| (name, threads.to_string())).chain(hidden).collect()
}
