//! Tells the runner about the model's devices. Neither crate knows of the other.

use anyhow::Context as _;
use proof_model::Backend;
use proof_runner::{Accelerator, Backends, Device, Parity, Result};

pub struct Engines;

impl Backends for Engines {
    fn names(&self) -> Vec<&'static str> {
        Backend::ALL.map(Backend::name).into()
    }

    fn default_backend(&self, accelerator: Accelerator) -> &'static str {
        translate(accelerator).map_or(Backend::Tuned, Backend::default_for).name()
    }

    fn runs_on(&self, backend: &str, accelerator: Accelerator) -> bool {
        match (named(backend), translate(accelerator)) {
            (Ok(backend), Ok(accelerator)) => backend.runs_on(accelerator),
            // Left in, so that trying it names the mistake.
            _ => true,
        }
    }

    fn open(&self, accelerator: Accelerator, backend: &str) -> Result<Device> {
        let opened = open(accelerator, backend, 1)?;
        Ok(Device::new(accelerator, backend, opened.name().unwrap_or("CPU")))
    }

    fn hint(&self) -> Option<String> {
        if cfg!(any(feature = "cuda", feature = "tch", feature = "wgpu")) {
            let backend = self.default_backend(Accelerator::Gpu);
            let reason = open(Accelerator::Gpu, backend, 1).err()?;
            return Some(format!("running on the CPU, because {backend} has no GPU: {reason}"));
        }
        let hint = "this machine has an NVIDIA driver; to use it: cargo run --release --features cuda -- run …";
        Backend::gpu_is_going_unused().then(|| hint.into())
    }

    fn parity(&self, device: &Device) -> Result<Parity> {
        let parity = reopen(device, 1)?.parity()?;
        Ok(Parity::new(parity.value_error, parity.gradient_error, parity.tolerance))
    }

    fn versions(&self, device: &Device) -> Vec<(String, String)> {
        let mut versions = Vec::new();
        if matches!(named(device.backend()), Ok(Backend::Flex | Backend::Tch)) {
            versions.push(("burn".into(), proof_model::BURN_VERSION.into()));
        }
        if let Ok(opened) = reopen(device, 1) {
            versions.extend(
                opened.versions().iter().map(|(name, version)| ((*name).into(), version.clone())),
            );
        }
        versions
    }
}

/// The model's handle on the device that the runner chose.
pub fn reopen(device: &Device, threads: usize) -> Result<proof_model::Device> {
    open(device.accelerator(), device.backend(), threads)
}

fn open(accelerator: Accelerator, name: &str, threads: usize) -> Result<proof_model::Device> {
    Ok(proof_model::Device::open(named(name)?, translate(accelerator)?, threads)?)
}

fn named(name: &str) -> Result<Backend> {
    let backend = Backend::ALL.into_iter().find(|backend| backend.name() == name);
    backend.with_context(|| format!("there is no backend called `{name}`"))
}

fn translate(accelerator: Accelerator) -> Result<proof_model::Accelerator> {
    match accelerator {
        Accelerator::Cpu => Ok(proof_model::Accelerator::Cpu),
        Accelerator::Gpu => Ok(proof_model::Accelerator::Gpu),
        Accelerator::Mps => Ok(proof_model::Accelerator::Mps),
        _ => anyhow::bail!("the model has no backend for {accelerator:?}"),
    }
}
