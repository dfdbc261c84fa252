use crate::product::Start;

/// The gradient of a matrix, which a backward pass adds to.
pub struct Gradient<'a> {
    pub(crate) values: &'a mut [f32],
    is_blank: bool,
}

impl<'a> Gradient<'a> {
    /// The sum of the contributions so far.
    pub fn so_far(values: &'a mut [f32]) -> Self {
        Self { values, is_blank: false }
    }

    /// Room for the first contribution. It counts as zeros, whatever it holds, which saves writing
    /// them and reading them back.
    pub fn blank(values: &'a mut [f32]) -> Self {
        Self { values, is_blank: true }
    }

    /// Its numbers, with the zeros written out if it was blank.
    pub fn filled(self) -> &'a mut [f32] {
        if self.is_blank {
            self.values.fill(0.0);
        }
        self.values
    }

    pub(crate) fn start(&self) -> Start<'static> {
        if self.is_blank { Start::ZERO } else { Start::Output }
    }

    pub(crate) fn chunks(self, len: usize) -> impl Iterator<Item = Self> {
        self.values.chunks_mut(len).map(move |values| Self { values, is_blank: self.is_blank })
    }

    /// Takes its first `len` numbers away, and returns them.
    pub(crate) fn split_off(&mut self, len: usize) -> Self {
        let values = self.values.split_off_mut(..len).expect("a part lies within the whole");
        Self { values, is_blank: self.is_blank }
    }
}
