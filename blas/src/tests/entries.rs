//! Holds each entry's reading of its arguments to BLAS's conventions, which are written out anew.

use super::{assert_same_bits, generator, numbers, specified};
use crate::entries::{blas::*, mkl::*, proof_blas_products};

const SIZES: [i32; 3] = [5, 19, 270];
/// The step between rows or columns, of every matrix.
const STEP: i32 = 273;
const ROOM: usize = (STEP * STEP) as usize;
const ALPHA: f32 = 0.3;
const BETA: f32 = -0.7;
const RIGHT_OPERAND: i32 = 162;

/// Calls `gemm(layout, forms, a, b, c)` in every layout and transposition.
fn check_gemm(gemm: impl Fn(i32, [i32; 2], *const f32, *const f32, *mut f32)) {
    let random = &mut generator(2);
    // These numbers are exact in both kinds of 16-bit number.
    let mut operand =
        || numbers::<f32>(random, ROOM).iter().map(|x| (x * 4.0).round() / 8.0).collect();
    let (a, b, before): (Vec<f32>, Vec<f32>, _) = (operand(), operand(), numbers(random, ROOM));
    let [m, n, k] = SIZES;
    for case in 0..8 {
        let [by_rows, flips_a, flips_b] = [1, 2, 4].map(|bit| case & bit != 0);
        let place = |flips, row, column| {
            (if by_rows != flips { row * STEP + column } else { column * STEP + row }) as usize
        };
        let mut expected = before.clone();
        for (row, column) in (0..m * n).map(|at| (at / n, at % n)) {
            let term = |at| (a[place(flips_a, row, at)], b[place(flips_b, at, column)]);
            let output = &mut expected[place(false, row, column)];
            *output = specified(ALPHA, &Vec::from_iter((0..k).map(term)), BETA, *output);
        }
        let (mut found, calls) = (before.clone(), proof_blas_products());
        let layout = if by_rows { ROW_MAJOR } else { COLUMN_MAJOR };
        let forms = [flips_a, flips_b].map(|flips| if flips { TRANSPOSED } else { AS_IT_IS });
        gemm(layout, forms, a.as_ptr(), b.as_ptr(), found.as_mut_ptr());
        assert_same_bits(&found, &expected, (layout, forms));
        assert!(proof_blas_products() > calls);
    }
}

#[test]
fn gemm_is_read_alike_in_fortran_in_c_and_from_numpy() {
    let [m, n, k] = SIZES;
    // SAFETY: every matrix has room for these sizes.
    unsafe {
        check_gemm(|layout, [fa, fb], a, b, c| {
            cblas_sgemm(layout, fa, fb, m, n, k, ALPHA, a, STEP, b, STEP, BETA, c, STEP);
        });
        check_gemm(|layout, [fa, fb], a, b, c| {
            let [m, n, k, step] = [m, n, k, STEP].map(i64::from);
            scipy_cblas_sgemm64_(layout, fa, fb, m, n, k, ALPHA, a, step, b, step, BETA, c, step);
        });
        check_gemm(|layout, forms, a, b, c| {
            let [fa, fb] = forms.map(|form| if form == AS_IT_IS { b'n' } else { b'T' });
            // Fortran has no layout by rows, but the transposed product comes to the same.
            let (fa, fb, m, n, a, b) =
                if layout == ROW_MAJOR { (fb, fa, n, m, b, a) } else { (fa, fb, m, n, a, b) };
            sgemm_(&fa, &fb, &m, &n, &k, &ALPHA, a, &STEP, b, &STEP, &BETA, c, &STEP);
        });
    }
}

#[test]
fn a_batch_is_its_products() {
    // The product under test is the last of the second group, and the others write elsewhere.
    check_gemm(|layout, [fa, fb], a, b, c| {
        let mut spare = [vec![0.0; ROOM], vec![0.0; ROOM]];
        let outputs = [spare[0].as_mut_ptr(), spare[1].as_mut_ptr(), c];
        let [m, n, k] = SIZES.map(|size| [2, size]);
        let (fa, fb, steps) = ([AS_IT_IS, fa], [AS_IT_IS, fb], [2, STEP]);
        // SAFETY: there are two groups of three products in all, and room for each.
        unsafe {
            cblas_sgemm_batch(
                layout,
                fa.as_ptr(),
                fb.as_ptr(),
                m.as_ptr(),
                n.as_ptr(),
                k.as_ptr(),
                [1.0, ALPHA].as_ptr(),
                [b, b, a].as_ptr(),
                steps.as_ptr(),
                [a, a, b].as_ptr(),
                steps.as_ptr(),
                [0.0, BETA].as_ptr(),
                outputs.as_ptr(),
                steps.as_ptr(),
                2,
                [1, 2].as_ptr(),
            );
        }
        assert!(spare.iter().all(|output| output.iter().any(|&it| it != 0.0)));
    });
}

#[test]
fn a_packed_operand_gives_the_plain_product() {
    let [m, n, k] = SIZES;
    for operand in [LEFT_OPERAND, RIGHT_OPERAND] {
        check_gemm(|layout, mut forms, a, b, c| {
            let mut room = vec![0.0; cblas_sgemm_pack_get_size(operand, m, n, k) / 4];
            let (side, packed) = (usize::from(operand == RIGHT_OPERAND), room.as_mut_ptr());
            let mut operands = [a, b];
            // SAFETY: every matrix has room for these sizes.
            unsafe {
                cblas_sgemm_pack(
                    layout,
                    operand,
                    forms[side],
                    m,
                    n,
                    k,
                    ALPHA,
                    operands[side],
                    STEP,
                    packed,
                );
                (forms[side], operands[side]) = (PACKED, packed);
                let ([fa, fb], [a, b]) = (forms, operands);
                cblas_sgemm_compute(layout, fa, fb, m, n, k, a, STEP, b, STEP, BETA, c, STEP);
            }
        });
    }
}

#[test]
fn sixteen_bit_operands_give_the_single_precision_product() {
    let [m, n, k] = SIZES;
    let to_bfloat16 = |x: f32| (x.to_bits() >> 16) as u16;
    let to_half = |x: f32| {
        let magnitude = (x.abs().to_bits() >> 13).saturating_sub(112 << 10);
        (x.to_bits() >> 31 << 15 | magnitude) as u16
    };
    let kinds = [cblas_gemm_bf16bf16f32, cblas_gemm_f16f16f32];
    for (gemm, narrow) in kinds.into_iter().zip([to_bfloat16, to_half]) {
        // SAFETY: every matrix has room for these sizes.
        check_gemm(|layout, [fa, fb], a, b, c| unsafe {
            let [a, b] =
                [a, b].map(|wide| Vec::from_iter((0..ROOM).map(|at| narrow(*wide.add(at)))));
            gemm(layout, fa, fb, m, n, k, ALPHA, a.as_ptr(), STEP, b.as_ptr(), STEP, BETA, c, STEP);
        });
    }
    let edges = [0x0001, 0x83ff, 0x7bff, 0xfc00, 0x7e00, 0x8000].map(from_half);
    let least = 1.0 / 16_777_216.0;
    let expected = [least, -1023.0 * least, 65504.0, f32::NEG_INFINITY, f32::NAN, -0.0];
    assert_same_bits(&edges, &expected, "half");
}

#[test]
fn vectors_may_have_any_step() {
    let random = &mut generator(3);
    let [a, x, before] = [40_000, 16_000, 16_000].map(|count| numbers::<f64>(random, count));
    let (alpha, beta) = (0.3, -0.7);
    let place = |at: i32, length: i32, step: i32| {
        (if step < 0 { (at + 1 - length) * step } else { at * step }) as usize
    };
    for (incx, incy) in [(1, 1), (1, 3), (2, 1), (-1, 1), (3, -2), (-2, -1)] {
        for (letter, m, n) in [(b'N', 37, 300), (b't', 37, 300), (b'C', 300, 1), (b'n', 300, 1)] {
            let is_plain = letter.eq_ignore_ascii_case(&b'n');
            let ((rows, depth), lda) = (if is_plain { (m, n) } else { (n, m) }, m + 2);
            let (mut expected, mut found) = (before.clone(), before.clone());
            for row in 0..rows {
                let of_a = |at| if is_plain { at * lda + row } else { row * lda + at } as usize;
                let terms =
                    Vec::from_iter((0..depth).map(|at| (a[of_a(at)], x[place(at, depth, incx)])));
                let output = &mut expected[place(row, rows, incy)];
                *output = specified(alpha, &terms, beta, *output);
            }
            let (a, x, y) = (a.as_ptr(), x.as_ptr(), found.as_mut_ptr());
            // SAFETY: the arrays have room for these sizes.
            unsafe { dgemv_(&letter, &m, &n, &alpha, a, &lda, x, &incx, &beta, y, &incy) };
            assert_same_bits(&found, &expected, ("gemv", letter, incx, incy));
        }

        for n in [0, 1, 37, 4500] {
            let places = (0..n).map(|at| (place(at, n, incx), place(at, n, incy)));
            let terms = Vec::from_iter(places.clone().map(|(i, j)| (x[i], before[j])));
            let (mut expected, mut found) = (before.clone(), before.clone());
            places.for_each(|(i, j)| expected[j] = alpha.mul_add(x[i], before[j]));
            // SAFETY: the arrays have room for these sizes.
            let dot = unsafe {
                daxpy_(&n, &alpha, x.as_ptr(), &incx, found.as_mut_ptr(), &incy);
                ddot_(&n, x.as_ptr(), &incx, before.as_ptr(), &incy)
            };
            assert_same_bits(&found, &expected, ("axpy", n, incx, incy));
            assert_same_bits(&[dot], &[specified(1.0, &terms, 0.0, 0.0)], ("dot", n, incx, incy));
        }
    }
}
