//! `residual + down(gelu(up(x)))`, a block at a time so that the wide middle stays in cache.
//!
//! Only the middle before its activation is kept for the backward pass: computing GELU again is
//! cheaper than fetching it from memory.

mod activation;
mod backward;
mod middle;

use std::ops::Range;

use self::middle::{Layout, padded};
use crate::{
    Buffer,
    lanes::LANES,
    product::{Left, Out, Right, SPLIT_ROWS, Start, multiply, spans},
    threads::{self, parts_for, share},
};

/// How many rows the forward pass takes at a time.
const BLOCK_ROWS: usize = 96;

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
    rooms: Vec<Room>,
}

/// The working memory of one part. Each packs the weights for itself, which costs less than waiting
/// for another to, and then reading them from its cache.
#[derive(Default)]
struct Room {
    activated: Buffer,
    up: Buffer,
    down: Buffer,
    /// Whether `up` and `down` hold the transposes for this backward pass.
    has_transposes: bool,
    d_out: Buffer,
    d_middle: Buffer,
    /// A block of the middle that no backward pass will want.
    unkept: Buffer,
}

fn rooms_for(parts: usize, rooms: &mut Vec<Room>) -> &mut [Room] {
    rooms.resize_with(parts.max(rooms.len()), Room::default);
    &mut rooms[..parts]
}

/// An odd number of cache lines, so that the rows of a block fall on all of a cache's sets.
const fn stride_for(columns: usize) -> usize {
    (columns.div_ceil(LANES) | 1) * LANES
}

impl FeedForward<&[f32]> {
    /// Fills `out`, and `middle` if there is to be a backward pass.
    pub fn forward(
        self,
        x: &[f32],
        residual: &[f32],
        middle: Option<&mut Buffer>,
        out: &mut [f32],
        scratch: &mut Scratch,
    ) {
        let (width, hidden) = (self.down_bias.len(), self.up_bias.len());
        let height = x.len() / width;
        let parts = parts_for(2 * height * self.up.len());
        let (layout, taken) = (Layout::new(height, hidden), share(height, parts, SPLIT_ROWS));
        let mut middles = middle.map(|middle| layout.split_rows(middle.sized(layout.len()), taken));
        let parts = spans(0..height, taken).zip(out.chunks_mut(taken * width)).zip(
            rooms_for(parts, &mut scratch.rooms)
                .iter_mut()
                .map(|room| (room, middles.as_mut().and_then(Iterator::next))),
        );
        threads::for_each(parts, |((rows, out), (room, middle))| {
            let narrow = rows.start * width..rows.end * width;
            self.forward_part(&x[narrow.clone()], &residual[narrow], middle, out, room);
        });
    }

    /// `middle` has these rows of each strip.
    fn forward_part(
        self,
        x: &[f32],
        residual: &[f32],
        mut middle: Option<Vec<&mut [f32]>>,
        out: &mut [f32],
        room: &mut Room,
    ) {
        let (width, hidden) = (self.down_bias.len(), self.up_bias.len());
        let (height, stride) = (x.len() / width, stride_for(hidden));
        let up = Right::matrix(self.up, hidden, &mut room.up);
        let down = Right::matrix(self.down, width, &mut room.down);
        let activated = room.activated.sized(BLOCK_ROWS * stride);
        let unkept = room.unkept.sized(BLOCK_ROWS * middle::strip_width());
        let strips = Vec::from_iter(middle::strips(0..hidden));
        for rows in spans(0..height, BLOCK_ROWS) {
            let narrow = rows.start * width..rows.end * width;
            let x = Left::matrix(&x[narrow.clone()], width);
            let mut activated = Out::block(activated, stride, rows.len(), padded(0..hidden).end);
            for (index, strip) in strips.iter().cloned().enumerate() {
                let columns = padded(strip.clone());
                let block = match &mut middle {
                    Some(middle) => &mut middle[index][rows.start * columns.len()..],
                    None => &mut *unkept,
                };
                let block = &mut block[..rows.len() * columns.len()];
                let start = with_bias(self.up_bias, strip.clone(), None);
                multiply(x, up.only_columns(strip), start, Out::matrix(block, columns.len()));
                activation::forward(block, activated.only_columns(columns));
            }
            let start = with_bias(self.down_bias, 0..width, Some(&residual[narrow.clone()]));
            let activated = activated.only_columns(0..hidden);
            multiply(activated.as_left(), down, start, Out::matrix(&mut out[narrow], width));
        }
    }
}

fn with_bias<'a>(bias: &'a [f32], columns: Range<usize>, residual: Option<&'a [f32]>) -> Start<'a> {
    Start::Fresh { bias: Some(&bias[columns]), residual }
}
