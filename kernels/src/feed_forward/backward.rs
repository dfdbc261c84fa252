//! The backward pass, a chunk of rows at a time.
//!
//! A weight's gradient is a sum down the rows and the input's is a sum across the middle, and no sum
//! may be split. So where there are too few chunks to go round, threads work on one together: they
//! share out first the middle's columns, and then the rows.

use std::{mem::take, ops::Range, slice};

use super::{
    FeedForward, Room, Scratch, activation,
    middle::{Layout, padded, strip_width, strips},
    rooms_for, stride_for,
};
use crate::{
    Gradient,
    constants::CHUNK,
    linear::add_bias_gradient,
    product::{Left, Out, Right, SPLIT_ROWS, Start, multiply, spans},
    threads::{self, add_by_chunks, parts_for, share},
};

/// A chunk of the rows.
struct Rows<'a> {
    place: Range<usize>,
    x: &'a [f32],
    d_out: &'a [f32],
    middle: &'a [f32],
    layout: Layout,
}

/// The gradients that belong to some columns of the middle.
struct Columns<'a> {
    place: Range<usize>,
    d_middle: Out<'a>,
    d_up: Out<'a>,
    d_up_bias: &'a mut [f32],
    d_down: &'a mut [f32],
}

impl FeedForward<&[f32]> {
    /// Adds the gradients of `x` and of the weights. That of the residual is `d_out` itself.
    pub fn backward(
        self,
        x: &[f32],
        middle: &[f32],
        d_out: &[f32],
        d_x: Gradient,
        d_weights: FeedForward<&mut [f32]>,
        scratch: &mut Scratch,
    ) {
        let (width, hidden) = (self.down_bias.len(), self.up_bias.len());
        let height = x.len() / width;
        let rooms = rooms_for(parts_for(x.len() * hidden), &mut scratch.rooms);
        rooms.iter_mut().for_each(|room| room.has_transposes = false);
        let layout = Layout::new(height, hidden);
        let mut chunks =
            spans(0..height, CHUNK).zip(d_x.chunks(CHUNK * width)).map(|(place, d_x)| {
                let narrow = place.start * width..place.end * width;
                (Rows { place, x: &x[narrow.clone()], d_out: &d_out[narrow], middle, layout }, d_x)
            });
        let FeedForward { up, up_bias, down, down_bias } = d_weights;
        let totals = [&mut *up, up_bias, down, down_bias];
        add_by_chunks(&mut chunks, height, rooms, totals, |(rows, d_x), room, d_weights| {
            self.through_chunk(&rows, d_x, d_weights, slice::from_mut(room));
        });
        for (rows, d_x) in chunks {
            let parts = parts_for(rows.x.len() * hidden);
            self.through_chunk(&rows, d_x, [up, up_bias, down, down_bias], &mut rooms[..parts]);
        }
    }

    fn through_chunk(
        self,
        rows: &Rows,
        d_x: Gradient,
        [d_up, d_up_bias, d_down, d_down_bias]: [&mut [f32]; 4],
        rooms: &mut [Room],
    ) {
        let (width, hidden) = (self.down_bias.len(), self.up_bias.len());
        let (height, parts) = (rows.place.len(), rooms.len());
        let (mut shared, mut start) = (take(&mut rooms[0].d_middle), d_x.start());
        let (mut d_up, mut d_down_bias) = (Out::matrix(d_up, hidden), Some(d_down_bias));
        // A chunk of columns for each part, which is as much as its cache holds.
        for span in spans(0..hidden, parts * CHUNK) {
            let (stride, columns) = (stride_for(span.len()), padded(span.clone()).len());
            let mut d_middle = Out::block(shared.sized(CHUNK * stride), stride, height, columns);

            let taken = share(span.len(), parts, strip_width());
            let by_columns = spans(span.clone(), taken)
                .zip(d_middle.only_columns(0..columns).split_columns(taken))
                .zip(d_up.only_columns(span.clone()).split_columns(taken))
                .zip(d_up_bias[span.clone()].chunks_mut(taken))
                .zip(d_down[span.start * width..].chunks_mut(taken * width))
                .map(|((((place, d_middle), d_up), d_up_bias), d_down)| Columns {
                    place,
                    d_middle,
                    d_up,
                    d_up_bias,
                    d_down,
                });
            threads::for_each(by_columns.zip(&mut *rooms), |(columns, room)| {
                self.through_columns(rows, columns, room);
            });

            let (d_middle, taken) =
                (d_middle.only_columns(0..span.len()), share(height, parts, SPLIT_ROWS));
            let d_middle = d_middle.as_left();
            let by_rows = spans(0..height, taken)
                .zip(d_x.values.chunks_mut(taken * width))
                .zip(rooms.iter_mut().map(|room| (room, d_down_bias.take())));
            threads::for_each(by_rows, |((own, d_x), (room, d_down_bias))| {
                self.transpose_into(room);
                let up = Right::panels(&room.up, hidden, width).only_rows(span.clone());
                multiply(d_middle.only_rows(own), up, start, Out::matrix(d_x, width));
                if let Some(d_down_bias) = d_down_bias {
                    add_bias_gradient(rows.d_out, d_down_bias);
                }
            });
            start = Start::Output;
        }
        rooms[0].d_middle = shared;
    }

    fn transpose_into(self, room: &mut Room) {
        if !std::mem::replace(&mut room.has_transposes, true) {
            Right::transposed(self.up, self.up_bias.len(), &mut room.up);
            Right::transposed(self.down, self.down_bias.len(), &mut room.down);
        }
    }

    fn through_columns(self, rows: &Rows, mut columns: Columns, room: &mut Room) {
        let (width, height) = (self.down_bias.len(), rows.place.len());
        let Range { start: first, end } = columns.place;
        self.transpose_into(room);
        let down = Right::panels(&room.down, width, self.up_bias.len()).only_columns(first..end);
        let (x, d_out) = (Left::matrix(rows.x, width), Left::matrix(rows.d_out, width));
        let d_out_panels = Right::matrix(rows.d_out, width, &mut room.d_out);
        let stride = stride_for(strip_width());
        let room_for_activated = room.activated.sized(CHUNK * stride);
        for strip in strips(first..end) {
            let own = strip.start - first..strip.end - first;
            let whole = 0..padded(own.clone()).len();
            let mut d_middle = columns.d_middle.only_columns(padded(own.clone()));
            let mut activated = Out::block(room_for_activated, stride, height, whole.len());

            let d_activated = d_middle.only_columns(whole.clone());
            multiply(d_out, down.only_columns(own.clone()), Start::ZERO, d_activated);
            activation::backward(
                &rows.middle[rows.layout.block(&rows.place, strip)],
                activated.only_columns(whole.clone()),
                d_middle.only_columns(whole),
                &mut columns.d_up_bias[own.clone()],
            );
            let d_middle = d_middle.as_right().only_columns(0..own.len());
            multiply(
                x.transposed(),
                d_middle,
                Start::Output,
                columns.d_up.only_columns(own.clone()),
            );
            let d_down = &mut columns.d_down[own.start * width..own.end * width];
            let activated = activated.as_left().transposed().only_rows(0..own.len());
            multiply(activated, d_out_panels, Start::Output, Out::matrix(d_down, width));
        }
    }
}
