//! Numbers, paths and users' text as every message and report spells them.

use std::path::{Path, PathBuf};

use serde::Serializer;

use super::number::Number;

/// Text on one line, with control characters spelled out.
pub(crate) fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\t' => plain.push_str("    "),
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                plain.extend(character.escape_unicode())
            }
            _ if character.is_control() => plain.extend(character.escape_default()),
            _ => plain.push(character),
        }
    }
    plain
}

/// What every message passes through on its way to the terminal or a CI log. It keeps blank lines
/// around the message and its colours, but nothing inside can start a line or address GitHub Actions.
pub(crate) fn one_line(message: &str) -> String {
    let line = message.trim_matches('\n');
    let before = &message[..message.len() - message.trim_start_matches('\n').len()];
    let after = &message[before.len() + line.len()..];
    let guard = if line.trim_start().starts_with("::") { "\\" } else { "" };
    let line = line.replace('\n', "\\n").replace('\r', "\\r").replace("##[", "##\\[");
    format!("{before}{guard}{line}{after}\n")
}

/// A program's output, each line behind a bar so that none passes for the runner's own.
pub(crate) fn quoted(output: &str) -> Vec<String> {
    let lines = output.lines().map(|line| line.rsplit('\r').find(|state| !state.is_empty()));
    lines.map(|line| format!("  | {}", plain(line.unwrap_or_default()))).collect()
}

/// As [`plain`], but keeping line breaks, for where the output's own markup sets the text apart.
pub(crate) fn plain_lines(text: &str) -> String {
    text.lines().map(plain).collect::<Vec<_>>().join("\n")
}

/// A path as short as the working directory allows, which cannot be taken for a flag.
pub(crate) fn path(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let short = path.strip_prefix(here).ok().filter(|short| !short.as_os_str().is_empty());
    operand(short.unwrap_or(path)).display().to_string()
}

/// The same path, spelled so that it cannot be taken for a flag.
pub(crate) fn operand(path: &Path) -> PathBuf {
    Path::new(if path.to_string_lossy().starts_with('-') { "." } else { "" }).join(path)
}

pub(crate) fn serialize_path<S: Serializer>(
    value: &Path,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&path(value))
}

/// The name that this binary was started under, for commands that the user can copy.
pub(crate) fn program() -> String {
    let started = std::env::args_os().next().unwrap_or_default();
    Path::new(&started)
        .file_name()
        .map_or("proof-runner".into(), |name| name.to_string_lossy().into_owned())
}

/// The first few of a list, and how many more there are.
pub(crate) fn some_of(names: &[String]) -> String {
    const SHOWN: usize = 4;
    match names.split_at_checked(SHOWN) {
        Some((first, rest)) if !rest.is_empty() => {
            format!("{} and {} more", first.join(", "), rest.len())
        }
        _ => names.join(", "),
    }
}

/// A count with a noun that takes a plain `s`.
pub(crate) fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A number to about six significant digits.
pub(crate) fn number(value: f64) -> String {
    let size = value.abs();
    if !value.is_finite() {
        Number(value).to_string()
    } else if value.fract() == 0.0 && size < 1e15 {
        format!("{value}")
    } else if (1e-4..1e9).contains(&size) {
        let decimals = (5.0 - size.log10().floor()).max(1.0) as usize;
        let text = format!("{value:.decimals$}");
        let digits = text.trim_end_matches('0');
        // A rounded value keeps its zeros, so that it is not taken for an exact one.
        if digits.parse::<f64>().is_ok_and(|short| (short - value).abs() < size * 1e-13) {
            digits.trim_end_matches('.').to_owned()
        } else {
            text
        }
    } else {
        format!("{value:.3e}")
    }
}

/// As [`number`], always with a sign.
pub(crate) fn signed(value: f64) -> String {
    format!("{}{}", if value > 0.0 { "+" } else { "" }, number(value))
}

/// A number in its shortest form, without the noise of binary arithmetic.
pub(crate) fn label(value: f64) -> String {
    rounded(value, 12)
}

/// The significant digits, four or more, at which a difference of this size shows in a value.
pub(crate) fn digits_to_show(value: f64, difference: f64) -> usize {
    let needed = (value / difference).abs().log10().ceil() + 1.0;
    if needed.is_finite() { needed.clamp(4.0, 12.0) as usize } else { 4 }
}

/// A number to at most so many significant digits, with an exponent only if it is huge or tiny.
pub(crate) fn rounded(value: f64, digits: usize) -> String {
    let value = format!("{value:.*e}", digits - 1).parse().unwrap_or(value) + 0.0;
    if value == 0.0 || (1e-5..1e7).contains(&value.abs()) {
        value.to_string()
    } else {
        format!("{value:e}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rounded_number_does_not_pass_for_an_exact_one() {
        let cases = [
            (0.55 - 0.5074, "0.0426"),
            (0.99999999, "1.000000"),
            (275_042.0, "275042"),
            (-1.5e-7, "-1.500e-7"),
            (f64::NAN, "nan"),
        ];
        for (value, shown) in cases {
            assert_eq!(number(value), shown);
        }
    }
}
