//! The symbols that the library exports. Each keeps the contract of the one that it replaces, and
//! is safe to call on the same terms.
//!
//! Complex arithmetic, triangular solves, LAPACK and Fourier transforms are left to MKL and
//! OpenBLAS, which the runner's variables hold to one code path. Copies and scalings are left too,
//! since they round at most once.

pub mod blas;
pub mod mkl;
pub mod scalar_maths;
pub mod vector_maths;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// It rises whenever any result changes by a bit.
const VERSION: u32 = 1;

static PRODUCTS: AtomicU64 = AtomicU64::new(0);
static VECTOR_MATHS: AtomicU64 = AtomicU64::new(0);

fn count(calls: &AtomicU64) {
    calls.fetch_add(1, Relaxed);
}

#[unsafe(no_mangle)]
extern "C" fn proof_blas_version() -> u32 {
    VERSION
}

/// How many BLAS calls this process has made to the library.
#[unsafe(no_mangle)]
pub extern "C" fn proof_blas_products() -> u64 {
    PRODUCTS.load(Relaxed)
}

/// How many calls of MKL's vector maths this process has made to the library.
#[unsafe(no_mangle)]
pub extern "C" fn proof_blas_vector_maths() -> u64 {
    VECTOR_MATHS.load(Relaxed)
}
