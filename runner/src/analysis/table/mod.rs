//! Streams the rows of a table as people export them: CSV, TSV, JSON Lines, JSON or Parquet.
//!
//! A [`Source`] is a file or standard input in any of these. The caller names the [`Column`]s that
//! it wants and is shown one [`Row`] at a time, so the memory needed does not grow with the file.
//! Only a table that is one JSON object is held whole.

mod column;
mod decimals;
mod delimited;
mod json;
mod line_ends;
mod parquet;
mod place;
mod row;
mod survey;
#[cfg(test)]
mod tests;
pub(crate) mod vocabulary;

use std::fs::File;
use std::io::{self, BufRead, Chain, Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

pub(crate) use self::column::{Column, Need, fold};
pub(crate) use self::decimals::is_blank;
use self::line_ends::LineFeeds;
pub(crate) use self::place::{Place, flag, is_short, list_flag, name_of, quote, short_name};
pub(crate) use self::row::Row;
pub(crate) use self::survey::{Heading, NoColumn, Survey};

/// How much of the start of a file decides its encoding and format, and holds its header.
const SAMPLE_BYTES: u64 = 1 << 16;
const ROW_BYTES: u64 = 16 << 20;
const ROW_TOO_LONG: &str = "a row is longer than the limit of 16 MiB";
const NOT_UTF8: &str = "the text is not valid UTF-8; save the file as UTF-8";

/// How files start that are often taken for tables, and what makes a table of each.
const OTHER_FILES: [(&[u8], &str); 2] = [
    (
        b"\x1f\x8b",
        "compressed; unpack it with gunzip, or pipe it through zcat and give - as the file",
    ),
    (b"version https://git-lfs", "a Git LFS pointer; fetch the file itself with git lfs pull"),
];

/// A stream whose start has been looked at, and put back.
type Peeked = Chain<Cursor<Vec<u8>>, Box<dyn Read>>;

type Visit<'v> = &'v mut dyn FnMut(&mut Row) -> Result<()>;

/// What a file holds, by its format. Text is in UTF-8, without a byte-order mark.
enum Content {
    Delimited(Peeked),
    Lines(Box<dyn BufRead>),
    Array(Peeked),
    /// The array of triples that TensorBoard offers for download.
    Scalars(Peeked),
    Document(json::Document),
    Parquet(parquet::Table),
}

/// A table that has been recognised, and can be read once.
pub(crate) struct Source {
    /// For messages.
    pub name: String,
    content: Content,
}

impl Source {
    /// Opens a file, or standard input for `-`.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let name = name_of(path);
        if path == "-" {
            return Self::new(name, Box::new(io::stdin().lock()));
        }
        let file = File::open(path).with_context(|| format!("cannot open {name}"))?;
        let seekable = can_be_read_again(path).then(|| file.try_clone()).transpose()?;
        Self::recognise(name, Box::new(file), seekable)
    }

    pub(crate) fn new(name: String, bytes: Box<dyn Read>) -> Result<Self> {
        Self::recognise(name, bytes, None)
    }

    /// `seekable` is the file that the bytes come from, unless that is a pipe.
    fn recognise(name: String, bytes: Box<dyn Read>, seekable: Option<File>) -> Result<Self> {
        let recognise = || {
            let bytes = peek(bytes)?;
            if !bytes.get_ref().0.get_ref().starts_with(parquet::MAGIC) {
                return recognise_text(decode(bytes)?);
            }
            let file = seekable.map_or_else(|| spool(bytes), Ok)?;
            Ok(Content::Parquet(parquet::Table::open(file)?))
        };
        let content = recognise().with_context(|| format!("cannot read {name}"))?;
        Ok(Self { name, content })
    }

    /// All the text, if it is one JSON object that has one of `keys`.
    pub(crate) fn object_with(&self, keys: &[&str]) -> Option<&str> {
        match &self.content {
            Content::Document(document) => document.with_any(keys),
            _ => None,
        }
    }

    /// What the file holds, going by its first rows.
    pub(crate) fn survey(self) -> Result<Survey> {
        // A file is surveyed when it lacks a column, and none has this one.
        match self.read(&[Column::new("\0", "")], |_| Ok(())) {
            Ok(()) => Ok(Survey::default()),
            Err(error) => Ok(error.downcast::<NoColumn>()?.survey),
        }
    }

    /// Shows `visit` each row that is not blank, and adds the place to any error.
    pub(crate) fn read(
        self,
        columns: &[Column],
        mut visit: impl FnMut(&mut Row) -> Result<()>,
    ) -> Result<()> {
        let mut row = Row::new(columns);
        let read = match self.content {
            Content::Delimited(text) => delimited::read(text, &mut row, &mut visit),
            Content::Lines(text) => json::read_lines(text, &mut row, &mut visit),
            Content::Array(text) => json::read_array(text, &mut row, &mut visit),
            Content::Scalars(text) => json::read_scalars(text, &mut row, &mut visit),
            Content::Parquet(table) => table.read(&mut row, &mut visit),
            Content::Document(document) => document.read(&mut row, &mut visit),
        };
        let read = read.and_then(|()| row.finish());
        read.with_context(|| match row.place {
            Some(place) => format!("{}, {place}", self.name),
            None => self.name,
        })
    }
}

/// Whether a second look at a file would find the same rows, which it would not in a pipe.
pub(crate) fn can_be_read_again(path: &Path) -> bool {
    path != "-" && path.is_file() && !path.starts_with("/dev/stdin") && !path.starts_with("/dev/fd")
}

/// Parquet is read from its end, so what comes through a pipe is put into a nameless file first.
fn spool(mut bytes: Peeked) -> Result<File> {
    let mut file = tempfile::tempfile().context("cannot make a temporary file")?;
    io::copy(&mut bytes, &mut file).context("cannot copy it to a temporary file")?;
    Ok(file)
}

fn recognise_text(text: Peeked) -> Result<Content> {
    let sample = whole_lines(&text);
    let start: Vec<u8> =
        sample.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).take(2).collect();
    let has_bare_crs = line_ends::are_bare_crs(sample);
    let with_line_feeds = |text| peek(Box::new(LineFeeds::new(text)));
    Ok(match start[..] {
        [b'{', ..] => json::lines_or_document(with_line_feeds(text)?)?,
        [b'[', b'{' | b']'] => Content::Array(with_line_feeds(text)?),
        [b'[', b'['] if json::are_scalars(sample) => Content::Scalars(with_line_feeds(text)?),
        [b'[', b'['] => bail!(
            "it is an array of arrays, which names no columns; save it as an array of objects, as \
             pandas does with to_json(orient=\"records\")"
        ),
        _ if has_bare_crs => Content::Delimited(with_line_feeds(text)?),
        _ => Content::Delimited(text),
    })
}

fn decode(bytes: Peeked) -> Result<Peeked> {
    for (start, problem) in OTHER_FILES {
        ensure!(!whole_lines(&bytes).starts_with(start), "it is {problem}");
    }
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
        "it has NUL bytes, like a workbook, an archive or UTF-16 without a byte-order mark; export it as CSV in UTF-8"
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
