//! Sums of rows.

use fearless_simd::Simd;

use crate::{
    constants::CHUNK,
    instructions::vectorised,
    lanes::{LANES, Vector, accumulate, load, splat, store},
};

/// `into += values`
pub fn add(into: &mut [f32], values: &[f32]) {
    add_scaled(into, values, 1.0);
}

/// `into += scale × values`
pub fn add_scaled(into: &mut [f32], values: &[f32], scale: f32) {
    assert_eq!(into.len(), values.len());
    vectorised!(simd => {
        for (into, values) in into.chunks_mut(LANES).zip(values.chunks(LANES)) {
            store(load(simd, values).fma(scale, load(simd, into)), into);
        }
    });
}

/// Adds to `sums` the columns of the top left corner of a matrix whose rows are `stride` apart:
/// in order, one sum from zero for each [`CHUNK`] of rows.
pub(crate) fn add_column_sums(sums: &mut [f32], matrix: &[f32], stride: usize, rows: usize) {
    vectorised!(simd => {
        for top in (0..rows).step_by(CHUNK) {
            let (chunk, height) = (&matrix[top * stride..], CHUNK.min(rows - top));
            let mut column = 0;
            while column < sums.len() {
                let (sums, chunk) = (&mut sums[column..], &chunk[column..]);
                column += match sums.len() / LANES {
                    0 | 1 => add_panels::<_, 1>(simd, sums, chunk, stride, height),
                    2 => add_panels::<_, 2>(simd, sums, chunk, stride, height),
                    3 => add_panels::<_, 3>(simd, sums, chunk, stride, height),
                    _ => add_panels::<_, 4>(simd, sums, chunk, stride, height),
                };
            }
        }
    });
}

/// Several panels at once, since each sum waits for its last addition. Returns their width.
#[inline(always)]
fn add_panels<S: Simd, const PANELS: usize>(
    simd: S,
    sums: &mut [f32],
    matrix: &[f32],
    stride: usize,
    rows: usize,
) -> usize {
    let mut totals = [splat(simd, 0.0); PANELS];
    for row in 0..rows {
        let row = &matrix[row * stride..];
        let row = if PANELS > 1 { &row[..PANELS * LANES] } else { row };
        for (panel, total) in totals.iter_mut().enumerate() {
            *total += load(simd, &row[panel * LANES..]);
        }
    }
    for (panel, total) in totals.into_iter().enumerate() {
        accumulate(total, &mut sums[panel * LANES..]);
    }
    PANELS * LANES
}
