//! A pretend GPU, which the environment variable `GPU` makes `sound`, `slow`, `wrong`, `nan` or
//! `panicky`. `CARD` and `DRIVER` give it another name and version, and `EXACT` a tolerance of 0.
//! `ANY_THREADS` declares that no backend's bits depend on its threads, and `REUSE` that the GPU's
//! cells may share a worker.

use std::fs::File;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, io, thread};

use proof_runner::{Accelerator, Backends, Device, Parity, Result};

pub struct Pretend;

/// The device has failed, which shows when it is reset.
pub static POISONED: AtomicBool = AtomicBool::new(false);
/// The device has failed, which shows only when it is next opened.
pub static LOST: AtomicBool = AtomicBool::new(false);

impl Backends for Pretend {
    fn names(&self) -> Vec<&'static str> {
        vec!["plain", "pretend"]
    }

    fn default_backend(&self, accelerator: Accelerator) -> &'static str {
        if accelerator == Accelerator::Cpu { "plain" } else { "pretend" }
    }

    fn same_bits_on_any_threads(&self, _: &str) -> bool {
        env::var("ANY_THREADS").is_ok()
    }

    fn reuses_workers(&self, backend: &str) -> bool {
        backend == "pretend" && env::var("REUSE").is_ok()
    }

    fn reset(&self, _: &Device) -> Result<()> {
        match POISONED.load(Ordering::Relaxed) {
            true => Err(io::Error::other("an illegal address was read").into()),
            false => Ok(()),
        }
    }

    fn open(&self, accelerator: Accelerator, backend: &str) -> Result<Device> {
        assert!(!LOST.load(Ordering::Relaxed), "the device is gone");
        match (accelerator, backend) {
            (Accelerator::Cpu, "plain") => Ok(Device::new(accelerator, backend, "CPU")),
            (Accelerator::Gpu, "pretend") if env::var("GPU").is_ok() => Ok(Device::new(
                accelerator,
                backend,
                &env::var("CARD").unwrap_or("Pretend 9000".into()),
            )),
            (Accelerator::Gpu, "pretend") => Err(io::Error::other("no driver is installed").into()),
            _ => Err(io::Error::other(format!("{backend} has no {accelerator}")).into()),
        }
    }

    fn hint(&self) -> Option<String> {
        Some("set GPU for a pretend one\nor do without".to_owned())
    }

    fn parity(&self, device: &Device) -> Result<Parity> {
        let gpu = env::var("GPU").ok().filter(|_| device.accelerator() == Accelerator::Gpu);
        if gpu.is_some() {
            File::options()
                .create(true)
                .append(true)
                .open("parity.log")?
                .write_all(b"checked\n")?;
        }
        if gpu.as_deref() == Some("slow") {
            thread::sleep(Duration::from_millis(500));
        }
        if gpu.as_deref() == Some("panicky") {
            drop(thread::spawn(|| panic!("the kernel did not compile")).join());
        }
        let gradient_error = gpu.as_deref().map_or(0.0, crate::kernel::gradient_error);
        Ok(Parity::new(0.0, gradient_error, if env::var("EXACT").is_ok() { 0.0 } else { 1e-4 }))
    }

    fn versions(&self, device: &Device) -> Vec<(String, String)> {
        vec![(device.backend().to_owned(), env::var("DRIVER").unwrap_or("1.2.3".into()))]
    }
}
