//! Weighted sums of rows that lie anywhere: every lookup and mean, and their gradients.

use crate::{
    constants::CHUNK,
    instructions::vectorised,
    lanes::{LANES, Vector, accumulate, load, splat, store},
};

/// A weight cut to 29 bits. Its product with an `f32` is then exact in an `f64`, so it makes no
/// difference whether a compiler fuses that product into a sum.
#[inline(always)]
pub fn exact_weight(weight: f64) -> f64 {
    f64::from_bits(weight.to_bits() & !((1 << f32::MANTISSA_DIGITS) - 1))
}

/// Sets each row of `out` to the sum of its terms, in order and in 64 bits, or to zeros if it has
/// none. `ends` says where each row's terms end.
pub fn weighted_sums(out: &mut [f32], columns: usize, terms: &[(&[f32], f64)], ends: &[usize]) {
    vectorised!(simd => {
        let mut start = 0;
        for (out, &end) in out.chunks_exact_mut(columns).zip(ends) {
            for at in (0..columns).step_by(LANES) {
                let sum = match terms[start..end] {
                    [] => splat(simd, 0.0),
                    [(row, 1.0)] => load(simd, &row[at..]),
                    // 64 bits are enough that rounding twice gives what rounding once does.
                    [(one, 1.0), (other, 1.0)] => load(simd, &one[at..]) + load(simd, &other[at..]),
                    ref terms => {
                        let mut sums = [-0.0; LANES];
                        for &(row, weight) in terms {
                            let values: [f32; LANES] = load(simd, &row[at..]).into();
                            for (sum, value) in sums.iter_mut().zip(values) {
                                *sum += f64::from(value) * exact_weight(weight);
                            }
                        }
                        load(simd, &sums.map(|sum| sum as f32))
                    }
                };
                store(sum, &mut out[at..]);
            }
            start = end;
        }
    });
}

/// Adds to each row of `into` its terms, each a row of `from` and a weight: in order, one chain of
/// multiply-adds from zero for each [`CHUNK`] of them. `ends` says where each row's terms end.
pub fn add_gathered(
    into: &mut [f32],
    columns: usize,
    from: &[f32],
    terms: &[(u32, f32)],
    ends: &[u32],
) {
    vectorised!(simd => {
        let mut start = 0;
        for (into, &end) in into.chunks_exact_mut(columns).zip(ends) {
            for chunk in terms[start..end as usize].chunks(CHUNK) {
                for at in (0..columns).step_by(LANES) {
                    let mut sum = splat(simd, 0.0);
                    for &(row, weight) in chunk {
                        sum = load(simd, &from[row as usize * columns + at..]).fma(weight, sum);
                    }
                    accumulate(sum, &mut into[at..]);
                }
            }
            start = end as usize;
        }
    });
}
