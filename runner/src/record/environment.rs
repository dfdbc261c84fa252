//! Where a run took place: the machine and the libraries.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::keys::unique_keys;
use crate::project::cell::{COMMAND_BACKEND, Target};
use crate::project::device::Accelerator;

pub(crate) const HASH_SEED_VARIABLE: &str = "PYTHONHASHSEED";
pub(crate) const DEFAULT_HASH_SEED: &str = "0";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Environment {
    pub accelerator: Accelerator,
    /// False when a command did not say which accelerator it used.
    pub accelerator_verified: bool,
    pub backend: String,
    pub device: Option<String>,
    pub threads: usize,
    pub os: String,
    pub arch: String,
    /// Those that change which instructions numerical code picks.
    pub cpu_features: Vec<String>,
    /// Of a compiled proof.
    pub compiler: Option<String>,
    /// What a command got, which orders Python's sets. Older records lack it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub python_hash_seed: Option<String>,
    /// The version of our arithmetic, for a command in which `same_bits` held.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub same_bits: Option<u32>,
    /// How a compiled proof was compiled, such as its `profile` and `rustflags`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty", deserialize_with = "unique_keys")]
    pub build: BTreeMap<String, String>,
    #[serde(deserialize_with = "unique_keys")]
    pub versions: BTreeMap<String, String>,
}

impl Environment {
    /// This machine, as far as it is known before any device is opened.
    pub(crate) fn here(target: &Target, threads: usize) -> Self {
        Self {
            accelerator: target.accelerator,
            accelerator_verified: false,
            backend: target.backend.clone(),
            device: None,
            threads,
            os: std::env::consts::OS.to_owned(),
            arch: std::env::consts::ARCH.to_owned(),
            cpu_features: cpu_features(),
            compiler: (target.backend != COMMAND_BACKEND)
                .then(|| env!("PROOF_RUNNER_COMPILER").to_owned()),
            python_hash_seed: None,
            same_bits: None,
            build: BTreeMap::new(),
            versions: BTreeMap::new(),
        }
    }

    pub(crate) fn target(&self) -> Target {
        Target { accelerator: self.accelerator, backend: self.backend.clone() }
    }

    /// Whether a command was asked for a GPU and did not say that it used one. To be wrong about
    /// the CPU is harmless enough to leave to `show`.
    pub(crate) fn is_unverified_gpu(&self) -> bool {
        !self.accelerator_verified && self.accelerator != Accelerator::Cpu
    }

    /// The facts in which this machine and binary differ, of those that need no device opened.
    pub(crate) fn changed_here(&self) -> Vec<String> {
        let here = Self::here(&self.target(), self.threads);
        let facts = [
            ("os", self.os == here.os),
            ("arch", self.arch == here.arch),
            // Under `same_bits` they choose nothing.
            ("cpu_features", self.cpu_features == here.cpu_features || self.same_bits.is_some()),
            ("compiler", self.compiler == here.compiler),
        ];
        facts.into_iter().filter(|(_, same)| !same).map(|(name, _)| name.to_owned()).collect()
    }

    /// Every known fact by name, for showing and comparing.
    pub(crate) fn facts(&self) -> BTreeMap<String, String> {
        let own = [
            ("accelerator", Some(self.accelerator.to_string())),
            ("backend", Some(self.backend.clone())),
            ("device", self.device.clone()),
            ("threads", Some(self.threads.to_string())),
            ("os", Some(self.os.clone())),
            ("arch", Some(self.arch.clone())),
            ("cpu_features", Some(self.cpu_features.join(" "))),
            ("compiler", self.compiler.clone()),
            ("same_bits", self.same_bits.map(|version| format!("arithmetic {version}"))),
            // The default is no news, and must not set a record apart from older ones.
            (
                "python_hash_seed",
                self.python_hash_seed.clone().filter(|it| it != DEFAULT_HASH_SEED),
            ),
        ];
        let own = own.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
        let versions = self
            .versions
            .iter()
            .map(|(name, version)| (format!("versions.{name}"), version.clone()));
        let build = self.build.iter().map(|(name, value)| (format!("build.{name}"), value.clone()));
        own.chain(build).chain(versions).collect()
    }
}

fn cpu_features() -> Vec<String> {
    macro_rules! detected {
        ($test:ident: $($feature:tt),*) => { [$(($feature, std::arch::$test!($feature))),*] };
    }
    #[cfg(target_arch = "x86_64")]
    let features = detected!(is_x86_feature_detected: "sse4.2", "avx", "avx2", "fma", "avx512f");
    #[cfg(target_arch = "aarch64")]
    let features = detected!(is_aarch64_feature_detected: "neon", "fp16", "dotprod", "sve");
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let features: [(&str, bool); 0] = [];
    features.into_iter().filter(|(_, present)| *present).map(|(name, _)| name.to_owned()).collect()
}
