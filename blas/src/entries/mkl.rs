//! The products that MKL adds to the standard: batched, packed, and of 16-bit numbers.

use std::ffi::c_int;

use super::{
    PRODUCTS,
    blas::{AS_IT_IS, ROW_MAJOR, matrix, size},
    count,
};
use crate::product::{Matrix, Product};

pub const PACKED: c_int = 151;
pub const LEFT_OPERAND: c_int = 161;

macro_rules! batch {
    ($real:ty, $name:ident) => {
        /// The matrices come in groups, and every other argument has a value for each group.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            layout: c_int,
            form_a: *const c_int,
            form_b: *const c_int,
            m: *const c_int,
            n: *const c_int,
            k: *const c_int,
            alpha: *const $real,
            a: *const *const $real,
            lda: *const c_int,
            b: *const *const $real,
            ldb: *const c_int,
            beta: *const $real,
            c: *const *mut $real,
            ldc: *const c_int,
            groups: c_int,
            group_sizes: *const c_int,
        ) {
            count(&PRODUCTS);
            let mut first = 0;
            for group in 0..size(groups) {
                // SAFETY: the caller keeps MKL's contract.
                unsafe {
                    let of = |values: *const c_int| *values.add(group);
                    Product::compute_each(size(of(group_sizes)), |at| Product {
                        rows: size(of(m)),
                        columns: size(of(n)),
                        depth: size(of(k)),
                        alpha: *alpha.add(group),
                        left: matrix(layout, of(form_a), *a.add(first + at), of(lda)),
                        right: matrix(layout, of(form_b), *b.add(first + at), of(ldb)),
                        beta: *beta.add(group),
                        out: matrix(layout, AS_IT_IS, *c.add(first + at), of(ldc)),
                    });
                    first += size(of(group_sizes));
                }
            }
        }
    };
}
batch!(f32, cblas_sgemm_batch);
batch!(f64, cblas_dgemm_batch);

/// The rows and columns of the operand that a packing call names.
fn shape(operand: c_int, m: c_int, n: c_int, k: c_int) -> (usize, usize) {
    if operand == LEFT_OPERAND { (size(m), size(k)) } else { (size(k), size(n)) }
}

/// The elements of a matrix, by rows.
unsafe fn elements<T: Copy>(
    matrix: Matrix<T>,
    rows: usize,
    columns: usize,
) -> impl Iterator<Item = T> {
    (0..rows).flat_map(move |row| {
        // SAFETY: the caller vouches for the matrix while the iterator lives.
        (0..columns).map(move |column| unsafe { *matrix.shifted(row, column).start })
    })
}

/// A packed operand is its elements by rows, after the `alpha` that it was packed with. Keeping
/// `alpha` apart gives a packed product the bits of a plain one.
#[unsafe(no_mangle)]
pub extern "C" fn cblas_sgemm_pack_get_size(operand: c_int, m: c_int, n: c_int, k: c_int) -> usize {
    let (rows, columns) = shape(operand, m, n, k);
    (1 + rows * columns) * size_of::<f32>()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cblas_sgemm_pack(
    layout: c_int,
    operand: c_int,
    form: c_int,
    m: c_int,
    n: c_int,
    k: c_int,
    alpha: f32,
    source: *const f32,
    step: c_int,
    packed: *mut f32,
) {
    let (rows, columns) = shape(operand, m, n, k);
    // SAFETY: the caller keeps MKL's contract, and so has the room that we asked for.
    unsafe {
        let elements = elements(matrix(layout, form, source, step), rows, columns);
        [alpha].into_iter().chain(elements).enumerate().for_each(|(at, it)| *packed.add(at) = it);
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cblas_sgemm_compute(
    layout: c_int,
    form_a: c_int,
    form_b: c_int,
    m: c_int,
    n: c_int,
    k: c_int,
    a: *const f32,
    lda: c_int,
    b: *const f32,
    ldb: c_int,
    beta: f32,
    c: *mut f32,
    ldc: c_int,
) {
    count(&PRODUCTS);
    // SAFETY: the caller keeps MKL's contract, so a packed operand is one that we packed.
    unsafe {
        let operand = |form, start: *const f32, step: c_int, columns: c_int| match form {
            PACKED => (*start, matrix(ROW_MAJOR, AS_IT_IS, start.add(1), columns)),
            _ => (1.0, matrix(layout, form, start, step)),
        };
        let (alpha_a, left) = operand(form_a, a, lda, k);
        let (alpha_b, right) = operand(form_b, b, ldb, n);
        let (rows, columns, depth, alpha) = (size(m), size(n), size(k), alpha_a * alpha_b);
        let out = matrix(layout, AS_IT_IS, c, ldc);
        Product { rows, columns, depth, alpha, left, right, beta, out }.compute();
    }
}

macro_rules! widened {
    ($name:ident, $widen:expr) => {
        /// The single-precision product of the operands, which widen exactly.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            layout: c_int,
            form_a: c_int,
            form_b: c_int,
            m: c_int,
            n: c_int,
            k: c_int,
            alpha: f32,
            a: *const u16,
            lda: c_int,
            b: *const u16,
            ldb: c_int,
            beta: f32,
            c: *mut f32,
            ldc: c_int,
        ) {
            count(&PRODUCTS);
            let (rows, columns, depth) = (size(m), size(n), size(k));
            let out = matrix(layout, AS_IT_IS, c, ldc);
            // SAFETY: the caller keeps MKL's contract, and the copies outlive the product.
            unsafe {
                let (_a, left) = widen(matrix(layout, form_a, a, lda), rows, depth, $widen);
                let (_b, right) = widen(matrix(layout, form_b, b, ldb), depth, columns, $widen);
                Product { rows, columns, depth, alpha, left, right, beta, out }.compute();
            }
        }
    };
}
widened!(cblas_gemm_bf16bf16f32, from_bfloat16);
widened!(cblas_gemm_f16f16f32, from_half);

/// A copy in single precision, and its description. It is read in the order of its memory.
unsafe fn widen(
    narrow: Matrix<u16>,
    rows: usize,
    columns: usize,
    convert: impl Fn(u16) -> f32,
) -> (Vec<f32>, Matrix<f32>) {
    let by_rows = narrow.column_step == 1;
    let (stored, lines, length) =
        if by_rows { (narrow, rows, columns) } else { (narrow.transposed(), columns, rows) };
    let mut copy = Vec::with_capacity(rows * columns);
    // SAFETY: the caller vouches for the matrix.
    unsafe { elements(stored, lines, length) }.for_each(|bits| copy.push(convert(bits)));
    let wide = Matrix { start: copy.as_ptr(), row_step: length as isize, column_step: 1 };
    (copy, if by_rows { wide } else { wide.transposed() })
}

fn from_bfloat16(bits: u16) -> f32 {
    f32::from_bits(u32::from(bits) << 16)
}

pub fn from_half(bits: u16) -> f32 {
    let (sign, rest) = (u32::from(bits >> 15) << 31, u32::from(bits & 0x7fff));
    let magnitude = match rest >> 10 {
        0 => (rest as f32 / (1 << 24) as f32).to_bits(),
        31 => rest << 13 | f32::INFINITY.to_bits(),
        _ => (rest << 13) + ((127 - 15) << 23),
    };
    f32::from_bits(sign | magnitude)
}
