//! Parquet, of which only the wanted columns are decoded.
//!
//! Each field of a struct is a column of its own, named by its path, such as `metadata.language`.
//! A list or a map is one value.

use std::cell::Cell;
use std::fmt::Write;
use std::fs::File;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Once};

use anyhow::{Context, Result, anyhow, bail, ensure};
use parquet::basic::{Compression, ConvertedType, Repetition};
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::reader::{FileReader, RowGroupReader, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;
use parquet::schema::types::{Type, TypePtr};
use serde::Deserialize;

use super::survey::SURVEYED_ROWS;
use super::{Place, Row, Visit};

pub(super) const MAGIC: &[u8] = b"PAR1\x15";
/// What pandas calls row labels that have no name.
const UNNAMED_INDEX: &str = "__index_level_0__";

pub(super) struct Table {
    reader: SerializedFileReader<File>,
    header: Vec<String>,
    /// Where the values under each heading come from.
    columns: Vec<Stored>,
}

enum Stored {
    /// The fields that lead from the schema's root to the column.
    Path(Vec<TypePtr>),
    Range(Range),
}

/// Evenly spaced row labels, which pandas describes in the metadata and does not store.
#[derive(Deserialize)]
struct Range {
    name: Option<String>,
    start: i64,
    stop: i64,
    step: i64,
}

impl Table {
    pub(super) fn open(file: File) -> Result<Self> {
        let reader = guarded(|| SerializedFileReader::new(file))?;
        let metadata = reader.metadata().file_metadata();
        let mut paths = Vec::new();
        find_columns(metadata.schema(), &mut Vec::new(), &mut paths);
        let name = |path: &Vec<TypePtr>| {
            path.iter().map(|field| field.name().trim()).collect::<Vec<_>>().join(".")
        };
        let mut header: Vec<String> = paths.iter().map(name).collect();
        let mut columns: Vec<Stored> = paths.into_iter().map(Stored::Path).collect();

        let pandas = metadata.key_value_metadata().into_iter().flatten();
        let range = pandas
            .filter(|entry| entry.key == "pandas")
            .find_map(|entry| Range::of(entry.value.as_ref()?, metadata.num_rows()));
        if let Some(range) = range {
            let name = range.name.as_deref().unwrap_or(UNNAMED_INDEX).to_owned();
            if !header.contains(&name) {
                header.push(name);
                columns.push(Stored::Range(range));
            }
        }
        if !header.iter().any(|name| name == "index")
            && let Some(name) = header.iter_mut().find(|name| *name == UNNAMED_INDEX)
        {
            *name = "index".into();
        }
        Ok(Self { reader, header, columns })
    }

    pub(super) fn read(&self, row: &mut Row, visit: Visit) -> Result<()> {
        let positions = row.locate(&self.header, |_| true)?;
        self.header.iter().for_each(|name| _ = row.survey.note(name, ""));
        if row.lacking().next().is_some() {
            for (position, name) in self.header.iter().enumerate() {
                // A column that cannot be decoded is still listed, without examples.
                _ = self.scan(&[position], SURVEYED_ROWS as u64, |_, values| {
                    row.survey.note(name, &values[0]);
                    Ok(())
                });
            }
            return row.check_columns();
        }
        let found = positions.iter().enumerate();
        let (wanted, positions): (Vec<_>, Vec<_>) =
            found.filter_map(|(column, position)| Some((column, (*position)?))).unzip();
        self.scan(&positions, u64::MAX, |number, values| {
            wanted.iter().zip(values).for_each(|(&column, value)| row.set(column, value));
            row.place = Some(Place::Row(number));
            visit(row)?;
            // Damage that is found while decoding lies in a page, and not in the last row.
            row.place = None;
            Ok(())
        })
    }

    /// Shows `visit` the number of each row up to `last`, and its values at `positions` as text.
    fn scan(
        &self,
        positions: &[usize],
        last: u64,
        mut visit: impl FnMut(u64, &[String]) -> Result<()>,
    ) -> Result<()> {
        let (mut values, mut number) = (vec![String::new(); positions.len()], 0);
        let in_column = |position: usize| format!("column {:?}", self.header[position]);
        for group in 0..self.reader.num_row_groups() {
            let group = guarded(|| self.reader.get_row_group(group))?;
            let open = |&at: &usize| self.cursor(at, &*group).with_context(|| in_column(at));
            let mut cursors = positions.iter().map(open).collect::<Result<Vec<_>>>()?;
            for _ in 0..group.metadata().num_rows() {
                for ((cursor, value), &at) in cursors.iter_mut().zip(&mut values).zip(positions) {
                    value.clear();
                    cursor.write_next(number, value).with_context(|| in_column(at))?;
                }
                number += 1;
                visit(number, &values)?;
                if number == last {
                    return Ok(());
                }
            }
        }
        let expected = self.reader.metadata().file_metadata().num_rows();
        ensure!(expected as u64 == number, damage(format!("it has {number} of {expected} rows")));
        Ok(())
    }

    fn cursor<'a>(&'a self, position: usize, group: &'a dyn RowGroupReader) -> Result<Cursor<'a>> {
        let path = match &self.columns[position] {
            Stored::Range(range) => return Ok(Cursor::Range(range)),
            Stored::Path(path) => path,
        };
        check_compression(path, group.metadata())?;
        let root = self.reader.metadata().file_metadata().schema();
        let rows = guarded(|| group.get_row_iter(Some(projection(root, path)?)))?;
        Ok(Cursor::Rows { rows: Box::new(rows), depth: path.len() })
    }
}

impl Range {
    /// `None` if another program has since changed the number of rows.
    fn of(pandas_metadata: &str, rows: i64) -> Option<Self> {
        let metadata: serde_json::Value = serde_json::from_str(pandas_metadata).ok()?;
        let range = Self::deserialize(&metadata["index_columns"][0]).ok()?;
        let length = (range.stop as f64 - range.start as f64) / range.step as f64;
        (length.ceil() == rows as f64).then_some(range)
    }
}

fn find_columns(group: &Type, path: &mut Vec<TypePtr>, found: &mut Vec<Vec<TypePtr>>) {
    for field in group.get_fields() {
        let info = field.get_basic_info();
        let is_struct = field.is_group()
            && info.converted_type() == ConvertedType::NONE
            && info.has_repetition()
            && info.repetition() != Repetition::REPEATED;
        path.push(Arc::clone(field));
        if is_struct {
            find_columns(field, path, found);
        } else {
            found.push(path.clone());
        }
        path.pop();
    }
}

/// `group` without any field that is not on `path`.
fn projection(group: &Type, path: &[TypePtr]) -> parquet::errors::Result<Type> {
    let field = match path {
        [column] => Arc::clone(column),
        _ => Arc::new(projection(&path[0], &path[1..])?),
    };
    let (info, narrowed) = (group.get_basic_info(), Type::group_type_builder(group.name()));
    let narrowed = match info.has_repetition() {
        true => narrowed.with_repetition(info.repetition()),
        false => narrowed,
    };
    narrowed.with_fields(vec![field]).build()
}

fn check_compression(path: &[TypePtr], group: &RowGroupMetaData) -> Result<()> {
    for chunk in group.columns() {
        let is_on_path =
            chunk.column_path().parts().iter().zip(path).all(|(name, field)| name == field.name());
        let codec = match chunk.compression() {
            _ if !is_on_path => continue,
            Compression::BROTLI(_) => "Brotli",
            Compression::LZ4 | Compression::LZ4_RAW => "LZ4",
            Compression::LZO => "LZO",
            _ => continue,
        };
        bail!("it is compressed with {codec}; save the file with snappy, zstd or gzip");
    }
    Ok(())
}

/// One column's way through one row group.
enum Cursor<'a> {
    /// Each row holds only this column, inside `depth` structs.
    Rows {
        rows: Box<RowIter<'a>>,
        depth: usize,
    },
    Range(&'a Range),
}

impl Cursor<'_> {
    /// Writes the value of the next row, which has so many `rows_above` it in the file.
    fn write_next(&mut self, rows_above: u64, text: &mut String) -> Result<()> {
        let (rows, depth) = match self {
            Self::Rows { rows, depth } => (rows, *depth),
            Self::Range(Range { start, step, .. }) => {
                let label = i128::from(*start) + i128::from(*step) * i128::from(rows_above);
                return Ok(write!(text, "{label}")?);
            }
        };
        guarded(|| {
            let row = Field::Group(rows.next().context("its values end early")??);
            let field = (0..depth).fold(&row, |field, _| match field {
                Field::Group(inner) => inner.get_column_iter().next().map_or(field, |only| only.1),
                null => null,
            });
            anyhow::Ok(write_value(field, text)?)
        })
    }
}

/// Writes a value as pandas would in CSV, so that a table gives one result in either format.
fn write_value(field: &Field, text: &mut String) -> std::fmt::Result {
    match field {
        Field::Null => Ok(()),
        Field::Str(value) => text.write_str(value),
        Field::Bool(value) => text.write_str(if *value { "True" } else { "False" }),
        Field::Float(value) => write!(text, "{value:?}"),
        Field::Double(value) => write!(text, "{value:?}"),
        // Some writers do not mark their strings as text.
        Field::Bytes(bytes) => match str::from_utf8(bytes.data()) {
            Ok(value) => text.write_str(value),
            Err(_) => write!(text, "{field}"),
        },
        other => write!(text, "{other}"),
    }
}

fn damage(problem: String) -> anyhow::Error {
    let problem = problem.trim_start_matches("Parquet error: ");
    anyhow!(
        "the Parquet file is damaged or cut short ({}); download or save it again",
        console::truncate_str(problem, 120, "…")
    )
}

/// Calls the library, which answers some kinds of damage with an error and others with a panic.
fn guarded<T, E: ToString>(decode: impl FnOnce() -> Result<T, E>) -> Result<T> {
    thread_local!(static IS_DECODING: Cell<bool> = const { Cell::new(false) });
    static QUIETEN: Once = Once::new();
    QUIETEN.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_DECODING.get() {
                report(panic);
            }
        }));
    });
    IS_DECODING.set(true);
    let decoded = panic::catch_unwind(AssertUnwindSafe(decode));
    IS_DECODING.set(false);
    match decoded {
        Ok(decoded) => decoded.map_err(|error| damage(error.to_string())),
        Err(_) => Err(damage("its parts do not agree".into())),
    }
}
