//! `residual + down(gelu(up(x)))`, a tile of rows at a time so that the wide middle stays in cache.
//!
//! Only the middle before its activation is kept for the backward pass: computing GELU again is
//! cheaper than fetching it from memory.

use crate::{
    Buffer, gelu,
    lanes::{LANES, accumulate, load, store, vectorised},
    linear::{Linear, backward_bias},
    product::{View, add_product, set_product, transpose_into},
};

/// How many numbers of the middle make a tile.
const TILE: usize = 32 * 1024;

/// The weights of a feed-forward layer, each matrix with a row per input.
#[derive(Clone, Copy)]
pub struct FeedForward<T> {
    /// The widening matrix.
    pub up: T,
    /// Its bias.
    pub up_bias: T,
    /// The narrowing matrix.
    pub down: T,
    /// Its bias.
    pub down_bias: T,
}

/// Working memory, to be kept between calls.
#[derive(Default)]
pub struct Scratch {
    tiles: Tiles,
    up_transposed: Buffer,
    down_transposed: Buffer,
}

#[derive(Default)]
struct Tiles {
    activated: Buffer,
    d_middle: Buffer,
}

impl Tiles {
    fn sized(&mut self, len: usize) -> (&mut [f32], &mut [f32]) {
        self.activated = std::mem::take(&mut self.activated).resized(len);
        self.d_middle = std::mem::take(&mut self.d_middle).resized(len);
        (&mut self.activated, &mut self.d_middle)
    }
}

impl<'a> FeedForward<&'a [f32]> {
    fn maps(self) -> (Linear<'a>, Linear<'a>) {
        (
            Linear { weight: self.up, bias: None, outputs: self.up_bias.len() },
            Linear { weight: self.down, bias: Some(self.down_bias), outputs: self.down_bias.len() },
        )
    }

    /// The span of each tile in a narrow matrix of `len` numbers, and in the middle.
    fn tiles(self, len: usize) -> impl Iterator<Item = [std::ops::Range<usize>; 2]> {
        let widths = [self.down_bias.len(), self.up_bias.len()];
        let (rows, step) = (len / widths[0], TILE.div_ceil(widths[1]));
        (0..rows)
            .step_by(step)
            .map(move |first| widths.map(|width| first * width..rows.min(first + step) * width))
    }

    /// Fills `out`, and `middle` for the backward pass.
    pub fn forward(
        self,
        x: &[f32],
        residual: &[f32],
        middle: &mut [f32],
        out: &mut [f32],
        scratch: &mut Scratch,
    ) {
        let (up, down) = self.maps();
        for [narrow, wide] in self.tiles(x.len()) {
            let middle = &mut middle[wide];
            let (activated, _) = scratch.tiles.sized(middle.len());
            up.forward(&x[narrow.clone()], None, middle);
            vectorised!(simd => {
                let rows = middle.chunks_exact(up.outputs).zip(activated.chunks_exact_mut(up.outputs));
                for (middle, activated) in rows {
                    for at in (0..up.outputs).step_by(LANES) {
                        let sum = load(simd, &middle[at..]) + load(simd, &self.up_bias[at..]);
                        store(gelu::value(sum), &mut activated[at..]);
                    }
                }
            });
            down.forward(activated, Some(&residual[narrow.clone()]), &mut out[narrow]);
        }
    }

    /// Adds the gradients of `x` and of the weights. That of the residual is `d_out` itself.
    pub fn backward(
        self,
        x: &[f32],
        middle: &[f32],
        d_out: &[f32],
        d_x: &mut [f32],
        d_weights: FeedForward<&mut [f32]>,
        scratch: &mut Scratch,
    ) {
        let (up, down) = self.maps();
        let up_transposed = transpose_into(&mut scratch.up_transposed, self.up, up.outputs);
        let down_transposed = transpose_into(&mut scratch.down_transposed, self.down, down.outputs);
        backward_bias(d_out, d_weights.down_bias);
        for [narrow, wide] in self.tiles(x.len()) {
            let (middle, d_out) = (&middle[wide], &d_out[narrow.clone()]);
            let (activated, d_middle) = scratch.tiles.sized(middle.len());
            set_product(d_middle, View::new(d_out, down.outputs), down_transposed);
            vectorised!(simd => {
                for row in (0..middle.len()).step_by(up.outputs) {
                    let row = row..row + up.outputs;
                    let middle = &middle[row.clone()];
                    let (activated, d_middle) = (&mut activated[row.clone()], &mut d_middle[row]);
                    for at in (0..up.outputs).step_by(LANES) {
                        let sum = load(simd, &middle[at..]) + load(simd, &self.up_bias[at..]);
                        let (value, slope) = gelu::value_and_slope(sum);
                        let gradient = slope * load(simd, &d_middle[at..]);
                        store(value, &mut activated[at..]);
                        store(gradient, &mut d_middle[at..]);
                        accumulate(gradient, &mut d_weights.up_bias[at..]);
                    }
                }
            });
            down.backward_weight(activated, d_out, d_weights.down);
            up.backward_weight(&x[narrow.clone()], d_middle, d_weights.up);
            add_product(&mut d_x[narrow], View::new(d_middle, up.outputs), up_transposed);
        }
    }
}
