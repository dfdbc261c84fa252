//! Holds every instruction set and every division among threads to the scalar form.

use proof_kernels::{Gradient, linear::Linear};
use rand::{RngExt, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;

use super::{assert_same_bits, generator, numbers, specified};
use crate::{
    entries::blas::{AS_IT_IS, ROW_MAJOR, TRANSPOSED, cblas_sgemm},
    instructions::InstructionSet,
    maths::Precision,
    product::{Matrix, Product},
};

/// A matrix whose last element is the last that can be touched, so that an overrun is a crash.
struct Fenced<T> {
    mapping: (*mut libc::c_void, usize),
    values: *mut [T],
    steps: [usize; 2],
}

impl<T: Precision> Fenced<T> {
    fn random(random: &mut ChaCha8Rng, rows: usize, columns: usize, is_wild: bool) -> Self {
        const PAGE: usize = 4096;
        let gap = *[0, 0, 1, 7, 64].choose(random).unwrap();
        let steps = if random.random() { [columns + gap, 1] } else { [1, rows + gap] };
        let count = match rows * columns {
            0 => 0,
            _ => (rows - 1) * steps[0] + (columns - 1) * steps[1] + 1,
        };
        let mut values = numbers::<T>(random, count);
        let tiny = if T::IS_DOUBLE { 1e-310 } else { 1e-41 };
        for wild in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, 0.0, tiny] {
            if is_wild && count > 0 {
                values[random.random_range(0..count)] = T::rounded(wild);
            }
        }
        let room = size_of_val(&*values).next_multiple_of(PAGE);
        // SAFETY: the values are copied to the end of the part of a new mapping that stays open.
        unsafe {
            let (open, flags) =
                (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANON);
            let mapping = libc::mmap(std::ptr::null_mut(), room + PAGE, open, flags, -1, 0);
            assert_eq!(libc::mprotect(mapping.add(room), PAGE, libc::PROT_NONE), 0);
            let start = mapping.add(room).cast::<T>().sub(count);
            start.copy_from(values.as_ptr(), count);
            let values = std::ptr::slice_from_raw_parts_mut(start, count);
            Self { mapping: (mapping, room + PAGE), values, steps }
        }
    }

    fn values(&mut self) -> &mut [T] {
        // SAFETY: the mapping lives as long as `self`.
        unsafe { &mut *self.values }
    }

    fn place(&self, row: usize, column: usize) -> usize {
        row * self.steps[0] + column * self.steps[1]
    }

    fn at(&mut self, row: usize, column: usize) -> T {
        let place = self.place(row, column);
        self.values()[place]
    }

    fn matrix(&self) -> Matrix<T> {
        let [row_step, column_step] = self.steps.map(|step| step as isize);
        Matrix { start: self.values.cast(), row_step, column_step }
    }
}

impl<T> Drop for Fenced<T> {
    fn drop(&mut self) {
        // SAFETY: nothing else refers to the mapping.
        unsafe { libc::munmap(self.mapping.0, self.mapping.1) };
    }
}

fn check<T: Precision>(seed: u64, [rows, columns, depth]: [usize; 3]) {
    let random = &mut generator(seed);
    let is_wild = seed.is_multiple_of(4);
    let mut left = Fenced::<T>::random(random, rows, depth, is_wild);
    let mut right = Fenced::<T>::random(random, depth, columns, is_wild);
    let mut out = Fenced::<T>::random(random, rows, columns, is_wild);
    let alpha = T::rounded(*[1.0, 1.0, 1.0, -1.0, 0.3, 0.3, 0.0].choose(random).unwrap());
    let beta = T::rounded(*[0.0, 1.0, -0.7].choose(random).unwrap());
    if beta == T::ZERO {
        out.values().fill(T::rounded(f64::NAN));
    }

    // The gaps between rows or columns are part of both copies, and so must be left alone.
    let before = out.values().to_vec();
    let mut expected = before.clone();
    for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
        let terms = Vec::from_iter((0..depth).map(|at| (left.at(row, at), right.at(at, column))));
        expected[out.place(row, column)] = specified(alpha, &terms, beta, out.at(row, column));
    }

    let (left, right) = (left.matrix(), right.matrix());
    for set in InstructionSet::available() {
        for parts in [1, 2, 3, 8] {
            out.values().copy_from_slice(&before);
            let whole =
                Product { rows, columns, depth, alpha, left, right, beta, out: out.matrix() };
            // SAFETY: the matrices have these sizes, and are apart.
            (0..parts).for_each(|part| unsafe { whole.part(part, parts).compute_on(set) });
            assert_same_bits(out.values(), &expected, (seed, rows, columns, depth, set, parts));
        }
    }
}

#[test]
fn every_small_shape_meets_the_specification() {
    for (seed, size) in (0..14 * 70).enumerate() {
        let shape = [size / 70, size % 70, [0, 1, 5, 16, 19][seed % 11 % 5]];
        check::<f32>(seed as u64, shape);
        check::<f64>(seed as u64, shape);
    }
}

#[test]
fn shapes_across_every_edge_of_a_block_meet_the_specification() {
    let sides = [1, 1, 2, 6, 13, 16, 47, 49, 64, 97, 128, 257, 530, 1100];
    let depths = [1, 27, 64, 255, 256, 257, 513, 2048, 4500];
    let random = &mut generator(0);
    let mut shapes = std::iter::repeat_with(|| {
        [&sides[..], &sides, &depths].map(|sizes| *sizes.choose(random).unwrap())
    })
    .filter(|shape| shape.iter().product::<usize>() < 2_500_000);
    for seed in 0..300 {
        check::<f32>(seed, shapes.next().unwrap());
        check::<f64>(seed, shapes.next().unwrap());
    }
}

#[test]
fn a_linear_layer_has_the_bits_of_the_kernels() {
    let random = &mut generator(1);
    for [rows, inputs, outputs] in [[1, 1, 1], [7, 300, 33], [300, 17, 270], [513, 64, 5]] {
        let [x, weight, d_out, start] = [rows * inputs, inputs * outputs, rows * outputs, 100_000]
            .map(|count| numbers::<f32>(random, count));
        let layer = Linear { weight: &weight, bias: None, outputs };
        let gemm = |[m, n, k]: [usize; 3], forms: [i32; 2], a: &[f32], b: &[f32], beta| {
            let mut out = start[..m * n].to_vec();
            let [m, n, k] = [m, n, k].map(|size| size as i32);
            let lda = if forms[0] == AS_IT_IS { k } else { m };
            let ldb = if forms[1] == AS_IT_IS { n } else { k };
            let (a, b, c) = (a.as_ptr(), b.as_ptr(), out.as_mut_ptr());
            // SAFETY: the matrices have these sizes.
            unsafe {
                cblas_sgemm(
                    ROW_MAJOR, forms[0], forms[1], m, n, k, 1.0, a, lda, b, ldb, beta, c, n,
                );
            }
            out
        };

        for (residual, beta) in [(None, 0.0), (Some(&start[..rows * outputs]), 1.0)] {
            let mut out = vec![0.0; rows * outputs];
            layer.forward(&x, residual, &mut out);
            let found = gemm([rows, outputs, inputs], [AS_IT_IS; 2], &x, &weight, beta);
            assert_same_bits(&found, &out, "forward");
        }

        let (mut d_x, mut d_weight) = (start[..x.len()].to_vec(), start[..weight.len()].to_vec());
        layer.backward(&x, &d_out, Some(Gradient::so_far(&mut d_x)), &mut d_weight, None);
        let found = gemm([rows, inputs, outputs], [AS_IT_IS, TRANSPOSED], &d_out, &weight, 1.0);
        assert_same_bits(&found, &d_x, "the input's gradient");
        let found = gemm([inputs, outputs, rows], [TRANSPOSED, AS_IT_IS], &x, &d_out, 1.0);
        assert_same_bits(&found, &d_weight, "the weight's gradient");
    }
}
