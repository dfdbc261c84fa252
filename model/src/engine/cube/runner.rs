//! Holds the device's buffer, and carries out programs on it without waiting for them.

use std::ops::Range;

use cubecl::{prelude::*, server::Handle};

use super::{
    kernels::{self, Sums},
    program::{Launch, Program},
};
use crate::error::{Error, Result};

/// Kernels address numbers with 32 bits.
const MOST_NUMBERS: usize = i32::MAX as usize;
const NUMBER: usize = size_of::<f32>();

pub(crate) struct Runner<R: Runtime> {
    client: ComputeClient<R>,
    sums: Sums,
    memory: Handle,
    capacity: usize,
    /// Why a program was not run, which every later download reports.
    fault: Option<String>,
}

impl<R: Runtime> Runner<R> {
    pub(crate) fn new(device: &R::Device, sums: Sums) -> Self {
        let client = R::client(device);
        Self { memory: client.empty(NUMBER), capacity: 1, client, sums, fault: None }
    }

    /// Launches each kernel with nothing to do, and waits.
    #[cfg(feature = "cuda")]
    pub(crate) fn compile_all(&mut self) -> Result<()> {
        let words = self.client.create_from_slice(u32::as_bytes(&[0; 2]));
        for kernel in super::task::Kernel::ALL {
            self.launch(&Launch { kernel, table: 0, tasks: 1, blocks: 0 }, (&words, 2));
        }
        self.grow(2);
        self.download(0..1).map(drop)
    }

    pub(super) fn run(&mut self, program: &mut Program) {
        let (words, launches) = program.take();
        if program.end > self.capacity {
            self.grow(program.end);
        }
        if !launches.is_empty() && self.fault.is_none() {
            let len = words.len();
            let words = self.client.create(cubecl::bytes::Bytes::from_elems(words));
            launches.iter().for_each(|launch| self.launch(launch, (&words, len)));
        }
    }

    /// Waits for every program so far.
    pub(super) fn download(&mut self, span: Range<usize>) -> Result<Vec<f32>> {
        if let Some(fault) = &self.fault {
            return Err(Error::Device(fault.clone()));
        }
        if span.is_empty() {
            return Ok(Vec::new());
        }
        let [before, after] = [span.start, self.capacity - span.end].map(|n| (n * NUMBER) as u64);
        match self.client.read_one(self.memory.clone().offset_start(before).offset_end(after)) {
            Ok(bytes) => Ok(f32::from_bytes(&bytes)[..span.len()].to_vec()),
            Err(error) => {
                // CubeCL reports a failed launch once, and what it left unwritten stays so.
                self.fault = Some(format!("the device failed: {error}"));
                self.download(span)
            }
        }
    }

    fn launch(&self, launch: &Launch, words: (&Handle, usize)) {
        kernels::launch(&self.client, launch, self.sums, (&self.memory, self.capacity), words);
    }

    fn grow(&mut self, needed: usize) {
        let most = self.client.properties().memory.max_page_size as usize / NUMBER;
        let most = most.min(MOST_NUMBERS);
        if needed > most {
            let megabytes = |numbers: usize| numbers * NUMBER / 1_000_000;
            self.fault.get_or_insert(format!(
                "a step needs {} MB in one buffer, and this device allows {} MB; use a smaller batch, or the CPU",
                megabytes(needed),
                megabytes(most)
            ));
            return;
        }
        // Batches are ragged and the log grows, so the next step may need more again.
        let capacity = (needed + needed / 2).min(most);
        // The usual pools would take gigabytes for it, which cells that share a card cannot spare.
        let exactly = |bytes| self.client.empty(bytes);
        let larger = self.client.memory_persistent_allocation(capacity * NUMBER, exactly);
        let larger = larger.expect("it only passes on what the closure returns");
        kernels::copy_buffer(&self.client, (&self.memory, self.capacity), (&larger, capacity));
        (self.memory, self.capacity) = (larger, capacity);
        // Nothing else frees an exact allocation: this runner's last, or those of models now gone.
        self.client.memory_cleanup();
    }
}
