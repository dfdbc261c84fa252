//! Runs cells as a Slurm job array. Each task is a shard of a [`frozen`] list of cells, and leaves
//! ordinary records, so the verdict never depends on what Slurm says of a task.

mod cluster;
mod frozen;
mod ledger;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use self::cluster::Job;
pub(crate) use self::frozen::{Frozen, TASK_COMMAND, Work};
pub(crate) use self::ledger::Ledger;
use super::jobs;
use crate::project::bundles::bundles;
use crate::project::exit::Fault;
use crate::project::text::{self, count, plain};
use crate::project::{arithmetic, owned};
use crate::record::project::Project;

/// The controller serves everyone, so it is asked less often as the wait grows.
const POLL: std::ops::Range<Duration> = Duration::from_millis(250)..Duration::from_secs(15);
/// How long the controller may stay out of reach, as it is during a restart.
const OUTAGE: Duration = Duration::from_secs(600);
/// How long to wait while every task that is left is held.
const HOLD: Duration = Duration::from_secs(600);
const TICK: Duration = Duration::from_millis(50);
const LOGS_SHOWN: usize = 3;

/// What to ask of the cluster. Whatever is absent is left to its defaults.
pub(crate) struct Request {
    pub partition: Option<String>,
    /// For each task, as sbatch reads it.
    pub time: Option<String>,
    /// For each task.
    pub gpus: Option<NonZero<u16>>,
    pub max_tasks: Option<NonZero<usize>>,
    /// How many tasks may run at once.
    pub throttle: Option<NonZero<usize>>,
    pub sbatch_options: Vec<String>,
}

/// A submitted job array.
pub(crate) struct Array {
    pub job: Job,
    pub tasks: usize,
    /// Of each cell in the queue.
    bundles: Vec<usize>,
    /// Holds the frozen binary and plan, and the log of each task.
    pub folder: PathBuf,
}

impl Array {
    pub(crate) fn submit(project: &Project, work: &Work, request: &Request) -> Result<Self> {
        let bundles = bundles(&project.registry, work.cells.iter());
        let parts = bundles.iter().max().map_or(0, |last| last + 1);
        let wanted = request.max_tasks.map_or(parts.div_ceil(work.jobs), NonZero::get);
        let tasks = wanted.min(parts).min(cluster::largest_array()?);
        let folder = frozen::freeze(project, work, &bundles, tasks)?;
        let throttle = request.throttle.map(|limit| format!("%{limit}")).unwrap_or_default();
        let accelerators = work.cells.iter().map(|cell| cell.target.accelerator);
        let cores = accelerators.map(|kind| jobs::cores_per_worker(kind, work.options.threads));
        let mut options = vec![
            format!("--job-name={}-sweep", text::program()),
            // Whatever the site's defaults are: another environment may run another Python.
            "--export=ALL".to_owned(),
            "--open-mode=append".to_owned(),
            format!("--array=0-{}{throttle}", tasks - 1),
            format!("--cpus-per-task={}", work.jobs * cores.max().unwrap_or(1)),
            format!(
                "--output={}/task-%a.log",
                folder.path().display().to_string().replace('%', "%%")
            ),
        ];
        options.extend(request.partition.iter().map(|name| format!("--partition={name}")));
        options.extend(request.time.iter().map(|limit| format!("--time={limit}")));
        options.extend(request.gpus.map(|gpus| format!("--gres=gpu:{gpus}")));
        options.extend_from_slice(&request.sbatch_options);
        let job =
            Job::submit(&options, &folder.path().join(frozen::SCRIPT)).map_err(
                |error| match error.to_string().contains("MaxSubmitJob") {
                    true => error.context(format!(
                        "each of the {tasks} tasks counts as a job; ask for fewer with --tasks"
                    )),
                    false => error,
                },
            )?;
        let folder = folder.keep();
        let job = job.with_context(|| {
            Fault(format!("sbatch gave no job ID. The job may be queued, and needs {}; use `gate` when it has ended", text::path(&folder)))
        })?;
        let array = Self { job, tasks, bundles, folder };
        note!(
            "Submitted job {}: {} in {}, with logs in {}",
            array.job.id,
            count(work.cells.len(), "cell"),
            count(tasks, "task"),
            plain(&text::path(&array.folder))
        );
        Ok(array)
    }

    /// Returns when no task is left in the queue, or at once on `cancel`, having cancelled them.
    pub(crate) fn wait(&self, cancel: &AtomicBool) -> Result<()> {
        let job = self.job.id;
        let mut held_since = None;
        let (started, mut answered, mut shown) = (Instant::now(), Instant::now(), String::new());
        while !cancel.load(Ordering::Relaxed) {
            let status = match self.job.unfinished() {
                Ok(states) if states.is_empty() => return Ok(()),
                Ok(states) => {
                    answered = Instant::now();
                    let is_held = states.iter().all(|state| cluster::is_held(state));
                    held_since = is_held.then(|| held_since.unwrap_or(answered));
                    let release = self.job.advice("scontrol", Some("release"));
                    match held_since {
                        None => self.describe(&states),
                        Some(since) if since.elapsed() < HOLD => format!("{}; waiting ten minutes for `{release}`", self.describe(&states)),
                        Some(_) => bail!(Fault(format!("job {job} is held, and stays queued; run `{release}`, and `gate` when it has ended"))),
                    }
                }
                Err(error) if answered.elapsed() < OUTAGE => format!("{error:#}; trying again"),
                Err(error) => return Err(error.context(Fault(format!("lost sight of job {job}, which may still be running; use `gate` when it has ended")))),
            };
            if status != shown {
                note!("Job {job}: {}", plain(&status));
                shown = status;
            }
            let next = Instant::now() + (started.elapsed() / 10).clamp(POLL.start, POLL.end);
            while Instant::now() < next && !cancel.load(Ordering::Relaxed) {
                std::thread::sleep(TICK);
            }
        }
        let cure = self.job.advice("scancel", None);
        self.job
            .cancel()
            .with_context(|| Fault(format!("job {job} is not cancelled; run `{cure}`")))?;
        note!("Cancelled job {job}");
        Ok(())
    }

    fn describe(&self, states: &[String]) -> String {
        let mut counts = BTreeMap::<&str, usize>::new();
        states.iter().for_each(|state| *counts.entry(state).or_default() += 1);
        let counts: String =
            counts.iter().map(|(state, count)| format!(", {count} {state}")).collect();
        format!(
            "{} of {} ended{counts}",
            self.tasks.saturating_sub(states.len()),
            count(self.tasks, "task")
        )
    }

    fn log(&self, task: usize) -> PathBuf {
        self.folder.join(format!("task-{task}.log"))
    }

    /// Removes what was frozen. If `lost` names cells, by their place in the queue, that left no
    /// record, it keeps the logs and shows how those tasks ended.
    pub(crate) fn clean_up(&self, lost: &[usize]) {
        // What is left behind is ignored by git and by every command, so a failure here is no fault.
        for copy in [frozen::binary(&self.folder), self.folder.join(arithmetic::LIBRARY)] {
            let _ = fs::remove_file(copy);
        }
        if lost.is_empty() {
            let (plan, script) = (self.folder.join(frozen::PLAN), self.folder.join(frozen::SCRIPT));
            let of_task = |task| [self.log(task), Ledger::of(&plan, task).0];
            let mut files = Vec::from_iter((0..self.tasks).flat_map(of_task));
            files.extend([script, plan]);
            let _ = owned::remove(&self.folder, &files);
            return;
        }
        let tasks: BTreeSet<usize> =
            lost.iter().map(|place| self.bundles[*place] % self.tasks).collect();
        for task in tasks.into_iter().take(LOGS_SHOWN) {
            let path = self.log(task);
            let log = fs::read(&path).unwrap_or_default();
            let log = String::from_utf8_lossy(&log);
            let last = log
                .lines()
                .last()
                .unwrap_or("no output; it never started, or its node cannot see this folder");
            warn!("task {task} left cells without a record ({}): {last}", text::path(&path));
        }
    }
}
