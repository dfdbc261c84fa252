//! A registry, the binary that reads it, and the folder that its evidence goes to.

use std::collections::BTreeMap;
use std::path::{self, Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result, bail, ensure};
use proof_runner_build::Sources;

use super::Git;
use super::digests::Digests;
use super::earlier::Earlier;
use super::fingerprint::{self, Code};
use super::scope::Scope;
use super::store::Store;
use crate::project::cell::{Budget, Cell, Target};
use crate::project::device::Accelerator;
use crate::project::lock::Lock;
use crate::project::name::ProofId;
use crate::project::registry::{self, BASE_VARIANT, Kind, Proof, Registry};
use crate::project::sources::{self, Exclusions};
use crate::project::suite::Suite;
use crate::project::{limits, text};

pub(crate) const RESULTS_FOLDER: &str = "results";

#[derive(Debug, thiserror::Error)]
#[error(
    "there is no registry.toml in this folder or above it; start a project with `init`, or name one with --root"
)]
pub(crate) struct NoProject;

pub(crate) struct Project<'a> {
    pub suite: &'a Suite,
    /// The registry's folder, or the working directory for one that is compiled in. Absolute.
    pub root: PathBuf,
    /// `None` for a registry that is compiled in.
    pub registry_path: Option<PathBuf>,
    pub registry: Registry,
    pub store: Store,
    command_codes: Mutex<BTreeMap<ProofId, Arc<Code>>>,
    /// Whether a cell may run only the code that this process first saw.
    code_is_held: AtomicBool,
    digests: Digests,
    locks: Mutex<BTreeMap<String, ReadLock>>,
    earlier: Mutex<BTreeMap<ProofId, Arc<Earlier>>>,
    checkout: Mutex<Option<Arc<Result<Checkout>>>>,
    git: OnceLock<Option<Git>>,
}

/// A lock, and the digests of the files that it was read from.
type ReadLock = (Arc<Lock>, Vec<Option<String>>);

/// The sources of the compiled proofs as they are on disk.
struct Checkout {
    sources: Sources,
    /// The inputs that differ from those of this binary.
    changed: Vec<String>,
}

impl<'a> Project<'a> {
    /// Opens the project in `root`, or else the nearest one, or else the one that is compiled in.
    pub(crate) fn open(
        suite: &'a Suite,
        root: Option<&Path>,
        results: Option<&Path>,
    ) -> Result<Self> {
        let here = std::env::current_dir().context("cannot read the working directory")?;
        let folder = match root {
            Some(root) => Some(
                root.canonicalize()
                    .with_context(|| format!("cannot open --root {}", root.display()))?,
            ),
            None => here
                .ancestors()
                .find(|folder| folder.join(registry::FILE_NAME).exists())
                .map(Path::to_owned),
        };
        let registry_path = folder.as_ref().map(|folder| folder.join(registry::FILE_NAME));
        let registry = match (&registry_path, suite.registry) {
            (Some(path), _) => {
                let origin = text::path(path);
                let text = limits::read_text(path, limits::REGISTRY_BYTES);
                Registry::parse(&text.with_context(|| format!("cannot read {origin}"))?, &origin)?
            }
            (None, Some(text)) => Registry::parse(text, "the compiled-in registry")?,
            (None, None) => bail!(NoProject),
        };
        let root = folder.unwrap_or(here);
        let results = results.map_or(Ok(root.join(RESULTS_FOLDER)), path::absolute)?;
        let store = Store::of_registry(results, &registry);
        Ok(Self {
            suite,
            root,
            registry_path,
            registry,
            store,
            command_codes: Mutex::default(),
            code_is_held: AtomicBool::new(false),
            digests: Digests::default(),
            locks: Mutex::default(),
            earlier: Mutex::default(),
            checkout: Mutex::default(),
            git: OnceLock::new(),
        })
    }

    /// Forgets what this process has seen of the sources, so that a verdict after a long wait is
    /// about those that are there now.
    pub(crate) fn look_again(&self) {
        self.command_codes.lock().unwrap_or_else(PoisonError::into_inner).clear();
        *self.checkout.lock().unwrap_or_else(PoisonError::into_inner) = None;
        self.digests.forget_unsettled();
        self.store.look_again();
    }

    /// From now on, [`Self::code_to_run`] refuses any code but [`Self::code`].
    pub(crate) fn hold_code(&self) {
        self.code_is_held.store(true, Ordering::Relaxed);
    }

    /// The code of a cell that is about to start.
    pub(crate) fn code_to_run(&self, proof: &Proof, backend: &str) -> Result<Code> {
        let now = self.code_now(proof, Some(backend))?;
        if self.code_is_held.load(Ordering::Relaxed) {
            let changed =
                fingerprint::differing(&self.code(proof, Some(backend))?.inputs, &now.inputs);
            ensure!(
                changed.is_empty(),
                "refusing to run, as the sources have changed since submission: {}",
                text::some_of(&changed)
            );
        }
        Ok(now)
    }

    /// The code of a proof as this process first saw it, on one backend or else on any.
    pub(crate) fn code(&self, proof: &Proof, backend: Option<&str>) -> Result<Arc<Code>> {
        if proof.module().is_some() {
            return self.read_code(proof, backend).map(Arc::new);
        }
        let mut codes = self.command_codes.lock().unwrap_or_else(PoisonError::into_inner);
        if !codes.contains_key(&proof.id) {
            let code = self.read_code(proof, backend)?;
            if let Kind::Command { command, sources, .. } = &proof.kind
                && let Some(script) = code.unseen_script(&self.root, command)
                && !self.will_observe(proof, sources, script)
            {
                warn_once!(
                    "{}: an edit to {script} would leave its records current; add it to `sources`",
                    proof.id
                );
            }
            codes.insert(proof.id.clone(), Arc::new(code));
        }
        Ok(Arc::clone(&codes[&proof.id]))
    }

    /// The code that a current record has. It is [`Self::code`], unless the checkout has changed
    /// since this binary was built: evidence is about the checkout.
    pub(crate) fn current_code(&self, proof: &Proof, backend: Option<&str>) -> Result<Arc<Code>> {
        let built = self.code(proof, backend)?;
        let Some(module) = proof.module() else {
            return Ok(built);
        };
        let checkout = self.checkout();
        let checkout = (*checkout).as_ref().ok();
        let inputs = checkout.and_then(|checkout| checkout.sources.inputs(module, backend));
        Ok(Arc::new(Code::new(inputs.unwrap_or_else(|| {
            // No record can be of a checkout that would not build this proof.
            let mut inputs = (*built.inputs).clone();
            inputs.insert("checkout".to_owned(), String::new());
            inputs
        }))))
    }

    fn checkout(&self) -> Arc<Result<Checkout>> {
        let read = || {
            let built = self.suite.sources()?;
            for name in built.unseen_crates() {
                warn_once!(
                    "an edit to the local crate `{name}` would leave records current; add it with \
                     `depends_on`, or name it in `computes_with` if only its version matters or \
                     a `[patch]` in Cargo.toml supplies it"
                );
            }
            if built.lock_was_ignored() {
                warn_once!(
                    "this binary may hold other versions of crates than its records name; install \
                     it again with --locked"
                );
            }
            let sources = built.on_disk(&self.root)?;
            let changed = built.differing(&sources);
            Ok(Checkout { sources, changed })
        };
        let mut checkout = self.checkout.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(checkout.get_or_insert_with(|| Arc::new(read())))
    }

    /// The code that would run at this moment: a command's sources can be edited at any time.
    pub(crate) fn code_now(&self, proof: &Proof, backend: Option<&str>) -> Result<Code> {
        self.digests.forget_unsettled();
        self.read_code(proof, backend)
    }

    /// With the inputs of its fixtures.
    fn read_code(&self, proof: &Proof, backend: Option<&str>) -> Result<Code> {
        let add = |code: Code, fixture: &Proof| {
            Ok(code.with_fixture(&fixture.id, &self.read_own_code(fixture, None)?))
        };
        self.registry
            .fixtures_of(proof)
            .into_iter()
            .try_fold(self.read_own_code(proof, backend)?, add)
    }

    fn read_own_code(&self, proof: &Proof, backend: Option<&str>) -> Result<Code> {
        let code = || match &proof.kind {
            Kind::Compiled { module } => {
                let inputs =
                    self.suite.sources()?.inputs(self.suite.module(module)?.module, backend);
                Ok(Code::new(inputs.context("the build left no digest of its module")?))
            }
            Kind::Command { command, sources, lock, .. } => {
                let has_lock = lock.as_ref().map(|lock| self.lock(lock)).transpose()?.is_some();
                let skipped = self.skipped();
                Code::of_command(&self.root, command, sources, has_lock, &skipped, &self.digests)
            }
        };
        code().map(|code| code.needing(&proof.needs)).with_context(|| proof.id.to_string())
    }

    /// The registry is among them because a changed check must not make records stale.
    fn skipped(&self) -> [PathBuf; 3] {
        let in_root = |name| self.root.join(name);
        [self.store.root().to_owned(), in_root(RESULTS_FOLDER), in_root(registry::FILE_NAME)]
    }

    fn lock(&self, file: &str) -> Result<Arc<Lock>> {
        let digests = |lock: &Lock| lock.files.iter().map(|it| self.digests.of(it).ok()).collect();
        let mut locks = self.locks.lock().unwrap_or_else(PoisonError::into_inner);
        if locks.get(file).is_none_or(|(lock, then)| *then != digests(lock)) {
            let lock = Arc::new(Lock::read(&self.root.join(file))?);
            let now: Vec<_> = digests(&lock);
            locks.insert(file.to_owned(), (lock, now));
        }
        Ok(Arc::clone(&locks[file].0))
    }

    pub(crate) fn scope<'s>(&'s self, proof: &'s Proof) -> Result<Scope<'s>> {
        let (sources, lock) = match &proof.kind {
            Kind::Command { sources, lock, .. } => (sources.as_slice(), lock.as_ref()),
            Kind::Compiled { .. } => (&[][..], None),
        };
        Ok(Scope {
            root: &self.root,
            sources,
            lock: lock.map(|lock| self.lock(lock)).transpose()?,
            excluded: Exclusions::new(sources)?,
            skipped: self.skipped(),
            store: &self.store,
            digests: &self.digests,
        })
    }

    pub(crate) fn fixture(&self, name: &str) -> Option<&Proof> {
        self.registry.fixtures.iter().find(|fixture| *fixture.id == *name)
    }

    /// From the records that a command proof had when this process first asked, or for a fixture,
    /// those of the proofs that need it.
    pub(crate) fn earlier(&self, proof: &Proof) -> Arc<Earlier> {
        if proof.module().is_some() {
            return Arc::default();
        }
        // A smoke run leaves files behind as any other does.
        let records = |proof: &Proof| {
            let files = [self.store.load(&proof.id), self.store.load_smoke(&proof.id)];
            Vec::from_iter(files.into_iter().flat_map(|files| files.records))
        };
        let needs_it =
            |user: &&Proof| self.registry.fixtures_of(user).iter().any(|it| it.id == proof.id);
        let users = self.registry.proofs.iter().filter(needs_it);
        let read = || match self.fixture(&proof.id) {
            Some(_) => Arc::new(Earlier::of_fixture(&proof.id, users.flat_map(records))),
            None => Arc::new(Earlier::of(records(proof))),
        };
        let mut earlier = self.earlier.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(earlier.entry(proof.id.clone()).or_insert_with(read))
    }

    /// Whether a command is expected to report its inputs, the script among them.
    fn will_observe(&self, proof: &Proof, sources: &[String], script: &str) -> bool {
        let text = || limits::read_text(&self.root.join(script), limits::STORY_BYTES);
        !sources::lists_any(sources)
            || text().is_ok_and(|text| text.contains("proof_runner"))
            || self.earlier(proof).names.contains(script.trim_start_matches("./"))
    }

    /// The digest of any file, which is hashed once for as long as it is untouched.
    pub(crate) fn digests(&self) -> &Digests {
        &self.digests
    }

    /// Where a proof runs on an accelerator. It never probes, and a command proof ignores `backend`.
    pub(crate) fn target(
        &self,
        proof: &Proof,
        accelerator: Accelerator,
        backend: Option<&str>,
    ) -> Result<Target> {
        self.suite.target_of(proof, accelerator, backend)
    }

    /// A full run of the default seed and the base variant, on the CPU.
    pub(crate) fn default_cell(&self, proof: &Proof) -> Result<Cell> {
        Ok(Cell {
            proof: proof.id.clone(),
            variant: BASE_VARIANT.to_owned(),
            target: self.target(proof, Accelerator::Cpu, None)?,
            budget: Budget::Full,
            seed: proof.seed,
        })
    }

    /// The story of a proof in Markdown, if it has one that this binary can see.
    pub(crate) fn story(&self, proof: &Proof) -> Result<Option<String>> {
        let story = match &proof.kind {
            Kind::Compiled { module } => {
                self.suite.module(module).ok().map(|module| module.story.to_owned())
            }
            Kind::Command { story: None, .. } => None,
            Kind::Command { story: Some(file), .. } => {
                let text = limits::read_text(&self.root.join(file), limits::STORY_BYTES);
                Some(text.with_context(|| format!("{}: cannot read the story {file}", proof.id))?)
            }
        };
        Ok(story.filter(|story| !story.trim().is_empty()))
    }

    /// Says how the checkout differs from what this binary was built from, if it does.
    pub(crate) fn outdated(&self) -> Option<String> {
        if self.suite.modules.is_empty() {
            return None;
        }
        let how = match &*self.checkout() {
            Ok(Checkout { changed, .. }) if changed.is_empty() => return None,
            Ok(Checkout { changed, .. }) => format!("{} changed", text::some_of(changed)),
            Err(error) => format!("{error:#}"),
        };
        Some(format!("this binary is older than its checkout ({how}); rebuild it"))
    }

    pub(crate) fn git(&self) -> Option<Git> {
        self.git.get_or_init(|| Git::of(&self.root, self.store.root())).clone()
    }
}
