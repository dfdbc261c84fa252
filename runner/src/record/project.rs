//! A registry, the binary that reads it, and the folder that its evidence goes to.

use std::collections::BTreeMap;
use std::path::{self, Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread;

use anyhow::{Context, Result, bail, ensure};
use proof_runner_build::Sources;

use super::fingerprint::{self, Inputs};
use super::results::{ResultsFolder, Stored};
use super::{Git, Outcome};
use crate::inputs::digests::Digests;
use crate::inputs::made::Ledger;
use crate::inputs::{self, Comparison, Input, Layout, Machine, Manifest, Scope, Sight, State};
use crate::project::cell::{Budget, Cell, Target};
use crate::project::device::Accelerator;
use crate::project::lock::Lock;
use crate::project::name::ProofId;
use crate::project::registry::{self, BASE_VARIANT, Kind, Proof, Registry};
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
    pub results: ResultsFolder,
    /// The only inputs that each proof may be run on, for work that was planned earlier.
    held: OnceLock<BTreeMap<ProofId, Inputs>>,
    digests: Digests,
    locks: Mutex<BTreeMap<String, ReadLock>>,
    checkout: Mutex<Option<Arc<Result<Checkout>>>>,
    orphans: OnceLock<Vec<Vec<Stored>>>,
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
        let results = ResultsFolder::of_registry(results, &registry);
        Ok(Self {
            suite,
            root,
            registry_path,
            registry,
            results,
            held: OnceLock::new(),
            digests: Digests::default(),
            locks: Mutex::default(),
            checkout: Mutex::default(),
            orphans: OnceLock::new(),
            git: OnceLock::new(),
        })
    }

    /// Forgets what this process has seen of the sources, so that a verdict after a long wait is
    /// about those that are there now.
    pub(crate) fn look_again(&self) {
        *self.checkout.lock().unwrap_or_else(PoisonError::into_inner) = None;
        self.digests.look_again();
        self.results.look_again();
    }

    /// From now on, [`Self::declared_for_run`] refuses any other inputs than these.
    pub(crate) fn hold(&self, inputs: BTreeMap<ProofId, Inputs>) {
        let _ = self.held.set(inputs);
    }

    /// The inputs that a run would have before it starts, on one backend or else on any. Those of a
    /// compiled proof are this binary's.
    pub(crate) fn declared(&self, proof: &Proof, backend: Option<&str>) -> Result<Manifest> {
        let own = |proof: &Proof| match &proof.kind {
            Kind::Compiled { module } => {
                let inputs =
                    self.suite.sources()?.inputs(self.suite.module(module)?.module, backend);
                Ok(Manifest::of_build(inputs.context("the build left no digest of its module")?))
            }
            Kind::Command { command, .. } => {
                self.scope(proof)?.declared(command, &proof.needs, &self.digests)
            }
        };
        let own = |proof: &Proof| own(proof).with_context(|| proof.id.to_string());
        let mut manifest = own(proof)?;
        for fixture in self.registry.fixtures_of(proof) {
            manifest.fixtures.insert(fixture.id.to_string(), own(fixture)?.into());
        }
        Ok(manifest)
    }

    /// For a cell that is about to start.
    pub(crate) fn declared_for_run(&self, proof: &Proof, backend: &str) -> Result<Manifest> {
        self.digests.look_again();
        if let Some(held) = self.held.get().and_then(|held| held.get(&proof.id)) {
            let changed = fingerprint::differing(held, &self.declared(proof, None)?.digests());
            let names = text::some_of(&changed);
            ensure!(
                changed.is_empty(),
                "refusing to run, as the sources have changed since submission: {names}"
            );
        }
        self.declared(proof, Some(backend))
    }

    /// What a current record has. It is [`Self::declared`], unless the checkout has changed since
    /// this binary was built: evidence is about the checkout.
    pub(crate) fn declared_in_checkout(
        &self,
        proof: &Proof,
        backend: Option<&str>,
    ) -> Result<Manifest> {
        let mut built = self.declared(proof, backend)?;
        if let Some(module) = proof.module() {
            match (*self.checkout()).as_ref().ok().and_then(|it| it.sources.inputs(module, backend))
            {
                Some(inputs) => return Ok(Manifest::of_build(inputs)),
                // No record can be of a checkout that would not build this proof.
                None => built.declare(Input::Built("checkout".to_owned()), State::Present),
            }
        }
        Ok(built)
    }

    /// Compares manifests of a proof with this machine, each beside what is declared today.
    pub(crate) fn compare<'m>(
        &self,
        proof: &Proof,
        sight: Sight,
        pairs: impl IntoIterator<Item = (&'m Manifest, &'m Manifest)>,
    ) -> Result<Vec<Comparison>> {
        let own = proof.module().is_none().then(|| self.scope(proof)).transpose()?;
        let (fixtures, ledger) = (self.fixture_scopes(proof)?, self.ledger());
        let scopes = fixtures.iter().map(|(name, scope)| (Some(*name), scope));
        let machine = Machine::new(
            scopes.chain(own.as_ref().map(|it| (None, it))),
            &self.digests,
            &ledger,
            sight,
        );
        let compare = |(then, declared)| inputs::compare(then, declared, &machine.survey(then));
        Ok(pairs.into_iter().map(compare).collect())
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

    fn lock(&self, file: &str) -> Result<Arc<Lock>> {
        let digests =
            |lock: &Lock| lock.files.iter().map(|it| self.digests.of_path(it).ok()).collect();
        let mut locks = self.locks.lock().unwrap_or_else(PoisonError::into_inner);
        if locks.get(file).is_none_or(|(lock, then)| *then != digests(lock)) {
            let lock = Arc::new(Lock::read(&self.root.join(file))?);
            let now: Vec<_> = digests(&lock);
            locks.insert(file.to_owned(), (lock, now));
        }
        Ok(Arc::clone(&locks[file].0))
    }

    pub(crate) fn layout(&self) -> Layout {
        let proofs = self.registry.proofs.iter().map(|proof| proof.id.to_ascii_lowercase());
        Layout {
            root: self.root.clone(),
            results: self.results.root().to_owned(),
            proofs: proofs.collect(),
        }
    }

    pub(crate) fn scope(&self, proof: &Proof) -> Result<Scope> {
        let reads = proof.reads().cloned().unwrap_or_default();
        let lock = reads.lock.as_ref().map(|lock| self.lock(lock)).transpose()?;
        Scope::new(self.layout(), reads, lock)
    }

    pub(crate) fn fixture_scopes(&self, proof: &Proof) -> Result<Vec<(&str, Scope)>> {
        let fixtures = self.registry.fixtures_of(proof).into_iter();
        fixtures.map(|fixture| Ok((&*fixture.id, self.scope(fixture)?))).collect()
    }

    pub(crate) fn ledger(&self) -> Ledger<'_> {
        Ledger::new(&self.root, &self.digests)
    }

    /// The unretracted misses of each proof that the registry no longer has. No list is empty.
    pub(crate) fn orphaned_misses(&self) -> &[Vec<Stored>] {
        let is_miss = |Stored { record, retraction, .. }: &Stored| {
            retraction.is_none()
                && record.outcome == Outcome::NotMet
                && record.budget() == Budget::Full
        };
        self.orphans.get_or_init(|| {
            let all =
                self.results.unregistered().into_iter().map(|id| self.results.load(&id).records);
            let misses = all.map(|records| Vec::from_iter(records.into_iter().filter(is_miss)));
            misses.filter(|misses| !misses.is_empty()).collect()
        })
    }

    pub(crate) fn fixture(&self, name: &str, same_bits: bool) -> Option<&Proof> {
        self.registry.fixtures_with(same_bits).iter().find(|fixture| *fixture.id == *name)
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

    pub(crate) fn warn_if_outdated(&self) {
        self.outdated().inspect(|outdated| warn_once!("{outdated}"));
    }

    /// Does `work`, and meanwhile asks git and compares the checkout with this binary.
    pub(crate) fn looking_at_checkout<T>(&self, work: impl FnOnce() -> T) -> T {
        thread::scope(|scope| {
            scope.spawn(|| self.git());
            scope.spawn(|| self.warn_if_outdated());
            work()
        })
    }

    pub(crate) fn git(&self) -> Option<Git> {
        self.git.get_or_init(|| Git::of(&self.root, self.results.root())).clone()
    }
}
