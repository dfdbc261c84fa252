//! The seam between the runner and a tensor library.

use std::fmt;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

/// The kind of processor that a run computes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Accelerator {
    /// The processor, which includes graphics drivers that are emulated on it.
    Cpu,
    /// A graphics card.
    Gpu,
    /// Apple's Metal Performance Shaders.
    Mps,
}

impl Accelerator {
    /// In the order that `auto` tries them.
    pub(crate) const ALL: [Self; 3] = [Self::Gpu, Self::Mps, Self::Cpu];
}

impl fmt::Display for Accelerator {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Cpu => "cpu",
            Self::Gpu => "gpu",
            Self::Mps => "mps",
        })
    }
}

/// A device that a backend has opened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Device {
    accelerator: Accelerator,
    backend: String,
    name: String,
}

impl Device {
    /// Describes a device. Its `name` goes into records, so give the model and not the host.
    /// A record of a device whose name contains `(emulated)` is never evidence.
    pub fn new(accelerator: Accelerator, backend: &str, name: &str) -> Self {
        Self { accelerator, backend: backend.to_owned(), name: name.to_owned() }
    }

    /// The kind of processor.
    pub fn accelerator(&self) -> Accelerator {
        self.accelerator
    }

    /// The backend, as `--backend` names it.
    pub fn backend(&self) -> &str {
        &self.backend
    }

    /// The model of the device.
    pub fn name(&self) -> &str {
        &self.name
    }
}

/// How far a device is from the CPU on one forward and backward pass from the same weights.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Parity {
    value_error: f64,
    gradient_error: f64,
    tolerance: f64,
}

impl Parity {
    /// The largest errors seen, and how large either may be. A tolerance of 0 means equal bits.
    pub fn new(value_error: f64, gradient_error: f64, tolerance: f64) -> Self {
        Self { value_error, gradient_error, tolerance }
    }

    /// Whether both errors are within the tolerance. NaN is not.
    pub fn holds(&self) -> bool {
        self.value_error.abs() <= self.tolerance && self.gradient_error.abs() <= self.tolerance
    }
}

impl fmt::Display for Parity {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { value_error, gradient_error, tolerance } = self;
        let errors = format!("values off by {value_error:.1e}, gradients by {gradient_error:.1e}");
        match (*tolerance == 0.0, self.holds()) {
            (true, true) => write!(formatter, "equal bits"),
            (true, false) => write!(formatter, "{errors}, where equal bits are required"),
            (false, _) => write!(formatter, "{errors}, tolerance {tolerance:.1e}"),
        }
    }
}

/// The backends of a suite. A suite that sets none runs on the CPU, with one backend called `native`.
pub trait Backends: Sync {
    /// Every name that `--backend` accepts, whether or not this build includes it.
    fn names(&self) -> Vec<&'static str>;

    /// The backend to use when none is named. It must not probe the machine.
    fn default_backend(&self, accelerator: Accelerator) -> &'static str;

    /// Whether the backend can use that kind of processor on any machine. `doctor` tries only those.
    fn runs_on(&self, _backend: &str, _accelerator: Accelerator) -> bool {
        true
    }

    /// Whether no result on the backend depends on how many threads compute it, even if that number
    /// changes during a run. Without `--threads`, its cells on the CPU then take the cores that are
    /// idle: they size their pool by [`Context::threads`](crate::Context::threads), and keep only
    /// [`Context::share`](crate::Context::share) of it busy.
    fn same_bits_on_any_threads(&self, _backend: &str) -> bool {
        false
    }

    /// Whether one process may run the backend's cells one after another, so that they share its
    /// start-up and its compiled kernels. Say so only if neither the backend nor a proof keeps
    /// anything that could change a later cell's result, such as a global random generator.
    fn reuses_workers(&self, _backend: &str) -> bool {
        false
    }

    /// Called after each complete run on a backend that [reuses workers](Self::reuses_workers). It
    /// should wait for the device and free what the cell has left there. An error makes that cell's
    /// run an error, and the next cell gets a new process.
    fn reset(&self, _device: &Device) -> Result<()> {
        Ok(())
    }

    /// Probes for a device. The error should tell a missing feature from a missing driver from a
    /// missing device.
    fn open(&self, accelerator: Accelerator, backend: &str) -> Result<Device>;

    /// Advice to print when `auto` has fallen back to the CPU. Where a GPU is present but does not
    /// open, it should give the reason.
    fn hint(&self) -> Option<String> {
        None
    }

    /// Compares a device with the CPU. Nothing runs off the CPU until it has passed, and a pass is
    /// remembered for this binary, the device's name and its [`Self::versions`].
    fn parity(&self, device: &Device) -> Result<Parity>;

    /// Names and versions of the libraries and drivers behind a device, for the record.
    fn versions(&self, _device: &Device) -> Vec<(String, String)> {
        Vec::new()
    }
}

/// The backends of a suite that sets none.
pub(super) struct CpuOnly;

impl CpuOnly {
    const BACKEND: &str = "native";
}

impl Backends for CpuOnly {
    fn names(&self) -> Vec<&'static str> {
        vec![Self::BACKEND]
    }

    fn default_backend(&self, _: Accelerator) -> &'static str {
        Self::BACKEND
    }

    fn open(&self, accelerator: Accelerator, backend: &str) -> Result<Device> {
        ensure!(accelerator == Accelerator::Cpu, "this suite runs on the CPU only");
        Ok(Device::new(accelerator, backend, "CPU"))
    }

    /// The one device is its own reference.
    fn parity(&self, _: &Device) -> Result<Parity> {
        Ok(Parity::new(0.0, 0.0, 0.0))
    }
}
