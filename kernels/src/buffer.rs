use std::ops::{Deref, DerefMut};

const CACHE_LINE: usize = 64;
const SLACK: usize = CACHE_LINE / size_of::<f32>();

/// Reusable storage that starts on a cache line, so that no vector load straddles two.
#[derive(Default)]
pub struct Buffer {
    storage: Vec<f32>,
    start: usize,
    len: usize,
}

impl Buffer {
    /// Makes it `len` long. The contents are whatever an earlier use left.
    #[must_use]
    pub fn resized(mut self, len: usize) -> Self {
        if self.start + len > self.storage.len() {
            // Batches are ragged, so the next may be a little longer again.
            let headroom = if self.storage.is_empty() { 0 } else { len / 8 };
            self.storage = vec![0.0; len + headroom + SLACK];
            self.start = self.storage.as_ptr().align_offset(CACHE_LINE).min(SLACK);
        }
        self.len = len;
        self
    }

    /// [`Self::resized`], in place.
    pub(crate) fn sized(&mut self, len: usize) -> &mut [f32] {
        *self = std::mem::take(self).resized(len);
        self
    }

    /// Makes it `len` zeros.
    #[must_use]
    pub fn zeroed(self, len: usize) -> Self {
        let mut buffer = self.resized(len);
        buffer.fill(0.0);
        buffer
    }

    /// Makes it a copy of `values`.
    #[must_use]
    pub fn holding(self, values: &[f32]) -> Self {
        let mut buffer = self.resized(values.len());
        buffer.copy_from_slice(values);
        buffer
    }
}

impl Deref for Buffer {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        &self.storage[self.start..self.start + self.len]
    }
}

impl DerefMut for Buffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.storage[self.start..self.start + self.len]
    }
}
