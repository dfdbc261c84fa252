//! Weighted sums of rows that lie anywhere: every lookup and mean, and their gradients.

use fearless_simd::Simd;

use crate::{
    Gradient,
    constants::CHUNK,
    instructions::vectorised,
    lanes::{LANES, Vector, accumulate, load, splat, store},
    threads::{self, parts_for, share},
};

/// A number of a term takes about as long as this many multiply-adds of a product.
const WORK: usize = 12;

/// A weight cut to 29 bits. Its product with an `f32` is then exact in an `f64`, so it makes no
/// difference whether a compiler fuses that product into a sum.
#[inline(always)]
pub fn exact_weight(weight: f64) -> f64 {
    f64::from_bits(weight.to_bits() & !((1 << f32::MANTISSA_DIGITS) - 1))
}

/// Sets each row of `out` to the sum of its terms, in order and in 64 bits, or to zeros if it has
/// none. `ends` says where each row's terms end. With 64 bits, the mean of a list does not depend
/// on its order, and the mean of copies is the copy.
pub fn weighted_sums(out: &mut [f32], columns: usize, terms: &[(&[f32], f64)], ends: &[usize]) {
    let height = share(ends.len(), parts_for(WORK * terms.len() * columns), 1);
    let starts =
        (0..ends.len()).step_by(height).map(|row| row.checked_sub(1).map_or(0, |row| ends[row]));
    let parts = out.chunks_mut(height * columns).zip(ends.chunks(height)).zip(starts);
    threads::for_each(parts, |((out, ends), mut start)| {
        vectorised!(simd => {
            for (out, &end) in out.chunks_exact_mut(columns).zip(ends) {
                weighted_sum(simd, &terms[start..end], out);
                start = end;
            }
        });
    });
}

#[inline(always)]
fn weighted_sum<S: Simd>(simd: S, terms: &[(&[f32], f64)], out: &mut [f32]) {
    match *terms {
        [] => out.fill(0.0),
        [(row, 1.0)] => out.copy_from_slice(&row[..out.len()]),
        // 64 bits are enough that rounding twice gives what rounding once does.
        [(one, 1.0), (other, 1.0)] => {
            for (out, (one, other)) in out.iter_mut().zip(one.iter().zip(other)) {
                *out = one + other;
            }
        }
        _ => {
            for at in (0..out.len()).step_by(LANES) {
                let mut sums = [-0.0; LANES];
                for &(row, weight) in terms {
                    let values: [f32; LANES] = load(simd, &row[at..]).into();
                    for (sum, value) in sums.iter_mut().zip(values) {
                        *sum += f64::from(value) * exact_weight(weight);
                    }
                }
                store(load(simd, &sums.map(|sum| sum as f32)), &mut out[at..]);
            }
        }
    }
}

/// Adds to each row of `into` its terms, each a row of `from` and a weight: in order, one chain of
/// multiply-adds from zero for each [`CHUNK`] of them. `ends` says where each row's terms end.
pub fn add_gathered(
    into: Gradient,
    columns: usize,
    from: &[f32],
    terms: &[(u32, f32)],
    ends: &[u32],
) {
    let height = share(ends.len(), parts_for(WORK * terms.len() * columns), 1);
    let starts =
        (0..ends.len()).step_by(height).map(|row| row.checked_sub(1).map_or(0, |row| ends[row]));
    let parts = into.chunks(height * columns).zip(ends.chunks(height)).zip(starts);
    threads::for_each(parts, |((into, ends), mut start)| {
        vectorised!(simd => {
            for (into, &end) in into.filled().chunks_exact_mut(columns).zip(ends) {
                for chunk in terms[start as usize..end as usize].chunks(CHUNK) {
                    for at in (0..columns).step_by(LANES) {
                        let mut sum = splat(simd, 0.0);
                        for &(row, weight) in chunk {
                            sum = load(simd, &from[row as usize * columns + at..]).fma(weight, sum);
                        }
                        accumulate(sum, &mut into[at..]);
                    }
                }
                start = end;
            }
        });
    });
}
