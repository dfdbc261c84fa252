//! Asks NVIDIA's driver, which is loaded at run time, about the card that a backend will use.

use std::fs;

use cudarc::driver::{
    DriverError,
    result::{device, init},
    sys::{self, CUdevice_attribute as Attribute},
};

pub(super) struct Card {
    pub name: String,
    /// Major and minor.
    pub capability: [i32; 2],
    /// The newest CUDA that the driver can run, major and minor.
    pub cuda: [i32; 2],
}

impl Card {
    /// The first that `CUDA_VISIBLE_DEVICES` leaves.
    pub(super) fn first() -> Result<Self, String> {
        // SAFETY: it only tries to load NVIDIA's library, whose initialisers have no preconditions.
        if !unsafe { sys::is_culib_present() } {
            return Err("no NVIDIA driver: libcuda cannot be loaded; install the driver, or use `--accelerator cpu`".into());
        }
        Self::ask().map_err(|error| {
            format!("the NVIDIA driver shows no device ({:?}); check `nvidia-smi` and CUDA_VISIBLE_DEVICES", error.0)
        })
    }

    fn ask() -> Result<Self, DriverError> {
        init()?;
        let card = device::get(0)?;
        // SAFETY: the driver is initialised, and gave this device.
        let attribute = |which| unsafe { device::get_attribute(card, which) };
        let mut cuda = 0;
        // SAFETY: the driver is initialised, and the pointer is to a live integer.
        unsafe { sys::cuDriverGetVersion(&raw mut cuda) }.result()?;
        Ok(Self {
            name: device::get_name(card)?,
            capability: [
                attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
                attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
            ],
            cuda: release(cuda),
        })
    }

    pub(super) fn versions(&self) -> Vec<(&'static str, String)> {
        let build = fs::read_to_string("/sys/module/nvidia/version").ok();
        let build = build.map(|build| ("nvidia-driver", build.trim().to_owned()));
        let own =
            [("compute-capability", dotted(self.capability)), ("cuda-driver", dotted(self.cuda))];
        own.into_iter().chain(build).collect()
    }
}

/// The major and minor of a version as CUDA numbers it, such as 12080.
pub(super) fn release(number: i32) -> [i32; 2] {
    [number / 1000, number % 1000 / 10]
}

pub(super) fn dotted([major, minor]: [i32; 2]) -> String {
    format!("{major}.{minor}")
}
