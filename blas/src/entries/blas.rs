//! The standard real products, under their Fortran names, their C names, and the names that they
//! have in the OpenBLAS of NumPy's wheels.

use std::ffi::c_int;

use super::{PRODUCTS, count};
use crate::{
    instructions::InstructionSet,
    lanes::Real,
    product::{Matrix, Product},
    stop,
};

pub const ROW_MAJOR: c_int = 101;
pub const COLUMN_MAJOR: c_int = 102;
pub const AS_IT_IS: c_int = 111;
pub const TRANSPOSED: c_int = 112;
const CONJUGATE_TRANSPOSED: c_int = 113;
const CONJUGATED: c_int = 114;

/// A matrix as the C interface describes one.
pub fn matrix<T>(layout: c_int, form: c_int, start: *const T, step: impl Into<i64>) -> Matrix<T> {
    let by_rows = Matrix { start, row_step: step.into() as isize, column_step: 1 };
    let stored = match layout {
        ROW_MAJOR => by_rows,
        COLUMN_MAJOR => by_rows.transposed(),
        _ => stop(format_args!("a BLAS call has the unknown layout {layout}")),
    };
    match form {
        AS_IT_IS | CONJUGATED => stored,
        TRANSPOSED | CONJUGATE_TRANSPOSED => stored.transposed(),
        _ => stop(format_args!("a BLAS call has the unknown transposition {form}")),
    }
}

pub fn size(size: impl Into<i64>) -> usize {
    let size = size.into();
    usize::try_from(size).unwrap_or_else(|_| stop(format_args!("a BLAS call has the size {size}")))
}

/// The C interface's code for Fortran's letter.
fn form(letter: u8) -> c_int {
    match letter.to_ascii_uppercase() {
        b'N' => AS_IT_IS,
        b'T' | b'C' => TRANSPOSED,
        other => other.into(),
    }
}

/// A vector, as a column. With a negative step, BLAS puts its first element at the far end.
fn column<T>(start: *const T, length: usize, step: c_int) -> Matrix<T> {
    let row_step = step as isize;
    let start = start.wrapping_offset((1 - length as isize) * row_step.min(0));
    Matrix { start, row_step, column_step: 1 }
}

/// A routine that takes its arguments by reference, as Fortran does.
macro_rules! fortran {
    ($name:ident($($input:ident: $type:ty),*) $(-> $output:ty)? = $body:expr) => {
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($input: $type),*) $(-> $output)? {
            // SAFETY: the caller keeps BLAS's contract.
            unsafe { $body }
        }
    };
}

macro_rules! c_gemm {
    ($real:ty, $($name:ident with $integer:ty),*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            layout: c_int, form_a: c_int, form_b: c_int, m: $integer, n: $integer, k: $integer,
            alpha: $real, a: *const $real, lda: $integer, b: *const $real, ldb: $integer,
            beta: $real, c: *mut $real, ldc: $integer,
        ) {
            count(&PRODUCTS);
            let (left, right) = (matrix(layout, form_a, a, lda), matrix(layout, form_b, b, ldb));
            let (rows, columns, depth) = (size(m), size(n), size(k));
            let out = matrix(layout, AS_IT_IS, c, ldc);
            // SAFETY: the caller keeps BLAS's contract.
            unsafe { Product { rows, columns, depth, alpha, left, right, beta, out }.compute() }
        }
    )*};
}
c_gemm!(f32, cblas_sgemm with c_int, cblas_sgemm64_ with i64, scipy_cblas_sgemm64_ with i64);
c_gemm!(f64, cblas_dgemm with c_int, cblas_dgemm64_ with i64, scipy_cblas_dgemm64_ with i64);

macro_rules! routines {
    ($real:ty, $gemm:ident, $gemv:ident, $dot:ident, $axpy:ident,
     $c_gemm:ident, $c_dot:ident, $c_axpy:ident) => {
        fortran!($gemm(
            form_a: &u8, form_b: &u8, m: &c_int, n: &c_int, k: &c_int,
            alpha: &$real, a: *const $real, lda: &c_int, b: *const $real, ldb: &c_int,
            beta: &$real, c: *mut $real, ldc: &c_int
        ) = $c_gemm(
            COLUMN_MAJOR, form(*form_a), form(*form_b), *m, *n, *k,
            *alpha, a, *lda, b, *ldb, *beta, c, *ldc,
        ));
        fortran!($gemv(
            form_a: &u8, m: &c_int, n: &c_int, alpha: &$real, a: *const $real, lda: &c_int,
            x: *const $real, incx: &c_int, beta: &$real, y: *mut $real, incy: &c_int
        ) = {
            count(&PRODUCTS);
            let (form, alpha, beta) = (form(*form_a), *alpha, *beta);
            let (m, n) = (size(*m), size(*n));
            let (rows, depth) = if form == AS_IT_IS { (m, n) } else { (n, m) };
            let left = matrix(COLUMN_MAJOR, form, a, *lda);
            let (right, out) = (column(x, depth, *incx), column(y, rows, *incy));
            // Unlike `gemm`, it does not scale the output of an empty sum.
            if depth > 0 {
                Product { rows, columns: 1, depth, alpha, left, right, beta, out }.compute();
            }
        });
        fortran!($dot(n: &c_int, x: *const $real, incx: &c_int, y: *const $real, incy: &c_int)
            -> $real = dot(*n, x, *incx, y, *incy));
        fortran!($axpy(
            n: &c_int, alpha: *const $real, x: *const $real, incx: &c_int, y: *mut $real, incy: &c_int
        ) = axpy(*n, *alpha, x, *incx, y, *incy));

        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $c_dot(
            n: c_int, x: *const $real, incx: c_int, y: *const $real, incy: c_int,
        ) -> $real {
            // SAFETY: the caller keeps BLAS's contract.
            unsafe { dot(n, x, incx, y, incy) }
        }

        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $c_axpy(
            n: c_int, alpha: $real, x: *const $real, incx: c_int, y: *mut $real, incy: c_int,
        ) {
            // SAFETY: the caller keeps BLAS's contract.
            unsafe { axpy(n, alpha, x, incx, y, incy) }
        }
    };
}
routines!(f32, sgemm_, sgemv_, sdot_, saxpy_, cblas_sgemm, cblas_sdot, cblas_saxpy);
routines!(f64, dgemm_, dgemv_, ddot_, daxpy_, cblas_dgemm, cblas_ddot, cblas_daxpy);

unsafe fn dot<T: Real>(n: c_int, x: *const T, incx: c_int, y: *const T, incy: c_int) -> T {
    count(&PRODUCTS);
    let (mut sum, depth) = (T::ZERO, size(n.max(0)));
    let (left, right) = (column(x, depth, incx).transposed(), column(y, depth, incy));
    let (alpha, beta, out) = (T::ONE, T::ZERO, column(&raw mut sum, 1, 1));
    let product = Product { rows: 1, columns: 1, depth, alpha, left, right, beta, out };
    // SAFETY: the caller vouches for the vectors, and the output is ours.
    unsafe { product.compute_on(InstructionSet::configured()) };
    sum
}

unsafe fn axpy<T: Real>(n: c_int, alpha: T, x: *const T, incx: c_int, y: *mut T, incy: c_int) {
    count(&PRODUCTS);
    let length = if alpha == T::ZERO { 0 } else { size(n.max(0)) };
    let (from, to) = (column(x, length, incx), column(y, length, incy));
    InstructionSet::configured().run(
        #[inline(always)]
        // SAFETY: the caller vouches for the vectors.
        || unsafe {
            // The usual case has a loop of its own, which the compiler can vectorise.
            if incx == 1 && incy == 1 {
                for at in 0..length {
                    *y.add(at) = alpha.fma(*x.add(at), *y.add(at));
                }
            } else {
                for at in 0..length {
                    let y = to.shifted(at, 0).start.cast_mut();
                    *y = alpha.fma(*from.shifted(at, 0).start, *y);
                }
            }
        },
    );
}
