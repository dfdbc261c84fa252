//! Runs the GPU engine on an NVIDIA card, with its compiled kernels kept on disk.

use std::{path::Path, sync::Once};

use cubecl::{
    Runtime,
    config::{CubeClRuntimeConfig, RuntimeConfig, cache::CacheConfig},
    cuda::{CudaDevice, CudaRuntime, install::cuda_path},
    future,
};
use proof_nvidia::{Card, Toolkit};

use super::{Found, kernel_cache::KernelCache};
use crate::engine::{
    Matrix,
    cube::{Cube, Runner, Sums},
};

static CONFIGURED: Once = Once::new();

pub(super) fn find() -> Result<Found, String> {
    let card = Card::first()?;
    let toolkit = Toolkit::for_card(&card, cuda_path().as_deref())?;
    let versions = [card.versions(), toolkit.versions()].concat();

    // CubeCL's own key leaves out a kernel's body, the card and the compiler.
    let toolchain = format!("{:?}", [card.capability, toolkit.compiler, toolkit.headers]);
    let key = blake3::hash([crate::SOURCES, crate::KERNEL_SOURCES, &toolchain].concat().as_bytes());
    let place =
        dirs::cache_dir().map(|cache| cache.join("proof-runner/kernels").join(&key.to_hex()[..32]));
    let engine = move |weights: &[Matrix]| {
        CONFIGURED.call_once(|| configure(place.as_deref()));
        Box::new(Cube::new(weights, start())) as _
    };
    Ok(Found { name: Some(card.name), versions, engine: std::rc::Rc::new(engine) })
}

/// The context and the loaded kernels stay.
pub(super) fn release() -> Result<(), String> {
    // No model has been made, and to ask for a client would start CubeCL without its kernels' folder.
    if !CONFIGURED.is_completed() {
        return Ok(());
    }
    let client = CudaRuntime::client(&CudaDevice::default());
    client.memory_cleanup();
    future::block_on(client.sync()).map_err(|error| error.to_string())
}

fn start() -> Runner<CudaRuntime> {
    Runner::new(&CudaDevice::default(), Sums::Wide)
}

/// Gives CubeCL its folder of kernels. Where none can be written, this process compiles for itself.
fn configure(place: Option<&Path>) {
    let cache = place.and_then(|place| KernelCache::open(place).ok());
    let mut config = CubeClRuntimeConfig::from_current_dir().override_from_env();
    config.compilation.cache = cache.as_ref().map(|cache| CacheConfig::File(cache.folder.clone()));
    CubeClRuntimeConfig::set(config);
    if let Some(cache) = cache.filter(|cache| !cache.is_complete) {
        // A failure here shows again, and is reported, when the kernel is needed.
        let _ = start().compile_all().map(|()| cache.publish());
    }
}
