//! Finds the device of a backend, and runs generic code on it. A device is probed before Burn
//! touches it, because a missing driver otherwise shows as a panic on one of the backend's threads.

#[cfg(feature = "cuda")]
mod cuda;
#[cfg(feature = "tch")]
mod tch;

use anyhow::{Result, bail, ensure};
use burn::backend::Autodiff;
use burn::tensor::backend::AutodiffBackend;
use burn_flex::Flex;
use proof_runner::{Accelerator, Device};

/// An optional backend has the name of its Cargo feature.
pub(crate) const BACKENDS: [&str; 3] = ["flex", "cuda", "tch"];

/// The first choice among the backends that are built in, without asking the machine.
pub(crate) fn default_backend(accelerator: Accelerator) -> &'static str {
    match accelerator {
        Accelerator::Cpu => "flex",
        Accelerator::Gpu if cfg!(feature = "cuda") || !cfg!(feature = "tch") => "cuda",
        _ => "tch",
    }
}

pub(crate) fn runs_on(backend: &str, accelerator: Accelerator) -> bool {
    match backend {
        "flex" => accelerator == Accelerator::Cpu,
        "cuda" => accelerator == Accelerator::Gpu,
        _ => true,
    }
}

/// Code that is generic over the backend.
pub(crate) trait Work {
    type Output;

    fn run<B: AutodiffBackend>(self, device: &B::Device) -> Self::Output;
}

/// A device that is known to be there.
pub(crate) struct Found {
    pub name: String,
    /// Of the drivers and compilers behind it.
    pub versions: Vec<(&'static str, String)>,
    handle: Handle,
}

enum Handle {
    Flex,
    #[cfg(feature = "cuda")]
    Cuda,
    #[cfg(feature = "tch")]
    Tch(burn_tch::LibTorchDevice),
}

impl Found {
    /// The error says whether the Cargo feature, the driver, the device or the toolkit is missing.
    pub(crate) fn probe(accelerator: Accelerator, backend: &str) -> Result<Self> {
        ensure!(
            BACKENDS.contains(&backend),
            "`{backend}` is no backend of Burn's; in main.rs, make the suite with `proof_runner_burn::suite!()`"
        );
        ensure!(
            runs_on(backend, accelerator),
            "the {backend} backend does not run on the {accelerator} accelerator"
        );
        match backend {
            "flex" => Ok(Self::plain("CPU", Handle::Flex)),
            #[cfg(feature = "cuda")]
            "cuda" => cuda::find(),
            #[cfg(feature = "tch")]
            "tch" => tch::find(accelerator),
            _ => bail!("this build has no {backend} backend; rebuild with `--features {backend}`"),
        }
    }

    /// The device that the runner has opened.
    pub(crate) fn again(device: &Device) -> Result<Self> {
        Self::probe(device.accelerator(), device.backend())
    }

    fn plain(name: &str, handle: Handle) -> Self {
        Self { name: name.to_owned(), versions: Vec::new(), handle }
    }

    /// Only LibTorch uses more than one of its `threads`.
    #[cfg_attr(not(feature = "tch"), expect(unused_variables))]
    pub(crate) fn run<W: Work>(&self, threads: usize, work: W) -> W::Output {
        match self.handle {
            Handle::Flex => work.run::<Autodiff<Flex>>(&Default::default()),
            #[cfg(feature = "cuda")]
            Handle::Cuda => work.run::<Autodiff<burn_cuda::Cuda>>(&Default::default()),
            #[cfg(feature = "tch")]
            Handle::Tch(device) => {
                ::tch::set_num_threads(i32::try_from(threads).unwrap_or(i32::MAX));
                work.run::<Autodiff<burn_tch::LibTorch>>(&device)
            }
        }
    }
}
