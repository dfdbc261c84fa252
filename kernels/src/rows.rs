//! Sums of rows.

use fearless_simd::Simd;

use crate::lanes::{LANES, accumulate, load, splat, store, vectorised};

/// `into += values`
pub fn add(into: &mut [f32], values: &[f32]) {
    add_scaled(into, values, 1.0);
}

/// `into += scale × values`
pub fn add_scaled(into: &mut [f32], values: &[f32], scale: f32) {
    assert_eq!(into.len(), values.len());
    vectorised!(simd => {
        for (into, values) in into.chunks_mut(LANES).zip(values.chunks(LANES)) {
            accumulate(load(simd, values) * scale, into);
        }
    });
}

/// Sets `out` to a weighted sum of rows. It is summed in 64 bits, so that the mean of a list does
/// not depend on its order, and the mean of copies is the copy.
pub fn weighted_sum(out: &mut [f32], terms: &[(&[f32], f64)]) {
    if let [(row, 1.0)] = terms {
        return out.copy_from_slice(row);
    }
    vectorised!(simd => {
        for (index, out) in out.chunks_mut(LANES).enumerate() {
            let mut sums = [0.0; LANES];
            for (row, weight) in terms {
                let values: [f32; LANES] = load(simd, &row[index * LANES..]).into();
                for (sum, value) in sums.iter_mut().zip(values) {
                    *sum += f64::from(value) * weight;
                }
            }
            store(load(simd, &sums.map(|sum| sum as f32)), out);
        }
    });
}

/// Adds every row of `matrix` to `sums`.
#[inline(always)]
pub(crate) fn add_rows<S: Simd>(simd: S, sums: &mut [f32], matrix: &[f32]) {
    let width = sums.len();
    for (index, sums) in sums.chunks_mut(LANES).enumerate() {
        let mut total = splat(simd, 0.0);
        for row in matrix.chunks_exact(width) {
            total += load(simd, &row[index * LANES..]);
        }
        accumulate(total, sums);
    }
}
