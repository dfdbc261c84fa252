//! Sums down many rows, with whole chunks of the rows on different threads.
//!
//! This is the split that moves least between caches, since a thread keeps to its own rows. The
//! first thread adds its chunks to the totals. The others keep each chunk's sums apart, and those
//! are then added in order, just as one thread would have added them.

use std::cell::RefCell;

use super::{for_each, parts_for, share};
use crate::{Buffer, constants::CHUNK, lanes::LANES, rows};

/// Adding a number takes about as long as this many multiply-adds of a product.
const WORK: usize = 16;

thread_local!(static APART: RefCell<Buffer> = RefCell::default());

enum Target<'a, const N: usize> {
    Totals([&'a mut [f32]; N]),
    Apart(&'a mut [f32]),
}

/// Takes from the front of `chunks`, which cover `rows` rows, as many whole ones as can be dealt
/// evenly to the `rooms`, one of which is each thread's working memory. `add` adds a chunk's sums to
/// what it is given. The caller goes on with the chunks that are left.
pub(crate) fn add_by_chunks<const N: usize, Chunk: Send, Room: Send>(
    chunks: &mut impl Iterator<Item = Chunk>,
    rows: usize,
    rooms: &mut [Room],
    mut totals: [&mut [f32]; N],
    add: impl Fn(Chunk, &mut Room, [&mut [f32]; N]) + Sync,
) {
    let (count, each) = (rooms.len(), rows / CHUNK / rooms.len());
    if count == 1 || each == 0 {
        return;
    }
    let lens = totals.each_ref().map(|total| total.len());
    let len = lens.iter().sum::<usize>().next_multiple_of(LANES);
    let mut buffer = APART.take();
    let apart = buffer.sized((count - 1) * each * len);

    let direct = Target::Totals(totals.each_mut().map(|total| &mut **total));
    let targets = std::iter::once(direct).chain(apart.chunks_mut(each * len).map(Target::Apart));
    let parts = targets.zip(rooms).map(|part| (part, Vec::from_iter(chunks.by_ref().take(each))));
    for_each(parts, |((target, room), chunks)| match target {
        Target::Totals(mut totals) => {
            for chunk in chunks {
                add(chunk, room, totals.each_mut().map(|total| &mut **total));
            }
        }
        Target::Apart(apart) => {
            for (chunk, mut sums) in chunks.into_iter().zip(apart.chunks_mut(len)) {
                // Adding to -0 changes nothing, not even the sign of a zero.
                sums.fill(-0.0);
                add(chunk, room, lens.map(|len| sums.split_off_mut(..len).expect("they fit")));
            }
        }
    });

    let count = parts_for(WORK * apart.len()).min(count);
    let mut pieces = Vec::from_iter((0..count).map(|_| Vec::new()));
    let mut start = 0;
    for total in totals {
        let (piece, end) = (share(total.len(), count, LANES), start + total.len());
        let own = (start..end).step_by(piece).zip(total.chunks_mut(piece));
        pieces.iter_mut().zip(own).for_each(|(pieces, own)| pieces.push(own));
        start = end;
    }
    for_each(pieces, |pieces| {
        for (start, total) in pieces {
            for sums in apart.chunks(len) {
                rows::add(total, &sums[start..][..total.len()]);
            }
        }
    });
    APART.set(buffer);
}
