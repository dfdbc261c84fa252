//! A table that is one JSON object, in any of the layouts that pandas and trainers write.

use anyhow::{Result, anyhow, ensure};
use foldhash::{HashMap, HashSet};
use serde::de::IgnoredAny;

use super::objects::Objects;
use super::outline::{members, parts, text};
use super::{Json, problem};
use crate::analysis::table::column::{Column, count_in};
use crate::analysis::table::{Place, Row, Visit, quote};
use crate::project::text::count;

/// The column of the labels that pandas gives rows. In lists, they count from 0.
const INDEX: &str = "\"index\"";

/// One valid JSON object.
pub(in crate::analysis::table) struct Document(Json<'static>);

/// Keys and values, as JSON.
type Members<'a> = [(&'a str, &'a str)];

/// Where the rows are.
enum Layout<'a> {
    /// `{"a": 1, "b": 2}`: JSON Lines that has only one.
    OneRow,
    /// `{"a": {"0": 1}, "b": {"0": 2}}` or `{"a": [1], "b": [2]}`.
    Columns,
    /// `{"0": {"a": 1, "b": 2}}`.
    Labelled,
    /// `{"log_history": [{"a": 1, "b": 2}], …}`.
    Listed(&'a str),
    /// `{"columns": ["a", "b"], "data": [[1, 2]]}`.
    Split { header: &'a str, rows: &'a str },
}

impl Document {
    pub(super) fn new(bytes: &[u8]) -> Result<Self> {
        let Json { text, is_damaged } = Json::new(bytes);
        serde_json::from_str::<IgnoredAny>(&text).map_err(|error| {
            anyhow!("{error}; it should be one JSON object, or one whole object on each line")
        })?;
        Ok(Self(Json { text: text.into_owned().into(), is_damaged }))
    }

    /// The whole text, if the object has one of `keys`.
    pub(in crate::analysis::table) fn with_any(&self, keys: &[&str]) -> Option<&str> {
        members(&self.0.text).any(|(key, _)| keys.contains(&&*text(key))).then_some(&self.0.text)
    }

    pub(in crate::analysis::table) fn read(&self, row: &mut Row, visit: Visit) -> Result<()> {
        let (top, wanted): (Vec<_>, _) = (members(&self.0.text).collect(), row.columns);
        let (mut objects, mut number) = (Objects::new(row, visit), 0);
        let layout = Layout::of(&top, wanted);
        let place = if matches!(layout, Layout::OneRow) { Place::Line } else { Place::Row };
        let mut accept = |object: &str| {
            number += 1;
            objects.row.place = Some(place(number));
            let object = Json { text: object.into(), is_damaged: self.0.is_damaged };
            objects.accept(&object, |error| anyhow!(problem(&error)))
        };
        match layout {
            Layout::OneRow => accept(&self.0.text)?,
            Layout::Columns => transpose(&top, wanted, accept)?,
            Layout::Labelled => (top.iter())
                .try_for_each(|&(label, row)| accept(&object(Some(label), members(row))))?,
            Layout::Listed(rows) => parts(rows).try_for_each(accept)?,
            Layout::Split { header, rows } => {
                let header: Vec<_> = parts(header).collect();
                let index = list(&top, "index");
                let mut labels = index.into_iter().flat_map(parts);
                for (number, values) in (1..).zip(parts(rows)) {
                    ensure!(
                        values.starts_with('[') && parts(values).count() == header.len(),
                        "element {number} of \"data\" is not a list as long as \"columns\""
                    );
                    accept(&object(labels.next(), header.iter().copied().zip(parts(values))))?;
                }
            }
        }
        objects.finish()
    }
}

impl<'a> Layout<'a> {
    /// The layout that names the most wanted columns.
    fn of(top: &Members<'a>, wanted: &[Column]) -> Self {
        let named = |keys: &mut dyn Iterator<Item = &str>| {
            count_in(wanted, keys.collect::<HashSet<_>>().into_iter().map(text))
        };
        let keys = |object| members(object).map(|(key, _)| key);
        let outer = |nested| top.iter().filter(move |(_, value)| is_nested(value) == nested);
        // Of equals the last is taken, so the more telling a layout is, the later it comes.
        let mut layouts = vec![(named(&mut outer(false).map(|member| member.0)), Self::OneRow)];
        if top.iter().all(|(_, value)| value.starts_with('{')) {
            layouts
                .push((named(&mut top.iter().flat_map(|member| keys(member.1))), Self::Labelled));
        }
        let is_mostly_nested = 2 * outer(true).count() > top.len();
        let are_row_numbers = top.iter().all(|(key, _)| text(key).parse::<u64>().is_ok());
        match named(&mut outer(true).map(|member| member.0)) {
            0 if !is_mostly_nested || are_row_numbers => {}
            count => layouts.push((count, Self::Columns)),
        }
        for &(_, rows) in top.iter().filter(|(_, value)| is_list_of(value, '{')) {
            layouts.push((named(&mut parts(rows).flat_map(keys)), Self::Listed(rows)));
        }
        if let (Some(header), Some(rows)) = (list(top, "columns"), list(top, "data"))
            && is_list_of(header, '"')
        {
            layouts.push((named(&mut parts(header)), Self::Split { header, rows }));
        }
        layouts.into_iter().max_by_key(|(count, _)| *count).map_or(Self::OneRow, |best| best.1)
    }
}

fn is_nested(json: &str) -> bool {
    json.starts_with(['{', '['])
}

/// Whether it is a list of one or more values that all start so.
fn is_list_of(json: &str, start: char) -> bool {
    json.starts_with('[')
        && parts(json).next().is_some()
        && parts(json).all(|element| element.starts_with(start))
}

fn list<'a>(top: &Members<'a>, name: &str) -> Option<&'a str> {
    top.iter().find(|(key, value)| text(key) == name && value.starts_with('[')).map(|found| found.1)
}

/// A row as an object. The label comes first, so that a column of the same name replaces it.
fn object<'a>(label: Option<&'a str>, cells: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let mut object = String::from("{");
    for (key, value) in label.map(|label| (INDEX, label)).into_iter().chain(cells) {
        object.extend([if object.len() > 1 { "," } else { "" }, key, ":", value]);
    }
    object + "}"
}

/// The values of one column.
enum Cells<'a> {
    InOrder(Vec<&'a str>),
    ByLabel(HashMap<&'a str, &'a str>),
    /// One value for every row.
    Same(&'a str),
}

/// Makes rows of columns. Only the wanted ones, if there are any, decide which rows there are.
fn transpose(
    top: &Members,
    wanted: &[Column],
    mut accept: impl FnMut(&str) -> Result<()>,
) -> Result<()> {
    let is_wanted = |key: &str| count_in(wanted, [text(key)]) > 0;
    let any_wanted = top.iter().any(|(key, value)| is_nested(value) && is_wanted(key));
    let (mut labels, mut known, mut length) = (Vec::new(), HashSet::default(), None);
    let mut columns = Vec::new();
    for &(key, value) in top {
        let (name, decides) = (quote(&text(key)), !any_wanted || is_wanted(key));
        let cells = if value.starts_with('[') {
            let cells: Vec<_> = parts(value).collect();
            if decides {
                let first = *length.get_or_insert(cells.len());
                let values = count(cells.len(), "value");
                ensure!(
                    !any_wanted || cells.len() == first,
                    "{name} has {values}, and a list before it {first}"
                );
            }
            Cells::InOrder(cells)
        } else if value.starts_with('{') {
            let mut cells = HashMap::default();
            for (label, cell) in members(value) {
                let is_new = cells.insert(label, cell).is_none();
                ensure!(
                    is_new || !decides,
                    "{name} has two values for the row {}",
                    quote(&text(label))
                );
                labels.extend((decides && known.insert(label)).then_some(label));
            }
            Cells::ByLabel(cells)
        } else {
            Cells::Same(value)
        };
        columns.push((key, cells));
    }
    for at in 0..labels.len().max(length.unwrap_or(0)) {
        let (label, position) = (labels.get(at).copied(), at.to_string());
        let cells = columns.iter().map(|(key, cells)| {
            let cell = match cells {
                Cells::InOrder(cells) => cells.get(at),
                Cells::ByLabel(cells) => label.and_then(|label| cells.get(label)),
                Cells::Same(cell) => Some(cell),
            };
            (*key, cell.copied().unwrap_or("null"))
        });
        accept(&object(label.or(Some(&position)), cells))?;
    }
    Ok(())
}
