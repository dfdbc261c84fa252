//! `libproof_blas.so`, which the runner preloads into a command that asks for the same bits.
//!
//! The dynamic linker then binds three kinds of call to it: the matrix products that PyTorch and
//! NumPy would make in MKL or OpenBLAS, MKL's vector maths, and the C library's scalar maths. It
//! uses only operations whose results IEEE 754 fixes, in an order that depends on neither the
//! instruction set nor the number of threads. On any platform but x86-64 Linux it is empty.

#![cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]

mod entries;
mod instructions;
mod lanes;
mod maths;
mod product;
#[cfg(test)]
mod tests;
mod threads;

// Rust's unwinder is linked in. A preloaded library that needed `libgcc_s.so.1` would bring in the
// system's, and so keep a conda environment from loading the newer one that its packages need.
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle")]
unsafe extern "C" {}

/// Ends the process. A BLAS call has no way to return an error, and must not return wrong numbers.
fn stop(reason: std::fmt::Arguments) -> ! {
    eprintln!("error: same_bits: {reason}");
    std::process::abort()
}
