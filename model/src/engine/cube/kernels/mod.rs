//! The kernels, each beside the planning of its tasks.
//!
//! Every kernel takes the device's one buffer, the program's words and a table of tasks. Sizes and
//! addresses are in the tasks, so each kernel is compiled once.
//!
//! NVIDIA's compiler fuses any product that reaches a sum, which would change bits. So no plain
//! product here feeds a plain sum: it is an `fma`, or it goes through memory or a `select` first.

/// Declares the words of a task, for the host to write and a kernel to read.
macro_rules! task {
    ($(#[$doc:meta])* $name:ident for $kernel:ident { $($(#[$field_doc:meta])* $field:ident),* $(,)? }) => {
        $(#[$doc])*
        #[derive(CubeType, Clone, Copy, Default)]
        #[repr(C)]
        pub(crate) struct $name {
            $($(#[$field_doc])* pub $field: usize),*
        }

        impl super::Task for $name {
            const KERNEL: super::Kernel = super::Kernel::$kernel;

            fn words(self) -> impl IntoIterator<Item = u32> {
                [$(self.$field as u32),*]
            }
        }

        #[cube]
        impl $name {
            pub(super) fn read(words: &Array<u32>, at: usize) -> Self {
                $name {
                    $($field: words[at + comptime!(std::mem::offset_of!($name, $field) / size_of::<usize>())] as usize),*
                }
            }
        }
    };
}

pub(super) mod attention;
mod attention_backward;
mod elementwise;
mod lookup;
mod loss;
mod math;
mod norm;
pub(super) mod product;
pub(super) mod update;

use cubecl::{prelude::*, server::Handle};

use super::{
    program::Launch,
    task::{Kernel, Task},
};

/// The threads in a block of every kernel but those of attention.
const THREADS: usize = 128;
/// The most blocks that wgpu allows along one side of a grid.
const GRID_SIDE: usize = 65_535;

/// What a lookup's rows are summed in.
#[derive(Clone, Copy)]
pub(crate) enum Sums {
    /// 64 bits, as on the CPU.
    #[cfg(feature = "cuda")]
    Wide,
    /// 32 bits, which is all that WGSL has everywhere.
    #[cfg(feature = "wgpu")]
    Narrow,
}

/// A launch's tasks: for each, its first block and where its words lie.
#[derive(CubeLaunch, CubeType)]
struct Table {
    at: u32,
    tasks: u32,
    blocks: u32,
}

#[cube]
impl Table {
    /// Where this block's task lies, and which of the task's blocks it is. A spare block ends here.
    fn find(&self, words: &Array<u32>) -> (usize, usize) {
        if CUBE_POS >= self.blocks as usize {
            terminate!();
        }
        let at = self.at as usize;
        let mut low = 0usize;
        let mut high = self.tasks as usize;
        while high - low > 1 {
            let middle = (low + high) / 2;
            if words[at + 2 * middle] as usize <= CUBE_POS {
                low = middle;
            } else {
                high = middle;
            }
        }
        (words[at + 2 * low + 1] as usize, CUBE_POS - words[at + 2 * low] as usize)
    }
}

/// A handle, and how many numbers or words it holds.
type Buffer<'a> = (&'a Handle, usize);

fn argument<R: Runtime>((handle, len): Buffer) -> ArrayArg<R> {
    // SAFETY: the length is the one that the handle was made with.
    unsafe { ArrayArg::from_raw_parts(handle.clone(), len) }
}

fn grid(blocks: usize) -> CubeCount {
    let rows = blocks.div_ceil(GRID_SIDE).max(1);
    CubeCount::Static(blocks.div_ceil(rows).max(1) as u32, rows as u32, 1)
}

pub(super) fn launch<R: Runtime>(
    client: &ComputeClient<R>,
    launch: &Launch,
    sums: Sums,
    memory: Buffer,
    words: Buffer,
) {
    let (kernel, threads): (unsafe fn(_, _, _, _, _, _), _) = match (launch.kernel, sums) {
        (Kernel::Elementwise, _) => {
            (elementwise::elementwise_kernel::launch_unchecked::<R>, THREADS)
        }
        #[cfg(feature = "cuda")]
        (Kernel::RowSums, Sums::Wide) => {
            (lookup::row_sums_kernel::launch_unchecked::<f64, R>, THREADS)
        }
        #[cfg(feature = "wgpu")]
        (Kernel::RowSums, Sums::Narrow) => {
            (lookup::row_sums_kernel::launch_unchecked::<f32, R>, THREADS)
        }
        (Kernel::Gather, _) => (lookup::gather_kernel::launch_unchecked::<R>, THREADS),
        (Kernel::Product, _) => (product::product_kernel::launch_unchecked::<R>, THREADS),
        (Kernel::Norm, _) => (norm::norm_kernel::launch_unchecked::<R>, THREADS),
        (Kernel::Attend, _) => {
            (attention::attend_kernel::launch_unchecked::<R>, attention::THREADS)
        }
        (Kernel::AttendBackward, _) => {
            (attention_backward::attend_backward_kernel::launch_unchecked::<R>, attention::THREADS)
        }
        (Kernel::Gains, _) => (attention_backward::gains_kernel::launch_unchecked::<R>, THREADS),
        (Kernel::Loss, _) => (loss::loss_kernel::launch_unchecked::<R>, THREADS),
        (Kernel::Collect, _) => (update::collect_kernel::launch_unchecked::<R>, THREADS),
    };
    let table = TableLaunch::new(launch.table as u32, launch.tasks as u32, launch.blocks as u32);
    let threads = CubeDim::new_1d(threads as u32);
    // SAFETY: a task touches only its own words and matrices that the program made room for, which
    // the buffer has been grown to hold, and each of its loops is bounded by their sizes.
    unsafe {
        kernel(client, grid(launch.blocks), threads, argument(memory), argument(words), table)
    }
}

/// Copies all of `from` to the start of `to`.
pub(super) fn copy_buffer<R: Runtime>(client: &ComputeClient<R>, from: Buffer, to: Buffer) {
    let (blocks, threads) = (grid(from.1.div_ceil(THREADS)), CubeDim::new_1d(THREADS as u32));
    copy::launch(client, blocks, threads, argument(from), argument(to));
}

#[cube(launch)]
fn copy(from: &Array<f32>, to: &mut Array<f32>) {
    let at = CUBE_POS * THREADS + UNIT_POS as usize;
    if at < from.len() {
        to[at] = from[at];
    }
}
