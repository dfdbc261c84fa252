//! Probes for an NVIDIA GPU. The driver and the compiler are loaded at run time.

use burn_cuda::{Cuda, CudaDevice};
use cudarc::{driver, nvrtc};

use super::Found;

pub(super) fn find() -> Result<Found, String> {
    // SAFETY: each only tries to load an NVIDIA library, whose initialisers have no preconditions.
    let (has_driver, has_compiler) =
        unsafe { (driver::sys::is_culib_present(), nvrtc::sys::is_culib_present()) };
    if !has_driver {
        return Err("no NVIDIA driver: libcuda cannot be loaded; install the driver, or use `--accelerator cpu`".into());
    }
    let name = driver::result::init()
        .and_then(|()| driver::result::device::get(0))
        .and_then(driver::result::device::get_name)
        .map_err(|error| format!("the NVIDIA driver shows no device ({:?}); check `nvidia-smi` and CUDA_VISIBLE_DEVICES", error.0))?;
    if !has_compiler {
        return Err(format!(
            "{name} is there, but libnvrtc cannot be loaded; install the CUDA toolkit, or add its lib folder to LD_LIBRARY_PATH"
        ));
    }
    if !cubecl::cuda::install::cuda_path()
        .is_some_and(|toolkit| toolkit.join("include/cuda_runtime.h").exists())
    {
        return Err(format!(
            "{name} is there, but the CUDA headers are not; set CUDA_PATH to the toolkit's folder"
        ));
    }
    let mut version = 0;
    // SAFETY: the driver is loaded and initialised, and the pointer is to a live integer.
    let asked = unsafe { driver::sys::cuDriverGetVersion(&raw mut version) };
    asked.result().map_err(|error| {
        format!("the NVIDIA driver does not answer ({:?}); check `nvidia-smi`", error.0)
    })?;

    super::cubecl::keep_kernels();
    let mut found = Found::burn::<Cuda>(Some(name), CudaDevice::default());
    found.versions.push(("cuda-driver", format!("{}.{}", version / 1000, version % 1000 / 10)));
    Ok(found)
}
