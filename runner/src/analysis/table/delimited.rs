//! CSV and its relatives.

use std::io::{Chain, Cursor, Read, Take};

use anyhow::{Context, Result, ensure};
use csv::{ByteRecord, ReaderBuilder, Terminator};

use super::column::count_in;
use super::survey::SURVEYED_ROWS;
use super::{NOT_UTF8, Peeked, Place, ROW_BYTES, ROW_TOO_LONG, Row, Visit, whole_lines};
use crate::project::text::count;

/// How far down the header may be, below titles and export notes.
const HEADER_ROWS: usize = 50;
/// A last row, added to every file. The parser lets a quote that is never closed swallow the rest
/// of the file without a word; then it swallows this too, which shows. No text holds this byte.
const END: u8 = 0xff;

pub(super) fn read(text: Peeked, row: &mut Row, visit: Visit) -> Result<()> {
    let (delimiter, above) = find_header(whole_lines(&text), row);
    row.decimals.expect_comma = delimiter == b';';

    let mut records = Records::new(text, delimiter);
    for _ in 0..=above {
        ensure!(records.advance(&mut row.place)?, "it has no header");
    }
    let header = records.fields();
    let positions = row.locate(&header, |_| true)?;
    header.iter().for_each(|name| _ = row.survey.note(name, ""));
    if row.lacking().next().is_some() {
        for _ in 0..SURVEYED_ROWS {
            let Ok(true) = records.advance(&mut None) else { break };
            header
                .iter()
                .zip(records.fields())
                .for_each(|(name, value)| _ = row.survey.note(name, &value));
        }
        return row.check_columns();
    }
    let header_record = records.record.clone();
    let named = header.iter().rposition(|heading| !heading.is_empty()).map_or(0, |last| last + 1);

    while records.advance(&mut row.place)? {
        let record = &records.record;
        // Files that were joined with `cat` repeat their header.
        if record.as_slice() == header_record.as_slice() {
            continue;
        }
        if delimiter == b'|' && is_markdown_rule(record.as_slice()) {
            continue;
        }
        ensure!(
            record.len() >= named && record.iter().skip(header.len()).all(is_blank),
            "the row has {}, but the header has {named}; complete it, and quote any value that holds {:?}",
            count(record.len(), "field"),
            char::from(delimiter)
        );
        for (column, position) in positions.iter().enumerate() {
            if let Some(field) = position.and_then(|position| record.get(position)) {
                row.set(column, unpad(str::from_utf8(field).ok().context(NOT_UTF8)?));
            }
        }
        visit(row)?;
    }
    Ok(())
}

/// The delimiter and the row that name the most wanted columns, or failing that the most columns.
///
/// The names say more than a sniffer can: by the shape of the rows alone, it takes decimal commas
/// and the spaces in prompts for delimiters.
fn find_header(sample: &[u8], row: &Row) -> (u8, usize) {
    let (mut best, mut best_merit) = ((b',', 0), (0, 0));
    for delimiter in *b",\t;|" {
        let mut records = Records::new(sample, delimiter);
        for above in 0..HEADER_ROWS {
            let Ok(true) = records.advance(&mut None) else {
                break;
            };
            let headings = records.fields();
            let named = headings.iter().filter(|heading| heading.starts_with(char::is_alphabetic));
            let merit = match count_in(row.columns, &headings) {
                0 => (0, named.count()),
                wanted => (wanted, 0),
            };
            if merit > best_merit {
                (best, best_merit) = ((delimiter, above), merit);
            }
        }
    }
    best
}

/// The records that are not blank.
struct Records<R> {
    reader: csv::Reader<Take<Chain<R, Cursor<[u8; 3]>>>>,
    record: ByteRecord,
}

impl<R: Read> Records<R> {
    fn new(text: R, delimiter: u8) -> Self {
        let text = text.chain(Cursor::new([b'\n', END, b'\n'])).take(ROW_BYTES);
        // With one fixed line end, line numbers are exact. The CR of a CRLF is trimmed as a space.
        let reader = ReaderBuilder::new()
            .delimiter(delimiter)
            .terminator(Terminator::Any(b'\n'))
            .has_headers(false)
            .flexible(true)
            .from_reader(text);
        Self { reader, record: ByteRecord::new() }
    }

    /// Moves to the next record, and sets `place` to the line on which it starts.
    fn advance(&mut self, place: &mut Option<Place>) -> Result<bool> {
        loop {
            self.reader.get_mut().set_limit(ROW_BYTES);
            let more = self.reader.read_byte_record(&mut self.record)?;
            let bytes = self.record.as_slice();
            if !more || bytes == [END] {
                return Ok(false);
            }
            let cut_short = self.reader.get_ref().limit() == 0;
            let unclosed = bytes.ends_with(&[END, b'\n']);
            let inside = bytes.iter().filter(|&&byte| byte == b'\n').count() as u64;
            let ended = u64::from(!cut_short && !unclosed);
            *place = Some(Place::Line(self.reader.position().line() - inside - ended));
            ensure!(!cut_short, "{ROW_TOO_LONG}; is a quote left open?");
            ensure!(!unclosed, "a quote opens here and is never closed");
            if !is_blank(bytes) {
                return Ok(true);
            }
        }
    }

    fn fields(&self) -> Vec<String> {
        self.record
            .iter()
            .map(|field| unpad(&String::from_utf8_lossy(field)).trim().to_owned())
            .collect()
    }
}

fn is_blank(field: &[u8]) -> bool {
    field.iter().all(u8::is_ascii_whitespace)
}

/// The line under the header of a Markdown table, without its bars.
fn is_markdown_rule(row: &[u8]) -> bool {
    row.iter().all(|byte| b"-:".contains(byte) || byte.is_ascii_whitespace())
}

/// After `, ` the parser takes quotes for part of the value.
fn unpad(field: &str) -> &str {
    let quoted =
        field.strip_prefix(' ').and_then(|rest| rest.trim().strip_prefix('"')?.strip_suffix('"'));
    quoted.unwrap_or(field)
}
