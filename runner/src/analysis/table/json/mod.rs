//! JSON objects as rows: one on each line, all in one array, or laid out in a [`Document`].

mod document;
mod objects;
mod outline;

use std::borrow::Cow;
use std::io::{BufRead, BufReader, Cursor, Read};

use anyhow::{Result, anyhow, bail, ensure};
use serde::de::IgnoredAny;

pub(super) use self::document::Document;
use self::objects::Objects;
use self::outline::Nesting;
use super::{Content, Peeked, Place, ROW_BYTES, ROW_TOO_LONG, Row, Visit};
use crate::project::number::quote_non_finite;

/// A document is held whole, where the other forms are streamed.
const DOCUMENT_BYTES: u64 = 128 << 20;

/// Text that the parser can take.
struct Json<'a> {
    text: Cow<'a, str>,
    /// Bytes that are not UTF-8 were replaced. That only matters in a value that is used.
    is_damaged: bool,
}

impl<'a> Json<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        let text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::from);
        let is_damaged = matches!(text, Cow::Owned(_));
        // Rewriting costs as much as parsing, so only what may need it is rewritten.
        match text.contains("NaN") || text.contains("Infinity") {
            true => Self { text: quote_non_finite(&text).into(), is_damaged },
            false => Self { text, is_damaged },
        }
    }
}

/// Tells apart the two forms that start with a brace. JSON Lines goes on after a whole first line.
pub(super) fn lines_or_document(text: Peeked) -> Result<Content> {
    let mut reader = BufReader::new(text).take(DOCUMENT_BYTES);
    let mut start = Vec::new();
    let mut has_next_line = |start: &mut Vec<u8>| -> Result<bool> {
        loop {
            let from = start.len();
            let length = reader.read_until(b'\n', start)?;
            if length == 0 || !start[from..].trim_ascii().is_empty() {
                return Ok(length > 0);
            }
        }
    };
    has_next_line(&mut start)?;
    if start.trim_ascii_end().ends_with(b"}")
        && Nesting::is_closed(&start)
        && has_next_line(&mut start)?
    {
        return Ok(Content::Lines(Box::new(Cursor::new(start).chain(reader.into_inner()))));
    }
    reader.read_to_end(&mut start)?;
    ensure!(
        reader.limit() > 0,
        "its one JSON object is larger than the limit of 128 MiB; save the table as JSON Lines, as \
         pandas does with to_json(orient=\"records\", lines=True)"
    );
    Ok(Content::Document(Document::new(&start)?))
}

pub(super) fn read_lines(mut reader: Box<dyn BufRead>, row: &mut Row, visit: Visit) -> Result<()> {
    let (mut objects, mut line) = (Objects::new(row, visit), Vec::new());
    for number in 1.. {
        line.clear();
        objects.row.place = Some(Place::Line(number));
        match reader.by_ref().take(ROW_BYTES).read_until(b'\n', &mut line)? {
            0 => break,
            length => ensure!((length as u64) < ROW_BYTES, ROW_TOO_LONG),
        }
        if !line.trim_ascii().is_empty() {
            objects.accept(&Json::new(line.trim_ascii_end()), |error| {
                let (problem, column) = (problem(&error), error.column());
                anyhow!(
                    "{problem} at column {column}; JSON Lines holds one whole object on each line"
                )
            })?;
        }
    }
    objects.finish()
}

pub(super) fn read_array(text: Peeked, row: &mut Row, visit: Visit) -> Result<()> {
    read_elements(text, row, visit, |object| Ok(object))
}

/// Whether an array starts as TensorBoard's do: with seconds since 1970, a step and a value.
pub(super) fn are_scalars(sample: &[u8]) -> bool {
    let elements = &sample.trim_ascii_start()[1..];
    let end = Nesting::default().next_mark(elements).unwrap_or(elements.len());
    serde_json::from_str::<(f64, f64, IgnoredAny)>(&Json::new(&elements[..end]).text)
        .is_ok_and(|(time, step, _)| (1e9..1e10).contains(&time) && step.fract() == 0.0)
}

/// Reads TensorBoard's JSON under the headings of its CSV.
pub(super) fn read_scalars(text: Peeked, row: &mut Row, visit: Visit) -> Result<()> {
    read_elements(text, row, visit, |element| {
        ensure!(
            serde_json::from_str::<[IgnoredAny; 3]>(&element.text).is_ok(),
            "it is not a list of a time, a step and a value, as the first is"
        );
        let cells = ["Wall time", "Step", "Value"].iter().zip(outline::parts(&element.text));
        let members: Vec<_> = cells.map(|(key, value)| format!("{key:?}:{value}")).collect();
        Ok(Json { text: format!("{{{}}}", members.join(",")).into(), ..element })
    })
}

fn read_elements(
    text: Peeked,
    row: &mut Row,
    visit: Visit,
    as_object: impl Fn(Json) -> Result<Json>,
) -> Result<()> {
    let (mut reader, mut objects) = (BufReader::new(text), Objects::new(row, visit));
    let lines_in = |text: &[u8]| text.iter().filter(|&&byte| byte == b'\n').count();
    let mut element = Vec::new();
    reader.read_until(b'[', &mut element)?;
    let mut lines_above = lines_in(&element);
    for number in 1.. {
        objects.row.place = Some(Place::Element(number));
        let mark = next_element(&mut reader, &mut element)?;
        let is_empty_array = number == 1 && mark == Some(b']') && element.trim_ascii().is_empty();
        if !is_empty_array {
            ensure!(
                number == 1 || !element.trim_ascii().is_empty(),
                "there is nothing after the comma; remove it, or complete the array"
            );
            objects.accept(&as_object(Json::new(&element))?, |error| {
                anyhow!("{} at line {}", problem(&error), lines_above + error.line())
            })?;
        }
        lines_above += lines_in(&element);
        match mark {
            Some(b',') => {}
            Some(b']') => break,
            Some(other) => bail!("{:?} follows where a comma or ] should", char::from(other)),
            None => bail!("the array is never closed; is the file cut short?"),
        }
    }
    objects.finish()?;
    for byte in reader.bytes() {
        ensure!(byte?.is_ascii_whitespace(), "text follows the array; give each array a file");
    }
    Ok(())
}

/// Reads up to the mark that ends an element, and returns that mark.
fn next_element(reader: &mut impl BufRead, element: &mut Vec<u8>) -> Result<Option<u8>> {
    let mut nesting = Nesting::default();
    element.clear();
    loop {
        let buffer = reader.fill_buf()?;
        let end = nesting.next_mark(buffer);
        let (length, mark) = (end.unwrap_or(buffer.len()), end.map(|end| buffer[end]));
        element.extend_from_slice(&buffer[..length]);
        ensure!((element.len() as u64) < ROW_BYTES, ROW_TOO_LONG);
        reader.consume(length + usize::from(mark.is_some()));
        if mark.is_some() || length == 0 {
            return Ok(mark);
        }
    }
}

/// An error without its position. The parser saw only one row, so that would mislead.
fn problem(error: &serde_json::Error) -> String {
    let position = format!(" at line {} column {}", error.line(), error.column());
    error.to_string().trim_end_matches(&position).to_owned()
}
