//! The proofs compiled into a binary, and the devices that they can run on.

use std::sync::OnceLock;

use anyhow::{Context as _, Result, anyhow, ensure};
use proof_runner_build::{Entry, Sources, Table};

use super::cell::{COMMAND_BACKEND, Target};
use super::context::Context;
use super::device::{Accelerator, Backends, CpuOnly, Device};
use super::diagnostics::{Lines, write_lines};
use super::measurements::Measurements;
use super::registry::{self, Kind, Proof, Registry};
use super::{name, text};

const OWN_SOURCES: &str = include_str!(concat!(env!("OUT_DIR"), "/sources.json"));

type Prove = fn(&Context) -> Result<Measurements>;
/// A compiled proof: its module, file, story, source text and function.
pub(crate) type Module = Entry<Prove>;

/// The proofs compiled into a binary. [`suite!`](crate::suite!) makes one, and the default has none.
#[must_use]
pub struct Suite {
    pub(crate) modules: &'static [Module],
    pub(crate) registry: Option<&'static str>,
    pub(crate) backends: Box<dyn Backends>,
    manifests: Vec<&'static str>,
    sources: OnceLock<Sources>,
}

impl Default for Suite {
    fn default() -> Self {
        Self {
            modules: &[],
            registry: None,
            backends: Box::new(CpuOnly),
            manifests: Vec::new(),
            sources: OnceLock::new(),
        }
    }
}

impl Suite {
    #[doc(hidden)]
    pub fn from_table(table: Table<Prove>) -> Self {
        let manifests = vec![table.sources, OWN_SOURCES, proof_math::SOURCES];
        Self { modules: table.proofs, registry: table.registry, manifests, ..Self::default() }
    }

    /// Adds a library to the `code` fingerprint of every proof. `sources` is the text of the
    /// `sources.json` that the library's build script wrote.
    pub fn depends_on(mut self, sources: &'static str) -> Self {
        self.manifests.push(sources);
        self.sources.take();
        self
    }

    /// Sets the backends that `--accelerator` and `--backend` choose among.
    pub fn backends(mut self, backends: impl Backends + 'static) -> Self {
        self.backends = Box::new(backends);
        self.sources.take();
        self
    }

    /// Checks that the text of a registry is valid and in step with the compiled proofs: each
    /// `module` exists, and each proof has an ID. It is meant for a suite's tests.
    pub fn check_registry(&self, registry: &str) -> Result<()> {
        let problems = self.out_of_step(&Registry::parse(registry, registry::FILE_NAME)?);
        ensure!(problems.is_empty(), problems.join("\n"));
        Ok(())
    }

    pub(crate) fn out_of_step(&self, registry: &Registry) -> Vec<String> {
        let absent =
            |proof: &Proof| Some(format!("{}: {}", proof.id, self.module(proof.module()?).err()?));
        let unlisted = |entry: &&Module| {
            registry.proofs.iter().all(|proof| proof.module() != Some(entry.module))
        };
        let unlisted = self.modules.iter().filter(unlisted);
        let unlisted = unlisted
            .map(|entry| format!("no ID in the registry names the module `{}`", entry.module));
        registry.proofs.iter().filter_map(absent).chain(unlisted).collect()
    }

    pub(crate) fn module(&self, module: &str) -> Result<&'static Module> {
        ensure!(
            !self.modules.is_empty(),
            "the module `{module}` is not compiled into this binary; use the suite's own, as in `cargo run --release -- …`"
        );
        let known = self.modules.iter().map(|entry| entry.module);
        let found = self.modules.iter().find(|entry| entry.module == module);
        found.ok_or_else(|| anyhow!("this binary has {}", name::unknown("module", module, known)))
    }

    pub(crate) fn sources(&self) -> Result<&Sources> {
        if let Some(sources) = self.sources.get() {
            return Ok(sources);
        }
        let sources = Sources::parse(self.manifests.iter().copied(), &self.backends.names())?;
        Ok(self.sources.get_or_init(|| sources))
    }

    /// The same for two binaries only if they were built from the same sources in the same way.
    pub(crate) fn build_digest(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        self.manifests.iter().for_each(|manifest| _ = hasher.update(manifest.as_bytes()));
        hasher.finalize().to_string()
    }

    /// Where compiled proofs run on an accelerator. It never probes the machine.
    pub(crate) fn target(&self, accelerator: Accelerator, backend: Option<&str>) -> Result<Target> {
        let backend = backend.unwrap_or_else(|| self.backends.default_backend(accelerator));
        let names = self.backends.names();
        ensure!(names.contains(&backend), name::unknown("backend", backend, names));
        Ok(Target { accelerator, backend: backend.to_owned() })
    }

    /// As [`Self::target`], for any proof. A command proof ignores `backend`.
    pub(crate) fn target_of(
        &self,
        proof: &Proof,
        accelerator: Accelerator,
        backend: Option<&str>,
    ) -> Result<Target> {
        match proof.kind {
            Kind::Compiled { .. } => self.target(accelerator, backend),
            Kind::Command { .. } => Ok(Target { accelerator, backend: COMMAND_BACKEND.to_owned() }),
        }
    }

    /// Whether cells can take whichever cores are idle, since their results cannot show it.
    pub(crate) fn takes_any_threads(&self, Target { accelerator, backend }: &Target) -> bool {
        *accelerator == Accelerator::Cpu
            && backend != COMMAND_BACKEND
            && self.backends.same_bits_on_any_threads(backend)
    }

    /// Probes for the device of a target.
    pub(crate) fn open(&self, target: &Target) -> Result<Device> {
        let device = self.backends.open(target.accelerator, &target.backend);
        let device = device.with_context(|| format!("cannot run on {target}"))?;
        let (accelerator, backend) = (device.accelerator(), device.backend());
        let as_asked = accelerator == target.accelerator && backend == target.backend;
        ensure!(
            as_asked,
            "cannot run on {target}: the device that opened is {accelerator}/{backend}"
        );
        Ok(device)
    }

    /// As [`Self::probe`], with the suite's advice when `auto` falls back to the CPU.
    pub(crate) fn choose(
        &self,
        accelerator: Option<Accelerator>,
        backend: Option<&str>,
    ) -> Result<Accelerator> {
        let found = self.probe(accelerator, backend)?.accelerator;
        let fell_back = accelerator.is_none() && found == Accelerator::Cpu;
        if let Some(hint) = fell_back.then(|| self.backends.hint()).flatten() {
            write_lines(format!("note: {hint}").lines().map(text::plain));
        }
        Ok(found)
    }

    /// Probes for a target that opens. With no accelerator it is the first that does.
    pub(crate) fn probe(
        &self,
        accelerator: Option<Accelerator>,
        backend: Option<&str>,
    ) -> Result<Target> {
        let open = |accelerator| {
            let target = self.target(accelerator, backend)?;
            self.open(&target).map(|_| target)
        };
        match accelerator {
            Some(accelerator) => open(accelerator),
            None => open(Accelerator::Gpu).or_else(|no_gpu| {
                let other = open(Accelerator::Mps).or_else(|_| open(Accelerator::Cpu));
                // A backend such as cuda has no CPU, and the reason of interest is then the GPU's.
                other.map_err(|no_cpu| {
                    match no_gpu.root_cause().to_string() == no_cpu.root_cause().to_string() {
                        true => no_gpu,
                        false => anyhow!(Lines(vec![format!("{no_gpu:#}"), format!("{no_cpu:#}")])),
                    }
                })
            }),
        }
    }
}
