//! What a program knows of the kernels.

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kernel {
    Elementwise,
    RowSums,
    Gather,
    Product,
    Norm,
    Attend,
    AttendBackward,
    Gains,
    Loss,
    Collect,
}

impl Kernel {
    #[cfg(feature = "cuda")]
    pub(super) const ALL: [Self; 10] = [
        Self::Elementwise,
        Self::RowSums,
        Self::Gather,
        Self::Product,
        Self::Norm,
        Self::Attend,
        Self::AttendBackward,
        Self::Gains,
        Self::Loss,
        Self::Collect,
    ];
}

/// What one run of blocks of a kernel is to do.
pub(super) trait Task {
    const KERNEL: Kernel;

    fn words(self) -> impl IntoIterator<Item = u32>;
}
