//! The stated limits. Each is far above real use, and input past one is refused at once.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

const MIB: u64 = 1 << 20;

pub(crate) const REGISTRY_BYTES: u64 = 8 * MIB;
pub(crate) const STORY_BYTES: u64 = MIB;
/// For each of the two files that a command writes.
pub(crate) const OUTPUT_BYTES: u64 = 16 * MIB;
pub(crate) const LOCK_BYTES: u64 = 32 * MIB;
pub(crate) const INPUTS_FILE_BYTES: u64 = 256 * MIB;
/// The files and folders that one run may read, examine or look for.
pub(crate) const INPUTS: usize = 1_000_000;
pub(crate) const RECORD_BYTES: u64 = 64 * MIB;
/// For a manifest or a table of examples, which lie beside their record.
pub(crate) const ATTACHMENT_BYTES: u64 = 1024 * MIB;
/// Levels of a command's output, of a variant's parameters and of a model tree.
pub(crate) const NESTING: usize = 32;
pub(crate) const MEASUREMENTS: usize = 10_000;
/// For the name of a column of examples too.
pub(crate) const MEASUREMENT_NAME_BYTES: usize = 256;
/// The rows and the columns of one run's table of examples.
pub(crate) const EXAMPLES: usize = 2_000_000;
pub(crate) const EXAMPLE_COLUMNS: usize = 200;
/// For one check's `by`: the slices, and all their values, which the record repeats.
pub(crate) const SLICES: usize = 1000;
pub(crate) const SLICE_NAMES_BYTES: usize = 256 << 10;
/// For IDs and for the names of variants and matrices.
pub(crate) const NAME_BYTES: usize = 64;
/// Of a JSON object in a command's environment. Linux takes 128 KiB for a variable with its name.
pub(crate) const PARAMS_BYTES: usize = (128 << 10) - "PROOF_PARAMS=\0".len();
/// In all the grids of a registry.
pub(crate) const POINTS: usize = 10_000;
pub(crate) const POINT_NAME_BYTES: usize = 1024;
pub(crate) const LINKS: usize = 100;
pub(crate) const LINK_BYTES: usize = 2048;
pub(crate) const SEEDS: u64 = 1_000_000;
/// In one plan.
pub(crate) const CELLS: u64 = 1_000_000;
pub(crate) const THREADS: u64 = 4096;
pub(crate) const FIXTURES: usize = 100;
/// For all the artifacts of one run. What is past either is left out, not refused.
pub(crate) const ARTIFACT_BYTES: u64 = 10 * MIB;
pub(crate) const ARTIFACTS: usize = 100;
pub(crate) const ARTIFACT_NAME_BYTES: usize = 200;
pub(crate) const CURVES: usize = 1000;
/// Longer curves are thinned, not refused.
pub(crate) const CURVE_POINTS: usize = 100;
/// For each stage. Longer traces are thinned too.
pub(crate) const TRACE_POINTS: usize = 100;
/// For each digest of a trace.
pub(crate) const DIGEST_BYTES: usize = 128;
/// How much of the end of an output stream a record keeps.
pub(crate) const STDERR_BYTES: usize = 8192;

/// Reads a regular file of at most `limit` bytes.
pub(crate) fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    // Checked before opening, because opening a named pipe would block for ever.
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > limit {
        let message = format!("it is larger than the limit of {} MiB", limit / MIB);
        return Err(io::Error::other(message));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    File::open(path)?.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads text in UTF-8, or in the encoding that its byte-order mark names.
pub(crate) fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    match read_damaged_text(path, limit)? {
        (text, None) => Ok(text),
        (_, Some(damage)) => Err(io::Error::other(damage)),
    }
}

/// As [`read_text`], but it replaces the bytes that are no text, and says where the first one is.
pub(crate) fn read_damaged_text(path: &Path, limit: u64) -> io::Result<(String, Option<String>)> {
    let bytes = read(path, limit)?;
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    let damage = is_damaged.then(|| {
        let line = text.lines().position(|line| line.contains('\u{fffd}')).unwrap_or(0) + 1;
        format!("line {line} is not valid UTF-8; save the file as UTF-8")
    });
    Ok((text.into_owned(), damage))
}
