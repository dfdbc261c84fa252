//! What a running proof can ask for and report.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::curve::Curve;
use super::device::Device;
use super::examples::Writer;
use super::links::{self, Links};
use super::node::{Model, Node};
use super::number::Number;
use super::registry::Params;
use super::share::Share;
use super::stream::Stream;
use super::trace::Trace;
use super::{limits, name};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// The cell that a proof is running: its seed, step cap, parameters and device.
pub struct Context {
    pub(crate) seed: u64,
    pub(crate) cap: Option<u64>,
    pub(crate) threads: usize,
    pub(crate) share: Share,
    pub(crate) params: Params,
    pub(crate) device: Device,
    pub(crate) journal: Journal,
    pub(crate) examples: Writer,
    pub(crate) on_progress: Box<dyn Fn(Progress) + Send + Sync>,
}

/// How far a stage has trained.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Progress {
    pub stage: String,
    pub step: u64,
    pub steps: u64,
    pub loss: Option<Number>,
}

/// What a proof has done so far. It is shared, so that it can be read after a panic.
#[derive(Clone, Default)]
pub(crate) struct Journal(Arc<Mutex<Entries>>);

#[derive(Default)]
struct Entries {
    asked: BTreeSet<String>,
    asked_for_steps: bool,
    models: Vec<Model>,
    links: Links,
    stages: Vec<StageEntry>,
}

struct StageEntry {
    curve: Curve,
    /// The highest step that [`Stage::step`] was given.
    reached: Option<u64>,
    stopped_early: bool,
    /// The first step whose digest a trace cannot hold.
    bad_digest: Option<usize>,
}

/// The training of one model: a progress bar now, and a loss curve in the record.
///
/// Steps count from 1. A stage that reports steps and ends before its last makes the run an error,
/// unless its loss diverged or it called [`stop_early`](Self::stop_early).
pub struct Stage<'a> {
    context: &'a Context,
    index: usize,
    reported_at: Option<Instant>,
    diverged: bool,
}

impl Context {
    /// A context that reports to no one, for calling a proof from a unit test.
    /// `steps` caps training as `--steps` does.
    pub fn for_test(seed: u64, steps: Option<usize>, device: Device) -> Self {
        Self {
            seed,
            cap: steps.map(|steps| steps as u64),
            threads: 1,
            share: Share::of(1),
            params: Params::new(),
            device,
            journal: Journal::default(),
            examples: Writer::default(),
            on_progress: Box::new(drop),
        }
    }

    /// Gives a [test's context](Self::for_test) this many threads, as `--threads` would.
    #[must_use]
    pub fn with_threads(self, threads: usize) -> Self {
        Self { threads, share: Share::of(threads), ..self }
    }

    /// The seed of the cell. Draw from [`stream`](Self::stream) and not from `seed + 1`, which is
    /// the seed of the next cell.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// A portable random stream that depends only on the seed and on `name`.
    pub fn stream(&self, name: &str) -> Stream {
        Stream::new(self.seed, name)
    }

    /// How many steps to train for: `full`, fewer in a smoke or ladder run, and zero in the
    /// `untrained` variant. There it is an error never to ask, or to report a step or a training loss.
    pub fn steps(&self, full: usize) -> usize {
        self.journal.entries().asked_for_steps = true;
        self.cap.map_or(full, |cap| cap.min(full as u64) as usize)
    }

    /// The most threads that the proof may keep busy, which is fixed for the cell.
    pub fn threads(&self) -> usize {
        self.threads
    }

    /// How many of those [`threads`](Self::threads) to keep busy from moment to moment. It is all
    /// of them, unless the backend has [the same bits on any
    /// number](crate::Backends::same_bits_on_any_threads) and other cells are running.
    pub fn share(&self) -> Share {
        self.share.clone()
    }

    /// The device to compute on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// A parameter of the variant, or `None` if the variant does not set it.
    ///
    /// A parameter that the proof never asks for makes the run an error, so that a typo cannot pass
    /// for an experiment.
    pub fn param<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        self.journal.entries().asked.insert(name.to_owned());
        let value = self.params.get(name).map(T::deserialize).transpose();
        value.with_context(|| format!("the parameter `{name}` has the wrong type"))
    }

    /// Keeps the structure of a model in the record, in place of any of the same name.
    pub fn describe(&self, name: &str, tree: Node) {
        let models = &mut self.journal.entries().models;
        models.retain(|model| model.name != name);
        models.push(Model { name: name.to_owned(), tree });
    }

    /// Keeps an `http` or `https` address in the record, such as that of this run in a tracker.
    pub fn link(&self, name: &str, url: &str) -> Result<()> {
        links::add(&mut self.journal.entries().links, name, url).map_err(anyhow::Error::msg)
    }

    /// Reports one example: an `id` that is text or a whole number, and a value for each column.
    /// A check on a column's name bounds its mean.
    ///
    /// ```
    /// # fn prove(cx: &proof_runner::Context, correct: bool) -> proof_runner::Result<()> {
    /// cx.example("neg-17", [("correct", correct.into()), ("template", "negation".into())])?;
    /// # Ok(()) }
    /// ```
    pub fn example<'a>(
        &self,
        id: impl Into<Value>,
        columns: impl IntoIterator<Item = (&'a str, Value)>,
    ) -> Result<()> {
        self.examples.write_row(id.into(), columns).context("cannot report an example")
    }

    /// Reports many examples. Each serialises as a struct or a map with an `id`.
    pub fn examples(&self, rows: impl IntoIterator<Item = impl Serialize>) -> Result<()> {
        let mut rows = rows.into_iter();
        rows.try_for_each(|row| self.examples.write(&row)).context("cannot report an example")
    }

    /// Begins the training of one model for `steps` steps.
    pub fn stage(&self, name: &str, steps: usize) -> Stage<'_> {
        let curve = Curve { stage: name.to_owned(), steps: steps as u64, ..Curve::default() };
        let stages = &mut self.journal.entries().stages;
        stages.push(StageEntry { curve, reached: None, stopped_early: false, bad_digest: None });
        Stage { context: self, index: stages.len() - 1, reported_at: None, diverged: false }
    }

    /// Refuses a run that did not do what its record would say.
    pub(crate) fn audit(&self) -> Result<()> {
        let entries = self.journal.entries();
        if let Some(unread) = self.params.keys().find(|name| !entries.asked.contains(*name)) {
            let unknown =
                name::unknown("parameter", unread, entries.asked.iter().map(String::as_str));
            bail!("the variant sets a parameter that was never read: the proof reads {unknown}");
        }
        for StageEntry { curve, reached, stopped_early, bad_digest } in &entries.stages {
            let Curve { stage, steps, .. } = curve;
            if let Some(step) = bad_digest {
                bail!(
                    "the stage `{stage}` gave `weights` an unusable digest at step {step}; give 1 to \
                     {} ASCII characters with no spaces, such as a hash in hexadecimal",
                    limits::DIGEST_BYTES
                );
            }
            if let Some(reached) = reached.filter(|reached| *reached > 0 && self.cap == Some(0)) {
                bail!(
                    "it was given 0 steps, but the stage `{stage}` reached step {reached}; take \
                     each budget from `cx.steps`"
                );
            }
            if let Some(reached) = reached.filter(|reached| reached < steps) {
                ensure!(
                    *stopped_early || curve.divergence().is_some(),
                    "the stage `{stage}` ended at step {reached} of {steps}; steps count from 1, \
                     and a stage that is meant to end sooner calls `stop_early`"
                );
            }
        }
        ensure!(
            entries.stages.len() <= limits::CURVES,
            "there are more than the limit of {} stages",
            limits::CURVES
        );
        let too_deep = entries.models.iter().any(|model| model.tree.depth() > limits::NESTING);
        ensure!(!too_deep, "a model tree is deeper than the limit of {} levels", limits::NESTING);
        Ok(())
    }
}

impl Journal {
    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn asked_for_steps(&self) -> bool {
        self.entries().asked_for_steps
    }

    pub(crate) fn links(&self) -> Links {
        self.entries().links.clone()
    }

    /// As much as a record can hold, even of a run that [`Context::audit`] refuses.
    pub(crate) fn models_and_curves(&self) -> (Vec<Model>, Vec<Curve>) {
        let entries = self.entries();
        let models = entries.models.iter().filter(|model| model.tree.depth() <= limits::NESTING);
        let curves = entries.stages.iter().take(limits::CURVES).map(|stage| stage.curve.clone());
        (models.cloned().collect(), curves.collect())
    }
}

impl Stage<'_> {
    /// Reports that `step` is done. It is cheap enough to call at every step.
    pub fn step(&mut self, step: usize) {
        self.update(|entry| entry.reached = entry.reached.max(Some(step as u64)));
    }

    /// Reports the training loss at a step, in any order. One that is not finite makes the run a miss.
    pub fn loss(&mut self, step: usize, loss: f64) {
        self.note_divergence(step, loss);
        self.update(|entry| entry.curve.loss.push((step as u64, Number(loss))));
    }

    /// Reports the validation loss at a step. One that is not finite makes the run a miss.
    pub fn validation_loss(&mut self, step: usize, loss: f64) {
        self.note_divergence(step, loss);
        self.update(|entry| entry.curve.validation_loss.push((step as u64, Number(loss))));
    }

    /// Reports a digest of the weights after a step, so that `replay` and `diff` can name the first
    /// step at which two runs part. Steps 1, 2, 4, 8… and the last are enough.
    ///
    /// Digests may come in any order, even after training, and report no progress. One that is not
    /// 1 to 128 ASCII characters without spaces makes the run an error. Of more than 100, the
    /// record keeps the 1st, 2nd, 4th, 8th… and the last.
    pub fn weights(&mut self, step: usize, digest: &str) {
        let entry = &mut self.context.journal.entries().stages[self.index];
        if Trace::can_hold(digest) {
            entry.curve.trace.0.push((step as u64, digest.to_owned()));
        } else {
            entry.bad_digest.get_or_insert(step);
        }
    }

    /// Ends the stage before its last step, on purpose.
    pub fn stop_early(mut self) {
        self.update(|entry| entry.stopped_early = true);
    }

    /// Tells the runner at once, so that it is known even if the worker then hangs or is killed.
    fn note_divergence(&mut self, step: usize, loss: f64) {
        if loss.is_finite() || std::mem::replace(&mut self.diverged, true) {
            return;
        }
        let Curve { stage, steps, .. } =
            self.context.journal.entries().stages[self.index].curve.clone();
        (self.context.on_progress)(Progress {
            stage,
            step: step as u64,
            steps,
            loss: Some(Number(loss)),
        });
    }

    fn update(&mut self, change: impl FnOnce(&mut StageEntry)) {
        let mut entries = self.context.journal.entries();
        let entry = &mut entries.stages[self.index];
        change(entry);
        if self.reported_at.is_some_and(|then| then.elapsed() < PROGRESS_INTERVAL) {
            return;
        }
        let latest = entry.curve.loss.last();
        let progress = Progress {
            stage: entry.curve.stage.clone(),
            step: entry.reached.or(latest.map(|(step, _)| *step)).unwrap_or(0),
            steps: entry.curve.steps,
            loss: latest.map(|(_, loss)| *loss),
        };
        drop(entries);
        self.reported_at = Some(Instant::now());
        (self.context.on_progress)(progress);
    }
}
