//! Memory for tiles, which each thread keeps from one attention to the next.

use std::{
    cell::RefCell,
    mem::take,
    ops::{Deref, DerefMut},
    slice,
};

use fearless_simd::prelude::*;

use crate::{Buffer, lanes::Register};

thread_local!(static SPARE: RefCell<Vec<Buffer>> = RefCell::default());

/// Registers that hold whatever an earlier use left.
pub(super) struct Registers<S: Simd> {
    buffer: Buffer,
    first: *mut Register<S>,
    len: usize,
}

impl<S: Simd> Registers<S> {
    pub(super) fn new(_: S, len: usize) -> Self {
        const { assert!(size_of::<Register<S>>() == Register::<S>::LEN * size_of::<f32>()) };
        let spare = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
        let mut buffer = spare.resized(len * Register::<S>::LEN);
        let first = buffer.as_mut_ptr().cast::<Register<S>>();
        assert!(first.is_aligned());
        Self { buffer, first, len }
    }
}

impl<S: Simd> Drop for Registers<S> {
    fn drop(&mut self) {
        SPARE.with_borrow_mut(|spare| spare.push(take(&mut self.buffer)));
    }
}

impl<S: Simd> Deref for Registers<S> {
    type Target = [Register<S>];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        // SAFETY: `new` saw that the buffer is aligned and long enough, and any numbers make a
        // register. Its other field is a token of no size, and `new` was shown one.
        unsafe { slice::from_raw_parts(self.first, self.len) }
    }
}

impl<S: Simd> DerefMut for Registers<S> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        // SAFETY: as for `deref`, and nothing else reads the buffer.
        unsafe { slice::from_raw_parts_mut(self.first, self.len) }
    }
}
