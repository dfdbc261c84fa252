//! Swaps the rows and lanes of a square of registers.

use fearless_simd::prelude::*;

use crate::lanes::{LANES, Register, load_as};

/// Room for the widest square. One of narrower registers fills its start.
pub(crate) type Square<S> = [Register<S>; LANES];

/// Takes a `row` of `width` numbers for each lane, and hands `work` each first column and the square
/// from there, which has a register for each column and zeros past the last.
#[inline(always)]
pub(crate) fn for_each_square<'a, S: Simd>(
    simd: S,
    width: usize,
    row: impl Fn(usize) -> &'a [f32],
    mut work: impl FnMut(usize, Square<S>),
) {
    let side = Register::<S>::LEN;
    let mut rows = [&[][..]; LANES];
    for (lane, slot) in rows[..side].iter_mut().enumerate() {
        *slot = &row(lane)[..width];
    }
    let mut square = [Register::<S>::splat(simd, 0.0); LANES];
    let mut first = 0;
    while first + side <= width {
        // Written out, since a loop would pass the square through memory.
        macro_rules! load {
            ($($lane:literal)*) => {$(
                if $lane < side {
                    // SAFETY: the row was cut to `width`, which the loop's condition stays within.
                    let lanes = unsafe { rows[$lane].get_unchecked(first..first + side) };
                    square[$lane] = Register::<S>::from_slice(simd, lanes);
                }
            )*};
        }
        load!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
        work(first, transpose::<S>(square));
        first += side;
    }
    if first < width {
        for (register, row) in square[..side].iter_mut().zip(rows) {
            *register = load_as(simd, &row[first..]);
        }
        work(first, transpose::<S>(square));
    }
}

#[inline(always)]
pub(crate) fn transpose<S: Simd>(mut square: Square<S>) -> Square<S> {
    #[cfg(target_arch = "x86_64")]
    if let (8, Some(avx2)) = (Register::<S>::LEN, square[0].token().level().as_avx2()) {
        let mut rows = [[0.0; 8]; 8];
        for (row, register) in rows.iter_mut().zip(square) {
            register.store_slice(row);
        }
        for (register, row) in square.iter_mut().zip(avx2::transpose(avx2, rows)) {
            *register = Register::<S>::from_slice(register.token(), &row);
        }
        return square;
    }
    square = shuffle::<S>(shuffle::<S>(square));
    if Register::<S>::LEN >= 8 {
        square = shuffle::<S>(square);
    }
    if Register::<S>::LEN >= 16 {
        square = shuffle::<S>(square);
    }
    square
}

/// A perfect shuffle. One for each bit of a lane's number makes a transposition.
#[inline(always)]
fn shuffle<S: Simd>(rows: Square<S>) -> Square<S> {
    let (mut shuffled, half) = (rows, Register::<S>::LEN / 2);
    for row in 0..half {
        (shuffled[2 * row], shuffled[2 * row + 1]) = rows[row].interleave(rows[row + half]);
    }
    shuffled
}

/// AVX2 is slow to cross the halves of a register, so this does it once and not in every shuffle.
#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::{
        __m256, _mm256_permute2f128_ps, _mm256_unpackhi_ps, _mm256_unpacklo_ps,
    };

    use fearless_simd::{f32x8, prelude::*};

    fearless_simd::kernel!(
        #[inline(always)]
        pub(super) fn transpose(simd: Avx2, square: [[f32; 8]; 8]) -> [[f32; 8]; 8] {
            let row = |index: usize| -> __m256 { f32x8::load_array(simd, square[index]).into() };
            let mut result = square;
            for half in 0..2 {
                let crossed = |index| match half {
                    0 => _mm256_permute2f128_ps::<0x20>(row(index), row(index + 4)),
                    _ => _mm256_permute2f128_ps::<0x31>(row(index), row(index + 4)),
                };
                let zip = |a, b| [_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b)];
                let (even, odd) = (zip(crossed(0), crossed(2)), zip(crossed(1), crossed(3)));
                let ([a, b], [c, d]) = (zip(even[0], odd[0]), zip(even[1], odd[1]));
                for (into, column) in result[4 * half..].iter_mut().zip([a, b, c, d]) {
                    *into = f32x8::simd_from(simd, column).to_array();
                }
            }
            result
        }
    );
}
