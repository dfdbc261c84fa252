//! Joins the runner to Burn: tells it of the devices, and runs a proof on the one that it chose.

use std::marker::PhantomData;

use anyhow::Context as _;
use burn::tensor::backend::AutodiffBackend;
use proof_runner::{Accelerator, Backends, Context, Device, Measurements, Parity, Result, Suite};

use crate::devices::{self, Found, Work};
use crate::{parity, seeding};

const SOURCES: &str = include_str!(concat!(env!("OUT_DIR"), "/sources.json"));

/// Gives a suite Burn's backends and their fingerprint. No suite can have one without the other.
pub fn with_burn(suite: Suite) -> Suite {
    suite.depends_on(SOURCES).backends(Burn)
}

struct Burn;

impl Backends for Burn {
    fn names(&self) -> Vec<&'static str> {
        devices::BACKENDS.into()
    }

    fn default_backend(&self, accelerator: Accelerator) -> &'static str {
        devices::default_backend(accelerator)
    }

    fn runs_on(&self, backend: &str, accelerator: Accelerator) -> bool {
        devices::runs_on(backend, accelerator)
    }

    fn open(&self, accelerator: Accelerator, backend: &str) -> Result<Device> {
        Ok(Device::new(accelerator, backend, &Found::probe(accelerator, backend)?.name))
    }

    fn hint(&self) -> Option<String> {
        if cfg!(any(feature = "cuda", feature = "tch")) {
            let backend = devices::default_backend(Accelerator::Gpu);
            let reason = Found::probe(Accelerator::Gpu, backend).err()?;
            return Some(format!("running on the CPU, because {backend} has no GPU: {reason}"));
        }
        let hint = "this machine has an NVIDIA driver; to use it: cargo run --release --features cuda -- run …";
        proof_nvidia::has_driver().then(|| hint.into())
    }

    fn parity(&self, device: &Device) -> Result<Parity> {
        parity::with_flex(&Found::again(device)?, device.accelerator())
    }

    fn versions(&self, device: &Device) -> Vec<(String, String)> {
        let versions = Found::again(device).map(|found| found.versions).unwrap_or_default();
        versions.into_iter().map(|(name, version)| (name.to_owned(), version)).collect()
    }
}

/// The half of a proof that is generic over the backend.
pub trait Proof {
    /// Trains and measures on `device`.
    fn measure<B: AutodiffBackend>(cx: &Context, device: &B::Device) -> Result<Measurements>;
}

/// Runs a proof on the device of its cell.
pub fn prove<P: Proof>(cx: &Context) -> Result<Measurements> {
    Found::again(cx.device())?.run(cx.threads(), Cell::<P>(cx, PhantomData))
}

struct Cell<'a, P>(&'a Context, PhantomData<P>);

impl<P: Proof> Work for Cell<'_, P> {
    type Output = Result<Measurements>;

    fn run<B: AutodiffBackend>(self, device: &B::Device) -> Self::Output {
        seeding::seed::<B>(self.0, "backend", device);
        let measured = P::measure::<B>(self.0, device)?;
        // CubeCL reports a failed launch only at the next wait. A panic on its thread is heard by
        // the runner's hook, but only if it comes before the proof returns.
        B::sync(device).context("the device failed")?;
        Ok(measured)
    }
}

#[cfg(test)]
mod tests {
    use burn::tensor::{Distribution, Tensor};

    use super::*;
    use crate::seeding::tests::{context, own_generator};

    fn draw<B: AutodiffBackend>(_: &Context, device: &B::Device) -> Result<Measurements> {
        let drawn = Tensor::<B, 1>::random([1], Distribution::Default, device).into_scalar();
        anyhow::bail!("{drawn}")
    }

    #[test]
    fn a_proof_that_seeds_nothing_itself_still_draws_by_the_seed_of_its_cell() {
        let _generator = own_generator();
        let drawn = |seed| crate::on_device!(&context(seed, None), draw).unwrap_err().to_string();
        assert_eq!(drawn(1), drawn(1));
        assert_ne!(drawn(1), drawn(2));
    }

    #[test]
    fn a_suite_without_burns_fingerprint_is_refused_with_the_cure() {
        let plain = Context::for_test(1, None, Device::new(Accelerator::Cpu, "native", "CPU"));
        let refusal = crate::on_device!(&plain, draw).unwrap_err().to_string();
        assert!(refusal.contains("proof_runner_burn::suite!"), "{refusal}");
    }
}
