//! Asks NVIDIA's driver and NVRTC, which are loaded at run time.

use std::fs;
use std::path::Path;

use cudarc::driver::result::{device, init};
use cudarc::driver::sys::CUdevice_attribute as Attribute;
use cudarc::driver::{self, DriverError};
use cudarc::nvrtc;

use crate::{Card, Toolkit, Version};

impl Card {
    /// The first that `CUDA_VISIBLE_DEVICES` leaves.
    ///
    /// # Errors
    /// Saying whether the driver or the device is missing.
    pub fn first() -> Result<Self, String> {
        // SAFETY: it only tries to load NVIDIA's library, whose initialisers have no preconditions.
        if !unsafe { driver::sys::is_culib_present() } {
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
        unsafe { driver::sys::cuDriverGetVersion(&raw mut cuda) }.result()?;
        let build = fs::read_to_string("/sys/module/nvidia/version").ok();
        Ok(Self {
            name: device::get_name(card)?,
            capability: Version(
                attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
                attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
            ),
            cuda: Version::of_release(cuda),
            driver: build.map(|build| build.trim().to_owned()),
        })
    }
}

impl Toolkit {
    /// The NVRTC on the library path and the headers in the toolkit's `folder`, if they fit `card`.
    ///
    /// # Errors
    /// Saying which is missing, or as [`Self::check`].
    pub fn for_card(card: &Card, folder: Option<&Path>) -> Result<Self, String> {
        let name = &card.name;
        let (compiler, capabilities) = ask_compiler().ok_or_else(|| {
            format!("{name} is there, but libnvrtc cannot be loaded; install the CUDA toolkit, or add its lib folder to LD_LIBRARY_PATH")
        })?;
        let headers = folder.and_then(headers_version).ok_or_else(|| {
            format!("{name} is there, but the CUDA headers are not; set CUDA_PATH to the toolkit's folder")
        })?;
        let toolkit = Self { compiler, capabilities, headers };
        toolkit.check(card).map(|()| toolkit)
    }
}

/// NVRTC's version, and the compute capabilities that it compiles for.
fn ask_compiler() -> Option<(Version, Vec<Version>)> {
    // SAFETY: it only tries to load NVIDIA's library, whose initialisers have no preconditions.
    unsafe { nvrtc::sys::is_culib_present() }.then_some(())?;
    let [mut major, mut minor, mut count] = [0; 3];
    // SAFETY: the library loads, and the pointers are to live integers.
    unsafe { nvrtc::sys::nvrtcVersion(&raw mut major, &raw mut minor) }.result().ok()?;
    let version = Version(major, minor);
    // An older one cannot be asked, and a call to a function that it lacks would panic.
    if version < Version(11, 2) {
        return Some((version, Vec::new()));
    }
    // SAFETY: this version has the function, and the pointer is to a live integer.
    unsafe { nvrtc::sys::nvrtcGetNumSupportedArchs(&raw mut count) }.result().ok()?;
    let mut numbers = vec![0; usize::try_from(count).ok()?];
    // SAFETY: the vector has room for as many integers as the library said that it would write.
    unsafe { nvrtc::sys::nvrtcGetSupportedArchs(numbers.as_mut_ptr()) }.result().ok()?;
    Some((version, numbers.iter().map(|number| Version(number / 10, number % 10)).collect()))
}

fn headers_version(folder: &Path) -> Option<Version> {
    let header = fs::read_to_string(folder.join("include/cuda_runtime_api.h")).ok()?;
    let number = header.lines().find_map(|line| line.strip_prefix("#define CUDART_VERSION"))?;
    number.trim().parse().ok().map(Version::of_release)
}
