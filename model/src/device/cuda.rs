//! Probes for an NVIDIA GPU, and for a toolkit that can compile kernels for it.

use std::fs;

use cubecl::cuda::{CudaDevice, CudaRuntime, install::cuda_path};
use cudarc::nvrtc;

use super::{
    Found,
    kernel_cache::KernelCache,
    nvidia::{Card, dotted, release},
};
use crate::engine::{
    Matrix,
    cube::{Cube, Runner, Sums},
};

pub(super) fn find() -> Result<Found, String> {
    let card = Card::first()?;
    let name = &card.name;
    let compiler = compiler_version().ok_or_else(|| {
        format!("{name} is there, but libnvrtc cannot be loaded; install the CUDA toolkit, or add its lib folder to LD_LIBRARY_PATH")
    })?;
    let headers = headers_version().ok_or_else(|| {
        format!(
            "{name} is there, but the CUDA headers are not; set CUDA_PATH to the toolkit's folder"
        )
    })?;
    check_toolchain(card.cuda, compiler, headers)?;

    let mut versions = card.versions();
    versions.extend([("nvrtc", dotted(compiler)), ("cuda-headers", dotted(headers))]);
    let cache = KernelCache::named(&format!("{:?}", [card.capability, compiler, headers]));
    let engine = move |weights: &[Matrix]| {
        let runner = cache.open(|| Runner::<CudaRuntime>::new(&CudaDevice::default(), Sums::Wide));
        Box::new(Cube::new(weights, runner)) as _
    };
    Ok(Found { name: Some(card.name), versions, engine: std::rc::Rc::new(engine) })
}

fn compiler_version() -> Option<[i32; 2]> {
    let [mut major, mut minor] = [0; 2];
    // SAFETY: NVIDIA's library has no preconditions, it is called only once it is known to load, and
    // the pointers are to live integers.
    let known = unsafe {
        nvrtc::sys::is_culib_present()
            && nvrtc::sys::nvrtcVersion(&raw mut major, &raw mut minor).result().is_ok()
    };
    known.then_some([major, minor])
}

fn headers_version() -> Option<[i32; 2]> {
    let header = fs::read_to_string(cuda_path()?.join("include/cuda_runtime_api.h")).ok()?;
    let number = header.lines().find_map(|line| line.strip_prefix("#define CUDART_VERSION"))?;
    number.trim().parse().ok().map(release)
}

/// The three are found apart, and a mismatch would otherwise show only when a kernel is loaded.
fn check_toolchain(driver: [i32; 2], compiler: [i32; 2], headers: [i32; 2]) -> Result<(), String> {
    let [driver_is, compiler_is, headers_are] = [driver, compiler, headers].map(dotted);
    if compiler > driver {
        return Err(format!(
            "NVRTC {compiler_is} is newer than the driver, which runs CUDA {driver_is}; update the driver, or put an older toolkit's lib folder first on LD_LIBRARY_PATH"
        ));
    }
    if compiler[0] != headers[0] {
        return Err(format!(
            "NVRTC is {compiler_is} and the CUDA headers are {headers_are}; point CUDA_PATH and LD_LIBRARY_PATH at one toolkit"
        ));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compiler_may_be_older_than_the_driver_but_not_newer_or_from_other_headers() {
        assert!(check_toolchain([13, 0], [12, 8], [12, 6]).is_ok());
        assert!(
            check_toolchain([12, 4], [12, 8], [12, 8]).unwrap_err().contains("update the driver")
        );
        assert!(check_toolchain([13, 0], [13, 0], [12, 8]).unwrap_err().contains("one toolkit"));
    }
}
