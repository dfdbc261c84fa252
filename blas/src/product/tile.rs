//! The innermost loop: one chunk of a few rows of outputs, whose chains all stay in registers.

use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};

use super::Product;
use crate::lanes::{Lanes, Real};

/// The rows of a whole tile.
pub const ROWS: usize = 6;

/// The vectors across a whole tile. Its chains take 12 of AVX2's 16 registers, or 24 of AVX-512's 32.
pub const fn vectors_of_a_tile<V>() -> usize {
    if size_of::<V>() == 64 { 4 } else { 2 }
}

/// A product no larger than a whole tile and a chunk, whose right operand's rows can be read as
/// whole vectors.
pub struct Tile<V: Lanes>(pub Product<V::Real>);

impl<V: Lanes> Tile<V> {
    #[inline(always)]
    pub unsafe fn compute(&self) {
        // SAFETY: the sizes that are chosen are the tile's own.
        unsafe {
            match self.0.columns.div_ceil(V::COUNT) {
                4 if const { vectors_of_a_tile::<V>() == 4 } => self.with_vectors::<4>(),
                3 if const { vectors_of_a_tile::<V>() == 4 } => self.with_vectors::<3>(),
                2 => self.with_vectors::<2>(),
                _ => self.with_vectors::<1>(),
            }
        }
    }

    #[inline(always)]
    unsafe fn with_vectors<const VECTORS: usize>(&self) {
        // SAFETY: the sizes that are chosen are the tile's own.
        unsafe {
            match self.0.rows {
                ROWS => self.with_size::<ROWS, VECTORS>(),
                5 => self.with_size::<5, VECTORS>(),
                4 => self.with_size::<4, VECTORS>(),
                3 => self.with_size::<3, VECTORS>(),
                2 => self.with_size::<2, VECTORS>(),
                _ => self.with_size::<1, VECTORS>(),
            }
        }
    }

    #[inline(always)]
    unsafe fn with_size<const HEIGHT: usize, const VECTORS: usize>(&self) {
        // SAFETY: all reads are within the operands, and the last vector of outputs is cut short.
        unsafe {
            V::enabled(
                #[inline(always)]
                || {
                    let Product { columns, depth, alpha, left, right, beta, out, .. } = self.0;
                    let mut chains = [[V::splat(Real::ZERO); VECTORS]; HEIGHT];
                    let output =
                        |row, vector: usize| out.shifted(row, 0).start.add(vector * V::COUNT);
                    for row in 0..HEIGHT {
                        for vector in 0..VECTORS {
                            _mm_prefetch::<_MM_HINT_T0>(output(row, vector).cast());
                        }
                    }
                    for term in 0..depth {
                        let mut factors = [V::splat(Real::ZERO); VECTORS];
                        for (vector, factor) in factors.iter_mut().enumerate() {
                            *factor = V::load(right.shifted(term, 0).start.add(vector * V::COUNT));
                        }
                        for (row, chains) in chains.iter_mut().enumerate() {
                            let value = V::splat(*left.shifted(row, term).start);
                            for (chain, factor) in chains.iter_mut().zip(factors) {
                                *chain = value.fma(factor, *chain);
                            }
                        }
                    }
                    let last = columns - (VECTORS - 1) * V::COUNT;
                    for (row, chains) in chains.iter().enumerate() {
                        for (vector, chain) in chains.iter().enumerate() {
                            let output = output(row, vector).cast_mut();
                            let count = if vector == VECTORS - 1 { last } else { V::COUNT };
                            let start = match beta == Real::ZERO {
                                true => V::splat(Real::ZERO),
                                false => V::splat(beta).mul(V::load_first(output, count)),
                            };
                            V::splat(alpha).fma(*chain, start).store_first(output, count);
                        }
                    }
                },
            );
        }
    }
}
