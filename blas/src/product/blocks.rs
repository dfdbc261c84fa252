//! Walks a product in blocks that stay in the cache, and each block in tiles.

use std::{cell::RefCell, mem::MaybeUninit};

use super::{
    CHUNK, Matrix, Product, pack, portion,
    tile::{ROWS, Tile, vectors_of_a_tile},
};
use crate::lanes::{Lanes, Real};

/// The rows of the left operand that are packed together: whole tiles and whole cache lines.
const BAND: usize = 8 * ROWS;
const BAND_BYTES: usize = BAND * CHUNK * size_of::<f64>();
/// A packed block of the right operand takes half of the second-level cache that is usual on a
/// processor with AVX-512. With AVX2 it is half that size.
const BLOCK_BYTES: usize = 512 << 10;

#[repr(C, align(64))]
struct Room {
    block: [u8; BLOCK_BYTES],
    band: [u8; BAND_BYTES],
}

thread_local!(static ROOM: RefCell<Box<MaybeUninit<Room>>> = Box::new_uninit().into());

/// Computes a product that has outputs and terms, and whose rows of outputs are contiguous.
pub unsafe fn multiply<V: Lanes>(product: Product<V::Real>) {
    let panel = vectors_of_a_tile::<V>() * V::COUNT;
    let bytes = if size_of::<V>() == 64 { BLOCK_BYTES } else { BLOCK_BYTES / 2 };
    let widest = bytes / size_of::<V::Real>() / product.depth.min(CHUNK) / panel * panel;
    let blocks = product.columns.div_ceil(widest);
    ROOM.with_borrow_mut(|room| {
        for columns in (0..blocks).map(|block| portion(product.columns, panel, block, blocks)) {
            for first in (0..product.depth).step_by(CHUNK) {
                let block = Product {
                    columns: columns.len(),
                    depth: CHUNK.min(product.depth - first),
                    left: product.left.shifted(0, first),
                    right: product.right.shifted(first, columns.start),
                    beta: if first == 0 { product.beta } else { Real::ONE },
                    out: product.out.shifted(0, columns.start),
                    ..product
                };
                // SAFETY: the block lies within the product, and fits the room.
                unsafe { multiply_block::<V>(block, room.as_mut_ptr()) };
            }
        }
    });
}

unsafe fn multiply_block<V: Lanes>(block: Product<V::Real>, room: *mut Room) {
    let Product { rows, columns, depth, left, right, .. } = block;
    let panel = vectors_of_a_tile::<V>() * V::COUNT;
    // Packing pays when a copy is used several times, and the original is scattered.
    let is_compact = |step: isize| step.unsigned_abs() * depth * size_of::<V::Real>() <= 16 << 10;
    let is_in_vectors = right.column_step == 1 && columns.is_multiple_of(V::COUNT);
    let packs_right = !(is_in_vectors && (rows <= 2 * ROWS || is_compact(right.row_step)));
    let packs_left = left.row_step == 1 && rows >= ROWS && !is_compact(left.column_step);

    // SAFETY: each tile lies within the block, and reads only what was packed for it.
    unsafe {
        let packed_right = (&raw mut (*room).block).cast::<V::Real>();
        let packed_left = (&raw mut (*room).band).cast::<V::Real>();
        if packs_right {
            pack::right::<V>(right, depth, columns, packed_right);
        }
        for row in (0..rows).step_by(ROWS) {
            if packs_left && row.is_multiple_of(BAND) {
                pack::left(left.shifted(row, 0), BAND.min(rows - row), depth, packed_left);
            }
            let left = match packs_left {
                true => Matrix {
                    start: packed_left.add(row % BAND * depth),
                    row_step: 1,
                    column_step: ROWS as isize,
                },
                false => left.shifted(row, 0),
            };
            for column in (0..columns).step_by(panel) {
                let columns = panel.min(columns - column);
                let right = match packs_right {
                    true => Matrix {
                        start: packed_right.add(column * depth),
                        row_step: columns.next_multiple_of(V::COUNT) as isize,
                        column_step: 1,
                    },
                    false => right.shifted(0, column),
                };
                let (rows, out) = (ROWS.min(rows - row), block.out.shifted(row, column));
                Tile::<V>(Product { rows, columns, left, right, out, ..block }).compute();
            }
        }
    }
}
