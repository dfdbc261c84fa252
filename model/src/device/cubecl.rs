//! Settings for CubeCL, which compiles the kernels of both cuda and wgpu.

use std::sync::Once;

use cubecl::config::{CubeClRuntimeConfig, RuntimeConfig, cache::CacheConfig};

/// Keeps compiled kernels on disk, so that only the first worker on a machine compiles them.
pub(super) fn keep_kernels() {
    static SET: Once = Once::new();
    SET.call_once(|| {
        let mut config = CubeClRuntimeConfig::from_current_dir().override_from_env();
        config.compilation.cache.get_or_insert(CacheConfig::Target);
        CubeClRuntimeConfig::set(config);
    });
}
