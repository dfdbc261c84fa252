//! A proof's examples: the first few on its page, and the rest in scripts that the page loads.
//!
//! A page that is opened from a file may load a script, but may not read any other file. Each script
//! is one call with JSON as its argument, and the page puts the values only into text nodes.

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::file_name;
use super::folder::{Content, File};
use crate::evidence::{checks_to_look_at, failing};
use crate::project::examples::{Cell, Column, Table};
use crate::project::limits;
use crate::project::registry::{BASE_VARIANT, Check, Proof};
use crate::project::text::{count, plain_lines};
use crate::record::Record;

/// A browser loads a table whole, so it is given no more of one than these. The rest are in its file.
const MOST_ROWS: usize = 250_000;
const MOST_BYTES: usize = 64 << 20;
/// A proof takes no further table once it has so many, or once their scripts are this large.
const MOST_TABLES: usize = 20;
const SCRIPT_BYTES: usize = 32 << 20;
/// What the page shows before its script has loaded, or without scripts.
const FIRST_ROWS: usize = 20;
const FIRST_ROWS_CHARACTERS: usize = 2000;
/// A column that no check slices by gets a filter if it has no more values than this.
const FILTER_VALUES: usize = 30;
const MOST_FILTERS: usize = 8;

#[derive(Serialize)]
pub(super) struct Examples {
    tables: Vec<Listed>,
    /// How many runs have a table that is not among them.
    left_out: usize,
    /// Of the first table.
    first_rows: Vec<Example>,
}

/// A table, and the runs that reported it.
#[derive(Serialize)]
struct Listed {
    name: String,
    /// The first such run.
    run: String,
    more_runs: usize,
    rows: usize,
    /// `None` if no check can tell which examples fail.
    failing: Option<usize>,
    script: String,
    download: Option<String>,
}

#[derive(Serialize)]
struct Example {
    fails: Option<bool>,
    /// Each column's name and value, with the id first.
    cells: Vec<(String, String)>,
}

/// What a script passes to the page. The rows are in the order shown, with the failing ones first.
#[derive(Serialize)]
struct Data<'t> {
    name: &'t str,
    failing: usize,
    /// These follow the failing rows, and no check tells of any that come after.
    passing: usize,
    columns: Vec<Encoded<'t>>,
}

/// A column as its distinct values, so that a search reads each of them once.
#[derive(Serialize)]
struct Encoded<'t> {
    name: &'t str,
    has_filter: bool,
    values: Vec<Value>,
    /// For each row, the index of its value.
    codes: Vec<u32>,
}

/// What links call a run's table. Runs that reported the same examples share it.
pub(super) fn table_name(record: &Record) -> Option<String> {
    Some(format!("{:.16}", record.examples.as_ref()?.digest))
}

impl Examples {
    /// `runs` are in order of interest, as the last may be left out. Also gives the files to link to.
    pub(super) fn of(proof: &Proof, runs: &[&Record]) -> Result<(Option<Self>, Vec<File>)> {
        let mut page = Self { tables: Vec::new(), left_out: 0, first_rows: Vec::new() };
        let (mut files, mut bytes) = (Vec::new(), 0);
        for run in runs {
            let Some((examples, name)) = run.examples.as_ref().zip(table_name(run)) else {
                continue;
            };
            if let Some(listed) = page.tables.iter_mut().find(|listed| listed.name == name) {
                listed.more_runs += 1;
                continue;
            }
            if page.tables.len() == MOST_TABLES || bytes > SCRIPT_BYTES {
                page.left_out += 1;
                continue;
            }
            let table = examples.table()?;
            let verdicts = failing(&table, &checks_to_look_at(proof, run));
            let rows = rows_to_show(&table, &verdicts);
            if page.tables.is_empty() {
                let first = rows.iter().take(FIRST_ROWS);
                page.first_rows =
                    first.map(|&row| Example::of(&table, row, verdicts[row])).collect();
            }
            let data = Data::of(&name, &table, &rows, &verdicts, &proof.checks);
            // The mark makes a browser read it as UTF-8, whatever a server says.
            let text = format!("\u{feff}receiveExamples({});\n", serde_json::to_string(&data)?);
            let script = format!("examples/{}/{name}.js", proof.id);
            bytes += text.len();
            files.push(File::new(&script, text));
            let download = examples.file().map(|file| File {
                path: format!("examples/{}/{}", proof.id, file_name(file)),
                content: Content::Copy(file.to_owned()),
            });
            let is_told = verdicts.iter().any(Option::is_some);
            page.tables.push(Listed {
                name,
                run: describe(run, runs[0]),
                more_runs: 0,
                rows: table.len(),
                failing: is_told.then(|| verdicts.iter().filter(|it| **it == Some(true)).count()),
                script,
                download: download.as_ref().map(|file| file.path.clone()),
            });
            files.extend(download);
        }
        Ok(((!page.tables.is_empty()).then_some(page), files))
    }
}

/// Such as "Seed 2 of blind on gpu". The device is named if it is not that of the `first` run.
fn describe(run: &Record, first: &Record) -> String {
    let target = run.environment.target();
    let variant = (run.variant != BASE_VARIANT).then(|| format!(" of {}", run.variant));
    let device = (target != first.environment.target()).then(|| format!(" on {target}"));
    format!("Seed {}{}{}", run.seed, variant.unwrap_or_default(), device.unwrap_or_default())
}

/// The failing rows, the passing ones and then the rest, as far as the limits allow.
fn rows_to_show(table: &Table, verdicts: &[Option<bool>]) -> Vec<usize> {
    let mut rows = Vec::from_iter(0..table.len());
    rows.sort_by_key(|&row| std::cmp::Reverse(verdicts[row]));
    let size = |cell| match cell {
        Cell::Text(text) | Cell::Json(text) => text.len() + size_of::<u32>(),
        _ => size_of::<f64>(),
    };
    let mut bytes = 0;
    let fits = |row: &usize| {
        let had_room = bytes < MOST_BYTES;
        bytes += table.columns().iter().map(|column| size(column.cell(*row))).sum::<usize>();
        had_room
    };
    rows.into_iter().take(MOST_ROWS).take_while(fits).collect()
}

impl Example {
    fn of(table: &Table, row: usize, fails: Option<bool>) -> Self {
        let cell = |column: &Column| {
            let text = column.cell(row).to_string();
            let start = format!("{text:.FIRST_ROWS_CHARACTERS$}");
            let rest = text[start.len()..].chars().count();
            let more = (rest > 0).then(|| format!("… and {}", count(rest, "more character")));
            (column.name.clone(), plain_lines(&start) + &more.unwrap_or_default())
        };
        Self { fails, cells: table.columns().iter().map(cell).collect() }
    }
}

impl<'t> Data<'t> {
    fn of(
        name: &'t str,
        table: &'t Table,
        rows: &[usize],
        verdicts: &[Option<bool>],
        checks: &[Check],
    ) -> Self {
        let with = |verdict| rows.iter().filter(|&&row| verdicts[row] == Some(verdict)).count();
        let mut places = vec![0; table.len()];
        rows.iter().enumerate().for_each(|(place, &row)| places[row] = place);
        let mut filters = 0;
        let encode = |column: &'t Column| {
            let (groups, mut codes) = (column.groups(rows), vec![0; rows.len()]);
            for (code, (_, members)) in groups.iter().enumerate() {
                members.iter().for_each(|&row| codes[places[row]] = code as u32);
            }
            let slices_by_it = |Check { query, .. }: &Check| {
                query.by.as_ref() == Some(&column.name) || query.filter.get(&column.name).is_some()
            };
            let is_scored = checks.iter().any(|check| check.measurement == column.name);
            // A column whose values do not repeat is better searched than filtered.
            let is_category = (2..=FILTER_VALUES.min(rows.len() / 2)).contains(&groups.len());
            let has_filter = groups.len() <= limits::SLICES && checks.iter().any(slices_by_it)
                || is_category && !is_scored && filters < MOST_FILTERS;
            filters += usize::from(has_filter);
            let values = groups.iter().map(|(value, _)| value.label()).collect();
            Encoded { name: &column.name, has_filter, values, codes }
        };
        let columns = table.columns().iter().map(encode).collect();
        Self { name, failing: with(true), passing: with(false), columns }
    }
}
