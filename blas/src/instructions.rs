//! Which instruction set the library runs on. It changes the speed, and never the results.

use std::{env, sync::OnceLock};

use crate::stop;

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet {
    is_avx512: bool,
}

impl InstructionSet {
    /// Those of this processor, narrowest first.
    pub fn available() -> Vec<Self> {
        let avx2 = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
        let avx512 = avx2 && is_x86_feature_detected!("avx512f");
        let sets = [avx2.then_some(false), avx512.then_some(true)];
        sets.into_iter().flatten().map(|is_avx512| Self { is_avx512 }).collect()
    }

    /// The widest, unless `PROOF_SIMD` names one of the kernels' narrower sets.
    pub fn configured() -> Self {
        static CONFIGURED: OnceLock<InstructionSet> = OnceLock::new();
        *CONFIGURED.get_or_init(|| {
            let name = env::var("PROOF_SIMD").unwrap_or_default().trim().to_ascii_lowercase();
            let available = Self::available();
            let is_narrow = matches!(&*name, "avx2" | "baseline");
            let chosen = if is_narrow { available.first() } else { available.last() };
            *chosen.unwrap_or_else(|| stop(format_args!("this processor lacks AVX2 or FMA")))
        })
    }

    pub fn is_avx512(self) -> bool {
        self.is_avx512
    }

    /// Does `work`, which must be marked `#[inline(always)]` to be compiled for this set.
    #[inline(always)]
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        // SAFETY: only `available` makes a set, and only of what the processor has.
        unsafe { if self.is_avx512 { with_avx512(work) } else { with_avx2(work) } }
    }
}

#[target_feature(enable = "avx2,fma")]
pub fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[target_feature(enable = "avx512f,avx2,fma")]
pub fn with_avx512<T>(work: impl FnOnce() -> T) -> T {
    work()
}
