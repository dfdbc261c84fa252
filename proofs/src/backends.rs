//! Tells the runner about the model's devices. Neither crate knows of the other.

use anyhow::Context as _;
use proof_model::Backend;
use proof_runner::{Accelerator, Backends, Context, Device, Parity, Result};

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

    fn same_bits_on_any_threads(&self, backend: &str) -> bool {
        matches!(named(backend), Ok(Backend::Tuned))
    }

    fn open(&self, accelerator: Accelerator, backend: &str) -> Result<Device> {
        let opened = open(accelerator, backend, 1)?;
        Ok(Device::new(accelerator, backend, opened.name().unwrap_or("CPU")))
    }

    fn reuses_workers(&self, backend: &str) -> bool {
        matches!(named(backend), Ok(Backend::Cuda))
    }

    fn reset(&self, device: &Device) -> Result<()> {
        Ok(reopen(device, 1)?.release()?)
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

/// The model's handle on the device that the runner chose, with the cell's share of the cores.
pub fn device_of(cx: &Context) -> Result<proof_model::Device> {
    let (opened, share) = (reopen(cx.device(), cx.threads())?, cx.share());
    Ok(match opened.backend() {
        Backend::Tuned => proof_model::Device::tuned_on(cx.threads(), move || share.threads()),
        _ => opened,
    })
}

fn reopen(device: &Device, threads: usize) -> Result<proof_model::Device> {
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
