//! Keeps compiled CUDA kernels on disk, so that only the first worker on a machine compiles them.
//!
//! CubeCL's own key leaves out a kernel's body, the card and the compiler, so those name the folder.
//! It also appends without a lock, so one process fills a folder and the rest only read it.

use std::{
    fs::{self, File},
    path::PathBuf,
    sync::Once,
};

use cubecl::{
    config::{CubeClRuntimeConfig, RuntimeConfig, cache::CacheConfig},
    cuda::CudaRuntime,
};

use crate::engine::cube::Runner;

/// Written last, so that what a killed process left is not trusted.
const COMPLETE: &str = "complete";

pub(super) struct KernelCache(Option<PathBuf>);

impl KernelCache {
    pub(super) fn named(toolchain: &str) -> Self {
        let key =
            blake3::hash([crate::SOURCES, crate::KERNEL_SOURCES, toolchain].concat().as_bytes());
        Self(
            dirs::cache_dir()
                .map(|cache| cache.join("proof-runner/kernels").join(&key.to_hex()[..32])),
        )
    }

    /// The runner that `start` makes. Where the folder cannot be written, it compiles for itself.
    pub(super) fn open(&self, start: impl Fn() -> Runner<CudaRuntime>) -> Runner<CudaRuntime> {
        static CONFIGURED: Once = Once::new();
        CONFIGURED.call_once(|| {
            let locked = self.lock();
            let mut config = CubeClRuntimeConfig::from_current_dir().override_from_env();
            config.compilation.cache =
                locked.as_ref().map(|(folder, _)| CacheConfig::File(folder.clone()));
            CubeClRuntimeConfig::set(config);
            if let Some((folder, _lock)) =
                locked.filter(|(folder, _)| !folder.join(COMPLETE).exists())
            {
                // A failure here shows again, and is reported, when the kernel is needed.
                let _ = start().compile_all().map(|()| fs::write(folder.join(COMPLETE), ""));
            }
        });
        start()
    }

    /// The folder, either complete or empty, and this process's hold on it.
    fn lock(&self) -> Option<(PathBuf, File)> {
        let folder = self.0.clone()?;
        fs::create_dir_all(&folder).ok()?;
        let lock = File::create(folder.with_extension("lock")).ok()?;
        lock.lock().ok()?;
        if !folder.join(COMPLETE).exists() {
            fs::remove_dir_all(&folder).and_then(|()| fs::create_dir(&folder)).ok()?;
        }
        Some((folder, lock))
    }
}
