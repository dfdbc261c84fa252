//! Examples as rows of a table: the first few of a miss, and those that `examples` lists.

use super::Table as Sheet;
use crate::evidence::{JudgedRecord, failing, missed_slices};
use crate::project::cell::Mode;
use crate::project::device::Accelerator;
use crate::project::examples::{Cell, Table};
use crate::project::registry::{BASE_VARIANT, Check, Proof};
use crate::project::shell;
use crate::project::text::{self, count, number, plain};
use crate::record::{Outcome, Record};

const OF_A_MISS: usize = 5;
/// The rest are in the JSON.
const COLUMNS_SHOWN: usize = 8;
const CELL_WIDTH: usize = 60;

/// The first examples that fail in the slices that were missed.
pub(crate) fn of_miss(proof: &Proof, run: &JudgedRecord, folders: &[String]) {
    let record = &run.stored.record;
    let is_miss = record.mode == Mode::Full && run.counts_as() == Outcome::NotMet;
    let Some(table) = record.examples.as_ref().filter(|_| is_miss).map(|it| it.table()) else {
        return;
    };
    let Ok(table) = table.inspect_err(|error| warn!("{error:#}")) else { return };
    let missed = missed_slices(proof, record);
    let fails = failing(&table, &missed);
    let rows = Vec::from_iter((0..table.len()).filter(|&row| fails[row] == Some(true)));
    if rows.is_empty() {
        return;
    }
    let shown = &rows[..rows.len().min(OF_A_MISS)];
    say!("\n{} failed in what was missed:", count(rows.len(), "example"));
    list(&table, shown, &missed);
    if shown.len() < rows.len() {
        let (program, flags) =
            (text::program(), cell_flags(proof, record) + &shell::words(folders));
        say!("For all that fail: {program} examples {} --failing{}", proof.id, plain(&flags));
    }
    say!();
}

/// What tells `examples` a record's cell from the proof's default one.
fn cell_flags(proof: &Proof, record: &Record) -> String {
    let Record { seed, variant, environment, .. } = record;
    let flags = [
        (*seed != proof.seed).then(|| format!(" --seed {seed}")),
        (variant != BASE_VARIANT).then(|| format!(" --variant {variant}")),
        (environment.accelerator != Accelerator::Cpu)
            .then(|| format!(" --accelerator {}", environment.accelerator)),
        proof.module().map(|_| format!(" --backend {}", environment.backend)),
    ];
    flags.into_iter().flatten().collect()
}

pub(crate) fn place(record: &Record) {
    if let Some((examples, file)) = record.examples.as_ref().and_then(|it| Some((it, it.file()?))) {
        say!("Table of {}: {}", count(examples.rows, "example"), plain(&text::path(file)));
    }
}

/// The id comes first, then the columns that `checks` are on, and then the rest.
pub(crate) fn list(table: &Table, rows: &[usize], checks: &[Check]) {
    let mut columns = Vec::from_iter(table.columns());
    columns[1..].sort_by_key(|column| !checks.iter().any(|check| check.measurement == column.name));
    let hidden = columns.split_off(COLUMNS_SHOWN.min(columns.len()));
    let mut sheet = Sheet::new(columns.iter().map(|column| plain(&column.name)));
    for &row in rows {
        sheet.row(Vec::from_iter(columns.iter().map(|column| cell(column.cell(row)))));
    }
    sheet.print();
    if !hidden.is_empty() {
        let names = Vec::from_iter(hidden.iter().map(|column| plain(&column.name)));
        say!("`examples --json` also has {}.", text::some_of(&names));
    }
}

fn cell(cell: Cell) -> String {
    match cell {
        Cell::Number(value) => number(value),
        _ => {
            let text = plain(&format!("{cell:.0$}", 2 * CELL_WIDTH));
            console::truncate_str(&text, CELL_WIDTH, "…").into_owned()
        }
    }
}
