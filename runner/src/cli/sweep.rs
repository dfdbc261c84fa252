//! `sweep`: runs the cells of a plan that lack evidence, and gives the verdict on all of them.

use std::collections::HashSet;
use std::sync::atomic::Ordering;

use anyhow::{Context, Result};
use serde::Serialize;

use super::App;
use super::flags::{self, ReportFlags, WorkerFlags};
use super::selection::{self, Selection};
use super::slurm_flags::SlurmFlags;
use super::store_flags::{self, StoreFlags};
use crate::evidence::{Attempts, EvidenceByProof, Gate};
use crate::execute::balance::{self, Team};
use crate::execute::events::{Event, Reporter};
use crate::execute::pushing::Pushing;
use crate::execute::schedule::{self, FailFast, Scheduler};
use crate::execute::slurm::{Array, Work};
use crate::execute::{load, remote, worker};
use crate::present::summary::{Live, Rerun};
use crate::present::terminal;
use crate::project::cell::{Budget, Cell};
use crate::project::device::Accelerator;
use crate::project::exit::{Exit, Fault};
use crate::project::name;
use crate::project::plan::{Plan, Shard};
use crate::project::registry::any_compiled;
use crate::project::text::count;
use crate::record::project::Project;
use crate::store::Store;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Cap training at N steps: a smoke sweep, which skips nothing and is never evidence
    #[arg(long, value_name = "N", value_parser = flags::steps, allow_negative_numbers = true)]
    steps: Option<u64>,
    /// Run at each of these step caps, such as 25,50,100: a ladder, for `cliff`
    #[arg(long, value_name = "LIST", value_parser = flags::steps, value_delimiter = ',', conflicts_with = "steps")]
    budgets: Vec<u64>,
    /// Run only part m of n, and leave the verdict to `gate`
    #[arg(long, value_name = "M/N")]
    shard: Option<Shard>,
    /// Shards that share a store and this name share one split, balanced by the durations known when the first began
    #[arg(long, value_name = "NAME", default_value = "default", requires = "shard", value_parser = split_name)]
    split: String,
    /// Run cells that have current evidence too, and build their fixtures anew. This cannot erase a miss
    #[arg(long)]
    force: bool,
    /// Start no more cells once the sweep can no longer pass
    #[arg(long)]
    fail_fast: bool,
    /// List the cells and run nothing
    #[arg(long, conflicts_with_all = ["junit", "summary"])]
    dry_run: bool,
    /// Cells to run at once, which may share a GPU [default: as many as fit the cores, or one for each GPU]
    #[arg(short, long, value_name = "N", help_heading = "Workers", value_parser = flags::jobs())]
    jobs: Option<usize>,
    #[command(flatten)]
    workers: WorkerFlags,
    #[command(flatten)]
    reports: ReportFlags,
    #[command(flatten)]
    store: StoreFlags,
    #[command(flatten)]
    slurm: SlurmFlags,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let files = self.reports.files();
        files.clear()?;
        let project = app.project()?;
        let mut plan = self.plan(&project)?;
        // A smoke sweep reuses nothing, and leaves nothing that a store would take.
        let store = if self.steps.is_none() { self.store.open(&project)? } else { None };
        let pushing = store.as_ref().filter(|_| !self.dry_run).map(Pushing::to);
        if let Some((store, pushing)) = store.as_ref().zip(pushing.as_ref()) {
            let inventory = store_flags::pull(store)?;
            if inventory.records_in_store() == 0 {
                warn!(
                    "{} holds no records, so this sweep starts a new store; if it should not, check its address",
                    store.address
                );
            }
            pushing.catch_up(Some(&inventory));
        } else if store.is_some() {
            note!("A dry run does not pull, so the store may have some of the cells to run");
        }
        let before = self.narrow(&project, &mut plan, store.as_ref())?;
        let queue = schedule::queue(&plan, &before, self.force);
        if self.dry_run {
            project.digests().never_save();
            return preview(app, &plan, &queue).map(|()| Exit::Pass);
        }
        if !self.slurm.slurm {
            schedule::check_devices(&project, &queue)?;
        }
        schedule::check_writable(&project, &queue)?;
        let cancel = worker::cancel_on_signals()?;
        if self.slurm.detach {
            self.detach(app, &project, self.work(queue, store.as_ref()))?;
            return Ok(store_flags::finish(pushing, &cancel));
        }

        let rerun = self.rerun(app);
        let (attempts, stopped) = if queue.is_empty() {
            (Attempts::new(), false)
        } else if self.slurm.slurm {
            let work = self.work(queue, store.as_ref());
            let attempts = remote::run(&project, &plan, work, &self.slurm.request(), &cancel)?;
            // The nodes may have no way to reach the store.
            pushing.iter().for_each(|pushing| pushing.catch_up(None));
            (attempts, false)
        } else {
            let live = Live::new(queue.len(), &before, &rerun, self.workers.no_capture);
            let scheduler = Scheduler {
                project: &project,
                options: self.options(),
                jobs: self.jobs,
                cancel: &cancel,
                reporter: &|event: Event<'_>| {
                    pushing.iter().for_each(|pushing| pushing.report(event));
                    live.report(event);
                },
                fail_fast: self.fail_fast.then(|| FailFast::new(&plan, &before, self.force)),
            };
            (scheduler.run(&queue), scheduler.fail_fast.is_some_and(|watch| watch.has_failed()))
        };

        let pushed = store_flags::finish(pushing, &cancel);

        // The verdict is on the sources as they are now, which may have been edited meanwhile.
        project.look_again();
        let after = match self.steps {
            Some(_) => load::smoke_evidence(&project, &plan, &attempts),
            None if attempts.is_empty() => Ok(before),
            None => load::plan_evidence(&project, &plan),
        };
        let after = after.context(Fault("the sources changed during the sweep".to_owned()))?;
        let mut gate = Gate::of(&plan, &after, &attempts);
        if stopped {
            note!("Stopped by --fail-fast");
            gate.excuse_skipped_cells();
        }
        files.present(&gate, &rerun, app.global.json)?;
        if cancel.load(Ordering::Relaxed) {
            note!("Interrupted. The records of finished cells are kept");
            return Ok(Exit::Interrupted);
        }
        Ok(gate.exit().max(pushed))
    }

    fn plan<'p>(&self, project: &'p Project) -> Result<Plan<'p>> {
        let (proofs, mut axes) = self.selection.resolve(project)?;
        if let Some(steps) = self.steps {
            axes.budgets = vec![Budget::Smoke(steps)];
        } else if !self.budgets.is_empty() {
            axes.budgets = self.budgets.iter().copied().map(Budget::Ladder).collect();
        }
        if axes.matrix.accelerators.is_empty() {
            if self.slurm.gpus.is_some() {
                axes.matrix.accelerators.push(Accelerator::Gpu);
            // The machine that submits a job says nothing about the nodes that run it.
            } else if !self.slurm.slurm && any_compiled(&proofs) {
                axes.fallback =
                    project.suite.choose(None, axes.matrix.backends.first().map(String::as_str))?;
            }
        }
        let plan = Plan::new(&project.registry, project.suite, &proofs, &axes)?;
        for group in &plan.groups {
            project.registry.check_variant(group.proof, &group.first().variant)?;
        }
        Ok(plan)
    }

    /// Keeps the shard's cells, and reads the records of their proofs. Without a store to agree
    /// through, the split cannot depend on records, which differ from machine to machine.
    fn narrow<'p>(
        &self,
        project: &'p Project,
        plan: &mut Plan<'p>,
        store: Option<&Store>,
    ) -> Result<EvidenceByProof<'p>> {
        let Some((shard, store)) = self.shard.zip(store) else {
            self.shard.inspect(|shard| plan.narrow(*shard, &project.registry));
            return load::plan_evidence(project, plan);
        };
        let mut by_proof = load::plan_evidence(project, plan)?;
        let team = Team { store, name: &self.split, is_dry: self.dry_run };
        balance::narrow(plan, shard, &project.registry, &by_proof, team)?;
        let kept = HashSet::<_>::from_iter(plan.proofs().map(|proof| &proof.id));
        by_proof.retain(|id, _| kept.contains(id));
        Ok(by_proof)
    }

    fn rerun(&self, app: &App) -> Rerun {
        let mut rerun = selection::rerun(app);
        if let Some(threads) = self.workers.threads {
            rerun.workers.extend(["--threads".to_owned(), threads.to_string()]);
        }
        if let Some(timeout) = self.workers.timeout {
            rerun
                .workers
                .extend(["--timeout".to_owned(), humantime::format_duration(timeout).to_string()]);
        }
        rerun.workers.extend(self.store.words());
        rerun
    }

    fn options(&self) -> worker::Options {
        worker::Options { rebuilds_fixtures: self.force, ..self.workers.options() }
    }

    fn work(&self, cells: Vec<Cell>, store: Option<&Store>) -> Work {
        let jobs = self.jobs.or(self.slurm.gpus.map(|gpus| gpus.get().into())).unwrap_or(1);
        Work {
            cells,
            force: self.force,
            jobs,
            options: self.options(),
            store: store.map(|it| it.address.clone()),
        }
    }

    fn detach(&self, app: &App, project: &Project, work: Work) -> Result<()> {
        let job = if work.cells.is_empty() {
            note!("Nothing to submit: every cell has a current record");
            None
        } else {
            Some(Array::submit(project, &work, &self.slurm.request())?.job.id)
        };
        if app.global.json {
            return terminal::json(&serde_json::json!({ "job_id": job }));
        }
        job.inspect(|job| say!("{job}"));
        Ok(())
    }
}

fn split_name(text: &str) -> Result<String, String> {
    name::validate("name of a split", text).map(|()| text.to_owned())
}

fn preview(app: &App, plan: &Plan, queue: &[Cell]) -> Result<()> {
    #[derive(Serialize)]
    struct Step<'a> {
        action: &'static str,
        #[serde(flatten)]
        cell: &'a Cell,
    }
    let pending: HashSet<&Cell> = queue.iter().collect();
    let left = plan.groups.iter().flat_map(|group| {
        let action = if group.proof.checks.is_empty() { "skip" } else { "reuse" };
        group
            .cells
            .iter()
            .filter(|cell| !pending.contains(cell))
            .map(move |cell| Step { action, cell })
    });
    let steps: Vec<Step> =
        left.chain(queue.iter().map(|cell| Step { action: "run", cell })).collect();
    if app.global.json {
        return terminal::json(&steps);
    }
    let lines: String =
        steps.iter().map(|Step { action, cell }| format!("{action:5}  {cell}\n")).collect();
    terminal::write_out(&lines);
    say!(
        "{}: {} to run, {} to reuse",
        count(steps.len(), "cell"),
        queue.len(),
        steps.iter().filter(|step| step.action == "reuse").count()
    );
    Ok(())
}
