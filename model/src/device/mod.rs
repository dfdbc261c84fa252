//! Where a model runs. Every backend is probed before use, because a missing driver otherwise
//! surfaces as a panic on one of its own threads.

#[cfg(feature = "cuda")]
mod cuda;
#[cfg(any(feature = "cuda", test))]
mod kernel_cache;
#[cfg(feature = "tch")]
mod tch;
#[cfg(feature = "wgpu")]
mod wgpu;

use std::rc::Rc;

use burn_flex::Flex;
use proof_kernels::InstructionSet;

use crate::{
    engine::{
        Engine, Matrix,
        burn::Burn,
        tuned::{Share, Tuned},
    },
    error::{Error, Result},
};

/// An implementation of the network's operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// Fused CPU kernels.
    Tuned,
    /// Burn's own CPU backend.
    Flex,
    /// Fused kernels on an NVIDIA GPU, with the bits of `Tuned`; needs the `cuda` feature.
    Cuda,
    /// Burn on LibTorch; needs the `tch` feature.
    Tch,
    /// The same kernels on Vulkan, Metal or DirectX, with no promise of bits; needs the `wgpu` feature.
    Wgpu,
}

/// A kind of processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accelerator {
    /// The CPU, also when it is standing in for a GPU.
    Cpu,
    /// A graphics card.
    Gpu,
    /// Apple's GPU, through LibTorch.
    Mps,
}

impl Backend {
    /// Every backend, whether or not it is built in.
    pub const ALL: [Self; 5] = [Self::Tuned, Self::Flex, Self::Cuda, Self::Tch, Self::Wgpu];

    /// Its name, which for an optional backend is also that of its cargo feature.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tuned => "tuned",
            Self::Flex => "flex",
            Self::Cuda => "cuda",
            Self::Tch => "tch",
            Self::Wgpu => "wgpu",
        }
    }

    /// The first choice for an accelerator among those built in, without asking the machine.
    pub fn default_for(accelerator: Accelerator) -> Self {
        match accelerator {
            Accelerator::Cpu => Self::Tuned,
            Accelerator::Mps => Self::Tch,
            Accelerator::Gpu if cfg!(feature = "cuda") => Self::Cuda,
            Accelerator::Gpu if cfg!(feature = "tch") => Self::Tch,
            Accelerator::Gpu if cfg!(feature = "wgpu") => Self::Wgpu,
            Accelerator::Gpu => Self::Cuda,
        }
    }

    /// Whether the machine has an NVIDIA driver that this build has no backend for.
    pub fn gpu_is_going_unused() -> bool {
        !cfg!(feature = "cuda") && has_nvidia_driver()
    }

    /// Whether it can use that kind of processor on any machine.
    pub fn runs_on(self, accelerator: Accelerator) -> bool {
        match self {
            Self::Tuned | Self::Flex => accelerator == Accelerator::Cpu,
            Self::Cuda => accelerator == Accelerator::Gpu,
            Self::Wgpu => accelerator != Accelerator::Mps,
            Self::Tch => true,
        }
    }
}

fn has_nvidia_driver() -> bool {
    ["/dev/nvidiactl", "/usr/lib/wsl/lib/libcuda.so.1"]
        .iter()
        .any(|sign| std::path::Path::new(sign).exists())
}

type MakeEngine = Rc<dyn Fn(&[Matrix]) -> Box<dyn Engine>>;

/// What probing a backend found.
#[derive(Clone)]
struct Found {
    /// The device's own name, unless it is simply the CPU.
    name: Option<String>,
    versions: Vec<(&'static str, String)>,
    engine: MakeEngine,
}

impl Found {
    fn burn<B: burn_tensor::backend::Backend>(
        name: Option<String>,
        device: burn_tensor::Device<B>,
    ) -> Self {
        let engine =
            move |weights: &[Matrix]| Box::new(Burn::<B>::new(weights, device.clone())) as _;
        Self { name, versions: Vec::new(), engine: Rc::new(engine) }
    }
}

/// A backend on an accelerator that is known to be there.
#[derive(Clone)]
pub struct Device {
    backend: Backend,
    accelerator: Accelerator,
    found: Found,
}

impl Device {
    /// The fused CPU kernels, which every machine has, on the calling thread.
    pub fn tuned() -> Self {
        Self::tuned_on(1, || 1)
    }

    /// The fused CPU kernels on up to `most` threads. Each pass asks `share` how many to use, so it
    /// can take up cores as they fall idle. The count changes no bit of any result.
    pub fn tuned_on(most: usize, share: impl Fn() -> usize + 'static) -> Self {
        let share = Share { most, now: Rc::new(share) };
        let engine =
            Rc::new(move |weights: &[Matrix]| Box::new(Tuned::new(weights, share.clone())) as _);
        let simd = InstructionSet::configured().map(|set| ("simd", set.name().to_owned()));
        Self {
            backend: Backend::Tuned,
            accelerator: Accelerator::Cpu,
            found: Found { name: None, versions: Vec::from_iter(simd), engine },
        }
    }

    /// Finds the device. The fused CPU kernels and LibTorch use its `threads`, and the others one.
    ///
    /// # Errors
    /// Saying whether the cargo feature, the driver or the device is what is missing, or that
    /// `PROOF_SIMD` names no instruction set of this processor.
    pub fn open(backend: Backend, accelerator: Accelerator, threads: usize) -> Result<Self> {
        // Every backend draws its features with the CPU's kernels.
        InstructionSet::configured().map_err(Error::Device)?;
        let name = backend.name();
        if !backend.runs_on(accelerator) {
            let accelerator = format!("{accelerator:?}").to_lowercase();
            return Err(Error::Device(format!(
                "the {name} backend does not run on the {accelerator} accelerator"
            )));
        }
        let found = match backend {
            Backend::Tuned => return Ok(Self::tuned_on(threads, move || threads)),
            Backend::Flex => Ok(Found::burn::<Flex>(None, Default::default())),
            #[cfg(feature = "cuda")]
            Backend::Cuda => cuda::find(),
            #[cfg(feature = "tch")]
            Backend::Tch => tch::find(accelerator, threads),
            #[cfg(feature = "wgpu")]
            Backend::Wgpu => wgpu::find(accelerator),
            #[cfg(not(all(feature = "cuda", feature = "tch", feature = "wgpu")))]
            _ => Err(format!("this build has no {name} backend; rebuild with `--features {name}`")),
        };
        Ok(Self { backend, accelerator, found: found.map_err(Error::Device)? })
    }

    /// Its backend.
    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// Its accelerator.
    pub fn accelerator(&self) -> Accelerator {
        self.accelerator
    }

    /// What the driver calls it; `None` for the CPU itself.
    pub fn name(&self) -> Option<&str> {
        self.found.name.as_deref()
    }

    /// The versions of the drivers and compilers behind it, or its instruction set.
    pub fn versions(&self) -> &[(&'static str, String)] {
        &self.found.versions
    }

    /// On `Cuda`, waits for the card and frees the memory of every model that has been dropped.
    ///
    /// # Errors
    /// If the card has failed in work that no model waited for.
    pub fn release(&self) -> Result<()> {
        #[cfg(feature = "cuda")]
        if self.backend == Backend::Cuda {
            cuda::release().map_err(Error::Device)?;
        }
        Ok(())
    }

    pub(crate) fn engine(&self, weights: &[Matrix]) -> Result<Box<dyn Engine>> {
        InstructionSet::configured().map_err(Error::Device)?;
        Ok((self.found.engine)(weights))
    }
}
