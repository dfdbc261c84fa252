//! `examples`: the examples of one run, those that fail, and those that changed since a baseline.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Serialize;

use super::flags::DeviceFlags;
use super::{App, selection};
use crate::analysis::change::Pair;
use crate::evidence::{Evidence, EvidenceByProof, Flips, State, checks_to_look_at, failing};
use crate::execute::baseline::Baseline;
use crate::execute::load;
use crate::present::terminal;
use crate::project::cell::{Budget, Cell};
use crate::project::examples::{self, Slice, Table};
use crate::project::exit::{Exit, Fault};
use crate::project::number::Seed;
use crate::project::registry::{BASE_VARIANT, Check};
use crate::project::text::{self, count, plain};
use crate::record::project::Project;
use crate::record::results::Stored;

/// How many rows a terminal gets without `--limit`.
const ROWS_SHOWN: usize = 20;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The proof
    id: String,
    /// Only the examples whose own value misses a check. If the run missed, only the columns that missed count
    #[arg(long)]
    failing: bool,
    /// Only the examples with this value in a column; repeat it to narrow them further
    #[arg(long = "where", value_name = "COLUMN=VALUE", value_parser = condition)]
    conditions: Vec<(String, String)>,
    /// Show what broke and what was fixed since a git revision, or a folder of records
    #[arg(long, value_name = "REV|DIR")]
    baseline: Option<PathBuf>,
    /// List at most N examples [default: 20, and all with --json]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// The seed [default: the proof's own]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    seed: Option<u64>,
    /// The variant
    #[arg(long, value_name = "NAME", default_value = BASE_VARIANT)]
    variant: String,
    #[command(flatten)]
    device: DeviceFlags,
}

#[derive(Serialize)]
struct Document<'a, Row> {
    proof: &'a str,
    variant: &'a str,
    seed: Seed,
    state: State,
    record: String,
    table: Option<String>,
    /// In the whole table, and among them those that the flags select.
    rows: usize,
    selected: usize,
    examples: Vec<Row>,
    #[serde(flatten)]
    since: Option<Since<'a>>,
}

/// The ids that have changed since a baseline.
#[derive(Serialize)]
struct Since<'a> {
    broke: Vec<examples::Cell<'a>>,
    fixed: Vec<examples::Cell<'a>>,
    missing: Vec<examples::Cell<'a>>,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let project = app.project()?;
        let proof = project.registry.proof(&self.id)?;
        let cell = Cell {
            proof: proof.id.clone(),
            variant: project.registry.variants.resolve(&self.variant, &[])?,
            target: self.device.target(&project, proof)?,
            budget: Budget::Full,
            seed: self.seed.unwrap_or(proof.seed),
        };
        let today = EvidenceByProof::from([(&proof.id, load::evidence(&project, proof)?)]);
        let evidence = &today[&proof.id];
        evidence.damaged.iter().for_each(|damaged| warn!("{damaged}"));
        let (stored, state) = counted_run(app, evidence, &cell)?;
        let examples = stored.record.examples.as_ref().with_context(|| {
            format!("{cell} reported no examples; see `run.example`, or PROOF_EXAMPLES")
        })?;
        let table = examples.table().map_err(|error| Fault(format!("{error:#}")))?;

        let slice = self.slice(&table)?;
        let rows = self.select(&table, &slice, &checks_to_look_at(proof, &stored.record))?;
        let before =
            self.baseline.as_ref().map(|name| earlier_table(&project, &today, &cell, name));
        let before = before.transpose()?;
        let flips = before.as_ref().map(|before| {
            let mut flips = Flips::between(&proof.checks, before, &table);
            flips.broke.retain(|&row| table.is_in(row, &slice));
            flips.fixed.retain(|&row| table.is_in(row, &slice));
            flips.missing.retain(|&row| before.is_in(row, &slice));
            (before, flips)
        });
        if app.global.json {
            let listed = rows.iter().take(self.limit.unwrap_or(usize::MAX));
            terminal::json(&Document {
                proof: &proof.id,
                variant: &cell.variant,
                seed: Seed(cell.seed),
                state,
                record: text::path(&stored.path),
                table: examples.file().map(text::path),
                rows: table.len(),
                selected: rows.len(),
                examples: listed.map(|&row| table.row(row)).collect(),
                since: flips.as_ref().map(|(before, flips)| Since {
                    broke: flips.broke.iter().map(|&row| table.id(row)).collect(),
                    fixed: flips.fixed.iter().map(|&row| table.id(row)).collect(),
                    missing: flips.missing.iter().map(|&row| before.id(row)).collect(),
                }),
            })?;
        } else {
            terminal::run::heading(proof);
            self.print(&table, &rows, flips, &proof.checks);
            terminal::examples::place(&stored.record);
        }
        Ok(if evidence.damaged.is_empty() { Exit::Pass } else { Exit::Incomplete })
    }

    /// A value is text if some example has that text, and otherwise a number, a truth value or null.
    fn slice(&self, table: &Table) -> Result<Slice> {
        self.conditions.iter().try_fold(Slice::default(), |slice, (name, given)| {
            let column = table.column(name).map_err(|why| anyhow!("--where: {why}"))?;
            ensure!(slice.get(name).is_none(), "--where names `{name}` twice");
            let text = examples::Cell::Text(given);
            let is_text = (0..table.len()).any(|row| column.cell(row) == text);
            let parsed = serde_json::from_str(&given.to_lowercase()).ok().filter(|_| !is_text);
            Ok(slice.and(name, parsed.as_ref().map_or(text, examples::Cell::of)))
        })
    }

    fn select(&self, table: &Table, slice: &Slice, checks: &[Check]) -> Result<Vec<usize>> {
        let mut rows = table.rows_in(slice).map_err(anyhow::Error::msg)?;
        if rows.is_empty() {
            warn!("{}", plain(&table.explain_empty(slice)));
        }
        let fails = failing(table, checks);
        if (self.failing || self.baseline.is_some()) && fails.iter().all(Option::is_none) {
            bail!(
                "no check says which examples fail; put one on a column, or select them as in \
                 --where correct=false"
            );
        }
        rows.retain(|&row| !self.failing || fails[row] == Some(true));
        Ok(rows)
    }

    fn print(
        &self,
        table: &Table,
        rows: &[usize],
        flips: Option<(&Table, Flips)>,
        checks: &[Check],
    ) {
        let section = |title: String, rows: &[usize]| {
            let limit = self.limit.unwrap_or(ROWS_SHOWN);
            say!("{title}");
            if !rows.is_empty() && limit > 0 {
                terminal::examples::list(table, &rows[..rows.len().min(limit)], checks);
            }
            if rows.len() > limit {
                say!("and {} more; --limit or --json lists them", rows.len() - limit);
            }
        };
        let all = count(table.len(), "example");
        let Some((before, Flips { broke, fixed, missing })) = flips else {
            return section(format!("{} of {all} selected", rows.len()), rows);
        };
        section(format!("{} of {all} broke", broke.len()), &broke);
        section(format!("\n{} fixed", fixed.len()), &fixed);
        if !missing.is_empty() {
            let ids = Vec::from_iter(missing.iter().map(|&row| format!("{:.80}", before.id(row))));
            let lost = count(missing.len(), "example");
            say!("\nToday's run lacks {lost} of the baseline: {}", plain(&text::some_of(&ids)));
        }
    }
}

fn condition(text: &str) -> Result<(String, String), &'static str> {
    let (column, value) = text.split_once('=').ok_or("write it as in template=negation")?;
    Ok((column.to_owned(), value.to_owned()))
}

/// The run that speaks for a cell, with a warning if it is stale or went wrong.
fn counted_run<'a>(app: &App, evidence: &'a Evidence, cell: &Cell) -> Result<(&'a Stored, State)> {
    let status = evidence.status(cell);
    let rerun = selection::rerun(app).command(cell);
    let run = status.judged.ok_or_else(|| Fault(format!("{cell} has no record; try `{rerun}`")))?;
    let record = &run.stored.record;
    if status.state != State::Current {
        warn!("these examples are stale ({} changed)", text::some_of(&evidence.changed(record)));
    }
    if let Some(cause) = &record.unfinished {
        warn!("the run failed, so its examples may be only the first: {}", plain(cause));
    }
    Ok((run.stored, status.state))
}

/// The table of the newest run that `regress` would take from the baseline for a cell.
fn earlier_table(
    project: &Project,
    today: &EvidenceByProof,
    cell: &Cell,
    name: &Path,
) -> Result<Table> {
    let baseline = Baseline::load(project, today, name)?;
    if let Some(damaged) = baseline.damaged.first() {
        bail!(Fault(damaged.to_string()));
    }
    let runs = baseline.cells.get(cell).map_or(&[][..], Vec::as_slice);
    let Pair { before, .. } = Pair::between(cell.seed, runs, &today[&cell.proof].results(cell));
    let examples = before.iter().rev().find_map(|run| run.examples.as_ref()).ok_or_else(|| {
        let why = baseline.unusable.get(&cell.proof).map(|why| format!(": {why}"));
        Fault(format!("{} has no examples of {cell}{}", baseline.name, why.unwrap_or_default()))
    })?;
    Ok(examples.table().map_err(|error| Fault(format!("{error:#}")))?)
}
