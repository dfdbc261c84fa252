//! Streams the rows of a table as people export them: CSV, TSV, JSON Lines or a JSON array.
//!
//! A [`Source`] turns a file or standard input into UTF-8. The caller names the [`Column`]s that it
//! wants and is shown one [`Row`] at a time, so the memory needed does not grow with the file.

mod decimals;
mod delimited;
mod json;
mod place;
mod row;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, Chain, Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

pub(crate) use self::place::{Place, quote};
pub(crate) use self::row::{Column, Row};

/// How much of the start of a file decides its encoding and format, and holds its header.
const SAMPLE_BYTES: u64 = 1 << 16;
const ROW_BYTES: u64 = 16 << 20;
const ROW_TOO_LONG: &str = "a row is longer than the limit of 16 MiB";
const NOT_UTF8: &str = "the text is not valid UTF-8; save the file as UTF-8";

/// A stream whose start has been looked at, and put back.
type Peeked = Chain<Cursor<Vec<u8>>, Box<dyn Read>>;

/// Text in UTF-8, without a byte-order mark.
pub(crate) struct Source {
    /// For messages.
    pub name: String,
    text: Peeked,
}

impl Source {
    /// Opens a file, or standard input for `-`.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        if path == "-" {
            return Self::new("standard input".into(), Box::new(io::stdin().lock()));
        }
        let name = path.display().to_string();
        let file = File::open(path).with_context(|| format!("cannot open {name}"))?;
        Self::new(name, Box::new(file))
    }

    pub(crate) fn new(name: String, bytes: Box<dyn Read>) -> Result<Self> {
        let text = decode(bytes).with_context(|| format!("cannot read {name}"))?;
        Ok(Self { name, text })
    }

    /// The name without its folder, for titles.
    pub(crate) fn short_name(&self) -> String {
        let file = Path::new(&self.name).file_name().and_then(|file| file.to_str());
        file.unwrap_or(&self.name).to_owned()
    }

    /// The first lines.
    pub(crate) fn sample(&self) -> &[u8] {
        whole_lines(&self.text)
    }

    /// All the text, for a document that is no table.
    pub(crate) fn into_text(self) -> Result<String> {
        let mut text = String::new();
        let read = self.text.take(ROW_BYTES).read_to_string(&mut text);
        read.with_context(|| format!("cannot read {}", self.name))?;
        ensure!(
            (text.len() as u64) < ROW_BYTES,
            "{} is larger than the limit of 16 MiB",
            self.name
        );
        Ok(text)
    }

    /// Shows `visit` each row that is not blank, and adds the place to any error.
    /// Returns each column's name as the file spells it, or `None` for one that it lacks.
    pub(crate) fn read(
        self,
        columns: &[Column],
        mut visit: impl FnMut(&mut Row) -> Result<()>,
    ) -> Result<Vec<Option<String>>> {
        let mut row = Row::new(columns);
        let start = self.sample().iter().filter(|byte| !byte.is_ascii_whitespace());
        let read = match start.take(2).collect::<Vec<_>>()[..] {
            [b'{', ..] => json::read_lines(self.text, &mut row, &mut visit),
            [b'[', b'{'] => json::read_array(self.text, &mut row, &mut visit),
            _ => delimited::read(self.text, &mut row, &mut visit),
        };
        let read = read.and_then(|()| row.finish());
        read.with_context(|| match row.place {
            Some(place) => format!("{}, {place}", self.name),
            None => self.name,
        })
    }
}

fn decode(bytes: Box<dyn Read>) -> Result<Peeked> {
    let bytes = peek(bytes)?;
    let detected = csv_nose::detect_encoding(whole_lines(&bytes)).name;
    // UTF-8 passes through as it is, so that damage further on is an error and not a changed name.
    let encoding = Encoding::for_label(detected.as_bytes()).filter(|&encoding| encoding != UTF_8);
    let decoder = DecodeReaderBytesBuilder::new()
        .encoding(encoding)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes);
    let text = peek(Box::new(decoder))?;
    let sample = whole_lines(&text);
    ensure!(!sample.trim_ascii().is_empty(), "it is empty");
    ensure!(
        !sample.starts_with(b"```"),
        "it is wrapped in a Markdown code fence; remove the ``` lines"
    );
    ensure!(!sample.starts_with(b"//"), "it starts with a // comment; remove that line");
    ensure!(
        !sample.iter().take(32).any(|&byte| byte == 0),
        "it is a workbook, an archive or UTF-16 without a byte-order mark; export it as CSV in UTF-8"
    );
    Ok(text)
}

fn peek(mut stream: Box<dyn Read>) -> io::Result<Peeked> {
    let mut sample = Vec::new();
    stream.by_ref().take(SAMPLE_BYTES).read_to_end(&mut sample)?;
    Ok(Cursor::new(sample).chain(stream))
}

/// The sample, less a last line or character that was cut short.
fn whole_lines(stream: &Peeked) -> &[u8] {
    let sample = stream.get_ref().0.get_ref();
    if (sample.len() as u64) < SAMPLE_BYTES {
        return sample;
    }
    let end = sample
        .iter()
        .rposition(|&byte| byte == b'\n')
        .or_else(|| sample.iter().rposition(u8::is_ascii));
    &sample[..end.map_or(sample.len(), |end| end + 1)]
}
