//! GELU over a block of one strip of the middle.

use fearless_simd::prelude::*;

use crate::{
    gelu::{RUN, stage, value_and_slope},
    instructions::vectorised,
    lanes::{LANES, Lanes, Register, accumulate, splat},
    product::Out,
};

/// Evaluates `$body` for the current instruction set, with `$panels` as the block's width in panels.
macro_rules! by_width {
    ($out:expr, $simd:ident, $function:ident($($argument:expr),*)) => {
        vectorised!($simd => match is_wide($simd) && $out.columns() > LANES {
            true => $function::<_, 4>($simd, $($argument),*),
            false => $function::<_, 1>($simd, $($argument),*),
        })
    };
}

#[inline(always)]
fn is_wide<S: Simd>(_: S) -> bool {
    const { Register::<S>::LEN == LANES }
}

pub(super) fn forward(block: &[f32], activated: Out) {
    by_width!(activated, simd, forward_with(block, activated));
}

/// Activates the block again, multiplies its gradient by the slopes, and adds that up.
pub(super) fn backward(block: &[f32], activated: Out, d_middle: Out, d_bias: &mut [f32]) {
    by_width!(activated, simd, backward_with(block, activated, d_middle, d_bias));
}

#[inline(always)]
fn panels<'a, const PANELS: usize>(out: &'a mut Out, row: usize) -> &'a mut [[f32; LANES]] {
    &mut out.row(row).as_chunks_mut().0[..PANELS]
}

#[inline(always)]
fn forward_with<S: Simd, const PANELS: usize>(simd: S, block: &[f32], mut activated: Out) {
    let (mut run, mut row) = ([splat(simd, 0.0); RUN], 0);
    for x in block.as_chunks().0.chunks(RUN) {
        stage(simd, x, &mut run);
        for (x, staged) in x.as_chunks::<PANELS>().0.iter().zip(run.as_chunks::<PANELS>().0) {
            let activated = panels::<PANELS>(&mut activated, row);
            for panel in 0..PANELS {
                let x = Lanes::load_array_ref(simd, &x[panel]);
                value_and_slope(x, staged[panel]).0.store_array(&mut activated[panel]);
            }
            row += 1;
        }
    }
}

#[inline(always)]
fn backward_with<S: Simd, const PANELS: usize>(
    simd: S,
    block: &[f32],
    mut activated: Out,
    mut d_middle: Out,
    d_bias: &mut [f32],
) {
    let (mut run, mut row) = ([splat(simd, 0.0); RUN], 0);
    let mut sums = [splat(simd, 0.0); PANELS];
    for x in block.as_chunks().0.chunks(RUN) {
        stage(simd, x, &mut run);
        for (x, staged) in x.as_chunks::<PANELS>().0.iter().zip(run.as_chunks::<PANELS>().0) {
            let activated = panels::<PANELS>(&mut activated, row);
            let d_middle = panels::<PANELS>(&mut d_middle, row);
            for panel in 0..PANELS {
                let x = Lanes::load_array_ref(simd, &x[panel]);
                let (value, slope) = value_and_slope(x, staged[panel]);
                let gradient = Lanes::load_array_ref(simd, &d_middle[panel]) * slope;
                value.store_array(&mut activated[panel]);
                gradient.store_array(&mut d_middle[panel]);
                sums[panel] += gradient;
            }
            row += 1;
        }
    }
    for (sum, d_bias) in sums.into_iter().zip(d_bias.chunks_mut(LANES)) {
        accumulate(sum, d_bias);
    }
}
