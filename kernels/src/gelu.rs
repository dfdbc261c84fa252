//! GELU in its tanh approximation, written as `x × sigmoid(2u)` with `u = √(2/π) (x + 0.044715 x³)`.
//!
//! It is one long chain of operations, and a processor looks too few instructions ahead to overlap
//! many of those. So a run of numbers goes through it in short stages, with a loop for each.

use fearless_simd::prelude::*;

use crate::{
    Gradient,
    constants::{EXP2_LIMIT, GELU_EXPONENT, GELU_SLOPE},
    instructions::vectorised,
    lanes::{LANES, Lanes, Vector, load, splat, store},
    threads::{self, parts_for, share},
};

/// A number takes about as long as this many multiply-adds of a product.
const WORK: usize = 24;

/// How many vectors make a run.
pub(crate) const RUN: usize = 32;

type Run<S> = [Lanes<S>; RUN];

/// Sets the start of `run` to the reciprocals of the gates of `x`.
#[inline(always)]
#[expect(
    clippy::disallowed_methods,
    reason = "only NaN differs, and `x` carries that into every result"
)]
pub(crate) fn stage<S: Simd>(simd: S, x: &[[f32; LANES]], run: &mut Run<S>) {
    let run = &mut run[..x.len()];
    for (exponent, x) in run.iter_mut().zip(x) {
        let x = Lanes::load_array_ref(simd, x);
        *exponent =
            (x * (x * x).fma(GELU_EXPONENT[0], GELU_EXPONENT[1])).max(-EXP2_LIMIT).min(EXP2_LIMIT);
    }
    for exponent in run {
        *exponent = exponent.exp2_plus(1.0);
    }
}

#[inline(always)]
pub(crate) fn value_and_slope<S: Simd>(x: Lanes<S>, staged: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
    let gate = staged.recip();
    let value = x * gate;
    let logit_slope = (x * x).fma(GELU_SLOPE[0], GELU_SLOPE[1]);
    (value, (-value).fma(gate, value).fma(logit_slope, gate))
}

/// Calls `$each` with the place, the value and the slope of each vector of `$x` in turn.
macro_rules! for_each_vector {
    ($simd:ident, $x:expr, |$index:ident, $value:pat_param, $slope:pat_param| $each:expr) => {{
        let mut run = [splat($simd, 0.0); RUN];
        let mut $index = 0;
        for x in $x.chunks(RUN) {
            stage($simd, x, &mut run);
            for (x, &staged) in x.iter().zip(&run) {
                let ($value, $slope) = value_and_slope(Lanes::load_array_ref($simd, x), staged);
                $each;
                $index += 1;
            }
        }
    }};
}

/// `out = gelu(x)`
pub fn forward(x: &[f32], out: &mut [f32]) {
    let part = share(x.len(), parts_for(WORK * x.len()), LANES);
    threads::for_each(x.chunks(part).zip(out[..x.len()].chunks_mut(part)), |(x, out)| {
        let (whole, rest) = x.as_chunks();
        vectorised!(simd => {
            for (x, first) in [(whole, 0), (&[load(simd, rest).to_array()], whole.len())] {
                for_each_vector!(simd, x, |index, value, _| store(value, &mut out[(first + index) * LANES..]));
            }
        });
    });
}

/// Adds the gradient of the input.
pub fn backward(x: &[f32], d_out: &[f32], mut d_x: Gradient) {
    let part = share(x.len(), parts_for(WORK * x.len()), LANES);
    let parts = x.chunks(part).zip(d_out.chunks(part)).zip(d_x.split_off(x.len()).chunks(part));
    threads::for_each(parts, |((x, d_out), d_x)| {
        let ((whole, rest), d_x) = (x.as_chunks(), d_x.filled());
        vectorised!(simd => {
            for (x, first) in [(whole, 0), (&[load(simd, rest).to_array()], whole.len())] {
                for_each_vector!(simd, x, |index, _, slope| {
                    let at = (first + index) * LANES;
                    store(slope.fma(load(simd, &d_out[at..]), load(simd, &d_x[at..])), &mut d_x[at..]);
                });
            }
        });
    });
}
