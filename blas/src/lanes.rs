//! The two types of number, and a vector of each for each instruction set.

use std::{
    arch::x86_64::*,
    ops::{Add, Mul},
};

use crate::instructions::{with_avx2, with_avx512};

/// `f32` or `f64`.
pub trait Real: Copy + PartialEq + Add<Output = Self> + Mul<Output = Self> {
    type Avx2: Lanes<Real = Self>;
    type Avx512: Lanes<Real = Self>;
    const ZERO: Self;
    const ONE: Self;
    /// `self × factor + term`, rounded once.
    fn fma(self, factor: Self, term: Self) -> Self;
}

macro_rules! real {
    ($real:ty, $avx2:ty, $avx512:ty) => {
        impl Real for $real {
            type Avx2 = $avx2;
            type Avx512 = $avx512;
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            #[inline(always)]
            fn fma(self, factor: Self, term: Self) -> Self {
                self.mul_add(factor, term)
            }
        }
    };
}
real!(f32, __m256, __m512);
real!(f64, __m256d, __m512d);

/// The most lanes that any vector has.
pub const MOST_LANES: usize = 16;

/// A vector. Every method is unsafe because the processor must have the vector's instruction set,
/// and because pointers must be good for the lanes that are read or written.
pub trait Lanes: Copy {
    type Real: Real;
    const COUNT: usize = size_of::<Self>() / size_of::<Self::Real>();

    /// Does `work`, which must be marked `#[inline(always)]`, in a function of its own that is
    /// compiled for this vector.
    #[inline(always)]
    unsafe fn enabled(work: impl FnOnce()) {
        // SAFETY: the caller vouches for the instruction set.
        unsafe {
            if const { size_of::<Self>() == 64 } { with_avx512(work) } else { with_avx2(work) }
        }
    }

    unsafe fn splat(value: Self::Real) -> Self;
    unsafe fn load(from: *const Self::Real) -> Self;
    unsafe fn store(self, to: *mut Self::Real);
    /// Reads only the first `count` lanes, and fills the rest with zeros.
    unsafe fn load_first(from: *const Self::Real, count: usize) -> Self;
    unsafe fn store_first(self, to: *mut Self::Real, count: usize);
    unsafe fn mul(self, factor: Self) -> Self;
    unsafe fn fma(self, factor: Self, term: Self) -> Self;
    /// Transposes the square that the first `COUNT` vectors make.
    unsafe fn transpose(square: &mut [Self; MOST_LANES]);
}

macro_rules! lanes {
    (
        $vector:ty, $real:ty, [$splat:ident, $load:ident, $store:ident, $mul:ident, $fma:ident],
        load_first: |$from:ident, $loaded:ident| $load_first:expr,
        store_first: |$value:ident, $to:ident, $stored:ident| $store_first:expr,
        transpose: |$square:ident| $transpose:expr $(,)?
    ) => {
        impl Lanes for $vector {
            type Real = $real;
            lanes!(@fn splat(value: $real) -> Self = $splat(value));
            lanes!(@fn load(from: *const $real) -> Self = $load(from));
            lanes!(@fn load_first($from: *const $real, $loaded: usize) -> Self = $load_first);
            lanes!(@fn transpose($square: &mut [Self; MOST_LANES]) -> () = $transpose);
            lanes!(@fn store(self; to: *mut $real) -> () = $store(to, self));
            lanes!(@fn mul(self; factor: Self) -> Self = $mul(self, factor));
            lanes!(@fn fma(self; factor: Self, term: Self) -> Self = $fma(self, factor, term));
            lanes!(@fn store_first(self; $to: *mut $real, $stored: usize) -> () = {
                let $value = self;
                $store_first
            });
        }
    };
    (@fn $name:ident($this:ident; $($input:ident: $type:ty),*) -> $output:ty = $body:expr) => {
        #[inline(always)]
        unsafe fn $name($this, $($input: $type),*) -> $output {
            // SAFETY: the trait's conditions are the intrinsics' own.
            unsafe { $body }
        }
    };
    (@fn $name:ident($($input:ident: $type:ty),*) -> $output:ty = $body:expr) => {
        #[inline(always)]
        unsafe fn $name($($input: $type),*) -> $output {
            // SAFETY: the trait's conditions are the intrinsics' own.
            unsafe { $body }
        }
    };
}

/// Interleaves the first half of `$count` vectors, from `$first` on, with the second half. Doing
/// so log2(n) times transposes an n by n square.
macro_rules! riffle {
    ($square:ident[$first:expr; $count:expr], |$a:ident, $b:ident| $low:expr, $high:expr) => {{
        let before = *$square;
        for at in 0..$count / 2 {
            let ($a, $b) = (before[$first + at], before[$first + at + $count / 2]);
            ($square[$first + 2 * at], $square[$first + 2 * at + 1]) = ($low, $high);
        }
    }};
}

/// An AVX2 mask whose first `bytes` bytes are set.
#[inline(always)]
unsafe fn first_bytes(bytes: usize) -> __m256i {
    static SET_THEN_CLEAR: [[u8; 32]; 2] = [[u8::MAX; 32], [0; 32]];
    // SAFETY: a vector has at most 32 bytes, so the window lies inside the table.
    unsafe { _mm256_loadu_si256(SET_THEN_CLEAR.as_ptr().byte_add(32 - bytes).cast()) }
}

lanes!(
    __m256, f32,
    [_mm256_set1_ps, _mm256_loadu_ps, _mm256_storeu_ps, _mm256_mul_ps, _mm256_fmadd_ps],
    load_first: |from, count| match count {
        8 => _mm256_loadu_ps(from),
        _ => _mm256_maskload_ps(from, first_bytes(4 * count)),
    },
    store_first: |value, to, count| match count {
        8 => _mm256_storeu_ps(to, value),
        _ => _mm256_maskstore_ps(to, first_bytes(4 * count), value),
    },
    transpose: |square| {
        for at in 0..4 {
            let (a, b) = (square[at], square[at + 4]);
            square[at] = _mm256_permute2f128_ps::<0x20>(a, b);
            square[at + 4] = _mm256_permute2f128_ps::<0x31>(a, b);
        }
        for first in [0, 0, 4, 4] {
            riffle!(square[first; 4], |a, b| _mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
        }
    },
);

lanes!(
    __m256d, f64,
    [_mm256_set1_pd, _mm256_loadu_pd, _mm256_storeu_pd, _mm256_mul_pd, _mm256_fmadd_pd],
    load_first: |from, count| match count {
        4 => _mm256_loadu_pd(from),
        _ => _mm256_maskload_pd(from, first_bytes(8 * count)),
    },
    store_first: |value, to, count| match count {
        4 => _mm256_storeu_pd(to, value),
        _ => _mm256_maskstore_pd(to, first_bytes(8 * count), value),
    },
    transpose: |square| {
        for at in 0..2 {
            let (a, b) = (square[at], square[at + 2]);
            square[at] = _mm256_permute2f128_pd::<0x20>(a, b);
            square[at + 2] = _mm256_permute2f128_pd::<0x31>(a, b);
        }
        for first in [0, 2] {
            riffle!(square[first; 2], |a, b| _mm256_unpacklo_pd(a, b), _mm256_unpackhi_pd(a, b));
        }
    },
);

lanes!(
    __m512, f32,
    [_mm512_set1_ps, _mm512_loadu_ps, _mm512_storeu_ps, _mm512_mul_ps, _mm512_fmadd_ps],
    load_first: |from, count| _mm512_maskz_loadu_ps(((1u32 << count) - 1) as u16, from),
    store_first: |value, to, count| _mm512_mask_storeu_ps(to, ((1u32 << count) - 1) as u16, value),
    transpose: |square| {
        let low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
        let high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
        for _ in 0..4 {
            riffle!(
                square[0; 16],
                |a, b| _mm512_permutex2var_ps(a, low, b),
                _mm512_permutex2var_ps(a, high, b)
            );
        }
    },
);

lanes!(
    __m512d, f64,
    [_mm512_set1_pd, _mm512_loadu_pd, _mm512_storeu_pd, _mm512_mul_pd, _mm512_fmadd_pd],
    load_first: |from, count| _mm512_maskz_loadu_pd(((1u32 << count) - 1) as u8, from),
    store_first: |value, to, count| _mm512_mask_storeu_pd(to, ((1u32 << count) - 1) as u8, value),
    transpose: |square| {
        let low = _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11);
        let high = _mm512_add_epi64(low, _mm512_set1_epi64(4));
        for _ in 0..3 {
            riffle!(
                square[0; 8],
                |a, b| _mm512_permutex2var_pd(a, low, b),
                _mm512_permutex2var_pd(a, high, b)
            );
        }
    },
);
